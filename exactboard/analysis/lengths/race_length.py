"""How long a race takes, in rounds or in everyone's turns."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from itertools import count
from typing import Any

import sympy

from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.law import Law
from exactboard.errors import LimitError
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import ONE, ZERO, Ratio, Scalar, require_no_symbols
from exactboard.exact.phase_type.race_bounds import BoundedRace
from exactboard.exact.phase_type.race_exact import ExactRace
from exactboard.expressions.enclosure import Enclosure
from exactboard.limits import in_force

# Past this many states, even one player's generating function takes long.
_MOST_STATES = 160
# The digits that an enclosure shows at first: many on small chains, else what floats can prove.
_DIGITS, _FLOAT_DIGITS = 30, 8
_MOST_MOMENT = 20


class Sums:
    """The sums over rounds that all of a race's answers come from: exact, or else enclosed."""

    def __init__(self, players: Sequence[AbsorptionTime]) -> None:
        self.players = players
        self.symbols = {name for player in players for name in player.symbols}
        self.small = all(len(each.chain.under_way) <= _MOST_STATES for each in players)
        self.digits = _DIGITS if self.small else _FLOAT_DIGITS

    @cached_property
    def no_winner(self) -> Any:
        """The chance that nobody ever wins."""
        if any(player.is_finite for player in self.players):
            return ZERO
        return math.prod((1 - player.finite_probability for player in self.players), start=ONE)

    @cached_property
    def bounded(self) -> BoundedRace:
        """What gives the bounds."""
        require_no_symbols(self.symbols, "A race of this size")
        return BoundedRace([player.phase_type for player in self.players])

    def exact(self, factors: int) -> ExactRace | None:
        """Return what gives exact sums, if a product of so many sequences is within reach."""
        race = self._exact
        return race if race and race.digits(factors) <= in_force().race else None

    def win_probability(self, seat: int) -> Any:
        """Return the probability that a seat wins."""
        if exact := self.exact(len(self.players) - 1):
            return exact.sums(0)[seat]
        return Enclosure(partial(self.bounded.win_probability, seat), self.digits)

    @cached_property
    def _exact(self) -> ExactRace | None:
        if not self.small and not all(each.greatest.is_finite for each in self.players):
            return None
        may_never_finish = not all(player.is_finite for player in self.players)
        return ExactRace(
            [player.phase_type for player in self.players], may_never_finish=may_never_finish
        )


class RaceLength(Law):
    """A race's length, where a round counts `stride` steps: 1, or one for each seat."""

    def __init__(self, sums: Sums, stride: int) -> None:
        self._sums, self._stride = sums, stride
        self._players = sums.players

    def _step(self, seat: int, turns: Any) -> Any:
        """Return the length of a race that this seat wins in so many turns of its own."""
        return turns and self._stride * (turns - 1) + min(seat + 1, self._stride)

    @property
    def symbols(self) -> Collection[str]:
        return self._sums.symbols

    @property
    def is_finite(self) -> bool:
        return any(player.is_finite for player in self._players)

    @property
    def finite_probability(self) -> Any:
        return 1 - self._sums.no_winner

    @property
    def least(self) -> sympy.Expr:
        return min(self._step(seat, each.least) for seat, each in enumerate(self._players))

    @property
    def greatest(self) -> sympy.Expr:
        seats = list(enumerate(self._players))
        if self.is_finite:
            return min(self._step(seat, each.greatest) for seat, each in seats if each.is_finite)
        return max(self._step(seat, each.greatest) for seat, each in seats)

    def moments(self, order: int) -> Sequence[Any]:
        if order > _MOST_MOMENT:
            raise LimitError(
                f"A race's moments go up to order {_MOST_MOMENT}. Ask for a lower one."
            )
        return [ONE, *map(self._moment, range(1, order + 1))]

    def _moment(self, order: int) -> Any:
        exact = self._sums.exact(len(self._players) - 1)
        if exact is None:
            source = partial(self._sums.bounded.moment, order, self._stride)
            return Enclosure(source, self._sums.digits)
        value: Any = ZERO
        undecided = ONE
        for seat, player in enumerate(self._players):
            # A win in round n ≥ 1 has length stride·n + offset, and one in round 0 has length 0.
            offset = self._step(seat, 1) - self._stride
            terms = [
                math.comb(order, k) * self._stride**k * offset ** (order - k) * exact.sums(k)[seat]
                for k in range(0 if offset else order, order + 1)
            ]
            value += sum(terms, -(offset**order) * undecided * player.cdf(0))
            undecided *= 1 - player.cdf(0)
        return value

    def cdf(self, steps: int) -> Scalar:
        if steps < 0:
            return ZERO
        rounds, moved = divmod(steps, self._stride)
        # The later seats come first, so that each player's powers are asked for in rising order.
        seats = reversed(list(enumerate(self._players)))
        return 1 - math.prod((1 - x.cdf(rounds + (i < moved)) for i, x in seats), start=ONE)

    def quantile(self, level: Ratio) -> int:
        least, proved = self._sums.bounded.quantile(level, self._stride)
        cdf: Any = self.cdf
        return int(least) if proved else next(n for n in count(least) if cdf(n) >= level)

    def mode(self) -> int:
        candidates = self._sums.bounded.candidate_modes(self._stride)
        return max(candidates, key=self._pmf) if len(candidates) > 1 else int(candidates[0])

    def _pmf(self, steps: int) -> Any:
        before = self.cdf(steps - 1)
        return self.cdf(steps) - before

    def cdf_series(self, variable: sympy.Symbol) -> Scalar:
        exact = self._sums.exact(len(self._players))
        if exact is None:
            raise in_force().refusal("race", "The race's generating function is too long to hold")
        z = RationalFunction.of(variable)
        return 1 / (1 - z) - exact.survival_series(self._stride, variable)
