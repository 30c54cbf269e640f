"""One cell of a table: what it looks like, and its exact value."""

import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import sympy
from sympy.core.alphabets import greeks

from exactboard.boards.rules import plain
from exactboard.errors import ExactboardError, quoted
from exactboard.formats.tables.grid import Cells, Grid, filled, is_blank
from exactboard.limits import remembered
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ZERO, Ratio, Scalar

_DECIMAL = re.compile(r"[-+]?([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,9}))?\s*(%?)")
_WITH_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?\s*%?")
_WIDE = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
# Its mark may stand for thousands or for decimals, which only other cells can tell.
THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ '’.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_MONTH = (
    "(?:jan|feb|fév|mar|mär|mrz|apr|avr|abr|may|mai|jun|jul|jui|aug|ago|sep|oct|okt|nov|dec|dez"
    "|ene|gen|fev|mrt|mag|mei|giu|lug|aoû|set|ott|out|dic|déc)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|v|r|s|n|l)?\.?"
)
_DATE = re.compile(
    rf"(?:\d\d?\.?[-/ ]?{_MONTH}(?:[-/ ]\d+)?|{_MONTH}[-/ ]\d\d\d*|\d{{4}}([-/.])\d\d?\1\d\d?"
    r"|\d\d?([-/.])\d\d?\2(?:19|20)?\d\d|\d\d?月\d\d?日)(?:[ T]\d\d?:.*)?",
    re.IGNORECASE,
)
_AS_FRACTION = "A spreadsheet makes one of a fraction such as 3/4. Type it there as =3/4."
GREEK = "|".join([*greeks, "lam", "lamda", "eps"])
# Words, or a numbered state at a time, as in `0 (t+1)`. Neither is a product.
_PHRASE = re.compile(
    rf"(?!.*\b(?:{GREEK})\b)(?=.*\w{{3}})[^\W\d_]{{2,}}(?: [^\W\d_]{{2,}})+|\d+ \(t(?:[-+]1)?\)"
)
# The number of cells from which the kind of a column, or of all the entries, is judged.
SAMPLE = 200
_SYMBOL = re.compile(rf"(?:[a-zα-ω]|{GREEK})(?:_\w+|\d*)")
# A count with its share, or an estimate with its error.
TWO_NUMBERS = re.compile(r"[\d.,]+%? *(?:\( *[\d.,]+ *%? *\)|± *[\d.,]+%?)")
_FUNCTION = re.compile(r"\W*(?:√|(?:sqrt|exp|log|ln|sin|cos)\s*[({])")


class DateCell(NamedTuple):
    """A workbook's cell that holds a date."""

    place: str
    value: object = None


class Entry(NamedTuple):
    """A cell's value. For a decimal, also its places, and whether a float was printed as it."""

    value: Scalar
    places: int = 0
    from_float: bool = False


def is_date(cell: object) -> bool:
    """Say whether a cell holds a date, which is what a spreadsheet makes of 3/4."""
    return bool(_DATE.fullmatch(cell)) if isinstance(cell, str) else isinstance(cell, DateCell)


def read_entry(cell: object) -> Entry:
    """Read a cell. An empty one is 0, and so is a dash.

    >>> read_entry("16,67%")
    Entry(value=1667/10000, places=4, from_float=False)
    """
    if is_blank(cell):
        return Entry(ZERO)
    if isinstance(cell, str):
        return _from_text(cell)
    if isinstance(cell, DateCell):
        raise ExactboardError(f"Cell {cell.place} holds a date. {_AS_FRACTION}")
    if isinstance(cell, sympy.Float):
        cell = float(cell) if sympy.Float(float(cell)) == cell else Decimal(str(cell))
    if isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, numbers.Rational):
        return _from_text(str(cell))
    return Entry(scalar(cell))


@remembered
def _from_text(text: str) -> Entry:
    text = text.strip().translate(_WIDE).replace("−", "-")
    if re.fullmatch("[-–—]{1,3}", text):
        return Entry(ZERO)
    if is_date(text):
        raise ExactboardError(f"{quoted(text)} is a date. {_AS_FRACTION}")
    if _PHRASE.fullmatch(text):
        raise ExactboardError(f"{quoted(text)} is text. Give a number, or write a product with *.")
    if _WITH_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    if (groups := GROUPED.fullmatch(text)) and not THOUSANDS.fullmatch(text):
        text = text.replace(groups[1], "").replace(",", ".")
    value, match = scalar(text), _DECIMAL.fullmatch(text)
    if not match:
        return Entry(value)
    integer, fraction, exponent, percent = match.groups("")
    places = len(fraction) - int(exponent or 0) + 2 * len(percent)
    figures = len((integer + fraction).lstrip("0"))
    written = text.rstrip("% ")
    from_float = figures > 14 and Decimal(f"{float(written):.{figures - 1}e}") == Decimal(written)
    return Entry(value, max(places, 0), from_float)


# What cells look like, which tells names from entries


def texts(cells: Iterable[object]) -> set[str]:
    """Return the cells that aren't empty, as text."""
    return set(map(str, filled(cells)))


def column(rows: Grid, index: int) -> Cells:
    """Return a column's cells. A row that is too short has an empty one."""
    return [row[index] if index < len(row) else None for row in rows]


def value_of(cell: object) -> Any:
    """Return the value of a cell, or None if it has none."""
    try:
        return read_entry(cell).value
    except ExactboardError:
        return None


def values_of(cells: Cells) -> list[Any]:
    """Return `value_of` for each cell, reading each text once."""
    known = {text: value_of(text) for text in {cell for cell in cells if type(cell) is str}}
    return [known[cell] if type(cell) is str else value_of(cell) for cell in cells]


def is_year(cell: object) -> bool:
    """Say whether a cell holds a year, which may name an axis."""
    return bool(re.fullmatch(r"(19|20)\d\d", str(cell)))


def is_counting(cells: Iterable[object]) -> bool:
    """Say whether cells number things from 0 or 1, as pandas and R do."""
    numbers = [plain(str(cell).strip().lstrip("VX")) for cell in cells]
    return any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))


def is_integer(cell: object) -> bool:
    """Say whether a cell holds a whole number."""
    return type(plain(cell)) is int


def is_number(cell: object) -> bool:
    """Say whether a cell holds a number with no symbol."""
    return not is_blank(cell) and isinstance(value_of(cell), Ratio)


def is_word(cell: object) -> bool:
    """Say whether a cell is text that may be a name, and no number or formula such as 1-p or -a."""
    if not isinstance(cell, str) or is_blank(cell) or is_date(cell) or _FUNCTION.match(cell):
        return False
    if TWO_NUMBERS.fullmatch(cell):
        return False
    arithmetic = cell[0] in "-−–" or (
        re.search(r"[-+*/^]", cell)
        and (re.search(r"\d", cell) or all(map(_SYMBOL.fullmatch, re.findall(r"\w+", cell))))
    )
    return value_of(cell) is None if arithmetic else cell[0].isalpha() or not is_number(cell)


def is_entry(cell: object) -> bool:
    """Say whether a cell seems meant as a probability: a number, a formula or a letter."""
    return bool(_SYMBOL.fullmatch(str(cell))) if is_word(cell) else not is_blank(cell)


def is_name(cell: object) -> bool:
    """Say whether a cell may be a state by its looks: a word, a range or an integer."""
    return is_word(cell) or is_integer(cell) or bool(re.fullmatch(r"\d+-\d+", str(cell)))


def line_of(row: Cells) -> str:
    """Return a row as one text."""
    return " ".join(map(str, filled(row)))
