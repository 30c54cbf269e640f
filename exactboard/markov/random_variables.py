"""Functions of a chain's states at several times, and their expectations in one forward pass.

The pass puts each time's state into the function and simplifies what is left. Paths that leave the
same function are merged, so a conjunction of any length keeps a single vector. An event is its
indicator, with the values 0 and 1.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, TypeAlias, TypeGuard

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.limits import in_force
from exactboard.linalg.vectors import Vector, dot, ones
from exactboard.numbers.reading import combined
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Scalar,
    as_ratio,
    require_no_symbols,
    sign,
    symbols_in,
    total,
)

# A number of steps, or a time in continuous time. It may be a formula in a symbol.
Time: TypeAlias = "sympy.Expr | int"

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NEUTRAL = {"+": ZERO, "*": ONE, "and": ONE, "or": ZERO}


class Observed(NamedTuple):
    """The state at one time or, given `keys`, the event that it is one of them.

    With the `letter` Y, it is what a hidden chain lets be seen then.
    """

    time: Time
    keys: tuple[Hashable, ...] | None = None
    letter: str = "X"


class Operation(NamedTuple):
    """An operator, a function or a connective, applied to random variables.

    `when` has an event and a random variable, and is 0 outside the event.
    """

    mark: str
    parts: tuple[RandomVariable, ...]


@dataclass(frozen=True)
class Named:
    """A state that isn't a number."""

    state: Hashable


@dataclass(frozen=True)
class Undefined:
    """The result of arithmetic that has none. It is refused only on a path that can happen."""

    reason: str


RandomVariable: TypeAlias = Observed | Operation | Named | Undefined | Scalar
Observe: TypeAlias = Callable[[Observed, int], RandomVariable]


def expectation_by_time(
    variable: RandomVariable,
    start: Vector,
    times: Sequence[Time],
    advance: Callable[[Vector, Time], Vector],
    observe: Observe,
) -> Iterator[Scalar]:
    """Yield the terms of an expectation: at each time, that of the paths whose value is known.

    Args:
        variable: The random variable.
        start: The distribution before the first step.
        times: The time of `start`, and then every time that is observed, in order.
        advance: Gives a row vector after some more steps.
        observe: Gives an observation's value on a node.
    """
    pending: dict[RandomVariable, Vector] = {variable: start}
    work = 0
    for before, time in pairwise(times):
        following: dict[RandomVariable, dict[int, Scalar]] = {}
        settled = []
        for function, earlier in pending.items():
            vector, weights = advance(earlier, time - before), dict[int, Scalar]()
            for reduced, nodes in cases(function, time, vector, observe).items():
                for factor, term in _linear_terms(reduced):
                    if term == ONE:
                        _add(weights, factor, ones(nodes))
                    elif masses := {node: x for node in nodes if (x := vector[node])}:
                        size, signed = _with_sign_inside(factor, _defined(term))
                        _add(following.setdefault(signed, {}), size, masses)
            settled.append(dot(weights, vector))
            if len(pending) > 2:
                work += len(vector)
            if work > in_force().steps:
                raise in_force().refusal("steps", "This has too many cases to keep apart")
        yield total(settled)
        pending = dict(following)


def observations(variable: RandomVariable) -> Iterator[Observed]:
    """Yield the observations in a random variable, from left to right."""
    if isinstance(variable, Observed):
        yield variable
    elif isinstance(variable, Operation):
        for part in variable.parts:
            yield from observations(part)


def conjuncts(event: RandomVariable) -> tuple[RandomVariable, ...]:
    """Return the events that must all hold for this one to."""
    if isinstance(event, Operation) and event.mark == "and":
        return event.parts
    return () if event == ONE else (event,)


def operation(mark: str, parts: Iterable[RandomVariable]) -> RandomVariable:
    """Return an operation on some random variables, worked out as far as their values allow."""
    given = list(parts)
    if mark == "when":
        event, value = given
        if not _is_random(event):
            return value if event == ONE else event
        return value if value == ZERO else Operation(mark, (event, value))
    if mark not in _NEUTRAL:
        return Operation(mark, tuple(given)) if any(map(_is_random, given)) else _value(mark, given)
    given = [x for part in given for x in (part.parts if _is(part, mark) else [part])]
    random, neutral = [*filter(_is_random, given)], _NEUTRAL[mark]
    known = _value(mark, [neutral, *(x for x in given if not _is_random(x))])
    if not random or (mark in ("and", "or") and known == 1 - neutral):
        return known
    operands = random if known == neutral else [known, *random]
    return Operation(mark, tuple(operands)) if len(operands) > 1 else operands[0]


