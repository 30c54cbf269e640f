"""A model's choices, settled by its fixed strategies and by best play."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from exactboard.decisions.best_play import BestPlay, Objective
from exactboard.errors import located
from exactboard.linalg.arrays import Indices, Mask, distinct, select_groups, sizes
from exactboard.linalg.graph import Digraph
from exactboard.markov.state_space import StateSpace
from exactboard.models.chance import Watcher, without_chance
from exactboard.models.choices import Decisions, with_choices
from exactboard.models.game import Choice
from exactboard.models.objective import objective_on
from exactboard.models.policy import RANDOM, Policy
from exactboard.numbers.scalars import ONE, Scalar, require_no_symbols, symbols_in

if TYPE_CHECKING:
    from exactboard.models.compiled import CompiledModel


class Settlement:
    """The decisions of an `undecided` space under a policy. Nothing is solved until it is needed.

    `fixed` is the space in which only the `free` decisions are left. If only some `roots` matter,
    it has no choices where the strategies never lead from them.
    """

    def __init__(
        self,
        compiled: CompiledModel,
        undecided: StateSpace,
        decisions: Decisions,
        policy: Policy,
        roots: Indices | None = None,
    ) -> None:
        self.compiled, self.undecided, self.decisions = compiled, undecided, decisions
        self.policy, self.roots = policy, roots
        players = distinct(decisions.players).tolist()
        strategies = [policy.strategy_of(player) for player in players]
        own = np.searchsorted(players, decisions.players)
        self.free: Mask = np.array([each is None for each in strategies], bool)[own]
        self.random: Mask = np.array([each == RANDOM for each in strategies], bool)[own]

    @cached_property
    def fixed(self) -> StateSpace:
        """The space once the players who have strategies follow them."""
        space, nodes = self.undecided, self.decisions.nodes
        if self.free.all():
            return space
        kept, mixed = np.ones(space.choice_starts[-1], bool), np.zeros(len(space), bool)
        mixed[nodes[self.random]] = True
        # Exploring may have followed a strategy already, and left one option.
        follows = ~self.free & ~self.random & (sizes(space.choice_starts)[nodes] > 1)
        kept[select_groups(space.choice_starts, nodes[follows])[1]] = False
        kept[space.choice_starts[nodes[follows]] + self.followed(follows.nonzero()[0])] = True
        space = with_choices(space, kept, mixed)
        if self.roots is None:
            return space
        reached = Digraph(space.starts, space.targets).reachable_from(self.roots)
        return space if reached.all() else space.keeping(reached[space.sources])

    def followed(self, decisions: Indices) -> Indices:
        """Return the position of the option that a strategy's function takes at each decision."""
        own = self.decisions
        states = map(self.undecided.states.__getitem__, own.nodes[decisions].tolist())
        seen = list(map(self.compiled.model.as_seen, states))
        columns = own.players[decisions].tolist(), seen, own.rolls[decisions]

        def work(checked: Watcher) -> Indices:
            followed = checked("strategy", self.policy.followed)
            return np.fromiter(map(followed, *columns, own.labels[decisions]), np.intp)

        return without_chance(work, [self.policy])

    @property
    def is_open(self) -> bool:
        """Whether any choice is left for best play to settle."""
        return bool((sizes(self.fixed.choice_starts) > 1).any())

    @cached_property
    def maximizes(self) -> Mask:
        """Which nodes belong to a player who wants the objective large."""
        nodes, players = self.decisions.nodes, self.decisions.players
        choosing = distinct(players[sizes(self.fixed.choice_starts)[nodes] > 1]).tolist()
        maximizes = np.zeros(len(self.fixed), bool)
        maximizes[nodes] = np.isin(players, self.policy.maximizers(choosing))
        return maximizes

    @cached_property
    def objective(self) -> Objective:
        """The objective, on the transitions of `fixed`."""
        aim = self.compiled.aim
        assert aim is not None
        with located(self.policy.rule):
            return objective_on(self.compiled, aim, self.fixed, self.decisions.is_state)

    @cached_property
    def play(self) -> BestPlay:
        """Best play in `fixed`."""
        maximizes, objective = self.maximizes, self.objective
        numbers = *self.fixed.probabilities.compact.values, *objective.rewards.compact.values
        require_no_symbols(symbols_in([*numbers, objective.factor]), "Best play")
        with located(self.policy.rule):
            return BestPlay(self.fixed, maximizes, objective)

    @cached_property
    def settled(self) -> StateSpace:
        """The space with one choice at each node that isn't finished."""
        if not self.is_open:
            return self.fixed
        return with_choices(self.fixed, self.play.chosen, np.zeros(len(self.fixed), bool))

    def notes(self, roots: Sequence[int]) -> list[str]:
        """Return what a user should know about play from these nodes."""
        if not (self.is_open and self.play.must_finish):
            return []
        choices = select_groups(self.fixed.choice_starts, np.array(roots, int))[1]
        if not (self.play.infinite & self.play.chosen)[choices].any():
            return []
        return [
            f"Whoever minimises {self.policy.objective} can't make sure that play gets to its end, "
            "so the objective is oo."
        ]

    def decisions_at(self, state: Hashable) -> dict[Hashable, int]:
        """Return a state's first decision after each roll, and under None the one before it."""
        space, decisions = self.undecided, self.decisions
        nodes, found = [self.node_of(state)], dict[Hashable, int]()
        for node in nodes:
            index = int(decisions.nodes.searchsorted(node))
            if decisions.nodes[index : index + 1].tolist() == [node]:
                found.setdefault(decisions.rolls.values[decisions.rolls.codes[index]], index)
            targets = space.targets[space.starts[node] : space.starts[node + 1]]
            nodes += targets[~decisions.is_state[targets]].tolist()
        return found

    def options(self, decision: int) -> Indices:
        """Return the choices in `fixed` that are a free decision's options."""
        node = self.decisions.nodes[decision]
        return np.arange(*self.fixed.choice_starts[node : node + 2])

    def taken(self, decision: int, choice: Choice) -> list[tuple[object, Scalar]]:
        """Return the options that are taken at a decision and any inside it, with probabilities."""
        space, options = self.undecided, list(choice.options.values())
        first, last = space.choice_starts[self.decisions.nodes[decision] :][:2]
        if self.random[decision] or len(options) == 1:
            positions = list(range(len(options)))
        elif self.free[decision]:
            positions = [int(self.play.chosen[self.options(decision)].argmax())]
        else:
            positions = self.followed(np.array([decision])).tolist()
        taken = []
        for position in positions:
            found = [(option := options[position], ONE)]
            if isinstance(option, Choice):
                node = space.targets[space.transition_starts[min(first + position, last - 1)]]
                found = self.taken(int(self.decisions.nodes.searchsorted(node)), option)
            taken += [(each, share / len(positions)) for each, share in found]
        return taken

    def node_of(self, state: Hashable) -> int:
        """Return a state's node, or −1."""
        return 0 if state == self.undecided.states[0] else self._numbers.get(state, -1)

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        (nodes,) = self.decisions.is_state.nonzero()
        states = self.undecided.states
        return {states[node]: node for node in nodes.tolist()}
