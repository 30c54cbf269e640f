"""The simplest fraction in an interval."""

from flint import fmpq, fmpz


def simplest_between(lower: fmpq, upper: fmpq) -> fmpq:
    """Return the fraction of least denominator from `lower` to `upper`, both included.

    Its continued fraction starts with the terms that theirs share; p/q is the latest convergent.

    >>> simplest_between(fmpq(16665, 100000), fmpq(16675, 100000))
    1/6
    """
    (p, q), (previous_p, previous_q) = (fmpz(1), fmpz(0)), (fmpz(0), fmpz(1))
    while (term := lower.ceil()) > upper:
        term -= 1
        p, previous_p = term * p + previous_p, p
        q, previous_q = term * q + previous_q, q
        lower, upper = 1 / (upper - term), 1 / (lower - term)
    return fmpq(term * p + previous_p, term * q + previous_q)
