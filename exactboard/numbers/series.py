"""Unevaluated sums, and their values with a proved bound on the terms that are left out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self, TypeAlias

import sympy
from flint import acb, arb, arb_poly, ctx, fmpq, fmpq_poly

from exactboard.limits import in_force
from exactboard.numbers.balls import evaluated
from exactboard.storable import storable

# A formula's value in balls, with an index replaced by a whole number.
_Evaluate: TypeAlias = Callable[[sympy.Expr], acb]
# The most correct bits of a sum whose terms fall only as a power of their index.
_MOST_SLOW_BITS = 5000
# What rounding may cost the bound on the rest.
_SPARE_BITS = 40


@storable
class Series(sympy.Sum):  # type: ignore[misc]
    """Sympy's `Sum`, but evaluated with proved bounds. Sympy's own way can hang, or be wrong."""

    def __new__(cls, term: sympy.Expr, limits: Sequence[sympy.Expr]) -> Self:
        # Sympy would merge a sum of a sum into one with two indices.
        made: Self = super().__new__(cls, sympy.S.One if type(term) is cls else term, limits)
        if type(term) is cls:
            made._args = (term, *made.limits)
        return made

    def doit(self, **hints: object) -> sympy.Expr:
        """Add up the terms, if the ends are numbers. No closed form is known otherwise."""
        index, first, last = self.limits[0]
        if not (count := last - first + 1).is_Integer or count < 0:
            return self
        _require_few(int(count))
        return sympy.Add(
            *(self.function.xreplace({index: first + k}).doit(**hints) for k in range(count))
        )

    def _eval_evalf(self, prec: int) -> sympy.Float | None:
        return None if self.free_symbols else evaluated(self, prec)


def term_ratio(term: sympy.Expr, index: sympy.Symbol) -> sympy.Expr:
    """Return t(k + 1)/t(k), without the factorials and products that cancel in it.

    >>> k = sympy.Symbol("k")
    >>> term_ratio(3**k / sympy.factorial(k), k)
    3/(k + 1)
    """
    if index not in term.free_symbols:
        return sympy.S.One
    if term.is_Mul:
        return sympy.Mul(*(term_ratio(each, index) for each in term.args))
    base, exponent = term.as_base_exp()
    if index not in base.free_symbols:
        return base ** sympy.expand(exponent.xreplace({index: index + 1}) - exponent)
    if exponent != 1 and index not in exponent.free_symbols:
        return term_ratio(base, index) ** exponent
    return _function_ratio(term, index) or term.xreplace({index: index + 1}) / term


def _function_ratio(term: sympy.Expr, index: sympy.Symbol) -> sympy.Expr | None:
    if isinstance(term, sympy.binomial):
        n, k = term.args
        return term_ratio(sympy.gamma(n + 1) / sympy.gamma(k + 1) / sympy.gamma(n - k + 1), index)
    if isinstance(term, sympy.gamma | sympy.factorial):
        x = term.args[0] + int(isinstance(term, sympy.factorial))
        if (slope := x.diff(index)).is_Integer:
            return sympy.Mul(*(x + k for k in range(slope))) / sympy.Mul(
                *(x + k for k in range(slope, 0))
            )
    if isinstance(term, sympy.Product) and index not in term.function.free_symbols:
        inner, first, last = term.limits[0]
        match first.diff(index), last.diff(index):
            case 0, 1:
                return term.function.xreplace({inner: last + 1})
            case -1, 0:
                return term.function.xreplace({inner: first - 1})
            case 1, 0:
                return 1 / term.function.xreplace({inner: first})
    return None


def in_balls(series: sympy.Sum | sympy.Product, value: _Evaluate) -> acb:
    """Return a ball around a sum or a product. A `KeyError` says that no bound is known."""
    index, first, last = series.limits[0]
    is_product = isinstance(series, sympy.Product)
    if not first.is_Integer or not (last.is_Integer or (last is sympy.oo and not is_product)):
        raise KeyError(series)
    terms = _terms(series.function, index, int(first), value)
    if last.is_Integer:
        _require_few(count := int(last - first + 1))
        own = itertools.islice(terms, max(count, 0))
        return acb(math.prod(own, start=arb(1)) if is_product else sum(own, arb(0)))
    ratio = term_ratio(series.function, index)
    polynomials = _quotient(ratio, index)
    rest = (polynomials and _slow_rest(*polynomials)) or _geometric_rest(ratio, index, value)
    total, done = arb(0), 0
    while True:
        _require_few(count := max(2 * done, 32))
        total += sum(itertools.islice(terms, count - done - 1), arb(0))
        term, done = next(terms), count
        if (k := int(first) + count - 1) > 0 and (multiple := rest(k)).is_finite():
            enough = abs(total + term) * arb(2) ** (_SPARE_BITS - ctx.prec)
            if abs(term * multiple.rad()) <= enough:
                return acb(total + term * multiple)
        total += term


def _terms(term: sympy.Expr, index: sympy.Symbol, first: int, value: _Evaluate) -> Iterator[arb]:
    """Yield a term's values from an index on, each from the last where that is quicker."""
    ratio, last = term_ratio(term, index), arb(0)
    polynomials, has_products = _quotient(ratio, index), term.has(sympy.Product)
    for k in itertools.count(first):
        if polynomials and not last.contains(0) and (divisor := polynomials[1](k - 1)):
            last *= polynomials[0](k - 1) / divisor
        elif has_products and not ratio.has(sympy.Sum) and not last.contains(0):
            last *= value(ratio.xreplace({index: sympy.Integer(k - 1)})).real
        else:
            last = value(term.xreplace({index: sympy.Integer(k)})).real
        yield last


