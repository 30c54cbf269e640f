"""A printed formula in exp, as the answers in continuous time are."""

import re
from functools import reduce
from typing import Any

import sympy

from exactboard.analysis.queries.arithmetic import calculate
from exactboard.errors import ExactboardError, quoted
from exactboard.exact.numbers.scalars import expression
from exactboard.expressions.reading import scalar
from exactboard.expressions.syntax import Node, parse_formula

_EXP = re.compile(r"(?<![a-zA-Z_])(?:exp\s*(?=\()|e\s*(?:\^|\*\*))")
# It stands for e, and is unlikely to be a model's symbol.
_BASE = "Euler_e"


def has_exp(printed: str) -> bool:
    """Say whether a figure is written with `exp(...)` or `e^`."""
    return bool(_EXP.search(printed))


def equals_printed(value: Any, printed: str) -> bool:
    """Say whether an answer is a printed formula, for all values of its symbols.

    >>> equals_printed(1 - sympy.exp(-2 * sympy.Symbol("t")), "(1 - e^(-t))(1 + exp(-t))")
    True
    """
    words = _EXP.sub(f" {_BASE}^", printed).translate(str.maketrans("{}", "()"))
    formula = _formula(parse_formula(words))
    own = {sympy.Symbol(symbol.name): symbol for symbol in value.free_symbols}
    formula = formula.xreplace(own)
    if isinstance(value, sympy.Expr) and sympy.cancel(sympy.expand(value - formula)) == 0:
        return True
    # Two formulas differ if they do at any one point.
    symbols = sorted(value.free_symbols | formula.free_symbols, key=str)
    point = {symbol: sympy.Rational(3 + 2 * k, 17 + k**2) for k, symbol in enumerate(symbols)}
    first, second = (x.subs(point) if x.free_symbols else x for x in (value, formula))
    first, second = first.evalf(40), second.evalf(40)
    if abs(first - second) * 10**30 > abs(first):
        return False
    raise ExactboardError(
        f"{quoted(printed)} agrees to 30 digits, but can't be proved equal. Give its decimal."
    )


def _formula(node: Node) -> Any:
    if node.kind == "operations" and node.text == "^" and node.parts[0].text == _BASE:
        return sympy.exp(_formula(node.parts[1]))
    if not node.parts:
        return expression(scalar(node.text))
    first, *others = map(_formula, node.parts)
    if node.kind != "operations":
        return calculate(first, "/", -1 if node.kind == "negative" else 100)
    return reduce(lambda x, pair: calculate(x, *pair), zip(node.text, others, strict=True), first)
