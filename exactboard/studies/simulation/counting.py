"""What is counted in random play. Trials are kept in batches, whose spread estimates the error."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, islice, pairwise, repeat

import sympy

from exactboard.limits import in_force
from exactboard.markov.state_space import Events, Pause
from exactboard.models.chain import Chain
from exactboard.models.game import Move, events_of
from exactboard.numbers.scalars import ONE, expression, nearby_ratio
from exactboard.progress import tracked
from exactboard.results.numbers import decimal
from exactboard.studies.simulation.playing import Player

_BATCHES = 50
# Without the chain, one game may take 1/100 of the limit on rolls, and so may the first games
# together if none of them ends.
_PATIENCE = 100
# Without the chain, a game looks for a trap after so many moves, and whenever they have doubled.
# It looks at one state for each 32 moves.
_FIRST_LOOK, _MOVES_PER_STATE = 256, 32
_TICK_BITS = 40


@dataclass
class Batch:
    """The counts of some trials.

    Times are whole numbers of `tick`s, and in discrete time a tick is a step. `squares` has where
    games finished, or the time that endless play spent on each square. `stays` has the time in each
    state, in continuous time only. `stopped` counts the games that took too many rolls, and `late`
    those that finished after over half as many.
    """

    trials: int
    tick: sympy.Rational
    stopped: int = 0
    late: int = 0
    lengths: Counter[int] = field(default_factory=Counter)
    squares: Counter[Hashable] = field(default_factory=Counter)
    rolls: Counter[Hashable] = field(default_factory=Counter)
    events: Counter[Events] = field(default_factory=Counter)
    stays: Counter[Hashable] = field(default_factory=Counter)


class Clock:
    """Draws exponential holding times. They are whole numbers of ticks, so nothing overflows."""

    def __init__(self, chain: Chain, source: random.Random) -> None:
        times = chain.holding_times(chain.nodes - chain.finished)
        means = {node: nearby_ratio(x) for node, x in times.items()}
        tick = min(means.values(), default=ONE) / 2**_TICK_BITS
        self.means = {chain.states[node]: int((x / tick).floor()) for node, x in means.items()}
        self.tick, self.source = expression(tick), source

    def stay(self, state: Hashable) -> int:
        """Return one holding time of a state."""
        return self.means[state] * int(self.source.expovariate(1) * 2**_TICK_BITS) >> _TICK_BITS


@dataclass
class Games:
    """Games that are played until they finish or are `stuck`.

    Unless all those states are `known`, long games look for them, and very long ones are stopped.
    With `drop_stuck`, a game that gets stuck is no trial, and leaves no counts.
    """

    player: Player
    by_roll: bool = False
    clock: Clock | None = None
    stuck: set[Hashable] = field(default_factory=set)
    known: bool = False
    drop_stuck: bool = False

    def play(self, trials: int) -> list[Batch]:
        """Play so many games."""
        player, batches, any_ended = self.player, empty_batches(trials, self.clock), False
        most = None if self.known else rolls_per_game(trials)
        each_trial = chain.from_iterable([repeat(batch, batch.trials) for batch in batches])
        for played, batch in enumerate(tracked(each_trial, "Playing", trials), 1):
            counts = Batch(1, batch.tick) if self.drop_stuck else batch
            state, time = self._play_one(counts, most)
            if state in self.stuck:
                if self.drop_stuck:
                    batch.trials -= 1
            elif player.is_finished(state):
                any_ended = True
                batch.lengths[time] += 1
                batch.squares[player.square_of(state)] += 1
                if self.drop_stuck:
                    batch.events.update(counts.events)
                    batch.stays.update(counts.stays)
            else:
                batch.stopped += 1
                if most and not any_ended:
                    _require_patience(played, most)
        return batches

    def _play_one(self, counts: Batch, most: int | None) -> tuple[Hashable, int]:
        """Play a game of at most so many moves. Return its last state and its length."""
        player, clock, stuck = self.player, self.clock, self.stuck
        state, time, turn_ended, made = player.start(), 0, True, 0
        moves, look = player.moves(state), None if self.known else _FIRST_LOOK
        while made != most and state not in stuck and not player.is_finished(state):
            roll, move = next(moves)
            if clock:
                time += (stay := clock.stay(state))
                counts.stays[state] += stay
            elif (roll is not Pause.NO_ROLL) if self.by_roll else turn_ended:
                time += 1
            if move.events:
                counts.events[events_of(move)] += 1
            state, turn_ended, made = move.state, not move.again, made + 1
            if made == look:
                stuck |= player.trap_around(state, made // _MOVES_PER_STATE)
                look = 2 * made
        if most and 2 * made > most and player.is_finished(state):
            counts.late += 1
        return state, time


def rolls_per_game(trials: int) -> int:
    """Return the rolls after which a game is stopped, where nothing says that it will end."""
    return max(in_force().rolls // max(trials, _PATIENCE), 1)


def _require_patience(played: int, rolls: int) -> None:
    """Refuse to go on once the first games have taken long, and none has ended."""
    if played * rolls * _PATIENCE >= (limits := in_force()).rolls:
        games = "The first game" if played == 1 else f"Each of the first {played:,} games"
        cause = f"{games} was still going after {rolls:,} rolls. Check that `finished` stops it"
        raise limits.refusal("rolls", cause)


def were_cut_short(batches: Sequence[Batch]) -> bool:
    """Say whether stopped games are likely to bias the share that finish by a standard error.

    About as many would go on to finish as did so in the later half of their rolls.
    """
    stopped, late = sum(x.stopped for x in batches), sum(x.late for x in batches)
    trials = sum(x.trials for x in batches)
    return min(late, stopped) ** 2 * trials > stopped * (trials - stopped)


def play_rolls(player: Player, trials: int, clock: Clock | None = None) -> list[Batch]:
    """Play one game that never ends, for so many rolls."""
    require_rolls(trials)
    batches = empty_batches(trials, clock)
    moves = islice(player.moves(player.start()), in_force().rolls + trials)
    unrolled = Counter[Events]()
    pairs = iter(tracked(_rolled(moves, unrolled), "Playing", trials))
    for batch in batches:
        times = batch.stays if clock else Counter[Hashable]()
        for roll, move in islice(pairs, batch.trials):
            batch.rolls[roll] += 1
            times[move.state] += clock.stay(move.state) if clock else 1
            if move.events:
                batch.events[events_of(move)] += 1
        if batch.rolls.total() < batch.trials:
            raise in_force().refusal("rolls", "Play goes on and on without a roll")
        batch.events.update(unrolled)
        unrolled.clear()
        for state, time in times.items():
            batch.squares[player.square_of(state)] += time
    return batches


def _rolled(
    moves: Iterable[tuple[Hashable, Move]], unrolled: Counter[Events]
) -> Iterator[tuple[Hashable, Move]]:
    """Yield the moves that have a roll, and count the events of the others in `unrolled`."""
    idle, most = 0, in_force().states
    for roll, move in moves:
        if roll is not Pause.NO_ROLL:
            idle = 0
            yield roll, move
        elif (idle := idle + 1) > most:
            raise in_force().refusal("states", "Play goes on and on without a roll")
        elif move.events:
            unrolled[events_of(move)] += 1


def empty_batches(trials: int, clock: Clock | None) -> list[Batch]:
    """Return empty batches that share out the trials as evenly as they can."""
    count, tick = min(trials, _BATCHES), clock.tick if clock else sympy.S.One
    return [Batch(b - a, tick) for a, b in pairwise(trials * k // count for k in range(count + 1))]


def require_rolls(rolls: int | Fraction) -> None:
    """Refuse a simulation that is expected to take too many rolls."""
    limits = in_force()
    if rolls > limits.rolls:
        raise limits.refusal("rolls", f"That would take about {decimal(sympy.S(rolls), 2)} rolls")
