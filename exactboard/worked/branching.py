"""The working for a branching process: extinction, and a generation's law, mean and variance."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy

from exactboard.errors import ExactboardError
from exactboard.markov.branching import line
from exactboard.markov.infinite.cases import cases, relation
from exactboard.markov.infinite.facts import Facts
from exactboard.markov.random_variables import Observed
from exactboard.numbers.enclosure import UserNumber
from exactboard.numbers.scalars import ONE, ZERO
from exactboard.questions.branching.analysis import BranchingAnalysis, count_of, readable
from exactboard.questions.branching.answers import Answers, facts_of
from exactboard.questions.text.calls import Query
from exactboard.questions.text.events import EventReader
from exactboard.questions.text.interpreter import Interpreter
from exactboard.results.numbers import text
from exactboard.worked.infinite.notation import MOST_LINES, condition, lines_of, stated
from exactboard.worked.pieces import (
    APART,
    Answer,
    Equation,
    Exponent,
    Goal,
    Name,
    Piece,
    Step,
    Unknown,
    Value,
    Variable,
    equal,
    number,
)
from exactboard.worked.problem import no_working

_DERIVED = "ends, length.at_most(3), after(2)[1], E(X3), Var(X[n]) or total('individuals')"
_S = Unknown("s")


def branching_steps(
    analysis: BranchingAnalysis, query: Query, interpreter: Interpreter, answer: object
) -> Iterator[Step]:
    """Yield the working for a question, whose views have led to an analysis."""
    working = _Working(analysis, answer)
    arguments = [x for call in query.calls if not call.is_expectation for x in call.arguments]
    values = [*map(interpreter.argument, arguments)]
    form = query.form
    if query.question.is_expectation:
        reader = EventReader(interpreter.argument, (), interpreter.symbols())
        seen, given = reader.conditional(query.question)
        if isinstance(seen, Observed) and given == ONE and len(seen.keys or ()) < 2:
            values = [seen.time, *(seen.keys or ())]
            kinds = {"P": "after()[]", "E": "after().mean", "Var": "after().variance"}
            form = kinds[query.question.name] if (form[0] == "P") == bool(seen.keys) else form
    if form.startswith("offspring"):
        working = _Working(analysis.starting_at(1), answer)
        form, values = form.replace("offspring", "after()"), [1, *values]
    if any(view.name == "given" for view in query.views):
        yield Step(
            "Given extinction, it is still a branching process. If one line dies out with "
            "probability $q$, its generating function is the old one at $q s$, divided by $q$."
        )
    yield working.opening()
    if form == "ends" or (form in ("outcomes[]", "reaches()") and values == [0]):
        yield from working.extinction()
    elif form in ("after()[]", "length.at_most()"):
        yield from working.probability(*(count_of(x, form) for x in [*values, 0][:2]))
    elif form in ("after().mean", "after().variance"):
        yield from working.moments(count_of(values[0], form), is_mean=form.endswith("mean"))
    elif form == "total()":
        yield from working.progeny()
    else:
        raise no_working("this question on a branching process", _DERIVED)


class _Working:
    def __init__(self, analysis: BranchingAnalysis, answer: object) -> None:
        self.model, self.answer = Answers(analysis._view).model, answer
        self.facts, self.one = facts_of(self.model), analysis.starting_at(1)
        self.law = self.model.offspring.under(self.facts.values)
        first, *others = analysis._view.start or [1]
        if others:
            raise no_working("a random number of ancestors", "it for each number of them")
        self.ancestors = sympy.S(first)

    def opening(self) -> Step:
        return Step(
            "Let $X_n$ be the size of generation $n$, and let $G$ be the probability generating "
            "function of one individual's number of children.",
            [["X_0", "=", Value(self.ancestors)], ["G(s)", "=", Value(self.law.formula(_S))]],
        )

    def _mean(self) -> Step:
        slope: Equation = ["G'(s)", "=", Value(sympy.factor(self.law.formula(_S).diff(_S)))]
        lines: list[Equation] = [slope, ["m", "=", "G'(1)", "=", number(self.law.mean)]]
        return Step("The mean number of children is $m = G'(1)$.", lines)

    def _for_all_ancestors(self, named: Equation, own: Piece) -> Iterator[Step]:
        """Yield the answer, which is a probability for one ancestor to the power of them all."""
        if self.ancestors == 1:
            yield stated([*named, "=", own], self.answer)
        else:
            sentence = "The ancestors' lines are independent, and each must die out."
            yield stated(
                [*named, "=", own, Exponent([Value(self.ancestors)])], self.answer, sentence
            )

    # Extinction.

    def extinction(self) -> Iterator[Step]:
        yield Goal("Find the probability of extinction: that $X_n = 0$ for some $n$.")
        yield Step(
            "Let $eta$ be that probability for one ancestor, whose line dies out just if that of "
            "each child does. These are independent, so $eta = G(eta)$. It is the least root in "
            "$[0, 1]$: $G$ is increasing, so $G(0)$, $G(G(0))$ and so on, which are the "
            "probabilities of extinction by each generation, stay below any root."
        )
        if not self.law.may_be_childless:
            yield Step("Everyone has a child, so $G(0) = 0$, and the least root is $eta = 0$.")
        else:
            yield self._mean()
            for case in cases(lambda facts: sympy.S(self.law.is_supercritical(facts)), self.facts):
                supposed = sympy.And(*map(relation, case.choices))
                yield from self._root(case.facts, [condition(supposed)] if case.choices else [])
        yield from self._for_all_ancestors(["P(", Name("extinction"), ")"], "eta")

    def _root(self, facts: Facts, supposed: list[Equation]) -> Iterator[Step]:
        law, opening = self.law, "If {}, then" if supposed else "Here"
        if not law.is_supercritical(facts):
            yield Step(
                f"{opening} $m <= 1$. As $G$ is convex, $G(0) > 0$ and $G(1) = 1$, it follows that "
                "$G(s) > s$ for all $s < 1$. So the least root is $eta = 1$.",
                names=supposed,
            )
            return
        sentence = f"{opening} $m > 1$, so the convex $G$ meets the diagonal once below 1."
        if law.is_poisson:
            yield Step(
                f"{sentence} The equation is $-m s exp(-m s) = -m exp(-m)$, so $-m s$ is Lambert's "
                "function $W$ of the right side. The iterates from 0 approach that root.",
                [*self._iterates(3), *lines_of(["eta"], self._least_root(facts))],
                supposed,
            )
            return
        top, bottom = law.reduced.expression(_S), law.fraction[1].expression(_S)
        factored = Value(
            sympy.factor(top / bottom) if law.reduced.degree < 10 else top / bottom, True
        )
        yield Step(
            f"{sentence} Take out the root $s = 1$.",
            [["G(s) - s", "=", "(s - 1)", "*", factored, "=", "0"]],
            supposed,
        )
        yield Step(
            "The other factor has one root between 0 and 1.",
            lines_of(["eta"], self._least_root(facts)),
        )

    def _least_root(self, facts: Facts) -> UserNumber:
        return self.law.extinction(facts) if self.law.symbols else self.one.ends

    def _iterates(self, steps: int) -> list[Equation]:
        """Return the probabilities of extinction by the first generations, and by the last."""
        lines: list[Equation] = []
        for n in [*range(1, min(steps, MOST_LINES))] + [steps] * bool(steps):
            name: Equation = [
                Variable("eta", str(n)),
                "=",
                "G(",
                Variable("eta", str(n - 1)) if n > 1 else "0",
                ")",
            ]
            lines += lines_of(name, readable(self.one, f"after({n})[0]"))
        return lines

    # A generation's law.

    def probability(self, steps: sympy.Expr, size: sympy.Expr) -> Iterator[Step]:
        event: Equation = ["P(", Variable("X", text(steps).replace(" ", "")), "=", Value(size), ")"]
        yield Goal("Find {}.", (), [event])
        yield Step(
            "Each of the first generation founds an independent copy of the process. So from one "
            "ancestor, $X_n$ has the generating function $G_n$, where $G_0(s) = s$ and each is $G$ "
            "of the one before."
        )
        if self.law.is_linear_fractional and not (steps.is_Integer and size.is_Integer):
            yield from self._affine()
        elif size == 0:
            yield Step(
                "So $eta_n = G_n(0)$ is the probability that it is 0.", self._iterates(int(steps))
            )
            yield from self._for_all_ancestors(event, Variable("eta", str(steps)))
            return
        elif size.is_Integer:
            yield self._series(int(steps), int(size))
        function: list[Piece] = [Variable("G", text(steps).replace(" ", "")), "(", "s", ")"]
        function += [] if self.ancestors == 1 else [Exponent([Value(self.ancestors)])]
        names: list[Equation] = [["s", Exponent([Value(size)])], function]
        sentence = "The ancestors' lines are independent, so" if self.ancestors != 1 else "So"
        sentence += " the probability is the coefficient of {} in {}."
        yield Answer(sentence, lines_of(event, self.answer), names)

    def _affine(self) -> Iterator[Step]:
        slope = 1 / self.law.mean
        shift = 1 / (1 - self.law.fraction[0].at(ZERO)) - slope
        yield Step(
            "This $G$ is a ratio of linear functions, so acts on $1 / (1 - s)$ as an affine map.",
            [
                ["1 / (1 - G(s))", "=", "a / (1 - s) + b"],
                ["a", "=", number(slope), APART, "b", "=", number(shift)],
            ],
        )
        yield Step(
            "Apply that map $n$ times. The sum in $B$ is $n$ if $a = 1$, and else "
            "$(1 - a^n) / (1 - a)$. Then expand in powers of $s$.",
            [
                ["1 / (1 - G_n(s))", "=", "A / (1 - s) + B"],
                [
                    "A",
                    "=",
                    "a^n",
                    ",",
                    "B",
                    "=",
                    "b",
                    "(",
                    "1 + a + ... + a",
                    Exponent(["n - 1"]),
                    ")",
                ],
                ["G_n(0)", "=", "1 - 1 / (A + B)"],
                ["G_n(s) - G_n(0)", "=", "A s / ((A + B) (A + B - B s))"],
            ],
        )

    def _series(self, steps: int, size: int) -> Step:
        lines: list[Equation] = []
        with suppress(ExactboardError):
            for n in range(1, min(steps, MOST_LINES) + 1):
                if size < MOST_LINES and not self.law.is_unwieldy(n, size + 1):
                    terms = enumerate(self.law.expansion(1, n, line(ZERO, size + 1)))
                    pieces = [x for k, c in terms if c != 0 for x in (Value(c * _S**k), "+")]
                    lines.append([Variable("G", str(n)), "(", "s", ")", "=", *pieces, "..."])
        return Step("Compose the power series, as far as the power that is wanted.", lines)

    # Moments.

    def moments(self, steps: sympy.Expr, *, is_mean: bool) -> Iterator[Step]:
        size = Variable("X", text(steps).replace(" ", ""))
        named: Equation = ["E[", size, "]"] if is_mean else ["Var(", size, ")"]
        yield Goal("Find {}.", (), [named])
        yield self._mean()
        yield Step(
            "Each individual has $m$ children on average, so the mean is multiplied by $m$ in each "
            "generation.",
            [
                ["E[", Variable("X", "n+1"), "|", "X_n", "]", "=", "m X_n"],
                ["E[X_n]", "=", "m^n X_0"],
            ],
        )
        if not is_mean:
            yield from self._variance()
        yield stated(named, self.answer)

    def _variance(self) -> Iterator[Step]:
        law, later = self.law, Variable("X", "n+1")
        second = number(law.factorial_moments(1, 2)[2])
        yield Step(
            "The number of children has the variance $sigma^2$.",
            [
                ["G''(1)", "=", second],
                equal(["sigma^2"], ["G''(1) + m - m^2"], [number(law.variance)]),
            ],
        )
        yield Step(
            "Given $X_n$, the next generation is a sum of $X_n$ independent numbers of children. "
            "By the law of total variance, and then by induction from $Var(X_0) = 0$:",
            [
                ["Var(", later, ")", "=", "sigma^2 E[X_n] + m^2 Var(X_n)"],
                [
                    *("Var(X_n)", "=", "X_0 sigma^2 m", Exponent(["n - 1"])),
                    *("(", "1 + m + ... + m", Exponent(["n - 1"]), ")"),
                ],
            ],
        )
        yield Step("That sum is $n$ if $m = 1$, and else $(m^n - 1) / (m - 1)$.")

    def progeny(self) -> Iterator[Step]:
        yield Goal("Find the mean of the number $T = X_0 + X_1 + ...$ of all individuals.")
        yield self._mean()
        yield Step(
            "Generation $n$ has the mean $m^n X_0$. Their geometric series has the sum "
            "$X_0 / (1 - m)$ if $m < 1$, and else diverges."
        )
        yield stated(["E[T]"], self.answer)
