"""The distribution of the steps until a chain enters one absorbing node."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from exactboard.exact.floats import FloatPowers
from exactboard.exact.powers import Powers
from exactboard.exact.scalars import ZERO, Scalar
from exactboard.exact.sparse import Matrix, Vector
from exactboard.limits import Limits


class Waiting:
    """A wait for the node `done`. Every node can reach it, except the absorbing node `stuck`."""

    def __init__(
        self, matrix: Matrix, start: Vector, done: int, stuck: int, limits: Limits
    ) -> None:
        self.matrix, self.start, self.limits = matrix, start, limits
        self.done, self.stuck = done, stuck
        self._known: dict[int, Scalar] = {-1: ZERO}

    @cached_property
    def powers(self) -> Powers:
        """The exact distributions over the nodes."""
        return Powers(self.matrix, self.start, self.limits)

    @property
    def is_sure(self) -> bool:
        """Whether the wait is sure to end."""
        rows = (row for node, row in self.matrix.items() if node != self.stuck)
        return not any(self.stuck in row for row in (self.start, *rows))

    def at_most(self, steps: int) -> Scalar:
        """Return the chance that the wait is over within so many steps."""
        steps = max(steps, -1)
        if steps not in self._known:
            self._known[steps] = self.powers.at(steps, [self.done]).get(self.done, ZERO)
        return self._known[steps]

    def exactly(self, steps: int) -> Scalar:
        """Return the chance that the wait is just so many steps."""
        before = self.at_most(steps - 1)
        return self.at_most(steps) - before

    def bounds(self) -> Iterator[tuple[float, float]]:
        """Yield proved bounds on `at_most(n)` for n = 0, 1, 2 and so on, up to the step limit."""
        floats = FloatPowers(self.matrix)
        done = floats.place[self.done]
        for steps, vector in enumerate(islice(floats.onward(self.start), self.limits.steps)):
            yield floats.bounds(float(vector[done]), steps)
