"""A chain's lines with values put in for its names, and checked as far as no state is needed."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import sympy

from exactboard.errors import ExactboardError, LimitError, located, quoted
from exactboard.limits import in_force
from exactboard.models.formulas.columns import UndecidedError, Value
from exactboard.models.formulas.evaluation import NOWHERE, constant, holds
from exactboard.models.formulas.notation import (
    INFINITY,
    ONE,
    Definition,
    Draw,
    Event,
    Line,
    Notation,
    Transition,
    names_in,
    read_expression,
    with_oo,
)
from exactboard.numbers.grammar import EVENT_KINDS, MOST_NESTING, Node
from exactboard.numbers.reading import require_symbols, scalar
from exactboard.numbers.scalars import Ratio, Scalar, brief, expression, symbols_in

_MINUS_INFINITY = Node("negative", "", (INFINITY,))
_NO_BOUND = {"min": INFINITY, "max": _MINUS_INFINITY}
_OUT_OF_PLACE = {"tuple": "A tuple", "list": "A set", "mapping": "A table", "range": "A range"}


class Variable(NamedTuple):
    """A part of the state: one of some `members`, or a whole number from `first` to `last`.

    An end of None is infinite.
    """

    line: Line
    name: str
    first: Node | None = None
    last: Node | None = None
    members: tuple[int | str, ...] = ()

    @property
    def ends(self) -> tuple[Scalar | None, Scalar | None]:
        """The values of its first and its last, which may hold symbols."""
        first, last = (None if x is None else _number(x) for x in (self.first, self.last))
        return first, last

    @property
    def values(self) -> range | tuple[int | str, ...] | None:
        """All of its values, or None if they are infinitely many or depend on a symbol."""
        first, last = self.ends
        if isinstance(first, Ratio) and isinstance(last, Ratio):
            return range(int(first), int(last) + 1)
        return self.members or None


@dataclass(frozen=True)
class Formula:
    """A chain's rules, whose expressions hold only variables, draws, words and `symbols`.

    `values` has the names that stand for one number or formula in all states. `start` is what the
    text or a rule says, if anything.
    """

    notation: Notation
    variables: tuple[Variable, ...]
    draws: tuple[Draw, ...]
    transitions: tuple[Transition, ...]
    events: tuple[Event, ...]
    time: str
    assume: Node | None
    start: Node | None
    values: Mapping[str, Scalar]
    symbols: Mapping[str, sympy.Symbol]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The options' labels, in the order of their first lines."""
        return tuple(dict.fromkeys(x.label for x in self.transitions if x.label))

    @cached_property
    def event_names(self) -> tuple[str, ...]:
        """The events' names, in the order of their first lines."""
        return tuple(dict.fromkeys(x.name for x in self.events))

    @cached_property
    def size(self) -> int | None:
        """The number of states, or None if it is infinite or depends on a symbol."""
        size = 1
        for values in (each.values for each in self.variables):
            if values is None:
                return None
            size *= values.stop - values.start if isinstance(values, range) else len(values)
        return size

    def state(self, coordinates: tuple[Hashable, ...]) -> Hashable:
        """Return the state in which the variables have these values."""
        return coordinates if len(self.variables) > 1 else coordinates[0]

    def coordinates(self, state: Hashable) -> tuple[Hashable, ...]:
        """Return the variables' values in a state."""
        return state if isinstance(state, tuple) and len(self.variables) > 1 else (state,)


def formula_of(
    notation: Notation, values: Mapping[str, object], settings: Mapping[str, str]
) -> Formula:
    """Return the formula of some lines, with `values` and `settings` laid over their own."""
    names = _Names(notation, values)
    variables = tuple(map(names.variable, notation.variables.values()))
    own = {name: (str(x.line), x.value) for name, x in notation.settings.items()}
    for name, text in settings.items():
        with located(name):
            own[name] = name, read_expression(text)
    formula = Formula(
        notation,
        variables,
        tuple(map(names.draw, notation.draws.values())),
        tuple(map(names.transition, notation.transitions)),
        tuple(map(names.event, notation.events)),
        time=_time(*own["time"]) if "time" in own else "discrete",
        assume=names.assumption(*own["assume"]) if "assume" in own else None,
        start=names.start(*own["start"]) if "start" in own else None,
        values=dict(names.constants()),
        symbols={},
    )
    _require_usable(formula)
    symbols = {name: names.symbols.get(name, sympy.Symbol(name)) for name in sorted(names.free)}
    return replace(formula, symbols=symbols)


