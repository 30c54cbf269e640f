"""What random play shows, set beside the exact values."""

import secrets
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy

from exactboard.analysis.analysis import Analysis, as_analysis, view_of
from exactboard.analysis.arguments import whole_number
from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.errors import ExactboardError
from exactboard.exact.numbers.scalars import expression, require_no_symbols, total
from exactboard.games.dice import face_of
from exactboard.games.move import events_of
from exactboard.limits import in_force
from exactboard.notation.columns import in_columns
from exactboard.notation.html import html_table
from exactboard.notation.numbers import decimal, text
from exactboard.progress import tracked
from exactboard.statespace.state_space import Events, Pause
from exactboard.studies.simulation.playing import Player
from exactboard.studies.simulation.sampling import spread_of
from exactboard.studies.simulation.trials import trial_count

_MOST_KEYS = 50
_HEADINGS = "question", "seen", "exact", "standard error", "gap in errors"
# A question, the sum that was seen, and the number of trials that it is over.
Tally = tuple[str, Any, int]


@dataclass(frozen=True)
class Observation:
    """A question's value as it was seen and as it is, with the gap in standard errors."""

    question: str
    seen: sympy.Rational
    exact: sympy.Expr
    standard_error: sympy.Expr | None
    gap: sympy.Expr | None


@dataclass(frozen=True, repr=False)
class Simulation(Sequence[Observation]):
    """A simulation's observations. A trial is one of `unit`: games, or rolls of an endless game."""

    trials: int
    unit: str
    seed: int
    observations: Sequence[Observation]

    def __getitem__(self, index: Any) -> Any:
        return self.observations[index]

    def __len__(self) -> int:
        return len(self.observations)

    def __repr__(self) -> str:
        table = in_columns([_HEADINGS, *self._cells()])
        if any(each.standard_error is None for each in self):
            table += (
                "\n\nOne run settles in one closed class, so it needn't show the shares over all."
            )
        return f"{self.trials:,} {self.unit}, from seed {self.seed}\n\n{table}"

    def _repr_html_(self) -> str:
        return html_table(_HEADINGS, self._cells())

    def _cells(self) -> list[list[str]]:
        def shown(value: Any, digits: int) -> str:
            return "-" if value is None else str(decimal(value, digits))

        return [
            [
                x.question,
                shown(x.seen, 6),
                shown(x.exact, 6),
                shown(x.standard_error, 2),
                shown(x.gap, 2),
            ]
            for x in self
        ]


def simulate(model: Any, trials: int = 10_000, seed: int | None = None) -> Simulation:
    """Play so many games at random, or so many rolls of a game that never ends.

    >>> mean = simulate("hi-ho-cherry-o", trials=1000, seed=1)[0]
    >>> mean.question, bool(abs(mean.gap) < 3)
    ('length.mean', True)
    """
    analysis = as_analysis(model)
    view = view_of(analysis)
    with view.limits:
        trials = trial_count(trials)
        seed = secrets.randbelow(10**6) if seed is None else whole_number(seed, "seed", 0)
        if view.conditions:
            raise ExactboardError("Play can't be simulated on a condition. Drop given.")
        chain = view.chain
        require_no_symbols(chain.all_symbols, "A simulation")
        player = Player(chain.compiled, {chain.states[i]: x for i, x in chain.start.items()}, seed)
        ends = not chain.finished.isdisjoint(chain.reachable)
        tallies = (_games if ends else _rolls)(analysis, player, trials)
        observations = [_observed(analysis, *tally) for tally in tallies if tally[2]]
    return Simulation(trials, "games" if ends else "rolls", seed, observations)


