"""Long games on a state space, all played at once, with one array operation for each step."""

import math
from collections.abc import Hashable, Set
from itertools import accumulate, pairwise

import numpy as np

from exactboard.linalg.arrays import Indices
from exactboard.markov.state_space import Events, StateSpace
from exactboard.models.game import Move, amounts_by_name, events_of
from exactboard.numbers.scalars import nearby_ratio
from exactboard.progress import tracked
from exactboard.studies.simulation.counting import Batch, empty_batches
from exactboard.studies.simulation.playing import SpacePlayer

# A step of one game takes 1.5 µs alone. In lockstep it takes 0.04 µs, but a round takes 25 µs.
_LEAST_STEPS, _LEAST_TRIALS = 1_000_000, 200
# So many games are played at a time, which bounds the memory.
_MOST_AT_ONCE = 100_000


class _Lottery:
    """Draws each state's transition with exactly its probability.

    State i has `counts[i]` tickets from `firsts[i]` on, and transition k those below `ends[k]`.
    """

    def __init__(self, counts: list[int], ends: list[int], seed: int) -> None:
        self.counts, self.ends = np.array(counts, np.int64), np.array(ends, np.int64)
        self.firsts = self.counts.cumsum() - self.counts
        self.source = np.random.default_rng(seed)

    @staticmethod
    def of(space: StateSpace, seed: int) -> "_Lottery | None":
        """Return the lottery, unless its tickets are too many for machine integers."""
        probabilities = list(space.probabilities.map(nearby_ratio))
        counts, tickets = [], []
        for first, last in pairwise(space.starts.tolist()):
            row = probabilities[first:last]
            counts.append(math.lcm(*(int(x.q) for x in row)) if row else 0)
            tickets += [int(x * counts[-1]) for x in row]
        if sum(counts) >= 2**63:
            return None
        return _Lottery(counts, list(accumulate(tickets)), seed)

    def draw(self, states: Indices) -> Indices:
        """Return a transition from each of some states."""
        tickets = self.firsts[states] + self.source.integers(self.counts[states])
        return np.asarray(self.ends.searchsorted(tickets, side="right"))


def play_in_lockstep(
    player: SpacePlayer, trials: int, stuck: Set[Hashable], expected_steps: float
) -> list[Batch] | None:
    """Play games until they finish or are stuck. Return None if one at a time would do as well."""
    space = player.space
    is_long = expected_steps > max(_LEAST_STEPS, 10 * len(space.targets))
    if not is_long or trials < _LEAST_TRIALS or not (space.has_roll & space.ends_turn).all():
        return None
    if (lottery := _Lottery.of(space, player.source.getrandbits(128))) is None:
        return None
    number = {state: k for k, state in enumerate(space.states)}
    is_over = space.finished | np.array([state in stuck for state in space.states])
    batches = empty_batches(trials, None)
    owners = np.repeat(np.arange(len(batches)), [batch.trials for batch in batches])
    for first in tracked(range(0, trials, _MOST_AT_ONCE), "Playing"):
        own = owners[first : first + _MOST_AT_ONCE]
        starts = np.array([number[player.start()] for _ in own])
        lasts, lengths, events = _play(space, lottery, is_over, starts, own)
        for batch, last, length in zip(own.tolist(), lasts.tolist(), lengths.tolist(), strict=True):
            if space.finished[last] and space.states[last] not in stuck:
                batches[batch].lengths[length] += 1
                batches[batch].squares[player.square_of(space.states[last])] += 1
        for batch, code in zip(*events.nonzero(), strict=True):
            if happened := _as_counted(space.events.compact.values[code]):
                batches[batch].events[happened] += int(events[batch, code])
    return batches


def _play(
    space: StateSpace, lottery: _Lottery, is_over: Indices, states: Indices, batches: Indices
) -> tuple[Indices, Indices, Indices]:
    """Return each game's last state and length, and how often each batch met each set of events."""
    kinds = space.events.compact
    events = np.zeros((batches.max() + 1, len(kinds.values)), np.int64)
    has_events = any(kinds.values)
    lasts, lengths = states.copy(), np.zeros(len(states), np.int64)
    games, step = np.arange(len(states)), 0
    while len(games):
        if (over := is_over[states]).any():
            lasts[games[over]], lengths[games[over]] = states[over], step
            games, states = games[~over], states[~over]
        taken = lottery.draw(states)
        if has_events:
            np.add.at(events, (batches[games], kinds.codes[taken]), 1)
        states, step = space.targets[taken], step + 1
    return lasts, lengths, events


def _as_counted(events: Events) -> Events:
    """Return a transition's events as they are counted when it is played as a move."""
    return events_of(Move(0, events=amounts_by_name(events)))
