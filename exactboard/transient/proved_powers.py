"""The distribution after n steps, with proved bounds in place of fractions."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from exactboard.limits import in_force
from exactboard.linalg.components import SolverNotApplicableError
from exactboard.linalg.fixed_point import Entries, ExactAsReals, Fixed, ProvedVector
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.vectors import Vector, dot
from exactboard.numbers.balls import ends_of, working_precision
from exactboard.numbers.real import Bounds, agree
from exactboard.numbers.scalars import ONE, Scalar, as_float, symbols_in
from exactboard.progress import tracked
from exactboard.transient.exact_powers import Powers
from exactboard.transient.float_steppers import BallStepper, FloatStepper, RoundedVector
from exactboard.transient.steppers import TOO_MANY_STEPS, FixedStepper, SupportStepper

# Exact steps are taken up to this much work: steps times entries times hundreds of digits.
_CHEAP = 100_000
# Floating point alone may prove so many digits.
_FLOAT_DIGITS = 10
# A matrix of more nodes is never made dense.
_MOST_SQUARED = 600
# Fixed point needs a bit more for each leading zero of a small sum. Past so many bits beyond the
# digits that were asked for, balls are quicker.
_MOST_LEADING_ZEROS = 200


def distribution_after(powers: Powers, steps: int) -> Vector:
    """Return a·Pⁿ for a stochastic matrix, as a vector of reals."""
    work = steps * len(powers.matrix.entries)
    if not powers.numeric:
        has_symbols = symbols_in([*powers.matrix.entries.compact.values, *powers.start.values()])
        is_exact = has_symbols or work * steps < _CHEAP
        return _Stepped(powers.at(steps)) if is_exact else _IrrationalPower(powers, steps)
    if work < _CHEAP and work * steps * powers.growth < 100 * _CHEAP:
        return _Stepped(powers.at(steps))
    return _Power(powers, steps)


class _Stepped(ExactAsReals):
    """The vector a·Pⁿ where its fractions are cheap."""

    def weighted(self, weights: Vector) -> Any:
        return ONE if _is_certain(self.exact, weights) else super().weighted(weights)


class _Power(ProvedVector):
    """The vector a·Pⁿ in floats if they prove enough, else in fixed point; a tiny sum, in balls."""

    def __init__(self, powers: Powers, steps: int) -> None:
        super().__init__(powers.matrix.nodes)
        self.powers, self.matrix, self.steps = powers, powers.matrix, steps
        # A product in flint's dense matrices costs a twentieth of one in Python.
        stepping = steps * len(self.matrix.entries)
        squaring = steps.bit_length() * len(self) ** 3 // 20
        self.squares = len(self) <= _MOST_SQUARED and squaring < stepping
        self._balls: dict[int, RoundedVector] = {}

    @cached_property
    def support(self) -> NodeSet:
        stepper = SupportStepper(self.matrix)
        occupied = stepper.after(stepper.vector(self.powers.start), self.steps, in_force().steps)
        return NodeSet(self.nodes.indices[occupied])

    def weighted(self, weights: Vector) -> Any:
        if not self.squares and self.steps > in_force().steps:
            raise in_force().refusal("steps", TOO_MANY_STEPS)
        return ONE if _is_certain(self.support, weights) else super().weighted(weights)

    def bounds(self, weights: Vector, digits: int) -> Bounds:
        entries = Entries.of(weights, self.nodes)
        # The floats' error bound is for sums of terms that can neither cancel nor overflow.
        suits = all(0 < x <= 1 for x in entries.values.compact.values)
        if suits and digits <= _FLOAT_DIGITS and not self.squares:
            floats, vector = self._in_floats
            factors = entries.values.array(as_float, float)
            ends = floats.bounds(float(vector[entries.positions] @ factors), self.steps)
            lower, upper = (fmpq(*each.as_integer_ratio()) for each in ends)
            if agree((lower, upper), digits):
                return lower, upper
        if all(x > 0 for x in entries.values.compact.values):
            most = 10 * digits // 3 + _MOST_LEADING_ZEROS
            found = self.fixed_bounds(weights, digits, most) or self._in_balls(entries, digits)
            return found or self.exact_bounds(weights)
        return super().bounds(weights, digits)

    def fixed(self, bits: int) -> Fixed:
        bits += (self.steps * len(self)).bit_length()
        if self.squares and len(self) ** 2 * bits > in_force().bytes * 8:
            raise SolverNotApplicableError
        stepper = FixedStepper(self.matrix, bits)
        after = stepper.by_squaring if self.squares else stepper.after
        return Fixed.distribution(after(stepper.vector(self.powers.start), self.steps), bits)

    def exact_sum(self, weights: Vector) -> Scalar:
        return dot(weights, self.powers.at(self.steps, weights.keys()))

    def _in_balls(self, entries: Entries, digits: int) -> Bounds | None:
        """Bound a sum of positive terms, whose relative error doesn't depend on how small it is."""
        bits = 10 * digits // 3 + (self.steps * len(self)).bit_length() + 30
        if self.squares and len(self) ** 2 * bits > in_force().bytes * 8:
            return None
        with working_precision(bits):
            if bits not in self._balls:
                self._balls[bits] = self._ball_vector()
            ball = self._balls[bits][entries.positions] @ entries.values.array(arb, object)
            # The bounds are fractions, so their leading zeros count as digits.
            if not ball > arb(10) ** -in_force().digits:
                return None
            found = ends_of(ball)
        return found if agree(found, digits) else None

    def _ball_vector(self) -> RoundedVector:
        balls = BallStepper(self.matrix, self.steps)
        vector, levels = balls.vector(self.powers.start), self.steps.bit_length()
        if not self.squares:
            return balls.after(vector, self.steps)
        row, square = arb_mat([[*vector]]), arb_mat(len(self), len(self))
        places = map(self.nodes.positions, (self.matrix.sources, self.matrix.targets))
        for i, j, x in zip(*places, self.matrix.entries.array(balls.number, object), strict=True):
            square[int(i), int(j)] = x
        for k in tracked(range(levels), "Squaring", levels):
            if k:
                square *= square
            if self.steps >> k & 1:
                row *= square
        return np.array(row.entries())

    @cached_property
    def _in_floats(self) -> tuple[FloatStepper, RoundedVector]:
        floats = FloatStepper(self.matrix)
        return floats, floats.after(floats.vector(self.powers.start), self.steps)


class _IrrationalPower(_Power):
    """The same where entries have exp or sqrt in them, which only balls can take."""

    def bounds(self, weights: Vector, digits: int) -> Bounds:
        found = self._in_balls(Entries.of(weights, self.nodes), digits)
        return found or self.exact_bounds(weights)


def _is_certain(support: Collection[int], weights: Vector) -> bool:
    """Say whether the weights are the indicator of an event that covers the support."""
    return len(weights) >= len(support) and all(weights.get(node) is ONE for node in support)