def _games(analysis: Analysis, player: Player, trials: int) -> Iterator[Tally]:
    chain, game = view_of(analysis.by_roll).chain, player.game
    trapped = chain.nodes - chain.can_finish
    rolls = Length(AbsorptionTime(chain.stopped_at(trapped | chain.finished)))
    _require_time(trials * rolls.mean)
    stuck, by_roll = {chain.states[node] for node in trapped}, view_of(analysis).by_roll
    lengths, endings, events = Counter[int](), Counter[Hashable](), Counter[Events]()
    for _ in tracked(range(trials), "Playing", trials):
        state, steps, ended = player.start(), 0, True
        moves = player.moves(state)
        while state not in stuck and not game.is_finished(state):
            roll, move = next(moves)
            steps += roll is not Pause.NO_ROLL if by_roll else ended
            state, ended = move.state, not move.again
            if move.events:
                events[events_of(move)] += 1
        if state not in stuck:
            lengths[steps] += 1
            endings[game.square_of(state)] += 1
    if stuck & {chain.states[node] for node in chain.reachable}:
        yield "ends", lengths.total(), trials
    prefix = "" if analysis.ends == 1 else "given()."
    yield f"{prefix}length.mean", sum(n * count for n, count in lengths.items()), lengths.total()
    length = analysis.ask(f"{prefix}length")
    for n in sorted(
        {length.quantile(sympy.Rational(level, 100)) for level in (10, 25, 50, 75, 90)}
    ):
        yield f"length.at_most({n})", sum(x for steps, x in lengths.items() if steps <= n), trials
    if len(analysis.outcomes) > 1:
        yield from ((f"outcomes[{key}]", endings[x], trials) for x, key in _keys(analysis.outcomes))
    if analysis.ends == 1:
        possible = chain.space.event_names
        names = [name for name in sorted(possible) if not name.startswith("jump ")]
        yield from ((f"total({key})", _amount(events, x), trials) for x, key in _keys(names))


def _rolls(analysis: Analysis, player: Player, trials: int) -> Iterator[Tally]:
    _require_time(trials)
    game = player.game
    rolls, states, events = Counter[Hashable](), Counter[Hashable](), Counter[Events]()
    moves = (pair for pair in player.moves(player.start()) if pair[0] is not Pause.NO_ROLL)
    for roll, move in tracked(islice(moves, trials), "Playing", trials):
        rolls[roll] += 1
        states[move.state] += 1
        if move.events:
            events[events_of(move)] += 1
    totals, squares = Counter[Hashable](), Counter[Hashable]()
    for state, count in states.items():
        squares[game.square_of(state)] += count
    with suppress(ExactboardError):  # Dice that differ from state to state have no totals.
        keys, chain = list(_keys(analysis.dice)), view_of(analysis).chain
        dice = chain.compiled.dice_at(chain.states[min(chain.rolling, default=0)])
        for roll, count in rolls.items():
            totals[face_of(dice, roll)] += count
        yield from ((f"dice[{key}]", totals[x], trials) for x, key in keys)
    view = "by_roll." if view_of(analysis).model.has_dice else ""
    yield from (
        (f"{view}long_run[{key}]", squares[x], trials) for x, key in _keys(analysis.long_run)
    )
    names = sorted(view_of(analysis).chain.events)
    yield from ((f"{view}rate({key})", _amount(events, x), trials) for x, key in _keys(names))


def _amount(seen: Counter[Events], event: str) -> sympy.Rational:
    """Return the sum of an event's amounts."""
    terms = (count * x for events, count in seen.items() for name, x in events if name == event)
    return expression(total(terms))


def _keys(keys: Any) -> Iterator[tuple[Any, str]]:
    """Yield the first keys that a question can spell, each with its spelling."""
    for key in islice(keys, _MOST_KEYS):
        if isinstance(key, str) and not ('"' in key and "'" in key):
            yield key, f"'{key}'" if '"' in key else f'"{key}"'
        elif type(key) is int or (type(key) is tuple and all(type(x) is int for x in key)):
            yield key, text(key)


def _require_time(rolls: Any) -> None:
    limits = in_force()
    if rolls > limits.rolls:
        raise limits.refusal("rolls", f"That would take about {decimal(sympy.S(rolls), 2)} rolls")


def _observed(analysis: Analysis, question: str, count: Any, trials: int) -> Observation:
    seen, exact = sympy.Rational(count, trials), analysis.ask(question)
    spread = spread_of(analysis, question)
    return Observation(
        question, seen, exact, spread.standard_error(trials), spread.gap(seen - exact, trials)
    )
