"""Large sparse systems, solved digit by digit: floating point guesses, and integers correct.

Scaled to whole numbers, I − Q is an M-matrix A, which is factored once in floating point. Each
round multiplies the residual r by 2ᵏ, guesses x ≈ A⁻¹r, and takes Ax from r exactly. However poor
the guesses, the digits x add up to the solution but for A⁻¹r, and two bounds make that a proof:

- A vector v > 0 with Av ≥ 1, checked exactly, bounds A⁻¹.
- The product of an M-matrix's diagonal bounds its determinant, and so every denominator.

Anything that might overflow is bounded first, and `UnfitError` hands over to another solver.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat, tee
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import splu

from exactboard.exact.linear.sparse import SolverNotApplicableError, Vector, is_numeric

Whole = NDArray[np.int64]
# A digit of each entry, and a bound on all that follows, in units of that digit.
Digit = tuple[Whole, int]

_ROOM = 1 << 62
_LARGEST_ENTRY = 1 << 30
_FEWEST_BITS, _BOLDNESS = 6, 5


class Lifter:
    """I − Q as an integer matrix with its floating-point factors. `left` solves its transpose.

    Row i of I − Q is multiplied by `scales[i]`.
    """

    def __init__(self, matrix: Any, *, left: bool) -> None:
        self.place = place = {node: index for index, node in enumerate(matrix)}
        self.left, size = left, len(place)
        columns, values, starts, scales = list[int](), list[int](), [0], []
        for index, row in enumerate(matrix.values()):
            bottoms = [int(value.q) for value in row.values()]
            scale = math.lcm(*bottoms)
            if scale > _LARGEST_ENTRY:
                raise SolverNotApplicableError
            columns += [index, *map(place.__getitem__, row)]
            values += [
                scale,
                *(-int(x.p) * (scale // q) for x, q in zip(row.values(), bottoms, strict=True)),
            ]
            starts.append(len(values))
            scales.append(scale)
        self.scales = np.array(scales, np.int64)
        places = np.array(columns, np.intc), np.array(starts, np.intc)
        whole = csr_array((np.array(values, np.int64), *places), shape=(size, size))
        whole.sum_duplicates()
        self._matrix = whole.T.tocsr() if left else whole
        self._norm = int(abs(self._matrix).sum(axis=1).max())
        powers = zip(*np.unique(whole.diagonal(), return_counts=True), strict=True)
        self.height: int = math.prod(int(entry) ** int(count) for entry, count in powers)
        try:
            # An M-matrix needs no pivoting, so the order can serve sparsity alone. SuperLU
            # solves sooner with the transpose of what it factored.
            self._factors = splu(
                self._matrix.astype(float).T,
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0,
                options={"SymmetricMode": True},
            )
        except RuntimeError:
            raise SolverNotApplicableError from None
        self._inverse = self._inverse_bound()

    def whole(self, vector: Vector, *, scaled: bool) -> tuple[Whole, int]:
        """Return a vector of rationals as whole numbers over one denominator."""
        values: Any = {self.place[node]: x for node, x in vector.items() if node in self.place}
        if not is_numeric(values.values()):
            raise SolverNotApplicableError
        if scaled:
            values = {index: x * int(self.scales[index]) for index, x in values.items()}
        bottom = 1
        for each in {x.q for x in values.values()}:
            if (bottom := math.lcm(bottom, int(each))) > _LARGEST_ENTRY:
                raise SolverNotApplicableError
        tops = [int(x * bottom) for x in values.values()]
        if sum(map(abs, tops)) > _LARGEST_ENTRY:
            raise SolverNotApplicableError
        result = np.zeros(len(self.place), np.int64)
        result[list(values)] = tops
        return result, bottom

    def paces(self, feed: int = 0) -> list[int]:
        """Return the bits for a round to try, if the right side adds up to `feed` times 2ᵏ.

        The last is safe in the worst case, which is rare, so a bolder one comes first.
        """
        guess = self._inverse * (2 * self._norm + feed)
        bits = min(52, 61 - self._norm.bit_length()) - guess.bit_length()
        if bits < _FEWEST_BITS:
            raise SolverNotApplicableError
        return [bits + _BOLDNESS, bits]

    def digits(self, side: Iterator[Digit], bits: int) -> Iterator[Digit]:
        """Yield the solution's digits in base 2ᵏ, whole part first, given the right side's."""
        residual, largest = np.zeros(len(self.place), np.int64), 0
        for term, unknown in side:
            if largest << bits >= _ROOM >> 1:
                raise SolverNotApplicableError
            residual <<= bits
            residual += term
            digit = self._guess(residual)
            residual -= self._matrix @ digit
            largest = _largest(residual)
            yield digit, self._inverse * (largest + unknown)

    def solves(self, tops: Sequence[int], bottom: int, side: Whole) -> bool:
        """Say whether these numerators over one denominator are the solution, in Python's ints."""
        matrix = self._matrix
        products = matrix.data.astype(object) * np.array(tops, object)[matrix.indices]
        # No row is empty, as each has its diagonal.
        sums = np.add.reduceat(products, matrix.indptr[:-1])
        return bool((sums == side.astype(object) * bottom).all())

    def _guess(self, residual: Whole) -> Whole:
        guess = self._factors.solve(residual.astype(float), "T")
        # Not-a-number fails this comparison too.
        if not max(guess.max(), -guess.min()) < _ROOM // self._norm - 1024:
            raise SolverNotApplicableError
        return np.rint(guess, out=guess).astype(np.int64)  # type: ignore[no-any-return]

    def _inverse_bound(self) -> int:
        """Return a whole number that no row of A⁻¹ sums to more than."""
        witness = self._guess(np.full(len(self.place), 16 * self._norm, np.int64))
        least = int((self._matrix @ witness).min())
        if least < 1 or witness.min() < 1:
            raise SolverNotApplicableError
        return int(witness.max()) // least + 1


