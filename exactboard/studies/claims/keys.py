"""Entries that name their states, as in `sun: 1/3, rain: 2/3` or along the sides of a matrix."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from exactboard.errors import ExactboardError, printable, quoted, suggestion
from exactboard.formats.pasted.literals import QUOTED, enclosed, split
from exactboard.results.numbers import text
from exactboard.studies.claims.entries import (
    EQUALS,
    LABEL,
    cut,
    equal_forms,
    items_of,
    unwrapped,
    vector_of,
)

Pairs = list[tuple[Hashable, str]]

# A key ends at a colon, an equals sign, an arrow or a gap. One space may do before a number.
_AFTER_KEY = re.compile(r"\s*(?::|=|->|→|\t)\s*|\s{2,}|\s*(?=≈)|(?P<space>[ ,])(?=-?[\d.(])")
_DECORATED = re.compile(r"[^\W\d_]+(?:_(.+)|(\d+)|[(\[](?:X\w*\s*=)?(.+)[)\]])")
_NEXT_KEY = re.compile(rf"({QUOTED}|[^:=]+?)\s*[:=]|([^\W\d]\w*)\s+[\d.]")
_LONGEST_KEY = 2000
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


class Keys:
    """The keys that a figure may name, by each of their spellings."""

    def __init__(self, spellings: Iterable[tuple[str, Hashable]]) -> None:
        self._meanings: dict[str, dict[Hashable, None]] = {}
        self._names: list[str] = []
        for name, key in spellings:
            self._names.append(name)
            for each in {name, printable(name)}:
                self._meanings.setdefault(_squeezed(each), {})[key] = None
                self._meanings.setdefault(f"\0{_squeezed(each).casefold()}", {})[key] = None

    @staticmethod
    def of(keys: Iterable[Hashable], names: Mapping[Hashable, str] | None = None) -> "Keys":
        """Return keys by their text, and by any names, alone or after their numbers."""
        spellings = []
        for key in keys:
            own = [text(key), text(tuple(key))] if isinstance(key, tuple) else [text(key)]
            if name := (names or {}).get(key):
                own += [name, f"{own[0]} {name}"]
            spellings += [(each, key) for each in own]
        return Keys(spellings)

    def find(self, words: str, *, is_decorated: bool = False) -> list[Hashable]:
        """Return the one key that words stand for, or nothing. Decorated, `pi_0` stands for 0."""
        plain = _squeezed(words)
        found = self._meanings.get(plain) or self._meanings.get(f"\0{plain.casefold()}", {})
        if (
            not found
            and is_decorated
            and (parts := _DECORATED.fullmatch(words.strip().translate(_SUBSCRIPTS)))
        ):
            inner = next(filter(None, parts.groups()))
            return self.find(inner) or self.find(f"({inner})")
        return [*found] if len(found) == 1 else []

    def pairs(self, printed: str, *, is_single: bool = False) -> Pairs | None:
        """Return each key with the text of its entry, or None if the entries name no keys.

        `is_single` says that one entry is expected, so that `0 1` is a key and its entry.

        >>> Keys.of(["sun", "rain"]).pairs("P(rain) = 2/3, sun: 1/3")
        [('rain', '2/3'), ('sun', '1/3')]
        """
        lines = [x.strip() for x in printed.splitlines() if x.strip()]
        # The names in whole lines may hold anything, even half a pair of brackets.
        if len(lines) > 1 or (is_single and re.match(r"[^:=]*  ", printed)):
            found = [self._pair(x.rstrip(","), is_sure=True) for x in lines]
            if all(found) and not any(self._has_more(x[1]) for x in found if x):
                return [*filter(None, found)]
        if crossed := self._by_heading(printed):
            return crossed
        words = unwrapped(printed)
        pair = self._pair(f"({words})", is_sure=True) if is_single else None
        if pair and not self._has_more(pair[1]):
            return [pair]
        items = [x for line in items_of(words, at_spaces=False) for x in self._parted(line)]
        found = [self._pair(x, is_sure=is_single or len(items) > 1) for x in items]
        if found and all(found):
            return [each for pair in filter(None, found) for each in self._shared(*pair)]
        self._refuse_other_names(items, found)
        return None

    def _pair(self, item: str, *, is_sure: bool) -> tuple[Hashable, str] | None:
        """Return an item's key and entry. Unless `is_sure`, two numbers may be two entries."""
        if "  " not in item and self.find(item):
            return None
        with suppress(ExactboardError):
            if is_sure and (inside := enclosed(item)) and len(halves := cut(inside, ",")) == 2:
                return next(((key, halves[1][1:].strip()) for key in self.find(halves[0])), None)
        # A name may begin with another, as `10 Jail` does, so the last place that fits is taken.
        for mark in reversed([*_AFTER_KEY.finditer(item, 0, _LONGEST_KEY)]):
            words, is_gap = item[: mark.start()], not mark[0].strip(" ,\t")
            if is_gap and (mark[0] == "," or not is_sure) and not re.search(r"[^\W\d]", words):
                continue
            if item[mark.end() :] and (key := self.find(words, is_decorated=not mark["space"])):
                return key[0], item[mark.end() :]
        reversed_pair = re.fullmatch(r"([\d./]+ ?%?) ([^\W\d].*)", item)  # As in 40% rain.
        key = self.find(reversed_pair[2]) if reversed_pair else []
        return (key[0], reversed_pair[1]) if reversed_pair and key else None

    def _shared(self, key: Hashable, entry: str) -> Pairs:
        """Return a pair for each key of `pi_1 = pi_2 = 1/3`, given the first and the rest."""
        keys = [key]
        while (head := re.match(r"([^\W\d][^=\s]*)\s*=\s*", entry)) and (
            other := self.find(head[1], is_decorated=True)
        ):
            keys, entry = keys + other, entry[head.end() :]
        return [(each, entry) for each in keys]

    def _has_more(self, entry: str) -> bool:
        return len(self._parted(entry)) > 1

    def _parted(self, line: str) -> list[str]:
        """Cut a line before each further key, as in `sun: 1/3 rain: 2/3`."""
        with suppress(ExactboardError):
            gap = r"[,;]\s*|(?<![:=\s])\s+(?=[^\s=:]+(?::|=|\s+[\d.]))"
            pieces, place, start, parts = split(line, gap), 0, 0, []
            for before, piece in pairwise(pieces):
                end = line.index(before, place) + len(before)
                place = line.index(piece, end)
                first = _NEXT_KEY.match(line, place, place + _LONGEST_KEY)
                if first and self.find(first[1] or first[2], is_decorated=True):
                    parts.append(line[start:end])
                    start = place
            return [*parts, line[start:]]
        return [line]

    def _by_heading(self, printed: str) -> Pairs | None:
        """Read `(sun, rain) = (1/3, 2/3)`, or a line of names over a line of entries."""
        for sides in cut(printed, EQUALS), cut(printed.strip(), "\n"):
            if len(sides) == 2 and len(names := items_of(sides[0])) > 1:
                keys = [key for x in names for key in self.find(x, is_decorated=True)]
                if len({*keys}) == len(names) and not all(map(str.isdigit, names)):
                    entries = vector_of(equal_forms(sides[1][1:])[0], len(keys))
                    return [*zip(keys, entries, strict=True)] if len(entries) == len(keys) else None
        return None

    def _refuse_other_names(self, items: Sequence[str], found: Sequence[object]) -> None:
        """Refuse entries that have names, unless those only count them, as x, y, z do."""
        heads = [cut(x, ":" if len(items) == 1 else f":|{EQUALS}|  ") for x in items]
        has_colon = any(x[1:] and x[1].startswith(":") for x in heads)
        names = [x[0].strip() for x in heads if x[1:] and LABEL.fullmatch(x[0])]
        numbers = [re.sub(r"\D", "", x.translate(_SUBSCRIPTS)) for x in names]
        is_counting = numbers in ([str(k + first) for k in range(len(items))] for first in (0, 1))
        is_lettered = len(names) == len(items) and "".join(names) in "abcdefgh uvwxyz"
        if has_colon or (len(names) > 1 and not (is_counting or is_lettered)):
            name = next(x[0].strip() for x, pair in zip(heads, found, strict=True) if not pair)
            advice = suggestion(name, dict.fromkeys(self._names))
            raise ExactboardError(f"{quoted(name)} names no entry. {advice}")


