"""Dixon's p-adic lifting, for sparse systems that are too badly conditioned for floats.

Scaled to integers, I − Q is a matrix A, which is factored once modulo a prime p. Each round takes
the digit x = A⁻¹r mod p, and replaces the residual r by (r − Ax)/p. That division is checked to be
exact, so after k rounds the digits are the solution modulo pᵏ. Hadamard's inequality and Cramer's
rule bound a sum's denominator by H and its numerator by N. Past pᵏ = 2NH, one such fraction fits.

In the order of a breadth-first search A is block tridiagonal, so its factors are small and dense.
"""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise, zip_longest

import numpy as np
from flint import fmpq, fmpz, nmod_mat
from scipy.sparse import csr_array

from exactboard.linalg.arrays import (
    Categorical,
    Floats,
    Indices,
    Objects,
    offsets,
    sizes,
    sum_in_group,
)
from exactboard.linalg.components import SolverNotApplicableError
from exactboard.linalg.graph import Digraph
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.reconstruction import nearest_fraction
from exactboard.linalg.vectors import LazyVector, Vector, dot, is_numeric
from exactboard.numbers.scalars import ONE, Scalar, as_ratio, total
from exactboard.progress import tracked

# Floats hold a sum of 2¹¹ products of residues exactly, and a row of the factors spans two blocks.
_PRIME, _WIDEST = 2**21 - 9, 2**10
# Below this size, a block costs more in calls than in arithmetic.
_NARROWEST = 40
# Digits are kept for further questions while there are fewer than this.
_MOST_DIGITS = 25_000_000


