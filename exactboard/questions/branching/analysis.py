"""The analysis of a branching process, with its generations and its length."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import NoReturn

import sympy

from exactboard.errors import ExactboardError, LimitError, located, quoted
from exactboard.lazy import question
from exactboard.markov.infinite.facts import POSITIVE
from exactboard.markov.random_variables import (
    Observed,
    operation,
)
from exactboard.numbers.enclosure import UserNumber, root
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ONE, Ratio, expression, require_no_symbols
from exactboard.questions.arguments import whole_number
from exactboard.questions.branching.answers import Answers
from exactboard.questions.branching.extinct import given_extinction
from exactboard.questions.branching.process import Process
from exactboard.questions.branching.variables import in_order
from exactboard.questions.infinite.base import Entries, InfiniteQuestions
from exactboard.questions.infinite.results import Outcomes
from exactboard.questions.text.arithmetic import calculate
from exactboard.questions.text.calls import Call, Expression
from exactboard.questions.text.events import EventReader, event_of
from exactboard.questions.view import ModelView
from exactboard.results.display import Record

EVENT = "individuals"
_SHORT = 200


class BranchingAnalysis(InfiniteQuestions):
    """The questions about a Galton–Watson process. `analyze("branching", ...)` returns one.

    A state is the size of a generation, and play ends when that is 0.

    >>> from exactboard import analyze
    >>> family = analyze("branching", offspring={0: "1/4", 1: "1/4", 2: "1/2"})
    >>> family.ends, family.after(2)[0], family.ask("E(X[n])")
    (1/2, 11/32, (5/4)**n)
    """

    def __init__(self, view: ModelView) -> None:
        super().__init__(view)
        self._answers = Answers(view)
        self._model = self._answers.model

    @property
    def _symbols(self) -> Mapping[str, sympy.Expr]:
        starts = {x.name: x for x in self._view.start or () if isinstance(x, sympy.Symbol)}
        return starts | self._model.offspring.symbols

    @question
    def given(self, size: object = 0) -> BranchingAnalysis:
        """Return the process given that it dies out, which is a branching process of its own.

        Args:
            size: 0, the only ending.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/3)").given().offspring.mean
        1/2
        """
        with located("given"):
            if self._model.as_state(size) != 0:
                raise ExactboardError("A branching process ends only on 0. Write given().")
            return BranchingAnalysis(given_extinction(self._view))

    @cached_property
    @question
    def ends(self) -> UserNumber:
        """The probability of extinction: the least root of G(s) = s from 0, for each ancestor."""
        return self._answers.over_start(Process.extinction)

    @cached_property
    @question
    def outcomes(self) -> Outcomes:
        """The probability of each ending, of which 0 is the only one."""
        return Outcomes(
            lambda: [0] if self.ends != 0 else [],
            lambda key: self.ends if self._model.as_state(key) == 0 else sympy.S.Zero,
        )

    @question
    def reaches(self, size: object) -> UserNumber:
        """Return the probability of ever reaching a size, which must be 0.

        Args:
            size: 0, for extinction.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/3)").reaches(0)
        1/2
        """
        if self._model.as_state(size) != 0:
            raise ExactboardError(
                "reaches: A branching process has this only for 0. Ask for the size of a "
                "generation, as with after(3).at_least(10)."
            )
        return self.ends

    @cached_property
    @question
    def length(self) -> Lifetime:
        """The number of the first generation that is empty."""
        return Lifetime(self._answers)

    @question
    def after(self, n: object) -> Generation:
        """Return the distribution of the size of a generation.

        Args:
            n: Its number, where the ancestors are 0; or a symbol.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").after("n")[0]
        n/(n + 1)
        """
        return Generation(self._answers, count_of(n, "after"))

    @cached_property
    @question
    def offspring(self) -> Generation:
        """The distribution of one individual's number of children."""
        return Generation(Answers(self._view.starting_at(1)), sympy.S.One)

    @question
    def total(self, what: object) -> UserNumber:
        """Return the mean number of individuals in all generations, the ancestors included.

        Args:
            what: The one event, `"individuals"`.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Poisson(3/4)").total("individuals")
        4
        """
        if what != EVENT:
            raise ExactboardError(f"There is no event {quoted(what)}. Ask for total({EVENT!r}).")

        def work(process: Process, ancestors: sympy.Expr) -> sympy.Expr:
            if process.facts.has_sign(1 - process.law.mean, POSITIVE):
                return ancestors / expression(1 - process.law.mean)
            return sympy.oo if process.facts.sign(ancestors) else sympy.S.Zero

        return self._answers.over_start(work)

    @question
    def probability(self, states: object, given: object = None) -> UserNumber:
        """Return the probability of some sizes in some generations.

        Args:
            states: A mapping from generations to a size, or to a list of sizes.
            given: The same, as a condition.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").probability({2: 0}, given={1: 2})
        1/4
        """
        condition = ONE if given is None else event_of(given, "given")
        return self._answers.mean(event_of(states, "probability"), condition)

    def _expectation(self, call: Call, value: Callable[[Expression], object]) -> UserNumber:
        variable, condition = EventReader(value, (), self._symbols).conditional(call)
        return self._answers.mean(variable, condition, is_variance=call.name == "Var")


