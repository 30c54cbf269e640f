"""The layouts of a matrix: with its states' names on both sides, on one, or on neither."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.tables import cell_types as cells
from exactboard.formats.tables.cell_types import column, is_entry, is_number, is_word, words_in
from exactboard.formats.tables.entries import GREEK
from exactboard.formats.tables.grid import (
    Grid,
    Layout,
    Layouts,
    Table,
    filled,
    folded,
    is_blank,
    named_grid,
)

_TOTALS = re.compile(r"(row|col|column|grand)?(totals?|sum)|σ")  # noqa: RUF001
# A corner that begins like a number or a function is an entry, even one that can't be read.
_ENTRY = re.compile(r"[-+(.]*(\d|√|\\?(sqrt|exp|log|ln|sin|cos)\s*[({])")
_WORD_BREAK = re.compile(r"^|(?<=[\W_])|(?=[\W_])|(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|$")


def headless_matrices(rows: Table, saved: bool) -> Layouts:
    """Yield the readings with no header: no names, or a first or last column of them."""
    if {*map(len, rows)} == {len(rows)}:
        yield Layout("a matrix with no names", partial(unnamed_grid, rows, saved))
    for side, rest in (0, slice(1, None)), (len(rows), slice(-1)):
        names, body = column(rows, side), [row[rest] for row in rows if len(row) == len(rows) + 1]
        if len(body) == len(rows) and _are_names(names, body):
            yield Layout("a matrix with names for rows", partial(named_grid, names, names, body))


def unnamed_grid(rows: Table, saved: bool = False) -> Grid:
    """Return the grid of a square table, unless its names would become symbols."""
    inner = [row[1:] for row in rows]
    if is_blank(rows[0][0]) and rows[1:] and _are_names([*rows[0][1:], rows[1][0]], inner[1:]):
        named_grid(column(rows[1:], 0), rows[0][1:], [[]] * len(rows[1:]))  # Names that differ.
    symbol = GREEK + (r"|[pqrα-ω]_?\d*" if saved else r"|\w\w?|\w[\d_]\w*")
    for names, body in (rows[0], rows[1:]), (column(rows, 0), inner):
        if _are_names(names, body) and not all(re.fullmatch(f"{symbol}|.*[(].*", x) for x in names):
            raise ExactboardError(
                f"{listed(names)} seem to name {len(names)} states, but the entries don't fit. "
                "Give each a row and a column; or for symbols, write the last as 1 minus the rest."
            )
    if odd := [(i, len(row)) for i, row in enumerate(rows) if len(row) != len(rows)]:
        raise ExactboardError(
            f"The matrix has {len(rows)} rows, but the row of state {odd[0][0]} has {odd[0][1]} "
            "entries. Give a row and a column for each state; or head a list of edges with "
            "from, to and probability."
        )
    numbers = list(range(len(rows)))
    return replace(named_grid(numbers, numbers, rows), states=range(len(rows)), named=False)


def _are_names(names: list[Any], body: Table) -> bool:
    """Say whether cells are words, and none is a symbol in the entries."""
    texts = (cell for row in body for cell in row if isinstance(cell, str))
    symbols = (word for text in texts for word in re.findall(r"[^\W\d]\w*", text))
    return (
        all(map(is_word, names))
        and len(set(names)) >= len(names[:2])
        and set(names).isdisjoint(symbols)
    )


def headed_matrices(
    banner: Table, header: list[Any], rows: Table, counts: bool, first: bool
) -> Layouts:
    """Yield the reading in which `header` names the columns. `first`: no entries are above it."""
    if not 0 < len(rows) <= 20 * len(header) or len(header) > 2 * len(filled(header)) + 4:
        return
    names = ["", *header] if max(map(len, rows)) == len(header) + 1 else header  # R has no corner.
    # Axis names, units and footnotes have no state's name, and too few entries.
    known, least = {*map(str, filled(names[1:]))}, min(3, len(header) - 1)

    def is_state(row: list[Any]) -> bool:
        entries = row[1:] if is_word(row[0]) else [x for x in row if x != "-" or row[0]]
        units = folded(row[0]) in ("unit", "units") and not any(map(is_number, entries))
        return str(row[0]) in known or (
            len(row) >= least and any(map(is_entry, entries)) and not units
        )

    body = list(filter(is_state, rows)) or rows
    gaps = [j for j, name in enumerate(names) if is_blank(name)]
    sides = dict.fromkeys([0, len(names) - 1, *gaps[:3], *range(len(names))[:3]])
    # Numbered states may agree in part with an index, so the best agreement is tried first.
    for side in sorted(sides, key=lambda j: -len(known & {*map(str, column(body, j))})):
        if found := _two_sided(names, body, side, first):
            # Whatever stands beside the names may say which end is from.
            left, _, right = re.sub("[/|→>]", r"\\", str(names[side])).rpartition("\\")
            beside = words_in(left, *body[0][: side + 1], rows[0][0]) - words_in(*found.rows)
            over = words_in(right, names[-1], *(cell for row in banner for cell in row[1:]))
            over -= words_in(*found.columns)
            transposed = _only(beside, cells.TO, cells.FROM) and _only(over, cells.FROM, cells.TO)
            read = partial(_read, found, counts, transposed, first)
            yield Layout("a matrix with names on both sides", read, found.certain)
            break
    body = rows if len(rows) == len(header) else body  # Then a row of words is one of symbols.
    numbered = cells.is_counting(header) and list(map(str, header)) not in (["0", "1"], ["1"])
    if first and len(body) == len(header) and (numbered or _are_names(header, body)):
        read = partial(named_grid, header, header, body)
        yield Layout("a matrix with names for columns", read, not numbered and cells.is_chain(read))


def _only(words: set[str], wanted: list[str], unwanted: list[str]) -> bool:
    return not words.isdisjoint(wanted) and words.isdisjoint(unwanted)


class _Named(NamedTuple):
    rows: list[Any]
    columns: list[Any]
    entries: Table
    remarks: list[Any]
    certain: bool


def _two_sided(header: list[Any], body: Table, side: int, first: bool) -> _Named | None:
    """Return the table in which the column `side` names the rows, if the names bear that out."""
    corner, sources = header[side], column(body, side)
    known = {*map(str, filled(sources))}
    is_state = str(corner) in known and header.count(corner) == 1
    if filled([corner]) and (not is_word(corner) or _ENTRY.match(corner) or is_state):
        return None
    if side and not known:
        return None
    spare = {side, *_spare_columns(header, body, side, known)}
    targets, *entries = (
        [x for j, x in enumerate(row) if j not in spare] for row in [header, *body]
    )
    if not targets or not (names := _matched(sources, targets, first and is_blank(corner))):
        return None
    words = list(filter(is_word, sources + targets))
    letters = all(map(is_entry, words))  # Numbers and letters may as well be entries.
    if not (words or first) or (letters and any(map(is_blank, names[0][:-1] + names[1][:-1]))):
        return None
    numeric = all(is_number(cell) for row in entries[:3] for cell in filled(row))
    # The first row of a list of edges, or of a matrix of symbols, looks like a header.
    edge = corner and is_word(targets[0]) and any(map(is_number, targets))
    unusual = side or edge or not first or all(map(is_entry, [corner, *targets]))
    doubtful = (unusual and not numeric) or (corner and len(targets) == 1)
    if (doubtful or (side and any(map(is_number, header[:2])))) and not _is_chain(*names, entries):
        return None
    remarks = filled(header[j] for j in sorted(spare) if j > side)
    # What `export` writes for one numbered state would pass for a matrix of two.
    certain = (bool(words) and first) or (header == [corner, *sources] and len(sources) == 1)
    return _Named(*names, entries, remarks, certain)


def _spare_columns(header: list[Any], body: Table, side: int, known: set[str]) -> Iterator[int]:
    """Yield the columns of an index, a banner or remarks. `known` are the rows' names."""
    filled_in = {j: filled(column(body[:10], j)) for j in range(len(header)) if j != side}
    under_states = {j for j in filled_in if str(header[j]) in known}
    entries = [x for j, xs in filled_in.items() for x in xs if j in under_states or is_entry(x)]
    # Beside symbols, words are symbols too.
    numeric = all(map(is_number, entries))
    numeric &= any(is_number(x) and cells.value_of(x) for x in body[0][side + 1 :] or body[0])
    for j in filled_in.keys() - under_states:
        texts = filled(column(body, j))
        wordy = not any(map(is_entry, texts)) and (is_blank(header[j]) or (texts and numeric))
        if wordy or (texts and j < min(side, 2) and cells.is_counting(texts)):
            yield j


