"""Stand-ins for the values that a state doesn't hold: running counts, histories and messages.

Each allows the few operations whose results don't depend on what is missing. Any other operation
reads the value, which adds detail to the states and restarts the search. So no run that reaches its
end has depended on anything that its state lacks.
"""

from __future__ import annotations

import math
import numbers
import operator
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

from exactboard.models.programs.running.details import Detail
from exactboard.numbers.scalars import float_value

Amount: TypeAlias = int | Fraction
Terms: TypeAlias = tuple[tuple["Slot", Amount], ...]

_BINARY = "add sub mul truediv floordiv mod divmod pow matmul lshift rshift and or xor"
_OTHER = """lt le gt ge eq ne hash bool int float complex index round trunc floor ceil neg pos abs
    invert str repr format bytes len iter next reversed contains getitem setitem delitem call array
    reduce_ex"""
# Every way in which Python lets a program use a value.
OPERATIONS = [
    *(f"__{side}{name}__" for name in _BINARY.split() for side in ("", "r")),
    *(f"__{name}__" for name in _OTHER.split()),
]


class Unread:
    """A value that the program hasn't read. Any use of it calls `read`."""

    __slots__ = ()
    # numpy then leaves arithmetic to the reflected operators.
    __array_ufunc__ = None

    @abstractmethod
    def _read(self, *_: object, **__: object) -> NoReturn:
        """Make states hold this value, and end the run."""

    def __getattr__(self, name: str) -> Any:
        self._read()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        self._read()  # `isinstance` asks for this.

    def __deepcopy__(self, _: object) -> Any:
        self._read()


for _name in OPERATIONS:
    setattr(Unread, _name, lambda self, *_, **__: self._read())


def read(value: object) -> None:
    """Read a value, if it stands for one that the state doesn't hold."""
    if issubclass(type(value), Unread):
        value._read()  # type: ignore[attr-defined]  # noqa: SLF001


def amount_of(value: object) -> Amount | None:
    """Return a number that may be added to a count, or None for anything else."""
    kind = type(value)
    if kind is int or kind is Fraction or kind is bool:
        return +value  # type: ignore[operator, no-any-return]
    if issubclass(kind, numbers.Integral):
        # What is read of one of numpy's ints has another type, so that is no plain count.
        return Fraction(int(value))  # type: ignore[call-overload]
    if issubclass(kind, float) and abs(value) < 2**50:  # type: ignore[arg-type]
        exact = float_value(float(value))  # type: ignore[arg-type]
        return Fraction(int(exact.p), int(exact.q))
    return None


class Slot:
    """The place of a count in a state, which holds only its `remainder` by the detail's modulus."""

    __slots__ = ("count", "detail", "index", "remainder")

    def __init__(self, detail: Detail, index: int, remainder: int) -> None:
        self.detail, self.index, self.remainder = detail, index, remainder
        self.count = Count(((self, 1),), 0, is_int=not detail.is_fractional)


class Count(Unread):
    """A number that is `offset` plus a linear combination of the state's slots.

    It may be added to and scaled. It may be compared with a number or taken modulo one, where the
    state holds enough to tell the result.
    """

    __slots__ = ("is_int", "offset", "terms")
    __hash__ = Unread.__hash__

    def __init__(self, terms: Terms, offset: Amount, is_int: bool) -> None:
        self.terms, self.offset, self.is_int = terms, offset, is_int

    def _read(self, *_: object, **__: object) -> NoReturn:
        self.terms[-1][0].detail.hold_whole()

    def __deepcopy__(self, _: object) -> Count:
        return self

    def __add__(self, other: Any) -> Any:
        if type(other) is int:
            return Count(self.terms, self.offset + other, self.is_int)
        if type(other) is not Count:
            amount = self._amount(other)
            return Count(self.terms, self.offset + amount, self.is_int and type(amount) is int)
        sums = dict(self.terms)
        for slot, factor in other.terms:
            sums[slot] = sums.get(slot, 0) + factor
        if not (terms := tuple(term for term in sums.items() if term[1])):
            return self._constant(self.offset + other.offset, other.is_int)
        return Count(terms, self.offset + other.offset, self.is_int and other.is_int)

    def __mul__(self, other: object) -> Any:
        if not (factor := self._amount(other)):
            return self._constant(0, type(factor) is int)
        terms = tuple((slot, own * factor) for slot, own in self.terms)
        return Count(terms, self.offset * factor, self.is_int and type(factor) is int)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -(other if type(other) is Count else self._amount(other))

    def __rsub__(self, other: object) -> Any:
        return -self + other

    def __truediv__(self, other: object) -> Any:
        return self * (1 / Fraction(self._amount(other)))

    def __mod__(self, other: object) -> int:
        modulus = self._amount(other)
        if type(modulus) is not int or not self.is_int:
            self._read()
        for slot, factor in self.terms:
            needed = Fraction(factor, modulus).denominator
            if slot.detail.modulus % needed:
                slot.detail.hold_remainder(needed)
        return int(sum((x * slot.remainder for slot, x in self.terms), self.offset) % modulus)

    def __floordiv__(self, other: object) -> Count:
        quotient = (self - self % other) / other
        return Count(quotient.terms, quotient.offset, is_int=True)

    def __divmod__(self, other: object) -> tuple[Count, int]:
        return self // other, self % other

    def sign_beside(self, other: object) -> int:
        """Return the sign of this minus another number, which the state must show not to be 0."""
        if type(other) is float and math.isinf(other):
            return -1 if other > 0 else 1
        if not self.is_int:
            self._read()
        gap = self._amount(other)
        (slot, factor), *others = self.terms
        # The slot's value at which the two are equal.
        tie = math.floor(Fraction(gap - self.offset) / factor)
        if not others and slot.detail.up_to is not None and slot.detail.up_to >= tie:
            return 1 if factor > 0 else -1
        if others or self.offset * factor < 0:
            self._read()  # A number that falls would need one bound after another.
        return slot.detail.hold_up_to(tie)

    def __bool__(self) -> bool:
        return bool(self.sign_beside(0))

    def _amount(self, other: object) -> Amount:
        read(other)
        if (amount := amount_of(other)) is None:
            self._read()
        return amount

    def _constant(self, value: Amount, is_int: bool) -> int:
        if not (is_int and self.is_int):
            self._read()
        return int(value)


