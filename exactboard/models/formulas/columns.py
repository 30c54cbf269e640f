"""Exact arithmetic on a value for each of many states.

A column is held as numerators and denominators in 64 bits for as long as no product can overflow.
Longer numbers, formulas and words are held as a `Categorical`, whose distinct values are worked
out one by one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import allowance, past_allowance
from exactboard.linalg.arrays import Categorical, Indices, Integers, Mask, run_starts
from exactboard.numbers.combinatorics import binomial, factorial
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import IRRATIONAL_FUNCTIONS, combined
from exactboard.numbers.scalars import (
    ZERO,
    Ratio,
    Scalar,
    as_ratio,
    brief,
    sign,
    symbols_in,
)

Value: TypeAlias = Scalar | str

# Two products of this many bits can be added in an int64.
_BITS = 62
# A row is worked out through several columns, each of which may take this share of the memory.
_SHARE = 4
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class UndecidedError(ExactboardError):
    """A refusal of what could be worked out if a symbol had a value."""

    @staticmethod
    def of(what: str, values: Sequence[Scalar]) -> UndecidedError:
        """Return the refusal of something that depends on the symbols in these values."""
        if (name := next(iter(symbols_in(values)), None)) is None:
            return UndecidedError(f"{what} can't hold an exp or a sqrt. Give a whole number.")
        return UndecidedError(
            f"{what} depends on the value of {name}. Give it one, as with --set {name}=5."
        )


@dataclass(frozen=True, eq=False)
class Ratios:
    """Fractions in lowest terms, with positive denominators."""

    numerators: Integers
    denominators: Integers

    @staticmethod
    def whole(numbers: Indices) -> Ratios:
        """Return the column of some whole numbers."""
        return Ratios(numbers.astype(np.int64), np.ones(len(numbers), np.int64))

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, where: Indices) -> Ratios:
        return Ratios(self.numerators[where], self.denominators[where])


Column: TypeAlias = Ratios | Categorical[Value]


def column_of(values: Categorical[Value]) -> Column:
    """Return some values as a column, in 64 bits if they all fit."""
    table = values.compact
    small = [x for x in table.values if isinstance(x, Ratio) and x.height_bits() < _BITS]
    if len(small) < len(table.values):
        return table
    numerators = np.array([int(x.p) for x in small], np.int64)
    return Ratios(numerators, np.array([int(x.q) for x in small], np.int64))[table.codes]


def repeated(value: Value, count: int) -> Column:
    """Return the column that has one value throughout."""
    if isinstance(value, Ratio) and value.height_bits() < _BITS:
        return Ratios(
            np.full(count, int(value.p), np.int64), np.full(count, int(value.q), np.int64)
        )
    return Categorical.constant(value, count)


def exact(column: Column) -> Categorical[Value]:
    """Return a column's values as scalars and words."""
    if not isinstance(column, Ratios):
        return column
    order, is_first = grouped(keys_of(column))
    codes = np.empty(len(column), np.int32)
    codes[order] = is_first.cumsum() - 1
    first = column[order[is_first]]
    values = map(Ratio, first.numerators.tolist(), first.denominators.tolist())
    return Categorical(codes, list[Value](values))


def scalars(column: Column) -> Categorical[Scalar]:
    """Return the values of a column that must hold no word."""
    values = exact(column)
    if not isinstance(column, Ratios):
        values = values.map(number)
    return values  # type: ignore[return-value]


def item(column: Column, place: int) -> Value:
    """Return one value."""
    return next(iter(exact(column[np.array([place])])))


def joined(columns: Sequence[Column]) -> Column:
    """Return several columns, end to end."""
    small = [each for each in columns if isinstance(each, Ratios)]
    if len(small) == len(columns):
        parts = [x.numerators for x in small], [x.denominators for x in small]
        return Ratios(*(np.concatenate([np.zeros(0, np.int64), *each]) for each in parts))
    codes, values = [], list[Value]()
    for table in (exact(each).compact for each in columns):
        codes.append(table.codes + len(values))
        values += table.values
    return Categorical(np.concatenate(codes), values)


