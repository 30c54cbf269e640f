"""The likeliest length of a wait.

Let wⱼ hold each node's chance of waiting just j steps. Each later w is an average of its entries
and 0, so the search can stop once no entry of wⱼ beats the best chance so far.
"""

from itertools import islice
from typing import Any

from exactboard.exact.floats import FloatPowers, as_float
from exactboard.exact.powers import Powers
from exactboard.exact.scalars import ZERO
from exactboard.exact.sparse import Matrix, Vector, dot, restricted, transposed
from exactboard.exact.waiting import Waiting


def mode(wait: Waiting) -> int:
    """Return the least of the likeliest lengths, for a wait that can end."""
    rivals = contenders(wait)
    if rivals is None:
        return exact_mode(wait)
    chance: Any = wait.exactly
    return max(rivals, key=chance) if rivals[1:] else rivals[0]


def contenders(wait: Waiting) -> list[int] | None:
    """Return the lengths that floating point can't rule out, or None if it can't say."""
    backward, first = _backward(wait)
    floats = FloatPowers(backward)
    start = floats.vector(wait.start)
    bounds = [floats.bounds(as_float(wait.start.get(wait.done, ZERO)), 0)]
    best, ties = bounds[0][0], 0
    for steps, chances in enumerate(islice(floats.onward(first), wait.limits.steps), 1):
        bounds.append(floats.bounds(float(start @ chances), steps))
        best = max(best, bounds[-1][0])
        lower, upper = floats.bounds(float(chances.max(initial=0)), steps)
        if upper < best:
            return [length for length, (_, most) in enumerate(bounds) if most >= best]
        # A lasting tie with the bound is beyond floating point.
        ties += lower <= max(best, 0)
        if ties > 10:
            break
    return None


def exact_mode(wait: Waiting) -> int:
    """Return the mode from exact chances alone."""
    powers = Powers(*_backward(wait), wait.limits)
    best: Any = wait.start.get(wait.done, ZERO)
    found = 0
    before: Any = {}
    for steps in range(1, wait.limits.steps):
        chances: Any = powers.at(steps - 1)
        # Once no node's chance has risen, none ever will.
        if all(chance <= before.get(node, 0) for node, chance in chances.items()):
            return found
        if (chance := dot(wait.start, chances)) > best:
            best, found = chance, steps
        if max(chances.values()) <= best:
            return found
        before = chances
    raise wait.limits.refusal("steps", "The mode is too far off")


def _backward(wait: Waiting) -> tuple[Matrix, Vector]:
    """Return the matrix that takes wⱼ to the next w, and w₁."""
    live = wait.matrix.keys() - {wait.done, wait.stuck}
    first = {node: wait.matrix[node][wait.done] for node in live if wait.done in wait.matrix[node]}
    return transposed(restricted(wait.matrix, live)), first
