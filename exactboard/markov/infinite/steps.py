"""The first few steps, path by path, where the states are formulas or an ending is given."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import TypeAlias

import sympy

from exactboard.errors import LimitError
from exactboard.markov.infinite.censored import gathered
from exactboard.markov.infinite.forms import Field
from exactboard.markov.infinite.rule import Rule, Span, State
from exactboard.numbers.scalars import ONE, Scalar, total

# The states at the times that were asked for.
Path: TypeAlias = tuple[State, ...]
_MOST_MOVES = 300_000


def paths(
    rule: Rule,
    field: Field,
    start: Mapping[State, sympy.Expr],
    times: Sequence[int],
    stops: Callable[[int], Collection[State]] = lambda _: (),
) -> dict[Path, Scalar]:
    """Return the probability of each way to be in some states after so many steps, in order.

    `stops` gives the states that aren't left at each time.
    """

    @cache
    def moves(state: State) -> dict[State, Scalar]:
        row = rule.row(Span.of(state.level, state.level, field.facts), state.phase)
        found = {target: field.scalar(x) for target, x in row.items()}
        return found | ({state: stay} if (stay := 1 - total(found.values())) else {})

    chances: dict[Path, Scalar] = {(state,): field.scalar(x) for state, x in start.items()}
    now = work = 0
    for time in times:
        for step in range(now, time):
            if (work := work + len(chances)) > _MOST_MOVES:
                raise LimitError("That is too many steps to follow in formulas. Ask about fewer.")
            held = stops(step)
            chances = gathered(
                ((*path[:-1], target), chance * x)
                for path, chance in chances.items()
                for target, x in (
                    {path[-1]: ONE} if is_among(path[-1], held, field) else moves(path[-1])
                ).items()
            )
        chances, now = {(*path, path[-1]): x for path, x in chances.items()}, time
    return {path[:-1]: x for path, x in chances.items()}


def is_among(state: State, others: Collection[State], field: Field) -> bool:
    """Say whether a state is one of some, in the case at hand."""
    gaps = (state.level - x.level for x in others if x.phase == state.phase)
    return any(gap == 0 or (not gap.is_number and field.facts.is_zero(gap)) for gap in gaps)
