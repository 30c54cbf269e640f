"""The lines of a chain by formula, read into plain data. Nothing is executed."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exactboard.errors import ExactboardError, located, quoted, suggestion
from exactboard.limits import remembered
from exactboard.models.dice.kinds import dice
from exactboard.numbers.grammar import (
    FUNCTIONS,
    KEYWORDS,
    Node,
    RuleParser,
    in_keyboard_characters,
    parse_formula,
)

SETTINGS = ("start", "time", "assume")
INFINITY, REST, ONE = Node("name", "oo"), Node("name", "rest"), Node("number", "1")
ALWAYS = Node("and")

_NAME = r"[^\W\d]\w*"
_HEAD = re.compile(rf"({_NAME})\s*(in\b|∈|~|[-+]=|:?=(?!=))")
_SEVERAL = re.compile(rf"(?<![^;]) *({_NAME}(?:, *{_NAME}){{1,20}})( +(?:in|∈) [^;#>]*+)(?!>)")
_LABEL = re.compile(r"\[([^\[\]]*)\]\s*")
# Brackets, and what separates statements outside them. Quotes hide both.
_MARKS = re.compile(r""""[^"]*"|'[^']*'|[(\[{}\]),;#]""")
_DICE = re.compile(r"\b[0-9]*[dD](?:[0-9]|%|F\b)")
_INFINITIES = ("oo", "inf", "infinity", "Inf", "Infinity")
_RESERVED = {*KEYWORDS, *FUNCTIONS, *_INFINITIES, "rest"}
_RULES = ("finished", "goal", "maximize", "minimize", "strategy", "states", "name", "emits")
_LAWS = {"Binomial": ("n", "p"), "Bernoulli": ("p",), "Uniform": ("first", "last")}
_LAW = re.compile(r"\b(Bin|Binomial|Bernoulli|Uniform|Poisson|Geometric) *\(")
# What a line that can't be read most likely has wrong, in words that the parser wouldn't find.
_SLIPS = {
    r"-->|=>|=<": "That is no sign of the notation. Write -> for a move, and <= or >= to compare.",
    r"// *[^\W\d]+ +[^\W\d]": "// divides. Begin a comment with #.",
    r"\.\.$": "The range has no last value. Give one, or oo.",
    r"^(?!.*(->|→))([\d.]|\w(?: +if\b|$))": (
        "That is no line of a chain, and a comma begins a new one. Put ':' before a probability, "
        "and a point in a decimal, as in i -> 0: 0.5."
    ),
}


class Line(NamedTuple):
    """A statement, with the number of the line that it is on. As text, it is a message's place."""

    number: int
    text: str

    def __str__(self) -> str:
        return f"Line {self.number}, {quoted(self.text)}"


class Definition(NamedTuple):
    """A name with its value, or a variable with its range or its list."""

    line: Line
    name: str
    value: Node


class Draw(NamedTuple):
    """A random value, drawn once in each step.

    | law | arguments |
    |---|---|
    | table | each value, followed by its probability |
    | binomial | the number of trials, and the probability of each |
    | uniform | the first and the last whole number |
    """

    line: Line
    name: str
    law: str
    arguments: tuple[Node, ...]


class Transition(NamedTuple):
    """A move to `target` from each state that passes `guard`. A `weight` of None is `rest`.

    `source` is the left side, which in a `Formula` is also a part of the guard.
    """

    line: Line
    label: str | None
    guard: Node
    target: tuple[Node, ...]
    weight: Node | None
    source: tuple[Node, ...]


class Event(NamedTuple):
    """An amount for each step from a state that passes `guard`, or for each unit of time there."""

    line: Line
    label: str | None
    guard: Node
    name: str
    amount: Node


