"""The working for powers of the transition matrix, and for a distribution after some steps."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

import sympy

from exactboard.linalg.vectors import Matrix, Vector, ones
from exactboard.numbers.scalars import ZERO
from exactboard.questions.arguments import counting_symbol, is_formula, is_infinite
from exactboard.transient.exact_powers import Powers
from exactboard.worked.pieces import (
    Check,
    Equation,
    Exponent,
    Goal,
    Step,
    Value,
    Variable,
    added,
    equal,
    is_one_of,
    joined,
    multiplied,
    number,
)
from exactboard.worked.problem import Problem, working
from exactboard.worked.topics.closed_form import entry_in_closed_form
from exactboard.worked.topics.limit import matrix_limit
from exactboard.worked.topics.stationary import long_run
from exactboard.worked.writer import ChainWriter

# With more steps than this, some are left out.
_MOST_ROWS = 8


@working("matrix", time="discrete")
def matrix_power(problem: Problem) -> Iterator[Step]:
    """Yield the working for Pⁿ, or for one of its entries."""
    if is_infinite(problem.exponent):
        yield from matrix_limit(problem)
        return
    writer, steps, order = problem.writer, problem.exponent, problem.writer.chain.order
    pair, exponent = problem.pair(order), Value(sympy.S(steps))
    name: Equation = ["P"] if steps == 1 else ["P", Exponent([exponent])]
    if pair:
        sentence = "Find the entry of {} that leads from state {} to state {}."
        names = name, *map(writer.name, pair)
        yield Goal(sentence, (), names, lambda _: [writer.entry(pair[0], pair[1], steps)])
    else:
        yield Goal("Find the matrix {}.", (), [name], lambda _: name)
    i, j = pair or (order[0], order[0])
    if is_formula(steps):
        yield from entries_in_closed_form(writer, [(i, j)], steps)
        if not pair:
            yield Step("The other entries have the same form, and are fitted in the same way.")
    elif steps > 1:
        yield from matrix_powers(writer, [steps])
        row = power_of(writer, steps - 1, [i])[i]
        line = equal([writer.entry(i, j, steps)], *_last_step(writer, row, j))
        yield Check("Check by substitution in the last product, a row by a column.", [line])


@working("after()", time="discrete", is_table=True)
def after(problem: Problem, steps: sympy.Expr | int) -> Iterator[Step]:
    """Yield the working for the distribution after a number of steps, which may be a formula."""
    if is_infinite(steps):
        yield from long_run(problem)
        return
    writer = problem.writer
    chain, start = writer.chain, writer.with_start("P")
    yield writer.goal(
        "Find the probability that it is in {} at time {}.",
        lambda key: [start, "(", *is_one_of(steps, [key]), ")"],
        writer.which,
        [Value(sympy.S(steps))],
    )
    if is_formula(steps):
        yield from distribution_in_closed_form(writer, writer.asked or chain.order[:1], steps)
        return
    yield from distributions(writer, steps)
    if steps == 0:
        return
    before, now = chain.powers.at(steps - 1), chain.powers.at(steps)
    lines = [
        equal([Variable("lambda", writer.name(j), str(steps))], *_last_step(writer, before, j))
        for j in writer.shown([j for j in writer.asked or chain.order if j in now] or writer.asked)
    ]
    if writer.is_small and len(now) > 1:
        lines.append(equal(added(now[node] for node in chain.order if node in now), ["1"]))
    yield Check("Check by substitution in the last step. The probabilities sum to 1.", lines)


def distribution_in_closed_form(
    writer: ChainWriter, nodes: Sequence[int], steps: sympy.Expr
) -> Iterator[Step]:
    """Yield the working for the probability of being in some states after n steps."""
    chain, names = writer.chain, [*map(writer.name, nodes)]
    n = counting_symbol(steps, chain.symbols)
    yield from distributions(writer, len(chain.order) - 1, every=True)

    def name(time: object) -> Equation:
        return [writer.with_start("P"), "(", *is_one_of(time, names), ")"]

    *fitting, last = entry_in_closed_form(writer, chain.start, nodes, name, n)
    yield from fitting
    if not writer.asked:
        yield Step("The other states have the same form, and are fitted in the same way.")
    if steps != n:
        yield Step("Put {} in place of {}.", names=[[Value(steps)], [Value(n)]])
    yield last


def distributions(writer: ChainWriter, steps: int, *, every: bool = False) -> Iterator[Step]:
    """Yield the steps that work out the distribution after a number of steps."""
    sentence = (
        "Let the row vector $lambda^(n)$ be the distribution of $X_n$. Conditioning on $X_n$ "
        "shows that each step multiplies it by $P$, so $lambda^(n) = lambda^(0) P^n$."
    )
    stepwise = every or steps < _MOST_ROWS
    if not stepwise:
        yield from matrix_powers(writer, [steps])
    lines = []
    for k in (range(steps + 1) if stepwise else (0, steps)) if writer.is_small else ():
        gap = 1 if stepwise else steps
        product: Equation = [
            Variable("lambda", None, str(k - gap)),
            "*",
            f"P^{gap}".removesuffix("^1"),
        ]
        row = writer.row(writer.chain.powers.at(k))
        lines.append(equal([Variable("lambda", None, str(k))], product if k else [], [row]))
    yield Step(sentence, lines)


def entries_in_closed_form(
    writer: ChainWriter, pairs: Sequence[tuple[int, int]], steps: sympy.Expr
) -> Iterator[Step]:
    """Yield the working for some entries of Pⁿ, where n is a symbol."""
    (n,) = steps.free_symbols
    yield from matrix_powers(writer, range(len(writer.chain.order)) if writer.is_small else ())
    for i, j in pairs:
        name = partial(_entry_name, writer, i, j)
        yield from entry_in_closed_form(writer, ones([i]), [j], name, n)
    if steps != n:
        yield Step("Put {} in place of {}.", names=[[Value(steps)], [Value(n)]])


def _entry_name(writer: ChainWriter, i: int, j: int, steps: object) -> Equation:
    return [writer.entry(i, j, steps)]


def matrix_powers(writer: ChainWriter, exponents: Collection[int]) -> Iterator[Step]:
    """Yield the step that works out some powers of P, each from two lower ones."""
    factors: dict[int, tuple[int, int]] = {}
    for exponent in sorted(exponents):
        k = exponent
        while k > 1 and k not in factors and k not in writer.powers_shown:
            factors[k] = (k - 1, 1) if k % 2 else (k // 2, k // 2)
            k = factors[k][0]
    lines = []
    for k in sorted(factors) if writer.is_small else ():
        if len(factors) <= _MOST_ROWS or k in exponents or k == 2:
            left, right = ("P" if x == 1 else f"P^{x}" for x in factors[k])
            lines.append(
                equal([f"P^{k}"], [left, "*", right], [writer.square(power_of(writer, k))])
            )
    if factors and not writer.powers_shown:
        yield Step(
            "By the Chapman-Kolmogorov equations, the probability $p_ij^(n)$ of going from $i$ to "
            "$j$ in $n$ steps is an entry of $P^n$.",
            lines,
        )
    elif lines:
        yield Step("More powers of $P$ are needed.", lines)
    writer.powers_shown.update(factors)


def some_steps(first: int, last: int) -> list[int]:
    """Return the steps to write a line for: all, or the first and the last few."""
    if last - first < _MOST_ROWS:
        return list(range(first, last + 1))
    return [first, first + 1, first + 2, last - 1, last]


def power_of(writer: ChainWriter, steps: int, nodes: Iterable[int] | None = None) -> Matrix:
    """Return the rows of Pⁿ, or some of them."""
    matrix, rows = writer.chain.step_matrix, writer.chain.order if nodes is None else nodes
    return {node: Powers(matrix, ones([node])).at(steps) for node in rows}


def _last_step(writer: ChainWriter, before: Vector, node: int) -> list[Equation]:
    """Return an entry of a row vector times P, written out and worked out."""
    sources = [i for i in writer.chain.ordered(before) if node in writer.steps[i]]
    terms = joined("+", (multiplied([before[i], writer.steps[i][node]]) for i in sources))
    return [terms, [number(sum((before[i] * writer.steps[i][node] for i in sources), ZERO))]]
