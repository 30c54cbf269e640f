"""An infinite stretch whose rates are constant, with steps of any bounded size, and with phases.

Count levels k from 0 at the corner, outwards. Let Aₛ hold the rates of steps of s levels, from −d
to u, with each phase's total taken off the diagonal of A₀. Probabilities and means then solve
Σ Aₛ·x(k + s) = −f(k), so they are sums of powers of the roots of χ(z) = det Σ Aₛ·zˢ⁺ᵈ. The minimal
solution has only the d·m least roots, for m phases: those inside the unit circle, and those on it
unless the chain drifts away. So it obeys the recurrence whose polynomial, `small`, has just those
roots, and its first few terms are the solution of a finite system.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

import sympy

from exactboard.errors import LimitError
from exactboard.markov.infinite.censored import Censored
from exactboard.markov.infinite.facts import LEVEL, UndecidedError
from exactboard.markov.infinite.forms import Field, at, is_rational, shown
from exactboard.markov.infinite.roots import Roots
from exactboard.markov.infinite.rule import Phase, Reward, Row, Span, State
from exactboard.markov.infinite.stretches import ByState, Stretch
from exactboard.numbers.algebraic import (
    Number,
    coefficients,
    fraction,
    multiplied,
    solved,
    symbols_of,
)
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ONE, ZERO, Scalar, from_sympy, total

# For each level and each phase, a number in each of several columns.
_Terms: TypeAlias = list[list[list[Number]]]
_Z = sympy.Symbol("'z")
_LESS_ONE = [-ONE, ONE]
_MOST_ROOTS, _MOST_UNKNOWNS, MOST_LEVELS = 60, 256, 20_000


class _Step(NamedTuple):
    size: int
    phase: int
    rate: Scalar


class _Sequence:
    """Terms that go on by a linear recurrence."""

    def __init__(self, terms: _Terms, polynomial: Sequence[Number]) -> None:
        self.terms, self.weights = terms, [-x for x in polynomial[:-1]]

    def __getitem__(self, place: int) -> list[list[Number]]:
        if place > MOST_LEVELS:
            raise LimitError(f"That is over {MOST_LEVELS:,} levels out. Ask for a formula.")
        while len(self.terms) <= place:
            window = self.terms[len(self.terms) - len(self.weights) :]
            self.terms.append(
                [
                    [_dot(self.weights, column) for column in zip(*rows, strict=True)]
                    for rows in zip(*window, strict=True)
                ]
            )
        return self.terms[place]


def _dot(weights: Sequence[Number], values: Sequence[Number]) -> Number:
    pairs = zip(weights, values, strict=True)
    return sum((x * y for x, y in pairs if x is not ZERO and y is not ZERO), ZERO)


class Tail(Stretch):
    """Such a stretch. It may also have jumps to corners, at constant rates."""

    def __init__(
        self,
        first: sympy.Expr,
        last: sympy.Expr,
        field: Field,
        rows: Mapping[Phase, Row],
        roots: Roots,
    ) -> None:
        super().__init__(first, last, field)
        self.direction = 1 if last.is_infinite else -1
        self.edge, self.phases, self.roots = first if last.is_infinite else last, list(rows), roots
        self.steps: list[list[_Step]] = [[] for _ in rows]
        self.jumps: list[dict[State, Scalar]] = [{} for _ in rows]
        for phase, row in enumerate(rows.values()):
            for target, rate in row.items():
                if LEVEL in target.level.free_symbols:
                    size = int(target.level - LEVEL) * self.direction
                    step = _Step(size, self.phases.index(target.phase), from_sympy(rate))
                    self.steps[phase].append(step)
                else:
                    self.jumps[phase][target] = from_sympy(rate)
        sizes = [0, *(x.size for steps in self.steps for x in steps)]
        self.down, self.up = max(-min(sizes), 1), max(*sizes, 1)
        if (self.down + self.up) * len(rows) > _MOST_ROOTS or self.down * len(
            rows
        ) ** 2 > _MOST_UNKNOWNS:
            raise UndecidedError(
                "The steps are too long, or the other variables have too many values, to solve "
                "for all levels at once. Give the variable a finite range."
            )
        self._paths: dict[State, tuple[set[State], bool]] = {}
        self._last: tuple[list[sympy.Expr], ByState | None, _Sequence] | None = None

    def state(self, k: int, phase: int) -> State:
        """Return the state that is k levels out."""
        return State(self.edge + self.direction * k, self.phases[phase])

    def _place(self, state: State) -> tuple[int, int]:
        if state.level.free_symbols:
            raise UndecidedError("With such steps, this has no formula. Ask about a number.")
        return int(state.level - self.edge) * self.direction, self.phases.index(state.phase)

    # The roots.

    @cached_property
    def drifts(self) -> list[Scalar]:
        """The mean step outwards in each closed class of phases."""
        rates: dict[int, dict[int, Scalar]] = {k: {} for k in range(len(self.phases))}
        for phase, steps in enumerate(self.steps):
            for target, rate in [x[1:] for x in steps] + [
                (-1, x) for x in self.jumps[phase].values()
            ]:
                rates[phase][target] = rates[phase].get(target, ZERO) + rate
        chain = Censored(rates)
        measures = [chain.measure(root) for root in chain.roots]
        means = [total(x.size * x.rate for x in steps) for steps in self.steps]
        return [
            total(x * means[k] for k, x in each.items()) / total(each.values()) for each in measures
        ]

    @cached_property
    def drift(self) -> int:
        """The sign of the drift. Jumps to corners count as a drift inwards."""
        signs = {*map(self.facts.sign, self.drifts), *([-1] if any(self.jumps) else [])}
        if len(signs) > 1 or not self.characteristic:
            raise UndecidedError(
                "Far out, the other variables can settle where the level stands still, or where "
                "it drifts in different ways. If play can't reach such states, add a line that "
                "leads out of them; or else give the variable a finite range."
            )
        return min(signs)

    @cached_property
    def characteristic(self) -> list[Scalar]:
        """χ(z)."""
        z, size = RationalFunction.of(_Z), len(self.phases)
        rows: list[list[Scalar]] = [[ZERO] * size for _ in range(size)]
        for phase, row in enumerate(rows):
            row[phase] -= self._rate(phase) * z**self.down
            for step in self.steps[phase]:
                row[step.phase] += step.rate * z ** (step.size + self.down)
        determinant = ONE
        for column in range(size):
            if (pivot := next((row for row in rows if row[column]), None)) is None:
                return []
            rows.remove(pivot)
            determinant *= pivot[column]
            scales = [row[column] / pivot[column] for row in rows]
            rows = [
                [x - scale * y for x, y in zip(row, pivot, strict=True)] if scale else row
                for row, scale in zip(rows, scales, strict=True)
            ]
        return coefficients(determinant, _Z)

    def _rate(self, phase: int) -> Scalar:
        return total([*(x.rate for x in self.steps[phase]), *self.jumps[phase].values()])

    @cached_property
    def small(self) -> list[Number]:
        """The monic factor of χ that has its d·m least roots."""
        return self.roots.least(self.characteristic, self.down * len(self.phases), self.drift)

    @cached_property
    def _bounded(self) -> list[Number]:
        """The polynomial of the recurrence that the probabilities of the ways out obey."""
        return multiplied(self.small, _LESS_ONE) if any(self.jumps) else self.small

    # The solutions.

    def _solution(
        self,
        polynomial: list[Number],
        boundary: _Terms,
        forcing: Callable[[int, int], list[Number]],
    ) -> _Sequence:
        """Return x from level −d on, given its first d terms, its recurrence, and f."""
        order, size, columns = len(polynomial) - 1, len(self.phases), len(boundary[0][0])
        unknowns = (order - self.down) * size
        # Level k is a combination of the first terms, with the same weights in every phase.
        units = [[[ONE if j == k else ZERO for j in range(order)]] for k in range(order)]
        weights = _Sequence(units, polynomial)
        equations = []
        for k in range(order):
            for phase, steps in enumerate(self.steps):
                row: list[Number] = [ZERO] * (order * size)
                for step in (*steps, _Step(0, phase, -self._rate(phase))):
                    for j, weight in enumerate(weights[k + self.down + step.size][0]):
                        row[j * size + step.phase] += step.rate * weight
                known, given = row[: self.down * size], [x for level in boundary for x in level]
                sides = [
                    -_dot(known, [x[c] for x in given]) - forcing(k, phase)[c]
                    for c in range(columns)
                ]
                equations.append(row[self.down * size :] + sides)
        found = solved(equations, unknowns)
        return _Sequence(
            [*boundary, *(found[k : k + size] for k in range(0, unknowns, size))], polynomial
        )

    @cached_property
    def _ways(self) -> list[State]:
        near = (self.state(k, x) for k in range(-self.down, 0) for x in range(len(self.phases)))
        return list(dict.fromkeys([*near, *(to for jumps in self.jumps for to in jumps)]))

    @cached_property
    def _chances(self) -> _Sequence:
        boundary = [
            [
                [ONE if self.state(k, x) == way else ZERO for way in self._ways]
                for x in range(len(self.phases))
            ]
            for k in range(-self.down, 0)
        ]
        return self._solution(
            self._bounded, boundary, lambda _, x: [self.jumps[x].get(to, ZERO) for to in self._ways]
        )

    def _reach(self, entry: State) -> tuple[set[State], bool]:
        """Return the ways out that a state has, and whether it can climb without end.

        With n states in all to a level, counting those within a step, a shortest path climbs less
        than n² levels, since two of its levels would otherwise begin and end in the same states.
        """
        if entry not in self._paths:
            start = self._place(entry)
            top = start[0] + (len(self.phases) * max(self.down, self.up) + 1) ** 2 * 2
            climbs = any(k > top for k, _ in self._search(start, top, highest_first=True))
            ways = set[State]()
            for k, phase in self._search(start, top, highest_first=False):
                ways |= {self.state(k, phase)} if k < 0 else self.jumps[phase].keys()
                if len(ways) == len(self._ways):
                    break
            self._paths[entry] = ways, climbs
        return self._paths[entry]

    def _search(
        self, start: tuple[int, int], top: int, *, highest_first: bool
    ) -> Iterator[tuple[int, int]]:
        """Yield the levels and phases that can be reached, going on only from 0 to a top level."""
        side = -1 if highest_first else 1
        seen, waiting = {start}, [(0, start)]
        while waiting:
            k, phase = heappop(waiting)[1]
            yield k, phase
            targets = {(k + x.size, x.phase) for x in self.steps[phase]} - seen
            for target in targets if 0 <= k <= top else ():
                seen.add(target)
                heappush(waiting, (side * target[0], target))

    def exits(self, entry: State) -> ByState:
        k, phase = self._place(entry)
        if k > MOST_LEVELS:
            raise LimitError(f"That is over {MOST_LEVELS:,} levels out. Ask for a formula.")
        ways, climbs = self._reach(entry)
        escapes = self.drift > 0 and climbs
        if len(ways) + escapes == 1 or not self.roots.are_needed:
            # The classes depend only on which ways out there are.
            every = [*ways, *([State(self.direction * sympy.oo)] if escapes else [])]
            return dict.fromkeys(every, ONE / len(every) if every[1:] else ONE)
        chances = zip(self._ways, self._chances[k + self.down][phase], strict=True)
        found = {way: x for way, x in chances if way in ways}
        return found | (
            {State(self.direction * sympy.oo): 1 - sum(found.values())} if escapes else {}
        )

    def has_finite_mean(self, inflow: ByState) -> bool:
        return self.drift < 0 or not any(self._reach(entry)[1] for entry in inflow)

    def _polynomials(self, reward: Reward) -> list[sympy.Expr]:
        """Return a reward in each phase, as a polynomial in the levels out."""
        span = Span.of(self.first, self.last, self.facts)
        found = [at(span.value(reward[x]), self.edge + self.direction * LEVEL) for x in self.phases]
        for each in found:
            if not is_rational(each) or LEVEL in symbols_of(fraction(from_sympy(each))[1]):
                raise UndecidedError(
                    f"With such steps, the amount {shown(each)} has no closed sum."
                )
        return found

    def recurrence(self, reward: Reward, *, is_weighted: bool) -> list[Number]:
        """Return the polynomial of a recurrence that the mean reward obeys, from level to level."""
        count = max(len(coefficients(from_sympy(x), LEVEL)) for x in self._polynomials(reward))
        return multiplied(self._bounded, *[self._bounded if is_weighted else _LESS_ONE] * count)

    def earned(self, inflow: ByState, reward: Reward, weights: ByState | None) -> Number:
        amounts = self._polynomials(reward)
        if weights is not None:
            inflow = {x: mass for x, mass in inflow.items() if self._reach(x)[0] & weights.keys()}
        if not inflow or not any(amounts):
            return ZERO
        if self.drift == 0 or (self.drift > 0 and weights is None):
            leads = {
                self.facts.sign([ZERO, *coefficients(from_sympy(x), LEVEL)][-1]) for x in amounts
            }
            if leads in ({1}, {-1}) and not self.has_finite_mean(inflow) and self._stays(weights):
                return min(leads) * sympy.oo
            raise UndecidedError("Whether the mean is finite far out is in doubt.")
        if self._last is None or self._last[0] != amounts or self._last[1] is not weights:
            sums = self._solution(
                self.recurrence(reward, is_weighted=weights is not None),
                [[[ZERO]] * len(self.phases)] * self.down,
                lambda k, x: [from_sympy(at(amounts[x], sympy.S(k))) * self._weight(k, x, weights)],
            )
            self._last = amounts, weights, sums
        places = ((self._place(entry), mass) for entry, mass in inflow.items())
        return sum(mass * self._last[2][k + self.down][x][0] for (k, x), mass in places)

    def _weight(self, k: int, phase: int, weights: ByState | None) -> Number:
        if weights is None:
            return ONE
        return _dot([weights.get(x, ZERO) for x in self._ways], self._chances[k + self.down][phase])

    def _stays(self, weights: ByState | None) -> bool:
        """Say whether every state far out has a way out with a weight."""
        far = (len(self.phases) * (self.down + self.up)) ** 2
        states = (self.state(far + k, x) for k in range(self.down) for x in range(len(self.phases)))
        return weights is None or all(self._reach(x)[0] & weights.keys() for x in states)

    @cached_property
    def outward(self) -> list[Number]:
        """The polynomial of the recurrence that the mean times on the levels obey."""
        return self.roots.reciprocals(self.characteristic, self.small, self.up * len(self.phases))
