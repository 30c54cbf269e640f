"""Tables that hold a matrix with its states' names."""

import re
from dataclasses import replace
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.tables.cell_types import (
    Rows,
    ends_in_its_sum,
    is_counting,
    is_formula,
    is_number,
    is_word,
    sums_to_one,
    used_as_symbols,
)
from exactboard.formats.tables.grid import Grid, folded, is_blank, named_grid

_SUMS = ("total", "totals", "sum", "rowsum", "rowtotal", "σ")  # noqa: RUF001
# These may be states' names too, so their cells must tell.
_MARGINS = (*_SUMS, "all", "grandtotal")
# A corner that begins like a number or a function is an entry, even one that can't be read.
_ENTRY = re.compile(r"[-+(.]*(\d|√|\\?(sqrt|exp|log|ln|sin|cos)\s*[({])")


def with_names(rows: Rows) -> Grid | None:
    """Read a matrix that has names along its top, down its side, or both."""
    top, *body = rows = _names_first(rows)
    sides, inner = [row[0] for row in body], [row[1:] for row in body]
    if body and all(len(row) == len(top) + 1 for row in body):
        top = ["", *top]  # R's write.table leaves the corner out.
    if len(top) > 1 and body and _are_labels(top, sides, inner):
        grid = _labelled(sides, top[1:], inner)
        if re.fullmatch(r"to\W+from", folded(top[0])):
            note = f"The corner says {quoted(top[0])}, so the columns are from."
            return replace(grid, rules={"orientation": "columns"}, notes=(*grid.notes, note))
        return grid
    if len(body) == len(top) and _are_names(top, body):
        return named_grid(top, top, body)
    sides, inner = [row[0] for row in rows], [row[1:] for row in rows]
    if len(top) == len(rows) + 1 and all(map(is_word, sides)) and _are_names(sides, inner):
        return named_grid(sides, sides, inner)
    return None


def _names_first(rows: Rows) -> Rows:
    """Move the column of the rows' names to the front, if it stands elsewhere."""
    gaps = [index for index, cell in enumerate(rows[0]) if is_blank(cell)]
    if len(gaps) != 1 or not gaps[0] or len(set(map(len, rows))) > 1 or len(rows) < 2:
        return rows
    (place,) = gaps
    if not all(is_word(row[place]) and row[place] in rows[0] for row in rows[1:]):
        return rows
    return [[row[place], *row[:place], *row[place + 1 :]] for row in rows]


def _are_labels(top: list[Any], sides: list[Any], inner: Rows) -> bool:
    corner, *heads = top
    if is_number(corner) or _ENTRY.match(str(corner)) or any(map(is_blank, [*heads, *sides])):
        return False
    if len(heads) == 1 and re.search(r"[(^*]", str(corner)):
        return False
    shared = {folded(name) for name in heads} & {folded(name) for name in sides}
    if is_blank(corner):
        return bool(shared) or all(map(is_word, heads)) or is_counting(heads)
    if not shared or not is_formula(corner):
        return bool(shared)
    # The edge of a symmetric matrix of symbols looks like names too.
    whole = all(map(sums_to_one, inner)) or all(is_number(x) for row in inner for x in row)
    return len(heads) > 1 and not used_as_symbols(top, inner) and (whole or len(str(corner)) > 3)


def _labelled(sides: list[Any], heads: list[Any], inner: Rows) -> Grid:
    _require_no_sums(sides, heads, inner)
    if heads[-1] not in sides and _ends_in_remarks(inner, len(sides) + 1):
        grid = _labelled(sides, heads[:-1], [row[:-1] for row in inner])
        note = f"The column {quoted(heads[-1])} has words and no row, so it was left out."
        return replace(grid, notes=(*grid.notes, note))
    if len(sides) == len(heads) and {*map(folded, sides)}.isdisjoint(map(folded, heads)):
        # Pandas and R number whatever has no names.
        if is_counting(sides):
            sides = heads
        elif is_counting(heads):
            heads = sides
    return named_grid(sides, heads, inner)


def _require_no_sums(sides: list[Any], heads: list[Any], inner: Rows) -> None:
    """Refuse the margins of a table of counts, which would pass for a state."""
    side, head = sides[-1], heads[-1]
    across = folded(head) in _MARGINS and len(heads) > 2 and all(map(ends_in_its_sum, inner))
    columns = map(list, zip(*inner, strict=False))
    down = folded(side) in _MARGINS and len(sides) > 2 and all(map(ends_in_its_sum, columns))
    if down and (across or side not in heads):
        also = f", and the column {quoted(head)}" if across else ""
        raise ExactboardError(f"The row {quoted(side)} holds the columns' sums. Remove it{also}.")
    if head not in sides and (across or (folded(head) in _SUMS and len(heads) > 2)):
        raise ExactboardError(
            f"The column {quoted(head)} looks like the rows' sums. Remove it, "
            "or if it is a state, give it a row."
        )


def _ends_in_remarks(inner: Rows, width: int) -> bool:
    """Say whether rows are a square of numbers, and then a column of words."""
    if any(len(row) != width for row in inner):
        return False
    words = [row[-1] for row in inner if not is_blank(row[-1])]
    numbers = all(is_number(cell) or is_blank(cell) for row in inner for cell in row[:-1])
    return numbers and bool(words) and all(is_word(each) and len(each) > 3 for each in words)


def _are_names(cells: list[Any], inner: Rows) -> bool:
    if all(map(is_word, cells)):
        return not used_as_symbols(cells, inner)
    return is_counting(cells) and not sums_to_one(cells)
