"""An objective about a program's result, as rewards on the transitions of its state space."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.linalg.arrays import Categorical
from exactboard.markov.state_space import StateSpace
from exactboard.models.policy import Aim
from exactboard.models.programs.endings import FIRST, Returned, number_of, part_of, plain, spelled
from exactboard.models.weights import by_node
from exactboard.numbers.scalars import ONE, Scalar

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "result.exactly": operator.eq,
    "result.at_least": operator.ge,
    "result.at_most": operator.le,
}


def payoffs(aim: Aim, space: StateSpace) -> Categorical[Scalar] | None:
    """Return the rewards whose expected total is an objective, if that is about the result."""
    if aim.question == "outcomes.mean":
        aim = Aim("result.mean", (FIRST,), by_roll=False)
    if not aim.question.startswith("result."):
        return None
    path: Any = aim.arguments[0]
    results: dict[int, Returned] = {
        node: returned
        for node, state in enumerate(space.states)
        if (returned := getattr(state, "returned", None))
    }
    parts = {node: part_of(each.value, path) for node, each in results.items()}
    if aim.question != "result.exactly":
        for node, (own, value) in parts.items():
            if own not in results[node].totals and (
                number_of(value) is None or own in results[node].events
            ):
                raise ExactboardError(
                    f"The objective needs a number at every ending, and {spelled(own)} can be "
                    f"{quoted(value)}. Use outcomes[x], or return numbers."
                )
    if aim.question == "result.mean":
        events = {spelled(own) for own, _ in parts.values()}
        if len(events) == 1:
            return space.amounts(dict.fromkeys(events, ONE))
        amounts = {node: number_of(value) for node, (_, value) in parts.items()}
    else:
        holds, wanted = _TESTS[aim.question], plain(aim.arguments[1])
        if aim.question != "result.exactly" and number_of(wanted) is None:
            raise ExactboardError(f"{quoted(wanted)} is no bound. Give a number.")
        amounts = {node: ONE for node, (_, value) in parts.items() if holds(value, wanted)}
    return by_node(len(space), amounts)[space.targets]  # type: ignore[arg-type]
