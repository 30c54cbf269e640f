"""The working for a hidden chain: the forward table, the backward one, and Viterbi's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy

from exactboard.linalg.vectors import Vector, times
from exactboard.markov.random_variables import Observed, RandomVariable, conjuncts, observations
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ONE, ZERO, Scalar, as_ratio, expression, total
from exactboard.questions.arguments import is_formula
from exactboard.questions.hidden.pairs import HiddenConditional, emission_rows, emissions_of
from exactboard.questions.hidden.trellis import Trellis
from exactboard.questions.text.probabilities import Conditional
from exactboard.results.numbers import text
from exactboard.worked.pieces import (
    Answer,
    Array,
    Equation,
    Goal,
    Name,
    Piece,
    Step,
    Value,
    Variable,
    added,
    arrows,
    equal,
    joined,
    multiplied,
    number,
)
from exactboard.worked.problem import Problem, no_working, working
from exactboard.worked.random_variables import written
from exactboard.worked.writer import MOST_STATES, ChainWriter

# A table has a row for each time, up to so many. Each entry's sum is shown for up to so many.
_MOST_TIMES, _MOST_ENTRIES, _MOST_TERMS = 25, 16, 4


@dataclass(frozen=True)
class _Tables:
    """Works the tables out by their definitions.

    `factors` has for each time, from the `first`, each node's probability of what is seen then.
    """

    writer: ChainWriter
    start: Vector
    factors: Sequence[Vector]
    first: int = 0

    @staticmethod
    def of(problem: Problem, trellis: Trellis) -> "_Tables":
        _require_small(problem.writer, len(trellis.seen))
        rows = emission_rows(trellis.chain)
        factors = [{i: row[y] if y >= 0 else ONE for i, row in rows.items()} for y in trellis.seen]
        return _Tables(problem.writer, trellis.chain.start, factors)

    @property
    def alphas(self) -> list[Vector]:
        rows, before = list[Vector](), self.start
        for factor in self.factors:
            rows.append({i: before.get(i, ZERO) * x for i, x in factor.items()})
            before = times(rows[-1], self.writer.steps)
        return rows

    def betas(self, last: int) -> list[Vector]:
        """Return β from the time `last` on."""
        rows: list[Vector] = [dict.fromkeys(self.factors[0], ONE)]
        for factor in reversed(self.factors[last + 1 :]):
            later = {j: x * factor[j] for j, x in rows[-1].items()}
            steps = self.writer.steps
            rows.append({i: total(p * later[j] for j, p in steps[i].items()) for i in factor})
        return rows[::-1]

    def array(self, rows: Sequence[Vector], first: int = 0) -> Array:
        """Return a table with a row for each time, and a column for each state."""
        order, first = self.writer.chain.order, first + self.first
        cells = [[expression(row[node]) for node in order] for row in rows]
        labels = [f"t={t}" for t in range(first, first + len(rows))]
        return Array(cells, labels, [*map(self.writer.name, order)])

    def entry(self, letter: str, node: int, time: int) -> Variable:
        return Variable(letter, self.writer.name(node), str(time + self.first))

    def recursion(self, letter: str, rows: Sequence[Vector], is_max: bool) -> list[Equation]:
        """Return how each entry of a small table comes of the row before it."""
        order, steps, lines = self.writer.chain.order, self.writer.steps, list[Equation]()
        if len(order) > _MOST_TERMS:
            return []
        for time in range(min(len(rows), _MOST_ENTRIES // len(order))):
            for j in order:
                before: list[Piece] = [number(self.start.get(j, ZERO), factor=True)]
                if time:
                    pairs = [(rows[time - 1][i], steps[i].get(j, ZERO)) for i in order]
                    terms = joined("," if is_max else "+", (multiplied(x) for x in pairs if all(x)))
                    before = ["max(" if is_max else "(", *terms, ")"]
                product = [*before, "*", number(self.factors[time][j], factor=True)]
                lines.append(equal([self.entry(letter, j, time)], product, [number(rows[time][j])]))
        return lines

    def forward(self, *, is_first: bool = True) -> Iterator[Step]:
        """Yield the forward table."""
        rows = self.alphas
        table: Equation = ["alpha", "=", self.array(rows)]
        if not is_first:
            yield Step("The forward table for this event is found in the same way.", [table])
            return
        yield Step(
            "Let $alpha_j^(t)$ be the probability of all that is observed up to the time $t$, with "
            "$X_t = j$. Let $f_j^(t)$ be that of what is observed at $t$ if the state is $j$, "
            "which is 1 if nothing is. The first row is the start times $f$, and then "
            "$alpha_j^(t) = (sum_i alpha_i^(t-1) p_ij) f_j^(t)$.",
            self.recursion("alpha", rows, is_max=False),
        )
        yield Step(
            "The forward table has a row for each time, and a column for each state.", [table]
        )

    def evidence(self, symbol: Equation) -> Step:
        """Return the step that adds up the last row."""
        last = list(self.alphas[-1].values())
        line = equal(symbol, added(last), [number(total(last))])
        return Step("The sum of its last row is the probability of all that is observed.", [line])


def _require_small(writer: ChainWriter, count: int) -> None:
    if count > _MOST_TIMES or not writer.is_small:
        what = f"tables of over {_MOST_TIMES} times or {MOST_STATES} states"
        raise no_working(what, "it for a shorter list or a smaller chain")


def _emitting(writer: ChainWriter) -> Step:
    """Return the step that sets out what is seen."""
    chain = writer.chain
    alphabet, rows = (
        [*map(text, emissions_of(chain, "This").alphabet.squares)],
        emission_rows(chain),
    )
    array = Array([[*map(expression, rows[i])] for i in rows], [*map(writer.name, rows)], alphabet)
    return Step(
        "The states are hidden. What is seen at the time $t$ is $Y_t$, which depends on $X_t$ "
        "alone. The matrix $B$ has a row for each state, and a column for each value of $Y_t$.",
        [["B", "=", array]] if len(alphabet) <= MOST_STATES else [],
    )


def _seen(trellis: Trellis) -> Step:
    alphabet = [*map(text, trellis.alphabet.squares)]
    looks: Iterator[Equation] = (
        [Variable("Y", str(t)), "=", Name(alphabet[y])]
        for t, y in enumerate(trellis.seen)
        if y >= 0
    )
    return Step("Write $y$ for all that is observed: {}.", names=[joined(",", looks)])


@working("evidence()")
def evidence(problem: Problem, seen: object) -> Iterator[Step]:
    """Yield the forward algorithm."""
    trellis = Trellis(problem.view.chain, seen, "evidence")
    tables = _Tables.of(problem, trellis)
    yield problem.writer.goal("Find the probability of what is observed.", lambda _: ["P(y)"])
    yield from (_emitting(problem.writer), _seen(trellis), *tables.forward())
    yield tables.evidence(["P(y)"])


@working("filtered()", "smoothed()", is_table=True)
def posterior(problem: Problem, seen: object, k: object = None) -> Iterator[Step]:
    """Yield the forward algorithm, and for an earlier time the backward one too."""
    trellis, writer = Trellis(problem.view.chain, seen, "filtered"), problem.writer
    time = len(trellis.seen) - 1 if k is None else int(as_ratio(scalar(k)))
    trellis.wait_until(time)
    tables, state = _Tables.of(problem, trellis), Variable("X", str(time))

    def symbol(key: str) -> Equation:
        return ["P(", state, "=", Name(key), "|", "y", ")"]

    yield writer.goal("Find the distribution of {}, given what is observed.", symbol, [state])
    yield from (_emitting(writer), _seen(trellis), *tables.forward(), tables.evidence(["P(y)"]))
    rows, whole = {"alpha": tables.alphas[time]}, total(tables.alphas[-1].values())
    if time < len(trellis.seen) - 1:
        betas = tables.betas(time)
        rows["beta"] = betas[0]
        yield Step(
            "Let $beta_i^(t)$ be the probability of all that is observed after the time $t$, given "
            "$X_t = i$. Its last row is all 1, and "
            "$beta_i^(t) = sum_j p_ij f_j^(t+1) beta_j^(t+1)$.",
            [["beta", "=", tables.array(betas, time)]],
        )
    lines = []
    for node in writer.asked or writer.chain.order:
        letters = joined("*", ([tables.entry(letter, node, time)] for letter in rows))
        values = [*multiplied(row[node] for row in rows.values()), "/", number(whole, factor=True)]
        lines.append(equal(symbol(writer.name(node)), [*letters, "/", "P(y)"], values))
    yield Step("By Bayes' rule, divide the joint probability by $P(y)$.", lines)


@working("likeliest_path()")
def likeliest_path(problem: Problem, seen: object) -> Iterator[Step]:
    """Yield Viterbi's algorithm."""
    trellis, writer = Trellis(problem.view.chain, seen, "likeliest_path"), problem.writer
    tables, (places, count) = _Tables.of(problem, trellis), trellis.likeliest()
    asked, order = (
        problem.query.calls[1].name if problem.query.calls[1:] else "",
        writer.chain.order,
    )
    symbols = {"joint": ["P(x, y)"], "probability": ["P(x | y)"]}
    yield writer.goal(
        "Find the likeliest path $x$ of states, given what is observed.",
        lambda _: symbols.get(asked, []),
    )
    yield from (_emitting(writer), _seen(trellis))
    rows, before = list[Vector](), tables.start
    for factor in tables.factors:
        rows.append({i: before.get(i, ZERO) * x for i, x in factor.items()})
        offers = {j: [x * writer.steps[i].get(j, ZERO) for i, x in rows[-1].items()] for j in order}
        before = {j: max(map(as_ratio, each)) for j, each in offers.items()}
    yield Step(
        "By Viterbi's algorithm, let $v_j^(t)$ be the greatest joint probability of a path to $j$ "
        "at the time $t$ and of what is observed so far. Let $f_j^(t)$ be the probability of what "
        "is observed at $t$ if the state is $j$. The first row is the start times $f$, and then "
        "$v_j^(t)$ is the greatest $v_i^(t-1) p_ij$, times $f_j^(t)$.",
        tables.recursion("v", rows, is_max=True),
    )
    yield Step("The table has a row for each time.", [["v", "=", tables.array(rows)]])
    path, joint = [trellis.nodes[place] for place in places], max(map(as_ratio, rows[-1].values()))
    ties = f" There are {count:,} such paths, and this is the first." if count > 1 else ""
    back = (
        "Take the greatest entry of the last row, and trace back the state that gave each "
        f"maximum.{ties}"
    )
    lines: list[Equation] = [["x:", *arrows(map(writer.name, path))], ["P(x, y) =", number(joint)]]
    if asked in ("states", "count"):
        yield Answer(back, lines)
        return
    yield Step(back, lines)
    if asked != "joint":
        yield from (*tables.forward(), tables.evidence(["P(y)"]))
        whole = total(tables.alphas[-1].values())
        quotient: Equation = [number(joint, factor=True), "/", number(whole, factor=True)]
        line = equal(["P(x | y)"], ["P(x, y) / P(y)"], quotient, [number(joint / whole)])
        yield (Step if asked else Answer)("Divide by it for the path's probability.", [line])


