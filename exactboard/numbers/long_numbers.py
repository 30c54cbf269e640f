"""Sympy numbers that print at any size.

Python refuses `str(int)` past 4,300 digits, and lifting that limit would change the user's whole
process. Flint has no such limit, so long answers are subclasses that print through it.
"""

import re

import sympy
from flint import fmpq, fmpz
from sympy.printing.pretty.stringpict import prettyForm

from exactboard.storable import storable

# Under 640 digits, the lowest that Python's limit can be set.
_LONG_BITS = 2000
# Up to this many bits, sympy factors a number quickly.
_FACTORED_BITS = 100
# From this denominator on, a notebook shows so many digits beside a fraction.
_LEAST_LONG_DENOMINATOR, _SHOWN_DIGITS = 1000, 6


def digits_of(integer: int) -> str:
    """Return an integer's decimal digits, however many there are."""
    return str(fmpz(integer))


def fraction_text(number: sympy.Rational) -> str:
    """Return a rational as `p/q`, or as `p` if it is an integer."""
    numerator = digits_of(number.p)
    return numerator if number.q == 1 else f"{numerator}/{digits_of(number.q)}"


def fraction_latex(number: sympy.Rational) -> str:
    """Return a rational as LaTeX."""
    if number.q == 1:
        return digits_of(number.p)
    sign = "- " if number.p < 0 else ""
    return rf"{sign}\frac{{{digits_of(abs(number.p))}}}{{{digits_of(number.q)}}}"


class _Long:
    """The hooks that sympy's printers look for."""

    __slots__ = ()

    def _sympystr(self, printer: object) -> str:
        return fraction_text(self)

    def _sympyrepr(self, printer: object) -> str:
        return f"Rational({fraction_text(self).replace('/', ', ')})"

    def _latex(self, printer: object) -> str:
        return fraction_latex(self)

    def _repr_latex_(self: sympy.Rational) -> str:
        # A notebook would spend minutes typesetting thousands of digits.
        sizes = "/".join(f"{len(part):,}" for part in fraction_text(abs(self)).split("/"))
        return rf"$\approx {sympy.latex(self.evalf(15))} \text{{ ({sizes} digits)}}$"

    def _pretty(self, printer: object) -> prettyForm:
        return prettyForm(fraction_text(self))

    def _eval_power(self: sympy.Rational, exponent: sympy.Expr) -> sympy.Expr | None:
        # Sympy tries to factor the base of a root, which takes many seconds at this size.
        return rational(fmpq(self.p, self.q) ** int(exponent)) if exponent.is_Integer else None

    def __hash__(self: sympy.Rational) -> int:
        return hash(sympy.Rational.from_coprime_ints(self.p, self.q))


@storable
class LongRational(_Long, sympy.Rational):  # type: ignore[misc]
    """A fraction of very many digits."""

    __slots__ = ()


@storable
class LongInteger(_Long, sympy.Integer):  # type: ignore[misc]
    """An integer of very many digits."""

    __slots__ = ()


class Rational(sympy.Rational):  # type: ignore[misc]
    """A fraction that is too long to size up at a glance, so a notebook adds its decimal.

    Sympy hashes and orders by the name of a class. With this name, it does so as for any fraction.
    """

    __slots__ = ()

    def _repr_latex_(self) -> str:
        from exactboard.numbers.decimals import to_digits, with_point

        rounded = to_digits(self, _SHOWN_DIGITS)
        figures = with_point(rounded.figures[:_SHOWN_DIGITS], rounded.exponent, _SHOWN_DIGITS)
        decimal = ("-" if self.p < 0 else "") + re.sub("e(.+)", r" \\times 10^{\1}", figures)
        mark = "=" if rounded.is_exact else r"\approx"
        return rf"$\displaystyle {fraction_latex(self)} {mark} {decimal}$"

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return sympy.Rational, (self.p, self.q)


def rational(number: fmpq, long_from: int = _LONG_BITS) -> sympy.Rational:
    """Return flint's rational as sympy's.

    >>> len(str(rational(fmpq(1, 10**5000))))
    5003
    """
    numerator, denominator = int(number.p), int(number.q)
    if max(numerator.bit_length(), denominator.bit_length()) < long_from:
        kind = Rational if denominator >= _LEAST_LONG_DENOMINATOR else sympy.Rational
        return kind.from_coprime_ints(numerator, denominator)
    if denominator == 1:
        return LongInteger(numerator)
    return LongRational.from_coprime_ints(numerator, denominator)


def square_root(value: sympy.Expr) -> sympy.Expr:
    """Return the square root, without trying to factor a long number."""
    if value.is_Rational and value.p >= 0:
        number = fmpq(value.p, value.q)
        if number.p.is_square() and number.q.is_square():
            return rational(fmpq(number.p.isqrt(), number.q.isqrt()))
        value = rational(number, _FACTORED_BITS)
    return sympy.sqrt(value)