def _comparison(holds: Callable[[int, int], bool]) -> Callable[[Count, object], bool]:
    return lambda count, other: holds(count.sign_beside(other), 0)


for _name in "lt", "le", "gt", "ge", "eq", "ne":
    setattr(Count, f"__{_name}__", _comparison(getattr(operator, _name)))


class History(Unread):
    """A list or a string that has grown at its end. The state holds its `last` items.

    For a string, `found` says whether it contained each of the detail's words when the run began.
    For a list, it has the tally of each.
    """

    __slots__ = ("detail", "found", "last", "length")

    def __init__(self, detail: Detail, length: Any, last: Any, found: tuple[Any, ...]) -> None:
        self.detail, self.length, self.last, self.found = detail, length, last, found

    def _read(self, *_: object, **__: object) -> NoReturn:
        self.detail.hold_whole()

    def __bool__(self) -> bool:
        return bool(self.last or self.length)

    def __getitem__(self, key: Any) -> Any:
        first, last = (key.start, key.stop) if type(key) is slice else (key, key)
        is_backwards = type(key) is slice and key.step is not None
        if is_backwards or type(first) is not int or first >= 0 or (last is not None and last >= 0):
            self._read()
        self._require_tail(-first)
        return self.last[key]

    def _require_tail(self, items: int) -> None:
        if items > len(self.last):
            self.detail.hold_tail(items)


class ListHistory(History):
    """A history that is a list."""

    __slots__ = ()

    def append(self, item: Any) -> None:
        self.last.append(item)
        self.length += 1
        pairs = zip(self.found, tallies([item], self.detail), strict=True)
        self.found = tuple(x | y if type(x) is frozenset else x + y for x, y in pairs)

    def tally(self, word: Hashable) -> Any:
        """Return how often an item stands in it, or for `sum` and `set`, that of its items."""
        if word not in self.detail.words:
            self.detail.hold_tail(0, word)
        return self.found[self.detail.words.index(word)]

    def count(self, item: object) -> Any:
        if type(item) not in (int, str, bool):
            read(item)
            self._read()
        return self.tally(item)

    def __contains__(self, item: object) -> bool:
        words = self.detail.words
        if type(item) in (int, str) and (set in words or (len(words) > 1 and item not in words)):
            return item in self.tally(set)
        return bool(self.count(item))

    def extend(self, items: Iterable[object]) -> None:
        for item in list(items):
            self.append(item)

    def __iadd__(self, items: Iterable[object]) -> ListHistory:
        self.extend(items)
        return self


def tallies(items: list[Any], detail: Detail) -> tuple[Any, ...]:
    """Return the tallies of some items that states hold of a list."""
    if detail.words and any(issubclass(type(x), Unread) and type(x) is not Count for x in items):
        detail.hold_whole()
    if sum in detail.words and not {*map(type, items)} <= {int, bool, Count}:
        detail.hold_whole()
    if set in detail.words and not {*map(type, items)} <= {int, str}:
        detail.hold_whole()
    whole: dict[Hashable, Callable[[Any], object]] = {sum: sum, set: frozenset}
    return tuple(whole[x](items) if x in whole else items.count(x) for x in detail.words)


def distinct(items: Any) -> Any:
    """Return some items, or for a history, the distinct ones."""
    return items.tally(set) if type(items) is ListHistory else items


class StringHistory(History):
    """A history that is a string."""

    __slots__ = ()

    def __add__(self, more: object) -> StringHistory:
        if type(more) is not str:
            read(more)
            self._read()
        return StringHistory(self.detail, self.length + len(more), self.last + more, self.found)

    def endswith(self, ends: Any, *bounds: object) -> bool:
        if bounds:
            self._read()
        self._require_tail(max(map(len, ends), default=0) if type(ends) is tuple else len(ends))
        return bool(self.last.endswith(ends))

    def __contains__(self, word: str) -> bool:
        if word not in self.detail.words:
            self.detail.hold_tail(len(word), word)
        return bool(self.found[self.detail.words.index(word)] or word in self.last)


class Message(Unread):
    """Text with a count in it. Programs mostly print such text, or keep it in a log."""

    __slots__ = ("detail",)

    def __init__(self, detail: Detail) -> None:
        self.detail = detail

    def _read(self, *_: object, **__: object) -> NoReturn:
        self.detail.hold_whole()

    def __add__(self, other: object) -> Message:
        if type(other) not in (str, Message):
            self._read()
        return self

    __radd__ = __add__


def formatted(format_them: Callable[..., str], *values: Any) -> str | Message:
    """Return the text of some values, without reading any count or history among them."""
    for value in values:
        for part in value if type(value) is tuple else (value,):
            if type(part) is Count:
                return Message(part.terms[-1][0].detail)
            if issubclass(type(part), History | Message):
                return Message(part.detail)
    return format_them(*values)


def sum_of(items: Any, /, start: Any = 0) -> Any:
    """Do what `sum` does, where the sum of a history is a count."""
    return start + items.tally(sum) if type(items) is ListHistory else sum(items, start)


def length_of(value: Any) -> Any:
    """Do what `len` does, where the length of a history is a count."""
    return value.length if type(value) in (ListHistory, StringHistory) else len(value)
