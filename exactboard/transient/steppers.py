"""The row vectors a·Pⁿ: one `Stepper`, with a back end for each kind of arithmetic.

| back end | an entry is | its error is | module |
|---|---|---|---|
| `SupportStepper` | whether it is positive | none | here |
| `FixedStepper` | an integer in fixed point | absolute: the probability that is lost | here |
| `ExactStepper`, `DenseStepper` | a fraction | none | `exact_powers` |
| `FloatStepper` | a float | relative: by a count of roundings | `float_steppers` |
| `BallStepper` | one of flint's balls | relative: carried by the ball | `float_steppers` |
| `LimbStepper` | several machine integers | absolute, and handed on in balls | `limb_stepper` |

A back end gives `vector` and `step`. It overrides `after` if it has a shortcut for many steps.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from exactboard.limits import in_force
from exactboard.linalg.arrays import Element, Mask, Objects, sizes
from exactboard.linalg.fixed_point import Entries, IntegerRows
from exactboard.linalg.graph import Digraph, NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector
from exactboard.numbers.scalars import floor
from exactboard.progress import tracked

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Row = TypeVar("Row")

TOO_MANY_STEPS = "That is too many steps to take one by one"
# After this many multiplications, scipy's product is likely to repay the time of its import.
_SCIPY_FROM = 3 * 10**6
# As measured up to 512 bits, a product in Python costs five terms of flint's dense one, and the
# conversions for a dense step cost 400 products.
_DENSE_GAIN, _DENSE_OVERHEAD, _MOST_DENSE_BITS = 5, 400, 512


class Stepper(ABC, Generic[Row]):
    """Multiplies row vectors by one matrix P. Each back end holds a vector as its own `Row`."""

    def __init__(self, matrix: SparseMatrix) -> None:
        self.matrix, self.nodes = matrix, matrix.nodes

    @abstractmethod
    def vector(self, exact: Vector) -> Row:
        """Return an exact vector in this arithmetic."""

    @abstractmethod
    def step(self, vector: Row) -> Row:
        """Return vector·P."""

    def after(self, vector: Row, steps: int) -> Row:
        """Return vector·Pⁿ."""
        for _ in tracked(range(steps), "Stepping", steps):
            vector = self.step(vector)
        return vector

    def iterates(self, start: Vector) -> Iterator[Row]:
        """Yield a, a·P, a·P² and so on, for an exact a."""
        vector = self.vector(start)
        for _ in tracked(count(), "Stepping"):
            yield vector
            vector = self.step(vector)


class SupportStepper(Stepper[Mask]):
    """Follows which entries are positive. Rounded numbers can't tell, as they may underflow."""

    def __init__(self, matrix: SparseMatrix) -> None:
        super().__init__(matrix)
        pattern = np.ones(len(matrix.entries), np.float32)
        self._times = SparseProduct(matrix.transposed().graph, pattern)

    def vector(self, exact: Vector) -> Mask:
        """Return which entries of a vector aren't 0."""
        return NodeSet.of(node for node, x in exact.items() if x).holds(self.nodes.indices)

    def step(self, vector: Mask) -> Mask:
        """Return the nodes that are one transition from these."""
        return self._times(vector.astype(np.float32)) > 0

    def after(self, vector: Mask, steps: int, most_taken: float = math.inf) -> Mask:
        """Return the nodes that are exactly n transitions from these.

        The sets become periodic. Brent's cycle detection finds the period, and whole periods are
        skipped. It is refused if over `most_taken` steps must still be taken.
        """
        taken, marked, marked_at = 0, vector, 0
        while taken < steps:
            if taken > most_taken:
                raise in_force().refusal("steps", TOO_MANY_STEPS)
            vector, taken = self.step(vector), taken + 1
            if np.array_equal(vector, marked):
                steps = taken + (steps - taken) % (taken - marked_at)
            elif taken.bit_count() == 1:
                marked, marked_at = vector, taken
        return vector


