"""The atoms of the normal form: how kindred ones are related, and how they are spelled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, permutations, product
from typing import NamedTuple, TypeAlias

import sympy

from exactboard.numbers.algebraic import (
    factors,
    monomials,
)
from exactboard.numbers.scalars import (
    Scalar,
)
from exactboard.numbers.series import Series

_Exponents: TypeAlias = tuple[int, ...]


class Power(NamedTuple):
    """An atom base^exponent, where the exponent is one term."""

    base: sympy.Expr
    exponent: sympy.Expr


@lru_cache(256)
def primes_of(number: sympy.Rational) -> dict[sympy.Expr, int]:
    """Return the power of each prime in a positive number."""
    # What has no small factor is left whole, since factoring it could take for ever.
    found = sympy.factorrat(number, limit=10_000, use_rho=False, use_pm1=False)
    return {sympy.Integer(prime): times for prime, times in found.items()}


def terms_of(exponent: sympy.Expr) -> list[tuple[sympy.Rational, sympy.Expr]]:
    """Return an exponent's terms with their coefficients. k² is 2·k(k − 1)/2 + k, to stay whole."""
    counts: dict[sympy.Expr, sympy.Rational] = defaultdict(lambda: sympy.S.Zero)
    for unit, count in sympy.expand(exponent).as_coefficients_dict().items():
        if unit.is_Pow and unit.exp == 2:
            counts[unit.base * (unit.base - 1) / 2] += 2 * count
            unit = unit.base
        counts[unit] += count
    return [(count, unit) for unit, count in counts.items() if count]


# Functions whose values at whole distances are related. Their arguments of that kind are "ends".


def ends_of(function: sympy.Expr) -> list[sympy.Expr]:
    """Return a function's ends."""
    if isinstance(function, sympy.Sum | sympy.Product):
        return list(function.limits[0][1:])
    if isinstance(function, sympy.gamma | sympy.harmonic | sympy.polygamma):
        return [function.args[1 if isinstance(function, sympy.polygamma) else 0]]
    return []


def with_ends(function: sympy.Expr, ends: list[sympy.Expr]) -> sympy.Expr:
    """Return a function with other ends."""
    if isinstance(function, sympy.Sum | sympy.Product):
        return function.func(function.function, (function.limits[0][0], *ends))
    if isinstance(function, sympy.polygamma):
        return sympy.polygamma(function.args[0], *ends)
    return function.func(*ends, *function.args[1:]) if ends else function


def step_of(function: sympy.Expr, place: int, end: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return a and b for which f(end + 1) = a·f(end) + b."""
    one, zero = sympy.S.One, sympy.S.Zero
    if isinstance(function, sympy.Sum | sympy.Product):
        term = function.function.xreplace({function.limits[0][0]: end + place})
        if isinstance(function, sympy.Sum):
            return one, term if place else -term
        return term if place else 1 / term, zero
    if isinstance(function, sympy.harmonic):
        return one, (end + 1) ** -(*function.args, 1)[1]
    if isinstance(function, sympy.polygamma):
        order = function.args[0]
        return one, (-1) ** order * sympy.factorial(order) / end ** (order + 1)
    return end, zero


def bound(kind: type, term: sympy.Expr, level: sympy.Symbol, *ends: sympy.Expr) -> sympy.Expr:
    """Return an unevaluated `Series` or `Product`, with an index that nothing within it has."""
    inner = term.atoms(sympy.Sum, sympy.Product)
    depth = max((int(x.limits[0][0].name.removeprefix("'index")) for x in inner), default=0)
    index = sympy.Symbol(f"'index{depth + 1}")
    return (Series if kind is sympy.Sum else kind)(term.xreplace({level: index}), (index, *ends))


# Spelling.


def size_of(value: Scalar) -> tuple[int, int]:
    """Return the plus signs that a rational function is written with, and its other marks."""
    parts = [(monomials(x), abs(times)) for x, times in factors(value)[1]]
    signs = sum((len(terms) - 1) * times for terms, times in parts)
    return signs, sum(k * times for terms, times in parts for x in terms for _, k in x)


def with_fewest_powers(
    outside: _Exponents, sides: dict[int, dict[_Exponents, Scalar]], bases: list[Power]
) -> tuple[_Exponents, dict[int, dict[_Exponents, Scalar]]]:
    """Divide a numerator and a denominator each by a term's powers, so that the fewest are left.

    This turns pᴺ(pⁱ − qⁱ)/(pⁱ(pᴺ − qᴺ)) into (1 − (q/p)ⁱ)/(1 − (q/p)ᴺ).
    """

    def less(first: _Exponents, second: _Exponents, times: int = 1) -> _Exponents:
        return tuple(x - times * y for x, y in zip(first, second, strict=True))

    def count(exponents: Iterable[_Exponents]) -> int:
        return sum(
            len({x.exponent for x, k in zip(bases, ks, strict=True) if k}) for ks in exponents
        )

    options = []
    for above, below in islice(product(sides[1], sides[-1]), 100):
        scaled = {
            side: {less(ks, unit): x for ks, x in sides[side].items()}
            for side, unit in ((1, above), (-1, below))
        }
        options.append((less(less(outside, above, -1), below), scaled))
    return min(options, key=lambda x: count([x[0], *x[1][1], *x[1][-1]]))


def product_of_powers(exponents: _Exponents, atoms: list[Power]) -> sympy.Expr:
    """Return a product of powers, with those of one exponent under one base."""
    bases: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: sympy.S.One)
    exponentials = sympy.S.One
    for (base, exponent), times in zip(atoms, exponents, strict=True):
        if base is sympy.E or exponent.is_Rational or not base.is_rational_function():
            exponentials *= base ** (times * exponent)
        else:
            bases[exponent] *= base**times
    merged: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
    for exponent, base in bases.items():
        if base not in merged and 1 / base in merged:
            base, exponent = 1 / base, -exponent
        merged[base] += exponent
    return exponentials * sympy.Mul(*(base**exponent for base, exponent in merged.items()))


def with_binomials(formula: sympy.Expr) -> sympy.Expr:
    """Write n!/(k!·(n − k)!) in a product as a binomial coefficient."""
    while True:
        pairs = (x.as_base_exp() for x in sympy.Mul.make_args(formula))
        times = {base.args[0]: k for base, k in pairs if isinstance(base, sympy.factorial)}
        halves = (
            (n, k) for n, k in permutations(sorted(times, key=_simplest), 2) if n - k in times
        )
        for n, k in halves:
            side = sympy.sign(times[n])
            if max(side * times[k], side * times[n - k]) <= (-2 if n == 2 * k else -1):
                parts = sympy.factorial(k) * sympy.factorial(n - k) / sympy.factorial(n)
                formula *= (sympy.binomial(n, k) * parts) ** side
                break
        else:
            return formula


def _simplest(formula: sympy.Expr) -> tuple[int, str]:
    return len(sympy.Add.make_args(formula)), str(formula)