def readable(analysis: BranchingAnalysis, question: str) -> UserNumber:
    """Return an answer exactly if it is short, and else as a proved decimal."""
    view = analysis._view
    try:
        return BranchingAnalysis(view.replaced(limits=replace(view.limits, digits=_SHORT))).ask(
            question
        )
    except LimitError:
        return analysis.approximate().ask(question)


def count_of(given: object, purpose: str) -> sympy.Expr:
    """Return a whole number from 0, or a formula for one."""
    if isinstance(given, str | sympy.Expr) and (formula := expression(scalar(given))).free_symbols:
        return in_order([formula])[0]
    return sympy.Integer(whole_number(given, purpose, 0))


class Generation(Record, Entries):
    """The distribution of the size of one generation. A key is a size."""

    _kind = "Table"
    _shown = ("mean", "variance")

    def __init__(self, answers: Answers, steps: sympy.Expr) -> None:
        super().__init__()
        self._answers, self._steps = answers, steps

    @question
    def __getitem__(self, key: object) -> UserNumber:
        size, steps = count_of(key, "A size"), self._steps
        return self._answers.over_start(
            lambda x, ancestors: x.probability(ancestors, x.value(steps), x.value(size)),
            steps,
            size,
        )

    def __iter__(self) -> NoReturn:
        raise TypeError("This table has no list of keys. Ask for an entry.")

    @cached_property
    @question
    def mean(self) -> UserNumber:
        """The mean."""
        return self._answers.mean(Observed(self._steps))

    @cached_property
    @question
    def variance(self) -> UserNumber:
        """The variance."""
        return self._answers.mean(Observed(self._steps), is_variance=True)

    @cached_property
    @question
    def stdev(self) -> UserNumber:
        """The standard deviation."""
        return root(self.variance)

    @question
    def at_most(self, k: object) -> UserNumber:
        """Return the probability of k individuals or fewer.

        Args:
            k: A number.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").after(1).at_most(1)
        3/4
        """
        return self._answers.mean(operation("<=", [Observed(self._steps), scalar(k)]))

    @question
    def at_least(self, k: object) -> UserNumber:
        """Return the probability of k individuals or more.

        Args:
            k: A number.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").after(3).at_least(1)
        1/4
        """
        return self._answers.mean(operation(">=", [Observed(self._steps), scalar(k)]))

    @question
    def generating_function(self, z: object = "z") -> UserNumber:
        """Return the mean of z to the power of the size.

        Args:
            z: A symbol, or a number from −1 to 1.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").after(2).generating_function()
        (2 - z)/(3 - 2*z)
        """
        point, steps = scalar(z), self._steps
        if isinstance(point, Ratio) and abs(point) > 1:
            raise ExactboardError(f"The sum may not converge at {point}. Give z from -1 to 1.")
        return self._answers.over_start(
            lambda x, ancestors: x.generating_function(ancestors, x.value(steps), point), steps
        )


class Lifetime(Record):
    """The number of generations until extinction."""

    _kind = "Length"
    _shown = ("mean",)

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self._answers = answers

    @cached_property
    @question
    def mean(self) -> UserNumber:
        """The mean, which is `oo` from a mean of one child on, and below that an `Enclosure`."""
        return self._answers.over_start(partial(Process.length_moment, order=1))

    @cached_property
    @question
    def variance(self) -> UserNumber:
        """The variance, which is `oo` where the mean is."""
        square = self._answers.over_start(partial(Process.length_moment, order=2))
        if square is sympy.oo:
            return square
        require_no_symbols(map(str, square.free_symbols), "The variance of the length")
        return calculate(square, "-", calculate(self.mean, "*", self.mean))

    @cached_property
    @question
    def stdev(self) -> UserNumber:
        """The standard deviation."""
        return root(self.variance)

    @question
    def at_most(self, n: object) -> UserNumber:
        """Return the probability that generation n is empty.

        Args:
            n: A number of generations, or a symbol.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").length.at_most(4)
        4/5
        """
        return Generation(self._answers, count_of(n, "at_most"))[0]

    @question
    def exactly(self, n: object) -> UserNumber:
        """Return the probability that generation n is the first that is empty.

        Args:
            n: A number of generations, or a symbol.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").length.exactly(2)
        1/6
        """
        steps = count_of(n, "exactly")
        return self._of_two(steps, lambda before, now: calculate(now(), "-", before))

    @question
    def at_least(self, n: object) -> UserNumber:
        """Return the probability that the generation before n isn't empty.

        Args:
            n: A number of generations, or a symbol.

        >>> from exactboard import analyze
        >>> analyze("branching", offspring="Geometric(1/2)").length.at_least(3)
        1/3
        """
        return self._of_two(count_of(n, "at_least"), lambda before, _: calculate(1, "-", before))

    def _of_two(
        self,
        steps: sympy.Expr,
        combine: Callable[[UserNumber, Callable[[], UserNumber]], UserNumber],
    ) -> UserNumber:
        """Combine the probabilities of extinction before a generation and by it."""

        def work(process: Process, ancestors: sympy.Expr) -> UserNumber:
            def extinct(by: sympy.Expr) -> UserNumber:
                return process.probabilities(ancestors, by, 1)[0]

            n = process.value(steps)
            before = extinct(n - 1) if process.facts.sign(n) else sympy.S.Zero
            return combine(before, partial(extinct, n))

        return self._answers.over_start(work, steps)
