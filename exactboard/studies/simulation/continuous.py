"""Running a chain in continuous time at random: its steps, and an exponential stay before each."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import sympy

from exactboard.analysis.analysis import Analysis, view_of
from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.exact.numbers.scalars import expression
from exactboard.expressions.answers import sort_key
from exactboard.games.move import events_of
from exactboard.notation.numbers import decimal
from exactboard.progress import tracked
from exactboard.statespace.state_space import Events
from exactboard.studies.simulation.counting import require_time
from exactboard.studies.simulation.measures import spelled
from exactboard.studies.simulation.playing import Player

# A question, the value that was seen, and the number of trials that it is over.
Tally = tuple[str, sympy.Rational, int]


@dataclass
class _Paths:
    """The sums along some paths. A stay is counted in units of its mean, so no float overflows."""

    model: Any
    player: Player
    stays: dict[Hashable, float] = field(default_factory=dict)
    events: Counter[Events] = field(default_factory=Counter)

    def steps(self, state: Hashable) -> Iterator[tuple[Hashable, float, Hashable]]:
        """Yield each step's first state, the stay there over its mean, and the next state."""
        for _, move in self.player.moves(state):
            stay = self.player.source.expovariate(1)
            self.stays[state] = self.stays.get(state, 0) + stay
            if move.events:
                self.events[events_of(move)] += 1
            yield state, stay, move.state
            state = move.state

    def times(self) -> dict[Hashable, sympy.Rational]:
        """Return the time that was spent in each state."""
        rates = dict(zip(self.model.states, self.model.exit_rates, strict=True))
        return {x: sympy.Rational(stay) / expression(rates[x]) for x, stay in self.stays.items()}

    def rewards(self) -> Counter[str]:
        """Return what each reward structure has earned."""
        rates = dict(zip(self.model.states, self.model.reward_rates, strict=True))
        earned = Counter[str]()
        by_time = ((rates[state], time) for state, time in self.times().items())
        for events, weight in (*self.events.items(), *by_time):
            for name, amount in events:
                earned[name] += weight * expression(amount)
        return earned


def until_finished(analysis: Analysis, player: Player, trials: int) -> Iterator[Tally]:
    """Follow so many paths, each until it has finished or no longer can."""
    chain = view_of(analysis).chain
    over = chain.nodes - (chain.can_finish - chain.finished)
    require_time(trials * sort_key(Length(AbsorptionTime(chain.stopped_at(over))).mean))
    always_ends = chain.reachable <= chain.can_finish
    view = "" if always_ends else "given()."
    # Times are counted in units of about the mean length.
    unit = sympy.Rational(decimal(analysis.ask(f"{view}length.mean"), 1)) or sympy.S.One
    means = {
        chain.states[node]: float(expression(time) / unit)
        for node, time in chain.holding_times(chain.nodes - over).items()
    }
    paths, lengths, endings = _Paths(chain.model, player), list[float](), Counter[Hashable]()
    for _ in tracked(range(trials), "Playing", trials):
        state, time = player.start(), 0.0
        steps = paths.steps(state)
        while state in means:
            left, stay, state = next(steps)
            time += stay * means[left]
        if player.game.is_finished(state):
            lengths.append(time)
            endings[state] += 1
    if not always_ends:
        yield "ends", sympy.Rational(len(lengths), trials), trials
    if lengths:
        mean = unit * sympy.Rational(math.fsum(lengths)) / len(lengths)
        yield f"{view}length.mean", mean, len(lengths)
    for multiple in 0.25, 0.5, 1, 2:
        seen = sympy.Rational(sum(time <= multiple for time in lengths), trials)
        yield f"length.at_most({decimal(unit * sympy.Rational(multiple), 10)})", seen, trials
    for state, key in spelled(analysis.outcomes if len(analysis.outcomes) > 1 else ()):
        yield f"outcomes[{key}]", sympy.Rational(endings[state], trials), trials
    earned = paths.rewards()
    for name, key in spelled(sorted(chain.events) if always_ends else ()):
        yield f"total({key})", sympy.S(earned[name]) / trials, trials


def in_the_long_run(analysis: Analysis, player: Player, trials: int) -> Iterator[Tally]:
    """Follow one path for so many steps."""
    require_time(trials)
    chain = view_of(analysis).chain
    paths = _Paths(chain.model, player)
    for _ in tracked(islice(paths.steps(player.start()), trials), "Playing", trials):
        pass
    times, earned = paths.times(), paths.rewards()
    elapsed = sympy.Add(*times.values())
    for state, key in spelled(analysis.long_run):
        yield f"long_run[{key}]", times.get(state, 0) / elapsed, trials
    for name, key in spelled(sorted(chain.events)):
        yield f"rate({key})", earned[name] / elapsed, trials
