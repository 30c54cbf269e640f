"""The limit of a·Pⁿ as n grows, where there is one.

The averages of a·Pⁿ always converge. The sequence itself does unless a closed class is periodic,
and then only if its residues modulo the period all have the same limit.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from exactboard.errors import ExactboardError
from exactboard.limits import in_force
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.solve import solve_left
from exactboard.linalg.vectors import Matrix, Vector, dot, ones
from exactboard.numbers.scalars import ONE, ZERO, Scalar, is_negative, total


class Limit:
    """Where a stochastic matrix takes distributions in the end."""

    def __init__(self, matrix: SparseMatrix) -> None:
        self.matrix = matrix

    @staticmethod
    def of(matrix: SparseMatrix) -> Limit:
        """Check first that a matrix is stochastic."""
        sums = matrix.row_sums()
        if any(sums.get(i) != 1 for i in matrix) or matrix.entries.where(is_negative).any():
            raise ExactboardError(
                "Only a matrix of probabilities has the power oo. For a generator, ask after(oo)."
            )
        return Limit(matrix)

    @cached_property
    def classes(self) -> list[NodeSet]:
        """The closed classes."""
        graph, nodes = self.matrix.graph, self.matrix.nodes.indices
        components = graph.components
        closed = np.unique(components[graph.in_closed_component()])
        return [NodeSet(nodes[components == each]) for each in closed]

    @cached_property
    def periods(self) -> list[int]:
        """Each one's period: the gcd of d(i) + 1 − d(j) over its edges, for distances d."""
        graphs = [self.matrix.restricted(each).graph for each in self.classes]
        distances = ((x, x.distances_from(np.zeros(1, int))) for x in graphs)
        return [int(np.gcd.reduce(d[x.sources] + 1 - d[x.targets])) for x, d in distances]

    @cached_property
    def _stationary(self) -> list[Vector]:
        found: list[Vector] = []
        for closed in self.classes:
            # It is proportional to the expected visits between two visits to any one node.
            anchor = min(closed)
            others = solve_left(self.matrix.restricted(closed - {anchor}), self.matrix[anchor])
            size = 1 + total(others.values())
            found.append({node: x / size for node, x in {anchor: ONE, **others}.items()})
        return found

    def average(self, start: Vector) -> dict[int, Scalar]:
        """Return the limit of the averages of a·Pⁿ."""
        recurrent = NodeSet.of(node for each in self.classes for node in each)
        visits = solve_left(self.matrix.restricted(self.matrix.nodes - recurrent), start)
        found: dict[int, Scalar] = {}
        for closed, shares in zip(self.classes, self._stationary, strict=True):
            if mass := dot(start, ones(closed)) + dot(self.matrix.inflow(closed), visits):
                found |= {node: mass * x for node, x in shares.items()}
        return found

    def rows(self) -> Matrix:
        """Return the limit of Pⁿ."""
        if (period := math.lcm(*self.periods)) > 1:
            raise _no_limit(period)
        return {node: self.average(ones([node])) for node in self.matrix}

    def require(self, start: Vector, nodes: Iterable[int]) -> None:
        """Refuse if the probability of being on some nodes has no limit."""
        counted = self.matrix.reachable_from(start) & nodes
        pairs = zip(self.classes, self.periods, strict=True)
        period = math.lcm(*(d for closed, d in pairs if not closed.isdisjoint(counted)))
        if period == 1:
            return
        clocked = Limit(_with_clock(self.matrix, start, period))
        sums = [ZERO] * period
        for node, x in clocked.average({i * period: x for i, x in start.items()}).items():
            sums[node % period] += x if node // period in counted else ZERO
        if any(x != sums[0] for x in sums):
            raise _no_limit(period)


def _no_limit(period: int) -> ExactboardError:
    return ExactboardError(
        f"The limit doesn't exist: the probabilities keep cycling, with period {period}. For the "
        "long-run share of steps, ask long_run."
    )


def _with_clock(matrix: SparseMatrix, start: Vector, period: int) -> SparseMatrix:
    """Return the chain whose node i·period + r is node i at a time that is r modulo the period."""
    rows: dict[int, Vector] = {}
    waiting = [node * period for node in start]
    while waiting:
        if (node := waiting.pop()) not in rows:
            later = (node + 1) % period
            rows[node] = {j * period + later: x for j, x in matrix[node // period].items()}
            waiting += rows[node]
            if max(len(rows), node) > in_force().states:
                raise in_force().refusal("states", "So long a period takes too many states")
    return SparseMatrix.of(rows)
