"""One way to read a table, and the evidence for it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.scalars import symbols_in
from exactboard.exact.sparse.vectors import sum_by_key
from exactboard.formats.matrix.repair import are_about_one, is_within
from exactboard.formats.tables.cell_types import SAMPLE, is_number, value_of
from exactboard.formats.tables.entries import read_entry
from exactboard.formats.tables.grid import Grid, Table, filled


@dataclass
class Layout:
    """The cells that one reading takes for `entries`, and how to `read` the table so.

    It is `headed` if words bear it out: names that agree on both sides, or headings for from and
    to.
    """

    description: str
    entries: Table
    read: Callable[[], Any]
    headed: bool = False
    notes: tuple[str, ...] = ()

    @cached_property
    def result(self) -> Any:
        """What `read` returns, or None if it refuses."""
        with suppress(ExactboardError):
            return self.read()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the first entries are all numbers, and none is negative."""
        cells = list(islice((cell for row in self.entries for cell in filled(row)), SAMPLE))
        return bool(cells) and all(is_number(cell) and value_of(cell) >= 0 for cell in cells)

    @cached_property
    def is_chain(self) -> bool:
        """Whether it gives a grid whose sums are a chain's."""
        return isinstance(self.result, Grid) and is_chain(self.result)


def is_chain(grid: Grid) -> bool:
    """Say whether the rows, or else the columns, sum to about 1, or to 0 as a generator's do.

    A row's sum of p + q passes, if another's is 1 or the same. No state may also be a symbol.
    """
    try:
        entries = [(i, j, read_entry(cell).value) for i, j, cell in grid.cells]
    except ExactboardError:
        return False
    if not symbols_in(entry[2] for entry in entries).keys().isdisjoint(grid.states):
        return False
    diagonal = sum_by_key((i, x) for i, j, x in entries if i == j)
    for axis in (0,) if grid.directed else (0, 1):
        sums = sum_by_key((x[axis], x[2]) for x in entries if x[2] or grid.directed)
        rates = sums and all(is_within(x, diagonal.get(i), 33) for i, x in sums.items())
        others = {each for each in sums.values() if each != 1}
        repeated = axis == 0 and sums and len(others) < max(len(sums), 2)
        if rates or are_about_one(sums.values()) or (repeated and all(map(_is_p_plus_q, others))):
            return True
    return False


def _is_p_plus_q(value: Any) -> bool:
    return len(names := symbols_in([value])) > 1 and value == value_of("+".join(names))
