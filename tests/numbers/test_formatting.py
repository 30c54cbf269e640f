"""Exact answers take Python's format specifications, and show their decimals in a notebook."""

import pickle

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactboard as eb

SPECS = st.tuples(
    st.sampled_from(["", "<", "*^", "_>", "="]),
    st.sampled_from(["", "+", " "]),
    st.sampled_from(["", "14", "014"]),
    st.sampled_from(["", ".0", ".1", ".3", ".20"]),
    st.sampled_from("eEfgG"),
).map("".join) | st.sampled_from([",.2f", "_.1f", ".3", ".1", "12.4", ".1%", "%", "8.0%", "z.1f"])
SIX = eb.analyze("[5/6 1/6; 0 1]")


@given(st.integers(-(2**30), 2**30), st.integers(-40, 20), SPECS)
def test_a_number_that_a_float_holds_is_written_as_that_float(count, power, spec):
    number = count * sympy.Integer(2) ** power
    assert format(number, spec) == format(count * 2.0**power, spec)


@pytest.mark.parametrize(
    ("question", "spec", "expected"),
    [
        ("length.exactly(1)", ".2%", "16.67%"),
        ("ends", ".1%", "100.0%"),
        ("ends / 2", ".0%", "50%"),
        ("length.exactly(0)", ".2e", "0.00e+00"),
        ("1000 * length.mean", ",d", "6,000"),
        ("length.exactly(1)", ">6", "   1/6"),
        ("length.exactly(1)", ".25f", "0.1666666666666666666666667"),
        # The float nearest to 2.675 is below it, and no float tells the other two from a tie.
        ("2.675", ".2f", "2.68"),
        ("1/8 + 1e-40", ".2f", "0.13"),
        ("1/8 + sqrt(2) * 1e-40", ".2f", "0.13"),
        ("sqrt(2)", ".30f", "1.414213562373095048801688724210"),
        ("sqrt(2) * 1e40", ",.0f", "14,142,135,623,730,950,488,016,887,242,096,980,785,697"),
        ("(1 + sqrt(2))^2 - 2 * sqrt(2)", ".1f", "3.0"),
        ("1/3^20000", ".2e", "3.76e-9543"),
        ("oo", ".2f", "inf"),
    ],
)
def test_an_answer(question, spec, expected):
    assert format(SIX.ask(question), spec) == expected


def test_exponentials_that_no_float_holds():
    decay = eb.analyze("[-1 1; 0 0]", time="continuous").length
    # log₁₀ e is 0.4342944819.
    assert f"{decay.at_least(10**6):.3e} {decay.at_most(10**6):.2%}" == "3.297e-434295 100.00%"


def test_what_has_no_digits_is_left_to_sympy():
    formula = eb.analyze("[1-p p; 0 1]").length.mean
    assert f"{formula} {sympy.Float(1.5):.2f}" == "1/p 1.50"
    with pytest.raises(TypeError):
        format(formula, ".2f")
    with pytest.raises(ValueError, match="whole numbers"):
        format(SIX.length.exactly(1), "d")


def test_a_long_fraction_shows_its_decimal_and_is_otherwise_sympys():
    long, same = SIX.length.exactly(5), sympy.Rational(625, 7776)
    assert long._repr_latex_() == r"$\displaystyle \frac{625}{7776} \approx 0.0803755$"
    assert r"\approx" not in SIX.length.exactly(2)._repr_latex_()
    assert (long, hash(long), sympy.srepr(long)) == (same, hash(same), sympy.srepr(same))
    assert sympy.sqrt(6 * long) == sympy.Rational(25, 36)
    assert b"exactboard" not in pickle.dumps(long)
    assert pickle.loads(pickle.dumps(long)) == same
