"""The fast solvers against the plain one, on chains that suit them and on those that don't."""

import operator
import pickle
import random
from fractions import Fraction
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactboard as eb
from exactboard.exact.linear import reconstruction
from exactboard.exact.linear import solve as chooser
from exactboard.exact.linear.lifted import Lifted, _values, lifted_moments
from exactboard.exact.linear.lifting import Lifter, _combined, constant, moment_digits
from exactboard.exact.linear.reconstruction import nearest_fraction
from exactboard.exact.linear.sparse import SolverNotApplicableError, dot, is_narrow, transposed
from exactboard.exact.linear.substitution import solve_by_substitution
from exactboard.exact.numbers.scalars import ONE
from exactboard.exact.phase_type.moments import moments
from exactboard.expressions.reading import scalar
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
    except SolverNotApplicableError:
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
        expected = moments(rows, start, counted, order, exits)[1:]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("exactboard.exact.linear.lifted.is_narrow", lambda _: False)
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
    with pytest.raises(SolverNotApplicableError):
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


def exactly(whole):
    return sympy.Matrix(whole.tolist())


@pytest.mark.parametrize("noise", [0, 1e-7])
@pytest.mark.parametrize("seed", range(3))
def test_each_digit_s_bound_holds_all_that_follows(seed, noise):
    source, bits = random.Random(seed), 12
    weights = [[source.randint(1, 9) for _ in range(4)] for _ in range(4)]
    rows = leaky([[Fraction(x, sum(row)) for x in row] for row in weights], 50)
    lifter = Lifter(rows, left=False)
    inverse, factors = exactly(lifter._matrix.toarray()).inv(), lifter._factors
    assert (
        max(map(sum, inverse.tolist()))
        <= lifter._inverse
        <= 2 * max(map(sum, inverse.tolist())) + 1
    )
    lifter._factors = SimpleNamespace(solve=lambda *given: factors.solve(*given) * (1 + noise))
    exits, scales = np.array([5, -7, 0, 1]), sympy.diag(*lifter.scales.tolist())
    moments, table = [inverse * exactly(exits)], [[1], [-1, 2]]
    for row in table:
        moments.append(inverse * scales * sum(map(operator.mul, row, moments), sympy.zeros(4, 1)))
    streams = [
        lifter.digits(constant(exits), bits),
        *moment_digits(lifter, lifter.scales, table, exits, bits),
    ]
    for stream, exact in zip(streams, moments, strict=True):
        rest = exact
        for digit, bound in islice(stream, 8):
            rest -= exactly(digit)
            assert max(map(abs, rest)) <= bound
            rest *= 2**bits


