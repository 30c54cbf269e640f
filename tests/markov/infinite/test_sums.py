"""Closed forms against sums that are added up term by term, and signs against sample points."""

from fractions import Fraction
from itertools import product

import mpmath
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Rational, S, binomial, factorial, gamma, oo

from exactboard.markov.infinite.facts import LEVEL, NONNEGATIVE, POSITIVE, Facts, NoAnswerError
from exactboard.markov.infinite.sums import summed
from exactboard.numbers.balls import ball_of
from exactboard.numbers.series import Series

k, N, x, y = LEVEL, *sympy.symbols("N x y")


@pytest.mark.parametrize(
    "term",
    [
        k**2 * 3**k,
        k**2 * binomial(N, k) * 2**k,
        k * binomial(N, k) ** 2,
        binomial(N, k) / (k + 1),
        gamma(k + S.Half) * gamma(N - k + S.Half) / factorial(k) / factorial(N - k),
        1 / ((k + 1) ** 2 * (N - k + 2)),
        1 / (3 * k + 1),
    ],
    ids=str,
)
def test_a_finite_sum(term):
    facts = Facts([N])
    facts.add(N - 2, POSITIVE)
    closed = summed(term, S.One, N - 1, facts)
    assert not closed.has(sympy.Sum)
    for n in 3, 4, 9:
        plain = sum(term.subs({k: j, N: n}) for j in range(1, n))
        assert abs((closed.subs(N, n) - plain).evalf(40)) < 1e-30


@pytest.mark.parametrize(
    "term",
    [
        k**2 * 3**k / factorial(k + 2),
        gamma(k + Rational(1, 3)) / factorial(k) / 2**k,
        1 / (k * (k + 2) * 2**k),
        1 / (k**2 * (k + 1)),
        gamma(k + S.Half) ** 2 / factorial(k) / factorial(k + 2),
        gamma(k + S.Half) / gamma(k + Rational(7, 2)),
    ],
    ids=str,
)
def test_an_infinite_sum(term):
    closed = summed(term, S(2), oo, Facts())
    assert not closed.has(sympy.Sum)
    plain = mpmath.nsum(sympy.lambdify(x, term.subs(k, x), "mpmath"), [2, mpmath.inf])
    assert float(closed) == pytest.approx(float(plain), rel=1e-10)


@pytest.mark.parametrize("term", [1 / k, gamma(k + S.Half) / factorial(k), 2**k / k**9], ids=str)
def test_a_sum_that_diverges(term):
    assert summed(term, S.One, oo, Facts()) is oo


@pytest.mark.parametrize("bits", [48, 64, 300])
@pytest.mark.parametrize(
    ("term", "value"),
    [
        (Rational(99, 100) ** x, lambda: mpmath.mpf(99)),
        (200**x / factorial(x), lambda: mpmath.exp(200) - 1),
        (1 / x**2, lambda: mpmath.pi**2 / 6),
        (1 / (x**2 + 900), lambda: (30 * mpmath.pi * mpmath.coth(30 * mpmath.pi) - 1) / 1800),
        (2 ** -(x**2), lambda: (mpmath.jtheta(3, 0, mpmath.mpf(1) / 2) - 1) / 2),
    ],
    ids=range(5),
)
def test_the_bound_on_a_series_holds_at_any_precision(term, value, bits):
    """At 48 bits most of the radius is the bound on the rest, so a wrong one shows."""
    ball = ball_of(Series(term, (x, 1, oo)), bits)
    with mpmath.workprec(600):
        true = Fraction(*mpmath.libmp.to_rational(value()._mpf_))
    middle, radius = (Fraction(int(z.p), int(z.q)) for z in (ball.mid().fmpq(), ball.rad().fmpq()))
    assert abs(middle - true) <= radius <= true / 2 ** (bits - 42)


weights = st.lists(st.integers(-2, 2), min_size=6, max_size=6)


@settings(max_examples=30)
@given(weights, weights, weights, st.booleans())
def test_no_sign_that_can_happen_is_ruled_out(first, second, asked, is_whole):
    def polynomial(own, terms=(1, x, y, 0, 0, 0)):
        return sum(c * term for c, term in zip(own, terms, strict=True)) + S.Zero

    facts = Facts([x, y] if is_whole else [])
    above, not_below = polynomial(first), polynomial(second)
    formula = polynomial(asked, (1, x, y, x * y, x**2, y**2))
    try:
        facts.add(above, POSITIVE)
        facts.add(not_below, NONNEGATIVE)
    except NoAnswerError:
        facts = None
    assume(facts is None or not facts.values)
    grid = [Fraction(j, 1 if is_whole else 2) for j in range(-6, 7)]
    values = sympy.lambdify([x, y], [above, not_below, formula], "math")
    rows = (values(*point) for point in product(grid, grid))
    seen = {(z > 0) - (z < 0) for u, v, z in rows if u > 0 and v >= 0}
    assert seen <= (facts.signs(formula) if facts else set())