class FixedStepper(Stepper[Objects]):
    """Steps a distribution as Python's integers, in units of 2 to the −`bits`.

    Every rounding is downward. So each entry is a lower bound, and the probability that is missing
    from their total bounds the error of any sum of entries.
    """

    def __init__(self, matrix: SparseMatrix, bits: int) -> None:
        super().__init__(matrix)
        self.bits = bits
        self._squares: list[fmpz_mat] = []
        dense_cost = len(matrix) ** 2 // _DENSE_GAIN + _DENSE_OVERHEAD
        self._is_dense = bits <= _MOST_DENSE_BITS and dense_cost < len(matrix.entries)
        # In products of Python's integers.
        self.step_cost = dense_cost if self._is_dense else len(matrix.entries)

    def vector(self, exact: Vector) -> Objects:
        """Return a vector of rationals, rounded down."""
        return Entries.of(exact, self.nodes).fixed(len(self.nodes), self.bits).values

    def step(self, vector: Objects) -> Objects:
        """Return vector·P, rounded down."""
        return self.leap(vector, 0) if self._is_dense else self._columns.rounded_down(vector)

    def by_squaring(self, vector: Objects, steps: int) -> Objects:
        """Return vector·Pⁿ by dense binary powering, with only one square in memory."""
        square = self._dense()
        for k in tracked(range(steps.bit_length()), "Stepping", steps.bit_length()):
            if k:
                square = fixed_product(square, square, self.bits)
            if steps >> k & 1:
                vector = fixed_times(vector, square, self.bits)
        return vector

    def leap(self, vector: Objects, k: int) -> Objects:
        """Return the vector after 2ᵏ steps. The squares are kept, as a search needs them again."""
        squares = self._squares = self._squares or [self._dense()]
        while len(squares) <= k:
            squares.append(fixed_product(squares[-1], squares[-1], self.bits))
        return fixed_times(vector, squares[k], self.bits)

    @cached_property
    def _columns(self) -> IntegerRows:
        return IntegerRows(self.matrix.transposed())

    def _dense(self) -> fmpz_mat:
        return fixed_rows(self.matrix.values(), self.nodes, self.bits)


def fixed_rows(rows: Iterable[Vector], nodes: NodeSet, bits: int) -> fmpz_mat:
    """Return some rows of probabilities in units of 2 to the −`bits`, rounded down."""
    return fmpz_mat([[floor(x[j] * 2**bits) if j in x else 0 for j in nodes] for x in rows])


def fixed_product(first: fmpz_mat, second: fmpz_mat, bits: int) -> fmpz_mat:
    """Return the product of two such matrices, rounded down."""
    return fmpz_mat(first.nrows(), second.ncols(), [x >> bits for x in (first * second).entries()])


def fixed_times(vector: Objects, matrix: fmpz_mat, bits: int) -> Objects:
    """Return a row vector times such a matrix, rounded down."""
    return np.array([int(x) >> bits for x in (fmpz_mat([[*vector]]) * matrix).entries()], object)


class SparseProduct(Generic[Element]):
    """Multiplies a row vector by the matrix that has these `entries`, in compressed `columns`.

    An array with a row for each node is taken as several such vectors.
    """

    def __init__(self, columns: Digraph, entries: NDArray[Element]) -> None:
        self.columns, self.entries = columns, entries
        self._sources = columns.targets.astype(np.intp)
        self._entered = sizes(columns.starts).nonzero()[0]
        self._work = 0

    def __call__(self, vector: NDArray[Element]) -> NDArray[Element]:
        """Return the product: by numpy, until the work so far justifies importing scipy."""
        entries, starts = self.entries, self.columns.starts
        self._work += len(entries)
        terms = len(entries) * math.prod(vector.shape[1:])
        if max(self._work, terms) < _SCIPY_FROM or entries.dtype == object:
            product = np.zeros(vector.shape, entries.dtype)
            flow = np.multiply(vector[self._sources].T, entries).T
            product[self._entered] = np.add.reduceat(flow, starts[self._entered])
            return product
        return np.asarray(self._in_scipy @ vector)

    @cached_property
    def _in_scipy(self) -> "csr_array":
        from scipy.sparse import csr_array

        arrays = self.entries, self._sources, self.columns.starts
        return csr_array(arrays, (len(self.columns),) * 2)
