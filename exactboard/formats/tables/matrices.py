"""The readings of a matrix: with its states' names on both sides, on one, or on neither."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.tables.block import Block, Reading
from exactboard.formats.tables.cells import (
    GREEK,
    column,
    is_counting,
    is_entry,
    is_word,
    line_of,
    texts,
    value_of,
)
from exactboard.formats.tables.grid import (
    Cells,
    Grid,
    filled,
    folded,
    is_blank,
    matrix_transitions,
    transposed,
)
from exactboard.formats.tables.headings import STATE, order_in_time, words_in
from exactboard.formats.tables.number_formats import plain_numbers
from exactboard.formats.tables.two_sided import (
    TOTALS,
    NamedCells,
    agree_in_full,
    aligned,
    can_only_be_names,
    has_entries,
    is_uniform,
    may_be_first_entry,
    may_have_header,
    symbols_among,
    with_names_on_both_sides,
    without_neighbours,
)
from exactboard.formats.transitions import Transitions
from exactboard.numbers.scalars import Ratio


def named_matrices(block: Block) -> Iterator[Reading]:
    """Yield the readings in which the first row names the states, and a column bears that out."""
    block = without_neighbours(block) if may_have_header(block) else block
    for corner, matrix in with_names_on_both_sides(block):
        if agree_in_full(matrix) and can_only_be_names(corner, matrix):
            yield from _with_and_without_margins(block, matrix)


def other_matrices(block: Block) -> Iterator[Reading]:
    """Yield the readings whose names agree in part, stand on one side, or are missing."""
    one_sided = (
        [*_named_by_header(block), *_named_by_column(block)] if may_have_header(block) else []
    )
    two_sided: list[Reading] = []
    for corner, matrix in with_names_on_both_sides(block, sides=[0]):
        shared = {*map(folded, filled(matrix.rows))} & {*map(folded, filled(matrix.columns))}
        is_alike = is_uniform([*matrix.rows, *matrix.columns]) or len(shared) > 1
        agree = shared and is_alike and not may_be_first_entry(corner, matrix)
        # Names that differ are refused as such, unless one side is an index.
        differ = is_blank(corner) and not one_sided and _are_names(matrix.rows, matrix.entries)
        if agree or differ:
            two_sided += _with_and_without_margins(block, matrix)
    # A range has the names in it, and so no index.
    yield from two_sided if two_sided and block.rules.range else two_sided + one_sided
    blanks = [cell for row in block.rows for cell in row if is_blank(cell)] if two_sided else []
    if len(blanks) == 1 and is_blank(block.rows[0][0]):
        return  # The one empty cell is a corner, and no 0.
    setting = f"states=0..{len(block.rows) - 1}" if two_sided else "table.layout=matrix"
    yield Reading("a matrix with no names", setting, partial(_unnamed, block))


# Names on both sides


def _with_and_without_margins(block: Block, matrix: NamedCells) -> Iterator[Reading]:
    """Yield the matrix, and if it holds probabilities, also that less its margins.

    A margin is a last row or column of totals, or a last column of sample sizes.
    """
    rows, columns, entries = matrix[:3]
    names = ",".join(dict.fromkeys(map(str, filled([*columns, *rows])[:40])))
    setting = f"{block.range_from()} and states={names}"
    yield Reading(
        "a matrix with names on both sides", setting, partial(_transitions, block, matrix)
    )
    has_totals = TOTALS.fullmatch(folded(rows[-1])) or (
        is_blank(rows[-1]) and _are_sums(transposed(entries))
    )
    height = len(rows) - bool(has_totals and len(rows) > 2)
    states, width = {*map(folded, rows[:height])}, len(columns)
    while width > 2 and folded(columns[width - 1]) not in states:
        cells = map(value_of, column(entries[:height], width - 1))
        is_large = all(isinstance(x, Ratio) and 100 * x >= 97 for x in cells)
        if not (is_large or TOTALS.fullmatch(folded(columns[width - 1]))):
            break
        width -= 1
    inner = matrix.keeping(range(height), range(width))
    is_whole = all(any(map(value_of, row)) for row in inner.entries)
    if inner is not matrix and is_whole and not block.rules.has_any_sums:
        setting = "table.range to the cells within them"
        yield Reading("a matrix with margins", setting, partial(_transitions, block, inner))


def _transitions(block: Block, matrix: NamedCells) -> Transitions:
    """Return a matrix's transitions, unless it has margins of totals."""
    rows, columns, entries = matrix[:3]
    _require_no_totals("row", rows, columns, transposed(entries))
    _require_no_totals("column", columns, rows, entries)
    found = matrix_transitions(rows, columns, entries)
    cells = found.probabilities
    numbers = plain_numbers(list(cells.values), block.sheet, block.rules.weights)
    found = replace(found, probabilities=replace(cells, values=numbers))
    if matrix.left_out:
        note = f"These are no states, so they were left out: {listed(matrix.left_out)}."
        found = replace(found, notes=(note,))
    axes = [line_of(each) for each in matrix.axes]
    order = order_in_time(*map(words_in, axes))
    if order == -2:
        notes = *found.notes, "The headings say that the columns are from."
        found = replace(found, rules={"orientation": "columns"}, notes=notes)
    elif order == -1:
        found = replace(found, hints={"orientation": line_of(axes)})
    return block.in_context(found, axes)


