"""Playing a game at random, by its own rules and not by its matrix."""

import math
import random
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from exactboard.chain.explore import chances_with
from exactboard.chain.game import Move
from exactboard.chain.model import Model
from exactboard.exact.distribution import Distribution
from exactboard.exact.scalars import Scalar

# A game may make a new distribution for every roll.
_MOST_KEPT = 10_000


class Urn:
    """Draws outcomes with exactly their chances, from whole random numbers."""

    def __init__(self, chances: Mapping[Any, Any]) -> None:
        self.outcomes = list(chances)
        self.size = math.lcm(*(int(chance.q) for chance in chances.values()))
        self.ends = list(accumulate(int(chance * self.size) for chance in chances.values()))

    def draw(self, source: random.Random) -> Any:
        """Return one outcome."""
        return self.outcomes[bisect_right(self.ends, source.randrange(self.size))]


class Player:
    """Plays one model's game from a seed."""

    def __init__(self, model: Model, start: Mapping[Hashable, Scalar], seed: int) -> None:
        self.game, self.values = model.game, model.values
        self.starts, self.source = Urn(start), random.Random(seed)
        self._urns: dict[int, tuple[Distribution, Urn]] = {}

    def start(self) -> Hashable:
        """Return a state to start from."""
        state: Hashable = self.starts.draw(self.source)
        return state

    def moves(self, state: Hashable) -> Iterator[tuple[Any, Move]]:
        """Yield each roll and what came of it, for as long as they are taken."""
        while True:
            roll = self._draw(self.game.dice_at(state))
            result = self.game.result_of(state, roll)
            result = self._draw(result) if type(result) is Distribution else result
            move = result if isinstance(result, Move) else Move(result)
            state = move.state
            yield roll, move

    def _draw(self, table: Distribution) -> Any:
        kept = self._urns.get(id(table))
        if kept is None:
            if len(self._urns) > _MOST_KEPT:
                self._urns.clear()
            # Holding the table keeps its id from being used again.
            kept = self._urns[id(table)] = table, Urn(chances_with(table, self.values))
        return kept[1].draw(self.source)
