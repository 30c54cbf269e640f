"""Polynomials in one variable whose coefficients may hold other symbols, and sums over their roots.

Flint has no such type. Where all the coefficients are numbers, it still does the heavy operations.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise, zip_longest

import sympy
from flint import fmpq_poly, fmpz_mpoly

from exactboard.errors import ExactboardError
from exactboard.linalg.vectors import is_numeric
from exactboard.numbers.balls import evaluated
from exactboard.numbers.rational_functions import (
    RationalFunction,
    factored,
    quotient,
    terms_of,
)
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Scalar,
    as_ratio,
    expression,
    from_sympy,
    require_terms,
    total,
)
from exactboard.storable import storable


class Polynomial:
    """A polynomial over the scalars, with the constant coefficient first."""

    def __init__(self, coefficients: Iterable[Scalar]) -> None:
        self.coefficients = list(coefficients)
        while self.coefficients and not self.coefficients[-1]:
            self.coefficients.pop()

    @classmethod
    def fraction(cls, value: Scalar, variable: sympy.Symbol) -> tuple[Polynomial, Polynomial]:
        """Return a value's numerator and denominator as polynomials in one symbol."""
        if not isinstance(value, RationalFunction):
            return cls([value]), cls([ONE])
        return cls.of(value.numerator, value, variable), cls.of(value.denominator, value, variable)

    @classmethod
    def factors(
        cls, polynomial: fmpz_mpoly, function: RationalFunction, variable: sympy.Symbol
    ) -> list[tuple[Polynomial, int]]:
        """Return the irreducible factors that contain the variable, with their multiplicities."""
        parts = [(cls.of(x, function, variable), power) for x, power in factored(polynomial)[1]]
        return [(factor, power) for factor, power in parts if factor.degree > 0]

    @classmethod
    def of(
        cls, polynomial: fmpz_mpoly, function: RationalFunction, variable: sympy.Symbol
    ) -> Polynomial:
        """Return one of a function's polynomials as a polynomial in one of its symbols."""
        names, ring = [symbol.name for symbol in function.symbols], polynomial.context()
        terms: dict[int, dict[tuple[int, ...], int]] = {}
        for monomial, coefficient in polynomial.terms():
            powers = dict(zip(names, map(int, monomial), strict=True))
            others = tuple(0 if name == variable.name else power for name, power in powers.items())
            terms.setdefault(powers.get(variable.name, 0), {})[others] = int(coefficient)
        return cls(
            quotient(function.symbols, ring.from_dict(terms.get(power, {})), ring.constant(1))
            for power in range(max(terms) + 1)
        )

    @property
    def degree(self) -> int:
        """The degree, which is −1 for zero."""
        return len(self.coefficients) - 1

    def __add__(self, other: Polynomial) -> Polynomial:
        pairs = zip_longest(self.coefficients, other.coefficients, fillvalue=ZERO)
        return Polynomial(a + b for a, b in pairs)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + Polynomial(-each for each in other.coefficients)

    def __mul__(self, other: Polynomial) -> Polynomial:
        if pair := _in_flint(self, other):
            return Polynomial((pair[0] * pair[1]).coeffs())
        product = [ZERO] * (self.degree + other.degree + 1)
        for i, a in enumerate(self.coefficients):
            for j, b in enumerate(other.coefficients):
                product[i + j] += a * b
        return Polynomial(product)

    def __divmod__(self, other: Polynomial) -> tuple[Polynomial, Polynomial]:
        if pair := _in_flint(self, other):
            multiplier, left_over = divmod(pair[0], pair[1])
            return Polynomial(multiplier.coeffs()), Polynomial(left_over.coeffs())
        remainder, quotient_terms = list(self.coefficients), []
        for shift in reversed(range(self.degree - other.degree + 1)):
            quotient_terms.append(remainder.pop() / other.coefficients[-1])
            for i, each in enumerate(other.coefficients[:-1]):
                remainder[shift + i] -= quotient_terms[-1] * each
        return Polynomial(reversed(quotient_terms)), Polynomial(remainder)

    def __mod__(self, other: Polynomial) -> Polynomial:
        return divmod(self, other)[1]

    def times_modulo(self, other: Polynomial, modulus: Polynomial) -> Polynomial:
        """Return the remainder of a product."""
        if (pair := _in_flint(self, other)) and modulus.in_flint is not None:
            return Polynomial((pair[0] * pair[1] % modulus.in_flint).coeffs())
        return self % modulus * other % modulus

    @cached_property
    def in_flint(self) -> fmpq_poly | None:
        """The same polynomial as flint's, unless it has symbols."""
        coefficients = self.coefficients
        return fmpq_poly([*map(as_ratio, coefficients)]) if is_numeric(coefficients) else None

    def reversed(self, degree: int) -> Polynomial:
        """Return x^degree · p(1/x)."""
        return Polynomial([ZERO] * (degree - self.degree) + self.coefficients[::-1])

    def truncated(self, count: int) -> Polynomial:
        """Return the terms of degree below `count`."""
        return Polynomial(self.coefficients[:count])

    def derivative(self) -> Polynomial:
        """Return the derivative."""
        return self.taylor(2)[1]

    def at(self, point: Scalar) -> Scalar:
        """Return the value at a point."""
        value = ZERO
        for coefficient in reversed(self.coefficients):
            value = value * point + coefficient
        return value

    def expression(self, x: sympy.Expr) -> sympy.Expr:
        """Return this as sympy's expression in x."""
        return sympy.Add(*(expression(each) * x**k for k, each in enumerate(self.coefficients)))

    def series(self, denominator: Polynomial, count: int) -> list[Scalar]:
        """Return the first `count` coefficients of the power series of self / denominator."""
        first, *later = denominator.coefficients
        terms: list[Scalar] = []
        for coefficient in (self.coefficients + [ZERO] * count)[:count]:
            earlier = total(a * b for a, b in zip(later, reversed(terms), strict=False))
            terms.append((coefficient - earlier) / first)
        return terms

    def lcm(self, other: Polynomial) -> Polynomial:
        """Return the lcm, scaled to constant term 1. Neither constant term may be 0."""
        multiple = self * divmod(other, self.gcd(other))[0]
        return multiple * Polynomial([1 / multiple.coefficients[0]])

    def gcd(self, other: Polynomial) -> Polynomial:
        """Return the monic gcd. One of the two isn't 0."""
        if pair := _in_flint(self, other):
            return Polynomial(pair[0].gcd(pair[1]).coeffs())
        common, remainder = self, other
        while remainder.coefficients:
            common, remainder = remainder, common % remainder
        return common * Polynomial([1 / common.coefficients[-1]])

    def split_by(self, multiples: Iterable[Polynomial]) -> list[tuple[Polynomial, int]]:
        """Return coprime factors with simple roots, and their multiplicities.

        With square roots among the coefficients, flint can factor only the norm: the product of
        the conjugates. `multiples` are the norm's factors, each of which holds some of ours.
        """
        rest, found = self, []
        for multiple in multiples:
            # The kth of these has the roots of multiplicity k or more.
            layers = [rest.gcd(multiple)]
            while layers[-1].degree:
                rest = divmod(rest, layers[-1])[0]
                layers.append(rest.gcd(layers[-1]))
            found += [(divmod(a, b)[0], k) for k, (a, b) in enumerate(pairwise(layers), 1)]
        return [(factor, power) for factor, power in found if factor.degree]

    def taylor(self, count: int) -> list[Polynomial]:
        """Return the first coefficients of p(x + t) as a series in t."""
        return [
            Polynomial(math.comb(i, k) * each for i, each in enumerate(self.coefficients) if i >= k)
            for k in range(count)
        ]

    def inverse(self, modulus: Polynomial) -> Polynomial:
        """Return the inverse modulo a coprime polynomial, by the extended Euclidean algorithm."""
        if pair := _in_flint(self, modulus):
            return Polynomial(pair[0].xgcd(pair[1])[1].coeffs())
        (old, old_factor), (new, factor) = (modulus, Polynomial([])), (self, Polynomial([ONE]))
        while True:
            # Monic remainders keep the coefficients short.
            scale = Polynomial([1 / new.coefficients[-1]])
            new, factor = new * scale, factor * scale
            if new.degree == 0:
                return factor % modulus
            # As measured, the inverse ends with over twice the terms of any factor on the way.
            require_terms(2 * terms_of(factor.coefficients), "The closed form")
            multiplier, remainder = divmod(old, new)
            old, new = new, remainder
            old_factor, factor = factor, old_factor - multiplier * factor


