"""How many steps play takes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import networkx as nx
import sympy

from exactboard.analysis.arguments import chance_level, whole_number
from exactboard.analysis.formulas import Z, in_closed_form, is_formula, require_unused
from exactboard.chain.flow import finishing_chance
from exactboard.chain.walk import Walk
from exactboard.errors import ExactboardError
from exactboard.exact.elimination import censored
from exactboard.exact.functions import RationalFunction
from exactboard.exact.long_numbers import square_root
from exactboard.exact.mode import mode
from exactboard.exact.moments import moments
from exactboard.exact.quantile import quantile
from exactboard.exact.scalars import ONE, Scalar, expression, require_no_symbols, symbols_in
from exactboard.exact.series import generating_function
from exactboard.exact.sparse import Vector, entries, gathered, restricted
from exactboard.exact.waiting import Waiting
from exactboard.notation.record import Record


class Length(Record):
    """The distribution of the steps until play finishes, which may be never.

    >>> from exactboard import analyze
    >>> wait = analyze([["5/6", "1/6"], [0, 1]]).length
    >>> wait.mean, wait.variance, wait.median, wait.exactly(2)
    (6, 30, 4, 5/36)
    """

    _shown = ("mean", "variance", "shortest", "longest")

    def __init__(self, walk: Walk) -> None:
        self._walk, self._start = walk, walk.start
        self._known: list[Scalar] = [ONE]

    @cached_property
    def mean(self) -> sympy.Expr:
        """The expected length."""
        return self.moment(1)

    @cached_property
    def variance(self) -> sympy.Expr:
        """The expected square of the distance from the mean."""
        return expression(self._central(2)) if self._certain else sympy.oo

    @cached_property
    def stdev(self) -> sympy.Expr:
        """The standard deviation."""
        return square_root(self.variance)

    @cached_property
    def skewness(self) -> sympy.Expr:
        """The third standardised moment."""
        variance = self._spread("skewness")
        return expression(self._central(3) / variance**2) * self.stdev

    @cached_property
    def kurtosis(self) -> sympy.Expr:
        """The fourth standardised moment, which is 3 for a normal distribution."""
        variance = self._spread("kurtosis")
        return expression(self._central(4) / variance**2)

    @cached_property
    def shortest(self) -> sympy.Expr:
        """The least length that can happen."""
        walk = self._walk
        ends = walk.finished & walk.reachable
        return sympy.Integer(min(map(walk.fewest_steps.__getitem__, ends))) if ends else sympy.oo

    @cached_property
    def longest(self) -> sympy.Expr:
        """The greatest length that can happen."""
        return self._last_finish if self._certain else sympy.oo

    @cached_property
    def mode(self) -> sympy.Expr:
        """The likeliest length of play that finishes; of several, the least."""
        if self.shortest in (self._last_finish, sympy.oo):
            return self.shortest
        return sympy.Integer(mode(self._numeric("The mode")))

    @cached_property
    def median(self) -> sympy.Expr:
        """The least n by which half of all play has finished."""
        return self.quantile(sympy.S.Half)

    @cached_property
    def generating_function(self) -> sympy.Expr:
        """The sum over n of `exactly(n)`·zⁿ, as a rational function of the symbol z."""
        require_unused(Z, self._walk)
        return expression((1 - RationalFunction.of(Z)) * self._cumulative_series(Z))

    def moment(self, k: int) -> sympy.Expr:
        """Return the expected kth power of the length."""
        order = whole_number(k, "moment", 0)
        return expression(self._raw(order)[order]) if self._certain or not order else sympy.oo

    def quantile(self, q: Any) -> sympy.Expr:
        """Return the least n with `at_most(n)` ≥ q."""
        level = chance_level(q, "quantile")
        if level == 0:
            return sympy.Integer(0)
        wait = self._numeric("A median or other quantile")
        ends: Any = self._ends
        if level >= ends:
            return self._last_finish if level == ends else sympy.oo
        return sympy.Integer(quantile(wait, level))

    def exactly(self, n: Any) -> sympy.Expr:
        """Return the chance of finishing on step n. With a symbol for n, a closed form."""
        if is_formula(n):
            return in_closed_form(n, self._walk, lambda z, x: (1 - x) * self._cumulative_series(z))
        return expression(self._wait.exactly(whole_number(n, "exactly")))

    def at_most(self, n: Any) -> sympy.Expr:
        """Return the chance of finishing within n steps."""
        if is_formula(n):
            return in_closed_form(n, self._walk, lambda z, _: self._cumulative_series(z))
        return expression(self._wait.at_most(whole_number(n, "at_most")))

    def at_least(self, n: Any) -> sympy.Expr:
        """Return the chance of taking n steps or more, or of never finishing."""
        if is_formula(n):
            return in_closed_form(
                n, self._walk, lambda z, x: 1 / (1 - x) - x * self._cumulative_series(z)
            )
        return expression(1 - self._wait.at_most(whole_number(n, "at_least") - 1))

    @cached_property
    def _live(self) -> frozenset[int]:
        """The nodes where play is under way and can still finish."""
        return self._walk.reachable & self._walk.finishing - self._walk.finished

    @cached_property
    def _certain(self) -> bool:
        return self._walk.reachable <= self._walk.finishing

    @cached_property
    def _ends(self) -> Scalar:
        return finishing_chance(self._walk)

    @cached_property
    def _wait(self) -> Waiting:
        return waiting(self._walk, self._live)

    @cached_property
    def _last_finish(self) -> sympy.Expr:
        """The greatest finite length, or `oo` if they are unbounded."""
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
        """Return the moments about 0, up to this order at least."""
        if order >= len(self._known):
            walk = self._walk
            rows = restricted(walk.rows, self._live)
            self._known = moments(rows, self._start, walk.rests, order, walk.limits)
        return self._known

    def _central(self, order: int) -> Scalar:
        raw = self._raw(order)
        terms = (math.comb(order, k) * raw[k] * (-raw[1]) ** (order - k) for k in range(order))
        return sum(terms, raw[order])

    def _spread(self, purpose: str) -> Scalar:
        if self.variance in (0, sympy.oo):
            raise ExactboardError(
                f"There is no {purpose}, as the variance is {self.variance}."
                + (" For the games that end, ask given().length." if self.variance else "")
            )
        return self._central(2)

    def _numeric(self, purpose: str) -> Waiting:
        wait = self._wait
        require_no_symbols(symbols_in([*entries(wait.matrix), *wait.start.values()]), purpose)
        return wait

    def _enclosures(self, steps: Sequence[int]) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """Return quick, proved bounds on `at_most` at some rising step counts."""
        wanted = set(steps)
        found = islice(enumerate(self._numeric("The distribution").bounds()), max(steps) + 1)
        bounds = {n: pair for n, pair in found if n in wanted}
        return [tuple(map(sympy.Rational, bounds.get(n, (0, 1)))) for n in steps]

    def _cumulative_series(self, variable: sympy.Symbol) -> Scalar:
        return generating_function(self._wait.powers, {self._wait.done: ONE}, variable)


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
