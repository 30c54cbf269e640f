"""Events and random variables, read from the text between the brackets of `P`, `E` and `Var`."""

import re
import unicodedata
from collections.abc import Callable, Container, Hashable, Mapping
from dataclasses import dataclass

import sympy

from exactboard.errors import ExactboardError, UnknownKeyError, located, quoted
from exactboard.markov.random_variables import (
    Observed,
    Operation,
    RandomVariable,
    conjuncts,
    observations,
    operation,
)
from exactboard.models.model import Model
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ONE, Scalar, expression
from exactboard.questions.arguments import is_formula
from exactboard.questions.text.calls import (
    Arithmetic,
    Call,
    Expression,
    Items,
    Proposition,
    parts_of,
)

_STATE_AT = re.compile("[XY]_?([0-9]{1,600}|[kmnst])")
_FUNCTIONS = ("abs", "min", "max")
_LENGTHS = ("T", "length", "time_to", "return_time")
_OF_A_LENGTH = (
    "P, E and Var are about states, such as X3. Of a length, ask length.at_most(5), "
    "length.mean or length.variance."
)


@dataclass(frozen=True)
class EventReader:
    """Reads expressions about one chain.

    Attributes:
        value: Evaluates whatever has no state in it.
        states: The chain's states.
        symbols: The names of its symbols.
        stand_ins: Names that stand for a state, as N does in a chain by formula.
        keeps_times: Whether X[k + 2] given X[k] stays so, and doesn't become X2 given X0.
        letters: X for the state, and in a hidden chain Y for what is seen.
    """

    value: Callable[[Expression], object]
    states: Container[object]
    symbols: Container[str]
    stand_ins: Container[str] = ()
    keeps_times: bool = False
    letters: str = "X"

    def conditional(self, call: Call) -> tuple[RandomVariable, RandomVariable]:
        """Return what `P(...)`, `E(...)` or `Var(...)` is of, and its condition."""
        first, *given = call.arguments
        variable = self.event(first) if call.name == "P" else self.variable(first)
        condition = self.event(given[0]) if given else ONE
        return (variable, condition) if self.keeps_times else _from_time_0(variable, condition)

    def event(self, asked: Expression) -> RandomVariable:
        """Return the indicator of an event."""
        if not isinstance(asked, Proposition):
            raise ExactboardError(
                "A probability or a condition needs an event, such as X3 = 2. "
                "For an entry of the matrix P, ask matrix[0, 1]."
            )
        if asked.mark in ("and", "or", "not"):
            return operation(asked.mark, map(self.event, asked.operands))
        if self._is_random(asked):
            return self._comparison(asked.mark, *asked.operands)
        if any(map(self._is_length, asked.operands)):
            raise ExactboardError(_OF_A_LENGTH)
        raise ExactboardError(
            "A comparison needs the state at some time, such as X3. "
            "If the model has a symbol of that name, write X[3]. Y3 needs the rule emits."
        )

    def variable(self, asked: Expression) -> RandomVariable:
        """Return arithmetic on states. An event counts 1 where it holds, and 0 elsewhere."""
        if isinstance(asked, Proposition):
            return self.event(asked)
        if self._is_length(asked):
            raise ExactboardError(_OF_A_LENGTH)
        if not self._is_random(asked):
            return scalar(self.value(asked))
        if isinstance(asked, Arithmetic):
            return self._arithmetic(asked)
        if isinstance(asked, Call) and self._is_state(asked):
            return Observed(_checked_time(self._time(asked)), letter=_letter(asked))
        if isinstance(asked, Call) and asked.name in _FUNCTIONS and not asked.keywords:
            if asked.name == "abs" and len(asked.arguments) != 1:
                raise ExactboardError("abs takes one number. Write abs(X2 - X1), say.")
            if asked.arguments:
                return operation(asked.name, map(self.variable, asked.arguments))
        raise ExactboardError("States combine with + - * / ^, abs, min and max. Use only those.")

    def _comparison(self, mark: str, left: Expression, right: Expression) -> RandomVariable:
        if mark in ("=", "!=") and not self._is_random(left):
            left, right = right, left
        names_states = mark in ("=", "!=", "in") and not self._is_random(right)
        if names_states and isinstance(left, Call) and self._is_state(left):
            keys = self._key(right)
            if isinstance(keys, list) and mark != "in":
                raise ExactboardError(f"A state can't equal a list. Write X3 in {quoted(keys)}.")
            if type(keys) is tuple and mark == "in" and keys not in self.states:
                keys = list(keys)
            seen = _observed(self._time(left), keys)._replace(letter=_letter(left))
            return operation("not", [seen]) if mark == "!=" else seen
        first = self.variable(left)
        if mark == "in":
            items = right.items if isinstance(right, Items) else [right]
            return operation("or", (operation("=", [first, self.variable(x)]) for x in items))
        return operation(mark, [first, self.variable(right)])

    def _arithmetic(self, asked: Arithmetic) -> RandomVariable:
        first, *others = map(self.variable, asked.operands)
        if not others:
            return operation("*", [-ONE if asked.marks == "-" else ONE / 100, first])
        if asked.marks == "^":
            return operation("^", [first, *others])
        parts = [first]
        for mark, part in zip(asked.marks, others, strict=True):
            if mark == "-":
                part = operation("*", [-ONE, part])
            elif mark == "/":
                part = operation("/", [ONE, part])
            parts.append(part)
        return operation("+" if asked.marks[0] in "+-" else "*", parts)

    def _is_state(self, call: Call) -> bool:
        """Say whether a call is the state at some time: X3, X[3] or X(3)."""
        if _letter(call) not in list(self.letters):
            return False
        if call.is_bare:
            return bool(_suffix(call.name)) and call.name not in self.symbols
        if call.is_key:
            return call.of == Call(_letter(call))
        return call.name == _letter(call) and call.of is None and len(call.arguments) == 1

    def _is_length(self, asked: Expression) -> bool:
        name = asked.name if isinstance(asked, Call) else ""
        return name in _LENGTHS and name not in self.symbols

    def _is_random(self, asked: Expression) -> bool:
        if isinstance(asked, Call) and (asked.is_expectation or self._is_state(asked)):
            return not asked.is_expectation
        return any(map(self._is_random, parts_of(asked)))

    def _time(self, state: Call) -> object:
        if state.arguments:
            return self.value(state.arguments[0])
        suffix = _suffix(state.name)
        return int(suffix) if suffix.isdigit() else sympy.Symbol(suffix)

    def _key(self, asked: Expression) -> object:
        """Return a state, or a list of them. A name needs no quotes here."""
        if isinstance(asked, Items):
            keys = map(self._key, asked.items)
            return list(keys) if asked.kind == "list" else tuple(keys)
        if isinstance(asked, Call) and asked.is_bare:
            name = asked.name
            if name.casefold() not in ("true", "false") and name not in self.stand_ins:
                if name in self.symbols and name not in self.states:
                    raise UnknownKeyError(f"{name} is a symbol, and no state. Name a state.")
                return name
        return self.value(asked)


