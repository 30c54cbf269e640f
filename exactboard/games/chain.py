"""A game's chain: its walk, with the state and the rolls behind each node."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from exactboard.exact.linear.sparse import Matrix, Vector, dot, sum_by_key
from exactboard.exact.numbers.scalars import ONE, expression
from exactboard.games.explore import Edge
from exactboard.games.game import Pause
from exactboard.games.model import Model
from exactboard.libraries import nx
from exactboard.markov.solutions import ChainSolutions
from exactboard.markov.sparse_chain import HTransform, SparseChain
from exactboard.notation.layout import Layout, Places

_target_and_chance = itemgetter(0, 1)


@dataclass(frozen=True, eq=False)
class Chain:
    """All that a question is asked of. A state has two nodes if steps both rest on it and pass it.

    `endless` has the nodes where a turn can never end, so that each roll counts as one.
    """

    model: Model
    layout: Layout
    states: Sequence[Hashable]
    squares: Sequence[Hashable]
    edges: Mapping[int, Sequence[Edge]]
    walk: SparseChain
    events: frozenset[str]
    endless: frozenset[int]

    @cached_property
    def flow(self) -> ChainSolutions:
        """The solutions that questions share."""
        return ChainSolutions(self.walk)

    @cached_property
    def places(self) -> Places:
        """The nodes that each key stands for."""
        nodes: dict[Hashable, list[int]] = {}
        for node in self.edges:
            nodes.setdefault(self.squares[node], []).append(node)
        parts = {
            name: [node for node in self.edges if holds(self.states[node])]
            for name, holds in self.model.parts.items()
        }
        return Places(self.layout, nodes, parts)

    @cached_property
    def order(self) -> list[int]:
        """The rests, in the order that users see their states."""
        ordered = self.model.states or in_order(
            [self.states[node] for node in self.walk.step_boundaries]
        )
        nodes = {self.states[node]: node for node in self.walk.step_boundaries}
        rank = {square: index for index, square in enumerate(self.layout.squares)}
        listed = (nodes[state] for state in ordered if state in nodes)
        return sorted(listed, key=lambda node: rank[self.squares[node]])

    @cached_property
    def rank(self) -> dict[int, int]:
        """Each rest's place in that order."""
        return {node: index for index, node in enumerate(self.order)}

    @cached_property
    def rolling(self) -> frozenset[int]:
        """The nodes where the dice are rolled: not the finished ones, nor missed turns."""
        leaving = self.edges.items()
        return frozenset(i for i, edges in leaving if edges and edges[0].roll is not Pause.NO_ROLL)

    def ordered(self, nodes: frozenset[int]) -> list[int]:
        """Return the rests among these nodes, in order."""
        return sorted(nodes & self.walk.step_boundaries, key=self.rank.__getitem__)

    def states_of(self, nodes: frozenset[int]) -> list[Hashable]:
        """Return the states of the rests among these nodes, in order."""
        return [self.states[node] for node in self.ordered(nodes)]

    def squares_of(self, nodes: frozenset[int]) -> list[Hashable]:
        """Return the squares of the rests among these nodes, in order."""
        return list(dict.fromkeys(self.squares[node] for node in self.ordered(nodes)))

    def conditioned(self, chances: Vector) -> Chain:
        """Return the chain on a condition, given each node's chance of meeting it (Doob's h)."""
        edges = {
            node: [
                edge._replace(chance=edge.chance * chances[edge.target] / chances[node])
                for edge in self.edges[node]
                if edge.target in chances
            ]
            for node in sorted(chances)
        }
        old, start = self.walk, None
        if old.initial is not None:
            whole = dot(old.initial, chances)
            start = {i: x * chances[i] / whole for i, x in old.initial.items() if i in chances}
        kept = frozenset(edges)
        step_boundaries, finished = old.step_boundaries & kept, old.finished & kept
        walk = SparseChain(
            rows_of(edges), step_boundaries, finished, start, HTransform(old, chances)
        )
        return replace(self, edges=edges, walk=walk, endless=frozenset())

    def multigraph(self) -> nx.MultiDiGraph[Hashable]:
        """Return the graph that users see: a node for each state, an edge for each way to roll."""
        graph: nx.MultiDiGraph[Hashable] = nx.MultiDiGraph(name=self.model.game.name)
        nodes = {self.states[node]: node for node in (*self.order, *self.edges)}
        for state, node in nodes.items():
            graph.add_node(state, square=self.squares[node], finished=not self.edges[node])
        for state, node in nodes.items():
            for edge in self.edges[node]:
                graph.add_edge(
                    state,
                    self.states[edge.target],
                    roll=None if edge.roll is Pause.NO_ROLL else edge.roll,
                    probability=expression(edge.chance),
                    events=edge.events,
                    ends_turn=edge.ends_turn,
                )
        nx.freeze(graph)
        return graph


def rows_of(edges: Mapping[int, Sequence[Edge]]) -> Matrix:
    """Return the transition matrix of some edges. A node with none stays where it is."""
    return {
        node: sum_by_key(map(_target_and_chance, leaving)) or {node: ONE}
        for node, leaving in edges.items()
    }


def in_order(values: Sequence[Hashable]) -> list[Hashable]:
    """Return the values without repeats: numbers first, and each type sorted if it can be.

    >>> in_order(["bust", 3, 0, 3])
    [0, 3, 'bust']
    """
    kinds: dict[type, list[Hashable]] = {int: []}
    for value in dict.fromkeys(values):
        kinds.setdefault(type(value), []).append(value)
    ordered: list[Hashable] = []
    for alike in kinds.values():
        try:
            ordered += sorted(alike)  # type: ignore[type-var]
        except TypeError:
            ordered += alike
    return ordered
