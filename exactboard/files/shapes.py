"""What a table of cells is: a matrix with or without names, a list of edges or one of jumps."""

import re
from collections.abc import Sequence
from typing import Any

from exactboard.boards.fields import plain
from exactboard.errors import ExactboardError, quoted
from exactboard.exact.scalars import symbols_in, total
from exactboard.files.entries import read_entry
from exactboard.files.grid import Grid, folded, is_blank, listed_grid, named_grid, unnamed_grid

Rows = list[list[Any]]

_HEADINGS = {
    "from": "from source src start origin state fromstate current currentstate i fromsquare",
    "to": "to target dst dest destination end next nextstate tostate j tosquare",
    "chance": "probability prob p pr chance weight count n value rate transitionprobability",
}
_SUMS = ("total", "totals", "sum", "rowsum", "rowtotal", "σ")  # noqa: RUF001


def interpret(table: Sequence[Sequence[Any]], *, board: bool) -> Grid | dict[str, Any]:
    """Return a table as a grid, or as the rules of a track. `board` says that one is expected."""
    whole = _without_prose([list(row) for row in table if not all(map(is_blank, row))])
    if not whole:
        raise ExactboardError("There is no table in it. Give a matrix, or a list of edges.")
    square = all(len(row) == len(whole) for row in whole)
    if square and not board and all(map(_sums_to_one, whole)):
        return unnamed_grid(whole)
    rows = _without_empty_columns(whole)
    return _as_list(rows, board) or _with_names(rows) or unnamed_grid(whole if square else rows)


def _without_prose(rows: Rows) -> Rows:
    """Drop titles and footnotes: lone pieces of text above and below the table."""

    def is_prose(row: list[Any]) -> bool:
        filled = [cell for cell in row if not is_blank(cell)]
        return len(filled) == 1 and isinstance(filled[0], str) and not _is_number(filled[0])

    first = next((index for index, row in enumerate(rows) if not is_prose(row)), 0)
    rows = rows[first:]
    while len(rows) > 1 and is_prose(rows[-1]):
        # A lone name is a state's empty row.
        if any(cell in rows[0] for cell in rows[-1] if not is_blank(cell)):
            break
        rows.pop()
    return rows


def _without_empty_columns(rows: Rows) -> Rows:
    used = {index for row in rows for index, cell in enumerate(row) if not is_blank(cell)}
    return [[cell for index, cell in enumerate(row) if index in used] for row in rows]


def _as_list(rows: Rows, board: bool) -> Grid | dict[str, Any] | None:
    """Read a list of edges or of jumps, by its headings or else by its shape."""
    heads = [re.sub(r"[\W_]", "", folded(cell)) for cell in rows[0]]
    columns = {
        role: min((heads.index(word) for word in words.split() if word in heads), default=None)
        for role, words in _HEADINGS.items()
    }
    source, target, chance = columns.values()
    sides = {folded(row[0]) for row in rows[1:]}
    if source is not None and target is not None and heads[target] not in sides:
        return _listed(rows[1:], [source, target] if chance is None else [source, target, chance])
    widths = {len(row) for row in rows}
    ends = [plain(cell) for row in rows for cell in row[:2]]
    numbered = all(type(end) is int for end in ends)
    if widths == {2} and numbered and (board or (len(rows) != 2 and max(ends) > 1)):
        return _listed(rows, [0, 1])
    if widths == {3} and not any(is_blank(row[2]) or plain(row[2]) == 0 for row in rows):
        worded = all(map(_is_word, ends)) and _is_number(rows[0][2])
        if worded or (numbered and len(rows) != 3 and not _is_header(rows)):
            return _listed(rows, [0, 1, 2])
    return None


def _is_header(rows: Rows) -> bool:
    """Say whether a first row such as 0, 1, 2 numbers the columns of a matrix."""
    return len(rows) == len(rows[0]) + 1 and _is_counting(rows[0])


