"""The variances of sums along play, which standard errors come from."""

from collections.abc import Callable

from exactboard.exact.linear.solve import solve
from exactboard.exact.linear.sparse import Vector, dot, restricted, sum_by_key
from exactboard.exact.numbers.scalars import Scalar, total
from exactboard.games.chain import Chain
from exactboard.games.explore import Edge

# What an edge from a node adds to the sum.
Gain = Callable[[int, Edge], Scalar | int]


def variance_of_total(chain: Chain, gain: Gain) -> Scalar:
    """Return the variance of a finite sum over one game."""
    walk = chain.walk
    earnings = _Earnings(chain, gain, chain.flow.visits)
    ahead = solve(restricted(walk.rows, walk.transient & walk.reachable), earnings.leaving)
    return earnings.squares + 2 * dot(earnings.arriving, ahead) - earnings.mean**2


def variance_per_step(chain: Chain, gain: Gain) -> Scalar | None:
    """Return the limit of Var(sum over n steps) / n, or None if play may settle in several ways.

    It is the variance of the gain less the rate for each step, between visits to any one node.
    """
    closed, *others = chain.flow.destinations
    if others:
        return None
    flow, step_boundaries = chain.flow, chain.walk.step_boundaries & closed
    earnings = _Earnings(chain, gain, flow.shares(closed))
    rate, resting = earnings.mean, {node: flow.shares(closed)[node] for node in step_boundaries}
    ahead, steps = flow.until_anchor(closed, earnings.leaving), flow.steps_to_anchor(closed)
    on_arrival = total(x for node, x in earnings.arriving.items() if node in step_boundaries)
    own = earnings.squares - 2 * rate * on_arrival + rate**2
    later = dot(earnings.arriving, ahead) - rate * dot(earnings.arriving, steps)
    return own + 2 * (later - rate * (dot(resting, ahead) - rate * dot(resting, steps)))


class _Earnings:
    """A gain's first moments, where each node is visited with a given weight."""

    def __init__(self, chain: Chain, gain: Gain, weights: Vector) -> None:
        paid = [(i, edge, x) for i in weights for edge in chain.edges[i] if (x := gain(i, edge))]
        self.leaving = sum_by_key((i, edge.chance * x) for i, edge, x in paid)
        self.arriving = sum_by_key(
            (edge.target, weights[i] * (edge.chance * x)) for i, edge, x in paid
        )
        self.mean = total(self.arriving.values())
        self.squares = dot(sum_by_key((i, edge.chance * x * x) for i, edge, x in paid), weights)
