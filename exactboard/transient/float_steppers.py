"""Steppers whose error is relative, so that it stays small beside however tiny a probability.

Floats are quick. Nothing here subtracts, so each rounding changes a result by a known small factor,
and counting the roundings bounds the error. Balls are slower, but have any precision and range.
"""

from abc import abstractmethod
from functools import cached_property, reduce
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.typing import NDArray

from exactboard.linalg.arrays import Mask, sizes
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector
from exactboard.numbers.scalars import Scalar, as_float, as_ratio, ball_around
from exactboard.progress import tracked
from exactboard.transient.steppers import SparseProduct, Stepper, SupportStepper

FloatType: TypeAlias = type[np.float64] | type[np.longdouble]
# A vector of floats of either type, or of balls.
RoundedVector: TypeAlias = NDArray[Any]

# The long double serves only where it is an IEEE format, and wider than the double.
FLOAT_TYPES: tuple[FloatType, ...] = (
    (np.float64, np.longdouble) if np.finfo(np.longdouble).nmant in (63, 112) else (np.float64,)
)
# As measured, a term of a sparse product of balls costs this many terms of a dense one.
_SPARSE_COST = 40


class RoundedStepper(Stepper[RoundedVector]):
    """What floats and balls share, so that one proof can be run in either.

    The matrix's rows, or else its columns, sum to 1 at most.
    """

    def __init__(self, matrix: SparseMatrix, dtype: FloatType | type[object]) -> None:
        super().__init__(matrix)
        self.dtype = dtype
        columns = matrix.transposed()
        self._times = SparseProduct(columns.graph, columns.entries.array(self.number, dtype))
        # A node with no row carries no error into the next step, so `roundings` counts it once.
        in_degrees = sizes(columns.graph.starts)
        self._max_in_degree = int(in_degrees[columns.graph.targets].max(initial=0))

    @property
    @abstractmethod
    def bits(self) -> int:
        """The precision."""

    @abstractmethod
    def number(self, exact: Scalar) -> Any:
        """Return a rational in this arithmetic."""

    @abstractmethod
    def ball(self, value: Any, roundings: int) -> arb:
        """Enclose the true value of a sum of products of probabilities."""

    @abstractmethod
    def factors(
        self, before: RoundedVector, after: RoundedVector, steps: int
    ) -> tuple[tuple[Any, Any], Mask]:
        """Bound the ratios afterᵢ/beforeᵢ across some steps, and say which entries are counted."""

    @abstractmethod
    def resolution(self, steps: int) -> arb:
        """Return about how narrow this precision lets `factors` be, for a ratio near 1."""

    @cached_property
    def supports(self) -> SupportStepper:
        """The stepper that tells which entries are truly positive."""
        return SupportStepper(self.matrix)

    def position(self, node: int) -> int:
        """Return a node's index in the vectors."""
        return int(self.nodes.indices.searchsorted(node))

    def vector(self, exact: Vector) -> RoundedVector:
        """Return a vector of rationals, rounded."""
        entries = [self.number(exact[x]) if x in exact else 0 for x in self.nodes]
        return np.array(entries, self.dtype)

    def step(self, vector: RoundedVector) -> RoundedVector:
        """Return vector·P, rounded."""
        with np.errstate(under="ignore"):
            return self._times(vector)

    def advance(
        self, vector: RoundedVector, position: int, steps: int
    ) -> tuple[RoundedVector, RoundedVector]:
        """Return one entry of the vector after each of some steps, and the last vector."""
        entries = np.empty(steps, self.dtype)
        with np.errstate(under="ignore"):
            for step in range(steps):
                vector = self._times(vector)
                entries[step] = vector[position]
        return entries, vector

    def roundings(self, steps: int) -> int:
        """Bound the roundings in a weighted sum of entries of a·Pⁿ, over n up to `steps`."""
        return (steps + 2) * (self._max_in_degree + 3) + 2 * len(self.nodes)


