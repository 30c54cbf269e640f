"""The levels of a chain, cut into corners and stretches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy

from exactboard.errors import LimitError
from exactboard.markov.infinite.facts import LEVEL, NONNEGATIVE, UndecidedError
from exactboard.markov.infinite.forms import Field, is_rational, shown
from exactboard.markov.infinite.roots import Roots
from exactboard.markov.infinite.rule import Phase, Reward, Row, Rule, Span, State, cut
from exactboard.markov.infinite.stretches import BirthDeath, OneWay, Stretch
from exactboard.markov.infinite.tails import MOST_LEVELS, Tail


class Part(NamedTuple):
    """A corner, where first is last, or else a stretch; with the moves of each phase."""

    first: sympy.Expr
    last: sympy.Expr
    rows: dict[Phase, Row]

    @property
    def is_corner(self) -> bool:
        """Whether it is one level."""
        return bool(self.first == self.last)

    @property
    def is_infinite(self) -> bool:
        """Whether it has no first level, or no last."""
        return bool(self.first.is_infinite or self.last.is_infinite)

    @property
    def targets(self) -> list[State]:
        """Where its moves lead."""
        return [target for row in self.rows.values() for target in row]

    @property
    def steps(self) -> set[sympy.Expr]:
        """On a stretch, the sizes of the moves that aren't jumps to a fixed level."""
        return {x.level - LEVEL for x in self.targets if LEVEL in x.level.free_symbols}

    @property
    def has_unit_steps(self) -> bool:
        """Whether it has the steps of a `BirthDeath` or a `OneWay`, or no steps at all."""
        is_two_way = len(self.steps) == len(self.targets) == 2
        is_plain = list(self.rows) == [()] and self.steps <= {1, -1}
        return not self.steps or (is_plain and (is_two_way or len(self.steps) == 1))


