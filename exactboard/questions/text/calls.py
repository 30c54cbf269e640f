"""What a question in text asks, as plain data. Reading it builds no chain and answers nothing.

Text is parsed once, into an `Expression`. Nearly all of one is `Call`s, each of which is asked of
the one before: `by_roll.time_to(5).mean` is three. Code that must know what is asked puts the last
call in a `Query`, and compares its `form`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeAlias

import sympy

from exactboard.errors import ExactboardError, located, quoted
from exactboard.numbers.grammar import Node, parse_equation, parse_question
from exactboard.numbers.scalars import decimal_value, expression
from exactboard.questions.groupings import with_groupings_quoted

# The members of an analysis that give another analysis, of which a question is then asked.
VIEWS = ("by_roll", "starting_at", "given", "approximate", "jump_chain", "reversed", "lumped")
# The members whose first argument is itself a question, which they ask for several values.
OF_QUESTIONS = ("solve", "argmax", "argmin")
_EXPECTATIONS = ("P", "E", "Var")


class Call(NamedTuple):
    """A name with its arguments, asked `of` what stands before its dot, if anything does.

    | text | name | brackets | arguments |
    |---|---|---|---|
    | `mean`, or a symbol | `mean` | | |
    | `at_most(3)` | `at_most` | `()` | 3 |
    | the key of `visits[3]` | | `[]` | 3 |
    | `P(A \\| B)` | `P` | `()` | A and B |

    `keywords` names the last of the arguments.
    """

    name: str
    arguments: tuple[Expression, ...] = ()
    brackets: Literal["", "()", "[]"] = ""
    keywords: tuple[str, ...] = ()
    of: Expression | None = None

    @property
    def is_key(self) -> bool:
        """Whether it looks something up with square brackets."""
        return self.brackets == "[]"

    @property
    def is_bare(self) -> bool:
        """Whether it is a name alone, which may be a symbol."""
        return self.of is None and not self.brackets

    @property
    def is_expectation(self) -> bool:
        """Whether it is `P(...)`, `E(...)` or `Var(...)`, whose arguments are random variables."""
        return self.name in _EXPECTATIONS and bool(self.brackets)

    def bound(self, *parameters: str) -> tuple[Expression, ...] | None:
        """Return the arguments in the order of some parameters, or None if they don't fit."""
        unnamed = len(self.arguments) - len(self.keywords)
        names = [*parameters[:unnamed], *self.keywords]
        if len(self.arguments) != len(parameters) or set(names) != set(parameters):
            return None
        return tuple(self.arguments[names.index(each)] for each in parameters)


class Constant(NamedTuple):
    """A number, or text in quotes."""

    text: str
    is_number: bool = False

    @property
    def value(self) -> sympy.Expr | str:
        """The exact number, or the text."""
        return expression(decimal_value(self.text)) if self.is_number else self.text


class Arithmetic(NamedTuple):
    """Operands with a mark between each two, from left to right. One alone has `-` or `%`."""

    marks: str
    operands: tuple[Expression, ...]


class Items(NamedTuple):
    """A `list`, a `tuple`, or a `mapping`, whose items are tuples of a key and a value."""

    kind: str
    items: tuple[Expression, ...]


class Proposition(NamedTuple):
    """Within `P(...)` and its kin: a comparison such as `<=` or `in`, or `and`, `or` or `not`."""

    mark: str
    operands: tuple[Expression, ...]


Expression: TypeAlias = Call | Constant | Arithmetic | Items | Proposition


class Query(NamedTuple):
    """A chain of calls: its `views`, and then the question with the calls that follow it.

    >>> query = Query.of(read("by_roll.time_to(84).mean"))
    >>> [view.name for view in query.views], query.form
    (['by_roll'], 'time_to().mean')
    >>> query.question.arguments[0].value
    84
    """

    views: tuple[Call, ...]
    calls: tuple[Call, ...]

    @staticmethod
    def of(asked: Expression) -> Query:
        """Take an expression apart. One that doesn't begin with a name has no calls."""
        calls = chain_of(asked)
        if not calls or calls[0].of is not None:
            return Query((), ())
        views = []
        while calls and calls[0].name in VIEWS:
            views.append(calls.pop(0))
        # A group's name is a key of the table itself.
        if len(calls) > 2 and calls[-1].is_key and calls[-2].name == "by_group":
            calls[-2:] = [calls[-1]._replace(of=calls[-3])]
        return Query(tuple(views), tuple(calls))

    @property
    def form(self) -> str:
        """The calls without their arguments, as in `outcomes[]` or `race().rounds.at_most()`."""
        parts = (f".{x.name}{x.brackets}" if x.name else x.brackets for x in self.calls)
        return "".join(parts).removeprefix(".")

    @property
    def question(self) -> Call:
        """The first call after the views. It has no name if there is none."""
        return self.calls[0] if self.calls else Call("")

    @property
    def statistic(self) -> Call:
        """The last call, if it follows the question. Otherwise it has no name."""
        return self.calls[-1] if len(self.calls) > 1 else Call("")

    @property
    def key(self) -> Expression | None:
        """What stands in square brackets at the end."""
        return self.statistic.arguments[0] if self.statistic.is_key else None


