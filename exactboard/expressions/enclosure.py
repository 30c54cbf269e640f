"""A number that is known by proved bounds, which can be refined to any precision."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any, NoReturn

import sympy
from flint import fmpq, fmpz

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.exact.numbers.bounds import Bounds, round_outward
from exactboard.exact.numbers.long_numbers import digits_of, rational
from exactboard.exact.numbers.simplest import simplest_between
from exactboard.expressions.reading import scalar
from exactboard.limits import in_force

_MAX_DIGITS = 5000
_MAX_POWER = 100


class _UndecidedError(Exception):
    """A divisor's interval contains 0."""


class Enclosure:
    """A real number between the proved rationals `lower` and `upper`.

    It prints only digits that are certain, takes part in arithmetic and comparisons, and
    `narrow` tightens its bounds. Questions return it; it isn't constructed directly.
    """

    free_symbols: frozenset[sympy.Symbol] = frozenset()
    is_Rational = is_infinite = False  # noqa: N815 (sympy's naming)
    is_finite = True

    def __init__(self, source: Callable[[int], Bounds], places: int) -> None:
        self._source, self._places, self._limits = source, places, in_force()
        self._known: dict[int, Bounds] = {}

    @property
    def lower(self) -> sympy.Rational:
        """A rational that is at most the number."""
        return rational(next(self._refinements(self._places))[0])

    @property
    def upper(self) -> sympy.Rational:
        """A rational that is at least the number."""
        return rational(next(self._refinements(self._places))[1])

    def narrow(self, digits: int | None = None) -> Enclosure:
        """Return the same number with bounds that agree to `digits` digits (default: double)."""
        digits = 2 * self._places if digits is None else digits
        if type(digits) is not int or digits < 1:
            raise ExactboardError(f"narrow needs a number of digits, not {quoted(digits)}.")
        result, close = self._narrowed(digits)
        if not close:
            raise ExactboardError(f"No digit is certain: it is {result}. It may be 0.")
        return result

    def evalf(self, digits: int = 15) -> sympy.Float:
        """Return a decimal of `digits` significant digits, as sympy's numbers do."""
        return self.narrow(digits + 3).lower.evalf(digits)

    def _narrowed(self, digits: int) -> tuple[Enclosure, bool]:
        """Return the number refined towards `digits` digits, and whether it reached them."""
        for lower, upper in self._refinements(max(digits + 2, self._places)):
            if close := (upper - lower) * 10**digits <= min(abs(lower), abs(upper)):
                break
        result = copy(self)
        result._places, result._known = max(self._known), dict(self._known)
        return result, close

    def _at(self, places: int) -> Bounds:
        """Return bounds that are about 10 to the minus `places` apart."""
        finest = min((each for each in self._known if each >= places), default=places)
        if finest not in self._known:
            with self._limits:
                self._known[finest] = self._source(finest)
        return self._known[finest]

    def _refinements(self, places: int) -> Iterator[Bounds]:
        """Yield successively tighter bounds. Only a few, since no bounds can prove an equality."""
        if places > 2 * _MAX_DIGITS:
            raise LimitError(f"An enclosure gives {_MAX_DIGITS:,} digits at most. Ask for fewer.")
        found = False
        for each in places, places + 20, 2 * places + 40, 2 * places + 200:
            try:
                bounds = self._at(each)
            except _UndecidedError:
                continue
            found = True
            yield bounds
        if not found:
            raise ExactboardError("It divides by a number that may be zero. Check the denominator.")

    def __repr__(self) -> str:
        lower, upper = next(self._refinements(self._places))
        if lower * upper > 0 and lower != upper:
            near, far = sorted([abs(lower), abs(upper)])
            for places in reversed(range(1, self._places + 1)):
                if (
                    (leading_digits := (near * 10**places).floor())
                    == (far * 10**places).floor()
                    != 0
                ):
                    text = digits_of(int(leading_digits)).zfill(places + 1)
                    return f"{'-' if lower < 0 else ''}{text[:-places]}.{text[-places:]}…"
        if lower == upper:
            return str(rational(lower))
        # No digit is shared, as around 6 or 0.
        places = len(digits_of(int((1 / (upper - lower)).floor()))) - 1
        if not places:
            return f"between {lower.floor()} and {upper.ceil()}"
        return f"{rational(simplest_between(lower, upper))} ± 1e-{places}"

    def _repr_latex_(self) -> str:
        return rf"$\text{{{self}}}$"

    def __float__(self) -> float:
        close, _ = self._narrowed(17)
        return float(close.lower) if close.lower * close.upper > 0 else 0.0

    def __contains__(self, number: Any) -> bool:
        return bool(self.lower <= rational(_exact(number)) <= self.upper)

    def _sympy_(self) -> NoReturn:
        # Otherwise sympy would take this for a float, in `Rational(1) - enclosure`.
        raise sympy.SympifyError("an Enclosure is no sympy number; use its lower or upper")

    def _with(self, apply: Callable[[Any, Any], Any], left: Any, right: Any) -> Enclosure:
        operands = [x if isinstance(x, Enclosure) else _exact(x) for x in (left, right)]
        places = min(x._places for x in operands if isinstance(x, Enclosure))
        return Enclosure(partial(_combined, apply, operands[0], operands[1]), places)

    def __add__(self, other: Any) -> Enclosure:
        return self._with(operator.add, self, other)

    def __sub__(self, other: Any) -> Enclosure:
        return self._with(operator.sub, self, other)

    def __rsub__(self, other: Any) -> Enclosure:
        return self._with(operator.sub, other, self)

    def __mul__(self, other: Any) -> Enclosure:
        return self._with(operator.mul, self, other)

    def __truediv__(self, other: Any) -> Enclosure:
        return self._with(operator.truediv, self, other)

    def __rtruediv__(self, other: Any) -> Enclosure:
        return self._with(operator.truediv, other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Enclosure:
        return self * -1

    def __abs__(self) -> Enclosure:
        return Enclosure(partial(_absolute, self), self._places)

    def __pow__(self, exponent: Any) -> Enclosure:
        power = _exact(exponent)
        if max(abs(power.p), power.q) > _MAX_POWER:
            raise LimitError(f"An enclosure takes powers with terms up to {_MAX_POWER}.")
        result = Enclosure(partial(_power, self, abs(int(power.p)), int(power.q)), self._places)
        return 1 / result if power < 0 else result

    def __lt__(self, other: Any) -> bool:
        for lower, upper in (self - other)._refinements(6):
            if upper < 0 or lower >= 0:
                return bool(upper < 0)
        raise ExactboardError("These are too close to compare, and may be equal. Use the bounds.")

    def __gt__(self, other: Any) -> bool:
        return -self < -(other if isinstance(other, Enclosure) else _exact(other))

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other


def _exact(number: Any) -> fmpq:
    value = scalar(number)
    if not isinstance(value, fmpq):
        raise ExactboardError(f"An enclosure can't be mixed with {value}. Give it a value.")
    return value


def _combined(apply: Callable[[Any, Any], Any], left: Any, right: Any, places: int) -> Bounds:
    first, second = (x._at(places) if isinstance(x, Enclosure) else (x, x) for x in (left, right))
    if apply is operator.truediv and second[0] <= 0 <= second[1]:
        raise _UndecidedError
    corners = [apply(a, b) for a in first for b in second]
    return round_outward(min(corners), max(corners), places + 5)


def _absolute(number: Enclosure, places: int) -> Bounds:
    lower, upper = number._at(places)
    return max(lower, -upper, fmpq(0)), max(-lower, upper)


def _power(base: Enclosure, power: int, root: int, places: int) -> Bounds:
    lower, upper = base._at(places)
    if root == 1:
        ends = [lower**power, upper**power]
        if power and lower < 0 < upper:
            ends.append(fmpq(0))
        return round_outward(min(ends), max(ends), places + 5)
    if upper < 0:
        raise ExactboardError("A negative number has no real root. Check its sign.")
    unit = fmpz(10) ** (places + 5)
    least, most = (max(x, fmpq(0)) ** power * unit**root for x in (lower, upper))
    return fmpq(least.floor().root(root), unit), fmpq(most.ceil().root(root) + 1, unit)


def refined_bounds(number: Enclosure, places: int) -> Iterator[tuple[sympy.Rational, ...]]:
    """Yield successively tighter bounds on an enclosure, as sympy's rationals."""
    for bounds in number._refinements(places):
        yield tuple(map(rational, bounds))


def narrowed(number: Enclosure, digits: int) -> Enclosure:
    """Return an enclosure with bounds that agree to so many digits, or as close as can be had."""
    return number._narrowed(digits)[0]
