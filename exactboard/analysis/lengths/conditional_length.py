"""The length of play on condition that it finishes.

It is the plain length over the chance of finishing. The conditioned chain would give the same,
but its entries are long fractions, which are slow to solve and to step.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import sympy

from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.exact.linear.sparse import dot, restricted
from exactboard.exact.numbers.scalars import ONE, Ratio, Scalar
from exactboard.exact.phase_type.moments import moments
from exactboard.exact.series.float_powers import as_float


class ConditionalLength(Length):
    """The steps until a walk finishes, given that it does."""

    def __init__(self, plain: AbsorptionTime) -> None:
        self._plain = plain
        self._known: list[Scalar] = [ONE]

    @cached_property
    def _chance(self) -> Any:
        return self._plain._ends

    @property
    def _symbols(self) -> Collection[str]:
        return self._plain._symbols

    @property
    def _certain(self) -> bool:
        return True

    @property
    def _ends(self) -> Scalar:
        return ONE

    @property
    def _first_finish(self) -> sympy.Expr:
        return self._plain._first_finish

    @property
    def _last_finish(self) -> sympy.Expr:
        return self._plain._last_finish

    def _raw(self, order: int) -> Sequence[Scalar]:
        if order >= len(self._known):
            walk, live = self._plain._walk, self._plain._live
            finished = dict.fromkeys(walk.finished, ONE)
            exits = {node: x for node in live if (x := dot(walk.rows[node], finished))}
            found = moments(
                restricted(walk.rows, live), walk.start, walk.step_boundaries, order, exits
            )
            self._known = [ONE, *(each / self._chance for each in found[1:])]
        return self._known

    def _at_most(self, steps: int) -> Any:
        return self._plain._at_most(steps) / self._chance

    def _quantile(self, level: Ratio) -> int:
        return self._plain._quantile(level * self._chance)

    def _mode(self) -> int:
        return self._plain._mode()

    def _cumulative_series(self, variable: sympy.Symbol) -> Any:
        return self._plain._cumulative_series(variable) / self._chance

    def _bounds(self) -> Iterator[tuple[float, float]]:
        """Yield quick, proved bounds on `at_most` for 0, 1, 2, ... steps."""
        chance = as_float(self._chance)
        for lower, upper in self._plain._bounds():
            # The margin covers the rounding of the chance and of the division.
            yield (lower / chance - 1e-15, upper / chance + 1e-15) if chance > 1e-200 else (0, 1)
