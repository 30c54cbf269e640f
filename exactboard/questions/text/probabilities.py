"""`P`, `E` and `Var`: joint and conditional probabilities and expectations, over any times."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import filterfalse, pairwise

import sympy

from exactboard.errors import ExactboardError
from exactboard.limits import in_force
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.vectors import LazyVector, Vector, dot, is_numeric, ones
from exactboard.markov.random_variables import (
    Named,
    Observed,
    RandomVariable,
    cases,
    conjuncts,
    expectation_by_time,
    observations,
    operation,
)
from exactboard.models.chain import Chain
from exactboard.models.first_steps import FirstSteps
from exactboard.numbers.enclosure import answered
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import ONE, ZERO, Scalar, is_negative, total
from exactboard.questions.arguments import in_closed_form, is_formula, whole_number
from exactboard.questions.text.arithmetic import calculate
from exactboard.questions.text.calls import Call, Expression
from exactboard.questions.text.events import EventReader, event_of, named_values
from exactboard.questions.view import ModelView
from exactboard.transient.closed_form import generating_function
from exactboard.transient.exact_powers import DenseStepper, Powers

# In the view `approximate`, fractions are quicker than bounds up to this many digits times entries.
_CHEAP = 3_000_000
# Past this gap, `Powers` has better ways than one step at a time.
_MOST_DENSE_STEPS = 3000


@dataclass(frozen=True)
class Conditional:
    """A random variable, on condition of an event."""

    view: ModelView
    variable: RandomVariable
    condition: RandomVariable

    @staticmethod
    def of(view: ModelView, variable: RandomVariable, condition: RandomVariable) -> Conditional:
        """Return a random variable on a condition, in the time that the view's model has."""
        if view.model.time == "continuous":
            from exactboard.questions.continuous.joint import ContinuousConditional

            return ContinuousConditional(view, variable, condition)
        if any(x.letter == "Y" for x in (*observations(variable), *observations(condition))):
            from exactboard.questions.hidden.pairs import HiddenConditional

            return HiddenConditional(view, variable, condition)
        return Conditional(view, variable, condition)

    @staticmethod
    def of_states(view: ModelView, states: object, given: object = None) -> Conditional:
        """Return the event of some states at some times, given others."""
        condition = ONE if given is None else event_of(given, "given")
        return Conditional.of(view, event_of(states, "probability"), condition)

    @staticmethod
    def read(view: ModelView, call: Call, value: Callable[[Expression], object]) -> Conditional:
        """Return what a parsed `P(...)`, `E(...)` or `Var(...)` is of."""
        chain = view.up_to(0).chain
        reader = EventReader(
            value, chain.places, chain.all_symbols, named_values(view.model), keeps_times=True
        )
        reader = replace(reader, letters="XY") if view.model.emissions else reader
        return Conditional.of(view, *reader.conditional(call))

    def mean(self) -> sympy.Expr:
        """Return the conditional expectation, which for an event is its probability."""
        return self._on_fewest_states().mean_of(self.variable)

    def variance(self) -> sympy.Expr:
        """Return the conditional variance."""
        own = self._on_fewest_states()
        square = own.mean_of(operation("^", [self.variable, 2 * ONE]))
        return calculate(square, "-", calculate(own.mean_of(self.variable), "^", 2))

    def _on_fewest_states(self) -> Conditional:
        """Return the same on the first steps of a large model, if that gives the same answer."""
        view, near = self.view, self.view.up_to(0).compiled
        if not isinstance(near, FirstSteps) or any(map(is_formula, self.times)):
            return self
        first, last = self.times[0], self.times[-1]
        if len(self._first_keys) == 1 and not (view.model.has_squares or view.model.layout):
            # The condition names the state itself, and the chain starts there and then.
            (key,) = self._first_keys
            state = near.met.layout.square_of(key) if key in near.met else key
            moved = view.replaced(start=view.compiled.start_at(state))
            return replace(self, view=moved.up_to(last - first))
        if (early := view.up_to(last)) is view:
            return self
        plain = _FromTheStart(early, self.variable, self.condition)
        # Only the whole chain can tell whether an impossible condition fixes a state to start in.
        return self if plain.probability_of_condition == 0 else plain

    @property
    def _first_keys(self) -> list[Hashable]:
        """The squares that the condition names, one to an event, for the earliest time."""
        events = (x for x in conjuncts(self.condition) if isinstance(x, Observed))
        return [x.keys[0] for x in events if x.time == self.times[0] and x.keys and not x.keys[1:]]

    @cached_property
    def times(self) -> list[sympy.Expr | int]:
        """The times that are named, in order."""
        given = (each.time for each in self._observations)
        named = {x if is_formula(x) else whole_number(x, "A time", 0) for x in given}
        return sorted(named, key=_slope_and_offset) or [0]

    @cached_property
    def chain(self) -> Chain:
        """The view's chain, or one from the condition's first square if it lacks that."""
        chain = self.view.chain
        for key in self._first_keys:
            if not (key in chain.places and chain.step_boundaries & chain.places.select(key)):
                return self.view.replaced(start=self.view.compiled.start_at(key)).chain
        return chain

    @cached_property
    def fixed_node(self) -> int | None:
        """The one node that the condition allows at the earliest time, if there is just one."""
        if all(each.time != self.times[0] for each in observations(self.condition)):
            return None
        found = cases(self.condition, self.times[0], self.chain.step_boundaries, self.observe)
        allowed = [node for rest, nodes in found.items() if rest != ZERO for node in nodes]
        return allowed[0] if len(allowed) == 1 else None

    @property
    def origin(self) -> tuple[sympy.Expr | int, Vector]:
        """The time at which the chain is taken to start, and its distribution then."""
        if self.fixed_node is None:
            return 0, self.chain.start
        return self.times[0], ones([self.fixed_node])

    @cached_property
    def powers(self) -> Powers:
        """The distributions from the origin."""
        chain, (_, start) = self.chain, self.origin
        nodes = chain.matrix.reachable_from(start) & chain.step_boundaries
        return Powers(chain.step_matrix.restricted(nodes), start)

    def observe(self, observation: Observed, node: int) -> RandomVariable:
        """Return an observation's value on a node."""
        if observation.keys is not None:
            return ONE if node in self._nodes[observation.keys] else ZERO
        square = self.chain.squares[node]
        return scalar(square) if is_number(square) else Named(square)

    def expectation(self, variable: RandomVariable) -> sympy.Expr:
        """Return an expectation from the origin, without the condition."""
        _ = self._nodes  # An unknown state is refused, even where no path would meet it.
        (first, start), digits = self.origin, self.chain.digits
        times = [first, *self.times]
        gaps = [later - earlier for earlier, later in pairwise(times)]
        for gap in filterfalse(is_formula, gaps):
            whole_number(gap, "The gap between two times", 0)
        by_time = partial(expectation_by_time, variable, start, times, observe=self.observe)
        symbolic = [place for place, gap in enumerate(gaps) if is_formula(gap)]
        if not symbolic:
            advance = self._by_bounds if self._prefers_bounds(int(sum(gaps))) else self.advanced
            return answered(total(by_time(advance=advance)), digits)
        gap = gaps[symbolic[0]]
        if len(symbolic) > 1 or len(sympy.S(gap).free_symbols) > 1:
            raise ExactboardError(
                "A formula needs times with only one gap between them that has a symbol, as in "
                "P(X[n] = 1 | X2 = 0) or P(X[m + n] = 1 | X[m] = 0)."
            )

        def series(symbol: sympy.Symbol, z: RationalFunction) -> Scalar:
            parts = list(by_time(advance=partial(self._by_series, symbol)))
            return total(parts[: symbolic[0]]) / (1 - z) + total(parts[symbolic[0] :])

        return in_closed_form(gap, self.chain.symbols, series)

    def advanced(self, vector: Vector, steps: sympy.Expr | int) -> Vector:
        """Return a row vector after a number of steps, exactly."""
        if not steps:
            return vector
        dense = self._dense if steps <= _MOST_DENSE_STEPS and is_numeric(vector.values()) else None
        if dense and steps * len(self.times) * dense.growth <= in_force().digits:
            return dense.after(dense.vector(vector), int(steps)).reduced()
        powers = Powers(self.powers.matrix, vector)
        if not powers.within_limits(int(steps)):
            # A distribution that has settled, as a stationary one has, stays as it is.
            early = powers.at(min(len(powers.matrix), 20))
            if early == powers.at(min(len(powers.matrix), 20) + 1):
                return early
        return powers.at(int(steps))

    def mean_of(self, variable: RandomVariable) -> sympy.Expr:
        """Return the expectation of any variable on the condition."""
        if self.probability_of_condition == 0:
            raise ExactboardError(
                "The condition has probability 0, so nothing can be given it. "
                "Change it, or let it fix the state at the earliest time named."
            )
        joint = self.expectation(operation("when", [self.condition, variable]))
        return calculate(joint, "/", self.probability_of_condition)

    @cached_property
    def probability_of_condition(self) -> sympy.Expr:
        """The probability of the condition, from the origin."""
        return self.expectation(self.condition) if conjuncts(self.condition) else sympy.S.One

    @cached_property
    def _dense(self) -> DenseStepper | None:
        matrix = self.powers.matrix
        return DenseStepper(matrix) if DenseStepper.suits(matrix) else None

    @property
    def _observations(self) -> list[Observed]:
        return [*observations(self.variable), *observations(self.condition)]

    @cached_property
    def _nodes(self) -> dict[tuple[Hashable, ...], frozenset[int]]:
        named = (each.keys for each in self._observations if each.keys is not None)
        return {keys: self.chain.places.select(*keys) for keys in named}

    def _prefers_bounds(self, steps: int) -> bool:
        """Say whether decimals are asked for, and fractions would be slow over so many steps."""
        powers = self.powers
        size = steps * max(len(powers.matrix.entries), steps * powers.growth)
        return bool(self.chain.digits) and powers.numeric and size > _CHEAP

    def _by_bounds(self, vector: Vector, steps: sympy.Expr | int) -> Vector:
        """Return a row vector after a number of steps, with proved bounds for entries."""
        if not steps:
            return vector
        # The proved powers begin from a distribution of fractions.
        if is_numeric(vector.values()) and not any(map(is_negative, vector.values())):
            mass = total(vector.values()) or ONE
            starts: list[tuple[Scalar, Vector]] = [(mass, {i: x / mass for i, x in vector.items()})]
        else:
            starts = [(x, ones([node])) for node, x in vector.items()]
        if len(starts) * len(self.powers.matrix) > in_force().steps:
            raise in_force().refusal("steps", "So many states at several far times are too many")
        after = partial(self.chain.distribution_after, steps=int(steps))
        parts = [(x, after(Powers(self.powers.matrix, start))) for x, start in starts]
        return WeightedSums(
            self.powers.matrix.nodes, lambda w: total(x * dot(w, v) for x, v in parts)
        )

    def _by_series(self, symbol: sympy.Symbol, vector: Vector, steps: sympy.Expr | int) -> Vector:
        """Advance a vector. Over a gap in n, its entries become generating functions."""
        if not is_formula(steps):
            return self.advanced(vector, steps)
        series = partial(generating_function, Powers(self.powers.matrix, vector), variable=symbol)
        return WeightedSums(self.powers.matrix.nodes, series)


class _FromTheStart(Conditional):
    """The same by the plain definition, where the condition never restarts the chain."""

    @cached_property
    def chain(self) -> Chain:
        return self.view.chain

    @cached_property
    def fixed_node(self) -> None:
        return None


class WeightedSums(LazyVector):
    """A vector that is known by its weighted sums."""

    def __init__(self, nodes: NodeSet, sum_of: Callable[[Vector], Scalar]) -> None:
        self.nodes, self.sum_of = nodes, sum_of

    def weighted(self, weights: Vector) -> Scalar:
        """Return the sum of the entries times these weights."""
        return self.sum_of(weights) if weights else ZERO


def _slope_and_offset(time: sympy.Expr | int) -> tuple[sympy.Expr, sympy.Expr]:
    """Return a and b of a time a·n + b, which order times as they are for a large n."""
    offset, term = sympy.S(time).as_coeff_Add()
    return sum(x.as_coeff_Mul()[0] for x in sympy.Add.make_args(term)), offset
