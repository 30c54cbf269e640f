"""Filtering, smoothing and the likeliest path, given a whole list of what was seen.

With α_t(i) = P(Y_0..Y_t as seen, X_t = i) and β_t(i) = P(the later ones as seen | X_t = i), the
state at time t has a distribution in proportion to α_t·β_t. This is the forward-backward
algorithm, and the likeliest path is by Viterbi's.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy

from exactboard.errors import ExactboardError, note, quoted
from exactboard.lazy import question
from exactboard.limits import allowance, in_force, past_allowance
from exactboard.linalg.arrays import Categorical, Indices, Mask, Objects, sum_in_group
from exactboard.linalg.vectors import is_numeric, times
from exactboard.models.chain import Chain
from exactboard.models.horizon import Timed
from exactboard.numbers.algebraic import Ball
from exactboard.numbers.balls import ends_of, working_precision
from exactboard.numbers.enclosure import answered
from exactboard.numbers.real import Bounds, Real
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Ratio,
    Scalar,
    as_ratio,
    require_no_symbols,
    symbols_in,
    total,
)
from exactboard.questions.hidden.pairs import emission_rows, emissions_of
from exactboard.questions.paths import as_list, bits_for, product_of, require_short
from exactboard.results.display import Record
from exactboard.results.table import Table

# What stands in a list for a time at which nothing was looked at.
_UNSEEN = (None, "?")
# Viterbi's scores lose their common factor once in so many steps.
_STEPS_BETWEEN_GCDS = 16


class _Factors(NamedTuple):
    """The start, the transitions and each emission's column, in one kind of number.

    As integers they are too large: the start by `first`, and the others by `step` and `emission`.
    """

    start: Objects
    entries: Objects
    columns: Objects
    first: int = 1
    step: int = 1
    emission: int = 1


class Trellis:
    """A hidden chain with what was `seen`: at each time an emission's place, or −1 for nothing.

    Vectors have an item for each of `nodes`.
    """

    def __init__(self, chain: Chain, given: object, purpose: str) -> None:
        self.chain, self.alphabet = chain, emissions_of(chain, purpose).alphabet
        self.seen = self._places_of(as_list(given, self.alphabet, purpose))
        self.matrix = chain.step_matrix
        self.nodes: list[int] = self.matrix.nodes.indices.tolist()
        rows = emission_rows(chain)
        self._start = Categorical.of(chain.start.get(node, ZERO) for node in self.nodes)
        columns = [*zip(*(rows[node] for node in self.nodes), strict=True), [ONE] * len(self.nodes)]
        self._columns = Categorical.of(x for column in columns for x in column)
        self.symbols = symbols_in([*self._columns.values]) | chain.symbols
        self.is_rational = self.matrix.is_numeric and is_numeric(
            [*self._start.values, *self._columns.values]
        )
        self.digits = chain.digits if self.is_rational else None

    def _places_of(self, keys: Sequence[Hashable]) -> list[int]:
        place = {emission: k for k, emission in enumerate(self.alphabet.squares)}
        known = {
            key: -1 if key in _UNSEEN and key not in place else place[self.alphabet.square_of(key)]
            for key in dict.fromkeys(keys)
        }
        return [known[key] for key in keys]

    def wait_until(self, time: int) -> None:
        """Lengthen the list to include a time, with nothing more seen."""
        if time > (limits := in_force()).steps:
            raise limits.refusal("steps", "That time is too far off")
        self.seen += [-1] * (time + 1 - len(self.seen))

    # Numbers: exact scalars, integers over common denominators, or balls.

    def factors(self, convert: Callable[[Any], object] = lambda x: x) -> _Factors:
        """Return the factors as they are, or each converted."""
        tables = self._start, self.matrix.entries, self._columns
        start, entries, columns = (each.array(convert, object) for each in tables)
        return _Factors(start, entries, columns.reshape(-1, len(self.nodes)))

    @cached_property
    def _integers(self) -> _Factors:
        """The factors over common denominators, which spare a gcd for every sum."""
        plain = self.factors()
        if not self.is_rational:
            return plain
        scales = [math.lcm(*{int(x.q) for x in each.ravel().tolist()}) for each in plain[:3]]
        whole = np.frompyfunc(lambda x, scale: int(x * scale), 2, 1)
        start, entries, columns = (whole(x, Ratio(y)) for x, y in zip(plain, scales, strict=False))
        return _Factors(start, entries, columns, *scales)

    def forward(self, factors: _Factors) -> Iterator[Objects]:
        """Yield α at each time."""
        graph = self.matrix.graph
        order = graph.targets.argsort(kind="stable")
        starts = graph.targets[order].searchsorted(np.arange(len(self.nodes) + 1))
        sources, entries, alpha = graph.sources[order], factors.entries[order], factors.start
        for emission in self.seen:
            yield (alpha := alpha * factors.columns[emission])
            alpha = sum_in_group(starts, alpha[sources] * entries)

    def joint_of(self, path: Sequence[Hashable]) -> Scalar:
        """Return the probability of a path of squares together with what was seen."""
        rows, weights = emission_rows(self.chain), self.chain.start
        for key, emission in zip(path, self.seen, strict=True):
            nodes = (i for i in self.chain.places.select(key) if i in weights)
            here = {i: weights[i] * (rows[i][emission] if emission >= 0 else ONE) for i in nodes}
            weights = times(here, self.matrix)
        return total(here.values())

    def backward(self, factors: _Factors) -> Iterator[Objects]:
        """Yield β at each time, from the last."""
        graph, beta = self.matrix.graph, np.ones(len(self.nodes), object)
        for emission in reversed(self.seen):
            yield beta
            later = (beta * factors.columns[emission])[graph.targets]
            beta = sum_in_group(graph.starts, later * factors.entries)

    def _weights(self, time: int, factors: _Factors) -> Objects:
        alpha = _item(self.forward(factors), time)
        weights: Objects = alpha * _item(self.backward(factors), len(self.seen) - 1 - time)
        return weights

    def _exact_weights(self, time: int) -> Objects:
        factors = self._integers
        require_short(len(self.seen) * math.log10(factors.step * factors.emission))
        return self._weights(time, factors)

    def _ball_weights(self, time: int, bits: int) -> Objects:
        with working_precision(bits):
            return self._weights(time, self.factors(Ball))

    @cached_property
    def _weights_at(self) -> Callable[[int, int | None], Objects]:
        """The function from a time to α·β: in balls of so many bits, or with None exactly."""
        return cache(
            lambda t, bits: self._ball_weights(t, bits) if bits else self._exact_weights(t)
        )

    def _bits(self, digits: int) -> int:
        return bits_for(digits, len(self.seen) * len(self.nodes))

    def support(self, time: int) -> Mask:
        """Return which nodes are possible at a time. A sum of positive balls is never 0."""
        weights = self._weights_at(time, self.digits and self._bits(self.digits + 1))
        return np.array([not x == 0 for x in weights])  # noqa: SIM201 (a ball's != needs a proof)

    def require_possible(self, time: int) -> None:
        """Refuse a list that can't be seen, at the first time that shows it."""
        if self.support(time).any():
            return
        alphas = self.forward(self.factors(lambda x: Ball(bool(x))))
        first = next(t for t, alpha in enumerate(alphas) if all(x == 0 for x in alpha))
        emission = [*self.alphabet.squares][self.seen[first]]
        raise ExactboardError(
            f"That list has probability 0, since {quoted(emission)} "
            f"can't be seen at time {first:,} of it. Change the list, emits or the start."
        )

    def probability(self, time: int, among: Mask, *, is_given: bool) -> Scalar:
        """Return the probability that the list is seen with a state among some, or given it."""
        support, steps = self.support(time), len(self.seen) - 1
        if not (among & support).any() or (is_given and among[support].all()):
            return ONE if (among & support).any() else ZERO

        def exact() -> Any:
            weights, (*_, first, step, emission) = self._weights_at(time, None), self._integers
            whole = weights.sum() if is_given else first * step**steps * emission ** (steps + 1)
            return ONE * weights[among].sum() / whole

        def bounds(digits: int) -> Bounds:
            weights = self._weights_at(time, bits := self._bits(digits))
            with working_precision(bits):
                return ends_of(weights[among].sum() / (weights.sum() if is_given else 1))

        return Real(bounds, exact) if self.digits else exact()  # type: ignore[return-value]

    @property
    def evidence(self) -> Scalar:
        """The probability that the list is seen."""
        return self.probability(len(self.seen) - 1, np.ones(len(self.nodes), bool), is_given=False)

    def posterior(self, time: int) -> Table:
        """Return the distribution of the state at a time, given the list."""
        self.require_possible(time)
        return Table(self.chain.places, partial(self._posterior_of, time))

    def _posterior_of(self, time: int, nodes: Set[int]) -> sympy.Expr:
        among = np.isin(self.matrix.nodes.indices, list(nodes))
        return answered(self.probability(time, among, is_given=True), self.digits)

    # The likeliest path.

    def best_edges(self) -> tuple[Mask, list[Mask]]:
        """Return the first nodes of the likeliest paths, and at each step the edges that are best.

        Scores are integers, so ties are exact. They stay short, since the best paths from
        different nodes soon meet, and what they have in common is divided out.
        """
        require_no_symbols(self.symbols, "The likeliest path")
        self.factors(as_ratio)  # It refuses an irrational entry.
        factors, graph, best = self._integers, self.matrix.graph, []
        if len(self.seen) * len(factors.entries) > allowance("bytes"):
            raise past_allowance("bytes", "The list is too long for so many transitions")
        scores = factors.columns[self.seen[-1]]
        for count, emission in enumerate(reversed(self.seen[:-1]), 1):
            offers = scores[graph.targets] * factors.entries
            most = np.maximum.reduceat(offers, graph.starts[:-1])
            best.append(offers == most[graph.sources])
            scores = most * factors.columns[emission]
            if count % _STEPS_BETWEEN_GCDS == 0:
                scores //= math.gcd(*scores) or 1
                require_short(max(scores).bit_length() * math.log10(2))
        scores = scores * factors.start
        return scores == scores.max(), best[::-1]

    def likeliest(self) -> tuple[list[int], int]:
        """Return the first of the likeliest paths, by places, and how many there are."""
        graph, (firsts, best) = self.matrix.graph, self.best_edges()
        rank = np.array([self.chain.rank[node] for node in self.nodes])
        counts = np.ones(len(self.nodes), object)
        for edges in reversed(best):
            counts = sum_in_group(graph.starts, np.where(edges, counts[graph.targets], 0))

        def first_of(places: Indices) -> int:
            return int(places[rank[places].argmin()])

        path = [first_of(firsts.nonzero()[0])]
        for edges in best:
            row = slice(*graph.starts[path[-1] : path[-1] + 2])
            path.append(first_of(graph.targets[row][edges[row]]))
        return path, counts[firsts].sum()

    def factors_of(self, path: Sequence[int]) -> list[tuple[Scalar, int]]:
        """Return the factors of a path's probability with the list, each with its power."""
        nodes, plain = [self.nodes[place] for place in path], self.factors()
        steps = Counter(pairwise(nodes)).items()
        shown = Counter(zip(self.seen, path, strict=True)).items()
        return [
            (plain.start[path[0]], 1),
            *((self.matrix[i][j], count) for (i, j), count in steps),
            *((plain.columns[key], count) for key, count in shown),
        ]


