"""Backward induction on the plain model, which values a horizon's objective with no timed states.

With k steps left, V_k(i) is the best of r + Σ p·V_(k−1)(j) over the options of i. It is worked out
in integers, as multiples of a small unit and rounded down. Taking a maximum or a minimum enlarges
no error, so the bounds that result need no choice to be decided. With a unit that every
denominator divides, nothing is rounded.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import sympy

from exactboard.errors import ExactboardError, LimitError
from exactboard.limits import in_force
from exactboard.linalg.arrays import (
    Categorical,
    Mask,
    Objects,
    distinct,
    select_groups,
    sizes,
    sum_in_group,
)
from exactboard.linalg.vectors import is_numeric
from exactboard.models.compiled import Roots, Start
from exactboard.models.horizon import CompiledHorizon, Layers
from exactboard.models.policy import Aim, Labels
from exactboard.numbers.enclosure import answered
from exactboard.numbers.real import Bounds, Real
from exactboard.numbers.scalars import ZERO, Ratio, Scalar, as_ratio, total

# With fewer timed states than this, their chain is quickly built, and then serves every question.
FEW_STATES = 20_000


def induction_for(compiled: CompiledHorizon, roots: Roots, aim: Aim | None) -> Induction | None:
    """Return the induction for an aim, if it saves work and each transition is a whole step."""
    from exactboard.decisions.process import expected_rewards
    from exactboard.models.objective import objective_on

    model, policy = compiled.model, compiled.model.policy
    layers = model.layers_from(roots)
    space, decisions = layers.plain.space, layers.plain.decisions
    if aim is None or aim.by_roll or layers.size < FEW_STATES or not layers.steps:
        return None
    if not space.ends_turn.all() or space.finished[layers.roots].any():
        return None
    maximizes = np.ones(len(space), bool)
    if decisions is not None:
        if aim != compiled.aim or any(policy.strategies.values()):
            return None
        choosing = decisions.players[sizes(space.choice_starts)[decisions.nodes] > 1]
        maximizers = policy.maximizers(distinct(choosing).tolist())
        maximizes[decisions.nodes] = np.isin(decisions.players, maximizers)
    # Two steps from every node show what an ordinary step earns, and what the last one does.
    nodes = np.arange(len(space))
    twice = layers._replace(nodes=[nodes] * 3, roots=nodes, steps=2).unrolled().space
    try:
        objective = objective_on(compiled, aim, twice, np.ones(len(twice), bool))
    except LimitError:
        raise
    except ExactboardError:
        return None  # The fault may lie in a state where play is never cut off.
    stops = (twice.finished[twice.targets] | objective.stops)[: len(space.targets)]
    factors = Categorical(stops.astype(int), [objective.factor, ZERO])
    weights = space.probabilities.combine(factors, lambda p, x: p * x)
    rewards = expected_rewards(twice, objective.rewards).compact
    if np.any(objective.dead_ends) or not is_numeric([*weights.values, *rewards.values]):
        return None
    return Induction(layers, maximizes, weights.map(as_ratio), rewards.map(as_ratio))


@dataclass(frozen=True, eq=False)
class Induction:
    """The values of an objective on some layers.

    `weights` has each transition's discounted probability, or 0 if the objective stops there.
    `rewards` has each choice's in an ordinary step, and then each one's in the last step.
    """

    layers: Layers
    maximizes: Mask
    weights: Categorical[Ratio]
    rewards: Categorical[Ratio]

    @property
    def labels(self) -> Labels | None:
        """The options of the first root, if it has a decision."""
        own = self.layers.plain.decisions
        found = own.labels[own.nodes == self.layers.roots[0]] if own else ()
        return next(iter(found), None)

    def value(self, start: Start, digits: int | None) -> sympy.Expr:
        """Return the objective's value from a distribution on the roots."""
        values = self._numbers(lambda unit: self._swept(unit)[0][self.layers.roots], digits)
        return answered(total(values(k) * p for k, p in enumerate(start.values())), digits)

    def options(self, digits: int | None) -> list[sympy.Expr]:
        """Return the value after each option of the one root."""
        values = self._numbers(lambda unit: self._swept(unit)[1], digits)
        return [answered(values(k), digits) for k in range(len(self.labels or ()))]

    def _numbers(
        self, sweep: Callable[[int], Objects], digits: int | None
    ) -> Callable[[int], Scalar]:
        """Return the function from a place in a sweep's result to its fraction or its real."""
        swept, space = cache(sweep), self.layers.plain.space
        error = len(self.layers.nodes) * (int(sizes(space.transition_starts).max()) + 1)

        def exact(place: int) -> Ratio:
            unit = self._exact_unit()
            return Ratio(swept(unit)[place], unit)

        def bounds(place: int, digits: int) -> Bounds:
            unit = error << 10 * digits // 3 + 20
            return Ratio(swept(unit)[place], unit), Ratio(swept(unit)[place] + error, unit)

        if not digits:
            return exact
        return lambda k: Real(partial(bounds, k), partial(exact, k))  # type: ignore[return-value]

    def _exact_unit(self) -> int:
        step, last = (math.lcm(*(int(x.q) for x in y.values)) for y in (self.weights, self.rewards))
        steps = len(self.layers.nodes) - 1
        if steps * math.log10(step) > (limits := in_force()).digits:
            raise limits.refusal("digits", "The fraction is too long; ask for it under approximate")
        return int(step**steps * last)

    def _swept(self, unit: int) -> tuple[Objects, Objects]:
        """Return `unit` times the first layer's values, by node and by choice, rounded down."""
        space, layers = self.layers.plain.space, self.layers.nodes[:-1]
        rewards = self.rewards.array(lambda x: int((x * unit).floor()), object)
        numerators = self.weights.array(lambda x: int(x.p), object)
        denominators = self.weights.array(lambda x: int(x.q), object)
        values, finished, known = np.zeros(len(space), object), space.finished, None
        for elapsed in reversed(range(len(layers))):
            if layers[elapsed] is not known:
                known = layers[elapsed]
                nodes = known[~finished[known]]
                firsts, choices = select_groups(space.choice_starts, nodes)
                starts, own = select_groups(space.transition_starts, choices)
                targets, above, below = space.targets[own], numerators[own], denominators[own]
            is_last = elapsed == self.layers.steps - 1
            options = rewards[choices + is_last * len(rewards) // 2]
            options += sum_in_group(starts, values[targets] * above // below)
            if len(nodes):
                best = (x.reduceat(options, firsts[:-1]) for x in (np.maximum, np.minimum))
                values[nodes] = np.where(self.maximizes[nodes], *best)
        return values, options
