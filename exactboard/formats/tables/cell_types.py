"""What cells look like, which tells names from entries."""

import re
from typing import Any

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.scalars import symbols_in, total
from exactboard.formats.tables.entries import read_entry
from exactboard.formats.tables.grid import folded, is_blank
from exactboard.games.rules.fields import plain

Rows = list[list[Any]]


def is_counting(cells: list[Any]) -> bool:
    """Say whether cells number things from 0 or 1, as pandas and R do."""
    numbers = [plain(str(cell).strip().lstrip("VX")) for cell in cells]
    return any(numbers == list(range(first, first + len(cells))) for first in (0, 1))


def _value(cell: Any) -> Any:
    try:
        return read_entry(cell).value
    except ExactboardError:
        return None


def is_formula(cell: Any) -> bool:
    """Say whether a cell reads as a probability, and is no usual corner of a table."""
    return _value(cell) is not None and folded(cell) not in ("from/to", "state", "from")


def is_number(cell: Any) -> bool:
    """Say whether a cell holds a number with no symbol."""
    value = None if is_blank(cell) else _value(cell)
    return value is not None and not symbols_in([value])


def is_word(cell: Any) -> bool:
    """Say whether a cell may be a name."""
    if not isinstance(cell, str) or is_blank(cell) or is_number(cell):
        return False
    return _value(cell) is None or not re.search(r"[-+*/^]", cell) or not re.search(r"\d", cell)


def used_as_symbols(names: list[Any], inner: Rows) -> bool:
    """Say whether one of the names is a symbol among the entries."""
    values = (_value(cell) for row in inner for cell in row)
    symbols = symbols_in(value for value in values if value is not None)
    return any(str(name).strip() in symbols for name in names)


def sums_to_one(row: list[Any]) -> bool:
    """Say whether cells are entries that sum to exactly 1."""
    values = [_value(cell) for cell in row]
    return all(value is not None for value in values) and total(values) == 1


def ends_in_its_sum(row: list[Any]) -> bool:
    """Say whether the last of some entries is the sum of the others."""
    values = [_value(cell) for cell in row]
    return bool(row) and None not in values and total(values[:-1]) == values[-1]