def _require_no_totals(noun: str, names: Cells, others: Cells, lines: Grid) -> None:
    """Refuse a last row or column of totals in a table of counts, which would pass for a state."""
    if not names:
        return
    name, alone = folded(names[-1]), names[-1] not in others
    is_total = TOTALS.fullmatch(name)
    is_suspect = len(names) > 2 and (alone or is_total or name == "all")
    if is_suspect and ((alone and is_total) or _are_sums(lines)):
        raise ExactboardError(
            f"The {noun} {quoted(names[-1])} seems to hold sums. Remove it and any other totals, "
            "or set table.range to the cells without them; or if it is a state, rename it and "
            "give it a row and a column."
        )


def _are_sums(lines: Grid) -> bool:
    """Say whether the last entry of each line is the sum of the others, and not by chance."""
    values = [[value_of(cell) or 0 for cell in line] for line in lines if line]
    # In a row of probabilities, a last entry of 1/2 or 50% is the sum of the others too.
    are_halves = all(2 * x[-1] in (0, 1, 100) for x in values)
    return not are_halves and all(sum(x[:-1]) == x[-1] for x in values)


# Names on one side, or on neither


def _named_by_header(block: Block) -> Iterator[Reading]:
    """Yield the readings in which a square of entries stands under a row of names."""
    header, *rows = aligned(block.rows)
    if len(rows) > len(filled(header)):
        rows = [row for row in rows if has_entries("", row)]  # Units may follow the header.
    # An index or an empty column may come before the entries.
    index = filled(column(rows, 0))
    has_index = not index or (is_blank(header[0]) and is_counting(index))
    for skip in range(1 + has_index):
        names, entries = header[skip:], [row[skip:] for row in rows]
        # The header 0, 1 may as well be a row of probabilities.
        is_numbered = is_counting(names) and names[1:] and str(names[-1]) not in "01"
        is_said = block.rules.is_said and not skip
        if len(names) == len(entries) and (is_said or is_numbered or _are_names(names, entries)):
            read = partial(_transitions, block, NamedCells(names, names, entries))
            setting = block.range_from(skip) if skip else "table.layout=matrix"
            yield Reading("a matrix with names for its columns", setting, read)


def _named_by_column(block: Block) -> Iterator[Reading]:
    """Yield the readings in which a square of entries stands beside a column of names."""
    rows = aligned(block.rows)
    if is_blank(rows[0][0]) and is_counting(rows[0][1:]):
        rows = rows[1:]  # pandas heads unnamed columns 0, 1, and so on.
    for side, others in (0, slice(1, None)), (-1, slice(-1)):
        names, entries = [row[side] for row in rows if row], [row[others] for row in rows]
        is_square = {*map(len, entries)} == {len(names)}
        if is_square and _are_names(names, entries) and not _is_header(rows[0], rows[1:]):
            read = partial(_named_by_rows, block, NamedCells(names, names, entries))
            yield Reading("a matrix with names for its rows", "table.layout=matrix", read)


def _is_header(row: Cells, below: Grid) -> bool:
    """Say whether a row is words, or is `state, 0, 1`, even if no row is called so."""
    if words_in(row[0]) & (STATE | {"from", "to", "index", "row"}) and is_counting(row[1:]):
        return True
    return _are_names(row[1:], below) and not any(map(is_entry, row[1:]))


def _are_names(names: Cells, entries: Grid) -> bool:
    """Say whether cells are words, and none is a symbol in the entries."""
    if not all(map(is_word, names)) or len(set(names)) < len(names[:2]):
        return False
    return symbols_among(texts(chain(*entries))).isdisjoint(names)


def _named_by_rows(block: Block, matrix: NamedCells) -> Transitions:
    """Return the transitions, unless a title or a comment may be a header with another order."""
    names = re.findall(r"\w+", line_of(matrix.rows))
    for line in map(line_of, block.above + block.around):
        last = re.findall(r"\w+", line)[-len(names) :]
        if last != names and sorted(last) == sorted(names):
            raise ExactboardError(
                f"{quoted(line)} has the states in another order than the rows. If it is the "
                "header, make its first cell 'state', with no # before it; if it isn't, set "
                f"{block.range_from()}"
            )
    return _transitions(block, matrix)


def _unnamed(block: Block) -> Transitions:
    """Return the transitions of a square table, unless its names would become symbols."""
    rows = block.rows
    # An empty column of a square table is a state that is never entered.
    if {*map(len, rows)} != {len(rows)}:
        used = [j for j, line in enumerate(transposed(rows)) if filled(line)]
        rows = [[row[j] for j in used if j < len(row)] for row in rows]
    inner = [row[1:] for row in rows]
    symbol = GREEK + (r"|[pqrα-ω]_?\d*" if block.sheet.is_saved else r"|\w\w?|\w[\d_]\w*")
    header = filled(rows[0]) if len(filled(rows[0])) > 1 else rows[0]
    for names, entries in (
        (header, inner[1:] if is_blank(rows[0][0]) else rows[1:]),
        (column(rows, 0), inner),
    ):
        if _are_names(names, entries) and not all(
            re.fullmatch(f"{symbol}|.*[(].*", x) for x in names
        ):
            raise ExactboardError(
                f"{listed(names)} seem to name {len(names)} states, but the entries don't fit. "
                "Give each a row and a column, or say where the table is with table.range; or for "
                "symbols, write the last as 1 minus the rest."
            )
    if odd := [(i, len(row)) for i, row in enumerate(rows) if len(row) != len(rows)]:
        raise ExactboardError(
            f"The matrix has {len(rows)} rows, but the row of state {odd[0][0]} has {odd[0][1]} "
            "entries. Give a row and a column for each state; head a list of edges with from, to "
            "and probability; or say where the table is, with table.range and table.layout."
        )
    numbers = list(range(len(rows)))
    found = _transitions(block, NamedCells(numbers, numbers, rows))
    return replace(found, states=tuple(numbers), named=False)
