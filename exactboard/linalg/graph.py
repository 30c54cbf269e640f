"""Sets of nodes and directed graphs, as arrays: reachability and strongly connected components.

Scipy takes a tenth of Python's time on a large graph, but 0.3 s to import, so small graphs are
searched in Python.
"""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from exactboard.linalg.arrays import (
    Floats,
    Indices,
    Integers,
    Mask,
    distinct,
    numbered,
    offsets,
    owners,
    sizes,
)

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Python is quicker than scipy up to `_TINY` edges, and than importing it up to `_FEW_EDGES`.
_TINY, _FEW_EDGES = 500, 4000
# The mean length of a banded graph's edges. A board whose jumps go up to 60 squares has about 9.
_BANDED = 20
# A hub's edges are this many times as long as the mean. A board's longest jumps reach 10 to 20.
_HUB_RATIO = 50
# Each hub costs one more solve, and a component of up to `_HUBLESS` vertices is quick as it is.
_MOST_HUBS, _HUBLESS = 32, 200
# Edges flow one way if their net length is this share of their total. On a board it is below 1/2.
_ONE_WAY = 0.6


class NodeSet(Set[int]):
    """A frozen set of node numbers, held as the sorted array `indices`. It mixes with other sets.

    >>> list(NodeSet.of([5, 1, 3]) - {3})
    [1, 5]
    """

    def __init__(self, indices: Indices) -> None:
        self.indices = indices

    @staticmethod
    def of(nodes: Iterable[int]) -> NodeSet:
        """Return the set of these nodes."""
        if isinstance(nodes, NodeSet):
            return nodes
        listed = nodes if isinstance(nodes, np.ndarray) else np.fromiter(nodes, np.intp)
        return NodeSet(distinct(listed))

    @staticmethod
    def where(mask: Mask) -> NodeSet:
        """Return the positions where a mask is true."""
        return NodeSet(mask.nonzero()[0])

    def holds(self, nodes: Indices) -> Mask:
        """Return which of these nodes are members."""
        return self._mask.take(nodes, mode="clip")

    def positions(self, members: Indices) -> Indices:
        """Return each member's position in `indices`."""
        if len(self._mask) == len(self) + 1:
            return members
        if len(members) < len(self._mask) // 8:
            return self.indices.searchsorted(members)
        ranks: Indices = self._mask.cumsum(dtype=np.int32) - 1
        return ranks.take(members)

    @cached_property
    def _mask(self) -> Mask:
        # Its last entry is false, and stands for every larger node.
        mask = np.zeros(self.indices[-1] + 2 if len(self.indices) else 1, bool)
        mask[self.indices] = True
        return mask

    def __contains__(self, node: Any) -> bool:
        return 0 <= node < len(self._mask) and bool(self._mask[node])

    def __iter__(self) -> Iterator[int]:
        members: list[int] = self.indices.tolist()
        return iter(members)

    def __len__(self) -> int:
        return len(self.indices)

    def __hash__(self) -> int:
        return hash(self.indices.astype(np.intp, copy=False).tobytes())

    def __repr__(self) -> str:
        return f"NodeSet({list(self)})"

    def __and__(self, other: Iterable[Any]) -> NodeSet:
        smaller, larger = sorted([self, NodeSet.of(other)], key=len)
        return NodeSet(smaller.indices[larger.holds(smaller.indices)])

    def __or__(self, other: Iterable[Any]) -> NodeSet:
        return NodeSet(distinct(np.concatenate([self.indices, NodeSet.of(other).indices])))

    def __sub__(self, other: Iterable[Any]) -> NodeSet:
        return NodeSet(self.indices[~NodeSet.of(other).holds(self.indices)])

    def __rsub__(self, other: Iterable[int]) -> NodeSet:
        return NodeSet.of(other) - self

    __rand__ = __and__
    __ror__ = __or__

    def __le__(self, other: Set[Any]) -> bool:
        return not self - other

    def __ge__(self, other: Set[Any]) -> bool:
        return not NodeSet.of(other) - self

    def isdisjoint(self, other: Iterable[Any]) -> bool:
        """Say whether no node is in both."""
        return not self & other


