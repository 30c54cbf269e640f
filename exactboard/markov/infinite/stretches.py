"""Stretches on which the level moves by 1, at rates that may be any formula in it.

A stretch is entered at some states, and is left for a corner, or for infinity. It gives the
probability of each way out, and the mean time on each of its states until then.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property, cmp_to_key
from typing import TypeAlias

import sympy

from exactboard.markov.infinite.facts import LEVEL, NONNEGATIVE, UndecidedError
from exactboard.markov.infinite.forms import Field, at, is_rational, normal, shown, sign, vanishes
from exactboard.markov.infinite.growth import expansion, verdict
from exactboard.markov.infinite.rule import Reward, Row, State, cut
from exactboard.markov.infinite.sums import product, summed
from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ONE, ZERO

# A number for each of some states. One that is absent has 0.
ByState: TypeAlias = Mapping[State, Number]
_UPPER_END = sympy.Symbol("'end")


class Stretch(ABC):
    """The levels from first to last, of which one may be infinite."""

    def __init__(self, first: sympy.Expr, last: sympy.Expr, field: Field) -> None:
        self.first, self.last, self.field, self.facts = first, last, field, field.facts

    @property
    def is_infinite(self) -> bool:
        """Whether it has no first level, or no last."""
        return bool(self.first.is_infinite or self.last.is_infinite)

    @abstractmethod
    def exits(self, entry: State) -> ByState:
        """Return the probability of each way out from a state."""

    @abstractmethod
    def earned(self, inflow: ByState, reward: Reward, weights: ByState | None) -> Number:
        """Return the mean reward until it is left, given the mean entries at each state.

        With `weights`, a path counts as the weight of its way out. The answer may be ±`oo`.
        """

    @abstractmethod
    def has_finite_mean(self, inflow: ByState) -> bool:
        """Say whether the mean time until it is left is finite."""


class UnitSteps(Stretch):
    """A stretch with no phases, whose answers are formulas in the level."""

    @cached_property
    @abstractmethod
    def ways_out(self) -> dict[State, sympy.Expr]:
        """The probability of each way out, from the level `LEVEL`."""

    @abstractmethod
    def densities(self, inflow: ByState) -> Iterator[tuple[sympy.Expr, sympy.Expr, sympy.Expr]]:
        """Yield ranges of levels, each with a term of the mean time on a level in it."""

    def exits(self, entry: State) -> ByState:
        ways = self.ways_out.items()
        return {
            to: self.field.scalar(at(x, entry.level)) if len(ways) > 1 else ONE for to, x in ways
        }

    def time_on(self, inflow: ByState, level: sympy.Expr) -> Number:
        """Return the mean time on one level, or None if it is never visited."""
        parts = [
            self.field.scalar(at(density, level))
            for first, last, density in self.densities(inflow)
            if self._is_in_order(first, level) and self._is_in_order(level, last)
        ]
        return sum(parts) if parts else None

    def _is_in_order(self, low: sympy.Expr, high: sympy.Expr) -> bool:
        return (high - low).has(sympy.oo) or self.facts.has_sign(high - low, NONNEGATIVE)

    def earned(self, inflow: ByState, reward: Reward, weights: ByState | None) -> Number:
        weight = sympy.S.One
        if weights is not None:
            ways = [(x, weights[to]) for to, x in self.ways_out.items() if to in weights]
            weight = sympy.Add(*(x * self.field.formula(y) for x, y in ways))
        whole = ZERO
        for first, last, density in self.densities(inflow) if weight != 0 else ():
            parts = [(first, last, reward[()].xreplace(self.facts.values))]
            if not is_rational(reward[()]):
                parts = [*cut(lambda x: x.value(reward[()]), first, last, self.facts)]
            for low, high, amount in parts:
                part = (
                    summed(density * weight * amount, low, high, self.facts)
                    if amount != 0
                    else amount
                )
                if part is sympy.oo:
                    outward = amount if high.is_infinite else at(amount, -LEVEL)
                    return part * sign(expansion(outward, self.facts).lead, self.facts)
                whole += self.field.scalar(part)
        return whole

    def has_finite_mean(self, inflow: ByState) -> bool:
        return all(
            verdict(density if last.is_infinite else at(density, -LEVEL), self.facts).converges
            for first, last, density in self.densities(inflow)
            if first.is_infinite or last.is_infinite
        )

    def _normal(self, formula: sympy.Expr) -> sympy.Expr:
        return normal(formula, self.facts.within(self.first, self.last))

    def _sum_below(self, term: sympy.Expr, first: sympy.Expr) -> sympy.Expr:
        """Return the sum of a term from a level up to the one before `LEVEL`."""
        facts = self.facts.within(first, self.last + 1, _UPPER_END)
        return summed(term, first, _UPPER_END - 1, facts).xreplace({_UPPER_END: LEVEL})

    def _sum_above(self, term: sympy.Expr, last: sympy.Expr) -> sympy.Expr:
        """Return the sum of a term from `LEVEL` up to a level."""
        facts = self.facts.within(self.first - 1, last + 1, _UPPER_END)
        return summed(term, _UPPER_END, last, facts).xreplace({_UPPER_END: LEVEL})


class BirthDeath(UnitSteps):
    """A stretch with a rate `up` and a rate `down`, both positive.

    Think of a wire, whose resistance rₖ between k and k + 1 has rₖ/rₖ₋₁ = downₖ/upₖ. The chance of
    leaving at one end is the share of the resistance that lies towards the other. The mean time on
    j from i is mⱼ·r(below both)·r(above both)/r(all), where mⱼ = 1/(upⱼ·rⱼ).
    """

    def __init__(self, first: sympy.Expr, last: sympy.Expr, field: Field, row: Row) -> None:
        super().__init__(first, last, field)
        self.up, self.down = row[State(LEVEL + 1)], row[State(LEVEL - 1)]

    @cached_property
    def resistance(self) -> sympy.Expr:
        """r between `LEVEL` and the level above, but for a constant factor."""
        return at(product(self.down / self.up, self.first, self.last, self.facts), LEVEL + 1)

    @cached_property
    def mass(self) -> sympy.Expr:
        """m at `LEVEL`, which is in detailed balance."""
        return self._normal(1 / (self.up * self.resistance))

    @cached_property
    def _is_endless(self) -> bool:
        """Whether the resistance is infinite, so that the chain can't go off for good."""
        outward = self.resistance if self.last.is_infinite else at(self.resistance, -LEVEL)
        return self.is_infinite and not verdict(outward, self.facts).converges

    @cached_property
    def _near(self) -> sympy.Expr:
        """The resistance between `LEVEL` and the corner below, or if there is none, above."""
        if self.first.is_infinite:
            return self._sum_above(self.resistance, self.last)
        return self._sum_below(self.resistance, self.first - 1)

    @cached_property
    def _far_share(self) -> sympy.Expr:
        """The share of the whole resistance that lies on the other side of `LEVEL`."""
        if self._is_endless:
            return sympy.S.One
        share = 1 - self._near / summed(self.resistance, self.first - 1, self.last, self.facts)
        balance = self.up * (at(share, LEVEL + 1) - share) + self.down * (
            at(share, LEVEL - 1) - share
        )
        home, away = self._corners
        # A sum that has no closed form up to any level may still have one up to the far end.
        has_far_end = not (away.level.is_infinite or self._near.has(sympy.Sum))
        edges = [(home.level, 1), *([(away.level, 0)] if has_far_end else [])]
        inside = self.facts.within(self.first, self.last)
        if not all(vanishes(x, inside) for x in (balance, *(at(share, k) - x for k, x in edges))):
            raise UndecidedError(f"The hitting probability {shown(share)} can't be proved.")
        return share

    @property
    def _corners(self) -> tuple[State, State]:
        below, above = State(self.first - 1), State(self.last + 1)
        return (above, below) if self.first.is_infinite else (below, above)

    @cached_property
    def ways_out(self) -> dict[State, sympy.Expr]:
        home, away = self._corners
        return {home: self._far_share} | ({} if self._is_endless else {away: 1 - self._far_share})

    def densities(self, inflow: ByState) -> Iterator[tuple[sympy.Expr, sympy.Expr, sympy.Expr]]:
        levels = {x.level for x in inflow} - {self.first, self.last}
        cuts = [self.first, *sorted(levels, key=cmp_to_key(self._order)), self.last + 1]
        lower, upper = self._near, self._far_share
        if self.first.is_infinite:
            lower, upper = upper, lower
        for place, first in enumerate(cuts[:-1]):
            density = sympy.S.Zero
            for (entry, _), mass in inflow.items():
                is_below = entry in cuts[: place + 1]
                green = at(lower, entry) * upper if is_below else lower * at(upper, entry)
                density += self.field.formula(mass) * green
            yield first, cuts[place + 1] - 1, self._normal(self.mass * density)

    def _order(self, first: sympy.Expr, second: sympy.Expr) -> int:
        return self.facts.sign(first - second)

    def time_on(self, inflow: ByState, level: sympy.Expr) -> Number:
        return super().time_on(inflow, level) if inflow else None


