"""From a state's key to fresh values, which a run may change. `freezing.py` describes the keys."""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from itertools import islice
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np

from exactboard.models.programs.running.cards import Pack
from exactboard.models.programs.running.frames import Frame
from exactboard.models.programs.running.iterators import Yielding
from exactboard.models.programs.running.runner import Runner
from exactboard.models.programs.running.uniform import Interval, Uniform
from exactboard.models.programs.running.unread import ListHistory, Message, Slot, StringHistory

Key = Any


class Thawer:
    """Makes values from keys. Objects get their numbers in the order that they did when frozen."""

    def __init__(self, runner: Runner, shared: Mapping[int, object]) -> None:
        self.runner, self._shared = runner, shared
        self._met: builtins.list[Any] = []

    def state(self, key: Key) -> builtins.list[Frame]:
        """Return a state's global variables, as a frame, and then its paused calls."""
        self._met = []
        return [(frame[0], self._all(frame, 1)) for frame in key]

    def _all(self, keys: Sequence[Key], first: int = 0) -> builtins.list[Any]:
        return [
            x[0](self, x) if type(x) is tuple else x.count if type(x) is Slot else x
            for x in keys[first:]
        ]

    def _one(self, key: Key) -> Any:
        return self._all((key,))[0]

    def _numbered(self, value: Any) -> Any:
        self._met.append(value)
        return value

    def _reserved(self) -> int:
        """Return the number of an object that can be made only after its parts."""
        self._met.append(None)
        return len(self._met) - 1

    def _placed(self, number: int, value: Any) -> Any:
        self._met[number] = value
        return value

    def itself(self, key: Key) -> object:
        return key[1]

    def same(self, key: Key) -> object:
        return key[1][0]

    def shared(self, key: Key) -> object:
        return self._shared[key[1]]

    def again(self, key: Key) -> object:
        return self._met[key[1]]

    def message(self, key: Key) -> object:
        return Message(key[1])

    def interval(self, key: Key) -> object:
        return self._numbered(Interval(self.runner, *key[1:]))

    def uniform(self, key: Key) -> object:
        return Uniform(self._one(key[1]), *key[2:])

    def list(self, key: Key) -> object:
        made = self._numbered([])
        made += self._all(key, 1)
        return made

    def list_history(self, key: Key) -> object:
        made = self._numbered(ListHistory(key[1], 0, [], ()))
        made.length, made.found = self._one(key[2]), builtins.tuple(self._all(key[3]))
        made.last = self._all(key, 4)
        return made

    def string_history(self, key: Key) -> object:
        return StringHistory(key[1], self._one(key[2]), key[3], key[4:])

    def tuple(self, key: Key) -> object:
        return tuple.__new__(key[1], self._all(key, 2))

    def numbered(self, key: Key) -> object:
        return self._placed(self._reserved(), self._one(key[1]))

    def array(self, key: Key) -> object:
        made = self._numbered(np.empty(key[2], key[1], key[3]))
        made.flat[:] = self._all(key, 4)
        return made

    def view(self, key: Key) -> object:
        number, base = self._reserved(), self._one(key[3])
        return self._placed(number, np.ndarray(key[1], key[2], base, key[4], key[5]))

    def dict(self, key: Key) -> object:
        made = self._numbered(key[1]())
        if key[2] is not None:
            made.default_factory = self._one(key[2])
        for name, value in zip(self._all(key[3]), self._all(key, 4), strict=True):
            made[name] = value
        return made

    def set(self, key: Key) -> object:
        return self._placed(self._reserved(), key[1](self._all(key, 2)))

    def dict_part(self, key: Key) -> object:
        number, done = self._reserved(), key[3]
        made = getattr(self._one(key[1]), key[2])()
        if done is not None:
            next(islice(made := iter(made), done, done), None)
        return self._placed(number, made)

    def pack(self, key: Key) -> object:
        return self._placed(self._reserved(), Pack(self.runner, self._all(key, 2), key[1]))

    def card(self, key: Key) -> object:
        return self._placed(self._reserved(), self._one(key[1]).deal())

    def cell(self, key: Key) -> object:
        made = self._numbered(CellType())
        if len(key) > 1:
            made.cell_contents = self._one(key[1])
        return made

    def function(self, key: Key) -> object:
        # A function may be in its own cell, so cells are filled after it is made.
        number, cells = self._reserved(), self._all(key[2])
        made = self._placed(
            number, FunctionType(key[1][0], key[1][1], closure=tuple(cells) or None)
        )
        for place, contents in key[4:]:
            cells[place].cell_contents = self._one(contents)
        if key[3]:
            made.__defaults__, made.__kwdefaults__, made.__dict__ = self._all(key[3])
        return made

    def method(self, key: Key) -> object:
        return MethodType(*self._all(key, 1))

    def generator(self, key: Key) -> object:
        made = self._numbered(Yielding(self.runner, None))
        made.frame = key[1] and (key[1][0], self._all(key[1], 1))
        return made

    def instance(self, key: Key) -> object:
        made = self._numbered(object.__new__(key[1]))
        vars(made).update(zip(key[2], self._all(key, 3), strict=True))
        return made

    def other(self, key: Key) -> object:
        number = self._reserved()
        make, *given = self._all(key[1])
        made = self._placed(number, make(*given))
        values = self._all(key, 4)
        for name, value in zip(key[3], values, strict=False):
            object.__setattr__(made, name, value)
        if not key[3] and values and values[0] is not None:
            made.__setstate__(values[0])
        items, pairs = self._all(key[2])
        for item in items:
            made.append(item)
        for name, value in pairs:
            made[name] = value
        return made

    def iterator(self, key: Key) -> object:
        made = self._placed(self._reserved(), iter(self._one(key[1])))
        if key[2]:
            made.__setstate__(key[2])
        return made


def offset_in_base(array: Any) -> int | None:
    """Return where an array begins within another whose memory it shares, if it does share any."""
    base = array.base
    if not isinstance(base, np.ndarray) or not base.flags.forc or base.dtype.hasobject:
        return None
    return int(array.__array_interface__["data"][0] - base.__array_interface__["data"][0])
