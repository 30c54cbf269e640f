"""The first step by which a wait is over with a given chance.

The methods are tried in order of cost. Each proves its answer or hands over to the next.
"""

from bisect import bisect_left
from itertools import islice
from typing import Any

from flint import fmpq
from mpmath.ctx_iv import MPIntervalContext

from exactboard.exact.phase_type.distribution import PhaseType
from exactboard.exact.phase_type.squaring import affordable_bits, by_squaring
from exactboard.exact.series.float_powers import as_float
from exactboard.limits import in_force

# A bound on the work of exact steps, as steps times edges.
_MOST_STEPPING = 3 * 10**6


def quantile(wait: PhaseType, level: fmpq) -> int:
    """Return the least n with `at_most(n)` ≥ level, for a level that is reached."""
    most = in_force().steps
    budget = min(2000 + len(wait.matrix) ** 2, most)
    least, proved = scan(wait, level, budget)
    if proved:
        return least
    far = least == budget
    if far and (found := by_geometric_tail(wait, level)) is not None:
        return found
    for bits in affordable_bits([wait]):
        guess, proved = by_squaring([wait], level, bits)
        if proved:
            return guess
        if guess and wait.powers.within_limits(100 * guess):
            break
    if far:
        hopeless = wait.most_within_limit < as_float(level)
        least, proved = (most, False) if hopeless else scan(wait, level, most)
    if least >= most:
        raise in_force().refusal("steps", "This quantile is too far off")
    return least if proved else by_bisection(wait, level, least)


def scan(wait: PhaseType, level: fmpq, budget: int) -> tuple[int, bool]:
    """Step in floating point. Return a lower bound on the quantile, and whether it is proved."""
    target, steps = as_float(level), 0
    for lower, upper in islice(wait.bounds(), budget):
        if upper >= target:
            return steps, lower > target
        steps += 1
    return steps, False


def by_geometric_tail(wait: PhaseType, level: fmpq) -> int | None:
    """Return the quantile if play settles into a steady leak long before it, or else None.

    If a step multiplies every node's mass by a factor between two bounds, so does every later one.
    """
    live, edges = wait.live, sum(map(len, wait.matrix.values()))
    for steps in (64 << k for k in range(7) if edges * 64 << k <= _MOST_STEPPING):
        now: Any = wait.powers.at(steps)
        then: Any = wait.powers.at(steps + 1)
        done = now.get(wait.done, fmpq(0))
        leak = then.get(wait.done, fmpq(0)) - done
        if leak and done < level and live & then.keys() <= now.keys():
            factors = [then.get(node, fmpq(0)) / now[node] for node in live & now.keys()]
            ends = {_terms_needed(x, (level - done) / leak) for x in (min(factors), max(factors))}
            if len(ends) == 1 and (terms := ends.pop()) is not None:
                return steps + terms
    return None


def _terms_needed(ratio: fmpq, target: fmpq) -> int | None:
    """Return the least j with 1 + ratio + ... + ratioʲ⁻¹ ≥ target, if intervals can tell."""
    rest = 1 - target * (1 - ratio)
    if not (0 < ratio < 1 and rest > 0):
        return None
    # A context of our own leaves mpmath's precision alone.
    intervals = MPIntervalContext()
    intervals.prec = 3 * (1 / (1 - ratio)).ceil().bit_length() + 100
    top, bottom = (intervals.log(intervals.mpf(int(x.p)) / int(x.q)) for x in (rest, ratio))
    terms = top / bottom
    return int(terms.a) + 1 if int(terms.a) < terms.a and int(terms.a) == int(terms.b) else None


def by_bisection(wait: PhaseType, level: fmpq, least: int) -> int:
    """Search exactly, from a lower bound. Only this can settle a tie."""

    def reached(steps: int) -> bool:
        chance: Any = wait.at_most(steps)
        return bool(chance >= level)

    span = 1
    while not reached(least + span - 1):
        least, span = least + span, 2 * span
    return least + bisect_left(range(least, least + span - 1), True, key=reached)
