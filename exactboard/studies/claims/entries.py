"""The text of a vector, a matrix or a table, cut into the text of its entries."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from exactboard.errors import ExactboardError, printable, quoted, suggestion
from exactboard.formats.pasted.expression import evaluate
from exactboard.formats.pasted.literals import QUOTED, enclosed, split
from exactboard.formats.pasted.printed import plain_table
from exactboard.formats.tables.delimited import split_at_spaces
from exactboard.results.numbers import text

Pairs = list[tuple[Hashable, str]]

EQUALS = r"≈|(?<![<>!=])=(?![=>])"
_BETWEEN_ITEMS = r"[,;\n]|\s(?:and|or)\s"
# Conditions and definitions may hold commas and equals signs of their own.
_QUALIFIER = (
    r"(?:[,;]\s*|\s)(?:if|for|when|where|with)\s|,\s*(?=[a-zA-Z]\s*(?:[<>≤≥]|=[\d, ]+(?:\.\.\.|…)))"
)
_NAME = r"[^\W\d][\w.']*"
_LABEL = re.compile(rf"\s*({_NAME})(?:\^(?:[\w∞]+|\*)|\^?[(\[][^()\[\]]*[)\]])*(?:\.\w+)*\s*")
_WRAPPER = re.compile(r"(?:\w+\.)*(?:\w*Matrix|array|c|[A-Z][a-z]{3,}\w*)(?=\()")
_FUNCTION = re.compile(r"(?:Piecewise|Product|RootSum|KroneckerDelta|Lambert|Derivative)")
_TRANSPOSED = r"\s*(?:\^T|\^t|ᵀ|\.T|')"
# A key ends at a colon, an equals sign, an arrow or a gap. One space may do before a number.
_AFTER_KEY = re.compile(r"\s*(?::|=|->|→|\t)\s*|\s{2,}|\s*(?=≈)|(?P<space> )(?=-?[\d.(])")
_DECORATED = re.compile(r"[^\W\d_]+(?:_(.+)|(\d+)|[(\[](?:X\w*\s*=)?(.+)[)\]])")
_LONGEST_KEY = 2000


def unwrapped(printed: str) -> str:
    """Return what is inside a list's brackets, or inside a call such as `Matrix(...)`.

    >>> unwrapped("Matrix([[1, 2]])"), unwrapped("(1 - p)/2")
    ('1, 2', '(1 - p)/2')
    """
    words = printed.strip()
    while True:
        wrapper = None if _FUNCTION.match(words) else _WRAPPER.match(words)
        inside = enclosed(words[wrapper.end() :] if wrapper else words)
        if inside is None:
            return words
        words = inside.strip()


def without_label(printed: str, symbols: Iterable[str] = ()) -> str:
    """Return a figure without a name before it, as in `pi = ...` or `P(X = 0) ≈ ...`."""
    head, *rest = _cut(printed, EQUALS)
    names = [*map(_LABEL.fullmatch, split(enclosed(head.strip()) or head, ","))]
    is_label = rest and all(x and x[1] not in (*symbols, "sqrt", "exp") for x in names)
    return rest[0][1:].strip() if is_label else printed


def equal_forms(printed: str) -> list[str]:
    """Return each side of `1/3 ≈ 0.333`. A condition after the last holds for all."""
    head, *tail = _cut(printed, _QUALIFIER)
    forms = [x.strip() + "".join(tail) for x in split(head, EQUALS) if x.strip()]
    return forms or [printed]


def _cut(printed: str, separator: str) -> list[str]:
    """Return the text before a separator that is outside brackets, and any rest, which has it."""
    head = split(printed, separator)[0]
    return [head] if head == printed else [head, printed[len(head) :]]


def items_of(printed: str, *, at_spaces: bool = True) -> list[str]:
    """Return the items of a list. Only if nothing else parts them do spaces."""
    words = unwrapped(printed)
    for separator in "\n", ";", _BETWEEN_ITEMS:
        parts = [x.strip(" \t\r,;") for x in split(words, separator)]
        if len(items := [x for x in parts if x]) > 1 or separator == _BETWEEN_ITEMS:
            break
    if at_spaces and len(items) == 1 and len(split(words, EQUALS)) == 1:
        return [*filter(None, split_at_spaces(items[0].replace("&", " ")))]
    return [re.sub(r"^(?:and|or)\s", "", x) for x in items]


# Vectors and matrices.


def vector_of(printed: str, size: int) -> list[str]:
    """Return the entries of a row or a column, which should have so many.

    >>> vector_of("1/10 (2 3 5)", 3)
    ['(1/10)*(2)', '(1/10)*(3)', '(1/10)*(5)']
    """
    return [cell for row in rows_of(printed, (1, size)) for cell in row]


def rows_of(printed: str, shape: tuple[int, int]) -> list[list[str]]:
    """Return the rows of a matrix, or of a sum of multiples of matrices."""
    words, *qualifier = _cut(plain_table(printed).strip(), _QUALIFIER)
    if qualifier and shape[0] == 1 and len(items := items_of(printed)) == shape[1] > 1:
        return [items]  # Each entry has conditions of its own.
    if re.match(r"matrix\(\s*c\(|rbind\(|cbind\(", words):
        return [[str(cell) for cell in row] for row in evaluate(words, {})]
    rows = (shape != (1, 1) and _combination(unwrapped(words), shape)) or _rows(words, shape)
    return [[cell + "".join(qualifier) for cell in row] for row in rows]


def _rows(printed: str, shape: tuple[int, int]) -> list[list[str]]:
    words = re.sub(r"(?<=[\])}])\s+(?=[\[{])|(?<=[\]}])(?=[\[{])", "\n", unwrapped(printed))
    lines = items_of(words, at_spaces=False)
    if shape[0] == 1 and len(lines) == shape[1]:
        return [[*map(_bare_cell, lines)]]
    are_rows = len(split(words, "[;\n]")) > 1 or all(x[0] in "([{" and enclosed(x) for x in lines)
    return [items_of(x) for x in lines] if are_rows else [items_of(words)]


def _bare_cell(cell: str) -> str:
    return unwrapped(cell) if cell[0] in "[{" else cell


def _combination(words: str, shape: tuple[int, int]) -> list[list[str]] | None:
    """Return the entries of a sum such as `[1 1]/2 + (1/6)^n [1 -1]`, if the text is one."""
    if len(split(words, _BETWEEN_ITEMS)) > 1:
        return None
    terms = split(words, r"(?<=[\w)\]}%'ᵀ])\s*(?=[-+])(?<!\d[eE])")
    if None in (multiples := [_multiple(term, shape) for term in terms]):
        return None
    first, *others = (x for x in multiples if x)
    if any([*map(len, x)] != [*map(len, first)] for x in others):
        raise ExactboardError("The terms of the sum have unlike sizes. Give each all its entries.")
    rows = zip(first, *others, strict=True)
    return [[" + ".join(cells) for cells in zip(*row, strict=True)] for row in rows]


def _multiple(term: str, shape: tuple[int, int]) -> list[list[str]] | None:
    """Return the entries of a term that has one vector or matrix among its factors."""
    found = []
    for start, end in _groups(term):
        if not re.search(r"(?:Delta|Sum|Product|Of|wise|min|max|binomial|\^)$", term[:start]):
            rows = _rows(term[start:end], shape)
            if (size := sum(map(len, rows))) > 1:
                found.append((size, start, end, rows))
    sizes = [each[0] for each in found]
    if not found or sizes.count(max(sizes)) > 1:
        return None
    _, start, end, rows = max(found)
    before, after = term[:start].strip().removeprefix("+").rstrip(" *×·"), term[end:].strip()
    if transposed := re.match(_TRANSPOSED, after):
        rows, after = [[*x] for x in zip(*rows, strict=False)], after[transposed.end() :].strip()
    if after.startswith("^") or before.endswith("/"):
        raise ExactboardError(f"{quoted(term.strip())} isn't worked out. Give its entries.")
    if not before and after in ("", "%"):
        return [[cell + after for cell in row] for row in rows]
    factor = "-" if before == "-" else before and f"({before.strip()})*"
    return [[f"{factor}({cell}){after}" for cell in row] for row in rows]


def _groups(words: str) -> Iterable[tuple[int, int]]:
    """Yield where each outermost pair of brackets begins and ends."""
    depth, start = 0, 0
    for bracket in re.finditer(r"[(\[{)\]}]", words):
        start = start if depth else bracket.start()
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            yield start, bracket.end()


# Entries that name their keys.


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
        if not found and is_decorated and (parts := _DECORATED.fullmatch(words.strip())):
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
        if (
            is_single
            and (pair := self._pair(f"({words})", is_sure=True))
            and not self._has_more(pair[1])
        ):
            return [pair]
        items = [x for line in items_of(words, at_spaces=False) for x in self._parted(line)]
        found = [self._pair(x, is_sure=is_single or len(items) > 1) for x in items]
        if found and all(found):
            return [*filter(None, found)]
        self._refuse_other_names(items, found)
        return None

    def _pair(self, item: str, *, is_sure: bool) -> tuple[Hashable, str] | None:
        """Return an item's key and entry. Unless `is_sure`, two numbers may be two entries."""
        if self.find(item):
            return None
        with suppress(ExactboardError):
            if is_sure and (inside := enclosed(item)) and len(cut := _cut(inside, ",")) == 2:
                return next(((key, cut[1][1:].strip()) for key in self.find(cut[0])), None)
        # A name may begin with another, as `10 Jail` does, so the last place that fits is taken.
        for mark in reversed([*_AFTER_KEY.finditer(item, 0, _LONGEST_KEY)]):
            words, is_gap = item[: mark.start()], not mark[0].strip()
            if is_gap and not is_sure and not re.search(r"[^\W\d]", words):
                continue
            if item[mark.end() :] and (key := self.find(words, is_decorated=not mark["space"])):
                return key[0], item[mark.end() :]
        return None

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
                first = re.match(
                    rf"({QUOTED}|[^:=]+?)\s*[:=]|([^\W\d]\w*)\s+[\d.]", line[place:][:200]
                )
                if first and self.find(first[1] or first[2], is_decorated=True):
                    parts.append(line[start:end])
                    start = place
            return [*parts, line[start:]]
        return [line]

    def _by_heading(self, printed: str) -> Pairs | None:
        """Read `(sun, rain) = (1/3, 2/3)`, or a line of names over a line of entries."""
        for sides in _cut(printed, EQUALS), _cut(printed.strip(), "\n"):
            if len(sides) == 2 and len(names := items_of(sides[0])) > 1:
                keys = [key for x in names for key in self.find(x, is_decorated=True)]
                if len({*keys}) == len(names) and not all(map(str.isdigit, names)):
                    entries = vector_of(equal_forms(sides[1][1:])[0], len(keys))
                    return [*zip(keys, entries, strict=True)] if len(entries) == len(keys) else None
        return None

    def _refuse_other_names(self, items: Sequence[str], found: Sequence[object]) -> None:
        """Refuse entries that have names, unless those only count them, as x, y, z do."""
        heads = [_cut(x, ":" if len(items) == 1 else f":|{EQUALS}|  ") for x in items]
        names = [
            x[0].strip()
            for x in heads
            if len(x) == 2 and (x[1][0] == ":" or _LABEL.fullmatch(x[0]))
        ]
        if len(items) < 2 and not names:
            return
        endings = [re.sub(r"^[^\W\d_]+[_(]?(?=\d)|\)$", "", x) for x in names]
        is_counting = endings == [str(k + 1) for k in range(len(items))]
        is_lettered = len(names) == len(items) and "".join(names) in "abcdefgh uvwxyz"
        if len(names) > 1 or any(x[1:] and x[1][0] == ":" for x in heads):
            if (is_counting or is_lettered) and not any(x[1][0] == ":" for x in heads):
                return
            for head, pair in zip(heads, found, strict=True):
                if not pair:
                    advice = suggestion(head[0].strip(), dict.fromkeys(self._names))
                    raise ExactboardError(f"{quoted(head[0].strip())} names no entry. {advice}")


def _squeezed(words: str) -> str:
    return re.sub(r"[\s'\"‘’“”]", "", words).replace("[", "(").replace("]", ")")


def without_names(rows: list[list[str]], keys: Keys, size: int) -> list[list[str]]:
    """Return a square matrix without the states along its sides, and in the states' own order.

    `keys` gives each state's place.
    """

    def places(names: Sequence[str]) -> list[Hashable]:
        found = [key for x in names for key in keys.find(x.rstrip(":"))]
        return found if len({*found}) == len(names) == size else []

    order: list[Hashable] = [*range(size)]
    columns = places(rows[0][-size:]) if len(rows) == size + 1 else []
    body = rows[1:] if columns else rows
    sides = places([row[0] for row in body]) if all(len(row) == size + 1 for row in body) else []
    body = [row[1:] for row in body] if sides else body
    if not (sides or columns) or any(len(row) != size for row in body):
        return rows
    sides, columns = sides or columns, columns or sides
    return [[body[sides.index(i)][columns.index(j)] for j in order] for i in order]
