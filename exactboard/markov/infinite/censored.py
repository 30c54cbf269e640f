"""A small finite chain in continuous time, solved by taking out one state after another.

This is the elimination of Grassmann, Taksar and Heyman. It never subtracts, so an entry is 0 only
if it is absent. That lets it run on numbers that can't be tested for 0, and it finds the closed
classes on the way: the last state of one is left with nowhere to go.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ONE

Node = TypeVar("Node", bound=Hashable)


def gathered(pairs: Iterable[tuple[Node, Number]]) -> dict[Node, Number]:
    """Return the sum of each key's numbers."""
    sums: dict[Node, Number] = {}
    for key, value in pairs:
        sums[key] = sums[key] + value if key in sums else value
    return sums


class _Removal(NamedTuple, Generic[Node]):
    """A state as it was taken out: its mean stay, where it went next, and the rates into it."""

    node: Node
    stay: Number
    chances: dict[Node, Number]
    inflow: dict[Node, Number]


class Censored(Generic[Node]):
    """A chain that is stopped on some nodes. Its `roots` are those, and one of each closed class.

    >>> chain = Censored({0: {1: ONE, 2: 2 * ONE}, 1: {}, 2: {}})
    >>> chain.arrivals({0: ONE}), chain.occupation({0: ONE})
    ({1: 1/3, 2: 2/3}, {0: 1/3})
    """

    def __init__(
        self, rates: Mapping[Node, Mapping[Node, Number]], stops: Collection[Node] = ()
    ) -> None:
        rows = {
            node: {} if node in stops else {to: x for to, x in row.items() if to != node}
            for node, row in rates.items()
        }
        sources: dict[Node, dict[Node, None]] = defaultdict(dict)
        for node, row in rows.items():
            for target in row:
                sources[target][node] = None
        self.roots: list[Node] = []
        self._removals: list[_Removal[Node]] = []
        for node in reversed(list(rows)):
            if not (row := rows.pop(node)):
                self.roots.append(node)
                continue
            stay = ONE / sum(row.values())
            chances = {to: x * stay if len(row) > 1 else ONE for to, x in row.items()}
            inflow = {x: rows[x].pop(node) for x in sources.pop(node, ()) if x in rows}
            for source, rate in inflow.items():
                for target in chances.keys() - {source}:
                    rows[source][target] = rows[source].get(target, 0) + rate * chances[target]
                    sources[target][source] = None
            self._removals.append(_Removal(node, stay, chances, inflow))

    def _passed(self, start: Mapping[Node, Number]) -> dict[Node, Number]:
        mass = dict(start)
        for node, _, chances, _ in self._removals:
            for target, chance in chances.items() if node in mass else ():
                mass[target] = mass.get(target, 0) + mass[node] * chance
        return mass

    def arrivals(self, start: Mapping[Node, Number]) -> dict[Node, Number]:
        """Return the probability of coming to each root, where it isn't 0."""
        removed = {x.node for x in self._removals}
        found = {node: x for node, x in self._passed(start).items() if node not in removed}
        return found if len(found) > 1 else dict.fromkeys(found, ONE)

    def occupation(self, start: Mapping[Node, Number]) -> dict[Node, Number]:
        """Return the mean time on each node before a root is reached, where it isn't 0."""
        return self._times(self._passed(start), {})

    def measure(self, root: Node) -> dict[Node, Number]:
        """Return the stationary measure of a root's class that is 1 on the root."""
        return self._times({}, {root: ONE})

    def _times(self, mass: Mapping[Node, Number], times: dict[Node, Number]) -> dict[Node, Number]:
        for node, stay, _, inflow in reversed(self._removals):
            parts = [times[x] * rate for x, rate in inflow.items() if x in times]
            if parts := parts + ([mass[node]] if node in mass else []):
                times[node] = sum(parts) * stay
        return times

    def harmonic(self, roots: Iterable[Node]) -> dict[Node, Number]:
        """Return each node's probability of coming to one of some roots, where it isn't 0."""
        values: dict[Node, Number] = dict.fromkeys(roots, ONE)
        for node, _, chances, _ in reversed(self._removals):
            if parts := [chance * values[x] for x, chance in chances.items() if x in values]:
                is_sure = all(values.get(x) is ONE for x in chances)
                values[node] = ONE if is_sure else sum(parts)
        return values
