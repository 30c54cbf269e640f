"""The one place where entries become a checked matrix. Every repair gives a note."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.tables.cells import Entry
from exactboard.linalg.vectors import sum_by_key
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import (
    Ratio,
    Scalar,
    brief,
    is_negative,
    simplest_between,
    substituted,
    symbols_in,
    total,
)
from exactboard.transient.polynomials import Polynomial

Rows = dict[Hashable, dict[Hashable, Scalar]]
Written = Mapping[Hashable, Sequence[tuple[Hashable, Entry]]]
Repaired = tuple[Rows, list[str]]

TRANSPOSED = "The columns sum to 1 and the rows don't, so the matrix was transposed."
_BY_COLUMNS = (
    "The columns sum to about 1. If they are from, set both orientation=columns and normalize=true."
)


def repaired(
    written: Written, normalize: bool, orientation: str | None, *, valued: bool
) -> Repaired:
    """Return rows that sum to 1, or are empty, and a note for each repair.

    `valued` says that symbols were given values, which may leave others at 0.
    """
    if orientation == "columns":
        written = transposed(written)
    columns = transposed(written) if orientation is None else {}
    rows = summed(written)
    _require_no_negatives(rows)
    guess = orientation is None and all(columns.values())
    if normalize:
        return {state: _divided(state, row) for state, row in rows.items()}, []
    readings = [(written, []), (columns, [TRANSPOSED])][: 1 + guess]
    for per_cent in [], ["The entries sum to 100, so they were read as per cent."]:
        for reading, notes in readings:
            if found := _without_rounding(_in_per_cent(reading) if per_cent else reading):
                return found[0], per_cent + notes + found[1]
    # The columns, and not the rows, may all have one sum such as p + q.
    row_sums, column_sums = ({*row_faults(x).values()} for x in (rows, summed(columns)))
    if guess and len(row_sums) > len(column_sums) == 1 < len(symbols_in(column_sums)):
        rows, notes = constrained(summed(columns), zeros=False)
        return rows, [TRANSPOSED, *notes]
    rows, notes = constrained(rows, zeros=valued)
    for state, row_sum in row_faults(rows).items():
        line = "column" if orientation == "columns" else "row"
        advice = _advice(rows, line, row_faults(summed(columns)) if guess else {})
        raise ExactboardError(
            f"The {line} of state {quoted(state)} sums to {brief(row_sum)}, not 1. {advice}"
        )
    return rows, notes


def _advice(rows: Rows, line: str, odd_columns: Collection[Hashable]) -> str:
    """Return what to do about rows that don't sum to 1."""
    if line == "row" and _is_by_columns(rows):
        return _BY_COLUMNS
    if len(odd_columns) == 1 < len(row_faults(rows)):
        return f"If the columns are from, only column {listed(odd_columns)} misses 1. Correct that."
    return (
        f"Correct it, or set normalize=true to divide each {line} by its sum, as counts need; "
        "for rates, set time=continuous."
    )


def are_about_one(sums: Collection[Scalar]) -> bool:
    """Say whether there are sums, and all are within 3% of 1, or all within 3% of 100."""
    return bool(sums) and any(all(is_within(x - y, y, 33) for x in set(sums)) for y in (1, 100))


def is_within(error: Scalar, size: Scalar | int, parts: int) -> bool:
    """Say whether an error is no more than one in so many parts of a size."""
    return bool(size) and isinstance(share := error / size, Ratio) and abs(share) * parts <= 1


def _is_by_columns(rows: Rows) -> bool:
    by_row = [total(row.values()) for row in rows.values() if row]
    by_column = sum_by_key(entry for row in rows.values() for entry in row.items()).values()
    return len(row_faults(rows)) > 1 and are_about_one(by_column) and not are_about_one(by_row)


def _without_rounding(written: Written) -> Repaired | None:
    """Return the rows, if they sum to 1 as they stand or but for rounding."""
    rows, notes = unrounded(written, row_faults)
    faults = row_faults(rows)
    for state, row_sum in faults.items():
        leaving = row_sum - rows[state].get(state, 0)
        if not (isinstance(row_sum, Ratio) and isinstance(leaving, Ratio)):
            return None
        if abs(row_sum - 1) * 10**8 >= min(Ratio(1), leaving * 10**5):
            return None
    if faults:
        notes = [f"Rows that miss 1 by under 1e-8 were divided by their sums: {listed(faults)}."]
    return rows | {state: _divided(state, rows[state]) for state in faults}, notes


def unrounded(written: Written, faults: Callable[[Rows], Collection[Hashable]]) -> Repaired:
    """Return the rows, with decimals as the fractions that they round if that leaves no faults."""
    rows = summed(written)
    # Rows that have none already are changed only on far stronger evidence.
    places, margin = (3, 4) if faults(rows) else (9, 1000)
    decimals = dict.fromkeys(x for row in written.values() for _, x in row if x.places >= places)
    changes = {x: fraction for x in decimals if (fraction := _fraction(x, margin)) != x.value}
    if changes and not faults(simpler := summed(written, changes)):
        shown = ", ".join(map(brief, list(dict.fromkeys(changes.values()))[:6]))
        return simpler, [f"Rounded decimals were read as the fractions that they round ({shown})."]
    return rows, []


