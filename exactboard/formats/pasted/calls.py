"""What the functions of R, numpy, sympy and pandas make of their arguments.

Each raises a `TypeError` or a `ValueError` if the arguments don't fit.
"""

import math
import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.tables.grid import Cells, Table
from exactboard.games.rules.fields import several

WRAPPER = re.compile(r"(\w+\.)*((as)?array|\w*[mM]atrix(Form)?|sym|tensor|new Map|freeze)")


def function_called(name: str) -> Callable[..., Any] | None:
    """Return the function of that name, if it is one that makes a table or a part of one."""
    return _FUNCTIONS.get(name.removeprefix("pd.").removeprefix("pandas.")) or (
        (lambda data, dtype=None: data) if WRAPPER.fullmatch(name) else None
    )


def _flat(names: Any) -> Cells:
    """Return a list of names that may have been typed over several lines."""
    return [name for line in several(names) for name in several(line)]


def _with_names(rows: Any, row_names: Any = (), column_names: Any = ()) -> Any:
    if not (row_names or column_names):
        return rows
    pairs = zip(_flat(row_names) or range(len(rows)), rows, strict=True)
    return [["", *(_flat(column_names) or range(len(rows)))], *([x, *row] for x, row in pairs)]


def _transposed(rows: Any) -> Table:
    return list(map(list, zip(*rows, strict=True)))


def _rbind(*rows: Any, **named: Any) -> Any:
    if len(set(map(len, vectors := [*rows, *named.values()]))) > 1:
        raise ExactboardError("Its vectors differ in length. Give an entry for each state in each.")
    return _with_names(vectors, list(named), list(named))


def _matrix(*given: Any, **named: Any) -> Any:
    """R's takes a vector, and numpy's rows. Unnamed arguments take the places that are left."""
    usual: Any = {"data": None, "nrow": 0, "ncol": 0, "byrow": "F", "dimnames": (), "dtype": None}
    named |= zip([name for name in usual if name not in named][: len(given)], given, strict=True)
    data, rows, columns, by_row, names, _ = (usual | named).values()
    size = math.isqrt(len(data))
    if not isinstance(data, tuple) or any(isinstance(x, list | tuple) for x in data):
        return data
    if size**2 != len(data) or {str(x or size).rstrip("L") for x in (rows, columns)} != {str(size)}:
        raise ExactboardError(f"Its {len(data)} entries make no square of that size. Check both.")
    if by_row not in (True, "T", False, "F"):
        raise ExactboardError(f"byrow: {quoted(by_row)} won't do. Give TRUE or FALSE.")
    lines = [data[k : k + size] for k in range(0, len(data), size)]
    return _with_names(lines if by_row in (True, "T") else _transposed(lines), *names)


def _data_frame(data: Any, index: Any = (), columns: Any = (), dtype: Any = None) -> Any:
    if isinstance(data, dict) and not columns:  # Its keys name the columns.
        columns, lines = list(data), list(data.values())
        if all(isinstance(line, dict) for line in lines):
            index = _flat(index) or list(dict.fromkeys(key for line in lines for key in line))
            lines = [[line.get(name) for name in index] for line in lines]
        data = list(zip_longest(*map(several, lines)))
    return _with_names(data, index, columns)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "c": lambda *items: items,
    "list": lambda *items: items,
    "dict": dict,
    "matrix": _matrix,
    "rbind": _rbind,
    "cbind": lambda *columns, **named: _transposed(_rbind(*columns, **named)),
    "DataFrame": _data_frame,
}
