"""Rational functions of symbols, and of the numbers in `irrationals`, on flint's polynomials."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cmp_to_key, total_ordering
from operator import itemgetter
from typing import TypeAlias

import sympy
from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz_mpoly, fmpz_mpoly_ctx

from exactboard.limits import in_force
from exactboard.numbers.balls import PRECISION_LOCK, guarded, sign_of
from exactboard.numbers.irrationals import (
    Symbols,
    common_exponential,
    in_powers_of,
    is_irrational,
    is_root,
    meaning,
    rationalized,
)
from exactboard.numbers.long_numbers import rational

_Operand: TypeAlias = "int | fmpq | RationalFunction"
_Terms: TypeAlias = Mapping[tuple[int, ...], int]

# A function of more terms is no easier to read in factors, and a higher degree is slow to factor.
_MAX_FACTORED_TERMS, _MAX_FACTORED_DEGREE = 80, 500
# An answer may have this many times the limit `terms`. By default that is some 4 MB of text, and
# takes 3 s to build and print.
_ANSWER_FACTOR = 10
# The order in which sympy keeps the terms of a sum and the factors of a product.
_CANONICAL = cmp_to_key(sympy.Basic.compare)


@total_ordering
class RationalFunction:
    """A quotient of integer polynomials in lowest terms, which mixes with rationals.

    A result with no symbol left is a plain rational, so a function is never zero. One that
    `is_number` has an order too.

    >>> p = RationalFunction.of(sympy.Symbol("p"))
    >>> (1 - p**2) / (1 - p)
    p + 1
    >>> p + (1 - p)
    1
    """

    __slots__ = ("denominator", "numerator", "symbols")

    def __init__(self, symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        self.symbols, self.numerator, self.denominator = symbols, numerator, denominator

    @classmethod
    def of(cls, symbol: sympy.Symbol) -> RationalFunction:
        """Return the function that is just this symbol."""
        return cls((symbol,), _ring(1).gen(0), _ring(1).constant(1))

    @property
    def degrees(self) -> dict[sympy.Symbol, int]:
        """The highest power of each symbol that the value depends on."""
        highest = map(max, self.numerator.degrees(), self.denominator.degrees())
        return {symbol: int(x) for symbol, x in zip(self.symbols, highest, strict=True) if x}

    @property
    def is_number(self) -> bool:
        """Whether it has no symbol, and so is an irrational number."""
        return is_irrational(self.symbols[0]) and all(map(is_irrational, self.degrees))

    @property
    def has_roots(self) -> bool:
        """Whether it has a square root, so that its two polynomials may share a hidden factor."""
        return is_irrational(self.symbols[0]) and any(map(is_root, self.degrees))

    @property
    def terms(self) -> int:
        """The number of terms in the numerator and the denominator together."""
        return len(self.numerator) + len(self.denominator)

    def __add__(self, other: _Operand) -> fmpq | RationalFunction:
        if not hasattr(type(other), "numerator"):
            return NotImplemented
        symbols, (a, b), (c, d) = _in_common_ring(self, other)
        if b.is_one() and d.is_one():
            return _from_coprime(symbols, a + c, b)
        shared = b.gcd(d)
        b, d = b / shared, d / shared
        numerator = a * d + c * b
        common = numerator.gcd(shared)
        return _from_coprime(symbols, numerator / common, b * d * (shared / common))

    def __mul__(self, other: _Operand) -> fmpq | RationalFunction:
        if not hasattr(type(other), "numerator"):
            return NotImplemented
        symbols, (a, b), (c, d) = _in_common_ring(self, other)
        if b.is_one() and d.is_one():
            return _from_coprime(symbols, a * c, b)
        first, second = a.gcd(d), c.gcd(b)
        return _from_coprime(symbols, (a / first) * (c / second), (b / second) * (d / first))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.symbols, -self.numerator, self.denominator)

    def __sub__(self, other: _Operand) -> fmpq | RationalFunction:
        return self + -other

    def __rsub__(self, other: _Operand) -> fmpq | RationalFunction:
        return -self + other

    def __truediv__(self, other: _Operand) -> fmpq | RationalFunction:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: _Operand) -> fmpq | RationalFunction:
        return self**-1 * other

    def __pow__(self, power: int) -> fmpq | RationalFunction:
        numerator, denominator = self.numerator, self.denominator
        if power < 0:
            numerator, denominator = denominator, numerator
        return _from_coprime(self.symbols, numerator ** abs(power), denominator ** abs(power))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RationalFunction) and not self - other

    def __lt__(self, other: _Operand) -> bool:
        if not isinstance(gap := self - other, RationalFunction):
            return bool(gap < 0)
        return sign_of(_written(gap, in_factors=False)) < 0 if gap.is_number else NotImplemented

    def __abs__(self) -> RationalFunction:
        return -self if self < 0 else self

    def __hash__(self) -> int:
        return hash(frozenset(x.name for x in self.degrees if not is_irrational(x)))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (self.symbols, self.numerator.to_dict(), self.denominator.to_dict())

    def __repr__(self) -> str:
        return str(self.expression())

    def derivative(self, name: str) -> fmpq | RationalFunction:
        """Return the derivative in the symbol of this name."""
        names = [symbol.name for symbol in self.symbols]
        if name not in names:
            return fmpq(0)
        index, numerator, denominator = names.index(name), self.numerator, self.denominator
        first, second = numerator.derivative(index), denominator.derivative(index)
        return quotient(self.symbols, first * denominator - numerator * second, denominator**2)

    def resultant(self, other: _Operand, name: str) -> fmpq | RationalFunction:
        """Return the resultant of two numerators, as polynomials in the symbol of this name."""
        symbols, (first, _), (second, _) = _in_common_ring(self, other)
        place = [symbol.name for symbol in symbols].index(name)
        return quotient(symbols, first.resultant(second, place), first.context().constant(1))

    def substitute(self, values: Mapping[str, fmpq | RationalFunction]) -> fmpq | RationalFunction:
        """Return the value with symbols replaced by name. A pole raises `ZeroDivisionError`."""
        point = [values.get(symbol.name, self.of(symbol)) for symbol in self.symbols]
        return _evaluated(self.numerator, point) / _evaluated(self.denominator, point)

    def expression(self) -> sympy.Expr:
        """Return this as sympy's expression, in factors if it is short."""
        require_printable(self.terms)
        short = (
            self.terms <= _MAX_FACTORED_TERMS and max(self.degrees.values()) <= _MAX_FACTORED_DEGREE
        )
        if not is_irrational(self.symbols[0]):
            return _written(self, in_factors=short)
        with PRECISION_LOCK:
            # The factors of 1 − exp(−5) as a polynomial in exp(−1) would help nobody.
            forms = [_written(self, in_factors=x) for x in sorted({False, short})]
            if self.is_number and len(self.denominator) == 1:
                forms.insert(0, sympy.expand_mul(forms[0]))
            if short and self.has_roots and not self.is_number:
                # With the roots below the line, 1/(p + √2) has no false pole at √2.
                above, below = rationalized(self.symbols, self.denominator, self.numerator)
                forms.append(
                    _written(RationalFunction(self.symbols, below, above), in_factors=True)
                )
            return guarded(min(forms, key=sympy.count_ops) if short else forms[0])


