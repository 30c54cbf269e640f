"""From a question to its worked solution."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from exactboard.analysis.analysis import Analysis, as_analysis, interpreter_of, view_of
from exactboard.analysis.formulas import is_formula
from exactboard.analysis.outcomes import targets
from exactboard.analysis.queries import query as q
from exactboard.analysis.queries.interpreter import Interpreter, parsed
from exactboard.analysis.queries.reading import query_of, viewed
from exactboard.analysis.view import ModelView
from exactboard.errors import ExactboardError, collected_notes, located
from exactboard.expressions.syntax import Node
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
from exactboard.storable import storable

_FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}
_TABLES = (q.Outcomes, q.Visits, q.Stationary, q.LongRun, q.After)
_METHODS: dict[q.Question, Callable[[Blackboard], Iterable[Step]]] = {
    q.Fundamental(): absorption.fundamental,
    q.Outcomes(): absorption.outcomes,
    q.Visits(): absorption.visits,
    q.Stationary(): shares.stationary,
    q.LongRun(): shares.long_run,
}
_TOPICS = (
    "length.mean, length.variance, outcomes, visits, fundamental, time_to(...).mean, stationary, "
    "long_run, after(n), classes and sequence(...)"
)


@storable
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
        # The working itself says what the notes on an answer would.
        with parsed(question) as tree, collected_notes():
            steps = _solution(query_of(tree), interpreter.value(tree), interpreter)
        steps = [
            replace(step, equations=[*map(_with_approximations, step.equations)]) for step in steps
        ]
        title = f"{view.model.game.name}: {question.strip()}"
        return Working(write(title, steps), as_markdown(title, steps))


def _solution(query: q.Query, answer: object, interpreter: Interpreter) -> list[Step]:
    """Return the preface, the method, the answer and the check."""
    analysis = viewed(interpreter, query.views)
    view = view_of(analysis)
    key = query.key if isinstance(query.question, _TABLES) and not query.path else None
    nodes = view.chain.places.select(interpreter.argument(key)) if key else ()
    board = Blackboard(view.chain, view.chain.ordered(nodes))
    method = _method(query, board, analysis, interpreter.argument)
    if key and not board.asked:
        method = [Step("No step begins or ends there, so it is no state of the chain.")]
    # The methods are generators, so an answer that can't be shown is refused before their work.
    stated = conclusion(board, answer)
    *steps, last = *_preface(view), *method
    return [*steps, *stated, last] if isinstance(last, Check) else [*steps, last, *stated]


def _method(
    query: q.Query, board: Blackboard, analysis: Analysis, value: Callable[[Node], Any]
) -> Iterable[Step]:
    """Return the steps that work a query out. `value` evaluates its arguments."""
    match query.question, query.path, query.statistic:
        case q.Sequence(rolls), _, _:
            return sequence(analysis, [*map(value, rolls)])
        case q.Length(), (), q.Mean() | q.Variance():
            return length(board, variance=query.statistic == q.Variance())
        case q.TimeTo(squares), (), q.Mean():
            return time_to(board, targets(board.chain, [*map(value, squares)], "time_to"))
        case q.After(n), (), None:
            steps = value(n)
            return in_closed_form(board, steps) if is_formula(steps) else after(board, int(steps))
        case q.Classes(), (), None:
            return classes(board, analysis.classes)
        case question, (), None if question in _METHODS:
            return _METHODS[question](board)
    raise ExactboardError(f"There is no worked solution for this. Choose from {_TOPICS}.")


def _preface(view: ModelView) -> Iterator[Step]:
    for note in view.notes:
        yield Step("A note on the model. {}", names=[note])
    if view.by_roll:
        yield Step("Each roll is one step.")
    if view.conditions:
        yield Step(
            "On the given condition, play is a chain again. Each chance of a step is multiplied by "
            "the chance of the condition after it, and divided by that before it. From here on, "
            "$P$ is that chain."
        )


def _with_approximations(equation: Equation) -> Equation:
    """Write ≈ for = where a decimal stands for a long fraction."""
    if not any(each.value.is_number for each in cut_short(equation)):
        return equation
    return ["≈" if piece == "=" else piece for piece in equation]
