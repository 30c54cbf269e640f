"""One cell of a matrix, read exactly, with how finely it was written."""

import numbers
import re
from decimal import Decimal
from typing import Any, NamedTuple

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.exact.numbers.scalars import ZERO, Scalar
from exactboard.expressions.reading import scalar
from exactboard.formats.tables.grid import is_blank
from exactboard.limits import remembered

_DECIMAL = re.compile(r"\+?([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,9}))?\s*(%?)")
_WITH_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?\s*%?")
_WIDE = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


class Entry(NamedTuple):
    """A cell's value. For a decimal, also its places, and whether a float was printed as it."""

    value: Scalar
    places: int = 0
    from_float: bool = False


def has_decimal_comma(cell: object) -> bool:
    """Say whether a cell has a comma that can only be a decimal point."""
    text = cell.strip() if isinstance(cell, str) else ""
    return bool("," in text and _WITH_COMMA.fullmatch(text) and not _THOUSANDS.fullmatch(text))


def read_entry(cell: Any, *, decimal_comma: bool = True) -> Entry:
    """Read a cell. An empty one is 0.

    >>> read_entry("16,67%")
    Entry(value=1667/10000, places=4, from_float=False)
    """
    if is_blank(cell):
        return Entry(ZERO)
    if isinstance(cell, str):
        return _from_text(cell.strip().translate(_WIDE), decimal_comma)
    if isinstance(cell, sympy.Float):
        cell = float(cell) if sympy.Float(float(cell)) == cell else Decimal(str(cell))
    if isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, numbers.Rational):
        return _from_text(str(cell), decimal_comma)
    return Entry(scalar(cell))


@remembered
def _from_text(text: str, decimal_comma: bool) -> Entry:
    if text in ("-", "–", "—"):
        raise ExactboardError("A dash is no number. Write 0 for a move that can't happen.")
    if _WITH_COMMA.fullmatch(text):
        if not decimal_comma:
            raise ExactboardError(
                f"The comma in {quoted(text)} may mark thousands or decimals. "
                "Drop it, or write a point."
            )
        text = text.replace(",", ".")
    value, match = scalar(text), _DECIMAL.fullmatch(text)
    if not match:
        return Entry(value)
    whole, fraction, exponent, percent = match.groups("")
    places = len(fraction) - int(exponent or 0) + 2 * len(percent)
    figures = len((whole + fraction).lstrip("0"))
    written = text.rstrip("% ")
    from_float = figures > 14 and Decimal(f"{float(written):.{figures - 1}e}") == Decimal(written)
    return Entry(value, max(places, 0), from_float)
