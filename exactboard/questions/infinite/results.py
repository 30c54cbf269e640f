"""Answers by state, where the states can't be listed."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NoReturn

import sympy

from exactboard.errors import ExactboardError, collected_notes, quoted
from exactboard.lazy import question
from exactboard.markov.infinite.cases import merged
from exactboard.markov.infinite.facts import LEVEL, NoAnswerError, UndecidedError
from exactboard.markov.infinite.rule import Reward, State
from exactboard.numbers.algebraic import Number
from exactboard.numbers.balls import always_guarded
from exactboard.numbers.enclosure import UserNumber, root
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ZERO, expression, require_no_symbols
from exactboard.questions.arguments import chance_level
from exactboard.questions.infinite.asking import Asking
from exactboard.questions.infinite.base import Entries
from exactboard.questions.infinite.reading import Reading, indicator
from exactboard.questions.infinite.solving import Setting, Solving, cases_of
from exactboard.results.display import Record
from exactboard.results.numbers import text

_FIRST_STATES, _FARTHEST = 8, 2**20


class ByState(Record, Entries):
    """An answer for each state. A key is a state, or a formula for one."""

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
        """The entry at the variable's own name. With other variables, a table of such entries."""
        keys = self._reading.general_keys
        return self[keys[0]] if len(keys) == 1 else {key: self[key] for key in keys}


class Shares(ByState):
    """The stationary distribution, or the long run `from_start`.

    Its statistics are those of the variable that has no finite range.
    """

    def __init__(self, asking: Asking, *, from_start: bool) -> None:
        super().__init__(asking.reading, self._share)
        self._asking, self._is_from_start = asking, from_start

    @property
    def _setting(self) -> Setting:
        return self._asking.setting if self._is_from_start else self._asking.without_start

    def _mixed(self, case: Solving, value: Callable[[State], Number], far: Reward | None) -> Number:
        """Return what a value of each closed class comes to, where `far` is its value far out."""
        if self._is_from_start:
            return case.walk.long_run(value, far, case.given)
        if case.given is None:
            return value(case.walk.only_class)
        if len(case.given) != 1:
            raise NoAnswerError("Each ending has a stationary distribution. Ask for outcomes.")
        return value(*case.given)

    def _share(self, key: object) -> UserNumber:
        def work(case: Solving) -> Number:
            return self._mixed(case, lambda root: case.walk.share(root, *case.others), None)

        return self._asking.answer(work, self._setting, others=[key])

    def _mean_of(self, case: Solving, reward: Reward) -> Number:
        return self._mixed(case, lambda root: case.walk.average(root, reward), reward)

    def _rate(self, reward: Reward) -> UserNumber:
        return self._asking.answer(
            lambda x: self._mean_of(x, reward), self._setting, rewards=[reward]
        )

    @cached_property
    @question
    def mean(self) -> UserNumber:
        """The mean."""
        return self._rate(self._reading.in_each_phase(LEVEL))

    @cached_property
    @question
    def variance(self) -> UserNumber:
        """The variance."""
        first, second = map(self._reading.in_each_phase, (LEVEL, LEVEL**2))

        def work(case: Solving) -> Number:
            if (square := self._mean_of(case, second)) is sympy.oo:
                return square
            mean = self._mean_of(case, first)
            return square - mean * mean

        return self._asking.answer(work, self._setting)

    @cached_property
    @question
    def stdev(self) -> UserNumber:
        """The standard deviation."""
        return root(self.variance)

    @question
    def at_most(self, k: object) -> UserNumber:
        """Return the probability of k or less.

        Args:
            k: A number, or a formula for one of the variable's values.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).stationary.at_most(1)
        3/4
        """
        return self._side("<=", k)

    @question
    def at_least(self, k: object) -> UserNumber:
        """Return the probability of k or more.

        Args:
            k: A number, or a formula for one of the variable's values.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).stationary.at_least("k")
        (1/2)**k
        """
        return self._side(">=", k)

    def _side(self, mark: str, k: object) -> UserNumber:
        def reward(level: sympy.Expr) -> Reward:
            return self._reading.in_each_phase(indicator(sympy.Rel(LEVEL, level, mark)))

        def work(case: Solving) -> Number:
            (state,) = case.others
            far = reward(state.level)
            return self._mixed(case, lambda root: case.walk.average_by(root, reward, state), far)

        bound = k if k is sympy.oo or k is -sympy.oo else expression(scalar(k))
        if not bound.free_symbols:
            return self._rate(reward(bound))
        return self._asking.answer(work, self._setting, others=self._reading.keys_at(bound)[:1])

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
        return quantile_of(self.at_most, q, self._reading, _FARTHEST)


def quantile_of(
    at_most: Callable[[int], UserNumber], q: object, reading: Reading, farthest: int
) -> sympy.Expr:
    """Return the least whole k for which `at_most(k)` is q or more, if it isn't too far from 0."""
    level = expression(chance_level(q, "quantile"))
    if level in (0, 1):
        raise ExactboardError(f"quantile needs a probability above 0 and below 1, not {quoted(q)}.")
    require_no_symbols(reading.formula.symbols, "quantile")

    def is_reached(k: int) -> bool:
        if abs(k) > farthest:
            raise ExactboardError(
                f"That quantile is past {farthest:,}, or infinite. Ask for at_most."
            )
        require_no_symbols(map(str, (chance := at_most(k)).free_symbols), "quantile")
        return bool(always_guarded(chance) >= level)

    low, high = -1, 0
    while is_reached(low):
        low, high = 2 * low, low
    while not is_reached(high):
        low, high = high, 2 * high + 1
    return sympy.Integer(low + bisect_left(range(low, high), True, key=is_reached))


def rate(asking: Asking, reward: Reward) -> UserNumber:
    """Return a reward's long-run mean: from the start, or if there is none, in equilibrium."""
    return Shares(asking, from_start=asking.view.start is not None)._rate(reward)  # noqa: SLF001


class Outcomes(Entries, Mapping[Hashable, UserNumber]):
    """The probability of ending in each state. Its keys are the endings that play can reach."""

    def __init__(
        self, keys: Callable[[], Sequence[Hashable]], entry: Callable[[object], UserNumber]
    ) -> None:
        super().__init__()
        self._listed, self._entry = keys, entry

    @question
    def __getitem__(self, key: object) -> UserNumber:
        return self._entry(key)

    @cached_property
    def _keys(self) -> Sequence[Hashable]:
        with self._recipe.limits:
            return self._listed()

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __repr__(self) -> str:
        return text(dict(self))


def outcome(asking: Asking, key: object) -> UserNumber:
    """Return the probability of ending in a state."""

    def work(case: Solving) -> Number:
        return case.walk.reaches([x for x in case.targets if x in case.walk.finished], case.given)

    in_formulas = partial(asking.answer, work, targets=[key])
    return asking.or_explored(in_formulas, lambda x: x.outcomes[key], [key], is_chance=True)


def endings(asking: Asking) -> list[Hashable]:
    """Return the states where play can end, if they are the same in every case."""
    found: dict[Solving, list[State]] = {}

    def work(case: Solving) -> Number:
        found[case] = case.walk.finished
        return ZERO

    with collected_notes():
        merged(cases_of(asking.setting, work))
    general = found[min(found, key=lambda x: len(x.facts.values))]
    if any(Counter(map(x.state, general)) != Counter(own) for x, own in found.items()):
        raise UndecidedError("The endings depend on the symbols. Ask for one, as in outcomes[0].")
    return [*map(asking.reading.key, general)]
