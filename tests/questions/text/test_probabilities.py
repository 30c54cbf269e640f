"""P, E and Var against sums over every path."""

import itertools
import math

import pytest
import sympy
from hypothesis import given, settings

import exactboard as eb
from tests.strategies import matrices
from tests.support import OZ, PIG, R, refused, ruin

THREE = [["1/5", "3/10", "1/2"], ["3/5", "2/5", 0], [0, "3/10", "7/10"]]
COIN = eb.analyze("[1/2 1/2; 1/4 3/4]")
n = sympy.Symbol("n")

# Each condition leaves the earliest state free, so that the chain's own start holds.
QUESTIONS = [
    ("P(X1 = 1, X3 = 0)", lambda x: x[1] == 1 and x[3] == 0, None),
    ("P(X_1 = 0 | X[3] in [0, 1])", lambda x: x[1] == 0, lambda x: x[3] in (0, 1)),
    ("P(X0 = 0 | X₃ ≠ 1)", lambda x: x[0] == 0, lambda x: x[3] != 1),
    ("P(X1 = X2 = X3)", lambda x: x[1] == x[2] == x[3], None),
    ("P(0 < X2 <= X3)", lambda x: 0 < x[2] <= x[3], None),
    ("P(X1 = 0 or X2 = 1 and not X3 >= 1)", lambda x: x[1] == 0 or (x[2] == 1 > x[3]), None),
    ("P(X1 = 0 or X1 = 1, X2 not in {0})", lambda x: x[1] in (0, 1) and x[2] != 0, None),
    ("P((X1 = 0, X2 = 1) or 1 == X_{3})", lambda x: (x[1], x[2]) == (0, 1) or x[3] == 1, None),
    ("P(X1 + X2 + X3 in [2, 3])", lambda x: sum(x[1:]) in (2, 3), None),
    ("E(X3^2 - X1/2 + 1 | X2 > 0)", lambda x: x[3] ** 2 - R(x[1], 2) + 1, lambda x: x[2] > 0),
    ("E[2 + 3*(X1 + 1)*(X1 + X3)]", lambda x: 2 + 3 * (x[1] + 1) * (x[1] + x[3]), None),
    ("E(1 + 2*(3 + X1 + X2))", lambda x: 7 + 2 * (x[1] + x[2]), None),
    ("E(abs(X3 - X1) + max(X0, X2))", lambda x: abs(x[3] - x[1]) + max(x[0], x[2]), None),
    ("E(X0/X2 | X2 != 0)", lambda x: R(x[0], x[2]), lambda x: x[2] != 0),
    ("E((X1 = 1) + (X2 = 1) - 2^X3)", lambda x: x[1:3].count(1) - 2 ** x[3], None),
]


def over_paths(matrix, start, value, condition):
    entries, sums = [[sympy.S(x) for x in row] for row in matrix], [0, 0]
    for path in itertools.product(range(len(matrix)), repeat=4):
        chance = start[path[0]] * math.prod(entries[i][j] for i, j in itertools.pairwise(path))
        if chance != 0 and (condition is None or condition(path)):
            worth = value(path)
            sums[0] += chance * (int(worth) if isinstance(worth, bool) else worth)
            sums[1] += chance
    return sums[0] / sums[1] if sums[1] else None


@settings(max_examples=8)
@given(matrices(3).filter(lambda matrix: len(matrix) > 1))
def test_against_the_sum_over_paths(matrix):
    start = [R(1, len(matrix))] * len(matrix)
    chain = eb.analyze(matrix, start=start)
    for question, value, condition in QUESTIONS:
        if (expected := over_paths(matrix, start, value, condition)) is None:
            with refused("probability 0"):
                chain.ask(question)
        else:
            assert chain.ask(question) == expected, question


@pytest.mark.parametrize(("question", "value", "condition"), QUESTIONS)
def test_with_symbols(question, value, condition):
    matrix = [["1-p", "p", 0], ["q", 0, "1-q"], ["1/2", 0, "1/2"]]
    answer = eb.analyze(matrix, start=["1/2", "1/2", 0]).ask(question)
    assert sympy.cancel(answer - over_paths(matrix, [R(1, 2), R(1, 2), 0], value, condition)) == 0


