"""Systems whose only cycles are loops on one node, solved from the end backward."""

import math
from collections.abc import Sequence
from typing import Any

from exactboard.exact.linear.sparse import Matrix, Vector, reverse_topological_order
from exactboard.exact.numbers.scalars import ZERO, Scalar


def solve_by_substitution(matrix: Matrix, sides: Sequence[Vector]) -> list[Vector]:
    """Solve x = Qx + b for each b."""
    order, solutions = reverse_topological_order(matrix) or [], list[Vector]()
    for side in sides:
        known: dict[int, Scalar] = {}
        for node in order:
            value, row = side.get(node, ZERO), matrix[node]
            for target, chance in row.items():
                if target != node:
                    value += chance * known[target]
            known[node] = value / (1 - row[node]) if node in row else value
        solutions.append(known)
    return solutions


def is_shallow(matrix: Any, order: Sequence[int]) -> bool:
    """Say whether an acyclic system's fractions stay short enough for substitution to be quickest.

    Substitution pays a gcd on the longest path's bits for each entry; lifting pays for all rows'.
    """
    depth, everything = dict.fromkeys(matrix, 0.0), 0.0
    for node in order:
        row = matrix[node]
        own = math.log2(max([int(chance.q) for chance in row.values()], default=1))
        depth[node] = own + max(map(depth.__getitem__, row), default=0)
        everything += own
    return bool(3 * (max(depth.values(), default=0) / 1000) ** 1.6 < 1 + everything / 4000)