@dataclass(frozen=True)
class Notation:
    """All the statements of a text, by kind."""

    variables: dict[str, Definition] = field(default_factory=dict)
    draws: dict[str, Draw] = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    settings: dict[str, Definition] = field(default_factory=dict)
    transitions: list[Transition] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    @cached_property
    def words(self) -> frozenset[str]:
        """The values of variables such as `place in {home, office}`."""
        lists = (x.value for x in self.variables.values() if x.value.kind == "list")
        members = {x.text for each in lists for x in each.parts if x.kind in ("name", "string")}
        return frozenset(members - {*self.definitions, *self.variables, *self.draws})

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names that can be given values: those that it defines, and its symbols."""
        others = {*self.variables, *self.draws, *self.words, *SETTINGS, *_RESERVED, "stationary"}
        return tuple(sorted({*self.definitions, *self.used} - others))

    @cached_property
    def used(self) -> set[str]:
        """The names that stand in its expressions."""
        trees = [x.value for x in (*self.variables.values(), *self.definitions.values())]
        trees += [x.value for x in self.settings.values() if x.name != "time"]
        trees += [x for draw in self.draws.values() for x in draw.arguments]
        trees += [x for event in self.events for x in (event.guard, event.amount)]
        for each in self.transitions:
            trees += [*each.source, *each.target, each.guard, each.weight or ONE]
        return names_in(trees)


def names_in(trees: Iterable[Node]) -> set[str]:
    """Return the names that stand in some expressions."""
    names, pending = set(), list(trees)
    while pending:
        tree = pending.pop()
        pending += tree.parts
        if tree.kind == "name":
            names.add(tree.text)
    return names


def read_expression(text: str) -> Node:
    """Read one expression or condition, such as a rule gives."""
    parser = RuleParser(in_keyboard_characters(text))
    tree = parser.events()
    parser.expect("end", "an operator or the end")
    return tree


def _read_notation(text: str) -> Notation:
    notation = Notation()
    for line in _statements(text):
        with located(str(line)):
            try:
                _add(notation, line)
            except ExactboardError as error:
                slip = next((x for mark, x in _SLIPS.items() if re.search(mark, line.text)), None)
                raise (ExactboardError(slip) if slip else error) from None
    if not notation.variables:
        names = (x.text for each in notation.transitions for x in each.source if x.kind == "name")
        name = next(names, "i")
        raise ExactboardError(
            f"No line declares a variable. Add one with its range, such as {name} in 0..5, "
            f"{name} in 0..N or {name} in 0..oo."
        )
    if not notation.transitions:
        name = next(iter(notation.variables))
        raise ExactboardError(f"No line is a transition. Add one such as {name} -> {name} + 1: p.")
    for name, each in notation.definitions.items():
        if name not in notation.used and (rule := _rule_meant(name, notation)):
            mend = f"Give the rule outside the formula, as with --set {rule}=..."
            if rule in SETTINGS:
                mend = f"For the rule, write {rule} = ..."
            raise ExactboardError(f"{each.line}: That would only define a name. {mend}")
    return notation


def _rule_meant(name: str, notation: Notation) -> str | None:
    """Return the rule that a name is, or nearly spells. X0 and i_0 are names for the start."""
    if re.fullmatch(rf"(?i)(x|{'|'.join(notation.variables)})_?0|init(ial)?(_?state)?", name):
        return "start"
    near = difflib.get_close_matches(name.lower(), (*SETTINGS, *_RULES), 1, 0.8)
    return near[0] if near else None


read_notation = remembered(_read_notation, most=16)


def _statements(text: str) -> Iterator[Line]:
    """Yield the statements. A comma separates two, unless it stands for `and` in a condition."""
    for number, line in enumerate(text.splitlines(), 1):
        found: list[str] = []
        for separator, piece in _pieces(_SEVERAL.sub(_one_by_one, line)):
            in_condition = separator == "," and re.search(r"\bif\b|^\s*assume\b", found[-1])
            if in_condition and not re.search(r"->|→|~|\+=|^\s*(start|time)\b", piece):
                found[-1] += f",{piece}"
            else:
                found.append(piece)
        yield from (Line(number, own) for each in found if (own := each.strip(" \t\xa0,")))


def _one_by_one(several: re.Match[str]) -> str:
    """Return `a, b in 0..3` as a statement for each variable."""
    return ";".join(name + several[2] for name in several[1].split(","))


def _pieces(line: str) -> Iterator[tuple[str, str]]:
    """Yield the parts of a line before any comment, each after the mark that separates it."""
    depth, start, separator = 0, 0, ";"
    for mark in _MARKS.finditer(f"{line}#"):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] in ";#" or (mark[0] == "," and depth <= 0):
            yield separator, line[start : mark.start()]
            depth, start, separator = 0, mark.end(), mark[0]
            if separator == "#":
                return


def _add(notation: Notation, line: Line) -> None:
    text, label = in_keyboard_characters(line.text), None
    if found := _LABEL.match(text):
        if not (label := found[1].strip()):
            raise ExactboardError("The label is empty. Name the option, as in [repair].")
        text = _after(found)
    head = _HEAD.match(text, len(text) - len(text.lstrip()))
    if (law := _LAW.search(text)) and not (head and head[2] == "~"):
        raise ExactboardError(
            f"{law[1]} is a draw, which has a line of its own, such as D ~ Binomial(3, p). Use its "
            "name here; or for the coefficient, write binomial(n, k)."
        )
    if head is None or (re.search("->|→", text) and head[2] != "~"):
        notation.transitions.append(_transition(line, label, text))
        return
    name, mark, rest = head[1], head[2], _after(head)
    if mark in ("+=", "-="):
        parser = RuleParser(rest)
        amount = parser.sum() if mark == "+=" else Node("negative", "", (parser.sum(),))
        notation.events.append(Event(line, label, _guard(parser), name, amount))
        return
    if label:
        raise ExactboardError("Only a transition or an event has a label. Take it out.")
    _require_new(notation, name, may_be_setting="=" in mark)
    if mark == "~":
        notation.draws[name] = read_draw(line, name, rest)
    elif "=" in mark:
        value = with_oo(read_expression(rest))
        is_setting = name in SETTINGS or (name == "name" and value.kind == "string")
        table = notation.settings if is_setting else notation.definitions
        table[name] = Definition(line, name, value)
    else:
        notation.variables[name] = Definition(line, name, _domain(rest))


def _after(match: re.Match[str]) -> str:
    """Return the text after a match, behind spaces that keep its characters' numbers."""
    return " " * match.end() + match.string[match.end() :]