class OneWay(UnitSteps):
    """A stretch that is crossed in one direction, and may also be left by jumps to corners."""

    def __init__(self, first: sympy.Expr, last: sympy.Expr, field: Field, row: Row) -> None:
        super().__init__(first, last, field)
        self.step = 1 if State(LEVEL + 1) in row else -1
        self.onward, self.rate = row[State(LEVEL + self.step)], sympy.Add(*row.values())
        self.jumps = {to: x for to, x in row.items() if LEVEL not in to.level.free_symbols}

    @cached_property
    def survival(self) -> sympy.Expr:
        """The probability of getting as far as `LEVEL`, but for a constant factor."""
        passed = product(self.onward / self.rate, self.first, self.last, self.facts)
        return passed if self.step > 0 else 1 / at(passed, LEVEL + 1)

    @cached_property
    def ways_out(self) -> dict[State, sympy.Expr]:
        end = self.last + 1 if self.step > 0 else self.first - 1
        ways: dict[State, sympy.Expr] = {}
        for target, rate in self.jumps.items() if len(self.jumps) > 1 or end.is_infinite else ():
            ways[target] = sympy.S.One
            if len(self.jumps) > 1 or self._may_escape:
                term = self._normal(self.survival * rate / self.rate)
                if self.step > 0:
                    ways[target] = self._sum_above(term, self.last) / self.survival
                else:
                    ways[target] = at(self._sum_below(term, self.first), LEVEL + 1) / self.survival
        if not end.is_infinite:
            through = at(self.survival, end) / self.survival
            ways = ways or dict.fromkeys(self.jumps, 1 - through)
            ways[State(end)] = ways.get(State(end), 0) + through
        elif self._may_escape:
            ways[State(end)] = 1 - sympy.Add(*ways.values())
        return ways

    @cached_property
    def _may_escape(self) -> bool:
        """Π(1 − aₖ) is positive just if Σ aₖ converges."""
        lost = self._normal(1 - self.onward / self.rate)
        return lost == 0 or verdict(at(lost, self.step * LEVEL), self.facts).converges

    def densities(self, inflow: ByState) -> Iterator[tuple[sympy.Expr, sympy.Expr, sympy.Expr]]:
        for (entry, _), mass in inflow.items():
            scale = self.field.formula(mass) / at(self.survival, entry)
            first, last = (entry, self.last) if self.step > 0 else (self.first, entry)
            yield first, last, self._normal(scale * self.survival / self.rate)
