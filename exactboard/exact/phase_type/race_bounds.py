"""Proved bounds for a race: add up the first rounds, and bound the tail.

Every probability is a sum of products of the players' own, with no subtraction, so it has a small
relative error however tiny it is. Floats are tried first, and then balls of more and more bits.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq
from numpy.typing import NDArray

from exactboard.exact.numbers.bounds import Bounds
from exactboard.exact.numbers.scalars import ONE
from exactboard.exact.phase_type.distribution import PhaseType
from exactboard.exact.phase_type.scan import Scan
from exactboard.exact.phase_type.squaring import affordable_bits, by_squaring
from exactboard.exact.series.float_powers import FLOAT_TYPES, FloatPowers, as_float
from exactboard.limits import in_force
from exactboard.progress import tracked

# After this many rounds, check whether the race can end within the limit on steps at all.
_MANY_ROUNDS = 5000
# The precision of the balls that hold results from floats.
_BITS = 128
_TOO_LONG = "The race goes on too long to add up"

Scans = Sequence[Scan]


class _Rounds(NamedTuple):
    """Consecutive rounds up to `last`.

    `wins[seat]` has the probability that the seat wins in each, and `later[seat]` is at least the
    probability that it wins after them.
    """

    last: int
    wins: list[NDArray[Any]]
    later: list[Any]
    powers: FloatPowers
    roundings: int

    def ball(self, value: Any) -> Any:
        """Enclose a weighted sum of these probabilities, whose weights are at most 1."""
        return self.powers.ball(value, self.roundings)

    def lengths(self, stride: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the lengths in these rounds, at `stride` a round, and their probabilities."""
        turns = np.stack(self.wins, axis=1)
        pmf = turns.ravel() if stride > 1 and self.last else turns.sum(axis=1)
        return np.arange(1 - len(pmf), 1) + self.last * stride, pmf


