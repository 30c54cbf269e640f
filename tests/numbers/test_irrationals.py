"""`exp` and `sqrt` in a model. Expected values come from mpmath, or from algebra by hand."""

import pickle

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import expression, floor, sign
from tests.support import R, noted, refused

exp, sqrt, n = sympy.exp, sympy.sqrt, sympy.Symbol("n")
HALF_LIFE = "[1/sqrt(2) 1-1/sqrt(2); 0 1]"
FOUR = "[1-x x 0 0; 1/5 1/5 3/5 0; 0 1/7 2/7 4/7; 1/2 0 1/3 1/6]"


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(80):
        yield


def in_mpmath(number):
    return mpmath.mpf(str(sympy.N(number, 70)))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("sqrt(2)^2", "2"),
        ("sqrt(2)*sqrt(3)", "sqrt(6)"),
        ("sqrt(0.08)", "√2/5"),
        ("1/(sqrt(3) - sqrt(2))", "sqrt(3) + 2^(1/2)"),
        ("exp(-1/10)^2", "exp(-0.2)"),
        ("exp(1/2)*exp(-1/3)", r"\exp(1/6)"),
        ("(1 - exp(-1))/(1 - exp(-1/2))", "1 + 1/exp(1/2)"),
        ("(p^2 - 2)/(p - sqrt(2))", r"p + \sqrt{2}"),
    ],
)
def test_equal_numbers_are_one_scalar(first, second):
    assert scalar(first) == scalar(second)
    assert hash(scalar(first)) == hash(scalar(second))
    assert scalar(expression(scalar(first))) == scalar(second)


LEAVES = st.sampled_from(["1", "3/7", "sqrt(2)", "sqrt(6)", "sqrt(1/3)", "exp(-1/2)", "exp(2/3)"])
FORMULAS = st.recursive(
    LEAVES, lambda x: st.tuples(x, st.sampled_from("+-*/"), x).map("({0[0]}{0[1]}{0[2]})".format)
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(FORMULAS)
def test_values_signs_and_floors_agree_with_sympy(formula):
    try:
        value = scalar(formula)
    except eb.ExactboardError:
        assert not abs(sympy.sympify(formula).evalf(50, maxn=60)) < 1e30
        return
    wanted = in_mpmath(sympy.sympify(formula))
    assert abs(in_mpmath(expression(value)) - wanted) < 1e-60
    assert sign(value) == (mpmath.sign(wanted) if abs(wanted) > 1e-60 else 0)
    assert -1e-60 < wanted - int(floor(value)) < 1


def test_a_hidden_zero_is_no_transition_and_no_divisor():
    chain = noted("[1-x x; 1/2 1/2]", values={"x": "sqrt(2)*sqrt(3) - sqrt(6)"})
    assert chain.absorbing == [0]
    with refused("divides by zero"):
        scalar("1/(exp(-1/10)^2 - exp(-1/5))")


def test_a_sign_is_exact_where_floats_cannot_tell():
    close = "sqrt(2) - 1.41421356237309504880168872420969807856967187537694807317668"
    with refused("negative"):
        eb.analyze([[f"1 - ({close})", close], [0, 1]])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("[1/2 sqrt(2)/3; 0 1]", "sums to sqrt(2)/3 + 1/2"),
        ("[exp(-a) 1-exp(-a); 0 1]", "values.q"),
        ("[sqrt(-1) 0; 0 1]", "no real root"),
        ("[e^(-1/2) q; 0 1]", "write exp(-1/2)"),
        ("[exp(-1)*exp(-0.1234567) q; 0 1]", "fewer digits"),
        ("[1/sqrt(10^50+1) q; 0 1]", "up to 40 digits"),
    ],
)
def test_refusal(model, words):
    with refused(words):
        eb.analyze(model)


def test_quantiles_settle_a_tie_and_reach_far():
    assert eb.analyze(HALF_LIFE).length.median == 2
    median = mpmath.ceil(mpmath.log(2) / -mpmath.log1p(-mpmath.exp(-20)))
    assert eb.analyze("[1-exp(-20) exp(-20); 0 1]").length.median == int(median)


def test_a_repeated_eigenvalue_is_seen():
    chain = eb.analyze("[x 1-x 0; 0 x 1-x; 0 0 1]", values={"x": 1 / sqrt(2)})
    assert chain.eigenvalues == {1: 1, sqrt(2) / 2: 2}
    assert sympy.simplify(chain.after(n)[1] - n * (sqrt(2) - 1) / sqrt(2) ** n) == 0


@pytest.mark.parametrize("x", [sqrt(2) / 3, exp(-1)])
def test_powers_agree_with_mpmath(x):
    chain = eb.analyze(FOUR, values={"x": x})
    matrix = mpmath.matrix(chain.matrix.applyfunc(lambda each: each.evalf(70)).tolist())
    assert abs(in_mpmath(chain.after(n)[0].subs(n, 5)) - (matrix**5)[0, 0]) < 1e-50
    for steps in 3, 5000:
        found, wanted = chain.approximate(30).after(steps)[1], (matrix**steps)[0, 1]
        assert in_mpmath(found.lower) <= wanted <= in_mpmath(found.upper)
    rates = noted(chain.matrix - sympy.eye(4))
    found, wanted = rates.approximate(30).after(1)[0], mpmath.expm(matrix - mpmath.eye(4))[0, 0]
    assert in_mpmath(found.lower) <= wanted <= in_mpmath(found.upper)


def test_terms_that_cancel_lose_no_digit():
    chain = eb.analyze("[1-x x; 0 1]", values={"x": "1 - exp(-1e-200)"})
    assert float(chain.length.mean) == 1e200


def test_formulas_queues_and_choices():
    cooling = noted("i in 0..2; i -> i + 1: exp(-i/2) if i < 2; i -> i: rest")
    assert cooling.length.mean == 1 + exp(R(1, 2))
    assert eb.analyze("queue", arrival=1, service="sqrt(2)").stationary.mean == 1 + sqrt(2)
    lines = "i in 0..1; [a] 0 -> 1: exp(-1); [a] 0 -> 0: rest; [b] 0 -> 1: 1/3; [b] 0 -> 0: rest"
    assert noted(lines, minimize="length.mean").length.mean == sympy.E


def test_every_action(tmp_path):
    chain = eb.analyze(HALF_LIFE)
    assert pickle.loads(pickle.dumps(chain)).length.mean == 2 + sqrt(2)
    assert "3.41421" in str(eb.report(chain))
    assert "3.41421" in str(eb.simulate(chain, 200, seed=1))
    assert "sqrt(2) + 2" in eb.derive(chain, "length.mean")
    assert eb.plot(noted("[1-exp(-1) exp(-1); 1 0]"), "long-run").axes[0].texts
    eb.export(chain, tmp_path / "chain.csv")
    assert eb.analyze(tmp_path / "chain.csv").matrix == chain.matrix
    with refused("Storm", "irrational"):
        eb.export(chain, tmp_path / "chain.drn")
