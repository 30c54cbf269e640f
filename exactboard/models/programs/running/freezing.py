"""States as hashable keys, and back.

An int, a string and None are their own keys, and a count is its `Slot`. Any other key is a tuple
that begins with the method of `Thawer` that makes the value again. An object that is met twice is
referred to by its number, so aliasing is kept. No program can tell apart states of one key.
"""

from __future__ import annotations

import gc
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from enum import Enum
from fractions import Fraction
from itertools import islice, repeat
from operator import is_, length_hint
from types import CellType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from exactboard.models.programs.running.cards import FaceDown, Pack, pack_of
from exactboard.models.programs.running.details import Detail, Order
from exactboard.models.programs.running.frames import Frame
from exactboard.models.programs.running.independent import Passes, are_plain
from exactboard.models.programs.running.iterators import Endless, Yielding
from exactboard.models.programs.running.runner import ARBITRARY_ORDER, SET_PLACES, Runner
from exactboard.models.programs.running.signals import Place, Refusal
from exactboard.models.programs.running.thawing import Thawer, offset_in_base
from exactboard.models.programs.running.uniform import Uniform, WideRoll
from exactboard.models.programs.running.unread import (
    Amount,
    Count,
    History,
    ListHistory,
    Message,
    Slot,
    StringHistory,
    Terms,
    amount_of,
    tallies,
)

if TYPE_CHECKING:
    from exactboard.models.programs.reading.rewriting import Names
    from exactboard.models.programs.world import World

Key: TypeAlias = Any
# What a run makes of the counts: for each slot of the next state, its terms and its offset.
Effect: TypeAlias = tuple[tuple[Terms, Amount], ...]

_OWN_KEYS = {int, str, type(None)}
_NUMBERS = int, float, Fraction, np.int64, np.float64
# A string is held whole up to this length, as most aren't histories.
_SHORT_STRING = 5
# A tuple or a dict with more items has one detail for them all.
_FEW_PARTS = 12
_DICT_PARTS = {
    kind(getattr({}, part)()).__class__: part
    for part in ("keys", "values", "items")
    for kind in (iter, lambda view: view)
}


class _OrderMatters(Exception):  # noqa: N818
    """An object that was sorted or trimmed has turned out to be held elsewhere too."""


