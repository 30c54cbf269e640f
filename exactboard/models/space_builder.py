"""The arrays of a game's state space, filled as a search finds states and transitions.

No object is made for a transition. It is a target, and a kind: an index into the table of distinct
pairs of probability and roll. The few that have an effect, which is a `Move`'s events and whether
it rolls again, are listed apart.
"""

from array import array
from collections.abc import Callable, Hashable, Mapping
from struct import Struct
from sys import getsizeof
from typing import TypeVar

import numpy as np

from exactboard.errors import ExactboardError, located, quoted
from exactboard.limits import allowance
from exactboard.linalg.arrays import Categorical, Categories, Indices, Mask
from exactboard.markov.state_space import Events, StateSpace
from exactboard.models.dice.distribution import Distribution, chances_of, chances_with
from exactboard.models.game import Move, effect_of, events_of, require_result
from exactboard.numbers.scalars import Scalar, substituted, symbols_in

Key = TypeVar("Key")
Value = TypeVar("Value")

_CACHE_SIZE = 1000
# About what each distinct effect takes, in the tables that hold it.
_EFFECT_BYTES = 500
# A new probability takes as long as so many plain transitions, and so many bytes of states as one.
_WORK_OF_A_KIND, _BYTES_OF_WORK = 10, 200
# The index of the effect that is another roll and nothing else.
_AGAIN = 1


