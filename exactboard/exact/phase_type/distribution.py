"""The distribution of the steps until a chain enters one absorbing node."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from exactboard.exact.linear.sparse import Matrix, Vector, restricted, transposed
from exactboard.exact.numbers.scalars import ZERO, Scalar
from exactboard.exact.series.float_powers import FloatPowers
from exactboard.exact.series.powers import Powers
from exactboard.limits import in_force

# After this many steps, the nodes that are close to the end have had their say.
_SETTLING = 2000


class PhaseType:
    """A wait for the node `done`. Every node can reach it, except the absorbing node `stuck`."""

    def __init__(self, matrix: Matrix, start: Vector, done: int, stuck: int) -> None:
        self.matrix, self.start = matrix, start
        self.done, self.stuck = done, stuck
        self._known: dict[int, Scalar] = {-1: ZERO}

    @cached_property
    def powers(self) -> Powers:
        """The exact distributions over the nodes."""
        return Powers(self.matrix, self.start)

    @property
    def live(self) -> set[int]:
        """The nodes where the wait goes on and can still end."""
        return self.matrix.keys() - {self.done, self.stuck}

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

    @cached_property
    def backward(self) -> tuple[Matrix, Vector]:
        """The matrix that takes wⱼ to the next w, and w₁.

        Here wⱼ holds each node's chance of waiting just j steps. Each later w is an average of its
        entries and 0, so its largest entry never rises.
        """
        live, rows = self.live, self.matrix
        first = {node: rows[node][self.done] for node in live if self.done in rows[node]}
        return transposed(restricted(rows, live)), first

    @cached_property
    def most_within_limit(self) -> float:
        """A quick, proved bound on `at_most` at the limit on steps, which can spare a search."""
        matrix, first = self.backward
        floats = FloatPowers(matrix)
        chances = next(islice(floats.onward(first), _SETTLING, None))
        _, later = floats.bounds(float(chances.max(initial=0)), _SETTLING)
        *_, (_, early) = islice(self.bounds(), _SETTLING + 1)
        return 2 * (early + later * min(in_force().steps, 10**300))

    def bounds(self) -> Iterator[tuple[float, float]]:
        """Yield proved bounds on `at_most(n)` for n = 0, 1, 2 and so on."""
        floats = FloatPowers(self.matrix)
        done = floats.place[self.done]
        for steps, vector in enumerate(floats.onward(self.start)):
            yield floats.bounds(float(vector[done]), steps)
