from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.exact.reading import scalar, symbol_values
from exactboard.exact.scalars import expression
from tests.support import R, refused

p, q = sympy.symbols("p q")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1/6", R(1, 6)),
        (" .25 ", R(1, 4)),
        ("12.5 %", R(1, 8)),
        ("1E-3", R(1, 1000)),
        ("1½", R(3, 2)),
        (0.1, R(1, 10)),
        (np.float32(0.1), R(1, 10)),
        (sympy.Float(0.1), R(1, 10)),
        (Decimal("0.10"), R(1, 10)),
        (Fraction(1, 3), R(1, 3)),
        ("1-p^2", 1 - p**2),
        ("1 − p²", 1 - p**2),
        ("2p(1-q)", 2 * p * (1 - q)),
        (r"\frac{1-p^{2}}{3}", (1 - p**2) / 3),
        (r"$\tfrac12 \cdot \alpha$", sympy.Symbol("alpha") / 2),
        ("lambda + E + I + N + S", sum(sympy.symbols("lambda E I N S"))),
    ],
)
def test_what_is_written_is_what_is_read(written, expected):
    assert sympy.expand(expression(scalar(written)) - expected) == 0


@pytest.mark.parametrize(
    "written",
    ["1/0", "1/2p", "1 1/2", "sqrt(2)", "p^q", "nan", "", "__import__('os')", "p.q", "(1+p)^99999"],
)
def test_text_that_is_no_probability(written):
    with refused(repr(written)):
        scalar(written)


@pytest.mark.parametrize("value", [True, None, float("nan"), float("inf"), 1j, sympy.pi, sympy.oo])
def test_objects_that_are_no_probability(value):
    with refused():
        scalar(value)


def test_values_may_use_one_another_but_not_themselves():
    assert symbol_values({"q": "1-p", "p": "1/4"})["q"] == scalar("3/4")
    with refused("by itself"):
        symbol_values({"q": "1-p", "p": "q"})


@settings(max_examples=500)
@given(st.text(r"0123456789.e+-*/^()pq%\frac{} ½²", max_size=10))
def test_any_text_is_read_or_refused(text):
    try:
        value = expression(scalar(text))
    except eb.ExactboardError:
        return
    assert not value.atoms(sympy.Float)
