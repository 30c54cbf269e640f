"""Arrays of indices, and arrays of exact values that are stored as indices into a small table.

Items often come in consecutive *groups*, such as the entries of each row. As in a compressed sparse
row matrix, group i then has the items from the offset `starts[i]` up to `starts[i + 1]`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import Ratio, Scalar

Indices: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
# Python's own objects, such as unbounded integers or scalars.
Objects: TypeAlias = NDArray[np.object_]
Value = TypeVar("Value")
Other = TypeVar("Other")
Second = TypeVar("Second")
Element = TypeVar("Element", bound=np.generic)

# Past this length, numpy tells a list's objects apart in half the time that a dict takes.
_LONG_LIST = 1000


def distinct(indices: Indices) -> Indices:
    """Return the indices sorted, without repeats. It is quicker than `np.unique`."""
    ordered = np.sort(indices)
    return ordered[run_starts(ordered)]


def renumbered(codes: Indices, limit: int) -> tuple[Indices, Indices]:
    """Return the distinct codes in order, and each code's position among them. All are < limit.

    >>> renumbered(np.array([4, 1, 4]), 5)
    (array([1, 4]), array([1, 0, 1]))
    """
    if limit >= len(codes):
        used = distinct(codes)
        return used, used.searchsorted(codes)
    # Marking the codes takes a tenth of the time of sorting them.
    present = np.zeros(limit, bool)
    present[codes] = True
    (used,) = present.nonzero()
    return used, codes if len(used) == limit else (present.cumsum() - 1).take(codes)


def numbered(keys: Indices) -> tuple[Indices, Indices]:
    """Number the distinct keys as they first occur. Return each item's, and each number's first.

    >>> numbered(np.array([7, 3, 7, 5]))
    (array([0, 1, 0, 2]), array([0, 1, 3]))
    """
    known = distinct(keys)
    ranks, first = known.searchsorted(keys), np.full(len(known), len(keys))
    np.minimum.at(first, ranks, np.arange(len(keys)))
    firsts = np.sort(first)
    return firsts.searchsorted(first).take(ranks), firsts


def run_starts(keys: Indices) -> Mask:
    """Return where each run of equal keys begins."""
    starts = np.empty(len(keys), bool)
    starts[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts


def offsets(counts: Indices) -> Indices:
    """Return where groups of these sizes begin, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.intp)
    counts.cumsum(out=starts[1:])
    return starts


def sizes(starts: Indices) -> Indices:
    """Return the sizes of the groups that begin at these offsets."""
    counts: Indices = starts[1:] - starts[:-1]
    return counts


def owners(starts: Indices) -> Indices:
    """Return the group of each item, given the offsets of the groups."""
    return np.arange(len(starts) - 1, dtype=np.int32).repeat(sizes(starts))


def select_groups(starts: Indices, groups: Indices) -> tuple[Indices, Indices]:
    """Return the offsets that some groups would have on their own, and the indices of their items.

    >>> select_groups(np.array([0, 2, 3, 5]), np.array([2, 0]))
    (array([0, 2, 4]), array([3, 4, 0, 1]))
    """
    first = starts[groups]
    counts = starts[groups + 1] - first
    selected = offsets(counts)
    return selected, (first - selected[:-1]).repeat(counts) + np.arange(selected[-1])


def any_in_group(starts: Indices, items: Mask) -> Mask:
    """Return which groups have a true item."""
    found: Mask = sizes(offsets(items)[starts]) > 0
    return found


def sum_in_group(starts: Indices, terms: NDArray[Element]) -> NDArray[Element]:
    """Return each group's sum, of floats or of exact values. An empty group's is 0."""
    sums, filled = np.zeros(len(starts) - 1, terms.dtype), starts[:-1] < starts[1:]
    sums[filled] = np.add.reduceat(terms, starts[:-1][filled])
    return sums


def inverse_permutation(order: Indices) -> Indices:
    """Return the position of each index in an order."""
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    return positions


def value_key(value: object) -> Hashable:
    """Return what identifies a value in a table. Scalars' own hashes are slow, or collide."""
    if type(value) is Ratio:
        return Ratio, int(value.p), int(value.q)
    if type(value) is RationalFunction:
        return value.symbols, str(value.numerator), str(value.denominator)
    if type(value) is tuple:
        return value if {int}.issuperset(map(type, value)) else tuple(map(value_key, value))
    return type(value), value


