"""A sympy matrix that knows its states' names."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from exactboard.notation.html import html_table
from exactboard.notation.numbers import shortened

_MAX_STATES = 16


class NamedMatrix(sympy.Matrix):  # type: ignore[misc]
    """An ordinary matrix, which a notebook shows with names. What is computed from it has none."""

    _names: Sequence[str] = ()

    @classmethod
    def of(cls, matrix: sympy.Matrix, names: Sequence[str]) -> NamedMatrix:
        """Return a copy of a square matrix, with a name for each row and column."""
        # The constructor would go through every zero entry of a sparse matrix.
        named: NamedMatrix = cls.from_dok(*matrix.shape, matrix.todok())
        named._names = names
        return named

    def _repr_html_(self) -> str | None:
        if not self._is_named():
            return None
        shown = range(min(self.rows, _MAX_STATES))
        rest = ["…"] if self.rows > _MAX_STATES else []
        rows = [[self._names[i], *(shortened(self[i, j]) for j in shown), *rest] for i in shown]
        return html_table(["", *self._names[:_MAX_STATES], *rest], rows, self.rows)

    def _repr_latex_(self) -> str | None:
        return None if self._is_named() else super()._repr_latex_()

    def _is_named(self) -> bool:
        return bool(self._names) and self.shape == (len(self._names),) * 2


def names_of(matrix: NamedMatrix) -> Sequence[str]:
    """Return the names of a matrix's states."""
    return matrix._names  # noqa: SLF001
