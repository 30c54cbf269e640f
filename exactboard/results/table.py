"""Answers by square.

A table has `Places`, which turn a key into a set of nodes, and a measure, which turns that set into
the answer. So one solve serves a square, a group and a tail of the distribution alike.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import sympy

from exactboard.lazy import LazyResult, question
from exactboard.linalg.vectors import Vector, dot
from exactboard.numbers.enclosure import answered
from exactboard.numbers.scalars import ONE, require_no_symbols
from exactboard.results.display import html_table
from exactboard.results.layout import Layout, Places
from exactboard.results.numbers import decimal, shortened, with_decimal
from exactboard.results.statistics import Statistics

if TYPE_CHECKING:
    import pandas
    from numpy.typing import DTypeLike, NDArray

_MOST_ROWS = 50


class Table(LazyResult, Statistics):
    """An exact value for each square, worked out when it is asked for.

    It iterates over squares. A square's name is a key too, and so is a group's, for the sum.

    >>> from exactboard import analyze
    >>> shares = analyze("[1/2 1/2; 1/4 3/4]", states=["sun", "rain"]).stationary
    >>> shares["rain"], dict(shares)
    (2/3, {'sun': 1/3, 'rain': 2/3})
    """

    def __init__(
        self,
        places: Places,
        measure: Callable[[frozenset[int]], sympy.Expr],
        keys: Collection[Hashable] | None = None,
    ) -> None:
        super().__init__()
        self._places, self._measure = places, measure
        self._keys = places.layout.squares if keys is None else keys
        self._known: dict[frozenset[int], sympy.Expr] = {}

    @question
    def __getitem__(self, key: object) -> sympy.Expr:
        return self._entry(key)

    def _entry(self, key: object) -> sympy.Expr:
        nodes = self._places.select(key)
        if nodes not in self._known:
            self._known[nodes] = self._measure(nodes)
        return self._known[nodes]

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        rows = {self._places.layout.label(key): self[key] for key in islice(self, _MOST_ROWS)}
        width = max(map(len, rows), default=0)
        lines = [f"{key:{width}}  {with_decimal(shortened(x), x, 6)}" for key, x in rows.items()]
        if len(self) > _MOST_ROWS:
            lines.append(f"… {len(self) - _MOST_ROWS:,} more")
        return "\n".join(lines) or "(an empty table)"

    def _repr_html_(self) -> str:
        label, shown = self._places.layout.label, islice(self.items(), _MOST_ROWS)
        rows = [[label(key), shortened(x), decimal(x, 6) or ""] for key, x in shown]
        return html_table([self._places.layout.noun, "exact", "decimal"], rows, len(self))

    def __array__(self, dtype: DTypeLike | None = None, copy: object = None) -> NDArray[np.generic]:
        # Without this, numpy and sympy would take the keys.
        return np.array(list(self.values()), dtype=dtype or object)

    def __array_function__(
        self,
        function: Callable[..., object],
        _: object,
        args: Iterable[object],
        kwargs: Mapping[str, object],
    ) -> object:
        # numpy's mean is that of the values. Given the table, it would call the property `mean`.
        array = self.__array__()
        args = tuple(array if each is self else each for each in args)
        kwargs = {name: array if each is self else each for name, each in kwargs.items()}
        return array.__array_function__(function, (np.ndarray,), args, kwargs)

    @question
    def to_floats(self) -> dict[Hashable, float]:
        """Return the entries as floats, for plotting and the like.

        >>> from exactboard import analyze
        >>> analyze("[1/4 3/4; 0 1]").after(1).to_floats()
        {0: 0.25, 1: 0.75}
        """
        values = {key: self._entry(key) for key in self}
        formulas = (x for x in values.values() if not x.is_Rational)
        require_no_symbols({s.name for x in formulas for s in x.free_symbols}, "A float")
        return {key: _as_float(value) for key, value in values.items()}

    @question
    def to_pandas(self, *, exact: bool = False) -> pandas.Series:
        """Return the entries as a pandas series.

        Args:
            exact: Whether it holds the exact values, and not floats.

        >>> from exactboard import analyze
        >>> analyze("[1/4 3/4; 0 1]").after(1).to_pandas(exact=True).tolist()
        [1/4, 3/4]
        """
        import pandas

        values = dict(self) if exact else self.to_floats()
        index = pandas.Index(list(values), name=self._places.layout.noun, tupleize_cols=False)
        return pandas.Series(list(values.values()), index, dtype=object if exact else float)

    @property
    @question
    def by_group(self) -> Table:
        """The table of each group's sum over its squares.

        >>> from exactboard import Loop, analyze
        >>> dict(analyze(Loop(squares=4, dice="d4", groups={"red": [1, 2]})).after(1).by_group)
        {'red': 1/2}
        """
        return Table(self._places, self._measure, list(self._places.layout.groups))

    def _sum(self, keys: Iterable[Hashable]) -> sympy.Expr:
        return self._measure(self._places.select(*keys))


def _as_float(value: sympy.Expr) -> float:
    # Within the range of floats, Python's division rounds as sympy does, in a tenth of the time.
    if value.is_Rational and max(value.p.bit_length(), value.q.bit_length()) < 1000:
        return float(value.p / value.q)
    return float(value)


def layout_of(table: Table) -> Layout:
    """Return the squares that a table is keyed by, with their names and groups."""
    return table._places.layout  # noqa: SLF001


def sum_over(values: Vector, nodes: Iterable[int], digits: int | None = None) -> sympy.Expr:
    """Return the sum of some nodes' values: the measure of a table whose values are known."""
    return answered(dot(dict.fromkeys(nodes, ONE), values), digits)
