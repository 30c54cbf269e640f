"""The simplest fraction in an interval."""

from flint import fmpq, fmpz


def simplest_between(lower: fmpq, upper: fmpq) -> fmpq:
    """Return the fraction of least denominator from `lower` to `upper`, both included.

    It shares their continued fractions as far as they agree.

    >>> simplest_between(fmpq(16665, 100000), fmpq(16675, 100000))
    1/6
    """
    (top, bottom), (top_before, bottom_before) = (fmpz(1), fmpz(0)), (fmpz(0), fmpz(1))
    while (term := lower.ceil()) > upper:
        term -= 1
        top, top_before = term * top + top_before, top
        bottom, bottom_before = term * bottom + bottom_before, bottom
        lower, upper = 1 / (upper - term), 1 / (lower - term)
    return fmpq(term * top + top_before, term * bottom + bottom_before)
