"""The working in continuous time: P(t) = exp(tQ), and what is read off it."""

from collections.abc import Iterable, Iterator, Sequence

import sympy

from exactboard.errors import ExactboardError
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector, dot, ones, times
from exactboard.markov.random_variables import RandomVariable
from exactboard.numbers.enclosure import Enclosure
from exactboard.numbers.scalars import expression, symbols_in
from exactboard.questions.continuous.position import as_time
from exactboard.results.numbers import text
from exactboard.transient.closed_form import exponential_form
from exactboard.transient.exact_powers import Powers
from exactboard.worked.pieces import (
    Answer,
    Check,
    Equation,
    Goal,
    Name,
    Step,
    Value,
    Variable,
    compact,
    equal,
    joined,
    number,
    scaled,
)
from exactboard.worked.problem import Problem, no_working, working
from exactboard.worked.topics.closed_form import MOST_FITTED, Roots, spectrum
from exactboard.worked.topics.first_step import Passage, by_moments
from exactboard.worked.topics.hitting_time import HITTING_TIMES, RELATIONS, comparison
from exactboard.worked.topics.joint import EXPECTATIONS, Factors, Term, Time, joint
from exactboard.worked.topics.stationary import long_run
from exactboard.worked.writer import MOST_STATES

# A sum of transition probabilities: what it is in words, its start, and the states that it sums.
Entry = tuple[str, Vector, Sequence[int]]


@working("matrix", time="continuous")
def generator_itself(problem: Problem) -> Iterator[Step]:
    """Yield the one step for the generator, which the opening has shown."""
    if problem.exponent != 1:
        raise no_working("a power of a generator", "after(t), or jump_chain.matrix^n")
    symbol = problem.entry("q", problem.writer.chain.order) or ["Q"]
    yield Goal("Give the generator.", symbol=lambda _: symbol)


@working("after()", time="continuous", is_table=True)
def after(problem: Problem, time: sympy.Expr | int) -> Iterator[Step]:
    """Yield the working for the distribution at a time."""
    if as_time(time, "after") is sympy.oo:
        yield from long_run(problem)
        return
    writer = problem.writer
    yield writer.goal(
        "Find the probability of being in {} at the time {}.",
        lambda key: [writer.with_start("P"), "(", Name(f"X({text(time)})"), "=", Name(key), ")"],
        writer.which,
        text(time),
    )
    sets = [writer.asked] if writer.asked else [[node] for node in writer.chain.order]
    entries = [(writer.states(nodes, "or"), writer.chain.start, nodes) for nodes in sets]
    yield from _transition_probabilities(writer.matrix, entries)


@working(*EXPECTATIONS, time="continuous")
def expectation(problem: Problem, *states: object) -> Iterator[Step]:
    """Return the working for a joint probability or an expectation."""
    return joint(problem, states, FactorsInTime)


@working(*HITTING_TIMES, time="continuous")
def duration(problem: Problem, *squares: object) -> Iterable[Step]:
    """Return the working for a statistic of a hitting time."""
    writer, passage = problem.writer, Passage.of(problem, squares)
    if passage.is_return and not writer.matrix[min(writer.chain.start)]:
        sentence = "The start is never left, so the time $tau$ of a return is infinite."
        return [writer.goal("The question is about a return.", lambda _: []), Step(sentence)]
    if steps := by_moments(problem, passage):
        return steps
    match statistic := problem.query.statistic.name:
        case "at_most" | "at_least":
            relation, time = RELATIONS[statistic], as_time(problem.statistic_argument, "")
            if time is sympy.oo:
                return comparison(passage, relation, time)
            if not passage.is_return:
                return _comparison(passage, relation, time, problem.answer)
        case "density" if not passage.is_return:
            use = "Its derivative at the time asked"
            return _distribution(passage, ["density"], use, problem.answer)
        case "median" | "quantile" if not passage.is_return:
            use = "The time at which it reaches the level, found by bisection,"
            return _distribution(passage, ["quantile"], use, problem.answer)
    raise no_working(
        "this statistic in continuous time",
        "the mean or the variance, as in return_time.mean; or for length and time_to, also "
        "at_most(t), density(t) or quantile(q)",
    )


