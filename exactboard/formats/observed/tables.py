"""Observed states in a table: a log with a row for each, one line of them, or a line a subject."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.observed.counting import coded, counted, counts_of_sequences, is_missing
from exactboard.formats.observed.log import STATE_WORDS, TIME_WORDS, Log, role_of
from exactboard.formats.observed.times import Clock, clocks_of, one_step_apart
from exactboard.formats.tables import headings
from exactboard.formats.tables.block import Block
from exactboard.formats.tables.cells import (
    SAMPLE,
    column,
    is_date,
    is_integer,
    is_name,
    is_number,
    is_year,
    line_of,
    texts,
)
from exactboard.formats.tables.columns import ListTable
from exactboard.formats.tables.grid import Cells, Sheet, filled, is_blank, transposed
from exactboard.formats.tables.headings import is_weight, words_in
from exactboard.formats.tables.rules import TableRules
from exactboard.formats.transitions import Transitions

_ARROWS = "->", "→", "=>", ">"


def is_plainly_observed(table: Block) -> bool:
    """Say whether the rules, or headings that all have a part in a log, say that a table is one."""
    if table.rules.layout == "observed":
        return True
    table = without_margins(table)
    if table.rules.layout or table.rules.columns or not _is_log_header(table.rows[0]):
        return False
    # One heading alone may be a title, such as "States", so the rows must look the part too.
    return len(filled(table.rows[0])) > 1 or seems_observed(table)


def _is_log_header(header: Cells) -> bool:
    roles = [role_of(cell) for cell in filled(header[:SAMPLE])]
    return "state" in roles and len(set(roles)) == len(roles) and None not in roles


def seems_observed(table: Block) -> bool:
    """Say whether a table with no from and to is a line of states, or has times and no weights."""
    header, cells = table.rows[0], filled(chain(*table.rows[:SAMPLE]))[: 5 * SAMPLE]
    if table.rules.layout or table.rules.columns:
        return False
    if len(table.rows) == 1 or all(len(filled(row)) == 1 for row in table.rows[:SAMPLE]):
        cells = list(cells[0]) if len(cells) == 1 and _is_run_of_letters(cells[0]) else cells
        are_names = all(is_name(x) or is_missing(x) for x in cells)
        return len(cells) > len(texts(cells)) + 1 and are_names
    roles = [role_of(cell) for cell in header[:SAMPLE]]
    if any(is_weight(cell, headings.WEIGHT | headings.RATE) for cell in header[:SAMPLE]):
        return False
    is_long = len(table.rows) > len(header) + 1 and not any(map(is_number, header))
    is_log = is_long and ("time" in roles or {"id", "state"} <= {*roles})
    # Headings such as 0 and 1 may as well be the states of a matrix.
    is_timed = not any(is_integer(x) and not is_year(x) for x in header)
    return is_log or (roles[0] == "id" and is_timed and clock_in(header[1:]) is not None)


def read_observed(table: Block) -> Transitions:
    """Return the counts of the transitions that a table shows."""
    table = without_margins(table)
    rows, rules = table.rows, table.rules
    notes = [*table.sheet.notes, *notes_on_margins(table)]
    if len(rows) == 1 and _is_log_header(rows[0]):
        raise ExactboardError("It has a header, and no observations. Give a row for each.")
    if len(rows) == 1 and not rules.columns:
        found = counts_of_line(_trimmed(rows[0]), rules, is_row=True)
    elif len(used := {j for row in rows for j, x in enumerate(row) if not is_blank(x)}) == 1:
        found = counts_of_line(_with_blank_lines(column(rows, min(used)), table.numbers), rules)
    elif not rules.columns and (wide := _by_subject(table)):
        found = wide
    else:
        log = ListTable.of(table, headed=is_headed(table))
        numbers = table.numbers[len(rows) - len(log.body) :]
        for number, row in zip(numbers, log.body, strict=True):
            if len(row) > len(log.samples) and filled(row[len(log.samples) :]):
                raise ExactboardError(f"Row {number} has more cells than the first. Correct it.")
        found = Log(log, [column(log.body, j) for j in range(len(log.samples))], numbers).counts()
    return replace(found, notes=(*notes, *found.notes))


def read_columns(columns: Mapping[Any, Cells], rules: TableRules) -> Transitions:
    """Return the counts of a table that is given by its columns, as a data frame is."""
    cells = list(columns.values())
    if len(lengths := set(map(len, cells))) != 1 or not min(lengths):
        raise ExactboardError("The columns are empty, or differ in length. Give each a full one.")
    if clock_in([*columns][1:]):
        rows = [[*columns], *transposed(cells)]
        return read_observed(Block(rows, [*range(len(rows))], Sheet(rows, "code"), rules))
    head, *body = [[*columns], *transposed(column[:SAMPLE] for column in cells)]
    log = ListTable(Block([head, *body], [], Sheet([], "code"), rules), head, body, [])
    return Log(log, cells, range(len(cells[0]))).counts()


def notes_on_margins(table: Block) -> list[str]:
    """Return a note on the title and the footnotes, if there are any."""
    left_out = [line_of(row) for row in table.above + table.neighbours]
    return [f"These are no part of the table: {listed(left_out, most=3)}."] if left_out else []


def without_margins(table: Block) -> Block:
    """Return a table without its title, and with its footnotes as neighbours."""
    rows = table.rows
    width = Counter(len(filled(row)) for row in rows[:SAMPLE]).most_common(1)[0][0]
    if width < 2 or table.rules.range:
        return table
    names = texts(chain(*(row for row in rows[:SAMPLE] if len(filled(row)) > 1)))

    def is_margin(row: Cells) -> bool:
        return (
            len(cells := filled(row)) == 1
            and not is_integer(cells[0])
            and str(cells[0]) not in names
        )

    top = next(k for k, row in enumerate(rows) if not is_margin(row))
    # A title may have a comma in it, but then a header follows.
    headed = (k for k in range(top, min(top + 6, len(rows))) if _is_log_header(rows[k]))
    top = next((k for k in headed if len(filled(rows[k])) >= width), top)
    end = next(k for k in range(len(rows), 0, -1) if not is_margin(rows[k - 1]))
    kept = replace(table, rows=rows[:end], numbers=table.numbers[:end], neighbours=rows[end:])
    return kept.below(top)


def is_headed(table: Block) -> bool:
    """Say whether the first row names the columns."""
    header, body = table.rows[0], table.rows[1:SAMPLE]
    if any(map(role_of, header)) or texts(header) & {*table.rules.columns.values()} - texts(
        chain(*body)
    ):
        return True
    is_data = any(is_number(x) or is_date(x) for x in header)
    return not is_data and texts(header).isdisjoint(texts(chain(*body)))


# One sequence, and a sequence in each row.


def _is_run_of_letters(cell: object) -> bool:
    """Say whether a cell is a sequence that is written without spaces, as SSRSRR is."""
    is_word = isinstance(cell, str) and cell.isalpha() and (cell.isupper() or cell.islower())
    return is_word and len(str(cell)) >= 2 * len(set(str(cell))) + 2


def _trimmed(row: Cells) -> Cells:
    used = [j for j, cell in enumerate(row) if not is_blank(cell)]
    return row[used[0] : used[-1] + 1] if used else []


def _with_blank_lines(cells: Cells, numbers: Sequence[int]) -> Cells:
    """Return a column with an empty cell for each run of lines that were skipped."""
    kept = cells[:1]
    for cell, (before, number) in zip(cells[1:], pairwise(numbers), strict=True):
        kept += [cell] if number == before + 1 else ["", cell]
    return kept


def counts_of_line(cells: Cells, rules: TableRules, *, is_row: bool = False) -> Transitions:
    """Return the counts of one row or column, whose first cell may be a heading."""
    if any(arrow in cells[1:] for arrow in _ARROWS):
        cells = [cells[0], *(cell for cell in cells[1:] if cell not in _ARROWS)]
    first, rest = cells[0], cells[1:]
    if len(cells) == 1 and isinstance(first, str) and first.isalnum():
        return counts_of_sequences([first], rules.model)
    if first not in rest and not is_integer(first):
        is_named = role_of(first) == "state" or str(first) == rules.columns.get("state")
        if is_named or all(is_integer(x) or is_missing(x) for x in set(rest)):
            cells = rest
        elif not (rules.range or is_row):
            raise ExactboardError(
                f"{quoted(first)} stands only at the top of the sequence, so it may be a heading "
                "or a state. For a heading, set table.range=A2:; for a state, table.range=A1:."
            )
    if all(map(_is_run_of_letters, filled(cells[:SAMPLE]))) and len(set(cells)) == len(cells):
        return counts_of_sequences(map(str, filled(cells)), rules.model)
    return counts_of_sequences([cells], rules.model)


def clock_in(header: Cells) -> Clock | None:
    """Return the times that some headings are, such as 2023 and 2024, or wave1 and wave2."""
    words = {x for cell in header[:SAMPLE] for x in words_in(cell) if x.isalpha()}
    is_dated = all(is_date(cell) for cell in header[:SAMPLE])
    if len(header) < 2 or not (
        is_dated or words <= TIME_WORDS | STATE_WORDS | {"current", "next", "t", "x", "q", "s"}
    ):
        return None
    try:
        clock, *others = clocks_of(header)
    except ExactboardError:
        return None
    return clock if not others and (np.diff(clock.ticks) > 0).all() else None


def _by_subject(table: Block) -> Transitions | None:
    """Return the counts of a table whose rows are sequences, or None if it has a log's header."""
    rows, rules = table.rows, table.rules
    first = int(is_blank(rows[0][0]) or role_of(rows[0][0]) == "id")
    header, body = rows[0][first:], [row[first:] for row in rows[1:]]
    clock = clock_in(header)
    if clock and (first or texts(header).isdisjoint(texts(chain(*body)))):
        if any(len(_trimmed(["x", *row])) > len(header) + 1 for row in body):
            raise ExactboardError("A row has more states than the header has times. Correct it.")
        _, follows, notes = one_step_apart(
            clock,
            np.zeros(len(header), int),
            rules.step,
            lambda j: f"Column {table.letter(j + first)}",
        )
        cells = [cell for row in body for cell in [*row, *[None] * len(header)][: len(header)]]
        steps = np.tile(np.append(follows, False), len(body))[:-1]
        return counted(coded(cells), steps, rules.model, notes)
    if is_headed(table):
        return None
    if odd := [x for x in filled(chain(*rows[:SAMPLE])) if is_number(x) and not is_integer(x)]:
        raise ExactboardError(
            f"{quoted(odd[0])} seems to be a probability or a time, and no state. Give rows of "
            "states; or name the columns of a log in table.state, table.time and table.id."
        )
    for j in range(2):
        own = texts(column(rows, j))
        others = texts(cell for row in rows for cell in (*row[:j], *row[j + 1 :]))
        is_narrow = max(map(len, rows)) <= 3 < len(rows) and all(map(is_integer, own))
        if len(own - others) > 1 or is_narrow:
            raise ExactboardError(
                f"With no header, column {table.letter(j)} may hold subjects or times, and not "
                "states. Name the columns in table.state, table.time and table.id, by their "
                "letters; or for a sequence in each row, head them id, t0, t1 and so on."
            )
    found = counts_of_sequences(map(_trimmed, rows), rules.model)
    return replace(found, notes=(*found.notes, "Each row was read as a sequence of its own."))