def hidden_expectation(
    problem: Problem, question: HiddenConditional, letter: str, symbol: Equation
) -> Iterator[Step]:
    """Yield the working for `P(...)`, `E(...)` or `Var(...)` about what is seen."""
    writer, (first, start) = problem.writer, question.unseen.origin
    given = _events(question.condition)
    if any(map(is_formula, question.times)):
        raise no_working("a hidden chain at a general time", "it for a number of steps")
    _require_small(writer, int(question.times[-1] - first) + 1)

    def tables(events: Sequence[Observed], last: int) -> _Tables:
        factors = [_factor(question, events, t) for t in range(int(first), last + 1)]
        return _Tables(writer, start, factors, int(first))

    def probability_of(events: Sequence[Observed]) -> Equation:
        return ["P(", *joined(",", map(written, events)), ")"]

    if question.fixed_node is None:
        yield writer.goal("Find {}.", lambda _: symbol, symbol)
    else:
        sentence = (
            "Find {}. The condition fixes the first state, so the chain starts there and then."
        )
        yield Goal(sentence, (), [symbol], lambda _: symbol)
    yield _emitting(writer)
    if given:
        alone = tables(given, max(int(x.time) for x in given))
        yield from (*alone.forward(), alone.evidence(probability_of(given)))
    whole = question.probability_of_condition
    if letter == "P":
        events = sorted([*_events(question.variable), *given], key=lambda x: x.time)
        both = tables(events, int(question.times[-1]))
        yield from (*both.forward(is_first=not given), both.evidence(probability_of(events)))
        if given:
            quotient: Equation = [
                number(total(both.alphas[-1].values()), factor=True),
                "/",
                Value(whole, True),
            ]
            yield Step("Divide by the probability of the condition.", [equal(symbol, quotient)])
        return
    if not given:
        yield from tables([], int(question.times[-1])).forward()
    yield from _moments(problem, question, letter)


