from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.numbers.grammar import parse_question
from exactboard.numbers.reading import scalar, symbol_values
from exactboard.numbers.scalars import expression, simplest_between, substituted
from tests.support import R, fraction, refused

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
    ["1/0", "1/2p", "1 1/2", "sqrt(p)", "p^q", "nan", "", "__import__('os')", "p.q", "(1+p)^99999"],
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


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("(-1)^(10^30 + 1)", -1),
        ("(-1)^(10^30)", 1),
        ("0^(10^30)", 0),
        ("0^0", 1),
        ("0^2", 0),
        ("0*(-2)", 0),
        ("p^0", 1),
        ("+2", 2),
        ("2^10", 1024),
        (np.int64(3), 3),
        (sympy.Float(0.1 + 0.2), "3/10"),
        (sympy.Float("0.1234567890123456789012345", 25), "0.1234567890123456789012345"),
        ("(" * 49 + "1" + ")" * 49, 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_values_at_the_edges(written, value):
    assert fraction(expression(scalar(written))) == Fraction(value)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (True, "not a number"),
        ("0^-1", "divides by zero"),
        ("8^(1/3)", "not whole"),
        ("exp", "no exact rational value"),
        (r"\over", "can't be read"),
        ("(1, 2)", "',' at character 3"),
        ("(" * 50 + "1" + ")" * 50, "nested"),
        ("1" + "%" * 50, "nested"),
        ("1e-9999999", "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_at_the_edges(written, words):
    with refused(words):
        scalar(written)


@pytest.mark.parametrize(
    ("question", "words"),
    [("reaches('a)", "quote at character 9"), ("2 n", "out of place"), ("f(1=2)", "out of place")],
)
def test_a_question_s_grammar(question, words):
    with refused(words):
        parse_question(question)


@pytest.mark.parametrize(
    ("fits", "too_large"),
    [
        ("1e100", "1e101"),
        ("2^336", "2^337"),
        ("2^336 * 2^333", "2^336 * 2^334"),
        ("(p/2^336)^1", "(p/2^336)^2"),
        ("(p^10)^5", "(1/p^10)^6"),
        ("(p + q + r)^8", "(p + q + r)^9"),
        ("(1/(p + q + r))^8", "(1/(p + q + r))^9"),
        ("(1 + p)^6 * (1 + q)^6", "(1 + p)^6 * (1 + q)^7"),
        ("1/(1 + p)^6 / (1 + q)^6", "1/(1 + p)^6 / (1 + q)^7"),
        ("(p^18*q^18*r^18 - 1)/(p*q*r)", "(p^20*q^20*r^20 - 1)/(p*q*r - 1)"),
    ],
)
def test_each_bound_on_arithmetic(fits, too_large):
    with eb.Limits(power=100, terms=50):
        assert scalar(fits)
        with pytest.raises(eb.LimitError):
            scalar(too_large)


def test_values_are_bounded_as_powers_are():
    with eb.Limits(power=100), refused("too long"):
        substituted(scalar("p^2"), {"p": scalar("2^300")})
    with refused("no table"):
        symbol_values("p=1/2")


def test_the_repairs_of_a_distribution():
    with refused("no table of probabilities"):
        eb.Distribution([1])
    with refused("rounded float"):
        eb.Distribution({1: 0.333, 2: "2/3"})
    with refused("sum to exactly 1."):
        eb.Distribution({1: "1/3"})
    with refused("0" * 9 + "..." + "0" * 30 + ", not 1"):
        eb.Distribution({1: "10^90"})


def test_the_simplest_fraction_may_be_an_end_of_its_interval():
    assert simplest_between(scalar("1/2"), scalar(1)) == 1
    assert simplest_between(scalar("0.3"), scalar("1/3")) == scalar("1/3")
