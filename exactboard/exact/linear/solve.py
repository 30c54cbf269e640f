"""Linear systems x = Qx + b, and the one place that chooses how to solve them.

Q holds the moves among nodes that play is sure to leave, so I − Q has an inverse.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from flint import fmpq_mat

from exactboard.exact.linear.elimination import solve_by_elimination
from exactboard.exact.linear.sparse import (
    Matrix,
    SolverNotApplicableError,
    Vector,
    dense,
    entries,
    is_narrow,
    is_numeric,
    reverse_topological_order,
    transposed,
)
from exactboard.exact.linear.substitution import is_shallow, solve_by_substitution
from exactboard.exact.numbers.scalars import ONE

# Up to this size a dense solve is quicker than loading scipy.
_SMALL = 200
# Past this size a dense matrix takes too much memory.
_LARGE = 3000


def solve(matrix: Matrix, side: Vector) -> Vector:
    """Return (I − Q)⁻¹ b: from each node, the expected sum of b until play leaves."""
    return _solve(matrix, side, left=False)


def solve_left(matrix: Matrix, start: Vector) -> Vector:
    """Return a (I − Q)⁻¹: the expected visits to each node, from the distribution a."""
    return _solve(matrix, start, left=True)


def inverse_rows(matrix: Matrix, nodes: Sequence[int]) -> Matrix:
    """Return these nodes' rows of (I − Q)⁻¹."""
    rows = solve_directly(transposed(matrix), [{node: ONE} for node in nodes])
    return dict(zip(nodes, rows, strict=True))


def suits_lifting(matrix: Matrix, side: Vector) -> bool:
    """Say whether lifting is worth a try: it is for large systems of numbers with long answers."""
    if len(matrix) <= _SMALL or not is_numeric(entries(matrix)) or not is_numeric(side.values()):
        return False
    order = reverse_topological_order(matrix)
    return order is None or not is_shallow(matrix, order)


def solve_directly(matrix: Matrix, sides: Sequence[Vector]) -> list[Vector]:
    """Solve for each right side by exact arithmetic alone, which suits any system."""
    if reverse_topological_order(matrix) is not None:
        return solve_by_substitution(matrix, sides)
    numeric = is_numeric(entries(matrix)) and all(is_numeric(side.values()) for side in sides)
    if numeric and len(matrix) <= _LARGE and not _suits_elimination(matrix):
        return solve_dense(matrix, sides)
    return solve_by_elimination(matrix, sides)


def solve_dense(matrix: Matrix, sides: Sequence[Mapping[int, Any]]) -> list[Vector]:
    """Solve with flint's dense rational matrices."""
    system, right = dense(matrix), fmpq_mat(len(matrix), len(sides))
    for row, node in enumerate(matrix):
        system[row, row] -= 1
        for column, side in enumerate(sides):
            if node in side:
                right[row, column] = -side[node]
    columns = system.solve(right).transpose().tolist()
    return [dict(zip(matrix, column, strict=True)) for column in columns]


def _solve(matrix: Matrix, side: Vector, *, left: bool) -> Vector:
    directly = partial(_solve_one, matrix, side, left)
    if suits_lifting(matrix, side):
        from exactboard.exact.linear.lifted import (
            Lifted,  # It loads scipy, which small work needn't.
        )

        with suppress(SolverNotApplicableError):
            lifted = Lifted(matrix, side, directly, left=left)
            return lifted.if_short() or lifted
    return directly()


def _solve_one(matrix: Matrix, side: Vector, left: bool) -> Vector:
    return solve_directly(transposed(matrix) if left else matrix, [side])[0]


def _suits_elimination(matrix: Matrix) -> bool:
    thin = sum(map(len, matrix.values())) <= 2 * len(matrix)
    return thin or (len(matrix) > _SMALL and is_narrow(matrix))