def read(text: str) -> Expression:
    """Return what a question asks. Only its syntax is checked."""
    return _expression(parse_question(with_groupings_quoted(text)))


def unanswered(asked: object, purpose: str) -> Expression:
    """Return the first argument of one of `OF_QUESTIONS`, which is text or has been read."""
    if isinstance(asked, Constant) and not asked.is_number:
        asked = asked.text
    if isinstance(asked, str):
        parse = parse_equation if purpose == "solve" else parse_question
        return _expression(parse(with_groupings_quoted(asked)))
    if isinstance(asked, Call | Constant | Arithmetic | Items | Proposition):
        return asked
    example = "length.mean = 12" if purpose == "solve" else "length.mean"
    raise ExactboardError(
        f"{purpose} needs its question as text, as in {purpose}({example!r}, 'p')."
    )


@contextmanager
def parsed(text: str) -> Iterator[Expression]:
    """Read a question, and name it in any refusal from the block."""
    if not isinstance(text, str):
        raise ExactboardError(f"{quoted(text)} is no question. Give text, such as 'length.mean'.")
    with located(f"In {quoted(text)}"):
        yield read(text)


def chain_of(asked: Expression | None) -> list[Call]:
    """Return a call with those that it is asked of, from left to right."""
    return [*chain_of(asked.of), asked] if isinstance(asked, Call) else []


def parts_of(asked: Expression) -> tuple[Expression, ...]:
    """Return the expressions that one is made of."""
    if isinstance(asked, Call):
        return asked.arguments if asked.of is None else (asked.of, *asked.arguments)
    if isinstance(asked, Constant):
        return ()
    return asked.items if isinstance(asked, Items) else asked.operands


def without_view(asked: Expression, view: str) -> Expression:
    """Return an expression in which nothing is asked of a view that takes round brackets."""
    parts = tuple(without_view(part, view) for part in parts_of(asked))
    match asked:
        case Call(of=None):
            return asked._replace(arguments=parts)
        case Call():
            of: Expression | None = parts[0]
            if asked.name and isinstance(of, Call) and (of.name, of.brackets) == (view, "()"):
                of = of.of
            return asked._replace(of=of, arguments=parts[1:])
        case Items():
            return asked._replace(items=parts)
        case Arithmetic() | Proposition():
            return asked._replace(operands=parts)
    return asked


def _expression(node: Node) -> Expression:
    if node.kind == "call":
        return _call(*node.parts)
    parts = tuple(map(_expression, node.parts))
    match node.kind:
        case "name" | "attribute":
            return Call(node.text, of=parts[0] if parts else None)
        case "index":
            return Call("", parts[1:], "[]", of=parts[0])
        case "number" | "string":
            return Constant(node.text, is_number=node.kind == "number")
        case "operations" | "negative" | "percent":
            return Arithmetic({"negative": "-", "percent": "%"}.get(node.kind, node.text), parts)
        case "list" | "tuple" | "mapping":
            return Items(node.kind, parts)
    return Proposition(node.text or node.kind, parts)


def _call(head: Node, *given: Node) -> Call:
    if given and given[0].kind == "expectation":
        given = given[0].parts
    unnamed = [node for node in given if node.kind != "keyword"]
    named = {node.text: node.parts[0] for node in given if node.kind == "keyword"}
    arguments = tuple(map(_expression, [*unnamed, *named.values()]))
    called = _expression(head)
    if isinstance(called, Call) and not called.brackets:
        return Call(called.name, arguments, "()", tuple(named), called.of)
    return Call("", arguments, "()", tuple(named), called)