def _require_new(notation: Notation, name: str, *, may_be_setting: bool) -> None:
    if name in _RESERVED or (name in SETTINGS and not may_be_setting):
        raise ExactboardError(f"{name} is a word of the notation. Choose another name.")
    if name in notation.variables and may_be_setting:
        raise ExactboardError(f"{name} is a variable. For its first value, write start = ...")
    for table in notation.variables, notation.draws, notation.definitions, notation.settings:
        if name in table:
            raise ExactboardError(
                f"{name} is given already, in {quoted(table[name].line.text)}. Keep one of the two."
            )


def _domain(text: str) -> Node:
    tree = read_expression(text) if ".." in text or "{" in text else ONE
    if tree.kind == "range":
        return tree._replace(parts=tuple(map(with_oo, tree.parts)))
    if tree.kind != "list":
        raise ExactboardError("That is no range. Write one such as 0..5, 0..oo or {home, office}.")
    return tree


def with_oo(end: Node) -> Node:
    """Return the end of a range, with one spelling for infinity."""
    if end.kind == "negative":
        return end._replace(parts=(with_oo(end.parts[0]),))
    return INFINITY if end.kind == "name" and end.text in _INFINITIES else end


def _transition(line: Line, label: str | None, text: str) -> Transition:
    if not re.search("->|→", text):
        if re.match(rf"\s*{_NAME}\s*[(\[][^=]*=", text):
            raise ExactboardError(
                "A name takes no argument. Write p = i/N, which holds at each i, and then use p."
            )
        raise ExactboardError(
            "That is no line of a chain. Write one such as i in 0..5, i -> i + 1: p if i < 5, "
            "D ~ d6, cost += 2*i or p = 1/2."
        )
    parser = RuleParser(text)
    source = parser.sum()
    parser.expect("->", "'->'")
    target = parser.sum()
    weight = parser.sum() if parser.take(":") else None
    guard = _guard(parser, "'if' or the end" if weight else "':' and a probability, or 'if'")
    weight = None if weight == REST else weight or ONE
    return Transition(line, label, guard, _coordinates(target), weight, _coordinates(source))


