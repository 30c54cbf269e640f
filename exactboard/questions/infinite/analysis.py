"""The analysis of a chain by formula whose range is infinite, or ends in a symbol."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from string import ascii_letters
from typing import Any, Self

import sympy

from exactboard.errors import ExactboardError, collected_notes, note
from exactboard.lazy import question
from exactboard.markov.infinite.facts import NoAnswerError
from exactboard.markov.infinite.reversibility import is_reversible
from exactboard.markov.infinite.rule import Span, State
from exactboard.markov.infinite.walk import EXPLODES, POSITIVE
from exactboard.markov.random_variables import Observed, RandomVariable, observations
from exactboard.models.compiled import CompiledModel
from exactboard.models.formulas.formula import Formula
from exactboard.models.formulas.model import ContinuousFormulaModel, FormulaModel
from exactboard.numbers.enclosure import UserNumber
from exactboard.numbers.scalars import ONE
from exactboard.questions.arguments import is_formula, whole_number
from exactboard.questions.front.observation import PathQuestions
from exactboard.questions.infinite import first_steps
from exactboard.questions.infinite.asking import Asking, by_exploring
from exactboard.questions.infinite.base import InfiniteQuestions
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.infinite.results import ByState, Outcomes, Shares, endings, outcome, rate
from exactboard.questions.infinite.solving import Setting, Solving, typical
from exactboard.questions.infinite.sums_of_steps import at_general_time
from exactboard.questions.infinite.times import ReturnTime, Time
from exactboard.questions.text.calls import Call, Expression
from exactboard.questions.text.events import EventReader, event_of
from exactboard.questions.text.probabilities import Conditional
from exactboard.questions.view import ModelView
from exactboard.results.display import few
from exactboard.results.numbers import text
from exactboard.results.table import Table


class InfiniteAnalysis(InfiniteQuestions, PathQuestions):
    """The questions that a chain with no finite matrix can answer. `analyze` returns one.

    A state may be a formula, and the variable's own name asks for the general answer.

    >>> from exactboard import analyze
    >>> walk = analyze("i in 0..oo; i -> i + 1: 1/3; i -> max(i - 1, 0): 2/3")
    >>> walk.recurrence, walk.stationary.mean, walk.ask("starting_at(i).time_to(0).mean")
    ('positive recurrent', 1, 3*i)
    """

    def __init__(self, view: ModelView) -> None:
        super().__init__(view)
        assert isinstance(view.model, FormulaModel)
        self._asking = Asking(view)
        self._model, self._reading = view.model, self._asking.reading

    @property
    def _symbols(self) -> Mapping[str, Any]:
        formula = self._model.formula
        words = {x: x for each in formula.variables for x in each.members if isinstance(x, str)}
        names = [*(x.name for x in formula.variables), *formula.symbols]
        return {**words, **{name: sympy.Symbol(name) for name in names}}

    @property
    @question
    def notes(self) -> list[str]:
        """What was repaired or assumed in reading the model."""
        with collected_notes() as notes, suppress(ExactboardError):
            if unfitted := typical(self._reading, _unfitted):
                note(f"A state that no line fits is absorbing: {few(unfitted)}.")
        return list(dict.fromkeys([*self._model.notes, *notes]))

    # Views.

    @question
    def starting_at(self, where: object) -> Self:
        """Return the view with another initial distribution.

        Args:
            where: A state, a formula for one, or a mapping of states to probabilities.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).starting_at("k").time_to(0).mean
        k
        """
        if isinstance(where, str) and where == "stationary":
            raise ExactboardError(
                "starting_at: An infinite chain can't start in equilibrium. Ask for stationary, or "
                "give the variable a finite range."
            )
        return super().starting_at(self._reading.as_key(where))

    @question
    def given(self, *outcomes: object) -> Self:
        """Return the view that is conditioned on how play ends.

        Args:
            outcomes: Play ends in one of these states. With none, it merely ends.

        >>> from exactboard import analyze
        >>> rising = analyze("i in 0..oo; i -> i + 1: 2/3 if i > 0; i -> i - 1: 1/3 if i > 0")
        >>> rising.starting_at(1).given().length.mean
        3
        """
        return self._with(conditions=(*self._view.conditions, outcomes))

    @cached_property
    @question
    def jump_chain(self) -> Self:
        """In continuous time, the discrete chain of the states that are visited, in order."""
        if self._model.time != "continuous":
            raise ExactboardError(
                "jump_chain needs a chain in continuous time, and this one takes discrete steps. "
                "Drop it; or if the lines give rates, add the line time = continuous."
            )
        return type(self)(self._view.with_rules({"time": "jumps"}))

    # Where play goes, and how long that takes.

    @cached_property
    @question
    def ends(self) -> UserNumber:
        """The probability that play ever finishes."""
        asking = self._asking
        return asking.or_explored(
            lambda: asking.answer(lambda x: x.walk.reaches(x.walk.finished, x.given)),
            lambda x: x.ends,
            is_chance=True,
        )

    @cached_property
    @question
    def outcomes(self) -> Outcomes:
        """The absorption probabilities: the chance of finishing in each final state."""
        return Outcomes(partial(endings, self._asking), partial(outcome, self._asking))

    @question
    def reaches(self, *states: object) -> UserNumber:
        """Return the hitting probability: the chance of ever being in one of some states.

        Args:
            states: States, or formulas for them.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=2, service=1, start=3).reaches(0)
        1/8
        """
        asking, keys = self._asking, _some(states, "reaches")
        return asking.or_explored(
            lambda: asking.answer(lambda x: x.walk.reaches(x.targets, x.given), targets=keys),
            lambda x: x.reaches(*keys),
            keys,
            is_chance=True,
        )

    @cached_property
    @question
    def length(self) -> Time:
        """The time to absorption."""
        return Time(self._asking)

    @question
    def time_to(self, *states: object) -> Time:
        """Return the hitting time of some states, which is 0 from one of them.

        Args:
            states: States, or formulas for them.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=1).time_to(3).mean
        6
        """
        return Time(self._asking, _some(states, "time_to"))

    @cached_property
    @question
    def return_time(self) -> Time:
        """The time until the chain is in its first state again."""
        return ReturnTime(self._asking)

    @cached_property
    @question
    def visits(self) -> ByState:
        """The expected steps that begin in each state; in continuous time, the time spent there."""
        answer = partial(self._asking.answer, lambda x: x.walk.visits(x.others[0], x.given))
        return ByState(self._reading, lambda key: answer(others=[key]))

    @question
    def total(self, what: str | Mapping[Any, object]) -> UserNumber:
        """Return the expected sum of rewards until play ends.

        Args:
            what: An event's name, or a mapping of events and states to weights.

        >>> from exactboard import analyze
        >>> analyze("i in 0..N; start = N; i -> i - 1 if i > 0; area += i").total("area")
        N*(N + 1)/2
        """
        reward = self._reading.reward(what)
        return self._asking.answer(lambda x: x.walk.total(reward, x.given), rewards=[reward])

    # The long run.

    @cached_property
    @question
    def recurrence(self) -> str | sympy.Expr:
        """The kind of the start's class: "transient", "null recurrent" or "positive recurrent"."""

        def work(case: Solving) -> str:
            walk = case.walk
            kinds = {*map(walk.recurrence, case.start or walk.layout.corners)}
            if case.given is not None:
                walk.reaches((), case.given)
            if len(kinds) > 1:
                raise NoAnswerError(
                    "The states are of several kinds, so this needs one start. Choose one with "
                    "starting_at."
                )
            return kinds.pop()

        setting = Setting(self._reading) if self._view.start is None else self._asking.setting
        found = self._asking.answer(work, replace(setting, needs_values=False))
        return found.name if isinstance(found, sympy.Symbol) else found

    @cached_property
    @question
    def stationary(self) -> Shares:
        """The stationary distribution π, with πP = π or πQ = 0. Of several, none is chosen."""
        return Shares(self._asking, from_start=False)

    @cached_property
    @question
    def long_run(self) -> Shares:
        """The long-run share of the time in each state, from the start."""
        return Shares(self._asking, from_start=True)

    @question
    def rate(self, what: str | Mapping[Any, object]) -> UserNumber:
        """Return the long-run sum of rewards for each step, or each unit of continuous time.

        Args:
            what: An event's name, or a mapping of events and states to weights.

        >>> from exactboard import analyze
        >>> analyze("queue", arrival=1, service=2).rate("waiting")
        1/2
        """
        return rate(self._asking, self._reading.reward(what))

    @cached_property
    @question
    def is_reversible(self) -> bool | sympy.Basic:
        """Whether some positive distribution π is in detailed balance: πᵢ·pᵢⱼ = πⱼ·pⱼᵢ."""

        def work(case: Solving) -> bool:
            walk = case.walk
            if not is_reversible(walk):
                return False
            if walk.explodes_in_balance:
                note(EXPLODES)
            elif any(walk.recurrence(x) != POSITIVE for x in walk.layout.corners):
                note(
                    "Where the chain isn't positive recurrent, detailed balance has a solution, "
                    "but one with an infinite sum, which is no distribution."
                )
                return False
            return not self._view.conditions

        found = self._asking.answer(work, Setting(self._reading, needs_values=False))
        return found if found.free_symbols else bool(found)

    # The first steps.

    @question
    def after(self, n: object) -> Table | ByState:
        """Return the distribution after n steps.

        Args:
            n: A number of steps; or for a walk with the same steps everywhere, a symbol.

        >>> from exactboard import analyze
        >>> analyze("i in -oo..oo; start = 0; i -> i + 1: p; i -> i - 1: 1 - p").after(3)[3]
        p**3
        """
        self._asking.require_steps()
        steps = n if is_formula(n) else whole_number(n, "after", 0)
        if not is_formula(n) and self._asking.is_plain(()):
            return by_exploring(self._view).after(steps)
        return ByState(self._reading, lambda key: self._mean(Observed(steps, (key,)), ONE))

    @question
    def probability(
        self, states: Mapping[Any, object], given: Mapping[Any, object] | None = None
    ) -> UserNumber:
        """Return the probability of being in some states at some times, as `P(...)` does in text.

        Args:
            states: For each number of steps, a state or a list of states.
            given: The condition, in the same form.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").probability({3: 7}, given={1: 5})
        1/4
        """
        return self._mean(
            event_of(states, "probability"), ONE if given is None else event_of(given, "given")
        )

    def _expectation(self, call: Call, value: Callable[[Expression], object]) -> UserNumber:
        variable, condition = read_expectation(self, call, value)
        return self._mean(variable, condition, is_variance=call.name == "Var")

    def _mean(
        self, variable: RandomVariable, condition: RandomVariable, *, is_variance: bool = False
    ) -> UserNumber:
        self._asking.require_steps()
        seen = [*observations(variable), *observations(condition)]
        keys = [key for x in seen for key in x.keys or ()]
        if any(is_formula(x.time) for x in seen):
            work = partial(
                at_general_time, variable=variable, condition=condition, is_variance=is_variance
            )
            return self._asking.answer(work, others=keys)
        fixed = first_steps.fixed_start(variable, condition)
        if self._asking.is_plain(keys):
            view = (
                self._view if self._view.start or fixed is None else self._view.starting_at(fixed)
            )
            asked = Conditional.of(view, variable, condition)
            return asked.variance() if is_variance else asked.mean()
        work = partial(
            first_steps.expectation, variable=variable, condition=condition, is_variance=is_variance
        )
        setting = self._asking.starting_at(fixed)
        return self._asking.answer(
            work, setting, others=first_steps.assumed_in_range(setting, keys)
        )


