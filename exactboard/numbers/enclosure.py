"""The `Enclosure`, a number known by proved bounds, and arithmetic on answers that may be one."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, NoReturn, TypeAlias, TypeVar

import sympy
from flint import fmpq

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.lazy import LazyResult, question
from exactboard.numbers.algebraic import enclosed
from exactboard.numbers.balls import PRECISION_LOCK, always_guarded, guarded, unguarded
from exactboard.numbers.decimals import bounds_text, exponent_above, to_digits
from exactboard.numbers.formatting import Specification
from exactboard.numbers.long_numbers import rational, square_root
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import scalar
from exactboard.numbers.real import Bounds, Real, agree
from exactboard.numbers.scalars import Ratio, Scalar, expression, total

# A number as users hold it.
UserNumber: TypeAlias = "sympy.Expr | Enclosure"
Result = TypeVar("Result")

MAX_DIGITS = 5000
USUAL_DIGITS = 15
# Bounds can't tell a tie, so enclosures that agree to so many digits are taken to be one.
TIE_DIGITS = 50
_MAX_POWER = 100


class Enclosure(LazyResult):
    """A real number between the proved rationals `lower` and `upper`.

    It prints only digits that are certain, and works with arithmetic, comparisons, `float`, `round`
    and format strings. An ordering that it can't prove raises an error. Questions return it in the
    view `approximate`, and for a large race.

    Args:
        source: A function from a number of significant digits to bounds that have about so many.
        places: The digits to show.

    >>> from exactboard import analyze
    >>> mean = analyze("[1/4 3/4; 0 1]").approximate(6).length.mean
    >>> mean, f"{mean:.10f}", mean < 2
    (1.33333…, '1.3333333333', True)
    >>> 3 * mean.lower <= 4 <= 3 * mean.upper
    True
    """

    free_symbols: frozenset[sympy.Symbol] = frozenset()
    is_Rational = is_infinite = False  # noqa: N815 (sympy's naming)
    is_finite = True

    def __init__(self, source: Callable[[int], Bounds] | Real, places: int) -> None:
        super().__init__()
        self._real, self._places = source if isinstance(source, Real) else Real(source), places
        self._known: Bounds | None = None

    @property
    def lower(self) -> sympy.Rational:
        """A rational that is at most the number."""
        return rational(self._bounds[0])

    @property
    def upper(self) -> sympy.Rational:
        """A rational that is at least the number."""
        return rational(self._bounds[1])

    @property
    def _bounds(self) -> Bounds:
        self._known = self._known or self._real.narrowed(self._places)
        return self._known

    @question
    def narrow(self, digits: int | None = None) -> Enclosure:
        """Return the same number with tighter bounds.

        Args:
            digits: The significant digits that they must agree to; by default, twice as many.

        >>> from exactboard import analyze
        >>> analyze("[1/4 3/4; 0 1]").approximate(3).length.mean.narrow(8)
        1.3333333…
        """
        digits = 2 * self._places if digits is None else digits
        if type(digits) is not int or digits < 1:
            raise ExactboardError(f"narrow needs a number of digits, not {quoted(digits)}.")
        result = narrowed(self, digits)
        if not agree((_exact(result.lower), _exact(result.upper)), digits):
            raise ExactboardError(f"No digit is certain: it is {result}. It may be 0.")
        return result

    def evalf(self, digits: int = 15) -> sympy.Float:
        """Return a decimal, as sympy's numbers do.

        Args:
            digits: Its significant digits.

        >>> from exactboard import analyze
        >>> analyze("[1/4 3/4; 0 1]").approximate().length.mean.evalf(5)
        1.3333
        """
        return self.narrow(digits + 3).lower.evalf(digits)

    def __repr__(self) -> str:
        lower, upper = self._bounds
        if lower == upper and not (lower and self._real.exact_source):
            return str(rational(lower))
        return bounds_text(lower, upper, self._places)

    def _repr_latex_(self) -> str:
        return rf"$\text{{{self}}}$"

    def __float__(self) -> float:
        lower, upper = self._real.narrowed(17)
        if not agree((lower, upper), 17):
            # Terms have cancelled. With these digits, what is still in doubt is below any float.
            lower, upper = self._real.narrowed(350)
        return float(rational(lower)) if lower * upper > 0 else 0.0

    def __round__(self, places: int | None = None) -> int | float:
        value = self._decided(lambda bound: round(_fraction(bound), places), (places or 0) + 3)
        return int(value) if places is None else float(sympy.Rational(value))

    def __floor__(self) -> int:
        return int(self._decided(fmpq.floor, 3))

    def __ceil__(self) -> int:
        return int(self._decided(fmpq.ceil, 3))

    def __int__(self) -> int:
        return int(self._decided(lambda bound: math.trunc(_fraction(bound)), 3))

    def __bool__(self) -> bool:
        return self > 0 or self < 0

    def __format__(self, spec: str) -> str:
        if rounding := Specification.of(spec):
            return self._decided(rounding.written, rounding.digits)
        return format(str(self), spec)

    def _decided(self, rounding: Callable[[fmpq], Result], digits: int) -> Result:
        """Return what both bounds round to, where so many digits follow the point."""
        size = max(map(abs, self._bounds))
        whole = exponent_above(size) if size > 1 and not self._real.exact_source else 0
        digits = max(_within_limit(digits), 1)
        for lower, upper in chain.from_iterable(
            map(self._real.refinements, [digits, min(digits + whole, MAX_DIGITS)])
        ):
            if (rounded := rounding(lower)) == rounding(upper):
                return rounded
        raise ExactboardError(f"{self} may lie just between two roundings. Ask for one digit more.")

    def __contains__(self, number: object) -> bool:
        return bool(self._bounds[0] <= _exact(number) <= self._bounds[1])

    def _sympy_(self) -> NoReturn:
        # Otherwise sympy would take this for a float, in `Rational(1) - enclosure`.
        raise sympy.SympifyError("an Enclosure is no sympy number; use its lower or upper")

    def _with(
        self, apply: Callable[..., Real | sympy.Expr], left: object, right: object
    ) -> UserNumber:
        if any(isinstance(each, sympy.Expr) and each.is_infinite for each in (left, right)):
            # Beside an infinity only the sign counts, and the result is sympy's.
            return apply(*map(_sign_unless_infinite, (left, right)))
        places = min(_places_of(each) for each in (left, right) if isinstance(each, Enclosure))
        return Enclosure(Real.of(apply(real_of(left), real_of(right))), places)

    @question
    def __add__(self, other: object) -> UserNumber:
        return self._with(operator.add, self, other)

    @question
    def __sub__(self, other: object) -> UserNumber:
        return self._with(operator.sub, self, other)

    @question
    def __rsub__(self, other: object) -> UserNumber:
        return self._with(operator.sub, other, self)

    @question
    def __mul__(self, other: object) -> UserNumber:
        return self._with(operator.mul, self, other)

    @question
    def __truediv__(self, other: object) -> UserNumber:
        return self._with(operator.truediv, self, other)

    @question
    def __rtruediv__(self, other: object) -> UserNumber:
        return self._with(operator.truediv, other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    @question
    def __neg__(self) -> Enclosure:
        return Enclosure(-self._real, self._places)

    def __pos__(self) -> Enclosure:
        return self

    @question
    def __abs__(self) -> Enclosure:
        return Enclosure(abs(self._real), self._places)

    @question
    def __pow__(self, exponent: object) -> Enclosure:
        power = _exact(exponent)
        if max(abs(power.p), power.q) > _MAX_POWER:
            raise LimitError(f"An enclosure takes powers with terms up to {_MAX_POWER}.")
        return Enclosure(self._real**power, self._places)

    def __lt__(self, other: object) -> bool:
        return _infinite_sign(other) > 0 if _infinite_sign(other) else self._real < real_of(other)

    def __gt__(self, other: object) -> bool:
        return _infinite_sign(other) < 0 if _infinite_sign(other) else self._real > real_of(other)

    def __le__(self, other: object) -> bool:
        return not self > other

    def __ge__(self, other: object) -> bool:
        return not self < other

    def __eq__(self, other: object) -> bool:
        """Say whether the two are proved equal."""
        is_number = isinstance(other, Enclosure | int | Fraction | fmpq | sympy.Rational)
        return is_number and not isinstance(other, bool) and self._real == real_of(other)

    __hash__ = object.__hash__


def real_of(number: object) -> Real:
    """Return the real behind an enclosure or an exact number, for the package's own use."""
    if isinstance(number, Enclosure):
        return number._real  # noqa: SLF001
    if isinstance(number, Real):
        return number
    if isinstance(value := scalar(number), RationalFunction) and value.is_number:
        return enclosed(unguarded(value.expression()))
    return Real.of(_exact(value))