def _require_few(count: int) -> None:
    if count > in_force().steps:
        raise in_force().refusal("steps", "A sum needs too many terms for so many digits")


def _quotient(ratio: sympy.Expr, index: sympy.Symbol) -> tuple[fmpq_poly, fmpq_poly] | None:
    """Return the numerator and the denominator of a rational function, or None for another."""
    sides = [x.as_poly(index) for x in ratio.as_numer_denom()]
    if any(x is None or not (x.domain.is_ZZ or x.domain.is_QQ) for x in sides):
        return None
    above, below = (fmpq_poly([fmpq(c.p, c.q) for c in x.all_coeffs()[::-1]]) for x in sides)
    return above, below


def _geometric_rest(
    ratio: sympy.Expr, index: sympy.Symbol, value: _Evaluate
) -> Callable[[int], arb]:
    """Return what bounds the sum from term n on, as a multiple of that term, by the ratio test.

    The ratio is a quotient of sums of c·kᵈ·bᵏ. Once all are divided by the largest below the line,
    each is constant or falls to 0, so its value at n bounds it from there on.
    """
    sides = [
        [_growth(x, index) for x in sympy.Add.make_args(sympy.expand(side))]
        for side in sympy.expand_power_exp(ratio).as_numer_denom()
    ]
    top = max(sides[1], key=lambda x: x[:2])
    if max(x[:2] for x in sides[0]) > top[:2]:
        raise KeyError(ratio)

    def between(n: int, term: _Growth) -> arb:
        base, degree = term.base / top.base, term.degree - top.degree
        scale = value(term.scale).real
        for shift, power in term.shifts:
            scale *= ((1 + value(shift).real / n) ** value(power).real).union(arb(1))
        if (base, degree) == (1, 0):
            return scale
        shrink, steep = value(base).real, value(degree).real
        if base != 1 and not steep + n * shrink.log() < 0:
            return arb("nan")
        return (scale * shrink**n * arb(n) ** steep).union(arb(0))

    def geometric(n: int) -> arb:
        above, below = (sum((between(n, x) for x in side), arb(0)) for side in sides)
        most = abs(above / below).upper()
        return arb(0, (1 / (1 - most)).upper()) if most < 1 else arb("nan")

    return geometric


class _Growth(NamedTuple):
    """scale · baseᵏ · k^degree, times (1 + c/k)ᵈ for each c and d of `shifts`."""

    base: sympy.Expr
    degree: sympy.Expr
    scale: sympy.Expr
    shifts: list[tuple[sympy.Expr, sympy.Expr]]


def _growth(term: sympy.Expr, index: sympy.Symbol) -> _Growth:
    scale, rest = term.as_independent(index, as_Add=False)
    growth, degree, shifts = sympy.S.One, sympy.S.Zero, []
    for base, exponent in (x.as_base_exp() for x in sympy.Mul.make_args(rest) if x != 1):
        if (base - index).is_Rational and base - index >= 0 and exponent.is_Rational:
            degree += exponent
            shifts.append((base - index, exponent))
        elif base.is_number and base.is_positive and (exponent / index).is_Rational:
            growth *= base ** (exponent / index)
        else:
            raise KeyError(term)
    return _Growth(growth, degree, scale, shifts)


def _slow_rest(above: fmpq_poly, below: fmpq_poly) -> Callable[[int], arb] | None:
    """Do the same by Kummer's transformation, or return None unless the ratio tends to 1.

    With u = 1/k, find x(k) = Σ cⱼ·uʲ⁻¹ for which x(k)·t(k) − x(k + 1)·t(k + 1) = (1 − e)·t(k),
    where e has a high power of u. That telescopes, so the sum from n on is x(n)·t(n)/(1 − e).
    """
    if above.degree() != below.degree() or above.coeffs()[-1] != below.coeffs()[-1]:
        return None
    if ctx.prec > _MOST_SLOW_BITS:
        raise KeyError(ctx.prec)
    order = ctx.prec // 6
    above, below = (fmpq_poly(x.coeffs()[::-1]) / x.coeffs()[-1] for x in (above, below))
    step = fmpq_poly([1, 1])
    # Everything is multiplied by this, to make it a polynomial.
    error = scale = below * step**order
    weights = []
    for j in range(order):
        change = (above * step ** (order + 1 - j) - scale).right_shift(1).left_shift(j)
        if not change[j]:
            raise KeyError(above)  # The sum diverges.
        weights.append(-error[j] / change[j])
        error += weights[-1] * change

    def slow(n: int) -> arb:
        near = (1 / arb(n)).union(arb(0))
        least = [arb_poly(x.coeffs())(near) for x in (above, below)]
        if not all(x > 0 for x in least):
            return arb("nan")
        most = arb_poly([abs(x) for x in error.coeffs()])(1 / arb(n)) / least[1].lower()
        return n * arb_poly(weights)(1 / arb(n)) / arb(1, most.upper())

    return slow
