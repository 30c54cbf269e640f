"""The moments of the time that play spends among some nodes."""

import math
from collections.abc import Set
from contextlib import suppress

from exactboard.exact.linear.solve import solve, suits_lifting
from exactboard.exact.linear.sparse import Matrix, SolverNotApplicableError, Vector, dot
from exactboard.exact.numbers.scalars import ONE, Scalar, total
from exactboard.limits import in_force


def moments(
    matrix: Matrix,
    start: Vector,
    counted: Set[int],
    order: int,
    exits: Vector | None = None,
) -> list[Scalar]:
    """Return E[Tᵏ] for k up to the order, where T counts visits to the counted nodes.

    From a counted node T − 1 visits remain, and the binomial theorem on (T − 1)ᵏ gives
    (I − Q) mₖ = Σ (−1)ᵏ⁻ʲ⁺¹ C(k, j) mⱼ, over j < k. From any other node the right side is 0.
    If `exits` has each node's chance of finishing at once, only play that finishes counts: m₀ is
    then the chance of finishing, and not 1.
    """
    if order > 4 and order**2 * (len(matrix) + 10) > in_force().digits:
        raise in_force().refusal("digits", "So high a moment takes too many digits to work out")
    weights = [
        [-((-1) ** (k - j)) * math.comb(k, j) for j in range(k)] for k in range(1, order + 1)
    ]
    if (order > 1 or exits) and suits_lifting(matrix, start):
        from exactboard.exact.linear.lifted import lifted_moments

        with suppress(SolverNotApplicableError):
            return [ONE, *lifted_moments(matrix, start, counted, weights, exits)]
    nodes = matrix.keys() & counted
    first = dict.fromkeys(nodes, ONE) if exits is None else solve(matrix, exits)
    vectors = [first, solve(matrix, {node: first[node] for node in nodes})]
    for row in weights[1:]:
        side = {i: total(w * m[i] for w, m in zip(row, vectors, strict=True)) for i in nodes}
        vectors.append(solve(matrix, side))
    return [ONE, *(dot(start, vector) for vector in vectors[1:])]
