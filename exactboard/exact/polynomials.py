"""Polynomials in one variable whose coefficients may hold other symbols, which flint lacks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import zip_longest

import sympy
from flint import fmpz_mpoly

from exactboard.exact.functions import RationalFunction, quotient
from exactboard.exact.scalars import ONE, ZERO, Scalar


class Polynomial:
    """A polynomial over the scalars, with the constant coefficient first."""

    def __init__(self, coefficients: Iterable[Scalar]) -> None:
        self.coefficients = list(coefficients)
        while self.coefficients and not self.coefficients[-1]:
            self.coefficients.pop()

    @classmethod
    def split(
        cls, function: RationalFunction, variable: sympy.Symbol
    ) -> tuple[Polynomial, Polynomial, list[tuple[Polynomial, int]]]:
        """Return a function's numerator, its denominator, and that one's factors with powers."""
        top, bottom = (cls.of(each, function, variable) for each in (function.top, function.bottom))
        return top, bottom, cls.factors(function.bottom, function, variable)

    @classmethod
    def factors(
        cls, whole: fmpz_mpoly, owner: RationalFunction, variable: sympy.Symbol
    ) -> list[tuple[Polynomial, int]]:
        """Return the irreducible factors in which the variable stands, with their powers."""
        parts = [(cls.of(each, owner, variable), int(power)) for each, power in whole.factor()[1]]
        return [(factor, power) for factor, power in parts if factor.degree > 0]

    @classmethod
    def of(cls, whole: fmpz_mpoly, owner: RationalFunction, variable: sympy.Symbol) -> Polynomial:
        """Return one of a function's polynomials as a polynomial in one of its symbols."""
        names, ring = [symbol.name for symbol in owner.symbols], whole.context()
        terms: dict[int, dict[tuple[int, ...], int]] = {}
        for monomial, coefficient in whole.terms():
            powers = dict(zip(names, map(int, monomial), strict=True))
            rest = tuple(0 if name == variable.name else power for name, power in powers.items())
            terms.setdefault(powers.get(variable.name, 0), {})[rest] = int(coefficient)
        return cls(
            quotient(owner.symbols, ring.from_dict(terms.get(power, {})), ring.constant(1))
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
        product = [ZERO] * (self.degree + other.degree + 1)
        for i, a in enumerate(self.coefficients):
            for j, b in enumerate(other.coefficients):
                product[i + j] += a * b
        return Polynomial(product)

    def __divmod__(self, other: Polynomial) -> tuple[Polynomial, Polynomial]:
        rest, digits = list(self.coefficients), []
        for shift in reversed(range(self.degree - other.degree + 1)):
            digits.append(rest.pop() / other.coefficients[-1])
            for i, each in enumerate(other.coefficients[:-1]):
                rest[shift + i] -= digits[-1] * each
        return Polynomial(reversed(digits)), Polynomial(rest)

    def __mod__(self, other: Polynomial) -> Polynomial:
        return divmod(self, other)[1]

    def reversed(self, degree: int) -> Polynomial:
        """Return x^degree · p(1/x)."""
        return Polynomial([ZERO] * (degree - self.degree) + self.coefficients[::-1])

    def taylor(self, count: int) -> list[Polynomial]:
        """Return the first coefficients of p(x + t) as a series in t."""
        return [
            Polynomial(math.comb(i, k) * each for i, each in enumerate(self.coefficients) if i >= k)
            for k in range(count)
        ]

    def inverse(self, modulus: Polynomial) -> Polynomial:
        """Return the inverse modulo a polynomial that shares no factor, by Euclid's algorithm."""
        (old, old_factor), (new, factor) = (modulus, Polynomial([])), (self, Polynomial([ONE]))
        while True:
            # Monic remainders keep the coefficients short.
            scale = Polynomial([1 / new.coefficients[-1]])
            new, factor = new * scale, factor * scale
            if new.degree == 0:
                return factor % modulus
            times, rest = divmod(old, new)
            (old, old_factor), (new, factor) = (new, factor), (rest, old_factor - times * factor)
