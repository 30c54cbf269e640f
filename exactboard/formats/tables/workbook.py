"""The cells of an Excel workbook."""

import datetime
import io
import math
import re
import warnings
import zipfile
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter, range_boundaries

from exactboard.errors import ExactboardError, listed, quoted, suggestion
from exactboard.formats.tables.cells import DateCell
from exactboard.formats.tables.grid import Sheet, is_blank
from exactboard.formats.tables.rules import CellRange
from exactboard.limits import in_force

_ByPlace = dict[tuple[int, int], Any]


def read_workbook(data: bytes, sheet: object, block: CellRange | None = None) -> Sheet:
    """Return the rows of the named sheet, or of the only one that holds a table.

    Cells outside a `block` are not read.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > in_force().bytes:
                raise in_force().refusal("bytes", "The workbook is too large once it is unpacked")
        reader, sheets = _sheets(data, computed=True)
        name = _chosen(sheets, sheet)
        # openpyxl's read-only mode has no merged cells, and takes a missing flag for true.
        part = next(link.target for each, link in reader.parser.find_sheets() if each.name == name)
        xml, book = map(reader.archive.read, (part, reader.parser.workbook_part_name))
        merged = re.findall(rb'mergeCell ref="(\w+:\w+)"', xml)
        ranges: list[Any] = [range_boundaries(each.decode()) for each in merged]
        stale = bool(re.search(rb'fullCalcOnLoad="(1|true)"', book))
        typed = _sheets(data, computed=False)[1][name] if re.search(rb"[<:]f[ >]", xml) else {}
    except ExactboardError:
        raise
    except Exception as error:  # openpyxl's faults on a damaged file are of any type.
        raise ExactboardError(
            f"It can't be read as a workbook ({quoted(str(error))}). Save it again as xlsx or CSV."
        ) from None
    cells, typed = _within(block, sheets[name]), _within(block, typed)
    formulas = {k: str(getattr(x, "text", x)) for k, x in typed.items() if x != cells.get(k)}
    # A program that can't calculate saves 0 for each formula, and sets the flag.
    zeros = {place for place in formulas if stale and cells.get(place) == 0}
    live = {row for (row, _), x in cells.items() if isinstance(x, int | float) and x}
    for place in formulas:
        unset = place in zeros and (place[0] not in live or len(zeros) == len(formulas))
        if unset or place not in cells:
            raise ExactboardError(
                f"Cell {_name(place)} has a formula that was never calculated. "
                "Open the workbook in a spreadsheet, recalculate it and save it again."
            )
    residues = [place for place in formulas if _is_residue(cells[place], formulas[place])]
    cells |= dict.fromkeys(residues, 0)
    rows, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    span = range(1, columns[-1] + 1) if cells else ()
    if len(rows) * (len(span) + len(ranges)) > in_force().bytes:
        raise in_force().refusal("bytes", "The sheet has too many cells")
    for left, top, _, bottom in ranges:
        cells |= {(row, left): cells.get((top, left)) for row in rows if top < row <= bottom}
    note = f"What rounding left of a subtraction was read as 0: {listed(map(_name, residues))}."
    table = [[_written(cells, (row, column)) for column in span] for row in rows]
    return Sheet(table, "text", (note,) if residues else (), numbers=rows)


def _within(block: CellRange | None, cells: _ByPlace) -> _ByPlace:
    if block is None:
        return cells
    columns = range(1, 2**15)[block.columns]
    return {(i, j): x for (i, j), x in cells.items() if block.has_row(i) and j in columns}


def _sheets(data: bytes, *, computed: bool) -> tuple[Any, dict[str, _ByPlace]]:
    sheets: dict[str, _ByPlace] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles, which aren't read.
        reader: Any = ExcelReader(io.BytesIO(data), read_only=True, data_only=computed)
        reader.read()
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()
            if sheet.sheet_state == "visible":
                # The type "str" marks a formula's text, which may be empty.
                sheets[sheet.title] = {
                    (cell.row, cell.column): "" if cell.value is None else cell.value
                    for row in sheet.iter_rows()
                    for cell in row
                    if not is_blank(cell.value) or cell.data_type == "str"
                }
    return reader, sheets


def _chosen(sheets: dict[str, _ByPlace], name: object) -> str:
    if name is not None:
        if str(name) not in sheets:
            raise ExactboardError(f"There is no sheet {quoted(name)}. {suggestion(name, sheets)}")
        return str(name)
    tables = [title for title, cells in sheets.items() if _holds_table(cells)] or list(sheets)[:1]
    if len(tables) != 1:
        raise ExactboardError(
            f"It has {len(tables)} sheets with tables ({listed(tables)}). "
            "Choose one with --set sheet=NAME or sheet='NAME'."
        )
    return tables[0]


def _holds_table(cells: _ByPlace) -> bool:
    wide = len({column for _, column in cells}) > 1 and len({row for row, _ in cells}) > 1
    return wide and any(not isinstance(x, str) or x[:1].isdigit() for x in cells.values())


def _is_residue(value: object, formula: str) -> bool:
    """Say whether a result is only a subtraction's rounding error, as from =1-0.7-0.3."""
    most = 9e-14 if re.search(r"\b100\s*-", formula) else 9e-16
    if not isinstance(value, float) or not 0 < abs(value) < most or "^" in formula:
        return False
    # Cancellation leaves a few bits, where a tiny product or a typed number has all 53.
    bits = math.frexp(value)[0] * 2**12
    return abs(bits - round(bits)) < 1e-9 and bool(re.search(r"[\w)%]\s*(?<!\d[eE])-", formula))


def _name(place: tuple[int, int]) -> str:
    return f"{get_column_letter(place[1])}{place[0]}"


def _written(cells: _ByPlace, place: tuple[int, int]) -> object:
    if isinstance(value := cells.get(place), datetime.date):
        return DateCell(_name(place), value)
    value = value.strip() if isinstance(value, str) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value