def _squeezed(words: str) -> str:
    """Return a name without its quotes, and with spaces only between its words."""
    words = " ".join(re.sub("['\"‘’“”]", "", words).split()).replace("[", "(").replace("]", ")")
    return re.sub(r" (?=\W)|(?<=\W) ", "", words)


def without_names(rows: list[list[str]], keys: Keys, size: int) -> list[list[str]]:
    """Return a square matrix without the states along its sides, and in the states' own order.

    `keys` gives each state's place.
    """

    def places(names: Sequence[str]) -> list[Hashable]:
        found = [key for x in names for key in keys.find(x.rstrip(":"))]
        if len({*found}) == len(names) == size:
            return found
        # R and many books count from 1.
        return [*range(size)] if [*names] == [str(k + 1) for k in range(size)] else []

    order: list[Hashable] = [*range(size)]
    columns = places(rows[0][-size:]) if len(rows) == size + 1 else []
    body = rows[1:] if columns else rows
    sides = places([row[0] for row in body]) if all(len(row) == size + 1 for row in body) else []
    body = [row[1:] for row in body] if sides else body
    if not (sides or columns) or any(len(row) != size for row in body):
        return rows
    sides, columns = sides or columns, columns or sides
    return [[body[sides.index(i)][columns.index(j)] for j in order] for i in order]
