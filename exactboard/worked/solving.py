"""The working for `solve`, `argmax` and `argmin`, once that of their questions has been given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import sympy

from exactboard.numbers.algebraic import factors
from exactboard.numbers.real_roots import RealNumber, is_radical, norm, possible_zeros
from exactboard.numbers.regions import Region, is_finite
from exactboard.numbers.scalars import expression
from exactboard.questions.solving import Dependence, joined_up
from exactboard.questions.text.arithmetic import calculate, derivative
from exactboard.results.numbers import decimal
from exactboard.worked.pieces import (
    APART,
    Answer,
    Check,
    Equation,
    Goal,
    Piece,
    Step,
    Value,
    joined,
)

# So many probabilities, or roots, are written out.
_MOST_SHOWN = 8


def goal(name: str, dependence: Dependence, named: Sequence[Equation]) -> Goal:
    """Return the question in words, given what its parts are called."""
    unknown, asked = [Value(dependence.symbol)], joined("=", named)
    if not dependence.view.model.has_matrix:
        return Goal("First answer the question for a general {}.", (), [unknown])
    if name == "solve":
        return Goal("Find the values of {} for which {}.", (), [unknown, asked])
    word = "greatest" if name == "argmax" else "least"
    return Goal(f"Find the values of {{}} at which {{}} is {word}.", (), [unknown, asked])


def solving_steps(name: str, dependence: Dependence) -> Iterator[Step]:
    """Yield the steps from the formulas to the values of the symbol."""
    yield _allowed(dependence)
    if name == "solve":
        yield from _equation(dependence)
    else:
        yield from _optimum(dependence, 1 if name == "argmax" else -1)


def _allowed(dependence: Dependence) -> Step:
    """Return the step that finds the values for which the model is a chain."""
    noun = "rate" if dependence.view.model.time == "continuous" else "probability"
    found = dependence.weights
    signs: list[Equation] = [[Value(x), ">=", "0"] for x in found[:_MOST_SHOWN]]
    signs += [["..."]] * (len(found) > _MOST_SHOWN)
    ranges = joined("or", _ranges([x.region for x in dependence.pieces]))
    return Step(
        f"No {noun} can be negative, and the question must have an answer. That leaves these "
        "values of {}.",
        [joined(APART, signs), ranges] if signs else [ranges],
        [[Value(dependence.symbol)]],
    )


def _equation(dependence: Dependence) -> Iterator[Step]:
    symbol, solutions = dependence.symbol, dependence.solutions()
    for where, (left, right) in _stretches(dependence):
        line: Equation = [Value(left), "=", Value(right)]
        if not (is_finite(left) and is_finite(right) and (left - right).has(symbol)):
            yield Step("For {} the equation is false.", [line], [where])
            continue
        yield Step("For {} the equation is this.", [line], [where])
        yield from _zeros(calculate(left, "-", right), symbol, "Bring it all to one side.")
    for region, (left, right) in dependence.pieces:
        if region.is_point and not dependence.agrees(region, (left, right)):
            verdict = "differ" if region.value(left).compared(region.value(right)) else "are equal"
            yield Step(
                f"At {{}} the formula doesn't hold, so take the chain with that value. The two "
                f"sides are then {{}} and {{}}, which {verdict}.",
                names=[_is(symbol, region.lower), [Value(left)], [Value(right)]],
            )
    if not solutions:
        yield Answer("No allowed value satisfies the equation, so there is no solution.")
        return
    yield Answer(
        "Keep the allowed values that satisfy the equation.", [_is(symbol, x) for x in solutions]
    )
    checks = []
    for point in solutions:
        region = Region(symbol, point, point)
        formula = region.form(dependence.formulas[0])
        if point.scalar is not None and formula.has(symbol) and is_finite(formula):
            checks.append(
                [*_is(symbol, point), "=>", Value(formula), *_value(region.value(formula))]
            )
    if checks:
        yield Check("Check by substitution.", checks)


def _optimum(dependence: Dependence, direction: int) -> Iterator[Step]:
    symbol, word = dependence.symbol, "greatest" if direction > 0 else "least"
    for where, (function,) in _stretches(dependence):
        line: Equation = [*_applied("f", symbol), "=", Value(function)]
        if not (is_finite(function) and function.has(symbol)):
            yield Step("For {} the answer is constant.", [line], [where])
            continue
        slope = derivative(function, symbol, 1)
        yield Step(
            f"For {{}} the answer is $f$ below. Inside that range it can be {word} only where "
            "its derivative is 0.",
            [line, [*_applied("f'", symbol), "=", Value(slope)]],
            [where],
        )
        yield from _zeros(slope, symbol, "Set the derivative to 0.")
    candidates, lines = dependence.candidates, list[Equation]()
    taken = {x.region.lower: x.value for x in candidates if x.is_attained and x.region.is_point}
    for region, value, is_attained in candidates:
        if not is_attained and (region.lower not in taken or value.compared(taken[region.lower])):
            near: Equation = [Value(symbol), "->", _short(region.lower)]
            lines.append([*near, "=>", "f", "->", _short(value)])
        elif is_attained and region.is_point:
            lines.append(["f(", _short(region.lower), ")", *_value(value)])
    yield Step(
        "Compare the values at those zeros that are allowed, and at the ends of the range. Where "
        "a transition vanishes, take the value from the chain that is left.",
        lines,
    )
    yield Answer(f"So it is {word} here.", [_is(symbol, x) for x in dependence.optima(direction)])


def _zeros(function: sympy.Expr, symbol: sympy.Symbol, opening: str) -> Iterator[Step]:
    """Yield the steps from a function to the real numbers at which it may be 0."""
    parts = [expression(x) ** k for x, k in factors(norm(function))[1] if expression(x).has(symbol)]
    if not parts:
        yield Step(f"{opening} The numerator is a constant, and is never 0.")
        return
    has_roots = any(is_radical(x) and x.has(symbol) for x in function.atoms(sympy.Pow))
    sentence = f"{opening} Clear the denominators."
    if has_roots:
        sentence += " Remove the root signs by taking powers, which may add false roots."
    yield Step(sentence, [[Value(sympy.Mul(*parts)), "=", "0"]])
    if not (roots := possible_zeros(function, symbol)):
        yield Step("This has no real root.")
        return
    sentence = "Its real roots are these." if len(roots) > 1 else "It has one real root."
    if any(isinstance(x.written, sympy.CRootOf) for x in roots):
        sentence += " A root of a factor of degree 3 or more is given as a decimal."
    yield Step(sentence, [_is(symbol, x) for x in roots[:_MOST_SHOWN]])


def _stretches(dependence: Dependence) -> Iterator[tuple[Equation, Sequence[sympy.Expr]]]:
    """Yield the ranges in which the answers have one formula each, with those formulas."""
    intervals = (x for x in dependence.pieces if not x.region.is_point)
    for sides, run in groupby(intervals, lambda x: x.sides):
        yield joined("or", _ranges(joined_up([x.region for x in run]))), sides


def _ranges(regions: Sequence[Region]) -> Iterator[Equation]:
    """Yield each run of regions that has no gap, as an inequality."""
    runs: list[list[Region]] = []
    for each in regions:
        if runs and (last := runs[-1][-1]).upper is each.lower and last.is_point != each.is_point:
            runs[-1].append(each)
        else:
            runs.append([each])
    for first, last in ((run[0], run[-1]) for run in runs):
        if first.lower is last.upper:
            yield _is(first.symbol, first.lower)
        else:
            left, right = ("<=" if x.is_point else "<" for x in (first, last))
            yield [_short(first.lower), left, Value(first.symbol), right, _short(last.upper)]


def _applied(letter: str, symbol: sympy.Symbol) -> Equation:
    return [f"{letter}(", Value(symbol), ")"]


def _is(symbol: sympy.Symbol, point: RealNumber) -> Equation:
    return [Value(symbol), *_value(point)]


def _value(number: RealNumber) -> Equation:
    """Return the end of an equation: a number, with its decimal if it is irrational."""
    exact: Equation = [] if number.written.has(sympy.CRootOf) else ["=", Value(number.written)]
    is_plain = number.is_infinite or number.written.is_Rational
    return exact if is_plain else [*exact, "≈", str(decimal(number.formula, 6))]


def _short(number: RealNumber) -> Piece:
    if number.written.has(sympy.CRootOf):
        return str(decimal(number.formula, 6))
    return Value(number.written)
