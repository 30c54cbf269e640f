"""Lower and upper bounds on a real number."""

from flint import fmpq

Bounds = tuple[fmpq, fmpq]
