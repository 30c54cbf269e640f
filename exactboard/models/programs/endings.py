"""What a program returns, and its running counts as rewards on the transitions.

A run takes each count to a linear function of the counts before it. So a returned count is
wₛ·(the counts in state s) plus what is still to come, where the weights wₛ follow back from the
ending. If all the ways from s agree on wₛ, the count is a sum of rewards. If they don't, as where a
count is reset, that count must be part of the state.
"""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections import deque, namedtuple
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import numpy as np
import sympy

from exactboard.errors import ExactboardError, note, quoted, suggestion
from exactboard.frozen import FrozenMap
from exactboard.linalg.arrays import Categorical, Indices, offsets
from exactboard.models.programs.running.details import Detail, Order
from exactboard.models.programs.running.signals import Place, Refusal
from exactboard.models.programs.running.uniform import OTHER_USE, Uniform
from exactboard.models.programs.running.unread import (
    Amount,
    Count,
    History,
    Message,
    Slot,
    Terms,
    read,
)
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ONE, Ratio, Scalar, decimal_value, expression

if TYPE_CHECKING:
    from exactboard.models.programs.running.freezing import Effect
    from exactboard.models.programs.running.runner import Runner

# The keys that lead from a returned value to one of its parts.
Path: TypeAlias = tuple[Hashable, ...]
# As a path, this stands for what `outcomes` goes by.
FIRST: Final = None
SYMBOL_READ = "A symbol may only be a probability or a weight, or be returned. Give it a value."
_ROUNDED = (
    "Some results are floats with rounding errors, which are taken as Python worked them out. To "
    "avoid that, compute with Fraction or round what is returned."
)
# A longer float, unless it stands for a simple fraction, has been rounded.
_TYPED = 15
Weights: TypeAlias = tuple[tuple["Slot | Counted", Amount], ...]


class Fields(FrozenMap[Hashable, Any]):
    """A returned dict, or the attributes of a returned object."""

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))


@dataclass(frozen=True)
class Counted:
    """A returned count: the ending's slot `index`. Its `form` tells different counts apart."""

    index: int
    form: Hashable

    def __repr__(self) -> str:
        return "a count"


@dataclass(frozen=True)
class Unlisted:
    """A history or a message that is returned beside the result, and that states don't hold."""

    detail: Detail

    def __repr__(self) -> str:
        return self.detail.name


@dataclass(frozen=True)
class Ending:
    """A finished state, with what was returned."""

    value: Any


class _Returning(list[tuple[Terms, Amount]]):
    """The effect on the counts of a value that a run is returning."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    def require_orders(self, attributes: Mapping[str, Any]) -> None:
        """Refuse an object's list that states hold sorted, as the source never reads its order."""
        for name, items in attributes.items():
            is_list = type(items) in (list, tuple, np.ndarray) and np.iterable(items)
            if is_list and len(items) > 1 and self.runner.order_of(name) is Order.BLIND:
                raise Refusal(
                    f"The returned object holds the list {name}, whose order isn't followed. "
                    "Return a tuple or a dict of the parts that matter."
                )


def ending_of(value: object, runner: Runner, file: str) -> tuple[Ending, Effect]:
    """Return the ending for a returned value, and the effect that gives its counts."""
    effect = _Returning(runner)
    try:
        return Ending(plain(value, effect)), tuple(effect)
    except Refusal as refusal:
        raise Refusal(refusal.message, Place(file, runner.last_line)) from None


def plain(value: Any, effect: _Returning | None = None) -> Any:
    """Return a value as hashable data, with exact numbers. Each count adds to `effect`."""
    kind = type(value)
    if kind is int or kind is str or kind is bool or value is None:
        return value
    if kind is Count and effect is not None:
        effect.append((value.terms, value.offset))
        return Counted(len(effect) - 1, frozenset((x.detail, k) for x, k in value.terms))
    if kind is Uniform:
        raise Refusal(OTHER_USE)
    read(value)
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist(), effect)
    if isinstance(value, Enum):
        return int(value) if isinstance(value, int) else value.name
    if isinstance(value, numbers.Real | Decimal | sympy.Expr):
        return _exact(value)
    if isinstance(value, tuple | list | deque | range):
        items = [_beside(x, effect) if k else plain(x, effect) for k, x in enumerate(value)]
        return _named(value._fields)(*items) if hasattr(value, "_fields") else tuple(items)
    if isinstance(value, set | frozenset):
        return frozenset(map(plain, value))
    if isinstance(value, sympy.logic.boolalg.Boolean):
        raise Refusal(SYMBOL_READ)
    pairs = value if isinstance(value, Mapping) else _attributes(value, effect)
    return Fields({plain(key): _beside(each, effect) for key, each in pairs.items()})


def _attributes(value: Any, effect: _Returning | None) -> Mapping[str, Any]:
    if dataclasses.is_dataclass(value):
        found = {x.name: getattr(value, x.name) for x in dataclasses.fields(value)}
    elif hasattr(value, "__dict__") and not callable(value):
        found = vars(value)
    else:
        raise Refusal(
            f"A {type(value).__name__} can't be a result. Return a number, text, or a tuple or "
            "dict of those."
        )
    if effect is not None:
        effect.require_orders(found)
    return found


