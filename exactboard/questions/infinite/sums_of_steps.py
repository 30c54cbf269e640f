"""The state after a general number of steps, in a walk whose steps are the same everywhere."""

from __future__ import annotations

from functools import reduce

import sympy

from exactboard.markov.infinite.facts import LEVEL, UndecidedError
from exactboard.markov.infinite.forms import normal
from exactboard.markov.infinite.rule import cut
from exactboard.markov.random_variables import Observed, Operation, RandomVariable, observations
from exactboard.numbers.scalars import ONE, Scalar, expression
from exactboard.questions.arguments import counting_symbol
from exactboard.questions.infinite.first_steps import OPERATORS
from exactboard.questions.infinite.reading import by_names
from exactboard.questions.infinite.solving import Solving

_MOST_DEGREE = 8
_X = sympy.Symbol("'state")


def at_general_time(
    case: Solving, variable: RandomVariable, condition: RandomVariable, *, is_variance: bool
) -> sympy.Expr:
    """Return the mean or the variance of a polynomial in X[n], or the probability of one state."""
    times, reading = {x.time for x in observations(variable)}, case.setting.reading
    if len(times) != 1 or condition != ONE or case.setting.conditions or len(case.start) > 1:
        raise _no_formula()
    time, steps = by_names(times.pop()), _steps(case)
    counting_symbol(time, [*reading.formula.symbols, reading.level.name])
    ((start, _),) = case.start
    if isinstance(variable, Observed) and len(variable.keys or ()) == 1 and not is_variance:
        return _binomial(steps, time, case.others[0].level - start)

    def mean(polynomial: sympy.Expr) -> sympy.Expr:
        # E[Xᵏ] is the kth derivative at 0 of e^(t·start)·M(t)ⁿ, whose logarithm is linear in n.
        if not polynomial.is_polynomial(_X) or sympy.degree(polynomial, _X) > _MOST_DEGREE:
            raise _no_formula()
        weights = sympy.Poly(polynomial, _X).all_coeffs()[::-1]
        own = [sum(x * size**k for size, x in steps.items()) for k in range(len(weights))]
        cumulants, moments = [sympy.S.Zero], [sympy.S.One]
        for k in range(1, len(weights)):
            lower = (sympy.binomial(k - 1, j - 1) * cumulants[j] * own[k - j] for j in range(1, k))
            cumulants.append(own[k] - sum(lower))
            whole = [0, start + time * cumulants[1], *(time * x for x in cumulants[2:])]
            moments.append(
                sum(
                    sympy.binomial(k - 1, j - 1) * whole[j] * moments[k - j]
                    for j in range(1, k + 1)
                )
            )
        return sympy.Add(*(c * x for c, x in zip(weights, moments, strict=True)))

    formula = _polynomial(variable).xreplace(case.facts.values)
    return normal(
        mean(formula**2) - mean(formula) ** 2 if is_variance else mean(formula), case.facts
    )


def _no_formula() -> UndecidedError:
    return UndecidedError(
        "A formula in the number of steps needs a walk on -oo..oo with the same steps everywhere, "
        "one start and no condition. It is for a polynomial in X[n], or with two sizes of step, "
        "for P(X[n] = k). Ask about a number of steps."
    )


def _steps(case: Solving) -> dict[sympy.Expr, sympy.Expr]:
    """Return the probability of each size of step."""
    rule = case.rule
    if (
        list(rule.moves) != [()]
        or rule.finished
        or (rule.first, rule.last) != (-sympy.oo, sympy.oo)
    ):
        raise _no_formula()
    (_, _, rows), *others = cut(rule.rows, rule.first, rule.last, case.facts)
    steps = {target.level - LEVEL: x for target, x in rows[()].items()}
    if others or any(size.free_symbols or x.has(LEVEL) for size, x in steps.items()):
        raise _no_formula()
    stay = normal(1 - sympy.Add(*steps.values()), case.facts)
    return steps | ({sympy.S.Zero: stay} if stay != 0 else {})


def _binomial(
    steps: dict[sympy.Expr, sympy.Expr], time: sympy.Expr, distance: sympy.Expr
) -> sympy.Expr:
    if len(steps) != 2:
        raise _no_formula()
    (short, q), (long, p) = sorted(steps.items())
    excess = sympy.expand(distance - time * short)
    count = excess / (long - short)
    chance = sympy.binomial(time, count) * p**count * q ** (time - count)
    whole = {x: sympy.Dummy(integer=True) for x in excess.free_symbols}
    remainder = sympy.Mod(excess.xreplace(whole), long - short)
    if remainder.is_number:
        return chance if remainder == 0 else sympy.S.Zero
    return sympy.Piecewise((chance, sympy.Eq(sympy.Mod(excess, long - short), 0)), (0, True))


def _polynomial(variable: RandomVariable) -> sympy.Expr:
    if isinstance(variable, Scalar):
        return by_names(expression(variable))
    if isinstance(variable, Observed) and variable.keys is None:
        return _X
    if not isinstance(variable, Operation) or variable.mark not in OPERATORS:
        raise _no_formula()
    return reduce(OPERATORS[variable.mark], map(_polynomial, variable.parts))
