"""Matrices as R makes them and prints them."""

import math
import re
from typing import Any

from exactboard.errors import ExactboardError, located, quoted
from exactboard.formats.pasted.literals import enclosed, literal, split
from exactboard.formats.tables.delimited import read_delimited
from exactboard.games.rules.fields import integer

CALL = r"(?:matrix|[rc]bind)\s*\((?=\s*(?:[\w.]+\s*=\s*)?c\s*\()"
_HEADING = r"The transition matrix\s+\(by (rows|col\w*)\)\s+is defined as follows:"
_PLACE = r"\[(\d+),\]|\[,(\d+)\]"
_ARGUMENTS = ("data", "nrow", "ncol", "byrow", "dimnames")


def is_printed_by_r(text: str) -> bool:
    """Say whether text has R's numbers of rows or columns, or markovchain's heading."""
    return bool(re.search(rf"^\s*\[(1,|,1)\] |{_HEADING}", text, re.M))


def read_printed_by_r(text: str) -> Any:
    """Return the cells of a printed matrix, or the rules of a printed chain."""
    *before, table = re.split(_HEADING, text, maxsplit=1)
    rows = read_delimited(re.sub(_PLACE, r"\1\2", table)).rows
    if not before:
        return rows
    return {"matrix": rows, "orientation": "rows" if before[1] == "rows" else "columns"}


def read_call(text: str) -> list[list[Any]]:
    """Return the rows that `matrix`, `rbind` or `cbind` makes.

    >>> read_call("matrix(c(1, 1/4, 0, 3/4), nrow = 2)")
    [[1, 0], ['1/4', '3/4']]
    """
    function, given = _call(text)
    if function == "matrix":
        return _matrix(given)
    rows = [_vector(value) for _, value in given]
    if len(set(map(len, rows))) > 1:
        raise ExactboardError("Its vectors differ in length. Give an entry for each state in each.")
    return _named(rows if function == "rbind" else _transposed(rows), [name for name, _ in given])


def _matrix(given: list[tuple[str, str]]) -> list[list[Any]]:
    named = {name: value for name, value in given if name}
    free = [name for name in _ARGUMENTS if name not in named]
    named |= dict(zip(free, (value for name, value in given if not name), strict=False))
    if len(named) < len(given) or not {"data"} <= named.keys() <= set(_ARGUMENTS):
        raise ExactboardError(f"Its arguments don't fit. matrix takes {', '.join(_ARGUMENTS)}.")
    cells = _vector(named["data"])
    size = math.isqrt(len(cells))
    for key in named.keys() & {"nrow", "ncol"}:
        with located(key):
            size = size if integer(named[key].removesuffix("L"), 1) == size else 0
    if not size or size**2 != len(cells):
        raise ExactboardError(f"Its {len(cells)} entries make no square of that size. Check both.")
    by_row = named.get("byrow", "FALSE")
    if by_row not in ("T", "TRUE", "F", "FALSE"):
        raise ExactboardError(f"byrow: {quoted(by_row)} won't do. Give TRUE or FALSE.")
    rows = [cells[first : first + size] for first in range(0, len(cells), size)]
    rows = rows if by_row.startswith("T") else _transposed(rows)
    if "dimnames" not in named:
        return rows
    names = [_vector(value) for _, value in _call(named["dimnames"])[1]]
    if list(map(len, names)) != [size, size]:
        raise ExactboardError(f"dimnames: Give a list of two vectors, of {size} names each.")
    return _labelled(rows, *names)


def _call(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return a call's function, and its arguments with their names."""
    function = text.partition("(")[0]
    inside = enclosed(text[len(function) :])
    parts = [split(argument, "=") for argument in split(inside or "", ",")]
    if inside is None or any(len(each) > 2 for each in parts):
        raise ExactboardError(f"{quoted(text)} can't be read. Spell it out, as in c(0, 1).")
    pairs = [["", *each][-2:] for each in parts]
    return function.strip(), [(name.strip(" \t\n\"'"), value.strip()) for name, value in pairs]


def _vector(text: str) -> list[Any]:
    function, given = _call(text)
    if function != "c" or any(name or not value for name, value in given):
        raise ExactboardError(f"{quoted(text)} can't be read. Spell it out, as in c(0, 1).")
    return [literal(value) for _, value in given]


def _transposed(rows: list[list[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _named(rows: list[list[Any]], names: list[str]) -> list[list[Any]]:
    return _labelled(rows, names, names) if all(names) and len(names) == len(rows) else rows


def _labelled(
    rows: list[list[Any]], row_names: list[Any], column_names: list[Any]
) -> list[list[Any]]:
    return [["", *column_names], *([name, *row] for name, row in zip(row_names, rows, strict=True))]
