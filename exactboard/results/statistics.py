"""The statistics of a table of probabilities, which tables of answers and dice share."""

from __future__ import annotations

import operator
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Literal, SupportsIndex, TypeAlias

import numpy as np
import sympy
from sympy.logic.boolalg import BooleanAtom

from exactboard.errors import ExactboardError, quoted
from exactboard.lazy import Recipe, question
from exactboard.numbers.balls import always_guarded
from exactboard.numbers.enclosure import largest, linear_combination, root
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import Ratio, as_ratio, expression, require_no_symbols
from exactboard.results.cost import Cost, costs
from exactboard.results.numbers import shortened

Side: TypeAlias = Literal["at_most", "at_least"]


class Statistics(Mapping[Hashable, sympy.Expr]):
    """The questions about a mapping of keys to probabilities. As a key, True counts as 1.

    A subclass gives `_sum`. One that can't list its keys overrides the four methods after it too.
    """

    _recipe: Recipe
    _advice_on_keys = "Ask for single entries, or give the game a `square` that is a number."

    @property
    @question
    def mean(self) -> sympy.Expr:
        """The mean of the keys, for a distribution whose keys are numbers.

        >>> from exactboard import analyze
        >>> analyze("d6").dice.mean
        7/2
        """
        return self._moment(1, "mean")

    @property
    @question
    def variance(self) -> sympy.Expr:
        """The variance of the keys, for a distribution whose keys are numbers.

        >>> from exactboard import analyze
        >>> analyze("d6").dice.variance
        35/12
        """
        square, mean = self._moment(2, "variance"), self.mean
        return linear_combination([(1, square), (-1, mean * mean)])

    @property
    @question
    def stdev(self) -> sympy.Expr:
        """The standard deviation of the keys, for a distribution whose keys are numbers.

        >>> from exactboard import analyze
        >>> analyze("d2").dice.stdev
        1/2
        """
        return root(self.variance)

    @question
    def at_most(self, k: object) -> sympy.Expr:
        """Return the probability of a key that is k or less.

        Args:
            k: Any number.

        >>> from exactboard import analyze
        >>> analyze("2d6").dice.at_most(4)
        1/6
        """
        return self._tail("at_most", _bound("at_most", k))

    @question
    def at_least(self, k: object) -> sympy.Expr:
        """Return the probability of a key that is k or more.

        Args:
            k: Any number.

        >>> from exactboard import analyze
        >>> analyze("2d6").dice.at_least(12)
        1/36
        """
        return self._tail("at_least", _bound("at_least", k))

    @property
    @question
    def median(self) -> sympy.Expr:
        """The least key with a probability of 1/2 or more at or below it.

        >>> from exactboard import analyze
        >>> analyze("4d6kh3").dice.median
        12
        """
        return self.quantile("1/2")

    @question
    def quantile(self, q: object) -> sympy.Expr:
        """Return the least possible key k for which `at_most(k)` is q or more.

        Args:
            q: A probability, such as `"9/10"` or `0.9`.

        >>> from exactboard import analyze
        >>> analyze("2d6").dice.quantile("9/10")
        10
        """
        level = scalar(q)
        if not (isinstance(level, Ratio) and 0 <= level <= 1):
            raise ExactboardError(f"quantile needs a probability from 0 to 1, not {quoted(q)}.")
        return self._quantile(level)

    @question
    @costs(Cost.EVERY_ENTRY)
    def top(self, k: SupportsIndex = 10) -> list[tuple[Hashable, sympy.Expr]]:
        """Return the k largest entries as pairs of key and value. Ties keep the table's order.

        Enclosures that agree to 50 digits count as ties.

        Args:
            k: How many to give.

        >>> from exactboard import analyze
        >>> analyze("2d6").dice.top(2)
        [(7, 1/6), (6, 5/36)]
        """
        if not isinstance(k, SupportsIndex) or operator.index(k) < 0:
            raise ExactboardError(f"top needs a whole number, 0 or more, not {quoted(k)}.")
        return self._largest(operator.index(k))

    @abstractmethod
    def _sum(self, keys: Iterable[Hashable]) -> sympy.Expr:
        """Return the sum of some entries."""

    def _moment(self, order: int, purpose: str) -> sympy.Expr:
        values = self._numeric_keys(purpose).items()
        return linear_combination([(expression(x**order), self[key]) for key, x in values])

    def _tail(self, side: Side, bound: sympy.Expr) -> sympy.Expr:
        values, holds = self._numeric_keys(side), operator.le if side == "at_most" else operator.ge
        if bound.is_infinite:
            return self._sum(values if holds(0, bound) else ())
        limit = as_ratio(scalar(bound))
        return self._sum(key for key, value in values.items() if holds(value, limit))

    def _quantile(self, level: Ratio) -> sympy.Expr:
        values, entries = self._numeric_keys("quantile"), dict(self.items())
        require_no_symbols({s.name for x in entries.values() for s in x.free_symbols}, "quantile")
        keys = sorted((key for key, x in entries.items() if x != 0), key=values.__getitem__)

        def reaches(place: int) -> bool:
            return bool(always_guarded(self._sum(keys[: place + 1])) >= expression(level))

        return expression(values[keys[bisect_left(range(len(keys) - 1), True, key=reaches)]])

    def _largest(self, count: int) -> list[tuple[Hashable, sympy.Expr]]:
        return ranked(list(self.items()), count)

    def _numeric_keys(self, purpose: str) -> dict[Hashable, Ratio]:
        """Return each key's value, if this is a distribution of numbers."""
        values = {}
        for key in self:
            if isinstance(key, np.bool_ | BooleanAtom):
                values[key] = Ratio(int(bool(key)))
            elif isinstance(key, int):
                values[key] = Ratio(int(key))
            elif is_number(key):
                values[key] = as_ratio(scalar(key))
            else:
                raise ExactboardError(
                    f"{purpose} needs keys that are numbers, and {quoted(key)} is none. "
                    + self._advice_on_keys
                )
        if (whole := self._sum(values)) != 1:
            raise ExactboardError(
                f"{purpose} needs a table that sums to 1, and this sums to {shortened(whole)}. "
                "For the games that end, ask given().outcomes."
            )
        return values


def ranked(
    items: Sequence[tuple[Hashable, sympy.Expr]], count: int
) -> list[tuple[Hashable, sympy.Expr]]:
    """Return so many of the pairs with the largest values."""
    require_no_symbols({s.name for _, x in items for s in x.free_symbols}, "The ranking")
    return [items[place] for place in largest([x for _, x in items], count)]


def _bound(side: Side, k: object) -> sympy.Expr:
    """Return the argument of a tail: a rational, or an infinity."""
    bound = k if k is sympy.oo or k is -sympy.oo else expression(scalar(k))
    require_no_symbols(map(str, bound.free_symbols), side)
    return bound
