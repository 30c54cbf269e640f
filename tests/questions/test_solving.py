"""`solve`, `argmax` and `argmin`. Each expected value is derived by hand, or found by a scan."""

import random
from itertools import pairwise

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.support import R, cases, noted, quietly, refused, ruin

sqrt, p = sympy.sqrt, sympy.Symbol("p")
# π₀ = 3/(3 + 10p).
SWITCH = "[1-p p; 3/10 7/10]"
# The mean wait for two heads running is (1 + p)/p².
TWO_HEADS = "[1-p p 0; 1-p 0 p; 0 0 1]"
# It ends with probability min(1, (1 − p)/p), after 1/(1 − 2p) steps on average if p < 1/2.
CLIFF = "i in 0..oo; start = 1; i -> i + 1: p if i > 0; i -> i - 1: 1 - p if i > 0"


def ask(model, question, **rules):
    with quietly():
        return eb.analyze(model, **rules).ask(question)


@pytest.mark.parametrize("case", cases("cases/equations.json"), ids=lambda case: case["id"])
def test_case(case):
    answer = ask(case["model"], case["ask"], **case["rules"])
    found, wanted = sympy.flatten([answer]), sympy.flatten([sympy.sympify(case["answer"])])
    if case["topic"] == "equations":
        assert [x.lhs for x in found] == [x.lhs for x in wanted]
        found, wanted = [x.rhs for x in found], [x.rhs for x in wanted]
    assert [sympy.simplify(a - b) for a, b in zip(found, wanted, strict=True)] == [0] * len(wanted)


@pytest.mark.parametrize(
    ("model", "question", "answer"),
    [
        (SWITCH, "solve(stationary[0] = 1/10, p)", []),
        (SWITCH, "solve(stationary[0] = 1)", [0]),
        (SWITCH, "solve(stationary[0] = p, p)", [(sqrt(129) - 3) / 20]),
        (SWITCH, "solve('stationary[0] = 40%', 'p')", [R(9, 20)]),
        (SWITCH, "solve(stationary[0] = exp(-1))", [3 * (sympy.E - 1) / 10]),
        (SWITCH, "solve(stationary.stdev = 2/5)", [R(3, 40)]),
        (SWITCH, "solve(diff(p * stationary[0]^2, p) = 0)", [R(3, 10)]),
        (SWITCH, "solve(p^3 = 1/2)", [sympy.root(R(1, 2), 3)]),
        (SWITCH, "starting_at(1).solve(after(2)[0] = 0.3)", [R(7, 10)]),
        (SWITCH, "argmin(stationary[0])", [1]),
        (SWITCH, "argmax(min(stationary[0], stationary[1]))", [R(3, 10)]),
        (SWITCH, "argmin(abs(stationary[0] - 1/3))", [R(3, 5)]),
        (SWITCH, "argmax(stationary.stdev)", [R(3, 10)]),
        # At p = 0 the formula for `ends`, which is 1, fails; and play is trapped, not over.
        (TWO_HEADS, "solve(ends = 0)", [0]),
        (TWO_HEADS, "solve(length.mean = 0)", []),
        (TWO_HEADS, "solve(length.mean = oo)", [0]),
        (TWO_HEADS, "argmin(length.mean)", [1]),
        # The formula 1/(1 + p) is 1 at p = 0, where there are many stationary distributions.
        ("[1-p^2 p^2; p 1-p]", "solve(stationary[0] = 1)", []),
        ("[1-p 1/2; p 1/2]", "solve(stationary[0] = 1/2)", [R(1, 2)]),
        ("[p q; 1/2 1/2]", "solve(stationary[0] = 3/4)", [R(5, 6)]),
        ("[1-p^2 p^2; 1/4 3/4]", "solve(stationary[0] = 1/2)", [-R(1, 2), R(1, 2)]),
        ("[1-p p; 1/sqrt(2) 1-1/sqrt(2)]", "solve(stationary[0] = 1/2)", [sqrt(2) / 2]),
        ("[-a a; 3 -3]", "solve(stationary[0] = 1/4, a)", [9]),
        ("[-a a; 0 0]", "argmin(length.mean + 4*a, a)", [R(1, 2)]),
        ("a -- b: w, b -- c, c -- a", "solve(stationary['c'] = 1/4)", [2]),
        ("i in 0..1; i -> 1 - i; gain += c*i + 1", "solve(rate('gain') = 0)", [-2]),
        (ruin(1, 3), "solve(outcomes[3] = 1/2)", [(sqrt(5) - 1) / 2]),
        (ruin(1, 3), "argmin(outcomes[3])", [0]),
        (CLIFF, "solve(ends = 1/2)", [R(2, 3)]),
        (CLIFF, "solve(length.mean = 5)", [R(2, 5)]),
        (CLIFF.replace("i + 1", "i + 2"), "solve(ends = 1/2)", [R(4, 7)]),
        # Only far out does a p over 1/2 make the rest negative.
        ("i in 1..oo; i -> i + 1: 2p*i/(i + 1); i -> 1: rest", "argmax(after(1)[2])", [R(1, 2)]),
    ],
)
def test_values(model, question, answer):
    found = ask(model, question)
    assert [sympy.simplify(a - b) for a, b in zip(found, answer, strict=True)] == [0] * len(answer)


