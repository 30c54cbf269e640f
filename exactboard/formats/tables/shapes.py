"""What a table of cells is: a matrix with or without names, a list of edges or one of jumps."""

from collections.abc import Sequence
from typing import Any

from exactboard.errors import ExactboardError
from exactboard.formats.tables.cell_types import Rows, is_number, sums_to_one
from exactboard.formats.tables.grid import Grid, is_blank, unnamed_grid
from exactboard.formats.tables.labels import with_names
from exactboard.formats.tables.lists import as_list


def interpret(table: Sequence[Sequence[Any]], *, board: bool) -> Grid | dict[str, Any]:
    """Return a table as a grid, or as the rules of a track. `board` says that one is expected."""
    whole = _without_prose([list(row) for row in table if not all(map(is_blank, row))])
    if not whole:
        raise ExactboardError("There is no table in it. Give a matrix, or a list of edges.")
    square = all(len(row) == len(whole) for row in whole)
    if square and not board and all(map(sums_to_one, whole)):
        return unnamed_grid(whole)
    rows = _without_empty_columns(whole)
    return as_list(rows, board) or with_names(rows) or unnamed_grid(whole if square else rows)


def _without_prose(rows: Rows) -> Rows:
    """Drop titles and footnotes: lone pieces of text above and below the table."""

    def is_prose(row: list[Any]) -> bool:
        filled = [cell for cell in row if not is_blank(cell)]
        return len(filled) == 1 and isinstance(filled[0], str) and not is_number(filled[0])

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
