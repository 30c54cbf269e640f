"""Sparse elimination: taking nodes out of a chain, one at a time, in any field."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence

from exactboard.exact.linear.vectors import Matrix, Vector, dot
from exactboard.exact.numbers.scalars import ONE, ZERO, Scalar
from exactboard.progress import tracked


def censored(matrix: Matrix, hidden: Collection[int]) -> Matrix:
    """Return the chain watched only outside the hidden nodes (its censored chain)."""
    rows = {node: dict(row) for node, row in matrix.items()}
    for node in _eliminate(rows, hidden):
        del rows[node]
    return rows


def solve_by_elimination(matrix: Matrix, rhs: Sequence[Vector]) -> list[Vector]:
    """Solve x = Qx + b for each b."""
    rows = {node: dict(row) for node, row in matrix.items()}
    # Each right-hand side becomes one more column, under a number that no node has.
    for index, vector in enumerate(rhs):
        for node, value in vector.items():
            if value and node in rows:
                rows[node][~index] = value
    order = _eliminate(rows, matrix.keys())
    solutions: list[Vector] = []
    for index in range(len(rhs)):
        known = {~index: ONE}
        for node in reversed(order):
            known[node] = dot(rows[node], known)
        del known[~index]
        solutions.append(known)
    return solutions


def _eliminate(rows: dict[int, dict[int, Scalar]], eliminated: Collection[int]) -> list[int]:
    """Route every path around some nodes, and return the order in which they went.

    The cheapest goes first (Markowitz's rule), which keeps the rows sparse. Each is left with a
    row that names only nodes that were eliminated later, or never.
    """
    sources: dict[int, set[int]] = defaultdict(set)
    for node, row in rows.items():
        for target in row.keys() - {node}:
            sources[target].add(node)

    def cost(node: int) -> int:
        return len(sources[node]) * (len(rows[node]) + 1)

    remaining, order = set(eliminated), []
    queue = sorted((cost(node), node) for node in remaining)
    for _ in tracked(range(len(remaining)), "Solving", len(remaining)):
        known_cost, node = heapq.heappop(queue)
        while node not in remaining or known_cost != cost(node):
            known_cost, node = heapq.heappop(queue)
        remaining.remove(node)
        order.append(node)
        _bypass(node, rows, sources)
        for neighbour in (sources.pop(node) | rows[node].keys()) & remaining:
            heapq.heappush(queue, (cost(neighbour), neighbour))
    return order


def _bypass(node: int, rows: dict[int, dict[int, Scalar]], sources: dict[int, set[int]]) -> None:
    row = rows[node]
    if node in row:
        factor = 1 / (1 - row.pop(node))
        row.update({target: value * factor for target, value in row.items()})
    for target in row:
        sources[target].discard(node)
    for source in sources[node]:
        outer = rows[source]
        weight = outer.pop(node)
        for target, value in row.items():
            outer[target] = outer.get(target, ZERO) + weight * value
            if target != source:
                sources[target].add(source)
