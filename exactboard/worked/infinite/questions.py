"""Which working each question about such a chain gets, from the rules to the answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy

from exactboard.errors import ExactboardError
from exactboard.markov.infinite.facts import LEVEL, OpenSignError, UndecidedError
from exactboard.markov.infinite.rule import Reward, Span, State
from exactboard.markov.random_variables import observations
from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ZERO
from exactboard.questions.arguments import is_formula, whole_number
from exactboard.questions.infinite.analysis import InfiniteAnalysis, read_expectation
from exactboard.questions.infinite.asking import Asking
from exactboard.questions.infinite.first_steps import fixed_start, times_in
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.infinite.results import ByState
from exactboard.questions.infinite.solving import Setting, Solving
from exactboard.questions.text.calls import Query
from exactboard.questions.text.interpreter import Interpreter
from exactboard.worked.infinite.first_steps import forward_steps
from exactboard.worked.infinite.hitting import Hitting, Unknowns
from exactboard.worked.infinite.long_run import balance_steps, recurrence_steps
from exactboard.worked.infinite.notation import (
    Notation,
    lines_of,
    stated,
)
from exactboard.worked.pieces import Answer, Equation, Goal, Piece, Step, joined
from exactboard.worked.problem import no_working
from exactboard.worked.rule import rule_steps

_DERIVED = "recurrence, stationary, reaches(0), outcomes, visits[0], length.mean or time_to(0).mean"
# The probability of the ending that is given.
_ENDING = Unknowns(
    "f",
    lambda x: x.walk.reaches(x.given or ()),
    lambda x: {state: int(state in (x.given or ())) for state in x.walk.finished},
)


def from_any_level(analysis: InfiniteAnalysis) -> InfiniteAnalysis:
    """Return the view from the variable's own name, unless a state has other parts."""
    first, *others = Reading.of(analysis._view.model).general_keys
    return analysis if others else analysis.starting_at(first)


def infinite_steps(
    analysis: InfiniteAnalysis, query: Query, interpreter: Interpreter, answer: object
) -> Iterator[Step]:
    """Yield the working for a question, whose views have led to an analysis."""
    if Reading.of(analysis._view.model).period > 1:
        raise no_working("lines that take remainders", "the chain with the remainder as a variable")
    problem = _Problem(analysis, query, interpreter, answer)
    name, statistic = query.question.name, query.statistic.name
    is_time = name in ("length", "time_to", "return_time")
    is_other = statistic in ("variance", "stdev", "median", "quantile") or sympy.oo in problem.later
    if is_time and is_other:
        raise no_working("this statistic of a time in such a chain", "its mean, or reaches")
    if (
        name == "after"
        or query.question.is_expectation
        or (is_time and statistic not in ("", "mean"))
    ):
        steps = problem.first_steps()
    elif name in ("recurrence", "is_reversible", "stationary", "return_time", "rate"):
        steps = problem.long_run()
    elif is_time or name in ("ends", "outcomes", "reaches", "visits", "total"):
        steps = problem.hitting()
    else:
        raise no_working(f"{name} in such a chain", _DERIVED)
    formula = problem.reading.formula
    if name not in ("rate", "total"):
        formula = replace(formula, notation=replace(formula.notation, events=[]))
    yield from rule_steps(formula)
    if formula.time == "jumps":
        yield Step("In the jump chain, a move's probability is its rate over the sum of the rates.")
    try:
        yield from steps
    except UndecidedError as error:
        raise ExactboardError(
            f"There is no worked solution. {error} For the answer alone, use ask."
        ) from None
    except OpenSignError:
        raise no_working("so many cases of the symbols", "the same with values for them") from None


