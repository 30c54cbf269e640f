"""Running a question in every case of the symbols, and handing its answer over as users hold it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

import sympy

from exactboard.errors import ExactboardError, LimitError, collected_notes, listed, note, quoted
from exactboard.markov.infinite.cases import Case, cases, merged
from exactboard.markov.infinite.censored import gathered
from exactboard.markov.infinite.facts import Facts, NoAnswerError, UndecidedError
from exactboard.markov.infinite.forms import Field, oriented, shown, with_indices
from exactboard.markov.infinite.roots import Roots, UnwieldyError
from exactboard.markov.infinite.rule import Reward, State
from exactboard.markov.infinite.walk import Start, Walk
from exactboard.numbers.algebraic import Ball, Number, enclosed
from exactboard.numbers.balls import PRECISION_LOCK, ball_of, guarded
from exactboard.numbers.enclosure import USUAL_DIGITS, Enclosure, UserNumber, answered
from exactboard.numbers.scalars import expression, from_sympy
from exactboard.questions.infinite.reading import Reading, by_names
from exactboard.questions.view import ModelView


@dataclass(frozen=True)
class Setting:
    """What a question is about.

    Attributes:
        reading: The chain.
        start: The probability of each first state. It is empty if the start doesn't matter.
        conditions: Lists of states, in one of each of which play must end. An empty one is any.
        targets: States that are to be reached.
        others: Other states that are asked about.
        rewards: What is summed.
        needs_values: False if only the classes matter.
        symbols: The user's own symbols in the question, which the answer is given in.
    """

    reading: Reading
    start: Start = field(default_factory=dict)
    conditions: Sequence[Sequence[State]] = ()
    targets: Sequence[State] = ()
    others: Sequence[State] = ()
    rewards: Sequence[Reward] = ()
    needs_values: bool = True
    symbols: Collection[sympy.Symbol] = ()

    @staticmethod
    def of(view: ModelView, reading: Reading) -> Setting:
        """Return the setting with a view's start and conditions."""
        if view.start is None:
            raise ExactboardError(
                "This needs a start, and the chain has none. Give one with starting_at(3), or with "
                f"the rule start. For a formula, write starting_at({reading.level})."
            )
        start = {reading.state(key): by_names(expression(x)) for key, x in view.start.items()}
        return Setting(reading, start, [*map(reading.states, view.conditions)])

    def facts(self) -> Facts:
        """Return what is known of the symbols before any case is split off."""
        states = [
            *self.start,
            *self.targets,
            *self.others,
            *(x for each in self.conditions for x in each),
        ]
        return self.reading.facts(states, self.rewards)


class Solving:
    """A setting in one case of the symbols, with those that are solved for replaced."""

    def __init__(self, setting: Setting, facts: Facts, *, in_balls: bool = False) -> None:
        self.setting, self.facts, self.rule = setting, facts, setting.reading.rule
        self._roots = Roots(facts, in_balls=in_balls, are_needed=setting.needs_values)
        chances = (x.xreplace(facts.values) for x in setting.start.values())
        self.start = gathered(zip(map(self.state, setting.start), chances, strict=True))
        self.targets, self.others = self._states(setting.targets), self._states(setting.others)
        self._conditions = [self._states(x) for x in setting.conditions]

    def with_setting(self, setting: Setting) -> Solving:
        """Return another setting in the same case."""
        return Solving(setting, self.facts, in_balls=self._roots.in_balls)

    def state(self, state: State) -> State:
        """Return a state as it is in this case."""
        return state._replace(level=sympy.expand(state.level.xreplace(self.facts.values)))

    def _states(self, states: Iterable[State]) -> list[State]:
        return [*map(self.state, states)]

    @cached_property
    def walk(self) -> Walk:
        """The chain."""
        pins = [*self.targets, *(x for each in self._conditions for x in each)]
        rule = self.rule
        if rule.finished:
            rule = replace(rule, finished=frozenset(self._states(rule.finished)))
        return Walk(rule, self._roots, self.start, pins, self.setting.rewards)

    @cached_property
    def field(self) -> Field:
        """What holds its numbers. Without a condition, the first steps need no more."""
        return self.walk.field if self._conditions else Field(self.facts)

    @cached_property
    def given(self) -> Collection[State] | None:
        """The endings that are the condition, if there is one."""
        endings = self.walk.finished if self._conditions else None
        for states in filter(None, self._conditions):
            if others := [x for x in states if x not in self.walk.finished]:
                key = self.setting.reading.key
                known = listed(map(key, self.walk.finished))
                advice = f"Choose from {known}." if known else "It never ends."
                raise NoAnswerError(
                    f"given: Play doesn't end on {quoted(key(others[0]))}. {advice}"
                )
            endings = [x for x in endings or () if x in states]
        return endings

    def formula(self, number: Number) -> Number:
        """Return a result as sympy's expression."""
        if isinstance(number, str | bool):
            return sympy.Symbol(number) if isinstance(number, str) else sympy.S(number)
        if not isinstance(number, sympy.Expr):
            number = (self.walk if "walk" in vars(self) else self.field).formula(number)
        return oriented(number, self.facts)


