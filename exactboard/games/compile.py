"""From a model to the chain of one view of it."""

from collections.abc import Hashable, Mapping
from functools import cached_property

from exactboard.errors import ExactboardError, UnknownKeyError, listed, located, quoted
from exactboard.exact.linear.sparse import sum_by_key
from exactboard.exact.numbers.scalars import ONE, Scalar
from exactboard.games.chain import Chain, in_order, rows_of
from exactboard.games.distribution import Distribution, checked_chances
from exactboard.games.explore import Edge, Play, explore, require_repeatable
from exactboard.games.game import Pause, require_state
from exactboard.games.model import Model
from exactboard.markov.sparse_chain import SparseChain, reached, sources_of
from exactboard.notation.layout import Layout

Start = Mapping[Hashable, Scalar]


class Compiler:
    """Makes the chains of one model. Its views by turn and by roll share one exploration."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._last: tuple[tuple[Hashable, ...], Play] | None = None

    @cached_property
    def usual_start(self) -> Start | None:
        """The states that the model starts from, with their chances."""
        with located("start"):
            return None if self.model.start is None else self.start_at(self.model.start)

    @cached_property
    def usual_play(self) -> Play:
        """The game as it is played from its own start."""
        start = self.model.game.start
        return self._play(tuple(start) if isinstance(start, Distribution) else (start,))

    def start_at(self, where: object) -> Start:
        """Return the start that a square, or a table of squares and chances, stands for."""
        if isinstance(where, list):
            where = self._from_list(where)
        if not isinstance(where, Mapping):
            return {self._state_at(where): ONE}
        chances = checked_chances(where, self.model.values)
        states = sum_by_key((self._state_at(key), chance) for key, chance in chances.items())
        return {state: chance for state, chance in states.items() if chance}

    def chain(self, start: Start | None, *, by_roll: bool) -> Chain:
        """Return the chain from this start, whose steps are turns or rolls."""
        model = self.model
        sources = model.states or tuple(start or ())
        play = self._play(sources)
        behind, edges, step_boundaries, endless = _clocked(play, len(sources), by_roll)
        squares = [*map(model.game.square_of, play.states)] if model.game.square else play.states
        number = {state: node for node, state in enumerate(sources)}
        walk = SparseChain(
            rows=rows_of(edges),
            step_boundaries=step_boundaries,
            finished=frozenset(node for node, leaving in edges.items() if not leaving),
            initial={number[state]: x for state, x in start.items()} if start else None,
        )
        plays = [] if model.layout else [play, self.usual_play]
        return Chain(
            model=model,
            layout=model.layout or self._found_layout(plays),
            states=[play.states[state] for state in behind],
            squares=[squares[state] for state in behind],
            edges=edges,
            walk=walk,
            events=frozenset(model.events).union(
                *{edge.events for each in plays for leaving in each.edges for edge in leaving}
            ),
            endless=endless,
        )

    def _play(self, sources: tuple[Hashable, ...]) -> Play:
        # Only the last is kept: a loop over every start would hold a copy of the game for each.
        last = self._last
        if last is None or last[0] != sources:
            last = sources, explore(self.model.game, sources, self.model.values)
            if self.model.kind == "game":
                require_repeatable(self.model.game, last[1])
        self._last = last
        return last[1]

    def _found_layout(self, plays: list[Play]) -> Layout:
        states = dict.fromkeys(state for play in plays for state in play.states)
        return Layout(in_order([self.model.game.square_of(state) for state in states]))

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
        play = self.usual_play
        begun = {0} | {edge.target for leaving in play.edges for edge in leaving if edge.ends_turn}
        found = [play.states[i] for i in sorted(begun) if game.square_of(play.states[i]) == key]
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


def _clocked(
    play: Play, sources: int, by_roll: bool
) -> tuple[list[int], dict[int, list[Edge]], frozenset[int], frozenset[int]]:
    """Tell the nodes where steps end from those that they pass.

    Return each node's state number, the nodes' edges, the rests, and the nodes of endless turns.
    """

    def ticks(edge: Edge) -> bool:
        return edge.roll is not Pause.NO_ROLL if by_roll else edge.ends_turn

    everything = range(len(play.states))
    if all(ticks(edge) for leaving in play.edges for edge in leaving):
        return list(everything), dict(enumerate(play.edges)), frozenset(everything), frozenset()
    links = {i: [edge.target for edge in leaving] for i, leaving in enumerate(play.edges)}
    ending = [i for i, leaving in enumerate(play.edges) if not leaving or any(map(ticks, leaving))]
    endless = set(everything) - reached(sources_of(links), ending)
    nodes = [(state, True) for state in range(sources)]
    numbers = {node: number for number, node in enumerate(nodes)}
    edges: dict[int, list[Edge]] = {}
    # The list grows as the loop runs.
    for number, (state, _) in enumerate(nodes):
        edges[number] = []
        for edge in play.edges[state]:
            target = edge.target, state in endless or ticks(edge)
            if target not in numbers:
                numbers[target] = len(nodes)
                nodes.append(target)
            edges[number].append(edge._replace(target=numbers[target]))
    return (
        [state for state, _ in nodes],
        edges,
        frozenset(number for (_, step_boundaries), number in numbers.items() if step_boundaries),
        frozenset(number for (state, _), number in numbers.items() if state in endless),
    )