class Layout:
    """A chain's `corners` with their moves, and its `stretches`.

    Args:
        rule: The chain.
        field: What holds its numbers, with the facts of the case.
        pins: Levels that must be corners.
        entries: States where play may begin.
        rewards: What must be one formula on a `Tail`.
        roots: What finds the roots of its tails.
    """

    def __init__(
        self,
        rule: Rule,
        field: Field,
        pins: Iterable[sympy.Expr],
        entries: Iterable[State],
        rewards: Iterable[Reward],
        roots: Roots,
    ) -> None:
        self.rule, self.facts = rule, field.facts
        first, last = (x.xreplace(self.facts.values) for x in (rule.first, rule.last))
        if not (last - first).has(sympy.oo):
            self.facts.sign(last - first)  # The two ends may be one.
        low, high = ([] if x.is_infinite else [*self._cut(x, x)] for x in (first, last))
        self.parts = [*low, *self._cut(first + 1, last - 1), *(high if first != last else ())]
        far = (x for part in self.parts if part.is_infinite for x in part.steps)
        if unbounded := [x for x in far if not x.is_Integer]:
            raise UndecidedError(
                f"A step of {shown(unbounded[0])} from the level j has no bound. Give the variable "
                "a finite range."
            )
        if len(self.parts) == 1 and not self.parts[0].is_corner:
            self._pin(sympy.S.Zero)
        for level in (*(x.level for x in rule.finished or ()), *pins):
            self._pin(level)
        self._close(list(entries), list(rewards))
        self.corners = {
            State(part.first, phase): row
            for part in self.parts
            if part.is_corner
            for phase, row in part.rows.items()
        }
        self.stretches = {
            part[:2]: self._stretch(part, field, roots)
            for part in self.parts
            if not part.is_corner and part.steps
        }

    def _cut(self, first: sympy.Expr, last: sympy.Expr) -> Iterator[Part]:
        return (Part(*x) for x in cut(self.rule.rows, first, last, self.facts))

    def _place(self, level: sympy.Expr) -> int:
        """Return the place of the part that has a level."""
        span, low, high = Span.of(level, level, self.facts), 0, len(self.parts) - 1
        while low < high:
            # With symbols, each test may split the case, so they are made in order.
            middle = (low + high) // 2 if level.is_Integer and high - low > 8 else low
            if span.has_sign(self.parts[middle].last - level, NONNEGATIVE):
                high = middle
            else:
                low = middle + 1
        if self.parts[low].is_corner:
            self.facts.sign(self.parts[low].first - level)  # This solves for a symbol, if need be.
        return low

    def part_of(self, level: sympy.Expr) -> Part:
        """Return the corner or the stretch that has a level."""
        return self.parts[self._place(level)]

    def stretch_of(self, state: State) -> Stretch | None:
        """Return the stretch that has a state, or None for a corner or a level with no steps."""
        return None if state in self.corners else self.stretches.get(self.part_of(state.level)[:2])

    def _pin(self, level: sympy.Expr) -> None:
        """Make a level a corner."""
        first, last, _ = part = self.parts[place := self._place(level)]
        if not part.is_corner:
            ranges = (first, level - 1), (level, level), (level + 1, last)
            self.parts[place : place + 1] = [x for each in ranges for x in self._cut(*each)]

    def _close(self, entries: list[State], rewards: list[Reward]) -> None:
        """Add corners until every stretch can be solved, and is left only for corners."""
        before: list[Part] = []
        while before != self.parts:
            before = list(self.parts)
            stretches = [x for x in self.parts if not x.is_corner]
            if not all(x.has_unit_steps for x in stretches):
                for level in [*self._head(stretches, rewards)]:
                    self._pin(level)
                self._list_states()
            landings = {x.level for part in self.parts if part.is_corner for x in part.targets}
            wanted = [
                x for x in (*landings, *(y.level for y in entries)) if not self.part_of(x).steps
            ]
            for part in self.parts:
                if not part.is_corner:
                    wanted += [x.level for x in part.targets if LEVEL not in x.level.free_symbols]
            for level in sorted(wanted, key=str):
                self._pin(level)

    def _head(self, stretches: list[Part], rewards: list[Reward]) -> Iterator[sympy.Expr]:
        """Yield levels between which all must be corners, if there are tails."""
        if all(x.has_unit_steps for x in stretches if x.is_infinite):
            return
        for first, last, _ in stretches:
            for amount in (x for reward in rewards for x in reward.values()):
                parts = cut(lambda span, x=amount: span.value(x), first, last, self.facts)  # type: ignore[misc]
                yield from [low for low, high, _ in parts if low == high]
        tails = [x for x in stretches if x.is_infinite]
        landings = {x.level for part in self.parts if part.is_corner for x in part.targets}
        for part in tails:
            # The times on a tail obey its recurrence only if no jump lands beyond its own steps.
            side, edge = (1, part.first) if part.last.is_infinite else (-1, part.last)
            reach = max([1, *(side * x for x in part.steps if x.is_Integer)])
            gaps = ((x, side * (x - edge)) for x in landings)
            yield from (x for x, gap in gaps if gap.is_Integer and gap >= reach)
        if len(tails) == 2:
            # No step may pass from one tail to the other.
            sizes = [abs(x) for part in tails for x in part.steps if x.is_Integer]
            yield tails[0].last + max(sizes, default=1)

    def _list_states(self) -> None:
        """Make a corner of every level of the finite stretches that no method suits."""
        stretches = [x for x in self.parts if not x.is_corner]
        has_tails = any(x.is_infinite and not x.has_unit_steps for x in stretches)
        listed: list[Part] = []
        for part in self.parts:
            count = part.last - part.first + 1
            if part.is_corner or part.is_infinite or (part.has_unit_steps and not has_tails):
                listed.append(part)
            elif not count.is_Integer:
                raise UndecidedError(
                    f"Up to the level {shown(part.last + 1)} there is a formula only for one "
                    "variable with steps of at most 1. Give each symbol there a value."
                )
            elif count * len(part.rows) > MOST_LEVELS:
                raise LimitError(
                    f"With such steps, the {int(count):,} levels from {part.first} would be solved "
                    f"one by one, and the most is {MOST_LEVELS:,} states. Ask about nearer states."
                )
            else:
                listed += [self._corner(part, part.first + k) for k in range(count)]
        self.parts = listed

    def _corner(self, part: Part, level: sympy.Expr) -> Part:
        there = {LEVEL: level}
        rows: dict[Phase, Row] = {phase: {} for phase in part.rows}
        for phase, row in part.rows.items():
            for (target, to), rate in row.items():
                if (state := State(target.xreplace(there), to)) != (level, phase):
                    rows[phase][state] = rows[phase].get(state, 0) + rate.xreplace(there)
        return Part(level, level, rows)

    def _stretch(self, part: Part, field: Field, roots: Roots) -> Stretch:
        first, last, rows = part
        if all(x.has_unit_steps for x in self.parts if not x.is_corner):
            return (BirthDeath if len(part.steps) == 2 else OneWay)(first, last, field, rows[()])
        rates = [x for row in rows.values() for x in row.values()]
        if varying := [x for x in rates if LEVEL in x.free_symbols or not is_rational(x)]:
            raise UndecidedError(
                f"With several variables, or steps of more than 1, the probabilities far out must "
                f"be constant, and {shown(varying[0])} isn't. Give the variable a finite range."
            )
        return Tail(first, last, field, rows, roots)
