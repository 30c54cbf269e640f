"""Arithmetic in questions, past what is rational."""

import pytest
import sympy

import exactboard as eb
from tests.support import R, refused

COIN = eb.analyze("[1-p p; 0 1]")
# The first player's chance is 2/3, as an enclosure.
LOOSE = eb.analyze("[1/2 1/2; 0 1]", limits={"race": 1})
p, n = sympy.symbols("p n")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("8^(1/3)", 2),
        ("4^(-3/2)", R(1, 8)),
        ("(2^100)^(1/100)", 2),
        ("sqrt(2)^100", 2**50),
        ("(1 - sqrt(2))^2", 3 - 2 * sympy.sqrt(2)),
        ("(-1)^n", (-1) ** n),
        ("diff(length.mean, p, 0)", 1 / p),
        ("diff(p^20, p, 20)", sympy.factorial(20)),
        ("diff(p, p, 3)", 0),
        ("abs(1/3 - 1)", R(2, 3)),
        ("abs(1 - p)", sympy.Abs(p - 1)),
        ("min(1/2, 1/3, oo)", R(1, 3)),
        ("max([7/5, sqrt(2)])", sympy.sqrt(2)),
        ("max(after(1))", sympy.Max(p, 1 - p)),
        ("diff(sqrt(p), p)", 1 / (2 * sympy.sqrt(p))),
    ],
)
def test_powers_and_functions(question, answer):
    assert COIN.ask(question) == answer


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("(2^(1/3))^101", "up to 100"),
        ("(2^(1/3))^(-101)", "up to 100"),
        ("2^(n + 1/101)", "up to 100"),
        ("(2^(2/3))^51", "up to 100"),
        ("(sqrt(2)/p^51)^(1/2)", "up to 100"),
        ("2^sqrt(2)", "fraction"),
        ("matrix + 1", "(matrix^2)[0, 1]"),
        ("matrix^(1/2)", "whole number, 0 or more"),
        ("matrix^p", "Rename"),
        ("visits + 1", "A table"),
        ("max()", "needs a number"),
        ("min('a', 1)", "'a' is not a number"),
        ("'a' + 1", "'a' is not a number"),
        ("diff(p, 2)", "symbol second"),
        ("diff(p, p, 21)", "order 20"),
        ("diff(oo, p)", "no derivative"),
        ("after(p)[0]", "Rename"),
        ("after(1/n)[0]", "can't count steps"),
        ("after(n^2)[0]", "can't count steps"),
        ("after(n + z)[0]", "can't count steps"),
        ("after(n/2)[0]", "can't count steps"),
        ("after(1 - n)[0]", "can't count steps"),
        ("length.moment(p)", "whole number, 0 or more"),
        ("length.at_most(1/2)", "whole number, not"),
        ("length.quantile(p)", "from 0 to 1"),
        ("length.quantile(3/2)", "from 0 to 1"),
    ],
)
def test_what_has_no_answer(question, words):
    with refused(words):
        COIN.ask(question)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("{} - 1", R(-1, 3)),
        ("abs({} - 1)", R(1, 3)),
        ("max(1/2, {})", R(2, 3)),
        ("{}^3", R(8, 27)),
        ("sqrt(6*{})", 2),
        ("diff({}, n, 0)", R(2, 3)),
    ],
)
def test_an_enclosure_stays_one(question, value):
    answer = LOOSE.ask(question.format("race(2).wins[1]"))
    assert answer.lower <= value <= answer.upper < answer.lower + R(1, 10**20)


def test_an_enclosure_is_a_constant_and_no_exponent():
    assert LOOSE.ask("diff(race(2).wins[1], n)") == 0
    assert 0 <= R(2, 3) - LOOSE.ask("race(2).wins[1].narrow(50).lower") < R(1, 10**50)
    with refused("can't be an exponent"):
        LOOSE.ask("2^race(2).wins[1]")
