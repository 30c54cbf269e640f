"""The real zeros of an algebraic function of one symbol, and the exact order of its values.

A function here is a sympy formula of + − × ÷ and roots. Resultants remove the roots, and leave a
polynomial that has the function's zeros among its own. Flint isolates those. Balls tell unequal
numbers apart, and two numbers are equal if they are the same root of one polynomial.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import sympy
from flint import acb, arb, fmpq_poly

from exactboard.errors import ExactboardError, LimitError
from exactboard.numbers.algebraic import coefficients, factors, fraction, symbols_of
from exactboard.numbers.balls import (
    SPARE_BITS,
    ball_of,
    complex_roots,
    unguarded,
    working_precision,
)
from exactboard.numbers.long_numbers import square_root
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import (
    ONE,
    Scalar,
    as_ratio,
    expression,
    from_sympy,
    has_irrationals,
    is_held,
    sign,
    simplest_between,
)

# The variable of a number's polynomial. No user can type its name.
_Y = sympy.Symbol("'y")
# Isolating all the roots of a polynomial of this degree takes some ten seconds.
_MOST_DEGREE = 1000


class NotAlgebraicError(ExactboardError):
    """A formula has a part, such as exp(−a), that no polynomial equation describes."""


class RealNumber:
    """A real number, or ±∞, that can be compared exactly.

    `polynomial` gives a polynomial in `_Y` that it is a root of, which only a tie needs.
    """

    def __init__(self, formula: sympy.Expr, polynomial: Callable[[], Scalar] | None = None) -> None:
        self.formula = unguarded(formula)
        self.polynomial = polynomial or (lambda: norm(_Y - self.formula))

    @cached_property
    def is_infinite(self) -> bool:
        """Whether it is ∞ or −∞."""
        return self.formula in (sympy.oo, -sympy.oo)

    @cached_property
    def scalar(self) -> Scalar | None:
        """The number as a scalar, if it is one."""
        if not self.formula.has(sympy.CRootOf):
            with suppress(ExactboardError):
                return from_sympy(self.formula)
        return None

    @property
    def written(self) -> sympy.Expr:
        """The number in its plainest form."""
        if isinstance(root := self.formula, sympy.CRootOf) and len(root.poly.terms()) == 2:
            side = self.compared(NOUGHT)
            return side * sympy.root(abs(root.poly.TC() / root.poly.LC()), root.poly.degree())
        return root if self.scalar is None else expression(self.scalar)

    def compared(self, other: RealNumber) -> int:
        """Return −1, 0 or 1 as this is less than another number, equal to it, or greater."""
        if self.formula == other.formula:
            return 0
        if self.is_infinite or other.is_infinite:
            return 1 if self.formula == sympy.oo or other.formula == -sympy.oo else -1
        if self.scalar is not None and other.scalar is not None:
            return sign(self.scalar - other.scalar) or 0
        for bits, first, second in _balls(self, other):
            if first < second or first > second:
                return -1 if first < second else 1
            if _are_one_root(self.polynomial() * other.polynomial(), first, second, bits):
                return 0
        raise ExactboardError(
            "Two values agree to about 20,000 digits, but can't be proved equal. Write a decimal "
            "in place of each exp."
        )

    def __lt__(self, other: RealNumber) -> bool:
        return self.compared(other) < 0


NOUGHT = RealNumber(sympy.S.Zero)


def between(lower: RealNumber, upper: RealNumber) -> RealNumber:
    """Return a simple fraction strictly between two different numbers."""
    if lower.is_infinite and upper.is_infinite:
        return NOUGHT
    if lower.is_infinite:
        lower = RealNumber(sympy.Add(upper.formula, -3, evaluate=False))
    if upper.is_infinite:
        upper = RealNumber(sympy.Add(lower.formula, 3, evaluate=False))
    for bits, first, second in _balls(lower, upper):
        with working_precision(bits):
            low, high = first.upper().fmpq(), second.lower().fmpq()
        if (third := (high - low) / 3) > 0:
            return RealNumber(expression(simplest_between(low + third, high - third)))
    raise LimitError("Two values of the symbol agree to about 20,000 digits, which is too close.")


def value_at(function: sympy.Expr, x: sympy.Symbol, point: RealNumber) -> RealNumber:
    """Return a function's value at a finite point where it has one."""

    def polynomial() -> Scalar:
        own = point.polynomial()
        assert isinstance(own, RationalFunction)
        in_x = own.substitute({_Y.name: RationalFunction.of(x)})
        return _eliminated(x, norm(_Y - function), in_x)

    if not (function.has(x) and isinstance(point.formula, sympy.CRootOf)):
        value = function.xreplace({x: point.formula})
        return RealNumber(value, polynomial if function.has(x) else None)
    with suppress(ExactboardError):
        # A multiple of the point's own polynomial is 0, which needs no resultant.
        own = from_sympy(point.formula.poly.as_expr(x))
        if x not in symbols_of(fraction(fraction(from_sympy(function))[0] / own)[1]):
            return NOUGHT
    return RealNumber(_unevaluated(function, x, point.formula), polynomial)


