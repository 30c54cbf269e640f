"""The breadth-first search of a program's states, whole or to a given depth."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from exactboard.linalg.arrays import Categorical, Indices, owners
from exactboard.markov.state_space import StateSpace
from exactboard.models.model import Depth, Exploration, Frontier
from exactboard.models.pending import DecisionRecord
from exactboard.models.policy import Follow
from exactboard.models.programs.endings import Counted, Ending, first_part, leaves
from exactboard.models.programs.labels import Labels, Seen, State, label_of
from exactboard.models.programs.machine import Machine, place_of
from exactboard.models.programs.results import Held, Results
from exactboard.models.programs.running.freezing import Effect, Key
from exactboard.models.programs.running.signals import Refusal, Restart
from exactboard.models.programs.size import SizeGuard
from exactboard.numbers.scalars import ONE, Scalar, substituted, symbols_in
from exactboard.progress import tracked

_DIFFERS = (
    "From here the program runs differently with the same draws, so it can't be followed. "
    "Leave all chance to random."
)
_SHUFFLES_AND_CHOOSES = (
    "This program both shuffles and chooses. A choice sees every variable, and so would see the "
    "order of the pack. Draw each card as it is needed, with random.choice and remove."
)


class Root(NamedTuple):
    """A state that play may start in, with its name."""

    name: str
    key: Key


class Search:
    """A search from some roots, which keeps its place between runs.

    It begins again whenever the machine's states gain detail. `labels` names what it has found.
    """

    def __init__(
        self,
        machine: Machine,
        roots: Sequence[Root],
        values: Mapping[str, Scalar],
        follow: Follow | None,
        held: Held,
    ) -> None:
        self.machine, self.roots, self.values = machine, roots, values
        self.follow, self.held = follow, held
        self._version = -1

    def run(self, depth: Depth | None) -> Exploration:
        """Go on to a depth or to the end, and return all that has been found."""
        while True:
            with suppress(Restart):
                if self._version != self.machine.runner.details.version:
                    self._begin()
                # If this run is refused, the next must begin again.
                version, self._version = self._version, -1
                for node in tracked(self._unvisited(depth), "Finding states"):
                    self._visit(node)
                found = self._exploration()
                self._version = version
                return found

    def _begin(self) -> None:
        machine = self.machine
        self.keys: list[Key] = [
            x if type(x) is Ending else machine.as_state(x) for _, x in self.roots
        ]
        self.numbers = {key: node for node, key in reversed(list(enumerate(self.keys)))}
        self._choice_starts, self._starts = array("q"), array("q")
        self._targets, self._chances, self._effects = array("i"), array("i"), array("i")
        self._chance_codes: dict[tuple[Any, int], int] = {}
        self._probabilities: list[Scalar] = []
        self._effect_codes: dict[Effect, int] = {}
        self._decisions, self._has_choices = DecisionRecord(), False
        self._valued: set[str] = set()
        self._guard = SizeGuard(machine, self.keys)
        self._levels, self._level_end = 0, len(self.keys)
        self._version = machine.runner.details.version

    def _unvisited(self, depth: Depth | None) -> Iterator[int]:
        for node in count(len(self._choice_starts)):
            if node == len(self.keys):
                return
            if node == self._level_end:
                self._levels, self._level_end = self._levels + 1, len(self.keys)
            if depth and self._levels >= depth.levels and self._guard.work >= depth.work:
                return
            yield node

    def _visit(self, node: int) -> None:
        key = self.keys[node]
        self._choice_starts.append(len(self._starts))
        if type(key) is not Ending:
            is_choice = key[-1][0] is self.machine.runner.choice
            for option in self._options(node) if is_choice else [None]:
                self._add_ways(key, option)

    def _options(self, node: int) -> list[int]:
        """Record a decision, and return the places of the options to explore."""
        machine, key = self.machine, self.keys[node]
        options, player, place = machine.thawer.state(key)[-1][1]
        with machine.refusals(place):
            if machine.runner.has_shuffled:
                raise Refusal(_SHUFFLES_AND_CHOOSES)
            places: dict[Hashable, int] = {}
            for index, option in enumerate(options):
                first = options[places.setdefault(label_of(option, index), index)]
                if type(first) is not type(option):
                    raise Refusal(f"choose can't tell {first!r} from {option!r}. Name the options.")
            self._decisions.add(node, player, None, labels := tuple(places))
            self._has_choices, self._choice_place = True, place
            seen = Seen(str(place), machine, key)
            taken = self.follow(player, seen, None, labels) if self.follow else None
        return [*places.values()] if taken is None else [places[labels[taken]]]

    def _add_ways(self, source: Key, option: int | None) -> None:
        keys, numbers, guard = self.keys, self.numbers, self._guard
        sums: dict[tuple[int, Effect, int], Any] = {}
        for key, effect, weight, total in self.machine.ways_from(
            source, option, self.machine.freezer
        ):
            if (self.values and type(weight) is not int) and not (weight := self._put(weight)):
                continue
            if (target := numbers.setdefault(key, len(keys))) == len(keys):
                keys.append(key)
                guard.add_state()
            edge = target, effect, total
            sums[edge] = sums[edge] + weight if edge in sums else weight
        guard.check_work()
        self._require_sum_of_one(source, sums)
        self._starts.append(len(self._targets))
        effects, chances = self._effect_codes, self._chance_codes
        for (target, effect, total), weight in sums.items():
            self._targets.append(target)
            self._effects.append(effects.setdefault(effect, len(effects)))
            self._chances.append(code := chances.setdefault((weight, total), len(chances)))
            if code == len(self._probabilities):
                self._probabilities.append(ONE * weight / total)

    def _require_sum_of_one(self, source: Key, sums: Mapping[tuple[int, Effect, int], Any]) -> None:
        """Refuse a program that has run otherwise in a replay, as its ways then overlap."""
        by_total: dict[int, Any] = {}
        for (_, _, total), weight in sums.items():
            by_total[total] = by_total.get(total, 0) + weight
        if sum(ONE * weight / total for total, weight in by_total.items()) != 1:
            raise (place_of(source) or self.machine.place).refusal(_DIFFERS)

    def _put(self, weight: Scalar) -> Scalar:
        self._valued.update(symbols_in([weight]))
        return substituted(weight, self.values)

    def _exploration(self) -> Exploration:
        keys, visited = self.keys, len(self._choice_starts)
        if self._has_choices and self.machine.runner.has_shuffled:
            raise self._choice_place.refusal(_SHUFFLES_AND_CHOOSES)
        choice_starts = _padded(self._choice_starts, len(keys), len(self._starts))
        starts = _padded(self._starts, len(self._starts), len(self._targets))
        targets = np.array(self._targets)
        effects = Categorical(np.array(self._effects), list(self._effect_codes))
        endings = {node: key.value for node, key in enumerate(keys) if type(key) is Ending}
        edges = len(keys), owners(starts[choice_starts]), targets, effects
        results = Results(endings, edges, self.held, has_choices=self._has_choices)
        probabilities = Categorical.of(self._probabilities)[np.array(self._chances)]
        ends_turn = np.array(list(map(_begins_a_step, keys)))[targets]
        rolls: Categorical[Hashable] = Categorical.constant(None, len(targets))
        columns = targets, probabilities, rolls, results.events, ends_turn
        space = StateSpace(self._states(results), choice_starts, starts, *columns)
        decisions = (
            self._decisions.decisions(np.ones(len(keys), bool)) if self._has_choices else None
        )
        waiting = np.array([x for x in range(visited, len(keys)) if x not in endings], int)
        frontier = Frontier(waiting, self._levels, self._guard.work, self) if len(waiting) else None
        return Exploration(space, frozenset(self._valued), decisions, frontier)

    def _states(self, results: Results) -> list[State]:
        self.labels = Labels(self.machine, list(self.keys))
        states, used = [], Counter[str]()
        for node, text in enumerate(self.labels.texts()):
            name = self.roots[node].name if node < len(self.roots) else text
            used[name] += 1
            states.append(state := State(name if used[name] == 1 else f"{name} ({used[name]})"))
            state.key, state.square = self.keys[node], text
            if type(state.key) is Ending:
                state.returned, state.square = results.of(node), square_of(state.key.value)
        return states


def square_of(value: Any) -> Hashable:
    """Return the square of an ending: what `outcomes` goes by, unless that holds a count."""
    first = first_part(value)
    is_counted = any(type(part) is Counted for _, part in leaves(first))
    return repr(first) if is_counted or first is None else first


def _begins_a_step(key: Key) -> bool:
    """Say whether a state is finished, or is at a pass of the outermost loop that draws."""
    if type(key) is Ending:
        return True
    return bool(key[-1][0].is_pass) and not any(frame[0].is_in_loop for frame in key)


def _padded(starts: array[int], size: int, end: int) -> Indices:
    return np.append(starts, np.full(size + 1 - len(starts), end)).astype(np.int64)
