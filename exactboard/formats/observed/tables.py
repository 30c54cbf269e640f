"""Observed states in a table: a log with a row for each, one line of them, or a line a subject."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from exactboard.boards.rules import is_none
from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.formats.observed.counting import coded, counted, counts_of_sequences, is_missing
from exactboard.formats.observed.times import Clock, clocks_of, one_step_apart
from exactboard.formats.tables import headings
from exactboard.formats.tables.block import Block
from exactboard.formats.tables.cells import (
    SAMPLE,
    DateCell,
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
from exactboard.formats.tables.grid import Cells, Grid, Sheet, filled, is_blank, transposed
from exactboard.formats.tables.headings import Words, is_weight, words_in
from exactboard.formats.tables.lists import names_both_ends
from exactboard.formats.tables.rules import TableRules
from exactboard.formats.transitions import Transitions
from exactboard.linalg.arrays import Categorical

_STATE = frozenset("state states status zustand etat estado stato".split())  # noqa: SIM905
_SEQUENCE = frozenset("sequence observed observation observations x".split())  # noqa: SIM905
_TIME = headings.TIME | {"datetime", "quarter", "hour", "minute", "turn", "zeit", "datum", "fecha"}
_SUBJECT = frozenset(
    [
        "id",
        "subject",
        "patient",
        "person",
        "individual",
        "participant",
        "customer",
        "user",
        "client",
        "firm",
        "company",
        "account",
        "machine",
        "unit",
        "animal",
        "household",
        "respondent",
        "session",
        "run",
        "path",
        "trajectory",
        "replicate",
        "station",
        "ptnum",
        "pid",
    ]
)
_ARROWS = "->", "→", "=>", ">"
_ROLES = "state", "time", "id"
# From this length, a plain log is split in bulk.
_LONG_TEXT = 100_000


def is_plainly_observed(table: Block) -> bool:
    """Say whether the rules, or headings that all have a part in a log, say that a table is one."""
    if table.rules.layout == "observed":
        return True
    header = _without_margins(table).rows[0]
    return not (table.rules.layout or table.rules.columns) and _is_log_header(header)


def _is_log_header(header: Cells) -> bool:
    roles = [_role(cell) for cell in filled(header[:SAMPLE])]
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
    roles = [_role(cell) for cell in header[:SAMPLE]]
    if any(is_weight(cell, headings.WEIGHT | headings.RATE) for cell in header[:SAMPLE]):
        return False
    is_long = len(table.rows) > len(header) + 1 and not any(map(is_number, header))
    is_log = is_long and ("time" in roles or {"id", "state"} <= {*roles})
    # Headings such as 0 and 1 may as well be the states of a matrix.
    is_timed = not any(is_integer(x) and not is_year(x) for x in header)
    return is_log or (roles[0] == "id" and is_timed and _clock_in(header[1:]) is not None)


def read_observed(table: Block) -> Transitions:
    """Return the counts of the transitions that a table shows."""
    table = _without_margins(table)
    rows, rules = table.rows, table.rules
    notes = [*table.sheet.notes, *_notes_on_margins(table)]
    if len(rows) == 1 and not rules.columns:
        found = _of_line(_trimmed(rows[0]), rules, is_row=True)
    elif len(used := {j for row in rows for j, x in enumerate(row) if not is_blank(x)}) == 1:
        found = _of_line(_with_blank_lines(column(rows, min(used)), table.numbers), rules)
    elif not rules.columns and (wide := _by_subject(table)):
        found = wide
    else:
        is_headed = _is_headed(table)
        log = ListTable.of(table, headed=is_headed)
        numbers = table.numbers[len(rows) - len(log.body) :]
        for number, row in zip(numbers, log.body, strict=True):
            if len(row) > len(log.samples) and filled(row[len(log.samples) :]):
                raise ExactboardError(f"Row {number} has more cells than the first. Correct it.")
        found = _Log(log, [column(log.body, j) for j in range(len(log.samples))], numbers).counts()
    return replace(found, notes=(*notes, *found.notes))


def read_columns(columns: Mapping[Any, Cells], rules: TableRules) -> Transitions:
    """Return the counts of a table that is given by its columns, as a data frame is."""
    cells = list(columns.values())
    if len(lengths := set(map(len, cells))) != 1 or not min(lengths):
        raise ExactboardError("The columns are empty, or differ in length. Give each a full one.")
    if _clock_in([*columns][1:]):
        rows = [[*columns], *transposed(cells)]
        return read_observed(Block(rows, [*range(len(rows))], Sheet(rows, "code"), rules))
    head, *body = [[*columns], *transposed(column[:SAMPLE] for column in cells)]
    log = ListTable(Block([head, *body], [], Sheet([], "code"), rules), head, body, [])
    return _Log(log, cells, range(len(cells[0]))).counts()


def read_long_log(text: str, rules: TableRules) -> Transitions | None:
    """Return the counts of a long text, if it is plainly a log. Any other is read as a table."""
    if len(text) < _LONG_TEXT or rules.range or rules.layout not in (None, "observed"):
        return None
    *lines, _ = [*(text := text.rstrip("\n")).split("\n", SAMPLE), ""][: SAMPLE + 1]
    if text.startswith(("#", "//")) or "\n#" in text or "\n//" in text:
        return None
    delimiter = next((x for x in "\t;," if x in lines[-1]), None if lines[1:] else " ")
    try:
        head = [row[:SAMPLE] for row in _rows(lines, delimiter or ",")]
        numbers = [k for k, row in enumerate(head, 1) if filled(row)]
        head = list(filter(filled, head))
        table = (
            _without_margins(Block(head, numbers, Sheet(head, "commas"), rules)) if head else None
        )
        if table is None or not (is_plainly_observed(table) or seems_observed(table)):
            return None
        if delimiter and lines[1:]:
            return _in_bulk(table, text.split("\n", table.numbers[0])[-1], delimiter)
        if not all(re.fullmatch(r"[-\w.?]*", x.strip()) for x in chain(*head)):
            return None
        rows = _rows(text.split("\n"), delimiter or "\0")
        cells = list(chain.from_iterable(row or [""] for row in rows))
    except csv.Error:
        return None
    return _of_line(cells, rules, is_row=not lines[1:])


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _in_bulk(table: Block, body: str, delimiter: str) -> Transitions | None:
    """Return the counts of a log whose first rows are a table, if every row is as wide."""
    header, log = table.rows[0], ListTable.of(table, headed=True)
    roles, width = {*map(_role, header)}, len(header)
    has_states = "state" in roles | table.rules.columns.keys() or ("time" in roles and width <= 3)
    if not (has_states and _is_headed(table)) or names_both_ends(header) or _clock_in(header[1:]):
        return None
    if log.units or log.header != header:
        return None
    if '"' in body:
        cells = list(chain.from_iterable((*x, "\n") for x in _rows(io.StringIO(body), delimiter)))
    else:
        cells = [*body.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter), "\n"]
    if len(cells) % (width + 1) or set(cells[width :: width + 1]) != {"\n"}:
        return None
    columns, first = [cells[j :: width + 1] for j in range(width)], table.numbers[0] + 1
    if any("\n" in each for each in columns):
        return None
    found = _Log(log, columns, range(first, first + len(columns[0]))).counts()
    return replace(found, notes=(*_notes_on_margins(table), *found.notes))


def _notes_on_margins(table: Block) -> list[str]:
    left_out = [line_of(row) for row in table.above + table.neighbours]
    return [f"These are no part of the table: {listed(left_out, most=3)}."] if left_out else []


def _role(heading: object) -> str | None:
    """Return whether a heading names the states, the times or the subjects."""
    words = words_in(heading) if isinstance(heading, str) else Words()
    if heading in ("t", "T", "n"):
        return "time"
    if not words or words & (headings.PLAIN_ENDS | {"next", "prev", "previous"}):
        return None
    if words & _STATE or words <= _SEQUENCE:
        return "state"
    if words & _TIME and words <= _TIME | {"id", "no", "number", "of", "observation", "point", "s"}:
        return "time"
    return (
        "id"
        if (words & _SUBJECT and words <= _SUBJECT | {"no", "number", "name"}) or "id" in words
        else None
    )


def _without_margins(table: Block) -> Block:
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


def _is_headed(table: Block) -> bool:
    header, body = table.rows[0], table.rows[1:SAMPLE]
    if any(map(_role, header)) or texts(header) & {*table.rules.columns.values()} - texts(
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


def _of_line(cells: Cells, rules: TableRules, *, is_row: bool = False) -> Transitions:
    """Return the counts of one row or column, whose first cell may be a heading."""
    if any(arrow in cells for arrow in _ARROWS):
        cells = [cell for cell in cells if cell not in _ARROWS]
    first, rest = cells[0], cells[1:]
    if len(cells) == 1 and isinstance(first, str) and first.isalnum():
        return counts_of_sequences([first], rules.model)
    if first not in rest and not is_integer(first):
        is_named = _role(first) == "state" or str(first) == rules.columns.get("state")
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


def _clock_in(header: Cells) -> Clock | None:
    """Return the times that some headings are, such as 2023 and 2024, or wave1 and wave2."""
    words = {x for cell in header[:SAMPLE] for x in words_in(cell) if x.isalpha()}
    is_dated = all(is_date(cell) for cell in header[:SAMPLE])
    if len(header) < 2 or not (
        is_dated or words <= _TIME | _STATE | {"current", "next", "t", "x", "q", "s"}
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
    first = int(is_blank(rows[0][0]) or _role(rows[0][0]) == "id")
    header, body = rows[0][first:], [row[first:] for row in rows[1:]]
    clock = _clock_in(header)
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
    if _is_headed(table):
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


# A log.


@dataclass(frozen=True)
class _Log:
    """A row for each observation. `table` has the first rows, and `columns` all of them."""

    table: ListTable
    columns: Grid
    numbers: Sequence[int]

    def counts(self) -> Transitions:
        state, time, subject = self._roles()
        rules, cells = self.table.block.rules, coded(self.columns[state])
        self._require_states(state, cells)
        subjects = np.zeros(len(cells), int)
        if subject is not None:
            written = self._complete(subject, "subject")
            subjects = coded([str(x).strip() for x in written.values]).codes[written.codes]
        notes = []
        if others := [self.table.name(j) for j in self._free(state, time, subject)]:
            if time is None and subject is None and "time" not in rules.columns:
                raise ExactboardError(
                    f"The column {quoted(others[0])} may hold the subjects or the times. Set "
                    "table.id or table.time to it; or to take the rows in order, table.time=none."
                )
            notes.append(f"These columns were left out: {listed(others)}.")
        if time is None:
            order = subjects.argsort(kind="stable")
            return counted(cells[order], np.diff(subjects[order]) == 0, rules.model, notes)
        return self._by_time(cells, subjects, time, notes)

    def _by_time(
        self, cells: Categorical[Any], subjects: Any, time: int, notes: list[str]
    ) -> Transitions:
        """Return the counts, if all the ways to read the times that make sense agree on them."""
        rules, times = self.table.block.rules, self._complete(time, "time")
        with located(f"The column {quoted(self.table.name(time))}"):
            clocks = clocks_of(times.values)
        readings, refusals = [], []
        for clock in clocks:
            try:
                by_row = clock._replace(ticks=clock.ticks[times.codes])
                readings.append(one_step_apart(by_row, subjects, rules.step, self._place))
            except ExactboardError as refusal:
                refusals.append(refusal)
        if not readings:
            raise refusals[0]
        order, follows, remarks = readings[0]
        if any((x != order).any() or (y != follows).any() for x, y, _ in readings):
            raise ExactboardError(
                f"In a date such as {quoted(times.values[-1])}, the day or the month may come "
                "first, and the two give different steps. Write the dates as 2024-03-31; or to "
                "take the rows in order, set table.time=none."
            )
        return counted(cells[order], follows, rules.model, [*notes, *remarks])

    def _roles(self) -> tuple[int, int | None, int | None]:
        """Return the columns of the states, the times and the subjects."""
        table, said = self.table, self.table.block.rules.columns
        found = {x: None if is_none(said[x]) else table.given(x) for x in _ROLES if x in said}
        for role in (x for x in _ROLES if x not in said):
            headed = [j for j in self._free(*found.values()) if _role(table.heading(j)) == role]
            if len(headed) > 1:
                raise self._unclear(role, headed)
            found[role] = next(iter(headed), None)
        free = self._free(*found.values())
        if (state := found["state"]) is None:
            if len(free) != 1:
                raise self._unclear("state", free or range(len(self.columns)))
            state = free[0]
        if state in (found["time"], found["id"]) or found["time"] == found["id"] is not None:
            raise ExactboardError("One column is named for two parts of the sequence. Name two.")
        if "state" not in said:
            for j in self._free(state, *found.values()):
                if is_weight(table.heading(j), headings.WEIGHT):
                    raise ExactboardError(
                        f"The column {quoted(table.name(j))} may hold counts, but a row of a "
                        "sequence counts once. To leave it out, name the states in table.state."
                    )
        return state, found["time"], found["id"]

    def _free(self, *taken: int | None) -> list[int]:
        """Return the other columns that hold anything but the rows' own numbers."""
        table = self.table
        others = (j for j in range(len(self.columns)) if j not in taken and table.samples[j])
        return [j for j in others if not (table.is_index(j) and is_blank(table.heading(j)))]

    def _unclear(self, role: str, columns: Sequence[int]) -> ExactboardError:
        noun = "subject" if role == "id" else role
        return ExactboardError(
            f"This seems to be an observed sequence, and any of the columns "
            f"{listed(map(self.table.name, columns), 6)} may hold its {noun}s. Set table.{role} "
            "to one; or if it lists edges, set table.from, table.to and table.probability."
        )

    def _complete(self, j: int, noun: str) -> Categorical[Any]:
        """Return a column that must have no empty cell."""
        cells = coded(self.columns[j])
        # Most are digits, which spares a million times the slower test.
        doubtful = (
            k for k, x in enumerate(cells.values) if not (type(x) is str and x[:1].isdigit())
        )
        if (code := next((k for k in doubtful if is_missing(cells.values[k])), None)) is not None:
            row = self._place(int((cells.codes == code).argmax()))
            raise ExactboardError(f"{row} has no {noun}. Fill it in, or remove the row.")
        return cells

    def _require_states(self, j: int, cells: Categorical[Any]) -> None:
        """Refuse measurements, dates and a second header, where states should be."""
        is_said = "state" in self.table.block.rules.columns
        for code, cell in enumerate(cells.values[: 5 * SAMPLE]):
            is_measure = (
                not is_said
                and is_number(cell)
                and not re.fullmatch(r"[-+]?\d+(\.0*)?", str(cell).strip())
            )
            if (
                (is_measure and not is_missing(cell))
                or isinstance(cell, DateCell)
                or (cell and cell == self.table.heading(j))
            ):
                raise ExactboardError(
                    f"{self._place(int((cells.codes == code).argmax()))} has {quoted(cell)} where "
                    "the sequence should have a state. Give each row a name or a whole number; "
                    "or to take the column as it is, name it in table.state."
                )

    def _place(self, row: int) -> str:
        return f"Row {self.numbers[row]}"
