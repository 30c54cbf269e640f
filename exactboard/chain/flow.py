"""Where a walk's probability goes: the linear systems that all questions share."""

from collections.abc import Collection
from functools import cached_property

from exactboard.chain.walk import Walk
from exactboard.exact.scalars import ONE, ZERO, Scalar, total
from exactboard.exact.solve import solve, solve_left
from exactboard.exact.sparse import Joined, Vector, dot, restricted


def finishing_chances(walk: Walk, nodes: Collection[int]) -> Vector:
    """Return the chance of finishing from each of the nodes that has one. No move may leave them.

    The graph tells where that chance is 0 or 1, so only the rest is solved for.
    """
    hopeful = walk.finishing.intersection(nodes)
    unsure = hopeful & walk.leading_to(set(nodes) - hopeful)
    sure = dict.fromkeys(hopeful - unsure, ONE)
    side = {node: dot(walk.rows[node], sure) for node in unsure}
    return Joined(sure, solve(restricted(walk.rows, unsure), side))


def finishing_chance(walk: Walk) -> Scalar:
    """Return the chance that play ever finishes."""
    return dot(walk.start, finishing_chances(walk, walk.reachable))


class Flow:
    """The solutions for one walk, each found once and only when it is needed."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self._shares: dict[frozenset[int], Vector] = {}
        self._steps: dict[frozenset[int], Vector] = {}

    @cached_property
    def destinations(self) -> list[frozenset[int]]:
        """The closed classes that play can end up in."""
        return [nodes for nodes in self.walk.closed_classes if nodes <= self.walk.reachable]

    @cached_property
    def visits(self) -> Vector:
        """The expected visits to each transient node that play can reach."""
        walk = self.walk
        return solve_left(restricted(walk.rows, walk.transient & walk.reachable), walk.start)

    def chance_of_entering(self, closed: frozenset[int]) -> Scalar:
        """Return the chance that play ends up in a union of closed classes."""
        walk, inside = self.walk, dict.fromkeys(closed, ONE)
        if closed.isdisjoint(walk.reachable):
            return ZERO
        if all(nodes <= closed for nodes in self.destinations):
            return ONE
        doors = {door for node in closed for door in walk.sources[node]} - closed
        inflow = {door: dot(walk.rows[door], inside) for door in doors}
        return dot(walk.start, inside) + dot(inflow, self.visits)

    def shares(self, closed: frozenset[int]) -> Vector:
        """Return the long-run visits to each node of a closed class, for each step."""
        if closed not in self._shares:
            # The visits between two to any one node are in proportion to the long-run shares.
            anchor, rows = min(closed), self.walk.rows
            parts = {anchor: ONE}, solve_left(restricted(rows, closed - {anchor}), rows[anchor])
            steps = dot(dict.fromkeys(closed & self.walk.rests, ONE), Joined(*parts))
            self._shares[closed] = Joined(*parts, 1 / steps)
        return self._shares[closed]

    def until_anchor(self, closed: frozenset[int], rewards: Vector) -> Vector:
        """Return from each node of a closed class the expected reward until its least node."""
        return solve(restricted(self.walk.rows, closed - {min(closed)}), rewards)

    def steps_to_anchor(self, closed: frozenset[int]) -> Vector:
        """Return from each node of a closed class the expected steps ended until its least node."""
        if closed not in self._steps:
            rests = dict.fromkeys(self.walk.rests, ONE)
            ticks = {node: dot(self.walk.rows[node], rests) for node in closed}
            self._steps[closed] = self.until_anchor(closed, ticks)
        return self._steps[closed]

    def rate(self, rewards: Vector) -> Scalar:
        """Return the long-run reward for each step, given the reward for a visit to each node."""
        return total(
            self.chance_of_entering(closed) * dot(rewards, self.shares(closed))
            for closed in self.destinations
            if not closed.isdisjoint(rewards)
        )
