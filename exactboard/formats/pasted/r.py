"""Matrices as R prints them."""

import re
from typing import Any

from exactboard.formats.tables.delimited import read_delimited

_HEADING = r"The transition matrix\s+\(by (rows|col\w*)\)\s+is defined as follows:"
_PLACE = r"\[(\d+),\]|\[,(\d+)\]"


def read_printed_by_r(text: str) -> Any:
    """Return the cells of a printed matrix, the rules of a printed chain, or else None."""
    if not re.search(rf"^\s*\[(1,|,1)\] |{_HEADING}", text, re.M):
        return None
    *before, table = re.split(_HEADING, text, maxsplit=1)
    rows = read_delimited(re.sub(_PLACE, r"\1\2", table)).rows
    by_rows = before[1:] == ["rows"]
    return {"matrix": rows, "orientation": "rows" if by_rows else "columns"} if before else rows
