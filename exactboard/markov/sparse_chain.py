"""A Markov chain on numbered nodes, and what its graph alone can tell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from exactboard.errors import ExactboardError
from exactboard.exact.linear.elimination import censored
from exactboard.exact.linear.lazy import Scaled
from exactboard.exact.linear.solve import solve_left
from exactboard.exact.linear.sparse import Matrix, Vector, dot, restricted
from exactboard.exact.numbers.scalars import ONE
from exactboard.exact.series.powers import Powers
from exactboard.libraries import nx


class HTransform(NamedTuple):
    """A condition on a plain walk, as each node's chance of meeting it (Doob's h)."""

    plain: SparseChain
    chances: Vector


@dataclass(frozen=True, eq=False)
class SparseChain:
    """Moves among nodes. A step runs from one of the `rests` to the next, through any others.

    So turns and rolls are one mechanism: the nodes passed in mid-turn are just not rests.
    A finished node is a rest that leads only to itself. A walk on a condition has its `leaning`.
    """

    rows: Matrix
    step_boundaries: frozenset[int]
    finished: frozenset[int]
    initial: Vector | None
    h_transform: HTransform | None = None

    @property
    def start(self) -> Vector:
        """The distribution that play starts from."""
        if self.initial is None:
            raise ExactboardError(
                "This depends on where play starts, and the model doesn't say: its first state is "
                "absorbing, or its rows and columns begin with different states. "
                "Name a state with --set start=STATE or start=..., or use starting_at(STATE)."
            )
        return self.initial

    @cached_property
    def graph(self) -> nx.DiGraph[int]:
        """Which node can follow which."""
        return digraph(self.rows)

    @cached_property
    def sources(self) -> Mapping[int, list[int]]:
        """The nodes that lead straight to each node."""
        return sources_of(self.rows)

    @cached_property
    def steps(self) -> Matrix:
        """The transition matrix of whole steps, from rest to rest."""
        between = self.rows.keys() - self.step_boundaries
        return censored(self.rows, between) if between else self.rows

    @cached_property
    def powers(self) -> Powers:
        """The distributions after each number of steps."""
        rows = restricted(self.steps, self.reachable & self.step_boundaries)
        return Powers(rows, self.start)

    @cached_property
    def reachable(self) -> frozenset[int]:
        """The nodes that play can reach from the start."""
        return reached(self.rows, self.start)

    @cached_property
    def finishing(self) -> frozenset[int]:
        """The nodes from which play can finish."""
        return self.leading_to(self.finished)

    @cached_property
    def closed_classes(self) -> list[frozenset[int]]:
        """The sets of nodes that play never leaves, and where it visits every one."""
        return sorted(map(frozenset, nx.attracting_components(self.graph)), key=min)

    @cached_property
    def transient(self) -> frozenset[int]:
        """The nodes that play is sure to leave for good."""
        return frozenset(self.rows).difference(*self.closed_classes)

    @cached_property
    def fewest_steps(self) -> dict[int, int]:
        """For each node that play can reach, the fewest steps begun before it gets there."""
        steps = nx.multi_source_dijkstra_path_length(
            self.graph, set(self.start), weight=lambda node, *_: int(node in self.step_boundaries)
        )
        return {node: int(count) for node, count in steps.items()}

    def leading_to(self, targets: Iterable[int]) -> frozenset[int]:
        """Return the nodes from which a target can be reached."""
        return reached(self.sources, targets)

    def stopped_at(self, targets: Collection[int]) -> SparseChain:
        """Return the walk that finishes as soon as a step ends on a target, and only then."""
        stops = self.step_boundaries.intersection(targets)
        rows = {**self.rows, **{node: {node: ONE} for node in stops}}
        return replace(self, rows=rows, finished=stops)

    def visits(self, nodes: Collection[int]) -> Vector:
        """Return the expected visits to some transient nodes, until play first leaves them."""
        if self.h_transform is None:
            return solve_left(restricted(self.rows, nodes), self.start)
        # A condition makes the rows long fractions, which only the slow solvers take.
        plain, chances = self.h_transform
        return Scaled(plain.visits(nodes), chances, 1 / dot(plain.start, chances))


def digraph(rows: Matrix) -> nx.DiGraph[int]:
    """Return the graph of a matrix."""
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(rows)
    graph.add_edges_from((node, target) for node, row in rows.items() for target in row)
    return graph


def sources_of(rows: Mapping[int, Iterable[int]]) -> Mapping[int, list[int]]:
    """Return the same links, reversed."""
    sources: dict[int, list[int]] = defaultdict(list, {node: [] for node in rows})
    for node, row in rows.items():
        for target in row:
            sources[target].append(node)
    return sources


def reached(links: Mapping[int, Iterable[int]], sources: Iterable[int]) -> frozenset[int]:
    """Return the sources and all that they lead to.

    A mean needs nothing else of the graph, and building networkx's would take longer than solving.
    """
    found, latest = set[int](), set(sources)
    while latest:
        found |= latest
        latest = set(chain.from_iterable(map(links.__getitem__, latest))) - found
    return frozenset(found)
