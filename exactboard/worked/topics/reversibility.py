"""The working for detailed balance, and for the time-reversed chain."""

import math
from collections.abc import Iterator
from itertools import pairwise

import networkx as nx

from exactboard.numbers.scalars import ONE, ZERO, Scalar
from exactboard.questions.ergodic import class_shares
from exactboard.worked.pieces import (
    Answer,
    Equation,
    Goal,
    Step,
    Value,
    Variable,
    equal,
    joined,
    multiplied,
    number,
)
from exactboard.worked.problem import Problem, working
from exactboard.worked.topics.detailed_balance import flows, is_balanced
from exactboard.worked.topics.hitting_time import number_of_steps
from exactboard.worked.topics.stationary import balance, equilibrium
from exactboard.worked.writer import ChainWriter


@working("is_reversible", by_jumps=True)
def reversibility(problem: Problem) -> Iterator[Step]:
    """Yield detailed balance for each pair of states, or a cycle that rules it out."""
    writer = problem.writer
    chain, steps = writer.chain, writer.steps
    yield Goal(
        "Decide whether the chain is reversible: whether some distribution $pi$ with no zero is in "
        "detailed balance, $pi_i p_ij = pi_j p_ji$."
    )
    if transient := chain.ordered(chain.transient):
        yield Answer(
            "Such a distribution would be stationary, and so 0 in the transient {}. So the chain "
            "is not reversible.",
            names=[writer.states(transient)],
        )
    elif problem.answer:
        yield from _class_by_class(writer)
        pi, rank = class_shares(chain), chain.rank
        pairs = [(i, j) for i in writer.shown(chain.order) for j in chain.ordered(steps[i])]
        lines = [
            flows(writer, pi, i, j)
            for i, j in pairs
            if rank[i] < rank[j] or (i != j and not writer.is_small)
        ]
        yield Step("Compare the two sides for each pair of states that a step joins.", lines)
        yield Answer("Detailed balance holds for every pair, so the chain is reversible.")
    else:
        cycle = _unbalanced_cycle(writer)
        yield Step(
            "Multiplying detailed balance round a cycle cancels $pi$, so the cycle has the same "
            "probability both ways. This is Kolmogorov's criterion. Try {}.",
            [_around(writer, cycle), _around(writer, cycle[::-1])],
            [writer.path(cycle)],
        )
        yield Answer("The two products differ, so the chain is not reversible.")


@working("return_time.mean", time="discrete")
def mean_return_time(problem: Problem) -> Iterator[Step]:
    """Yield Kac's formula where detailed balance gives π, and else first-step analysis."""
    writer = problem.writer
    chain, (first, *others) = writer.chain, writer.chain.start
    is_irreducible = len(chain.closed_classes) == 1 and not chain.transient
    has_kac = is_irreducible and not (others or writer.method or chain.finished)
    if not (has_kac and is_balanced(writer, writer.stationary(chain.closed_classes[0]))):
        yield from number_of_steps(problem)
        return
    mean: Equation = [writer.with_start("E"), "[", "tau", "]"]
    yield writer.goal("Find the mean number of steps $tau$ until it returns there.", lambda _: mean)
    yield from equilibrium(writer)
    yield Step(
        "By Kac's formula, the mean return time to a state is 1 over its stationary probability.",
        [equal(mean, ["1", "/", Variable("pi", writer.name(first))], [Value(problem.answer)])],
    )


def reversal(writer: ChainWriter, backward: ChainWriter) -> Iterator[Step]:
    """Yield the steps from a chain to its reversal."""
    yield Step("The question is about the time-reversed chain, which needs $pi$ first.")
    yield from _class_by_class(writer)
    chain, words, lines = writer.chain, writer.words, []
    pi = {i: x for closed in chain.closed_classes for i, x in writer.stationary(closed).items()}
    columns = writer.matrix.transposed()
    for i in writer.shown(chain.order):
        for j in chain.ordered(columns[i].keys() - {i}):
            worked = [*multiplied([pi[j], columns[i][j]]), "/", number(pi[i], factor=True)]
            result = number(pi[j] * columns[i][j] / pi[i])
            name = writer.entry(i, j, letter=words.reversed_letter)
            lines.append(equal([name], worked, [result]))
    yield Step(f"By Bayes' rule, {words.reversed_entry}. The diagonal stays as it is.", lines)
    yield Step(
        f"From here on, ${words.matrix}$ is the matrix of the reversed chain.",
        backward.displayed(words.matrix, backward.matrix),
    )


def _class_by_class(writer: ChainWriter) -> Iterator[Step]:
    """Yield the steps to π on each closed class."""
    if len(writer.chain.closed_classes) == 1:
        yield from equilibrium(writer)
        return
    yield Step("Every class is closed. No step joins two of them, so take $pi$ in each by itself.")
    for closed in writer.chain.closed_classes[: None if writer.is_small else 1]:
        yield from balance(writer, closed)


def _factors(writer: ChainWriter, cycle: list[int]) -> list[Scalar]:
    return [writer.steps[i].get(j, ZERO) for i, j in pairwise(cycle)]


def _product(writer: ChainWriter, cycle: list[int]) -> Scalar:
    return math.prod(_factors(writer, cycle), start=ONE)


def _around(writer: ChainWriter, cycle: list[int]) -> Equation:
    names = joined("*", ([writer.entry(*x)] for x in pairwise(cycle)))
    return equal(names, multiplied(_factors(writer, cycle)), [number(_product(writer, cycle))])


def _unbalanced_cycle(writer: ChainWriter) -> list[int]:
    """Return a cycle whose probability differs between its two directions."""
    graph = writer.graph
    for i, j in graph.edges:
        if not graph.has_edge(j, i):
            return [i, *nx.shortest_path(graph, j, i)]
    cycles = ([*x, x[0]] for x in sorted(nx.cycle_basis(graph.to_undirected()), key=len))
    return next(x for x in cycles if _product(writer, x) != _product(writer, x[::-1]))