def _is_chain(rows: list[Any], columns: list[Any], entries: Table) -> bool:
    return len(columns) > 1 and cells.is_chain(named_grid, rows, columns, entries)


def _matched(
    rows: list[Any], columns: list[Any], indexed: bool
) -> tuple[list[Any], list[Any]] | None:
    """Return the states of the rows and of the columns. `indexed`: numbers may stand for names."""
    if {*map(folded, filled(rows))} & {*map(folded, filled(columns))}:
        return rows, columns
    for numbers, names in (rows, columns), (columns, rows):
        unnamed = not filled(numbers) or (indexed and cells.is_counting(numbers))
        if unnamed and len(rows) == len(columns) == len({*map(str, filled(names))}):
            return (names, names) if all(map(is_word, names)) or cells.is_counting(names) else None
    # Numbers may be entries, so each of them needs its partner.
    if is_number(max(rows, columns, key=len)[0]) and len(rows) != len(columns):
        return None
    for sources, targets in product(_without_affixes(rows), _without_affixes(columns)):
        inner, outer = sorted([{*sources}, {*targets}], key=len)
        if len(inner) > 1 and inner <= outer:
            return sources, targets
    return None


def _without_affixes(names: list[Any]) -> list[list[str]]:
    """Return the names less each prefix and suffix of the first, such as To_, shortest first."""
    first = str(names[0])
    cuts = [0, len(first)] if is_number(first) else [x.start() for x in _WORD_BREAK.finditer(first)]
    return [
        [str(name).removeprefix(first[:i]).removesuffix(first[j:]) for name in names]
        for i, j in sorted(product(cuts[:12], repeat=2), key=lambda span: span[0] - span[1])
        if re.fullmatch(r"[^\W_](.*[^\s_(\[:])?", first[i:j])
    ]