def plain(value: Value) -> Hashable:
    """Return a variable's value as a state holds it: a whole number as an int."""
    if isinstance(value, str):
        return value
    return int(value) if isinstance(value, Ratio) and value.q == 1 else expression(value)


def _number(tree: Node) -> Scalar:
    value = constant(tree)
    if isinstance(value, str):
        raise ExactboardError(f"{quoted(value)} is a word. Give a number.")
    return value


def _time(place: str, tree: Node) -> str:
    if tree.text not in ("discrete", "continuous", "jumps"):
        raise ExactboardError(f"{place}: Choose from 'discrete', 'continuous' and 'jumps'.")
    return tree.text


def _require_usable(formula: Formula) -> None:
    for each in formula.transitions:
        if formula.time != "discrete" and each.weight is None:
            raise ExactboardError(
                f"{each.line}: Rates have no sum to make up, so there is no rest. Drop this line, "
                "or give its rate."
            )
        if formula.time != "discrete" and each.label:
            raise ExactboardError(
                f"{each.line}: A model with choices takes discrete steps. Drop the labels, or time."
            )
    for event in formula.events:
        if event.label and event.label not in formula.labels:
            raise ExactboardError(
                f"{event.line}: No transition has the label {quoted(event.label)}. Add one, or "
                "mend its spelling."
            )


