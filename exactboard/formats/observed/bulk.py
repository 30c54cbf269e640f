"""A long log as text, split in bulk. Its first rows say how, as they would in a short one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from exactboard.formats.observed.log import Log, role_of
from exactboard.formats.observed.tables import (
    clock_in,
    counts_of_line,
    is_headed,
    is_plainly_observed,
    notes_on_margins,
    seems_observed,
    without_margins,
)
from exactboard.formats.tables.block import Block
from exactboard.formats.tables.cells import (
    SAMPLE,
)
from exactboard.formats.tables.columns import ListTable
from exactboard.formats.tables.grid import Sheet, filled
from exactboard.formats.tables.lists import names_both_ends
from exactboard.formats.tables.rules import TableRules
from exactboard.formats.transitions import Transitions

# A shorter text is quickly read as any table is.
_LONG_TEXT = 100_000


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
            without_margins(Block(head, numbers, Sheet(head, "commas"), rules)) if head else None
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
    return counts_of_line(cells, rules, is_row=not lines[1:])


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _in_bulk(table: Block, body: str, delimiter: str) -> Transitions | None:
    """Return the counts of a log whose first rows are a table, if every row is as wide."""
    header, log = table.rows[0], ListTable.of(table, headed=True)
    roles, width = {*map(role_of, header)}, len(header)
    has_states = "state" in roles | table.rules.columns.keys() or ("time" in roles and width <= 3)
    if not (has_states and is_headed(table)) or names_both_ends(header) or clock_in(header[1:]):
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
    found = Log(log, columns, range(first, first + len(columns[0]))).counts()
    return replace(found, notes=(*notes_on_margins(table), *found.notes))