def _places_of(number: Enclosure) -> int:
    return number._places  # noqa: SLF001


def _infinite_sign(number: object) -> int:
    """Return 1 or −1 for an infinity, and 0 for anything else."""
    if isinstance(number, sympy.Expr | float) and abs(number) == math.inf:
        return 1 if number > 0 else -1
    return 0


def _sign_unless_infinite(number: UserNumber) -> sympy.Expr | int:
    return number if isinstance(number, sympy.Expr) else (number > 0) - (number < 0)


def _exact(number: object) -> fmpq:
    value = scalar(number)
    if not isinstance(value, fmpq):
        raise ExactboardError(f"An enclosure can't be mixed with {value}. Give it a value.")
    return value


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _within_limit(digits: int) -> int:
    if digits > 2 * MAX_DIGITS:
        raise LimitError(f"An enclosure gives {MAX_DIGITS:,} digits at most. Ask for fewer.")
    return digits


def refined_bounds(number: Enclosure, digits: int) -> Iterator[tuple[sympy.Rational, ...]]:
    """Yield successively tighter bounds on an enclosure, as sympy's rationals."""
    for bounds in real_of(number).refinements(_within_limit(digits)):
        yield tuple(map(rational, bounds))


def narrowed(number: Enclosure, digits: int) -> Enclosure:
    """Return an enclosure with bounds that agree to so many digits, or as close as can be had."""
    return Enclosure(real_of(number), _within_limit(max(digits, _places_of(number))))