def test_a_condition_that_fixes_the_earliest_state_starts_the_chain_there():
    chain = eb.analyze(THREE, start=1)
    assert chain.after(1)[2] == 0
    assert chain.ask("P(X2 = 1 | X1 = 2)") == chain.ask("P(X[10^12 + 1] = 1 | X[10^12] = 2)")
    assert chain.probability({2: 1}, given={1: 2}) == R(3, 10)
    assert chain.ask("P(X2 = 1 | X1 > 1)") == R(3, 10)
    with refused("probability 0"):
        chain.ask("P(X0 = 1 | X1 = 2)")
    # Neither start is met from the model's own.
    assert eb.analyze("chutes-and-ladders").ask("P(X1 = 2 | X0 = 1)") == R(1, 6)
    assert eb.analyze(ruin(1, 3, "1/3")).ask("P(X1 = 3 | X0 = 2)") == R(1, 3)


def test_names_groups_and_views():
    assert eb.analyze(OZ).ask("P(X1 = N, X2 in [R, 'N'])") == R(1, 8)
    board = eb.analyze("monopoly-uk")
    assert board.ask("by_roll.P(X2 in orange)") == board.by_roll.after(2)["orange"]
    assert COIN.ask("starting_at(1).Var(X1)") == R(3, 16)
    assert eb.analyze(PIG).ask("E(X1 | X1 != bust)") == 4


@pytest.mark.parametrize(
    "question",
    ["P(X[{n}] = 1)", "E(X0 + X[{n} + 1]*X[{n} + 2])", "P(X[2*{n} + 1] = 2, X1 = 0 | X0 = 1)"],
)
def test_a_formula_in_n_agrees_with_each_number(question):
    chain = eb.analyze(THREE)
    formula = chain.ask(question.format(n="n"))
    for k in range(4):
        assert sympy.expand(formula.subs(n, k)) == chain.ask(question.format(n=k))


def test_a_dense_chain_whose_rows_have_their_own_denominators():
    weights = sympy.Matrix(16, 16, lambda i, j: (i * j + i + j) % 7 + (i == j))
    matrix = sympy.Matrix([weights.row(i) / sum(weights.row(i)) for i in range(16)])
    expected = sum((matrix**2)[0, j] * (j - 3) * (matrix**3)[j, 5] for j in range(16))
    assert eb.analyze(matrix, start=0).ask("E((X2 - 3)*(X5 = 5))") == expected


def test_far_times():
    with refused("too long to hold"):
        COIN.ask("P(X[10^12] = 1)")
    assert COIN.ask("starting_at('stationary').P(X[10^12] = 1)") == R(2, 3)
    assert eb.analyze("[0 1; 1 0]").ask("P(X[10^12] = 1)") == 0
    far = COIN.approximate(20).ask("E(X[10^12] - 2*X[10^12]*X[2*10^12])")
    assert abs(far.lower - (R(2, 3) - R(8, 9))) < R(1, 10**20)


def test_the_models_own_symbols_win():
    chain = eb.analyze([["1-P", "P", 0], [0, "1-X1", "X1"], ["kemeny", 0, "1-kemeny"]])
    p, x1, kemeny = sympy.symbols("P X1 kemeny")
    assert chain.ask("P + X1 + kemeny") == p + x1 + kemeny
    assert chain.ask("P(X[1] = 1) * E(X1)") == p * x1
    with refused("write X[3]"):
        chain.ask("P(X1 = 1)")


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("P(X1)", "needs an event"),
        ("P(X1 = 7)", "no state 7"),
        ("P(X1 = [0, 1])", "in [0, 1]"),
        ("P(X[-1] = 0)", "whole number, 0 or more"),
        ("P(X[1/2] = 0)", "whole number"),
        ("P(X1 = 0 | X2 = 0 | X3 = 0)", "out of place"),
        ("P(X1 not 0)", "'in'"),
        ("E(1/X1)", "divides by zero"),
        ("E(sqrt(X1))", "abs, min and max"),
        ("P(X1 < z)", "value of z"),
        ("P(X[n] = 0, X[2*n] = 1)", "only one gap"),
        ("length.P(X1 = 0)", "only a view"),
        ("X3", "P(X3 = 2"),
        ("probability([1, 2])", "table of times and states"),
        ("P(" + "(" * 60 + "X1 = 0" + ")" * 61, "nested"),
    ],
)
def test_what_is_refused(question, words):
    with refused(words):
        COIN.ask(question)


def test_arithmetic_on_a_name_is_refused():
    with refused("'bust'", "not a number"):
        eb.analyze(PIG).ask("E(X1)")