def _coordinates(state: Node) -> tuple[Node, ...]:
    return state.parts if state.kind == "tuple" else (state,)


def _guard(parser: RuleParser, wanted: str = "'if' or the end") -> Node:
    if not parser.take_word("if"):
        parser.expect("end", wanted)
        return ALWAYS
    guard = parser.events()
    if parser.take_word("else"):
        raise ExactboardError("A line has no else. Give the other case a line of its own.")
    if parser.take(":"):
        raise ExactboardError("The condition comes last. Write i -> i + 1: p if i < 5.")
    parser.expect("end", "an operator or the end")
    return guard


def read_draw(line: Line, name: str, text: str) -> Draw:
    """Read what follows the ~ of a draw."""
    if law := re.match(rf"\s*({_NAME})\s*(?=\()", text):
        return _named_draw(line, name, law[1], _coordinates(read_expression(_after(law))))
    if _DICE.search(text) and "{" not in text and ".." not in text:
        faces = dice(text.strip()).items()
        trees = (parse_formula(str(x)) for pair in faces for x in pair)
        return Draw(line, name, "table", tuple(trees))
    tree = read_expression(text)
    if tree.kind == "range":
        return Draw(line, name, "uniform", tree.parts)
    if tree.kind == "list":
        share = parse_formula(f"1/{len(tree.parts)}")
        return Draw(line, name, "table", tuple(x for each in tree.parts for x in (each, share)))
    if tree.kind != "mapping":
        raise ExactboardError(
            "That is no draw. Write one such as 2d4, 1..N, {0: 0.4, 1: 0.6} or Binomial(i, p)."
        )
    arguments = [x for pair in tree.parts for x in pair.parts]
    if arguments[-1] == REST:
        arguments[-1] = _left_by(arguments[1:-1:2])
    return Draw(line, name, "table", tuple(arguments))


def _named_draw(line: Line, name: str, written: str, arguments: tuple[Node, ...]) -> Draw:
    law = {"Bin": "Binomial"}.get(written.capitalize(), written.capitalize())
    if law in ("Poisson", "Geometric"):
        raise ExactboardError(
            f"{law} has infinitely many values, and a draw must have finitely many. Give a table "
            "whose last value stands for all the larger ones, as in {0: 1/2, 1: 1/4, 2: rest}."
        )
    if law not in _LAWS:
        raise ExactboardError(f"There is no draw {quoted(written)}. {suggestion(law, _LAWS)}")
    if len(arguments) != len(_LAWS[law]):
        raise ExactboardError(f"Its arguments don't fit. Write {law}({', '.join(_LAWS[law])}).")
    if law == "Bernoulli":
        return Draw(
            line, name, "table", (Node("number", "0"), _left_by(arguments), ONE, *arguments)
        )
    return Draw(line, name, law.lower(), arguments)


def _left_by(probabilities: Iterable[Node]) -> Node:
    """Return 1 minus some probabilities."""
    parts = ONE, *probabilities
    return Node("operations", "-" * (len(parts) - 1), parts) if len(parts) > 1 else ONE
