"""The working for the steps to finish, or to reach a target: their mean and their variance."""

import math
from collections.abc import Iterator, Set
from itertools import pairwise

import networkx as nx

from exactboard.exact.linear.vectors import dot
from exactboard.exact.numbers.scalars import ONE
from exactboard.present.worked.blackboard import Blackboard, digraph
from exactboard.present.worked.canonical import Canonical
from exactboard.present.worked.pieces import Check, Equation, Step, equal, multiplied, number
from exactboard.present.worked.system import System

_MOST_FACTORS = 20


def length(board: Blackboard, *, variance: bool) -> Iterator[Step]:
    """Yield the working for the mean of the steps to finish, or for their variance."""
    chain = board.chain
    if not chain.reachable <= chain.can_finish:
        yield from _infinite(board)
        return
    if len(chain.can_finish) < len(chain.matrix):
        board = board.within_reach()
        yield Step("Leave out the states that play can't reach from the start.")
    if chain.start.keys() <= chain.finished:
        yield Step("Play starts where it ends, so it takes no step, and there is nothing to check.")
        return
    form = Canonical(board)
    yield from form.opening()
    times = form.system("t", dict.fromkeys(form.transient, ONE))
    yield Step(
        "The expected numbers of steps are the row sums of $N$: $t = N c$, where $c$ is a column "
        "of ones. They solve $t = c + Q t$.",
        form.product("N * c", times),
    )
    yield Step("Read off the start.", [times.from_start("mean")])
    if variance:
        yield from _variance(form, times)
    else:
        yield times.check("$t = c + Q t$: one step, and then the rest")


def time_to(board: Blackboard, targets: Set[int]) -> Iterator[Step]:
    """Yield the working for a mean time of first passage."""
    chain = board.chain
    if not (states := chain.ordered(targets)):
        yield Step("No step ends on the target, so the time to reach it is infinite.")
        return
    yield Step(
        "Make the target ({}) absorbing. The time to reach it is then a time to absorption.",
        names=[board.names(states)],
    )
    stopped = chain.stopped_at(targets)
    yield from length(Blackboard(stopped), variance=False)


def _variance(form: Canonical, times: System) -> Iterator[Step]:
    squares = form.system("s", {node: 2 * times.values[node] - 1 for node in form.transient})
    yield Step(
        "Let $s$ hold the expected squares of the numbers of steps. One step first gives "
        "$s = c + 2 Q t + Q s$. Since $Q t = t - c$, that is $s = N (2t - c)$.",
        form.product("N * (2 * t - c)", squares),
    )
    start = form.board.chain.start
    mean, square = dot(start, times.values), dot(start, squares.values)
    worked: Equation = [number(square), "-", *multiplied([mean, mean])]
    yield Step(
        "The variance is the expected square $S$ from the start, less the square of the mean.",
        [squares.from_start("S"), equal(["variance"], worked, [number(square - mean**2)])],
    )
    yield squares.check("$s = (2t - c) + Q s$")


def _infinite(board: Blackboard) -> Iterator[Step]:
    chain = board.chain
    steps = chain.step_matrix
    trap = next(x for x in chain.closed_classes if x <= chain.reachable and not x & chain.finished)
    inside = chain.ordered(trap)
    path: list[int] = nx.multi_source_dijkstra_path(digraph(steps), set(chain.start))[inside[0]]
    factors = [chain.start[path[0]], *(steps[i][j] for i, j in pairwise(path))]
    product = multiplied(factors) if 1 < len(factors) <= _MOST_FACTORS else []
    yield board.transitions()
    yield Step(
        "Play never leaves this set of states, and never finishes in it: {}.",
        names=[board.names(inside)],
    )
    yield Step(
        "One way there is along {}. That has a chance above 0, so the mean and the variance are "
        "infinite.",
        [equal(["chance"], product, [number(math.prod(factors, start=ONE))])],
        [board.names(path)],
    )
    yield Check(
        "Check by substitution that each of those rows sums to 1 within the set.",
        [board.row_sum(node, trap) for node in board.shown(inside)],
    )
