"""Answers that are formulas in a symbol of the question's own: n or z."""

from collections.abc import Callable, Collection

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import Scalar
from exactboard.exact.series.closed_form import closed_form

N, Z = sympy.symbols("n z")


def is_formula(steps: object) -> bool:
    """Say whether a number of steps is given by a symbol."""
    return isinstance(steps, sympy.Expr) and bool(steps.free_symbols)


def require_unused(symbol: sympy.Symbol, taken: Collection[str]) -> None:
    """Refuse a question's own symbol if the model has one of that name."""
    if symbol.name in taken:
        raise ExactboardError(
            f"The model has a symbol {symbol}, and this question needs {symbol} for itself. "
            f"Rename the model's, as with --set values.{symbol}={symbol}1."
        )


def in_closed_form(
    steps: sympy.Expr,
    taken: Collection[str],
    series: Callable[[sympy.Symbol, RationalFunction], Scalar],
) -> sympy.Expr:
    """Return the term at `steps` of a generating function, which `series` makes in a variable."""
    symbol = counting_symbol(steps, taken)
    return closed_form(series(symbol, RationalFunction.of(symbol)), symbol, steps)


def counting_symbol(steps: sympy.Expr, taken: Collection[str]) -> sympy.Symbol:
    """Return the symbol in a number of steps, if that is whole for all its whole values."""
    symbol, *others = steps.free_symbols
    shift, term = steps.as_coeff_Add()
    scale, bare = term.as_coeff_Mul()
    if others or bare != symbol or not all(x.is_Integer and x >= 0 for x in (shift, scale)):
        raise ExactboardError(
            f"{quoted(steps)} can't count steps. Give a whole number, a symbol such as n, "
            "or a form such as 2*n + 1."
        )
    require_unused(symbol, taken)
    return symbol