class ModularSolution(LazyVector):
    """The solution of x = Qx + b, or if `left` of x = xQ + b, in numbers, or else `fallback`'s."""

    def __init__(
        self, matrix: SparseMatrix, rhs: Vector, fallback: Callable[[], Vector], *, left: bool
    ) -> None:
        self._fallback = cache(fallback)
        self.nodes, self._positions = matrix.nodes, {node: k for k, node in enumerate(matrix)}
        system, scales = _in_integers(matrix)
        ones = np.ones(len(scales), object)
        self._weight_scales: Objects = scales if left else ones
        squares = sum_in_group(
            system.graph.starts, system.entries.array(lambda x: int(as_ratio(x)) ** 2, object)
        )
        self._height = math.isqrt(math.prod(squares)) + 1
        system = system.transposed() if left else system
        self._graph, self._entries = system.graph, system.entries.map(as_ratio).array(int, object)
        residues = self._graph.for_scipy((self._entries % _PRIME).astype(float))
        self._factors = _BlockTridiagonal(residues)
        positions, numerators, self._rhs_denominator = self._integer_vector(
            rhs, ones if left else scales
        )
        self._rhs = np.zeros(len(scales), object)
        self._rhs[positions] = numerators
        self._rhs_norm = int(abs(self._rhs).sum())
        if max(self._rhs_norm, int(abs(self._entries).sum()) * _PRIME) < 1 << 62:
            self._rhs, self._entries = self._rhs.astype(np.int64), self._entries.astype(np.int64)
        self._kept, self._denominator = np.zeros((0, len(scales)), np.int32), 1

    def weighted(self, weights: Vector) -> Scalar:
        """Return the sum of the entries times these weights."""
        if not is_numeric(weights.values()):
            return total(weight * self[node] for node, weight in weights.items() if node in self)
        positions, factors, denominator = self._integer_vector(weights, self._weight_scales)
        with suppress(SolverNotApplicableError):
            return self._sum(positions, factors) / (denominator * self._rhs_denominator)
        return dot(weights, self._fallback())

    def _sum(self, positions: Indices, factors: Objects) -> fmpq:
        """Return the sum of some entries times these factors, for the system in integers."""
        largest = int(abs(factors).sum()) * self._rhs_norm * self._height
        if not largest:
            return fmpq(0)
        rounds = int((largest * self._height).bit_length() / math.log2(_PRIME)) + 2
        if len(self._kept) < rounds and rounds * len(self) < _MOST_DIGITS:
            # A few more serve the later sums whose weights are longer.
            self._kept = np.fromiter(self._digits(rounds + 4), np.dtype((np.int32, (len(self),))))
        if len(self._kept) >= rounds:
            parts = np.array_split(self._kept[:rounds, positions], len(positions) // 256 + 1)
            sums = np.concatenate([part @ factors for part in parts]).tolist()
        else:
            sums = [digit[positions] @ factors for digit in self._digits(rounds)]
        return self._fraction(_from_digits(sums), fmpz(_PRIME) ** rounds, largest)

    def _integer_vector(self, vector: Vector, scales: Objects) -> tuple[Indices, Objects, int]:
        """Return a vector's positions, and its entries times their scales over one denominator."""
        entries = {self._positions[node]: as_ratio(x) for node, x in vector.items() if node in self}
        values = [x * scales[position] for position, x in entries.items()]
        denominator = math.lcm(*{int(x.q) for x in values})
        numerators = np.array([int(x * denominator) for x in values], object)
        return np.fromiter(entries, np.intp), numerators, denominator

    def _digits(self, rounds: int) -> Iterator[Indices]:
        """Yield the solution's digits in base p, the least significant first."""
        graph, residual = self._graph, self._rhs
        for _ in tracked(range(rounds), "Solving", rounds):
            digit = self._factors.solve(residual % _PRIME)
            terms = self._entries * digit.take(graph.targets)
            left_over = residual - np.add.reduceat(terms, graph.starts[:-1])
            residual = left_over // _PRIME
            if (residual * _PRIME != left_over).any():
                raise SolverNotApplicableError
            yield digit

    def _fraction(self, residue: fmpz, modulus: fmpz, largest: int) -> fmpq:
        """Return the one fraction with this residue, of numerator ≤ `largest`, denominator ≤ H."""
        # If u·d = n + k·modulus, then k/d is the last convergent of u/modulus with d ≤ H.
        denominator, shift = self._denominator, modulus.bit_length() + 64
        if abs(_centred(residue * denominator, modulus)) > largest:
            near = int((residue % modulus << shift) // modulus)
            denominator = int(nearest_fraction(near, shift, self._height).q)
            self._denominator = math.lcm(self._denominator, denominator)
        numerator = _centred(residue * denominator, modulus)
        if abs(numerator) > largest or self._denominator > self._height:
            raise SolverNotApplicableError
        return fmpq(numerator, denominator)


class _BlockTridiagonal:
    """The block LU of a matrix of residues, as steps that each overwrite one block of a vector."""

    def __init__(self, system: csr_array) -> None:
        self._order, cuts = _layers(system)
        system = system[self._order][:, self._order]
        forward: list[tuple[slice, Floats, slice]] = []
        backward: list[tuple[slice, Floats, slice]] = []
        coupling = np.zeros((0, cuts[1]))
        for k, (first, last) in enumerate(pairwise(cuts)):
            before, after = cuts[max(k - 1, 0)], cuts[min(k + 2, len(cuts) - 1)]
            rows = system[first:last, before:after].toarray()
            lower, middle, upper = np.hsplit(rows, [first - before, last - before])
            inverse = _inverse((middle + lower @ coupling) % _PRIME)
            coupling = -(inverse @ upper) % _PRIME
            down = np.hstack([-(inverse @ lower) % _PRIME, inverse])
            forward.append((slice(first, last), down, slice(before, last)))
            backward.append((slice(first, last), coupling, slice(last, after)))
        self._forward, self._backward = forward, backward[-2::-1]

    def solve(self, rhs: Indices) -> Indices:
        """Return A⁻¹b modulo the prime."""
        x, solution = rhs[self._order].astype(float), np.empty(len(rhs), np.int64)
        for block, factor, inputs in self._forward:
            x[block] = (factor @ x[inputs]).astype(np.int64) % _PRIME
        for block, factor, inputs in self._backward:
            x[block] = (x[block] + factor @ x[inputs]).astype(np.int64) % _PRIME
        solution[self._order] = x
        return solution


def _layers(system: csr_array) -> tuple[Indices, list[int]]:
    """Return an order of the nodes, and cuts in it such that no entry spans more than one cut."""
    undirected = (system + system.T).tocsr()
    graph = Digraph(undirected.indptr, undirected.indices)
    _, roots = np.unique(graph.components, return_index=True)
    # From the node that is furthest from another, the layers are many and thin.
    furthest = graph.distances_from(roots).argmax()
    roots[graph.components[furthest]] = furthest
    distances, cuts = graph.distances_from(roots), [0]
    for end in offsets(np.bincount(distances)).tolist():
        if end - cuts[-1] >= _NARROWEST or end == len(graph):
            cuts.append(end)
    if sizes(np.array(cuts)).max() > min(_WIDEST, max(len(graph) / 3, 2 * _NARROWEST)):
        raise SolverNotApplicableError
    return distances.argsort(kind="stable"), cuts


def _inverse(residues: Floats) -> Floats:
    try:
        inverse = nmod_mat(residues.astype(np.int64).tolist(), _PRIME).inv()
    except ZeroDivisionError:
        raise SolverNotApplicableError from None
    return np.fromiter(map(int, inverse.entries()), float).reshape(residues.shape)


def _in_integers(matrix: SparseMatrix) -> tuple[SparseMatrix, Objects]:
    """Return I − Q with each row times its least common denominator, and those denominators."""
    negated = matrix.with_entries(matrix.entries.map(lambda x: -x))
    system = negated.plus_diagonal(matrix.nodes.indices, Categorical.constant(ONE, len(matrix)))
    denominators = system.entries.array(lambda x: int(as_ratio(x).q), object)
    scales: Objects = np.lcm.reduceat(denominators, system.graph.starts[:-1])
    row_scales = Categorical.of(scales)[system.graph.sources]
    return system.with_entries(system.entries.combine(row_scales, operator.mul)), scales


def _centred(value: fmpz, modulus: fmpz) -> fmpz:
    """Return the residue that is nearest to 0."""
    return (value + modulus // 2) % modulus - modulus // 2


def _from_digits(digits: list[int]) -> fmpz:
    """Return the number with these digits in base p, by joining neighbours level by level."""
    parts, base = list(map(fmpz, digits)), fmpz(_PRIME)
    while len(parts) > 1:
        pairs = zip_longest(parts[::2], parts[1::2], fillvalue=fmpz(0))
        parts, base = [low + high * base for low, high in pairs], base * base
    return parts[0]
