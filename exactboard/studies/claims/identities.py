"""Proofs that a formula is 0 for all values of its symbols, or that a number is not 0.

Each test can only confirm. Where none does, the caller looks for a counterexample, and failing
that, says that it can't decide.
"""

import math
from contextlib import suppress

import sympy
from sympy.polys.polyerrors import BasePolynomialError

from exactboard.errors import ExactboardError
from exactboard.markov.infinite.facts import LEVEL, Facts, OpenSignError
from exactboard.markov.infinite.forms import Field, is_rational
from exactboard.markov.infinite.sums import summed
from exactboard.numbers.algebraic import fraction
from exactboard.numbers.balls import ball_of, is_proved_zero
from exactboard.numbers.series import Series

# Past these, a test is left out, as sympy's expansions could take minutes.
_MOST_ORDER, _MOST_OPERATIONS, _MOST_OF_A_NUMBER = 200, 3000, 40
# A complex root is replaced by a rational whose two parts are each so near.
_NEAR = sympy.Rational(1, 10**12)


def cancels(formula: sympy.Expr, facts: Facts) -> bool:
    """Say whether a formula is 0 as a rational function of its powers and factorials."""
    with suppress(ZeroDivisionError, ExactboardError):
        return not Field(facts).scalar(_with_common_indices(formula))
    return False


def is_zero(formula: sympy.Expr, facts: Facts) -> bool:
    """Say whether a formula is proved to be 0 wherever the facts hold and it has a value.

    >>> n = sympy.Symbol("n")
    >>> is_zero(2 * sympy.cos(sympy.pi * n / 2) - sympy.I**n - (-sympy.I) ** n, Facts([n]))
    True
    """
    if cancels(formula, facts):
        return True
    if formula.has(sympy.Sum) and cancels(_with_sums_closed(formula, facts), facts):
        return True
    if is_rational(formula) or sympy.count_ops(formula) > _MOST_OPERATIONS:
        return False
    for symbol in sorted(formula.free_symbols, key=str):
        is_whole = symbol in facts.integers
        order = _order(formula, symbol, is_whole=is_whole)
        if order <= _MOST_ORDER and (is_whole or _has_waves(formula, symbol)):
            return _first_terms_vanish(formula, symbol, int(order), facts)
    formula = _multiplied_out(formula)
    if is_proved_zero(formula) or is_proved_zero(_numerator(formula, facts)):
        return True
    if formula.has(sympy.cos, sympy.sin) and is_proved_zero(formula.rewrite(sympy.exp)):
        return True
    if formula.is_number and sympy.count_ops(formula) <= _MOST_OF_A_NUMBER:
        with suppress(BasePolynomialError, NotImplementedError):
            return bool(sympy.minimal_polynomial(formula).is_Symbol)
    return False


