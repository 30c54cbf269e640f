"""The distribution of the sum of rewards over a game."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import cast

import numpy as np
import sympy

from exactboard.errors import ExactboardError
from exactboard.lazy import question
from exactboard.limits import in_force
from exactboard.linalg.arrays import Categorical, Indices, offsets
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.markov.sparse_chain import SparseChain
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Ratio,
    Scalar,
    brief,
    require_terms,
    substituted,
    total,
)
from exactboard.questions.arguments import Z, chance_level
from exactboard.questions.lengths.few_steps import absorption_time
from exactboard.questions.lengths.laws import AbsorptionTime, Law
from exactboard.questions.lengths.length import Length, law_of
from exactboard.questions.rewards import Rewards
from exactboard.results.cost import Cost, costs
from exactboard.transient.path_sums import Edge, path_sums
from exactboard.transient.search import first_step

_START = -1
# The most coefficients that listing every sum may handle. Past that, stepping to the one sum that
# is asked for is quicker, and far quicker where it may step in floats.
_MOST_WORK, _MOST_WORK_FOR_DECIMALS = 10**9, 10**7


class Accumulated(Length):
    """The distribution of a game's sum of rewards. Get one from `Analysis.accumulated`.

    It has the questions of a `Length`. Those beyond the moments need whole amounts. They may be
    negative if the sum has a bound on one side, as it has in a game of bounded length.

    >>> from exactboard import analyze
    >>> points = analyze("[1/2 1/2; 0 1]").accumulated({0: 10})
    >>> points.mean, points.exactly(10)
    (20, 1/2)
    """

    _kind = "Accumulated"
    _shown = ("mean", "variance")

    @question
    def moment(self, k: int) -> sympy.Expr:
        """Return the expected kth power of the sum.

        Args:
            k: A whole number, 0 or more.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 0 1]").accumulated({0: 1}).moment(2)
        6
        """
        value, law = super().moment(k), law_of(self)
        if value is sympy.oo and isinstance(law, RewardSum):
            return law.rewards.infinite_total() ** int(k)
        return value

    @question
    @costs(Cost.NOTHING)
    def quantile(self, q: object) -> sympy.Expr:
        """Return the least sum n for which P(T ≤ n) ≥ q.

        Args:
            q: A probability, such as `"9/10"` or `0.9`.

        >>> from exactboard import analyze
        >>> analyze("[0 1/3 2/3; 0 1 0; 0 0 1]").accumulated({1: 5, 2: -1}).quantile("1/2")
        -1
        """
        value = super().quantile(q)
        return value if chance_level(q, "quantile") else min(value, self.shortest)


class RewardSum(Law):
    """A sum of rewards. Beyond its moments, it is `base` plus a random number of `unit`s."""

    def __init__(self, rewards: Rewards) -> None:
        self.rewards, self.digits = rewards, rewards.chain.digits
        _ = rewards.chain.start  # A model with no start is refused at once.
        self._moments: list[Scalar] = [ONE]

    @property
    def is_finite(self) -> bool:
        return not self.rewards.recurring.any()

    def moments(self, order: int) -> Sequence[Scalar]:
        if order >= len(self._moments):
            self._moments = self.rewards.moments(order)
        return self._moments

    @property
    def symbols(self) -> Collection[str]:
        return self._count.symbols

    @property
    def finite_probability(self) -> Scalar:
        return self._count.finite_probability

    @property
    def least(self) -> sympy.Expr:
        return self._sum_of(self._count.greatest if self._falls else self._count.least)

    @property
    def greatest(self) -> sympy.Expr:
        return self._sum_of(self._count.least if self._falls else self._count.greatest)

    def cdf(self, n: int) -> Scalar:
        count = self._last_count(n)
        return self._count.survival(count) if self._falls else self._count.cdf(count)

    def pmf(self, n: int) -> Scalar:
        count, remainder = divmod(n - self._units.base, self._units.unit)
        return ZERO if remainder else self._count.pmf(count)

    def survival(self, n: int) -> Scalar:
        count = self._last_count(n)
        return self._count.cdf(count) if self._falls else self._count.survival(count)

    def quantile(self, level: Ratio) -> int:
        count = self._count.quantile(1 - level if self._falls else level)
        if self._falls:
            # On a tie, the least sum is that of a greater count.
            count = first_step(lambda k: cast(Ratio, self._count.survival(k)) < level, count)
        return int(self._sum_of(count))

    def mode(self) -> int:
        mode = count = self._count.mode()
        if self._falls:
            # Of several, the least sum is that of the last count.
            likeliest = cast(Ratio, self._count.pmf(mode))
            while cast(Ratio, self._count.survival(count)) >= likeliest:
                count += 1
                mode = count if self._count.pmf(count) == likeliest else mode
        return int(self._sum_of(mode))

    def cdf_series(self, variable: sympy.Symbol) -> Scalar:
        base, unit = self._units.base, self._units.unit
        if self.least < 0 and variable != Z:
            raise ExactboardError(
                f"A formula in {variable} holds from 0 up, and this sum can be negative. "
                "Give a number, or ask for generating_function."
            )
        if max(abs(unit), abs(base)) > in_force().terms:
            raise in_force().refusal("terms", "The generating function has too many terms")
        z = RationalFunction.of(variable)
        series = substituted(self._count.cdf_series(variable), {variable.name: z**unit})
        return z**base * series * (1 - z**unit) / (1 - z)

    def _sum_of(self, count: int | sympy.Expr) -> sympy.Expr:
        return self._units.base + self._units.unit * sympy.S(count)

    @property
    def _falls(self) -> bool:
        """Whether the sum falls as the count rises."""
        return self._units.unit < 0

    def _last_count(self, n: int) -> int:
        """Return the greatest count whose sum is n or less; or if the sum falls, above n."""
        return (n + self._falls - self._units.base) // self._units.unit

    @cached_property
    def _units(self) -> _Units:
        return _Units(self.rewards)

    @cached_property
    def _count(self) -> Law:
        return self._units.listed() or self._units.as_length()


class _Units:
    """Whole rewards as numbers of one `unit` that aren't negative, so that they can be counted.

    Each node has a potential d, the least that play can earn from there on. A transition from i to
    j that earns r is given r + d(j) − d(i), as in Johnson's algorithm for shortest paths. Along a
    path the potentials cancel, but for the first, which goes into `base`. If there is no least sum,
    the losses are counted instead, and the unit is negative.

    Attributes:
        on_edges: The units of each transition that play can reach.
        at_start: The units that play has as it starts, by node.
    """

    def __init__(self, rewards: Rewards) -> None:
        if rewards.stays is not None and rewards.stays.where().any():
            raise ExactboardError(
                "A reward for time isn't counted in whole units. Ask for mean, variance or stdev."
            )
        self.chain = chain = rewards.chain
        reachable = chain.reachable.holds(chain.space.sources)
        self.sources, self.targets = chain.space.sources[reachable], chain.space.targets[reachable]
        self.probabilities = chain.space.probabilities[reachable]
        amounts = rewards.amounts[reachable].compact.map(_whole)
        at_start = {node: _whole(rewards.final.get(node, ZERO)) for node in chain.start}
        self.base, sign = 0, 1
        if min([*amounts.values, *at_start.values()]) < 0:
            edges = list(zip(self.sources.tolist(), self.targets.tolist(), amounts, strict=True))
            sign, least = _potentials(edges, chain.reachable - chain.transient)
            amounts = Categorical.of(sign * x + least[j] - least[i] for i, j, x in edges)
            at_start = {node: sign * x + least[node] for node, x in at_start.items()}
            lowest = min(at_start.values())
            self.base, at_start = sign * lowest, {i: x - lowest for i, x in at_start.items()}
        size, most = math.gcd(*amounts.values, *at_start.values()) or 1, in_force().states + 1
        self.unit = sign * size
        self.on_edges = amounts.array(lambda x: min(x // size, most), np.int64)
        self.at_start = {node: min(x // size, most) for node, x in at_start.items()}

    def _component(self, nodes: Indices) -> Indices:
        """Return each node's communicating class. No transition leads to a higher number."""
        return self.chain.matrix.graph.components[self.chain.nodes.positions(nodes)]

    @cached_property
    def _done(self) -> NodeSet:
        """The nodes from which no unit can be reached."""
        earning = NodeSet.of(self.sources[self.on_edges > 0])
        return self.chain.reachable - self.chain.matrix.leading_to(earning)

    def listed(self) -> Law | None:
        """Return the count's whole distribution, if no node is met twice before the last unit."""
        (kept,) = (~self._done.holds(self.sources)).nonzero()
        order = self._component(self.sources[kept])
        if (order == self._component(self.targets[kept])).any():
            return None
        kept = kept[(-order).argsort(kind="stable")]
        columns = self.sources[kept].tolist(), self.targets[kept].tolist()
        edges = [
            *((_START, node, x, self.at_start[node]) for node, x in self.chain.start.items()),
            *zip(*columns, self.probabilities[kept], self.on_edges[kept].tolist(), strict=True),
        ]
        greatest, work = {_START: 0}, 0
        for source, target, probability, units in edges:
            greatest[target] = max(greatest.get(target, 0), greatest[source] + units)
            work += greatest[target]
            if not isinstance(probability, Ratio) or greatest[target] > in_force().states:
                return None
        if work > (_MOST_WORK_FOR_DECIMALS if self.chain.digits else _MOST_WORK):
            return None
        return _Listed(path_sums(_START, cast(list[Edge], edges)), self.chain.digits)

    def as_length(self) -> AbsorptionTime:
        """Return the count as a chain's length: a reward of k becomes a path of k counters.

        Only the counters are step boundaries. Each node has one path, as long as the largest reward
        for entering it, and a smaller reward joins that path part of the way along.
        """
        chain, space, done = self.chain, self.chain.space, self._done
        sources, targets, units = self.sources, self.targets, self.on_edges
        longest = np.zeros(len(space), np.int64)
        longest[list(self.at_start)] = list(self.at_start.values())
        np.maximum.at(longest, targets, units)
        if longest.sum() > in_force().states:
            raise in_force().refusal("states", "The amounts are too large to count one by one")
        paths = len(space) + offsets(longest)
        counters = np.arange(len(space), paths[-1])
        following = counters - 1
        following[paths[:-1][longest > 0] - len(space)] = longest.nonzero()[0]
        kept = ~done.holds(sources)
        entered = np.where(units > 0, paths[targets] + units - 1, targets)
        certain = Categorical.constant(ONE, len(counters) + len(done))
        matrix = SparseMatrix.from_entries(
            chain.reachable | counters,
            np.concatenate([sources[kept], counters, done.indices]),
            np.concatenate([entered[kept], following, done.indices]),
            self.probabilities[kept].concatenate(certain),
        )
        begins = {node: int(paths[node]) + k - 1 for node, k in self.at_start.items() if k}
        start = {begins.get(node, node): x for node, x in chain.start.items()}
        return absorption_time(
            SparseChain(matrix, done | counters, done, start, digits=chain.digits)
        )


