"""What a program returns, as users hold it: `result`, and a program's `outcomes`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NoReturn

import sympy

from exactboard.errors import ExactboardError, note, quoted, suggestion
from exactboard.lazy import question
from exactboard.models.programs.endings import FIRST, Fields, Path, Unlisted, plain, spelled
from exactboard.models.programs.running.signals import Refusal
from exactboard.numbers.enclosure import answered, root
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import Ratio, Scalar, require_no_symbols, symbols_in, total
from exactboard.questions.arguments import chance_level, is_formula, whole_number
from exactboard.questions.lengths.accumulated import Accumulated
from exactboard.questions.programs.law import ResultLaw
from exactboard.questions.programs.part import Part
from exactboard.questions.view import ModelView
from exactboard.results.cost import Cost, costs
from exactboard.results.display import Record
from exactboard.results.open_table import OpenTable
from exactboard.results.statistics import Side
from exactboard.results.table import Table


class Result(Record):
    """The distribution of what a program returns. Get one from `Analysis.result`.

    `result[0]` or `result["turns"]` is that of one part of a returned tuple, list or dict. As a
    number, True is 1.

    >>> import random
    >>> from exactboard import analyze
    >>> def two_dice():
    ...     first, second = random.randint(1, 6), random.randint(1, 6)
    ...     return first == second, first + second
    >>> result = analyze(two_dice).result
    >>> result[0].mean, result[1].at_least(11), result.exactly((True, 12))
    (1/6, 1/12, 1/36)
    """

    def __init__(self, view: ModelView, path: Path | None = ()) -> None:
        super().__init__()
        self._view, self._path, self._part = view, path, Part(view, path)

    @property
    def _law(self) -> ResultLaw:
        return self._part.law

    @property
    def _shown(self) -> tuple[str, ...]:  # type: ignore[override]
        with self._view.limits:
            if self._part.outline.is_numeric and self._part.outline.always_returns:
                return "mean", "variance"
            return ("parts",) if self.parts else ("distribution",)

    @question
    def __getitem__(self, key: Hashable) -> Result:
        if not isinstance(key, Hashable):
            raise ExactboardError(f"{quoted(key)} names no part. Give a place or a dict's key.")
        return Result(self._view, (*(self._path or ()), _value(key)))

    def __iter__(self) -> NoReturn:
        raise ExactboardError("A result is no list. For its values, ask result.distribution.")

    @cached_property
    @question
    def parts(self) -> dict[Hashable, Result]:
        """The distribution of each part that all the returned tuples or dicts have, by its key.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return {"die": random.randint(1, 6)}
        >>> analyze(roll).result.parts["die"].mean
        7/2
        """
        keys = [_keys_of(value) for value in self._part.outline.nodes]
        return {key: self[key] for own in keys[:1] for key in own if all(key in x for x in keys)}

    @cached_property
    @question
    @costs(Cost.TABLE)
    def distribution(self) -> Table:
        """The table of each value's probability. If the values have no end, it lists none.

        >>> import random
        >>> from exactboard import analyze
        >>> def toss():
        ...     return random.choice("HHT")
        >>> dict(analyze(toss).result.distribution)
        {'H': 2/3, 'T': 1/3}
        """
        return _Values(self, self._part)

    @cached_property
    @question
    def mean(self) -> sympy.Expr:
        """The expected value.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.mean
        7/2
        """
        return self.moment(1)

    @cached_property
    @question
    @costs(Cost.MOMENTS)
    def variance(self) -> sympy.Expr:
        """The variance, E[(X − E[X])²].

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.variance
        35/12
        """
        square, mean = self._law.moment(2), self._law.moment(1)
        return self._answered(square - mean**2)

    @cached_property
    @question
    @costs(Cost.MOMENTS)
    def stdev(self) -> sympy.Expr:
        """The standard deviation: the square root of `variance`.

        >>> import random
        >>> from exactboard import analyze
        >>> def toss():
        ...     return random.random() < 0.5
        >>> analyze(toss).result.stdev
        1/2
        """
        return root(self.variance)

    @question
    @costs(Cost.MOMENTS)
    def moment(self, k: int) -> sympy.Expr:
        """Return the kth moment about 0, E[Xᵏ].

        Args:
            k: A whole number, 0 or more.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.moment(2)
        91/6
        """
        return self._answered(self._law.moment(whole_number(k, "moment", 0)))

    @question
    def exactly(self, x: object) -> sympy.Expr:
        """Return the probability that x is returned.

        Args:
            x: Any value; or for a running count, a symbol, which gives a closed form.

        >>> import random
        >>> from exactboard import analyze
        >>> def toss():
        ...     return random.choice(["heads", "tails"])
        >>> analyze(toss).result.exactly("heads")
        1/2
        """
        if is_formula(x) and self._law.has_counts:
            return self._count.exactly(x)
        return _any_of(self._part, [x])

    @question
    def at_most(self, k: object) -> sympy.Expr:
        """Return the probability of a number that is k or less.

        Args:
            k: Any number; or for a running count, a symbol, which gives a closed form.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.at_most(2)
        1/3
        """
        return self._tail("at_most", k)

    @question
    def at_least(self, k: object) -> sympy.Expr:
        """Return the probability of a number that is k or more.

        Args:
            k: Any number; or for a running count, a symbol, which gives a closed form.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.at_least(2)
        5/6
        """
        return self._tail("at_least", k)

    @cached_property
    @question
    def median(self) -> sympy.Expr:
        """The least value with a probability of 1/2 or more at or below it.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.median
        3
        """
        return self.quantile("1/2")

    @question
    def quantile(self, q: object) -> sympy.Expr:
        """Return the least possible value k for which `at_most(k)` is q or more.

        Args:
            q: A probability. 0 gives the least value and 1 the greatest, which may be infinite.

        >>> import random
        >>> from exactboard import analyze
        >>> def roll():
        ...     return random.randint(1, 6)
        >>> analyze(roll).result.quantile(5 / 6)
        5
        """
        return self._law.quantile(chance_level(q, "quantile"))

    def _tail(self, side: Side, k: Any) -> sympy.Expr:
        if is_formula(k) and self._law.has_counts:
            return getattr(self._count, side)(k)
        if isinstance(k, float | sympy.Expr) and abs(k) == sympy.oo:
            _ = self._law.mixture  # It refuses what is no number.
            is_all = (k > 0) == (side == "at_most")
            return self._part.probability(
                lambda law: law.chain.solutions.finishing_probability() * is_all
            )
        bound = scalar(int(k) if isinstance(k, bool) else k)
        require_no_symbols(symbols_in([bound]), side)
        return self._part.probability(lambda law: getattr(law, side)(bound))

    @property
    def _count(self) -> Accumulated:
        points, sums = self._law.mixture
        if points or len(sums) != 1 or sums[0].scale != 1 or not self._law.always_returns:
            raise ExactboardError(
                "A closed form needs a program that always returns one whole count. Give a number."
            )
        return Accumulated(sums[0].law)

    def _answered(self, value: Scalar) -> sympy.Expr:
        return answered(value, self._view.digits)


def _keys_of(value: object) -> Iterable[Hashable]:
    pairs = (
        enumerate(value)
        if isinstance(value, tuple)
        else value.items()
        if isinstance(value, Fields)
        else ()
    )
    return [key for key, part in pairs if type(part) is not Unlisted]


def _value(given: object) -> Any:
    """Return a user's value in the form that returned values have."""
    try:
        return plain(given)
    except Refusal as refusal:
        raise ExactboardError(refusal.message) from None


