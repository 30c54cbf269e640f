"""Whether a series converges, by the ratio test, and where that is silent, by Gauss's test.

Gauss's test: if t(k + 1)/t(k) = 1 + h/k + O(1/k²), then t(k) grows as kʰ, so the series converges
just if h < −1. It holds Raabe's test, and also settles h = −1.
"""

from __future__ import annotations

from typing import NamedTuple

import sympy

from exactboard.markov.infinite.facts import LEVEL, Facts, UndecidedError
from exactboard.markov.infinite.forms import is_rational, normal, shown, sign
from exactboard.numbers.algebraic import coefficients, fraction
from exactboard.numbers.scalars import ZERO, expression, from_sympy
from exactboard.numbers.series import term_ratio

_ONE, _ZERO = sympy.S.One, sympy.S.Zero


class Expansion(NamedTuple):
    """lead · baseᵏ · k^degree · (1 + slope/k + O(1/k²)) for large k. The slope may be `nan`."""

    lead: sympy.Expr
    base: sympy.Expr = _ONE
    degree: sympy.Expr = _ZERO
    slope: sympy.Expr = _ZERO

    def times(self, other: Expansion, power: sympy.Expr = _ONE) -> Expansion:
        """Return the product with a power of another."""
        return Expansion(
            self.lead * other.lead**power,
            self.base * other.base**power,
            self.degree + other.degree * power,
            self.slope + other.slope * power,
        )


class Verdict(NamedTuple):
    """Whether a series converges, with the `limit` of the `ratio` of its terms.

    If the limit is 1, the terms grow as k to the `power`.
    """

    converges: bool
    ratio: sympy.Expr
    limit: sympy.Expr
    power: sympy.Expr | None = None


def verdict(term: sympy.Expr, facts: Facts) -> Verdict:
    """Return the verdict on the sum of a term as the level goes to infinity.

    >>> verdict(1 / (LEVEL + 1), Facts()).converges, verdict(LEVEL / 2**LEVEL, Facts()).limit
    (False, 1/2)
    """
    ratio = term_ratio(term, LEVEL)
    try:
        lead, base, degree, slope = expansion(ratio, facts)
    except UndecidedError:
        # A ratio that holds a factorial tends to 0 or to infinity as its own ratio says.
        if (
            ratio.has(sympy.gamma, sympy.factorial)
            and term.has(sympy.Product)
            and not ratio.has(sympy.Sum, sympy.Product)
        ):
            inner = verdict(ratio, facts)
            if inner.power is None:
                return Verdict(inner.converges, ratio, _ZERO if inner.converges else sympy.oo)
        raise _in_doubt(term) from None
    if side := sign(base - 1, facts) or sign(degree, facts):
        return Verdict(side < 0, ratio, sympy.oo if side > 0 else _ZERO)
    if side := sign(lead - 1, facts):
        return Verdict(side < 0, ratio, normal(lead, facts))
    if slope is sympy.nan:
        raise _in_doubt(term)
    return Verdict(sign(slope + 1, facts) < 0, ratio, _ONE, normal(slope, facts))


def _in_doubt(term: sympy.Expr) -> UndecidedError:
    return UndecidedError(
        f"Neither the ratio test nor Gauss's says whether the sum of {shown(term)} converges. "
        "Give any symbols values, or the variable a finite range."
    )


def expansion(formula: sympy.Expr, facts: Facts) -> Expansion:
    """Return how a formula behaves as the level goes to infinity."""
    if LEVEL not in formula.free_symbols:
        return Expansion(formula)
    if is_rational(formula):
        above, below = (coefficients(x, LEVEL) for x in fraction(from_sympy(formula)))
        if facts.is_zero(above[-1] * below[-1]):
            raise UndecidedError
        slope = [ZERO, *above][-2] / above[-1] - [ZERO, *below][-2] / below[-1]
        degree = sympy.Integer(len(above) - len(below))
        return Expansion(expression(above[-1] / below[-1]), _ONE, degree, expression(slope))
    if formula.is_Add:
        return _of_sum([expansion(x, facts) for x in formula.args], facts)
    if formula.is_Mul:
        product = Expansion(_ONE)
        for factor in formula.args:
            product = product.times(expansion(factor, facts))
        return product
    base, exponent = formula.as_base_exp()
    if exponent != 1 and LEVEL not in exponent.free_symbols:
        return Expansion(_ONE).times(expansion(base, facts), exponent)
    if LEVEL not in base.free_symbols | (rate := exponent.diff(LEVEL)).free_symbols:
        return Expansion(base ** exponent.xreplace({LEVEL: _ZERO}), base**rate)
    raise UndecidedError(
        f"How {shown(formula)} grows is in doubt. Give the variable a finite range."
    )


def _of_sum(terms: list[Expansion], facts: Facts) -> Expansion:
    top = terms[0]
    for term in terms[1:]:
        if (sign(term.base - top.base, facts) or sign(term.degree - top.degree, facts)) > 0:
            top = term
    lead = slope = _ZERO
    for term in (x for x in terms if not sign(x.base - top.base, facts)):
        gap = normal(top.degree - term.degree, facts)
        if gap == 0:
            lead, slope = lead + term.lead, slope + term.lead * term.slope
        elif gap == 1:
            slope += term.lead
        elif not (gap.is_Rational and gap >= 2):
            slope = sympy.nan
    if not sign(lead, facts):
        raise UndecidedError("The largest terms of a sum cancel. Give the variable a finite range.")
    return top._replace(lead=lead, slope=slope / lead)