def _potentials(
    edges: Sequence[tuple[int, int, int]], recurrent: NodeSet
) -> tuple[int, dict[int, int]]:
    """Return 1 or −1, and the least sum from each node of the amounts times that."""
    import networkx as nx

    endless = {amount for source, _, amount in edges if source in recurrent}
    # An endless gain is an infinite sum, as an endless game has an infinite length.
    for sign in (1, -1) if endless <= {0} else (1,) if min(endless) >= 0 else ():
        backwards: nx.DiGraph[int] = nx.DiGraph()
        backwards.add_weighted_edges_from((_START, node, 0) for node in recurrent)
        # Of the transitions between two nodes, the least is added last, and stands.
        weighted = sorted(((j, i, sign * x) for i, j, x in edges), key=lambda edge: -edge[2])
        backwards.add_weighted_edges_from(weighted)
        with suppress(nx.NetworkXUnbounded):
            return sign, cast(dict[int, int], nx.goldberg_radzik(backwards, _START)[1])
    raise ExactboardError(
        f"An amount such as {min(x for _, _, x in edges)} can be earned again and again, as the "
        "game's length has no bound. That needs whole numbers whose sum is bounded on one side, "
        "and can't fall for ever. End the game after some number of steps, or ask for mean, "
        "variance or stdev."
    )


