"""The breadth-first search of a game's states, whole or to a given depth.

Nodes are visited in the order of their numbers, so a search that pauses has a beginning of the
whole state space, and can go on from there. A lean loop visits them until it meets a `Choice`, and
a more general one takes over at that state.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from sys import getsizeof
from typing import Any, NoReturn

import numpy as np

from exactboard.errors import ExactboardError, located, quoted
from exactboard.limits import allowance
from exactboard.linalg.arrays import Indices, sizes
from exactboard.linalg.graph import Digraph
from exactboard.markov.state_space import Pause, StateSpace, chain_offsets
from exactboard.models.choices import Decisions
from exactboard.models.dice.distribution import Distribution, from_icepool, is_distribution, truth
from exactboard.models.dice.kinds import as_dice
from exactboard.models.game import (
    Choice,
    Game,
    Move,
    is_users_function,
    refuse_as_random,
    require_no_dice_in,
    require_repeatable,
    require_result,
)
from exactboard.models.game_size import SizeGuard, out_of_memory
from exactboard.models.model import Depth, Exploration, Frontier
from exactboard.models.pending import DecisionRecord, Options, SharedOptions
from exactboard.models.policy import Follow, Labels
from exactboard.models.space_builder import SpaceBuilder
from exactboard.numbers.scalars import ONE, Scalar
from exactboard.progress import tracked


def explore(
    game: Game,
    roots: Sequence[Hashable],
    values: Mapping[str, Scalar],
    follow: Follow | None = None,
    depth: Depth | None = None,
    resumed: Frontier | None = None,
    check: Callable[[Hashable], None] | None = None,
) -> Exploration:
    """Do what `Model.explore` does, for a game. The roots keep the first numbers.

    `check` sees each new state, and may refuse it.
    """
    paused = [resumed.search] if resumed and isinstance(resumed.search, _Search) else []

    def next_search() -> _Search:
        # The watch for draws may do the work twice, and the second run starts from the roots.
        return paused.pop() if paused else _Search(roots, values)

    def explored(game: Game, follow: Follow | None) -> Exploration:
        with suppress(MemoryError):
            return next_search().run(game, follow, depth, check)
        raise out_of_memory()

    named = {name: getattr(game, name) for name in ("dice", "move", "finished")}
    functions = {name: each for name, each in named.items() if is_users_function(each)}
    if not (functions or follow):
        return explored(game, follow)
    from exactboard.models.chance import Watcher, without_chance

    def work(checked: Watcher) -> Exploration:
        own: dict[str, Any] = {name: checked(name, each) for name, each in functions.items()}
        return explored(replace(game, **own), follow and checked("strategy", follow))

    exploration = without_chance(work, [*functions.values(), follow, *roots])
    if functions:
        require_no_dice_in(game, exploration.space.states)
        require_repeatable(game, exploration.space)
    return exploration


class _MetChoiceError(ExactboardError):
    """The lean loop has met a `Choice`."""


class _Search:
    """A search from some roots, which keeps its place between runs.

    Until it has `choices`, `starts` has the first transition of each node that it has visited.
    """

    def __init__(self, roots: Sequence[Hashable], values: Mapping[str, Scalar]) -> None:
        self.roots, self.found = roots, SpaceBuilder(values, _unchecked)
        self.starts = array("q")
        self.choices: _Choices | None = None
        # So many levels have been visited, and the next ends before this node.
        self.levels, self.level_end = 0, len(roots)

    @property
    def visited(self) -> int:
        """How many nodes have been visited."""
        return len(self.choices.choice_starts if self.choices else self.starts)

    def run(
        self,
        game: Game,
        follow: Follow | None,
        depth: Depth | None,
        check: Callable[[Hashable], None] | None,
    ) -> Exploration:
        """Go on to a depth or to the end, and return all that has been found."""
        found, guard = self.found, SizeGuard(self.found, game, follow, check, may_walk=not depth)
        found.check_size, found.next_check = guard.check_size, 0
        found.most_moves, found.most_bytes = allowance("moves"), allowance("bytes")
        try:
            if not (depth or self.choices) and is_distribution(game.dice):
                guard.faces = len(found.rolls_of(game.dice, game.start)[0])
            for state in self.roots[len(found.states) :]:
                found.add_state(state)
            if not self.choices:
                try:
                    self._visit_plainly(game, self._unvisited(depth))
                except _MetChoiceError:
                    found.drop_transitions(self.starts.pop())
                    self.choices, guard.faces = _Choices(found, self.starts), 0
            if self.choices:
                self.choices.visit(game, follow, self._unvisited(depth))
        finally:
            found.check_size = _unchecked  # A reference cycle would keep large lists alive.
        return self._exploration(game)

    def _unvisited(self, depth: Depth | None) -> Iterable[Hashable]:
        """Return the states of the nodes to visit, from a list that grows meanwhile."""
        if depth:
            return tracked(chain.from_iterable(self._batches(depth)), "Finding states")
        return tracked(islice(self.found.states, self.visited, None), "Finding states")

    def _batches(self, depth: Depth) -> Iterator[list[Hashable]]:
        """Yield the next states until the search is deep enough, never from two levels at once."""
        states, node = self.found.states, self.visited
        while node < len(states):
            if node == self.level_end:
                self.levels, self.level_end = self.levels + 1, len(states)
            if self.levels >= depth.levels and self.found.work() >= depth.work:
                return
            # A batch is a sixteenth of what has been visited, so the search stops little too late.
            end = min(self.level_end, node + node // 16 + 1)
            yield states[node:end]
            node = end

    def _visit_plainly(self, game: Game, unvisited: Iterable[Hashable]) -> None:  # noqa: C901
        found, starts, move, finished = self.found, self.starts, game.move, game.finished
        states, numbers, state_types = found.states, found.numbers, found.state_types
        kinds, targets = found.kinds, found.targets
        has_same_dice = is_distribution(game.dice)
        rolls, roll_kinds = found.rolls_of(game.dice, game.start) if has_same_dice else ([], kinds)
        # This is nearly the whole cost of a large game, so the usual cases make no call of ours.
        for state in unvisited:
            starts.append(len(targets))
            try:
                if finished and (done := finished(state)) is not False and truth(done):
                    continue
            except Exception:
                game.is_finished(state)
                raise
            if not has_same_dice:
                if isinstance(dice := game.dice_at(state), Choice):
                    raise _MetChoiceError
                rolls, roll_kinds = found.rolls_of(dice, state)
                found.count_moves(len(rolls))
            kinds += roll_kinds
            try:
                for roll in rolls:
                    result = move(state, roll)
                    if type(result) is Move:
                        found.add_move(result)
                    elif (target := numbers.get(result)) is not None:
                        targets.append(target)
                    elif type(result) not in state_types:
                        _add_result(found, result, state)
                    else:
                        numbers[result] = target = len(states)
                        states.append(result)
                        targets.append(target)
                        size = result.__sizeof__() if type(result) is int else getsizeof(result)
                        found.bytes += size
                        if target >= found.next_check or found.bytes >= found.most_bytes:
                            found.check_size()
            except Exception as error:
                _refuse_move(game, error, state, roll)

    def _exploration(self, game: Game) -> Exploration:
        found, choices = self.found, self.choices
        size, transitions = len(found.states), len(found.targets)
        if choices:
            choice_starts = _padded(choices.choice_starts, size, len(choices.starts))
            starts = _padded(choices.starts, len(choices.starts), transitions)
        else:
            choice_starts, starts = chain_offsets(sizes(_padded(self.starts, size, transitions)))
        # A node that waits for a decision repeats its state, which isn't finished.
        unvisited = enumerate(found.states[self.visited :], self.visited)
        waiting = np.array([node for node, state in unvisited if not game.is_finished(state)], int)
        finished = sizes(choice_starts) == 0
        finished[waiting] = False
        space = found.space(choice_starts, starts, finished)
        if choices:
            _require_rolls(space)
        decisions = choices.decisions() if choices else None
        if not len(waiting):
            return Exploration(space, frozenset(found.valued), decisions)
        # The list of states will grow if the search goes on.
        space = replace(space, states=list(found.states))
        frontier = Frontier(waiting, self.levels, found.work(), self)
        return Exploration(space, frozenset(found.valued), decisions, frontier)


def _unchecked() -> None:
    """Stand for the check of the size between runs."""


def _padded(starts: array[int], size: int, end: int) -> Indices:
    """Return the offsets of `size` groups, given where the first ones start and the last ends."""
    offsets = np.full(size + 1, end)
    offsets[: len(starts)] = starts
    return offsets


def _add_result(found: SpaceBuilder, result: object, state: Hashable) -> None:
    """Add the next transition, or several, for whatever `move` gave in a state."""
    if is_distribution(result := from_icepool(result)):
        found.add_distribution(result, state)
    elif isinstance(result, Move):
        found.add_move(result)
    elif isinstance(result, Choice):
        raise _MetChoiceError
    else:
        found.add_target(result)


def _refuse_move(game: Game, error: Exception, state: Hashable, roll: Hashable) -> NoReturn:
    """Raise the refusal for a fault in a loop, by making the call again with every check."""
    if not isinstance(error, MemoryError | _MetChoiceError):
        game.result_of(state, roll)
    if isinstance(error, ExactboardError | MemoryError):
        raise error
    refuse_as_random(state, roll)


class _Choices:
    """The general loop. It explores every option, or the one whose position `follow` gives.

    A choice that comes of a roll or of another choice gets a node, and waits in `pending`.
    `choice_starts` has the first choice of each visited node, and `starts` the first transition of
    each choice.
    """

    def __init__(self, found: SpaceBuilder, plain_starts: array[int]) -> None:
        """Take over from the lean loop, whose nodes have one choice each or are finished."""
        counts = sizes(_padded(plain_starts, len(plain_starts), len(found.targets)))
        self.choice_starts, self.starts = (
            array("q", x[:-1].tolist()) for x in chain_offsets(counts)
        )
        self.found, self.inner_nodes = found, array("q")
        # Each has its player, labels and options, their kind, whether they are shared, and bytes.
        self.pending: dict[int, tuple[int, Labels, Options, int, bool, int]] = {}
        self.shared, self.record = SharedOptions(), DecisionRecord()
        # A roll's kind, as that of the transition to a decision and that of its options.
        self.split_kinds: dict[int, tuple[int, int]] = {}
        self.no_roll = found.kind_table.code((ONE, Pause.NO_ROLL))
        self.notations: dict[str, Distribution] = {}

    def visit(self, game: Game, follow: Follow | None, unvisited: Iterable[Hashable]) -> None:
        """Add the choices and transitions of the next nodes."""
        self.game, self.follow, found = game, follow, self.found
        for node, state in enumerate(unvisited, len(self.choice_starts)):
            self.choice_starts.append(len(self.starts))
            if node in self.pending:
                player, labels, options, kind, is_shared, size = self.pending.pop(node)
                found.bytes -= size
                labels, options = self._decide(node, state, player, labels, options, kind)
                (self._add_shared if is_shared else self._add_options)(state, labels, options, kind)
            elif game.is_finished(state):
                pass
            elif isinstance(dice := game.dice_at(state), Choice):
                labels, options = tuple(dice.options), tuple(dice.options.values())
                kind = self.no_roll
                labels, options = self._decide(node, state, dice.player, labels, options, kind)
                self._add_options(state, labels, options, kind)
            else:
                self.starts.append(len(found.targets))
                self._roll(state, dice)

    def decisions(self) -> Decisions:
        """Return the decisions at the nodes that have been visited."""
        is_state = np.ones(len(self.found.states), bool)
        is_state[np.asarray(self.inner_nodes)] = False
        return self.record.decisions(is_state)

    def _decide(
        self, node: int, state: Hashable, player: int, labels: Labels, options: Options, kind: int
    ) -> tuple[Labels, Options]:
        """Record a decision, and return the options to explore. Their kind has any earlier roll."""
        found = self.found
        roll = found.kind_table.values[kind][1]
        shown = None if roll is Pause.NO_ROLL else roll
        self.record.add(node, player, shown, labels)
        if self.follow and (taken := self.follow(player, state, shown, labels)) is not None:
            labels, options = labels[taken : taken + 1], options[taken : taken + 1]
        found.count_moves(len(options))
        return labels, options

    def _add_shared(self, state: Hashable, labels: Labels, numbers: Options, kind: int) -> None:
        """Add options by their shared numbers: all at once, if they are states with known nodes."""
        found, shared, first = self.found, self.shared, len(self.found.targets)
        if None in (targets := [shared.targets[number] for number in numbers]):
            self._add_options(state, labels, tuple(shared.results[k] for k in numbers), kind)
            for number, target in zip(numbers, found.targets[first:], strict=True):
                if type(shared.results[number]) is not Move:
                    shared.targets[number] = target
        else:
            self.starts.fromlist([*range(first, first + len(targets))])
            found.kinds.fromlist([kind] * len(targets))
            found.targets += targets

    def _add_options(self, state: Hashable, labels: Labels, options: Options, kind: int) -> None:
        found = self.found
        roll = found.kind_table.values[kind][1]
        for label, option in zip(labels, options, strict=True):
            self.starts.append(len(found.targets))
            if roll is Pause.NO_ROLL and not isinstance(option, (Move, Choice)):
                self._roll(state, self._dice_of(option, state, label))
                continue
            found.kinds.append(kind)
            try:
                self._add(option, state, roll)
            except Exception:
                with located(f"In state {quoted(state)}, the option {quoted(label)}"):
                    require_result(option)
                raise

    def _dice_of(self, option: object, state: Hashable, label: Hashable) -> Distribution:
        if type(option) is str and option in self.notations:
            return self.notations[option]
        try:
            dice = as_dice(option)
        except ExactboardError as error:
            raise type(error)(
                f"dice({quoted(state)}), in the option {quoted(label)}: {error} "
                "For an option with no roll, give a Move."
            ) from None
        if type(option) is str:
            self.notations[option] = dice
        return dice

    def _roll(self, state: Hashable, dice: Distribution) -> None:
        found = self.found
        rolls, kinds = found.rolls_of(dice, state)
        found.count_moves(len(rolls))
        found.kinds += kinds
        move, add_move = self.game.move, found.add_move
        try:
            for roll in rolls:
                if type(result := move(state, roll)) is Move:
                    add_move(result)
                else:
                    self._add(result, state, roll)
        except Exception as error:
            _refuse_move(self.game, error, state, roll)

    def _add(self, result: object, state: Hashable, roll: Hashable) -> None:
        """Add the transition whose kind is the next in `kinds`."""
        if type(result) is Move:
            self.found.add_move(result)
        elif type(result) is Choice:
            self._add_decision(result, state, roll)
        elif type(result) in self.found.state_types:
            self.found.add_target(result)
        else:
            _add_result(self.found, result, state)

    def _add_decision(self, choice: Choice, state: Hashable, roll: Hashable) -> None:
        """Lead the next transition to a new node, whose options will carry the roll."""
        found = self.found
        index, node = len(found.targets), len(found.states)
        if (kind := found.kinds[index]) not in self.split_kinds:
            probability, code = found.kind_table.values[kind][0], found.kind_table.code
            self.split_kinds[kind] = code((probability, Pause.NO_ROLL)), code((ONE, roll))
        found.kinds[index], option_kind = self.split_kinds[kind]
        self.inner_nodes.append(node)
        labels, options, is_shared, size = self.shared.held(choice, found)
        self.pending[node] = choice.player, labels, options, option_kind, is_shared, size
        found.add_inner_node(state, size)


def _require_rolls(space: StateSpace) -> None:
    """Refuse options that can go round within one turn and never roll."""
    idle = ~space.has_roll & ~space.ends_turn
    if not idle.any():
        return
    graph = Digraph.from_edges(len(space), space.sources[idle], space.targets[idle])
    looping = graph.sources[graph.components[graph.sources] == graph.components[graph.targets]]
    if len(looping):
        raise ExactboardError(
            f"From state {quoted(space.states[looping[0]])}, choices can loop within one turn and "
            "never roll. Make one of those moves end the turn, or keep it from coming back."
        )
