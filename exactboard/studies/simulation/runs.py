"""Runs of a simulation: which questions each answers, and with which standard errors.

A `Run` has only what play shows. Where the chain is quickly built, a subclass adds the exact values
and variances, and `RaceRun` does so for players who interact.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import sympy

from exactboard.boards.tracks.joint_game import joint_game
from exactboard.errors import ExactboardError, LimitError
from exactboard.limits import Limits
from exactboard.linalg.graph import NodeSet
from exactboard.models.dice.kinds import face_of
from exactboard.models.game_model import dice_rolled
from exactboard.models.names import in_order
from exactboard.numbers.enclosure import Enclosure, real_of, root, sort_key
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import require_no_symbols, total
from exactboard.questions.analysis import Analysis
from exactboard.questions.lengths.laws import AbsorptionTime
from exactboard.questions.lengths.length import Length
from exactboard.questions.precision import TABLES, Work, affordable, exact_seconds, is_cheap
from exactboard.questions.rewards import event_key, lost_by_condition
from exactboard.questions.view import ModelView
from exactboard.results.numbers import decimal
from exactboard.studies.deferred import Deferred
from exactboard.studies.simulation import counting, measures
from exactboard.studies.simulation.lockstep import play_in_lockstep
from exactboard.studies.simulation.measures import Measure
from exactboard.studies.simulation.playing import (
    GamePlayer,
    Player,
    RacePlayer,
    SpacePlayer,
    player_of,
)
from exactboard.studies.simulation.results import NO_CHAIN, TEXT_DIGITS, Observation
from exactboard.studies.simulation.sampling import Spread, spread_of

# Steps times transitions that take about a second: in floats, which can prove the digits that the
# text shows, and in integers.
_QUICK_IN_FLOATS, _QUICK_IN_INTEGERS = 3 * 10**8, 10**7
# A fraction that would take longer than this stays an enclosure, even when it is read.
_REASONABLE_SECONDS = 30
_BY_BATCHES = "Where no exact variance was at hand, the standard error comes from the play itself."
_SEVERAL_CLASSES = "One run settles in one closed class, so it needn't show the shares over all."
# A simulation can do without its chain, so it explores only so many states for it.
_QUICK_STATES = 100_000
# A joint chain of up to so many states is solved in fractions, and a larger one in decimals.
_FEW_STATES = 500


def run_of(analysis: Analysis, trials: int, seed: int, digits: int) -> "Run":
    """Return a simulation, which has the chain if that is at hand, needed, or quickly found."""
    view = analysis._view
    needs_chain = view.conditions or view.model.policy.objective is not None
    if not (view.is_built or view.model.states or needs_chain):
        try:
            with _for_quick_exploring(view.limits):
                _ = view.model.layout or view.compiled.usual
                view.space()
        except LimitError:
            return Run(analysis, trials, seed)
    return _RunWithChain(analysis, trials, seed, digits)


class Run:
    """A simulation without the chain. Its questions and its errors come from what play shows.

    `play` fills `batches`, and returns the measures to be read off them.
    """

    def __init__(self, analysis: Analysis, trials: int, seed: int) -> None:
        self.view, self.trials, self.seed = analysis._view, trials, seed
        self.model = self.view.model
        self.can_end = self.model.can_end
        self.batches: list[counting.Batch] = []
        self.notes = [NO_CHAIN]

    @property
    def unit(self) -> str:
        """What the trials are."""
        if self.model.exit_rates is None:
            return "games" if self.can_end else "rolls"
        return "paths" if self.can_end else "jumps"

    def observations(self) -> list[Observation]:
        """Play, and return what was seen of each question that has any trials."""
        return [self.observation(x) for x in self.play() if any(map(x.trials, self.batches))]

    def play(self) -> list[Measure]:
        """Play so many games, or one endless game for so many rolls."""
        return self._play_games() if self.can_end else self._play_rolls()

    def observation(self, measure: Measure) -> Observation:
        """Return a measure's estimate, with a standard error from the spread of the batches."""
        self.notes.append(_BY_BATCHES)
        (seen, _), square = measure.estimate(self.batches), measure.squared_error(self.batches)
        return Observation(measure.question, seen, None, None if square is None else root(square))

    def note_stopped_games(self) -> None:
        """Add a note if some games took too many rolls."""
        if stopped := sum(batch.stopped for batch in self.batches):
            effect = "and count as unfinished"
            if counting.were_cut_short(self.batches):
                effect = "while others were still finishing, so how games end is left out"
            self.notes.append(
                f"{stopped:,} of the games were stopped after "
                f"{counting.rolls_per_game(self.trials):,} rolls {effect}. "
                "Play fewer, or raise the limit on rolls."
            )

    @cached_property
    def _player(self) -> Player:
        joint, starts = joint_game(self.model), self.view.start or ()
        if joint and joint.cards and all(isinstance(x, int) for x in starts):
            # Without the pile in them, states repeat, and each move is worked out once.
            return GamePlayer(self.view, self.seed, joint.solo_game(), joint.cards)
        return player_of(self.view, self.seed)

    def _play_games(self) -> list[Measure]:
        batches = self.batches = counting.Games(self._player, self.view.by_roll).play(self.trials)
        self.note_stopped_games()
        chosen = list(map(measures.finished_within, measures.seen_quantiles(batches)))
        if counting.were_cut_short(batches):
            return chosen
        if len(endings := measures.seen_squares(batches)) > 1:
            chosen += measures.shares("outcomes", in_order(endings))
        if sum(map(measures.finished, batches)) < self.trials:
            return [Measure("ends", measures.finished), *chosen]
        totals = self._totals(measures.seen_events(batches))
        return [measures.mean_length("length"), *chosen, *totals]

    def _play_rolls(self) -> list[Measure]:
        batches = self.batches = counting.play_rolls(self._player, self.trials)
        chosen: list[Measure] = []
        if (dice := self.model.dice) is not None:
            chosen += measures.dice_shares(dice, in_order(face_of(dice, roll) for roll in dice))
        squares = in_order(measures.seen_squares(batches))
        return [*chosen, *self._long_run(squares, measures.seen_events(batches))]

    def _totals(self, events: Iterable[str]) -> Iterator[Measure]:
        shown = (name for name in events if not name.startswith("jump "))
        return measures.amounts("total", self._by_key(shown), self.model)

    def _long_run(self, squares: Iterable[Hashable], events: Iterable[str]) -> Iterator[Measure]:
        view = "by_roll." if self.model.has_dice else ""
        return measures.long_run(view, squares, self._by_key(events), self.model)

    def _by_key(self, events: Iterable[str]) -> dict[str, str]:
        """Return some events by the names that questions use for them."""
        return {name: name for name in events}


