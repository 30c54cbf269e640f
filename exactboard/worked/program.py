"""A question about a program's result, as the question about its chain that has a working."""

from exactboard.errors import ExactboardError
from exactboard.questions.programs.result import Result, first_part_of, law_behind
from exactboard.questions.text.calls import Call, Constant, Query
from exactboard.questions.text.interpreter import Interpreter
from exactboard.worked.pieces import Step

_STATES = "Each state is named by the program's variables as a pass of its loop begins."
_NO_WORKING = (
    "There is no worked solution for that. A program has one for result.mean, if each game returns "
    "the same count or a plain number, for outcomes[x] of plain values, and for length."
)


def about_the_chain(query: Query, interpreter: Interpreter) -> tuple[Step, Call] | None:
    """Return a step that explains an equivalent question, and that question, if one is needed."""
    if query.question.name not in ("result", "outcomes"):
        return None
    view, statistic = interpreter.viewed(query.views)._view, query.statistic
    views = query.views[-1] if query.views else None
    if query.question.name == "outcomes":
        law = law_behind(first_part_of(view))
        if law.has_counts or (query.key and interpreter.value(statistic) == 0):
            raise ExactboardError(_NO_WORKING)
        return None
    owner = interpreter.owner(statistic) if statistic.name else None
    if not isinstance(owner, Result):
        raise ExactboardError(_NO_WORKING)
    law = law_behind(owner)
    if statistic.name == "mean" and (event := law.total_event):
        sentence = f"{_STATES} The result is the sum of what each transition adds to it."
        return Step(sentence), Call("total", (Constant(event),), "()", of=views)
    is_plain = not law.has_counts and law.is_first_part
    if statistic.name == "mean" and is_plain and law.always_returns:
        return Step(_STATES), Call("mean", of=Call("outcomes", of=views))
    is_outcome = statistic.name == "exactly" and is_plain
    if is_outcome and interpreter.value(statistic) != 0:
        return Step(_STATES), Call("", statistic.arguments, "[]", of=Call("outcomes", of=views))
    raise ExactboardError(_NO_WORKING)