def _item(items: Iterator[Objects], place: int) -> Objects:
    return next(x for k, x in enumerate(items) if k == place)


class LikeliestPath(Record):
    """The path of hidden states that is likeliest, given what was seen.

    Of paths that tie, it is the first in the order of the states.

    >>> from exactboard import analyze
    >>> path = analyze("[0.9 0.1; 0.4 0.6]", emits="[0.8 0.2; 0.1 0.9]").likeliest_path([0, 1, 1])
    >>> path.states, path.joint, path.probability
    ([0, 1, 1], 243/6250, 27/58)
    """

    _shown = ("states", "probability", "joint")

    def __init__(self, trellis: Trellis) -> None:
        super().__init__()
        self._trellis = trellis
        trellis.require_possible(len(trellis.seen) - 1)
        self._path, self._count = trellis.likeliest()

    @property
    @question
    def states(self) -> list[Hashable]:
        """The state at each time.

        >>> from exactboard import analyze
        >>> analyze("[0 1; 1 0]", emits="[1/2 1/2; 0 1]").likeliest_path([0, 1]).states
        [0, 1]
        """
        if self._count > 1:
            note("Several paths are equally likely, and this is the first. Its count has how many.")
        chain, nodes = self._trellis.chain, self._trellis.nodes
        path = (chain.states[nodes[place]] for place in self._path)
        return [state.state if isinstance(state, Timed) else state for state in path]

    @property
    @question
    def count(self) -> sympy.Integer:
        """The number of paths that are as likely, this one included.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/2 1/2]", emits="[1; 1]").likeliest_path([0, 0, 0]).count
        4
        """
        return answered(self._count)

    @cached_property
    @question
    def joint(self) -> sympy.Expr:
        """The probability that the chain takes this path and that the list is seen.

        >>> from exactboard import analyze
        >>> analyze("[0 1; 1 0]", emits="[1/2 1/2; 0 1]").likeliest_path([0, 1]).joint
        1/2
        """
        return answered(self._joint, self._trellis.digits)

    @cached_property
    @question
    def probability(self) -> sympy.Expr:
        """The probability of this path, given what was seen.

        >>> from exactboard import analyze
        >>> analyze("[0 1; 1 0]", emits="[1/2 1/2; 0 1]").likeliest_path([0, 1]).probability
        1
        """
        return answered(self._joint / self._trellis.evidence, self._trellis.digits)

    @property
    def _joint(self) -> Scalar:
        return product_of(self._trellis.factors_of(self._path), self._trellis.digits)
