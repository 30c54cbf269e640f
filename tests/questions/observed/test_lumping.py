"""Lumping, against a search through every partition."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy.utilities.iterables import multiset_partitions

import exactboard as eb
from tests.support import R, noted, refused

WALK = "i in -3..3; start = 0; i -> i + 1: 1/2 if abs(i) < 3; i -> i - 1: 1/2 if abs(i) < 3"
MACHINES = (
    "a in 0..1; b in 0..1; time = continuous; up += a + b\n"
    "(0, b) -> (1, b): mu; (1, b) -> (0, b): lam; (a, 0) -> (a, 1): mu; (a, 1) -> (a, 0): lam"
)
TARGETS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=4, max_size=4)


@settings(max_examples=25)
@given(TARGETS, st.booleans())
def test_against_every_partition(targets, is_timed):
    matrix = [[Fraction(pair.count(j), 2) for j in range(4)] for pair in targets]
    if is_timed:
        matrix = [[x - (i == j) for j, x in enumerate(row)] for i, row in enumerate(matrix)]
    time = "continuous" if is_timed else "discrete"
    chain = noted(matrix, time=time, orientation="rows", start=0)
    endings, allowed = [i for i in range(4) if targets[i] == (i, i)], []
    for groups in multiset_partitions(list(range(4))):
        sums = [[sum(row[j] for j in group) for group in groups] for row in matrix]
        is_lumpable = all(sums[i] == sums[group[0]] for group in groups for i in group)
        assert chain.is_lumpable(groups) == is_lumpable
        if is_lumpable and all([i] in groups for i in endings):
            allowed.append([sums[group[0]] for group in groups])
            assert chain.lumped(groups).matrix.tolist() == allowed[-1]
    assert chain.lumped().matrix.tolist() == min(allowed, key=len)


@pytest.mark.parametrize(
    "by",
    [
        "abs(X)",
        "abs(i)",
        "max(X, -X)",
        abs,
        sympy.Abs(sympy.Symbol("X")),
        [0, [1, -1], {2, -2}, (3, -3)],
    ],
)
def test_the_ways_to_name_groups(by):
    folded = noted(WALK).lumped(by)
    assert (folded.states, folded.length.mean, folded.visits[1]) == ([0, 1, 2, 3], 9, 4)


def test_a_group_may_name_whole_states():
    game = eb.Game((0, 0), "d2", lambda s, roll: (roll, s[0]), square=lambda state: state[0])
    chain = eb.analyze(game)
    assert chain.lumped([chain.states]).matrix.tolist() == [[1]]
    assert chain.lumped([[0], [1], [2], [(1, 0)]]).after(1)[3] == R(1, 2)


def test_expressions_in_a_question():
    walk = noted(WALK)
    assert walk.ask("[is_lumpable(X % 2), is_lumpable(by=X^2), is_lumpable(X > 0)]") == [
        False,
        True,
        False,
    ]
    assert walk.ask("starting_at(-2).lumped(abs(X)).P(X1 = 3)") == R(1, 2)


def test_rates_symbols_and_rewards():
    machines, (lam, mu) = eb.analyze(MACHINES), sympy.symbols("lam mu")
    expected = sympy.Matrix([[-2 * mu, 2 * mu, 0], [lam, -lam - mu, mu], [0, 2 * lam, -2 * lam]])
    for counted in machines.lumped("a + b"), machines.lumped():
        assert counted.matrix == expected
        assert counted.rate("up") == 2 * mu / (lam + mu)
    with refused("no event"):
        machines.lumped("a").rate("up")


def test_the_coarsest_keeps_a_game_s_answers():
    def move(state, roll):
        total = state[0] + roll
        return eb.Move((total, roll), again=roll == 1 and total < 5, events={"pay": roll})

    game = eb.analyze(
        eb.Game((0, 0), "d3", move, lambda s: s[0] >= 5, square=lambda s: f"on {s[0]}")
    )
    lumped = game.lumped()
    assert len(lumped.states) < len(game.states)
    for question in "length.variance", "total('pay')", "given('on 6').total('pay')":
        assert lumped.ask(question) == game.ask(question)


@pytest.mark.parametrize(
    ("by", "words"),
    [
        (
            "X > 0",
            "-3 moves into {1, 2, 3} with the probability 0, and 0, of the same group, with 1/2",
        ),
        ([[0], [1, -1]], "No group has -3"),
        ([[0, 1], [1]], "two groups"),
        ([[0, 9]], "no state 9"),
        ("abs(Z)", "'Z' has no value"),
        (lambda state: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_refusals(by, words):
    with refused(words):
        noted(WALK).lumped(by)


def test_the_working_names_the_two_states():
    working = eb.derive("[0 1/2 1/2; 1/4 1/4 1/2; 3/4 1/4 0]", "is_lumpable([[0], [1, 2]])")
    assert "s₁₀ = 1/4" in working
    assert "s₂₀ = 3/4" in working
