"""The layouts of a list of edges or of jumps, one to a row."""

from dataclasses import replace
from functools import partial
from itertools import accumulate, product
from typing import Any

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.tables import cell_types as cells
from exactboard.formats.tables.cell_types import column, is_counting, is_number, is_word, words_in
from exactboard.formats.tables.grid import Layout, Layouts, Table, filled, is_blank, listed_grid
from exactboard.games.rules.fields import plain

_CHANCE = "probability prob p pr chance percent weight count n frequency freq volume value rate"
_VAGUE = {"p", "value", "rate"}  # These name the chances only where they stand alone.
_FILLERS = {"state", "square", "node", "id", "name"}
# The number of rows from which a column's kind is judged.
_SAMPLE = 200


def headed_list(header: list[Any], body: Table, board: bool) -> Layouts:
    """Yield the reading as a list, if `header` has headings for from and to."""
    header, body = _without_index(header, body)
    words = dict(enumerate(map(words_in, header)))

    def called(known: list[str]) -> list[tuple[int, int, set[str]]]:
        """Return each heading with a known word: the word's rank, the column, its other words."""
        found = product(enumerate(known), words.items())
        return [(k, j, y - {x, *_FILLERS}) for (k, x), (j, y) in found if x in y or (y and not x)]

    # The best pair differs in one word alone, as source_node and target_node do.
    pairs = product(called([*cells.FROM, "i", "state", ""]), called([*cells.TO, "j"])[:9])
    ranked = [(x[2] != y[2], x[0] + y[0], x[1], y[1]) for x, y in pairs if x[1] != y[1]]
    unlike, rank, *ends = min(ranked, default=(True, 99))
    # In a matrix, Start and End may be states.
    if (unlike and rank > 3) or any(j and header[j] in column(body[:2000], 0) for j in ends):
        return
    # A heading that is just the word comes first.
    known = sorted(called(_CHANCE.split()), key=lambda found: bool(found[2]))
    chance = [j for _, j, rest in known if j not in ends and not (rest and words[j] & _VAGUE)]
    body = body[_is_heading(body, ends) :]
    states = [plain(cell) for j in ends for cell in filled(column(body[:_SAMPLE], j))]
    jumps = len(header) == 2 and all(type(x) is int for x in states) and max([0, *states]) > 1
    telling = not unlike and bool(chance or board or jumps or rank < 8)
    certain = telling or not all(map(cells.is_entry, states))
    yield Layout("a list", partial(_read, header, body, ends, chance[: not board], board), certain)


def _without_index(header: list[Any], body: Table) -> tuple[list[Any], Table]:
    """Drop a first column that numbers the rows under no heading, as pandas' and R's does."""
    headings = header[1:] if is_blank(header[0]) else header
    if body[1:] and len(body[0]) == len(headings) + 1 and is_counting(column(body, 0)):
        return headings, [row[1:] for row in body]
    return header, body


def _is_heading(rows: Table, ends: list[int]) -> bool:
    """Say whether a first row has words, such as units, and no number or state."""
    texts = [(j, cell) for j, cell in enumerate(rows[0]) if cell != "-"] if rows[1:] else [(0, 0)]
    if any(is_number(x) or (j in ends and not is_word(x) and filled([x])) for j, x in texts):
        return False
    states = {str(cell) for j in ends for cell in filled(column(rows[1:], j))}
    return states.isdisjoint(map(str, rows[0]))


