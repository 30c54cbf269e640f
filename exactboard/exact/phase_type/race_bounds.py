"""Proved bounds on a race's sums: add up the first rounds, and bound the tail."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice, pairwise
from typing import Any

from flint import fmpq

from exactboard.exact.numbers.bounds import Bounds, round_outward
from exactboard.exact.numbers.scalars import ONE
from exactboard.exact.phase_type.distribution import PhaseType
from exactboard.exact.series.float_powers import FloatPowers, as_float
from exactboard.limits import in_force
from exactboard.progress import tracked

# A lower and an upper bound in fixed point: integers over a power of 2.
Pair = tuple[int, int]

# Floating point is enough for this many places.
FLOAT_PLACES = 8
# After this many rounds, check whether the race can end within the limit on steps at all.
MANY_ROUNDS = 5000


class BoundedRace:
    """Bounds for a race. `nobody` is the exact probability that no player ever finishes."""

    def __init__(self, players: Sequence[PhaseType], no_winner: Any) -> None:
        self.players, self.no_winner = players, no_winner
        self._sums: dict[tuple[int, int], list[Bounds]] = {}

    def seat_sum(self, seat: int, power: int, places: int) -> Bounds:
        """Enclose the sum over rounds n of nᵖ times P(the seat wins in round n)."""
        if (power, places) not in self._sums:
            self._sums[power, places] = self._summed(power, places)
        return self._sums[power, places][seat]

    def rounds(self, bits: int, *, quick: bool, level: Any = None) -> Iterator[list[Pair]]:
        """Yield bounds on P(no winner yet) before each round 0, 1, ... and after each of its turns.

        Raises early if the probability of a winner can't reach `level` within the limit on steps.
        The default level is half the probability that anybody ever wins.
        """
        needed = as_float((1 - self.no_winner) / 2 if level is None else level)
        streams = {each: _survival(each, bits, quick) for each in dict.fromkeys(self.players)}
        one = 1 << bits, 1 << bits

        def product(first: Pair, second: Pair) -> Pair:
            return first[0] * second[0] >> bits, -(-first[1] * second[1] >> bits)

        before = [one] * len(self.players)
        for done in tracked(range(in_force().steps), "Adding up the rounds"):
            if (
                done == MANY_ROUNDS + 1
                and sum(x.cdf_bound_at_step_limit for x in self.players) < needed
            ):
                break
            latest = {player: next(stream) for player, stream in streams.items()}
            now = [latest[player] for player in self.players]
            moved = accumulate(now, product, initial=one)
            waiting = list(accumulate(reversed(before), product, initial=one))
            yield list(map(product, moved, reversed(waiting)))
            before = now
        raise in_force().refusal("steps", "The race goes on too long to add up")

    def _summed(self, power: int, places: int) -> list[Bounds]:
        bits = 4 * places + 80 + 40 * power
        unit = 1 << bits
        floor, tolerance = int((self.no_winner * unit).floor()), unit // 10**places
        sums = [[0, 0] for _ in self.players]
        for n, survivals in enumerate(self.rounds(bits, quick=places <= FLOAT_PLACES)):
            weight = n**power
            for seat, (before, after) in zip(sums, pairwise(survivals), strict=True):
                seat[0] += weight * max(before[0] - after[1], 0)
                seat[1] += weight * (before[1] - after[0])
            # The survival probability at least halves in every `_spell` rounds, and
            # Σ (i + 1)ᵖ / 2ⁱ ≤ 4·p!·2ᵖ.
            rest = (
                4 * math.factorial(power) * (2 * (n + self.halving_rounds)) ** power if power else 1
            )
            if (survivals[-1][0] - floor) * rest <= tolerance:
                break
        tail = (survivals[-1][1] - floor) * rest
        return [round_outward(fmpq(a, unit), fmpq(b + tail, unit), places + 3) for a, b in sums]

    @cached_property
    def halving_rounds(self) -> int:
        """A number of rounds in which somebody wins with probability ≥ 1/2, from any state."""
        finisher = next(each for each in self.players if each.is_finite)
        floats = FloatPowers(finisher.backward[0])
        survival = islice(floats.iterates(dict.fromkeys(finisher.transient, ONE)), in_force().steps)
        for steps, probabilities in enumerate(survival):
            if floats.bounds(float(probabilities.max(initial=0)), steps)[1] <= 0.5:
                return steps + 1
            if steps == MANY_ROUNDS and finisher.cdf_bound_at_step_limit < 0.5:
                break
        raise in_force().refusal("steps", "The race goes on too long to add up")


def _survival(distribution: PhaseType, bits: int, quick: bool) -> Iterator[Pair]:
    """Yield bounds on the survival function P(T > n), for n = 0, 1, 2 and so on."""
    unit = 1 << bits
    if quick:
        floats = FloatPowers(distribution.matrix)
        unfinished = floats.vector(
            dict.fromkeys(distribution.matrix.keys() - {distribution.target}, ONE)
        )
        for steps, vector in enumerate(floats.iterates(distribution.start)):
            lower, upper = floats.bounds(float(vector @ unfinished), steps)
            yield max(int(math.ldexp(lower, bits)), 0), min(int(math.ldexp(upper, bits)) + 1, unit)

    def fixed(value: Any) -> int:
        return int((value * unit).floor())

    # Rounding down only loses mass, so the absorbed and unabsorbed masses are both lower bounds.
    columns = {
        j: [(i, fixed(x)) for i, x in column.items()]
        for j, column in distribution.matrix.transposed().items()
    }
    mass = {
        node: fixed(distribution.start[node]) if node in distribution.start else 0
        for node in columns
    }
    while True:
        yield sum(mass.values()) - mass[distribution.target], unit - mass[distribution.target]
        mass = {j: sum([mass[i] * x for i, x in column]) >> bits for j, column in columns.items()}
