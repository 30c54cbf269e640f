"""Answers as LaTeX, for use in mathematics mode."""

import re
from collections.abc import Mapping

import sympy
from sympy.printing.latex import LatexPrinter

from exactboard.errors import printable
from exactboard.exact.long_numbers import fraction_latex
from exactboard.notation.numbers import text

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{mark: "\\" + mark for mark in "&%$#_{}"},
}


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: sympy.Rational) -> str:  # noqa: N802 (sympy's naming)
        return fraction_latex(number)

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:  # noqa: N802
        # Sympy passes a name through as LaTeX, which would let it hold commands.
        if re.fullmatch(r"\w+", symbol.name):
            return str(super()._print_Symbol(symbol, style))
        return latex(symbol.name)


def escaped(words: str) -> str:
    r"""Return a user's text so that LaTeX prints it and obeys none of it.

    >>> print(escaped("50%_&"))
    50\%\_\&
    """
    return "".join(_ESCAPES.get(each, each) for each in printable(words))


def latex(value: object) -> str:
    r"""Return any answer as LaTeX.

    >>> print(latex([sympy.Rational(1, 3), "jail"]))
    \left[\frac{1}{3}, \text{jail}\right]
    """
    if isinstance(value, sympy.Basic | sympy.MatrixBase):
        return str(_Printer({"mat_str": "array"}).doprint(value))
    if isinstance(value, Mapping):
        rows = r" \\ ".join(f"{latex(key)} & {latex(each)}" for key, each in value.items())
        return rf"\begin{{array}}{{ll}} {rows} \end{{array}}"
    if isinstance(value, list) or type(value) is tuple:
        opener, closer = "[]" if isinstance(value, list) else "()"
        return rf"\left{opener}{', '.join(map(latex, value))}\right{closer}"
    if isinstance(value, bool):
        return latex(str(value).lower())
    return text(value) if isinstance(value, int) else rf"\text{{{escaped(text(value))}}}"
