"""The one choice between fractions and proved decimals, for output that shows only decimals."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from exactboard.errors import ExactboardError, LimitError
from exactboard.linalg.components import SMALL
from exactboard.linalg.costs import solving_seconds, stepping_seconds
from exactboard.models.horizon import HorizonModel
from exactboard.questions.analysis import Analysis
from exactboard.questions.lengths.length import Length
from exactboard.questions.text.arithmetic import FUNCTIONS
from exactboard.questions.text.calls import Call, Constant, Expression, chain_of, parsed, parts_of
from exactboard.results.cost import Cost, cost_of
from exactboard.results.table import Table

# Someone who will see only decimals is given fractions if they take no longer than this.
_CHEAP_SECONDS = 1.0
# Past this, someone who has asked for a fraction is told that decimals are quicker.
_SLOW_SECONDS = 5.0
# Tables of best play also value the options that its chain leaves out.
_MOST_WITH_CHOICES = 50_000
# Under a horizon, about what fractions add for each timed state. Its chain may never be built.
_TIMED_SECONDS = 2e-5


class Work(NamedTuple):
    """What some output needs: so many linear solves, and a distribution after so many steps."""

    solves: int = 1
    steps: int = 0


# Every entry of a solution, or the many questions of a report.
TABLES = Work(solves=20)
# An analysis keeps its decimal views, so that several questions share their solutions.
_decimal_views: WeakKeyDictionary[Analysis, dict[int, Analysis]] = WeakKeyDictionary()


def exact_seconds(analysis: Analysis, work: Work) -> float:
    """Estimate the time that fractions add to some work. It explores the game, and solves nothing.

    >>> from exactboard import analyze
    >>> exact_seconds(analyze("chutes-and-ladders"), TABLES)
    0.0
    """
    view = analysis._view
    if not any(work) or not view.model.has_matrix:
        return 0.0
    try:
        with view.limits:
            if isinstance(view.model, HorizonModel):
                return view.model.layers_from(tuple(view.start or ())).size * _TIMED_SECONDS
            if not work.solves:
                view = view.up_to(work.steps, with_squares=False)
            space, settlement = view.space(), view.settlement()
    except LimitError:
        raise
    except ExactboardError:
        return 0.0  # The question will meet the same fault, or else needs no chain.
    is_large = settlement and len(settlement.undecided) > _MOST_WITH_CHOICES
    if is_large and work.solves >= TABLES.solves:
        return math.inf
    if max(len(space), work.steps) <= SMALL or not (matrix := space.matrix()).is_numeric:
        return 0.0
    return float(work.solves * solving_seconds(matrix) + stepping_seconds(matrix, work.steps))


def is_cheap(analysis: Analysis, work: Work) -> bool:
    """Say whether some work is quick in fractions."""
    return exact_seconds(analysis, work) <= _CHEAP_SECONDS


def affordable(analysis: Analysis, work: Work = TABLES, digits: int = 6) -> Analysis:
    """Return the analysis itself if fractions are cheap for the work, or else its decimal view."""
    if analysis._view.digits or is_cheap(analysis, work):
        return analysis
    views = _decimal_views.setdefault(analysis, {})
    return views.setdefault(digits, analysis.approximate(digits))


def affordable_answer(analysis: Analysis, question: str, digits: int) -> tuple[Analysis, Any]:
    """Return the view that suits a question in text, and its answer there."""
    with analysis._view.limits, parsed(question) as asked:
        chosen = affordable(analysis, _work_of(asked), digits)
    try:
        return chosen, chosen.ask(question)
    except ExactboardError:
        if chosen is analysis:
            raise
    # Some arithmetic takes only fractions, as where an answer is another question's argument.
    return analysis, analysis.ask(question)


def is_slow(analysis: Analysis, question: str) -> bool:
    """Say whether a question's fraction is likely to keep someone waiting."""
    with analysis._view.limits, parsed(question) as asked:
        return exact_seconds(analysis, _work_of(asked)) > _SLOW_SECONDS


def _work_of(asked: Expression) -> Work:
    """Return what a question is likely to need, from the costs that its calls declare."""
    calls = chain_of(asked)
    if not calls or (calls[0].name in FUNCTIONS and calls[0].arguments):
        parts = [Work(0), *map(_work_of, parts_of(calls[0] if calls else asked))]
        return Work(sum(x.solves for x in parts), max(x.steps for x in parts))
    names, costs = {call.name for call in calls}, [*map(_cost, calls)]
    if "approximate" in names or (Cost.NOTHING in costs and Cost.TABLE not in costs):
        return Work(0)
    if Cost.STEPS in costs:
        arguments = calls[costs.index(Cost.STEPS)].arguments
        counts = [float(x.text) for x in arguments if isinstance(x, Constant) and x.is_number]
        # A condition needs the probability of its ending from every state.
        return Work(1 if "given" in names else 0, int(min(max(counts, default=0), 1e18)))
    if Cost.EVERY_ENTRY in costs or costs[-1] is Cost.TABLE:
        return TABLES
    return Work(4 if Cost.MOMENTS in costs else 1)


def _cost(call: Call) -> Cost | None:
    # A table's statistics go by the costs of a length's.
    return Cost.STEPS if call.is_expectation else cost_of(call.name, Analysis, Length, Table)
