"""The means of events and of polynomials in the sizes of several generations."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from functools import reduce

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.markov.random_variables import (
    Observed,
    Operation,
    RandomVariable,
    Undefined,
    observations,
    operation,
)
from exactboard.markov.random_variables import cases as by_value
from exactboard.numbers.enclosure import UserNumber
from exactboard.numbers.scalars import (
    ZERO,
    Ratio,
    Scalar,
    expression,
)
from exactboard.questions.branching.process import Process
from exactboard.questions.text.arithmetic import calculate

_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_OPERATORS = {"+": operator.add, "*": operator.mul, "/": operator.truediv, "^": operator.pow}
_WHAT_IS_ASKED = (
    "In a branching process, P and E take comparisons of one generation with a number, as in "
    "P(X3 > 0 | X1 = 2), and polynomials, as in E(X2*X3). A generation in a polynomial can't come "
    "before one that is compared."
)


def mean_of(
    process: Process, variable: RandomVariable, now: sympy.Expr, size: sympy.Expr
) -> UserNumber:
    """Return a variable's mean, from a generation of some size at a time before any in it.

    Past the largest number that its first generation is compared with, those comparisons are
    settled. So the variable is a simpler one, but for finitely many sizes.
    """
    if not (compared := list(_comparisons(variable))):
        return _of_polynomial(process, variable, now, size)
    first = in_order(x.time for x in observations(variable))[0]
    bound = max((limit for time, limit in compared if time == first), default=-1)
    usual = _beyond(variable, first, bound + 1)
    if any(_comparisons(usual)) and any(x.time == first for x in observations(usual)):
        raise ExactboardError(_WHAT_IS_ASKED)
    terms, later = [mean_of(process, usual, now, size)], process.value(first)
    chances = process.probabilities(size, later - now, bound + 1) if bound >= 0 else []
    for k, chance in enumerate(chances):
        own, other = (_at(each, first, k) for each in (variable, usual))
        if own != other and not (isinstance(chance, sympy.Expr) and chance == 0):
            means = [mean_of(process, each, later, sympy.S(k)) for each in (own, other)]
            terms.append(calculate(chance, "*", calculate(means[0], "-", means[1])))
    return total(terms)


def _of_polynomial(
    process: Process, variable: RandomVariable, now: sympy.Expr, size: sympy.Expr
) -> sympy.Expr:
    """Take the mean over the last generation, given the one before, and so on back."""
    times = in_order(x.time for x in observations(variable))
    sizes = {time: sympy.Dummy() for time in times}
    formula = process.value(_as_formula(variable, sizes))
    earlier = [(now, size), *((process.value(time), x) for time, x in sizes.items())]
    for time, (before, ancestors) in reversed(list(zip(times, earlier, strict=False))):
        if not formula.is_polynomial(sizes[time]):
            raise ExactboardError(_WHAT_IS_ASKED)
        steps = process.value(time) - before
        formula = sympy.Add(
            *(
                weight * process.law.raw_moment(ancestors, steps, order, process.facts)
                for (order,), weight in sympy.Poly(formula, sizes[time]).terms()
            )
        )
    return formula


def total(terms: Iterable[UserNumber]) -> UserNumber:
    """Return a sum of answers."""
    return reduce(lambda left, right: calculate(left, "+", right), terms, sympy.S.Zero)


def in_order(times: Iterable[sympy.Expr | int]) -> list[sympy.Expr | int]:
    """Return some times in order, which must be the same for all large values of their symbols."""
    ordered = sorted(
        set(times), key=lambda x: sympy.S(x).subs(dict.fromkeys(sympy.S(x).free_symbols, 10**9))
    )
    for before, after in zip([0, *ordered], ordered, strict=False):
        offset, rest = sympy.S(after - before).as_coeff_Add()
        parts = rest.as_coefficients_dict().items() if rest else ()
        grows = all(x.is_Symbol and k.is_Integer and k > 0 for x, k in parts)
        if not (grows and offset.is_Integer and (rest or offset >= 0)):
            raise ExactboardError(
                f"{quoted(after)} can't be a generation here. Give whole numbers from 0, or forms "
                "such as n - 1 and n + 2 that are in the same order for every large n."
            )
    return ordered


def _compared(variable: RandomVariable) -> tuple[sympy.Expr | int, int] | None:
    """Return a comparison's time, and the size past which it is settled; or None for another."""
    if isinstance(variable, Observed) and variable.keys is not None:
        if not all(type(key) is int for key in variable.keys):
            raise ExactboardError("A size is a whole number. For a formula, ask after(n)[k].")
        return variable.time, max(variable.keys, default=-1)  # type: ignore[return-value, type-var]
    if not (isinstance(variable, Operation) and variable.mark in _COMPARISONS):
        return None
    seen, limit = sorted(variable.parts, key=lambda part: isinstance(part, Ratio))
    if not (isinstance(seen, Observed) and seen.keys is None and isinstance(limit, Ratio)):
        raise ExactboardError(_WHAT_IS_ASKED)
    return seen.time, int(limit.floor())


def _comparisons(variable: RandomVariable) -> Iterable[tuple[sympy.Expr | int, int]]:
    if found := _compared(variable):
        yield found
    elif isinstance(variable, Operation):
        for part in variable.parts:
            yield from _comparisons(part)


def _at(variable: RandomVariable, time: sympy.Expr | int, size: int) -> RandomVariable:
    """Return what is left of a variable once one generation's size is known."""

    def observe(seen: Observed, size: int) -> Scalar:
        return Ratio(size if seen.keys is None else int(size in seen.keys))

    return next(iter(by_value(variable, time, [size], observe)))


def _beyond(variable: RandomVariable, time: sympy.Expr | int, size: int) -> RandomVariable:
    """Return a variable in which one generation's comparisons are as they are at some size."""
    if _compared(variable):
        return _at(variable, time, max(size, 0))
    if isinstance(variable, Operation):
        parts = [_beyond(part, time, size) for part in variable.parts]
        return ZERO if variable.mark == "*" and ZERO in parts else operation(variable.mark, parts)
    return variable


def _as_formula(
    variable: RandomVariable, sizes: Mapping[sympy.Expr | int, sympy.Symbol]
) -> sympy.Expr:
    if isinstance(variable, Observed):
        return sizes[variable.time]
    if isinstance(variable, Scalar):
        return expression(variable)
    if isinstance(variable, Undefined):
        raise ExactboardError(variable.reason)
    if not (isinstance(variable, Operation) and variable.mark in _OPERATORS):
        raise ExactboardError(_WHAT_IS_ASKED)
    parts = [_as_formula(part, sizes) for part in variable.parts]
    if variable.mark == "^" and not (parts[1].is_Integer and 0 <= parts[1] <= 20):
        raise ExactboardError(_WHAT_IS_ASKED)
    return reduce(_OPERATORS[variable.mark], parts)
