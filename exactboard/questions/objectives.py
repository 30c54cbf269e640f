"""From the text of `maximize` or `minimize` to the `Aim` that best play is given."""

from exactboard.errors import ExactboardError, located, quoted
from exactboard.models.policy import Aim
from exactboard.questions.text.calls import Call, Expression, Query, parsed
from exactboard.questions.text.interpreter import constant


def read_aim(objective: str, rule: str) -> Aim:
    """Return what an objective asks, if best play can make it large or small.

    >>> read_aim("by_roll.time_to(2 + 3).mean", "minimize")
    Aim(question='time_to().mean', arguments=(5,), by_roll=True)
    """
    with parsed(objective) as asked:
        query = Query.of(asked)
    arguments = _arguments(query)
    if query.question.name == "result" and (aim := _of_result(query, rule)):
        return aim
    if arguments is None or query.views not in ((), (Call("by_roll"),)):
        raise ExactboardError(
            f"Best play can't {rule} {quoted(objective)}: it needs a probability or an "
            "expected sum, which can be judged one move at a time. Use outcomes[x], outcomes.mean, "
            "ends, reaches(x), length.mean, time_to(x).mean, total(what), "
            "discounted(what, factor), rate(what) or long_run[x], each also after by_roll; "
            "or for a program, result.mean, result.exactly(x), at_least(k) or at_most(k)."
        )
    with located(rule):
        return Aim(query.form, tuple(map(constant, arguments)), by_roll=bool(query.views))


def _of_result(query: Query, rule: str) -> Aim | None:
    """Return an aim whose arguments are the path to a part of a result, and then any value."""
    keys, last = query.calls[1:-1], query.statistic
    counts = {"mean": 0, "exactly": 1, "at_least": 1, "at_most": 1}
    if (
        query.views
        or counts.get(last.name) != len(last.arguments)
        or not all(x.is_key for x in keys)
    ):
        return None
    with located(rule):
        path = tuple(constant(key.arguments[0]) for key in keys)
        return Aim(f"result.{last.name}", (path, *map(constant, last.arguments)), by_roll=False)


def _arguments(query: Query) -> tuple[Expression, ...] | None:
    """Return the arguments or the key of an objective, or None if the query is no objective."""
    match query.form:
        case "ends" | "length.mean" | "outcomes.mean":
            return ()
        case "outcomes[]" | "long_run[]":
            return query.statistic.arguments
        case "reaches()" | "time_to().mean" if not query.question.keywords:
            return query.question.arguments
        case "total()" | "rate()":
            return query.question.bound("what")
        case "discounted()":
            return query.question.bound("what", "factor")
    return None
