"""Questions about the first steps, where a state is a formula or an ending is given."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import reduce

import sympy

from exactboard.errors import ExactboardError
from exactboard.markov.infinite.facts import NoAnswerError
from exactboard.markov.infinite.rule import SIGNS, Span, State
from exactboard.markov.infinite.steps import Path, is_among, paths
from exactboard.markov.infinite.walk import NEVER_GIVEN
from exactboard.markov.random_variables import (
    Observed,
    Operation,
    RandomVariable,
    conjuncts,
    observations,
)
from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ONE, ZERO, Scalar, expression
from exactboard.questions.arguments import whole_number
from exactboard.questions.infinite.solving import Setting, Solving

_FUNCTIONS = {"abs": sympy.Abs, "min": sympy.Min, "max": sympy.Max}
OPERATORS = {"+": operator.add, "*": operator.mul, "/": operator.truediv, "^": operator.pow}


def fixed_start(variable: RandomVariable, condition: RandomVariable) -> Hashable:
    """Return the state that a condition fixes at the earliest time named, or None."""
    first = times_in(variable, condition)[0]
    events = (x for x in conjuncts(condition) if isinstance(x, Observed) and x.time == first)
    return next((x.keys[0] for x in events if x.keys and not x.keys[1:]), None)


def assumed_in_range(setting: Setting, keys: Iterable[Hashable]) -> list[Hashable]:
    """Return the keys of an event that are taken to be in range. From i, i + 1 needn't be."""
    reading, own = setting.reading, {x for each in setting.start for x in each.level.free_symbols}

    def follows_start(state: State) -> bool:
        return state not in setting.start and bool(own) and own >= state.level.free_symbols > set()

    return [key for key in keys if not follows_start(reading.state(key))]


def times_in(*variables: RandomVariable) -> list[int]:
    """Return the times that some variables name, in order."""
    seen = (x.time for variable in variables for x in observations(variable))
    return sorted({whole_number(x, "With such a chain, a time", 0) for x in seen}) or [0]


def expectation(
    case: Solving, variable: RandomVariable, condition: RandomVariable, *, is_variance: bool
) -> Number:
    """Return a variable's mean or variance on a condition. A state that it fixes is the start."""
    times = times_in(variable, condition)
    origin = 0 if fixed_start(variable, condition) is None else times[0]

    def value(of: RandomVariable, path: Path) -> sympy.Expr:
        return _value(of, dict(zip(times, path, strict=True)), case)

    found = paths(case.rule, case.field, case.start, [x - origin for x in times])
    kept = {path: x for path, x in found.items() if value(condition, path) != 0}
    mean = _mean(case, kept, lambda path: value(variable, path))
    if is_variance:
        return _mean(case, kept, lambda path: value(variable, path) ** 2) - mean * mean
    return mean


def passage(case: Solving, targets: Collection[State], steps: int, earliest: int = 0) -> Number:
    """Return the probability of being at a target at some time from the earliest to a last."""
    if steps < earliest:
        return ZERO
    found = paths(
        case.rule, case.field, case.start, [steps], lambda k: targets if k >= earliest else ()
    )
    return _mean(case, found, lambda path: sympy.S(int(is_among(path[-1], targets, case.field))))


def _mean(
    case: Solving, found: Mapping[Path, Scalar], value: Callable[[Path], sympy.Expr]
) -> Number:
    """Return a mean over paths, each weighted by the probability of any ending that is given."""
    weights: dict[Path, Number] = dict(found)
    if (h := None if case.given is None else case.walk.harmonic(case.given)) is not None:
        walk = case.walk
        later = {path: walk.weight(h, {path[-1]: ONE}) for path in found}
        weights = {path: found[path] * x for path, x in later.items() if x is not ZERO}
    if not weights:
        never = "The condition has probability 0, so nothing can be given it. Change it."
        raise NoAnswerError(NEVER_GIVEN if found else never)
    values = {path: case.field.scalar(value(path)) for path in weights}
    return sum((x * values[path] for path, x in weights.items() if values[path]), ZERO) / sum(
        weights.values()
    )


def _value(variable: RandomVariable, path: Mapping[int, State], case: Solving) -> sympy.Expr:
    if isinstance(variable, Observed):
        state = path[int(variable.time)]
        if variable.keys is not None:
            named = [*map(case.state, case.setting.reading.states(variable.keys))]
            return sympy.S(int(is_among(state, named, case.field)))
        if state.phase:
            raise ExactboardError("The state is a tuple, which is not a number. Use =, != or in.")
        return state.level
    if not isinstance(variable, Operation):
        assert isinstance(variable, Scalar)
        return expression(variable).xreplace(case.facts.values)
    mark, parts = variable.mark, [_value(x, path, case) for x in variable.parts]
    span = Span.of(sympy.S.Zero, sympy.S.Zero, case.facts)
    if mark in OPERATORS:
        if (result := reduce(OPERATORS[mark], parts)).has(sympy.zoo, sympy.nan):
            raise NoAnswerError("On a path that can happen, it divides by zero.")
        return result
    if mark in _FUNCTIONS:
        return span.value(_FUNCTIONS[mark](*parts))
    if mark in ("and", "or", "not"):
        return sympy.S(int(all(parts) if mark == "and" else any(parts) == (mark == "or")))
    return sympy.S(int(span.has_sign(parts[0] - parts[1], SIGNS["==" if mark == "=" else mark])))