class Freezer:
    """Makes keys. With `holds_all`, they have every number and every list, as a start must.

    Attributes:
        keeps_nonzero: Whether only the counts that are 0 become slots.
        size: About how many microseconds the last state took to freeze and will take to thaw.
        has_uniform: Whether it holds a uniform number.
        pack: The key of its last pack of face-down cards, if it has any.
    """

    def __init__(self, runner: Runner, world: World, names: Names, *, holds_all: bool) -> None:
        self.runner, self.world, self.names, self.holds_all = runner, world, names, holds_all
        self.keeps_nonzero = False
        self.pack: Key = None
        # Each object's number. The object is kept alive, so that its id stays its own.
        self._met: dict[int, tuple[int, object]] = {}
        self._altered: dict[int, Order] = {}
        self._in_order: set[int] = set()
        self._effect: list[tuple[Terms, Amount]] = []
        self._methods: dict[type, Callable[[Any, Detail], Key]] = {
            **dict.fromkeys(_NUMBERS, self._number),
            **dict.fromkeys([ListHistory, StringHistory], self._history),
            **dict.fromkeys([dict, Counter, defaultdict, OrderedDict], self._dict),
            **dict.fromkeys([set, frozenset], self._set),
            **dict.fromkeys(_DICT_PARTS, self._dict_part),
            Count: self._count,
            str: self._string,
            list: self._list,
            tuple: self._tuple,
            CellType: self._cell,
            FunctionType: self._function,
            np.ndarray: self._array,
            FaceDown: self._card,
            Uniform: self._uniform,
            Yielding: self._generator,
            type(None): lambda *_: None,
            WideRoll: lambda roll, detail: self._number(int(roll), detail),
            Message: lambda message, _: (Thawer.message, message.detail),
            MethodType: self._method,
        }

    def state(self, frames: Sequence[Frame]) -> tuple[Key, Effect]:
        """Return the key of a state, and the effect on its counts."""
        self._in_order.clear()
        while True:
            self._met.clear()
            self._altered.clear()
            self._effect.clear()
            self.size, self.has_uniform, self.pack = 0, False, None
            try:
                return tuple(map(self._frame, frames)), tuple(self._effect)
            except _OrderMatters:
                pass

    def _frame(self, frame: Frame) -> Key:
        site, values = frame
        return (site, *self._parts(values, site.details)) if values else (site,)

    def _parts(self, values: Iterable[object], details: Iterable[Detail]) -> list[Key]:
        keys: list[Key] = []
        # This is most of the cost of a state, so the usual cases make no call of ours.
        for value, detail in zip(values, details):  # noqa: B905
            if (kind := type(value)) is int and detail.is_whole:
                keys.append(value)
            elif method := self._methods.get(kind):
                keys.append(method(value, detail))
            else:
                keys.append(self.frozen(value, detail))
        self.size += len(keys)
        return keys

    def frozen(self, value: Any, detail: Detail) -> Key:
        """Return the key of one value."""
        if (method := self._methods.get(kind := type(value))) is None:
            method = self._methods[kind] = self._method_for(kind)
        return method(value, detail)

    def _method_for(self, kind: type) -> Callable[[Any, Detail], Key]:
        by_value = bool, bytes, complex, range, np.generic, Enum, Passes, Place
        if kind.__name__ == "Unknown" and self.world.is_immutable(kind):
            return lambda value, _: (Thawer.same, _Same(value))  # It can't be hashed.
        if issubclass(kind, by_value) or self.world.is_immutable(kind):
            return lambda value, _: (Thawer.itself, value, kind)
        if issubclass(kind, tuple) and not kind.__dictoffset__:
            return self._tuple
        is_plain = all(x is object or self.world.is_own_class(x) for x in kind.__mro__)
        has_slots = any(vars(x).get("__slots__") for x in kind.__mro__)
        if (is_plain and kind.__dictoffset__ and not has_slots) or issubclass(kind, Endless):
            return self._instance
        return self._other

    def _known(self, value: object, order: Order = Order.POPPED) -> Key | None:
        """Return the key of an object that needs no copy, or else give it a number."""
        if (key := id(value)) in self.world.shared:
            return Thawer.shared, key
        if key not in self._met:
            self._met[key] = len(self._met), value
            return None
        if self._altered.get(key, Order.POPPED) > order:
            self._in_order.add(key)
            raise _OrderMatters
        return Thawer.again, self._met[key][0]

    def _may_alter(self, value: object, order: Order, needed: Order) -> bool:
        """Say whether an object may be sorted, and note that all its holders must allow that."""
        if order < needed or id(value) in self._in_order:
            return False
        self._altered[id(value)] = needed
        return True

    # Numbers.

    def _number(self, value: Any, detail: Detail) -> Key:
        if type(value) is int and detail.up_to is not None and value <= detail.up_to:
            return value
        is_kept = detail.is_whole or self.holds_all or (self.keeps_nonzero and value)
        if not is_kept and (amount := amount_of(value)) is not None:
            if type(amount) is not int and not detail.is_fractional:
                detail.allow_fractions()
            if detail.up_to is None or amount > detail.up_to:
                return self._slot(detail, int(amount % detail.modulus), (), amount)
        # A float that is 0 has a sign.
        return (
            value
            if type(value) is int
            else (Thawer.itself, value, type(value), value or repr(value))
        )

    def _count(self, count: Count, detail: Detail) -> Key:
        if detail.is_whole or (detail.up_to is not None and count.sign_beside(detail.up_to) < 0):
            self.runner.itself(count)
        if not (count.is_int or detail.is_fractional):
            detail.allow_fractions()
        remainder = count % detail.modulus if detail.modulus > 1 else 0
        return self._slot(detail, remainder, count.terms, count.offset)

    def _slot(self, detail: Detail, remainder: int, terms: Terms, offset: Amount) -> Key:
        if (slot := detail.slots.get(key := (len(self._effect), remainder))) is None:
            slot = detail.slots[key] = Slot(detail, *key)
        self._effect.append((terms, offset))
        return slot

    def _uniform(self, number: Uniform, _: Detail) -> Key:
        self.has_uniform, own = True, number.interval
        interval = self._known(own) or (Thawer.interval, own.low, own.high)
        return Thawer.uniform, interval, number.shift, number.scale

    # Sequences.

    def _string(self, text: str, detail: Detail) -> Key:
        self.size += len(text) // 50
        if detail.is_whole or self.holds_all or len(text) <= max(detail.tail, _SHORT_STRING):
            return text
        found = tuple(str(word) in text for word in detail.words)
        return self._tail(StringHistory(detail, len(text), text, found), detail)

    def _list(self, items: list[object], detail: Detail) -> Key:
        if known := self._known(items, detail.order):
            return known
        if not (detail.is_whole or self.holds_all or len(items) < detail.tail):
            return self._tail(
                ListHistory(detail, len(items), items, tallies(items, detail)), detail
            )
        return Thawer.list, *self._items(self._sorted(items, detail), detail.part(...))

    def _history(self, history: History, detail: Detail) -> Key:
        if type(history) is ListHistory and (known := self._known(history)):
            return known
        if detail.is_whole:
            self.runner.itself(history)
        if detail.tail:
            history[-detail.tail :]
        return self._tail(history, detail)

    def _tail(self, history: Any, detail: Detail) -> Key:
        last = history.last[len(history.last) - detail.tail :]
        length = self.frozen(history.length, detail.part(len))
        if type(history) is ListHistory:
            keys = (word if word in (sum, set) else frozenset([word]) for word in detail.words)
            found = self._parts(map(history.tally, detail.words), map(detail.part, keys))
            return (
                Thawer.list_history,
                detail,
                length,
                tuple(found),
                *self._items(last, detail.part(...)),
            )
        return Thawer.string_history, detail, length, last, *(x in history for x in detail.words)

    def _sorted(self, items: Any, detail: Detail) -> Any:
        if detail.order is Order.BLIND and (ordered := _in_order(items)) is not None:
            return ordered if self._may_alter(items, detail.order, Order.BLIND) else items
        return items

    def _items(self, items: Collection[object], detail: Detail) -> Sequence[Key]:
        self.size += 2 + len(items) // 4
        if (detail.is_whole or self.holds_all) and _OWN_KEYS.issuperset(map(type, items)):
            return items  # type: ignore[return-value]
        return self._parts(items, repeat(detail))

    def _tuple(self, items: tuple[object, ...], detail: Detail) -> Key:
        if id(items) in self.world.shared:
            return Thawer.shared, id(items)
        if self.runner.compares_identity:
            return self._known(items) or (Thawer.numbered, self._items_of_tuple(items, detail))
        return self._items_of_tuple(items, detail)

    def _items_of_tuple(self, items: tuple[object, ...], detail: Detail) -> Key:
        if (
            detail.order is Order.BLIND
            and type(items) is tuple
            and not self.runner.compares_identity
        ):
            items = _in_order(items) or items  # type: ignore[assignment]
            return Thawer.tuple, tuple, *self._items(items, detail.part(...))
        if len(items) > _FEW_PARTS:
            return Thawer.tuple, type(items), *self._items(items, detail.part(...))
        self.size += 2
        return Thawer.tuple, type(items), *self._parts(items, map(detail.part, range(len(items))))

    def _array(self, array: Any, detail: Detail) -> Key:
        if known := self._known(array, detail.order):
            return known
        self.size += 10 + array.size // 10
        if (offset := offset_in_base(array)) is not None:
            base = self._array(array.base, self.runner.whole)
            return Thawer.view, array.shape, array.dtype, base, offset, array.strides
        is_row = array.ndim == 1 and array.dtype.kind in "iub"
        if is_row and self._may_alter(array, detail.order, Order.BLIND):
            array = np.sort(array)
        items = self._items(array.ravel().tolist(), self.runner.whole)
        return Thawer.array, array.dtype, array.shape, "F" if array.flags.fnc else "C", *items

    # Other containers.

    def _dict(self, table: dict[Any, Any], detail: Detail) -> Key:
        if known := self._known(table, detail.order):
            return known
        keys: Any = table
        if detail.order >= Order.KEYED and (ordered := _in_order(table)) is not None:
            keys = ordered if self._may_alter(table, detail.order, Order.KEYED) else table
        values = list(map(table.__getitem__, keys))
        factory = self.frozen(getattr(table, "default_factory", None), detail)
        names = tuple(self._items(list(keys), self.runner.whole))
        if len(table) <= _FEW_PARTS and {*map(type, names)} <= {str}:
            frozen: Sequence[Key] = self._parts(values, map(detail.part, names))
        else:
            frozen = self._items(values, detail.part(...))
        return Thawer.dict, type(table), factory, names, *frozen

    def _set(self, items: set[Hashable], detail: Detail) -> Key:
        if known := self._known(items):
            return known
        is_popped = detail.order is Order.POPPED and len(items) > 1 and int in map(type, items)
        if is_popped or (detail.order <= Order.READ and not all(map(_has_own_place, items))):
            raise Refusal(f"{detail.name}: {ARBITRARY_ORDER}")
        ordered = _in_order(items)
        return Thawer.set, type(items), *self._items(ordered or items, self.runner.whole)

    def _dict_part(self, part: Any, _: Detail) -> Key:
        """Return the key of a dict's view, or of an iterator over one, which sees later changes."""
        if known := self._known(part):
            return known
        table = next((x for x in gc.get_referents(part) if isinstance(x, dict)), {})
        done = len(table) - length_hint(part) if hasattr(part, "__next__") else None
        detail = self.runner.details.of("iterated", "a dict in a loop")
        return Thawer.dict_part, self.frozen(table, detail), _DICT_PARTS[type(part)], done

    def _card(self, card: FaceDown, _: Detail) -> Key:
        if known := self._known(card):
            return known
        pack: Pack = pack_of(card)
        if not (key := self._known(pack)):
            left = pack.left
            items = self._items(_in_order(left) or left, self.runner.whole)
            key = self.pack = Thawer.pack, pack.place, *items
        return Thawer.card, key

    # Functions and objects.

    def _cell(self, cell: CellType, detail: Detail) -> Key:
        contents = gc.get_referents(cell)
        return self._known(cell) or (Thawer.cell, *self._parts(contents, [detail]))

    def _function(self, function: FunctionType, _: Detail) -> Key:
        if not self.world.is_own_function(function):
            return Thawer.itself, function
        if known := self._known(function):
            return known
        code, closure, self.size = function.__code__, function.__closure__ or (), self.size + 4
        cells = tuple([self._known(cell) or (Thawer.cell,) for cell in closure])
        contents = [
            (place, self.frozen(cell.cell_contents, self.names.of_variable(code, name)))
            for place, (cell, name) in enumerate(zip(closure, code.co_freevars, strict=True))
            if len(cells[place]) == 1 and gc.get_referents(cell)
        ]
        extras = function.__defaults__, function.__kwdefaults__, vars(function)
        frozen = tuple(self._parts(extras, repeat(self.runner.whole))) if any(extras) else ()
        return Thawer.function, _Same(code, function.__globals__), cells, frozen, *contents

    def _method(self, method: MethodType, detail: Detail) -> Key:
        return Thawer.method, *self._parts((method.__func__, method.__self__), repeat(detail))

    def _generator(self, generator: Yielding, _: Detail) -> Key:
        frame = generator.frame
        return self._known(generator) or (Thawer.generator, frame and self._frame(frame))

    def _instance(self, value: Any, _: Detail) -> Key:
        return self._known(value) or (
            Thawer.instance,
            type(value),
            *self._fields(value, vars(value)),
        )

    def _fields(self, owner: object, fields: dict[str, object]) -> list[Key]:
        self.size += 2
        details = self.names.of_fields(type(owner), names := tuple(fields))
        return [names, *self._parts(fields.values(), details)]

    def _other(self, value: Any, detail: Detail) -> Key:
        """Return the key of any object that pickle's protocol takes apart."""
        if known := self._known(value):
            return known
        if isinstance(value, type):
            self.world.require_library_class(value)
            del self._met[id(value)]
            return Thawer.itself, value
        try:
            parts: Any = value.__reduce_ex__(4)
        except TypeError:
            raise Refusal(
                f"{detail.name or 'What this goes through'} is a {type(value).__name__}, which a "
                "state can't hold. Use a loop, a list, or a function whose yields are statements."
            ) from None
        if isinstance(parts, str):
            del self._met[id(value)]
            return Thawer.itself, value
        make, given = parts[:2]
        state, items, pairs = (*parts[2:], None, None, None)[:3]
        if make is iter and len(given) == 1:
            return self._iterator(given[0], state or 0, detail)
        whole, self.size = self.runner.whole, self.size + 6
        making = tuple(self._parts([make, *given], repeat(whole)))
        if hasattr(value, "__setstate__") or state is None:
            fields: list[Key] = [(), self.frozen(state, whole)]
        else:
            own, slots = state if type(state) is tuple else (state, None)
            fields = self._fields(value, {**(own or {}), **(slots or {})})
        contents = self._parts([list(items or ()), list(pairs or ())], repeat(whole))
        return Thawer.other, making, tuple(contents), *fields

    def _iterator(self, items: Any, done: int, detail: Detail) -> Key:
        """Return the key of a sequence's iterator, without the items that nothing can see again."""
        is_held = id(items) in self._met or id(items) in self.world.shared
        if type(items) is not list:
            items, done = items[done:], 0
        elif not is_held and self._may_alter(items, Order.BLIND, Order.BLIND):
            self._altered[id(items)] = Order.BLIND + 1  # type: ignore[assignment]
            self._known(items)
            rest = self._items(list(islice(items, done, None)), detail.part(...))
            return Thawer.iterator, (Thawer.list, *rest), 0
        detail.is_whole = True
        return Thawer.iterator, self.frozen(items, detail), done


class _Same(tuple[Any, ...]):
    """Some objects, which equal only those very objects."""

    def __new__(cls, *objects: object) -> _Same:
        return super().__new__(cls, objects)

    def __hash__(self) -> int:
        return id(self[0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and all(map(is_, self, other))


def _in_order(items: Any) -> list[Any] | None:
    """Return some items sorted, if they are plain."""
    kinds = set(map(type, items))
    if len(kinds) == 1 and kinds <= {int, str}:
        return sorted(items)
    return sorted(items, key=repr) if are_plain(items) else None


def _has_own_place(item: object) -> bool:
    """Say whether an item's place in a set is arbitrary, or the same however it was built."""
    return not isinstance(item, int | tuple) or item in range(SET_PLACES)
