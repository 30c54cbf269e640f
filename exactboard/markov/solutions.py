"""Where a walk's probability goes: the linear systems that all questions share."""

from collections.abc import Collection, Iterable
from functools import cached_property

from exactboard.exact.linear.lazy import Joined
from exactboard.exact.linear.solve import solve, solve_left
from exactboard.exact.linear.sparse import Vector, dot, restricted
from exactboard.exact.numbers.scalars import ONE, ZERO, Scalar, total
from exactboard.markov.sparse_chain import SparseChain


def finishing_chances(walk: SparseChain) -> Vector:
    """Return the chance of finishing from each node that has one."""
    sure, exits = _sure_and_exits(walk, walk.rows.keys())
    return Joined(sure, solve(restricted(walk.rows, exits), exits))


def finishing_chance(walk: SparseChain) -> Scalar:
    """Return the chance that play ever finishes."""
    sure, exits = _sure_and_exits(walk, walk.reachable)
    return dot(walk.start, sure) + dot(exits, walk.visits(exits))


def _sure_and_exits(walk: SparseChain, nodes: Collection[int]) -> tuple[Vector, Vector]:
    """Return 1 on the nodes that are sure to finish, and each unsure one's chance of moving there.

    The graph tells where the chance of finishing is 0 or 1, so only the rest is solved for.
    """
    hopeful = walk.finishing.intersection(nodes)
    unsure = hopeful & walk.leading_to(set(nodes) - hopeful)
    sure = dict.fromkeys(hopeful - unsure, ONE)
    return sure, {node: dot(walk.rows[node], sure) for node in unsure}


class ChainSolutions:
    """The solutions for one walk, each found once and only when it is needed."""

    def __init__(self, walk: SparseChain) -> None:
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
        return self.walk.visits(self.walk.transient & self.walk.reachable)

    @cached_property
    def _destination_of(self) -> dict[int, frozenset[int]]:
        return {node: closed for closed in self.destinations for node in closed}

    def destinations_among(self, nodes: Iterable[int]) -> set[frozenset[int]]:
        """Return the destinations that hold any of these nodes."""
        return {self._destination_of[node] for node in nodes if node in self._destination_of}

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
            steps = dot(dict.fromkeys(closed & self.walk.step_boundaries, ONE), Joined(*parts))
            self._shares[closed] = Joined(*parts, 1 / steps)
        return self._shares[closed]

    def until_anchor(self, closed: frozenset[int], rewards: Vector) -> Vector:
        """Return from each node of a closed class the expected reward until its least node."""
        return solve(restricted(self.walk.rows, closed - {min(closed)}), rewards)

    def steps_to_anchor(self, closed: frozenset[int]) -> Vector:
        """Return from each node of a closed class the expected steps ended until its least node."""
        if closed not in self._steps:
            step_boundaries = dict.fromkeys(self.walk.step_boundaries, ONE)
            ticks = {node: dot(self.walk.rows[node], step_boundaries) for node in closed}
            self._steps[closed] = self.until_anchor(closed, ticks)
        return self._steps[closed]

    def rate(self, rewards: Vector) -> Scalar:
        """Return the long-run reward for each step, given the reward for a visit to each node."""
        return total(
            self.chance_of_entering(closed) * dot(rewards, self.shares(closed))
            for closed in self.destinations_among(rewards)
        )
