"""A matrix of probabilities or of rates as a model, whose state space needs no exploring."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from exactboard.linalg.arrays import Categorical, Indices, sizes, sum_groups
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector, sum_by_key
from exactboard.markov.continuous import ContinuousChain
from exactboard.markov.state_space import Events, StateSpace, chain_offsets
from exactboard.models.choices import Decisions
from exactboard.models.model import Depth, Exploration, Frontier, Model
from exactboard.models.policy import Follow, Labels
from exactboard.numbers.scalars import ONE, Scalar, total

if TYPE_CHECKING:
    from exactboard.models.chain import Chain
    from exactboard.models.formulas.formula import Formula

Value = TypeVar("Value", bound=Hashable)


@dataclass(frozen=True, kw_only=True)
class MatrixModel(Model):
    """A model that is given as its state space. An MDP names an action for each choice.

    `formula` has the rules that gave the state space, if it was stated by formula. A walk on a
    graph has its `edges`, each with its two ends and its weight.
    """

    space: StateSpace
    actions: Categorical[Hashable] | None = None
    formula: Formula | None = None
    edges: Sequence[tuple[Hashable, Hashable, Scalar]] = ()

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        """Return the whole state space."""
        return Exploration(self.space, decisions=self.decisions)

    def numbers(self, roots: Sequence[Hashable]) -> Sequence[int]:
        return list(map(self.number, roots))

    @cached_property
    def number(self) -> Callable[[Hashable], int]:
        """The function from a state to its number."""
        return numbering(self.states)

    @cached_property
    def decisions(self) -> Decisions | None:
        """Player 1's decision in each unfinished state, if any state has several actions."""
        return decisions_of(self.space, self.actions)

    @property
    def states(self) -> Sequence[Hashable]:
        return self.space.states

    @property
    def has_squares(self) -> bool:
        return self.origin is not None and self.origin.has_own_squares

    def square_of(self, state: Hashable) -> Hashable:
        return self.origin.square_of(state) if self.origin else state

    @property
    def other_values(self) -> Iterable[Scalar]:
        """The lasting rewards, and the probabilities of what is seen."""
        rows = self.emissions.rows.values() if self.emissions else ()
        return [*super().other_values, *(x for row in rows for x in row)]

    @property
    def objective(self) -> Mapping[str, str | None]:
        return self.origin.objective if self.origin else {}


def decisions_of(space: StateSpace, actions: Categorical[Hashable] | None) -> Decisions | None:
    """Return the decisions between named actions, if any state has several."""
    if actions is None or len(actions) <= len(nodes := (~space.finished).nonzero()[0]):
        return None
    return Decisions(
        nodes=nodes,
        rolls=Categorical.constant(None, len(nodes)),
        players=np.ones(len(nodes), int),
        labels=Categorical(nodes, _Labels(space.choice_starts, actions)),
        is_state=np.ones(len(space), bool),
    )


class _Labels(Sequence[Labels]):
    """Each state's labels: its actions' names, or their positions unless each has its own."""

    def __init__(self, starts: Indices, names: Categorical[Hashable]) -> None:
        self.starts, self.names = starts, names

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, state: Any) -> Any:
        names = tuple(self.names[self.starts[state] : self.starts[state + 1]])
        return names if len({*names} - {None}) == len(names) else tuple(range(len(names)))


def matrix_space(
    states: Sequence[Hashable],
    sources: Indices,
    targets: Indices,
    probabilities: Categorical[Scalar],
    events: Categorical[Events],
    labels: Mapping[str, Indices],
) -> StateSpace:
    """Return the state space of a matrix, given its entries in the order of their rows."""
    offsets = chain_offsets(np.bincount(sources, minlength=len(states)))
    # The edges of the graph that users see are labelled with their targets.
    rolls, ends_turn = Categorical(targets, states), np.ones(len(targets), bool)
    return StateSpace(states, *offsets, targets, probabilities, rolls, events, ends_turn, labels)


def numbering(states: Sequence[Hashable]) -> Callable[[Hashable], int]:
    """Return the function from a state to its position."""
    search = states.index
    if isinstance(states, range):
        return search  # A range finds a number by arithmetic.
    return {state: number for number, state in enumerate(states)}.__getitem__


# Continuous time.


