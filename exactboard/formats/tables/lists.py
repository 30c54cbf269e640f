"""The layouts of a list of edges or of jumps, one to a row."""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate, product
from typing import Any

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.tables import cell_types as cells
from exactboard.formats.tables.cell_types import column, is_number, is_word, words_in
from exactboard.formats.tables.grid import Grid, Layout, Table, filled, is_blank, listed_grid
from exactboard.games.rules.fields import plain

_CHANCE = "probability prob p pr chance percent weight count n frequency freq volume value rate"
_FILLERS = {"state", "square", "node", "id", "name"}
# The number of rows from which a column's kind is judged.
_SAMPLE = 200


def headed_list(header: list[Any], body: Table, board: bool) -> Iterator[Layout]:
    """Yield the reading as a list, if `header` has headings for from and to."""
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
    chance = [j for _, j, _ in known if j not in ends][: not board]
    body = body[_is_heading(body, ends) :]
    states = [plain(cell) for j in ends for cell in filled(column(body[:_SAMPLE], j))]
    jumps = len(header) == 2 and all(type(x) is int for x in states) and max([0, *states]) > 1
    certain = not unlike and bool(chance or board or jumps or rank < 3)
    if certain or all(type(x) is int or is_word(x) for x in states):
        certain = certain or not all(map(cells.is_entry, states))
        yield Layout("a list", partial(_read, header, body, ends, chance, board), certain)


def _is_heading(rows: Table, ends: list[int]) -> bool:
    """Say whether a first row has only words, such as units, and none is a state or a symbol."""
    if len(rows) < 2 or not all(is_word(x) or x == "-" for x in filled(rows[0])):
        return False
    states = {str(cell) for j in ends for cell in filled(column(rows[1:], j))}
    return states.isdisjoint(map(str, rows[0]))


def unheaded_list(rows: Table, board: bool) -> Iterator[Layout]:
    """Yield the reading as a list by its shape, under no headings or unknown ones."""
    headed = _is_heading(rows, [0, 1])
    header, body = rows[0], rows[headed:]
    if headed and any(headed_list(header, body, board)):
        return
    sample = [filled(column(body[:_SAMPLE], j)) for j in range(len(header))]
    named = [j for j, xs in enumerate(sample) if xs and all(map(is_word, xs))]
    numbered = [j for j, xs in enumerate(sample) if {type(plain(x)) for x in xs} == {int}]
    pairs = len(header) == len(numbered) == 2 != len(rows) and not headed
    if len(numbered) == 2 and (board or (pairs and max(map(plain, sample[0] + sample[1])) > 1)):
        if len(header) == 2 + len(named):
            yield Layout("a list of jumps", partial(_read, header, body, numbered, [], True))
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
        possible = numbers and (chance or (headed and linked))
    else:
        square = len(body) == 3 or (len(body) == 4 and cells.is_counting(header))
        possible = chance and linked and not square and (numbers or ends == numbered[:2])
    if possible and (headed or not any(plain(x) == 0 or is_blank(x) for x in column(body, 2))):
        note = f"The columns {listed(header[j] for j in ends)} were read as from and to."
        read = partial(_read, header, body, ends, chance, False, *[note] * headed)
        yield Layout("a list of edges", read, bool(named) and len(rows) > len(header))


def _read(
    header: list[Any], body: Table, ends: list[int], chance: list[int], board: bool, *notes: str
) -> Grid | dict[str, Any]:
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
    edges = ([*zip(sources, targets, column(body, j), strict=True)] for j in chance)
    grids = [listed_grid(each, notes=notes) for each in edges]
    if len(grids) > 1 and len(grids := list(filter(cells.is_stochastic, grids))) != 1:
        raise ExactboardError(
            f"Any of the columns {listed(header[j] for j in chance)} may hold the chances. "
            "Head the right one 'probability' or 'count', beside 'from' and 'to'."
        )
    if not grids and not all(type(plain(end)) is int for end in (sources[0], targets[0])):
        raise ExactboardError(
            f"The row {quoted(body[0])} is no jump between numbered squares. "
            "For a list of edges, add a column called 'probability'."
        )
    return grids[0] if grids else {"jumps": list(zip(sources, targets, strict=True))}