def constant(side: Whole) -> Iterator[Digit]:
    """Return the digits of a vector of whole numbers."""
    return chain([(side, 0)], repeat((np.zeros_like(side), 0)))


def moment_digits(
    lifter: Lifter, counted: Whole, weights: Sequence[Sequence[int]], exits: Whole | None, bits: int
) -> list[Iterator[Digit]]:
    """Return the digits of m₁, m₂, ..., where A mₖ = counted · Σ weights[k][j] mⱼ.

    m₀ solves A m₀ = exits, or else is 1. Each is fed by the earlier ones as their digits come,
    so that none is ever stored.
    """
    first = constant(np.ones_like(counted))
    if exits is not None:
        first = _carried(lifter.digits(constant(exits), bits), bits)
    feeds = [list(tee(first, len(weights)))]
    streams: list[Iterator[Digit]] = []
    for row in weights:
        side = _combined([feed.pop() for feed in feeds], row, counted)
        own, *copies = tee(_carried(lifter.digits(side, bits), bits), len(weights) - len(streams))
        streams.append(own)
        feeds.append(copies)
    return streams


def _combined(
    feeds: Sequence[Iterator[Digit]], weights: Sequence[int], factor: Whole
) -> Iterator[Digit]:
    most = _largest(factor)
    for digits in zip(*feeds, strict=True):
        pairs = list(zip(weights, digits, strict=True))
        if most * sum(abs(weight) * _largest(digit) for weight, (digit, _) in pairs) >= _ROOM >> 1:
            raise SolverNotApplicableError
        term = factor * sum(weight * digit for weight, (digit, _) in pairs)
        yield term, most * sum(abs(weight) * unknown for weight, (_, unknown) in pairs)


def _carried(digits: Iterator[Digit], bits: int) -> Iterator[Digit]:
    """Carry each digit's excess over 2ᵏ into the one before, so that it is small enough to feed."""
    held, _ = next(digits)
    for digit, unknown in digits:
        carry = (digit + (1 << bits - 1)) >> bits
        yield held + carry, (unknown >> bits) + 2
        held = digit - (carry << bits)


def _largest(vector: Whole) -> int:
    return max(int(vector.max()), -int(vector.min()))