@dataclass(frozen=True, eq=False)
class Digraph:
    """A graph on 0, 1, 2, ..., where i leads to `targets[starts[i]:starts[i + 1]]`."""

    starts: Indices
    targets: Indices

    @staticmethod
    def from_edges(size: int, sources: Indices, targets: Indices) -> Digraph:
        """Return the graph with these edges."""
        starts = offsets(np.bincount(sources, minlength=size))
        return Digraph(starts, targets[sources.argsort(kind="stable")])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def _suits_scipy(self) -> bool:
        is_loaded, size = "scipy.sparse.linalg" in sys.modules, max(len(self.targets), len(self))
        return size > (min(_TINY, _FEW_EDGES) if is_loaded else _FEW_EDGES)

    @cached_property
    def sources(self) -> Indices:
        """Each edge's source."""
        return owners(self.starts)

    @cached_property
    def reversed(self) -> Digraph:
        """The graph with every edge turned round."""
        if not self._suits_scipy:
            return Digraph.from_edges(len(self), self.targets, self.sources)
        turned = self.for_scipy().tocsc()
        return Digraph(turned.indptr, turned.indices)

    def successors(self) -> list[list[int]]:
        """Return each vertex's targets, for searches in Python."""
        targets = self.targets.tolist()
        return [targets[first:last] for first, last in pairwise(self.starts.tolist())]

    def reachable_from(self, roots: Indices) -> Mask:
        """Return which vertices can be reached from some distinct roots, the roots included."""
        reached: Mask = self._search_tree(roots) >= 0
        return reached

    def distances_from(self, roots: Indices) -> Indices:
        """Return the fewest edges from some distinct roots to each vertex, or −1 if none lead."""
        parents = self._search_tree(roots)
        # Each pass doubles how far up the tree a vertex looks (pointer jumping).
        above = np.concatenate([np.where(parents < 0, len(self), parents), [len(self)]])
        distances = np.append(parents >= 0, False).astype(np.int32)
        while (further := distances.take(above)).any():
            distances += further
            above = above.take(above)
        return distances[:-1] - 1

    def _search_tree(self, roots: Indices) -> Indices:
        """Return each vertex's parent in a breadth-first search, or a negative number for none.

        The search starts from one more vertex, which leads to all the roots.
        """
        if self._suits_scipy:
            from scipy.sparse.csgraph import breadth_first_order

            starts = np.concatenate([self.starts, [len(self.targets) + len(roots)]])
            rooted = Digraph(starts, np.concatenate([self.targets, roots])).for_scipy()
            return np.asarray(breadth_first_order(rooted, len(self))[1][:-1])
        queue, starts, targets = roots.tolist(), self.starts.tolist(), self.targets.tolist()
        parents = [-1] * len(self)
        for root in queue:
            parents[root] = len(self)
        for vertex in queue:
            for target in targets[starts[vertex] : starts[vertex + 1]]:
                if parents[target] < 0:
                    parents[target] = vertex
                    queue.append(target)
        return np.array(parents, np.intp)

    @cached_property
    def components(self) -> Indices:
        """Each vertex's strongly connected component. No edge leads to a higher number."""
        if self._suits_scipy:
            from scipy.sparse.csgraph import connected_components

            graph = self.for_scipy()
            graph.sum_duplicates()
            labels: Indices = connected_components(graph, connection="strong")[1]
            # Scipy numbers them in this order, but doesn't promise to.
            if (labels[self.sources] >= labels[self.targets]).all():
                return labels
        return np.array(_tarjan(self.successors()), np.intp)

    @cached_property
    def component_members(self) -> tuple[Indices, Indices]:
        """The vertices sorted by component, and the offset of each component among them."""
        return self.components.argsort(kind="stable"), offsets(np.bincount(self.components))

    @property
    def largest_component(self) -> int:
        """The number of vertices in the largest component."""
        return int(sizes(self.component_members[1]).max())

    def between_components(self) -> Mask:
        """Return which edges lead from one component to another."""
        crossing: Mask = self.components[self.sources] != self.components[self.targets]
        return crossing

    @cached_property
    def is_banded(self) -> bool:
        """Whether the edges join vertices with near numbers, on average."""
        return bool(abs(self.sources - self.targets).sum() <= _BANDED * len(self.targets))

    def hubs(self) -> Indices:
        """Return the few vertices, if any, that tie distant parts of a large component together.

        A restart is one. Without them, a nearly acyclic graph falls into small components. They are
        told by their long edges, as a search numbers neighbours close together.
        """
        if self.is_banded or self.largest_component <= _HUBLESS:
            return np.zeros(0, np.intp)
        members = sizes(self.component_members[1])
        inner = ~self.between_components() & (members > _HUBLESS)[self.components][self.sources]
        sources, targets = self.sources[inner], self.targets[inner]
        lengths = abs(sources - targets)
        totals = sum(np.bincount(ends, lengths, len(self)) for ends in (sources, targets))
        (hubs,) = np.nonzero(totals > _HUB_RATIO * np.sum(totals) / np.count_nonzero(totals))
        hubs = hubs if len(hubs) <= _MOST_HUBS else hubs[:0]
        if len(hubs):
            kept = ~(np.isin(sources, hubs) | np.isin(targets, hubs))
            sources, targets = sources[kept], targets[kept]
        feedback = _feedback_vertices(len(self), sources, targets, _MOST_HUBS - len(hubs))
        return np.concatenate([hubs, feedback])

    def in_closed_component(self) -> Mask:
        """Return which vertices lie in a component that no edge leaves."""
        closed = np.ones(len(self), bool)
        closed[self.components[self.sources[self.between_components()]]] = False
        return closed[self.components]

    def for_scipy(self, weights: Floats | Integers | None = None) -> csr_array:
        """Return scipy's sparse matrix, with a weight on each edge; by default, 1."""
        from scipy.sparse import csr_array

        weights = np.ones(len(self.targets)) if weights is None else weights
        arrays = weights, self.targets.astype("i"), self.starts.astype("i")
        return csr_array(arrays, shape=(len(self), len(self)))


