"""Rows of text set in columns."""

from collections.abc import Sequence
from itertools import zip_longest

from exactboard.errors import printable


def in_columns(rows: Sequence[Sequence[str]]) -> str:
    """Return the rows aligned. A row's last cell may run on, as a message does.

    >>> print(in_columns([["dice", "mean"], ["d6", "39.6"]]))
    dice  mean
    d6    39.6
    """
    rows = [[printable(cell) for cell in row] for row in rows]
    columns = zip_longest(*(row[:-1] for row in rows), fillvalue="")
    widths = [*(max(map(len, column)) for column in columns), 0]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
