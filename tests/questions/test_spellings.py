"""Limits, times and Kolmogorov's equations, as textbooks write them."""

import pytest
import sympy

import exactboard as eb
from tests.support import DRUNKARD, OZ, R, noted, quietly, refused

n, t = sympy.symbols("n t")
SWITCH = "[1/2 1/2; 1/3 2/3]"
# From 0 it enters the two states of a cycle with equal chances.
EVEN_ENTRY = "[0 1/2 1/2; 0 0 1; 0 1 0]"


def test_limits_that_grinstead_and_snell_give():
    assert noted(OZ).ask("matrix^oo").tolist() == [[R(2, 5), R(1, 5), R(2, 5)]] * 3
    limit = noted(DRUNKARD).matrix ** sympy.oo
    assert limit.tolist() == [[1 - R(i, 4), 0, 0, 0, R(i, 4)] for i in range(5)]


@pytest.mark.parametrize(
    ("model", "question", "answer"),
    [
        (EVEN_ENTRY, "(matrix^oo)[0, 1]", R(1, 2)),
        (EVEN_ENTRY, "(matrix^∞)[1, 0]", 0),
        (EVEN_ENTRY, "after(oo)[2]", R(1, 2)),
        # Half enters a state at even times, and half the same state at odd times.
        ("[0 1/2 1/2 0; 0 0 1 0; 0 0 0 1; 0 0 1 0]", "after(oo)[3]", R(1, 2)),
        (SWITCH, "P(X[m + 1] = 0 | X[m] = 1)", R(1, 3)),
        (SWITCH, "P(X_{k+1} = 0 | X_k = 0)", R(1, 2)),
        (SWITCH, "P(X[n] = 0 | X[n - 1] = 1)", R(1, 3)),
        ("i in -oo..oo; D ~ {-1, 1}; i -> i + D", "P(X[k + 2] = 5 | X[k] = 5)", R(1, 2)),
    ],
)
def test_answer(model, question, answer):
    assert noted(model).ask(question) == answer


@pytest.mark.parametrize(
    "question",
    [
        "after({n} - 2)[0]",
        "(matrix^({n} - 1))[1, 0]",
        "P(X[{n}] = 1 | X2 = 0)",
        "P(X1 = 0 | X[{n}] = 1)",
        "P(X[{n} - 1] = 0, X[{n} + 1] = 1, X1 = 1)",
        "E(X[2*{n} - 1] * X2)",
        "time_to(1).exactly({n} - 1)",
        "time_to(2).at_least({n} - 2)",
    ],
)
def test_a_formula_holds_wherever_its_times_are_in_order(question):
    chain = eb.analyze("[0 1 0; 1/4 1/2 1/4; 0 1 0]", start={0: "1/3", 1: "2/3"})
    formula = chain.ask(question.format(n="n"))
    for k in range(2, 6):
        assert sympy.expand(formula.subs(n, k)) == chain.ask(question.format(n=k))


def test_a_branching_process_takes_the_same_times():
    # With the law 1/2ᵏ⁺¹, generation n is empty with the probability n/(n + 1).
    family = eb.analyze("branching", offspring="Geometric(1/2)")
    assert family.ask("[after(n - 1)[0], P(X[n] = 0 | X1 = 1)]") == [(n - 1) / n] * 2


@pytest.mark.parametrize(
    ("model", "question", "words"),
    [
        (EVEN_ENTRY, "matrix^oo", "doesn't exist"),
        (EVEN_ENTRY, "(matrix^oo)[1, 1]", "period 2"),
        ("[0 1/3 2/3; 0 0 1; 0 1 0]", "after(oo)[1]", "doesn't exist"),
        ("[-1 1; 1 -1]", "matrix^oo", "after(oo)"),
        (SWITCH, "P(X[k + 1/2] = 0 | X[k] = 1)", "whole number"),
        (SWITCH, "P(X[n] = 0 | X[m] = 1)", "X[m + n]"),
        (SWITCH, "after(2 - n)[0]", "can't count steps"),
        (SWITCH, "forward_equations", "continuous time"),
        ("[-t t; 1 -1]", "forward_equations", "Rename"),
        ("i in 0..oo; time = continuous; i -> i + 1", "backward_equations", "finite range"),
    ],
)
def test_refusal(model, question, words):
    with refused(words), quietly():
        noted(model).ask(question)


@pytest.mark.parametrize("kind", ["forward_equations", "backward_equations"])
def test_the_matrix_exponential_solves_the_equations(kind):
    generator = sympy.Matrix([[-3, 2, 1], [0, -1, 1], [4, 0, -4]])
    solution = (generator * t).exp()
    known = {sympy.Function(f"P_{i}_{j}")(t): x for (i, j), x in solution.todok().items()}
    equations = noted(generator).ask(kind)
    assert len(equations) == 9
    assert {sympy.simplify((x.lhs - x.rhs).subs(known).doit()) for x in equations} == {0}


def test_states_name_the_functions_if_they_can():
    machine = noted("[-1 1; 2 -2]", states=["up", "down"])
    assert str(machine.forward_equations[1].lhs) == "Derivative(P_up_down(t), t)"
    with pytest.warns(eb.ExactboardWarning, match="places"):
        equations = noted("[-1 1; 2 -2]", states=["a_a", "a"]).forward_equations
    assert len({x.lhs for x in equations}) == 4


@pytest.mark.parametrize(
    ("model", "question", "line"),
    [
        ("[-2 2; 1 -1]", "forward_equations", "p'₀₁(t) = 2 * p₀₀(t) - p₀₁(t)"),
        ("[-2 2; 1 -1]", "backward_equations", "p'₁₀(t) = p₀₀(t) - p₁₀(t)"),
        ("[1 0 0; 1/4 1/4 1/2; 0 0 1]", "matrix^oo", "h₁ = 2/3"),
        (EVEN_ENTRY, "(matrix^oo)[0, 1]", "with period 2"),
        (SWITCH, "after(oo)[0]", "w₀ = 2/5"),
        (SWITCH, "P(X[n] = 1 | X1 = 1)", "Put n - 1 in place of n"),
    ],
)
def test_working(model, question, line):
    assert line in eb.derive(noted(model), question)
