"""Exploding dice, which are rolled again and added whenever they show certain faces.

Their totals have no end, so none are listed. Every answer is read off the generating function.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import partial
from html import escape
from numbers import Integral
from typing import NoReturn

import sympy

from exactboard.errors import ExactboardError, UnknownKeyError, located, quoted
from exactboard.lazy import question
from exactboard.limits import in_force
from exactboard.models.dice.arithmetic import COMPARISONS, Chances, are_whole, operated, possible
from exactboard.models.dice.distribution import (
    Distribution,
    Endless,
    chances_of,
    is_distribution,
    unchecked,
)
from exactboard.models.dice.notation import Pool, read_notation, total_weights
from exactboard.numbers.enclosure import answered
from exactboard.numbers.generating import GeneratingFunction
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import ONE, Ratio, expression
from exactboard.results.layout import Layout, Totals
from exactboard.results.numbers import shortened, with_decimal
from exactboard.results.statistics import Side, Statistics, ranked
from exactboard.results.table import Table, sum_over
from exactboard.storable import storable
from exactboard.transient.search import first_step

# Keeping some of n compounding dice needs about n²/2 pools of plain ones.
_MOST_SORTED = 30
# The work of those pools, as `_of_kept` estimates it, for each side that the limit allows.
_WORK_A_SIDE = 3000


class _EndlessStatistics(Statistics):
    """The statistics of whole numbers that have a generating `_function`."""

    _function: GeneratingFunction
    _digits: int | None = None
    # `text` shows it in words, and doesn't try to list it.
    _is_endless = True

    @question
    def __getitem__(self, key: object) -> sympy.Expr:
        if not isinstance(key, Integral):
            raise UnknownKeyError(f"There is no total {quoted(key)}. Give a whole number.")
        return answered(self._chance(int(key)), self._digits)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, Integral) and bool(self._chance(int(key)))

    def _chance(self, total: int) -> Ratio:
        return self._function.cdf(total) - self._function.cdf(total - 1)

    def _moment(self, order: int, purpose: str) -> sympy.Expr:
        mean = self._function.mean
        return answered(mean if order == 1 else self._function.variance + mean**2, self._digits)

    def _tail(self, side: Side, bound: sympy.Expr) -> sympy.Expr:
        last = sympy.floor(bound) if side == "at_most" else sympy.ceiling(bound) - 1
        below = self._function.cdf(int(last)) if last.is_finite else Ratio(int(bool(last > 0)))
        return answered(below if side == "at_most" else 1 - below, self._digits)

    def _quantile(self, level: Ratio) -> sympy.Expr:
        function = self._function
        if level in (0, 1):
            end = function.greatest if level else function.least
            return (sympy.oo if level else -sympy.oo) if end is None else sympy.Integer(end)
        middle = int(function.mean.floor())
        below = middle - first_step(lambda n: function.cdf(middle - n) < level, 0)
        return sympy.Integer(first_step(lambda k: function.cdf(k) >= level, below + 1))

    def _largest(self, count: int) -> list[tuple[Hashable, sympy.Expr]]:
        """Widen the totals that are ranked, until all the others together can't get a place."""
        left_out = Ratio(1, 100)
        while True:
            totals = range(int(self._quantile(left_out)), int(self._quantile(1 - left_out)) + 1)
            best = ranked([(k, expression(x)) for k in totals if (x := self._chance(k))], count)
            is_all = (totals[0], totals[-1]) == (self._function.least, self._function.greatest)
            if is_all or (len(best) == count and all(x > expression(left_out) for _, x in best)):
                return [(total, self[total]) for total, _ in best]
            left_out **= 2


