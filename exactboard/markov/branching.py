"""Galton–Watson branching processes, by their generating functions.

If an individual's number of children has the generating function G, the size of generation n from
one ancestor has Gₙ = G ∘ … ∘ G. Its probabilities are the Taylor coefficients of Gₙ at 0, and its
moments follow from those at 1. The probability of extinction is the least root of G(s) = s from 0.
See Harris, The Theory of Branching Processes (1963), chapter I.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import count as count_from

import sympy

from exactboard.errors import ExactboardError
from exactboard.limits import in_force
from exactboard.markov.infinite.facts import POSITIVE, Facts
from exactboard.numbers.algebraic import Ball, Number, factors
from exactboard.numbers.balls import ends_of, working_precision
from exactboard.numbers.long_numbers import square_root
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.real import Bounds, Real, agree
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Ratio,
    Scalar,
    as_ratio,
    expression,
    from_sympy,
    require_result,
    require_terms,
    substituted,
    symbols_in,
)
from exactboard.numbers.scalars import power as raised
from exactboard.transient.polynomials import Polynomial

Z = sympy.Symbol("z")
# The first coefficients of a power series.
Series = list[Number]

# Past this degree, a root is of more use as a decimal than as the root of its polynomial.
_MOST_DEGREE = 24
# Past so many generations, Poisson's nested exponentials can't be read, and sympy is slow on them.
_MOST_NESTED = 5
_MOST_ORDER = 20
# A step of the limit on steps allows so many products of coefficients.
_PRODUCTS_A_STEP = 5


@dataclass(frozen=True)
class Offspring:
    """A law of the number of children: a rational generating `function` of z, or Poisson's.

    For Poisson's, `function` is the exponent λ(z − 1). `known` has formulas that are positive
    wherever the symbols give such a law with no probability lost.
    """

    function: Scalar
    is_poisson: bool = False
    known: tuple[Scalar, ...] = ()

    @cached_property
    def fraction(self) -> tuple[Polynomial, Polynomial]:
        """The function's numerator and denominator, of which the second is 1 at 0."""
        top, bottom = Polynomial.fraction(self.function, Z)
        scale = Polynomial([1 / bottom.coefficients[0]])
        return top * scale, bottom * scale

    @cached_property
    def symbols(self) -> dict[str, sympy.Symbol]:
        """The symbols that it depends on."""
        return {name: x for name, x in symbols_in([self.function]).items() if name != Z.name}

    @cached_property
    def mean(self) -> Scalar:
        """The mean number of children, G'(1)."""
        return self.factorial_moments(1, 1)[1]

    @cached_property
    def variance(self) -> Scalar:
        """The variance of their number, G''(1) + G'(1) − G'(1)²."""
        return self.factorial_moments(1, 2)[2] + self.mean - self.mean**2

    def under(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Offspring:
        """Return the law with values for some symbols."""
        if not values:
            return self
        named = {symbol.name: from_sympy(x) for symbol, x in values.items()}
        return Offspring(substituted(self.function, named), self.is_poisson)

    def formula(self, z: sympy.Expr) -> sympy.Expr:
        """Return G at a number or a formula."""
        top, bottom = (each.expression(z) for each in self.fraction)
        return sympy.exp(expression(self.mean) * (z - 1)) if self.is_poisson else top / bottom

    # Generations.

    def composed(self, series: Series, times: int, exp: Callable[[Number], Number]) -> Series:
        """Return Gₙ of a power series, given the exponential function of its constant."""
        top, bottom = (each.coefficients for each in self.fraction)
        work = times * (len(top) + len(bottom)) * len(series) * (1 if times == 1 else len(series))
        require_work(work)
        in_balls = isinstance(series[0], Ball)
        for _ in range(times):
            series = _quotient(_at(top, series), _at(bottom, series))
            series = [*map(Ball, series)] if in_balls else series
            if self.is_poisson:
                series = _exponential(series, exp(series[0]))
            if isinstance(series[-1], RationalFunction):
                require_result(series[-1])
        return series

    def factorial_moments(self, steps: int, order: int) -> list[Scalar]:
        """Return the derivatives of Gₙ at 1, from the 0th."""
        self.require_digits(steps * order)
        series = self.composed(line(ONE, order + 1), steps, lambda _: ONE)
        return [math.factorial(k) * x for k, x in enumerate(series)]

    def require_digits(self, factors: int) -> None:
        """Refuse an answer that is as long as a product of so many of the law's numbers."""
        numbers = (x for each in self.fraction for x in each.coefficients if isinstance(x, Ratio))
        bits = max((int(x.height_bits()) for x in numbers), default=1)
        if factors * bits * 3 // 10 > in_force().digits:
            cause = "The fraction is too long, though approximate() gives proved decimals"
            raise in_force().refusal("digits", cause)

    def expansion(self, ancestors: int, steps: int, series: Series) -> list[sympy.Expr]:
        """Return a power of Gₙ of a series. Of z about 0, it has the probabilities."""
        degree = max(each.degree for each in self.fraction)
        # Each generation multiplies the length of the numbers by the degree.
        powers = min(steps, 64) - (series[0] == 0)
        growth = 2 * degree ** max(powers, 0) if degree > 1 else steps
        self.require_digits((growth + max(steps - 1, 0) * len(series)) * ancestors)
        if self.symbols or symbols_in(series):
            require_terms(2 * degree * growth * ancestors, "The formula")
        meanings: dict[sympy.Symbol, sympy.Expr] = {}

        def exp(exponent: Scalar) -> Scalar:
            """Return a symbol for an exponential, so that the arithmetic stays rational."""
            symbol = sympy.Symbol(f"'exp{len(meanings)}")
            meanings[symbol] = sympy.exp(expression(exponent).xreplace(meanings))
            return RationalFunction.of(symbol)

        series = power(self.composed(series, steps, exp), ancestors)
        return [expression(x).xreplace(meanings) for x in series]

    def is_unwieldy(self, steps: int, count: int) -> bool:
        """Say whether so many probabilities are exponentials that nest too deep to be of use."""
        is_deep = steps > _MOST_NESTED or (steps > 1 and steps * count > _MOST_NESTED**2)
        return self.is_poisson and is_deep

    def bounds_on_probabilities(self, ancestors: int, steps: int, count: int) -> list[Real]:
        """Return the probabilities of the first so many sizes, by ball arithmetic."""

        @cache
        def series(digits: int) -> list[Bounds]:
            # Errors add up over the generations, and grow with the power.
            with working_precision(4 * digits + 100 + 2 * (steps * ancestors).bit_length()):
                balls = self.composed([*map(Ball, line(ZERO, count))], steps, Ball.exp)
                return [_ends(Ball(x)) for x in power(balls, ancestors)]

        return [Real(partial(lambda k, digits: series(digits)[k], k)) for k in range(count)]

    def length_moment(self, ancestors: int, order: int, digits: int) -> Bounds:
        """Return bounds on Σ P(Xₙ > 0), or with order 2 on Σ (2n + 1)·P(Xₙ > 0).

        The mean m is below 1, and from k ancestors P(Xₙ > 0) is at most kmⁿ.
        """
        slope = 2 * (order - 1)
        with working_precision(4 * digits + 100 + 2 * ancestors.bit_length()):
            mean = Ball(as_ratio(self.mean))
            summed, extinct, tail = Ball(0), [Ball(0)], ancestors / (1 - mean)
            cost = 10 * sum(len(each.coefficients) for each in self.fraction)
            for steps in count_from():
                rest = tail * (1 + slope * (steps + mean / (1 - mean)))
                if rest * 10**digits < 1:
                    break
                require_work(steps * cost)
                summed += (1 + slope * steps) * (1 - extinct[0] ** ancestors)
                extinct, tail = self.composed(extinct, 1, Ball.exp), tail * mean
            return _ends(summed.union(summed + rest))

    @property
    def is_linear_fractional(self) -> bool:
        """Whether G is (a + bz)/(1 + cz) and no constant, as for a geometric law."""
        return not self.is_poisson and max(each.degree for each in self.fraction) == 1

    def linear_fractional(self, steps: sympy.Expr, facts: Facts) -> tuple[sympy.Expr, sympy.Expr]:
        """Return A and B in 1/(1 − Gₙ(z)) = A/(1 − z) + B. Each G is such an affine map."""
        slope = 1 / self.mean
        shift = 1 / (1 - self.fraction[0].at(ZERO)) - slope
        if facts.sign(1 - self.mean) == 0:
            return sympy.S.One, expression(shift) * steps
        grown = expression(slope) ** steps
        return grown, expression(shift / (1 - slope)) * (1 - grown)

    def moments(self, steps: sympy.Expr, facts: Facts) -> tuple[sympy.Expr, sympy.Expr]:
        """Return the mean mⁿ of a generation from one ancestor, and its variance.

        That is σ² mⁿ⁻¹ (1 + m + … + mⁿ⁻¹), where σ² is the variance of the number of children.
        """
        m, variance = self.mean, self.variance
        if steps.is_Integer:
            grown = raised(m, n := int(steps))
            if not (variance and n) or m == 1:
                return expression(grown), expression(n * variance)
            return expression(grown), expression(variance * grown / m * (grown - 1) / (m - 1))
        formula = expression(m) ** steps
        if not variance or facts.sign(m - 1) == 0:
            return formula, expression(variance) * steps
        return formula, expression(variance / (m * (m - 1))) * formula * (formula - 1)

    def raw_moment(
        self, ancestors: sympy.Expr, steps: sympy.Expr, order: int, facts: Facts
    ) -> sympy.Expr:
        """Return the mean of a power of a generation's size: a polynomial in its ancestors."""
        if order <= 2:
            mean, variance = self.moments(steps, facts)
            return (ancestors * mean) ** order + (ancestors * variance if order == 2 else 0)
        if not steps.is_Integer or order > _MOST_ORDER:
            raise ExactboardError(
                f"Powers past the square go up to the {_MOST_ORDER}th, and need a whole number for "
                "the generation. Ask for such a one."
            )
        # The moments are the derivatives of Gₙ(eᵗ)ᵏ at 0, which is Σ C(k, j) (Gₙ(eᵗ) − 1)ʲ.
        self.require_digits(int(steps) * order)
        exponential = [ONE / math.factorial(k) for k in range(order + 1)]
        rise = [ZERO, *self.composed(exponential, int(steps), lambda _: ONE)[1:]]
        return math.factorial(order) * sympy.Add(
            *(
                sympy.expand_func(sympy.binomial(ancestors, j)) * expression(power(rise, j)[order])
                for j in range(1, order + 1)
            )
        )

    # Extinction.

    def is_supercritical(self, facts: Facts) -> bool:
        """Say whether the mean number of children is over 1."""
        return facts.has_sign(self.mean - 1, POSITIVE)

    @property
    def may_be_childless(self) -> bool:
        """Whether G(0) isn't 0."""
        return self.is_poisson or bool(self.fraction[0].at(ZERO))

    @cached_property
    def reduced(self) -> Polynomial:
        """For a rational G, the numerator of (G(z) − z)/(z − 1), which is −G(0) at 0."""
        top, bottom = self.fraction
        return divmod(top - Polynomial([ZERO, ONE]) * bottom, Polynomial([-ONE, ONE]))[0]

    def extinction(self, facts: Facts) -> sympy.Expr | Real:
        """Return the least root of G(s) = s from 0.

        G is convex, so if G(0) > 0 it has a root below 1 just if G'(1) > 1, and then only one.
        """
        if not self.may_be_childless:
            return sympy.S.Zero
        if not self.is_supercritical(facts):
            return sympy.S.One
        if self.is_poisson:
            rate = expression(self.mean)
            return -sympy.LambertW(-rate * sympy.exp(-rate)) / rate
        if self.reduced.degree > _MOST_DEGREE and not self.symbols:
            return Real(self._fixed_point)
        factor = self.reduced if self.reduced.degree <= 2 else self._crossing(facts)
        c, b, *higher = factor.coefficients
        if not higher:
            return expression(-c / b)
        if len(higher) == 1:
            # Of a quadratic's roots, this is the one where it rises.
            radical = square_root(expression(b**2 - 4 * higher[0] * c))
            return expression(-b / (2 * higher[0])) + radical / expression(2 * higher[0])
        if self.symbols:
            raise ExactboardError(
                f"The probability of extinction solves an equation of degree {factor.degree}. "
                f"Give a value, as with --set values.{min(self.symbols)}=1/2."
            )
        polynomial = sympy.Poly(factor.expression(Z), Z)
        return sympy.CRootOf(polynomial, polynomial.count_roots(sup=0))

    def _fixed_point(self, digits: int) -> Bounds:
        """Return bounds on the root below 1 by bisection, as G(s) > s just on its left.

        G rises and fixes the root, so G of a bound is a bound, and a far nearer one to a tiny root.
        """
        lower, upper = Ratio(0), Ratio(1)
        # Near a mean of 1, G(s) − s is small all the way from the root to 1.
        with working_precision(8 * digits + 100 + 2 * int(as_ratio(self.mean).height_bits())):
            # A trial may fall on the root, and decide nothing. The next one is elsewhere.
            for tries in count_from():
                require_work(tries * len(self.reduced.coefficients))
                trial = Ball(lower + (upper - lower) / (2 + tries % 2)).mid()
                value, least = (self.composed([x], 1, Ball.exp)[0] for x in (trial, Ball(lower)))
                lower = max(lower, _ends(value if value > trial else least)[0])
                upper = min(upper, _ends(value)[1]) if value < trial else upper
                if agree((lower, upper), digits):
                    break
        return lower, upper

    def _crossing(self, facts: Facts) -> Polynomial:
        """Return the factor of `reduced` that has the root below 1, signed so that it rises."""
        whole = self.reduced.at(RationalFunction.of(Z))
        found = [Polynomial.fraction(x, Z)[0] for x, _ in factors(whole)[1] if Z in x.degrees]
        if len(found) == 1:
            return self.reduced
        factor = next(x for x in found if facts.sign(x.at(ZERO) * x.at(ONE)) < 0)
        return factor * Polynomial([ONE * facts.sign(factor.at(ONE))])


def _ends(ball: Ball) -> Bounds:
    if not ball.is_finite() or abs(ball.mid().man_exp()[1]) > 4 * in_force().digits:
        raise in_force().refusal("digits", "This probability is too small to write down")
    return ends_of(ball)


def require_work(products: int) -> None:
    """Refuse arithmetic on power series that would take too long."""
    if products > _PRODUCTS_A_STEP * in_force().steps:
        raise in_force().refusal("steps", "So many generations, of such sizes, are too much work")


# Power series, whose coefficients are scalars or balls.


def line(point: Scalar, count: int) -> Series:
    """Return so many coefficients of z about a point."""
    require_work(count)
    return [point, ONE, *[ZERO] * count][:count]


def _product(first: Series, second: Series) -> Series:
    terms = _nonzero(second)
    return [sum((x * first[n - k] for k, x in terms if k <= n), ZERO) for n in range(len(first))]


def _at(polynomial: Sequence[Scalar], series: Series) -> Series:
    value: Series = [ZERO] * len(series)
    for coefficient in reversed(polynomial):
        value = _product(value, series)
        value[0] += coefficient
    return value


def _quotient(top: Series, bottom: Series) -> Series:
    terms, found = _nonzero(bottom)[1:], list[Number]()
    for n, coefficient in enumerate(top):
        found.append((coefficient - sum(x * found[n - k] for k, x in terms if k <= n)) / bottom[0])
    return found


def _exponential(series: Series, first: Number) -> Series:
    """Return exp of a series, given that of its constant, from E' = S'E."""
    terms, found = _nonzero(series), [first]
    for n in range(1, len(series)):
        found.append(sum((k * x * found[n - k] for k, x in terms if 0 < k <= n), ZERO) / n)
    return found


def _nonzero(series: Series) -> list[tuple[int, Number]]:
    """Return the terms that aren't exactly 0, with their powers. A ball equals 0 only if it is."""
    return [(k, x) for k, x in enumerate(series) if not x == 0]  # noqa: SIM201


def power(series: Series, exponent: int) -> Series:
    """Return a power of a series, by repeated squaring."""
    if exponent == 1:
        return series
    require_work(2 * exponent.bit_length() * len(series) ** 2)
    result: Series = [ONE, *[ZERO] * (len(series) - 1)]
    for bit in f"{exponent:b}":
        result = _product(result, result)
        result = _product(result, series) if bit == "1" else result
    return result
