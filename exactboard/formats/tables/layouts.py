"""Finding a table's layout: list the few that are possible, and keep the one that is a chain."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactboard.errors import ExactboardError, listed
from exactboard.formats.tables.cell_types import column, is_entry, is_number, is_stochastic
from exactboard.formats.tables.grid import Grid, Layout, Layouts, Sheet, Table, filled, is_blank
from exactboard.formats.tables.lists import headed_list, unheaded_list
from exactboard.formats.tables.matrices import headed_matrices, headless_matrices, unnamed_grid
from exactboard.games.rules.fields import plain

_MOST_TITLES = 30


def interpret(sheet: Sheet, *, board: bool, normalize: bool) -> Grid | dict[str, Any]:
    """Return a table as a grid, or as the rules of a track. `board` says that one is expected."""
    titles, table = _split_off_titles([row for row in sheet.rows if not all(map(is_blank, row))])
    size = plain(filled(titles[-1])[0]) if titles else None
    board = board or (type(size) is int and size > 2 and len(filled(table[-1])) == 2)
    layouts: list[Layout] = []
    for layout in _layouts(titles, table, board, normalize, sheet.saved):
        layouts = [layout] if layout.certain else [*layouts, layout]
        if layout.certain:
            break
    valid = [layout for layout in layouts if len(layouts) > 1 and _is_valid(layout, board)]
    if len(valid) > 1:
        raise ExactboardError(
            f"The table that begins {listed(table[0])} may be {valid[0].description}, or "
            f"{valid[1].description}. Give a matrix its names on both sides, with 'state' in the "
            "corner; or head a list with from, to and probability."
        )
    # Counts never sum to 1, so with no valid layout the likeliest is taken, and checked later.
    found = (valid or layouts)[0].read() if layouts else unnamed_grid(table)
    if isinstance(found, Grid):
        notes = (*sheet.notes, *found.notes)
        return replace(found, notes=notes, thousands_point=sheet.thousands_point)
    last = max(x for pair in found["jumps"] for x in map(plain, pair) if type(x) is int)
    # A larger number is more likely a year.
    return {"squares": size, **found} if type(size) is int and last <= size < 1900 else found


def _layouts(titles: Table, table: Table, board: bool, counts: bool, saved: bool) -> Layouts:
    """Yield the possible layouts, the likeliest first."""
    used = [j for j in range(max(map(len, table))) if not all(map(is_blank, column(table, j)))]
    rows = [[row[j] for j in used if j < len(row)] for row in table]
    data_rows = 0
    for top, header in enumerate(rows[:_MOST_TITLES]):
        body, worded = rows[top + 1 :], not any(is_number(x) and plain(x) for x in header)
        lists = list(headed_list(header, body, board)) if worded and not data_rows else []
        yield from (layout for layout in lists if layout.certain)
        # One row of numbers may stand over a header of words, as an initial distribution does.
        if not (data_rows and any(map(is_number, header))):
            banner = [*titles, *rows[:top]][-1:]
            yield from headed_matrices(banner, header, body, counts, not data_rows)
        yield from lists
        entries = sum(map(is_entry, header))
        if (data_rows := data_rows + (entries + (len(filled(header)) > 2) > 1)) > 1:
            break
    yield from unheaded_list(rows, board)
    # An empty column of a square table is a state that is never entered.
    yield from headless_matrices(table if {*map(len, table)} == {len(table)} else rows, saved)


def _is_valid(layout: Layout, board: bool) -> bool:
    with suppress(ExactboardError):
        return is_stochastic(found) if isinstance(found := layout.read(), Grid) else board
    return False


def _split_off_titles(rows: Table) -> tuple[Table, Table]:
    """Return the titles, and the table without them or its footnotes."""
    if not rows:
        raise ExactboardError("There is no table in it. Give a matrix, or a list of edges.")

    def is_caption(row: list[Any]) -> bool:
        first, *rest = filled(row)
        labelled = len(rest) == 1 and re.search(r":,.*|,(19|20)\d\d$", f"{first},{rest[0]}")
        return not is_number(first) and bool(labelled or not rest)

    first = next((index for index, row in enumerate(rows) if not is_caption(row)), 0)
    if rows[0] == ["", *column(rows[1:], 0)]:
        return [], rows  # Names such as 2024, or a single one, only look like a title.
    # A name alone in its row is a state with no entries.
    while len(rows) > first + 1 and is_caption(rows[-1]) and filled(rows[-1])[0] not in rows[first]:
        rows.pop()
    # A number alone is a size or a year, unless it begins a matrix whose zeros are left empty.
    if len(filled(rows[first])) == 1 < len(rows) - first != len(rows[first]):
        first += len(rows[first]) == 1 or plain(filled(rows[first])[0]) not in (1, 100, "100%")
    return rows[:first], rows[first:]