@storable
class ExplodingDice(_EndlessStatistics, Endless):
    """The totals of some `notation` that explodes, plus those of a finite table, `rest`."""

    def __init__(self, notation: str, rest: Chances | None = None) -> None:
        self.notation, self.pools, self.bonus = read_notation(notation)
        self.rest = rest or {0: ONE}
        spans = [abs(pool.factor) * pool.size * len(pool.faces) for pool in self.pools]
        if sum(spans) + max(self.rest) - min(self.rest) > in_force().sides:
            cause = f"{quoted(notation)} explodes, and its totals are spread too widely"
            raise in_force().refusal("sides", cause)
        with located(quoted(notation)):
            parts = [_function_of(pool).scaled(pool.factor) for pool in self.pools if pool.factor]
        assert are_whole(self.rest)
        self._function = math.prod(
            [*parts, _term(self.bonus)], start=GeneratingFunction.of(self.rest)
        )

    def __repr__(self) -> str:
        rest = "" if self.rest == {0: ONE} else f" + {unchecked(self.rest)!r}"
        return f"{self.notation!r}{rest}"

    def __str__(self) -> str:
        return self.notation if self.rest == {0: ONE} else f"{self.notation} + other dice"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExplodingDice) and self._function.equals(other._function)

    def __hash__(self) -> int:
        return hash(self._function.mean)

    def __bool__(self) -> bool:
        return True

    @property
    def _chances(self) -> NoReturn:  # type: ignore[override]
        self.refuse_listing()

    def refuse_listing(self) -> NoReturn:
        mend = "They answer mean, at_least(10) and the like, and can be added and compared."
        if self._function.least is not None:
            named = repr(self) if self.rest == {0: ONE} else "dice"
            mend += f" If all totals from 100 up act alike, say, use eb.lowest({named}, 100)."
        raise ExactboardError(
            f"{quoted(self)} explodes, so its totals have no end, and can't be listed or be a "
            f"game's dice. {mend}"
        )

    def operated(self, left: object, mark: str, right: object) -> Distribution:
        other = right if left is self else left
        if mark in COMPARISONS:
            side, bound = (
                (self, right) if is_number(right) else (self.operated(left, "-", right), 0)
            )
            below = side.at_most(bound) if mark in ("<=", ">") else 1 - side.at_least(bound)
            true = scalar(below if "<" in mark else 1 - below)
            return unchecked(possible({False: 1 - true, True: true}))
        if mark in ("+", "-"):
            first, second = self._terms(left), self._terms(right, -1 if mark == "-" else 1)
            notation = " + ".join(filter(None, (first[0], second[0])))
            return ExplodingDice(notation, operated(first[1], "+", second[1]))
        if mark == "*" and isinstance(other, Integral):
            return ExplodingDice(*self._terms(self, int(other))) if other else unchecked({0: ONE})
        if mark == "@" and isinstance(left, Integral) and (count := int(left)) >= 0:
            if count > in_force().dice:
                raise in_force().refusal("dice", f"{left} @ {quoted(self)} is too many dice")
            notation, rest = " + ".join([self.notation] * count), {count: ONE}
            return ExplodingDice(notation, operated(rest, "@", self.rest)) if count else self * 0
        return self.refuse_listing()

    def _terms(self, value: object, factor: int = 1) -> tuple[str, Chances]:
        """Return a multiple of one side of an operator: any notation, and a finite table."""
        notation = ""
        if isinstance(value, ExplodingDice):
            notation, rest = value.notation, value.rest
            notation = notation if factor == 1 else f"{factor}*({notation})"
        elif is_distribution(value):
            rest = chances_of(value)
        else:
            rest = {int(value) if isinstance(value, Integral) else None: ONE}
        if not are_whole(rest):
            raise ExactboardError(
                f"{quoted(self)} explodes, and so goes only with whole numbers, whose chances have "
                f"no symbols. {quoted(value)} isn't such. Scale both sides, or ask for at_least."
            )
        return notation, operated({factor: ONE}, "*", rest)

    def stopped_at(self, bound: int, *, from_above: bool) -> Chances:
        end = self._function.least if from_above else self._function.greatest
        if end is None:
            self.refuse_listing()
        totals = range(end, bound) if from_above else range(bound + 1, end + 1)
        cdf = self._function.cdf
        beyond = 1 - cdf(bound - 1) if from_above else cdf(bound)
        return possible({**{total: self._chance(total) for total in totals}, bound: beyond})


