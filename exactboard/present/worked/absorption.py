"""The working for absorbing chains: canonical form, N, t and B."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import networkx as nx
import sympy

from exactboard.chain.walk import digraph
from exactboard.exact.scalars import ONE, ZERO, Scalar, expression
from exactboard.exact.solve import inverse_rows, solve, solve_left
from exactboard.exact.sparse import Matrix, Vector, dot, transposed
from exactboard.present.worked.board import Board, System
from exactboard.present.worked.pieces import (
    Array,
    Equation,
    Piece,
    Step,
    Variable,
    added,
    equal,
    joined,
    multiplied,
    number,
    scaled,
)


@dataclass(frozen=True)
class Canonical:
    """A chain with its transient states first."""

    board: Board

    @cached_property
    def transient(self) -> list[int]:
        """The states of Q, in order."""
        return self.board.chain.ordered(self.board.chain.walk.transient)

    @cached_property
    def lasting(self) -> list[int]:
        """The states of the closed classes, in order."""
        chain = self.board.chain
        return chain.ordered(chain.walk.rests - chain.walk.transient)

    @cached_property
    def q(self) -> Matrix:
        """The moves among transient states."""
        steps, inside = self.board.chain.walk.steps, set(self.transient)
        return {i: {j: x for j, x in steps[i].items() if j in inside} for i in self.transient}

    @cached_property
    def n(self) -> Array:
        """The fundamental matrix."""
        return self.square(inverse_rows(self.q, self.transient))

    @cached_property
    def leaving(self) -> Array:
        """I − Q."""
        rows = {i: {j: int(i == j) - row.get(j, ZERO) for j in self.q} for i, row in self.q.items()}
        return self.square(rows)

    def square(self, matrix: Matrix) -> Array:
        """Return a matrix over the transient states."""
        return self.board.array(matrix, self.transient, self.transient)

    def column(self, vector: Vector) -> Array:
        """Return a column over the transient states."""
        return Array([[expression(vector.get(node, ZERO))] for node in self.transient])

    def opening(self) -> Iterator[Step]:
        """Yield the steps from the transition matrix to N."""
        board, steps = self.board, self.board.chain.walk.steps
        absorbing = all(steps[node] == {node: 1} for node in self.lasting)
        kinds = "absorbing states" if absorbing else "states of closed classes"
        names = board.names(self.transient), board.names(self.lasting)
        sentence = (
            "The transient states are {}. For the canonical form, put them before the "
            + kinds
            + ": {}."
        )
        blocks = "$Q$ holds the moves among transient states, and $R$ the moves out of them."
        meaning = (
            "The fundamental matrix is $N = (I - Q)^-1$. Its entry in row $i$ and column $j$ is "
            "the expected number of steps begun in $j$, from $i$."
        )
        if not board.small:
            yield Step(f"{sentence} {blocks} They are too large to print.", names=names)
            yield Step(meaning)
            return
        order = self.transient + self.lasting
        yield Step(sentence, [["P", "=", board.array(steps, order, order)]], names)
        exits = board.array(steps, self.transient, self.lasting)
        yield Step(blocks, [["Q", "=", self.square(self.q)], ["R", "=", exits]])
        yield Step(meaning, [["I - Q", "=", self.leaving], ["N", "=", "(I - Q)^-1", "=", self.n]])

    def from_start(self, name: Piece, system: System, answer: Scalar) -> Equation:
        """Return the average of a system's values over the start."""
        start = self.board.chain.walk.start
        terms = (scaled(x, system.variable(i)) for i, x in start.items() if i in system.rows)
        return [name, "=", *joined("+", terms), "=", number(answer)]

    def product(self, letter: str, formula: str, right: Array, system: System) -> list[Equation]:
        """Return x = N·b worked out, or for a large chain the one entry that matters."""
        if not self.board.small:
            return [*system.equations(), *system.solution()]
        result = self.column(system.values)
        return [[letter, "=", formula, "=", _bare(self.n), "*", right, "=", result]]

    @cached_property
    def times(self) -> System:
        """The equations t = c + Qt for the expected steps."""
        ones = dict.fromkeys(self.transient, ONE)
        return System(self.board, "t", self.q, ones, solve(self.q, ones))

    def entering(self, closed: Sequence[int], letter: str) -> System:
        """Return the equations for the chance of ending up among some lasting states."""
        steps, inside = self.board.chain.walk.steps, dict.fromkeys(closed, ONE)
        exits = {node: dot(steps[node], inside) for node in self.transient}
        return System(self.board, letter, self.q, exits, solve(self.q, exits))


def _bare(array: Array) -> Array:
    return Array(array.rows)


def fundamental(board: Board) -> Iterator[Step]:
    """Yield the working for N."""
    form = Canonical(board)
    if not form.transient:
        yield Step(
            "No state is transient, so $Q$ and $N$ are empty, and there is nothing to check."
        )
        return
    yield from form.opening()
    if board.small:
        identity = Array(sympy.eye(len(form.transient)).tolist())
        product: Equation = [_bare(form.n), "*", _bare(form.leaving), "=", identity]
        yield Step("Check by substitution in $N (I - Q) = I$.", [product])
    else:
        first = {form.transient[0]: ONE}
        row = System(board, "v", transposed(form.q), first, solve_left(form.q, first))
        yield row.check("$v = e + v Q$, where $v$ is the first row of $N$ and $e$ that of $I$")