def _written(value: RationalFunction, *, in_factors: bool) -> sympy.Expr:
    scale, parts = fmpq(1), []
    for polynomial, direction in (value.numerator, 1), (value.denominator, -1):
        content, factors = factored(polynomial) if in_factors else (fmpq(1), [(polynomial, 1)])
        scale *= content**direction
        for factor, power in factors:
            # A probability reads better as 1 - p than as -(p - 1).
            sign = -1 if factor.coeffs()[-1] < 0 else 1
            scale *= sign**power
            parts.append(_expression(sign * factor, value.symbols) ** (direction * power))
    formula = sympy.Mul(rational(scale), *parts)
    with PRECISION_LOCK:
        return formula.xreplace({x: meaning(x) for x in value.symbols if is_irrational(x)})


def require_printable(terms: int) -> None:
    """Refuse an answer of too many terms."""
    if terms > _ANSWER_FACTOR * (limits := in_force()).terms:
        cause = f"The formula is too long to print, at over {_ANSWER_FACTOR} times the limit"
        raise limits.refusal("terms", cause)


def terms_of(values: Iterable[object]) -> int:
    """Return the number of terms in those of some values that have symbols."""
    return sum(each.terms for each in values if isinstance(each, RationalFunction))


def quotient(
    symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly
) -> fmpq | RationalFunction:
    """Return `numerator / denominator` in lowest terms."""
    common = numerator.gcd(denominator)
    return _from_coprime(symbols, numerator / common, denominator / common)


def factored(polynomial: fmpz_mpoly) -> tuple[fmpq, list[tuple[fmpz_mpoly, int]]]:
    """Return a polynomial's content, and its irreducible factors with their multiplicities."""
    # Over the integers, python-flint overflows as it sorts factors with long coefficients.
    ring = polynomial.context()
    rationals = fmpq_mpoly_ctx.get(ring.names(), "deglex")
    content, factors = rationals.from_dict(polynomial.to_dict()).factor()
    return content, [
        (ring.from_dict({powers: x.numerator for powers, x in factor.terms()}), int(power))
        for factor, power in factors
    ]


def from_polynomials(
    symbol: sympy.Symbol, numerator: fmpq_poly, denominator: fmpq_poly
) -> fmpq | RationalFunction:
    """Return the quotient of two polynomials in one symbol."""
    integer_numerator, integer_denominator = (
        _ring(1).from_dict({(power,): each for power, each in enumerate(polynomial.coeffs())})
        for polynomial in (
            numerator.numer() * denominator.denom(),
            denominator.numer() * numerator.denom(),
        )
    )
    return quotient((symbol,), integer_numerator, integer_denominator)


