"""Playing a game at random, by its own rules and not by its matrix."""

import math
import random
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from exactboard.exact.linear.vectors import sum_by_key
from exactboard.exact.numbers.scalars import Scalar
from exactboard.games.distribution import Distribution
from exactboard.games.explore import chances_with
from exactboard.games.model import Model
from exactboard.games.move import Move


class Urn:
    """Draws outcomes with exactly their chances, from whole random numbers."""

    def __init__(self, chances: Mapping[Any, Any]) -> None:
        self.outcomes = list(chances)
        self.size = math.lcm(*(int(chance.q) for chance in chances.values()))
        self.bits = (self.size - 1).bit_length()
        self.ends = list(accumulate(int(chance * self.size) for chance in chances.values()))

    def draw(self, source: random.Random) -> Any:
        """Return one outcome."""
        while (ticket := source.getrandbits(self.bits)) >= self.size:
            pass
        return self.outcomes[bisect_right(self.ends, ticket)]


class Player:
    """Plays one model's game from a seed."""

    def __init__(self, model: Model, start: Mapping[Hashable, Scalar], seed: int) -> None:
        self.game, self.values = model.game, model.values
        self.starts, self.source = Urn(start), random.Random(seed)
        self._urns: dict[Hashable, Urn] = {}
        self._results: dict[tuple[Hashable, Hashable], Move | Urn] = {}

    def start(self) -> Hashable:
        """Return a state to start from."""
        state: Hashable = self.starts.draw(self.source)
        return state

    def moves(self, state: Hashable) -> Iterator[tuple[Any, Move]]:
        """Yield each roll and what came of it, for as long as they are taken."""
        # The game's functions are asked once for each state and roll.
        while True:
            if state not in self._urns:
                self._urns[state] = Urn(chances_with(self.game.dice_at(state), self.values))
            roll = self._urns[state].draw(self.source)
            result = self._results.get((state, roll)) or self._result(state, roll)
            move = result.draw(self.source) if isinstance(result, Urn) else result
            state = move.state
            yield roll, move

    def _result(self, state: Hashable, roll: Hashable) -> Move | Urn:
        result = self.game.result_of(state, roll)
        if isinstance(result, Distribution):
            chances = chances_with(result, self.values).items()
            result = Urn(sum_by_key((_as_move(each), chance) for each, chance in chances))
        kept = self._results[state, roll] = result if isinstance(result, Urn) else _as_move(result)
        return kept


def _as_move(result: Any) -> Move:
    return result if isinstance(result, Move) else Move(result)
