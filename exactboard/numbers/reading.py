"""Whatever a user gives as a probability, read as an exact scalar."""

import math
import numbers
import operator
import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import sympy
from flint import fmpq
from sympy.core.alphabets import greeks

from exactboard.errors import ExactboardError, located, quoted, suggestion
from exactboard.limits import remembered
from exactboard.numbers.grammar import Node, in_keyboard_characters, parse_formula
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import (
    NOT_RATIONAL,
    Scalar,
    decimal_value,
    exp,
    float_value,
    from_sympy,
    is_negative,
    power,
    require_operands,
    require_result,
    sqrt,
    substituted,
    symbols_in,
)

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
IRRATIONAL_FUNCTIONS = {"exp": exp, "sqrt": sqrt}

_FUNCTIONS = {"sqrt", "exp", "log", "ln", "sin", "cos", "tan", "abs", "min", "max"}
_NOT_NUMBERS = re.compile("nan|NaN|NA|inf|Inf|oo|None|null|NULL|TRUE|FALSE|True|False")


def scalar(value: object) -> Scalar:
    """Return a number, a sympy expression or text as a scalar. For a float, see `float_value`.

    >>> scalar(0.1), scalar(5 / 6), scalar("25%"), scalar("1 - p^2")
    (1/10, 5/6, 1/4, (1 - p)*(p + 1))
    """
    if isinstance(value, fmpq | RationalFunction):
        return value
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, sympy.Expr):
        return from_sympy(value)
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return float_value(value)
    if is_number(value):
        return _from_text(str(value))
    raise ExactboardError(f"{quoted(value)} is not a number. Write one such as '1/6' or 0.25.")


def is_number(value: object) -> bool:
    """Say whether a value is a real number. To Python, but not here, a truth value is one."""
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def symbol_values(given: object) -> dict[str, Scalar]:
    """Return the rule `values` by symbol name, with values that use one another worked out."""
    if not isinstance(given, Mapping):
        raise ExactboardError(
            f"values: {quoted(given)} is no table. Give one such as values.p = '1/2'."
        )
    values = {}
    for symbol, value in given.items():
        with located(f"values.{symbol}"):
            values[str(symbol)] = scalar(value)
    for _ in range(len(values) + 1):
        pending = values.keys() & symbols_in(values.values())
        if not pending:
            return values
        ready = {
            name: value for name, value in values.items() if pending.isdisjoint(symbols_in([value]))
        }
        values = {name: substituted(value, ready) for name, value in values.items()}
    raise ExactboardError(f"values: {min(pending)} is defined by itself. Give it a number.")


def require_symbols(values: Mapping[str, Scalar], known: Mapping[str, object]) -> None:
    """Refuse a value for a symbol that the model doesn't have."""
    for name in values:
        if name not in known:
            raise ExactboardError(
                f"values: There is no symbol {quoted(name)}. {suggestion(name, known)}"
            )


def combined(left: Scalar, mark: str, right: Scalar) -> Scalar:
    """Return the result of the operator `mark`, one of + - * / ^, or raise if it is too large."""
    if (mark == "/" and not right) or (mark == "^" and not left and is_negative(right)):
        raise ExactboardError("It divides by zero. Correct the denominator.")
    if mark == "^":
        if not isinstance(right, fmpq) or right.q > (2 if isinstance(left, fmpq) else 1):
            mend = f"For a power of e, write exp({right})." if str(left) == "e" else NOT_RATIONAL
            raise ExactboardError(f"The power {right} is not whole. {mend}")
        return power(left if right.q == 1 else sqrt(left), int(right.p))
    require_operands(left, right)
    value: Scalar = OPERATORS[mark](left, right)
    require_result(value)
    return value


@remembered
def _from_text(text: str) -> Scalar:
    with located(quoted(text)):
        if text.strip().lower() == "n/a":
            raise ExactboardError("That is no value. Give the probability, or 0.")
        return _from_tree(parse_formula(_without_typesetting(text)))


def _without_typesetting(text: str) -> str:
    """Rewrite typeset mathematics, LaTeX or Unicode, in keyboard characters."""
    text = in_keyboard_characters(text)
    if not re.search(r"[\\${]", text):
        return text
    text = re.sub(r"\\(left|right|displaystyle|q?quad)\b|\\[,;:! ()]|\$", " ", text)
    text = re.sub(r"\\(cdot|times)(?![a-zA-Z])", "*", text).replace(r"\%", "%")
    text = re.sub(r"\\sqrt\s*(?:\{([^{}]*)\}|(\d))", r" sqrt(\1\2)", text)
    text = re.sub(r"_\{(\w+)\}", r"_\1", text).replace("{,}", ".")
    part = r"\s*(?:\{([^{}]*)\}|(\w))"
    fraction = re.compile(rf"\\(?:[dts]|nice)?frac{part}{part}")
    changed = 1
    while changed:
        text, changed = fraction.subn(r"((\1\2)/(\3\4))", re.sub(r"\^\{([^{}]*)\}", r"^(\1)", text))
    for command in re.findall(r"\\([a-zA-Z]+)", text):
        if command.lower().removeprefix("var") not in (*greeks, *IRRATIONAL_FUNCTIONS):
            raise ExactboardError(f"\\{command} can't be read. {NOT_RATIONAL}")
    return re.sub(r"\\(?=[a-zA-Z])", " ", text).replace("{", "(").replace("}", ")")


def _from_tree(tree: Node) -> Scalar:
    if tree.kind == "number":
        return decimal_value(tree.text)
    if tree.kind == "name":
        if tree.text.lower() in _FUNCTIONS or _NOT_NUMBERS.fullmatch(tree.text):
            raise ExactboardError(f"{tree.text} has no exact rational value. {NOT_RATIONAL}")
        return RationalFunction.of(sympy.Symbol(tree.text))
    # Operands are read one at a time, so that a result that grows too long stops the rest.
    operands = map(_from_tree, tree.parts)
    value = next(operands)
    if tree.kind == "function":
        return IRRATIONAL_FUNCTIONS[tree.text](value)
    if tree.kind == "negative":
        return -value
    if tree.kind == "percent":
        return value / 100
    for mark, operand in zip(tree.text, operands, strict=True):
        value = combined(value, mark, operand)
    return value