class _Problem:
    def __init__(
        self, analysis: InfiniteAnalysis, query: Query, interpreter: Interpreter, answer: object
    ) -> None:
        self.analysis, self.view, self.query, self.answer = analysis, analysis._view, query, answer
        self.reading, self.name = Reading.of(self.view.model), query.question.name
        self.argument, own = interpreter.argument, query.question
        self.arguments = [] if own.is_expectation else [*map(self.argument, own.arguments)]
        self.later = [*map(interpreter.argument, query.statistic.arguments)]
        names = [
            x
            for each in (*self.arguments, *self.later, *(self.view.start or ()))
            if isinstance(each, sympy.Expr)
            for x in each.free_symbols
        ]
        self.write = Notation(self.reading, map(str, names))
        self.unit = "time" if self.view.model.time == "continuous" else "number of steps"

    # Hitting.

    def hitting(self) -> Iterator[Step]:
        if self.name in ("ends", "length") and self.analysis.ends == 0:
            is_chance = self.name == "ends"
            yield Step(
                "No path from the start leads to a state where play ends, so "
                + ("it ends with probability 0." if is_chance else "its length is infinite.")
            )
        elif isinstance(self.answer, Mapping):
            for key in self.answer:
                yield from self._hitting([key], self.answer[key])
        elif self.name == "visits" and not self.later:
            raise no_working("all visits at once", "visits[0], say")
        else:
            mean = getattr(self.answer, "mean", self.answer)
            yield from self._hitting(
                [] if self.name == "total" else self.arguments or self.later, mean
            )

    def _hitting(self, keys: list[object], answer: object) -> Iterator[Step]:
        setting = replace(Setting.of(self.view, self.reading), targets=self.reading.states(keys))
        if self.name == "total":
            setting = replace(setting, rewards=[self.reading.reward(*self.arguments)])
        plain = replace(setting, conditions=())
        words, unknowns = self._unknowns(setting)
        write = self.write
        names = [self._general(unknowns.letter)]
        if "{}" in words:
            names.append(write.states(setting.targets))
        if not setting.conditions:
            yield Goal(f"For each first state, let {{}} be the {words}.", names=names)
            yield from Hitting(write, plain, unknowns).steps()
            name = write.combination(unknowns.letter, setting.start.items())
            yield stated(name, answer)
            return
        yield from self._ending_steps(setting)
        yield Step(
            f"Now let {{}} be the {words}, where only the paths with that ending count, and the "
            "others add 0. What a state adds is then weighted by $f$ there.",
            names=names,
        )
        yield from Hitting(write, setting, self._jointly(unknowns)).steps()
        above, below = (write.combination(x, setting.start.items()) for x in (unknowns.letter, "f"))
        brackets = (["(", *x, ")"] if len(x) > 1 else x for x in (above, below))
        yield stated(
            joined("/", brackets),
            answer,
            "By Bayes' rule, divide by the probability of the condition.",
        )

    def _ending_steps(self, setting: Setting) -> Iterator[Step]:
        yield Goal(
            "The question is on a condition about the ending. So first let {} be the probability "
            "of that ending, for each first state.",
            names=[self._general("f")],
        )
        yield from Hitting(self.write, replace(setting, targets=()), _ENDING).steps()

    def _general(self, letter: str) -> Equation:
        """Return what the unknowns are called."""
        return [letter if len(self.reading.phases) > 1 else self.write.of(letter)]

    def _jointly(self, unknowns: Unknowns) -> Unknowns:
        """Return the unknowns that count only the paths with an ending."""

        def work(case: Solving) -> Number:
            chance = _ENDING.work(case)
            if chance is ZERO or chance is sympy.S.Zero:
                return ZERO
            value = unknowns.work(case)
            if isinstance(value, sympy.Expr) or isinstance(chance, sympy.Expr):
                return case.formula(value) * (1 if value is sympy.oo else case.formula(chance))
            return value * chance

        def stops(case: Solving) -> dict[State, sympy.Expr]:
            return {x: y * self.write.term("f", x) for x, y in unknowns.stops(case).items()}

        earning = unknowns.earning
        weighted = earning and (lambda case, x: earning(case, x) * self.write.term("f", x))
        return Unknowns(unknowns.letter, work, stops, weighted)

    def _unknowns(self, setting: Setting) -> tuple[str, Unknowns]:
        def nothing(case: Solving) -> dict[State, int]:
            return dict.fromkeys(case.walk.finished, 0)

        def goal(case: Solving) -> list[State]:
            if self.name == "outcomes":
                return [x for x in case.targets if x in case.walk.finished]
            return case.targets or case.walk.finished

        if self.name in ("ends", "outcomes", "reaches"):
            words = {
                "ends": "play ever ends",
                "outcomes": "play ends at {}",
                "reaches": "the chain is ever at {}",
            }
            return f"probability that {words[self.name]}", Unknowns(
                "h",
                lambda x: x.walk.reaches(goal(x), x.given),
                lambda x: nothing(x) | dict.fromkeys(goal(x), 1),
            )
        if self.name == "visits":
            return f"mean {self.unit} that the chain spends at {{}}", Unknowns(
                "v",
                lambda x: x.walk.visits(x.targets[0], x.given),
                nothing,
                lambda x, state: sympy.S(int(state in x.targets)),
            )
        if self.name == "total":
            (reward,) = setting.rewards
            return "mean sum of the rewards until play ends", Unknowns(
                "v",
                lambda x: x.walk.total(reward, x.given),
                nothing,
                lambda x, state: _amount(x, reward, state),
            )
        until = "the chain is at {}" if setting.targets else "play ends"
        return f"mean {self.unit} until {until}", Unknowns(
            "t" if "k" in self.write.taken else "k",
            lambda x: x.walk.mean_time(goal(x), x.given),
            lambda x: dict.fromkeys(goal(x), 0),
            lambda *_: sympy.S.One,
        )

    # The long run.

    def long_run(self) -> Iterator[Step]:
        setting, write = Setting(self.reading), self.write
        if self.view.conditions:
            raise no_working(f"{self.name} under given", "the same without given")
        if self.name == "recurrence":
            yield Goal("Find whether the chain is sure to come back to its start, and how soon.")
            yield from recurrence_steps(write, setting)
            yield stated([], self.answer, "So the start's class is as follows.")
            return
        if self.name == "return_time" and self.analysis.return_time.mean is sympy.oo:
            yield Goal("The mean return time is finite just in a class that is positive recurrent.")
            yield from recurrence_steps(write, setting)
            yield Answer("The start's class isn't, so its mean return time is $oo$.")
            return
        if self.name == "is_reversible":
            yield from self._reversibility(setting)
            return
        yield Goal("Find the stationary distribution $pi$.")
        yield from balance_steps(write, setting)
        lines = self._entries()
        if self.name == "stationary" and not self.query.statistic.name:
            if self.later and self.later != self.reading.general_keys:
                yield Step("Hence:", lines)
                lines = lines_of([write.of("π", self.reading.state(*self.later))], self.answer)
            yield Answer("So the answer is as follows.", lines)
            return
        yield Step("Hence:", lines)
        yield self._statistic()

    def _entries(self) -> list[Equation]:
        table, keys = self.analysis.stationary, self.reading.general_keys
        try:
            entries = {key: table[key] for key in keys}
        except UndecidedError:
            entries = table.first
        names = ((self.write.of("π", self.reading.state(key)), x) for key, x in entries.items())
        return [line for name, x in names for line in lines_of([name], x)]

    def _statistic(self) -> Step:
        write, rule, statistic = self.write, self.reading.rule, self.query.statistic.name
        mass = sympy.Add(*(write.term("π", State(LEVEL, phase)) for phase in rule.moves))

        def over(
            term: sympy.Expr, first: object = rule.first, last: object = rule.last
        ) -> list[Piece]:
            return [write.value(write.sum(term, sympy.S(first), sympy.S(last)))]

        if self.name == "return_time":
            (state,) = Setting.of(self.view, self.reading).start
            sentence, term = (
                "The mean return time is the reciprocal of the state's share.",
                write.term("π", state),
            )
            if self.view.model.time == "continuous":
                sentence = (
                    "The mean return time is the mean stay $1 / q$ in the state, over its share."
                )
                term *= write.term("q", state)
            return stated(
                [write.value(1 / term)], getattr(self.answer, "mean", self.answer), sentence
            )
        if self.name == "rate":
            reward = self.reading.reward(*self.arguments)
            terms = (x * write.term("π", State(LEVEL, phase)) for phase, x in reward.items())
            return stated(
                over(sympy.Add(*terms)),
                self.answer,
                "Weigh each state's amount by its share of the time.",
            )
        if statistic in ("at_least", "at_most"):
            ends = (
                (self.later[0], rule.last)
                if statistic == "at_least"
                else (rule.first, self.later[0])
            )
            return stated(over(mass, *ends), self.answer, "Add up the terms that count.")
        if statistic == "mean":
            return stated(
                over(LEVEL * mass),
                self.answer,
                "For the mean, weigh each value by its probability.",
            )
        if statistic not in ("variance", "stdev"):
            return stated([], self.answer, "The answer is read off that distribution.")
        table = self.analysis.stationary
        lines = [*lines_of(["mu", "=", *over(LEVEL * mass)], table.mean)]
        lines += lines_of([*over(LEVEL**2 * mass), "-", "mu^2"], table.variance)
        lines += lines_of(["sd"], self.answer) if statistic == "stdev" else []
        return Answer("The variance is the mean square less the square of the mean.", lines)

    def _reversibility(self, setting: Setting) -> Iterator[Step]:
        yield Goal("Find whether a distribution with no zero is in detailed balance.")
        if self.answer is False:
            raise no_working("why such a chain isn't reversible", "recurrence or stationary")
        yield from balance_steps(self.write, setting)
        yield Step("Hence, with $pi_i p_ij = pi_j p_ji$ for every two states:", self._entries())
        yield stated([], self.answer, "So whether the chain is reversible is as follows.")

    # The first steps.

    def first_steps(self) -> Iterator[Step]:
        asking, call = Asking(self.view), self.query.question
        asked = read_expectation(self.analysis, call, self.argument) if call.is_expectation else ()
        counts = [x.time for part in asked for x in observations(part)]
        if any(map(is_formula, self.arguments if self.name == "after" else counts)):
            raise no_working("a general number of steps", "the same for a number, such as 3")
        if asked:
            times, fixed = times_in(*asked), fixed_start(*asked)
            setting, origin = asking.starting_at(fixed), 0 if fixed is None else times[0]
        else:
            (count,) = self.arguments if self.name == "after" else self.later
            times, origin, setting = [max(whole_number(count, self.name), 0)], 0, asking.setting
            keys = self.arguments if self.name == "time_to" else []
            setting = replace(
                setting,
                targets=[*setting.start]
                if self.name == "return_time"
                else self.reading.states(keys),
            )
        if setting.conditions:
            yield from self._ending_steps(setting)
        held = " Hold the chain still once it has arrived." if setting.targets else ""
        yield Goal(f"Carry the distribution forward, one step at a time.{held}")
        earliest = int(self.name == "return_time")
        yield from forward_steps(
            self.write, replace(setting, conditions=()), times, origin, earliest=earliest
        )
        sentence = "The answer is read off these."
        if setting.conditions:
            sentence = (
                "By Bayes' rule, multiply each path's probability by $f$ at its last state, and "
                "divide by $f$ at its first. The answer is read off the results."
            )
        yield (
            Answer(sentence)
            if isinstance(self.answer, Mapping | ByState)
            else stated([], self.answer, sentence)
        )


def _amount(case: Solving, reward: Reward, state: State) -> sympy.Expr:
    """Return a reward at a corner, or as it is written."""
    if state.level == LEVEL:
        return reward[state.phase]
    return Span.of(state.level, state.level, case.facts).value(reward[state.phase])
