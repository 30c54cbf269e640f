"""A simulation of a chain by formula whose states can't be listed.

Such a chain may wander for ever, so only what no stopping can bias is observed: one long run if it
has an equilibrium, whole games if their mean length is finite, and else the first steps.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import sympy

from exactboard.errors import ExactboardError, collected_notes
from exactboard.linalg.vectors import sum_by_key
from exactboard.models.formulas.model import FormulaModel
from exactboard.models.game import Move, amounts_by_name
from exactboard.models.names import in_order
from exactboard.numbers.enclosure import sort_key
from exactboard.numbers.scalars import as_ratio, require_no_symbols, total
from exactboard.questions.analysis import Analysis
from exactboard.questions.view import ModelView
from exactboard.results.numbers import decimal, text
from exactboard.studies.simulation import counting, measures
from exactboard.studies.simulation.counting import Batch
from exactboard.studies.simulation.measures import Measure
from exactboard.studies.simulation.playing import Player, urn_with
from exactboard.studies.simulation.results import Observation, Simulation
from exactboard.studies.simulation.sampling import Spread

_STEPS, _MOST_KEYS = (1, 2, 5, 10, 20), 10
# The exact values are worked out only on so many states.
_QUICK_STATES = 100_000
_TICKS = 2**64
_BY_BATCHES = "The standard errors come from the play itself."
_FIRST_STEPS = "Play may go on too long to follow, so only its first steps were observed."


def formula_simulation(analysis: Analysis, trials: int, seed: int) -> Simulation:
    """Play by the formula's own lines."""
    view, model = analysis._view, analysis._view.model
    assert isinstance(model, FormulaModel)
    parts = (x for state in view.start or () for x in model.formula.coordinates(state))
    general = [x.name for part in parts if isinstance(part, sympy.Expr) for x in part.free_symbols]
    require_no_symbols({*model.formula.symbols, *general}, "A simulation")
    if view.start is None or view.conditions or model.formula.labels:
        raise ExactboardError(
            "Such a chain is simulated from a start, with no choices and no given. Set the rule "
            "start, or give every variable a finite range."
        )
    limits = replace(view.limits, states=min(view.limits.states, _QUICK_STATES))
    exact = partial(_exact, Analysis(view.replaced(limits=limits)))
    player, notes = _Player(view, seed, model), [_BY_BATCHES]
    clock = _Clock(model, player.source) if model.time == "continuous" else None
    if (steps := exact(("jump_chain." if clock else "") + "length.mean")) not in (None, sympy.oo):
        counting.require_rolls(int(sort_key(steps) * trials))
        batches = counting.Games(player, clock=clock, known=True).play(trials)
        unit, chosen = "paths" if clock else "games", _of_games(model, batches)
    elif exact("recurrence") == "positive recurrent" and exact("ends") == 0:
        batches = counting.play_rolls(player, trials, clock)
        unit, chosen = "jumps" if clock else "rolls", _of_long_run(model, batches)
    else:
        batches = _first_steps(player, trials)
        unit, chosen = "paths", _of_first_steps(model, batches)
        notes.append(_FIRST_STEPS)
    observations = [_observation(x, batches, exact(x.question)) for x in chosen]
    return Simulation(trials, unit, seed, observations, tuple(notes))


def _exact(analysis: Analysis, question: str) -> Any:
    with suppress(ExactboardError), collected_notes():
        return analysis.ask(question)
    return None


def _observation(measure: Measure, batches: list[Batch], exact: Any) -> Observation:
    (seen, _), square = measure.estimate(batches), measure.squared_error(batches)
    spread, gap = Spread(square), None
    if exact is not None and exact is not sympy.oo and (digits := decimal(exact, 20)):
        gap = spread.gap(seen - sympy.Rational(digits), 1)
    return Observation(measure.question, seen, exact, spread.standard_error(1), gap)


