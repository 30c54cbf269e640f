"""Arithmetic on answers, which are sympy's expressions or enclosures."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import sympy

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.long_numbers import square_root
from exactboard.exact.numbers.real import Real
from exactboard.exact.numbers.scalars import Ratio, expression, total
from exactboard.expressions.enclosure import Enclosure, real_of, rounded
from exactboard.expressions.reading import scalar

USUAL_DIGITS = 15


def answered(value: Any, digits: int | None = None) -> Any:
    """Return a scalar or a real as users hold it: with `digits`, a fraction is enclosed too."""
    if isinstance(value, Enclosure):
        return Enclosure(real_of(value), digits) if digits else value
    if isinstance(value, Real) or (digits and isinstance(value, Ratio) and value.q != 1):
        return Enclosure(Real.of(value), digits or USUAL_DIGITS)
    return expression(value)


def root(value: Any) -> Any:
    """Return the square root of an answer."""
    return value**sympy.S.Half if isinstance(value, Enclosure) else square_root(value)


def linear_combination(terms: Sequence[tuple[Any, Any]]) -> Any:
    """Return the sum of each weight times its answer, in lowest terms if it is rational."""
    try:
        return expression(total(scalar(weight) * scalar(value) for weight, value in terms))
    except ExactboardError:
        return sum(value * weight for weight, value in terms)


def sort_key(value: Any) -> Any:
    """Return what ranks an answer. Bounds can't tell a tie, so an enclosure ranks by its digits."""
    number = rounded(value) if isinstance(value, Enclosure) else value
    return Fraction(number.p, number.q) if isinstance(number, sympy.Rational) else number
