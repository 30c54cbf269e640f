"""The rule `emits`: a matrix or a table from states to what is seen."""

import os
import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from exactboard.errors import ExactboardError, LimitError, located, quoted
from exactboard.formats.disk import decoded, read_bytes, tidied
from exactboard.formats.matrix.repair import repaired, row_faults, summed
from exactboard.formats.pasted import paste, printed, source_code
from exactboard.formats.structured import read_json
from exactboard.formats.tables.cells import Entry, is_entry, is_word, read_entry
from exactboard.formats.tables.delimited import read_delimited
from exactboard.formats.tables.grid import Grid, is_blank, require_distinct, state_names
from exactboard.formats.tables.headings import PROBABILITY, STATE, is_weight, words_in
from exactboard.models.emissions import Emissions, no_row
from exactboard.models.model import Model
from exactboard.numbers.scalars import ZERO, brief, substituted
from exactboard.results.layout import Layout

# Rows in the states' order, or by their names. A row is in the alphabet's order, or by name.
WrittenTable = list[Any] | dict[Hashable, Any]
_EXAMPLE = "Give a matrix with a row for each state, or a table such as {rain = {wet = 1}}."


def with_emissions(model: Model, given: object) -> Model:
    """Return a model whose states are hidden, with notes on any rows that were repaired."""
    if model.time == "continuous" or not model.has_matrix:
        raise ExactboardError(
            "Only a finite chain in discrete time can be hidden. Give each variable a finite "
            "range; or for rates, set time=jumps."
        )
    written = {
        state: [
            (emission, x._replace(value=substituted(x.value, model.values))) for emission, x in row
        ]
        for state, row in written_entries(given).items()
    }
    alphabet = list(dict.fromkeys(emission for row in written.values() for emission, _ in row))
    written = {state: [pair for pair in row if pair[1].value] for state, row in written.items()}
    try:
        rows, notes = repaired(written, False, "rows", valued=bool(model.values))
    except LimitError:
        raise
    except ExactboardError:
        for state, found in row_faults(summed(written)).items():
            raise ExactboardError(
                f"The row of {quoted(state)} sums to {brief(found)}, not 1. A row is a state, and "
                "a column is what is seen."
            ) from None
        raise
    if empty := [state for state, row in rows.items() if not row]:
        raise no_row(empty[0])
    emissions = Emissions(
        Layout(alphabet, noun="observation"),
        {state: [row.get(emission, ZERO) for emission in alphabet] for state, row in rows.items()},
        are_named=isinstance(written_table(given), dict),
    )
    if model.layout:
        covered = emissions.by_square(model.layout)
        if missing := [x for x in map(model.square_of, model.states) if x not in covered]:
            raise no_row(missing[0])
    return replace(
        model, emissions=emissions, notes=(*model.notes, *(f"emits: {x}" for x in notes))
    )


def written_entries(given: object) -> dict[Hashable, list[tuple[Hashable, Entry]]]:
    """Return each row's emissions and entries, under its state's name or its place."""
    table = written_table(given)
    rows = table if isinstance(table, dict) else dict(enumerate(table))
    if len({len(row) for row in rows.values() if isinstance(row, list)}) > 1:
        raise ExactboardError("Its rows differ in length. Give each an entry for every column.")
    rows = {key: dict(enumerate(x)) if isinstance(x, list) else x for key, x in rows.items()}
    names = state_names(emission for row in rows.values() for emission in row)
    found = {}
    for state, row in rows.items():
        with located(f"Row {quoted(state)}"):
            found[state] = [(names[emission], read_entry(cell)) for emission, cell in row.items()]
    return found


def written_table(given: Any, folder: Path = Path()) -> WrittenTable:
    """Return a file, some text or a Python object as lists and dicts of cells."""
    is_flat = isinstance(given, list | tuple) and all(isinstance(x, str | int) for x in given)
    if is_flat and any(";" in str(x) for x in given):
        given = f"[{', '.join(map(str, given))}]"  # As --set splits a matrix at its commas.
    if isinstance(given, str | os.PathLike):
        given = _read(given, folder)
    if hasattr(given, "columns") and hasattr(given, "itertuples"):
        given = {name: dict(zip(given.columns, x, strict=True)) for name, *x in given.itertuples()}
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, Mapping) and given:
        return {state: _row(row) for state, row in given.items()}
    if isinstance(given, list | tuple) and given:
        return list(map(_row, given))
    raise ExactboardError(f"{quoted(given)} is no table. {_EXAMPLE}")


def _row(row: Any) -> list[Any] | dict[Hashable, Any]:
    """Return a row's cells. A name alone is the one thing that is ever seen there."""
    row = row.tolist() if hasattr(row, "tolist") else row
    if isinstance(row, Mapping | list | tuple):
        return dict(row) if isinstance(row, Mapping) else list(row)
    if isinstance(row, int) or is_word(row):
        return {row: 1}
    raise ExactboardError(f"{quoted(row)} is no row. {_EXAMPLE}")


def _read(given: str | os.PathLike[str], folder: Path) -> object:
    path = folder / given
    if isinstance(given, str) and not os.path.exists(path):  # noqa: PTH110 (it never raises)
        if not re.search(r"[\n\[{;]", given):
            raise ExactboardError(f"There is no file {quoted(given)}. {_EXAMPLE}")
        return _from_text(tidied(given))
    with located(str(given)):
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            from exactboard.formats.tables.workbook import read_workbook

            return _from_grid(read_workbook(read_bytes(path), None).rows)
        text = decoded(read_bytes(path))
        return read_json(text) if path.suffix.lower() == ".json" else _from_text(text)


def _from_text(text: str) -> object:
    text = printed.plain_table(text)
    sheet = printed.read_latex(text)
    if not sheet and source_code.is_code(text):
        table = paste.read_code(text).table
        return _from_grid(table.rows) if hasattr(table, "rows") else table
    return _from_grid((sheet or read_delimited(text)).rows)


def _from_grid(grid: Grid) -> WrittenTable:
    """Read cells, whose first row may name the emissions, and whose first column the states."""
    rows = [row for row in grid if not all(map(is_blank, row))]
    if not rows:
        raise ExactboardError(f"There is no table in it. {_EXAMPLE}")
    top, *body = rows
    if len(top) == 3 and is_word(top[2]) and is_weight(top[2], PROBABILITY - {"p"}):
        return _from_list(body)
    if body and len(top) == len(body[0]) - 1:
        top = ["", *top]
    has_corner = is_blank(top[0]) or bool(words_in(top[0]) & (STATE | {"hidden", "from"}))
    has_header = has_corner or all(map(is_word, top))
    body = body if has_header else rows
    first = int(has_corner or not all(is_entry(row[0]) for row in body))
    cells: list[Any] = [row[first:] for row in body]
    if has_header:
        require_distinct(top[first:], "column")
        if any(len(row) != len(top) for row in body):
            raise ExactboardError("Its rows differ in length. Give each an entry for every column.")
        cells = [dict(zip(top[first:], row, strict=True)) for row in cells]
    if not first:
        return cells
    require_distinct(states := [row[0] for row in body], "row")
    return dict(zip(states, cells, strict=True))


def _from_list(rows: Grid) -> WrittenTable:
    """Read rows of a state, an emission and a probability."""
    table: dict[Hashable, Any] = {}
    for row in rows:
        if len(row) != 3 or row[1] in table.setdefault(row[0], {}):
            raise ExactboardError(
                f"The line {quoted(row)} is incomplete, or stands twice. Give each state and "
                "observation one probability."
            )
        table[row[0]][row[1]] = row[2]
    return table