class _Listed(Law):
    """A count whose probabilities are all known, from 0 to the greatest that it can be."""

    def __init__(self, probabilities: Sequence[Ratio], digits: int | None) -> None:
        self._probabilities, self.digits = probabilities, digits
        self._cumulative = list(accumulate(probabilities))

    @property
    def symbols(self) -> Collection[str]:
        return ()

    @property
    def is_finite(self) -> bool:
        return True

    @property
    def finite_probability(self) -> Scalar:
        return ONE

    @property
    def least(self) -> sympy.Expr:
        return sympy.Integer(bisect_right(self._cumulative, 0))

    @property
    def greatest(self) -> sympy.Expr:
        return sympy.Integer(len(self._probabilities) - 1)

    def moments(self, order: int) -> Sequence[Scalar]:
        return [
            total(n**k * x for n, x in enumerate(self._probabilities)) for k in range(order + 1)
        ]

    def cdf(self, n: int) -> Scalar:
        return self._cumulative[min(n, len(self._cumulative) - 1)] if n >= 0 else ZERO

    def quantile(self, level: Ratio) -> int:
        return bisect_left(self._cumulative, level)

    def mode(self) -> int:
        return self._probabilities.index(max(self._probabilities))

    def cdf_series(self, variable: sympy.Symbol) -> Scalar:
        require_terms(len(self._probabilities), "The generating function")
        z = RationalFunction.of(variable)
        return total(x * z**n for n, x in enumerate(self._probabilities) if x) / (1 - z)


def _whole(amount: Scalar) -> int:
    """Return an amount that can be counted in units, and refuse any other."""
    if isinstance(amount, Ratio) and amount.q == 1:
        return int(amount)
    mend = "Scale them" if isinstance(amount, Ratio) else "Give its symbols values"
    raise ExactboardError(
        f"That needs amounts that are whole numbers, and one is {brief(amount)}. "
        f"{mend}, or ask for mean, variance or stdev."
    )