class _RunWithChain(Run):
    """A simulation whose chain gives the states where play is stuck, and the exact values.

    `analysis` is in proved decimals if fractions are costly, and `original` is the user's own.
    There is a `clock` if the chain has exit rates. `work` is what the exact values need, and the
    questions that are `too_slow` go without them.
    """

    def __init__(self, analysis: Analysis, trials: int, seed: int, digits: int) -> None:
        super().__init__(analysis, trials, seed)
        self.original, self.analysis, self.digits = analysis, affordable(analysis, TABLES), digits
        chain = self.chain = self.analysis._view.chain
        require_no_symbols(chain.all_symbols, "A simulation")
        self.can_end, self.notes = not chain.finished.isdisjoint(chain.reachable), []
        self._player, self.clock = player_of(self.view, seed), None
        if chain.exit_rates is not None:
            self.clock = counting.Clock(chain.unconditioned or chain, self._player.source)
        self.has_variances = is_cheap(analysis, TABLES)
        self.work = Work()
        self.too_slow: set[str] = set()

    def play(self) -> list[Measure]:
        chosen = super().play()
        if self.clock:
            self._add_reward_rates()
        return chosen

    def _play_games(self) -> list[Measure]:
        # Play goes move by move, and a move is a roll unless time is continuous.
        view = self.analysis._view.replaced(by_roll=not self.clock)
        chain, stuck = view.chain, view.unconditioned.nodes - view.chain.can_finish
        counting.require_rolls(rolls := self.trials * _mean_rolls(view, stuck))
        states, is_given = {chain.states[node] for node in stuck}, bool(self.view.conditions)
        player, batches = self._player, None
        if isinstance(player, SpacePlayer) and not (self.clock or is_given):
            batches = play_in_lockstep(player, self.trials, states, float(rolls))
        self.batches = batches or counting.Games(
            player, self.view.by_roll, self.clock, states, known=True, drop_stuck=is_given
        ).play(self.trials)
        if is_given:
            self._note_kept_games()
        always_ends = stuck.isdisjoint(chain.reachable)
        length = "length" if always_ends else "given().length"
        chosen = [] if always_ends else [Measure("ends", measures.finished)]
        chosen += [
            measures.mean_length(length),
            *map(measures.finished_within, self._deadlines(length)),
        ]
        if len(self.analysis.outcomes) > 1:
            chosen += measures.shares("outcomes", self.analysis.outcomes)
        events = set(chain.events if self.clock else chain.space.event_names)
        events -= lost_by_condition(self.chain)
        return [*chosen, *self._totals(events if always_ends else ())]

    def _by_key(self, events: Iterable[str]) -> dict[str, str]:
        return {event_key(self.chain, name): name for name in events}

    def _note_kept_games(self) -> None:
        if not (kept := sum(batch.trials for batch in self.batches)):
            raise ExactboardError(
                f"None of the {self.unit} ended as given. Play more, or drop given."
            )
        self.notes.append(f"{kept:,} of the {self.unit} ended as given, and only those count.")

    def _deadlines(self, length: str) -> Sequence[int | str]:
        """Return the times for `at_most`: true quantiles if they are quick, or else those seen."""
        if self.clock:  # Quantiles would be irrational, so these are round multiples of the mean.
            mean = sympy.Rational(decimal(self.analysis.ask(f"{length}.mean"), 1)) or sympy.S.One
            return [str(decimal(mean * quarters / 4, 10)) for quarters in (1, 2, 4, 8)]
        seen = measures.seen_quantiles(self.batches)
        self.work = Work(steps=max(seen, default=0))
        self.analysis = affordable(self.analysis, self.work)
        budget = _QUICK_IN_FLOATS if self.digits <= TEXT_DIGITS else _QUICK_IN_INTEGERS
        products = self.work.steps * len(self.chain.matrix.entries)
        if products <= budget or (self._has_fractions and not self.view.digits):
            return sorted(set(map(self.analysis.ask(length).quantile, measures.LEVELS)))
        self.too_slow = {measures.finished_within(steps).question for steps in seen}
        return seen

    def _play_rolls(self) -> list[Measure]:
        self.batches = counting.play_rolls(self._player, self.trials, self.clock)
        chosen: list[Measure] = []
        with suppress(ExactboardError):  # Dice that differ from state to state have no totals.
            faces, chain = self.analysis.dice, self.chain
            dice = dice_rolled(chain.compiled, chain.states[min(chain.rolling, default=0)])
            chosen += measures.dice_shares(dice, faces)
        return [*chosen, *self._long_run(self.analysis.long_run, self.chain.events)]

    def _add_reward_rates(self) -> None:
        """Count what the time in each state has earned as one more event of each batch."""
        for name in self.chain.events:
            rates = self.model.per_unit_time(self.chain, name, {}).items()
            for batch in self.batches:
                earned = total(x * batch.stays[self.chain.states[node]] for node, x in rates)
                batch.events[((name, earned * scalar(batch.tick)),)] += 1

    @cached_property
    def _has_fractions(self) -> bool:
        """Whether the exact values' fractions would take a reasonable time, should they be read."""
        return exact_seconds(self.original, self.work) <= _REASONABLE_SECONDS

    def observation(self, measure: Measure) -> Observation:
        question, (seen, trials) = measure.question, measure.estimate(self.batches)
        if question in self.too_slow:
            return super().observation(measure)
        exact = self.analysis.ask(question)
        if measure.sums_rewards and not self.has_variances:
            error = super().observation(measure).standard_error
            gap = Spread(error**2).gap(seen - exact, 1) if error is not None else None
        else:
            spread = spread_of(self.analysis, question)
            error = spread.standard_error(trials)
            is_stepped = isinstance(exact, Enclosure) and question.startswith("length.at_most")
            if is_stepped and error and self.digits <= TEXT_DIGITS:
                gap = (seen - _never_narrowed(exact)) / error
            else:
                gap = spread.gap(seen - exact, trials)
            if error is None:
                self.notes.append(_SEVERAL_CLASSES)
        if isinstance(exact, Enclosure) and not self.view.digits and self._has_fractions:
            exact = Deferred(exact, self.original, question)
        return Observation(question, seen, exact, error, gap)