def _numerator(formula: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return the numerator in lowest terms, in which sympy then reduces the powers of roots."""
    field = Field(facts)
    with suppress(ZeroDivisionError, ExactboardError):
        return field.formula(fraction(field.scalar(formula))[0])
    return formula


def _multiplied_out(formula: sympy.Expr) -> sympy.Expr:
    has_angles = formula.has(sympy.atan, sympy.acos, sympy.asin)
    return sympy.expand_trig(formula) if has_angles else formula


# Sums of polynomials times powers or exponentials. Such a function satisfies a linear recurrence,
# or a linear differential equation, with constant coefficients. If that has order d, and the first
# d values or derivatives are 0, then all are (Petkovšek, Wilf and Zeilberger's "A = B" calls such
# sequences C-finite).


def _order(formula: sympy.Expr, symbol: sympy.Symbol, *, is_whole: bool) -> float:
    """Return a bound on the order of the equation that a formula satisfies, or else infinity."""

    def order(part: sympy.Expr) -> float:
        if symbol not in part.free_symbols:
            return 1
        if part == symbol:
            return 2
        if part.is_Add or part.is_Mul:
            return (sum if part.is_Add else math.prod)(map(order, part.args))
        if part.is_Pow and part.exp.is_Integer and 0 < part.exp <= _MOST_ORDER:
            # A power is a sum of the products of so many solutions, in any order.
            inner = order(part.base)
            return (
                math.comb(int(inner + part.exp) - 1, int(part.exp)) if inner < math.inf else inner
            )
        if part.is_Pow and is_whole and symbol not in part.base.free_symbols:
            return 1 if is_linear(part.exp) else math.inf
        if isinstance(part, sympy.exp | sympy.cos | sympy.sin) and is_linear(part.args[0]):
            return 1 if isinstance(part, sympy.exp) else 2
        if isinstance(part, sympy.RootSum) and symbol not in part.poly.free_symbols:
            return int(part.poly.degree()) * order(part.fun.expr)
        return math.inf

    def is_linear(part: sympy.Expr) -> bool:
        return bool(part.is_polynomial(symbol)) and symbol not in part.diff(symbol).free_symbols

    return order(formula)


def _has_waves(formula: sympy.Expr, symbol: sympy.Symbol) -> bool:
    """Say whether a function of time has more than exponentials, which expansion settles."""
    return any(symbol in x.free_symbols for x in formula.atoms(sympy.cos, sympy.sin, sympy.RootSum))


def _first_terms_vanish(
    formula: sympy.Expr, symbol: sympy.Symbol, count: int, facts: Facts
) -> bool:
    """Say whether the values at 0, 1, 2 and so on are 0, or a real symbol's derivatives."""
    for k in range(count):
        at = sympy.Integer(k if symbol in facts.integers else 0)
        term = formula.xreplace({symbol: at})
        if term.has(sympy.nan, sympy.zoo) or not is_zero(term, facts):
            return False
        if symbol not in facts.integers:
            formula = sympy.expand_mul(formula.diff(symbol))
    return True


# Unevaluated sums.


def _with_common_indices(formula: sympy.Expr) -> sympy.Expr:
    """Name each index by its depth, so that sums which differ only in their letters are alike."""

    def renamed(bound: sympy.Sum | sympy.Product) -> sympy.Expr:
        index, *ends = bound.limits[-1]
        kind = Series if isinstance(bound, sympy.Sum) else sympy.Product
        term = kind(bound.function, *bound.limits[:-1]) if bound.limits[:-1] else bound.function
        new = sympy.Symbol(f"'index{len(term.atoms(sympy.Sum, sympy.Product)) + 1}")
        return kind(term.xreplace({index: new}), (new, *ends))

    return formula.replace(lambda x: isinstance(x, sympy.Sum | sympy.Product), renamed)


def _with_sums_closed(formula: sympy.Expr, facts: Facts) -> sympy.Expr:
    closed = {}
    for each in formula.atoms(sympy.Sum):
        (index, first, last), *others = each.limits
        if not others and not each.function.has(sympy.Sum, sympy.Product):
            with suppress(ExactboardError, OpenSignError, ZeroDivisionError):
                closed[each] = summed(each.function.xreplace({index: LEVEL}), first, last, facts)
    return formula.xreplace(closed)


# Numbers.


def is_nonzero(number: sympy.Expr, bits: int) -> bool:
    """Say whether a real or complex number is proved not to be 0, by balls of so many bits."""
    if number.is_Rational:
        return bool(number != 0)
    error, terms = sympy.S.Zero, []
    for term in sympy.Add.make_args(_multiplied_out(number)):
        weight, root = term.as_coeff_Mul()
        is_complex_root = isinstance(root, sympy.CRootOf) and not root.is_real
        error += abs(weight) * _NEAR if is_complex_root else 0
        terms.append(weight * root.eval_rational(_NEAR, _NEAR) if is_complex_root else term)
    number = sympy.Add(*terms)
    for part in sympy.expand(number).as_real_imag() if number.has(sympy.I) else [number]:
        for side in 1, -1:
            ball = ball_of(side * part - error, bits)
            if ball is not None and ball > 0:
                return True
    return False
