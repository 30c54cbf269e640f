"""The quantiles and the mode of a phase-type distribution.

The methods are tried in order of cost. Each proves its answer, or hands over to the next.
"""

from contextlib import suppress
from itertools import islice
from typing import Any

from flint import arb, fmpq

from exactboard.errors import LimitError
from exactboard.limits import in_force
from exactboard.linalg.vectors import Vector, dot, ones
from exactboard.numbers.balls import working_precision
from exactboard.numbers.scalars import ZERO, as_float, as_ratio
from exactboard.transient.exact_powers import Powers
from exactboard.transient.float_steppers import FloatStepper
from exactboard.transient.phase_type import PhaseType
from exactboard.transient.race_bounds import BoundedRace, affordable_bits, by_squaring
from exactboard.transient.search import first_step

# A bound on the work of exact steps, as steps times edges.
_MAX_STEPPING_WORK = 3 * 10**6
# If the search for the mode reaches the limit on steps in floats, try this many exact steps. They
# can prove that the probabilities never increase, which shows early or not at all.
_FALLBACK_STEPS = 1000
# Past this many nodes, exact steps cost more than steps in balls.
_MOST_EXACT_NODES = 100


def quantile(distribution: PhaseType, level: fmpq) -> int:
    """Return the least n with `cdf(n)` ≥ level, for a level that is reached."""
    max_steps = in_force().steps
    budget = min(2000 + len(distribution.matrix) ** 2, max_steps)
    lower_bound, proved = scan(distribution, level, budget)
    if proved:
        return lower_bound
    # Either the quantile lies past the budget, or floats can't separate the cdf from the level.
    far = lower_bound == budget
    if not far and not affordable_bits([distribution]):
        # The chain is too large to square, so step it in ball arithmetic, as a race of one player.
        lower_bound, proved = BoundedRace([distribution]).quantile(level, 1)
        if proved:
            return lower_bound
    if (
        far
        and distribution.powers.numeric
        and (found := by_geometric_tail(distribution, level)) is not None
    ):
        return found
    if (found := _by_squaring(distribution, level)) is not None:
        return found
    if far and distribution.cdf_bound_at_step_limit < as_float(level):
        lower_bound = max_steps
    elif far:
        lower_bound, proved = scan(distribution, level, max_steps)
    if lower_bound >= max_steps:
        raise in_force().refusal("steps", "This quantile is too far off")
    return lower_bound if proved else by_bisection(distribution, level, lower_bound)


def scan(distribution: PhaseType, level: fmpq, budget: int) -> tuple[int, bool]:
    """Step in floating point. Return a lower bound on the quantile, and whether it is proved."""
    target, steps = as_float(level), 0
    for lower, upper in islice(distribution.bounds(), budget):
        if upper >= target:
            return steps, lower > target
        steps += 1
    return steps, False


def by_geometric_tail(distribution: PhaseType, level: fmpq) -> int | None:
    """Return the quantile if the tail is nearly geometric long before it, or else None.

    If one step multiplies each transient node's probability by a factor between two bounds, so does
    every later step. The cdf then lies between two geometric series.
    """
    transient, edges = distribution.transient, len(distribution.matrix.entries)
    for steps in (64 << k for k in range(7) if edges * 64 << k <= _MAX_STEPPING_WORK):
        current, following = (_ratios(distribution.powers.at(n)) for n in (steps, steps + 1))
        absorbed = current.get(distribution.target, fmpq(0))
        newly_absorbed = following.get(distribution.target, fmpq(0)) - absorbed
        if newly_absorbed and absorbed < level and transient & following.keys() <= current.keys():
            factors = [following.get(x, fmpq(0)) / current[x] for x in transient & current.keys()]
            target = (level - absorbed) / newly_absorbed
            ends = {_terms_needed(min(factors), target), _terms_needed(max(factors), target)}
            if len(ends) == 1 and (terms := ends.pop()) is not None:
                return steps + terms
    return None


