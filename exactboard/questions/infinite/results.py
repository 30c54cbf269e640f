"""What questions about an infinite chain give besides numbers: tables, and times."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NoReturn

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.lazy import question
from exactboard.markov.infinite.facts import LEVEL, UndecidedError
from exactboard.numbers.balls import always_guarded
from exactboard.numbers.enclosure import UserNumber, root
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import expression, require_no_symbols
from exactboard.questions.arguments import chance_level, whole_number
from exactboard.questions.infinite.base import Entries
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.text.arithmetic import calculate
from exactboard.results.display import Record
from exactboard.results.numbers import text

_FIRST_STATES = 8


class ByState(Record, Entries):
    """An answer for each state of a chain whose states can't be listed.

    A key is a state, or a formula for one: the variable's own name gives the general entry.
    """

    _kind = "Table"

    def __init__(self, reading: Reading, entry: Callable[[object], UserNumber]) -> None:
        super().__init__()
        self._reading, self._entry = reading, entry

    @question
    def __getitem__(self, key: object) -> UserNumber:
        return self._entry(key)

    def __iter__(self) -> NoReturn:
        raise TypeError("This table has no list of keys. Ask for an entry, or for its formula.")

    @property
    def _shown(self) -> tuple[str, ...]:  # type: ignore[override]
        with suppress(UndecidedError):
            _ = self.formula
            return ("formula",)
        return ("first",)

    @cached_property
    @question
    def first(self) -> dict[Hashable, UserNumber]:
        """The entries of the first few states, or of those around 0 if there is no first."""
        return {key: self[key] for key in self._reading.first_keys(_FIRST_STATES)}

    @cached_property
    @question
    def formula(self) -> UserNumber | dict[Hashable, UserNumber]:
        """The general entry. With other variables, there is one for each of their values."""
        keys = self._reading.general_keys
        return self[keys[0]] if len(keys) == 1 else {key: self[key] for key in keys}


class Equilibrium(ByState):
    """A stationary distribution. Its statistics are those of the variable with no finite range.

    Args:
        reading: The chain.
        entry: Gives a state's probability.
        average: Gives the mean of a formula in the level, or with True its variance.
        side: Gives the probability that the level is `<=` or `>=` a bound.
    """

    def __init__(
        self,
        reading: Reading,
        entry: Callable[[object], UserNumber],
        average: Callable[[sympy.Expr, bool], UserNumber],
        side: Callable[[str, sympy.Expr], UserNumber],
    ) -> None:
        super().__init__(reading, entry)
        self._mean_of, self._side = average, side

    @cached_property
    @question
    def mean(self) -> UserNumber:
        """The mean."""
        return self._mean_of(LEVEL, False)

    @cached_property
    @question
    def variance(self) -> UserNumber:
        """The variance."""
        return self._mean_of(LEVEL, True)

    @cached_property
    @question
    def stdev(self) -> UserNumber:
        """The standard deviation."""
        return root(self.variance)

    @question
    def at_most(self, k: object) -> UserNumber:
        """Return the probability of k or less.

        Args:
            k: A number, or a formula for a whole number.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).stationary.at_most(1)
        3/4
        """
        return self._side("<=", _bound(k))

    @question
    def at_least(self, k: object) -> UserNumber:
        """Return the probability of k or more.

        Args:
            k: A number, or a formula for a whole number.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).stationary.at_least("k")
        2**(-k)
        """
        return self._side(">=", _bound(k))

    @cached_property
    @question
    def median(self) -> sympy.Expr:
        """The least k for which `at_most(k)` is 1/2 or more."""
        return self.quantile("1/2")

    @question
    def quantile(self, q: object) -> sympy.Expr:
        """Return the least k for which `at_most(k)` is q or more.

        Args:
            q: A probability, above 0 and below 1.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).stationary.quantile("9/10")
        3
        """
        level = expression(chance_level(q, "quantile"))
        require_no_symbols(self._reading.formula.symbols, "quantile")
        if level in (0, 1):
            raise ExactboardError(
                f"quantile needs a probability above 0 and below 1, not {quoted(q)}."
            )

        def is_reached(k: int) -> bool:
            return bool(always_guarded(self.at_most(k)) >= level)

        low, high = -1, 0
        while is_reached(low):
            low, high = 2 * low, low
        while not is_reached(high):
            low, high = high, 2 * high + 1
        return sympy.Integer(low + bisect_left(range(low, high), True, key=is_reached))


def _bound(k: object) -> sympy.Expr:
    if k is sympy.oo or k is -sympy.oo:
        return k
    bound = expression(scalar(k))
    return bound.xreplace({x: sympy.Symbol(x.name) for x in bound.free_symbols})


class Outcomes(Entries, Mapping[Hashable, UserNumber]):
    """The probability of ending in each state. Its keys are the endings that play can reach."""

    def __init__(
        self, keys: Callable[[], Sequence[Hashable]], entry: Callable[[object], UserNumber]
    ) -> None:
        super().__init__()
        self._keys, self._entry = keys, entry

    @question
    def __getitem__(self, key: object) -> UserNumber:
        return self._entry(key)

    @question
    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len([*iter(self)])

    def __contains__(self, key: object) -> bool:
        return key in [*iter(self)]

    def __repr__(self) -> str:
        return text(dict(self))


class Time(Record):
    """The time until something happens in a chain whose states can't be listed.

    Args:
        mean: Gives its mean.
        between: Gives the probability that its steps are from one number to another.
    """

    _kind = "Length"
    _shown = ("mean",)

    def __init__(
        self, mean: Callable[[], UserNumber], between: Callable[[int, int], UserNumber]
    ) -> None:
        super().__init__()
        self._mean, self._between = mean, between

    @cached_property
    @question
    def mean(self) -> UserNumber:
        """The mean, which is `oo` if it may never happen, or if it takes too long."""
        return self._mean()

    @question
    def at_most(self, n: object) -> UserNumber:
        """Return the probability of n steps or fewer.

        Args:
            n: A number of steps.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").return_time.at_most(2)
        3/4
        """
        return self._between(0, whole_number(n, "With such a chain, at_most"))

    @question
    def exactly(self, n: object) -> UserNumber:
        """Return the probability of exactly n steps.

        Args:
            n: A number of steps.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").return_time.exactly(2)
        1/4
        """
        steps = whole_number(n, "With such a chain, exactly")
        return self._between(steps, steps)

    @question
    def at_least(self, n: object) -> UserNumber:
        """Return the probability of n steps or more, or that it never happens.

        Args:
            n: A number of steps.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").return_time.at_least(3)
        1/4
        """
        return complement(self.at_most(whole_number(n, "With such a chain, at_least") - 1))


def complement(chance: UserNumber) -> UserNumber:
    """Return 1 less a probability, case by case."""
    if isinstance(chance, sympy.Piecewise):
        return sympy.Piecewise(*((complement(x), when) for x, when in chance.args), evaluate=False)
    return calculate(1, "-", chance)
