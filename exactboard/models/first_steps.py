"""A model cut off after its first steps, for questions that look no further.

What happens in n steps depends only on the transitions of the states that play can leave in them.
So those are explored, and every other state that they lead to is made to stay put. The chain that
results has the same distribution of paths as the whole one, up to step n, even if that is infinite.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from exactboard.errors import LimitError, note, quoted
from exactboard.linalg.arrays import Categorical, Indices, Mask, distinct, select_groups
from exactboard.markov.state_space import StateSpace
from exactboard.models.choices import Decisions, with_nodes
from exactboard.models.compiled import CompiledModel, Roots
from exactboard.models.model import Depth, Exploration, Frontier
from exactboard.models.names import in_order
from exactboard.numbers.scalars import ONE, Scalar
from exactboard.results.layout import Layout, Places


def first_steps(
    whole: CompiledModel, roots: Roots, steps: int, *, by_roll: bool, even_if_small: bool = False
) -> FirstSteps | None:
    """Return a model that is right for so many steps or more, or None if the whole one should do.

    That is where best play must look further, or where the search comes to its end or has already,
    unless a model is wanted `even_if_small`.
    """
    if whole.known_settlement(roots) and not even_if_small:
        return None
    found = whole.explored(roots, Depth(0, 0)) if even_if_small else whole.glance(roots)
    if found.frontier and found.frontier.levels < steps:
        found = _further(whole, roots, found.frontier, steps - found.frontier.levels)
    while True:
        if found.frontier is None and not even_if_small:
            return None
        # A few more steps cost little, and save a new chain for each of a series of questions.
        inner, covered = _left_within(found, len(roots), 2 * steps, by_roll=by_roll)
        if covered >= steps or found.frontier is None:
            break
        found = _further(whole, roots, found.frontier, steps - covered)
    first = FirstSteps(whole, roots, found, inner, covered)
    settlement = first.settlement(roots)
    needs_best_play = settlement and settlement.is_open and whole.model.policy.objective is not None
    return None if needs_best_play else first


def first_states(whole: CompiledModel, roots: Roots, count: int) -> FirstSteps:
    """Return a model that is cut off after so many of the states nearest some roots."""
    found = whole.glance(roots)
    while found.frontier and found.frontier.nodes.min() < count:
        found = whole.explored(roots, Depth(0, 2 * found.frontier.work + 1))
    return FirstSteps(
        whole, roots, found, np.arange(min(max(count, len(roots)), _visited(found))), 0
    )


def _visited(found: Exploration) -> int:
    return int(found.frontier.nodes.min()) if found.frontier else len(found.space)


class FirstSteps(CompiledModel):
    """A model from some `roots`, in which only the first `steps` are those of the `whole` one.

    `found` is all that has been explored, which may be far more than those steps need.
    """

    def __init__(
        self, whole: CompiledModel, roots: Roots, found: Exploration, inner: Indices, steps: int
    ) -> None:
        super().__init__(whole.model)
        self.whole, self.roots, self.found, self.steps = whole, roots, found, steps
        self.usual, self._inner = _cut(found, len(roots), inner), len(inner)

    @cached_property
    def outside(self) -> frozenset[Hashable]:
        """The unfinished states that were cut off, in which play stays put."""
        space = self.usual.space
        rim = (~space.finished).nonzero()[0]
        return frozenset(space.states[node] for node in rim[rim >= self._inner].tolist())

    def explored(self, roots: Roots, depth: Depth | None = None) -> Exploration:
        """Return the state space that was cut off."""
        assert roots == self.roots
        return self.usual

    @property
    def other_values(self) -> Iterable[Scalar]:
        """Those of the whole model, as far as it has been explored."""
        space = self.found.space
        amounts = (x for events in space.events.compact.values for _, x in events)
        return [*space.probabilities.compact.values, *amounts, *self.whole.other_values]

    def places(
        self,
        layout: Layout,
        nodes: Mapping[Hashable, Collection[int]],
        parts: Mapping[str, Collection[int]],
    ) -> Places:
        """Return places that also know the squares beyond these steps."""
        if self.model.layout:
            return Places(layout, nodes, parts)
        return _EarlyPlaces(layout, nodes, parts, self)

    @cached_property
    def met(self) -> Places:
        """The squares that have been met so far, without their nodes."""
        states = [*self.found.space.states, *self.whole.glance(self.roots).space.states]
        return Places(Layout(self.model.squares_of(states)), {}, {})

    def require_square(self, key: Hashable) -> None:
        """Refuse a key that the whole model shows to be no square."""
        if key in self.met or self.model.declares(key):
            return
        if self._all_squares is None:
            note(
                f"Play can't be on {quoted(key)} so soon, and the game has too many states to "
                "tell whether that is a square at all. Check its spelling."
            )
        else:
            self._all_squares.squares_of(key)

    @cached_property
    def _all_squares(self) -> Layout | None:
        try:
            states = [*self.whole.usual.space.states, *self.whole.explored(self.roots).space.states]
        except LimitError:
            return None
        return Layout(in_order(self.model.squares_of(states)))


@dataclass(frozen=True)
class _EarlyPlaces(Places):
    """The places of the first steps. A square that lies further on has no nodes."""

    first: FirstSteps

    def __contains__(self, key: object) -> bool:
        return key in self._near or key in self.first.met

    def select(self, *keys: object) -> frozenset[int]:
        near = []
        for key in keys:
            if key in self._near:
                near.append(key)
            else:
                self.first.require_square(key)
        return self._near.select(*near)

    @cached_property
    def _near(self) -> Places:
        return Places(self.layout, self.nodes, self.parts)


def _further(whole: CompiledModel, roots: Roots, frontier: Frontier, steps: int) -> Exploration:
    """Explore at least as far as more steps go, each of which takes one transition or more."""
    # Growing by a half each time bounds the cost of many rounds.
    return whole.explored(roots, Depth(frontier.levels + steps, frontier.work * 3 // 2))


def _left_within(
    found: Exploration, roots: int, most: int, *, by_roll: bool
) -> tuple[Indices, int]:
    """Return the nodes that play can leave in n steps, and n: `most`, or what has been explored."""
    space, waiting = found.space, set(_waiting(found).tolist())
    starts, targets = space.starts.tolist(), space.targets.tolist()
    ends_step = (space.has_roll if by_roll else space.ends_turn).tolist()
    inner: list[int] = []
    layer, seen = list(range(roots)), set(range(roots))
    for steps in range(most):
        arrivals = set()
        for node in layer:  # It grows by the nodes that this step passes through.
            for k in range(starts[node], starts[node + 1]):
                if ends_step[k]:
                    arrivals.add(targets[k])
                elif targets[k] not in seen:
                    seen.add(targets[k])
                    layer.append(targets[k])
        if not waiting.isdisjoint(layer):
            return np.array(sorted(inner), int), steps
        inner += layer
        if not (layer := list(arrivals - seen)):
            break
        seen.update(layer)
    return np.array(sorted(inner), int), most


def _waiting(found: Exploration) -> Indices:
    return found.frontier.nodes if found.frontier else np.zeros(0, int)


def _cut(found: Exploration, roots: int, inner: Indices) -> Exploration:
    """Return the inner nodes, and then the others that they lead to, which are never left."""
    space, finished = found.space, found.space.finished
    finished[_waiting(found)] = False
    reached = distinct(
        np.append(np.arange(roots), space.targets[select_groups(space.starts, inner)[1]])
    )
    rim = np.setdiff1d(reached, inner)
    nodes = np.concatenate([inner, rim])
    numbers = np.full(len(space), -1, np.int32)
    numbers[nodes] = np.arange(len(nodes))
    cut = _with_loops(with_nodes(space, inner), rim, ~finished[rim])
    states = list(map(space.states.__getitem__, nodes.tolist()))
    cut = replace(cut, states=states, targets=numbers[cut.targets])
    own = found.decisions
    if own is None or not (kept := np.isin(own.nodes, inner)).any():
        return Exploration(cut, found.valued)
    columns = numbers[own.nodes[kept]], own.rolls[kept], own.players[kept], own.labels[kept]
    return Exploration(cut, found.valued, Decisions(*columns, own.is_state[nodes]))


def _with_loops(space: StateSpace, added: Indices, unfinished: Mask) -> StateSpace:
    """Return the arrays with more nodes, in each of which play has finished or stays put."""
    loops = added[unfinished]
    count, choices, transitions = len(loops), space.choice_starts, space.transition_starts
    return replace(
        space,
        choice_starts=np.append(choices, choices[-1] + unfinished.cumsum()),
        transition_starts=np.append(transitions, transitions[-1] + 1 + np.arange(count)),
        targets=np.append(space.targets, loops),
        probabilities=space.probabilities.concatenate(Categorical.constant(ONE, count)),
        rolls=space.rolls.concatenate(Categorical.constant(None, count)),
        events=space.events.concatenate(Categorical.constant((), count)),
        ends_turn=np.append(space.ends_turn, np.ones(count, bool)),
    )
