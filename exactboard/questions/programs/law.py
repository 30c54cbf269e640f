"""The distribution of what a program returns, or of one part of it.

It is a mixture. An ending that returns a plain value gives that value its probability. The endings
that return one running count give a sum of rewards, on condition that play ends there.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import in_force
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.vectors import dot
from exactboard.markov.conditioning import HTransform
from exactboard.models.chain import Chain
from exactboard.models.names import in_order
from exactboard.models.programs.endings import (
    FIRST,
    Counted,
    Fields,
    Path,
    Returned,
    Unlisted,
    leaves,
    number_of,
    part_of,
    spelled,
)
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Ratio,
    Scalar,
    expression,
    require_no_symbols,
    symbols_in,
    total,
)
from exactboard.questions.lengths.accumulated import RewardSum
from exactboard.questions.rewards import Rewards


@dataclass(frozen=True)
class Sum:
    """A count: `law` over `scale`, given an ending that has this `probability`."""

    probability: Scalar
    law: RewardSum
    scale: int

    def at(self, value: Ratio) -> Scalar:
        """Return the probability that play ends so, with this count."""
        units = value * self.scale
        return self.probability * self.law.pmf(int(units)) if units.q == 1 else ZERO

    @property
    def is_bounded(self) -> bool:
        """Whether it has finitely many values."""
        try:
            return bool(self.law.least.is_finite and self.law.greatest.is_finite)
        except ExactboardError:
            return False  # It has no bound on either side.


class ResultLaw:
    """The part at a `path` of what is returned, over the endings that a chain can reach."""

    def __init__(self, chain: Chain, path: Path | None) -> None:
        self.chain, self.path = chain, path
        self.name = "outcomes" if path is FIRST else spelled(path)
        self._returned: dict[int, Returned] = {
            node: chain.states[node].returned  # type: ignore[attr-defined]
            for node in chain.finished & chain.reachable
        }
        self.nodes = defaultdict[Hashable, list[int]](list)
        for node, returned in self._returned.items():
            self.nodes[part_of(returned.value, path)[1]].append(node)
        self._sums: dict[tuple[NodeSet, str], Sum] = {}

    def _path_at(self, node: int) -> Path:
        return part_of(self._returned[node].value, self.path)[0]

    @property
    def always_returns(self) -> bool:
        """Whether play ends with probability 1."""
        return self.chain.reachable <= self.chain.can_finish

    @cached_property
    def has_counts(self) -> bool:
        """Whether any value holds a running count."""
        return any(type(x) is Counted for value in self.nodes for _, x in leaves(value))

    @property
    def is_numeric(self) -> bool:
        """Whether every value is a number."""
        return all(type(x) is Counted or number_of(x) is not None for x in self.nodes)

    @property
    def is_whole(self) -> bool:
        """Whether every value is a whole number."""
        are_ints = all(isinstance(x, int | Counted) for x in self.nodes)
        return are_ints and all(x.scale == 1 for x in self.mixture[1])

    @property
    def is_first_part(self) -> bool:
        """Whether it is the part that `outcomes` goes by."""
        returned = self._returned.items()
        return all(self._path_at(node) == part_of(x.value, FIRST)[0] for node, x in returned)

    @property
    def total_event(self) -> str | None:
        """The event whose sum over a game is this part, however play starts and ends."""
        for node, returned in self._returned.items():
            is_carried = self.chain.finished.isdisjoint(self.chain.start)
            return (
                spelled(path)
                if (path := self._path_at(node)) in returned.totals and is_carried
                else None
            )
        return None

    def unlisted(self) -> list[Path]:
        """Return the paths of the histories within it that states don't hold."""
        return [
            self._path_at(nodes[0]) + within
            for value, nodes in self.nodes.items()
            for within, part in leaves(value)
            if type(part) is Unlisted
        ]

    def bounded_counts(self) -> list[Path]:
        """Return the paths of the counts with finitely many values that stand within its tuples."""
        groups = defaultdict[tuple[Path, Path], list[int]](list)
        for value, nodes in self.nodes.items():
            for within in (x for x, part in leaves(value) if x and type(part) is Counted):
                for node in nodes:
                    groups[self._path_at(node), within].append(node)
        return [
            path + within
            for (path, within), nodes in groups.items()
            if all(x.is_bounded for x in self._by_event(nodes, within))
        ]

    def _probability(self, nodes: Iterable[int]) -> Scalar:
        return self.chain.solutions.absorption_probability(NodeSet.of(list(nodes)))

    def _sum(self, nodes: Iterable[int], event: str) -> Sum:
        """Return the sum of an event's amounts, where play ends on some nodes."""
        if (key := (NodeSet.of(list(nodes)), event)) not in self._sums:
            chain, whole = self.chain, self.chain.unconditioned or self.chain
            if not (self.always_returns and len(key[0]) == len(self._returned)):
                chain = whole.conditioned(HTransform(whole.stopped_at(key[0])))
            amounts = whole.space.amounts({event: ONE}).compact.values
            scale = math.lcm(*(int(x.q) for x in amounts if isinstance(x, Ratio)))
            law = RewardSum(_rewards(chain, event, scale))
            self._sums[key] = Sum(self._probability(key[0]), law, scale)
        return self._sums[key]

    def _by_event(self, nodes: Iterable[int], within: Path = ()) -> Iterator[Sum]:
        groups = defaultdict[str, list[int]](list)
        for node in nodes:
            groups[self._returned[node].events[*self._path_at(node), *within]].append(node)
        return (self._sum(group, event) for event, group in groups.items())

    @cached_property
    def mixture(self) -> tuple[list[tuple[Scalar, list[int]]], list[Sum]]:
        """The plain numbers with their endings, and the counts."""
        for value in self.nodes:
            if type(value) is not Counted and number_of(value) is None:
                raise ExactboardError(_no_number(self.name, value))
        counted = [x for value, own in self.nodes.items() if type(value) is Counted for x in own]
        if counted and (event := self.total_event):
            return [], [self._sum(self._returned, event)]
        numbers = ((number_of(value), own) for value, own in self.nodes.items())
        return [(x, own) for x, own in numbers if x is not None], list(self._by_event(counted))

    def moment(self, order: int) -> Scalar:
        """Return the mean of a power."""
        (points, sums), chain = self.mixture, self.chain
        self._require_returns()
        powers = {node: y for x, own in points if (y := x**order) for node in own}
        plain = dot(chain.start, powers)
        if inflow := {
            x: y for x, y in chain.matrix.applied(powers).items() if x not in chain.finished
        }:
            plain += chain.solutions.expected_sum(chain.transient & chain.reachable, inflow)
        return plain + total(
            x.probability * x.law.moments(order)[order] / x.scale**order for x in sums
        )

    def _require_returns(self) -> None:
        if not self.always_returns:
            raise ExactboardError(
                f"The program may never return, so {self.name} has no such statistic. For the "
                f"games that end, ask given().{self.name}; ends is their probability."
            )

    def exactly(self, wanted: Any) -> Scalar:
        """Return the probability of one value."""
        if not self.has_counts:
            return self._probability(self.nodes.get(wanted, ()))
        sure, by_count = list[int](), defaultdict[tuple[Path, Ratio], list[int]](list)
        for value, nodes in self.nodes.items():
            match _counts_needed(value, wanted):
                case []:
                    sure += nodes
                case [count]:
                    by_count[count] += nodes
                case [_, *_]:
                    raise ExactboardError(
                        f"{self.name} holds several running counts, whose joint distribution isn't "
                        f"known. Ask about one, as in {self.name}[0].exactly(3)."
                    )
        terms = (x.at(y) for (path, y), own in by_count.items() for x in self._by_event(own, path))
        return self._probability(sure) + total(terms)

    def at_most(self, bound: Ratio) -> Scalar:
        """Return the probability of a number that is a bound or less."""
        terms = (x.probability * x.law.cdf(int((bound * x.scale).floor())) for x in self.mixture[1])
        return self._of_points(lambda x: x <= bound) + total(terms)

    def at_least(self, bound: Ratio) -> Scalar:
        """Return the probability of a number that is a bound or more."""
        sums = self.mixture[1]
        terms = (x.probability * x.law.survival(int((bound * x.scale).ceil()) - 1) for x in sums)
        return self._of_points(lambda x: x >= bound) + total(terms)

    def _of_points(self, holds: Callable[[Ratio], bool]) -> Scalar:
        return self._probability(node for x, own in self._points if holds(x) for node in own)

    @cached_property
    def _points(self) -> list[tuple[Ratio, list[int]]]:
        points = self.mixture[0]
        require_no_symbols(symbols_in(x for x, _ in points), f"The order of {self.name}")
        return sorted(points, key=lambda point: point[0])  # type: ignore[arg-type]

    @property
    def least(self) -> sympy.Expr:
        """The least number that can be returned, or −∞."""
        ends = [expression(x) for x, _ in self._points[:1]]
        return min(ends + [x.law.least / x.scale for x in self.mixture[1]], default=sympy.oo)

    @property
    def greatest(self) -> sympy.Expr:
        """The greatest number that can be returned, or ∞."""
        ends = [expression(x) for x, _ in self._points[-1:]]
        return max(ends + [x.law.greatest / x.scale for x in self.mixture[1]], default=-sympy.oo)

    def quantile(self, level: Ratio) -> sympy.Expr:
        """Return the least value whose `at_most` is a level or more."""
        points, sums = self._points, self.mixture[1]
        self._require_returns()
        if level in (0, 1):
            return self.greatest if level else self.least
        require_no_symbols(self.chain.symbols, "A median or other quantile")
        values: Any = [x for x, _ in points]
        unit = Ratio(1)
        if sums:
            # That of a mixture lies between those of its parts.
            values = [
                *values[:1],
                *values[-1:],
                *(Ratio(x.law.quantile(level), x.scale) for x in sums),
            ]
            unit = Ratio(1, math.lcm(*(x.scale for x in sums), *(int(x.q) for x, _ in points)))
            values = range(int(min(values) / unit), int(max(values) / unit) + 1)

        def reaches(value: Any) -> bool:
            return bool(cast(Ratio, self.at_most(value * unit)) >= level)

        return expression(values[bisect_left(values, True, hi=len(values) - 1, key=reaches)] * unit)

    def values(self) -> list[Hashable] | None:
        """Return the values that can be returned, in order, or None if they can't be listed."""
        if not self.has_counts:
            return _sorted(self.nodes)
        plain = [x for x in self.nodes if type(x) is not Counted]
        if any(type(x) is Counted for value in plain for _, x in leaves(value)):
            return None
        sums = list(
            self._by_event(x for y, own in self.nodes.items() if y not in plain for x in own)
        )
        most = in_force().states
        if not all(x.is_bounded and x.law.greatest - x.law.least < most for x in sums):
            return None
        for each in sums:
            units = range(int(each.law.least), int(each.law.greatest) + 1)
            numbers = (sympy.Rational(k, each.scale) for k in units if each.law.pmf(k))
            plain += [int(x) if x.is_Integer else x for x in numbers]
        return _sorted(plain)


