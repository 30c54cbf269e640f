"""How one roll moves a token round a loop, and the ring of squares that it moves on."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from exactboard.boards.cards import Cards
from exactboard.boards.rules import plain
from exactboard.boards.squares import Squares, Step, Tally, rolled
from exactboard.boards.token_states import LoopState, square_of
from exactboard.errors import ExactboardError, located, quoted
from exactboard.frozen import FrozenMap
from exactboard.linalg.vectors import sum_by_key
from exactboard.models.dice.distribution import Distribution
from exactboard.models.dice.kinds import FairDice, face_of
from exactboard.models.game import Choice, Game, Move
from exactboard.results.layout import Layout

if TYPE_CHECKING:
    from exactboard.boards.loops.loop import Loop

GO_TO_JAIL, IN_JAIL, PASS_GO, FINE = "go to jail", "in jail", "pass go", "fine"
# Stands for a square where a move imprisons.
PRISON = -1


class LoopMoves:
    """The functions of a loop's game. A state is a square, or a `LoopState` if it has counts.

    `doubles_limit` is the number of doubles in a row that sends a token to jail, or 0 for none.
    """

    def __init__(self, loop: Loop, ring: Ring) -> None:
        self.loop, self.ring = loop, ring
        self.size = loop.squares if isinstance(loop.squares, int) else len(loop.squares)
        usual = 0 if loop.jail is None else 3
        self.doubles_limit = usual if loop.doubles_limit is None else loop.doubles_limit
        # The result of each landing so far, since many rolls share it.
        self._landings: dict[tuple[int, Tally, int, bool], Hashable] = {}

    @cached_property
    def dice(self) -> Distribution:
        """The dice, with values for their symbols and with doubles told apart."""
        if (dice := rolled(self.loop.dice, self.loop.values, self.ring).get(None)) is None:
            raise ExactboardError("dice: Only a track's dice can be chosen. Give one kind.")
        return dice.with_doubles() if isinstance(dice, FairDice) else dice

    @cached_property
    def cards(self) -> Cards:
        """Where the cards lead."""
        return Cards(self.ring, self.loop.decks, self._follow if self.loop.chain_cards else None)

    def game(self) -> Game:
        """Return the game."""
        dice = self.dice_at if self.loop.jail_choice else self.dice
        return Game(0, dice, self.move, square=square_of, name=self.loop.name)

    def dice_at(self, state: int | LoopState) -> Distribution | Choice:
        """Return the dice, or a prisoner's choice. One who pays then takes a usual turn."""
        if isinstance(state, LoopState) and state.in_jail:
            return Choice({"pay": Move(state.square, again=True, events=FINE), "try": self.dice})
        return self.dice

    def move(self, state: int | LoopState, roll: Hashable) -> Hashable:
        """Return the next state, a `Move`, or a `Distribution` of moves if a card is drawn."""
        loop = self.loop
        square, streak, in_jail, tries = state if isinstance(state, tuple) else LoopState(state)
        doubles = isinstance(roll, tuple)
        again = doubles and loop.doubles_again
        paid: Tally = ((FINE, 1),) if in_jail and loop.jail_choice and not doubles else ()
        if in_jail and loop.jail_tries:
            if not doubles and tries + 1 < loop.jail_tries:
                return LoopState(square, in_jail=True, tries=tries + 1)
            doubles = again = doubles and loop.jail_doubles_again
        streak = streak + 1 if doubles and self.doubles_limit else 0
        if streak and streak == self.doubles_limit:
            return Move(LoopState(loop.jail, in_jail=True), events=("speeding", "jailed"))
        face = face_of(self.dice, roll)
        if face in (0, f"to {square}"):
            return self._stop_on(square, paid, streak, again)
        ring = self.ring
        end, laps = ring.moved_by(square, face) if type(face) is int else ring.step(face, square)
        key = end, paid + laps, streak, again
        if key not in self._landings:
            self._landings[key] = self._land_on(*key)
        return self._landings[key]

    def _follow(self, square: int) -> tuple[int, Tally, bool]:
        """Take the jump on a square, if it has one. No card is drawn where a jump ends."""
        if square not in self.loop.jumps:
            return square, (), True
        return *self.ring.step(self.loop.jumps[square], square), False

    def _land_on(self, square: int, events: Tally, streak: int, again: bool) -> Hashable:
        if square not in self.cards.outcomes:
            end, jumped, _ = self._follow(square)
            return self._stop_on(end, events + jumped, streak, again)
        ends = (
            (self._stop_on(end, events + drawn, streak, again), chance)
            for (end, drawn), chance in self.cards.outcomes[square].items()
        )
        return Distribution(sum_by_key(ends))

    def _stop_on(self, square: int, events: Tally, streak: int, again: bool) -> Move:
        amounts = sum_by_key(events)
        if square != PRISON:
            return Move(LoopState(square, streak) if streak else square, again, amounts)
        if self.loop.jail_ends_turn:
            streak, again = 0, False
        return Move(LoopState(self.loop.jail, streak, in_jail=True), again, amounts | {"jailed": 1})


@dataclass(frozen=True)
class Ring(Squares):
    """Squares in a circle. A forward move to or past square 0 has the event `pass go`."""

    phrases = (GO_TO_JAIL,)
    reserved = (IN_JAIL,)

    has_jail: bool

    @staticmethod
    def of(
        squares: int | Sequence[str], groups: Mapping[str, tuple[int, ...]], jail: object
    ) -> Ring:
        """Return the ring of a loop with these rules."""
        if isinstance(squares, int):
            return Ring(Layout(range(squares), {}, groups), jail is not None)
        return Ring(Layout(range(len(squares)), dict(enumerate(squares)), groups), jail is not None)

    def moved_by(self, square: int, distance: int) -> Step:
        laps, end = divmod(square + distance, len(self.layout.squares))
        return end, ((PASS_GO, laps),) if laps > 0 else ()

    def moved_to(self, square: int, end: int) -> Step:
        return self.moved_by(square, (end - square) % len(self.layout.squares))

    def moved_ahead(self, square: int, group: list[int], skipped: int) -> Step:
        laps, place = divmod(bisect_right(group, square) + skipped, len(group))
        return self.moved_by(group[place], laps * len(self.layout.squares))

    def step(self, move: object, square: int) -> Step:
        words = " ".join(move.split()).lower() if isinstance(move, str) else None
        # A square may be named "Go To Jail", and the move is then spelled in small letters.
        if words != GO_TO_JAIL or (move != GO_TO_JAIL and move in self._names):
            return super().step(move, square)
        if not self.has_jail:
            raise ExactboardError("There is no jail to go to. Give its square as 'jail'.")
        return PRISON, ()


def checked_loop_jumps(given: Mapping[Hashable, object], ring: Ring) -> FrozenMap[int, object]:
    """Return the jumps that go somewhere, by square."""
    jumps = {}
    for key, move in given.items():
        with located(f"{quoted(key)} = {quoted(move)}"):
            square = ring.square(key)
            jumps[square] = plain(move)
            if ring.step(move, square)[0] == square:
                del jumps[square]
    return FrozenMap((square, jumps[square]) for square in sorted(jumps))
