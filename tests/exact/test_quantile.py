"""Each method for quantiles and modes, against plain lists of exact chances."""

from fractions import Fraction
from itertools import accumulate, islice

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import exactboard as eb
from exactboard.exact.mode import contenders, exact_mode
from exactboard.exact.quantile import by_bisection, by_geometric_tail, scan
from exactboard.exact.reading import scalar
from exactboard.exact.squaring import by_squaring
from tests.reference import length_chances
from tests.strategies import absorbing_matrices
from tests.support import heads_running


def waiting_and_chances(matrix, count=60):
    last = len(matrix) - 1
    wait = eb.analyze(matrix, start=0, finished=[last]).length._wait
    return wait, length_chances(matrix, 0, [last], count)


@given(absorbing_matrices(weights=st.sampled_from([1, 3, 10**20, 10**200])))
def test_floating_point_bounds_hold_the_exact_chance(matrix):
    wait, chances = waiting_and_chances(matrix, 12)
    for (lower, upper), exact in zip(islice(wait.bounds(), 12), accumulate(chances), strict=True):
        assert Fraction(lower) <= exact <= Fraction(upper)
        assert upper - lower < 1e-12


@given(absorbing_matrices(), st.integers(1, 30), st.sampled_from([0, 1, 10**-30]))
def test_a_method_that_claims_a_proof_is_right(matrix, step, short_by):
    wait, chances = waiting_and_chances(matrix)
    sums = list(accumulate(chances))
    level = sums[step] - chances[step] * Fraction(short_by) / 2
    assume(level > 0)
    expected = next(n for n, reached in enumerate(sums) if reached >= level)
    least, proved = scan(wait, scalar(level), 100)
    assert least == expected if proved else least <= expected
    guess, proved = by_squaring([wait], scalar(level), 192)
    assert guess == expected or not proved
    assert proved or level == sums[step]
    assert by_bisection(wait, scalar(level), 0) == expected


@given(absorbing_matrices())
def test_both_methods_find_the_mode(matrix):
    wait, chances = waiting_and_chances(matrix)
    assume(any(chances))
    expected = chances.index(max(chances))
    assert exact_mode(wait, 100) == expected
    assert expected in (contenders(wait) or [expected])


@pytest.mark.parametrize("heads", [9, 20, 45])
def test_two_methods_agree_on_a_far_median(heads):
    wait, half = eb.analyze(heads_running(heads)).length._wait, scalar("1/2")
    assert by_squaring([wait], half, 192) == (by_geometric_tail(wait, half), True)


def test_a_far_median_of_a_periodic_chain():
    # It can finish only on even steps, so its median is twice that of the plain wait.
    rare = Fraction(1, 10**18)
    plain = eb.analyze([[1 - rare, rare], [0, 1]]).length.median
    assert eb.analyze([[0, 1, 0], [1 - rare, 0, rare], [0, 0, 1]]).length.median == 2 * plain