def test_digits_whose_error_is_too_large_give_no_fraction():
    # These are the digits of 1/3, to 40 bits.
    def read(error):
        digits = [[(np.array([x, 0]), error)] for x in (0, 2**40 // 3)]
        return _values(digits, np.array([-5, 5]), 40, [1000], 1)

    assert read(1) == [scalar("-5/3")]
    with pytest.raises(SolverNotApplicableError):
        read(2**40 // (2 * 10 * 1000**2) + 1)


@pytest.mark.parametrize("guess", [[-(2.0**62), 1], [1, 2.0**62], [-9, -9], [1, 100]])
def test_a_guess_that_would_overflow_or_proves_no_bound_is_unfit(guess):
    lifter = Lifter({0: {1: ONE / 2}, 1: {0: ONE / 2}}, left=False)
    lifter._factors = SimpleNamespace(solve=lambda *_: np.array(guess, float))
    with pytest.raises(SolverNotApplicableError):
        lifter._guess(np.ones(2)) if max(map(abs, guess)) > 100 else lifter._inverse_bound()


def test_a_fed_side_s_bound_adds_up_those_of_its_feeds():
    feeds = [iter([(np.array([1, 2]), unknown)]) for unknown in (3, 5)]
    term, bound = next(_combined(feeds, [-2, 7], np.array([10, 1])))
    assert (term.tolist(), bound) == ([50, 10], 10 * (2 * 3 + 7 * 5))


def test_a_digit_s_bound_allows_for_what_is_unknown_of_the_side():
    # Here A is 2 on the diagonal and -1 off it, so a side of ones gives ones.
    lifter = Lifter({0: {1: ONE / 2}, 1: {0: ONE / 2}}, left=False)
    _, bound = next(lifter.digits(iter([(np.array([1, 1]), 1000)]), 10))
    assert bound >= 1000
    assert lifter._norm == 3


def test_digits_that_would_overflow_in_the_next_system_are_unfit():
    feed = iter([(np.array([1, -(2**50)]), 0)])
    with pytest.raises(SolverNotApplicableError):
        next(_combined([feed], [-(2**6)], np.array([2**6, 1])))


@pytest.mark.parametrize("weight", [f"1/{10**40}", f"{10**40}", "p"])
def test_weights_and_sides_that_fit_no_machine_word(weight):
    rows, weight = leaky([[Fraction(1, 3)] * 3] * 3, 4), scalar(weight)
    lifted = Lifted(rows, {0: ONE}, unexpected, left=False)
    assert dot({0: weight, 1: ONE}, lifted) == 2 * weight + 1
    with pytest.raises(SolverNotApplicableError):
        Lifted(rows, {0: weight}, unexpected, left=False)
    with pytest.raises(KeyError):
        lifted[3]


@pytest.mark.parametrize("chance", ["1/3", "p"])
def test_large_systems_with_a_symbol_on_either_side(chance, monkeypatch):
    monkeypatch.setattr(chooser, "_SMALL", 0)
    rows = dict.fromkeys(range(3), dict.fromkeys(range(3), scalar(chance) / 3))
    side = dict.fromkeys(rows, scalar("q" if chance == "1/3" else 1))
    expected = side[0] / (1 - scalar(chance))
    assert chooser.solve(rows, side)[0] == expected
    assert chooser.solve_directly(rows, [{0: ONE}, side])[1][0] == expected


def test_the_chooser_lifts_only_where_that_is_quickest():
    def line(length, cyclic=False):
        ends = {length: {0: ONE / 2} if cyclic else {}}
        return {i: {i + 1: ONE / 1009} for i in range(length)} | ends

    assert chooser.suits_lifting(line(300, cyclic=True), {})
    assert chooser.suits_lifting(line(300), {})
    assert not chooser.suits_lifting(line(100, cyclic=True), {})
    assert not chooser.suits_lifting({i: {300: ONE / 7} for i in range(300)} | {300: {}}, {})
    assert isinstance(chooser.solve(line(300), {300: ONE}), Lifted)
    assert is_narrow(line(300))
    assert not is_narrow({i: {i: ONE / 2, 300: ONE / 2} for i in range(300)})


def test_a_hint_that_nearly_fits_is_not_taken():
    value, shift = Fraction(10**9, 3 * 10**9 + 1), 70
    for hint in 3, 3 * 10**9 + 1:
        assert nearest_fraction(round(value * 2**shift), shift, 2**32, hint) == scalar(value)
    # These two differ by just 1 over the product of their denominators.
    value = Fraction(2**32 - 2, 2**32 - 1)
    assert nearest_fraction(round(value * 2**shift), shift, 2**32, 2**32) == scalar(value)


@pytest.mark.parametrize("seed", range(30))
def test_a_leap_is_some_of_euclid_s_own_steps(seed, monkeypatch):
    monkeypatch.setattr(reconstruction, "_LEADING", 12)
    source = random.Random(seed)
    for _ in range(20):
        b, a = sorted(source.getrandbits(40) for _ in range(2))
        p, q, r, s = reconstruction._leap(a, b)
        pairs = [(a, b)]
        while pairs[-1][1]:
            pairs.append((pairs[-1][1], pairs[-1][0] % pairs[-1][1]))
        assert (p * a + q * b, r * a + s * b) in pairs
