"""How much of each variable a state holds.

At first a state holds nothing of a whole number, or of a list: it has a `Slot` in place of the
number, or of the list's length. A run that reads more than the state holds adds that detail, and
the search begins again. So a count that is only added to and returned never makes states differ.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NoReturn

from exactboard.models.programs.running.signals import Restart

# Each refinement costs a search, so a variable that keeps needing more is held whole.
_MOST_REFINEMENTS, _MOST_MODULUS = 5, 10_000


class Order(IntEnum):
    """How a program depends on the order of a value's items."""

    POPPED = 0  # It pops them, and a set remembers where it last did.
    READ = 1  # It takes them one after the other.
    UNKNOWN = 2
    KEYED = 3  # It looks them up, so a dict's order doesn't matter, though a list's does.
    BLIND = 4


@dataclass(eq=False)
class Details:
    """The details of all of a program's variables. `version` counts their changes."""

    version: int = 0
    by_key: dict[Hashable, Detail] = field(default_factory=dict)

    def of(self, key: Hashable, name: str, order: Order = Order.UNKNOWN) -> Detail:
        """Return the detail of a variable or an attribute."""
        if key not in self.by_key:
            self.by_key[key] = Detail(self, name, order)
        return self.by_key[key]

    @contextmanager
    def for_a_while(self) -> Iterator[None]:
        """Take back the details that a block adds."""
        known = [each for detail in self.by_key.values() for each in detail.with_parts()]
        before = [{**vars(each), "slots": {}} for each in known]
        try:
            yield
        finally:
            for each, fields in zip(known, before, strict=True):
                vars(each).update(fields)
            self.version += 1

    def restart(self) -> NoReturn:
        """Begin the search again, as something has changed."""
        self.version += 1
        raise Restart


@dataclass(eq=False)
class Detail:
    """What states hold of one variable, or of one part of it.

    Attributes:
        order: How the program depends on the order of its items.
        is_whole: Whether states hold the value itself. The rest say what they hold otherwise.
        modulus: They hold a number's remainder by this.
        up_to: They hold a number itself up to this, and otherwise just that it is greater.
        is_fractional: Whether a count may be other than an int.
        tail: They hold so many of the last items of a list or a string.
        words: They hold whether a string contains each of these, or how often a list does. For a
            list, `sum` and `set` stand for those of its items.
    """

    details: Details
    name: str
    order: Order = Order.UNKNOWN
    is_whole: bool = False
    modulus: int = 1
    up_to: int | None = None
    is_fractional: bool = False
    tail: int = 0
    words: tuple[Hashable, ...] = ()
    refinements: int = 0
    parts: dict[Hashable, Detail] = field(default_factory=dict)
    slots: dict[tuple[int, int], object] = field(default_factory=dict)

    def part(self, key: Hashable) -> Detail:
        """Return the detail of an item by its key, of all items by `...`, or of a tally.

        A tally is `len`, `sum`, `set`, or a frozenset of the item that is counted.
        """
        if (part := self.parts.get(key)) is None:
            name = f"{self.name}[{'...' if key is ... else repr(key)}]"
            if key is len or key is sum or key is set:
                name = f"{key.__name__}({self.name})"
            elif isinstance(key, frozenset):
                name = f"{self.name}.count({next(iter(key))!r})"
            part = self.parts[key] = Detail(self.details, name)
        return part

    def with_parts(self) -> Iterator[Detail]:
        """Yield this detail and all those within it."""
        yield self
        for part in self.parts.values():
            yield from part.with_parts()

    def hold_whole(self) -> NoReturn:
        """Make states hold the value itself."""
        self.is_whole = True
        self.details.restart()

    def hold_remainder(self, modulus: int) -> NoReturn:
        """Make states hold the remainder by a modulus too."""
        self.modulus = math.lcm(self.modulus, modulus)
        self._refined(self.modulus > _MOST_MODULUS or self.is_fractional)

    def hold_up_to(self, bound: int) -> NoReturn:
        """Make states hold the number itself up to a bound."""
        self.up_to = bound
        self._refined(self.is_fractional)

    def hold_tail(self, items: int, word: Hashable = None) -> NoReturn:
        """Make states hold some last items, and one more of the `words`."""
        self.tail = max(self.tail, items)
        self.words += () if word is None else (word,)
        self._refined(is_hopeless=False)

    def allow_fractions(self) -> NoReturn:
        """Let the count be other than an int. Then nothing of it may be read."""
        self.is_fractional = True
        self._refined(self.modulus > 1 or self.up_to is not None)

    def _refined(self, is_hopeless: bool) -> NoReturn:
        self.refinements += 1
        self.is_whole |= is_hopeless or self.refinements > _MOST_REFINEMENTS
        self.slots.clear()
        self.details.restart()
