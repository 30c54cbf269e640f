"""Sums of rewards that may be negative."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb


def tosses(n, heads="1/2", win=1, lose=-1):
    coin = eb.Distribution({win: heads, lose: f"1 - {heads}"})
    game = eb.Game(0, coin, lambda k, x: eb.Move(k + 1, events={"score": x}), lambda k: k == n)
    return eb.analyze(game)


def test_a_hundred_tosses_are_binomial():
    score = tosses(100).accumulated("score")
    middle = Fraction(math.comb(100, 50), 2**100)
    assert (score.exactly(0), score.exactly(1), score.exactly(-102)) == (middle, 0, 0)
    assert score.at_most(-1) == score.at_least(1) == (1 - middle) / 2
    assert (score.shortest, score.longest, score.median, score.mode) == (-100, 100, 0, 0)
    assert (score.quantile(0), score.quantile(1), score.quantile(0.025)) == (-100, 100, -20)
    assert (score.at_least(-100), score.at_most(10**9), score.variance) == (1, 1, 100)


def test_symbols_and_the_generating_function():
    p, z, n = sympy.symbols("p z n")
    score = tosses(2, "p", 3, -2).accumulated("score")
    assert sympy.expand(score.at_most(1) - (1 - p**2)) == 0
    assert sympy.cancel(score.generating_function - (p * z**3 + (1 - p) / z**2) ** 2) == 0
    fair = tosses(2).accumulated("score")
    assert sympy.expand(fair.generating_function - (z + 1 / z) ** 2 / 4) == 0
    with pytest.raises(eb.ExactboardError, match="can be negative"):
        fair.at_most(n)


def test_a_loss_that_comes_once_needs_no_bound_on_the_length():
    # Each toss of heads pays 1, and the first tails costs 3 and ends the game.
    game = eb.analyze("[1/2 1/2; 0 1]").accumulated({0: 1, 1: -3})
    assert (game.shortest, game.longest, game.median) == (-2, sympy.oo, -2)
    assert (game.exactly(0), game.at_least(0)) == (Fraction(1, 8), Fraction(1, 4))


@pytest.mark.parametrize("digits", [None, 8])
def test_losses_without_bound_are_counted_down(digits):
    # 9 less 2 for each of n tosses, where n is 1, 2 or 3 with chances of 1/3, 1/3 and 1/6.
    game = eb.analyze("[0 2/3 1/3; 0 1/2 1/2; 0 0 1]")
    left = (game.approximate(digits) if digits else game).accumulated({0: -2, 1: -2, 2: 9})
    assert (left.shortest, left.longest, left.mode, left.median) == (-sympy.oo, 7, 5, 5)
    assert [left.quantile(q) for q in (0, "1/3", "0.34", "2/3", 1)] == [-sympy.oo, 3, 5, 5, 7]
    found = left.exactly(3), left.exactly(4), left.at_most(4), left.at_most(5), left.at_least(4)
    assert list(map(float, found)) == pytest.approx([1 / 6, 0, 1 / 3, 2 / 3, 2 / 3])


def test_the_gambler_s_net_gain():
    game = eb.Game(
        3, [-1, 1], lambda k, x: eb.Move(k + x, events={"won": x}), lambda k: k % 10 == 0
    )
    won = eb.analyze(game).accumulated("won")
    assert (won.exactly(7), won.exactly(-3), won.longest) == (Fraction(3, 10), Fraction(7, 10), 7)


def test_a_sum_with_no_bound_on_either_side_is_refused():
    game = eb.Game(0, [-1, 0, 1], lambda _, x: eb.Move(int(not x), events={"won": x}), bool)
    with pytest.raises(eb.ExactboardError, match="length has no bound"):
        eb.analyze(game).accumulated("won").at_most(0)


def test_under_a_condition_and_in_decimals():
    game = eb.analyze("[0 1/4 1/4 1/2; 0 0 1/2 1/2; 0 0 1 0; 0 0 0 1]")
    rewards = {0: -1, 1: -4, 2: 7}
    assert game.given(2).accumulated(rewards).exactly(2) == Fraction(1, 3)
    rough = game.approximate(10).given(2).accumulated(rewards)
    assert float(rough.exactly(2)) == pytest.approx(1 / 3)
    assert (rough.median, rough.shortest) == (6, 2)


ROWS = st.lists(st.tuples(st.integers(1, 3), st.integers(-4, 4)), min_size=1, max_size=3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(ROWS, min_size=1, max_size=5), st.booleans())
def test_against_every_path(rows, pauses):
    """A pause earns nothing and changes no sum, but makes the length unbounded."""

    def sums(k):
        if k >= len(rows):
            return {0: Fraction(1)}
        found = Counter()
        for step, amount in rows[k]:
            for later, chance in sums(k + step).items():
                found[amount + later] += chance / len(rows[k])
        return found

    def move(k, roll):
        step, amount = (0, 0) if roll == 6 else rows[k][roll % len(rows[k])]
        return eb.Move(k + step, events={"x": amount})

    game = eb.Game(0, list(range(6 + pauses)), move, lambda k: k >= len(rows))
    found, expected = eb.analyze(game).accumulated("x"), sums(0)
    assert (found.shortest, found.longest) == (min(expected), max(expected))
    assert found.mode == max(sorted(expected), key=expected.get)
    for n in range(min(expected) - 1, max(expected) + 2):
        below = sum(x for k, x in expected.items() if k < n)
        assert (found.exactly(n), found.at_least(n)) == (expected.get(n, 0), 1 - below)
        if n in expected:
            assert found.quantile(below + expected[n]) == n


def test_numpy_floats_are_the_fractions_that_they_round():
    for kind in (np.float64, np.longdouble):
        assert eb.Distribution({0: kind(1) / 6, 1: kind(5) / 6})[0] == Fraction(1, 6)