def _in_flint(first: Polynomial, second: Polynomial) -> tuple[fmpq_poly, fmpq_poly] | None:
    a, b = first.in_flint, second.in_flint
    return None if a is None or b is None else (a, b)


@storable
class RootSum(sympy.RootSum):  # type: ignore[misc]
    """Sympy's sum over roots, but quick once n has a value.

    Sympy's own expands symmetric functions of the roots, which is impractical by degree 10, and
    its decimals ignore cancellation. The polynomial and the summand have real coefficients.
    """

    @property
    def is_number(self) -> bool:
        """Whether it has no symbol but the root's."""
        return not self.free_symbols

    def _eval_is_real(self) -> bool | None:
        return self.is_number or None

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        return evaluated(self, prec) if self.is_number else None

    @classmethod
    def _rational_case(cls, polynomial: sympy.Poly, function: sympy.Lambda) -> sympy.Expr:
        (x,) = function.variables
        try:
            minimal = from_sympy(polynomial.as_expr().subs(polynomial.gen, x))
            summand = from_sympy(function.expr)
        except ExactboardError:
            minimal = summand = ZERO
        if not (isinstance(minimal, RationalFunction) and isinstance(summand, RationalFunction)):
            return super()._rational_case(polynomial, function)
        modulus = Polynomial.of(minimal.numerator, minimal, x)
        numerator, denominator = Polynomial.fraction(summand, x)
        # The sum of f over the roots of m is the sum of the residues of f·m'/m.
        value = numerator * (denominator % modulus).inverse(modulus)
        remainder = value * modulus.derivative() % modulus
        leading = remainder.coefficients[-1] if remainder.degree == modulus.degree - 1 else ZERO
        return expression(leading / modulus.coefficients[-1])
