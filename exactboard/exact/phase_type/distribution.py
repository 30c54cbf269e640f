"""The distribution of the steps until a chain enters one absorbing node."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from exactboard.exact.linear.sparse import Matrix, Vector, restricted, transposed
from exactboard.exact.numbers.scalars import ZERO, Scalar
from exactboard.exact.series.float_powers import FloatPowers
from exactboard.exact.series.powers import Powers
from exactboard.limits import in_force

# `most_within_limit` takes this many steps before it extrapolates. By then the large
# probabilities of absorption from nodes near the target have decayed.
_BURN_IN_STEPS = 2000


class PhaseType:
    """The time T until absorption in the node `done`.

    Every node can reach `done`, except the absorbing node `stuck`, where T is infinite.
    """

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
        """The transient nodes."""
        return self.matrix.keys() - {self.done, self.stuck}

    @property
    def is_sure(self) -> bool:
        """Whether T is finite with probability 1."""
        rows = (row for node, row in self.matrix.items() if node != self.stuck)
        return not any(self.stuck in row for row in (self.start, *rows))

    def at_most(self, steps: int) -> Scalar:
        """Return P(T ≤ steps)."""
        steps = max(steps, -1)
        if steps not in self._known:
            self._known[steps] = self.powers.at(steps, [self.done]).get(self.done, ZERO)
        return self._known[steps]

    def exactly(self, steps: int) -> Scalar:
        """Return P(T = steps)."""
        before = self.at_most(steps - 1)
        return self.at_most(steps) - before

    @cached_property
    def backward(self) -> tuple[Matrix, Vector]:
        """The matrix Qᵀ of the backward recurrence wⱼ₊₁ = wⱼ·Qᵀ, and w₁.

        Here wⱼ holds P(T = j) from each transient node. Q is substochastic, so the largest entry
        of wⱼ never increases with j.
        """
        live, rows = self.live, self.matrix
        first = {node: rows[node][self.done] for node in live if self.done in rows[node]}
        return transposed(restricted(rows, live)), first

    @cached_property
    def most_within_limit(self) -> float:
        """A cheap upper bound on P(T ≤ the limit on steps), to rule out a futile search."""
        matrix, first = self.backward
        floats = FloatPowers(matrix)
        probabilities = next(islice(floats.onward(first), _BURN_IN_STEPS, None))
        _, later = floats.bounds(float(probabilities.max(initial=0)), _BURN_IN_STEPS)
        *_, (_, early) = islice(self.bounds(), _BURN_IN_STEPS + 1)
        return 2 * (early + later * min(in_force().steps, 10**300))

    def bounds(self) -> Iterator[tuple[float, float]]:
        """Yield proved bounds on `at_most(n)` for n = 0, 1, 2 and so on."""
        floats = FloatPowers(self.matrix)
        done = floats.place[self.done]
        for steps, vector in enumerate(floats.onward(self.start)):
            yield floats.bounds(float(vector[done]), steps)