def possible_zeros(function: sympy.Expr, x: sympy.Symbol) -> list[RealNumber] | None:
    """Return real numbers among which are all a function's zeros; None if they may be infinite.

    >>> p = sympy.Symbol("p")
    >>> [each.written for each in possible_zeros(sympy.sqrt(1 + p) - 2 * p, p)]
    [1/8 - sqrt(17)/8, 1/8 + sqrt(17)/8]
    """
    if not (polynomial := norm(function)):
        return None
    parts = (coefficients(factor, x) for factor, _ in factors(polynomial)[1])
    return sorted(root for part in parts if len(part) > 1 for root in _real_roots(part))


def norm(function: sympy.Expr) -> Scalar:
    """Return a polynomial with no root sign in it, which is 0 wherever the function is."""
    radicals: dict[tuple[sympy.Expr, int], sympy.Symbol] = {}

    def named(power: sympy.Pow) -> sympy.Expr:
        new = sympy.Symbol(f"'root{len(radicals)}")
        return radicals.setdefault((power.base, power.exp.q), new) ** power.exp.p

    plain = function.replace(lambda part: is_radical(part) and not is_held(part), named)
    polynomial = _numerator(plain)
    for (base, degree), name in reversed(radicals.items()):
        polynomial = _eliminated(name, polynomial, _numerator(name**degree - base))
    if isinstance(polynomial, RationalFunction) and polynomial.has_roots:
        return fraction(1 / polynomial)[1]
    return polynomial


def is_radical(formula: sympy.Basic) -> bool:
    """Say whether a formula is a power whose exponent is a fraction."""
    return bool(formula.is_Pow and formula.exp.is_Rational and not formula.exp.is_Integer)


def _numerator(formula: sympy.Expr) -> Scalar:
    try:
        return fraction(from_sympy(formula))[0]
    except LimitError:
        raise
    except ExactboardError:
        raise NotAlgebraicError from None


def _eliminated(symbol: sympy.Symbol, first: Scalar, second: Scalar) -> Scalar:
    """Return a polynomial without a symbol, which is 0 wherever two polynomials both are."""
    if not isinstance(first, RationalFunction) or symbol not in first.degrees:
        return first
    return first.resultant(second, symbol.name)


def _real_roots(polynomial: list[Scalar]) -> list[RealNumber]:
    """Return the real roots of an irreducible polynomial."""
    y, degree = RationalFunction.of(_Y), len(polynomial) - 1
    formulas: list[sympy.Expr]
    if degree == 1:
        formulas = [expression(-polynomial[0] / polynomial[1])]
    elif degree == 2:
        middle = -polynomial[1] / polynomial[2] / 2
        if sign(square := middle**2 - polynomial[0] / polynomial[2]) == -1:
            return []
        formulas = [expression(middle) + k * square_root(expression(square)) for k in (-1, 1)]
    elif any(map(has_irrationals, polynomial)):
        raise ExactboardError(
            f"This leads to an equation of degree {degree} with exp in its coefficients, whose "
            "roots have no exact form here. Write a decimal in place of each exp."
        )
    elif degree > _MOST_DEGREE:
        raise LimitError(
            f"This leads to an equation of degree {degree:,}, and roots are isolated up to degree "
            f"{_MOST_DEGREE:,}. Try some values with a sweep."
        )
    else:
        written = _in_sympy(polynomial)
        with working_precision(SPARE_BITS[0]):
            count = sum(root.imag.is_zero() for root in complex_roots(written))
        # The public constructor would factor and isolate again, far more slowly.
        formulas = [sympy.CRootOf._new(written, k) for k in range(count)]  # noqa: SLF001
    terms = list(enumerate(polynomial))
    return [RealNumber(x, lambda: sum((c * y**k for k, c in terms), 0 * ONE)) for x in formulas]


def _unevaluated(function: sympy.Expr, x: sympy.Symbol, root: sympy.Expr) -> sympy.Expr:
    """Put a root into a formula, and spare sympy its slow tests of the signs."""
    if not function.args or not function.has(x):
        return root if function == x else function
    return function.func(*(_unevaluated(each, x, root) for each in function.args), evaluate=False)


def _balls(first: RealNumber, second: RealNumber) -> Iterator[tuple[int, arb, arb]]:
    for bits in SPARE_BITS:
        balls = ball_of(first.formula, bits), ball_of(second.formula, bits)
        if balls[0] is None or balls[1] is None:
            raise NotAlgebraicError
        if balls[0].is_finite() and balls[1].is_finite():
            yield bits, balls[0], balls[1]


def _are_one_root(polynomial: Scalar, first: arb, second: arb, bits: int) -> bool:
    """Say whether two balls, each around a root of a polynomial, meet only one of its roots."""
    if not polynomial or has_irrationals(polynomial):
        return False
    written = _in_sympy(coefficients(polynomial, _Y))
    with working_precision(bits):
        both = acb(first.union(second))
        return sum(root.overlaps(both) for root in complex_roots(written)) == 1


def _in_sympy(polynomial: list[Scalar]) -> sympy.PurePoly:
    """Return the multiple of a polynomial that has whole coefficients, the highest positive."""
    whole = fmpq_poly([as_ratio(x / polynomial[-1]) for x in polynomial]).numer()
    return sympy.PurePoly([*map(int, reversed(whole.coeffs()))], sympy.Symbol("x"))
