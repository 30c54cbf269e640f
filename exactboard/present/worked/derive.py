"""From a question to its worked solution."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import sympy

from exactboard.analysis.analysis import as_analysis
from exactboard.analysis.formulas import is_formula
from exactboard.analysis.outcomes import targets
from exactboard.analysis.questions import Parts, parsed
from exactboard.boards.fields import choice
from exactboard.errors import ExactboardError, located
from exactboard.notation.numbers import decimal, is_whole_decimal, text
from exactboard.notation.table import Table
from exactboard.present.worked import absorption, evolution, shares
from exactboard.present.worked.board import MOST_STATES, Board
from exactboard.present.worked.classes import classes
from exactboard.present.worked.eigenvalues import in_closed_form
from exactboard.present.worked.pieces import Equation, Piece, Step, Value, Variable
from exactboard.present.worked.plain import as_text
from exactboard.present.worked.typeset import as_latex, as_markdown

_FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}
_TABLES = ("outcomes", "visits", "stationary", "long_run", "after()")
_TOPICS = (
    "length.mean, length.variance, outcomes, visits, fundamental, time_to(...).mean, stationary, "
    "long_run, after(n), classes and sequence(...)"
)


class Working(str):
    """A worked solution's text. A prompt shows it as it is, and a notebook typesets it."""

    _markdown: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return self._markdown


def derive(model: Any, question: str, format: str = "text") -> Working:
    """Return a worked solution as `text`, as `markdown`, or as a `latex` document.

    >>> "t[0] = 1 + (5/6) * 6 = 6" in derive([["5/6", "1/6"], [0, 1]], "length.mean")
    True
    """
    with located("format"):
        write = _FORMATS[choice(format, _FORMATS)]
    analysis = as_analysis(model)
    with parsed(question) as tree:
        answer, parts = analysis._interpreter.value(tree), analysis._interpreter.parts(tree)
        steps = [*_view(parts), *_steps(parts)]
        # The answer comes last but for the check.
        place = len(steps) - steps[-1].sentence.startswith("Check")
        steps[place:place] = _answer(answer)
    steps = [replace(step, equations=[*map(_hedged, step.equations)]) for step in steps]
    title = f"{analysis._compiler.model.game.name}: {question.strip()}"
    working = Working(write(title, steps))
    working._markdown = as_markdown(title, steps)
    return working


def _steps(parts: Parts) -> Iterable[Step]:
    chain = parts.view._chain
    board, topic = Board(chain), parts.shape.removesuffix("[]")
    keyed = topic != parts.shape
    wanted = chain.places.select(parts.key) if keyed and topic in _TABLES else chain.walk.rests
    if topic == "outcomes" and not keyed:
        wanted = frozenset(chain.ordered(chain.walk.finished)[:1])
    if topic == "after()" and is_formula(parts.arguments[0]):
        return in_closed_form(board, parts.arguments[0], chain.ordered(wanted))
    if topic.startswith("sequence()"):
        return evolution.sequence(parts.view, parts.arguments)
    workings = {
        "length.mean": lambda: absorption.length(board, variance=False),
        "length.variance": lambda: absorption.length(board, variance=True),
        "time_to().mean": lambda: absorption.time_to(
            board, targets(chain, parts.arguments, "time_to")
        ),
        "fundamental": lambda: absorption.fundamental(board),
        "outcomes": lambda: absorption.outcomes(board, wanted),
        "visits": lambda: absorption.visits(board),
        "stationary": lambda: shares.stationary(board),
        "long_run": lambda: shares.long_run(board),
        "after()": lambda: evolution.after(board, int(parts.arguments[0]), chain.ordered(wanted)),
        "classes": lambda: classes(board, parts.view.classes),
    }
    if topic not in workings:
        raise ExactboardError(f"There is no worked solution for this. Choose from {_TOPICS}.")
    return workings[topic]()


def _view(parts: Parts) -> Iterator[Step]:
    for note in parts.view.notes:
        yield Step("A note on the model. {}", names=[note])
    if parts.view._view.by_roll:
        yield Step("Each roll is one step.")
    if parts.view._view.conditions:
        yield Step(
            "On the given condition, play is a chain again. Each chance of a step is multiplied by "
            "the chance of the condition after it, and divided by that before it. From here on, "
            "$P$ is that chain."
        )


def _answer(answer: Any) -> list[Step]:
    """Return the step that states a number, or a table's entries."""
    if isinstance(answer, Table):
        label = answer._places.layout.label
        entries = [(label(key), value) for key, value in answer.items() if value != 0]
        lines = [_stated(Variable("answer", name), value) for name, value in entries[:MOST_STATES]]
        more = len(entries) - len(lines)
        rest = (
            f"; {more:,} more are left out"
            if more
            else "; the rest is 0" * (len(lines) < len(answer))
        )
        sentence = f"So the answer is as follows{rest}." if lines else "So every entry is 0."
    elif isinstance(answer, sympy.Expr):
        lines, sentence = [_stated("answer", answer)], "So the answer is as follows."
    else:
        return []
    if any(isinstance(piece, Value) and piece.stand_in for line in lines for piece in line):
        sentence += " It is too long to print whole here; the command ask does that."
    return [Step(sentence, lines)]


def _stated(name: Piece, value: sympy.Expr) -> Equation:
    rounded = decimal(value, 6)
    if rounded is None or rounded == text(value) or Value(value).stand_in:
        return [name, "=", Value(value)]
    return [name, "=", Value(value), "=" if is_whole_decimal(value, 6) else "≈", rounded]


def _hedged(equation: Equation) -> Equation:
    """Say "about" where a decimal stands for a long fraction."""
    values = [piece for piece in equation if isinstance(piece, Value)]
    values += [Value(x) for piece in equation for row in getattr(piece, "rows", ()) for x in row]
    if not any(value.stand_in and value.value.is_number for value in values):
        return equation
    return ["≈" if piece == "=" else piece for piece in equation]
