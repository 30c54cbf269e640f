"""Formulas for a general N, against the explicit chains."""

from fractions import Fraction
from functools import cache

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactboard as eb

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

RUIN = "i in 0..N; i -> i + 1: p if 0 < i < N; i -> i - 1: 1 - p if 0 < i < N"
REFLECTED = "i in 0..N; i -> min(i + 1, N): p; i -> max(i - 1, 0): 1 - p"
EHRENFEST = "i in 0..N; i -> i + 1: p*(N - i)/N; i -> i - 1: (1 - p)*i/N; i -> i: rest"
LAPLACE = "i in 0..N; i -> i + 1: (N - i)^2/N^2; i -> i - 1: i^2/N^2; i -> i: rest"
MORAN = "i in 0..N; i -> i + 1: i*(N - i)/N^2; i -> i - 1: i*(N - i)/N^2; i -> i: rest"
RUNS = "i in 0..N; i -> i + 1: p if i < N; i -> 0: rest"
MACHINES = "i in 0..N; time = continuous; i -> i + 1: (N - i)*p; i -> i - 1: 1 if i > 0"
DEATHS = "i in 0..N; time = continuous; i -> i - 1: i*p + 1 if i > 0"
SPEEDING = (
    "i in 0..N; i -> i + 1: (i + 2)/(i + 6 - 4*p) if i < N; i -> max(i - 1, 0): rest if i < N"
)
CYCLE = "i in 0..N; i -> (i + 1) % (N + 1): 1/2; i -> (i - 1) % (N + 1): 1/2"

ASKED = [
    (RUIN, "starting_at(i).outcomes[0]"),
    (RUIN, "starting_at(i).length.mean"),
    (CYCLE, "starting_at(i).time_to(0).variance"),
    (SPEEDING, "starting_at(1).length.variance"),
    (RUIN, "starting_at(i).visits[j]"),
    (RUIN, "starting_at(i).given(N).length.mean"),
    (RUIN, "given(N).P(X1 = i + 1 | X0 = i)"),
    (REFLECTED, "stationary.mean"),
    (REFLECTED, "starting_at(i).return_time.mean"),
    (EHRENFEST, "stationary[i]"),
    (LAPLACE, "stationary.variance"),
    (MORAN, "starting_at(i).length.mean"),
    (RUNS, "stationary[i]"),
    (RUNS, "starting_at(i).time_to(N).mean"),
    (MACHINES, "stationary.mean"),
    (DEATHS, "starting_at(i).length.mean"),
]


@cache
def general(model, question):
    return sympy.S(eb.analyze(model).ask(question))


def value_at(formula, point):
    """Every piece whose condition holds must give the value, and not only the first."""
    point = {sympy.Symbol(name): sympy.Rational(x) for name, x in point.items()}
    pieces = formula.args if isinstance(formula, sympy.Piecewise) else [(formula, sympy.true)]
    holding = [x for x, when in pieces if when != sympy.true and when.subs(point)]
    holding = holding or [x for x, when in pieces if when == sympy.true]
    return [x.subs(point).doit() for x in holding]


def explicit(model, question, point):
    for name in "ij":
        question = question.replace(f"({name})", f"({point[name]})")
        question = question.replace(f"[{name}]", f"[{point[name]}]")
        question = question.replace(f"= {name}", f"= {point[name]}")
    values = {"N": point["N"]} | ({"p": point["p"]} if " p" in model or "*p" in model else {})
    return eb.analyze(model, values=values).ask(question)


def is_same(first, second):
    return first == second or abs((first - second).evalf(40)) < 1e-30


@st.composite
def points(draw):
    n = draw(st.integers(1, 12))
    level = st.one_of(st.sampled_from([0, 1, n - 1, n]), st.integers(0, n))
    fair = st.just(Fraction(1, 2))
    chance = st.one_of(fair, st.fractions("1/20", "19/20", max_denominator=20))
    return {"N": n, "i": draw(level), "j": draw(level), "p": draw(chance)}


@pytest.mark.parametrize(("model", "question"), ASKED)
@settings(max_examples=6)
@given(point=points())
def test_a_formula_is_true_of_each_chain(model, question, point):
    assume("i + 1" not in question or point["i"] < point["N"])
    values = value_at(general(model, question), point)
    try:
        expected = explicit(model, question, point)
    except eb.ExactboardError:
        # Nothing can be given an ending that can't happen, and no piece claims otherwise.
        assert "given" in question
        assert not values
        return
    assert values
    assert all(is_same(value, expected) for value in values)
