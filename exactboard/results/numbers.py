"""Answers as text: in full, as decimals, and shortened for a screen."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import islice

import sympy

from exactboard.errors import ExactboardError
from exactboard.numbers.balls import always_guarded, scientific, unguarded
from exactboard.numbers.decimals import to_digits, to_places, with_point
from exactboard.numbers.enclosure import Enclosure, approximated, refined_bounds
from exactboard.numbers.long_numbers import rational
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import expression
from exactboard.results.printer import Printer

# A fraction of up to this many characters is shown in full.
_MAX_UNCUT_LENGTH = 26
_INFINITIES = sympy.oo, -sympy.oo
_IMAGINARY_UNIT = sympy.Symbol("sqrt(-1)")


class Numeral(str):
    """A decimal's text, which stands bare in a list and is set as a number in LaTeX."""


class MatrixRows(list[list[sympy.Expr | Enclosure]]):
    """The rows of a matrix whose entries sympy can't hold."""


def text(value: object) -> str:
    """Return an answer, or anything computed from one, in full at any size.

    Args:
        value: A number, a formula or a matrix, or a list, tuple or mapping of them.

    >>> import sympy
    >>> text([sympy.Rational(1, 3), "jail"])
    "[1/3, 'jail']"
    >>> len(text(sympy.Rational(1, 10**5000) / 3))
    5003
    """
    if isinstance(value, sympy.Basic | sympy.MatrixBase):
        # The imaginary unit mustn't print like a symbol of the user's.
        clash = value.has(sympy.I) and any(x.name == "I" for x in value.atoms(sympy.Symbol))
        return str(
            Printer().doprint(value.xreplace({sympy.I: _IMAGINARY_UNIT}) if clash else value)
        )
    if type(value) is int or isinstance(value, Fraction):
        return text(sympy.Rational(value))
    if isinstance(value, Mapping) and not getattr(value, "_is_endless", False):
        return "{" + ", ".join(f"{_item(key)}: {_item(x)}" for key, x in value.items()) + "}"
    if type(value) is list or type(value) is MatrixRows:
        return "[" + ", ".join(map(_item, value)) + "]"
    if type(value) is tuple:
        return "(" + ", ".join(map(_item, value)) + ("," if len(value) == 1 else "") + ")"
    return str(value)


def _item(value: object) -> str:
    return repr(value) if isinstance(value, str) and type(value) is not Numeral else text(value)


def decimal(value: sympy.Expr, digits: int) -> str | None:
    """Return a number rounded to `digits` significant digits, or None if it has symbols.

    >>> [decimal(sympy.Rational(x), 4) for x in ("2/3", "1/4", "7", "1/3000000")]
    ['0.6667', '0.25', '7', '3.333e-7']
    """
    if isinstance(value, Enclosure):
        return _certain_decimal(value, digits)
    if value.is_Rational:
        return _rounded(value, digits, trim=True)
    # One term with a symbol spares the search of a long sum.
    if any(term.free_symbols for term in sympy.Add.make_args(value)):
        return None
    return text(value) if value in _INFINITIES else _formula_decimal(value, digits)


def _rounded(number: sympy.Rational, digits: int, *, trim: bool, power: int = 0) -> str:
    """Return the digits of a rational times 10 to a power.

    `trim` drops the last zeros if nothing was rounded away.
    """
    if number == 0:
        return "0"
    rounded = to_digits(number, digits)
    figures = rounded.figures.rstrip("0") if trim and rounded.is_exact else rounded.figures[:digits]
    return ("-" if number.p < 0 else "") + with_point(figures, rounded.exponent + power, digits)


def _certain_decimal(value: Enclosure, digits: int) -> str | None:
    """Return what both bounds round to. A number on a tie gets one digit more."""
    longer = None
    for tries, bounds in enumerate(refined_bounds(value, digits + 2)):
        lower, upper = (_rounded(bound, digits, trim=bounds[0] == bounds[1]) for bound in bounds)
        if lower == upper:
            return lower
        lower, upper = (_rounded(bound, digits + 1, trim=False) for bound in bounds)
        # Only the fraction could say which way a tie rounds, and one digit isn't worth that.
        if (longer := lower if lower == upper else None) and tries >= 2:
            break
    return longer


