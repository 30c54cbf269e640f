"""Square roots of rationals and rational powers of e, as variables of polynomials.

A rational function holds them as it holds symbols, and two rules keep its form unique, so that 0 is
always seen to be 0:

- There is a variable for the root of each prime, and products of distinct ones are linearly
  independent (Besicovitch, 1940). So no square of one is kept, and none stands in a denominator.
- There is one variable exp(−u), of which every power of e in the function is a whole power. It is
  transcendental (Hermite, 1873), so it obeys no equation.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

import sympy
from flint import fmpz, fmpz_mpoly

from exactboard.errors import ExactboardError
from exactboard.limits import in_force

Symbols: TypeAlias = tuple[sympy.Symbol, ...]

# These names sort before any other, so a ring has the exponential first, and then the roots.
_MARK, _EXPONENTIAL, _ROOT = "#", "#exp -", "#sqrt "
# A number of this size is factored within a few hundredths of a second.
_MOST_RADICAND_DIGITS = 40
_MOST_UNIT_BITS = 2000
# A product of polynomials may have this many times the limit `terms` before it is reduced.
_INTERMEDIATE_FACTOR = 100


class IrrationalError(ExactboardError):
    """An irrational number can't be held, or is given to a method that needs fractions."""


def is_irrational(symbol: sympy.Symbol) -> bool:
    """Say whether a variable stands for an irrational number, and so is no symbol of the user's."""
    return bool(symbol.name.startswith(_MARK))


def is_root(symbol: sympy.Symbol) -> bool:
    """Say whether a variable stands for a square root."""
    return bool(symbol.name.startswith(_ROOT))


def exponential_variable(unit: Fraction) -> sympy.Symbol:
    """Return the variable for exp(−unit), where the unit is positive."""
    if max(unit.numerator, unit.denominator).bit_length() > _MOST_UNIT_BITS:
        raise IrrationalError("The argument of exp is too long. Give a shorter one.")
    return sympy.Symbol(f"{_EXPONENTIAL}{unit}")


def root_variables(radicand: fmpz) -> tuple[fmpz, list[sympy.Symbol]]:
    """Return the whole number and the variables whose product is a positive integer's root."""
    if radicand.is_square():
        return radicand.isqrt(), []
    if radicand >= 10**_MOST_RADICAND_DIGITS:
        raise IrrationalError(
            f"sqrt takes a fraction of up to {_MOST_RADICAND_DIGITS} digits. Give a shorter one."
        )
    primes = radicand.factor()
    whole = math.prod((prime ** (power // 2) for prime, power in primes), start=fmpz(1))
    return whole, [sympy.Symbol(f"{_ROOT}{prime}") for prime, power in primes if power % 2]


@lru_cache(256)
def meaning(symbol: sympy.Symbol) -> sympy.Expr:
    """Return the number that a variable stands for."""
    if is_root(symbol):
        return sympy.sqrt(_prime(symbol))
    return sympy.exp(-sympy.Rational(_unit(symbol)))


def common_exponential(first: Symbols, second: Symbols) -> sympy.Symbol | None:
    """Return a variable of which the exponentials of two rings are powers, if they differ."""
    own = first[0], second[0]
    if own[0] == own[1] or not all(x.name.startswith(_EXPONENTIAL) for x in own):
        return None
    (a, b), (c, d) = (_unit(x).as_integer_ratio() for x in own)
    return exponential_variable(Fraction(math.gcd(a, c), math.lcm(b, d)))


def in_powers_of(new: sympy.Symbol, old: sympy.Symbol, polynomial: fmpz_mpoly) -> fmpz_mpoly:
    """Return a polynomial whose first variable, an exponential, is replaced by a root of it."""
    power, (degree, *others) = int(_unit(old) / _unit(new)), polynomial.degrees()
    if power * degree > in_force().terms:
        raise IrrationalError(
            f"{meaning(old)} is the power {power:,} of {meaning(new)}, which is too high to "
            "work with. Give the arguments of exp fewer digits."
        )
    return polynomial.inflate([power, *[1] * len(others)]) if degree > 0 else polynomial


def rationalized(
    symbols: Symbols, numerator: fmpz_mpoly, denominator: fmpz_mpoly
) -> tuple[fmpz_mpoly, fmpz_mpoly]:
    """Return a quotient in lowest terms, with no square of a root and no root below the line."""
    ring = numerator.context()
    roots = {k: ring.gen(k) ** 2 - _prime(x) for k, x in enumerate(symbols) if is_root(x)}
    if not roots:
        return numerator, denominator

    def reduced(polynomial: fmpz_mpoly) -> fmpz_mpoly:
        for place, degree in enumerate(polynomial.degrees()):
            if degree > 1 and place in roots:
                polynomial %= roots[place]
        return polynomial

    numerator, denominator = reduced(numerator), reduced(denominator)
    if denominator.is_zero():
        raise ZeroDivisionError
    for place in roots:
        if denominator.degrees()[place]:
            if len(numerator) * len(denominator) > _INTERMEDIATE_FACTOR * in_force().terms:
                raise in_force().refusal("terms", "So many square roots make too many terms")
            conjugate = denominator - 2 * ring.gen(place) * denominator.derivative(place)
            numerator = reduced(numerator * conjugate)
            denominator = reduced(denominator * conjugate)
    common = numerator.gcd(denominator)
    return numerator / common, denominator / common


def _prime(root: sympy.Symbol) -> int:
    return int(root.name.removeprefix(_ROOT))


def _unit(exponential: sympy.Symbol) -> Fraction:
    return Fraction(exponential.name.removeprefix(_EXPONENTIAL))