class BoundedRace:
    """Bounds for a race. Its length counts `stride` for each round: 1, or the number of seats."""

    def __init__(self, players: Sequence[PhaseType]) -> None:
        self.players = players
        self._balls: dict[int, Scans] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # Flint's balls don't pickle.
        return BoundedRace, (self.players,)

    def win_probability(self, seat: int, digits: int) -> Bounds:
        """Enclose the probability that a seat wins, to so many significant digits."""
        return self._enclosed([seat], 0, 1, digits)

    def moment(self, order: int, stride: int, digits: int) -> Bounds:
        """Enclose a moment of the length, to so many significant digits. Somebody must win."""
        return self._enclosed(range(len(self.players)), order, stride, digits)

    def quantile(self, level: fmpq, stride: int) -> tuple[int, bool]:
        """Return a lower bound on a quantile that is reached, and whether it is the quantile."""
        least, bits = 0, _BITS + min(level.height_bits(), 4096)
        with ctx.workprec(bits):
            for dtype in FLOAT_TYPES:
                least, proved = self._quantile(self._floats(dtype), level, stride)
                if proved:
                    return least, True
            return self._quantile(self._in_balls(bits, least // stride), level, stride)

    def candidate_modes(self, stride: int) -> list[int]:
        """Return the lengths that the bounds can't rule out as the mode."""
        with ctx.workprec(_BITS):
            for dtype in FLOAT_TYPES:
                candidates, rounds = self._candidate_modes(self._floats(dtype), stride)
                if len(candidates) == 1:
                    return candidates
            return self._candidate_modes(self._in_balls(_BITS, rounds), stride)[0]

    @cached_property
    def halving_rounds(self) -> int:
        """A number of rounds in which one player finishes with probability ≥ 1/2 from any state."""
        finisher = next(each for each in self.players if each.is_finite)
        floats = FloatPowers(finisher.backward[0])
        survival = islice(floats.iterates(dict.fromkeys(finisher.transient, ONE)), in_force().steps)
        for steps, probabilities in enumerate(survival):
            if floats.bounds(float(probabilities.max(initial=0)), steps)[1] <= 0.5:
                return steps + 1
            if steps == _MANY_ROUNDS and finisher.cdf_bound_at_step_limit < 0.5:
                break
        raise in_force().refusal("steps", _TOO_LONG)

    def _floats(self, dtype: Any) -> Scans:
        return [each.float_scan(dtype) for each in self.players]

    def _in_balls(self, bits: int, horizon: int) -> Scans:
        if bits not in self._balls:
            scans = {each: each.ball_scan(horizon) for each in dict.fromkeys(self.players)}
            self._balls = {bits: [scans[each] for each in self.players]}
        return self._balls[bits]

    def _rounds(self, scans: Scans, level: float = 0.5) -> Iterator[_Rounds]:
        """Yield all the rounds. Raise early if P(a winner) can't reach `level` within the limit."""
        has_winner = any(each.is_finite for each in self.players)
        for blocks in tracked(zip(*scans, strict=True), "Adding up the rounds"):
            last, size = blocks[0].last, len(blocks[0].pmf)
            # P(T > n), from the round before these to the last.
            survivals = [np.append(x.pmf, x.survival)[::-1].cumsum()[::-1] for x in blocks]
            wins, later = [], []
            with np.errstate(under="ignore"):
                for seat, block in enumerate(blocks):
                    ahead, behind = survivals[:seat], survivals[seat + 1 :]
                    factors = [x[1:] for x in ahead] + [x[:-1] for x in behind]
                    wins.append(math.prod(factors, start=block.pmf))
                    later.append(math.prod((x[-1] for x in ahead + behind), start=block.transient))
            # The second term is for these sums and products, and for the callers' sums and weights.
            roundings = sum(x.powers.roundings(last) + 2 * size + 50 for x in scans)
            yield _Rounds(last, wins, later, scans[0].powers, roundings)
            if last >= in_force().steps or (
                has_winner
                and last > 2 * _MANY_ROUNDS
                and sum(x.cdf_bound_at_step_limit for x in self.players) < level
            ):
                break
        raise in_force().refusal("steps", _TOO_LONG)

    def _enclosed(self, seats: Sequence[int], order: int, stride: int, digits: int) -> Bounds:
        tolerance, rounds = fmpq(1, 10**digits), 0
        # Doubles are always tried, as they tell how many rounds the balls will need.
        floats = FLOAT_TYPES[: 1 if digits > 15 else None]
        for attempt in count(-len(floats)):
            bits = _BITS if attempt < 0 else 64 * (digits // 19 + 2) << attempt
            with ctx.workprec(bits):
                horizon = rounds * max(digits, 10) // 10
                scans = (
                    self._floats(floats[attempt]) if attempt < 0 else self._in_balls(bits, horizon)
                )
                total, rounds = self._summed(scans, seats, order, stride, tolerance)
                lower, upper = total.lower().fmpq(), total.upper().fmpq()
            if upper - lower <= lower * tolerance:
                break
        return lower, upper

    def _summed(
        self, scans: Scans, seats: Sequence[int], order: int, stride: int, tolerance: fmpq
    ) -> tuple[Any, int]:
        """Enclose E[lengthᵏ; one of the seats wins] as closely as the scans allow, or as needed."""
        total = arb(0)
        for rounds in self._rounds(scans):
            longest = max(rounds.last * stride, 1)
            for seat in seats:
                terms = rounds.wins[seat]
                earlier = np.arange(rounds.last - len(terms), rounds.last)
                lengths = (earlier * stride + min(seat + 1, stride)).clip(0).astype(terms.dtype)
                with np.errstate(under="ignore"):
                    for _ in range(order):
                        terms = terms * lengths / rounds.powers.number(fmpq(longest))
                total += rounds.ball(terms.sum()) * longest**order
            tail = rounds.ball(sum(rounds.later[seat] for seat in seats))
            if order:
                # What is left halves in every h rounds, and Σ (i + 1)ᵏ / 2ⁱ ≤ 4·k!·2ᵏ.
                reach = stride * (rounds.last + self.halving_rounds)
                tail *= 4 * math.factorial(order) * (2 * reach) ** order
            if not tail > 0 or tail < total * tolerance / 2 or tail < total.rad():
                break
        return total.union(total + tail), rounds.last

    def _quantile(self, scans: Scans, level: fmpq, stride: int) -> tuple[int, bool]:
        total, squared = arb(0), False
        for rounds in self._rounds(scans, as_float(level)):
            lengths, pmf = rounds.lengths(stride)
            sums = pmf.cumsum()
            if not total + rounds.ball(sums[-1]) < level:
                for length, each in zip(lengths.tolist(), sums, strict=True):
                    if not (cdf := total + rounds.ball(each)) < level:
                        return length, cdf >= level
            total += rounds.ball(sums[-1])
            if rounds.last >= min(_MANY_ROUNDS, in_force().steps) and not squared:
                squared = True
                for bits in affordable_bits(self.players):
                    guess, proved = by_squaring(self.players, level, bits, in_turn=stride > 1)
                    if proved:
                        return guess, True
        raise AssertionError

    def _candidate_modes(self, scans: Scans, stride: int) -> tuple[list[int], int]:
        """Return the candidates, or none after an underflow, and the rounds that it took."""
        best, candidates = arb(0), {}
        for rounds in self._rounds(scans):
            lengths, pmf = rounds.lengths(stride)
            if not rounds.ball(pmf.sum()) < best:
                for length, each in zip(lengths.tolist(), map(rounds.ball, pmf), strict=True):
                    if not each < best:
                        candidates[length], best = each, max(best, each.lower())
            later = rounds.ball(sum(rounds.later))
            if later < best or not later > 0:
                break
        found = [length for length, each in candidates.items() if not each < best]
        return found if later < best else [], rounds.last