def scattered(column: Column, places: Indices, count: int) -> Column:
    """Return a longer column, which has these values at some places, and 0 elsewhere."""
    sources = np.full(count, len(column))
    sources[places] = np.arange(len(column))
    return joined([column, repeated(ZERO, 1)])[sources]


# Groups of equal values.


def keys_of(column: Column) -> list[Indices]:
    """Return arrays that are all equal at two places just if the column is."""
    if isinstance(column, Ratios):
        return [column.numerators, column.denominators]
    return [Categorical.of(column.compact.values).codes[column.compact.codes]]


def grouped(keys: Sequence[Indices]) -> tuple[Indices, Mask]:
    """Return the order that sorts by some keys, and where in it each group of equals begins."""
    varied = [key for key in keys if (key != key[:1]).any()] or keys[:1]
    order = np.lexsort(varied[::-1])
    return order, reduce(operator.or_, (run_starts(key[order]) for key in varied))


def sums(column: Column, is_first: Mask) -> Column:
    """Return the sum of each run. Neighbours are added in pairs, so n terms take log n passes."""
    while not is_first.all():
        places = np.arange(len(column))
        is_left = (places - np.maximum.accumulate(places * is_first)) % 2 == 0
        (right,) = (~is_left).nonzero()
        sources = is_left.nonzero()[0]
        sources[sources.searchsorted(right - 1)] = len(column) + np.arange(len(right))
        pairs = arithmetic(column[right - 1], "+", column[right])
        column, is_first = joined([column, pairs])[sources], is_first[is_left]
    return column


def sums_by(column: Column, groups: Indices, count: int) -> Column:
    """Return the sum of the values in each of so many groups."""
    order, is_first = grouped([groups])
    return scattered(sums(column[order], is_first), groups[order[is_first]], count)


# Arithmetic.


def arithmetic(left: Column, mark: str, right: Column) -> Column:
    """Return the result of one of + - * / ^."""
    if isinstance(left, Ratios) and isinstance(right, Ratios):
        with suppress(OverflowError):
            return _in_64_bits(left, mark, right)
    return _one_by_one(lambda x, y: combined(x, mark, y), left, right)