def test_a_queue_and_a_family():
    # The mean number is a/(s − a).
    assert ask("queue", "solve(stationary.mean = 4)", arrival="a", service=2) == [R(8, 5)]
    assert ask("queue", "argmin(stationary.mean + s)", arrival=1, service="s") == [2]
    assert ask("branching", "solve(ends = 1/2)", offspring={0: "1 - p", 2: "p"}) == [R(2, 3)]


def test_what_is_seen_and_a_horizon():
    # P(Y1 = 0) = p/2 + 1/6, so 9/10 would need a p over 1.
    emits = [["p", "1-p"], ["1/3", "2/3"]]
    assert ask("[1/2 1/2; 1/4 3/4]", "solve(P(Y1 = 0) = 1/2)", emits=emits) == [R(2, 3)]
    assert ask("[1/2 1/2; 1/4 3/4]", "solve(P(Y1 = 0) = 9/10)", emits=emits) == []
    assert ask("[1-p p; 0 1]", "argmax(length.mean)", horizon=2) == [0]


def both_hit(p=0.5):
    first, second = random.random() < p, random.random() < p
    return "win" if first and second else "lose"


def test_a_program_has_no_negative_probability_though_its_chain_would():
    game = eb.analyze(both_hit, p=p)
    assert game.solve("outcomes['win'] = 1/4", p) == [R(1, 2)]
    assert (game.argmax("outcomes['win']"), game.argmin("outcomes['win']")) == ([1], [0])


def test_a_tie_at_two_roots_of_high_degree_is_proved():
    question = "argmax((p*(1 - p))^3 * (1 - 2*p)^2 * (3 - p*(1 - p)) * (2 + p*(1 - p)) + {})"
    view = eb.analyze(SWITCH).approximate(40)
    left, right = view.ask(question.format(0))
    assert 1 in left + right
    (only,) = view.ask(question.format("p/10^60"))
    assert only > R(1, 2)


def test_what_the_command_prints_is_marked_exact(command):
    question = "solve(after(2)[0] = 1/2)"
    printed = command("ask", SWITCH, question, "--digits", "4").out.strip()
    assert printed == "[17/20 - sqrt(89)/20 ≈ 0.3783]"
    assert str(eb.check(SWITCH, question, printed)).startswith("exact")


def test_decimals():
    (root,) = eb.analyze(SWITCH).approximate(30).solve("after(1)[0]^3 = 1/2")
    assert (1 - root.upper) ** 3 < R(1, 2) < (1 - root.lower) ** 3
    assert root.upper - root.lower < R(1, 10**30)


