"""The probabilities of a phase-type time T, stepped once in floats or balls and then kept."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from numpy.typing import NDArray

from exactboard.exact.linear.vectors import Vector
from exactboard.exact.series.float_powers import FloatPowers


class Block(NamedTuple):
    """P(T = n) for consecutive n up to `last`, and what is left then.

    `survival` is P(T > last), and `transient` is the part of it that is not yet trapped.
    """

    last: int
    pmf: NDArray[Any]
    survival: Any
    transient: Any


class Scan:
    """The blocks of `size` steps, after one for step 0. In `powers`, the target has no row."""

    def __init__(
        self, powers: FloatPowers, start: Vector, target: int, trap: int, size: int = 128
    ) -> None:
        self.powers, self._size = powers, size
        self._target, self._trap = powers.position(target), powers.position(trap)
        self._vector = powers.vector(start)
        self._blocks = [self._block(0, self._vector[[self._target]], self._vector)]

    def __iter__(self) -> Iterator[Block]:
        for index in count():
            if index == len(self._blocks):
                pmf, vector = self.powers.advance(self._vector, self._target, self._size)
                # One assignment, so that an interrupt can't leave the two out of step.
                self._vector, self._blocks[index:] = vector, [self._block(index, pmf, vector)]
            yield self._blocks[index]

    def _block(self, index: int, pmf: NDArray[Any], vector: NDArray[Any]) -> Block:
        masses = vector.copy()
        masses[[self._target, self._trap]] = 0
        transient = masses.sum()
        return Block(index * self._size, pmf, transient + vector[self._trap], transient)