class EndlessTable(_EndlessStatistics, Table):
    """The table of the totals of exploding dice. Any whole number is a key, and none are listed."""

    def __init__(self, dice: ExplodingDice, digits: int | None) -> None:
        super().__init__(Totals(Layout((), noun="total"), {}, {}), partial(sum_over, {}))
        self._dice, self._function, self._digits = dice, dice._function, digits  # noqa: SLF001

    def __iter__(self) -> NoReturn:
        raise ExactboardError(
            f"{quoted(self._dice)} explodes, so its totals have no end, and can't all be listed. "
            "Ask for dice[7], dice.at_least(10), dice.mean or dice.top(10), or for a report."
        )

    __len__ = __iter__

    def __repr__(self) -> str:
        mean = with_decimal(shortened(self.mean), self.mean, 6)
        return f"<The endless totals of {self._dice}, whose mean is {mean}>"

    def _repr_html_(self) -> str:
        return escape(repr(self))


# One pool of like dice: its generating function.


def _function_of(pool: Pool) -> GeneratingFunction:
    """Return the generating function of a pool's total, without its factor."""
    if not pool.explodes:
        return _finite(pool)
    if len(pool.kept) < pool.size:
        return _of_kept(pool)
    chance = Ratio(1, len(pool.faces))
    last, again = (
        GeneratingFunction.of(dict.fromkeys(faces, chance))
        for faces in (set(pool.faces) - pool.explodes, pool.explodes)
    )
    # Where each later roll counts 1 less, that is charged to the roll that led to it.
    again *= _term(-pool.penetrates)
    return last.over(_term(0) + again * _term(0, Ratio(-1))) ** pool.size


def _of_kept(pool: Pool) -> GeneratingFunction:
    """Return the generating function of some sorted dice that compound on their highest face, s.

    Of n such dice, the j that show s rank above the rest, and each is then s more than a new such
    die. So Gₙ = Σⱼ P(j show s) · (the kept ones among the rest) · z^(s·kept among the j) · Gⱼ.
    The term for j = n moves to the left, which gives Gₙ one more factor in its denominator.
    """
    if pool.size > _MOST_SORTED:
        raise ExactboardError(
            f"At most {_MOST_SORTED} dice that explode can be sorted. Roll fewer."
        )
    sides, lower = len(pool.faces), pool.faces[:-1]
    if pool.size**3 * len(pool.kept) * sides**2 > _WORK_A_SIDE * in_force().sides:
        raise in_force().refusal("sides", "These exploding dice are too large to sort")
    numerators, divisors = [_term(0)], [_term(0)]

    def kept_among(dice: int, highest: int) -> range:
        """Return the kept places among the top `dice`, without the `highest` of those."""
        below = pool.size - dice
        return range(
            max(pool.kept.start - below, 0), max(min(pool.kept.stop - below, dice - highest), 0)
        )

    for n in range(1, pool.size + 1):
        numerator = GeneratingFunction.of({})
        for j in range(n):
            rest = Pool(n - j, lower, kept_among(n, j), lower)
            chance = Ratio(math.comb(n, j) * (sides - 1) ** (n - j), sides**n)
            term = _finite(rest) * _term(sides * len(kept_among(j, 0)), chance)
            numerator = numerator * divisors[j] + term * numerators[j]
        numerators.append(numerator)
        divisors.append(_term(0) + _term(sides * len(kept_among(n, 0)), Ratio(-1, sides**n)))
    return numerators[-1].over(math.prod(divisors, start=_term(0)))


def _finite(pool: Pool) -> GeneratingFunction:
    if not pool.kept:
        return _term(0)
    weights = total_weights([pool._replace(factor=1)], 0)
    size = sum(weights.values())
    return GeneratingFunction.of({total: Ratio(x, size) for total, x in weights.items()})


def _term(exponent: int, coefficient: Ratio = Ratio(1)) -> GeneratingFunction:  # noqa: B008
    return GeneratingFunction.of({exponent: coefficient})
