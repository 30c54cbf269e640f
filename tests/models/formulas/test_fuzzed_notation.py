"""Random expressions against Python's fractions, and garbled lines that are read or refused."""

import math
import operator
from contextlib import suppress
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.models.formulas.notation import read_expression
from exactboard.models.formulas.symbolic import as_sympy
from tests.support import fraction, noted, refused

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

BINARY = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} / {})": operator.truediv,
    "({} // {})": operator.floordiv,
    "({} % {})": operator.mod,
    "min({}, {})": min,
    "max({}, {})": max,
    "({} < {})": operator.lt,
    "({} >= {})": operator.ge,
    "({} = {})": operator.eq,
}
UNARY = {
    "(-{})": operator.neg,
    "abs({})": abs,
    "sign({})": lambda x: (x > 0) - (x < 0),
    "floor({})": math.floor,
    "ceil({})": math.ceil,
    "({}^3)": lambda x: x**3,
    "({}^-2)": lambda x: x**-2,
}
# Products of these fall on both sides of what 64 bits hold.
NUMBERS = [0, 1, 2, 7, 2**31 - 1, 2**31, 3037000500, 2**61 - 1, 2**62 - 1, 2**63, 10**30]
LEAVES = st.just(("i", Fraction)) | st.sampled_from(NUMBERS).map(
    lambda x: (str(x), lambda _: Fraction(x))
)


def applied(form, *parts):
    function = (BINARY | UNARY)[form]
    return form.format(*(x for x, _ in parts)), lambda i: Fraction(
        function(*(f(i) for _, f in parts))
    )


EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(applied, st.sampled_from(list(BINARY)), inner, inner)
        | st.builds(applied, st.sampled_from(list(UNARY)), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_arithmetic_is_that_of_fractions(expression):
    text, function = expression
    model = f"i in -3..3; i -> i; amount += {text}"
    try:
        expected = [function(i) for i in range(-3, 4)]
    except ZeroDivisionError:
        with refused("divides by zero"):
            noted(model)
        return
    assert [*map(fraction, noted(model).by_start("rate('amount')").values())] == expected
    assert fraction(as_sympy(read_expression(f"1*{text}"), {"i": sympy.Integer(2)})) == expected[5]


TEXTS = [
    "x in 0..3\nD ~ {0: 1/4, 1: 1/2, 2: rest}\nx -> max(3 - D, 0) if x <= 1\n"
    "x -> x - D if x > 1\nc += D",
    "w in {a, b}; u in 0..2; R ~ Binomial(u, p); (a, u) -> (b, u - R)\n"
    "(b, u) -> (a, 2); start = (b, 1)",
    "x in 0..N; N = 4; [go] x -> min(x + 1, N): 2/5; [stay] x -> 0: 10%; x -> x: rest; [go] c -= 1",
    "k in {0, 1, ..., 3}; time = continuous; k -> k + 1: 2a if not k = 3; "
    "k -> k // 2: k; assume = a < 1",
    "i in -oo..oo; start = {0: 1/2, 1: 1/2}; S ~ 2d2; i -> i + S - 3 if i in -5..5 or i % 2 = 0",
    "a -- b, b -- c: 2; c -- c: w",
]
PIECES = [
    *"019ixDab-+*/^%.,:;=<~#'()[]{}\n ",
    "..",
    "->",
    "oo",
    "rest",
    " if ",
    " in ",
    "9" * 25,
    "²",
]


@st.composite
def garbled(draw):
    parts = list(draw(st.sampled_from(TEXTS)))
    for _ in range(draw(st.integers(1, 2))):
        place, cut = draw(st.integers(0, len(parts))), draw(st.integers(0, 3))
        parts[place : place + cut] = draw(st.lists(st.sampled_from(PIECES), max_size=2))
    return "".join(parts)


@settings(max_examples=400)
@given(garbled())
def test_garbled_text_is_a_chain_or_is_refused(text):
    with suppress(eb.ExactboardError):
        chain = eb.analyze(text, limits={"states": 2000}, strategy="random")
        if chain._view.model.states:
            assert {sympy.cancel(sum(row)) for row in chain.matrix.tolist()} in ({0}, {1})
        else:
            assert sympy.cancel(chain.length.at_most(2) + chain.length.at_least(3)) == 1
