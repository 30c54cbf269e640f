"""Linear systems x = Qx + b, and the one place that chooses how to solve them.

Q holds the moves among nodes that play is sure to leave, so I − Q has an inverse.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq_mat

from exactboard.exact.elimination import solve_by_elimination
from exactboard.exact.scalars import ONE
from exactboard.exact.sparse import (
    Matrix,
    Vector,
    dense,
    entries,
    is_acyclic,
    is_numeric,
    transposed,
)

# Up to this size a dense solve takes milliseconds, whatever the shape.
_SMALL = 150
# Past this size a dense matrix takes too much memory.
_LARGE = 5000


def solve(matrix: Matrix, side: Vector) -> Vector:
    """Return (I − Q)⁻¹ b: from each node, the expected sum of b until play leaves."""
    return _solve_all(matrix, [side])[0]


def solve_left(matrix: Matrix, start: Vector) -> Vector:
    """Return a (I − Q)⁻¹: the expected visits to each node, from the distribution a."""
    return solve(transposed(matrix), start)


def inverse_rows(matrix: Matrix, nodes: Sequence[int]) -> Matrix:
    """Return these nodes' rows of (I − Q)⁻¹."""
    rows = _solve_all(transposed(matrix), [{node: ONE} for node in nodes])
    return dict(zip(nodes, rows, strict=True))


def solve_dense(matrix: Matrix, sides: Sequence[Mapping[int, Any]]) -> list[Vector]:
    """Solve with flint's dense rational matrices."""
    system, right = -dense(matrix), fmpq_mat(len(matrix), len(sides))
    for row, node in enumerate(matrix):
        system[row, row] += 1
        for column, side in enumerate(sides):
            if node in side:
                right[row, column] = side[node]
    columns = system.solve(right).transpose().tolist()
    return [dict(zip(matrix, column, strict=True)) for column in columns]


def _solve_all(matrix: Matrix, sides: Sequence[Vector]) -> list[Vector]:
    solver = solve_dense if _suits_dense(matrix, sides) else solve_by_elimination
    return solver(matrix, sides)


def _suits_dense(matrix: Matrix, sides: Sequence[Vector]) -> bool:
    if not 0 < len(matrix) <= _LARGE:
        return False
    if not is_numeric(entries(matrix)) or not all(is_numeric(side.values()) for side in sides):
        return False
    thin = sum(map(len, matrix.values())) <= 2 * len(matrix)
    return len(matrix) <= _SMALL or not (thin or is_acyclic(matrix))