def _read(table: _Named, counts: bool, transposed: bool, first: bool) -> Grid:
    """Return the grid, less any last row and columns that are no states and spoil the sums."""
    rows, columns, entries, spare, _ = table
    height = len(rows) - bool(is_blank(rows[-1]) or _TOTALS.fullmatch(folded(rows[-1])))
    states = set(map(str, rows[:height]))
    width = max((j + 1 for j, name in enumerate(columns) if str(name) in states), default=0)
    margins = rows[height:] + columns[width:]
    if margins and not counts and not _is_chain(rows, columns, entries):
        inner = rows[:height], columns[:width], [row[:width] for row in entries[:height]]
        if _is_chain(*inner):
            (rows, columns, entries), spare = inner, spare + margins
    _require_no_totals("row", rows, columns, zip(*filter(None, entries), strict=False))
    _require_no_totals("column", columns, rows, filter(None, entries))
    notes = [f"These are no states, so they were left out: {listed(spare)}."] * bool(spare)
    notes += ["A row of entries above the header was left out."] * (not first)
    notes += ["The headings say that the columns are from."] * transposed
    rules = {"orientation": "columns"} if transposed else {}
    return replace(named_grid(rows, columns, entries), rules=rules, notes=tuple(notes))


def _require_no_totals(noun: str, names: list[Any], others: list[Any], lines: Any) -> None:
    """Refuse the margins of a table of counts, which would pass for a state."""
    name, alone = folded(names[-1]), names[-1] not in others
    if len(names) > 2 and (alone or name == "all" or _TOTALS.fullmatch(name)):
        values = [[cells.value_of(cell) or 0 for cell in line] for line in lines]
        # In a row of probabilities, a last entry of 1/2 or 50% is the sum of the others too.
        halves = all(2 * x[-1] in (0, 1, 100) for x in values)
        sums = not halves and all(sum(x[:-1]) == x[-1] for x in values)
        if sums or (alone and _TOTALS.fullmatch(name)):
            raise ExactboardError(
                f"The {noun} {quoted(names[-1])} seems to hold sums. Remove it and any other "
                "totals; or if it is a state, rename it and give it a row and a column."
            )