def _from_time_0(
    variable: RandomVariable, condition: RandomVariable
) -> tuple[RandomVariable, RandomVariable]:
    """Count times from one that has a symbol, if the state is given then and the rest are later."""
    times = [each.time for part in (variable, condition) for each in observations(part)]
    for event in conjuncts(condition):
        if isinstance(event, Observed) and len(event.keys or ()) == 1 and is_formula(event.time):
            gaps = (sympy.S(time - event.time) for time in times)
            if all(gap.is_number and gap >= 0 for gap in gaps):
                return _earlier(variable, event.time), _earlier(condition, event.time)
    return variable, condition


def _earlier(variable: RandomVariable, shift: sympy.Expr) -> RandomVariable:
    if isinstance(variable, Operation):
        return variable._replace(parts=tuple(_earlier(x, shift) for x in variable.parts))
    if isinstance(variable, Observed):
        return variable._replace(time=variable.time - shift)
    return variable


def named_values(model: Model) -> Mapping[str, Scalar]:
    """Return the names that a chain by formula gives values, which its questions may use too."""
    return model.values if getattr(model, "formula", None) else {}


def emitted(model: Model) -> list[Scalar]:
    """Return the probabilities of what is seen, whose symbols a question may use too."""
    return [x for row in model.emissions.rows.values() for x in row] if model.emissions else []


def event_of(states: object, purpose: str) -> RandomVariable:
    """Return the event that a mapping from times to states, or to lists of them, stands for."""
    if not isinstance(states, Mapping):
        raise ExactboardError(
            f"{purpose} needs a table of times and states, such as {{3: 2, 5: [2, 5]}}, "
            f"not {quoted(states)}."
        )
    return operation("and", (_observed(time, keys) for time, keys in states.items()))


def _observed(time: object, keys: object) -> Observed:
    """Return the event that the state at some time is one key, or is among a list of them."""
    several: tuple[Hashable, ...] = tuple(keys) if isinstance(keys, list | set | range) else (keys,)
    try:
        hash((time, several))
    except TypeError:
        raise ExactboardError(
            f"{quoted(time)} and {quoted(keys)} are no time and state. Give such as 3 and [2, 5]."
        ) from None
    return Observed(_checked_time(time), several)


def _checked_time(time: object) -> sympy.Expr | int:
    """Return a time as a number or a formula. Which are allowed depends on the chain."""
    with located("A time"):
        exact = time if isinstance(time, sympy.Expr) else expression(scalar(time))
    return int(exact) if exact.is_Integer else exact


def _letter(state: Call) -> str:
    """Return the letter that X3, X[3] or X(3) begins with."""
    named = state.of if state.is_key and isinstance(state.of, Call) else state
    return unicodedata.normalize("NFKC", named.name)[:1]


def _suffix(name: str) -> str:
    """Return the time in a name such as X3, X_3 or X₃."""
    found = _STATE_AT.fullmatch(unicodedata.normalize("NFKC", name))
    return found[1] if found else ""
