"""A program as a model."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import numpy as np

from exactboard.errors import ExactboardError, UnknownKeyError, quoted, suggestion
from exactboard.linalg.arrays import Categorical
from exactboard.linalg.graph import Digraph
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import StateSpace
from exactboard.models.chance import real_draws_noticed
from exactboard.models.choices import Decisions, with_nodes
from exactboard.models.model import Depth, Exploration, Frontier, Model
from exactboard.models.policy import Aim, Follow
from exactboard.models.programs.endings import (
    FIRST,
    Counted,
    Ending,
    Path,
    first_part,
    leaves,
    plain,
)
from exactboard.models.programs.labels import Labels, Seen, State
from exactboard.models.programs.machine import Machine
from exactboard.models.programs.objectives import payoffs
from exactboard.models.programs.playing import Original
from exactboard.models.programs.program import Program
from exactboard.models.programs.results import Held
from exactboard.models.programs.running.signals import Refusal
from exactboard.models.programs.search import Root, Search
from exactboard.numbers.scalars import ONE, Scalar, substituted, symbols_in

_REAL_DRAW = (
    "A library that the program calls draws at random, which can't be followed. "
    "Draw with random's own functions."
)
_OF_ROLLS = "by_roll", "dice", "rolls_per_turn", "sequence", "always", "shortest_wins"


@dataclass(eq=False)
class _Latest:
    """What the latest search has found."""

    states: Mapping[Hashable, State] = field(default_factory=dict)
    labels: Labels | None = None
    is_whole: bool = False


@dataclass(frozen=True, kw_only=True)
class ProgramModel(Model):
    """A program with its arguments, as it was when it was analysed.

    Attributes:
        arguments: Its parameters' values.
        original: A copy that runs the function's own code, for simulations.
        machine: The copy that is searched.
        roots: The states of the first pass, by name.
        valued: The symbols that were given values before that pass.
        held: Which of the returned counts the states must hold.
        is_finer: Whether it holds more than the model that it shares its machine with.
    """

    is_program = True

    arguments: Mapping[str, object]
    original: Original
    machine: Machine
    roots: Mapping[Hashable, Root]
    valued: frozenset[str]
    held: Held = frozenset()
    is_finer: bool = False
    latest: _Latest = field(default_factory=_Latest)

    @staticmethod
    def of(
        program: Program,
        arguments: Mapping[str, object],
        name: str,
        values: Mapping[str, Scalar],
        valued: frozenset[str],
        held: Held,
    ) -> ProgramModel:
        """Copy a program as it is now, and run it up to its first pass."""
        own = inspect.signature(program.function).parameters.items()
        parameters = {name: x.default for name, x in own if x.default is not x.empty}
        machine = Machine(program.function, arguments, program.sources)
        with real_draws_noticed(machine.place.refusal(_REAL_DRAW)):
            ways = machine.starts()
        if any(type(key) is not Ending and not key[-1][0].is_pass for key, *_ in ways):
            chances = {machine.beginning(): ONE}
        else:
            chances = sum_by_key((key, ONE * weight / total) for key, _, weight, total in ways)
        valued |= symbols_in(chances.values()).keys()
        chances = {key: y for key, x in chances.items() if (y := substituted(x, values))}
        names = ["start"] if len(chances) == 1 else [f"start {k + 1}" for k in range(len(chances))]
        return ProgramModel(
            name=name,
            start=dict(zip(names, chances.values(), strict=True)),
            values=values,
            arguments=parameters | dict(arguments),
            original=Original(program.function, arguments),
            machine=machine,
            roots={x: Root(x, key) for x, key in zip(names, chances, strict=True)},
            valued=valued,
            held=held,
        )

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        if tuple(roots) != self.own_roots:
            return _from(self.explore(self.own_roots, follow), roots)
        search = resumed.search if resumed and isinstance(resumed.search, Search) else None
        search = search or Search(
            self.machine, [*self.roots.values()], self.values, follow, self.held
        )
        details, refusal = self.machine.runner.details, self.machine.place.refusal(_REAL_DRAW)
        kept = details.for_a_while() if self.is_finer else nullcontext()
        with self.machine.lock, real_draws_noticed(refusal), kept:
            found = search.run(depth)
            self.latest.states = {state: state for state in found.space.states}  # type: ignore[misc]
            self.latest.labels, self.latest.is_whole = search.labels, found.frontier is None
        return found._replace(valued=found.valued | self.valued)

    @property
    def own_roots(self) -> tuple[Hashable, ...]:
        return tuple(self.roots)

    @property
    def symbols(self) -> set[str]:
        """The symbols among its arguments."""
        return {
            str(x) for each in self.arguments.values() for x in getattr(each, "free_symbols", ())
        }

    @property
    def has_choices(self) -> bool:
        """Whether a search has met a choice."""
        return self.machine.runner.has_chosen

    @property
    def has_squares(self) -> bool:
        return True

    def state_called(self, name: Hashable) -> State:
        """Return a state that has been found, by its name."""
        if isinstance(name, State):
            return name
        if name not in self.latest.states:
            advice = suggestion(name, self.latest.states)
            raise UnknownKeyError(f"There is no state {quoted(name)}. {advice}")
        return self.latest.states[name]

    def square_of(self, state: Hashable) -> Hashable:
        square: Hashable = self.state_called(state).square
        return square

    def as_square(self, key: object) -> object:
        try:
            return "None" if key is None else plain(key)
        except Refusal:
            return key

    def as_seen(self, state: Hashable) -> Hashable:
        if isinstance(state, Seen):
            return state
        return Seen(str(state), self.machine, self.state_called(state).key)

    def for_conditions(self) -> ProgramModel:
        if not self.latest.is_whole:
            self.explore(
                self.own_roots, self.policy.followed if self.policy.has_functions else None
            )
        results = (x.returned.value for x in self.latest.states.values() if x.returned)
        if not any(type(x) is Counted for each in results for _, x in leaves(first_part(each))):
            return self
        return self.holding([FIRST])

    def holding(self, parts: Iterable[Path | None]) -> ProgramModel:
        """Return the same program, with states that hold the counts in some parts of its result."""
        return replace(self, held=self.held.union(parts), is_finer=True, latest=_Latest())

    def disputed_rules(self) -> Mapping[str, Sequence[object]]:
        return {name: (False, True) for name, x in self.arguments.items() if type(x) is bool}

    def payoffs(self, aim: Aim, space: StateSpace) -> Categorical[Scalar] | None:
        return payoffs(aim, space)

    def require(self, question: str) -> None:
        if question in _OF_ROLLS:
            raise ExactboardError(
                f"{question} needs rolls, and a program's steps are the passes of its loop. "
                "Count its rolls in a variable, and return that."
            )


def _from(whole: Exploration, roots: Sequence[Hashable]) -> Exploration:
    """Return what some of a search's states lead to, with those first."""
    space = whole.space
    first = np.array([space.states.index(root) for root in roots])
    reached = Digraph(space.starts, space.targets).reachable_from(first)
    reached[first] = False
    nodes = np.concatenate([first, reached.nonzero()[0]])
    numbers = np.full(len(space), -1, np.int32)
    numbers[nodes] = np.arange(len(nodes))
    part = with_nodes(space, nodes)
    part = replace(part, targets=numbers[part.targets])
    own = whole.decisions
    if own is None or not len(kept := (numbers[own.nodes] >= 0).nonzero()[0]):
        return Exploration(part, whole.valued)
    kept = kept[numbers[own.nodes[kept]].argsort()]
    rolls: Categorical[Hashable] = own.rolls[kept]
    columns = numbers[own.nodes[kept]], rolls, own.players[kept], own.labels[kept]
    return Exploration(part, whole.valued, Decisions(*columns, own.is_state[nodes]))