def _sorted(values: Iterable[Hashable]) -> list[Hashable]:
    """Return some values with the numbers first, in rising order."""
    listed = in_order(values)
    numbers = {x: number for x in listed if isinstance(number := number_of(x), Ratio)}
    return sorted(numbers, key=numbers.__getitem__) + [x for x in listed if x not in numbers]


def _rewards(chain: Chain, event: str, scale: int) -> Rewards:
    plain = _rewards(chain.unconditioned, event, scale) if chain.unconditioned else None
    return Rewards(chain, chain.space.amounts({event: ONE * scale}), unconditioned=plain)


def _no_number(name: str, value: object) -> str:
    mend = f"Ask for {name}.exactly(x), or for the games that end otherwise with given(x)"
    if isinstance(value, tuple | Fields) and value:
        key = next(iter(value)) if isinstance(value, Fields) else len(value) - 1
        mend = f"Ask about one part, as in {name}[{key!r}].mean"
    elif value is None:
        mend = "Make the function return its result on every path, and not only print it"
    return f"That needs numbers, and {name} can be {quoted(value)}. {mend}."


def _counts_needed(value: Any, wanted: Any, path: Path = ()) -> list[tuple[Path, Ratio]] | None:
    """Return what each count in a value must be for it to equal another, or None if it can't."""
    if type(value) is Counted:
        number = number_of(wanted)
        return [(path, number)] if isinstance(number, Ratio) else None
    if isinstance(value, tuple) and isinstance(wanted, tuple) and len(value) == len(wanted):
        keys: Iterable[Any] = range(len(value))
    elif isinstance(value, Fields) and isinstance(wanted, Fields) and {*value} == {*wanted}:
        keys = value
    else:
        return [] if value == wanted else None
    needs = [_counts_needed(value[key], wanted[key], (*path, key)) for key in keys]
    return None if None in needs else [need for each in needs for need in each or ()]
