"""Scalars from decimals and from sympy's expressions."""

import operator
from functools import reduce

import sympy
from flint import fmpq, fmpz

from exactboard.errors import ExactboardError, quoted
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import Scalar, total
from exactboard.exact.numbers.sizes import require_digits, require_power

NOT_RATIONAL = "Give a fraction, or a formula of symbols with + - * / and whole powers."


def decimal_value(text: str) -> fmpq:
    """Return the exact value of a decimal such as `-0.25` or `1e-3`."""
    digits, _, exponent = text.lower().partition("e")
    integer_part, _, fractional_part = digits.partition(".")
    shift = int(fmpz(exponent.removeprefix("+") or "0"))
    require_digits(abs(shift))
    return fmpq(fmpz(integer_part + fractional_part)) * fmpq(10) ** (shift - len(fractional_part))


def power(base: Scalar, exponent: int) -> Scalar:
    """Return an integer power, or raise if the result would exceed the size limits."""
    if exponent and base in (0, 1, -1):
        # Flint takes no exponent past a machine word.
        exponent = 2 - exponent % 2
    require_power(base, exponent)
    return base**exponent


def from_sympy(value: sympy.Expr) -> Scalar:
    """Return a sympy expression as a scalar. A float is read as its shortest decimal."""
    if value.is_Rational:
        return fmpq(value.p, value.q)
    if value.is_Symbol:
        return RationalFunction.of(value)
    if value.is_Float:
        double = float(value)
        return decimal_value(repr(double) if sympy.Float(double) == value else str(value))
    if value.is_Add:
        return total(map(from_sympy, value.args))
    if value.is_Mul:
        return reduce(operator.mul, map(from_sympy, value.args))
    if value.is_Pow and value.exp.is_Integer:
        base = from_sympy(value.base)
        if base or value.exp >= 0:
            return power(base, int(value.exp))
    raise ExactboardError(f"{quoted(value)} has no exact rational value. {NOT_RATIONAL}")
