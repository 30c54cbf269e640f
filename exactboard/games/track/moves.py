"""How one roll moves a token on a track."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING

from exactboard.games.distribution import Distribution
from exactboard.games.game import NO_DICE, Game
from exactboard.games.move import Move
from exactboard.games.rules.faces import Face, destination, rolled
from exactboard.games.rules.states import TrackState, square_of
from exactboard.games.track.jumps import routes

if TYPE_CHECKING:
    from exactboard.games.track.track import Track


class TrackMoves:
    """The functions of a track's game. A state is a square, or a `TrackState` if it has counts.

    A `Track` makes this while it checks its rules, so each table is made only when it is needed.
    """

    def __init__(self, track: Track) -> None:
        self.track, self.start, self.last = track, track.start, track.squares

    @cached_property
    def dice(self) -> Distribution:
        """The dice, with values for their symbols."""
        return rolled(self.track.dice, self.track.values, self.last)

    @cached_property
    def routes(self) -> dict[int, tuple[int, tuple[str, ...]]]:
        """For each square with a jump, where landing there leads and the events on the way."""
        return routes(self.track.jumps, chained=self.track.chain_jumps)

    def game(self) -> Game:
        """Return the game."""
        dice = self.dice_at if self.track.miss else self.dice
        return Game(self.start, dice, self.move, self.is_finished, square_of, self.track.name)

    def dice_at(self, state: Hashable) -> Distribution:
        """Return the dice of a state. A missed turn has none."""
        return NO_DICE if isinstance(state, TrackState) and state.missing else self.dice

    def is_finished(self, state: Hashable) -> bool:
        """Say whether the token is on the last square."""
        return state == self.last

    def move(self, state: int | TrackState, face: Face) -> Hashable:
        """Return the next state, or a `Move` if there are events or another roll."""
        if type(state) is int and face in self._plain_faces:
            # Most rolls meet no rule at all, and exploring spends its time on them.
            ahead: int = state + face  # type: ignore[operator]
            if ahead < self.last and state != self.start and ahead not in self._special_squares:
                return ahead
        track = self.track
        square, earned, missing = (state, 0, 0) if isinstance(state, int) else state
        if missing:
            return _state(square, missing=missing - 1)
        again = face in track.roll_again
        if again and earned + 1 == track.again_limit:
            return self.start if track.again_penalty == "restart" else square
        landing = self._landing(square, face)
        events: tuple[str, ...] = ()
        if landing is not None:
            square, events = self.routes.get(landing, (landing, ()))
            if square == self.last:
                again = False
            elif square in track.miss:
                return Move(_state(square, missing=track.miss[square]), events=events)
        if again:
            return Move(_state(square, earned + 1 if track.again_limit else 0), True, events)
        return Move(square, events=events) if events else square

    @cached_property
    def _plain_faces(self) -> frozenset[Hashable]:
        """The faces that only move a token forward."""
        forward = (face for face in self.dice if isinstance(face, int) and face > 0)
        return frozenset(forward).difference(self.track.roll_again)

    @cached_property
    def _special_squares(self) -> frozenset[int]:
        """The squares where landing triggers a rule."""
        return frozenset([*self.track.jumps, *self.track.miss])

    def _landing(self, square: int, face: Face) -> int | None:
        """Return where a face takes the token before any jump, or None if it doesn't move."""
        track = self.track
        if square == self.start and track.enter is not None and face not in track.enter:
            return None
        landing = destination(face) if isinstance(face, str) else max(square + face, 0)
        if landing <= self.last:
            return None if landing == square else landing
        if track.overshoot == "bounce":
            return max(2 * self.last - landing, 0)
        return self.last if track.overshoot == "win" else None


def _state(square: int, again: int = 0, missing: int = 0) -> Hashable:
    return TrackState(square, again, missing) if again or missing else square
