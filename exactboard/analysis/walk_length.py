"""The length of one walk."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property

import sympy

from exactboard.analysis.length import Length
from exactboard.chain import nx
from exactboard.chain.flow import finishing_chance
from exactboard.chain.walk import Walk
from exactboard.exact.elimination import censored
from exactboard.exact.mode import mode
from exactboard.exact.moments import moments
from exactboard.exact.quantile import quantile
from exactboard.exact.scalars import ONE, Ratio, Scalar, symbols_in
from exactboard.exact.series import generating_function
from exactboard.exact.sparse import Vector, dot, entries, gathered, restricted
from exactboard.exact.waiting import Waiting


class WalkLength(Length):
    """The steps until a walk finishes."""

    def __init__(self, walk: Walk) -> None:
        self._walk, self._start, self._limits = walk, walk.start, walk.limits
        self._known: list[Scalar] = [ONE]

    @cached_property
    def _live(self) -> frozenset[int]:
        """The nodes where play is under way and can still finish."""
        return (self._walk.reachable & self._walk.finishing) - self._walk.finished

    @cached_property
    def _wait(self) -> Waiting:
        return waiting(self._walk, self._live)

    @cached_property
    def _symbols(self) -> Collection[str]:
        return symbols_in([*entries(self._wait.matrix), *self._wait.start.values()])

    @cached_property
    def _certain(self) -> bool:
        return self._walk.reachable <= self._walk.finishing

    @cached_property
    def _ends(self) -> Scalar:
        return finishing_chance(self._walk)

    @cached_property
    def _first_finish(self) -> sympy.Expr:
        walk = self._walk
        ends = walk.finished & walk.reachable
        return sympy.Integer(min(map(walk.fewest_steps.__getitem__, ends))) if ends else sympy.oo

    @cached_property
    def _last_finish(self) -> sympy.Expr:
        graph, rests = self._walk.graph.subgraph(self._live), self._walk.rests
        parts = nx.condensation(graph)
        steps: dict[int, int] = {}
        for part in reversed(list(nx.topological_sort(parts))):
            members = parts.nodes[part]["members"]
            resting = len(members & rests)
            if resting and (len(members) > 1 or graph.has_edge(*members, *members)):
                return sympy.oo
            steps[part] = resting + max((steps[later] for later in parts[part]), default=0)
        return sympy.Integer(max(steps.values(), default=0))

    def _raw(self, order: int) -> list[Scalar]:
        if order == 1 and self._walk.leaning:
            return [ONE, dot(dict.fromkeys(self._walk.rests, ONE), self._walk.visits(self._live))]
        if order >= len(self._known):
            rows = restricted(self._walk.rows, self._live)
            self._known = moments(rows, self._start, self._walk.rests, order, self._limits)
        return self._known

    def _at_most(self, steps: int) -> Scalar:
        return self._wait.at_most(steps)

    def _quantile(self, level: Ratio) -> int:
        return quantile(self._wait, level)

    def _mode(self) -> int:
        return mode(self._wait)

    def _cumulative_series(self, variable: sympy.Symbol) -> Scalar:
        return generating_function(self._wait.powers, {self._wait.done: ONE}, variable)

    def _bounds(self) -> Iterator[tuple[float, float]]:
        """Yield quick, proved bounds on `at_most` for 0, 1, 2, ... steps."""
        return self._wait.bounds()


def waiting(walk: Walk, live: frozenset[int]) -> Waiting:
    """Return the walk in whole steps, with one node for all that is finished, and one for stuck."""
    done = max(walk.rows) + 1
    stuck = done + 1

    def lumped(vector: Vector) -> Vector:
        return gathered(
            (node if node in live else done if node in walk.finished else stuck, chance)
            for node, chance in vector.items()
        )

    rows = {node: lumped(walk.rows[node]) for node in sorted(live)}
    rows |= {done: {done: ONE}, stuck: {stuck: ONE}}
    return Waiting(censored(rows, live - walk.rests), lumped(walk.start), done, stuck, walk.limits)
