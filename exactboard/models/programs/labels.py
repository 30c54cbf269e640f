"""Names for a program's states, such as "pos=3, turn%2=1", from the variables that vary."""

from __future__ import annotations

import gc
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from enum import Enum
from functools import partial
from numbers import Number
from operator import length_hint
from types import CellType, FunctionType
from typing import Any

import numpy as np
import sympy

from exactboard.errors import printable
from exactboard.models.programs.endings import Counted, Ending, Returned, Unlisted, plain
from exactboard.models.programs.machine import Machine, place_of
from exactboard.models.programs.running.cards import FaceDown, pack_of
from exactboard.models.programs.running.frames import Site
from exactboard.models.programs.running.freezing import Key
from exactboard.models.programs.running.independent import Passes
from exactboard.models.programs.running.iterators import Yielding
from exactboard.models.programs.running.uniform import Uniform
from exactboard.models.programs.running.unread import Count, History, Unread
from exactboard.models.programs.running.ways import Ways

# A variable, or a part of one, with its value as text. That is None for a running count.
Leaf = tuple[str, str | None]
_ATOMS = {int, str, bool, float, type(None)}
_LONGEST = 120


class State(str):
    """A state's name, with its `square`, and what it has `returned` if it is finished."""

    square: Any
    returned: Returned | None = None
    key: Key = None

    def __reduce__(self) -> tuple[object, ...]:
        return str, (str(self),)


class Seen(str):
    """A state as a strategy sees it: its name, with the program's variables as attributes."""

    def __new__(cls, name: str, machine: Machine, key: Key) -> Seen:
        made = super().__new__(cls, name)
        vars(made)["_look"] = partial(_variable, machine, key)
        return made

    def __getattribute__(self, name: str) -> Any:
        # A variable may be called `count` or `index`, as methods of a string are.
        if name.startswith("_"):
            return super().__getattribute__(name)
        return super().__getattribute__("_look")(name)


def _variable(machine: Machine, key: Key, name: str) -> object:
    values = {
        own: value.cell_contents if type(value) is CellType else value
        for site, saved in machine.thawer.state(key)
        for own, value in zip(site.variables, saved, strict=True)
    }
    if name not in values:
        known = ", ".join(x for x in values if x and not x.startswith("_"))
        raise AttributeError(f"the state has no variable {name}, only {known}")
    plain(values[name])  # That reads any count in it, and so makes it part of the state.
    return values[name]


class Labels:
    """The variables of some states, and the values that each takes."""

    def __init__(self, machine: Machine, keys: Sequence[Key]) -> None:
        self.machine = machine
        self._known: dict[tuple[Site, int, Key], tuple[Leaf, ...]] = {}
        self._lines: set[object] = set()
        machine.runner.ways = machine.runner.outer_ways = Ways()
        self._leaves = [() if type(key) is Ending else self._leaves_of(key) for key in keys]
        self._keys = keys
        self.values = defaultdict[str, set[str | None]](set)
        for leaves in self._known.values():
            for name, value in leaves:
                self.values[name].add(value)

    def _leaves_of(self, key: Key) -> list[tuple[Leaf, ...]]:
        places = [(x[0], k, part) for x in key for k, part in enumerate(x[1:])]
        self._lines.add(place_of(key))
        try:
            return [self._known[place] for place in places]
        except KeyError:
            seen: dict[int, object] = {}
            frames = self.machine.thawer.state(key)
            pairs = (x for site, saved in frames for x in zip(site.details, saved, strict=True))
            for place, (detail, value) in zip(places, pairs, strict=True):
                leaves = tuple(self._parts(detail.name, value, seen)) if detail.name else ()
                self._known.setdefault(place, leaves)
            return [self._known[place] for place in places]

    def _parts(self, name: str, value: Any, seen: dict[int, object]) -> Iterator[Leaf]:  # noqa: C901
        kind, world = type(value), self.machine.world
        if kind is CellType:
            for contents in gc.get_referents(value):
                yield from self._parts(name, contents, seen)
        elif kind is Count:
            yield from _of_count(name, value)
        elif issubclass(kind, History):
            yield from self._parts(f"len({name})", value.length, seen)
            for word, found in zip(value.detail.words, value.found, strict=True):
                own = (
                    f"{name}.count({word!r})" if type(found) is not bool else f"{word!r} in {name}"
                )
                yield from self._parts(
                    f"{word.__name__}({name})" if word in (sum, set) else own, found, seen
                )
            yield from [(f"{name}[-{len(value.last)}:]", _text(value.last))] if value.last else []
        elif issubclass(kind, Unread | Uniform) or world.is_immutable(kind):
            yield from [(name, _text(value))] if value is not self.machine.runner else []
        elif seen.setdefault(id(value), seen) is not seen or id(value) in world.shared:
            return
        elif kind is FunctionType:
            seen[id(value)] = value
            for own, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                yield from self._parts(own, cell, seen)
        elif (parts := _named_parts(name, value)) is None:
            seen[id(value)] = value
            yield name, _text(value)
        else:
            seen[id(value)] = value
            for own, part in parts:
                yield from self._parts(own, part, seen)

    @property
    def varying(self) -> dict[str, int]:
        """How many values each variable of the state takes, the most first."""
        counts = Counter({name: len(x - {None}) for name, x in self.values.items()})
        return {name: count for name, count in counts.most_common() if count > 1}

    @property
    def counts(self) -> list[str]:
        """The whole numbers that are no part of the state."""
        return [name for name, values in self.values.items() if None in values and "__" not in name]

    def texts(self) -> Iterator[str]:
        """Yield each state's name, which may not yet be its own."""
        varying, has_lines = self.varying, len(self._lines) > 1
        written = {
            leaves: [f"{name}={value}" for name, value in leaves if value and name in varying]
            for leaves in self._known.values()
        }
        for key, own in zip(self._keys, self._leaves, strict=True):
            if type(key) is Ending:
                yield "end" if type(key.value) is Counted else f"returns {_text(key.value)}"
                continue
            text = ", ".join(dict.fromkeys([each for leaves in own for each in written[leaves]]))
            if has_lines or not text:
                place = place_of(key)
                text = f"line {place.line if place else 0}{': ' if text else ''}{text}"
            yield text


