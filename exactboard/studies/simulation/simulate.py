"""What random play shows, set beside the exact values."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy

from exactboard.analysis.analysis import Analysis, as_analysis, view_of
from exactboard.analysis.arguments import whole_number
from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.analysis.precision import TABLES, Work, affordable, exact_seconds, is_cheap
from exactboard.analysis.view import ModelView
from exactboard.errors import ExactboardError, LimitError
from exactboard.exact.numbers.scalars import require_no_symbols
from exactboard.expressions.answers import root, sort_key
from exactboard.expressions.enclosure import Enclosure, real_of
from exactboard.games.chain import in_order
from exactboard.games.dice import face_of
from exactboard.notation.columns import in_columns
from exactboard.notation.html import html_table
from exactboard.notation.numbers import decimal
from exactboard.storable import storable
from exactboard.studies.deferred import Deferred, OnDemand, at_hand
from exactboard.studies.simulation import continuous, measures
from exactboard.studies.simulation.counting import (
    Batch,
    play_games,
    play_rolls,
    require_time,
    rolls_per_game,
)
from exactboard.studies.simulation.measures import Measure
from exactboard.studies.simulation.playing import Player
from exactboard.studies.simulation.sampling import Spread, spread_of
from exactboard.studies.simulation.trials import trial_count

_HEADINGS = "question", "seen", "exact", "standard error", "gap in errors"
# Exploring is given up at this many states, or at a twentieth of the limit if that is more.
_QUICK_STATES = 100_000
# Steps times transitions that take about a second: in floats, which prove the text's digits, and
# in integers.
_TEXT_DIGITS, _QUICK_IN_FLOATS, _QUICK_IN_INTEGERS = 6, 3 * 10**8, 10**7
# A fraction that would take longer than this stays an enclosure, even when it is read.
_REASONABLE_SECONDS = 30

_NO_CHAIN = "The chain is too large to build quickly, so there are no exact values."
_BY_BATCHES = "Where no exact variance was at hand, the standard error comes from the play itself."
_SEVERAL_CLASSES = "One run settles in one closed class, so it needn't show the shares over all."


@storable
@dataclass(frozen=True)
class Observation:
    """A question's simulated estimate, beside its exact answer.

    Attributes:
        question: The question, as text.
        seen: The estimate from the trials.
        exact: The true value, or None where it can't be had quickly. A long fraction is worked out
            only when this is read, and one that would take minutes is an `Enclosure`.
        standard_error: The standard deviation of such an estimate.
        gap: `seen` minus `exact`, in standard errors, or None without `exact`.

    >>> mean = simulate("[1/2 1/2; 0 1]", trials=200, seed=1)[0]
    >>> mean.question, mean.exact, float(mean.standard_error)
    ('length.mean', 2, 0.1)
    """

    question: str
    seen: sympy.Rational
    exact: Any = OnDemand()  # noqa: RUF009
    standard_error: sympy.Expr | None = None
    gap: sympy.Expr | None = None


@storable
@dataclass(frozen=True, repr=False)
class Simulation(Sequence[Observation]):
    """The sequence of a simulation's observations. Get one from `simulate`.

    Attributes:
        trials: The number of trials.
        unit: What the trials are: games, or rolls of an endless game; in continuous time, paths
            or jumps.
        seed: The seed that repeats this play.
        observations: An `Observation` for each question.
        notes: What was left out or estimated.

    >>> played = simulate("[1/2 1/2; 0 1]", trials=200, seed=1)
    >>> played.trials, played.unit, played[0].question
    (200, 'games', 'length.mean')
    """

    trials: int
    unit: str
    seed: int
    observations: Sequence[Observation]
    notes: Sequence[str] = ()

    def __getitem__(self, index: Any) -> Any:
        return self.observations[index]

    def __len__(self) -> int:
        return len(self.observations)

    def __repr__(self) -> str:
        heading = f"{self.trials:,} {self.unit}, from seed {self.seed}"
        return "\n\n".join(
            filter(None, [heading, in_columns(self._cells()), "\n".join(self.notes)])
        )

    def _repr_html_(self) -> str:
        headings, *rows = self._cells()
        return html_table(headings, rows)

    def _cells(self) -> list[list[str]]:
        def shown(value: Any, digits: int) -> str:
            return "-" if value is None else decimal(value, digits) or str(value)

        rows = [
            [
                x.question,
                shown(x.seen, _TEXT_DIGITS),
                shown(at_hand(x, "exact"), _TEXT_DIGITS),
                shown(x.standard_error, 2),
                shown(x.gap, 2),
            ]
            for x in self
        ]
        columns = (0, 1, 3) if _NO_CHAIN in self.notes else range(len(_HEADINGS))
        return [[row[k] for k in columns] for row in (_HEADINGS, *rows)]


def simulate(model: Any, trials: int = 10_000, seed: int | None = None) -> Simulation:
    """Play at random by the game's own rules, and set what was seen beside the exact values.

    It needs no chain, so it works for a game of any size. Exact values that can't be had quickly
    are left out.

    Args:
        model: An analysis, or anything that `analyze` takes.
        trials: The number of games, or of rolls if play never ends.
        seed: A whole number that fixes the play. By default one is drawn, and the result has it.

    >>> mean = simulate("[5/6 1/6; 0 1]", trials=1000, seed=1)[0]
    >>> mean.question, mean.exact, bool(abs(mean.gap) < 3)
    ('length.mean', 6, True)
    """
    return simulated(as_analysis(model), trials, seed, _TEXT_DIGITS)


def simulated(analysis: Analysis, trials: int, seed: int | None, digits: int) -> Simulation:
    """Do what `simulate` does, for output that shows so many digits."""
    view = view_of(analysis)
    with view.limits:
        trials = trial_count(trials)
        seed = secrets.randbelow(10**6) if seed is None else whole_number(seed, "seed", 0)
        if view.conditions:
            raise ExactboardError("Play can't be simulated on a condition. Drop given.")
        if view.model.time == "continuous":
            return _in_continuous_time(affordable(analysis, TABLES, digits), trials, seed)
        if _is_quick_to_build(view):
            run: _Run = _RunBesideChain(analysis, trials, seed, digits)
        else:
            run = _Run(analysis, trials, seed)
        chosen = run.games() if run.can_end else run.rolls()
        observations = [run.observed(x) for x in chosen if any(map(x.among, run.batches))]
    unit = "games" if run.can_end else "rolls"
    return Simulation(trials, unit, seed, observations, tuple(dict.fromkeys(run.notes)))


def _in_continuous_time(analysis: Analysis, trials: int, seed: int) -> Simulation:
    """Follow so many paths until they finish, or one endless path for so many jumps."""
    chain = view_of(analysis).chain
    require_no_symbols(chain.all_symbols, "A simulation")
    player = Player(chain.compiled, {chain.states[i]: x for i, x in chain.start.items()}, seed)
    can_end = not chain.finished.isdisjoint(chain.reachable)
    follow, observations = continuous.until_finished if can_end else continuous.in_the_long_run, []
    for question, seen, count in follow(analysis, player, trials):
        exact, spread = analysis.ask(question), spread_of(analysis, question)
        error, gap = spread.standard_error(count), spread.gap(seen - exact, count)
        observations.append(Observation(question, seen, exact, error, gap))
    notes = [_SEVERAL_CLASSES] * any(each.standard_error is None for each in observations)
    return Simulation(trials, "paths" if can_end else "jumps", seed, observations, tuple(notes))


def _is_quick_to_build(view: ModelView) -> bool:
    """Explore the game for a while, and say whether that found all its states."""
    # A matrix has been read whole, and best play can't be known without every state.
    if view.is_built or view.model.states or view.model.policy.objective is not None:
        return True
    limits = view.limits
    states = min(limits.states, max(_QUICK_STATES, limits.states // 20))
    with suppress(LimitError), replace(limits, states=states):
        _ = view.model.layout or view.compiled.usual
        view.compiled.space(tuple(view.start or ()))
        return True
    return False


class _Run:
    """One simulation, which knows only what its play shows."""

    def __init__(self, analysis: Analysis, trials: int, seed: int) -> None:
        self.view, self.trials = view_of(analysis), trials
        self.model = self.view.model
        self.player = Player(self.view.compiled, self.view.start or {}, seed)
        self.can_end = self.model.game.finished is not None
        self.batches: list[Batch] = []
        self.notes = [_NO_CHAIN]

    def games(self) -> list[Measure]:
        batches = self.batches = play_games(
            self.player, self.trials, None, by_roll=self.view.by_roll
        )
        chosen = list(map(measures.within, sorted(set(measures.seen_quantiles(batches)))))
        if len(endings := measures.seen_squares(batches)) > 1:
            chosen += measures.shares("outcomes", in_order(endings))
        if stopped := self.trials - sum(map(measures.finished, batches)):
            self.notes.append(
                f"{stopped:,} of the games were stopped after {rolls_per_game(self.trials):,} "
                "rolls and count as unfinished. Play fewer, or raise the limit on rolls."
            )
            return [Measure("ends", measures.finished), *chosen]
        return [measures.mean_length(""), *chosen, *self.totals(measures.seen_events(batches))]

    def totals(self, events: Any) -> Iterator[Measure]:
        return measures.amounts(
            "total", (x for x in events if not x.startswith("jump ")), self.model
        )

    def rolls(self) -> list[Measure]:
        require_time(self.trials)
        batches = self.batches = play_rolls(self.player, self.trials)
        chosen: list[Measure] = []
        if (dice := self.model.dice) is not None:
            chosen += measures.dice_shares(dice, in_order(face_of(dice, roll) for roll in dice))
        squares = in_order(measures.seen_squares(batches))
        return [*chosen, *self.long_run(squares, measures.seen_events(batches))]

    def long_run(self, squares: Any, events: Any) -> Iterator[Measure]:
        view = "by_roll." if self.model.has_dice else ""
        yield from measures.shares(f"{view}long_run", squares)
        yield from measures.amounts(f"{view}rate", events, self.model)

    def observed(self, measure: Measure) -> Observation:
        seen, _ = measure.estimate(self.batches)
        return Observation(measure.question, seen, None, self.estimated_error(measure))

    def estimated_error(self, measure: Measure) -> Any:
        self.notes.append(_BY_BATCHES)
        square = measure.squared_error(self.batches)
        return None if square is None else root(square)


class _RunBesideChain(_Run):
    """One simulation, whose chain tells where play is stuck, what to count and what to expect."""

    def __init__(self, analysis: Analysis, trials: int, seed: int, digits: int) -> None:
        self.given, self.analysis, self.digits = analysis, affordable(analysis, TABLES), digits
        self.work, self.chain = Work(), view_of(self.analysis).chain
        require_no_symbols(self.chain.all_symbols, "A simulation")
        _ = self.chain.start
        super().__init__(analysis, trials, seed)
        self.can_end, self.notes = not self.chain.finished.isdisjoint(self.chain.reachable), []
        self.has_variances = is_cheap(analysis, TABLES)
        self.too_slow: set[str] = set()

    def games(self) -> list[Measure]:
        chain = view_of(self.analysis.by_roll).chain
        trapped = chain.nodes - chain.can_finish
        rolls = sort_key(Length(AbsorptionTime(chain.stopped_at(trapped | chain.finished))).mean)
        require_time(self.trials * rolls)
        stuck = {chain.states[node] for node in trapped}
        self.batches = play_games(self.player, self.trials, stuck, by_roll=self.view.by_roll)
        always_ends = trapped.isdisjoint(chain.reachable)
        view = "" if always_ends else "given()."
        chosen = [] if always_ends else [Measure("ends", measures.finished)]
        chosen += [measures.mean_length(view), *self.finishing(view)]
        if len(self.analysis.outcomes) > 1:
            chosen += measures.shares("outcomes", self.analysis.outcomes)
        return [*chosen, *self.totals(chain.space.event_names if always_ends else ())]

    def finishing(self, view: str) -> list[Measure]:
        """Return the chances of having finished by some quantiles, true ones if they are quick."""
        steps = measures.seen_quantiles(self.batches)
        self.work = Work(steps=max(steps, default=0))
        self.analysis = affordable(self.analysis, self.work)
        budget = _QUICK_IN_FLOATS if self.digits <= _TEXT_DIGITS else _QUICK_IN_INTEGERS
        products = self.work.steps * len(self.chain.matrix.entries)
        if products <= budget or (self.has_fractions and not self.view.digits):
            length = self.analysis.ask(f"{view}length")
            return list(map(measures.within, sorted(set(map(length.quantile, measures.LEVELS)))))
        chosen = list(map(measures.within, sorted(set(steps))))
        self.too_slow.update(each.question for each in chosen)
        return chosen

    def rolls(self) -> list[Measure]:
        require_time(self.trials)
        self.batches, chosen = play_rolls(self.player, self.trials), list[Measure]()
        with suppress(ExactboardError):  # Dice that differ from state to state have no totals.
            faces, chain = self.analysis.dice, self.chain
            dice = chain.compiled.dice_at(chain.states[min(chain.rolling, default=0)])
            chosen += measures.dice_shares(dice, faces)
        return [*chosen, *self.long_run(self.analysis.long_run, self.chain.events)]

    @cached_property
    def has_fractions(self) -> bool:
        return exact_seconds(self.given, self.work) <= _REASONABLE_SECONDS

    def observed(self, measure: Measure) -> Observation:
        question, (seen, trials) = measure.question, measure.estimate(self.batches)
        if question in self.too_slow:
            return super().observed(measure)
        exact = self.analysis.ask(question)
        if measure.sums_rewards and not self.has_variances:
            error = self.estimated_error(measure)
            gap = _in_errors(seen - exact, error)
        else:
            spread = spread_of(self.analysis, question)
            error = spread.standard_error(trials)
            is_stepped = isinstance(exact, Enclosure) and question.startswith("length.at_most")
            if is_stepped and error and self.digits <= _TEXT_DIGITS:
                gap = (seen - _as_it_stands(exact)) / error
            else:
                gap = spread.gap(seen - exact, trials)
            self.notes += [_SEVERAL_CLASSES] * (error is None)
        is_rounded = isinstance(exact, Enclosure) and not self.view.digits
        if is_rounded and self.has_fractions:
            exact = Deferred(exact, self.given, question)
        return Observation(question, seen, exact, error, gap)


def _as_it_stands(value: Enclosure) -> Enclosure:
    """Return an enclosure that is never narrowed, as a tiny gap's digits aren't worth the time."""
    bounds = real_of(value).narrowed(_TEXT_DIGITS)
    return Enclosure(lambda _: bounds, _TEXT_DIGITS)


def _in_errors(difference: Any, error: Any) -> Any:
    return None if error in (None, 0) else Spread(error**2).gap(difference, 1)