class FloatStepper(RoundedStepper):
    """Steps in floating point. Only what `bounds` or `ball` proves may reach an answer."""

    def __init__(self, matrix: SparseMatrix, dtype: FloatType = np.float64) -> None:
        self._format = np.finfo(dtype)
        super().__init__(matrix, dtype)

    @property
    def bits(self) -> int:
        """The bits of the significand."""
        return int(self._format.nmant)

    def number(self, exact: Scalar) -> Any:
        """Return a rational as a float."""
        if self.dtype is np.float64:
            return as_float(exact)
        ratio = as_ratio(exact)
        shift = 128 + ratio.q.bit_length() - ratio.p.bit_length()
        with np.errstate(under="ignore"):
            return np.ldexp(np.longdouble(str((ratio.p << shift) // ratio.q)), -shift)

    def bounds(self, value: Any, steps: int) -> tuple[Any, Any]:
        """Enclose the true value of a weighted sum of entries of a·Pⁿ, or of each in an array."""
        error = self._error(value, self.roundings(steps))
        return value - error, value + error

    def ball(self, value: Any, roundings: int) -> arb:
        """Enclose the true value of a sum of products of probabilities."""
        return arb(as_ball(value), as_ball(self._error(value, roundings)))

    def factors(
        self, before: RoundedVector, after: RoundedVector, steps: int
    ) -> tuple[tuple[Any, Any], Mask]:
        """Bound the ratios of the entries that are clear of underflow, and say which those are.

        The bounds take `before` as exact, as its error is counted in whatever they multiply.
        """
        kind = self._format
        counted = np.maximum(before, after) > kind.smallest_normal * 1e60
        if not counted.any():
            return (0.0, 0.0), counted
        with np.errstate(all="ignore"):
            ratios = after[counted] / before[counted]
            lower, upper = self.bounds(ratios.min(), steps)[0], self.bounds(ratios.max(), steps)[1]
        # The margin covers underflow in `after`.
        return (lower - kind.eps, upper + kind.eps), counted

    def resolution(self, steps: int) -> arb:
        """Return the error bound of a ratio near 1, with room to spare."""
        return arb(float(self._error(2, self.roundings(steps))))

    def _error(self, value: Any, roundings: int) -> Any:
        # Four times the unit roundoff covers second-order terms, this arithmetic, and the rounding
        # of what is compared. The last term covers underflow in any feasible number of operations.
        kind = self._format
        with np.errstate(under="ignore"):
            return value * (2 * roundings * kind.eps) + kind.smallest_normal * 1e28


class BallStepper(RoundedStepper):
    """Steps in ball arithmetic, at flint's working precision.

    `horizon` is about how many steps will be taken. If they are many, each call of `advance` is one
    product with a dense power of P.
    """

    def __init__(self, matrix: SparseMatrix, horizon: int) -> None:
        super().__init__(matrix, object)
        self._horizon, self._taken = horizon, 0
        self.step_cost = _SPARSE_COST * len(matrix.entries)
        self._strides: dict[tuple[int, int], tuple[arb_mat, arb_mat]] = {}

    @property
    def bits(self) -> int:
        """Flint's working precision."""
        return int(ctx.prec)

    def number(self, exact: Scalar) -> arb:
        """Return a number as a ball."""
        return ball_around(exact, self.bits)

    def ball(self, value: arb, roundings: int) -> arb:
        """Return the value, which carries its own error."""
        return arb(value)

    def factors(
        self, before: RoundedVector, after: RoundedVector, steps: int
    ) -> tuple[tuple[arb, arb], Mask]:
        """Bound the ratios of the entries that aren't 0 at both ends, and say which those are."""
        counted = ~((before == 0) & (after == 0))
        hull = reduce(arb.union, after[counted] / before[counted]) if counted.any() else arb(0)
        return (hull.lower(), hull.upper()), counted

    def resolution(self, steps: int) -> arb:
        """Return the precision, less 30 bits for the growth of the balls."""
        return arb(2) ** (30 - self.bits)

    def advance(
        self, vector: RoundedVector, position: int, steps: int
    ) -> tuple[RoundedVector, RoundedVector]:
        """Return one entry after each step, and the last vector. `steps` is a power of 2."""
        self._taken += steps
        size, horizon = len(vector), max(self._horizon, self._taken)
        dense_cost = steps.bit_length() * size**3 + horizon * (size + size**2 // steps) * 4
        if horizon * self.step_cost < dense_cost:
            return self._stepwise(vector, position, steps)
        if (position, steps) not in self._strides:
            self._strides[position, steps] = self._stride(position, steps)
        column = arb_mat(size, 1, vector.tolist())
        entries, vector = (np.array((x * column).entries()) for x in self._strides[position, steps])
        return entries, vector

    def _stepwise(
        self, vector: RoundedVector, position: int, steps: int
    ) -> tuple[RoundedVector, RoundedVector]:
        return super().advance(vector, position, steps)

    def _stride(self, position: int, steps: int) -> tuple[arb_mat, arb_mat]:
        """Return one row of each of Pᵀ, (Pᵀ)², ..., (Pᵀ)ⁿ, and all of the last, by squaring."""
        size, columns = len(self.nodes), self._times.columns
        power = arb_mat(size, size)
        places = zip(columns.sources.tolist(), columns.targets.tolist(), strict=True)
        for place, probability in zip(places, self._times.entries, strict=True):
            power[place] = probability
        rows = [[power[position, column] for column in range(size)]]
        for _ in tracked(range(steps.bit_length() - 1), "Squaring", steps.bit_length() - 1):
            rows += (arb_mat(rows) * power).tolist()
            power *= power
        return arb_mat(rows), power


def as_ball(number: float | np.longdouble | arb) -> arb:
    """Return a float of any type, or a ball, as flint's ball."""
    if isinstance(number, np.longdouble) and np.isfinite(number):
        numerator, denominator = number.as_integer_ratio()
        return arb(numerator) / denominator
    return number if isinstance(number, arb) else arb(float(number))
