"""Several draws at once: in order, or as a multiset where the program never sees their order.

Ten dice fall in 60 million ways, but in only 3,003 that differ by more than their order.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from exactboard.models.programs.running.signals import Signal
from exactboard.models.programs.running.ways import Law, Ways, likeness, require_few_ways
from exactboard.numbers.scalars import ONE

if TYPE_CHECKING:
    from exactboard.models.programs.running.runner import Runner

# What one pass of a comprehension adds to its list.
Pass: TypeAlias = Callable[[Any], list[Any]]

_PRODUCTS_FOR_A_WAY = 20
_PLAIN = {int, str, float, bool, type(None), np.int64, np.bool_, np.str_, np.float64}


class Dependent(Signal):
    """The passes of a comprehension aren't independent, or their items aren't plain values."""


def multinomial(ways: Ways, law: Law, count: int) -> list[Any]:
    """Return independent draws from a law, without their order."""
    if count == 1:
        return [ways.draw(lambda: law)]
    require_few_ways(math.comb(count + len(law.values) - 1, count))
    drawn: list[Any] = []
    rest = law.total
    for value, weight in law.pairs():
        if not (left := count - len(drawn)):
            break
        rest = rest - weight
        drawn += [value] * ways.draw(_binomial, left, weight, rest)
    return drawn


def _binomial(n: int, hit: Any, miss: Any) -> Law:
    return Law.weighted((k, math.comb(n, k) * hit**k * miss ** (n - k)) for k in range(n + 1))


def without_replacement(runner: Runner, items: Sequence[object], count: int) -> list[int]:
    """Return the places of a sample of some items."""
    if not 0 <= count <= len(items):
        raise ValueError("Sample larger than population or is negative")
    groups = runner.once(_groups, items, count, runner.ignores_order)
    places: list[int] = []
    if runner.ignores_order:
        rest = len(items)
        for group in groups:
            if not (left := count - len(places)):
                break
            rest -= len(group)
            places += group[: runner.ways.draw(_hypergeometric, left, len(group), rest)]
        return places
    sizes = list(map(len, groups))
    for _ in range(count):
        kind = runner.ways.draw(Law.weighted, enumerate(sizes))
        sizes[kind] -= 1
        places.append(groups[kind][sizes[kind]])
    return places


def _groups(items: Sequence[object], count: int, ignores_order: bool) -> list[list[int]]:
    """Return the places of the items that are alike, unless a sample has too many results."""
    require_few_ways(len(items))
    groups: dict[Hashable, list[int]] = {}
    for place, item in enumerate(items):
        groups.setdefault(likeness(item), []).append(place)
    # These count only the samples of unlike items, which is enough to refuse a lottery at once.
    require_few_ways((math.comb if ignores_order else math.perm)(len(groups), count))
    return list(groups.values())


@lru_cache(maxsize=4096)
def _hypergeometric(n: int, hits: int, misses: int) -> Law:
    return Law.weighted((k, math.comb(hits, k) * math.comb(misses, n - k)) for k in range(n + 1))


class Passes:
    """The passes of a comprehension that are still to be drawn, as the law of each one's items.

    Working them out first lets a program pause with nothing but the laws. A roll of the dice that
    aren't kept then has one state for each set of kept dice, and not one for each old roll.
    """

    def __init__(self, laws: Sequence[Law], ignores_order: bool) -> None:
        self.laws, self.ignores_order = tuple(laws), ignores_order
        keys = [(likeness(x.values), tuple(x.weights or ()), x.total) for x in laws]
        self.key = frozenset(Counter(keys).items()) if ignores_order else tuple(keys)
        by_key = dict(zip(keys, laws, strict=True))
        self.counted = [(by_key[key], count) for key, count in Counter(keys).items()]

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return type(other) is Passes and other.key == self.key

    @property
    def ways(self) -> int:
        """How many results there are."""
        if self.ignores_order:
            return math.prod(math.comb(n + len(law.values) - 1, n) for law, n in self.counted)
        return math.prod(len(law.values) for law in self.laws)

    def drawn(self, ways: Ways) -> list[Any]:
        """Return the comprehension's list."""
        if self.ignores_order:
            passes = [x for law, count in self.counted for x in multinomial(ways, law, count)]
        else:
            passes = [ways.draw(_same, law) for law in self.laws]
        return [item for items in passes for item in items]


def _same(law: Law) -> Law:
    return law


def passes_of(runner: Runner, one_pass: Pass, items: Sequence[object], use: str) -> Passes | None:
    """Return a comprehension's passes, or None if they must be drawn one after the other.

    `use` is "ordered" or "unordered" for a list, or "sum" if the program only adds its items up.
    """
    known: dict[Hashable, Law] = {}
    try:
        for item in items:
            if (key := likeness(item)) not in known:
                known[key] = _law_of_pass(runner, one_pass, item)
    except (Dependent, Exception):
        return None
    laws = [known[likeness(item)] for item in items]
    kinds = {type(x) for law in known.values() for items in law.values for x in items}
    if use == "sum" and kinds <= {int, bool}:
        laws = [_law_of_sum(laws)]
    made = [x for law in laws for items in law.values for x in items]
    passes = Passes(laws, use != "ordered" and are_plain(made))
    require_few_ways(passes.ways)
    return passes


def _law_of_pass(runner: Runner, one_pass: Pass, item: object) -> Law:
    values: dict[Hashable, tuple[object, ...]] = {}
    chances: dict[Hashable, Any] = {}
    outer, runner.ways = runner.ways, Ways()
    try:
        ways, has_more, count = runner.ways, True, 0
        while has_more:
            require_few_ways(count := count + 1)
            if not _is_plain(items := tuple(one_pass(item))):
                raise Dependent
            values[key := likeness(items)] = items
            chances[key] = chances.get(key, 0) + ONE * ways.weight / ways.total
            has_more = ways.advance()
    finally:
        runner.ways = outer
    return Law.weighted(zip(values.values(), chances.values(), strict=True))


def are_plain(items: Iterable[Any]) -> bool:
    """Say whether items that are equal are alike, and add up to the same in any order."""
    kinds, pending = set[type](), list(items)
    for item in pending:
        kinds.add(type(item))
        pending += item if type(item) is tuple else ()
    numbers = kinds - {str, tuple, type(None), np.str_}
    return len(numbers) < 2 and numbers <= {int, bool, np.int64, np.bool_}


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if type(value) is tuple else type(value) in _PLAIN


def _law_of_sum(laws: Iterable[Law]) -> Law:
    """Return the law of one pass whose one item is the sum of all the items of some passes."""
    weights: dict[int, Any] = {0: 1}
    work = 0
    for law in laws:
        before, weights = weights, {}
        work += len(before) * len(law.values)
        require_few_ways(work // _PRODUCTS_FOR_A_WAY)
        for items, weight in law.pairs():
            for earlier, own in before.items():
                value = earlier + sum(items)
                weights[value] = weights.get(value, 0) + own * weight
    return Law.weighted(((value,), weight) for value, weight in weights.items())
