"""The chain as textbooks classify it: classes, periods, and the fundamental matrix."""

import math
from collections.abc import Hashable
from functools import cached_property

import sympy

from exactboard.analysis.position import class_stationary
from exactboard.errors import ExactboardError, listed
from exactboard.exact.linear.solve import inverse_rows
from exactboard.exact.linear.sparse import restricted, sympy_matrix
from exactboard.exact.numbers.scalars import ZERO
from exactboard.games.chain import Chain
from exactboard.libraries import nx
from exactboard.limits import in_force
from exactboard.markov.sparse_chain import SparseChain
from exactboard.notation.record import Record
from exactboard.notation.table import Table


class CommunicatingClass(Record):
    """States that can all be reached from one another."""

    _shown = ("states", "closed", "period")

    def __init__(self, chain: Chain, nodes: frozenset[int]) -> None:
        self._chain, self._nodes = chain, nodes

    @property
    def states(self) -> list[Hashable]:
        """The states, in the chain's order."""
        return self._chain.states_of(self._nodes)

    @property
    def closed(self) -> bool:
        """Whether play never leaves."""
        return self._nodes.isdisjoint(self._chain.walk.transient)

    @cached_property
    def period(self) -> sympy.Integer | None:
        """The greatest common divisor of the times of return; None if there is no return."""
        return _period(self._chain.walk, self._nodes)

    @cached_property
    def stationary(self) -> Table:
        """The stationary distribution of a closed class."""
        if not self.closed:
            raise ExactboardError(
                f"Play leaves the class {{{listed(self.states, 6)}}}, so it has no stationary "
                "distribution. Choose a class that is closed."
            )
        return class_stationary(self._chain, self._nodes)


def classes(chain: Chain) -> list[CommunicatingClass]:
    """Return the communicating classes, in the order of their first states."""
    components = map(frozenset, nx.strongly_connected_components(chain.walk.graph))
    owner = {node: nodes for nodes in components for node in nodes}
    ordered = dict.fromkeys(owner[node] for node in chain.order)
    return [CommunicatingClass(chain, nodes) for nodes in ordered]


def _period(walk: SparseChain, nodes: frozenset[int]) -> sympy.Integer | None:
    """Time every node along one tree. The period divides every other edge's disagreement."""
    graph, first = walk.graph.subgraph(nodes), min(nodes)
    time = {first: 0}
    for node, target in nx.bfs_edges(graph, first):
        time[target] = time[node] + (node in walk.step_boundaries)
    period = math.gcd(*(time[i] + (i in walk.step_boundaries) - time[j] for i, j in graph.edges))
    return sympy.Integer(period) if period else None


def period(found: list[CommunicatingClass]) -> sympy.Integer:
    """Return the period that all classes share."""
    periods = sorted({each.period for each in found if each.period})
    if len(periods) > 1:
        raise ExactboardError(
            f"The classes have different periods ({listed(periods)}). Ask for classes[i].period."
        )
    return periods[0]


def is_reversible(chain: Chain) -> bool:
    """Say whether a distribution with no zero is in detailed balance: πᵢ pᵢⱼ = πⱼ pⱼᵢ."""
    walk = chain.walk
    if walk.transient & walk.step_boundaries:
        return False
    shares = {i: x for closed in walk.closed_classes for i, x in chain.flow.shares(closed).items()}
    return all(
        shares[i] * chance == shares[j] * walk.steps[j].get(i, ZERO)
        for i, row in walk.steps.items()
        for j, chance in row.items()
    )


def matrix(chain: Chain) -> sympy.Matrix:
    """Return the transition matrix of whole steps."""
    return sympy_matrix(chain.walk.steps, chain.order)


def fundamental(chain: Chain) -> sympy.Matrix:
    """Return (I − Q)⁻¹: the expected visits to each transient state, from each."""
    walk = chain.walk
    order = chain.ordered(walk.transient)
    if len(order) ** 2 > in_force().digits:
        cause = f"A full matrix of {len(order):,} states is too long to hold; `visits` is one row"
        raise in_force().refusal("digits", cause)
    return sympy_matrix(inverse_rows(restricted(walk.rows, walk.transient), order), order)