def _any_of(part: Part, values: Sequence[object]) -> sympy.Expr:
    """Return the probability of one of some values."""
    wanted = list(map(_value, values))
    own = part.joint if any(isinstance(x, tuple | Fields) for x in wanted) else part
    return own.probability(lambda law: total(law.exactly(_spelling(law, x)) for x in wanted))


def _spelling(law: ResultLaw, wanted: Any) -> Any:
    """Return the value that is meant. Text can't spell None, and a word may be mistyped."""
    if not isinstance(wanted, str) or wanted in law.nodes:
        return wanted
    if wanted == "None":
        return None
    if law.always_returns or not law.chain.digits:
        words = [x for x in law.nodes if isinstance(x, str)]
        advice = suggestion(wanted, words) if words else "It returns no text at all."
        note(f"The program never returns {quoted(wanted)}. {advice}")
    return wanted


class _Values(OpenTable):
    """The table of a result's values, in which any value is a key."""

    def __init__(self, result: Result, part: Part) -> None:
        name = "result" if part.path is FIRST else spelled(part.path)
        super().__init__(
            partial(_any_of, part),
            lambda: part.joint.law.values(),
            f"{name} holds a running count, whose values can't all be listed. Ask for "
            f"{name}.exactly(7), {name}.at_most(7) or {name}.mean.",
            noun="result",
        )
        self._result = result

    def _moment(self, order: int, purpose: str) -> sympy.Expr:
        return self._result.moment(order)

    def _tail(self, side: Side, bound: sympy.Expr) -> sympy.Expr:
        return getattr(self._result, side)(bound)

    def _quantile(self, level: Ratio) -> sympy.Expr:
        return self._result.quantile(level)


def outcomes(view: ModelView) -> Table:
    """Return the probability of each returned value, or of each first part of a tuple."""
    return first_part_of(view).distribution


def first_part_of(view: ModelView) -> Result:
    """Return the distribution of what `outcomes` goes by."""
    return Result(view, FIRST)


def law_behind(result: Result) -> ResultLaw:
    """Return the distribution behind a result, for the package's own use."""
    return result._law  # noqa: SLF001
