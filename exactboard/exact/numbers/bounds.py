"""Lower and upper bounds on a real number."""

from flint import fmpq, fmpz

Bounds = tuple[fmpq, fmpq]


def outward(lower: fmpq, upper: fmpq, places: int) -> Bounds:
    """Return the bounds rounded outward to so many decimal places, which keeps them short."""
    unit = fmpz(10) ** places
    return fmpq((lower * unit).floor(), unit), fmpq((upper * unit).ceil(), unit)