def _comparison(
    passage: Passage, relation: str, time: sympy.Expr, answer: object
) -> Iterable[Step]:
    """Return the working for the probability that a hitting time is `<=` or `>=` a time."""
    symbol: Equation = [passage.writer.with_start("P"), "(", f"T {relation}", Name(text(time)), ")"]
    if time.is_extended_negative or (time == 0 and relation == ">="):
        return [_goal(passage, symbol), Step("$T$ is never negative.")]
    use = "Its value at the time asked"
    if relation == ">=":
        use += ", taken from 1,"
    return _distribution(passage, symbol, use, answer)


def _goal(passage: Passage, symbol: Equation) -> Step:
    sentence = "Find {}, where $T$ is the time until {}."
    return passage.writer.goal(sentence, lambda _: symbol, symbol, passage.in_words)


def _distribution(passage: Passage, symbol: Equation, use: str, answer: object) -> Iterator[Step]:
    """Yield the working for P(T ≤ t), and the `use` of it that gives the answer."""
    writer, generator = passage.writer, passage.writer.matrix
    yield _goal(passage, symbol)
    stopped = generator.where(~NodeSet.of(passage.targets).holds(generator.sources))
    yield Step(
        "Stop the chain in the target, by setting those rows of $Q$ to 0. Then $P(T <= t)$ is the "
        "probability $f(t)$ of being in the target at the time $t$.",
        writer.displayed("Q", stopped),
    )
    entry = writer.states(passage.targets, "or"), writer.chain.start, passage.targets
    *steps, check = _transition_probabilities(stopped, [entry])
    yield from (*steps, Step(f"{use} is the answer."))
    if isinstance(answer, Enclosure):
        yield Answer("So the answer is {}", names=[text(answer)])
    yield check


def _require_small(generator: SparseMatrix) -> None:
    """Refuse a chain with too many eigenvalues to write down."""
    if len(generator) > MOST_STATES:
        raise ExactboardError(
            f"The working for a time needs the eigenvalues, and is shown for up to {MOST_STATES} "
            "states. For the answer alone, use ask."
        )


def _transition_probabilities(generator: SparseMatrix, entries: Sequence[Entry]) -> Iterator[Step]:
    """Yield the working for some probabilities as functions of the time."""
    _require_small(generator)
    taken = symbols_in(generator.entries.compact.values)
    t = sympy.Symbol(next((name for name in "tsu" if name not in taken), "t'"))
    yield Step(
        "The transition probabilities solve $P'(t) = P(t) Q$ with $P(0) = I$, so $P(t) = exp(t Q)$."
    )
    roots = yield from spectrum(generator, "Q")
    size, basis = len(generator), _basis(roots, t)
    sentence = "So each probability is a sum of the terms $exp(lambda t)$, with constant weights."
    if any(times > 1 for root, times in roots if root != 0):
        sentence += " A repeated eigenvalue adds such terms times powers of $t$."
    if any(each.has(sympy.cos) for each in basis):
        sentence += " A complex pair gives a cosine and a sine."
    sentence += " The weights follow from the derivatives at 0, as the $k$th of $P(t)$ is $Q^k$."
    weights = [Variable("c", str(k)) for k, _ in enumerate(basis, 1)]
    is_fitted = size <= MOST_FITTED and sum(times for _, times in roots) == size
    general = _combination(basis, weights)
    yield Step(sentence, [["f(t)", "=", *general]] if is_fitted else [])
    checks: list[Equation] = []
    for words, start, nodes in entries:
        powers, summed = Powers(generator, start), ones(nodes)
        formula = exponential_form(powers, summed, t)
        if is_fitted:
            lines = [
                equal(
                    _combination([_derivative(x, t, k) for x in basis], weights),
                    [number(dot(powers.at(k), summed))],
                )
                for k in range(len(basis))
            ]
            yield Step(
                "For {}, the value at 0 and the first derivatives give these.", lines, [words]
            )
        line: Equation = ["f(t)", "=", Value(formula)]
        yield Step("Solving for the weights gives the formula for {}.", [line], [words])
        exact = number(dot(powers.at(1), summed))
        slopes = [_derivative(x, t, 1) for x in sympy.Add.make_args(formula)]
        checks.append(
            equal(["f'(0)"], joined("+", ([Value(x, True)] for x in slopes if x != 0)), [exact])
        )
    yield Check("Check by substitution that the slope at 0 is the one that $Q$ gives.", checks)