def _fraction(entry: Any, margin: int) -> Any:
    """Return the fraction that a decimal rounds, if it is too simple to be a coincidence."""
    if entry.places > 1000:
        return entry.value
    slack = Ratio(1, 2 * 10**entry.places) + (Ratio(1, 2**52) if entry.from_float else 0)
    fraction = simplest_between(entry.value - slack, entry.value + slack)
    # Past 14 places a decimal shows floating point's own error.
    simple = margin * fraction.q**2 <= 10 ** min(entry.places, 14)
    return fraction if simple and fraction else entry.value


def summed(written: Written, changes: Mapping[Entry, Scalar] | None = None) -> Rows:
    """Return each row's sum for each target, with other values for some entries."""
    return {
        state: sum_by_key((j, changes.get(x, x.value) if changes else x.value) for j, x in row)
        for state, row in written.items()
    }


def row_faults(rows: Rows) -> dict[Hashable, Scalar]:
    """Return the sum of each row that isn't empty and doesn't sum to 1."""
    return {state: x for state, row in rows.items() if row and (x := total(row.values())) != 1}


def _divided(state: Hashable, row: Mapping[Hashable, Scalar]) -> dict[Hashable, Scalar]:
    if not (row_sum := total(row.values())) and row:
        raise ExactboardError(f"The row of state {quoted(state)} sums to 0. Correct its signs.")
    return {target: value / row_sum for target, value in row.items()}


def transposed(written: Written) -> Written:
    """Return the entries by column."""
    columns: dict[Hashable, list[tuple[Hashable, Entry]]] = {state: [] for state in written}
    for state, row in written.items():
        for target, entry in row:
            columns[target].append((state, entry))
    return columns


def _in_per_cent(written: Written) -> Written:
    return {
        state: [(j, Entry(x.value / 100, x.places + 2, x.from_float)) for j, x in row]
        for state, row in written.items()
    }


def _require_no_negatives(rows: Rows) -> None:
    for state, row in rows.items():
        for target, value in row.items():
            if is_negative(value):
                raise ExactboardError(
                    f"The row of state {quoted(state)}, which sums to {brief(total(row.values()))}"
                    f", has {brief(value)} for {quoted(target)}. A probability can't be negative."
                )


# Rows that sum to 1 only if their symbols do, as `p` and `q` must


def constrained(rows: Rows, *, zeros: bool) -> tuple[Rows, list[str]]:
    """Replace the last symbol of each such row, and return the rows with a note for each.

    `zeros` lets that make an entry 0, which is otherwise a sign of a mistake.

    >>> from exactboard.numbers.reading import scalar
    >>> constrained({0: {0: scalar("p"), 1: scalar("q")}}, zeros=False)[0]
    {0: {0: p, 1: 1 - p}}
    """
    notes: list[str] = []
    symbolic = [state for state, row in rows.items() if symbols_in([total(row.values())])]
    for state in symbolic:
        row_sum = total(rows[state].values())
        if row_sum == 1:
            continue
        solution = _solved(rows, row_sum - 1, zeros)
        if solution is None:
            raise ExactboardError(
                f"{' '.join(notes)} {'Then the' if notes else 'The'} row of state {quoted(state)} "
                f"sums to {brief(row_sum)}, which can't be 1 with every entry above 0. "
                f"Correct {'the rows that contradict each other' if notes else 'it'}.".lstrip()
            )
        name, value, rows = solution
        notes.append(f"The row of state {quoted(state)} must sum to 1, so {name} = {brief(value)}.")
    return rows, notes


def _solved(rows: Rows, excess: Scalar, zeros: bool) -> tuple[str, Scalar, Rows] | None:
    """Return the one way to make the excess 0 by the last symbol that has one."""
    if isinstance(excess, RationalFunction):
        for name, symbol in reversed(symbols_in([excess]).items()):
            factors = Polynomial.factors(excess.numerator, excess, symbol)
            roots = [-x[0] / x[1] for each, _ in factors if len(x := each.coefficients) == 2]
            options = [(root, new) for root in roots if (new := _replaced(rows, name, root, zeros))]
            if len(options) > 1:
                options = [(root, new) for root, new in options if _is_plausible(root)]
            if len(options) == 1:
                return name, *options[0]
    return None


def _replaced(rows: Rows, name: str, root: Scalar, zeros: bool) -> Rows | None:
    """Return the rows with a symbol replaced, unless that spoils an entry."""
    with suppress(ExactboardError):
        changed = {
            state: {target: substituted(value, {name: root}) for target, value in row.items()}
            for state, row in rows.items()
        }
        values = (value for row in changed.values() for value in row.values())
        if all(not isinstance(x, Ratio) or x > 0 or (zeros and x == 0) for x in values):
            return {state: {j: x for j, x in row.items() if x} for state, row in changed.items()}
    return None


def _is_plausible(root: Scalar) -> bool:
    """Say whether a root is positive where the other symbols are small chances."""
    value = substituted(root, dict.fromkeys(symbols_in([root]), Ratio(1, 1009)))
    return isinstance(value, Ratio) and value > 0
