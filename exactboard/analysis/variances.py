"""The variances of sums along play, which standard errors come from."""

from collections.abc import Callable, Collection

from exactboard.chain.chain import Chain
from exactboard.chain.explore import Edge
from exactboard.exact.scalars import ZERO, Scalar, total
from exactboard.exact.solve import solve
from exactboard.exact.sparse import Vector, dot, restricted

# What an edge from a node adds to the sum.
Gain = Callable[[int, Edge], Scalar | int]


def variance_of_total(chain: Chain, gain: Gain) -> Scalar:
    """Return the variance of a finite sum over one game."""
    walk, visits = chain.walk, chain.flow.visits
    ahead = _expected(chain, gain, walk.transient & walk.reachable)
    mean = dot(walk.start, ahead)
    at_start = total(x * (ahead.get(node, ZERO) - mean) ** 2 for node, x in walk.start.items())
    return at_start + _surprises(chain, gain, ahead, visits)


def variance_per_step(chain: Chain, gain: Gain) -> Scalar | None:
    """Return the limit of Var(sum over n steps) / n, or None if play may settle in several ways."""
    closed, *others = chain.flow.destinations
    if others:
        return None
    shares, rests = chain.flow.shares(closed), chain.walk.rests
    rate = total(
        x * edge.chance * gain(i, edge) for i, x in shares.items() for edge in chain.edges[i]
    )

    def centred(node: int, edge: Edge) -> Scalar:
        return gain(node, edge) - rate * int(edge.target in rests)

    # This solves Poisson's equation, with 0 at one node.
    return _surprises(chain, centred, _expected(chain, centred, closed - {min(closed)}), shares)


def _expected(chain: Chain, gain: Gain, nodes: Collection[int]) -> Vector:
    side = {i: total(edge.chance * gain(i, edge) for edge in chain.edges[i]) for i in nodes}
    return dict(solve(restricted(chain.walk.rows, nodes), side))


def _surprises(chain: Chain, gain: Gain, ahead: Vector, weights: Vector) -> Scalar:
    """Add up the squared changes in the expected sum. They are uncorrelated (a martingale)."""
    return total(
        weight
        * total(
            edge.chance * (gain(i, edge) + ahead.get(edge.target, ZERO) - ahead.get(i, ZERO)) ** 2
            for edge in chain.edges[i]
        )
        for i, weight in weights.items()
    )