def _feedback_vertices(size: int, sources: Indices, targets: Indices, most: int) -> Indices:
    """Return the ends of a few long edges against the flow, if only small cycles avoid those."""
    lengths = sources - targets
    net = int(lengths.sum())
    if abs(net) <= _ONE_WAY * abs(lengths).sum():
        return targets[:0]
    against = -np.sign(net) * lengths
    (edges,) = (against > 0).nonzero()
    ends = np.minimum(sources, targets)[edges[against[edges].argsort()[::-1]]]
    candidates: Indices = ends[numbered(ends)[1][:most]]

    def suffices(count: int) -> bool:
        kept = ~np.isin(targets, candidates[:count])
        return Digraph.from_edges(size, sources[kept], targets[kept]).largest_component <= _HUBLESS

    if not suffices(len(candidates)):
        return targets[:0]
    return candidates[: bisect_left(range(len(candidates)), True, key=suffices)]


def _tarjan(successors: list[list[int]]) -> list[int]:
    """Number the components as a depth-first search finishes them (Tarjan's algorithm)."""
    size, count = len(successors), 0
    # A vertex's lowlink is 0 before it is met, and above `size` once its component is known.
    lowlink, stack = [0] * size, list[int]()
    path = [(-1, 0, iter(range(size)))]
    while path:
        vertex, depth, targets = path[-1]
        for target in targets:
            if not lowlink[target]:
                stack.append(target)
                lowlink[target] = len(stack)
                path.append((target, len(stack), iter(successors[target])))
                break
        else:
            path.pop()
            if path:
                lowlink[vertex] = min([depth, *map(lowlink.__getitem__, successors[vertex])])
            if path and lowlink[vertex] == depth:
                count += 1
                while len(stack) >= depth:
                    lowlink[stack.pop()] = size + count
    return [each - size - 1 for each in lowlink]
