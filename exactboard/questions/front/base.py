"""What the groups of questions share: the view that they ask about, and notes on their answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from exactboard.errors import note
from exactboard.lazy import Recipe
from exactboard.models.chain import Chain
from exactboard.models.names import unpacked
from exactboard.questions.outcomes import targets
from exactboard.questions.view import ModelView
from exactboard.results.display import Record
from exactboard.results.numbers import text


class Questions(Record):
    """Some questions about a view of a model."""

    def __init__(self, view: ModelView) -> None:
        super().__init__(Recipe(view.limits, view, is_final=True))
        self._view = view

    @cached_property
    def _exact_chain(self) -> Chain:
        return self._view.replaced(digits=None).chain

    @property
    def _names(self) -> list[str]:
        chain = self._view.chain
        return [*map(text, chain.states_of(chain.step_boundaries))]


# Notes on answers that are right, but easily taken for the answer to another question.


def note_squares_passed_through(view: ModelView, keys: Sequence[object], purpose: str) -> None:
    """Say why some squares are never reached, if play lands there but no step ends there."""
    chain = view.unconditioned
    nodes = targets(chain, keys, purpose)
    if not chain.step_boundaries.isdisjoint(nodes):
        return
    jumps: Mapping[Any, int] = board.jumps if (board := chain.model.board) else {}
    squares = (
        x
        for key in unpacked(keys)
        if key not in list(chain.places.parts)
        for x in chain.layout.squares_of(key)
    )
    if (foot := next((x for x in squares if x in jumps), None)) is not None:
        event, label = f"jump {text(foot)}", chain.layout.label
        counted = f"total({event!r}) for how often it is taken"
        if event not in chain.events:
            asked = f"{purpose}({jumps[foot]})"
        elif jumps[foot] in (view.start or ()):
            asked = counted  # Play stands on its start already, so that square would tell nothing.
        else:
            asked = f"{purpose}({jumps[foot]}), or {counted}"
        note(
            f"A token that lands on {label(foot)} jumps at once to {label(jumps[foot])}, so it "
            f"never stands there. Ask {asked}."
        )
    elif nodes and not view.by_roll:
        note(f"Play is there only in the middle of a turn. Ask by_roll.{purpose}(...) for that.")


def note_no_transient_state(chain: Chain) -> None:
    """Say why the fundamental matrix is empty, if it is."""
    if chain.transient.isdisjoint(chain.step_boundaries):
        advice = "ergodic_fundamental" if len(chain.closed_classes) == 1 else "classes"
        note(f"No state is transient, so the matrix (I − Q)⁻¹ is empty. Ask for {advice}.")


def note_race_by_roll(view: ModelView) -> None:
    """Say that a race by roll is another game, if a turn isn't always one roll."""
    if view.by_roll and (view.chain.space.has_roll != view.chain.space.ends_turn).any():
        note(
            "By roll, the players take one roll each in turn, with no extra rolls or missed "
            "turns, which is another game. For the game as it is played, drop by_roll."
        )
