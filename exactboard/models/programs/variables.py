"""The variables that outlive a call: of modules, classes and closures, and default arguments.

Each is a constant that all runs share, until a run is seen to change it or anything that it holds.
The change is then undone, and the variable becomes part of the state.
"""

from __future__ import annotations

import copy
import gc
import marshal
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import Enum, EnumType
from functools import partial
from itertools import chain
from types import BuiltinMethodType, CellType, FunctionType, MethodType
from typing import Any

import numpy as np

from exactboard.models.programs.running.iterators import Endless
from exactboard.models.programs.world import World

_CONTAINERS = list, dict, set, deque
_PLAIN = {int, str, float, bool, type(None)}
# A longer tuple is shared by reference, and a shorter one is compared by value.
_SHORT_TUPLE = 12


@dataclass(eq=False)
class Variable:
    """One attribute of an `owner`. While it isn't set, its value is `missing`."""

    owner: Any
    attribute: str
    name: str
    missing: object

    def __post_init__(self) -> None:
        self.initial = self.get()
        self.holds: dict[int, Any] = {}

    def get(self) -> object:
        """Return its value."""
        if type(self.owner) is CellType:
            return next(iter(gc.get_referents(self.owner)), self.missing)
        if type(self.owner) is FunctionType and self.attribute.endswith("defaults__"):
            return getattr(self.owner, self.attribute)
        return _members(self.owner).get(self.attribute, self.missing)

    def set(self, value: object) -> None:
        """Give it a value."""
        is_dict = type(self.owner) is dict
        if value is not self.missing:
            (dict.__setitem__ if is_dict else setattr)(self.owner, self.attribute, value)
        elif self.get() is not value:
            (dict.__delitem__ if is_dict else delattr)(self.owner, self.attribute)


def _members(owner: Any) -> Any:
    return owner if type(owner) is dict else vars(owner)


