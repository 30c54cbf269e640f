"""From a question to its worked solution."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from exactboard.analysis.analysis import as_analysis, interpreter_of, view_of
from exactboard.analysis.formulas import is_formula
from exactboard.analysis.outcomes import targets
from exactboard.analysis.queries.interpreter import Parts, parsed
from exactboard.errors import ExactboardError, located
from exactboard.games.rules.fields import choice
from exactboard.present.worked import absorption, shares
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.classes import classes
from exactboard.present.worked.conclusion import conclusion
from exactboard.present.worked.eigenvalues import in_closed_form
from exactboard.present.worked.evolution import after
from exactboard.present.worked.length import length, time_to
from exactboard.present.worked.pieces import Check, Equation, Step, cut_short
from exactboard.present.worked.plain import as_text
from exactboard.present.worked.sequence import sequence
from exactboard.present.worked.typeset import as_latex, as_markdown

_FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}
_ENTRIES = ("outcomes[]", "visits[]", "stationary[]", "long_run[]", "after()[]")
_TOPICS = (
    "length.mean, length.variance, outcomes, visits, fundamental, time_to(...).mean, stationary, "
    "long_run, after(n), classes and sequence(...)"
)


class Working(str):
    """A worked solution's text. A prompt shows it as it is, and a notebook typesets it."""

    _markdown: str

    def __new__(cls, text: str, markdown: str = "") -> Self:
        self = super().__new__(cls, text)
        self._markdown = markdown
        return self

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
    view, interpreter = view_of(analysis), interpreter_of(analysis)
    with view.limits:
        with parsed(question) as tree:
            answer, parts = interpreter.value(tree), interpreter.parts(tree)
            steps = [*_preface(parts), *_solution(parts, answer)]
        steps = [replace(step, equations=[*map(_hedged, step.equations)]) for step in steps]
        title = f"{view.model.game.name}: {question.strip()}"
        return Working(write(title, steps), as_markdown(title, steps))


def _solution(parts: Parts, answer: object) -> list[Step]:
    """Return the method, then the answer, then the check."""
    chain, is_entry = view_of(parts.view).chain, parts.shape in _ENTRIES
    board = Blackboard(chain, chain.ordered(chain.places.select(parts.key)) if is_entry else ())
    method = _method(parts, board)
    if is_entry and not board.asked:
        method = [Step("No step begins or ends there, so it is no state of the chain.")]
    # The methods are lazy, so an answer that is refused is refused before any of their work.
    stated = conclusion(board, answer)
    *steps, last = method
    return [*steps, *stated, last] if isinstance(last, Check) else [*steps, last, *stated]


def _method(parts: Parts, board: Blackboard) -> Iterable[Step]:
    topic, arguments = parts.shape.removesuffix("[]"), parts.arguments
    if topic == "after()" and is_formula(arguments[0]):
        return in_closed_form(board, arguments[0])
    if topic.startswith("sequence()"):
        return sequence(parts.view, arguments)
    methods = {
        "length.mean": lambda: length(board, variance=False),
        "length.variance": lambda: length(board, variance=True),
        "time_to().mean": lambda: time_to(board, targets(board.chain, arguments, "time_to")),
        "fundamental": lambda: absorption.fundamental(board),
        "outcomes": lambda: absorption.outcomes(board),
        "visits": lambda: absorption.visits(board),
        "stationary": lambda: shares.stationary(board),
        "long_run": lambda: shares.long_run(board),
        "after()": lambda: after(board, int(arguments[0])),
        "classes": lambda: classes(board, parts.view.classes),
    }
    if topic not in methods:
        raise ExactboardError(f"There is no worked solution for this. Choose from {_TOPICS}.")
    return methods[topic]()


def _preface(parts: Parts) -> Iterator[Step]:
    for note in parts.view.notes:
        yield Step("A note on the model. {}", names=[note])
    if view_of(parts.view).by_roll:
        yield Step("Each roll is one step.")
    if view_of(parts.view).conditions:
        yield Step(
            "On the given condition, play is a chain again. Each chance of a step is multiplied by "
            "the chance of the condition after it, and divided by that before it. From here on, "
            "$P$ is that chain."
        )


def _hedged(equation: Equation) -> Equation:
    """Say "about" where a decimal stands for a long fraction."""
    if not any(each.value.is_number for each in cut_short(equation)):
        return equation
    return ["≈" if piece == "=" else piece for piece in equation]
