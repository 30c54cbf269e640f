"""Distributions on the integers, by their probability generating functions Σ P(X = k)·zᵏ.

Those of independent sums multiply. A die that explodes has a rational one, so its endless totals
are held exactly in a few polynomials.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from flint import fmpq, fmpq_poly

from exactboard.limits import in_force

# A list of probabilities may have this many times the digits that one answer may.
_ANSWERS = 100


def require_listable_digits(digits: float, cause: str) -> None:
    """Refuse a list of probabilities that would have so many digits in all."""
    if digits > _ANSWERS * in_force().digits:
        raise in_force().refusal("digits", cause)


def _one() -> fmpq_poly:
    return fmpq_poly([1])


@dataclass(frozen=True, eq=False)
class GeneratingFunction:
    """The series z^shift · numerator(z) / (rising(z) · falling(1/z)).

    `rising` gives the endless tail upwards and `falling` the one downwards, so each has its roots
    outside the unit circle. The terms need sum to 1 only for the statistics.

    >>> of, half = GeneratingFunction.of, fmpq(1, 2)
    >>> exploding = of({1: half}).over(of({0: fmpq(1), 6: -half}))
    >>> exploding.mean, exploding.cdf(7), (exploding * exploding.scaled(-1)).cdf(0)
    (7, 3/4, 2/3)
    """

    numerator: fmpq_poly
    shift: int = 0
    rising: fmpq_poly = field(default_factory=_one)
    falling: fmpq_poly = field(default_factory=_one)

    @staticmethod
    def of(terms: Mapping[int, fmpq]) -> GeneratingFunction:
        """Return the function with these coefficients, by exponent."""
        least, greatest = min(terms, default=0), max(terms, default=0)
        coefficients = [terms.get(k, 0) for k in range(least, greatest + 1)]
        return GeneratingFunction(fmpq_poly(coefficients), least)

    def terms(self) -> dict[int, fmpq]:
        """Return the coefficients that aren't 0, of a function that has finitely many."""
        return {k: x for k, x in enumerate(self.numerator.coeffs(), self.shift) if x}

    def __add__(self, other: GeneratingFunction) -> GeneratingFunction:
        """Return the sum of two functions that have the same denominator."""
        shift = min(self.shift, other.shift)
        first, second = (x.numerator.left_shift(x.shift - shift) for x in (self, other))
        return replace(self, numerator=first + second, shift=shift)

    def __mul__(self, other: GeneratingFunction) -> GeneratingFunction:
        return GeneratingFunction(
            self.numerator * other.numerator,
            self.shift + other.shift,
            self.rising * other.rising,
            self.falling * other.falling,
        )

    def __pow__(self, count: int) -> GeneratingFunction:
        return GeneratingFunction(
            self.numerator**count, self.shift * count, self.rising**count, self.falling**count
        )

    def over(self, divisor: GeneratingFunction) -> GeneratingFunction:
        """Return the quotient by a polynomial whose roots lie outside the unit circle."""
        return replace(self, rising=self.rising * divisor.numerator.left_shift(divisor.shift))

    def equals(self, other: GeneratingFunction) -> bool:
        """Say whether two are the same function, though perhaps not in the same terms."""
        first, second = (
            (x.numerator * y.rising * _reversed(y.falling), x.shift + x.falling.degree())
            for x, y in ((self, other), (other, self))
        )
        return not (GeneratingFunction(*first) + GeneratingFunction(-second[0], second[1])).terms()

    def scaled(self, factor: int) -> GeneratingFunction:
        """Return the function of a multiple of X, which isn't 0 times it."""
        numerator, shift, rising, falling = self.numerator, self.shift, self.rising, self.falling
        if factor < 0:
            shift += numerator.degree()
            numerator, rising, falling = _reversed(numerator), falling, rising
        numerator, rising, falling = (_spread(x, abs(factor)) for x in (numerator, rising, falling))
        return GeneratingFunction(numerator, shift * factor, rising, falling)

    # Cumulants add up over a product, so each polynomial counts as a distribution of its own.

    @property
    def mean(self) -> fmpq:
        """The mean."""
        return self.shift + _mean(self.numerator) - _mean(self.rising) + _mean(self.falling)

    @property
    def variance(self) -> fmpq:
        """The variance."""
        return _variance(self.numerator) - _variance(self.rising) - _variance(self.falling)

    @property
    def least(self) -> int | None:
        """The least value that has a positive probability, or None if there is no bound."""
        if self.falling.degree():
            return None
        return next(k for k, x in enumerate(self.numerator.coeffs(), self.shift) if x)

    @property
    def greatest(self) -> int | None:
        """The greatest value that has a positive probability, or None if there is no bound."""
        return None if self.rising.degree() else self.shift + self.numerator.degree()

    def cdf(self, k: int) -> fmpq:
        """Return P(X ≤ k)."""
        upwards, downwards = self._halves
        if k >= self.shift:
            return downwards.total + upwards.sum_to(k - self.shift)
        return downwards.total - downwards.sum_to(self.shift - k - 1)

    @cached_property
    def _halves(self) -> tuple[_Series, _Series]:
        """The terms from `shift` up, in z, and those below it, in 1/z: its partial fractions."""
        degree = self.falling.degree()
        if not degree:
            return _Series(self.numerator, self.rising * self.falling), _Series(fmpq_poly(), _one())
        whole, below = self.numerator.left_shift(degree), _reversed(self.falling)
        digits = _digits(self.rising) + _digits(self.falling)
        # Euclid's algorithm handles about so many digits, which take some seconds at the limit.
        require_listable_digits(
            3 * digits * (degree + self.rising.degree()) ** 2,
            "So many dice that explode on both sides of a difference are too long to work out",
        )
        # The two denominators are coprime, as the roots of `below` lie inside the unit circle.
        _, inverse, _ = self.rising.xgcd(below)
        lower = whole * inverse % below
        upper = (whole - lower * self.rising) // below
        in_reciprocal = _reversed(lower).left_shift(degree - lower.degree())
        return _Series(upper, self.rising), _Series(in_reciprocal, self.falling)


