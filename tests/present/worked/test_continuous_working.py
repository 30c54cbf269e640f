"""The working in continuous time, read back from the printed page."""

import pytest
import sympy

import exactboard as eb
from tests.present.worked.equations import assert_the_working_holds, printed_equations
from tests.support import noted, refused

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
        (FLIP, "stationary[0]", "Write out"),
        (FORK, "long_run[2]", "no periods"),
        (FORK, "outcomes[3]", "work with the jump chain"),
        (FORK, "visits", "Each visit lasts"),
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
    fitting = [
        sympy.Eq(*map(sympy.S, x.split(" = ")))
        for x in lines
        if "c" in x and "t" not in x.replace("sqrt", "")
    ]
    weights = sympy.solve(fitting, sympy.symbols("c1:4")[: len(fitting)])
    point = {t: sympy.Rational(1, 3), sympy.Symbol("a"): 2, sympy.Symbol("b"): 5}
    expected = (chain.matrix * t).subs(point).exp()[entry]
    for formula in general.subs(weights), final:
        assert abs((formula.subs(point) - expected).evalf(30)) < 1e-25


def test_what_has_no_working_says_what_has():
    with refused("no worked solution", "after(t)"):
        eb.derive(noted(THREE), "kemeny")