def length(board: Board, *, variance: bool) -> Iterator[Step]:
    """Yield the working for the mean of the steps to finish, or for their variance."""
    walk = board.chain.walk
    if not walk.reachable <= walk.finishing:
        yield from _never(board)
        return
    if len(walk.finishing) < len(walk.rows):
        board = board.within_reach()
        yield Step("Leave out the states that play can't reach from the start.")
    if walk.start.keys() <= walk.finished:
        yield Step("Play starts where it ends, so it takes no step, and there is nothing to check.")
        return
    form = Canonical(board)
    yield from form.opening()
    times, mean = form.times, dot(walk.start, form.times.values)
    yield Step(
        "The expected numbers of steps are the row sums of $N$: $t = N c$, where $c$ is a column "
        "of ones. They solve $t = c + Q t$.",
        form.product("t", "N * c", form.column(times.constants), times),
    )
    yield Step("Read off the start.", [form.from_start("mean", times, mean)])
    if not variance:
        yield times.check("$t = c + Q t$: one step, and then the rest")
        return
    sides = {node: 2 * times.values[node] - 1 for node in form.transient}
    squares = System(board, "s", form.q, sides, solve(form.q, sides))
    yield Step(
        "Let $s$ hold the expected squares of the numbers of steps. One step first gives "
        "$s = c + 2 Q t + Q s$. Since $Q t = t - c$, that is $s = N (2t - c)$.",
        form.product("s", "N * (2 * t - c)", form.column(sides), squares),
    )
    square = dot(walk.start, squares.values)
    worked: Equation = [number(square), "-", *multiplied([mean, mean])]
    yield Step(
        "The variance is the expected square $S$ from the start, less the square of the mean.",
        [
            form.from_start("S", squares, square),
            equal(["variance"], worked, [number(square - mean**2)]),
        ],
    )
    yield squares.check("$s = (2t - c) + Q s$")


def time_to(board: Board, targets: frozenset[int]) -> Iterator[Step]:
    """Yield the working for a mean time of first passage."""
    chain = board.chain
    names = [board.names(chain.ordered(targets))]
    yield Step(
        "Make the target ({}) absorbing. The time to reach it is then a time to absorption.",
        names=names,
    )
    yield from length(Board(replace(chain, walk=chain.walk.stopped_at(targets))), variance=False)


def _never(board: Board) -> Iterator[Step]:
    chain = board.chain
    walk, steps = chain.walk, chain.walk.steps
    trap = next(x for x in walk.closed_classes if x <= walk.reachable and not x & walk.finished)
    inside = chain.ordered(trap)
    path: list[int] = nx.multi_source_dijkstra_path(digraph(steps), set(walk.start))[inside[0]]
    factors = [walk.start[path[0]], *(steps[i][j] for i, j in pairwise(path))]
    shown = multiplied(factors) if len(factors) <= 20 else []
    yield board.transitions()
    yield Step(
        "Play never leaves this set of states, and never finishes in it: {}.",
        names=[board.names(inside)],
    )
    yield Step(
        "It gets there along {}, among other ways. That has a chance above 0, so the mean and the "
        "variance are infinite.",
        [equal(["chance"], shown, [number(math.prod(factors, start=ONE))])],
        [board.names(path)],
    )
    yield closure(
        board, inside, "Check by substitution that each of those rows sums to 1 within the set."
    )


def closure(board: Board, nodes: Sequence[int], sentence: str) -> Step:
    """Return the step that adds up each state's chance of staying among these states."""
    steps, inside, lines = board.chain.walk.steps, dict.fromkeys(nodes, ONE), []
    for node in nodes if board.small else nodes[:1]:
        staying = [chance for j, chance in steps[node].items() if j in inside]
        result = [number(dot(steps[node], inside))] if staying[1:] else []
        lines.append(equal([Variable("r", board.name(node))], added(staying), result))
    return Step(sentence, lines)


def outcomes(board: Board, wanted: frozenset[int]) -> Iterator[Step]:
    """Yield the working for the chances of absorption, and check those of the wanted states."""
    form, chain = Canonical(board), board.chain
    if not form.transient:
        yield Step("No state is transient, so play stays in the class that it starts in.")
        return
    yield from form.opening()
    sentence = (
        "The entry of $B = N R$ in row $i$ and column $j$ is the chance of being absorbed in $j$, "
        "from $i$."
    )
    lines: list[Equation] = []
    if board.small:
        columns = {j: form.entering([j], "b").values for j in form.lasting}
        rows = {i: {j: columns[j].get(i, ZERO) for j in columns} for i in form.transient}
        lines = [["B", "=", "N * R", "=", board.array(rows, form.transient, form.lasting)]]
    yield Step(f"{sentence} The answer is in the row of the start.", lines)
    ends = chain.ordered(wanted & chain.walk.finished)
    check = form.entering(ends, "b").check("$B = R + Q B$, where $b$ is the chance of ending in {}")
    yield replace(check, names=[board.names(ends)])


def visits(board: Board) -> Iterator[Step]:
    """Yield the working for the expected visits."""
    form, walk = Canonical(board), board.chain.walk
    if lasting := board.chain.ordered(walk.reachable - walk.transient - walk.finished):
        names = [board.names(lasting)]
        yield Step("Play may come back to {} for ever, so those visits are infinite.", names=names)
    if not form.transient:
        yield Step("No state is transient, and no step begins in a finished state.")
        return
    yield from form.opening()
    start = {node: chance for node, chance in walk.start.items() if node in form.q}
    row = System(board, "v", transposed(form.q), start, board.chain.flow.visits)
    yield Step(
        "With $u$ for the starting distribution, the expected visits are $v = u N$. From one "
        "start, that is its row of $N$. No step begins in a finished state.",
        row.solution(),
    )
    yield row.check("$v = u + v Q$: a visit is the start, or follows another")
