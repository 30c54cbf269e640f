"""Whether a user's arithmetic can be held, judged before it is done."""

import math

from flint import fmpq

from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.limits import in_force

# What is only worked with on the way may be this many times the limits.
_LEEWAY = 100
# A sum or a product may have the digits of this many powers.
_POWERS = 2
# From this degree, cancelling matters: (pⁿ − 1)/(p − 1) has n terms.
_STEEP = 20


def require_digits(digits: int, what: str = "This power", allowed: int = 1) -> None:
    """Refuse a number with more digits than so many powers may have."""
    if digits > allowed * (limits := in_force()).power:
        raise limits.refusal("power", f"{what} is too long to hold")


def require_terms(terms: int, what: str, allowed: int = 1) -> None:
    """Refuse a formula with more terms than so many expressions may have."""
    if terms > allowed * (limits := in_force()).terms:
        raise limits.refusal("terms", f"{what} has too many terms")


def require_power(base: fmpq | RationalFunction, exponent: int) -> None:
    """Refuse a power that would be too large."""
    exponent = abs(exponent)
    digits = _digits(base, exponent)
    if isinstance(base, RationalFunction):
        degree = max(base.numerator.total_degree(), base.denominator.total_degree())
        require_terms(exponent * int(degree), "This power")
        others = max(len(base.numerator), len(base.denominator)) - 1
        terms = math.comb(exponent + others, others)
        require_terms(terms, "This power")
        require_digits(terms * digits, allowed=_LEEWAY)
    require_digits(digits)


def require_operands(left: fmpq | RationalFunction, right: fmpq | RationalFunction) -> None:
    """Refuse two formulas whose sum, product or quotient may be too large even to work out."""
    if isinstance(left, RationalFunction) and isinstance(right, RationalFunction):
        first, second = _degrees(left), _degrees(right)
        degrees = [first.get(name, 0) + second.get(name, 0) for name in first | second]
        multiplied = min(left.terms * right.terms, math.prod(each + 1 for each in degrees))
        cancelled = math.prod(each for each in degrees if each >= _STEEP)
        require_terms(max(multiplied, cancelled), "The formula", _LEEWAY)


def require_result(value: fmpq | RationalFunction) -> None:
    """Refuse a result that is too large to work on with."""
    if isinstance(value, RationalFunction):
        require_terms(value.terms, "The formula")
    require_digits(_digits(value), "The result", _POWERS)


def _degrees(value: RationalFunction) -> dict[str, int]:
    return {symbol.name: degree for symbol, degree in value.degrees.items()}


def _digits(value: fmpq | RationalFunction, exponent: int = 1) -> int:
    """Return a lower bound on the digits of the longest whole number in a power."""
    if isinstance(value, RationalFunction):
        bits = max(
            each.bit_length() for each in value.numerator.coeffs() + value.denominator.coeffs()
        )
    else:
        bits = value.height_bits()
    return int(bits - 1) * exponent * 3 // 10
