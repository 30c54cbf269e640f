"""The working for joint and conditional probabilities, and for expectations."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import TypeAlias

import sympy

from exactboard.linalg.vectors import Vector, ones, times
from exactboard.markov.random_variables import (
    Observed,
    RandomVariable,
    cases,
    conjuncts,
    observations,
    operation,
)
from exactboard.numbers.scalars import ONE, ZERO, Scalar, expression
from exactboard.questions.arguments import is_formula
from exactboard.questions.hidden.pairs import HiddenConditional
from exactboard.questions.text.arithmetic import calculate
from exactboard.questions.text.probabilities import Conditional
from exactboard.worked.pieces import (
    Equation,
    Exponent,
    Goal,
    Piece,
    Step,
    Value,
    Variable,
    equal,
    is_one_of,
    joined,
    linear,
)
from exactboard.worked.problem import Problem, working
from exactboard.worked.random_variables import written
from exactboard.worked.topics.closed_form import entry_formula
from exactboard.worked.topics.hidden import hidden_expectation
from exactboard.worked.topics.powers import (
    distribution_in_closed_form,
    distributions,
    entries_in_closed_form,
    matrix_powers,
)
from exactboard.worked.writer import ChainWriter

# With more terms than this, a sum over the states at the times named is not written out.
_MOST_TERMS = 16
# The search for those terms stops after so many partial paths.
_MOST_TRIED = 5000
_BRACKETS = {"P": ("(", ")"), "E": ("[", "]"), "Var": ("(", ")")}
_NOUNS = {"P": "probability", "E": "expectation", "Var": "variance"}
EXPECTATIONS = ("P()", "E()", "Var()", "probability()")

Time: TypeAlias = sympy.Expr | int
# A factor's name and value, and a term's weight and factors.
Factor = tuple[Piece, sympy.Expr]
Term = tuple[Scalar, list[Factor]]


@working(*EXPECTATIONS, time="discrete")
def expectation(problem: Problem, *states: object) -> Iterator[Step]:
    """Return the working for a joint probability or an expectation."""
    return joint(problem, states, Factors)


def joint(problem: Problem, states: Sequence[object], factors: type[Factors]) -> Iterator[Step]:
    """Yield the working for `P(...)`, `E(...)` or `Var(...)`, or for `probability(*states)`."""
    if (call := problem.query.question).is_expectation:
        letter = call.name
        question = Conditional.read(problem.view, call, problem.interpreter.argument)
    else:
        letter, question = "P", Conditional.of_states(problem.view, *states)
    symbol = _named(letter, question.variable, question.condition)
    if isinstance(question, HiddenConditional):
        yield from hidden_expectation(problem, question, letter, symbol)
        return
    writer = replace(problem.writer, chain=question.chain)
    noun = _NOUNS[letter] if question.condition == ONE else f"conditional {_NOUNS[letter]}"
    sentence = f"Find the {noun} {{}}."
    if question.fixed_node is None:
        yield writer.goal(sentence, lambda _: symbol, symbol)
    else:
        yield Goal(sentence, (), [symbol], lambda _: symbol)
    if (recent := _without_the_past(question)).condition != question.condition:
        question = recent
        yield Step(
            "By the Markov property, once the present state is known the past adds nothing.",
            [equal(symbol, _named(letter, question.variable, question.condition))],
        )
    sums = _Sums(writer, question, factors(writer, question))
    if question.fixed_node is not None:
        yield Step(
            "The condition fixes {}. The transition probabilities are the same at every time, so "
            "start the chain there and then.",
            names=[is_one_of(question.times[0], [writer.name(question.fixed_node)])],
        )
    if letter != "Var":
        yield from sums.conditional(letter, question.variable)
        return
    square = operation("^", [question.variable, 2 * ONE])
    mean = yield from sums.conditional("E", question.variable)
    second = yield from sums.conditional("E", square)
    worked: Equation = [Value(second), "-", Value(mean, True), Exponent(["2"])]
    yield Step(
        "The variance is the second moment less the square of the mean.", [equal(symbol, worked)]
    )


def _named(letter: str, variable: RandomVariable, condition: RandomVariable) -> list[Piece]:
    opening, closing = _BRACKETS[letter]
    given = [] if condition == ONE else ["|", *written(condition)]
    return [Variable(letter), opening, *written(variable), *given, closing]


def _without_the_past(question: Conditional) -> Conditional:
    """Drop the conditions before the latest that fixes a state, if no earlier time is asked of."""
    events, places = conjuncts(question.condition), question.chain.places
    asked = [question.times.index(x.time) for x in observations(question.variable)]
    spans = [{question.times.index(x.time) for x in observations(event)} for event in events]
    for now in reversed(range(min(asked, default=0) + 1)):
        fixes = any(
            isinstance(event, Observed)
            and span == {now}
            and len(question.chain.ordered(places.select(*event.keys or ()))) == 1
            for event, span in zip(events, spans, strict=True)
        )
        if fixes and not any(min(span) < now <= max(span) for span in spans):
            kept = (event for event, span in zip(events, spans, strict=True) if min(span) >= now)
            return replace(question, condition=operation("and", kept))
    return question


@dataclass
class Factors:
    """Entries of the powers of P. `rows` has those that were needed, by their start and gap."""

    writer: ChainWriter
    question: Conditional
    rows: dict[tuple[int, Time], dict[int, sympy.Expr]] = field(default_factory=dict)

    def steps(self, named: list[Time], terms: list[Term | None]) -> Iterator[Step]:
        """Yield the working for the factors of some terms, which are at the times named."""
        writer, start = self.writer, self.question.origin[1]
        first = named[0] if len(start) > 1 else 0
        if is_formula(first):
            yield from distribution_in_closed_form(writer, writer.chain.order[:1], first)
        elif first and not self.is_stationary(start):
            yield from distributions(writer, first)
        elif first:
            yield Step("As $lambda P = lambda$, every $X_n$ has the distribution $lambda$.")
        gaps = [later - earlier for earlier, later in pairwise(named)]
        yield from matrix_powers(writer, {int(gap) for gap in gaps if not is_formula(gap)})
        for gap in filter(is_formula, gaps):
            used = {name for term in terms if term for name, _ in term[1]}
            entries = [(i, j) for (i, each), row in self.rows.items() if each == gap for j in row]
            pairs = [(i, j) for i, j in entries if writer.entry(i, j, gap) in used]
            yield from entries_in_closed_form(writer, pairs[:1], gap)
            if len(pairs) > 1:
                lines: list[Equation] = [
                    [writer.entry(i, j, gap), "=", Value(self.row(i, gap)[j])] for i, j in pairs[1:]
                ]
                yield Step("The other entries that are needed are fitted in the same way.", lines)

    def name(self, i: int, j: int, gap: Time) -> Variable:
        """Return the name of a transition probability over a gap."""
        return self.writer.entry(i, j, gap)

    def is_stationary(self, start: Vector) -> bool:
        """Say whether λP = λ."""
        return times(start, self.writer.steps) == dict(start)

    def row(self, node: int, gap: Time) -> dict[int, sympy.Expr]:
        """Return the transition probabilities from a state over a gap."""
        if (node, gap) not in self.rows:
            self.rows[node, gap] = self.after(ones([node]), gap)
        return self.rows[node, gap]

    def after(self, start: Vector, gap: Time) -> dict[int, sympy.Expr]:
        """Return the distribution after a number of steps."""
        chain = self.writer.chain
        if is_formula(gap):
            nodes = chain.ordered(chain.matrix.reachable_from(start))
            return {j: entry_formula(self.writer, start, [j], gap) for j in nodes}
        vector = self.question.advanced(start, gap)
        return {j: expression(vector[j]) for j in chain.ordered(vector)}

    def forward_pass(self, variable: RandomVariable, named: list[Time]) -> Iterator[Step]:
        """Yield one pass through the times, if the event is a restriction at each of them."""
        writer, (before, vector) = self.writer, self.question.origin
        lines: list[Equation] = []
        if not writer.is_small or any(map(is_formula, named)):
            return
        for time in named:
            vector = self.question.advanced(vector, time - before)
            found = cases(variable, time, vector, self.question.observe)
            if len(going := found.keys() - {ZERO}) != 1:
                return
            variable, before = going.pop(), time
            vector = {node: vector[node] for node in found[variable]}
            lines.append([Variable("a", None, str(time)), "=", writer.row(vector)])
        if lines and variable == ONE:
            yield Step(
                "Go through the times in order. The row $a^(n)$ is the one before it times the "
                "power of $P$ for the gap, with 0 for each state that the event rules out at time "
                "$n$. The last row's sum is the probability.",
                lines,
            )


@dataclass
class _Sums:
    """Writes expectations as sums over the states at the times that are named."""

    writer: ChainWriter
    question: Conditional
    factors: Factors

    @cached_property
    def fixed(self) -> RandomVariable:
        """The event that the chain is taken to start from, if the condition gives one."""
        if (node := self.question.fixed_node) is None:
            return ONE
        return Observed(self.question.times[0], (self.writer.chain.states[node],))

    @cached_property
    def rest(self) -> RandomVariable:
        """What the condition says besides."""
        question, node = self.question, self.question.fixed_node
        if node is None:
            return question.condition
        return next(iter(cases(question.condition, question.times[0], [node], question.observe)))

    def conditional(
        self, letter: str, variable: RandomVariable
    ) -> Generator[Step, None, sympy.Expr]:
        """Yield the working for an expectation on the whole condition, and return its value."""
        if self.rest == ONE:
            return (yield from self.unconditional(letter, variable, variable))
        both = operation("and" if letter == "P" else "*", [variable, self.rest])
        times = self.question.times
        latest = max((times.index(x.time) for x in observations(self.rest)), default=0)
        earliest = min((times.index(x.time) for x in observations(variable)), default=0)
        reason = "By the definition of conditional probability, divide by that of the condition."
        if latest > earliest:
            reason = "The condition speaks of a later time, so use Bayes' rule."
        if letter != "P":
            reason += " In a product, an event counts 1 where it holds and 0 elsewhere."
        name = _named(letter, variable, self.question.condition)
        quotient = [*_named(letter, both, self.fixed), "/", *_named("P", self.rest, self.fixed)]
        yield Step(reason, [equal(name, quotient)])
        restricted = operation("when", [self.rest, variable])
        numerator = yield from self.unconditional(letter, both, restricted)
        denominator = yield from self.unconditional("P", self.rest, self.rest)
        value = calculate(numerator, "/", denominator)
        worked: Equation = [Value(numerator, True), "/", Value(denominator, True)]
        yield Step("Divide.", [equal(name, worked, [Value(value)])])
        return value

    def unconditional(
        self, letter: str, shown: RandomVariable, variable: RandomVariable
    ) -> Generator[Step, None, sympy.Expr]:
        """Yield the working for an expectation from the origin, and return its value."""
        question, name = self.question, _named(letter, shown, self.fixed)
        value, (origin, start) = question.expectation(variable), question.origin
        named = {each.time for each in observations(variable)}
        times = [time for time in question.times if time in named]
        times = [origin, *(time for time in times if time != origin)] if len(start) == 1 else times
        times = times or [origin]
        terms = list(islice(self._terms(variable, times), _MOST_TERMS + 1))
        yield from self.factors.steps(times, terms)
        sentence = "By the Markov property, the probability of given states at these times is a "
        sentence += "product, with a factor for each gap between them."
        if len(times) == 1:
            sentence = "Only one time matters, so read off its distribution."
        if len(terms) > 1 or letter != "P":
            sentence += " Sum over the states that fit."
        if letter != "P":
            sentence += " Weigh each term by its value."
        if len(terms) > _MOST_TERMS or None in terms:
            yield from self.factors.forward_pass(variable, times)
            yield Step(f"{sentence} The terms are too many to list.", [equal(name, [Value(value)])])
        else:
            found = [term for term in terms if term]
            sides = [
                _sum(found, lambda factor: factor[0]),
                _sum(found, lambda x: Value(x[1], True)),
            ]
            if not found:
                sentence += " Here none has a positive probability."
            yield Step(sentence, [equal(name, *sides, [Value(value)])])
        return value

    def _terms(self, variable: RandomVariable, times: list[Time]) -> Iterator[Term | None]:
        """Yield a term for each sequence of states that counts, or None if the search is long."""
        writer, (origin, start) = self.writer, self.question.origin
        step = str(times[0]) if times[0] and not self.factors.is_stationary(start) else None
        first = self.factors.after(start, times[0] - origin)
        factors: dict[int, list[Factor]] = {
            j: [(Variable("lambda", writer.name(j), step), x)] for j, x in first.items()
        }
        stack: list[tuple[RandomVariable, int, dict[int, list[Factor]]]] = [
            (variable, 0, {j: [] for j in first} if len(start) == 1 else factors)
        ]
        for _ in range(_MOST_TRIED):
            if not stack:
                return
            function, place, reached = stack.pop()
            found = cases(function, times[place], reached, self.question.observe)
            going = [(j, rest) for rest, nodes in found.items() if rest != ZERO for j in nodes]
            going.sort(key=lambda pair: writer.chain.rank[pair[0]])
            if place + 1 == len(times):
                # After the last time, a random variable is a number.
                yield from ((x, reached[j]) for j, x in going if isinstance(x, Scalar))
                continue
            gap = times[place + 1] - times[place]
            for i, rest in reversed(going):
                row = self.factors.row(i, gap)
                longer = {
                    j: [*reached[i], (self.factors.name(i, j, gap), x)] for j, x in row.items()
                }
                stack.append((rest, place + 1, longer))
        yield None


def _sum(terms: list[Term], piece: Callable[[Factor], Piece]) -> list[Piece]:
    products = (
        joined("*", ([piece(x)] for x in factors)) if factors else ["1"] for _, factors in terms
    )
    return linear(ZERO, zip((weight for weight, _ in terms), products, strict=True))
