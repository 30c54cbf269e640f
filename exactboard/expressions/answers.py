"""Arithmetic on answers, which are sympy's expressions or enclosures."""

from collections.abc import Sequence
from typing import Any

import sympy

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.long_numbers import square_root
from exactboard.exact.numbers.scalars import expression, total
from exactboard.expressions.enclosure import Enclosure
from exactboard.expressions.reading import scalar


def answered(value: Any) -> Any:
    """Return a scalar as sympy's, and an enclosure as it is."""
    return value if isinstance(value, Enclosure) else expression(value)


def root(value: Any) -> Any:
    """Return the square root of an answer."""
    return value**sympy.S.Half if isinstance(value, Enclosure) else square_root(value)


def linear_combination(terms: Sequence[tuple[Any, Any]]) -> Any:
    """Return the sum of each weight times its answer, in lowest terms if it is rational."""
    try:
        return expression(total(scalar(weight) * scalar(value) for weight, value in terms))
    except ExactboardError:
        return sum(value * weight for weight, value in terms)
