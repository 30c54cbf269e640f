"""What every answer means: from the graph, to its matrix, to the fundamental matrix.

This is the textbook's method in networkx and sympy alone, for small models without symbols. The
solvers reach the same numbers sooner, and the tests hold them to these.

>>> from exactboard import analyze
>>> walk = Definition(analyze("[1 0 0; 1/4 1/2 1/4; 0 0 1]").graph, start={1: 1})
>>> walk.length.mean, walk.outcomes, walk.given(2).length.exactly(2)
(2, {0: 1/2, 2: 1/2}, 1/4)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

import networkx as nx
from sympy import Expr, Matrix, S, diag, eye, ones, oo, zeros


def closed_classes(p: Matrix) -> list[list[int]]:
    """Return the communicating classes that are never left. A row of P may sum to less than 1."""
    sinks = map(sorted, nx.attracting_components(nx.DiGraph(list(p.todok()))))
    return [states for states in sinks if sum(p[states, states]) == len(states)]


def fundamental(p: Matrix) -> Matrix:
    """Return N = (I − Q)⁻¹, the expected visits to transient states, with 0 for the others."""
    recurrent = {i for states in closed_classes(p) for i in states}
    transient = diag(*(int(i not in recurrent) for i in range(p.rows)))
    return (eye(p.rows) - transient * p * transient).inv() * transient


def limit(p: Matrix) -> Matrix:
    """Return the limit of the mean of I, P, P², ...: where play is absorbed, times π there."""
    shares = zeros(p.rows)
    for states in closed_classes(p):
        (pi,) = (p[states, states] - eye(len(states))).T.nullspace()
        for j, share in zip(states, pi / sum(pi), strict=True):
            shares[:, j] = Matrix([share * int(i in states) for i in range(p.rows)])
    return shares + fundamental(p) * p * shares


class Sum:
    """A sum of amounts along a path, where `moves[x]` is the matrix of the moves that earn x."""

    def __init__(self, start: Matrix, moves: Mapping[Any, Matrix], already: int = 0) -> None:
        self.start, self.moves, self.already = start, moves, already
        one, p = ones(start.cols, 1), self._weighted(lambda _: 1)
        r, squares = self._weighted(lambda x: x), self._weighted(lambda x: x**2)
        # The sum is finite unless something is earned in a closed class that play can reach.
        self.is_finite = (start * limit(p) * squares).is_zero_matrix
        n = fundamental(p)
        first = n * r * one
        mean, second = start.dot(first), start.dot(n * (squares * one + 2 * r * first))
        self.mean, self.variance = (
            (already + mean, second - mean**2) if self.is_finite else (oo, oo)
        )

    def exactly(self, k: int) -> Expr:
        """Return the probability that the sum is k, where amounts are whole and not negative."""
        n, one = fundamental(self._weighted(lambda x: int(x == 0))), ones(self.start.cols, 1)
        chances = [one - n * self._weighted(lambda x: int(x != 0)) * one]
        for i in range(1, k + 1):
            terms = (m * chances[i - x] for x, m in self.moves.items() if 0 < x <= i)
            chances.append(n * sum(terms, 0 * one))
        return self.start.dot(chances[k - self.already]) if k >= self.already else S.Zero

    def _weighted(self, weight: Callable[[Any], Any]) -> Matrix:
        return sum((weight(x) * m for x, m in self.moves.items()), zeros(self.start.cols))


class Definition:
    """The answers for an analysis's `graph`. Rows and columns are in the order of its nodes."""

    def __init__(self, graph: Any, start: Mapping[Any, Any], by_roll: bool = False) -> None:
        self.graph, self.by_roll, self.nodes = graph, by_roll, list(graph)
        self.start = Matrix([[start.get(x, 0) for x in graph]])
        self.squares = [square for _, square in graph.nodes(data="square")]
        self.finished = [done for _, done in graph.nodes(data="finished")]
        moves = self._split(
            lambda _, edge: edge["roll"] is not None if by_roll else edge["ends_turn"]
        )
        # Where a step can never end, each move counts as one.
        escapes = fundamental(moves[False]) * (moves[True] + diag(*map(int, self.finished)))
        within = diag(*(int(any(row)) for row in escapes.tolist())) * moves[False]
        # A step is any number of moves within it, and then one that ends it.
        self.moves_in_step = (eye(len(graph)) - within).inv()
        last = moves[True] + moves[False] - within + diag(*map(int, self.finished))
        self.matrix = self.moves_in_step * last
        self.fundamental, self.limit = fundamental(self.matrix), limit(self.matrix)
        self.long_run = self.by_square(self.start * self.limit)
        self.outcomes = self.by_square(self.start * self.limit * diag(*map(int, self.finished)))
        self.ends = sum(self.outcomes.values())
        self.length = self._until(self.finished, self.start)

    def by_square(self, row: Matrix) -> dict[Any, Expr]:
        """Return the sum of a row's entries on each square where some are not 0."""
        pairs = [(square, x) for square, x in zip(self.squares, row, strict=True) if x]
        return {key: sum(x for square, x in pairs if square == key) for key, _ in pairs}

    def after(self, n: int) -> dict[Any, Expr]:
        """Return the distribution after n steps: the start times Pⁿ."""
        return self.by_square(self.start * self.matrix**n)

    def visits(self) -> dict[Any, Expr]:
        """Return the expected steps begun on each square: the start times N, or `oo` in a trap."""
        traps = self.start * self.limit * diag(*(1 - done for done in self.finished))
        return self.by_square(self.start * self.fundamental) | dict.fromkeys(
            self.by_square(traps), oo
        )

    def stationary(self) -> list[dict[Any, Expr]]:
        """Return the stationary distribution of each closed class."""
        return [self.by_square(self.limit[states[0], :]) for states in closed_classes(self.matrix)]

    def reaches(self, *squares: Any) -> Expr:
        """Return the probability of absorption, once these squares are made absorbing."""
        stop = diag(*(int(x in squares) for x in self.squares))
        return sum(self.start * limit(self.matrix - stop * self.matrix + stop) * stop)

    def time_to(self, *squares: Any) -> Sum:
        """Return the number of steps until play stands on one of these squares."""
        return self._until([x in squares for x in self.squares], self.start)

    def return_time(self) -> Sum:
        """Return one step, plus the time from there to the starting square."""
        home = self.by_square(self.start)
        return self._until([x in home for x in self.squares], self.start * self.matrix, 1)

    def accumulated(self, weights: Mapping[Any, Any]) -> Sum:
        """Return the sum of weighted events and squares rolled to. Its mean is the total."""

        def amount(target: Any, edge: Any) -> Any:
            arrival = weights.get(self.graph.nodes[target]["square"], 0)
            events = sum(weights.get(name, 0) * x for name, x in edge["amounts"].items())
            return events + (0 if edge["roll"] is None else arrival)

        return Sum(self.start, self._split(amount))

    def step_rewards(self, weights: Mapping[Any, Any]) -> Matrix:
        """Return r, the expected reward of one step from each node."""
        moves = self.accumulated(weights).moves
        one = ones(len(self.nodes), 1)
        return self.moves_in_step * sum((x * m * one for x, m in moves.items()), 0 * one)

    def rate(self, weights: Mapping[Any, Any]) -> Expr:
        """Return the long-run shares times r."""
        return (self.start * self.limit).dot(self.step_rewards(weights))

    def discounted(self, weights: Mapping[Any, Any], factor: Any) -> Expr:
        """Return the start times (I − factor·P)⁻¹ r, for a factor below 1."""
        return (self.start * fundamental(factor * self.matrix)).dot(self.step_rewards(weights))

    def given(self, *squares: Any) -> Definition:
        """Return Doob's h-transform, where h is the probability of finishing on these squares."""
        pairs = zip(self.squares, self.finished, strict=True)
        wanted = Matrix([int(done and (x in squares or not squares)) for x, done in pairs])
        h = dict(zip(self.nodes, self.limit * wanted, strict=True))
        graph: Any = nx.MultiDiGraph(self.graph.subgraph(x for x in h if h[x]))
        for source, target, edge in graph.edges(data=True):
            edge["probability"] *= h[target] / h[source]
        chance = self.start.dot(self.limit * wanted)
        start = {x: p * h[x] / chance for x, p in zip(self.nodes, self.start, strict=True)}
        return Definition(graph, start, self.by_roll)

    def _until(self, stops: Collection[bool], start: Matrix, already: int = 0) -> Sum:
        return Sum(start, {1: diag(*(1 - stop for stop in stops)) * self.matrix}, already)

    def _split(self, key: Callable[[Any, Any], Any]) -> dict[Any, Matrix]:
        """Return a matrix of the edges' probabilities for each value of `key(target, edge)`."""
        matrices: dict[Any, Matrix] = defaultdict(lambda: zeros(len(self.nodes)))
        for source, target, edge in self.graph.edges(data=True):
            place = self.nodes.index(source), self.nodes.index(target)
            matrices[key(target, edge)][place] += edge["probability"]
        return matrices
