"""Proved bounds for a race, where its fractions are too long: add up rounds, and bound the tail.

Each sum is tried in floats, and then in balls of more and more bits.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import TypeAlias, TypeVar

from flint import arb, fmpq

from exactboard.limits import in_force
from exactboard.linalg.arrays import Objects
from exactboard.numbers.balls import ends_of, working_precision
from exactboard.numbers.real import Bounds
from exactboard.numbers.scalars import ONE, as_float
from exactboard.progress import tracked
from exactboard.transient.float_steppers import FLOAT_TYPES, FloatStepper
from exactboard.transient.phase_type import PhaseType, Scan
from exactboard.transient.race_rounds import Rounds
from exactboard.transient.search import first_time
from exactboard.transient.steppers import FixedStepper

# After this many rounds, check whether the race can end within the limit on steps at all.
_MANY_ROUNDS = 5000
# The least precision of balls.
_BITS = 128
# Past this precision, a far quantile that is still not proved is taken to be a tie.
_MAX_QUANTILE_BITS = 8192
# A bound on the work of squaring, as states³ · bits².
_MAX_WORK = 15 * 10**10
_TOO_LONG = "The race goes on too long to add up"

Result = TypeVar("Result")
Scans: TypeAlias = Sequence[Scan]
# What some scans prove, or None if they are not precise enough; and the rounds that were used.
Attempt: TypeAlias = tuple[Result | None, int]


class BoundedRace:
    """Bounds for a race. Its length counts `stride` for each round: 1, or the number of seats."""

    def __init__(self, players: Sequence[PhaseType]) -> None:
        self.players = players
        self._balls: dict[int, Scans] = {}

    def win_probability(self, seat: int, digits: int) -> Bounds:
        """Enclose the probability that a seat wins, to so many significant digits."""
        return self._enclosed([seat], 0, 1, digits)

    def moment(self, order: int, stride: int, digits: int) -> Bounds:
        """Enclose a moment of the length, to so many significant digits. Somebody must win."""
        return self._enclosed(range(len(self.players)), order, stride, digits)

    def quantile(self, level: fmpq, stride: int) -> tuple[int, bool]:
        """Return a lower bound on a quantile that is reached, and whether it is the quantile."""
        return self._refined(partial(self._quantile, level, stride))

    def candidate_modes(self, stride: int) -> list[int]:
        """Return the lengths that the bounds can't rule out as the mode."""
        return self._refined(partial(self._candidate_modes, stride))

    @cached_property
    def halving_rounds(self) -> int:
        """A number of rounds in which one player finishes with probability ≥ 1/2 from any state."""
        finisher = next(each for each in self.players if each.is_finite)
        floats = FloatStepper(finisher.backward[0])
        survival = islice(floats.iterates(dict.fromkeys(finisher.transient, ONE)), in_force().steps)
        for steps, probabilities in enumerate(survival):
            if floats.bounds(float(probabilities.max(initial=0)), steps)[1] <= 0.5:
                return steps + 1
            if steps == _MANY_ROUNDS and finisher.cdf_bound_at_step_limit < 0.5:
                break
        raise in_force().refusal("steps", _TOO_LONG)

    def _enclosed(self, seats: Sequence[int], order: int, stride: int, digits: int) -> Bounds:
        summed = partial(self._summed, seats, order, stride, fmpq(1, 10**digits))
        return self._refined(summed, digits)

    def _refined(self, attempt: Callable[[Scans], Attempt[Result]], digits: int = 10) -> Result:
        """Return the first result of an attempt, as the precision rises."""
        # Doubles are always tried, as they tell how many rounds the balls will need.
        for dtype in FLOAT_TYPES[:1] if digits > 15 else FLOAT_TYPES:
            with working_precision(_BITS):
                result, rounds = attempt([each.float_scan(dtype) for each in self.players])
            if result is not None:
                return result
        bits, rounds = max(_BITS, 64 * (digits // 19 + 2)), rounds * max(digits, 10) // 10
        while result is None:
            with working_precision(bits):
                if bits not in self._balls:
                    scans = {each: each.ball_scan(rounds) for each in dict.fromkeys(self.players)}
                    self._balls[bits] = [scans[each] for each in self.players]
                result, rounds = attempt(self._balls[bits])
            bits *= 2
        return result

    def _rounds(self, scans: Scans, level: float = 0.5) -> Iterator[Rounds]:
        """Yield all the rounds. Raise early if P(a winner) can't reach `level` within the limit."""
        finite = [each.is_finite for each in self.players]
        # The tail may yet prove geometric, which takes longer to show at a higher precision.
        patience = 4 * _MANY_ROUNDS * (scans[0].stepper.bits // 32)
        for blocks in tracked(zip(*scans, strict=True), "Adding up the rounds"):
            yield (rounds := Rounds(scans, blocks, finite))
            if rounds.last >= in_force().steps or (
                any(finite)
                and rounds.last > patience
                and sum(x.cdf_bound_at_step_limit for x in self.players) < level
            ):
                break
        raise in_force().refusal("steps", _TOO_LONG)

    def _summed(
        self, seats: Sequence[int], order: int, stride: int, tolerance: fmpq, scans: Scans
    ) -> Attempt[Bounds]:
        """Enclose E[lengthᵏ; one of the seats wins], to a relative width of `tolerance`."""
        total = arb(0)
        for rounds in self._rounds(scans):
            total += sum(rounds.moment(seat, order, stride) for seat in seats)
            if rounds.is_decaying:
                series = sum((rounds.tail_moment(seat, order, stride) for seat in seats), arb(0))
                bounds = _if_within(total + series, tolerance)
                # If the sum so far has the larger error, more rounds won't help.
                if bounds or series.rad() < total.rad():
                    return bounds, rounds.last
            tail = rounds.ball(sum(rounds.tails[seat] for seat in seats))
            goal = max((total * tolerance / 2).lower(), total.rad())
            if tail > goal / max(rounds.last, 1) ** order:
                if rounds.is_stalled(tail, goal):
                    return None, rounds.last
                continue
            if order:
                # What is left halves in every h rounds, and Σ (i + 1)ᵏ / 2ⁱ ≤ 4·k!·2ᵏ.
                reach = stride * (rounds.last + self.halving_rounds)
                tail *= 4 * math.factorial(order) * (2 * reach) ** order
            if not tail > goal:
                break
        return _if_within(total.union(total + tail), tolerance), rounds.last

    def _quantile(self, level: fmpq, stride: int, scans: Scans) -> Attempt[tuple[int, bool]]:
        """Add up P(length ≤ n) until it reaches the level, or a shortcut proves where it will."""
        total, squared = arb(0), False
        # Balls that are this much finer than the level's denominator fail only very near a tie.
        final = scans[0].stepper.bits >= min(level.height_bits(), 2048) + _BITS - 32
        for rounds in self._rounds(scans, as_float(level)):
            lengths, pmf = rounds.pmf(stride)
            sums = pmf.cumsum()
            if not (reached := total + rounds.ball(sums[-1])) < level:
                break
            total = reached
            if rounds.is_decaying and (far := rounds.tail_quantile(level, stride)):
                return (far, True), rounds.last
            slow = total + rounds.ball(sums[-1]) * rounds.affordable_blocks < level
            if slow and rounds.is_decay_resolved and rounds.stepper.bits < _MAX_QUANTILE_BITS:
                return None, rounds.last
            if rounds.last >= min(_MANY_ROUNDS, in_force().steps) and not squared:
                squared = True
                for bits in affordable_bits(self.players):
                    guess, proved = by_squaring(self.players, level, bits, in_turn=stride > 1)
                    if proved:
                        return (guess, True), rounds.last
        cdfs = zip(lengths, (total + rounds.ball(each) for each in sums), strict=True)
        least, proved = next((length, cdf >= level) for length, cdf in cdfs if not cdf < level)
        return (least, proved) if proved or final else None, rounds.last

    def _candidate_modes(self, stride: int, scans: Scans) -> Attempt[list[int]]:
        """Keep the lengths that may be the likeliest, until no later one can be."""
        best, candidates = arb(0), {}
        for rounds in self._rounds(scans):
            lengths, pmf = rounds.pmf(stride)
            if not rounds.ball(pmf.sum()) < best:
                for length, each in zip(lengths, map(rounds.ball, pmf), strict=True):
                    if not each < best:
                        candidates[length], best = each, max(best, each.lower())
            later = rounds.ball(sum(rounds.tails))
            if later < best or rounds.is_decaying:
                break
            if not later > 0 or rounds.is_stalled(later, best):
                return None, rounds.last
        found = [length for length, each in candidates.items() if not each < best]
        return found if len(found) == 1 or rounds.stepper.dtype is object else None, rounds.last


def _if_within(ball: arb, tolerance: fmpq) -> Bounds | None:
    """Return a ball's ends, if its relative width is at most the tolerance."""
    if not ball.is_finite():
        return None
    lower, upper = ends_of(ball)
    return (lower, upper) if upper - lower <= lower * tolerance else None


def affordable_bits(players: Sequence[PhaseType]) -> list[int]:
    """Return the precisions, in bits, at which `by_squaring` stays within the bound on work."""
    work = sum(len(distribution.matrix) ** 3 for distribution in set(players))
    return [bits for bits in (192, 512, 2048, 8192) if work * bits**2 <= _MAX_WORK]


def by_squaring(
    players: Sequence[PhaseType], level: fmpq, bits: int, *, in_turn: bool = False
) -> tuple[int, bool]:
    """Return a guess at a far quantile of a race's length (0 for none), and whether it is proved.

    Each player's matrix is squared in fixed point. The quantile is known to be above 0. It counts
    rounds or, with `in_turn`, the turns of all the players.
    """
    steppers = {each: FixedStepper(each.matrix, bits) for each in players}

    def leap(vectors: dict[PhaseType, Objects], k: int) -> dict[PhaseType, Objects]:
        return {each: steppers[each].leap(vector, k) for each, vector in vectors.items()}

    def cdfs(vectors: dict[PhaseType, Objects]) -> list[Bounds]:
        return [_cdf_bounds(each, vectors[each], bits) for each in players]

    def is_reached(vectors: dict[PhaseType, Objects]) -> bool:
        return _union_probability(lower for lower, _ in cdfs(vectors)) >= level

    starts = {each: stepper.vector(each.start) for each, stepper in steppers.items()}
    if not (found := first_time(is_reached, starts, leap, tracked(range(bits // 2), "Squaring"))):
        return 0, False
    before, after = cdfs(found.state), cdfs(leap(found.state, 0))
    # Bounds on P(somebody has finished), as the next round begins and after each of its steps.
    moves = range(len(players) + 1) if in_turn else (0, len(players))
    stages = (zip(*after[:moved], *before[moved:], strict=True) for moved in moves)
    lower, upper = zip(*(map(_union_probability, each) for each in stages), strict=True)
    step = next((k for k, each in enumerate(lower) if each >= level), 0)
    return int(found.lower) * (len(moves) - 1) + max(step, 1), step > 0 and upper[step - 1] < level


def _cdf_bounds(player: PhaseType, vector: Objects, bits: int) -> Bounds:
    """Bound P(T ≤ n) by the target's entry of a·Pⁿ, and by 1 less all the other entries."""
    unit, absorbed = 1 << bits, vector[player.matrix.nodes.indices.searchsorted(player.target)]
    return fmpq(absorbed, unit), fmpq(unit - vector.sum() + absorbed, unit)


def _union_probability(probabilities: Iterable[fmpq]) -> fmpq:
    """Return the probability that at least one of some independent events occurs."""
    return 1 - math.prod((1 - probability for probability in probabilities), start=fmpq(1))