@dataclass(frozen=True, kw_only=True)
class ContinuousModel(MatrixModel):
    """A chain in continuous time. Its state space has each rate over its state's total.

    `exit_rates` has those totals, self-loops included. `reward_rates` has what each state earns in
    a unit of time, and the state space's events are what a transition earns.
    """

    time = "continuous"
    time_symbols = ("s", "t")

    exit_rates: Categorical[Scalar] = field()
    reward_rates: Categorical[Events]

    @staticmethod
    def of(rates: MatrixModel, reward_rates: Categorical[Events]) -> ContinuousModel:
        """Return the model of a matrix whose state space has rates in place of probabilities."""
        space, exit_rates = _normalized(rates.space)
        own = {each.name: getattr(rates, each.name) for each in fields(rates)}
        own |= {"space": space, "actions": None, "exit_rates": exit_rates, "counts_visits": False}
        return ContinuousModel(**own, reward_rates=reward_rates)

    def matrix_of(self, chain: Chain) -> SparseMatrix:
        """Return the generator."""
        return ContinuousChain(chain.solutions).generator

    def rewards(
        self, space: StateSpace, weights: Mapping[str, Scalar], by_state: Categorical[Scalar] | None
    ) -> tuple[Categorical[Scalar], Categorical[Scalar] | None]:
        """Return each transition's mean reward, and the part of it that is for the time spent.

        A state's own reward is for each unit of time there.
        """
        rates = self.reward_rates.map(
            lambda events: total(weights[name] * x for name, x in events if name in weights)
        )
        rates = rates if by_state is None else rates.combine(by_state, operator.add)
        stays = rates.combine(self.exit_rates, operator.truediv)[space.sources]
        return space.amounts(weights).combine(stays, operator.add), stays

    def per_unit_time(self, chain: Chain, event: str, per_step: Vector) -> Vector:
        """Return each state's reward rate, plus its step's reward over its holding time."""
        stays, rates = chain.holding_times(chain.nodes - chain.finished), list(self.reward_rates)
        own = ((node, x) for node in stays for name, x in rates[node] if name == event)
        return sum_by_key([*own, *((node, x / stays[node]) for node, x in per_step.items())])

    @property
    def other_values(self) -> Iterable[Scalar]:
        """The exit rates and the reward rates, which include those of the finished states."""
        amounts = (x for events in self.reward_rates.compact.values for _, x in events)
        return [*self.exit_rates.compact.values, *amounts, *super().other_values]


def jump_model(rates: MatrixModel, reward_rates: Categorical[Events]) -> MatrixModel:
    """Return the jump chain, in which a jump earns the mean reward of the stay that it ends."""
    space = rates.space
    # A state that is never left keeps its self-loop, as its only step.
    is_loop = (space.sources == space.targets) & (sizes(space.starts) > 1)[space.sources]
    in_loops = space.events[is_loop].combine(space.probabilities[is_loop], scaled)
    in_loops = _by_state(space, space.sources[is_loop], in_loops, ())
    jumps, exit_rates = _normalized(space.keeping(~is_loop))
    stays = reward_rates.combine(in_loops, operator.add).combine(
        exit_rates, lambda events, rate: scaled(events, 1 / rate)
    )[jumps.sources]
    cause = "A jump earns the mean reward of the stay that it ends"
    averaged = {name: cause for events in stays.compact.values for name, _ in events}
    return replace(
        rates,
        space=replace(jumps, events=jumps.events.combine(stays, operator.add)),
        actions=None,
        averaged_events={**averaged, **rates.averaged_events},
        lasting_events={},
    )


def scaled(events: Events, factor: Scalar) -> Events:
    """Return some events with their amounts multiplied."""
    return tuple((name, amount * factor) for name, amount in events)


def _normalized(rates: StateSpace) -> tuple[StateSpace, Categorical[Scalar]]:
    """Return the space with each rate over its state's total, and the totals: 1 if finished."""
    totals = _by_state(rates, *sum_groups(rates.sources, rates.probabilities), ONE)
    probabilities = rates.probabilities.combine(totals[rates.sources], operator.truediv)
    return replace(rates, probabilities=probabilities), totals


def _by_state(
    space: StateSpace, states: Indices, values: Categorical[Value], default: Value
) -> Categorical[Value]:
    """Return a value for each state, given those of some."""
    codes, table = np.zeros(len(space), np.int32), Categorical.of([default, *values.compact.values])
    codes[states] = table.codes[1:][values.compact.codes]
    return Categorical(codes, table.values)