def rounded(number: Enclosure) -> sympy.Rational:
    """Return an enclosure's lower bound, rounded to its significant digits."""
    digits = _places_of(number)
    lower, _ = real_of(number).narrowed(digits + 3)
    return rational(to_digits(lower, digits).value)


# Arithmetic on answers, which are sympy's expressions or enclosures.


def answered(value: Scalar | int | Real | Enclosure, digits: int | None = None) -> Any:
    """Return a scalar or a real as users hold it: with `digits`, a fraction is enclosed too."""
    if isinstance(value, Enclosure):
        return Enclosure(real_of(value), digits) if digits else value
    if isinstance(value, Real) or (digits and isinstance(value, Ratio) and value.q != 1):
        return Enclosure(Real.of(value), digits or USUAL_DIGITS)
    if digits and isinstance(value, RationalFunction) and value.is_number:
        return Enclosure(real_of(value), digits)
    return expression(value)


def approximated(number: sympy.Expr, digits: int | None) -> UserNumber:
    """Return an exact real number as users hold it, as `answered` does for a scalar."""
    if number.is_Rational:
        return answered(scalar(number), digits)
    return Enclosure(enclosed(unguarded(number)), digits) if digits else guarded(number)


def root(value: UserNumber) -> UserNumber:
    """Return the square root of an answer."""
    return value**sympy.S.Half if isinstance(value, Enclosure) else guarded(square_root(value))


def linear_combination(terms: Sequence[tuple[sympy.Expr, UserNumber]]) -> UserNumber:
    """Return the sum of each weight times its answer, in lowest terms if it is rational."""
    try:
        return expression(total(scalar(weight) * scalar(value) for weight, value in terms))
    except ExactboardError:
        with PRECISION_LOCK:
            return guarded(sum(unguarded(value) * weight for weight, value in terms))


def largest(values: Sequence[UserNumber], count: int) -> list[int]:
    """Return the places of the largest answers, in order. Ties keep their order."""
    places = range(len(values))
    if not any(isinstance(each, Enclosure) for each in values):
        return sorted(places, key=lambda k: sort_key(values[k]), reverse=True)[:count]
    lower, upper = (
        [sort_key(getattr(x, side) if isinstance(x, Enclosure) else x) for x in values]
        for side in ("lower", "upper")
    )
    order = sorted(places, key=lower.__getitem__, reverse=True)
    # Only those that may be among the largest need narrowing, and only if their bounds overlap.
    floor = min((lower[k] for k in order[:count]), default=sympy.oo)
    rivals = [k for k in order if upper[k] >= floor]
    if any(lower[first] <= upper[second] for first, second in pairwise(rivals)):
        closer = [narrowed(x, TIE_DIGITS) if isinstance(x, Enclosure) else x for x in values]
        rivals = sorted(sorted(rivals), key=lambda k: sort_key(closer[k]), reverse=True)
    return rivals[:count]


def sort_key(value: UserNumber) -> Fraction | sympy.Expr:
    """Return what ranks an answer. Bounds can't tell a tie, so an enclosure ranks by its digits."""
    number = rounded(value) if isinstance(value, Enclosure) else always_guarded(value)
    return Fraction(number.p, number.q) if isinstance(number, sympy.Rational) else number
