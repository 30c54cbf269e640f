"""A checked model with its state space, which all its views share."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

from exactboard.errors import ExactboardError, UnknownKeyError, listed, located, quoted
from exactboard.exact.linear.node_set import NodeSet
from exactboard.exact.linear.vectors import sum_by_key
from exactboard.exact.numbers.scalars import ONE, Scalar
from exactboard.games.distribution import Distribution, checked_chances
from exactboard.games.explore import Exploration
from exactboard.games.game import require_state
from exactboard.games.model import Model
from exactboard.statespace.state_space import StateSpace

Start = Mapping[Hashable, Scalar]


class CompiledModel:
    """A model, the starts that users name in it, and the state space from each."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._last: tuple[tuple[Hashable, ...], Exploration] | None = None

    @cached_property
    def usual_start(self) -> Start | None:
        """The states that the model starts from, with their chances."""
        with located("start"):
            return None if self.model.start is None else self.start_at(self.model.start)

    @cached_property
    def usual(self) -> Exploration:
        """The game as it is played from its own start."""
        start = self.model.game.start
        return self._explored(tuple(start) if isinstance(start, Distribution) else (start,))

    def space(self, roots: Sequence[Hashable]) -> StateSpace:
        """Return the state space that some states lead to."""
        return self._explored(tuple(roots)).space

    def start_at(self, where: object) -> Start:
        """Return the start that a square, or a table of squares and chances, stands for."""
        if isinstance(where, list):
            where = self._from_list(where)
        if not isinstance(where, Mapping):
            return {self._state_at(where): ONE}
        chances = checked_chances(where, self.model.values)
        states = sum_by_key((self._state_at(key), chance) for key, chance in chances.items())
        return {state: chance for state, chance in states.items() if chance}

    def _explored(self, roots: tuple[Hashable, ...]) -> Exploration:
        # Only the last is kept: a loop over every start would hold a copy of the game for each.
        last = self._last
        if last is None or last[0] != roots:
            last = self._last = roots, self.model.explore(roots)
        return last[1]

    def _from_list(self, items: list[object]) -> object:
        """Read a list as a matrix's starting vector, or as a tuple, which files can't spell."""
        states = self.model.states
        if not states or tuple(items) in states:
            return tuple(items)
        if len(items) != len(states):
            raise ExactboardError(
                f"There are {len(items)} chances for {len(states)} states. "
                "Give one for each, or a table of states and chances."
            )
        return dict(zip(states, items, strict=True))

    def _state_at(self, key: Hashable) -> Hashable:
        """Return the state that a turn on this square begins in."""
        game = self.model.game
        if isinstance(key, str) and key in self.model.parts:
            raise ExactboardError(
                f"{quoted(key)} is no square to start a turn on. Choose a square."
            )
        if self.model.layout:
            return self.model.layout.square_of(key)
        require_state(key)
        if game.square is None or key == game.start:
            return key
        space = self.usual.space
        begun = (space.states[i] for i in NodeSet.of(space.targets[space.ends_turn]) | {0})
        found = [state for state in begun if game.square_of(state) == key]
        if len(found) == 1:
            return found[0]
        if found and key not in found:
            raise ExactboardError(
                f"A turn on {quoted(key)} may begin in {len(found)} states: {listed(found, 4)}. "
                "Give one of those."
            )
        try:
            game.square_of(key)
        except ExactboardError:
            raise UnknownKeyError(
                f"No turn begins on {quoted(key)}, and it is no state either. "
                f"Give a whole state, such as {quoted(game.start)}."
            ) from None
        return key