class RaceRun(Run):
    """Races that are played by the rules. The joint chain gives exact values, if it is quick."""

    def __init__(self, analysis: Analysis, trials: int, seed: int, players: int) -> None:
        super().__init__(analysis, trials, seed)
        self.players, self.analysis = players, _with_joint_chain(analysis, players)
        self.notes = [f"The rows of race({players}) are from races, and the rest from play alone."]
        if self.analysis is None:
            self.notes.append("The joint chain is too large for the race to have exact values.")

    def play(self) -> list[Measure]:
        joint = joint_game(self.model)
        assert joint is not None
        player = RacePlayer(self.view, self.seed, joint, self.players)
        self.batches = counting.Games(player).play(self.trials)
        if counting.were_cut_short(self.batches):
            raise self.view.limits.refusal("rolls", "Too many races were stopped before their end")
        self.note_stopped_games()
        race = f"race({self.players})"
        wins = measures.shares(f"{race}.wins", range(1, self.players + 1))
        may_draw = self.analysis is not None and self.analysis.race(self.players).draws != 0
        if may_draw or sum(map(measures.finished, self.batches)) < self.trials:
            return [*wins, Measure(f"{race}.draws", lambda x: x.trials - measures.finished(x))]
        rounds = measures.mean_length(f"{race}.rounds", self.players)
        return [*wins, rounds, measures.mean_length(f"{race}.moves")]

    def observation(self, measure: Measure) -> Observation:
        if self.analysis is None:
            return super().observation(measure)
        question, (seen, trials) = measure.question, measure.estimate(self.batches)
        exact, spread = self.analysis.ask(question), spread_of(self.analysis, question)
        error, gap = spread.standard_error(trials), spread.gap(seen - exact, trials)
        return Observation(question, seen, exact, error, gap)