def _beside(part: Any, effect: _Returning | None) -> Any:
    is_unread = effect is not None and issubclass(type(part), History | Message)
    return Unlisted(part.detail) if is_unread else plain(part, effect)


def _exact(number: Any) -> object:
    if isinstance(number, float) and not math.isfinite(number):
        return str(number)
    try:
        exact = scalar(number)
    except ExactboardError:
        return str(number)
    if (
        isinstance(number, float)
        and len(str(number).strip("-0.")) > _TYPED
        and exact == decimal_value(str(number))
    ):
        note(_ROUNDED)
    return int(exact) if isinstance(exact, Ratio) and exact.q == 1 else expression(exact)


@cache
def _named(fields: tuple[str, ...]) -> Any:
    return namedtuple("Result", fields, rename=True)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield the parts of a returned value that have no parts, each with its path."""
    if isinstance(value, tuple | Fields):
        for key, part in value.items() if isinstance(value, Fields) else enumerate(value):
            yield from leaves(part, (*path, key))
    else:
        yield path, value


def first_part(value: Any) -> Any:
    """Return what `outcomes` goes by: a tuple's first item, or else the value itself."""
    return value[0] if isinstance(value, tuple) and value else value


def part_of(whole: Any, path: Path | None) -> tuple[Path, Any]:
    """Return a part of a returned value, after its path with every place counted from 0."""
    if path is FIRST:
        return ((0,), whole[0]) if isinstance(whole, tuple) and whole else ((), whole)
    value, places = whole, list[Hashable]()
    for key in path:
        if type(value) is Unlisted:
            break
        if isinstance(value, Fields):
            known: Mapping[Hashable, Hashable] = {each: each for each in value}
            advice = "" if key in value else suggestion(key, value)
        elif isinstance(value, tuple):
            names = enumerate(getattr(value, "_fields", ()))
            known = {k: k % len(value) for k in range(-len(value), len(value))}
            known = {**known, **{name: place for place, name in names}}
            advice = f"Its parts are numbered from 0 to {len(value) - 1}."
        else:
            known, advice = {}, "Drop the [ ]; for the chance of one value, ask result.exactly(x)."
        if key not in known:
            raise ExactboardError(
                f"The program can return {quoted(whole)}, which has no {spelled(path)}. {advice}"
            )
        places.append(known[key])
        value = value[known[key]]
    return tuple(places), value


def spelled(path: Path) -> str:
    """Return a part as a question spells it, which is also the name of its event."""
    return "result" + "".join(f"[{key!r}]" for key in path)


def number_of(value: object) -> Scalar | None:
    """Return a returned value as a number, if it is one. True is 1."""
    if isinstance(value, int):
        return ONE * int(value)
    return scalar(value) if isinstance(value, sympy.Expr) else None


class Counts:
    """The transitions of a search, backwards, with what each does to the counts."""

    def __init__(
        self, size: int, sources: Indices, targets: Indices, effects: Categorical[Effect]
    ) -> None:
        self.size, self.targets, self.effects = size, targets, effects
        order = np.argsort(targets, kind="stable")
        self._starts = offsets(np.bincount(targets, minlength=size)).tolist()
        self._sources, self._effects = sources[order].tolist(), effects.codes[order].tolist()

    def rewards(self, endings: Mapping[int, Counted | None]) -> Categorical[Scalar] | list[Slot]:
        """Return the rewards that add up to a count at some endings, or else the slots at fault.

        Where an ending has None, they must add up to 0.
        """
        table: list[Weights] = [()]
        codes: dict[Weights, int] = {}
        earlier: dict[tuple[int, int], int] = {}

        def code(weights: Weights) -> int:
            if weights not in codes:
                codes[weights] = len(table)
                table.append(weights)
            return codes[weights]

        # The code 0 is for nodes that reach none of the endings.
        found, pending = [0] * self.size, list(endings)
        for node, count in endings.items():
            found[node] = code(((count, 1),) if count else ())
        for node in pending:
            own = slice(self._starts[node], self._starts[node + 1])
            later = found[node]
            for source, effect in zip(self._sources[own], self._effects[own], strict=True):
                if (wanted := earlier.get((later, effect))) is None:
                    weights = _pulled_back(table[later], self.effects.values[effect])
                    wanted = earlier[later, effect] = code(weights)
                if not found[source]:
                    found[source] = wanted
                    pending.append(source)
                elif found[source] != wanted:
                    return [x for x, _ in {*table[wanted]} ^ {*table[found[source]]}]  # type: ignore[misc]
        by_target = Categorical(np.array(found)[self.targets], table)
        return by_target.combine(self.effects, _reward)


def _pulled_back(weights: Weights, effect: Effect) -> Weights:
    sums: dict[Slot, Amount] = {}
    for place, weight in weights:
        for slot, factor in effect[place.index][0]:
            sums[slot] = sums.get(slot, 0) + weight * factor
    return tuple(sorted(((x, k) for x, k in sums.items() if k), key=lambda term: term[0].index))


def _reward(weights: Weights, effect: Effect) -> Scalar:
    return scalar(sum(weight * effect[place.index][1] for place, weight in weights))


@dataclass(frozen=True)
class Returned:
    """What a finished state returns. `events` has the event that adds up to each of its counts.

    `totals` has the parts whose event, named as the part is spelled, gives it at every ending.
    """

    value: Any
    events: Mapping[Path, str]
    totals: Sequence[Path]
