"""The keys of answers: squares, their names and their groups."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral

from exactboard.errors import (
    ExactboardError,
    UnknownKeyError,
    listed,
    printable,
    quoted,
    suggestion,
)
from exactboard.results.numbers import text

WHOLE = re.compile(r"\s*[-+]?[0-9]{1,600}\s*")


@dataclass(frozen=True)
class Layout:
    """A model's squares in order. For a matrix they are its states, which `noun` says."""

    squares: Collection[Hashable]
    names: Mapping[Hashable, str] = field(default_factory=dict)
    groups: Mapping[str, tuple[Hashable, ...]] = field(default_factory=dict)
    noun: str = "square"

    @cached_property
    def _keys(self) -> dict[Hashable, tuple[Hashable, ...]]:
        keys: dict[Hashable, tuple[Hashable, ...]] = {}
        for square, name in self.names.items():
            keys[name] = (*keys.get(name, ()), square)
        for name, group in self.groups.items():
            keys[name] = group
        return keys

    @cached_property
    def _members(self) -> Mapping[Hashable, Hashable]:
        return {square: square for square in self.squares}

    def _square(self, key: object) -> Hashable | None:
        if isinstance(self.squares, range):
            # A board may be too long to list before its size has been checked.
            if not isinstance(key, Integral) or isinstance(key, bool):
                return None
            return int(key) if int(key) in self.squares else None
        return self._members.get(key)

    def squares_of(self, key: object) -> tuple[Hashable, ...]:
        """Return the squares that a square, a name or a group stands for."""
        for spelling in _spellings(key):
            try:
                square = self._square(spelling)
                return self._keys[spelling] if square is None else (square,)
            except (KeyError, TypeError):
                continue
        raise UnknownKeyError(f"There is no {self.noun} {quoted(key)}. {self._advice(key)}")

    def square_of(self, key: object) -> Hashable:
        """Return the one square that a key stands for."""
        squares = self.squares_of(key)
        if len(squares) != 1:
            raise ExactboardError(
                f"{quoted(key)} stands for {len(squares)} {self.noun}s ({listed(squares)}). "
                "Choose one of them."
            )
        return squares[0]

    def label(self, square: Hashable) -> str:
        """Return how a square is shown: its number, and its name if it has one."""
        return printable(f"{text(square)} {self.names.get(square, '')}".rstrip())

    def _advice(self, key: object) -> str:
        if isinstance(self.squares, range):
            first, last = self.squares[0], self.squares[-1]
            return suggestion(key, self._keys, f"The {self.noun}s are {first} to {last}.")
        return suggestion(key, [*self.squares, *self._keys])


def _spellings(key: object) -> Iterator[object]:
    """Yield a key, and then its other spelling: files hold 3 and "3" alike."""
    yield key
    yield int(key) if isinstance(key, str) and WHOLE.fullmatch(key) else text(key)


@dataclass(frozen=True)
class Places:
    """The nodes that each key stands for. A part, such as "in jail", is a subset of a square."""

    layout: Layout
    nodes: Mapping[Hashable, Collection[int]]
    parts: Mapping[str, Collection[int]]

    def __contains__(self, key: object) -> bool:
        try:
            self.select(key)
        except UnknownKeyError:
            return False
        return True

    def select(self, *keys: object) -> frozenset[int]:
        """Return the nodes on any of these squares, groups and parts."""
        chosen: set[int] = set()
        for key in keys:
            if isinstance(key, str) and key in self.parts:
                chosen.update(self.parts[key])
            else:
                for square in self.layout.squares_of(key):
                    chosen.update(self.nodes.get(square, ()))
        return frozenset(chosen)


class Totals(Places):
    """The totals of some dice. Any whole number is a key, even one that can't be rolled."""

    def select(self, *keys: object) -> frozenset[int]:
        return super().select(*(key for key in keys if type(key) is not int or key in self.nodes))
