"""Python's format specifications, such as `.2%`, for numbers that are no floats.

Sympy knows only `.2f`. An answer may be one of its singletons, such as 1/2, or any sum of roots, so
no subclass could serve. Importing this module therefore extends `Expr.__format__` to every exact
real number. Formulas and sympy's floats keep the method that they had.
"""

import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Decimal, localcontext
from typing import NamedTuple

import sympy
from flint import fmpq

from exactboard.errors import ExactboardError
from exactboard.numbers.balls import Guarded, always_guarded, scientific, unguarded
from exactboard.numbers.decimals import decimal_for_rounding
from exactboard.numbers.long_numbers import fraction_text

_SPECIFICATION = re.compile(
    r"(?s)(?P<layout>(?:.?[<>=^])?[-+ ]?z?)(?P<keeps_zeros>#?)(?P<width>[0-9]*)(?P<grouping>[,_]?)"
    r"(?:\.(?P<precision>[0-9]+))?(?P<kind>[eEfFgGn%]?)"
)
_USUAL_PRECISION = 6
# Past the digits that are shown, a number near a tie needs more. These are tried in turn.
_SPARE_DIGITS = (20, 500, 10_000)
_sympy_format = sympy.Expr.__format__


class Specification(NamedTuple):
    """A specification that rounds. `layout` is its fill, alignment and sign."""

    layout: str
    keeps_zeros: bool
    width: str
    grouping: str
    precision: int
    kind: str

    @staticmethod
    def of(spec: str) -> "Specification | None":
        """Read a specification. Return None if it has neither a precision nor a float's type."""
        parts = _SPECIFICATION.fullmatch(spec)
        if not parts or not (parts["precision"] or parts["kind"]):
            return None
        precision = int(parts["precision"] or _USUAL_PRECISION)
        layout, keeps_zeros, width, grouping = parts.groups()[:4]
        if width.startswith("0") and (aligned := re.match("(?s).?[<>=^]", layout)):
            # A `Decimal` takes either an alignment or a leading 0.
            layout, width = layout if len(aligned[0]) == 2 else f"0{layout}", width.lstrip("0")
        return Specification(layout, bool(keeps_zeros), width, grouping, precision, parts["kind"])

    @property
    def digits(self) -> int:
        """The places, or the significant digits, that decide how a number is written."""
        return self.precision + 3

    def written(self, number: fmpq, power: int = 0) -> str:
        """Write a rational times 10 to a power as a float is written. A tie goes to the even digit.

        >>> [Specification.of(x).written(fmpq(1, 8)) for x in (".2%", ".2f", ".1e", "g")]
        ['12.50%', '0.12', '1.2e-01', '0.125']
        """
        sign, figures, exponent = decimal_for_rounding(
            number, self.digits + max(power, 0)
        ).as_tuple()
        value = Decimal((sign, figures, int(exponent) + power))
        with localcontext(rounding=ROUND_HALF_EVEN, Emin=MIN_EMIN, Emax=MAX_EMAX):
            places, kind = self._places_and_kind(value)
            if kind in "eE" and not value:
                value = Decimal((0, (0,), -places))  # A zero keeps its own exponent.
            ending = f"{',' if self.grouping else ''}.{places}{kind}"
            # A float has two digits of an exponent at least, and a `Decimal` may have one.
            is_short = re.search(r"[eE][-+][0-9]$", format(value, ending))
            width = self.width
            if is_short and int(width or 0) > 1:
                width = f"{'0' if width[0] == '0' else ''}{int(width) - 1}"
            shown = format(value, f"{self.layout}{width}{ending}")
        shown = re.sub(r"(?<=[0-9][eE][-+])", "0", shown, count=1) if is_short else shown
        return shown.replace(",", "_") if self.grouping == "_" else shown

    def _places_and_kind(self, value: Decimal) -> tuple[int, str]:
        """Return the places after the point and the type, with the general type made e or f."""
        if self.kind not in ("", "g", "G", "n"):
            return self.precision, self.kind
        digits = max(self.precision, 1)
        mantissa, _, power = format(value, f".{digits - 1}e").partition("e")
        exponent = int(power) if value else 0
        shown = digits if self.keeps_zeros else len(re.sub(r"\D", "", mantissa).rstrip("0")) or 1
        # With no type, a digit always follows the point.
        least = 0 if self.kind else 1
        if -4 <= exponent < digits - least:
            return max(shown - 1 - exponent, least), "f"
        return shown - 1, "E" if self.kind == "G" else "e"


def _format_exactly(value: sympy.Expr, spec: str) -> str:
    """Format a real number with every digit right, and leave anything else to sympy.

    >>> f"{sympy.Rational(1, 3):.2%} {sympy.sqrt(2):.20f} {sympy.Integer(1234):,}"
    '33.33% 1.41421356237309504880 1,234'
    """
    if not spec or value.has(sympy.Float):
        return str(_sympy_format(value, spec))
    if value in (sympy.oo, -sympy.oo):
        return format(float(value), spec)
    number, rounding = always_guarded(value), Specification.of(spec)
    if not isinstance(number, sympy.Rational | Guarded):
        return str(_sympy_format(value, spec))
    if rounding is None or (spec[-1] == "n" and number.is_Integer and "." not in spec):
        return _unrounded(number, spec)
    if number.is_Rational:
        return rounding.written(fmpq(number.p, number.q))
    return _irrational(unguarded(number), rounding)


def _unrounded(number: sympy.Expr, spec: str) -> str:
    """Format a whole number as an int, and any other as its text, which is aligned right."""
    if number.is_Integer:
        return format(int(number), spec)
    if not (parts := re.fullmatch(r"(?s)(.?[<>^])?(\+?)([1-9][0-9]*)?", spec)):
        raise ValueError(f"The format {spec!r} is for whole numbers. Use one such as '.3f'.")
    words = fraction_text(number) if number.is_Rational else str(number)
    sign = "" if words.startswith("-") else parts[2]
    return format(sign + words, f"{parts[1] or '>'}{parts[3] or ''}")


def _irrational(number: sympy.Expr, rounding: Specification) -> str:
    """Return what both of a number's bounds are written as."""
    whole_digits = 0
    for spare in _SPARE_DIGITS:
        if (found := scientific(number, rounding.digits + whole_digits + spare)) is None:
            break
        lower, upper, power = found
        if (shown := rounding.written(lower, power)) == rounding.written(upper, power):
            return shown
        whole_digits = max(power, 0) if rounding.kind in ("f", "F", "%") else 0
    raise ExactboardError("The number may lie just between two roundings. Ask for one digit more.")


sympy.Expr.__format__ = _format_exactly
