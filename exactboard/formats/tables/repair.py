"""The one place where entries become a checked matrix. Nothing is mended without a note."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.exact.linear.vectors import sum_by_key
from exactboard.exact.numbers.scalars import (
    ONE,
    Ratio,
    Scalar,
    brief,
    is_negative,
    symbols_in,
    total,
)
from exactboard.exact.numbers.simplest import simplest_between
from exactboard.formats.tables.constraints import Rows, constrained
from exactboard.formats.tables.entries import Entry

Written = Mapping[Hashable, Sequence[tuple[Hashable, Entry]]]
Repaired = tuple[Rows, list[str]]

# Past this many places a decimal shows floating point's own error.
_FINEST = 14
_TURNED = "The columns sum to 1 and the rows don't, so the matrix was transposed."


def repaired(
    written: Written, *, normalize: bool, orientation: str | None, valued: bool
) -> Repaired:
    """Return rows that sum to 1, or are empty, and a note for each mend.

    `valued` says that symbols were given values, which may leave others at 0.
    """
    if orientation == "columns":
        written = _transposed(written)
    rows = _summed(written)
    _require_no_negatives(rows)
    if normalize:
        return {state: _divided(state, row) for state, row in rows.items()}, []
    for reading, notes in _readings(written, guess=orientation is None):
        if found := _without_rounding(reading):
            return found[0], notes + found[1]
    if orientation is None and (found := _constrained_columns(written)):
        return found
    rows, notes = constrained(rows, zeros=valued)
    for state, row in rows.items():
        if row and (whole := total(row.values())) != 1:
            line = "column" if orientation == "columns" else "row"
            # Three edges with no headings look like a matrix of three states.
            ends = (value for each in rows.values() for j, value in each.items() if j != 2)
            edges = list(rows) == [0, 1, 2] and all(value in range(10) for value in ends)
            raise ExactboardError(
                f"The {line} of state {quoted(state)} sums to {brief(whole)}, not 1. Correct it, "
                f"or set normalize=true to divide each {line} by its sum, as counts need."
                + (" If it lists edges, head it with from, to and probability." if edges else "")
            )
    return rows, notes


def _readings(written: Written, *, guess: bool) -> Iterator[tuple[Written, list[str]]]:
    """Yield the ways to read the entries, the plainest first."""
    scaled = "The entries sum to 100, so they were read as per cent."
    columns = _transposed(written)
    guess = guess and all(columns.values())
    yield written, []
    if guess:
        yield columns, [_TURNED]
    yield _in_per_cent(written), [scaled]
    if guess:
        yield _in_per_cent(columns), [scaled, _TURNED]


def _constrained_columns(written: Written) -> Repaired | None:
    """Return the transpose if its rows, and not the matrix's own, all have one symbolic sum."""
    columns = _summed(_transposed(written))
    by_row, by_column = (
        {total(x.values()) for x in each.values() if x} - {ONE}
        for each in (_summed(written), columns)
    )
    if (
        len(by_row) < 2
        or len(by_column) != 1
        or len(symbols_in(by_column)) < 2
        or not all(columns.values())
    ):
        return None
    rows, notes = constrained(columns, zeros=False)
    return rows, [_TURNED, *notes]


def _without_rounding(written: Written) -> Repaired | None:
    """Return the rows, if they sum to 1 as they stand or but for rounding."""
    rows = _summed(written)
    exact = _are_whole(rows)
    simplify = _far_simpler if exact else _simple
    changes = {
        entry.value: fraction
        for row in written.values()
        for _, entry in row
        if entry.places and (fraction := simplify(entry)) != entry.value
    }
    if changes and _are_whole(simpler := _summed(written, simplify)):
        shown = ", ".join(map(brief, list(dict.fromkeys(changes.values()))[:6]))
        return simpler, [f"Rounded decimals were read as the fractions that they round ({shown})."]
    if exact:
        return rows, []
    missing = [state for state, row in rows.items() if row and total(row.values()) != 1]
    if all(_is_nearly_whole(state, rows[state]) for state in missing):
        rows |= {state: _divided(state, rows[state]) for state in missing}
        return rows, [
            f"Rows that miss 1 by under 1e-8 were divided by their sums: {listed(missing)}."
        ]
    return None


def _simple(entry: Entry) -> Scalar:
    return _unrounded(entry, least_places=3, margin=4)


def _far_simpler(entry: Entry) -> Scalar:
    return _unrounded(entry, least_places=9, margin=1000)


@lru_cache(maxsize=4096)
def _unrounded(entry: Entry, least_places: int, margin: int) -> Scalar:
    """Return the fraction that a decimal rounds, if it is too simple to be chance."""
    value: Any = entry.value
    if not least_places <= entry.places <= 1000:
        return entry.value
    slack = Ratio(1, 2 * 10**entry.places) + (Ratio(1, 2**52) if entry.from_float else 0)
    fraction = simplest_between(value - slack, value + slack)
    simple = margin * fraction.q**2 <= 10 ** min(entry.places, _FINEST)
    return fraction if simple and fraction > 0 else entry.value


def _is_nearly_whole(state: Hashable, row: Mapping[Hashable, Scalar]) -> bool:
    whole = total(row.values())
    leaving = whole - row.get(state, 0)
    if not isinstance(whole, Ratio) or not isinstance(leaving, Ratio):
        return False
    return abs(whole - 1) < min(Ratio(1, 10**8), leaving / 1000)


def _summed(written: Written, read: Callable[[Entry], Scalar] = lambda entry: entry.value) -> Rows:
    return {
        state: sum_by_key((target, read(entry)) for target, entry in row)
        for state, row in written.items()
    }


def _are_whole(rows: Rows) -> bool:
    return all(total(row.values()) == 1 for row in rows.values() if row)


def _divided(state: Hashable, row: Mapping[Hashable, Scalar]) -> dict[Hashable, Scalar]:
    whole = total(row.values())
    if row and not whole:
        raise ExactboardError(f"The row of state {quoted(state)} sums to 0. Correct its signs.")
    return {target: value / whole for target, value in row.items()}


def _transposed(written: Written) -> Written:
    columns: dict[Hashable, list[tuple[Hashable, Entry]]] = {state: [] for state in written}
    for state, row in written.items():
        for target, entry in row:
            columns[target].append((state, entry))
    return columns


def _in_per_cent(written: Written) -> Written:
    def scaled(entry: Entry) -> Entry:
        return entry._replace(value=entry.value * (ONE / 100), places=entry.places + 2)

    return {state: [(target, scaled(x)) for target, x in row] for state, row in written.items()}


def _require_no_negatives(rows: Rows) -> None:
    for state, row in rows.items():
        for target, value in row.items():
            if is_negative(value):
                raise ExactboardError(
                    f"The row of state {quoted(state)}, which sums to {brief(total(row.values()))}"
                    f", has {brief(value)} for {quoted(target)}. A probability can't be negative."
                )