def _in_64_bits(left: Ratios, mark: str, right: Ratios) -> Ratios:
    """Return the result, or raise `OverflowError` to leave it to long arithmetic."""
    (a, b), (c, d) = (left.numerators, left.denominators), (right.numerators, right.denominators)
    if mark == "^":
        if not len(c) or (c != c[0]).any() or (d != 1).any() or not 0 <= c[0] < _BITS:
            raise OverflowError
        if max(_greatest(a), _greatest(b)) ** int(c[0]) >> _BITS:
            raise OverflowError
        return Ratios(a ** c[0], b ** c[0])
    if mark == "/":
        if not c.all():
            raise OverflowError
        c, d = d * np.sign(c), abs(c)
    if mark in "*/":
        top = _times(a, c)
    else:
        top = _times(a, d) + _times(c, b) if mark == "+" else _times(a, d) - _times(c, b)
    bottom = _times(b, d)
    if (bottom == 1).all():
        return Ratios(top, bottom)
    common = np.gcd(top, bottom)
    return Ratios(top // common, bottom // common)


def _greatest(numbers: Integers) -> int:
    return int(abs(numbers).max(initial=0))


def _times(left: Integers, right: Integers) -> Integers:
    if _greatest(left) * _greatest(right) >> _BITS:
        raise OverflowError
    return left * right


def _one_by_one(apply: Callable[[Scalar, Scalar], Scalar], left: Column, right: Column) -> Column:
    room = allowance("bytes") // _SHARE

    def counted(x: Scalar, y: Scalar) -> Value:
        nonlocal room
        value = apply(x, y)
        room -= bytes_of(value)
        if room < 0:
            raise too_much_memory()
        return value

    return column_of(scalars(left).combine(scalars(right), counted))


def bytes_of(value: Value) -> int:
    """Return about how much memory a value takes, with the work on it."""
    if isinstance(value, RationalFunction):
        return 3000 + 50 * value.terms
    return 0 if isinstance(value, str) else int(value.height_bits()) // 4


def too_much_memory() -> ExactboardError:
    """Return the refusal of numbers that are too many and too long."""
    return past_allowance("bytes", "The exact numbers of this chain take too much memory")


def number(value: Value) -> Scalar:
    """Return a value that must not be a word."""
    if isinstance(value, str):
        raise ExactboardError(f"{quoted(value)} is a word, which can only be tested with = or !=.")
    return value


def signs(column: Column) -> Indices:
    """Return each value's sign. A formula's is that for positive symbols, or else 1."""
    if isinstance(column, Ratios):
        return np.sign(column.numerators)
    return scalars(column).array(lambda x: 1 if (own := sign(x)) is None else own, np.int8)


def is_whole(column: Column) -> Mask:
    """Return which values are whole numbers."""
    if isinstance(column, Ratios):
        return np.asarray(column.denominators == 1)
    return column.where(lambda x: isinstance(x, Ratio) and x.q == 1)


def compared(left: Column, mark: str, right: Column) -> Mask:
    """Return where one of = != < <= > >= holds."""
    if mark == "!=":
        return ~compared(left, "=", right)
    test = _ORDERS.get(mark, operator.eq)
    if isinstance(left, Ratios) and isinstance(right, Ratios):
        with suppress(OverflowError):
            first = _times(left.numerators, right.denominators)
            return np.asarray(test(first, _times(right.numerators, left.denominators)))

    def holds(x: Value, y: Value) -> bool:
        if mark == "=" and (isinstance(x, str) or isinstance(y, str)):
            if isinstance(other := y if isinstance(x, str) else x, RationalFunction):
                raise ExactboardError(f"No variable has the value {other}. Mend its spelling.")
            return isinstance(x, str) and isinstance(y, str) and x == y
        x, y = number(x), number(y)
        if symbols_in([difference := x - y]):
            raise UndecidedError.of(f"Whether {brief(x)} {mark} {brief(y)}", [difference])
        return bool(test(difference, 0))

    return exact(left).combine(exact(right), holds).where()


def applied(function: str, arguments: Sequence[Column]) -> Column:
    """Return the result of one of the grammar's `FUNCTIONS`."""
    first, count = arguments[0], len(arguments[0])
    if function in ("min", "max"):
        for other in arguments[1:]:
            is_other = compared(other, "<" if function == "min" else ">", first)
            first = joined([first, other])[np.arange(count) + count * is_other]
        return first
    if function == "sign":
        zero = repeated(ZERO, count)
        return Ratios.whole(compared(first, ">", zero) * 1 - compared(first, "<", zero))
    if function == "abs":
        return arithmetic(first, "*", applied("sign", arguments))
    if function == "mod":
        quotient = applied("floor", [arithmetic(first, "/", arguments[1])])
        return arithmetic(first, "-", arithmetic(quotient, "*", arguments[1]))
    if function in ("floor", "ceil") and isinstance(first, Ratios):
        down = 1 if function == "floor" else -1
        return Ratios.whole(down * (down * first.numerators // first.denominators))
    return _one_by_one(lambda x, y: _of_numbers(function, x, y), first, arguments[-1])


def _of_numbers(function: str, first: Scalar, last: Scalar) -> Scalar:
    if symbols_in([first, last]):
        raise UndecidedError.of(f"The {function} of {brief(first)}", [first, last])
    if function in IRRATIONAL_FUNCTIONS:
        return IRRATIONAL_FUNCTIONS[function](first)
    first, last = as_ratio(first), as_ratio(last)
    if function in ("floor", "ceil"):
        return Ratio(first.floor() if function == "floor" else first.ceil())
    if first.q != 1 or last.q != 1 or first < 0:
        raise ExactboardError(
            f"{function} is given {brief(first if first.q != 1 or first < 0 else last)}. "
            "Give it whole numbers, from 0."
        )
    return factorial(int(first)) if function == "factorial" else binomial(int(first), int(last))


def as_value(part: Hashable) -> Value:
    """Return a part of a state, which is an int or a word, as a column holds it."""
    return Ratio(part) if isinstance(part, int) else str(part)
