"""A sympy matrix that knows its states' names."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import sympy
from sympy.printing.printer import Printer

from exactboard.errors import ExactboardError, listed, note, quoted, suggestion
from exactboard.linalg.matrix import SparseMatrix
from exactboard.numbers.scalars import Scalar, from_sympy
from exactboard.results.display import html_table
from exactboard.results.numbers import shortened
from exactboard.storable import Reduction, reduced
from exactboard.transient.closed_form import matrix_power, power_entry

Index = TypeVar("Index")

_MOST_STATES_SHOWN = 16


class NamedMatrix(sympy.Matrix):  # type: ignore[misc]
    """A square matrix that takes names as indices, and shows them in a notebook.

    Its powers keep the names, and all else that is computed from it is a plain matrix. Indexing it
    by numbers may give a note, so only users do that: sympy's methods and printers run on
    `plain(matrix)`, and so should our own code.
    """

    _names: Sequence[str] = ()

    @classmethod
    def of(cls, matrix: sympy.Matrix, names: Sequence[str]) -> NamedMatrix:
        """Return a copy of a square matrix, with a name for each row and column."""
        # The constructor would go through every zero entry of a sparse matrix.
        named: NamedMatrix = cls.from_dok(*matrix.shape, matrix.todok())
        named._names = names
        return named

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("__") or name in vars(NamedMatrix):
            return super().__getattribute__(name)
        return getattr(plain(self), name)

    def __getitem__(self, key: object) -> sympy.Expr | sympy.Matrix:
        if type(key) is tuple and len(key) == 2 and self._is_named():
            key = places_in(self._names, key)
        return plain(self)[key]

    def __pow__(self, exponent: object) -> sympy.Matrix:
        if self._is_named() and (exponent is sympy.oo or exponent == math.inf):
            return power(self, sympy.oo)
        if self._is_named() and isinstance(exponent, sympy.Symbol) and not self.has(exponent):
            # Sympy's own way, by the Jordan form, fails where the eigenvalues need a cubic.
            with suppress(ExactboardError):
                return power(self, exponent)
        result = plain(self) ** exponent
        return NamedMatrix.of(result, self._names) if isinstance(result, sympy.Matrix) else result

    def __array__(self, dtype: object = object, copy: bool | None = None) -> object:
        return plain(self).__array__(dtype, copy)

    def __reduce_ex__(self, protocol: object) -> Reduction:
        return reduced(self)

    def __copy__(self) -> NamedMatrix:
        return NamedMatrix.of(self, self._names)

    def _print_plain(self, printer: Printer) -> object:
        return printer._print(plain(self))  # noqa: SLF001

    _sympystr = _sympyrepr = _pretty = _latex = _print_plain

    def _repr_html_(self) -> str | None:
        if not self._is_named():
            return None
        names, entries = self._names[:_MOST_STATES_SHOWN], plain(self)
        rest = ["…"] if self.rows > len(names) else []
        rows = [
            [name, *map(shortened, entries[i, : len(names)]), *rest] for i, name in enumerate(names)
        ]
        return html_table(["", *names, *rest], rows, self.rows)

    def _repr_latex_(self) -> str | None:
        return None if self._is_named() else plain(self)._repr_latex_()

    def _is_named(self) -> bool:
        """Say whether the names still fit, as a user may delete rows."""
        return bool(self._names) and self.shape == (len(self._names),) * 2


def plain(matrix: NamedMatrix) -> sympy.Matrix:
    """Return the same matrix without its names. The two share their entries, and any changes."""
    view = object.__new__(sympy.Matrix)
    view.__dict__ = vars(matrix)
    return view


class MatrixEntries(NamedTuple):
    """A square matrix of which only one `entry` will be read, by its row and column."""

    names: Sequence[str]
    entry: Callable[[int, int], sympy.Expr]


def power(matrix: NamedMatrix, steps: int | sympy.Expr) -> NamedMatrix:
    """Return a whole power, a closed form for a formula in one symbol, or for `oo` the limit."""
    return NamedMatrix.of(matrix_power(_sparse(matrix), steps), names_of(matrix))


def power_entries(matrix: NamedMatrix, steps: int | sympy.Expr) -> MatrixEntries:
    """Return the same power, for reading one entry."""
    return MatrixEntries(names_of(matrix), partial(power_entry, _sparse(matrix), steps))


def _sparse(matrix: NamedMatrix) -> SparseMatrix:
    rows: dict[int, dict[int, Scalar]] = {i: {} for i in range(matrix.rows)}
    for (i, j), entry in matrix.todok().items():
        rows[i][j] = from_sympy(entry)
    return SparseMatrix.of(rows)


def names_of(matrix: NamedMatrix) -> Sequence[str]:
    """Return the names of a matrix's states."""
    return matrix._names  # noqa: SLF001


def places_in(names: Sequence[str], key: Sequence[Index | str]) -> tuple[Index | int, ...]:
    """Return a row and a column, each given by place or as a name in quotes, as places.

    If the numbers could as well be names of other states, a note says so.
    """
    for name in key:
        if isinstance(name, str) and name not in names:
            raise ExactboardError(f"It has no state {quoted(name)}. {suggestion(name, names)}")
    numbers = [int(each) for each in key if isinstance(each, Integral)]
    if all(0 <= x < len(names) for x in numbers):
        moved = any(names[x] != str(x) for x in numbers)
        if moved and all(str(x) in names for x in numbers):
            note(
                f"A matrix counts its rows and columns from 0, and they are the states "
                f"{listed(names, 4)}. To go by a state's name, put it in quotes, as in "
                f"[{listed(names[:2])}]."
            )
    return tuple(names.index(each) if isinstance(each, str) else each for each in key)
