"""Sparse elimination: taking nodes out of a chain, one at a time, in any field."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence

from exactboard.exact.linear.sparse import Matrix, Vector, dot
from exactboard.exact.numbers.scalars import ONE, ZERO, Scalar
from exactboard.progress import tracked


def censored(matrix: Matrix, hidden: Collection[int]) -> Matrix:
    """Return the chain as it looks to someone who can't see the hidden nodes."""
    rows = {node: dict(row) for node, row in matrix.items()}
    for node in _eliminate(rows, hidden):
        del rows[node]
    return rows


def solve_by_elimination(matrix: Matrix, sides: Sequence[Vector]) -> list[Vector]:
    """Solve x = Qx + b for each b."""
    rows = {node: dict(row) for node, row in matrix.items()}
    # Each right-hand side rides along as a column, under a number that no node has.
    for index, side in enumerate(sides):
        for node, value in side.items():
            if value and node in rows:
                rows[node][~index] = value
    order = _eliminate(rows, matrix.keys())
    solutions: list[Vector] = []
    for index in range(len(sides)):
        known = {~index: ONE}
        for node in reversed(order):
            known[node] = dot(rows[node], known)
        del known[~index]
        solutions.append(known)
    return solutions


def _eliminate(rows: dict[int, dict[int, Scalar]], doomed: Collection[int]) -> list[int]:
    """Route every path around the doomed nodes, and return the order in which they went.

    The cheapest goes first (Markowitz's rule), which keeps the rows sparse. Each is left with a
    row that names only nodes that outlived it.
    """
    sources: dict[int, set[int]] = defaultdict(set)
    for node, row in rows.items():
        for target in row.keys() - {node}:
            sources[target].add(node)

    def cost(node: int) -> int:
        return len(sources[node]) * (len(rows[node]) + 1)

    waiting, order = set(doomed), []
    queue = sorted((cost(node), node) for node in waiting)
    for _ in tracked(range(len(waiting)), "Solving", len(waiting)):
        price, node = heapq.heappop(queue)
        while node not in waiting or price != cost(node):
            price, node = heapq.heappop(queue)
        waiting.remove(node)
        order.append(node)
        _bypass(node, rows, sources)
        for neighbour in (sources.pop(node) | rows[node].keys()) & waiting:
            heapq.heappush(queue, (cost(neighbour), neighbour))
    return order


def _bypass(node: int, rows: dict[int, dict[int, Scalar]], sources: dict[int, set[int]]) -> None:
    row = rows[node]
    if node in row:
        stays = 1 / (1 - row.pop(node))
        row.update({target: value * stays for target, value in row.items()})
    for target in row:
        sources[target].discard(node)
    for source in sources[node]:
        outer = rows[source]
        weight = outer.pop(node)
        for target, value in row.items():
            outer[target] = outer.get(target, ZERO) + weight * value
            if target != source:
                sources[target].add(source)