class _Series:
    """The partial sums of a quotient's power series, which are worked out as far as is asked."""

    def __init__(self, numerator: fmpq_poly, denominator: fmpq_poly) -> None:
        self.total: fmpq = numerator(1) / denominator(1)
        self._numerator, self._divisor = numerator, denominator * fmpq_poly([1, -1])
        self._is_finite = not denominator.degree()
        # The number of terms that are known, 1 / divisor to so many, and the partial sums.
        self._known = 1, fmpq_poly([1 / denominator[0]]), fmpq_poly([numerator[0] / denominator[0]])

    def sum_to(self, n: int) -> fmpq:
        """Return the sum of the coefficients from the 0th to the nth."""
        if self._is_finite and n >= self._numerator.degree():
            return self.total
        length, inverse, sums = self._known
        if n >= length:
            while n >= length:
                require_listable_digits(
                    _digits(inverse) * min(n, 10**18) ** 2 / length,
                    "A total so far out has a probability that is too long to work out",
                )
                # Newton's iteration doubles the terms that are right.
                length *= 2
                error = (self._divisor * inverse).truncate(length)
                inverse = (inverse * (2 - error)).truncate(length)
            sums = (self._numerator * inverse).truncate(length)
            self._known = length, inverse, sums
        return sums[n]


def _digits(polynomial: fmpq_poly) -> float:
    return 0.3 * (polynomial.denom().bit_length() - 1)


def _reversed(polynomial: fmpq_poly) -> fmpq_poly:
    return fmpq_poly(polynomial.numer().coeffs()[::-1], polynomial.denom())


def _spread(polynomial: fmpq_poly, factor: int) -> fmpq_poly:
    """Return p(z^factor)."""
    return fmpq_poly(polynomial.numer().inflate(factor), polynomial.denom())


def _mean(weights: fmpq_poly) -> fmpq:
    return weights.derivative()(1) / weights(1)


def _variance(weights: fmpq_poly) -> fmpq:
    mean = _mean(weights)
    return weights.derivative().derivative()(1) / weights(1) + mean - mean**2