Work = Callable[[Solving], Number]
Result = TypeVar("Result")


def cases_of(setting: Setting, work: Work) -> list[Case]:
    """Return the exact answer in each case."""

    def in_one_case(facts: Facts) -> sympy.Basic:
        solving = Solving(setting, facts)
        try:
            return solving.formula(work(solving))
        except ArithmeticError:
            raise UndecidedError(
                "A closed form has no value at the end of a range, so it can't be proved. Give "
                "the symbols values, or give the variable a finite range."
            ) from None

    # Sympy tests the signs of irrational numbers at a precision that threads share.
    with PRECISION_LOCK:
        return cases(in_one_case, setting.facts())


def typical(reading: Reading, work: Callable[[Solving], Result]) -> Result:
    """Return what some work gives in the most general case, where a general range is wide."""
    setting, results = Setting(reading), list[Result]()

    def in_one_case(facts: Facts) -> sympy.Basic:
        results.append(work(Solving(setting, facts)))
        return sympy.Integer(len(results) - 1)

    with PRECISION_LOCK:
        found = cases(in_one_case, reading.far_apart(setting.facts()))
    best = min(found, key=lambda x: (isinstance(x.answer, NoAnswerError), len(x.facts.values)))
    return results[int(merged([best]))]


def answer(setting: Setting, work: Work, digits: int | None) -> UserNumber:
    """Return what some work gives: a formula, or an enclosure if one is asked for or needed."""
    # Each case would make the same notes.
    with collected_notes() as notes, PRECISION_LOCK:
        try:
            formula = merged(cases_of(setting, work))
        except UnwieldyError:
            if setting.reading.formula.symbols or setting.facts().integers != Facts().integers:
                raise
            formula = enclosed(partial(_in_balls, setting, work))
    for each in dict.fromkeys(notes):
        note(each)
    if not isinstance(formula, sympy.Basic):
        return answered(formula, digits)
    taken = [*setting.reading.formula.symbols, setting.reading.level.name]
    own = [*setting.reading.formula.symbols.values(), *setting.symbols]
    names = {sympy.Symbol(x.name): x for x in own if x != sympy.Symbol(x.name)}
    return handed_over(with_indices(formula, taken).xreplace(names), digits)


def handed_over(formula: sympy.Basic, digits: int | None) -> UserNumber:
    """Return a formula as users hold it: with `digits`, a number is an enclosure."""
    if formula.free_symbols or not isinstance(formula, sympy.Expr) or formula.is_infinite:
        return formula
    if formula.is_Rational:
        return answered(from_sympy(formula), digits)
    return _enclosure(formula, digits) if digits else _guarded(formula)


def _in_balls(setting: Setting, work: Work) -> Number:
    solving = Solving(setting, setting.facts(), in_balls=True)
    return found if isinstance(found := work(solving), Ball) else solving.formula(found)


def _guarded(formula: sympy.Expr) -> sympy.Expr:
    with suppress(LimitError):
        return guarded(formula)
    return formula


def _enclosure(formula: sympy.Expr, digits: int) -> Enclosure:
    if ball_of(formula, 64) is None:
        raise UndecidedError(
            f"No bound is known on the terms that {shown(formula)} leaves out, so no digit can be "
            "proved. Drop approximate, or give the variable a finite range."
        )
    return Enclosure(enclosed(formula), digits or USUAL_DIGITS)
