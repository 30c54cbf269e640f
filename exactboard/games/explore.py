"""Playing a game in every possible way, to find its states and the edges between them."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.numbers.scalars import Scalar, symbols_in
from exactboard.games.distribution import Distribution, chances_of, checked_chances, is_distribution
from exactboard.games.game import Game, Move
from exactboard.limits import BYTES_PER_STATE, MOVES_PER_STATE, in_force
from exactboard.progress import tracked

# This makes a named tuple in half the time that its own constructor takes.
_new = tuple.__new__
_TRIED_AGAIN = 200


class Edge(NamedTuple):
    """One way for one roll to turn out."""

    target: int
    chance: Scalar
    roll: Hashable
    events: tuple[str, ...]
    ends_turn: bool


@dataclass(frozen=True)
class Play:
    """The states that a game reaches, numbered, with each one's edges. A finished one has none.

    `valued` names the symbols that were met and given values.
    """

    states: list[Hashable]
    edges: list[list[Edge]]
    valued: frozenset[str]


def explore(game: Game, sources: Iterable[Hashable], values: Mapping[str, Scalar]) -> Play:
    """Return all that can be reached from the source states, which keep the first numbers."""
    return _Explorer(game, values).run(sources)


def require_repeatable(game: Game, play: Play) -> None:
    """Refuse a `move` that rolls dice of its own, as far as trying some moves again can tell."""
    moves = ((play.states[i], edge.roll) for i, edges in enumerate(play.edges) for edge in edges)
    for state, roll in islice(moves, _TRIED_AGAIN):
        if game.result_of(state, roll) != game.result_of(state, roll):
            raise ExactboardError(
                f"move({quoted(state)}, {quoted(roll)}) gives different results when it is called "
                "again. Leave chance to the dice, or return a Distribution."
            )


def chances_with(
    distribution: Distribution, values: Mapping[str, Scalar]
) -> Mapping[Hashable, Scalar]:
    """Return a distribution's chances, with values for its symbols."""
    chances = chances_of(distribution)
    return checked_chances(chances, values) if values else chances


class _Explorer:
    def __init__(self, game: Game, values: Mapping[str, Scalar]) -> None:
        self.game, self.values = game, values
        self.numbers: dict[Hashable, int] = {}
        self.states: list[Hashable] = []
        self.finished: list[bool] = []
        self.valued: set[str] = set()
        self.bytes = self.unfinished = 0
        self.dice: Distribution | None = None
        self.rolls: dict[Hashable, Scalar] = {}

    def run(self, sources: Iterable[Hashable]) -> Play:
        for state in sources:
            self.number(state)
        edges, count = [], 0
        # The lists grow as the loop runs.
        for state, finished in tracked(
            zip(self.states, self.finished, strict=True), "Finding states"
        ):
            edges.append([] if finished else self.edges_from(state))
            count += len(edges[-1])
            # With the same dice everywhere, the states that wait tell of moves to come.
            promised = 0 if callable(self.game.dice) else self.unfinished * len(self.rolls)
            if max(count, promised) > (most := MOVES_PER_STATE * in_force().states):
                raise in_force().refusal("states", f"The game has over {most:,} moves")
        return Play(self.states, edges, frozenset(self.valued))

    def number(self, state: Hashable) -> int:
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.bytes += sys.getsizeof(state)
            if max(number, self.bytes // BYTES_PER_STATE) >= in_force().states:
                raise in_force().refusal(
                    "states",
                    f"The game keeps making new states, such as {quoted(state)}. Check that "
                    "`finished` stops it, and that a state holds only what the future depends on",
                )
            self.states.append(state)
            self.finished.append(self.game.is_finished(state))
            self.unfinished += not self.finished[-1]
        return number

    def edges_from(self, state: Hashable) -> list[Edge]:
        if (dice := self.game.dice_at(state)) is not self.dice:
            self.dice, self.rolls = dice, self.possible(dice, state)
        edges, numbers = [], self.numbers
        results = self.game.results_of(state, self.rolls)
        for (roll, chance), result in zip(self.rolls.items(), results, strict=True):
            if is_distribution(result):
                shares = self.possible(result, state).items()
                edges += [self.edge(roll, chance * share, move) for move, share in shares]
            elif result in numbers:
                edges.append(_new(Edge, (numbers[result], chance, roll, (), True)))
            else:
                edges.append(self.edge(roll, chance, result))
        return edges

    def edge(self, roll: Hashable, chance: Scalar, move: Hashable) -> Edge:
        if not isinstance(move, Move):
            return Edge(self.number(move), chance, roll, (), True)
        target = self.number(move.state)
        return Edge(target, chance, roll, move.events, not move.again or self.finished[target])

    def possible(self, table: Distribution, state: Hashable) -> dict[Hashable, Scalar]:
        chances = chances_of(table)
        if self.values:
            self.valued.update(symbols_in(chances.values()))
            with located(f"With these values, in state {quoted(state)}"):
                chances = chances_with(table, self.values)
        return {outcome: chance for outcome, chance in chances.items() if chance}
