"""Rows that sum to 1 only if their symbols do, as `p` and `q` must."""

from collections.abc import Hashable
from contextlib import suppress

from exactboard.errors import ExactboardError, quoted
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import (
    ONE,
    Ratio,
    Scalar,
    brief,
    is_negative,
    substituted,
    symbols_in,
    total,
)
from exactboard.exact.series.polynomials import Polynomial

Rows = dict[Hashable, dict[Hashable, Scalar]]


def constrained(rows: Rows, *, zeros: bool) -> tuple[Rows, list[str]]:
    """Replace the last symbol of each such row, and return the rows with a note for each.

    `zeros` lets that make an entry 0, which is otherwise a sign of a slip.

    >>> from exactboard.expressions.reading import scalar
    >>> constrained({0: {0: scalar("p"), 1: scalar("q")}}, zeros=False)[0]
    {0: {0: p, 1: 1 - p}}
    """
    notes: list[str] = []
    symbolic = [state for state, row in rows.items() if symbols_in([total(row.values())])]
    for state in symbolic:
        whole = total(rows[state].values())
        if whole == 1:
            continue
        solution = _solved(rows, whole - 1, zeros)
        if solution is None:
            raise ExactboardError(
                f"{' '.join(notes)} {'Then the' if notes else 'The'} row of state {quoted(state)} "
                f"sums to {brief(whole)}, which can't be 1 with every entry above 0. "
                f"Correct {'the rows that contradict each other' if notes else 'it'}.".lstrip()
            )
        name, value, rows = solution
        notes.append(f"The row of state {quoted(state)} must sum to 1, so {name} = {brief(value)}.")
    return rows, notes


def _solved(rows: Rows, excess: Scalar, zeros: bool) -> tuple[str, Scalar, Rows] | None:
    """Return the one way to make the excess 0 by the last symbol that has one."""
    if isinstance(excess, RationalFunction):
        for name, symbol in reversed(symbols_in([excess]).items()):
            factors = [
                each.coefficients
                for each, _ in Polynomial.factors(excess.numerator, excess, symbol)
            ]
            roots = [-each[0] / each[1] for each in factors if len(each) == 2]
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
        if not any(is_negative(value) or not (value or zeros) for value in values):
            return {state: {j: x for j, x in row.items() if x} for state, row in changed.items()}
    return None


def _is_plausible(root: Scalar) -> bool:
    """Say whether a root is positive where the other symbols are small chances."""
    value = substituted(root, dict.fromkeys(symbols_in([root]), ONE / 1009))
    return isinstance(value, Ratio) and value > 0
