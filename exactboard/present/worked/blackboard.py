"""The blackboard: a chain's states and matrices, as a solution writes them down."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import networkx as nx

from exactboard.exact.linear.vectors import Matrix
from exactboard.exact.numbers.scalars import ZERO, expression, total
from exactboard.games.chain import Chain
from exactboard.notation.numbers import text
from exactboard.present.worked.pieces import Array, Equation, Step, Variable, added, equal, number

# With more states than this, matrices are left out.
MOST_STATES = 12


@dataclass(frozen=True)
class Blackboard:
    """Writes down the parts of one chain. `asked` has the states that the question names."""

    chain: Chain
    asked: Sequence[int] = ()

    @property
    def small(self) -> bool:
        """Whether the matrices fit on a page."""
        return len(self.chain.order) <= MOST_STATES

    def shown(self, nodes: Iterable[int]) -> list[int]:
        """Return the states to write a line for: all, or in a large chain the one that matters."""
        if self.small:
            return list(nodes)
        asked, start = set(self.asked), self.chain.initial or {}
        return sorted(nodes, key=lambda node: (node not in asked, node not in start))[:1]

    def name(self, node: int) -> str:
        """Return a node's state as text."""
        return text(self.chain.states[node])

    def names(self, nodes: Sequence[int]) -> str:
        """Return one state or more as a list in words."""
        names = [self.name(node) for node in nodes[:MOST_STATES]]
        if len(nodes) > MOST_STATES:
            names.append(f"{len(nodes) - MOST_STATES:,} more")
        *others, last = names
        return f"{', '.join(others)} and {last}" if others else last

    def array(self, matrix: Matrix, rows: Sequence[int], columns: Sequence[int]) -> Array:
        """Return part of a matrix, with its states' names."""
        cells = [[expression(matrix[i].get(j, ZERO)) for j in columns] for i in rows]
        return Array(cells, [*map(self.name, rows)], [*map(self.name, columns)])

    def columns(self, nodes: Sequence[int]) -> Matrix:
        """Return the transpose of the transition matrix on some states, in their order."""
        transpose = self.chain.step_matrix.restricted(nodes).transposed()
        return {node: transpose[node] for node in nodes}

    def transitions(self) -> Step:
        """Return the step that sets out the transition matrix."""
        order = self.chain.order
        if not self.small:
            return Step(f"Let $P$ be the transition matrix. Its {len(order):,} rows are left out.")
        matrix = self.array(self.chain.step_matrix, order, order)
        return Step(
            "Write down the transition matrix. Rows are from, and columns are to.",
            [["P", "=", matrix]],
        )

    def row_sum(self, node: int, within: Collection[int]) -> Equation:
        """Return a state's chance of stepping to one of some states, added up."""
        chances = [x for target, x in self.chain.step_matrix[node].items() if target in within]
        result = [number(total(chances))] if len(chances) > 1 else []
        return equal([Variable("r", self.name(node))], added(chances), result)

    def within_reach(self) -> "Blackboard":
        """Return the blackboard of just the states that play can reach."""
        return Blackboard(self.chain.restricted(self.chain.reachable))


def digraph(matrix: Matrix) -> "nx.DiGraph[int]":
    """Return the graph of a matrix, to find paths in."""
    return nx.DiGraph((i, j) for i, row in matrix.items() for j in row)
