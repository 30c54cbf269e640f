"""The answers about a chain, in one case of its symbols, from the finite chain on its corners."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import sympy

from exactboard.markov.infinite.censored import Censored, gathered
from exactboard.markov.infinite.facts import (
    LEVEL,
    NONNEGATIVE,
    NoAnswerError,
    UndecidedError,
)
from exactboard.markov.infinite.forms import Field, at, normal, sign
from exactboard.markov.infinite.growth import verdict
from exactboard.markov.infinite.layout import Layout
from exactboard.markov.infinite.roots import Roots, without_zeros, written
from exactboard.markov.infinite.rule import Reward, Rule, Span, State, cut
from exactboard.markov.infinite.stretches import BirthDeath, ByState, Stretch, UnitSteps
from exactboard.markov.infinite.tails import Tail
from exactboard.numbers.algebraic import Algebraic, Ball, Number, multiplied
from exactboard.numbers.scalars import ONE, ZERO, Scalar

Start: TypeAlias = Mapping[State, sympy.Expr]
TRANSIENT, NULL, POSITIVE = "transient", "null recurrent", "positive recurrent"
EXPLODES = (
    "The chain is transient, and explodes: it makes infinitely many jumps in a finite time, though "
    "the weights of detailed balance have a finite sum."
)
NEVER_GIVEN = (
    "given: Play never ends so from this start, so nothing can be given that. Choose another "
    "ending or start."
)


class Walk:
    """A chain in one case of its symbols. `formula` spells its answers.

    Args:
        rule: The chain.
        roots: What finds characteristic roots, with the facts of the case.
        start: The probability of each first state.
        pins: The states that will be asked about as targets or endings.
        rewards: The rewards that will be asked about.
        field: What holds the numbers, if they are to mix with another walk's.
    """

    def __init__(
        self,
        rule: Rule,
        roots: Roots,
        start: Start,
        pins: Iterable[State] = (),
        rewards: Iterable[Reward] = (),
        field: Field | None = None,
    ) -> None:
        self.rule, self.roots, self.facts = rule, roots, roots.facts
        self.field, self.pins, self.rewards = field or Field(self.facts), list(pins), list(rewards)
        self.start, self._cycles = start, dict[State, Number]()
        levels = [x.level for x in self.pins]
        self.layout = Layout(rule, self.field, levels, start, self.rewards, roots)
        self.time: Reward = dict.fromkeys(rule.moves, sympy.S.One)

    def pinned(self, states: Iterable[State]) -> Walk:
        """Return the same chain, with corners at some more states."""
        new = [x for x in states if x not in self.layout.corners]
        return (
            Walk(self.rule, self.roots, self.start, [*self.pins, *new], self.rewards, self.field)
            if new
            else self
        )

    # The chain on the corners.

    @cached_property
    def rates(self) -> dict[State, dict[State, Number]]:
        """The rate at which each corner is left for each next one, or for infinity."""
        return {
            corner: self._onto_corners({to: self.field.scalar(x) for to, x in row.items()})
            for corner, row in self.layout.corners.items()
        }

    def _onto_corners(self, masses: ByState) -> dict[State, Number]:
        ways = (
            (x, stretch.exits(to) if (stretch := self.layout.stretch_of(to)) else {to: ONE})
            for to, x in masses.items()
        )
        return gathered((to, mass * x) for mass, exits in ways for to, x in exits.items())

    @cached_property
    def chain(self) -> Censored[State]:
        """The chain on the corners."""
        return Censored(self.rates)

    @cached_property
    def finished(self) -> list[State]:
        """The corners where play ends."""
        listed = self.rule.finished
        return [
            x
            for x, row in self.layout.corners.items()
            if (not row if listed is None else x in listed)
        ]

    def _inflows(self, times: ByState, start: ByState) -> dict[Stretch, dict[State, Number]]:
        """Return the mean entries at each state of a stretch, given the times on the corners."""
        corners = self.layout.corners
        moves = (
            (to, time * self.field.scalar(x))
            for at, time in times.items()
            for to, x in corners[at].items()
            if to not in corners
        )
        inflows: dict[Stretch, dict[State, Number]] = defaultdict(dict)
        for state, mass in gathered([*moves, *start.items()]).items():
            if stretch := self.layout.stretch_of(state):
                inflows[stretch][state] = mass
        return inflows

    def _earned(self, times: ByState, start: ByState, reward: Reward, h: ByState | None) -> Number:
        """Return the mean reward, with each state weighted by its h, if there is one."""
        parts = [x.earned(inflow, reward, h) for x, inflow in self._inflows(times, start).items()]
        if infinite := {x for x in parts if isinstance(x, sympy.Expr)}:
            if len(infinite) > 1:
                raise NoAnswerError("The mean has no value, as it is oo - oo.")
            return infinite.pop()
        for corner, time in times.items():
            amount = Span.of(corner.level, corner.level, self.facts).value(reward[corner.phase])
            if amount != 0 and (h is None or corner in h):
                parts.append(time * self.field.scalar(amount) * (ONE if h is None else h[corner]))
        return sum(parts, ZERO)

    def _time_on(self, times: ByState, start: ByState, state: State) -> Number:
        """Return the mean time on a state that is in no `Tail`, or None if it has none."""
        stretch = self.layout.stretch_of(state)
        if not isinstance(stretch, UnitSteps):
            return times.get(state)
        return stretch.time_on(self._inflows(times, start).get(stretch, {}), state.level)

    # Questions from the start. `given` has the endings that are the condition, if there is one.

    def reaches(self, targets: Collection[State], given: Collection[State] | None = None) -> Number:
        """Return the probability of ever being in one of some corners."""
        chain, h = Censored(self.rates, targets), self.harmonic(given)

        def chance(start: ByState) -> Number:
            arrivals = chain.arrivals(self._onto_corners(start))
            if h is None and all(x in targets for x in arrivals):
                return ONE
            hits = (
                (x, ONE if h is None else h.get(to)) for to, x in arrivals.items() if to in targets
            )
            return sum((x * weight for x, weight in hits if weight is not None), ZERO)

        # The chance of going off for good has a constant term, as the sum of a reward does.
        constant = sympy.S(int(any(x.level.is_infinite for x in targets)))
        return self._conditional(chance, given, dict.fromkeys(self.time, constant))

    def mean_time(
        self,
        targets: Collection[State],
        given: Collection[State] | None = None,
        weight: Reward | None = None,
    ) -> Number:
        """Return the mean time until one of some corners is reached, perhaps weighted by state."""
        chain, h = Censored(self.rates, targets), self.harmonic(given)

        def mean(start: ByState) -> Number:
            mass = self._onto_corners(start)
            if any(x not in targets and (h is None or x in h) for x in chain.arrivals(mass)):
                return sympy.oo
            return self._earned(chain.occupation(mass), start, weight or self.time, h)

        return self._conditional(mean, given, weight or self.time)

    def total(self, reward: Reward, given: Collection[State] | None = None) -> Number:
        """Return the mean sum of a reward until play ends."""
        h = self.harmonic(given)

        def mean(start: ByState) -> Number:
            mass = self._onto_corners(start)
            for root in self._classes_reached(mass) if h is None else ():
                if earned := self._earned(self.chain.measure(root), {}, reward, None):
                    return sympy.oo * self._sign(reward, earned)
            return self._earned(self.chain.occupation(mass), start, reward, h)

        return self._conditional(mean, given, reward)

    def _sign(self, reward: Reward, earned: Number) -> int:
        """Return the sign of a sum of a reward, which is the reward's own if it has just one."""
        first, last = self.layout.parts[0].first, self.layout.parts[-1].last
        parts = cut(
            lambda x: all(x.has_sign(x.value(y), NONNEGATIVE) for y in reward.values()),
            first,
            last,
            self.facts,
        )
        return 1 if all(x for _, _, x in parts) else sign(self.formula(earned), self.facts)

    def visits(self, state: State, given: Collection[State] | None = None) -> Number:
        """Return the mean time that is spent in a state."""
        if isinstance(tail := self.layout.stretch_of(state), Tail):
            if given is not None and state.level.free_symbols:
                raise UndecidedError("With such steps, given needs one state. Ask about a number.")
            near = self.pinned(self.start)
            if near is not self:
                return near.visits(state, given)
            return self._by_level(tail, state, lambda walk, x: walk.visits(x, given))
        h = self.harmonic(given)

        def mean(start: ByState) -> Number:
            mass = self._onto_corners(start)
            for root in self._classes_reached(mass) if h is None else ():
                if self._time_on(self.chain.measure(root), {}, state) is not None:
                    return sympy.oo
            time = self._time_on(self.chain.occupation(mass), start, state)
            return (
                ZERO
                if time is None
                else time * (ONE if h is None else self.weight(h, {state: ONE}))
            )

        return self._conditional(mean, given, dict.fromkeys(self.time, sympy.S.Zero))

    def _classes_reached(self, mass: ByState) -> list[State]:
        roots = self.chain.arrivals(mass)
        return [x for x in roots if x in self.layout.corners and x not in self.finished]

    def harmonic(self, given: Collection[State] | None) -> ByState | None:
        """Return each corner's probability of a condition."""
        return None if given is None else self.chain.harmonic(given)

    def weight(self, h: ByState, start: ByState) -> Number:
        """Return the probability of a condition from any start, given that from each corner."""
        return sum((x * h[to] for to, x in self._onto_corners(start).items() if to in h), ZERO)

    def _conditional(
        self, value: Callable[[ByState], Number], given: Collection[State] | None, reward: Reward
    ) -> Number:
        """Return a value from the start, divided by the probability of the condition."""
        h = self.harmonic(given)
        if h is None:
            return self._from_start(value, reward, is_weighted=False)
        chance = self._from_start(lambda start: self.weight(h, start), reward, is_weighted=True)
        if chance is ZERO or chance is sympy.S.Zero:
            raise NoAnswerError(NEVER_GIVEN)
        return self._quotient(self._from_start(value, reward, is_weighted=True), chance)

    def _from_start(
        self, value: Callable[[ByState], Number], reward: Reward, *, is_weighted: bool
    ) -> Number:
        for state in self.start:
            tail = self.layout.stretch_of(state)
            if isinstance(tail, Tail) and state.level.free_symbols:
                if len(self.start) > 1:
                    raise UndecidedError("With such steps, a formula needs one start. Give one.")
                polynomial = tail.recurrence(reward, is_weighted=is_weighted)
                return self._fitted(
                    tail, state, polynomial, lambda xs: [value({x: ONE}) for x in xs]
                )
        return value({state: self.field.scalar(x) for state, x in self.start.items()})

    def _fitted(
        self,
        tail: Tail,
        state: State,
        polynomial: list[Number],
        values: Callable[[list[State]], list[Number]],
    ) -> Number:
        """Return a value at a level of a tail that is a symbol, given its recurrence."""
        zeros, polynomial = without_zeros(polynomial)
        k = (state.level - tail.edge) * tail.direction - zeros
        phase = tail.phases.index(state.phase)
        if not self.facts.has_sign(k, NONNEGATIVE):
            # The formula doesn't hold yet, so each such level is a case with a number for it.
            for early in range(1, zeros + 1):
                self.facts.is_zero(k + early)
        # Twice as many as the formula needs, so that the others check it.
        terms = values([tail.state(zeros + j, phase) for j in range(2 * len(polynomial))])
        if infinite := [x for x in terms if isinstance(x, sympy.Expr)]:
            if len(infinite) < len(terms):
                raise UndecidedError("It is infinite at some levels only. Ask about one state.")
            return infinite[0]
        return self.roots.formula(polynomial, terms, k)

    def _by_level(
        self,
        tail: Tail,
        state: State,
        value: Callable[[Walk, State], Number],
        more: Sequence[Scalar] = (ONE,),
    ) -> Number:
        """Return what is linear in the time on a tail's state, given its value on corners.

        `more` is the polynomial of any further roots that its recurrence has.
        """
        if not state.level.free_symbols:
            return value(self.pinned([state]), state)

        def values(states: list[State]) -> list[Number]:
            wider = self.pinned(states)
            return [value(wider, x) for x in states]

        return self._fitted(tail, state, multiplied(tail.outward, more), values)

    # The long run.

    def recurrence(self, state: State) -> str:
        """Return the kind of a state's class."""
        if (root := self.class_of(state)) is None:
            return TRANSIENT
        return POSITIVE if self._is_positive(root) else NULL

    def class_of(self, state: State) -> State | None:
        """Return the root of a state's class, or None if it is transient."""
        if isinstance(tail := self.layout.stretch_of(state), Tail):
            # Far out, the classes repeat with a period that is at most the number of roots.
            near = range(2 * len(tail.characteristic))
            phase = tail.phases.index(state.phase)
            states = [tail.state(k, phase) for k in near] if state.level.free_symbols else [state]
            wider = self.pinned(states)
            root, *others = set(map(wider.class_of, states))
            if others:
                raise UndecidedError("The levels are in several classes. Ask about one state.")
            own = (x for x in self.chain.roots if wider.class_of(x) == root)
            return None if root is None else next(own)
        measures = ((x, self.chain.measure(x)) for x in self.chain.roots)
        return next(
            (x for x, times in measures if self._time_on(times, {}, state) is not None), None
        )

    def _is_positive(self, root: State) -> bool:
        inflows = self._inflows(self.chain.measure(root), {}).items()
        return all(x.has_finite_mean(inflow) for x, inflow in inflows if x.is_infinite)

    @property
    def explodes_in_balance(self) -> bool:
        """Whether it is transient, though the weights of detailed balance have a finite sum.

        It then makes infinitely many jumps in a finite time.
        """
        far = [x for x in self.layout.stretches.values() if x.is_infinite]
        return (
            self.rule.time == "continuous"
            and not self.chain.roots
            and all(
                isinstance(x, BirthDeath)
                and verdict(
                    at(x.mass, LEVEL if x.last.is_infinite else -LEVEL), self.facts
                ).converges
                for x in far
            )
        )

    @cached_property
    def only_class(self) -> State:
        """The root of the one class that has a stationary distribution."""
        positive = [*filter(self._is_positive, self.chain.roots)]
        still = [x for x in self.layout.parts if not x.is_corner and not x.targets]
        if len(positive) > 1 or still:
            raise NoAnswerError(
                "There are several closed classes, and each has a stationary distribution. Ask for "
                "outcomes or long_run, which go by the start."
            )
        if not positive and self.explodes_in_balance:
            raise NoAnswerError(f"{EXPLODES} So it has no stationary distribution.")
        if not positive:
            kind = NULL if self.chain.roots else TRANSIENT
            raise NoAnswerError(f"The chain is {kind}, so it has no stationary distribution.")
        return positive[0]

    def share(self, root: State, state: State) -> Number:
        """Return a state's stationary probability, in a positive recurrent class."""
        if isinstance(tail := self.layout.stretch_of(state), Tail):
            return self._by_level(
                tail, state, lambda walk, x: walk.share(walk.class_of(root) or root, x)
            )
        time = self._time_on(self.chain.measure(root), {}, state)
        return ZERO if time is None else time / self.cycle(root)

    def mean_return(self, state: State, given: Collection[State] | None = None) -> Number:
        """Return the mean time to come back to a state: by Kac's formula, 1/π for each visit."""
        if given is not None:
            self.reaches((), given)
        if (root := self.class_of(state)) is None or not self._is_positive(root):
            return sympy.oo
        leaving = self.rule.row(Span.of(state.level, state.level, self.facts), state.phase)
        rate = sympy.Add(*leaving.values()) if self.rule.time == "continuous" else sympy.S.One
        if rate == 0:
            return sympy.oo
        share = self.share(root, state)
        return self._quotient(
            1 / rate if isinstance(share, sympy.Expr) else 1 / self.field.scalar(rate), share
        )

    def average(self, root: State, reward: Reward) -> Number:
        """Return the stationary mean of a reward, in a positive recurrent class."""
        earned = self._earned(self.chain.measure(root), {}, reward, None)
        return self._quotient(earned, self.cycle(root))

    def average_by(
        self, root: State, reward: Callable[[sympy.Expr], Reward], state: State
    ) -> Number:
        """Return the stationary mean of a reward that changes at a level, which is a formula."""
        if not isinstance(tail := self.layout.stretch_of(state), Tail):
            return self.average(root, reward(state.level))

        def value(walk: Walk, near: State) -> Number:
            return walk.average(walk.class_of(root) or root, reward(near.level))

        return self._by_level(tail, state, value, [-ONE, ONE])

    def profile(self, root: State) -> list[tuple[sympy.Expr, sympy.Expr, sympy.Expr]]:
        """Return ranges of levels in order, each with a class's stationary measure there.

        It is 1 on the root. The chain must have no `Tail`.
        """
        times, found = self.chain.measure(root), list[tuple[sympy.Expr, sympy.Expr, sympy.Expr]]()
        inflows = self._inflows(times, {})
        for first, last, _ in self.layout.parts:
            stretch = self.layout.stretches.get((first, last))
            if isinstance(stretch, UnitSteps) and stretch in inflows:
                found += stretch.densities(inflows[stretch])
            elif first == last and State(first) in times:
                found.append((first, last, self.formula(times[State(first)])))
        return found

    def cycle(self, root: State) -> Number:
        """Return the sum of that measure."""
        if root not in self._cycles:
            self._cycles[root] = self._earned(self.chain.measure(root), {}, self.time, None)
        return self._cycles[root]

    def long_run(
        self, value: Callable[[State], Number], far: Reward | None, given: Collection[State] | None
    ) -> Number:
        """Return the mean of a value of the class that the start leads to.

        A chain that is null recurrent or goes off for good is far out nearly all the time, and
        there the value is the reward `far`, or else 0.
        """
        parts = []
        for root in (*self.chain.roots, State(sympy.oo), State(-sympy.oo)):
            if (chance := self.reaches([root], given)) is not ZERO and chance is not sympy.S.Zero:
                is_positive = root in self.layout.corners and self._is_positive(root)
                parts.append((chance, value(root) if is_positive else self._far_out(root, far)))
        if not any(isinstance(x, sympy.Expr) for part in parts for x in part):
            return sum(x * y for x, y in parts)
        whole = sympy.Add(*(self.formula(x) * self.formula(y) for x, y in parts))
        return whole if whole.is_infinite or len(parts) == 1 else normal(whole, self.facts)

    def _far_out(self, root: State, reward: Reward | None) -> Number:
        if reward is None:
            return ZERO
        is_recurrent = root in self.layout.corners
        entered = self._inflows(self.chain.measure(root), {}) if is_recurrent else {}
        amounts: set[sympy.Expr] = set()
        for each in self.layout.stretches.values():
            if root.level in (each.first, each.last) or (each.is_infinite and each in entered):
                parts = [
                    *cut(
                        lambda x: {*map(x.value, reward.values())},
                        each.first,
                        each.last,
                        self.facts,
                    )
                ]
                amounts |= parts[-1 if each.last.is_infinite else 0][2]
        may_explode = self.rule.time == "continuous" and not is_recurrent and amounts != {0}
        if len(amounts) > 1 or LEVEL in sympy.Tuple(*amounts).free_symbols or may_explode:
            raise NoAnswerError(
                f"The chain is {NULL if is_recurrent else TRANSIENT}, and the amount doesn't die "
                "out far away, so there is no equilibrium to take its rate from."
            )
        return self.field.scalar(amounts.pop())

    # Numbers.

    def formula(self, number: Number) -> Number:
        """Return a number as sympy's expression, unless it is a ball."""
        if isinstance(number, sympy.Expr | Ball):
            return number
        return written(number) if isinstance(number, Algebraic) else self.field.formula(number)

    def _quotient(self, above: Number, below: Number) -> Number:
        if isinstance(above, sympy.Expr):
            return above if above.is_infinite else above / self.formula(below)
        return above / below