class _Player(Player):
    def __init__(self, view: ModelView, seed: int, model: FormulaModel) -> None:
        super().__init__(view, seed)
        self.model, self.square_of = model, model.square_of
        self.is_finished = lru_cache(_QUICK_STATES)(model.is_finished)
        self._urn = lru_cache(_QUICK_STATES)(lambda state: urn_with(self._chances(state)))

    def _chances(self, state: Hashable) -> dict[Move, Any]:
        (steps,) = self.model.played(state).values()
        return sum_by_key(
            (Move(x.target, events=amounts_by_name(x.events)), x.weight) for x in steps
        )

    def moves(self, state: Hashable) -> Iterator[tuple[Hashable, Move]]:
        while True:
            move = self._urn(state).draw(self.source)
            yield None, move
            state = move.state

    def successors(self, state: Hashable) -> Iterator[Hashable]:
        return (move.state for move in self._urn(state).outcomes)


class _Clock(counting.Clock):
    """Draws the holding times of states whose rates are found as they are met."""

    def __init__(self, model: FormulaModel, source: random.Random) -> None:
        self.model, self.source, self.tick = model, source, sympy.Rational(1, _TICKS)

    def stay(self, state: Hashable) -> int:
        (steps,) = self.model.options(state).values()
        rate = as_ratio(total(x.weight for x in steps if x.target != state) or steps[0].weight)
        return int(int(self.source.expovariate(1) * _TICKS) / rate)


def _keys(counts: Counter[Hashable]) -> Iterator[tuple[Hashable, str]]:
    """Yield the states that were counted most, in order, each as a question spells it."""
    states = in_order(state for state, _ in counts.most_common(_MOST_KEYS))
    return ((state, text([state])[1:-1]) for state in states)


def _is_number(model: FormulaModel) -> bool:
    """Say whether a state is one whole number."""
    first, *others = model.formula.variables
    return not (others or first.members)


def _of_games(model: FormulaModel, batches: list[Batch]) -> list[Measure]:
    chosen = [measures.mean_length("length")]
    if len(endings := sum((x.squares for x in batches), Counter[Hashable]())) > 1:
        chosen += (Measure(f"outcomes[{key}]", partial(_on, x)) for x, key in _keys(endings))
    return [*chosen, *measures.amounts("total", {x: x for x in model.events}, model)]


def _on(state: Hashable, batch: Batch) -> int:
    return batch.squares[state]


def _of_long_run(model: FormulaModel, batches: list[Batch]) -> list[Measure]:
    def time(batch: Batch) -> int:
        return batch.squares.total()

    def weighted(batch: Batch) -> int:
        return sum(int(str(state)) * x for state, x in batch.squares.items())

    shares = _keys(sum((x.squares for x in batches), Counter[Hashable]()))
    chosen = [Measure(f"stationary[{key}]", partial(_on, state), time) for state, key in shares]
    chosen += [Measure("stationary.mean", weighted, time)] if _is_number(model) else []
    return [*chosen, *measures.long_run("", (), {x: x for x in model.events}, model)]


def _first_steps(player: Player, trials: int) -> list[Batch]:
    """Play the first steps. `squares` counts each number of `_STEPS` with the state then."""
    counting.require_rolls(trials * _STEPS[-1])
    batches = counting.empty_batches(trials, None)
    for batch in batches:
        for _ in range(batch.trials):
            state = player.start()
            moves = player.moves(state)
            for steps in range(_STEPS[-1] + 1):
                if steps in _STEPS:
                    batch.squares[steps, state] += 1
                if steps < _STEPS[-1] and not player.is_finished(state):
                    state = next(moves)[1].state
    return batches


def _of_first_steps(model: FormulaModel, batches: list[Batch]) -> list[Measure]:
    def summed(steps: int, value: Any, batch: Batch) -> int:
        pairs: Any = batch.squares.items()
        return sum(value(state) * count for (n, state), count in pairs if n == steps)

    view = "jump_chain." if model.time == "continuous" else ""
    seen: Any = sum((x.squares for x in batches), Counter[Hashable]())
    early = Counter({state: count for (n, state), count in seen.items() if n == 2})
    chosen = [Measure(f"{view}after(2)[{key}]", partial(_on, (2, x))) for x, key in _keys(early)]
    if any(model.is_finished(state) for _, state in seen):
        chosen += (
            Measure(f"{view}length.at_most({n})", partial(summed, n, model.is_finished))
            for n in _STEPS
        )
    if _is_number(model):
        chosen += (Measure(f"{view}E(X{n})", partial(summed, n, int)) for n in _STEPS)
    return chosen
