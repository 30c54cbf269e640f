"""Tails of the binomial distribution. They decide verdicts, and are never an answer."""

from flint import fmpq

from exactboard.exact.series.float_powers import as_float

# The chance that a normal variable is over 3 standard deviations above its mean.
THREE_ERRORS = 0.0013498980316300946


def at_least(successes: int, trials: int, chance: fmpq) -> float:
    """Return the chance of so many successes or more, in double precision.

    >>> round(at_least(2, 3, fmpq(1, 2)), 12)
    0.5
    """
    from scipy.special import betainc

    if not 0 < successes <= trials:
        return float(successes <= 0)
    return float(betainc(float(successes), float(trials - successes + 1), as_float(chance)))


def at_most(successes: int, trials: int, chance: fmpq) -> float:
    """Return the chance of so many successes or fewer."""
    from scipy.special import betaincc

    if not 0 <= successes < trials:
        return float(successes >= trials)
    return float(betaincc(float(successes + 1), float(trials - successes), as_float(chance)))
