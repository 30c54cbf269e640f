"""How one roll moves a token on a loop."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from exactboard.exact.numbers.scalars import Scalar
from exactboard.games.dice import FairDice, face_of
from exactboard.games.distribution import Distribution
from exactboard.games.game import Game
from exactboard.games.loop.cards import PRISON, Ring, final_squares
from exactboard.games.move import Move
from exactboard.games.rules.faces import destination, rolled
from exactboard.games.rules.states import LoopState, square_of

if TYPE_CHECKING:
    from exactboard.games.loop.loop import Loop


class LoopMoves:
    """The functions of a loop's game. A state is a square, or a `LoopState` if it has counts.

    `doubles_limit` is the number of doubles in a row that sends a token to jail, or 0 for none.
    """

    def __init__(self, loop: Loop) -> None:
        self.loop, self.ring = loop, Ring.of(loop.squares, loop.groups, loop.jail)
        self.size = loop.squares if isinstance(loop.squares, int) else len(loop.squares)
        usual = 0 if loop.jail is None else 3
        self.doubles_limit = usual if loop.doubles_limit is None else loop.doubles_limit
        # The result of each landing so far, since many rolls share it.
        self._landings: dict[tuple[int, int, bool], Hashable] = {}

    @cached_property
    def dice(self) -> Distribution:
        """The dice, with values for their symbols and with doubles told apart."""
        dice = rolled(self.loop.dice, self.loop.values, self.size - 1)
        return dice.with_doubles() if isinstance(dice, FairDice) else dice

    @cached_property
    def destinations(self) -> dict[int, Mapping[int, Scalar]]:
        """For each square with a card or a jump, the distribution of where a token ends up."""
        loop = self.loop
        return final_squares(self.ring, loop.jumps, loop.decks, chained=loop.chain_cards)

    def game(self) -> Game:
        """Return the game."""
        return Game(0, self.dice, self.move, square=square_of, name=self.loop.name)

    def move(self, state: int | LoopState, roll: Hashable) -> Hashable:
        """Return the next state, a `Move`, or a `Distribution` of moves if a card is drawn."""
        loop = self.loop
        square, streak, in_jail, tries = state if isinstance(state, tuple) else LoopState(state)
        doubles = isinstance(roll, tuple)
        again = doubles and loop.doubles_again
        if in_jail and loop.jail_tries:
            if not doubles and tries + 1 < loop.jail_tries:
                return LoopState(square, in_jail=True, tries=tries + 1)
            doubles = again = doubles and loop.jail_doubles_again
        streak = streak + 1 if doubles and self.doubles_limit else 0
        if streak and streak == self.doubles_limit:
            return Move(LoopState(loop.jail, in_jail=True), events=("speeding", "jailed"))
        face = face_of(self.dice, roll)
        if face in (0, f"to {square}"):
            return self._stop_on(square, streak, again)
        landing = destination(face) if isinstance(face, str) else (square + face) % self.size
        key = landing, streak, again
        if key not in self._landings:
            self._landings[key] = self._land_on(*key)
        return self._landings[key]

    def _land_on(self, square: int, streak: int, again: bool) -> Hashable:
        if square not in self.destinations:
            return self._stop_on(square, streak, again)
        chances = self.destinations[square].items()
        return Distribution({self._stop_on(end, streak, again): chance for end, chance in chances})

    def _stop_on(self, square: int, streak: int, again: bool) -> Move:
        if square != PRISON:
            return Move(LoopState(square, streak) if streak else square, again)
        if self.loop.jail_ends_turn:
            streak, again = 0, False
        return Move(LoopState(self.loop.jail, streak, in_jail=True), again, ("jailed",))