def _listed(rows: Rows, columns: list[int]) -> Grid | dict[str, Any]:
    if not rows:
        raise ExactboardError("The list has headings and no rows. Add them.")
    for row in rows:
        if len(row) <= max(columns) or any(is_blank(row[index]) for index in columns[:2]):
            raise ExactboardError(f"The row {quoted(row)} lacks a cell. Fill in every column.")
    picked: list[Any] = [tuple(row[index] for index in columns) for row in rows]
    if len(columns) == 3:
        return listed_grid(picked)
    if not all(type(plain(end)) is int for end in picked[0]):
        raise ExactboardError(
            f"The row {quoted(picked[0])} is no jump between numbered squares. "
            "For a list of edges, add a column called 'probability'."
        )
    return {"jumps": picked}


def _with_names(rows: Rows) -> Grid | None:
    """Read a matrix that has names along its top, down its side, or both."""
    top, *body = rows
    sides, inner = [row[0] for row in body], [row[1:] for row in body]
    if body and all(len(row) == len(top) + 1 for row in body):
        top = ["", *top]  # R's write.table leaves the corner out.
    if len(top) > 1 and body and _are_labels(top, sides, inner):
        return _labelled(sides, top[1:], inner)
    if len(body) == len(top) and _are_names(top, body):
        return named_grid(top, top, body)
    sides, inner = [row[0] for row in rows], [row[1:] for row in rows]
    if len(top) == len(rows) + 1 and all(map(_is_word, sides)) and _are_names(sides, inner):
        return named_grid(sides, sides, inner)
    return None


def _are_labels(top: list[Any], sides: list[Any], inner: Rows) -> bool:
    corner, *heads = top
    if _is_number(corner) or any(map(is_blank, [*heads, *sides])):
        return False
    shared = {folded(name) for name in heads} & {folded(name) for name in sides}
    if is_blank(corner):
        return bool(shared) or all(map(_is_word, heads)) or _is_counting(heads)
    if not shared or not _is_formula(corner):
        return bool(shared)
    # The edge of a symmetric matrix of symbols looks like names too.
    whole = all(map(_sums_to_one, inner)) or all(_is_number(x) for row in inner for x in row)
    return len(heads) > 1 and not _used_as_symbols(top, inner) and (whole or len(str(corner)) > 3)


def _labelled(sides: list[Any], heads: list[Any], inner: Rows) -> Grid:
    if folded(heads[-1]) in _SUMS and heads[-1] not in sides and len(heads) > 2:
        raise ExactboardError(
            f"The column {quoted(heads[-1])} looks like the rows' sums. Remove it, "
            "or if it is a state, give it a row."
        )
    if len(sides) == len(heads) and {*map(folded, sides)}.isdisjoint(map(folded, heads)):
        # Pandas and R number whatever has no names.
        if _is_counting(sides):
            sides = heads
        elif _is_counting(heads):
            heads = sides
    return named_grid(sides, heads, inner)


def _are_names(cells: list[Any], inner: Rows) -> bool:
    if all(map(_is_word, cells)):
        return not _used_as_symbols(cells, inner)
    return _is_counting(cells) and not _sums_to_one(cells)


def _is_counting(cells: list[Any]) -> bool:
    numbers = [plain(str(cell).strip().lstrip("VX")) for cell in cells]
    return any(numbers == list(range(first, first + len(cells))) for first in (0, 1))


def _value(cell: Any) -> Any:
    try:
        return read_entry(cell).value
    except ExactboardError:
        return None


def _is_formula(cell: Any) -> bool:
    return _value(cell) is not None and folded(cell) not in ("from/to", "state", "from")


def _is_number(cell: Any) -> bool:
    value = None if is_blank(cell) else _value(cell)
    return value is not None and not symbols_in([value])


def _is_word(cell: Any) -> bool:
    if not isinstance(cell, str) or is_blank(cell) or _is_number(cell):
        return False
    return _value(cell) is None or not re.search(r"[-+*/^]", cell) or not re.search(r"\d", cell)


def _used_as_symbols(names: list[Any], inner: Rows) -> bool:
    values = (_value(cell) for row in inner for cell in row)
    symbols = symbols_in(value for value in values if value is not None)
    return any(str(name).strip() in symbols for name in names)


def _sums_to_one(row: list[Any]) -> bool:
    values = [_value(cell) for cell in row]
    return all(value is not None for value in values) and total(values) == 1
