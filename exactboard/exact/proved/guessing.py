"""Floating-point solutions of x = Qx + b. They are only guesses, so nothing here needs a proof."""

from typing import Any

import numpy as np
from scipy.sparse import eye_array, tril
from scipy.sparse.linalg import LinearOperator, bicgstab, splu

from exactboard.exact.linear.components import SolverNotApplicableError
from exactboard.exact.linear.matrix import SparseMatrix
from exactboard.exact.series.float_powers import as_float

# Where entries lie within these distances of the diagonal, on average, the factors are sparse as
# the matrix stands; or once it is reordered, as on a grid. Beyond, they are likely to fill in.
_NARROW, _WIDE = 40, 600
_MOST_ITERATIONS = 1000


class Guesser:
    """Solves by a sparse LU, or where that would fill in, by BiCGSTAB with Gauss-Seidel sweeps."""

    def __init__(self, matrix: SparseMatrix) -> None:
        graph = matrix.graph
        # In this order the matrix is lower triangular but for its components.
        self._order, _ = graph.component_members
        position = np.empty(len(matrix), np.int32)
        position[self._order] = np.arange(len(matrix))
        inner = graph.components[graph.sources] == graph.components[graph.targets]
        distances = abs(position[graph.sources] - position[graph.targets]) * inner
        width = distances.sum() / len(matrix)
        moving = graph.sources != graph.targets
        # The diagonal is rounded after the subtraction, which keeps a small chance of leaving.
        diagonal = np.ones(len(matrix))
        diagonal[graph.sources[~moving]] = matrix.diagonal().array(lambda x: as_float(1 - x), float)
        system = graph.for_scipy(matrix.entries.array(as_float, float) * -1.0 * moving)
        system = system + eye_array(len(matrix)).multiply(diagonal)
        self._system = system.tocsr()[self._order][:, self._order]
        self._iterates = width > _WIDE
        ordering = "NATURAL" if width <= _NARROW or self._iterates else "MMD_AT_PLUS_A"
        self._factors = _factored(tril(self._system) if self._iterates else self._system, ordering)

    def solve(self, rhs: Any) -> Any:
        """Return about (I − Q)⁻¹ b."""
        solution, rhs = np.empty(len(rhs)), rhs[self._order]
        with np.errstate(all="ignore"):
            if self._iterates:
                sweep = LinearOperator(self._system.shape, self._sweep, dtype=float)
                found, _ = bicgstab(
                    self._system,
                    rhs,
                    self._sweep(rhs),
                    rtol=1e-11,
                    maxiter=_MOST_ITERATIONS,
                    M=sweep,
                )
                if abs(rhs - self._system @ found).max() < 1e-3 * abs(rhs).max():
                    solution[self._order] = found
                    return solution
                self._iterates, self._factors = False, _factored(self._system, "MMD_AT_PLUS_A")
            solution[self._order] = self._sweep(rhs)
        return solution

    def _sweep(self, rhs: Any) -> Any:
        return self._factors.solve(rhs, "T")


def _factored(system: Any, ordering: str) -> Any:
    """Factor the transpose, which SuperLU solves with sooner. An M-matrix needs no pivoting."""
    try:
        options = {"SymmetricMode": True}
        return splu(system.tocsr().T, ordering, 0, relax=1, panel_size=1, options=options)
    except RuntimeError:
        raise SolverNotApplicableError from None