def _for_quick_exploring(limits: Limits) -> Limits:
    """Return limits that allow 100,000 states, or a twentieth of the limit if that is more."""
    states = max(_QUICK_STATES, limits.states // 20)
    return replace(limits, states=min(limits.states, states))


def _with_joint_chain(analysis: Analysis, players: int) -> Analysis | None:
    """Return a view whose race can be solved quickly, if there is one."""
    view = analysis._view
    quick = _for_quick_exploring(view.limits)
    few = replace(quick, states=min(quick.states, _FEW_STATES))
    for limits, digits in (few, view.digits), (quick, view.digits or 6):
        with suppress(LimitError), limits:
            limited = Analysis(view.replaced(limits=limits, digits=digits))
            limited.race(players)
            return limited
    return None


def _mean_rolls(view: ModelView, stuck: NodeSet) -> Fraction:
    """Return the mean number of rolls until play finishes, or can't end as the view asks."""
    plain = view.unconditioned
    steps = replace(plain.stopped_at(stuck | plain.finished), exit_rates=None)
    return sort_key(Length(AbsorptionTime(steps)).mean)


def _never_narrowed(value: Enclosure) -> Enclosure:
    """Return an enclosure with fixed bounds, as a tiny gap's digits aren't worth the time."""
    bounds = real_of(value).narrowed(TEXT_DIGITS)
    return Enclosure(lambda _: bounds, TEXT_DIGITS)
