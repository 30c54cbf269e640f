"""Floating-point guesses."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import splu


def solve_roughly(starts: Any, targets: Any, weights: Any, rhs: Any) -> Any:
    """Return a guess at the solution of x = Qx + b, given Q's compressed rows."""
    size = len(rhs)
    system = eye_array(size, format="csc") - csc_array((weights, targets, starts), (size, size))
    try:
        factors = splu(
            system, "MMD_AT_PLUS_A", 0, relax=1, panel_size=1, options={"SymmetricMode": True}
        )
    except RuntimeError:
        return np.full(size, np.nan)
    return factors.solve(rhs, "T")