class Categories(Generic[Value]):
    """A growing table of distinct values."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._codes: dict[Hashable, int] = {}

    def code(self, value: Value) -> int:
        """Return a value's index in the table, and add the value if it is new."""
        code = self._codes.setdefault(value_key(value), len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code


class LazyValues(Sequence[Value]):
    """A table whose values cost work, so that each is worked out only when it is first read."""

    def __init__(self, value_at: Callable[[int], Value], length: int) -> None:
        self._value_at, self._length = cache(value_at), length

    def __getitem__(self, index: Any) -> Any:
        return self._value_at(range(self._length)[index])

    def __len__(self) -> int:
        return self._length


@dataclass(frozen=True, eq=False)
class Categorical(Generic[Value]):
    """A long array of few distinct values: item i is `values[codes[i]]`.

    A million transitions have a handful of probabilities, so exact arithmetic is done on those.

    >>> list(Categorical.of("abab").map(str.upper))
    ['A', 'B', 'A', 'B']
    """

    codes: Indices
    values: Sequence[Value]

    @staticmethod
    def of(items: Iterable[Other]) -> Categorical[Other]:
        """Return the array of these items."""
        table: Categories[Other] = Categories()
        listed = list(items)
        # Long lists mostly repeat a few objects, and `id` tells those apart far sooner.
        if len(listed) > _LONG_LIST:
            if all(map(operator.is_, listed, repeat(listed[0]))):
                return Categorical.constant(listed[0], len(listed))
            numbers, firsts = numbered(np.fromiter(map(id, listed), np.uint64, len(listed)))
            found = [table.code(listed[first]) for first in firsts.tolist()]
            return Categorical(np.array(found, np.int32).take(numbers), table.values)
        objects = dict(zip(map(id, listed), listed, strict=True))
        codes = dict(zip(objects, map(table.code, objects.values()), strict=True))
        return Categorical(np.fromiter(map(codes.get, map(id, listed)), np.int32), table.values)

    @staticmethod
    def constant(value: Other, length: int) -> Categorical[Other]:
        """Return the array that repeats one value."""
        return Categorical(np.zeros(length, np.int32), [value])

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Value]:
        return map(self.values.__getitem__, self.codes.tolist())

    def __getitem__(self, where: Indices | slice) -> Categorical[Value]:
        if isinstance(where, slice) or where.dtype == bool:
            return Categorical(self.codes[where], self.values)
        if len(self.values) == 1:
            return Categorical(np.zeros(len(where), np.int32), self.values)
        return Categorical(self.codes.take(where), self.values)

    @cached_property
    def compact(self) -> Categorical[Value]:
        """The same array, with only the values that occur in it."""
        used, codes = renumbered(self.codes, len(self.values))
        return Categorical(codes, [self.values[code] for code in used.tolist()])

    def map(self, function: Callable[[Value], Other]) -> Categorical[Other]:
        """Return a function of each item. It is called once for each distinct value."""
        return Categorical(self.compact.codes, list(map(function, self.compact.values)))

    def array(self, function: Callable[[Value], object], dtype: DTypeLike) -> NDArray[Any]:
        """Return a function of each item, as a plain array."""
        mapped = self.map(function)
        return np.array(mapped.values, dtype).take(mapped.codes, axis=0)

    def where(self, test: Callable[[Value], object] = bool) -> Mask:
        """Return which items pass a test; by default, which are not zero or empty."""
        return self.array(lambda value: bool(test(value)), bool)

    def combine(
        self, other: Categorical[Second], apply: Callable[[Value, Second], Other]
    ) -> Categorical[Other]:
        """Return a function of each item and the other array's item in the same position."""
        width = len(other.values)
        pairs = self.codes.astype(np.int64) * width + other.codes
        used, codes = renumbered(pairs, len(self.values) * width)
        values = [apply(self.values[k // width], other.values[k % width]) for k in used.tolist()]
        return Categorical(codes, values)

    def concatenate(self, other: Categorical[Value]) -> Categorical[Value]:
        """Return these items followed by the other array's."""
        first, second = self.values, other.values
        codes, count = np.concatenate([self.codes, other.codes + len(first)]), len(first)
        if isinstance(first, list):
            return Categorical(codes, [*first, *second])
        joined = LazyValues(
            lambda k: first[k] if k < count else second[k - count], count + len(second)
        )
        return Categorical(codes, joined)


def sum_groups(keys: Indices, terms: Categorical[Scalar]) -> tuple[Indices, Categorical[Scalar]]:
    """Return the distinct keys in order, and the sum of the terms that have each.

    Neighbours are added in pairs, so a group of n terms takes log n passes.
    """
    order = keys.argsort(kind="stable")
    keys, terms = keys[order], terms[order]
    first = run_starts(keys)
    pending = (~first).nonzero()[0]
    if not len(pending):
        return keys, terms
    codes, values = terms.compact.codes.astype(np.int32), list(terms.compact.values)
    position, stride = pending - keys.searchsorted(keys[pending]), 1
    while len(pending):
        due = (position & stride).astype(bool)
        right = pending[due]
        left = right - stride
        table = Categorical(codes, values)
        sums = table[left].combine(table[right], operator.add)
        codes[left] = sums.codes + len(values)
        values += sums.values
        pending, position, stride = pending[~due], position[~due], 2 * stride
    return keys[first], Categorical(codes[first], values)
