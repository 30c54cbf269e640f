"""What cells look like, which tells names from entries."""

import re
from collections.abc import Iterable
from typing import Any

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.scalars import Ratio
from exactboard.formats.tables.entries import GREEK, is_date, read_entry
from exactboard.formats.tables.grid import Grid, Table, filled, is_blank
from exactboard.formats.tables.repair import sum_to_about_one
from exactboard.games.rules.fields import plain

_SYMBOL = re.compile(rf"(?:[a-zα-ω]|{GREEK})(?:_\w+|\d*)")
# The words that head the two ends of an edge, the plainest first.
FROM = re.split(" ", "from source src origin current start prev previous before today von head")
TO = re.split(" ", "to target dst dest destination next end after tomorrow nach tail")


def value_of(cell: Any) -> Any:
    """Return the value of a cell, or None if it has none."""
    try:
        return read_entry(cell).value
    except ExactboardError:
        return None


def column(rows: Table, index: int) -> list[Any]:
    """Return a column's cells. A row that is too short has an empty one."""
    return [row[index] if index < len(row) else None for row in rows]


def words_in(*headings: Any) -> set[str]:
    """Return the words of some headings in small letters. `fromState` has two."""
    text = re.sub("(?<=[a-z])(?=[A-Z]|state|square)", " ", " ".join(map(str, filled(headings))))
    return set(re.findall(r"[^\W_]+", text.casefold()))


def is_counting(cells: Iterable[Any]) -> bool:
    """Say whether cells number things from 0 or 1, as pandas and R do."""
    numbers = [plain(str(cell).strip().lstrip("VX")) for cell in cells]
    return any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))


def is_number(cell: Any) -> bool:
    """Say whether a cell holds a number with no symbol."""
    return not is_blank(cell) and isinstance(value_of(cell), Ratio)


def is_word(cell: Any) -> bool:
    """Say whether a cell is text that may be a name, and no number or formula such as 1-p."""
    if not isinstance(cell, str) or is_blank(cell) or is_date(cell):
        return False
    arithmetic = re.search(r"[-+*/^]", cell) and re.search(r"\d", cell)
    return value_of(cell) is None if arithmetic else cell[0].isalpha() or not is_number(cell)


def is_entry(cell: Any) -> bool:
    """Say whether a cell seems meant as a probability: a number, a formula or a letter."""
    return bool(_SYMBOL.fullmatch(cell)) if is_word(cell) else not is_blank(cell)


def is_stochastic(grid: Grid) -> bool:
    """Say whether a grid's entries can be read, and its rows or its columns sum to about 1."""
    entries = [(i, j, value_of(cell)) for i, j, cell in grid.cells]
    return all(entry[2] is not None for entry in entries) and any(
        sum_to_about_one((x[axis], x[2]) for x in entries) for axis in range(2 - grid.directed)
    )
