"""The likeliest length of a wait.

The search can stop once no node's chance of waiting just j steps beats the best chance so far.
"""

from itertools import islice
from typing import Any

from exactboard.exact.linear.sparse import dot
from exactboard.exact.numbers.scalars import ZERO
from exactboard.exact.phase_type.distribution import PhaseType
from exactboard.exact.series.float_powers import FloatPowers, as_float
from exactboard.exact.series.powers import Powers
from exactboard.limits import in_force

# Exact steps can see that no chance rises, which shows early or not at all.
_LAST_TRY = 1000


def mode(wait: PhaseType) -> int:
    """Return the least of the likeliest lengths, for a wait that can end."""
    rivals = contenders(wait)
    if rivals is None:
        return exact_mode(wait, in_force().steps)
    if not rivals:
        return exact_mode(wait, min(in_force().steps, _LAST_TRY))
    chance: Any = wait.exactly
    return max(rivals, key=chance) if len(rivals) > 1 else rivals[0]


def contenders(wait: PhaseType) -> list[int] | None:
    """Return the lengths that floating point can't rule out.

    It is None where a tie hides them, and empty if the limit on steps comes first.
    """
    backward, first = wait.backward
    floats = FloatPowers(backward)
    start = floats.vector(wait.start)
    bounds = [floats.bounds(as_float(wait.start.get(wait.done, ZERO)), 0)]
    best, ties = bounds[0][0], 0
    for steps, chances in enumerate(islice(floats.onward(first), in_force().steps), 1):
        bounds.append(floats.bounds(float(start @ chances), steps))
        best = max(best, bounds[-1][0])
        lower, upper = floats.bounds(float(chances.max(initial=0)), steps)
        if upper < best:
            return [length for length, (_, most) in enumerate(bounds) if most >= best]
        # A lasting tie with the bound is beyond floating point.
        ties += lower <= max(best, 0)
        if ties > 10:
            return None
    return []


def exact_mode(wait: PhaseType, horizon: int) -> int:
    """Return the mode from exact chances alone, if so many steps prove it."""
    powers = Powers(*wait.backward)
    best: Any = wait.start.get(wait.done, ZERO)
    found = 0
    before: Any = {}
    for steps in range(1, horizon):
        chances: Any = powers.at(steps - 1)
        # Once no node's chance has risen, none ever will.
        if all(chance <= before.get(node, 0) for node, chance in chances.items()):
            return found
        if (chance := dot(wait.start, chances)) > best:
            best, found = chance, steps
        if max(chances.values()) <= best:
            return found
        before = chances
    raise in_force().refusal("steps", "The mode is too far off")
