"""The working in continuous time, read back from the printed page."""

import re

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.support import noted, refused
from tests.worked.equations import assert_the_working_holds, printed_equations

THREE = "[-3 1 2; 2 -5 3; 1 3 -4]"
FORK = "[-3 1 2 0; 1 -4 0 3; 0 0 0 0; 0 0 0 0]"
FLIP = "[-a a; b -b]"


@pytest.mark.parametrize(
    ("model", "question", "words"),
    [
        (THREE, "stationary", "Write out π Q = 0"),
        (THREE, "rate({0: 3, 1: 1})", "proportion of time"),
        (THREE, "time_to(2).variance", "stays for a mean time"),
        (THREE, "return_time.variance", "A return is a stay"),
        (THREE, "by_start('time_to(2).mean')", "stays for a mean time"),
        (THREE, "jump_chain.after(3)[1]", "jump chain"),
        (THREE, "reversed.time_to(2).mean", "reversed"),
        (THREE, "kemeny", "Z = (W - Q)^-1"),
        (THREE, "mean_passage_times[0, 2]", "stays for a mean time"),
        (THREE, "return_time.at_most(oo)", "minimal non-negative"),
        (THREE, "eigenvalues", "trace of Q"),
        (FLIP, "stationary[0]", "detailed balance"),
        (FORK, "long_run[2]", "no periods"),
        (FORK, "outcomes[3]", "work with the jump chain"),
        (FORK, "visits", "Each visit lasts"),
        (FORK, "fundamental", "To invert A"),
        (FORK, "length.at_most(-1)", "never negative"),
        (FORK, "total({0: 2, 1: 5})", "unit of time"),
        (FORK, "given(3).length.mean", "Bayes"),
    ],
)
def test_the_printed_equations_hold(model, question, words):
    chain = noted(model)
    page = str(eb.derive(chain, question))
    assert words in " ".join(page.split())
    assert "exponential time" in " ".join(page.split())
    # A view's matrices take the letters of the model's, which the reader can't follow.
    if not question.startswith(("reversed", "given")):
        checked, _ = assert_the_working_holds(page, chain.states)
        assert checked > 3


@pytest.mark.parametrize(
    ("model", "question", "entry"),
    [
        (FLIP, "after(t)[0]", (0, 0)),
        ("[-1 1 0; 0 -1 1; 1 0 -1]", "P(X2 = 1 | X0 = 2)", (2, 1)),
        ("[-2 2 0; 0 -2 2; 0 0 0]", "length.at_most(1)", (0, 2)),
        ("[-2 2 0; 0 -2 2; 0 0 0]", "length.median", (0, 2)),
        ("[-2 2 0; 0 -2 2; 0 0 0]", "length.density(t)", (0, 2)),
    ],
)
def test_the_weights_equations_give_the_exponential(model, question, entry):
    chain, t = noted(model), sympy.Symbol("t")
    page = str(eb.derive(chain, question)).translate(str.maketrans("₁₂₃", "123"))
    lines = [line for kind, line in printed_equations(page) if kind == "equation"]
    general, final = (sympy.S(x.partition(" = ")[2]) for x in lines if x.startswith("f(t)"))
    fitting = [sympy.Eq(*map(sympy.S, x.split(" = "))) for x in lines if re.search(r"^[^f]*c\d", x)]
    weights = sympy.solve(fitting, sympy.symbols("c1:4")[: len(fitting)])
    point = {t: sympy.Rational(1, 3), sympy.Symbol("a"): 2, sympy.Symbol("b"): 5}
    expected = (chain.matrix * t).subs(point).exp()[entry]
    for formula in general.subs(weights), final:
        assert abs((formula.subs(point) - expected).evalf(30)) < 1e-25


@settings(max_examples=4)
@given(st.lists(st.lists(st.integers(0, 2), min_size=3, max_size=3), min_size=3, max_size=3))
def test_the_working_holds_on_any_generator(rates):
    rates = [[x * (i != j) for j, x in enumerate(row)] for i, row in enumerate(rates)]
    chain = eb.analyze(rates, time="continuous", start=0)
    rewards = "total({0: 2, 2: 1})", "rate({0: 2, 2: 1})"
    for question in "return_time.variance", "length.variance", "long_run", "visits[1]", *rewards:
        assert_the_working_holds(eb.derive(chain, question), chain.states)


@pytest.mark.parametrize(
    ("question", "line", "entries"),
    [
        ("E(X[1/2])", "E[X[1/2]] = p₀₁(1/2) + 2 * p₀₂(1/2)", [("1/2", 0, 1), ("1/2", 0, 2)]),
        ("P(X1 = 1 | X3 = 2)", "P(X₁ = 1, X₃ = 2) = p₀₁(1) * p₁₂(2)", [(1, 0, 1), (2, 1, 2)]),
    ],
)
def test_the_factors_of_a_joint_probability_are_entries_of_the_exponential(question, line, entries):
    chain = noted("[-2 2 0; 0 -1 1; 0 0 0]")
    (found,) = (x for x in eb.derive(chain, question).splitlines() if line in x)
    p, q = ((chain.matrix * sympy.S(t)).exp()[i, j] for t, i, j in entries)
    expected = p + 2 * q if question.startswith("E") else p * q
    assert abs((sympy.S(found.split(" = ")[-2]) - expected).evalf(30)) < 1e-25


@pytest.mark.parametrize(
    ("question", "nearest"),
    [
        ("mixing_time()", "after(t) and stationary"),
        ("matrix^2", "jump_chain.matrix^n"),
        ("visits_per_return", "return_time.mean"),
        ("return_time.median", "return_time.mean"),
        ("accumulated({0: 1}).mean", "total("),
    ],
)
def test_what_has_no_working_names_the_nearest_that_has(question, nearest):
    with refused("no worked solution", nearest):
        eb.derive(noted(THREE), question)