def unheaded_list(rows: Table, board: bool) -> Layouts:
    """Yield the reading as a list by its shape, under no headings or unknown ones."""
    headed = _is_heading(rows, [0, 1])
    header, body = _without_index(rows[0], rows[1:]) if headed else (rows[0], rows)
    if headed and any(headed_list(header, body, board)):
        return
    sample = [filled(column(body[:_SAMPLE], j)) for j in range(len(header))]
    named = [j for j, xs in enumerate(sample) if xs and all(map(is_word, xs))]
    numbered = [j for j, xs in enumerate(sample) if {type(plain(x)) for x in xs} == {int}]
    pairs = len(header) == len(numbered) == 2 != len(rows) and not headed
    if len(numbered) == 2 and (board or (pairs and max(map(plain, sample[0] + sample[1])) > 1)):
        if len(header) == 2 + len(named):
            yield Layout("a list of jumps", partial(_read, header, body, numbered, [], True), board)
        return
    named = named[:2] if len(named) > 1 and (headed or named[1] == 1) else []
    ends = named or [0, 1]
    chance = [2] if len(header) == 3 and 2 not in ends else []
    states = [{*map(str, xs)} for j, xs in enumerate(sample) if j in ends]
    if len(header) < 3 or not all(is_word(x) or type(plain(x)) is int for x in set.union(*states)):
        return
    # A table of counts has the same shape, but its rows are as many as its columns, or it has a 0.
    numbers = any(is_number(x) for xs in sample[2:] for x in xs)
    linked = bool(states[0] & states[1]) or ends in (named, numbered[:2])
    if named:
        possible = (numbers or (linked and len(body) > 3)) and (chance or (headed and linked))
    else:
        square = len(body) == 3 or (len(body) == 4 and is_counting(header))
        possible = chance and linked and not square and (numbers or ends == numbered[:2])
    if possible and (headed or not any(plain(x) == 0 or is_blank(x) for x in column(body, 2))):
        note = f"The columns {listed(header[j] for j in ends)} were read as from and to."
        read = partial(_read, header, body, ends, chance, False, *[note] * headed)
        yield Layout("a list of edges", read, bool(named) and len(body) > len(header))


def _read(header: Any, body: Table, ends: Any, chance: Any, board: bool, *notes: str) -> Any:
    """Return the grid of a list of edges, or the rules of a list of jumps."""
    if not body:
        raise ExactboardError("The list has headings and no rows. Add them.")
    sources, targets = (column(body, j) for j in ends)
    # A source that is written only once heads its edges, as a merged cell does.
    if len(written := filled(sources)) < len(sources) and len({*map(str, written)}) == len(written):
        sources = list(accumulate(sources, lambda last, cell: last if is_blank(cell) else cell))
        notes += ("An empty cell under 'from' was read as the state above it.",)
    last = max(ends + chance)
    for row, source, target in zip(body, sources, targets, strict=True):
        if len(row) <= last or is_blank(source) or is_blank(target):
            raise ExactboardError(f"The row {quoted(row)} lacks a cell. Fill it in, or remove it.")
        if len(row) > len(header) and filled(row[len(header) :]):
            raise ExactboardError(
                f"The row {quoted(row)} has more cells than headings. With commas between cells, "
                "write decimals with a point."
            )
    others = [j for j in range(len(header)) if j not in ends and not board]
    chance = chance or [j for j in others if any(map(is_number, column(body[:_SAMPLE], j)))]
    grids = {j: listed_grid([*zip(sources, targets, column(body, j), strict=True)]) for j in chance}
    if len(chance) > 1:
        # The chances are the one column that sums to 1, or else the one that holds counts.
        numbers = {j: list(map(plain, column(body, j))) for j in chance}
        counts = [j for j, x in numbers.items() if {*map(type, x)} == {int} and not is_counting(x)]
        if len(chance := [j for j in chance if cells.is_chain(grids.get, j)] or counts) != 1:
            raise ExactboardError(
                f"Any of the columns {listed(header[j] for j in grids)} may hold the chances. "
                "Head the right one 'probability' or 'count', beside 'from' and 'to'."
            )
        notes += (f"The column {quoted(header[chance[0]])} was read as the chances.",)
    if chance:
        return replace(grids[chance[0]], notes=notes)
    if not all(type(plain(end)) is int for end in (sources[0], targets[0])):
        raise ExactboardError(
            f"The row {quoted(body[0])} is no jump between numbered squares. "
            "For a list of edges, add a column called 'probability'."
        )
    return {"jumps": list(zip(sources, targets, strict=True))}