class Variables:
    """All such variables of a world. Those that are `changing` belong to the state.

    Unless `may_change`, the program sets none, and none holds anything that can change.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self._owners = [world.call, *world.namespaces.values(), *world.classes, *world.functions]
        self._owners += world.members
        self._cells = {
            id(cell): (cell, name)
            for each in world.functions
            for cell, name in zip(each.__closure__ or (), each.__code__.co_freevars, strict=True)
        }
        self._all: dict[tuple[int, str], Variable] = {}
        self.changing: list[Variable] = []
        self._fixed = {id(x): x for x in (*self._owners, *(x for x, _ in self._cells.values()))}
        self._unwatched: list[Variable] = []
        for variable in self._found():
            self._gather(variable.initial, variable)
        # States refer to an object by its id even after it has stopped being shared.
        self.by_id = self._fixed | {k: x for y in self._all.values() for k, x in y.holds.items()}
        self._make_changing(self._unwatched)
        holds_objects = any(
            not isinstance(x, tuple | frozenset)
            for y in self._all.values()
            for x in y.holds.values()
            if x is not world.call["arguments"]
        )
        self.may_change = holds_objects or world.sets_variables

    def _found(self) -> Iterator[Variable]:
        """Yield the variables that weren't known yet."""
        places: list[tuple[object, str, str]] = [
            (cell, "cell_contents", name) for cell, name in self._cells.values()
        ]
        for owner in self._owners:
            prefix = (
                f"{name}."
                if (name := getattr(owner, "__name__", None) or getattr(owner, "name", None))
                else ""
            )
            # Names such as `_member_map_` are an enum's own.
            is_enum = isinstance(owner, Enum | EnumType)
            hidden = "_.*_" if is_enum else "__.*__"
            names = [x for x in _members(owner) if not re.fullmatch(f"{hidden}|_abc_impl|_eb", x)]
            names += ["__defaults__", "__kwdefaults__"] if type(owner) is FunctionType else []
            places += [(owner, name, prefix + name) for name in names]
        for owner, attribute, name in places:
            if (id(owner), attribute) not in self._all:
                variable = Variable(owner, attribute, name, self.world.runner)
                self._all[id(owner), attribute] = variable
                yield variable

    def _gather(self, value: Any, variable: Variable) -> None:
        """Note the objects that a variable holds, and whether a change to each could be seen."""
        pending = [value]
        while pending:
            kind = type(value := pending.pop())
            is_code = issubclass(kind, type | FunctionType | property | staticmethod | classmethod)
            if is_code or self.world.is_immutable(kind) or id(value) in variable.holds:
                continue
            if issubclass(kind, tuple | frozenset) and not hasattr(value, "__dict__"):
                is_shared = len(value) > _SHORT_TUPLE or self.world.runner.compares_identity
                variable.holds |= {id(value): value} if is_shared else {}
                pending += value
            elif issubclass(kind, _CONTAINERS) or self._is_instance(value):
                variable.holds[id(value)] = value
                pending += chain.from_iterable(_views(value))
            elif kind is np.ndarray and not value.dtype.hasobject:
                variable.holds[id(value)] = value
                pending.append(value.base)
            elif kind in (MethodType, BuiltinMethodType, partial):
                pending += [getattr(value, x, None) for x in ("__self__", "args", "keywords")]
            elif not (callable(value) or hasattr(kind, "__get__")) or self.world.is_own_class(kind):
                variable.holds[id(value)] = value
                self._unwatched.append(variable)
                pending += gc.get_referents(value)

    def _is_instance(self, value: object) -> bool:
        is_own = self.world.is_own_class(type(value)) or type(value).__name__ == "SimpleNamespace"
        has_slots = any(vars(x).get("__slots__") for x in type(value).__mro__)
        return (is_own and not has_slots) or isinstance(value, Endless)

    def _make_changing(self, variables: Collection[Variable]) -> None:
        """Add some variables to the state, with any others that hold the same objects."""
        self.changing += [x for x in dict.fromkeys(variables) if x not in self.changing]
        for variable in self.changing:  # It grows.
            others = (x for x in self._all.values() if x not in self.changing)
            self.changing += [x for x in others if not x.holds.keys().isdisjoint(variable.holds)]
        constants = (x for x in self._all.values() if x not in self.changing)
        held = {key: x for each in constants for key, x in each.holds.items()}
        self.world.changing.update(x.name for x in self.changing)
        self.world.shared.clear()
        self.world.shared.update(self._fixed | held)
        self._watch([x for x in held.values() if not isinstance(x, tuple | frozenset)])

    def _watch(self, objects: list[Any]) -> None:
        """Take copies of some objects, in the forms that are the quickest to compare."""
        self._copies = [(x, _restorer(x)) for x in objects]
        self._arrays = [x for x in objects if type(x) is np.ndarray]
        self._bytes = [x.tobytes() for x in self._arrays]
        self._flat = [x for x in objects if _is_flat(x)]
        self._flat_bytes = _spelled(self._flat)
        self._nested = [x for x in objects if type(x) is not np.ndarray and not _is_flat(x)]
        self._views = [_members(x).values() for x in self._owners]
        self._views += [view for x in self._nested for view in _views(x)]
        self._watched_cells = [cell for cell, _ in self._cells.values()]
        self._items = self._current_items()
        self._ids = list(map(id, self._items))
        # An item may move from the end of one list to the start of the next.
        self._lengths = list(map(len, self._views))

    def _current_items(self) -> list[object]:
        return [*chain.from_iterable(self._views), *gc.get_referents(*self._watched_cells)]

    def reset(self) -> None:
        """Give the changing variables their initial values."""
        for variable in self.changing:
            variable.set(variable.initial)

    def renew(self) -> None:
        """Give the changing variables copies of their initial values, for a game to use up."""
        if self.changing:
            values = copy.deepcopy([x.initial for x in self.changing], dict(self.world.shared))
            for variable, value in zip(self.changing, values, strict=True):
                variable.set(value)

    def are_unchanged(self) -> bool:
        """Say whether the constants are as they were, once the other variables have been reset."""
        if list(map(id, self._current_items())) != self._ids:
            return False
        if list(map(len, self._views)) != self._lengths:
            return False
        if self._arrays and [x.tobytes() for x in self._arrays] != self._bytes:
            return False
        try:
            return _spelled(self._flat) == self._flat_bytes
        except ValueError:  # Something that isn't plain has been put in one.
            return False

    def undo(self) -> list[Variable]:
        """Undo all changes, and return the constants that had been changed."""
        changed = {id(x) for x, restore in self._copies if restore()}
        for variable in self._found():
            variable.initial = variable.missing
        found = []
        for variable in self._all.values():
            if variable.get() is not variable.initial or not changed.isdisjoint(variable.holds):
                variable.set(variable.initial)
                found.append(variable)
        return found

    def promote(self) -> None:
        """Undo the changes to constants, and make those part of the state."""
        self._make_changing(self.undo())


def _views(value: Any) -> list[Collection[object]]:
    """Return live collections of all that an object holds."""
    views: list[Collection[object]] = []
    views += [vars(value), vars(value).values()] if hasattr(value, "__dict__") else []
    views += [value] if isinstance(value, (*_CONTAINERS, tuple)) else []
    return [*views, value.values()] if isinstance(value, dict) else views


def _spelled(flat: list[Any]) -> bytes:
    """Return bytes that, unlike `==`, tell 1 from True and one order of a dict from another."""
    return marshal.dumps(flat, 2)  # Later versions depend on reference counts.


def _is_flat(value: Any) -> bool:
    items = chain.from_iterable(_views(value)) if type(value) in (list, dict) else [value]
    return _PLAIN.issuperset(map(type, items)) and len(value) > 4


def _restorer(value: Any) -> Callable[[], bool]:
    """Return a function that puts an object back as it is now, and says whether it had changed."""
    if type(value) is np.ndarray:
        before = value.copy()

        def restore_array() -> bool:
            has_changed = value.tobytes() != before.tobytes()
            value[...] = before
            return bool(has_changed)

        return restore_array
    parts = [vars(value)] if hasattr(value, "__dict__") else []
    parts += [value] if isinstance(value, _CONTAINERS) else []
    saved = [list(x.items() if isinstance(x, dict) else x) for x in parts]
    items = list(chain.from_iterable(_views(value)))

    def restore() -> bool:
        if list(map(id, chain.from_iterable(_views(value)))) == list(map(id, items)):
            return False
        for part, contents in zip(parts, saved, strict=True):
            part.clear()
            if isinstance(part, dict):
                for key, each in contents:
                    part[key] = each
            else:
                (part.update if isinstance(part, set) else part.extend)(contents)
        return True

    return restore