class _Names:
    """Puts each name's value in its place. `free` gathers the symbols that are left."""

    def __init__(self, notation: Notation, given: Mapping[str, object]) -> None:
        self.notation = notation
        self.trees = {name: (str(x.line), x.value) for name, x in notation.definitions.items()}
        self.symbols: dict[str, sympy.Symbol] = {}
        for name, value in given.items():
            with located(name):
                self.trees[name] = name, self._tree_of(value)
        known = {*notation.parameters, *names_in(self.trees[name][1] for name in given)}
        require_symbols(dict.fromkeys(given, Ratio(0)), dict.fromkeys(sorted(known)))
        self.changing = {*notation.variables, *notation.draws}
        self.free: set[str] = set()
        self._terms = 0

    def _tree_of(self, value: object) -> Node:
        if isinstance(value, str) and "\\" not in value:
            return with_oo(read_expression(value))
        if isinstance(value, float | sympy.Expr) and value == math.inf:
            return INFINITY
        number = scalar(value)
        self.symbols |= symbols_in([number])
        return read_expression(str(number))

    def constants(self) -> Iterator[tuple[str, Scalar]]:
        """Yield the names that have the same value in all states."""
        for name, (place, _) in self.trees.items():
            with located(place):
                tree = self.value(Node("name", name), may_be_infinite=True)
                if not names_in([tree]) & {*self.changing, "oo"}:
                    # A power such as 2^N has a value only once N has.
                    with suppress(UndecidedError):
                        if not isinstance(value := constant(tree), str):
                            yield name, value

    def value(self, tree: Node, *, may_be_infinite: bool = False) -> Node:
        """Return an expression with the values in it. A condition is made the number 1 or 0."""
        self._terms = 0
        found = self._replaced(tree, (), 0)
        if not (may_be_infinite and found in (INFINITY, _MINUS_INFINITY)):
            _require_shape(found)
        return Node("operations", "*", (ONE, found)) if found.kind in EVENT_KINDS else found

    def _replaced(self, tree: Node, within: tuple[str, ...], depth: int) -> Node:
        self._terms += 1
        if self._terms > in_force().terms:
            raise in_force().refusal("terms", "With its names' values, the expression is too long")
        if depth > 2 * MOST_NESTING:
            raise LimitError("With its names' values, the expression is too deep. Simplify it.")
        if tree.kind != "name":
            parts = tuple(self._replaced(x, within, depth + 1) for x in tree.parts)
            if tree.kind == "function" and tree.text in _NO_BOUND:
                # With N = oo, min(i + 1, N) is i + 1.
                parts = tuple(x for x in parts if x != _NO_BOUND[tree.text]) or parts
            return tree._replace(parts=parts)
        if (name := tree.text) in within:
            raise ExactboardError(f"{name} is defined by itself. Give it a number.")
        if name in self.trees:
            return self._replaced(self.trees[name][1], (*within, name), depth + 1)
        if name in self.notation.words:
            return Node("string", name)
        if name not in self.changing and name not in ("oo", "rest"):
            scalar(name)  # It refuses a name such as exp or nan.
            self.free.add(name)
        return tree

    def condition(self, tree: Node) -> Node:
        """Return a condition with the values in it."""
        self._terms = 0
        return checked_condition(self._replaced(tree, (), 0))

    def fixed(self, tree: Node, *, may_be_infinite: bool = False) -> Node:
        """Return an expression that must be the same in all states."""
        found = self.value(tree, may_be_infinite=may_be_infinite)
        if changing := names_in([found]) & self.changing:
            raise ExactboardError(
                f"It can't depend on {min(changing)}, which changes in play. Give a fixed value, "
                "and put any condition after the transitions' `if`."
            )
        return found

    def variable(self, declared: Definition) -> Variable:
        line, name, domain = declared
        with located(str(line)):
            if domain.kind == "list":
                members = [plain(constant(self.fixed(x))) for x in domain.parts]
                return Variable(line, name, members=_checked_members(members))
            first, last = (self.fixed(x, may_be_infinite=True) for x in domain.parts)
            if first == INFINITY or last == _MINUS_INFINITY:
                raise ExactboardError("The range is empty. Put its lower end first.")
            ends = (None if x in (INFINITY, _MINUS_INFINITY) else x for x in (first, last))
            variable = Variable(line, name, next(ends), next(ends))
            for end in variable.ends:
                if isinstance(end, Ratio) and end.q != 1:
                    raise ExactboardError(f"It has an end at {brief(end)}. Give whole numbers.")
            if variable.values == range(0):
                raise ExactboardError("The range is empty. Put its lower end first.")
            return variable

    def draw(self, draw: Draw) -> Draw:
        with located(str(draw.line)):
            arguments = tuple(map(self.value, draw.arguments))
            draws = list(self.notation.draws)
            if later := names_in(arguments).intersection(draws[draws.index(draw.name) :]):
                raise ExactboardError(f"{min(later)} isn't drawn yet. Put its line first.")
            return draw._replace(arguments=arguments)

    def transition(self, each: Transition) -> Transition:
        with located(str(each.line)):
            each = self._with_every_variable(each)
            source, target = self.state(each.source, "left"), self.state(each.target, "right")
            guard = Node("and", "", (*self._fitting(source), self.condition(each.guard)))
            weight = each.weight and self.value(each.weight)
        return each._replace(guard=guard, target=target, weight=weight, source=source)

    def _with_every_variable(self, each: Transition) -> Transition:
        """Return a line that names only some variables as one that leaves the others alone."""
        own = tuple(Node("name", name) for name in self.notation.variables)
        changed = dict(zip(each.source, each.target, strict=False))
        if len(each.source) == len(each.target) == len(changed) and changed.keys() < set(own):
            return each._replace(source=own, target=tuple(changed.get(x, x) for x in own))
        known = {*self.trees, *self.changing, *self.notation.words}
        known |= names_in(x.value for x in self.notation.variables.values())
        for part, variable in zip(each.source, own, strict=False):
            is_free = part.kind == "name" and part.text not in known
            if is_free and part.text in names_in(each.target):
                raise ExactboardError(
                    f"{part.text} is no variable. Write {variable.text} there, as it was declared."
                )
        return each

    def state(self, side: tuple[Node, ...], which: str) -> tuple[Node, ...]:
        names = list(self.notation.variables)
        if len(side) != len(names):
            whole = f"({', '.join(names)})" if len(names) > 1 else names[0]
            raise ExactboardError(
                f"A state is {whole}, but the {which} side has {len(side)} "
                f"{'part' if len(side) == 1 else 'parts'}. Give one for each variable."
            )
        return tuple(map(self.value, side))

    def _fitting(self, source: tuple[Node, ...]) -> Iterator[Node]:
        """Yield the conditions for a state to fit a left side."""
        own = [Node("name", name) for name in self.notation.variables]
        free = {x.text for x, variable in zip(source, own, strict=True) if x == variable}
        for part, variable in zip(source, own, strict=True):
            if part == variable:
                continue
            domain = self.notation.variables[variable.text].value
            if part.kind == "string" and part.text not in (x.text for x in domain.parts):
                raise ExactboardError(
                    f"{variable.text} can't be {part.text}. Give the variables in the order of "
                    "their declarations."
                )
            if names_in([part]) & self.changing - free:
                raise ExactboardError(
                    f"On the left, the place of {variable.text} holds another expression of the "
                    f"state. Put {variable.text} or a fixed value there, and the rest after `if`."
                )
            yield Node("comparison", "=", (variable, part))

    def event(self, event: Event) -> Event:
        with located(str(event.line)):
            if event.name in self.changing:
                raise ExactboardError(
                    f"{event.name} is no event. To change a variable, write a transition with ->."
                )
            return event._replace(
                guard=self.condition(event.guard), amount=self.value(event.amount)
            )

    def assumption(self, place: str, tree: Node) -> Node:
        with located(place):
            found = self.condition(tree)
            if not names_in([found]) & self.changing:
                with suppress(UndecidedError):
                    if not holds(found, NOWHERE)[0]:
                        raise ExactboardError("The values make it false. Change them, or drop it.")
            return found

    def start(self, place: str, tree: Node) -> Node | None:
        def state(part: Node) -> Node:
            parts = part.parts if part.kind == "tuple" else (part,)
            return Node("tuple", "", tuple(map(self.fixed, parts)))

        if tree.text == "stationary" and "stationary" not in self.notation.words:
            return None
        with located(place):
            pairs = [x.parts for x in tree.parts] if tree.kind == "mapping" else [(tree, ONE)]
            parts = (Node("pair", "", (state(key), self.fixed(x))) for key, x in pairs)
            return Node("mapping", "", tuple(parts))


