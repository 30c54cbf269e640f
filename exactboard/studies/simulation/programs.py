"""A simulation of a program: its own function, run with Python's own generator."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import cache, partial
from itertools import accumulate
from typing import Any

import numpy as np
import sympy

from exactboard.errors import ExactboardError
from exactboard.models.programs.endings import first_part, leaves, number_of, spelled
from exactboard.models.programs.labels import State
from exactboard.models.programs.model import ProgramModel
from exactboard.models.programs.playing import Generators, OutOfDraws, play_with_choices
from exactboard.numbers.enclosure import root
from exactboard.numbers.scalars import expression, require_no_symbols
from exactboard.questions.analysis import Analysis
from exactboard.questions.choices import listed_decisions
from exactboard.questions.precision import TABLES, affordable
from exactboard.questions.programs.part import parts_at_hand
from exactboard.questions.view import ModelView
from exactboard.results.numbers import text
from exactboard.studies.simulation.counting import rolls_per_game
from exactboard.studies.simulation.measures import LEVELS, spelled_keys
from exactboard.studies.simulation.results import Observation, Simulation
from exactboard.studies.simulation.sampling import spread_of

_MOST_PARTS, _MOST_OUTCOMES = 8, 12
# Games that are stopped may use up this share of the limit on rolls.
_SHARE_FOR_STOPPED = 20
# A question, with the number that each game gives it.
Measure = tuple[str, Callable[[Any], Any]]


def program_simulation(analysis: Analysis, trials: int, seed: int) -> Simulation:
    """Play so many games. Observe the outcomes, and the mean and some tails of each number."""
    view, notes = analysis._view, list[str]()
    assert isinstance(view.model, ProgramModel)
    require_no_symbols(view.model.symbols, "A simulation")
    if view.start != view.compiled.usual_start:
        raise ExactboardError("A program is played from its beginning. Drop starting_at.")
    known: Analysis | None = None
    try:
        known = affordable(analysis, TABLES)
        _ = known._view.chain
    except ExactboardError as refusal:
        if view.model.has_choices:
            raise
        known = None
        notes.append(f"There are no exact values. {refusal}")
    results, stopped = _played(view, view.model, trials, seed)
    for wanted in view.conditions:
        keys = list(map(view.model.as_square, wanted))
        results = Counter({x: n for x, n in results.items() if not keys or _square(x) in keys})
    if view.conditions:
        notes.append(f"{results.total():,} of the games ended as given, and only those count.")
    if stopped:
        notes.append(
            f"{stopped:,} of the games were stopped after {rolls_per_game(trials):,} draws, and "
            "count as unfinished. Play fewer, or raise the limit on rolls."
        )
    unfinished = 0 if view.conditions else stopped
    if not results.total() + unfinished:
        raise ExactboardError("None of the games ended as given. Play more, or drop given.")
    measures = _measures(
        results, known, has_means=not stopped and (known is None or known.ends == 1)
    )
    observations = [_observation(known, each, results, unfinished) for each in measures]
    return Simulation(trials, "games", seed, observations, tuple(notes))


def _square(result: Any) -> Any:
    return "None" if (first := first_part(result)) is None else first


def _played(
    view: ModelView, model: ProgramModel, trials: int, seed: int
) -> tuple[Counter[Any], int]:
    """Return how often each result was returned, and how many games were stopped."""
    generators, results, stopped = Generators(seed), Counter[Any](), 0
    each_game, draws = rolls_per_game(trials), 0
    play = partial(model.original.play, generators)
    if model.has_choices:
        states = {state.key: state for state in model.latest.states.values()}
        play = partial(play_with_choices, model.machine, generators, states, _chooser(view))
    for _ in range(trials):
        generators.draws_left = each_game
        try:
            results[play()] += 1
        except OutOfDraws:
            stopped += 1
        draws += each_game - generators.draws_left
        if (
            draws > view.limits.rolls
            or stopped * each_game * _SHARE_FOR_STOPPED > view.limits.rolls
        ):
            raise view.limits.refusal("rolls", "The games take too many draws")
    return results, stopped


def _chooser(view: ModelView) -> Callable[[State], Hashable]:
    """Return the function from a state to the label that is taken there, or None for any."""
    settlement = view.settlement()

    @cache
    def chosen(state: State) -> Hashable:
        assert settlement is not None
        which = np.array([settlement.decisions_at(state)[None]])
        return listed_decisions(settlement, which)[0].chosen

    return chosen


def _measures(
    results: Counter[Any], known: Analysis | None, *, has_means: bool
) -> Iterator[Measure]:
    """Yield the questions that suit what was seen."""
    if not has_means:
        yield "ends", lambda _: 1
    parts = [dict(leaves(result)) for result in results]
    paths = [
        x for own in parts[:1] for x in own if all(number_of(y.get(x)) is not None for y in parts)
    ]
    paths = [x for x in parts_at_hand(known._view) if x in paths] if known else paths
    for path in paths[:_MOST_PARTS]:
        name, part = spelled(path), partial(_part, path)
        if has_means:
            yield f"{name}.mean", part
        seen = Counter[Any]()
        for result, count in results.items():
            seen[part(result)] += count
        values = sorted(seen)
        below = list(accumulate(seen[x] for x in values))
        quantiles = sorted({values[bisect_left(below, level * below[-1])] for level in LEVELS})
        for bound in quantiles if len(values) > _MOST_OUTCOMES else ():
            yield f"{name}.at_most({text(bound)})", partial(_is_at_most, part, bound)
    squares = Counter[Any]()
    for result, count in results.items():
        squares[_square(result)] += count
    if len(squares) <= _MOST_OUTCOMES or not {(), (0,)} & {*paths}:
        likeliest = sorted((x for x, _ in squares.most_common(_MOST_OUTCOMES)), key=_rank)
        for square, key in spelled_keys(likeliest):
            yield f"outcomes[{key}]", partial(_is_on, square)


def _rank(square: Any) -> tuple[bool, Any]:
    return (False, square) if isinstance(square, int) else (True, str(square))


def _part(path: tuple[Hashable, ...], result: Any) -> sympy.Expr:
    for key in path:
        result = result[key]
    return expression(number_of(result) or 0)


def _is_at_most(part: Callable[[Any], Any], bound: Any, result: Any) -> int:
    return int(bool(part(result) <= bound))


def _is_on(square: Any, result: Any) -> int:
    return int(_square(result) == square)


def _observation(
    known: Analysis | None, measure: Measure, results: Counter[Any], unfinished: int
) -> Observation:
    (question, value_of), trials = measure, results.total() + unfinished
    values = [(sympy.S(value_of(result)), count) for result, count in results.items()]
    seen = sympy.S(sum(x * count for x, count in values)) / trials
    if known is not None:
        try:
            exact, spread = known.ask(question), spread_of(known, question)
        except ExactboardError:
            pass  # A count with no bound on either side has only moments.
        else:
            error, gap = spread.standard_error(trials), spread.gap(seen - exact, trials)
            return Observation(question, seen, exact, error, gap)
    variance = sympy.S(sum(x**2 * count for x, count in values)) / trials - seen**2
    return Observation(question, seen, None, root(variance / (trials - 1)) if trials > 1 else None)
