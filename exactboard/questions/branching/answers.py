"""One answer about a branching process, from all its starts and all the cases of its symbols."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from itertools import pairwise

import sympy

from exactboard.errors import ExactboardError, located
from exactboard.markov.infinite.cases import cases, merged
from exactboard.markov.infinite.facts import NONNEGATIVE, POSITIVE, Facts, NoAnswerError
from exactboard.markov.infinite.forms import is_rational, normal, oriented
from exactboard.markov.infinite.rule import SIGNS
from exactboard.markov.random_variables import (
    Observed,
    RandomVariable,
    conjuncts,
    observations,
    operation,
)
from exactboard.models.branching import BranchingModel
from exactboard.numbers.balls import PRECISION_LOCK, unguarded
from exactboard.numbers.enclosure import Enclosure, UserNumber, answered
from exactboard.numbers.scalars import (
    ONE,
    expression,
    from_sympy,
)
from exactboard.questions.branching.process import Process
from exactboard.questions.branching.variables import in_order, mean_of, total
from exactboard.questions.infinite.solving import handed_over
from exactboard.questions.text.arithmetic import calculate
from exactboard.questions.view import ModelView


class Answers:
    """Runs work on the process of a view."""

    def __init__(self, view: ModelView) -> None:
        assert isinstance(view.model, BranchingModel)
        self.view, self.model = view, view.model

    def over_start(
        self, work: Callable[[Process, sympy.Expr], UserNumber], *counts: sympy.Expr | int
    ) -> UserNumber:
        """Return the mean, over the start, of some work from so many ancestors."""
        return self._answer(lambda process: self._mixed(process, work), *counts)

    def _mixed(
        self, process: Process, work: Callable[[Process, sympy.Expr], UserNumber]
    ) -> UserNumber:
        start = (self.view.start or {}).items()
        return total(
            calculate(process.value(expression(chance)), "*", work(process, process.value(size)))
            for size, chance in start
        )

    def _answer(
        self, work: Callable[[Process], UserNumber], *counts: sympy.Expr | int
    ) -> UserNumber:
        view = self.view
        return _in_each_case(self.model, work, [*counts, *(view.start or ())], view.digits)

    def mean(
        self,
        variable: RandomVariable,
        condition: RandomVariable = ONE,
        *,
        is_variance: bool = False,
    ) -> UserNumber:
        """Return a mean or a variance on a condition. A size that it fixes first is the start."""
        times = in_order(x.time for each in (variable, condition) for x in observations(each))
        events = (x for x in conjuncts(condition) if isinstance(x, Observed) and x.time == times[0])
        fixed = next((x for x in events if x.keys and not x.keys[1:]), None)
        size: Hashable = fixed and fixed.keys and self.model.as_state(fixed.keys[0])
        if isinstance(size, sympy.Symbol):
            condition = operation("and", (x for x in conjuncts(condition) if x != fixed))

        def joint(process: Process, of: RandomVariable) -> UserNumber:
            own = operation("when", [condition, of])
            if fixed:
                return mean_of(process, own, process.value(fixed.time), process.value(size))
            return self._mixed(process, lambda x, size: mean_of(x, own, sympy.S.Zero, size))

        def work(process: Process) -> UserNumber:
            if (chance := joint(process, ONE)) == 0:
                raise NoAnswerError("The condition has probability 0, so nothing can be given it.")
            first = calculate(joint(process, variable), "/", chance)
            if not is_variance:
                return first
            square = calculate(joint(process, operation("*", [variable, variable])), "/", chance)
            return calculate(square, "-", calculate(first, "*", first))

        gaps = (later - earlier for earlier, later in pairwise(times))
        return self._answer(work, *times, *gaps, size or 0)


def facts_of(model: BranchingModel, counts: Iterable[sympy.Expr | int] = ()) -> Facts:
    """Return what is known of the law's symbols, and of those in some whole numbers from 0."""
    counts = list(counts)
    law, integers = model.offspring, {x for each in counts for x in sympy.S(each).free_symbols}
    if shared := sorted(law.symbols.keys() & {x.name for x in integers}):
        raise ExactboardError(f"{shared[0]} is a symbol of the law. Use another letter to count.")
    facts = Facts(integers)
    for count in (*integers, *counts):
        facts.add(sympy.S(count), NONNEGATIVE)
    with located("assume"):
        for each in sympy.And.make_args(model.assumed):
            if each.is_Relational and is_rational(gap := each.lhs - each.rhs):
                facts.add(gap.xreplace(facts.values), SIGNS[each.rel_op])
            elif each != sympy.true:
                raise ExactboardError("Give true comparisons such as p < 1/2, joined by `and`.")
    for value in law.known:
        with suppress(NoAnswerError):  # It is 0, by a value or by what is assumed.
            facts.add(sympy.S(expression(value).xreplace(facts.values)), POSITIVE)
    return facts


def _in_each_case(
    model: BranchingModel,
    work: Callable[[Process], UserNumber],
    counts: Iterable[sympy.Expr | int],
    digits: int | None,
) -> UserNumber:
    """Return what some work gives, as a `Piecewise` if its symbols leave several cases."""
    facts = facts_of(model, counts := list(counts))
    has_counts = any(sympy.S(each).free_symbols for each in counts)

    def in_one_case(facts: Facts) -> sympy.Expr:
        found = work(Process(model.offspring, facts, in_balls=False))
        if isinstance(found, Enclosure):
            raise ExactboardError("This is known only as a decimal. Give numbers for its symbols.")
        found = unguarded(found)
        if is_rational(found):
            return oriented(expression(from_sympy(found)), facts)
        is_plain = found.has(sympy.exp, sympy.LambertW, sympy.CRootOf, sympy.oo) or not has_counts
        return found if is_plain else oriented(normal(found, facts), facts)

    with PRECISION_LOCK:
        if has_counts or model.offspring.symbols:
            found = merged(cases(in_one_case, facts))
        else:
            found = work(Process(model.offspring, facts, in_balls=bool(digits)))
        return (
            answered(found, digits)
            if isinstance(found, Enclosure)
            else handed_over(unguarded(found), digits)
        )
