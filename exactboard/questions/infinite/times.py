"""The time until an infinite chain ends, reaches some states, or comes back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import sympy

from exactboard.errors import ExactboardError, collected_notes
from exactboard.lazy import question
from exactboard.markov.infinite.cases import merged
from exactboard.markov.infinite.facts import LEVEL, UndecidedError
from exactboard.markov.infinite.forms import normal
from exactboard.markov.infinite.rule import Reward, Span, State
from exactboard.numbers.algebraic import Ball, Number
from exactboard.numbers.enclosure import UserNumber, root
from exactboard.questions.arguments import whole_number
from exactboard.questions.infinite import first_steps
from exactboard.questions.infinite.asking import Asking, by_exploring
from exactboard.questions.infinite.reading import flattened
from exactboard.questions.infinite.results import quantile_of
from exactboard.questions.infinite.solving import Solving, cases_of
from exactboard.questions.lengths.laws import AbsorptionTime
from exactboard.questions.lengths.length import Length
from exactboard.questions.text.arithmetic import calculate
from exactboard.results.display import Record

if TYPE_CHECKING:
    from exactboard.questions.analysis import Analysis

_MOST_STEPS = 512


class Time(Record):
    """The time until play ends, or else until it is in one of some states, which are `keys`."""

    _kind = "Length"
    _shown = ("mean",)

    def __init__(self, asking: Asking, keys: Sequence[object] = ()) -> None:
        super().__init__()
        self._asking, self._keys = asking, keys

    def _explored(self, analysis: Analysis) -> Length:
        if not self._keys:
            return analysis.length
        # A state that hasn't been met can't be named, and is not reached in these steps.
        reading, met = self._asking.reading, set(analysis._view.chain.states)
        states = (reading.model.as_state(reading.as_key(key)) for key in flattened(self._keys))
        if not (targets := [x for x in states if x in met]):
            return Length(AbsorptionTime(analysis._view.chain.stopped_at(())))
        return analysis.time_to(*targets)

    def _mean(self, case: Solving, weight: Reward | None = None) -> Number:
        return case.walk.mean_time(case.targets or case.walk.finished, case.given, weight)

    def _ever(self, case: Solving) -> Number:
        return case.walk.reaches(case.targets or case.walk.finished, case.given)

    def _within(self, case: Solving, steps: int) -> Number:
        return first_steps.passage(case, case.targets or case.walk.finished, steps)

    @cached_property
    @question
    def mean(self) -> UserNumber:
        """The mean, which is `oo` if it may never happen, or if it takes too long."""
        return self._asking.or_explored(
            lambda: self._asking.answer(self._mean, targets=self._keys),
            lambda x: self._explored(x).mean,
            self._keys,
        )

    @cached_property
    @question
    def variance(self) -> UserNumber:
        """The variance, E[(T − E[T])²]."""
        return self._asking.or_explored(
            self._variance, lambda x: self._explored(x).variance, self._keys
        )

    def _variance(self) -> UserNumber:
        """Use E[T²] = E[Σ (2·k − 1)], over the steps until T, where k is the mean time to go."""
        reading = self._asking.reading
        setting = replace(self._asking.setting, targets=reading.states(self._keys))
        named = [*setting.targets, *(x for each in setting.conditions for x in each)]
        if any(x.level.has(reading.level) for x in named):
            raise UndecidedError(f"A variance needs another letter than {reading.level} there.")
        weight = {}
        for state in map(reading.state, reading.general_keys):
            with collected_notes():
                to_go = merged(cases_of(replace(setting, start={state: sympy.S.One}), self._mean))
            # Where the mean is finite, no state counts whose own mean is infinite, or is none.
            pieces = to_go.args if isinstance(to_go, sympy.Piecewise) else [(to_go, True)]
            pieces = [(0 if x is sympy.oo else x, when) for x, when in pieces]
            to_go = sympy.Piecewise(*pieces, (0, True), evaluate=False)
            weight[state.phase] = 2 * to_go.xreplace({reading.level: LEVEL}) - int(
                reading.rule.time != "continuous"
            )

        def work(case: Solving) -> Number:
            if (mean := self._mean(case)) is sympy.oo:
                return mean
            square = self._mean(case, weight)
            if isinstance(square, sympy.Expr) or isinstance(mean, sympy.Expr):
                return (
                    square
                    if square is sympy.oo
                    else normal(case.formula(square) - case.formula(mean) ** 2, case.facts)
                )
            return square - mean * mean

        return self._asking.answer(work, setting, rewards=[weight])

    @cached_property
    @question
    def stdev(self) -> UserNumber:
        """The standard deviation."""
        return root(self.variance)

    @question
    def at_most(self, n: object) -> UserNumber:
        """Return the probability of n steps or fewer.

        Args:
            n: A number of steps; or `oo`, for the probability that it ever happens.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").time_to(2).at_most(3)
        3/8
        """
        if str(n) in ("oo", "inf"):
            return self._asking.answer(self._ever, targets=self._keys)
        return self._between(0, whole_number(n, "With such a chain, at_most"))

    @question
    def exactly(self, n: object) -> UserNumber:
        """Return the probability of exactly n steps.

        Args:
            n: A number of steps.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").time_to(2).exactly(3)
        1/8
        """
        steps = whole_number(n, "With such a chain, exactly")
        return self._between(steps, steps)

    @question
    def at_least(self, n: object) -> UserNumber:
        """Return the probability of n steps or more, or that it never happens.

        Args:
            n: A number of steps.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").time_to(2).at_least(3)
        3/4
        """
        fewer = self.at_most(whole_number(n, "With such a chain, at_least") - 1)
        if isinstance(fewer, sympy.Piecewise):
            pieces = ((calculate(1, "-", x), when) for x, when in fewer.args)
            return sympy.Piecewise(*pieces, evaluate=False)
        return calculate(1, "-", fewer)

    @cached_property
    @question
    def median(self) -> sympy.Expr:
        """The least n for which `at_most(n)` is 1/2 or more."""
        return self.quantile("1/2")

    @question
    def quantile(self, q: object) -> sympy.Expr:
        """Return the least n for which `at_most(n)` is q or more.

        Args:
            q: A probability, above 0 and below 1.

        >>> from exactboard import analyze
        >>> analyze("i in 0..oo; i -> i + 1: 1/2; i -> 0: 1/2").time_to(2).quantile("1/3")
        3
        """
        return quantile_of(self.at_most, q, self._asking.reading, _MOST_STEPS)

    def _between(self, least: int, most: int) -> UserNumber:
        asking = self._asking
        asking.require_steps()
        if asking.is_plain(self._keys):
            is_length = type(self) is Time and not self._keys
            view = asking.view if is_length else asking.view.up_to(max(most, 0) + 1)
            length = self._explored(by_exploring(view))
            return length.exactly(most) if least else length.at_most(most)

        def work(case: Solving) -> Number:
            within = partial(self._within, case)
            return within(most) - within(least - 1) if least > 0 else within(most)

        return asking.answer(work, targets=self._keys)


class ReturnTime(Time):
    """The time until the chain is in its first state again."""

    def _explored(self, analysis: Analysis) -> Length:
        return analysis.return_time

    def _mean(self, case: Solving, weight: Reward | None = None) -> Number:
        return case.walk.mean_return(_only_start(case), case.given)

    def _ever(self, case: Solving) -> Number:
        """Return the probability of reaching the start from where the first move leads."""
        state = _only_start(case)
        row = case.rule.row(Span.of(state.level, state.level, case.facts), state.phase)
        leaving = normal(sympy.Add(*row.values()), case.facts)
        if row and case.rule.time == "continuous":
            row = {to: normal(x / leaving, case.facts) for to, x in row.items()}
        elif leaving != 1:
            row[state] = 1 - leaving
        later = case.with_setting(replace(case.setting, start=row, targets=[state]))
        found = later.walk.reaches(later.targets, later.given)
        return found if isinstance(found, Ball) else later.formula(found)

    def _within(self, case: Solving, steps: int) -> Number:
        return first_steps.passage(case, [_only_start(case)], steps, earliest=1)

    def _variance(self) -> UserNumber:
        raise UndecidedError(
            "The variance of a return time needs a finite chain. Ask for that of time_to, from "
            "the states that the first step leads to."
        )


def _only_start(case: Solving) -> State:
    state, *others = case.start
    if others:
        raise ExactboardError(
            "return_time needs one start, and there are several. Choose one with starting_at."
        )
    return state
