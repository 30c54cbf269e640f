"""Refusing a game that is too large, as soon as that can be shown.

A breadth-first search tries every roll in every state, so it may call `move` many times for each
state that it finds. In a game with no end, a depth-first walk finds one with nearly every call.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from gc import get_referents
from operator import length_hint
from sys import getsizeof
from time import perf_counter, process_time

from exactboard.errors import LimitError, quoted
from exactboard.limits import allowance, in_force, past_allowance
from exactboard.models.dice.distribution import Distribution, from_icepool, is_distribution
from exactboard.models.dice.kinds import as_dice
from exactboard.models.game import Choice, Game, Move
from exactboard.models.policy import Follow
from exactboard.models.space_builder import SpaceBuilder

_ADVICE = "Check that `finished` stops it, and that a state holds only what the future depends on"
# The clock is read after every so many new states. Once the search has taken so many seconds, a
# depth-first walk from so many of its latest states tries to show that the game is too large.
_STATES_BETWEEN_CHECKS, _SECONDS_BEFORE_WALK, _WALK_STARTS = 1000, 1.5, 100
# The seconds between two looks at a walk's progress, and those by which it may fall behind.
_INTERVAL, _GRACE = 0.02, 0.1
# A walk goes on only while it is so many times as fast as the search, as it may be in vain.
_LEAST_SPEEDUP = 1.5
# A part of a small state has its own bytes counted if it has so many items, as a history comes to.
_SMALL_BYTES, _MANY_ITEMS = 500, 1000


class SizeGuard:
    """Refuses a search that has found too much, or is sure to.

    `check` sees each new state. If the search is to be whole, it `may_walk` ahead. If every state
    rolls the same dice, with so many `faces`, a state's moves are counted as soon as it is found.
    """

    def __init__(
        self,
        found: SpaceBuilder,
        game: Game,
        follow: Follow | None,
        check: Callable[[Hashable], None] | None,
        *,
        may_walk: bool,
    ) -> None:
        self.found, self.game, self.follow, self.check = found, game, follow, check
        self.may_walk, self.began = may_walk, process_time()
        # The moves of the first `counted` states are in the count.
        self.faces = self.counted = 0

    def check_size(self) -> None:
        """Refuse a game that is too large, and say at which state to look again."""
        found, states, size = self.found, self.found.states, len(self.found.states)
        # Up to so many states, the moves of their dice can't be too many.
        safe = min(in_force().states, found.most_moves // (self.faces or 1))
        if self.faces and size > safe:
            uncounted, self.counted = states[self.counted :], size
            found.moves += self.faces * sum(not self.game.is_finished(x) for x in uncounted)
        moves = found.moves if self.faces else max(found.moves, len(found.targets))
        share = _share_of_limit(size, moves, found.bytes, states[-1])
        if self.check:
            self.check(states[-1])
        else:
            found.next_check = min(size + _STATES_BETWEEN_CHECKS, safe)
        if self.may_walk and (seconds := process_time() - self.began) > _SECONDS_BEFORE_WALK:
            self.may_walk = False
            walk = _DepthFirstWalk(self.game, found.possible, self.follow)
            walk.run(states[-_WALK_STARTS:], share / seconds)


def _share_of_limit(states: int, moves: int, size: int, latest: Hashable) -> float:
    """Return how much of the limit some states take with their moves and bytes, or refuse them."""
    limits, most_moves, most_bytes = in_force(), allowance("moves"), allowance("bytes")
    if states > limits.states:
        cause = f"The game keeps making new states, such as {quoted(latest)}. {_ADVICE}"
        raise limits.refusal("states", cause)
    if size >= most_bytes:
        cause = (
            f"The game takes too much memory after {states:,} states, such as {quoted(latest)}, "
            f"with any choices that wait in them. {_ADVICE}"
        )
        raise past_allowance("bytes", cause)
    if moves > most_moves:
        raise past_allowance(
            "moves", f"The game has over {most_moves:,} moves in {states:,} states"
        )
    return max(states / limits.states, moves / most_moves, size / most_bytes)


def out_of_memory() -> LimitError:
    """Return the refusal of a game that has used up the memory before it met the limit."""
    return LimitError(f"The game's states don't fit in memory. {_ADVICE}.")


class _DepthFirstWalk:
    """Counts some of a game's states, moves and bytes, so what it refuses is past the limit.

    `possible` gives those of a distribution's outcomes that can happen, in a state.
    """

    def __init__(
        self,
        game: Game,
        possible: Callable[[Distribution, Hashable], Iterable[Hashable]],
        follow: Follow | None,
    ) -> None:
        self.game, self.possible, self.follow = game, possible, follow
        self.seen: set[Hashable] = set()
        self.large_parts: set[int] = set()
        self.decisions = self.moves = self.bytes = 0
        # The roll that last led to a new state is tried first.
        self.position = 0
        self.dice, self.rolls = object(), list[Hashable]()

    def run(self, starts: Sequence[Hashable], search_speed: float) -> None:
        """Walk from some states, given the share of the limit that the search finds in a second."""
        stack = [state for state in dict.fromkeys(starts) if not self.game.is_finished(state)]
        self.seen.update(starts)
        began, next_look = process_time(), 0.0
        while stack:
            state = stack.pop()
            try:
                stack += self._step(state)
            except Exception:
                return  # The search will come to the fault, and explain it.
            if perf_counter() > next_look:
                states = len(self.seen) + self.decisions
                share = _share_of_limit(states, self.moves, self.bytes, state)
                if share < _LEAST_SPEEDUP * search_speed * (process_time() - began - _GRACE):
                    return
                next_look = perf_counter() + _INTERVAL

    def _step(self, state: Hashable) -> list[Hashable]:
        """Try a state's rolls until one leads to new states that aren't finished. Return those."""
        game, unrolled = self.game, []
        dice: object = game.dice if game.dice is self.dice else game.dice_at(state)
        if type(dice) is Choice:  # Its first dice will do, with the moves that need no roll.
            options = self._options(dice, state, None)
            unrolled = self._new([x.state for x in options if isinstance(x, Move)])
            dice = next((x for x in options if not isinstance(x, (Move, Choice))), None)
        if dice is not self.dice:
            self.dice = dice
            self.rolls = [] if dice is None else list(self.possible(as_dice(dice), state))
        self.moves += len(rolls := self.rolls)
        for _ in rolls:
            roll = rolls[self.position % len(rolls)]
            if found := self._new(self._targets(game.move(state, roll), state, roll)):
                return unrolled + found
            self.position += 1
        return unrolled

    def _new(self, targets: list[Hashable]) -> list[Hashable]:
        """Count the states that weren't yet seen, and return those that aren't finished."""
        seen, finished, found = self.seen, self.game.finished, []
        for target in targets:
            if target not in seen:
                seen.add(target)
                self._count_bytes(target)
                if not (finished and finished(target)):
                    found.append(target)
        return found

    def _count_bytes(self, state: Hashable) -> None:
        self.bytes += (size := getsizeof(state))
        for part in get_referents(state) if size < _SMALL_BYTES else ():
            if length_hint(part) > _MANY_ITEMS and id(part) not in self.large_parts:
                self.large_parts.add(id(part))
                self.bytes += getsizeof(part)

    def _targets(self, result: object, state: Hashable, roll: Hashable) -> list[Hashable]:
        if isinstance(result, Move):
            return [result.state]
        if is_distribution(result := from_icepool(result)):
            return [x.state if isinstance(x, Move) else x for x in self.possible(result, state)]
        if not isinstance(result, Choice):
            return [result]
        self.decisions += 1
        options = self._options(result, state, roll)
        return [target for each in options for target in self._targets(each, state, roll)]

    def _options(self, choice: Choice, state: Hashable, roll: Hashable) -> list[object]:
        options = list(choice.options.values())
        taken = self.follow(choice.player, state, roll, (*choice.options,)) if self.follow else None
        return options if taken is None else [options[taken]]
