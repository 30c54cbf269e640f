"""The rules `table.*`, which say where a table's parts are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from exactboard.boards.rules import choice, require_known
from exactboard.errors import ExactboardError, located, quoted

LAYOUTS = ("matrix", "edges", "jumps", "actions", "observed")
Quantity = Literal["probabilities", "counts", "rates", "rewards"]
COLUMNS = ("from", "to", "probability", "action", "reward")
# The columns of a log of observed states.
LOG_COLUMNS = ("state", "time", "id")


class CellRange(NamedTuple):
    """A block of cells. Its columns count from 0, and its rows from 1, as a spreadsheet's do."""

    left: int
    top: int
    right: int | None
    bottom: int | None

    @staticmethod
    def of(text: object) -> "CellRange":
        """Read `B3:E6`, `B3:E` for the rest of those columns, or `B3:` for all from there."""
        corner = r"\$?([A-Z]{1,3})\$?([1-9][0-9]{0,8})"
        if match := re.fullmatch(rf"{corner} *: *(?:{corner}?)?", str(text).strip().upper()):
            left, top = column_number(match[1]), int(match[2])
            right = column_number(match[3]) if match[3] else None
            bottom = int(match[4]) if match[4] else None
            if (right is None or left <= right) and (bottom is None or top <= bottom):
                return CellRange(left, top, right, bottom)
        raise ExactboardError(
            f"{quoted(text)} is no range. Give the top left and the bottom right cell, as in "
            "B3:E6, or B3: for all from there."
        )

    def has_row(self, number: int) -> bool:
        """Say whether a row is in the block."""
        return self.top <= number and (self.bottom is None or number <= self.bottom)

    @property
    def columns(self) -> slice:
        """The block's part of a row."""
        return slice(self.left, None if self.right is None else self.right + 1)


@dataclass(frozen=True)
class TableRules:
    """What the user said about a table. `model` has the other rules, such as `normalize`.

    `step` is the time from one observation of a log to the next.
    """

    range: CellRange | None = None
    layout: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    model: Mapping[str, Any] = field(default_factory=dict)
    step: object = None

    @staticmethod
    def of(rules: Mapping[str, Any]) -> "TableRules":
        """Return the part of a model's rules that bears on reading its table."""
        given = rules.get("table", {})
        if not isinstance(given, Mapping):
            raise ExactboardError(
                f"table: {quoted(given)} won't do. Say which part it is, as in table.range=B3:E6."
            )
        require_known(given, ("range", "layout", *COLUMNS, *LOG_COLUMNS, "step"), "table: A table")
        with located("table.range"):
            cells = CellRange.of(given["range"]) if "range" in given else None
        with located("table.layout"):
            layout = choice(given["layout"], LAYOUTS) if "layout" in given else None
        columns = {role: str(given[role]) for role in (*COLUMNS, *LOG_COLUMNS) if role in given}
        if layout is None and given.keys() & {*LOG_COLUMNS, "step"}:
            layout = "observed"
        unused = {"matrix": COLUMNS, "jumps": COLUMNS[2:], "edges": ("action",), "actions": ()}
        unused = {name: (*x, *LOG_COLUMNS) for name, x in unused.items()} | {"observed": COLUMNS}
        if roles := [role for role in unused.get(str(layout), ()) if role in columns]:
            raise ExactboardError(
                f"table.{roles[0]}: The layout {layout!r} has no such column. Drop one of the two."
            )
        if layout is None and "squares" in rules:
            layout = "jumps"
        return TableRules(cells, layout, columns, rules, given.get("step"))

    @property
    def is_said(self) -> bool:
        """Whether any rule says where the table is, or what."""
        return bool(self.range or self.layout or self.columns)

    @property
    def may_be_matrix(self) -> bool:
        """Whether nothing says that the table is a list."""
        return self.layout in (None, "matrix") and not self.columns

    @property
    def has_any_sums(self) -> bool:
        """Whether the entries are counts or rates, so that a row may have any sum."""
        return bool(self.model.get("normalize")) or self.has_rates

    @property
    def weights(self) -> Quantity:
        """What the entries are said to be."""
        if self.has_rates:
            return "rates"
        return "counts" if self.has_any_sums else "probabilities"

    @property
    def has_rates(self) -> bool:
        """Whether the entries are said to be rates."""
        return str(self.model.get("time")).lower() in ("continuous", "jumps")


def column_number(letters: str) -> int:
    """Return the place of a spreadsheet's column: 0 for A, and 26 for AA."""
    return sum((ord(x) - ord("A") + 1) * 26**k for k, x in enumerate(reversed(letters))) - 1


def column_letters(number: int) -> str:
    """Return the name of a spreadsheet's column.

    >>> column_letters(0), column_letters(column_number("AB"))
    ('A', 'AB')
    """
    higher, last = divmod(number, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)
