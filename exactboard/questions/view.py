"""What an `Analysis` stands on: a compiled model, and the chain that its questions are asked of."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactboard.errors import ExactboardWarning, located
from exactboard.formats.spec import ModelSpec
from exactboard.limits import Limits, in_force
from exactboard.markov.state_space import StateSpace
from exactboard.models.chain import Chain
from exactboard.models.compiled import CompiledModel, Start
from exactboard.models.first_steps import first_steps
from exactboard.models.model import Model
from exactboard.numbers.scalars import Scalar
from exactboard.questions.outcomes import condition
from exactboard.questions.position import equilibrium
from exactboard.questions.structure import FundamentalEntries

if TYPE_CHECKING:
    from exactboard.models.settlement import Settlement

_ENDLESS = "A turn can go on for ever. Once it can't end, each roll counts as a turn."


class Equilibrium(dict[Hashable, Scalar]):
    """A start that is the stationary distribution, and so changes with the rules and the step."""


@dataclass(frozen=True, eq=False)
class ModelView:
    """A model from one start, stepped by turn or by roll, and perhaps conditioned on its ending.

    Each of `conditions` lists squares, on one of which play must end; an empty one allows any
    ending. With `digits`, answers are proved decimals. The chains are built when they are first
    needed, within `limits`.
    """

    spec: ModelSpec
    compiled: CompiledModel
    limits: Limits
    start: Start | None
    by_roll: bool = False
    conditions: tuple[tuple[object, ...], ...] = ()
    digits: int | None = None

    @staticmethod
    def of(spec: ModelSpec) -> ModelView:
        """Check a model, and return it by turn from its own start, with the limits in force."""
        if spec.starts_in_equilibrium:
            view = replace(ModelView.of(spec.without_start()), spec=spec)
            with located("start"):
                return view.starting_at("stationary")
        compiled = spec.compiled()
        policy = compiled.model.policy
        if policy.objective is not None:
            from exactboard.questions.objectives import read_aim

            compiled.aim = read_aim(policy.objective, policy.rule)
        return ModelView(spec, compiled, in_force(), compiled.usual_start)

    @property
    def model(self) -> Model:
        """The checked model, which answers for its family."""
        return self.compiled.model

    def space(self) -> StateSpace:
        """Return the state space that the start leads to, once its choices are settled."""
        return self.compiled.space(tuple(self.start or ()))

    def settlement(self) -> Settlement | None:
        """Return the settled choices of all that the start leads to, if it has any."""
        return self.compiled.own_settlement(tuple(self.start or ()))

    @cached_property
    def unconditioned(self) -> Chain:
        """The chain without the conditions."""
        with self.limits:
            finer = self.compiled.for_conditions if any(self.conditions) else None
            compiled = finer or self.compiled
            chain = Chain.of(compiled, self.start, by_roll=self.by_roll, digits=self.digits)
            notes = self._notes_on(chain)
        for note in notes:
            warnings.warn(note, ExactboardWarning, stacklevel=2)
        return chain

    @cached_property
    def chain(self) -> Chain:
        """The chain that questions are asked of."""
        chain = self.unconditioned
        if not self.conditions:
            return chain
        with self.limits:
            return chain.conditioned(condition(chain, self.conditions))

    @property
    def needs_whole_chain(self) -> bool:
        """Whether even its first steps depend on all the states, or these are all listed."""
        policy = self.model.policy
        plays_best = policy.objective is not None and not any(policy.strategies.values())
        is_listed = bool(self.model.states)
        return (
            is_listed or plays_best or bool(self.conditions) or isinstance(self.start, Equilibrium)
        )

    def up_to(self, steps: int, *, with_squares: bool = True) -> ModelView:
        """Return a view that is the same for so many steps. If the model is small, it is this one.

        A larger model is explored only that far, so the view is good for no other question.
        """
        if self.needs_whole_chain or self.start is None:
            return self
        roots = tuple(self.start)
        with self.limits:
            lacks_squares = with_squares and not self.compiled.has_squares_at_hand(roots)
            if self.is_built and not lacks_squares:
                return self
            for covered, view in self._early.copy().items():
                if covered >= steps:
                    return view
            first = first_steps(
                self.compiled, roots, steps, by_roll=self.by_roll, even_if_small=lacks_squares
            )
        self._early.clear()
        if first is None:
            return self
        view = self._early[first.steps] = replace(self, compiled=first)
        return view

    @cached_property
    def _early(self) -> dict[int, ModelView]:
        """The last view that `up_to` made, under the number of steps that it is right for."""
        return {}

    @cached_property
    def fundamental_entries(self) -> FundamentalEntries:
        """The fundamental matrix, for reading single entries."""
        with self.limits:
            return FundamentalEntries(self.chain)

    @property
    def is_built(self) -> bool:
        """Whether the chain has been built already."""
        return "unconditioned" in vars(self)

    @property
    def notes(self) -> list[str]:
        """What was repaired or assumed in reading the model and in building its chain."""
        with self.limits:
            return [*self.model.notes, *self._notes_on(self.unconditioned)]

    def _notes_on(self, chain: Chain) -> list[str]:
        notes = list(self.compiled.notes(tuple(self.start or ())))
        return [*notes, _ENDLESS] if chain.endless else notes

    def replaced(self, **changes: Any) -> ModelView:
        """Return the view with other fields. If none differs it is this one, with its chains."""
        same = all(getattr(self, name) == value for name, value in changes.items())
        view = self if same else replace(self, **changes)
        is_stale = view.by_roll != self.by_roll and isinstance(view.start, Equilibrium)
        return view.starting_at("stationary") if is_stale and "start" not in changes else view

    def starting_at(self, where: object) -> ModelView:
        """Return the view from a square, a table of them, or the stationary distribution."""
        if isinstance(where, str) and where == "stationary":
            chain = self.replaced(digits=None).unconditioned
            if where not in chain.places:
                shares = equilibrium(chain).items()
                return replace(self, start=Equilibrium({chain.states[i]: x for i, x in shares}))
        return self.replaced(start=self.compiled.start_at(where))

    def has_same_chain(self, other: ModelView) -> bool:
        """Say whether another view has the same model, start, step and conditions."""
        ours, theirs = ((x.compiled, x.start, x.by_roll, x.conditions) for x in (self, other))
        return ours == theirs

    def with_rules(self, rules: Mapping[str, object], limits: Limits | None = None) -> ModelView:
        """Return the same view of the model under other rules, and perhaps other limits."""
        with limits or self.limits:
            fresh = ModelView.of(self.spec.changed(rules))
            usual = "start" in rules or self.start == self.compiled.usual_start
            usual = usual or isinstance(self.start, Equilibrium)
            start = fresh.start if usual else fresh.compiled.start_at(self.start)
            view = replace(fresh, start=start, by_roll=self.by_roll)
            if isinstance(start if "start" in rules else self.start, Equilibrium):
                view = view.starting_at("stationary")
        return replace(view, conditions=self.conditions, digits=self.digits)
