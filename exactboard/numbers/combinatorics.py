"""Factorials, sums of fair dice, and tails of the binomial distribution.

The tails are floats. They decide whether a figure is within sampling error, and are no answer.
"""

import math
from collections import Counter
from collections.abc import Sequence

from flint import fmpq, fmpz, fmpz_poly

from exactboard.numbers.scalars import as_float, require_digits

# P(Z > 3) for a standard normal Z: the one-sided tail beyond 3 standard errors.
THREE_SIGMA_TAIL = 0.0013498980316300946


def factorial(n: int) -> fmpq:
    """Return n!, or refuse one that is too long to hold."""
    require_digits(n * (n.bit_length() - 2) * 3 // 10, "This factorial")
    return fmpq(fmpz(1).rising(n))


def binomial(n: int, k: int) -> fmpq:
    """Return the number of ways to choose k of n, or refuse one that is too long to hold."""
    if (k := min(k, n - k)) < 0:
        return fmpq(0)
    require_digits(k * (n // max(k, 1)).bit_length() * 3 // 10, "This binomial coefficient")
    return fmpq(fmpz(n - k + 1).rising(k) // fmpz(1).rising(k))


def sum_of_dice(pool: Sequence[int], bonus: int) -> dict[int, fmpq]:
    """Return each total's probability. A die with a negative number of sides is subtracted.

    The ways to roll each total are the coefficients of a product of generating functions.

    >>> sum_of_dice([2, 2], bonus=0)
    {2: 1/4, 3: 1/2, 4: 1/4}
    """
    multiplicities = Counter(map(abs, pool)).items()
    ways = math.prod(
        (fmpz_poly([1] * sides) ** n for sides, n in multiplicities), start=fmpz_poly([1])
    )
    minimum = bonus + sum(min(1, sides) for sides in pool)
    outcomes = abs(math.prod(pool))
    return {minimum + extra: fmpq(count, outcomes) for extra, count in enumerate(ways.coeffs())}


def at_least(successes: int, trials: int, probability: fmpq) -> float:
    """Return P(X ≥ successes) for a binomial X, in double precision.

    >>> round(at_least(2, 3, fmpq(1, 2)), 12)
    0.5
    """
    from scipy.special import betainc

    if not 0 < successes <= trials:
        return float(successes <= 0)
    return float(betainc(float(successes), float(trials - successes + 1), as_float(probability)))


def at_most(successes: int, trials: int, probability: fmpq) -> float:
    """Return P(X ≤ successes) for a binomial X, in double precision."""
    from scipy.special import betaincc

    if not 0 <= successes < trials:
        return float(successes >= trials)
    return float(betaincc(float(successes + 1), float(trials - successes), as_float(probability)))