def _terms_needed(ratio: fmpq, target: fmpq) -> int | None:
    """Return the least j with 1 + ratio + ... + ratioʲ⁻¹ ≥ target, if balls can tell."""
    # That is, ratioʲ ≤ power.
    power = 1 - target * (1 - ratio)
    if not (0 < ratio < 1 and power > 0):
        return None
    with working_precision(3 * (1 / (1 - ratio)).ceil().bit_length() + 100):
        terms = (arb(power).log() / arb(ratio).log()).ceil().unique_fmpz()
    return None if terms is None else int(terms)


def _by_squaring(distribution: PhaseType, level: fmpq) -> int | None:
    """Return the quantile if squaring in fixed point proves it at some precision, or else None."""
    for bits in affordable_bits([distribution]):
        guess, proved = by_squaring([distribution], level, bits)
        if proved:
            return guess
        if guess and distribution.powers.within_limits(100 * guess):
            break  # It may be a tie, and is near enough for exact steps to tell.
    return None


def by_bisection(distribution: PhaseType, level: fmpq, lower_bound: int) -> int:
    """Return the quantile, given a lower bound. Only this method can settle a tie."""
    absorbed = ones([distribution.target])
    return first_step(lambda n: distribution.lazy_sum(n, absorbed) >= level, lower_bound)


def mode(distribution: PhaseType) -> int:
    """Return the smallest mode. Absorption must have positive probability.

    The search can stop at step j once P(T = j), from every node, is below the best so far.
    """
    candidates = candidate_modes(distribution)
    if candidates is None and len(distribution.matrix) > _MOST_EXACT_NODES:
        # Floats tie or underflow, so step in ball arithmetic, as a race of one player.
        with suppress(LimitError):
            candidates = BoundedRace([distribution]).candidate_modes(1)
    if candidates is None:
        return exact_mode(distribution, in_force().steps)
    if not candidates:
        return exact_mode(distribution, min(in_force().steps, _FALLBACK_STEPS))

    def probability(steps: int) -> Any:
        if not steps:
            return distribution.cdf(0)
        return distribution.lazy_sum(steps - 1, distribution.backward[1])

    return max(candidates, key=probability) if len(candidates) > 1 else candidates[0]


def candidate_modes(distribution: PhaseType) -> list[int] | None:
    """Return the lengths that floating point can't rule out.

    The result is None if a tie prevents the search from stopping, and empty if the limit on steps
    is reached first.
    """
    backward, first = distribution.backward
    floats = FloatStepper(backward)
    start = floats.vector(distribution.start)
    bounds = [floats.bounds(as_float(distribution.start.get(distribution.target, ZERO)), 0)]
    best, ties = bounds[0][0], 0
    for steps, probabilities in enumerate(islice(floats.iterates(first), in_force().steps), 1):
        bounds.append(floats.bounds(float(start @ probabilities), steps))
        best = max(best, bounds[-1][0])
        lower, upper = floats.bounds(float(probabilities.max(initial=0)), steps)
        if upper < best:
            return [length for length, (_, most) in enumerate(bounds) if most >= best]
        # Floating point can't resolve a persistent tie between the bound and the best so far.
        ties += lower <= max(best, 0)
        if ties > 10:
            return None
    return []


def exact_mode(distribution: PhaseType, horizon: int) -> int:
    """Return the mode by exact arithmetic, or raise if `horizon` steps don't prove it."""
    powers = Powers(*distribution.backward)
    best, found = as_ratio(distribution.start.get(distribution.target, ZERO)), 0
    previous: dict[int, fmpq] = {}
    for steps in range(1, horizon):
        probabilities = _ratios(powers.at(steps - 1))
        # If no node's probability increased in this step, none increases in a later one.
        if all(probability <= previous.get(node, 0) for node, probability in probabilities.items()):
            return found
        if (probability := as_ratio(dot(distribution.start, probabilities))) > best:
            best, found = probability, steps
        if max(probabilities.values()) <= best:
            return found
        previous = probabilities
    raise in_force().refusal("steps", "The mode is too far off")


def _ratios(vector: Vector) -> dict[int, fmpq]:
    return {node: as_ratio(x) for node, x in vector.items()}
