"""The first step by which a wait is over with a given chance.

Three methods are tried in order of cost. Each proves its answer or hands over to the next.
"""

from bisect import bisect_left
from itertools import islice
from typing import Any

from flint import fmpq, fmpz_mat

from exactboard.exact.floats import as_float
from exactboard.exact.sparse import Vector
from exactboard.exact.waiting import Waiting

# Squaring holds this many bits of dense matrices at most.
_MOST_BITS = 2**31


def quantile(wait: Waiting, level: fmpq) -> int:
    """Return the least n with `at_most(n)` ≥ level, for a level that is reached."""
    size = len(wait.matrix)
    precisions = [bits for bits in (192, 512, 2048, 8192) if (size * bits) ** 2 <= 2 * _MOST_BITS]
    budget = 2000 + size**3 // 20 if precisions else None
    least, proved = scan(wait, level, budget)
    if proved:
        return least
    for bits in precisions:
        guess, proved = by_squaring(wait, level, bits)
        if proved:
            return guess
        if guess and wait.powers.within_limits(100 * guess):
            break
    if least >= wait.limits.steps:
        raise wait.limits.refusal("steps", "This quantile is too far off")
    return by_bisection(wait, level, least)


def scan(wait: Waiting, level: fmpq, budget: int | None) -> tuple[int, bool]:
    """Step in floating point. Return a lower bound on the quantile, and whether it is proved."""
    target, steps = as_float(level), 0
    for lower, upper in islice(wait.bounds(), budget):
        if upper >= target:
            return steps, lower > target
        steps += 1
    return steps, False


def by_squaring(wait: Waiting, level: fmpq, bits: int) -> tuple[int, bool]:
    """Search by doubling in fixed point. Return a guess (0 for none), and whether it is proved.

    Every rounding is downward, so each node's mass is a lower bound, and the mass on the other
    nodes gives an upper bound.
    """
    unit, nodes = 1 << bits, list(wait.matrix)
    done, target = nodes.index(wait.done), level * unit

    def fixed(vectors: list[Vector]) -> fmpz_mat:
        rows: list[Any] = [[vector.get(node, fmpq(0)) for node in nodes] for vector in vectors]
        return fmpz_mat([[(value * unit).floor() for value in row] for row in rows])

    def product(first: fmpz_mat, second: fmpz_mat) -> fmpz_mat:
        return fmpz_mat([[value >> bits for value in row] for row in (first * second).tolist()])

    vector, squares = fixed([wait.start]), [fixed(list(wait.matrix.values()))]
    while product(vector, squares[-1])[0, done] < target:
        if len(squares) > bits // 2:
            return 0, False
        squares.append(product(squares[-1], squares[-1]))
    steps = 0
    for exponent, square in reversed(list(enumerate(squares))):
        if (later := product(vector, square))[0, done] < target:
            vector, steps = later, steps + (1 << exponent)
    upper = unit - sum(vector.entries()) + vector[0, done]
    return steps + 1, upper < target <= product(vector, squares[0])[0, done]


def by_bisection(wait: Waiting, level: fmpq, least: int) -> int:
    """Search exactly, from a lower bound. Only this can settle a tie."""

    def reached(steps: int) -> bool:
        chance: Any = wait.at_most(steps)
        return bool(chance >= level)

    span = 1
    while not reached(least + span - 1):
        least, span = least + span, 2 * span
    return least + bisect_left(range(least, least + span - 1), True, key=reached)
