"""The numbers that all work is done in: rationals, and rational functions of symbols.

A number such as sqrt(2) or exp(−1/10) is held as a rational function, but has no symbol.
"""

import math
import operator
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import filterfalse
from typing import SupportsFloat, TypeAlias

import sympy
from flint import arb, fmpq, fmpz

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import in_force
from exactboard.numbers.balls import Guarded, accurate_ball, unguarded, working_precision
from exactboard.numbers.irrationals import (
    IrrationalError,
    exponential_variable,
    is_irrational,
    root_variables,
)
from exactboard.numbers.long_numbers import rational
from exactboard.numbers.rational_functions import RationalFunction

Ratio: TypeAlias = fmpq
Scalar: TypeAlias = fmpq | RationalFunction

ZERO: Scalar = fmpq(0)
ONE: Scalar = fmpq(1)

NOT_RATIONAL = (
    "Give a fraction, its exp or its sqrt, or a formula of those and of symbols with + - * / and "
    "whole powers."
)
# See `float_value`. Two fractions with such denominators differ by over twice the error, so at
# most one fits.
_TYPED_DIGITS, _FLOAT_ERROR, _MOST_DENOMINATOR = 12, fmpq(1, 10**14), 10**6
_GUARD_BITS = 64
# Intermediate values may exceed the limits by this factor.
_INTERMEDIATE_FACTOR = 100
# A sum or a product may exceed the limit on a power's digits by this factor.
_RESULT_FACTOR = 2
# From this degree, cancelling a common factor can add many terms: (pⁿ − 1)/(p − 1) has n terms.
_HIGH_DEGREE = 20


def total(values: Iterable[Scalar]) -> Scalar:
    """Return the sum."""
    return sum(values, ZERO)


def expression(value: Scalar | int) -> sympy.Expr:
    """Return a scalar as the sympy expression that users hold."""
    return value.expression() if isinstance(value, RationalFunction) else rational(fmpq(value))


def as_ratio(value: Scalar) -> Ratio:
    """Return a scalar that is known to have no symbol, as a rational. Refuse an irrational."""
    if isinstance(value, RationalFunction):
        assert value.is_number
        raise IrrationalError(
            f"This needs fractions, and {brief(value)} is irrational. Write a decimal in place of "
            "each exp or sqrt."
        )
    return value


def as_float(value: Scalar) -> float:
    """Return the nearest float to a scalar that has no symbol."""
    if isinstance(value, RationalFunction):
        return float(Guarded(unguarded(value.expression())))
    return int(value.p) / int(value.q)


def ball_around(value: Scalar, bits: int) -> arb:
    """Return a ball with so many correct bits around a scalar that has no symbol."""
    if not isinstance(value, RationalFunction):
        with working_precision(bits):
            return arb(value)
    if (ball := accurate_ball(unguarded(value.expression()), bits)) is None:
        raise IrrationalError(f"The terms of {brief(value)} cancel too far for a decimal.")
    return ball