def _moments(problem: Problem, question: HiddenConditional, letter: str) -> Iterator[Step]:
    """Yield the mean, or the variance, of a function of what one time shows."""
    seen, *others = dict.fromkeys(observations(question.variable))
    if others or seen.keys:
        raise no_working("a mean over several times of a hidden chain", "E(Y3) or E(X3 | Y3 = 1)")
    chain = question.unseen.chain
    keys = emissions_of(chain, "Y").alphabet.squares if seen.letter == "Y" else chain.layout.squares
    law = {
        event: Conditional.of(problem.view, event, question.condition).mean()
        for event in (seen._replace(keys=(key,)) for key in keys)
    }
    bar: list[Piece] = [] if question.condition == ONE else ["|", *written(question.condition)]
    yield Step(
        "Each value has a table of its own, in the same way. The sum of its last row, over the "
        "probability of any condition, gives the distribution.",
        [["P(", *written(event), *bar, ")", "=", Value(x)] for event, x in law.items()],
    )
    if question.variable == seen:
        yield Step("Weigh each value by its probability.", _weighted(law, letter == "Var"))


def _weighted(law: Mapping[Observed, sympy.Expr], has_square: bool) -> list[Equation]:
    lines: list[Equation] = []
    for power, name in [(1, "mean"), (2, "mean square")][: 1 + has_square]:
        terms = [(scalar(x.keys[0]) ** power, scalar(p)) for x, p in law.items() if x.keys and p]
        value = total(x * p for x, p in terms)
        lines.append(equal([Name(name)], joined("+", map(multiplied, terms)), [number(value)]))
    return lines


def _events(event: RandomVariable) -> list[Observed]:
    """Return the parts of an event, each of which must name states or emissions at one time."""
    parts = conjuncts(event)
    found = [x for x in parts if isinstance(x, Observed) and x.keys is not None]
    if len(found) < len(parts):
        raise no_working(
            "such an event in a hidden chain", "one like P(X2 = 0 | Y1 = 1, Y2 in [0, 1])"
        )
    return found


def _factor(question: HiddenConditional, events: Sequence[Observed], time: int) -> Vector:
    """Return for each node the probability of the events at one time."""
    found: dict[int, Scalar] = dict.fromkeys(question.unseen.chain.order, ZERO)
    for pair, (node, _, probability) in enumerate(question.pairs):
        if all(question.observe(x, pair) == ONE for x in events if x.time == time):
            found[node] += probability
    return found