def _of_count(name: str, count: Count) -> Iterator[Leaf]:
    ((slot, _),) = count.terms
    yield name, None
    if slot.detail.modulus > 1:
        yield f"{name}%{slot.detail.modulus}", str(slot.remainder)
    if slot.detail.up_to is not None:
        yield name, f"{slot.detail.up_to + 1}+"


def _named_parts(name: str, value: Any) -> list[tuple[str, object]] | None:
    """Return the parts of an object, or of a container of objects, and None for anything else."""
    if type(value) is Yielding:
        return [*zip(value.frame[0].variables, value.frame[1], strict=True)] if value.frame else []
    if isinstance(value, dict):
        if {*map(type, value)} <= {str} and len(value) <= 12:
            return [(f"{name}[{key!r}]", each) for key, each in value.items()]
    elif isinstance(value, list | tuple):
        if not {*map(type, value)} <= {*_ATOMS, FaceDown, tuple} and len(value) <= 12:
            return [(f"{name}[{place}]", each) for place, each in enumerate(value)]
    elif hasattr(value, "__dict__") and type(value) is not Passes:
        return [(f"{name}.{own}", each) for own, each in vars(value).items()]
    return None


def _text(value: Any) -> str:  # noqa: C901
    """Return a value as text, without reading what is unread or running the user's code."""
    kind = type(value)
    if kind is FaceDown:
        return "?"
    if kind is Uniform:
        return f"from {value.interval.low} to {value.interval.high}"
    if issubclass(kind, Unread):
        return "…"
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist())
    if isinstance(value, Mapping):
        return _cut("{" + ", ".join(f"{_text(k)}: {_text(x)}" for k, x in value.items()) + "}")
    if isinstance(value, list | tuple | set | frozenset | deque):
        texts, marks = [*map(_text, value)], "[]" if isinstance(value, list | deque) else "()"
        if isinstance(value, set | frozenset):
            texts, marks = sorted(texts, key=lambda x: (len(x), x)), "{}"
        if cards := [x for x in value if type(x) is FaceDown]:
            left = Counter(map(_text, pack_of(cards[0]).left))
            texts = [x for x in texts if x != "?"] + [f"{n}×{x}" for x, n in left.items()]
        return _cut(marks[0] + ", ".join(texts) + marks[1])
    if hasattr(value, "__next__"):
        return f"{length_hint(value)} to go"
    if isinstance(value, Enum):
        return value.name
    is_plain = kind in _ATOMS or isinstance(value, Number | sympy.Expr | Counted | Unlisted | range)
    return _cut(printable(repr(value))) if is_plain else kind.__name__


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def label_of(option: object, index: int) -> Hashable:
    """Return an option's label: itself if it is plain, and otherwise its name or its place."""
    if isinstance(option, int | str | float | tuple) or hasattr(option, "_value_"):
        return plain(option)  # type: ignore[no-any-return]
    return f"{getattr(option, '__name__', None) or getattr(option, 'name', 'option')} {index}"
