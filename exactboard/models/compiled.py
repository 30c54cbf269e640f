"""A checked model with its state space, which all its views share."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

from exactboard.errors import ExactboardError, LimitError, UnknownKeyError, listed, located, quoted
from exactboard.limits import in_force
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import StateSpace
from exactboard.models.choices import chain_from
from exactboard.models.dice.distribution import checked_chances
from exactboard.models.model import Depth, Exploration, Model
from exactboard.models.policy import Aim
from exactboard.numbers.scalars import ONE, Scalar
from exactboard.results.layout import Layout, Places

if TYPE_CHECKING:
    from exactboard.models.settlement import Settlement

Start = Mapping[Hashable, Scalar]
Roots = tuple[Hashable, ...]

# Up to so many states, the options that a strategy passes over are explored for their squares.
_FEW_STATES = 20_000
# A question about the first steps does at least so much work, which explores all of a small
# model. A game's tables then list all its squares; a board's squares are known anyway.
_SMALL_GAME, _SMALL_BOARD = 100_000, 10_000


class CompiledModel:
    """A model, the starts that users name in it, and the settled state space from each.

    If its policy has an objective, whoever reads that text sets `aim` before any choice is settled.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.aim: Aim | None = None
        self.usual_layout: Layout | None = None
        self._last: tuple[Roots, Exploration] | None = None
        self._lock = Lock()
        self._settlement: Settlement | None = None
        self._own: tuple[Roots, Settlement | None] | None = None
        self._chain: tuple[Roots, StateSpace] | None = None

    @cached_property
    def usual_start(self) -> Start | None:
        """The states that the model starts from, with their probabilities."""
        with located("start"):
            return None if self.model.start is None else self.start_at(self.model.start)

    @cached_property
    def for_conditions(self) -> CompiledModel | None:
        """The same model with states that tell its endings apart, unless this one's do."""
        return (
            None if (model := self.model.for_conditions()) is self.model else self.with_model(model)
        )

    def with_model(self, model: Model) -> CompiledModel:
        """Return another form of the same model, with the same objective."""
        compiled = CompiledModel(model)
        compiled.aim = self.aim
        return compiled

    @cached_property
    def _own_roots(self) -> frozenset[Hashable]:
        return frozenset(self.model.own_roots)

    @cached_property
    def usual(self) -> Exploration:
        """The model from its own start, with its choices open: it has every square and event."""
        roots, limits = self.model.own_roots, in_force()
        if self.model.policy.has_functions:
            with suppress(LimitError), replace(limits, states=min(limits.states, _FEW_STATES)):
                return self.model.explore(roots)
        return self.explored(roots)

    def explored(self, roots: Roots, depth: Depth | None = None) -> Exploration:
        """Return all that some states lead to, or with a depth, at least that much."""
        # Only the last is kept: a loop over every start would hold a copy of the game for each.
        with self._lock:
            found = self._last[1] if self._last and self._last[0] == roots else None
            if found and found.reaches(depth):
                return found
            # A paused search goes on only once: it may fail, or another thread may want it.
            self._last = None
        policy = self.model.policy
        follow = policy.followed if policy.has_functions else None
        found = self.model.explore(roots, follow, depth, found and found.frontier)
        self._last = roots, found
        return found

    def glance(self, roots: Roots) -> Exploration:
        """Return all that some states lead to if that is little, and else a beginning of it."""
        work = _SMALL_BOARD if self.model.layout else _SMALL_GAME
        with suppress(LimitError):
            return self.explored(roots, Depth(0, work))
        return self.explored(roots, Depth(0, 0))

    def has_squares_at_hand(self, roots: Roots) -> bool:
        """Say whether all the squares are known once all that some states lead to is."""
        if self.model.layout or roots == self.model.own_roots or "usual" in vars(self):
            return True
        # Exploring from elsewhere would forget this search, so its result is kept at once.
        return not self._is_large and self.usual is not None

    @cached_property
    def _is_large(self) -> bool:
        return self.glance(self.model.own_roots).frontier is not None

    @property
    def other_values(self) -> Iterable[Scalar]:
        """The numbers and formulas that the model has besides those in its state space."""
        return self.model.other_values

    def places(
        self,
        layout: Layout,
        nodes: Mapping[Hashable, Collection[int]],
        parts: Mapping[str, Collection[int]],
    ) -> Places:
        """Return the nodes that keys stand for, given those of each square and part."""
        return Places(layout, nodes, parts)

    def space(self, roots: Roots) -> StateSpace:
        """Return the state space that some states lead to, once its choices are settled."""
        if (settlement := self.settlement(roots)) is None:
            return self.explored(roots).space
        if self.model.states:
            return settlement.settled
        if self._chain is None or self._chain[0] != roots:
            nodes = list(map(settlement.node_of, roots))
            self._chain = (
                roots,
                chain_from(settlement.settled, settlement.decisions.is_state, nodes),
            )
        return self._chain[1]

    def settlement(self, roots: Roots) -> Settlement | None:
        """Return settled choices that cover all that some states lead to, or None for none."""
        if known := self.known_settlement(roots):
            return known
        found = self.own_settlement(roots)
        self._settlement = found or self._settlement
        return found

    def known_settlement(self, roots: Roots) -> Settlement | None:
        """Return the last settlement if it has these states, as it serves for any start."""
        last = self._settlement
        return last if last and all(last.node_of(each) >= 0 for each in roots) else None

    def own_settlement(self, roots: Roots) -> Settlement | None:
        """Return the settled choices of just what some states lead to, in the order of search."""
        if self._own is None or self._own[0] != roots:
            found = self.explored(roots)
            self._own = roots, None if found.decisions is None else self.settle(found)
        return self._own[1]

    def settle(self, exploration: Exploration) -> Settlement:
        """Return the settlement of an exploration's decisions."""
        from exactboard.models.settlement import Settlement

        space, decisions = exploration.space, exploration.decisions
        assert decisions is not None
        return Settlement(self, space, decisions, self.model.policy)

    def notes(self, roots: Roots) -> list[str]:
        """Return what a user should know about best play from some states."""
        settlement = self.settlement(roots)
        return settlement.notes(list(map(settlement.node_of, roots))) if settlement else []

    def start_at(self, where: object) -> Start:
        """Return the start that a square, or a table of squares and probabilities, stands for."""
        if isinstance(where, list):
            where = self._from_list(where)
        if not isinstance(where, Mapping):
            return {self._state_at(where): ONE}
        chances = checked_chances(where, self.model.values)
        states = sum_by_key((self._state_at(key), chance) for key, chance in chances.items())
        return {state: chance for state, chance in states.items() if chance}

    def _from_list(self, items: list[object]) -> object:
        """Read a list as a matrix's starting vector, or as a tuple, which files can't spell."""
        states = self.model.states
        if not states or tuple(items) in states:
            return tuple(items)
        if len(items) != len(states):
            raise ExactboardError(
                f"There are {len(items)} chances for {len(states)} states. "
                "Give one for each, or a table of states and chances."
            )
        return dict(zip(states, items, strict=True))

    def _state_at(self, key: Hashable) -> Hashable:
        """Return the state that a turn on this square begins in."""
        model = self.model
        if isinstance(key, str) and key in model.parts:
            raise ExactboardError(
                f"{quoted(key)} is no square to start a turn on. Choose a square."
            )
        if model.origin:
            return model.origin.state_at(key)
        if model.layout:
            return model.layout.square_of(key)
        key = model.as_state(key)
        if not model.has_squares or key in self._own_roots:
            return key
        space = self.usual.space
        begun = (space.states[i] for i in NodeSet.of(space.targets[space.ends_turn]) | {0})
        found = [state for state in begun if model.square_of(state) == key]
        if len(found) == 1:
            return found[0]
        if found and key not in found:
            raise ExactboardError(
                f"A turn on {quoted(key)} may begin in {len(found)} states: {listed(found, 4)}. "
                "Give one of those."
            )
        try:
            model.square_of(key)
        except ExactboardError:
            raise UnknownKeyError(
                f"No turn begins on {quoted(key)}, and it is no state either. "
                f"Give a whole state, such as {quoted(model.own_roots[0])}."
            ) from None
        return key
