"""From a table's cells to its model: find the header, list the readings, and keep the one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from exactboard.boards.rules import plain
from exactboard.errors import ExactboardError, listed
from exactboard.formats.observed.tables import is_plainly_observed, read_observed, seems_observed
from exactboard.formats.tables.block import Block, Found, Reading, only_reading
from exactboard.formats.tables.cells import (
    is_date,
    is_entry,
    is_number,
    is_word,
    line_of,
    texts,
    value_of,
)
from exactboard.formats.tables.columns import is_header
from exactboard.formats.tables.grid import Cells, Sheet, filled, is_blank
from exactboard.formats.tables.lists import headed_lists, names_both_ends, other_lists
from exactboard.formats.tables.matrices import named_matrices, other_matrices
from exactboard.formats.tables.rules import TableRules

_MOST_TITLES = 30
# A board's size, as a title gives it. A larger number is more likely a year.
_SIZE = r"(?i)(?:(?:board.)?(?:size|squares)\W+)?([3-9]|(?:\d|1[0-8])?\d\d)(?: squares)?"


def interpret(sheet: Sheet, rules: TableRules) -> Found:
    """Return a table as a chain, a decision process, or a track's rules."""
    whole = table = _table(sheet, rules)
    if is_plainly_observed(whole):
        return read_observed(whole)
    rows, top = table.rows, 0
    if not rules.range:
        top = next((i for i, row in enumerate(rows) if not _is_title(row, len(rows) - i)), 0)
        table = _without_footnotes(table, top)
    size = _size(rows[top - 1]) if top else None
    last = table.rows[-1]
    is_pair = sum(map(is_number, last)) == 2 and len(filled(last)) <= 3
    if size and is_pair and not (rules.layout or rules.has_any_sums):
        table = replace(table, rules=replace(rules, layout="jumps"))
    if not (readings := _under_a_header(table, top)):
        if seems_observed(table.below(top)):
            return read_observed(whole)
        readings = list(_by_shape(table.below(top)))
    found = only_reading(readings, rows[top], rules)
    if not isinstance(found, dict):
        return replace(found, notes=(*sheet.notes, *found.notes))
    squares = [x for x in map(plain, chain(*found["jumps"])) if type(x) is int]
    return {"squares": size, **found} if size and max(squares, default=0) <= size else found


def _table(sheet: Sheet, rules: TableRules) -> Block:
    """Return the rows that aren't empty, within any range."""
    numbered = list(zip(sheet.numbers or range(1, len(sheet.rows) + 1), sheet.rows, strict=False))
    if cells := rules.range:
        numbered = [(i, row[cells.columns]) for i, row in numbered if cells.has_row(i)]
    numbered = [(i, row) for i, row in numbered if not all(map(is_blank, row))]
    if not numbered:
        if cells:
            raise ExactboardError("table.range: Those cells are empty. Give the table's own.")
        raise ExactboardError("There is no table in it. Give a matrix, or a list of edges.")
    numbers, rows = map(list, zip(*numbered, strict=True))
    # numpy writes a header as a comment.
    comments = () if cells else sheet.comments
    for comment in comments:
        header = re.split(r" *[,;\t] *| +", comment.lstrip("#/ ").strip())
        if (
            len(header) == len(rows[0])
            and names_both_ends(header)
            and not is_header(rows[0], rows[1:])
        ):
            numbers, rows = [numbers[0] - 1, *numbers], [header, *rows]
    return Block(rows, numbers, sheet, rules, around=[[line] for line in comments])


def _under_a_header(table: Block, top: int) -> list[Reading]:
    """Return the readings in which a row names the rows below it, or heads from and to."""
    rules, readings, rows_of_entries = table.rules, list[Reading](), 0
    # A header may look like a title, and banners or an initial distribution may come first.
    for first in range(max(top - 1, 0), min(top + _MOST_TITLES, len(table.rows))):
        part = table.below(first)
        if not rows_of_entries or not any(map(is_number, part.rows[0])):
            found = list(named_matrices(part)) if rules.may_be_matrix else []
            readings += found or (headed_lists(part) if rules.layout != "matrix" else [])
        rows_of_entries += first >= top and _has_entries(part.rows[0])
        if rows_of_entries > 1:
            break
    return readings


def _by_shape(table: Block) -> Iterator[Reading]:
    """Yield the readings of a table whose words don't give its layout."""
    rules = table.rules
    lists = list(other_lists(table)) if rules.layout != "matrix" else []
    matrices = list(other_matrices(table)) if rules.may_be_matrix else []
    if lists and rules.weights == "counts" and all(is_word(x) for x in table.rows[-1][:2]):
        matrices = []  # Counts are numbers, so these words are states.
    # The order decides only whose fault is named, if no reading gives a model.
    is_square = len(table.rows[-1]) in (len(table.rows), len(table.rows) - 1)
    readings = matrices + lists if is_square or is_blank(table.rows[0][0]) else lists + matrices
    if not readings:
        raise ExactboardError(
            f"No headings say which columns of {listed(table.rows[0], most=6)} are from and to. "
            "Set table.from and table.to, each to a heading or to a column's letter."
        )
    if table.numbers[0] in table.sheet.prose and not rules.range and table.rows[1:]:
        # Words with spaces between are a header or a title, and nothing in them tells which.
        titled = table.below(1)
        for each in readings:
            yield each._replace(setting=table.range_from())
        for each in _by_shape(titled):
            description = f"{each.description}, under a title"
            yield each._replace(description=description, setting=titled.range_from())
    else:
        yield from readings


def _without_footnotes(table: Block, top: int) -> Block:
    """Return the table less its last lines of text. A state's name alone is none of those."""
    rows, end = table.rows, len(table.rows)
    while end > top + 1 and (_is_caption(rows[end - 1]) or _is_sentence(rows[end - 1])):
        end -= 1
    names = texts(chain(*rows[top:end])) if rows[end:] else set()
    end = max([end, *(i + 1 for i in range(end, len(rows)) if str(rows[i][0]) in names)])
    return replace(table, rows=rows[:end], around=table.around + rows[end:])


def _is_caption(row: Cells) -> bool:
    """Say whether a row is a text, a date, or a label with its value."""
    first, *rest = filled(row)
    if re.fullmatch("(?i)totals?:?", str(first)) and rest and is_blank(row[1]):
        return True  # The sums under a list.
    labelled = len(rest) == 1 and re.search(r":,|,(19|20)\d\d$", f"{first},{rest[0]}")
    return not is_number(first) and bool(labelled or not rest)


def _is_sentence(row: Cells) -> bool:
    """Say whether a row is prose that a comma has split."""
    return len(cells := filled(row)) == 2 and all(is_word(x) and " " in x for x in cells)


def _is_title(row: Cells, rows_left: int) -> bool:
    # A number alone is a size or a year, unless it begins a matrix whose zeros are left empty.
    first, *rest = filled(row)
    if rest or not is_number(first):
        return _is_caption(row) or bool(_size(row))
    return rows_left != len(row) and (len(row) == 1 or value_of(first) not in (1, 100))


def _size(title: Cells) -> int | None:
    match = re.fullmatch(_SIZE, line_of(title))
    return int(match[1]) if match else None


def _has_entries(row: Cells) -> bool:
    """Say whether a row is more than a banner, or a label with its value."""
    entries = sum(is_entry(cell) and not is_date(cell) for cell in row[:_MOST_TITLES])
    return entries > 1 or (entries == 1 and len(filled(row)) > 2)
