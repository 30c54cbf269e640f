"""The cells of an Excel workbook."""

import datetime
import io
import warnings
import zipfile
from typing import Any

from exactboard.errors import ExactboardError, listed, quoted, suggestion
from exactboard.formats.tables.grid import is_blank
from exactboard.limits import in_force


def read_workbook(data: bytes, sheet: object) -> list[list[Any]]:
    """Return the rows of the named sheet, or of the only one that holds a table."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > in_force().bytes:
                raise in_force().refusal("bytes", "The workbook is too large once it is unpacked")
        values, formulas = _sheets(data, computed=True), _sheets(data, computed=False)
    except ExactboardError:
        raise
    except Exception as error:  # openpyxl's faults on a damaged file are of any type.
        raise ExactboardError(
            f"It can't be read as a workbook ({quoted(str(error))}). Save it again as xlsx or CSV."
        ) from None
    name = _chosen(values, sheet)
    cells = values[name]
    for place, formula in formulas[name].items():
        _require_plain(place, cells.get(place), formula)
    rows, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    if not rows:
        return []
    span = range(columns[0], columns[-1] + 1)
    if len(rows) * len(span) > in_force().bytes:
        raise in_force().refusal("bytes", "The sheet has too many cells")
    return [[_written(cells.get((row, column))) for column in span] for row in rows]


def _sheets(data: bytes, *, computed: bool) -> dict[str, dict[tuple[int, int], Any]]:
    import openpyxl  # Only a workbook should pay for this import.

    sheets: dict[str, Any] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles, which aren't read.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            if sheet.sheet_state == "visible":
                cells = (cell for row in sheet.iter_rows() for cell in row)
                sheets[sheet.title] = {
                    (cell.row, cell.column): cell.value
                    for cell in cells
                    if not is_blank(cell.value)
                }
    return sheets


def _chosen(sheets: dict[str, dict[tuple[int, int], Any]], name: object) -> str:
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


def _holds_table(cells: dict[tuple[int, int], Any]) -> bool:
    wide = len({column for _, column in cells}) > 1 and len({row for row, _ in cells}) > 1
    return wide and any(not isinstance(x, str) or x[:1].isdigit() for x in cells.values())


def _require_plain(place: tuple[int, int], value: object, formula: object) -> None:
    from openpyxl.utils import get_column_letter

    name = f"{get_column_letter(place[1])}{place[0]}"
    if isinstance(value, datetime.date):
        raise ExactboardError(
            f"Cell {name} holds a date, as Excel makes of 1/6. Type the fraction as =1/6."
        )
    if value is None and formula is not None:
        raise ExactboardError(
            f"Cell {name} has a formula with no saved result. Open the workbook and save it again."
        )


def _written(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value