def _substituted(
    variable: RandomVariable, values: Mapping[Observed, RandomVariable]
) -> RandomVariable:
    """Return what is left of a random variable once some observations are known."""
    if isinstance(variable, Operation):
        return operation(variable.mark, (_substituted(part, values) for part in variable.parts))
    return values.get(variable, variable) if isinstance(variable, Observed) else variable


def cases(
    variable: RandomVariable, time: Time, nodes: Iterable[int], observe: Observe
) -> dict[RandomVariable, list[int]]:
    """Group some nodes by what a random variable becomes if the chain is there at one time."""
    seen = list(dict.fromkeys(x for x in observations(variable) if x.time == time))
    alike: dict[tuple[RandomVariable, ...], list[int]] = {}
    for node in nodes:
        alike.setdefault(tuple([observe(each, node) for each in seen]), []).append(node)
    found: dict[RandomVariable, list[int]] = {}
    for values, members in alike.items():
        reduced = _substituted(variable, dict(zip(seen, values, strict=True)))
        found.setdefault(reduced, []).extend(members)
    return found


def _add(vector: dict[int, Scalar], factor: Scalar, other: Vector) -> None:
    for node, x in other.items():
        vector[node] = vector.get(node, ZERO) + factor * x


def _linear_terms(variable: RandomVariable) -> list[tuple[Scalar, RandomVariable]]:
    """Write a variable as a sum of constants times terms, so that more paths can be merged."""
    if isinstance(variable, Scalar):
        return [(variable, ONE)] if variable else []
    if _is(variable, "when"):
        event, value = variable.parts
        return [(x, operation("when", [event, term])) for x, term in _linear_terms(value)]
    if _is(variable, "+") or _is(variable, "*"):
        constant, *others = variable.parts
        if not isinstance(constant, Scalar):
            return [(ONE, variable)]
        terms = _linear_terms(operation(variable.mark, others))
        if variable.mark == "+":
            return [(constant, ONE), *terms]
        return [(constant * x, term) for x, term in terms]
    return [(ONE, variable)]


def _with_sign_inside(factor: Scalar, term: RandomVariable) -> tuple[Scalar, RandomVariable]:
    """Rewrite factor·term so that the factor is positive.

    Paths whose weights are 0 or cancel must still be followed, as they may divide by zero later.
    """
    if sign(factor) == 1:
        return factor, term
    size = -factor if sign(factor) == -1 else ONE
    return size, operation("*", [factor / size, term])


def _defined(variable: RandomVariable) -> RandomVariable:
    """Return a term that is still random. Refuse one whose value is known, and is no number."""
    if not _is_random(variable):
        undefined = _value("+", [variable, ZERO])
        assert isinstance(undefined, Undefined)
        raise ExactboardError(undefined.reason)
    return variable


def _is_random(variable: RandomVariable) -> bool:
    return isinstance(variable, Observed | Operation)


def _is(variable: RandomVariable, mark: str) -> TypeGuard[Operation]:
    return isinstance(variable, Operation) and variable.mark == mark


def _value(mark: str, values: list[RandomVariable]) -> RandomVariable:
    """Return an operation's result on known values."""
    if mark in ("and", "or") and (deciding := 1 - _NEUTRAL[mark]) in values:
        return deciding
    for value in values:
        if isinstance(value, Undefined):
            return value
        if isinstance(value, Named) and mark not in ("=", "!="):
            return Undefined(
                f"The state can be {quoted(value.state)}, which is not a number. "
                "Use =, != or in, or give a condition that rules it out."
            )
    if mark in ("and", "or", "not"):
        return (ZERO if values[0] else ONE) if mark == "not" else _NEUTRAL[mark]
    if mark in ("=", "!="):
        return ONE if (values[0] == values[1]) == (mark == "=") else ZERO
    return _arithmetic(mark, [value for value in values if isinstance(value, Scalar)])


def _arithmetic(mark: str, values: list[Scalar]) -> RandomVariable:
    if mark in (*_ORDERINGS, "abs", "min", "max"):
        require_no_symbols(symbols_in(values), "An ordering")
        numbers = list(map(as_ratio, values))
        if mark in _ORDERINGS:
            return ONE if _ORDERINGS[mark](*numbers) else ZERO
        if mark == "abs":
            return abs(numbers[0])
        return min(numbers) if mark == "min" else max(numbers)
    try:
        return reduce(lambda left, right: combined(left, mark, right), values)
    except LimitError:
        raise
    except ExactboardError as error:
        return Undefined(f"On a path that can happen: {error}")
