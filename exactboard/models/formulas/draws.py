"""The values that a draw can take in each of many cases, with their probabilities."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactboard.errors import ExactboardError
from exactboard.limits import allowance, past_allowance
from exactboard.linalg.arrays import Categorical, Indices, offsets, owners, select_groups
from exactboard.models.formulas import columns
from exactboard.models.formulas.columns import Column, Ratios, UndecidedError, Value, arithmetic
from exactboard.models.formulas.evaluation import Cases, evaluated
from exactboard.models.formulas.notation import Draw
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ONE, Ratio, Scalar, brief, power, sign

# Several states that have more cases than this are taken in two halves, to save memory.
MOST_CASES = 500_000


class TooManyCasesError(Exception):
    """A sign to take fewer states at once."""


class Outcomes(NamedTuple):
    """Each value of a draw that is possible, with the case that it is for, in their order."""

    cases: Indices
    values: Column
    probabilities: Column


def outcomes(draw: Draw, cases: Cases, *, may_split: bool) -> Outcomes:
    """Return what a draw can give. If it `may_split`, it may raise `TooManyCasesError`."""
    # Cases with the same arguments have the same outcomes, and most draws have no variable.
    order, is_first = columns.grouped(
        [
            np.zeros(cases.count, int),
            *(key for x in cases.columns.values() for key in columns.keys_of(x)),
        ]
    )
    kinds = np.empty(cases.count, int)
    kinds[order] = is_first.cumsum() - 1
    arguments = [evaluated(x, cases[order[is_first]]) for x in draw.arguments]
    counts = _counts(draw.law, arguments)
    total = sum(
        count * times for count, times in zip(counts, np.bincount(kinds).tolist(), strict=True)
    )
    if total > allowance("moves"):
        raise past_allowance("moves", "The draws can fall in too many ways")
    if draw.law == "binomial":
        _require_room(counts, arguments[1])
    if total > MOST_CASES and may_split:
        raise TooManyCasesError
    starts = offsets(np.array(counts, int))
    values, probabilities = _LAWS[draw.law](arguments, starts)
    own, places = select_groups(starts, kinds)
    kept = columns.signs(probabilities)[places] != 0
    return Outcomes(owners(own)[kept], values[places[kept]], probabilities[places[kept]])


def _counts(law: str, arguments: list[Column]) -> list[int]:
    """Return how many values the draw has for each row of arguments."""
    if law == "table":
        return [len(arguments) // 2] * len(arguments[0])
    ends = [
        [_whole(x) for x in columns.scalars(each)] for each in arguments[: 1 + (law == "uniform")]
    ]
    counts = [x[-1] + 1 - (x[0] if law == "uniform" else 0) for x in zip(*ends, strict=True)]
    if min(counts, default=1) < 1:
        cause = "The range is empty" if law == "uniform" else "The number of trials is negative"
        raise ExactboardError(f"{cause}. Mend the draw, or the `if` of the lines that use it.")
    return counts


def _whole(value: Scalar) -> int:
    if not isinstance(value, Ratio):
        raise UndecidedError.of("The number of its values", [value])
    if value.q != 1:
        raise ExactboardError(
            f"It is given {brief(value)}. Give a whole number for an end of a range, and for the "
            "n of Binomial(n, p)."
        )
    return int(value)


def _require_room(counts: list[int], chances: Column) -> None:
    """Refuse binomial probabilities that would take too much memory, before any is worked out."""
    size = 0
    for count, p in zip(counts, columns.scalars(chances), strict=True):
        if isinstance(p, RationalFunction):
            size += count**2 * (50 + count // 8) * p.terms
        elif p not in (0, 1):
            size += count**2 * int(p.height_bits()) // 4
    if size > allowance("bytes"):
        raise columns.too_much_memory()


def _table(arguments: list[Column], starts: Indices) -> tuple[Column, Column]:
    rows, width = len(arguments[0]), len(arguments) // 2
    by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
    values, chances = (columns.joined(arguments[k::2])[by_row] for k in (0, 1))
    if (negative := columns.signs(chances) < 0).any():
        _refuse_probability(columns.number(columns.item(chances, int(negative.argmax()))))
    for total in columns.scalars(columns.sums_by(chances, owners(starts), rows)).compact.values:
        if total != 1:
            raise ExactboardError(f"Its probabilities sum to {brief(total)}. Make them sum to 1.")
    return values, chances


def _uniform(arguments: list[Column], starts: Indices) -> tuple[Column, Column]:
    rows = owners(starts)
    steps = Ratios.whole(np.arange(len(rows)) - starts[rows])
    shares = Ratios(np.ones(len(rows), np.int64), np.diff(starts).astype(np.int64)[rows])
    return arithmetic(arguments[0][rows], "+", steps), shares


def _binomial(arguments: list[Column], starts: Indices) -> tuple[Column, Column]:
    chances: list[Value] = []
    for count, p in zip(np.diff(starts).tolist(), columns.scalars(arguments[1]), strict=True):
        chances += binomial_probabilities(count - 1, p)
    values = Ratios.whole(np.arange(starts[-1]) - starts[owners(starts)])
    return values, columns.column_of(Categorical(np.arange(len(chances)), chances))


def binomial_probabilities(trials: int, p: Scalar) -> list[Scalar]:
    """Return the probability of each number of successes, from 0.

    >>> binomial_probabilities(2, Ratio(1, 3))
    [4/9, 4/9, 1/9]
    """
    if sign(p) == -1 or sign(1 - p) == -1:
        _refuse_probability(p)
    if p == 1:
        return [*[ONE - 1] * trials, ONE]
    chances, odds = [power(1 - p, trials)], p / (1 - p)
    for k in range(trials):
        chances.append(chances[-1] * (odds * Ratio(trials - k, k + 1)))
    return chances


def _refuse_probability(value: Scalar) -> None:
    raise ExactboardError(f"It has the probability {brief(value)}. Give one from 0 to 1.")


_LAWS = {"table": _table, "uniform": _uniform, "binomial": _binomial}