def _checked_members(members: list[Hashable]) -> tuple[int | str, ...]:
    found: dict[int | str, None] = {}
    for member in members:
        if not isinstance(member, int | str):
            raise ExactboardError(
                f"{member} can't be a value. Give whole numbers, or words, with quotes round a "
                "name of several."
            )
        if member in found:
            raise ExactboardError(f"{quoted(member)} is listed twice. Keep one.")
        found[member] = None
    return tuple(found)


def checked_condition(tree: Node) -> Node:
    """Return a condition, or refuse what is none."""
    _require_shape(Node("and", "", (tree,)))
    return tree


def _require_shape(tree: Node) -> None:
    """Refuse what can't stand in an expression, and a number where a condition belongs."""
    parts = tree.parts
    if tree.kind in _OUT_OF_PLACE:
        raise ExactboardError(f"{_OUT_OF_PLACE[tree.kind]} can't stand there. Give one value.")
    if tree.kind == "name" and tree.text in ("oo", "rest"):
        place = "at the end of a range" if tree == INFINITY else "as a whole probability"
        raise ExactboardError(f"{tree.text} can stand only {place}. Give a number here.")
    if tree.kind in ("and", "or", "not") and any(x.kind not in EVENT_KINDS for x in parts):
        raise ExactboardError(
            "A condition must compare. Write one such as i > 0, i in {1, 2} or i % 2 = 0."
        )
    if tree.kind == "comparison" and tree.text == "in":
        if parts[1].kind not in ("list", "range"):
            raise ExactboardError("After `in` comes a set or a range. Write {1, 3} or 1..3.")
        parts = parts[0], *parts[1].parts
    for part in parts:
        if not (tree.kind == "comparison" and part in (INFINITY, _MINUS_INFINITY)):
            _require_shape(part)
