"""The length of one walk."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property

import sympy

from exactboard.analysis.lengths.length import Length
from exactboard.exact.linear.elimination import censored
from exactboard.exact.linear.sparse import Vector, dot, entries, restricted, sum_by_key
from exactboard.exact.numbers.scalars import ONE, Ratio, Scalar, symbols_in
from exactboard.exact.phase_type.distribution import PhaseType
from exactboard.exact.phase_type.mode import mode
from exactboard.exact.phase_type.moments import moments
from exactboard.exact.phase_type.quantile import quantile
from exactboard.exact.series.generating_function import generating_function
from exactboard.libraries import nx
from exactboard.markov.solutions import finishing_chance
from exactboard.markov.sparse_chain import SparseChain


class AbsorptionTime(Length):
    """The steps until a walk finishes."""

    def __init__(self, walk: SparseChain) -> None:
        self._walk, self._start = walk, walk.start
        self._known: list[Scalar] = [ONE]

    @cached_property
    def _live(self) -> frozenset[int]:
        """The nodes where play is under way and can still finish."""
        return (self._walk.reachable & self._walk.finishing) - self._walk.finished

    @cached_property
    def _wait(self) -> PhaseType:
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
        graph, step_boundaries = self._walk.graph.subgraph(self._live), self._walk.step_boundaries
        parts = nx.condensation(graph)
        steps: dict[int, int] = {}
        for part in reversed(list(nx.topological_sort(parts))):
            members = parts.nodes[part]["members"]
            resting = len(members & step_boundaries)
            if resting and (len(members) > 1 or graph.has_edge(*members, *members)):
                return sympy.oo
            steps[part] = resting + max((steps[later] for later in parts[part]), default=0)
        return sympy.Integer(max(steps.values(), default=0))

    def _raw(self, order: int) -> list[Scalar]:
        if order == 1 and self._walk.h_transform:
            return [
                ONE,
                dot(dict.fromkeys(self._walk.step_boundaries, ONE), self._walk.visits(self._live)),
            ]
        if order >= len(self._known):
            rows = restricted(self._walk.rows, self._live)
            self._known = moments(rows, self._start, self._walk.step_boundaries, order)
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


def waiting(walk: SparseChain, live: frozenset[int]) -> PhaseType:
    """Return the walk in whole steps, with one node for all that is finished, and one for stuck."""
    done = max(walk.rows) + 1
    stuck = done + 1

    def lumped(vector: Vector) -> Vector:
        return sum_by_key(
            (node if node in live else done if node in walk.finished else stuck, chance)
            for node, chance in vector.items()
        )

    rows = {node: lumped(walk.rows[node]) for node in sorted(live)}
    rows |= {done: {done: ONE}, stuck: {stuck: ONE}}
    return PhaseType(censored(rows, live - walk.step_boundaries), lumped(walk.start), done, stuck)
