"""What the working for such chains shares: sequences, ranges of levels, cases and tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import sympy

from exactboard.markov.infinite.cases import Case, cases, relation
from exactboard.markov.infinite.facts import LEVEL, Facts, NoAnswerError
from exactboard.markov.infinite.forms import normal, oriented, with_indices
from exactboard.markov.infinite.growth import Verdict
from exactboard.markov.infinite.rule import State
from exactboard.markov.infinite.tails import Tail
from exactboard.numbers.algebraic import Number
from exactboard.numbers.enclosure import Enclosure
from exactboard.numbers.scalars import expression
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.infinite.solving import Setting, Solving
from exactboard.results.numbers import decimal, text
from exactboard.worked.answers import answer_line
from exactboard.worked.pieces import (
    Answer,
    Equation,
    Name,
    Piece,
    Step,
    Unknown,
    Value,
    joined,
)

# Past so many, the equations of single states are left out.
MOST_LINES = 12
_MARKS = {"==": "="}


class Notation:
    """Writes formulas in the level with the model's own name for it."""

    def __init__(self, reading: Reading, others: Iterable[str] = ()) -> None:
        self.reading, self.level = reading, reading.level
        self.taken = {*reading.formula.symbols, *(x.name for x in reading.formula.variables)}
        self.taken |= {*others}
        letters = (*"jkmluv", *(f"j{k}" for k in range(len(self.taken))))
        self.index = sympy.Symbol(next(x for x in letters if x not in self.taken))

    def value(self, formula: sympy.Expr, *, factor: bool = False) -> Value:
        """Return a formula as a piece."""
        return Value(with_indices(formula.xreplace({LEVEL: self.level}), self.taken), factor)

    def line(self, *parts: str | sympy.Expr | list[Piece]) -> list[Piece]:
        """Return an equation of marks, formulas, and runs of pieces."""
        runs = (
            [self.value(x)] if isinstance(x, sympy.Expr) else [x] if isinstance(x, str) else x
            for x in parts
        )
        return [piece for run in runs for piece in run]

    def term(self, letter: str, state: State | sympy.Expr) -> sympy.Expr:
        """Return a sequence's term at a state or a level."""
        level, phase = state if isinstance(state, State) else (state, ())
        parts = list(phase)
        parts.insert(self.reading.place if phase else 0, sympy.S(level))
        return sympy.Indexed(sympy.IndexedBase(Unknown(letter)), *parts)

    def of(self, letter: str, state: State | sympy.Expr = LEVEL) -> Value:
        """Return that term as a piece."""
        return self.value(self.term(letter, state))

    def combination(self, letter: str, weights: Iterable[tuple[State, sympy.Expr]]) -> list[Piece]:
        """Return a sum of multiples of terms."""
        return joined("+", (self.times(x, self.of(letter, state)) for state, x in weights))

    def times(self, weight: sympy.Expr, *pieces: Piece) -> list[Piece]:
        """Return a multiple of some pieces."""
        return list(pieces) if weight == 1 else [self.value(weight, factor=True), "*", *pieces]

    def sum(self, term: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> sympy.Expr:
        """Return an unevaluated sum over the levels."""
        return sympy.Sum(term.xreplace({LEVEL: self.index}), (self.index, first, last))

    def state(self, state: State) -> Equation:
        """Return a state as pieces."""
        parts = [[self.value(x)] for x in self.term("x", state).indices]
        return parts[0] if len(parts) == 1 else ["(", *joined(",", parts), ")"]

    def states(self, states: Sequence[State]) -> Equation:
        """Return one state, or the set of several."""
        listed = joined(",", map(self.state, states[:MOST_LINES]))
        return listed if len(states) == 1 else ["{", *listed, "}"]

    def where(self, first: sympy.Expr, last: sympy.Expr) -> list[Piece]:
        """Return the words that say for which levels a line holds."""
        if first == last:
            return []
        if first.is_infinite and last.is_infinite:
            return ["for all", Value(self.level)]
        if last.is_infinite:
            return ["for all", Value(self.level), ">=", Value(first)]
        lower: list[Piece] = [] if first.is_infinite else [Value(first), "<="]
        return ["for all", *lower, Value(self.level), "<=", Value(last)]

    def test(
        self, letter: str, series: sympy.Expr, found: Verdict, facts: Facts, side: int
    ) -> Step:
        """Return the step that tests a series of positive terms, towards +∞ or −∞ by its side."""
        ratio = self.term(letter, side * (LEVEL + 1)) / self.term(letter, side * LEVEL)
        value = tidy(found.ratio, facts)
        line = self.line(ratio, "=", value)
        outcome = "converges" if found.converges else "diverges"
        names: list[str | Equation] = [[self.value(series)]]
        if value == 1:
            return Step("The terms of {} are all equal, so it diverges.", [], names)
        size = "below" if found.converges else "above"
        if LEVEL not in value.free_symbols:
            sentence = f"The series {{}} is geometric, with a ratio {size} 1, so it {outcome}."
            return Step(sentence, [line], names)
        if found.power is None:
            sentence = f"By the ratio test, {{}} {outcome}, as this ratio's limit is {size} 1."
            return Step(sentence, [[*line, "->", Value(found.limit)]], names)
        near = self.line("=", "1", self.plus(found.power / LEVEL), "+", "O(", LEVEL**-2, ")")
        sentence = (
            "The ratio of terms tends to 1, so the ratio test is silent. By Gauss's test, the "
            f"terms are of the order {{}}. That power is {'' if found.converges else 'not '}below "
            f"$-1$, so {{}} {outcome}."
        )
        order = [Value(sympy.Pow(self.level, found.power, evaluate=False))]
        return Step(sentence, [[*line, *near]], [order, *names])

    def plus(self, term: sympy.Expr) -> list[Piece]:
        """Return a term with the sign that joins it to a sum."""
        is_negative = term.could_extract_minus_sign() and not term.is_Add
        return (
            []
            if term == 0
            else ["-" if is_negative else "+", self.value(-term if is_negative else term)]
        )

    def characteristic(self, tail: Tail) -> Equation:
        """Return a tail's characteristic equation, in factors."""
        theta = Unknown("z")
        whole = sympy.Add(*(expression(x) * theta**k for k, x in enumerate(tail.characteristic)))
        parts = [
            x**k
            for x, k in sympy.factor_list(sympy.together(whole).as_numer_denom()[0])[1]
            if x.has(theta) and x != theta
        ]
        return [Value(sympy.Mul(*parts)), "=", "0"]


def tidy(formula: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return a formula in lowest terms, with its factors turned positive."""
    return oriented(normal(formula, facts), facts)


def condition(holds: sympy.Basic) -> list[Piece]:
    """Return a condition on the symbols as pieces."""
    if isinstance(holds, sympy.And | sympy.Or):
        return joined("and" if isinstance(holds, sympy.And) else "or", map(condition, holds.args))
    return [Value(holds.lhs), _MARKS.get(holds.rel_op, holds.rel_op), Value(holds.rhs)]


def general_cases(
    setting: Setting, work: Callable[[Solving], Number]
) -> list[tuple[Case, Solving]]:
    """Return the cases of some work in which no whole number has a special value."""
    runs: dict[int, Solving] = {}

    def in_one_case(facts: Facts) -> sympy.Basic:
        runs[id(facts)] = solving = Solving(setting, facts)
        return solving.formula(work(solving))

    found = cases(in_one_case, setting.facts())
    fewest = min(len(x.facts.values.keys() & x.facts.integers) for x in found)
    general = (x for x in found if len(x.facts.values.keys() & x.facts.integers) == fewest)
    return [(case, runs[id(case.facts)]) for case in general]


def by_case(
    found: Sequence[tuple[Case, Solving]], steps: Callable[[Case, Solving], Iterable[Step]]
) -> Iterator[Step]:
    """Yield the steps of each case: first those that all share, and then each one's own."""
    written = [(case, list(steps(case, solving))) for case, solving in found]
    while all(own and own[0] == written[0][1][0] for _, own in written):
        yield written[0][1][0]
        written = [(case, own[1:]) for case, own in written]
    seen: list[list[Step]] = []
    for case, own in written:
        real = [relation(x) for x in case.choices if not x.symbols <= case.facts.integers]
        if own and own not in seen:
            seen.append(own)
            first = own[0]
            if real:
                opening = condition(sympy.And(*real))
                first = replace(
                    first,
                    sentence="Suppose that {}. " + first.sentence,
                    names=[opening, *first.names],
                )
            yield from (first, *own[1:])


def has_answer(case: Case) -> bool:
    """Say whether the question has an answer in a case."""
    return not isinstance(case.answer, NoAnswerError)


def stated(
    name: Equation, answer: object, sentence: str = "So the answer is as follows."
) -> Answer:
    """Return the step that states an answer, with a line for each of its cases."""
    return Answer(sentence, lines_of(name, answer))


def lines_of(name: Equation, answer: object) -> list[Equation]:
    """Return the lines that give something its value, case by case."""
    if isinstance(answer, sympy.Piecewise):
        return [
            [
                *lines_of(name, x)[0],
                *(["for other values"] if when == sympy.true else ["if", *condition(when)]),
            ]
            for x, when in answer.args
        ]
    if isinstance(answer, Enclosure):
        return [[*name, "≈", decimal(answer, 10) or text(answer)]]
    if isinstance(answer, sympy.Expr) and not (answer.is_Symbol and not name):
        return [answer_line([name], answer)]
    return [[*name, Name(str(answer).lower())]]
