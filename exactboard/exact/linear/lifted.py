"""Exact values from lifted digits. Only the sum that is asked for is ever put together."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq

from exactboard.exact.linear.lifting import Digit, Lifter, Whole, constant, moment_digits
from exactboard.exact.linear.reconstruction import from_digits, nearest_fraction
from exactboard.exact.linear.small_solutions import short_solution
from exactboard.exact.linear.sparse import (
    LazyVector,
    Matrix,
    SolverNotApplicableError,
    Vector,
    is_narrow,
)
from exactboard.exact.numbers.scalars import ONE, Scalar, total
from exactboard.progress import tracked

# Digits are kept for further questions while they take less memory than this.
_MOST_BYTES = 200_000_000
_HALF = 31


class Lifted(LazyVector):
    """The solution of x = Qx + b, or if `left` of x = xQ + b. `otherwise` solves it another way."""

    def __init__(
        self, matrix: Matrix, side: Vector, otherwise: Callable[[], Vector], *, left: bool
    ) -> None:
        self._given, self._otherwise = (matrix, side, left), otherwise
        self._lifter = Lifter(matrix, left=left)
        self._side, self._under = self._lifter.whole(side, scaled=not left)
        self._paces = self._lifter.paces()
        self._kept: list[Digit] = []
        self._asked, self._denominator = 0, 1

    def __reduce__(self) -> tuple[Any, ...]:
        return _relifted, (*self._given, self._otherwise)

    def __iter__(self) -> Iterator[int]:
        return iter(self._lifter.place)

    def __len__(self) -> int:
        return len(self._lifter.place)

    def __contains__(self, node: object) -> bool:
        return node in self._lifter.place

    def if_short(self) -> Vector | None:
        """Return all the entries, if they are short fractions."""
        found = short_solution(self._lifter, self._side)
        if found is None:
            return None
        scales = self._lifter.scales.tolist() if self._lifter.left else [1] * len(self)
        return {i: x * scale / self._under for i, x, scale in zip(self, found, scales, strict=True)}

    def weighted(self, weights: Vector) -> Scalar:
        """Return the sum of the entries times these weights."""
        weights = {node: weight for node, weight in weights.items() if node in self}
        try:
            factors, over = self._lifter.whole(weights, scaled=self._lifter.left)
        except SolverNotApplicableError:
            # A single entry always fits.
            return total(weight * self[node] for node, weight in weights.items())
        while weights and self._paces:
            try:
                return self._sum(factors, self._paces[0]) / (over * self._under)
            except SolverNotApplicableError:
                self._paces, self._kept = self._paces[1:], []
        return total(weight * self._fallback[node] for node, weight in weights.items())

    @cached_property
    def _fallback(self) -> Vector:
        return self._otherwise()

    def _sum(self, factors: Whole, bits: int) -> fmpq:
        rounds = _rounds(self._lifter.height, bits)
        digits: Iterable[Digit] = self._kept or self._lifter.digits(constant(self._side), bits)
        if not self._kept:
            digits = tracked(islice(digits, rounds), "Solving", rounds)
            # One question needs no digit twice. A second is a sign of many.
            if self._asked and 8 * rounds * len(self) <= _MOST_BYTES:
                digits = self._kept = list(digits)
        self._asked += 1
        (value,) = _values(
            ([each] for each in digits),
            factors,
            bits,
            [self._lifter.height],
            self._denominator,
        )
        self._denominator = max(self._denominator, int(value.q))
        return value


def _relifted(matrix: Matrix, side: Vector, left: bool, otherwise: Callable[[], Vector]) -> Lifted:
    return Lifted(matrix, side, otherwise, left=left)


def lifted_moments(
    matrix: Matrix,
    start: Vector,
    counted: Set[int],
    weights: Sequence[Sequence[int]],
    exits: Vector | None = None,
) -> list[Scalar]:
    """Return start·mₖ for each row of weights, lifting all the systems together."""
    lifter = Lifter(matrix, left=False)
    factors, over = lifter.whole(start, scaled=False)
    sides = lifter.scales * np.array([node in counted for node in matrix])
    if is_narrow(matrix) and short_solution(lifter, sides):
        raise SolverNotApplicableError  # One system at a time then takes only linear time.
    first, under = (None, 1) if exits is None else lifter.whole(exits, scaled=True)
    heights = [lifter.height ** (k + (exits is not None)) for k in range(1, len(weights) + 1)]
    for bits in lifter.paces(int(sides.max()) * sum(map(abs, weights[-1]))):
        streams, rounds = (
            moment_digits(lifter, sides, weights, first, bits),
            _rounds(heights[-1], bits),
        )
        digits = tracked(islice(zip(*streams, strict=True), rounds), "Solving", rounds)
        with suppress(SolverNotApplicableError):
            return [x * (ONE / (over * under)) for x in _values(digits, factors, bits, heights, 1)]
    raise SolverNotApplicableError


def _rounds(height: int, bits: int) -> int:
    """Return enough rounds to tell apart fractions of this height, errors included."""
    return (2 * height.bit_length() + 130) // bits + 2


def _values(
    digits: Iterable[Sequence[Digit]], factors: Whole, bits: int, heights: Sequence[int], hint: int
) -> list[fmpq]:
    """Return the weighted sum of each stream's entries. Its denominator is at most its height."""
    (places,) = factors.nonzero()
    factors, reach = factors[places], int(abs(factors).sum())
    sums, errors = [list[int]() for _ in heights], [0] * len(heights)
    for latest in digits:
        for index, (digit, errors[index]) in enumerate(latest):
            sums[index].append(_product(digit, places, factors))
    values = []
    for terms, error, height in zip(sums, errors, heights, strict=True):
        shift = bits * (len(terms) - 1)
        if (2 * reach * error * height * height).bit_length() >= shift:
            raise SolverNotApplicableError
        values.append(nearest_fraction(from_digits(terms, bits), shift, height, hint))
    return values


def _product(digit: Whole, places: Any, factors: Whole) -> int:
    if len(places) == 1:
        return int(digit[places[0]]) * int(factors[0])
    # In halves, so that neither product overflows.
    chosen = digit[places]
    return (int((chosen >> _HALF) @ factors) << _HALF) + int((chosen & (1 << _HALF) - 1) @ factors)
