"""What every kind of model has in common: it yields a state space.

A kind of model is a subclass of `Model` with an `explore`. The other members have defaults.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from exactboard.linalg.arrays import Categorical, Indices
from exactboard.markov.state_space import Events, StateSpace
from exactboard.models.choices import Decisions
from exactboard.models.policy import Aim, Follow, Function, Policy
from exactboard.numbers.scalars import Scalar
from exactboard.results.layout import Layout

if TYPE_CHECKING:
    from exactboard.linalg.matrix import SparseMatrix
    from exactboard.linalg.vectors import Vector
    from exactboard.models.chain import Chain
    from exactboard.models.dice.distribution import Distribution
    from exactboard.models.emissions import Emissions
    from exactboard.models.origin import Origin


class Depth(NamedTuple):
    """How far a breadth-first search must go before it may pause.

    It visits every node that is fewer than `levels` transitions from a root, and does at least so
    much `work`, whose unit is the finding of one plain transition.
    """

    levels: int
    work: int


class Frontier(NamedTuple):
    """Where a search paused, after so many whole `levels` and so much `work`.

    `nodes` are unfinished, but have no choices yet. `search` is whatever the model needs to go on.
    """

    nodes: Indices
    levels: int
    work: int
    search: object = None


class Exploration(NamedTuple):
    """A state space, with any decisions in it. It is whole unless it has a `frontier`.

    `valued` names the symbols that were met and given values.
    """

    space: StateSpace
    valued: frozenset[str] = frozenset()
    decisions: Decisions | None = None
    frontier: Frontier | None = None

    def reaches(self, depth: Depth | None) -> bool:
        """Say whether it goes to a depth, where None stands for the end."""
        if self.frontier is None or depth is None:
            return self.frontier is None
        return self.frontier.levels >= depth.levels and self.frontier.work >= depth.work


class Board(NamedTuple):
    """The shape of a board, whose `jumps` lead from square to square.

    A ring has the squares 0 to `size` − 1. A track has 1 to `size`, with 0 off the board.
    """

    size: int
    is_ring: bool
    jumps: Mapping[int, int]


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A checked model: whatever yields a state space, with the names that questions use for it.

    Attributes:
        name: The title of reports and pictures.
        start: A square, or a table of squares and probabilities. None if the user must say.
        layout: The squares, by which answers are keyed. None if only exploring finds them.
        parts: Keys for some of a square's states, such as "in jail", each with its test.
        events: Events that are known even where they never happen.
        averaged_events: Events of which only the mean amounts are known, each with the cause.
        lasting_events: By node, what a finished state goes on earning in each unit of time.
        counts_visits: Whether a state earns at each time there, from 0, and not on arrival.
        values: Values for symbols.
        goal: The endings that win. None if it wasn't said.
        notes: What was repaired or assumed in reading the model.
        policy: The rules that settle its choices.
        origin: If it was read from an export, what that records of its model.
        exit_rates: In continuous time, each state's total rate, self-loops included.
        emissions: If its states are hidden, what is seen of each.
    """

    # Questions and actions have one implementation for each kind of time.
    time: ClassVar[Literal["discrete", "continuous"]] = "discrete"
    # The symbols for times that questions may use, besides n for a number of steps.
    time_symbols: ClassVar[tuple[str, ...]] = ()
    # False for an infinite chain, or one for a general N, which has an analysis of its own.
    has_matrix: ClassVar[bool] = True
    # Whether it is a Python function, whose endings hold what it returns.
    is_program: ClassVar[bool] = False

    name: str
    start: object
    layout: Layout | None = None
    parts: Mapping[str, Callable[[Hashable], bool]] = field(default_factory=dict)
    events: tuple[str, ...] = ()
    averaged_events: Mapping[str, str] = field(default_factory=dict)
    lasting_events: Mapping[int, Events] = field(default_factory=dict)
    counts_visits: bool = False
    values: Mapping[str, Scalar] = field(default_factory=dict)
    goal: tuple[object, ...] | None = None
    notes: tuple[str, ...] = ()
    policy: Policy = field(default_factory=Policy)
    origin: Origin | None = None
    exit_rates: Categorical[Scalar] | None = None
    emissions: Emissions | None = None

    # The state space.

    @abstractmethod
    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        """Return the state space that some states lead to.

        The other arguments only save work, and a model may ignore them.

        Args:
            roots: The states to start from.
            follow: Where this picks an option of a choice, the others needn't be explored.
            depth: The search may pause at this depth, and leave a frontier.
            resumed: The frontier of the last search from the same roots, to go on from.
        """

    def numbers(self, roots: Sequence[Hashable]) -> Sequence[int]:
        """Return the roots' numbers in the state space that they lead to."""
        return range(len(roots))

    @property
    def own_roots(self) -> tuple[Hashable, ...]:
        """The states that lead to all of its squares and events, whatever the rule `start` says."""
        return ()

    @property
    def states(self) -> Sequence[Hashable]:
        """Its states, if it lists them. They then all count, whether play reaches them or not."""
        return ()

    @property
    def can_end(self) -> bool:
        """False if it is known without exploring that no state is finished."""
        return True

    # States and squares.

    @property
    def has_squares(self) -> bool:
        """Whether a state may stand on a square of another name."""
        return False

    def square_of(self, state: Hashable) -> Hashable:
        """Return the key that answers give a state."""
        return state

    def squares_of(self, states: Sequence[Hashable]) -> Sequence[Hashable]:
        """Return each state's square."""
        return list(map(self.square_of, states)) if self.has_squares else states

    def as_state(self, key: Hashable) -> Hashable:
        """Return the state that a user spells so, or refuse what can be none."""
        return key

    def as_square(self, key: object) -> object:
        """Return the square that a user's key stands for, where values have several spellings."""
        return key

    def as_seen(self, state: Hashable) -> Hashable:
        """Return a state as a strategy's function is given it."""
        return state

    def for_conditions(self) -> Model:
        """Return the same model with states that tell its endings apart, as `given` needs."""
        return self

    def declares(self, key: Hashable) -> bool:
        """Say whether a key is a square, if that needs no exploring. It may refuse what is none."""
        return False

    # Rewards.

    def rewards(
        self, space: StateSpace, weights: Mapping[str, Scalar], by_state: Categorical[Scalar] | None
    ) -> tuple[Categorical[Scalar], Categorical[Scalar] | None]:
        """Return each transition's mean reward, and the part of it that is for the time spent.

        Events have `weights`. A state's own reward is for a roll that ends there, or if the model
        `counts_visits`, for a step from there.
        """
        amounts = space.amounts(weights)
        if by_state is None:
            return amounts, None
        if self.counts_visits:
            return by_state[space.sources].combine(amounts, operator.add), None
        # The code 0 stands for no reward.
        codes = np.where(space.has_roll, by_state.codes[space.targets], 0)
        return Categorical(codes, by_state.values).combine(amounts, operator.add), None

    def payoffs(self, aim: Aim, space: StateSpace) -> Categorical[Scalar] | None:
        """Return the rewards whose total is an objective, if it is one of the model's own."""
        return None

    def per_unit_time(self, chain: Chain, event: str, per_step: Vector) -> Vector:
        """Return an event's mean amount in a unit of time, given that of each node's step."""
        return per_step

    def matrix_of(self, chain: Chain) -> SparseMatrix:
        """Return the matrix that users see: of the probabilities of whole steps, or a generator."""
        return chain.step_matrix

    @property
    def other_values(self) -> Iterable[Scalar]:
        """The numbers and formulas that the model has besides those in its state space."""
        return [x for events in self.lasting_events.values() for _, x in events]

    # Rules.

    @property
    def objective(self) -> Mapping[str, str | None]:
        """Its own `maximize` or `minimize`, which the user's rules may replace."""
        return {}

    @property
    def strategies(self) -> Mapping[str, Function]:
        """The functions that the rule `strategy` may name."""
        return {}

    def variants(self) -> list[dict[str, object]]:
        """Return the changes to the rules that the model itself lists as variants."""
        return []

    def disputed_rules(self) -> Mapping[str, Sequence[object]]:
        """Return the rules that people differ on, each with its common values."""
        return {}

    # What only some kinds of model have.

    @property
    def has_dice(self) -> bool:
        """Whether its steps are turns of rolls. If not, chance picks the next state directly."""
        return False

    @property
    def dice(self) -> Distribution | None:
        """The dice, if every roll is of the same ones."""
        return None

    @property
    def board(self) -> Board | None:
        """The board, if there is one."""
        return None

    @property
    def players_interact(self) -> bool:
        """Whether the players of a race can get in each other's way."""
        return False

    def require(self, question: str) -> None:
        """Refuse a question that needs what the model lost when it was exported."""
        if self.origin:
            self.origin.require(question)
