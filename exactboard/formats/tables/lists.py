"""Tables that list edges or jumps, one to a row."""

import re
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.tables.cell_types import (
    Rows,
    is_counting,
    is_number,
    is_word,
)
from exactboard.formats.tables.grid import Grid, folded, is_blank, listed_grid
from exactboard.games.rules.fields import plain

_HEADINGS = {
    "from": "from source src start origin state fromstate current currentstate i fromsquare",
    "to": "to target dst dest destination end next nextstate tostate j tosquare",
    "chance": "probability prob p pr chance percent weight count n value rate",
}


def as_list(rows: Rows, board: bool) -> Grid | dict[str, Any] | None:
    """Read a list of edges or of jumps, by its headings or else by its shape."""
    columns = _headed_columns(rows, board)
    if columns:
        return _listed(rows[1:], columns, len(rows[0]))
    widths = {len(row) for row in rows}
    ends = [plain(cell) for row in rows for cell in row[:2]]
    numbered = all(type(end) is int for end in ends)
    if widths == {2} and numbered and (board or (len(rows) != 2 and max(ends) > 1)):
        return _listed(rows, [0, 1], 2)
    if widths != {3} or any(is_blank(row[2]) or plain(row[2]) == 0 for row in rows):
        return None
    if numbered and len(rows) != 3 and not _is_header(rows):
        return _listed(rows, [0, 1, 2], 3)
    # Words for states, under headings in another language or under none.
    body = rows if is_number(rows[0][2]) else rows[1:]
    unrelated = body is rows or not {*map(str, rows[0])} & {*map(str, ends[2:])}
    if body and unrelated and all(map(is_word, ends)) and is_number(body[0][2]):
        return _listed(body, [0, 1, 2], 3)
    return None


def _headed_columns(rows: Rows, board: bool) -> list[int]:
    """Return the columns of from, to and any chance, if the first row has their headings."""
    heads = [re.sub(r"[\W_]", "", folded(cell)) for cell in rows[0]]
    source, target, chance = (
        next((heads.index(word) for word in words.split() if word in heads), None)
        for words in _HEADINGS.values()
    )
    # In a matrix, Start and End may be states.
    sides = {folded(row[0]) for row in rows[1:]}
    if (
        source is None
        or target is None
        or heads[target] in sides
        or (source and heads[source] in sides)
    ):
        return []
    others = [i for i, head in enumerate(heads) if head and i not in (source, target)]
    if chance is None and not board and len(others) == 1:
        cells = (cell for row in rows[1:] for cell in row[others[0] :][:1])
        chance = others[0] if all(map(is_number, cells)) else None
    return [source, target] if chance is None else [source, target, chance]


def _is_header(rows: Rows) -> bool:
    """Say whether a first row such as 0, 1, 2 numbers the columns of a matrix."""
    return len(rows) == len(rows[0]) + 1 and is_counting(rows[0])


def _listed(rows: Rows, columns: list[int], width: int) -> Grid | dict[str, Any]:
    if not rows:
        raise ExactboardError("The list has headings and no rows. Add them.")
    for row in rows:
        if len(row) <= max(columns) or any(is_blank(row[index]) for index in columns[:2]):
            raise ExactboardError(f"The row {quoted(row)} lacks a cell. Fill in every column.")
        if not all(map(is_blank, row[width:])):
            raise ExactboardError(
                f"The row {quoted(row)} has more cells than headings. With commas between cells, "
                "write decimals with a point."
            )
    picked: list[Any] = [tuple(row[index] for index in columns) for row in rows]
    if len(columns) == 3:
        return listed_grid(picked)
    if not all(type(plain(end)) is int for end in picked[0]):
        raise ExactboardError(
            f"The row {quoted(picked[0])} is no jump between numbered squares. "
            "For a list of edges, add a column called 'probability'."
        )
    return {"jumps": picked}