def floor(value: Scalar) -> fmpz:
    """Return the floor of a scalar that has no symbol."""
    if not isinstance(value, RationalFunction):
        return value.floor()
    size = abs(ball_around(value, _GUARD_BITS)).upper()
    if size < 1:
        return fmpz(-1 if value < 0 else 0)
    require_digits((bits := int(size.man_exp()[1]) + size.bits()) // 3, "This number")
    nearest = (ball_around(value, bits + _GUARD_BITS).mid().fmpq() + fmpq(1, 2)).floor()
    return nearest - 1 if value < fmpq(nearest) else nearest


def nearby_ratio(value: Scalar) -> Ratio:
    """Return a scalar that has no symbol as a rational: if it is irrational, the nearest float."""
    return (
        fmpq(*as_float(value).as_integer_ratio()) if isinstance(value, RationalFunction) else value
    )


def symbols_in(values: Iterable[Scalar]) -> dict[str, sympy.Symbol]:
    """Return the symbols that the values depend on, by name, in alphabetical order."""
    found: dict[str, sympy.Symbol] = {}
    for value in values:
        if isinstance(value, RationalFunction):
            for symbol in filterfalse(is_irrational, value.degrees):
                if symbol.name not in found or symbol != sympy.Symbol(symbol.name):
                    found[symbol.name] = symbol
    return dict(sorted(found.items()))


def has_irrationals(value: Scalar) -> bool:
    """Say whether a value has an exp or a sqrt in it."""
    return isinstance(value, RationalFunction) and any(map(is_irrational, value.degrees))


def is_negative(value: Scalar) -> bool:
    """Say whether this is a number below 0. A formula in symbols never counts as negative."""
    if isinstance(value, RationalFunction):
        return value.is_number and value < 0
    return isinstance(value, Ratio) and value < 0


def sign(value: Scalar) -> int | None:
    """Return −1, 0 or 1, or None if it isn't the same for all positive values of the symbols."""
    if not isinstance(value, RationalFunction):
        return (value > 0) - (value < 0)
    signs = [{each > 0 for each in part.coeffs()} for part in (value.numerator, value.denominator)]
    if max(map(len, signs)) > 1:
        return (-1 if value < 0 else 1) if value.is_number else None
    return 1 if signs[0] == signs[1] else -1


def require_no_symbols(symbols: Iterable[str], purpose: str) -> None:
    """Refuse these symbols, if there are any, because `purpose` needs numbers."""
    if names := sorted(symbols):
        value = "5" if names[0] in {*"ijkmnKMN"} else "1/2"  # These letters mostly count.
        raise ExactboardError(
            f"{purpose} depends on the value of {' and '.join(names)}. Give "
            f"{'each' if len(names) > 1 else 'it'} one, as with --set values.{names[0]}={value} "
            f"or values={{'{names[0]}': '{value}'}}."
        )


def substituted(value: Scalar, values: Mapping[str, Scalar]) -> Scalar:
    """Return the value with symbols replaced by name."""
    if not values or not isinstance(value, RationalFunction):
        return value
    for symbol, degree in value.degrees.items():
        if degree > 1 and symbol.name in values:
            require_power(values[symbol.name], degree)
    try:
        return value.substitute(values)
    except ZeroDivisionError:
        raise ExactboardError(
            f"These values make {value} divide by zero. Choose other values."
        ) from None


def brief(value: Scalar) -> str:
    """Return a scalar for a message, cut short if it is long."""
    text = str(value)
    return text if len(text) <= 70 else f"{text[:30]}...{text[-30:]}"


def simplest_between(lower: fmpq, upper: fmpq) -> fmpq:
    """Return the fraction of least denominator from `lower` to `upper`, both included.

    Its continued fraction starts with the terms that theirs share; p/q is the latest convergent.

    >>> simplest_between(fmpq(16665, 100000), fmpq(16675, 100000))
    1/6
    """
    (p, q), (previous_p, previous_q) = (fmpz(1), fmpz(0)), (fmpz(0), fmpz(1))
    while (term := lower.ceil()) > upper:
        term -= 1
        p, previous_p = term * p + previous_p, p
        q, previous_q = term * q + previous_q, q
        lower, upper = 1 / (upper - term), 1 / (lower - term)
    return fmpq(term * p + previous_p, term * q + previous_q)


def exp(value: Scalar) -> Scalar:
    """Return e to a rational power.

    >>> exp(fmpq(-1, 10)) ** 2 - exp(fmpq(-1, 5))
    0
    """
    exponent = _argument("exp", value)
    if not exponent:
        return ONE
    unit = Fraction(abs(int(exponent.p)), int(exponent.q))
    return RationalFunction.of(exponential_variable(unit)) ** (1 if exponent < 0 else -1)


def sqrt(value: Scalar) -> Scalar:
    """Return the square root of a rational.

    >>> sqrt(fmpq(2)) * sqrt(fmpq(3)) / sqrt(fmpq(6)), 1 / (1 + sqrt(fmpq(2)))
    (1, -1 + sqrt(2))
    """
    if (square := _argument("sqrt", value)) < 0:
        raise ExactboardError(f"{brief(square)} is negative, so it has no real root.")
    whole, roots = root_variables(square.p * square.q)
    return math.prod(map(RationalFunction.of, roots), start=ONE * fmpq(whole, square.q))


def _argument(function: str, value: Scalar) -> Ratio:
    if isinstance(value, RationalFunction):
        raise IrrationalError(
            f"{function} is held exactly only for a fraction, which {brief(value)} is not. Write a "
            f"symbol such as q in place of {function}(...), and give it a value such as "
            f"values.q = '{function}(1/2)'."
        )
    return value


# Scalars from decimals, from floats and from sympy's expressions.


def decimal_value(text: str) -> fmpq:
    """Return the exact value of a decimal such as `-0.25` or `1e-3`."""
    digits, _, exponent = text.lower().partition("e")
    integer_part, _, fractional_part = digits.partition(".")
    shift = int(fmpz(exponent.removeprefix("+") or "0"))
    require_digits(abs(shift))
    return fmpq(fmpz(integer_part + fractional_part)) * fmpq(10) ** (shift - len(fractional_part))


def float_value(number: SupportsFloat) -> fmpq:
    """Return what a finite float stands for: its shortest decimal, or the fraction that it rounds.

    It is a fraction if the decimal has over 12 significant digits, and is within 10⁻¹⁴ of one that
    isn't 0 and whose denominator is at most 10⁶.

    >>> float_value(0.1), float_value(1 - 0.7), float_value(-18 / 38), float_value(0.333333)
    (1/10, 3/10, -9/19, 333333/1000000)
    """
    written = str(number)
    decimal = decimal_value(written)
    if len(written.partition("e")[0].replace(".", "").strip("-0")) <= _TYPED_DIGITS:
        return decimal
    fraction = simplest_between(decimal - _FLOAT_ERROR, decimal + _FLOAT_ERROR)
    return fraction if fraction and fraction.q <= _MOST_DENOMINATOR else decimal


def from_sympy(value: sympy.Expr) -> Scalar:
    """Return a sympy expression as a scalar. A float is read as `float_value` reads it."""
    if value.is_Rational:
        return fmpq(value.p, value.q)
    if value.is_Symbol:
        return RationalFunction.of(value)
    if value.is_Float:
        double = float(value)
        return float_value(double) if sympy.Float(double) == value else decimal_value(str(value))
    if value.is_Add:
        return total(map(from_sympy, value.args))
    if value.is_Mul:
        return reduce(operator.mul, map(from_sympy, value.args))
    if isinstance(value, Guarded):
        return from_sympy(value.doit())
    if value is sympy.E or isinstance(value, sympy.exp):
        return exp(from_sympy(value.as_base_exp()[1]))
    if value.is_Pow and value.exp.is_Rational and value.exp.q <= 2:
        base = from_sympy(value.base)
        if base or value.exp >= 0:
            return power(base if value.exp.q == 1 else sqrt(base), int(value.exp.p))
    raise ExactboardError(f"{quoted(value)} has no exact rational value. {NOT_RATIONAL}")


def is_held(value: sympy.Expr) -> bool:
    """Say whether an expression is the exp or the sqrt of a rational, and a scalar can hold it."""
    base, exponent = value.as_base_exp()
    if not (exponent.is_Rational and (base is sympy.E or (base.is_Rational and exponent.q == 2))):
        return False
    try:
        return bool(from_sympy(value))
    except ExactboardError:
        return False


# Limits on the size of a user's arithmetic, checked before it is carried out.


def power(base: Scalar, exponent: int) -> Scalar:
    """Return an integer power, or raise if the result would exceed the size limits."""
    if exponent and base in (0, 1, -1):
        # Flint takes no exponent past a machine word.
        exponent = 2 - exponent % 2
    require_power(base, exponent)
    return base**exponent


def require_digits(digits: int, what: str = "This power", allowed: int = 1) -> None:
    """Refuse a number whose digits exceed `allowed` times the limit `power`."""
    if digits > allowed * (limits := in_force()).power:
        raise limits.refusal("power", f"{what} is too long to hold")


def require_terms(terms: int, what: str, allowed: int = 1) -> None:
    """Refuse a formula whose terms exceed `allowed` times the limit `terms`."""
    if terms > allowed * (limits := in_force()).terms:
        raise limits.refusal("terms", f"{what} has too many terms")


def require_power(base: Scalar, exponent: int) -> None:
    """Refuse a power that would be too large."""
    exponent = abs(exponent)
    digits = _digits(base, exponent)
    if isinstance(base, RationalFunction):
        degree = max(base.numerator.total_degree(), base.denominator.total_degree())
        require_terms(exponent * int(degree), "This power")
        others = max(len(base.numerator), len(base.denominator)) - 1
        terms = math.comb(exponent + others, others)
        require_terms(terms, "This power")
        require_digits(terms * digits, allowed=_INTERMEDIATE_FACTOR)
    require_digits(digits)


def require_operands(left: Scalar, right: Scalar) -> None:
    """Refuse two formulas whose sum, product or quotient may be too large even to work out."""
    if isinstance(left, RationalFunction) and isinstance(right, RationalFunction):
        first, second = _degrees(left), _degrees(right)
        degrees = [first.get(name, 0) + second.get(name, 0) for name in first | second]
        multiplied = min(left.terms * right.terms, math.prod(each + 1 for each in degrees))
        cancelled = math.prod(each for each in degrees if each >= _HIGH_DEGREE)
        require_terms(max(multiplied, cancelled), "The formula", _INTERMEDIATE_FACTOR)


def require_result(value: Scalar) -> None:
    """Refuse a result that is too large for further arithmetic."""
    if isinstance(value, RationalFunction):
        require_terms(value.terms, "The formula")
    require_digits(_digits(value), "The result", _RESULT_FACTOR)


def _degrees(value: RationalFunction) -> dict[str, int]:
    return {symbol.name: degree for symbol, degree in value.degrees.items()}


def _digits(value: Scalar, exponent: int = 1) -> int:
    """Return a lower bound on the digits of the longest integer in a power."""
    if isinstance(value, RationalFunction):
        coefficients = value.numerator.coeffs() + value.denominator.coeffs()
        bits = max(each.bit_length() for each in coefficients)
    else:
        bits = value.height_bits()
    return int(bits - 1) * exponent * 3 // 10