def _ring(size: int) -> fmpz_mpoly_ctx:
    return fmpz_mpoly_ctx.get(("x", size), "deglex")


def _unpickled(symbols: Symbols, numerator: _Terms, denominator: _Terms) -> RationalFunction:
    ring = _ring(len(symbols))
    return RationalFunction(symbols, ring.from_dict(numerator), ring.from_dict(denominator))


def _from_coprime(
    symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly
) -> fmpq | RationalFunction:
    """Return a quotient of coprime polynomials, as a rational if it is constant."""
    if symbols and is_irrational(symbols[0]):
        numerator, denominator = rationalized(symbols, numerator, denominator)
    if numerator.is_zero():
        return fmpq(0)
    if numerator.is_constant() and denominator.is_constant():
        return fmpq(numerator.leading_coefficient(), denominator.leading_coefficient())
    return RationalFunction(symbols, numerator, denominator)


def _in_common_ring(
    first: RationalFunction, second: _Operand
) -> tuple[Symbols, tuple[fmpz_mpoly, fmpz_mpoly], tuple[fmpz_mpoly, fmpz_mpoly]]:
    """Return both operands as quotients in one ring."""
    symbols = first.symbols
    if isinstance(second, RationalFunction) and second.symbols != symbols:
        if common := common_exponential(symbols, second.symbols):
            first, second = _with_exponential(common, first), _with_exponential(common, second)
        # Symbols are identified by name. Prefer the one that carries sympy assumptions.
        ranked = sorted((*first.symbols, *second.symbols), key=lambda x: len(x.assumptions0))
        named = {symbol.name: symbol for symbol in ranked}
        symbols = tuple(named[name] for name in sorted(named))
    return symbols, _in_ring(symbols, first), _in_ring(symbols, second)


def _with_exponential(new: sympy.Symbol, value: RationalFunction) -> RationalFunction:
    old, *others = value.symbols
    above, below = (in_powers_of(new, old, x) for x in (value.numerator, value.denominator))
    return RationalFunction((new, *others), above, below)


def _in_ring(symbols: Symbols, value: _Operand) -> tuple[fmpz_mpoly, fmpz_mpoly]:
    if isinstance(value, RationalFunction) and len(value.symbols) == len(symbols):
        return value.numerator, value.denominator
    ring = _ring(len(symbols))
    if not isinstance(value, RationalFunction):
        return ring.constant(value.numerator), ring.constant(value.denominator)
    names = [symbol.name for symbol in symbols]
    images = [ring.gen(names.index(symbol.name)) for symbol in value.symbols]
    return value.numerator.compose(*images, ctx=ring), value.denominator.compose(*images, ctx=ring)


def _evaluated(
    polynomial: fmpz_mpoly, point: list[fmpq | RationalFunction]
) -> fmpq | RationalFunction:
    total: fmpq | RationalFunction = fmpq(0)
    for powers, coefficient in polynomial.terms():
        term: fmpq | RationalFunction = fmpq(coefficient)
        for value, power in zip(point, powers, strict=True):
            term *= value ** int(power)
        total += term
    return total


def _expression(polynomial: fmpz_mpoly, symbols: Symbols) -> sympy.Expr:
    """Return what sympy's `Add` and `Mul` would make of the terms.

    No two terms or factors can merge, so it is enough to put them in sympy's order. That is about
    ten times quicker.
    """
    monomials = [[*enumerate(map(int, powers))] for powers in polynomial.monoms()]
    used = {factor for monomial in monomials for factor in monomial if factor[1]}
    powers = {(i, k): symbols[i] ** k for i, k in used}
    order = sorted(used, key=lambda factor: _CANONICAL(powers[factor]))
    rank, factors = {x: k for k, x in enumerate(order)}, [powers[x] for x in order]
    constant, terms = [], []
    for monomial, coefficient in zip(monomials, map(int, polynomial.coeffs()), strict=True):
        ranks = sorted(rank[factor] for factor in monomial if factor[1])
        number = [] if coefficient == 1 and ranks else [rational(fmpq(coefficient))]
        term = _built(sympy.Mul, [*number, *map(factors.__getitem__, ranks)])
        if ranks:
            terms.append(((len(term.args), coefficient == 1, coefficient, ranks), term))
        else:
            constant.append(term)
    # Sympy's comparison is slow, so it is given terms that are nearly in order already.
    nearly_sorted = [term for _, term in sorted(terms, key=itemgetter(0))]
    return _built(sympy.Add, [*constant, *sorted(nearly_sorted, key=_CANONICAL)])


def _built(operation: type[sympy.Add | sympy.Mul], arguments: list[sympy.Expr]) -> sympy.Expr:
    return operation._from_args(arguments, is_commutative=True)  # noqa: SLF001
