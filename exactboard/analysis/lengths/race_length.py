"""How long a race takes, in rounds or in everyone's turns."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, count, pairwise
from typing import Any

import sympy

from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.law import Law
from exactboard.errors import LimitError
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import ONE, ZERO, Ratio, Scalar, require_no_symbols
from exactboard.exact.phase_type.race_bounds import FLOAT_PLACES, MANY_ROUNDS, BoundedRace, Pair
from exactboard.exact.phase_type.race_exact import ExactRace
from exactboard.exact.phase_type.squaring import affordable_bits, by_squaring
from exactboard.expressions.enclosure import Enclosure
from exactboard.limits import in_force

# Past this many states, even one player's generating function takes long.
_MOST_STATES = 160
_PLACES = 30
_BITS = 256
_MOST_MOMENT = 20


class Sums:
    """The sums over rounds that all of a race's answers come from: exact, or else enclosed."""

    def __init__(self, players: Sequence[AbsorptionTime]) -> None:
        self.players = players
        self.symbols = {name for player in players for name in player.symbols}
        self.small = all(len(each.chain.under_way) <= _MOST_STATES for each in players)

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
        return BoundedRace([player.phase_type for player in self.players], self.no_winner)

    def exact(self, factors: int) -> ExactRace | None:
        """Return what gives exact sums, if a product of so many sequences is within reach."""
        race = self._exact
        return race if race and race.digits(factors) <= in_force().race else None

    def of(self, seat: int, power: int) -> Any:
        """Return the sum over rounds n of nᵖ times the seat's chance of winning then."""
        if exact := self.exact(len(self.players) - 1):
            return exact.sums(power)[seat]
        places = _PLACES if self.small else FLOAT_PLACES
        return Enclosure(partial(self.bounded.seat_sum, seat, power), places)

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
        value: Any = ZERO
        undecided = ONE
        for seat, player in enumerate(self._players):
            # A win in round n ≥ 1 has length stride·n + offset, and one in round 0 has length 0.
            offset = self._step(seat, 1) - self._stride
            terms = [
                math.comb(order, k)
                * self._stride**k
                * offset ** (order - k)
                * self._sums.of(seat, k)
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

    def _undecided(self, level: Ratio | None = None) -> Iterator[Pair]:
        """Yield bounds on the chance that the race is longer than 0, 1, 2, ... steps."""
        rounds = self._sums.bounded.rounds(_BITS, quick=True, level=level)
        yield next(rounds)[-1]
        for undecided in rounds:
            yield from undecided[-self._stride :]

    def quantile(self, level: Ratio) -> int:
        left, distributions = (1 - level) * 2**_BITS, self._sums.bounded.players
        for steps, (lower, upper) in enumerate(self._undecided(level)):
            if upper <= left:
                return steps
            if lower <= left:
                break
            if steps == MANY_ROUNDS:
                for bits in affordable_bits(distributions):
                    guess, proved = by_squaring(
                        distributions, level, bits, in_turn=self._stride > 1
                    )
                    if proved:
                        return guess
        chance: Any = self.cdf
        return next(n for n in count(steps) if chance(n) >= level)

    def mode(self) -> int:
        never, best, bounds = self._sums.no_winner * 2**_BITS, 0, []
        for before, after in pairwise(chain([(2**_BITS, 2**_BITS)], self._undecided())):
            bounds.append(before[1] - after[0])
            best = max(best, before[0] - after[1])
            if after[1] - never < best:
                break
        candidates = [steps for steps, most in enumerate(bounds) if most >= best]
        return max(candidates, key=self._pmf) if len(candidates) > 1 else candidates[0]

    def _pmf(self, steps: int) -> Any:
        before = self.cdf(steps - 1)
        return self.cdf(steps) - before

    def cdf_series(self, variable: sympy.Symbol) -> Scalar:
        exact = self._sums.exact(len(self._players))
        if exact is None:
            raise in_force().refusal("race", "The race's generating function is too long to hold")
        z = RationalFunction.of(variable)
        return 1 / (1 - z) - exact.survival_series(self._stride, variable)