def _basis(roots: Roots, t: sympy.Symbol) -> list[sympy.Expr]:
    """Return the terms of the general form. The eigenvalue 0 has no powers of t beside it."""
    basis = []
    for root, multiplicity in roots:
        term = sympy.exp(root * t)
        if root.is_number and (frequency := sympy.im(root)):
            wave = sympy.cos if frequency > 0 else sympy.sin
            term = sympy.exp(sympy.re(root) * t) * wave(abs(frequency) * t)
        basis += [t**power * term for power in range(multiplicity if root != 0 else 1)]
    return basis


def _derivative(term: sympy.Expr, t: sympy.Symbol, order: int) -> sympy.Expr:
    return sympy.factor(sympy.expand(term.diff(t, order).subs(t, 0)))


def _combination(factors: Sequence[sympy.Expr], weights: Sequence[Variable]) -> Equation:
    return joined("+", (scaled(x, c) for x, c in zip(factors, weights, strict=True) if x != 0))


class FactorsInTime(Factors):
    """Entries of P(t) = exp(tQ)."""

    def name(self, i: int, j: int, gap: Time) -> Variable:
        """Return the name of a transition probability over a time."""
        return Variable("p", (self.writer.name(i), self.writer.name(j)), compact(gap))

    def is_stationary(self, start: Vector) -> bool:
        """Say whether λQ = 0."""
        return not any(times(start, self.writer.matrix).values())

    def after(self, start: Vector, gap: Time) -> dict[int, sympy.Expr]:
        """Return the distribution after a time."""
        chain, generator = self.writer.chain, self.writer.matrix
        if gap == 0 or self.is_stationary(start):
            return {j: expression(start[j]) for j in chain.ordered(start)}
        _require_small(generator)
        powers, nodes = Powers(generator, start), chain.ordered(generator.reachable_from(start))
        return {j: exponential_form(powers, ones([j]), gap) for j in nodes}

    def steps(self, named: list[Time], terms: list[Term | None]) -> Iterator[Step]:
        """Yield the working for the factors of some terms, as functions of the time."""
        writer, start = self.writer, self.question.origin[1]
        used = {name for term in terms if term for name, _ in term[1]}
        entries: dict[str, Entry] = {}
        for j in writer.chain.order:
            if Variable("lambda", writer.name(j), str(named[0])) in used:
                words = f"being in {writer.states([j])}"
                entries[words] = words, start, [j]
        for (i, gap), row in self.rows.items():
            for j in (j for j in row if self.name(i, j, gap) in used):
                words = f"going from {writer.states([i])} to {writer.states([j])}"
                entries[words] = words, ones([i]), [j]
        if entries:
            sentence = "Let $p_ij^(t)$ be the probability of going from $i$ to $j$ in a time $t$."
            if len(start) > 1:
                sentence += " Let $lambda^(t)$ be the distribution then."
            yield Step(sentence)
            yield from _transition_probabilities(writer.matrix, list(entries.values()))

    def forward_pass(self, variable: RandomVariable, named: list[Time]) -> Iterator[Step]:
        """Yield nothing, since rows of formulas are too long to show."""
        return iter(())