def is_exact_decimal(value: sympy.Expr, digits: int) -> bool:
    """Say whether `digits` significant digits represent the value exactly."""
    if not value.is_Rational or value == 0:
        return bool(value in _INFINITIES or value == 0)
    return to_digits(value, digits).is_exact


def _formula_decimal(value: sympy.Expr, digits: int) -> str | None:
    """Return an irrational number's digits, or None if it isn't real or may be 0."""
    if (found := scientific(unguarded(value), digits + 30)) is None:
        return None
    *bounds, power = found
    lower, upper = (_rounded(rational(x), digits, trim=False, power=power) for x in bounds)
    if lower == upper:
        return lower
    # It lies very near a tie, as 1/4 − exp(−1000) does at one digit.
    longer = _rounded(rational(bounds[0]), digits + 1, trim=False, power=power)
    try:
        return lower if always_guarded(value) < expression(scalar(longer)) else upper
    except ExactboardError:
        return longer


def percent(value: sympy.Expr, places: int = 2) -> str:
    """Return a probability in per cent. It shows as 0% or 100% only if it is exactly 0 or 1.

    >>> [percent(sympy.Rational(x)) for x in ("1/3", "1", "1/1000000", "0.99999")]
    ['33.33%', '100%', '<0.01%', '>99.99%']
    """
    if isinstance(value, Enclosure):
        for bounds in islice(refined_bounds(value, places + 5), 3):
            tiny = sympy.Rational(1, 10 ** (places + 4))
            lower, upper = (percent(min(max(x, tiny), 1 - tiny), places) for x in bounds)
            if lower == upper:
                break
        if lower != upper and bounds[1] - bounds[0] < tiny**2:
            return percent(value, places + 1)  # It is on a tie, which one more place shows.
        return lower if lower == upper else f"{lower} to {upper}"
    if value in (0, 1):
        return f"{100 * value}%"
    if not value.is_Rational:
        return percent(approximated(value, places), places)
    unit = 10**places
    rounded = to_places(value, places + 2).units
    shown = min(max(rounded, 1), 100 * unit - 1)
    sign = "<" if rounded < shown else ">" if rounded > shown else ""
    return f"{sign}{shown // unit}.{shown % unit:0{places}}%"


def shortened(value: object) -> str:
    """Return an exact value for a screen. A long one is cut, and says how long it is.

    >>> shortened(sympy.Rational(2**200, 3**100))
    '16069…01376/51537…22001 (61/48 digits)'
    """
    full = text(value)
    if not isinstance(value, sympy.Expr) or len(full) <= _MAX_UNCUT_LENGTH:
        return full
    if value.is_Rational:
        parts = full.split("/")
        cut = "/".join(part if len(part) <= 11 else f"{part[:5]}…{part[-5:]}" for part in parts)
        counts = "/".join(f"{len(part.lstrip('-')):,}" for part in parts)
        return f"{cut} ({counts} digits)"
    if value.is_Pow and value.exp == sympy.S.Half and value.base.is_Rational:
        return f"sqrt of {shortened(value.base)}"
    if len(full) <= 3 * _MAX_UNCUT_LENGTH:
        return full
    return f"{full[:20]}…{full[-20:]} ({len(full):,} characters)"


def with_decimal(exact: str, value: object, digits: int) -> str:
    """Return the text of an exact value, and its decimal if that says more.

    >>> with_decimal("1/8", sympy.Rational(1, 8), 6), with_decimal("1/3", sympy.Rational(1, 3), 3)
    ('1/8 = 0.125', '1/3 ≈ 0.333')
    """
    rounded = decimal(value, digits) if isinstance(value, sympy.Expr) else None
    if rounded is None or rounded == exact:
        return exact
    return f"{exact} {'=' if is_exact_decimal(value, digits) else '≈'} {rounded}"
