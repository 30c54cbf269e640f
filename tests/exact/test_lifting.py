"""The fast solvers against the plain one, on chains that suit them and on those that don't."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactboard as eb
from exactboard.exact import solve as chooser
from exactboard.exact.lifted import Lifted, lifted_moments
from exactboard.exact.lifting import Lifter
from exactboard.exact.moments import moments
from exactboard.exact.reading import scalar
from exactboard.exact.reconstruction import nearest_fraction
from exactboard.exact.scalars import ONE
from exactboard.exact.sparse import UnfitError, dot, transposed
from exactboard.exact.substitution import solve_by_substitution
from tests.benchmarks.boards import board
from tests.strategies import matrices
from tests.support import R, heads_running, ruin


def leaky(matrix, leak):
    return {
        i: {j: scalar(x * (1 - Fraction(1, leak))) for j, x in enumerate(row) if x}
        for i, row in enumerate(matrix)
    }


def unexpected():
    raise AssertionError("lifting handed over")


@given(matrices(8), st.sampled_from([2, 7, 1000]), st.booleans())
def test_lifting_agrees_with_the_dense_solver(matrix, leak, left):
    rows = leaky(matrix, leak)
    side = {i: scalar(Fraction(i - 2, 3)) for i in rows}
    (expected,) = chooser.solve_dense(transposed(rows) if left else rows, [side])
    try:
        lifted = Lifted(rows, side, unexpected, left=left)
    except UnfitError:
        assert leak == 1000
        return
    assert dict(lifted) == expected
    assert dot(side, lifted) == dot(side, expected)


@given(matrices(6), st.integers(2, 3), st.sets(st.integers(0, 5)))
def test_moments_lifted_together_agree_with_plain_ones(matrix, order, uncounted):
    rows, start = leaky(matrix, 3), {0: ONE}
    counted = rows.keys() - uncounted
    weights = [[1], [-1, 2], [1, -3, 3]][:order]
    for exits in None, {0: ONE / 7}:
        expected = moments(rows, start, counted, order, eb.Limits(), exits)[1:]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("exactboard.exact.lifted.is_narrow", lambda _: False)
            assert lifted_moments(rows, start, counted, weights, exits) == expected


@given(matrices(5, st.integers(1, 2)), st.booleans())
def test_a_short_solution_is_found_from_a_few_digits(matrix, left):
    rows = leaky(matrix, 2)
    side = {i: scalar(Fraction(i - 2, 3)) for i in rows}
    (expected,) = chooser.solve_dense(transposed(rows) if left else rows, [side])
    assert Lifted(rows, side, unexpected, left=left).if_short() == expected


def test_a_solution_that_only_begins_like_a_short_one_is_not_taken_for_it():
    # Each node takes 1/2 and half of the next one, so the first is 1 to within 2^-300.
    rows = {i: {i + 1: ONE / 2} for i in range(300)} | {300: {}}
    side = dict.fromkeys(range(300), ONE / 2)
    assert Lifted(rows, side | {300: ONE}, unexpected, left=False).if_short()[0] == 1
    assert Lifted(rows, side, unexpected, left=False).if_short() is None
    lifter = Lifter({0: {}, 1: {0: ONE / 2}}, left=False)
    assert lifter.solves([2, 2], 2, np.array([1, 1]))
    assert not lifter.solves([2**300, 2**300 + 1], 2**300, np.array([1, 1]))


@given(
    matrices(7, st.sampled_from([1, 3, 10**6, 10**30, 10**40 + 7])),
    st.sampled_from([2, 10**7, 10**30]),
)
def test_the_chooser_is_right_where_floating_point_fails(matrix, leak):
    rows = leaky(matrix, leak)
    side = dict.fromkeys(rows, ONE)
    (expected,) = chooser.solve_dense(rows, [side])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chooser, "_SMALL", 0)
        assert dict(chooser.solve(rows, side)) == expected


@given(matrices(7))
def test_substitution_agrees_with_the_dense_solver(matrix):
    rows = {i: {j: x for j, x in row.items() if j >= i} for i, row in leaky(matrix, 5).items()}
    sides = [{i: scalar(i - 1) for i in rows}]
    assert solve_by_substitution(rows, sides) == chooser.solve_dense(rows, sides)


@pytest.mark.parametrize("noise", [1e-9, 1e-3, 10, float("nan")])
def test_bad_guesses_cost_time_and_never_a_digit(noise):
    rows = leaky([[Fraction(1, 3)] * 3] * 3, 4)
    lifted = Lifted(rows, {0: ONE}, lambda: chooser.solve(rows, {0: ONE}), left=False)
    factors = lifted._lifter._factors

    class Noisy:
        def solve(self, *given):
            return factors.solve(*given) * (1 + noise * np.array([1, -1, 0.5]))

    lifted._lifter._factors = Noisy()
    assert dict(lifted) == {0: 2, 1: 1, 2: 1}


def test_a_matrix_that_floating_point_takes_for_singular_is_unfit():
    rows = {i: {0: ONE / 2, **({i + 1: ONE / 2} if i < 79 else {})} for i in range(80)}
    with pytest.raises(UnfitError):
        Lifter(rows, left=False).paces()


@pytest.mark.parametrize("bits", [1, 30, 2500, 9000])
def test_a_fraction_is_found_from_its_digits(bits):
    source = random.Random(bits)
    for _ in range(20):
        value = Fraction(source.randint(-(4**bits), 4**bits), source.randint(1, 2**bits))
        shift = 2 * bits + 3
        found = nearest_fraction(round(value * 2**shift), shift, 2**bits, hint=source.randint(1, 9))
        assert found == scalar(value)


def test_a_large_board_agrees_with_the_dense_solver(monkeypatch):
    rules = {"squares": 300, "jumps": board(300, 60), "roll_again": [6]}
    questions = "length.mean", "length.variance", "length.skewness", "visits[0]", "reaches(150)"
    game = eb.analyze(rules)
    lifted = [game.ask(question) for question in questions]
    assert pickle.loads(pickle.dumps(game.visits))[0] == lifted[3]
    monkeypatch.setattr(chooser, "_SMALL", 10**6)
    assert lifted == [eb.analyze(rules).ask(question) for question in questions]


def test_a_large_ring_is_uniform():
    assert set(eb.analyze(eb.Loop(squares=300, dice="d6")).long_run.values()) == {R(1, 300)}


def test_hundreds_of_heads_running():
    length, n = eb.analyze(heads_running(250)).length, 250
    assert length.mean == 2 ** (n + 1) - 2
    # The known variance of the wait for a run of n heads.
    assert length.variance == 4 ** (n + 1) - (2 * n + 1) * 2 ** (n + 1) - 2


def test_gambler_s_ruin_against_a_drift():
    odds = sympy.Integer(2)
    assert eb.analyze(ruin(1000, 2000, "1/3")).outcomes[2000] == (odds**1000 - 1) / (odds**2000 - 1)
