"""The distribution of the sum of whole amounts along a random path through an acyclic graph."""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq_poly

from exactboard.numbers.scalars import Ratio

# A transition's source, target and probability, and an amount that isn't negative.
Edge = tuple[int, int, Ratio, int]


def path_sums(start: int, edges: Iterable[Edge]) -> list[Ratio]:
    """Return the probability of each sum from 0, over the paths to nodes that no edge leaves.

    The edges are grouped by source, in topological order. Each node holds the generating function
    of the sums that arrive there, and passes it on once.

    >>> path_sums(0, [(0, 1, Ratio(1, 4), 0), (0, 2, Ratio(3, 4), 2)])
    [1/4, 0, 3/4]
    """
    arrived, current, sums = {start: fmpq_poly([1])}, None, fmpq_poly()
    for source, target, probability, amount in edges:
        if source != current:
            current, sums = source, arrived.pop(source)
        moved = (sums * probability).left_shift(amount)
        arrived[target] = arrived[target] + moved if target in arrived else moved
    return list(sum(arrived.values(), fmpq_poly()).coeffs())