@pytest.mark.parametrize(
    ("model", "question", "words"),
    [
        (TWO_HEADS, "solve(ends = 1)", "whole interval of solutions: it holds for 0 < p < 1"),
        (CLIFF, "argmax(ends)", "whole interval of solutions: it is greatest for 0 < p < 1/2"),
        (TWO_HEADS, "argmax(length.mean)", "isn't attained"),
        ("[1-p^2 p^2; p 1-p]", "argmax(stationary[0])", "tends to 1 as p tends to 0"),
        ("[-a a; 3 -3]", "argmin(stationary[0])", "tends to 0 as a tends to oo"),
        ("[-a a; 3 -3]", "solve(after(1)[0] = 1/2)", "isn't algebraic in a"),
        (SWITCH, "solve(stationary[0] > 1/2)", "needs an equation"),
        (SWITCH, "solve(stationary[0] = 1/2, q)", "no symbol 'q'"),
        (SWITCH, "solve(after(n)[0] = 1/2, n)", "quantile"),
        (SWITCH, "solve(after(n)[0] = 1/2, p)", "depends on n"),
        (SWITCH, "argmax(stationary)", "table"),
        ("[1-p p; q 1-q]", "solve(stationary[0] = 1/2, p)", "values.q"),
        ("[1/2 1/2; 0 1]", "solve(length.mean = 2)", "no symbol"),
    ],
)
def test_refusal(model, question, words):
    with refused(words):
        ask(model, question)


def test_a_boundary_that_no_model_can_be_given_is_noted():
    with pytest.warns(eb.ExactboardWarning, match="formula was taken to hold"):
        (end,) = eb.analyze("[1-p^2-p^3 p^2+p^3; 1/2 1/2]").argmin("stationary[0]")
    assert abs((end**2 + end**3).evalf(30) - 1) < 1e-25


ROWS = st.permutations(["p", "1-p", "0"]) | st.permutations(["p^2", "p*(1-p)", "1-p"])
ROWS |= st.permutations(["p/2", "1/3", "2/3-p/2"])


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(ROWS, min_size=2, max_size=2), st.integers(1, 9))
def test_roots_and_optima_fit_a_scan_of_sympys_matrix_power(rows, tenths):
    rows, level = [["1-p", "p/2", "p/2"], *rows], R(tenths, 10)
    matrix = sympy.Matrix(sympy.sympify([[x.replace("^", "**") for x in row] for row in rows]))
    chance = sympy.Poly((matrix**4)[0, 0], p)
    scan = [(x, chance.eval(x)) for x in (R(k, 50) for k in range(51))]
    chain, error = noted(rows).approximate(30), R(1, 10**20)
    roots = [getattr(x, "lower", x) for x in chain.solve(f"after(4)[0] = {level}")]
    assert all(abs(chance.eval(x) - level) < error for x in roots)
    for (a, first), (b, second) in pairwise(scan):
        if (first - level) * (second - level) <= 0:
            assert any(a - error <= x <= b + error for x in roots)
    least = getattr(least := chain.argmin("after(4)[0]")[0], "lower", least)
    assert 0 <= least <= 1
    assert chance.eval(least) <= min(y for _, y in scan) + error


@pytest.mark.parametrize(
    ("model", "question", "lines"),
    [
        (TWO_HEADS, "solve(length.mean = 12)", ["0 ≤ p ≤ 1", "p = -1/4", "At p = 0", "p = 1/3 ⇒"]),
        (SWITCH, "solve(stationary[0] = 1/10)", ["p = 27/10", "no solution"]),
        ("[1-p p 0; 0 p 1-p; 0 0 1]", "argmin(length.mean)", ["f(0) = ∞", "f(1/2) = 4"]),
        (CLIFF, "solve(ends = 1/2)", ["For 0 < p < 1/2 the equation is false", "2 - 3*p = 0"]),
    ],
)
def test_working(model, question, lines):
    working = eb.derive(noted(model), question)
    assert [line for line in lines if line not in working] == []
