"""Lower and upper bounds on a real number."""

from flint import fmpq, fmpz

Bounds = tuple[fmpq, fmpq]


def round_outward(lower: fmpq, upper: fmpq, places: int) -> Bounds:
    """Return the bounds rounded outward to `places` decimal places, which keeps them short."""
    scale = fmpz(10) ** places
    return fmpq((lower * scale).floor(), scale), fmpq((upper * scale).ceil(), scale)
