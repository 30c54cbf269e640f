"""What is counted in random play. Trials are kept in batches, whose spread estimates the error."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

import sympy

from exactboard.games.move import events_of
from exactboard.limits import in_force
from exactboard.notation.numbers import decimal
from exactboard.progress import tracked
from exactboard.statespace.state_space import Events, Pause
from exactboard.studies.simulation.playing import Player

_BATCHES = 50
# One game may take at most this part of the limit on rolls, and so may a run in which none ends.
_PATIENCE = 100


@dataclass
class Batch:
    """The counts of some trials. `squares` has where games finished, or where rolls ended."""

    trials: int
    lengths: Counter[int] = field(default_factory=Counter)
    squares: Counter[Hashable] = field(default_factory=Counter)
    rolls: Counter[Hashable] = field(default_factory=Counter)
    events: Counter[Events] = field(default_factory=Counter)


def rolls_per_game(trials: int) -> int:
    """Return the rolls after which a game is stopped, where nothing says that it will end."""
    return max(in_force().rolls // max(trials, _PATIENCE), 1)


def play_games(
    player: Player, trials: int, stuck: Collection[Hashable] | None, *, by_roll: bool
) -> list[Batch]:
    """Play games until they finish or are `stuck`. If those states are unknown, stop long games."""
    game, batches, limits = player.game, _batches(trials), in_force()
    most = rolls_per_game(trials) if stuck is None else None
    stuck, any_ended = stuck or (), False
    for played, batch in enumerate(tracked(_each_trial(batches), "Playing", trials), 1):
        state, steps, ended = player.start(), 0, True
        moves = islice(player.moves(state), most)
        while not (finished := game.is_finished(state)) and state not in stuck:
            roll, move = next(moves, (None, None))
            if move is None:
                break
            steps += roll is not Pause.NO_ROLL if by_roll else ended
            state, ended = move.state, not move.again
            if move.events:
                batch.events[events_of(move)] += 1
        if finished:
            any_ended = True
            batch.lengths[steps] += 1
            batch.squares[game.square_of(state)] += 1
        elif most and not any_ended and played * most * _PATIENCE >= limits.rolls:
            games = "The first game" if played == 1 else f"Each of the first {played:,} games"
            cause = f"{games} was still going after {most:,} rolls. Check that `finished` stops it"
            raise limits.refusal("rolls", cause)
    return batches


def play_rolls(player: Player, trials: int) -> list[Batch]:
    """Play one game that never ends, for so many rolls."""
    batches, square_of = _batches(trials), player.game.square_of
    moves = islice(player.moves(player.start()), in_force().rolls + trials)
    rolled = (pair for pair in moves if pair[0] is not Pause.NO_ROLL)
    pairs = iter(tracked(rolled, "Playing", trials))
    for batch in batches:
        states = Counter[Hashable]()
        for roll, move in islice(pairs, batch.trials):
            batch.rolls[roll] += 1
            states[move.state] += 1
            if move.events:
                batch.events[events_of(move)] += 1
        if states.total() < batch.trials:
            raise in_force().refusal("rolls", "Play goes on and on without a roll")
        for state, count in states.items():
            batch.squares[square_of(state)] += count
    return batches


def _batches(trials: int) -> list[Batch]:
    count = min(trials, _BATCHES)
    return [Batch(b - a) for a, b in pairwise(trials * k // count for k in range(count + 1))]


def _each_trial(batches: list[Batch]) -> Iterator[Batch]:
    return (batch for batch in batches for _ in range(batch.trials))


def require_time(rolls: Any) -> None:
    """Refuse a simulation that is expected to take too many rolls."""
    limits = in_force()
    if rolls > limits.rolls:
        raise limits.refusal("rolls", f"That would take about {decimal(sympy.S(rolls), 2)} rolls")