class SpaceBuilder:
    """The states and transitions that have been found, with `values` put in for symbols.

    A search appends the kinds of a state's rolls to `kinds`, and then adds a target for each.
    `check_size` is called when there are too many `moves` or `bytes`, and at the state whose number
    is `next_check`.
    """

    def __init__(self, values: Mapping[str, Scalar], check_size: Callable[[], None]) -> None:
        self.values, self.valued = values, set[str]()
        self.states: list[Hashable] = []
        self.numbers: dict[Hashable, int] = {}
        # The types that have been checked, and can be taken for states at a glance.
        self.state_types: set[type] = set()
        self.targets: list[int] = []
        self.kinds, self.kind_table = array("i"), Categories[tuple[Scalar, Hashable]]()
        self._with_effect, self._their_effects = array("q"), array("i")
        self._effect_table: list[tuple[Events, bool]] = [((), False), ((), True)]
        self._effect_codes: dict[Hashable, int] = {}
        # These caches are keyed by `id`, and hold the objects so that their ids stay their own.
        self._known_dice: dict[int, tuple[list[Hashable], array[int], object]] = {}
        self._known_kinds: dict[tuple[int, ...], tuple[array[int], object]] = {}
        self.check_size, self.next_check = check_size, 0
        self.moves, self.most_moves = 0, allowance("moves")
        self.bytes, self.most_bytes = 0, allowance("bytes")

    def add_state(self, state: Hashable) -> int:
        """Give a new state the next number, and return that."""
        number = self.numbers[state] = len(self.states)
        self.states.append(state)
        self.bytes += getsizeof(state)
        if number >= self.next_check or self.bytes >= self.most_bytes:
            self.check_size()
        return number

    def work(self) -> int:
        """Return the work so far, in plain transitions. Unlike time, it is the same in each run."""
        kinds = len(self.kind_table.values)
        return len(self.targets) + _WORK_OF_A_KIND * kinds + self.bytes // _BYTES_OF_WORK

    def count_moves(self, count: int) -> None:
        """Count more moves against the limit."""
        self.moves += count
        if self.moves > self.most_moves:
            self.check_size()

    def add_target(self, state: Hashable) -> None:
        """Lead the next transition to a state."""
        if (target := self.numbers.get(state)) is None:
            if type(state) not in self.state_types:
                require_result(Move(state))
                self.state_types.add(type(state))
            target = self.add_state(state)
        self.targets.append(target)

    def add_move(self, move: Move) -> None:
        """Lead the next transition to a move's state, with its effect."""
        targets = self.targets
        if move.events or move.again:
            self._with_effect.append(len(targets))
            self._their_effects.append(self._effect_code(move) if move.events else _AGAIN)
        if (target := self.numbers.get(move.state)) is None:
            self.add_target(move.state)
        else:
            targets.append(target)

    def add_distribution(self, result: Distribution, state: Hashable) -> None:
        """Split the next transition, which leaves a state, into one for each outcome."""
        index, chances = len(self.targets), self.possible(result, state)
        if (key := (self.kinds[index], *map(id, chances.values()))) not in self._known_kinds:
            probability, roll = self.kind_table.values[self.kinds[index]]
            codes = [self.kind_table.code((probability * x, roll)) for x in chances.values()]
            _remember(self._known_kinds, key, (array("i", codes), chances))
        self.kinds[index : index + 1] = self._known_kinds[key][0]
        self.count_moves(len(chances) - 1)
        for outcome in chances:
            if isinstance(outcome, Move):
                self.add_move(outcome)
            else:
                self.add_target(outcome)

    def add_inner_node(self, state: Hashable, size: int) -> None:
        """Lead the next transition, within the turn, to a new node that repeats a state."""
        node = len(self.states)
        self._with_effect.append(len(self.targets))
        self._their_effects.append(_AGAIN)
        self.targets.append(node)
        self.states.append(state)
        self.bytes += size
        if node >= self.next_check or self.bytes >= self.most_bytes:
            self.check_size()

    def drop_transitions(self, first: int) -> None:
        """Take back the transitions from this one on. The states that they found stay."""
        del self.targets[first:], self.kinds[first:]
        while self._with_effect and self._with_effect[-1] >= first:
            del self._with_effect[-1], self._their_effects[-1]
        self.moves = first

    def rolls_of(self, dice: Distribution, state: Hashable) -> "tuple[list[Hashable], array[int]]":
        """Return the possible rolls, and the kind that each has if it leads to a plain state."""
        if id(dice) not in self._known_dice:
            chances = self.possible(dice, state)
            kinds = array("i", [self.kind_table.code((x, roll)) for roll, x in chances.items()])
            _remember(self._known_dice, id(dice), (list(chances), kinds, dice))
        return self._known_dice[id(dice)][:2]

    def possible(self, table: Distribution, state: Hashable) -> Mapping[Hashable, Scalar]:
        """Return the outcomes whose probabilities aren't 0, once symbols have their values."""
        chances = chances_of(table)
        if self.values and (symbols := symbols_in(chances.values())):
            self.valued.update(symbols)
            try:
                chances = chances_with(table, self.values)
            except ExactboardError:
                with located(f"With these values, in state {quoted(state)}"):
                    raise
        return chances if all(chances.values()) else {k: x for k, x in chances.items() if x}

    def space(self, choice_starts: Indices, starts: Indices, finished: Mask) -> StateSpace:
        """Return the state space with these offsets. A move to a `finished` node ends the turn."""
        kinds, count = np.asarray(self.kinds), len(self.targets)
        # This is quicker than numpy's own conversion of a list.
        targets = np.frombuffer(Struct(f"{count}i").pack(*self.targets), np.int32)
        probabilities = Categorical.of(each for each, _ in self.kind_table.values)[kinds]
        rolls = Categorical.of(each for _, each in self.kind_table.values)[kinds]
        effects = np.zeros(len(targets), np.int32)
        effects[np.asarray(self._with_effect)] = self._their_effects
        events = Categorical(effects, [each for each, _ in self._effect_table])
        ends_turn = np.array([not again for _, again in self._effect_table]).take(effects)
        if not any(events.values):
            events = Categorical.constant(Events(), len(targets))  # Its zeros take no memory.
        if not ends_turn.all():
            ends_turn |= finished[targets]
        return StateSpace(
            self.states, choice_starts, starts, targets, probabilities, rolls, events, ends_turn
        )

    def _effect_code(self, move: Move) -> int:
        code = self._effect_codes.setdefault(effect_of(move), len(self._effect_table))
        if code == len(self._effect_table):
            events, self.bytes = events_of(move), self.bytes + _EFFECT_BYTES
            if self.values:
                self.valued.update(symbols_in(amount for _, amount in events))
                events = tuple((name, substituted(x, self.values)) for name, x in events)
            self._effect_table.append((events, move.again))
        return code


def _remember(cache: dict[Key, Value], key: Key, value: Value) -> None:
    if len(cache) > _CACHE_SIZE:
        cache.clear()
    cache[key] = value
