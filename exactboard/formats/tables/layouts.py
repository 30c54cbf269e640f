"""Finding a table's layout: list the few that are possible, and keep the one that is a chain."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from exactboard.errors import ExactboardError, listed
from exactboard.formats.tables.actions import read_actions
from exactboard.formats.tables.cell_types import column, is_chain, is_entry, is_number, value_of
from exactboard.formats.tables.entries import is_date
from exactboard.formats.tables.grid import Grid, Layout, Layouts, Sheet, Table, filled, is_blank
from exactboard.formats.tables.lists import headed_list, unheaded_list
from exactboard.formats.tables.matrices import headed_matrices, headless_matrices, unnamed_grid
from exactboard.games.rules.fields import plain

_MOST_TITLES = 30
# A board's size, as a title gives it. A larger number is more likely a year.
_SIZE = re.compile(
    r"(?i)(?:(?:board.)?(?:size|squares)\W+)?([3-9]|(?:\d|1[0-8])?\d\d)(?: squares)?"
)


def interpret(sheet: Sheet, *, board: bool, normalize: bool) -> Any:
    """Return a table as a grid, an MDP, or a track's rules. `board` says that one is expected."""
    titles, table = _split_off_titles([row for row in sheet.rows if not all(map(is_blank, row))])
    if process := read_actions(table, sheet.notes):
        return process
    size = _size(titles[-1]) if titles else None
    board = board or (size is not None and len(filled(table[-1])) == 2)
    layout = _best(_layouts(titles, table, board, normalize, sheet.saved), table)
    found = layout.read() if layout else unnamed_grid(table)
    if isinstance(found, Grid):
        notes = (*sheet.notes, *found.notes)
        return replace(found, notes=notes, thousands_point=sheet.thousands_point)
    last = max(x for pair in found["jumps"] for x in map(plain, pair) if type(x) is int)
    return {"squares": size, **found} if size and last <= size else found


def _best(layouts: Layouts, table: Table) -> Layout | None:
    """Return the layout that its headings settle, or else the one that gives a chain."""
    tried = []
    for layout in (each._replace(read=cache(each.read)) for each in layouts):
        # Among symbols, entries may pass for headings, so there the sums must bear them out.
        if layout.certain and (_has_numbers(layout) or is_chain(layout.read)):
            return layout
        tried.append(layout)
    valid = [layout for layout in tried if len(tried) == 1 or is_chain(layout.read)]
    valid = list(filter(_has_numbers, valid)) or valid
    if len(valid) > 1:
        raise ExactboardError(
            f"The table that begins {listed(table[0])} may be {valid[0].description}, or "
            f"{valid[1].description}. Give a matrix its names on both sides, with 'state' in the "
            "corner; or head a list with from, to and probability."
        )
    # Counts never sum to 1, so with no valid layout the likeliest is taken, and checked later.
    return max(valid or tried, key=lambda each: (each.certain, _has_numbers(each)), default=None)


def _has_numbers(layout: Layout) -> bool:
    """Say whether a layout can be read, and its first entries are all numbers, none negative."""
    with suppress(ExactboardError):
        if not isinstance(found := layout.read(), Grid):
            return True
        cells = filled(cell for _, _, cell in found.cells[:200])
        return bool(cells) and all(is_number(x) and value_of(x) >= 0 for x in cells)
    return False


def _size(title: list[Any]) -> int | None:
    match = _SIZE.fullmatch(" ".join(map(str, filled(title))))
    return int(match[1]) if match else None


def _layouts(titles: Table, table: Table, board: bool, counts: bool, saved: bool) -> Layouts:
    """Yield the possible layouts, the likeliest first."""
    used = [j for j in range(max(map(len, table))) if not all(map(is_blank, column(table, j)))]
    rows = [[row[j] for j in used if j < len(row)] for row in table]
    data_rows = 0
    for top, header in enumerate(rows[:_MOST_TITLES]):
        body, found = rows[top + 1 :], list[Layout]()
        # One row of numbers may stand over a header of words, as an initial distribution does.
        if not (data_rows and any(map(is_number, header))):
            banner = [*titles, *rows[:top]][-1:]
            found += headed_matrices(banner, header, body, counts, not data_rows)
        if not data_rows and not any(is_number(x) and plain(x) for x in header):
            for layout in headed_list(header, body, board):
                found.insert(0 if layout.certain else len(found), layout)
        yield from found
        entries = sum(is_entry(cell) and not is_date(cell) for cell in header)
        data_rows += entries >= (1 if len(filled(header)) > 2 else 2)
        if data_rows > 1 or any(layout.certain for layout in found):
            break
    yield from unheaded_list(rows, board)
    # An empty column of a square table is a state that is never entered.
    yield from headless_matrices(table if {*map(len, table)} == {len(table)} else rows, saved)


def _split_off_titles(rows: Table) -> tuple[Table, Table]:
    """Return the titles, and the table without them or its footnotes."""
    if not rows:
        raise ExactboardError("There is no table in it. Give a matrix, or a list of edges.")

    def is_caption(row: list[Any]) -> bool:
        first, *rest = filled(row)
        labelled = len(rest) == 1 and re.search(r":,.*|,(19|20)\d\d$", f"{first},{rest[0]}")
        return bool(rest and _size(row)) or (not is_number(first) and bool(labelled or not rest))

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
