"""Proved bounds on a·Pⁿ, from floating point.

Nothing here subtracts, so a rounding changes a result by a known small factor, and counting the
roundings bounds the error. The bounds decide comparisons; they never become an answer.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactboard.exact.linear.matrix import SparseMatrix
from exactboard.exact.linear.vectors import Vector
from exactboard.progress import tracked

# An upper bound on the total error from underflow, over any feasible number of operations.
UNDERFLOW = 1e-280
_UNIT_ROUNDOFF = 2.0**-53


def as_float(number: Any) -> float:
    """Return the nearest float to a rational."""
    return int(number.p) / int(number.q)


class FloatPowers:
    """Floating-point powers of a matrix whose rows, or whose columns, sum to 1 at most."""

    def __init__(self, matrix: SparseMatrix) -> None:
        self.nodes = matrix.nodes
        self._sources = matrix.graph.sources.astype(np.intp)
        self._targets = matrix.graph.targets.astype(np.intp)
        self._probabilities = matrix.entries.array(as_float, float)
        self._max_in_degree = int(np.bincount(self._targets, minlength=1).max())

    def position(self, node: int) -> int:
        """Return a node's index in the vectors."""
        return int(self.nodes.indices.searchsorted(node))

    def vector(self, exact: Vector) -> NDArray[Any]:
        """Return a vector of rationals in floats."""
        return np.array([as_float(exact[node]) if node in exact else 0.0 for node in self.nodes])

    def iterates(self, start: Vector) -> Iterator[NDArray[Any]]:
        """Yield a, a·P, a·P² and so on."""
        vector: NDArray[Any] = self.vector(start)
        for _ in tracked(count(), "Stepping"):
            yield vector
            with np.errstate(under="ignore"):
                flow = vector[self._sources] * self._probabilities
            vector = np.bincount(self._targets, flow, len(self.nodes))

    def bounds(self, value: float, steps: int) -> tuple[float, float]:
        """Enclose the true value of an entry of a·Pⁿ, or of a weighted sum of its entries."""
        roundings = (steps + 2) * (self._max_in_degree + 2) + len(self.nodes)
        # Twice the textbook bound, to cover this arithmetic and the rounding of what is compared.
        error = value * 4 * roundings * _UNIT_ROUNDOFF + UNDERFLOW
        return value - error, value + error