def read_expectation(
    analysis: InfiniteAnalysis, call: Call, value: Callable[[Expression], object]
) -> tuple[RandomVariable, RandomVariable]:
    """Return what `P(...)`, `E(...)` or `Var(...)` is of, and its condition."""
    formula = Reading.of(analysis._view.model).formula
    symbols = {*formula.symbols, *(x.name for x in formula.variables)}
    # A name in an event is a word if it is one of the model's, and else a formula for a state.
    stand_ins = {*symbols, *formula.values, *ascii_letters} - formula.notation.words
    return EventReader(value, _Tuples(len(formula.variables)), symbols, stand_ins).conditional(call)


def in_general(view: ModelView, formula: Formula) -> InfiniteAnalysis:
    """Return the analysis of a finite formula that works in formulas, as for a general N."""
    if view.spec.rules.get("finished") is not None:
        raise ExactboardError(
            "A formula for every state can't go by the rule finished. Leave those states out of "
            "the lines with `if`, or ask about one state."
        )
    kind = ContinuousFormulaModel if formula.time == "continuous" else FormulaModel
    model = kind(formula=formula, name=view.model.name, start=None, values=formula.values)
    return InfiniteAnalysis(replace(view, compiled=CompiledModel(model)))


class _Tuples:
    """The tuples that may be states: those with so many parts."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __contains__(self, key: object) -> bool:
        return (
            isinstance(key, tuple) and len(key) == self.size > 1 and not isinstance(key[0], tuple)
        )


def _unfitted(case: Solving) -> list[str]:
    """Return the states, and the ranges of them, that no line fits."""
    found, key = [], case.setting.reading.key
    for first, last, rows in case.walk.layout.parts:
        span = Span.of(first, last, case.facts)
        for phase in rows:
            if not any(span.holds(move.guard) for move in case.rule.moves[phase]):
                ends = (text(key(State(x, phase))) for x in dict.fromkeys([first, last]))
                found.append("..".join(ends))
    return found


def _some(states: Sequence[object], purpose: str) -> Sequence[object]:
    if not any(not isinstance(x, list | set | range) or x for x in states):
        raise ExactboardError(f"{purpose} needs a state. Write {purpose}(0), say.")
    return states
