"""The symbols that a claim may use, and what is known of their values."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

import sympy

from exactboard.errors import ExactboardError, collected_notes
from exactboard.markov.infinite.facts import NONNEGATIVE, NOUGHT, POSITIVE, Facts, NoAnswerError
from exactboard.markov.infinite.forms import is_rational
from exactboard.markov.infinite.rule import State
from exactboard.markov.random_variables import observations
from exactboard.models.branching import BranchingModel
from exactboard.models.formulas.model import FormulaModel
from exactboard.numbers.scalars import expression
from exactboard.questions.analysis import Analysis
from exactboard.questions.arguments import is_formula
from exactboard.questions.branching.answers import facts_of
from exactboard.questions.infinite.analysis import InfiniteAnalysis, read_expectation
from exactboard.questions.infinite.asking import Asking
from exactboard.questions.infinite.first_steps import assumed_in_range, fixed_start
from exactboard.questions.infinite.reading import Reading, by_names
from exactboard.questions.text.calls import Call, Expression, parsed, parts_of
from exactboard.questions.text.interpreter import Interpreter, constant
from exactboard.studies.claims.notation import WORDS

# The questions whose arguments are states. A key in square brackets is one too.
_OF_STATES = ("", "starting_at", "reaches", "time_to", "given")
_OF_TIMES = ("after", "exactly", "at_most", "at_least", "density")


class Symbols:
    """The symbols of a question and of its model."""

    def __init__(self, analysis: Analysis, question: str) -> None:
        self._analysis, self._interpreter = analysis, Interpreter(analysis)
        with parsed(question) as asked:
            self._calls = [*_calls_in(asked)]

    def names(self, answer: object) -> set[str]:
        """Return the names that a figure for this answer, or for this entry, may use."""
        own = {x.name for x in getattr(answer, "free_symbols", ())} - {*WORDS}
        return own | self._asked | self._of_model

    @property
    def defined(self) -> dict[str, sympy.Expr]:
        """The model's names for formulas, such as the q of q = 1 − p."""
        values = {name: expression(x) for name, x in self._analysis._view.model.values.items()}
        return {name: by_names(x) for name, x in values.items() if x.free_symbols}

    def has_steps(self, answer: sympy.Basic) -> bool:
        """Say whether an answer has a symbol that the question brought in, such as n."""
        return any(x.name not in self._of_model for x in answer.free_symbols)

    @cached_property
    def _asked(self) -> set[str]:
        names = {x.name for x in self._calls if x.is_bare and len(x.name) == 1}
        return names - {"X", *self._analysis._view.model.values}

    @cached_property
    def _of_model(self) -> set[str]:
        view, symbols = self._analysis._view, dict[str, object]()
        with suppress(ExactboardError):
            # A question about the first steps must not explore the rest for its symbols.
            if view.model.has_matrix and not view.is_built:
                symbols |= view.up_to(0, with_squares=False).unconditioned.all_symbols
            else:
                symbols |= self._interpreter.symbols()
        return {name for name, each in symbols.items() if isinstance(each, sympy.Symbol)}

    def facts(self, answer: sympy.Basic, claim: sympy.Basic) -> Facts:
        """Return the values over which two formulas must agree.

        Steps and states are whole numbers, and other symbols are positive. A chain with no finite
        range knows more: its range, its assumptions, and that its probabilities are positive.
        """
        symbols = {x for x in answer.free_symbols | claim.free_symbols if x.name not in WORDS}
        counts = {x for each in answer.atoms(sympy.Pow) for x in each.exp.free_symbols}
        counts |= {x for each in answer.atoms(sympy.KroneckerDelta) for x in each.free_symbols}
        if not self._analysis._view.model.time_symbols:
            counts |= {sympy.Symbol(x) for x in ("n", "k") if x not in self._of_model}
        if isinstance(self._analysis, InfiniteAnalysis):
            facts = self._of_infinite_chain.copy()
            facts.integers |= {x for x in counts & symbols if x.name not in self._of_model}
            return facts
        if isinstance(model := self._analysis._view.model, BranchingModel):
            return facts_of(model, (x for x in symbols if x.name not in self._of_model))
        facts = Facts(counts & symbols)
        for symbol in sorted(symbols, key=str):
            facts.add(symbol, NONNEGATIVE if symbol in counts else POSITIVE)
        # `after(n - 1)` makes sense from n = 1, and `P(X[n] = 0 | X3 = 1)` from n = 3.
        latest = max((x for x in self._times(only_of_states=True) if x.is_number), default=0)
        for time in self._times(only_of_states=False):
            if time.free_symbols and time.free_symbols <= symbols and is_rational(time):
                with suppress(NoAnswerError):
                    facts.add(time - (latest if len(time.free_symbols) == 1 else 0), NONNEGATIVE)
        return facts

    def _times(self, *, only_of_states: bool) -> Iterator[sympy.Expr]:
        """Yield the times that a question names: as in X3 and X[n], or also as in after(n)."""
        for call in self._calls:
            if numbered := re.fullmatch(r"[XY]_?(\d{1,6})", call.name):
                yield sympy.Integer(numbered[1])
            of_state = call.is_key and isinstance(call.of, Call) and call.of.name in ("X", "Y")
            if of_state or (call.name in _OF_TIMES and not only_of_states):
                with suppress(ExactboardError):
                    times = [constant(each) for each in call.arguments]
                    yield from (sympy.S(x) for x in times if isinstance(x, int | sympy.Expr))

    @cached_property
    def _of_infinite_chain(self) -> Facts:
        view = self._analysis._view
        assert isinstance(view.model, FormulaModel)
        reading = Reading.of(view.model)
        states = [*map(reading.state, view.start or ())]
        if any(x.name == "starting_at" for x in self._calls):
            states = []
        states += [x for each in view.conditions for x in reading.states(each)]
        for call in self._calls:
            if call.is_expectation:
                states += self._states_in(call, reading)
            for argument in call.arguments if call.name in _OF_STATES else ():
                with suppress(ExactboardError):
                    key = self._interpreter.argument(argument)
                    states += reading.states(key if isinstance(key, Mapping) else [key])
        # A whole table is given by its general entry.
        if not any(x.level.has(reading.level) for x in states):
            states += reading.states(reading.general_keys)
        with collected_notes():
            facts = reading.facts(states, ())
        for symbol, value in reading.implied.items():
            facts.add((symbol - value).xreplace(facts.values), NOUGHT)
        return facts

    def _states_in(self, call: Call, reading: Reading) -> list[State]:
        """Return the states that `P(...)`, `E(...)` or `Var(...)` takes to be in range."""
        assert isinstance(self._analysis, InfiniteAnalysis)
        asked = read_expectation(self._analysis, call, self._interpreter.argument)
        seen = [x for each in asked for x in observations(each)]
        if any(is_formula(x.time) for x in seen) or (fixed := fixed_start(*asked)) is None:
            return []
        setting = Asking(self._analysis._view).starting_at(fixed)
        return reading.states(assumed_in_range(setting, (k for x in seen for k in x.keys or ())))


def _calls_in(asked: Expression) -> Iterator[Call]:
    if isinstance(asked, Call):
        yield asked
    for part in parts_of(asked):
        yield from _calls_in(part)
