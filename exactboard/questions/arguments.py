"""Checks on what questions are given, and the symbols n and z that they may bring in."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.numbers.enclosure import MAX_DIGITS
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import Ratio, Scalar
from exactboard.transient.closed_form import closed_form

N, Z = sympy.symbols("n z")


def digits_to_prove(digits: object) -> int:
    """Return the argument of `approximate`."""
    count = whole_number(digits, "approximate, for its digits,", 1)
    if count > MAX_DIGITS:
        raise LimitError(f"An enclosure gives {MAX_DIGITS:,} digits at most. Ask for fewer.")
    return count


def whole_number(value: object, purpose: str, least: int | None = None) -> int:
    """Return an argument as an `int`."""
    try:
        number = scalar(value)
    except ExactboardError:
        number = None
    if isinstance(number, Ratio) and number.q == 1 and (least is None or number >= least):
        return int(number.p)
    bound = "" if least is None else f", {least} or more"
    raise ExactboardError(f"{purpose} needs a whole number{bound}, not {quoted(value)}.")


def chance_level(value: object, purpose: str) -> Ratio:
    """Return an argument as a rational from 0 to 1."""
    level = scalar(value)
    if isinstance(level, Ratio) and 0 <= level <= 1:
        return level
    raise ExactboardError(f"{purpose} needs a chance from 0 to 1, as 0.9 is, not {quoted(value)}.")


def question_text(value: object, purpose: str) -> str:
    """Return an argument that is itself a question."""
    if isinstance(value, str):
        return value
    raise ExactboardError(f"{purpose} needs its question in quotes, as in {purpose}('ends').")


# Answers that are formulas in n or z


def is_formula(steps: object) -> bool:
    """Say whether a number of steps is given by a symbol."""
    return isinstance(steps, sympy.Expr) and bool(steps.free_symbols)


def is_infinite(steps: object) -> bool:
    """Say whether a number of steps is ∞, which asks for a limit."""
    return steps is sympy.oo or (isinstance(steps, float) and steps == math.inf)


def in_closed_form(
    steps: sympy.Expr,
    taken: Collection[str],
    series: Callable[[sympy.Symbol, RationalFunction], Scalar],
) -> sympy.Expr:
    """Return the term at `steps` of a generating function, which `series` makes in a variable."""
    symbol = counting_symbol(steps, taken)
    return closed_form(series(symbol, RationalFunction.of(symbol)), symbol, steps)


def counting_symbol(steps: sympy.Expr, taken: Collection[str]) -> sympy.Symbol:
    """Return the symbol in a number of steps, if that is whole, and grows with the symbol."""
    symbol, *others = steps.free_symbols
    shift, term = steps.as_coeff_Add()
    scale, bare = term.as_coeff_Mul()
    if others or bare != symbol or not (shift.is_Integer and scale.is_Integer and scale > 0):
        raise ExactboardError(
            f"{quoted(steps)} can't count steps. Give a whole number, a symbol such as n, "
            "or a form such as 2*n - 1."
        )
    require_unused(symbol, taken)
    return symbol


def require_unused(symbol: sympy.Symbol, taken: Collection[str]) -> None:
    """Refuse a question's own symbol if the model has one of that name."""
    if symbol.name in taken:
        raise ExactboardError(
            f"The model has a symbol {symbol}, and this question needs {symbol} for itself. "
            f"Rename the model's, as with --set values.{symbol}={symbol}1."
        )
