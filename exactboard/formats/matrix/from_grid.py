"""From a grid of cells and its rules to a checked state space."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.exact.numbers.scalars import ONE, substituted, symbols_in, total
from exactboard.exact.sparse.arrays import Categorical
from exactboard.expressions.reading import require_symbols, symbol_values
from exactboard.formats.matrix.constraints import Rows
from exactboard.formats.matrix.rates import checked_rates, seems_generator
from exactboard.formats.matrix.repair import Written, repaired
from exactboard.formats.tables.entries import GREEK, Entry, read_entry, require_no_thousands
from exactboard.formats.tables.grid import IN_DOUBT, Grid, folded, require_distinct, state_names
from exactboard.games.matrix.model import matrix_space
from exactboard.games.rules.fields import choice, flag, several
from exactboard.statespace.state_space import Events, StateSpace


class Checked(NamedTuple):
    """Probabilities or rates with no state finished yet, and the rules that their file gives.

    `renamed` has the states' names by the file's own, if the rules may have changed any.
    """

    space: StateSpace
    start: object
    finished: Sequence[Hashable] | None
    notes: tuple[str, ...]
    action_names: Categorical[Hashable] | None = None
    time: str = "discrete"
    renamed: Mapping[Hashable, Hashable] | None = None


def from_grid(
    grid: Grid, rules: Mapping[str, Any], events: Mapping[Any, Events] | None = None
) -> Checked:
    """Check and repair a table. `events` is keyed by the two states that the grid names."""
    with located("states"):
        states, rename = _named(grid, rules.get("states"))
    given = symbol_values(rules.get("values", {}))
    values = symbol_values({**grid.rules.get("values", {}), **given})
    with located("normalize"):
        normalize = flag(rules.get("normalize", False))
    with located("orientation"):
        usual = grid.rules.get("orientation", "rows" if grid.directed else None)
        if usual == IN_DOUBT and normalize and "orientation" not in rules:
            raise ExactboardError(
                "A heading hints that the columns are from, and counts can't show it by their "
                "sums. Set this to rows or columns, whichever are from."
            )
        orientation = rules.get("orientation", None if usual == IN_DOUBT else usual)
        orientation = orientation and choice(orientation, ("rows", "columns"))
    # As a probability 1.200 is refused anyway, so its point is in doubt only among counts.
    for mark in ",." if normalize and grid.thousands_point else ",":
        require_no_thousands((cell for _, _, cell in grid.cells), mark)
    written = _read(grid, states, rename, values, given)
    _require_no_misspelling(written, normalize)
    symbols = symbols_in(entry.value for row in written.values() for _, entry in row)
    time = rules.get("time") or ("continuous" if seems_generator(written) else "discrete")
    if time == "discrete":
        _require_no_words(written, symbols, normalize)
        rows, notes = repaired(written, normalize, orientation, valued=bool(values))
    elif normalize:
        raise ExactboardError("normalize: These are rates. Drop this rule, and ask for jump_chain.")
    else:
        stated = bool(rules.get("time"))
        rows, notes = checked_rates(written, orientation, stated=stated, loops=grid.directed)
    notes = _run_together(symbols) + notes
    if empty := [state for state, row in rows.items() if not row]:
        rows |= {state: {state: ONE} for state in empty}
        # In a generator, that is how an absorbing state is written.
        if time == "discrete" or grid.directed:
            notes += [
                f"A state with no row, or only zeros, is taken to be absorbing: {listed(empty)}."
            ]
    start = _own_start(grid, rows, rename, states[0], "states" in rules)
    finished = [rename[i] for i in grid.rules["finished"]] if "finished" in grid.rules else None
    space = _space(grid, rename, rows, events or {})
    return Checked(space, start, finished, (*grid.notes, *notes), None, time, rename)


def _space(grid: Grid, rename: Any, rows: Rows, events: Mapping[Any, Events]) -> StateSpace:
    number = {state: index for index, state in enumerate(rows)}
    entries = [(i, j, x) for i, row in rows.items() for j, x in row.items() if x]
    sources, targets = (np.array([number[each[k]] for each in entries]) for k in (0, 1))
    earned: Categorical[Events] = Categorical.constant((), len(entries))
    if events := {(rename[i], rename[j]): each for (i, j), each in events.items()}:
        earned = Categorical.of(events.get(each[:2], ()) for each in entries)
    labels = {k: np.array([number[rename[i]] for i in x], int) for k, x in grid.groups.items()}
    probabilities = Categorical.of(each[2] for each in entries)
    return matrix_space(tuple(rows), sources, targets, probabilities, earned, labels)


def _named(grid: Grid, given: object) -> tuple[tuple[Hashable, ...], dict[Hashable, Hashable]]:
    """Return the states in order, and what each of the grid's own is now called."""
    own = list(grid.states)
    if given is None:
        return tuple(own), dict(zip(own, own, strict=True))
    names = state_names(several(given))
    states = tuple(names[name] for name in several(given))
    require_distinct(states, "state")
    if len(states) != len(own):
        raise ExactboardError(f"It has {len(states)} names for {len(own)} states. Give one each.")
    reordered = grid.named and set(states) == set(own)
    return states, dict(zip(own, own if reordered else states, strict=True))


def _read(grid: Grid, states: Any, rename: Any, values: Any, given: Any) -> Written:
    """Return each state's entries that aren't 0, with values for their symbols."""
    written: dict[Hashable, list[tuple[Hashable, Entry]]] = {state: [] for state in states}
    seen = list(values.values())
    for source, target, cell in grid.cells:
        try:
            entry = read_entry(cell)
            if values:
                seen.append(entry.value)
                entry = entry._replace(value=substituted(entry.value, values))
        except ExactboardError:
            with located(f"Row {quoted(rename[source])}, column {quoted(rename[target])}"):
                raise
        if entry.value:
            written[rename[source]].append((rename[target], entry))
    require_symbols(given, symbols_in(seen))
    return written


def _require_no_misspelling(written: Written, normalize: bool) -> None:
    """Refuse a state that is named nearly like another, and lacks a row or a column."""
    entered = {target for row in written.values() for target, _ in row}
    suspects = {
        state: "column" if row else "row"
        for state, row in written.items()
        if not row or (state not in entered and (normalize or total(x[0] for _, x in row) != 1))
    }
    twins = {folded(state): state for state in suspects}
    for state in written if twins else ():
        if (twin := twins.get(folded(state), state)) != state:
            raise ExactboardError(
                f"The state {quoted(twin)} has no {suspects[twin]}, and is spelt nearly like "
                f"{quoted(state)}. Spell them alike; or if they are two states, rename one."
            )


def _require_no_words(written: Written, symbols: Collection[str], normalize: bool) -> None:
    """Refuse a word such as `unknown` that would become a symbol only to make up a row's sum."""
    for word in (x for x in symbols if re.fullmatch(rf"(?!(?i:{GREEK})$)[^\W\d_]{{3,}}", x)):
        uses = [(i, j) for i, row in written.items() for j, x in row if word in symbols_in([x[0]])]
        source, target = uses[0]
        in_sum = list(symbols_in([total(entry.value for _, entry in written[source])]))
        alone = in_sum == [word] and source == uses[-1][0]
        if alone or (normalize and word in in_sum):
            raise ExactboardError(
                f"Row {quoted(source)}, column {quoted(target)}: {quoted(word)} is a word. Give a "
                f"number; or if it is a symbol, give it one letter, or set values.{word}."
            )


def _run_together(names: Collection[str]) -> list[str]:
    """Note a symbol such as `pq` beside `p`, which may have been meant as a product."""
    return [
        f"{name} is read as one symbol. For a product, write {first}*{name[len(first) :]}."
        for name in names
        for first in names
        if name.startswith(first) and re.fullmatch(r"[^\W\d_](_?\d+)?", name[len(first) :])
    ]


def _own_start(grid: Grid, rows: Rows, rename: Any, first: Hashable, reordered: bool) -> object:
    """Return the start that the file gives, or else the first state unless it is absorbing."""
    if "start" not in grid.rules:
        unclear = len(grid.firsts) > 1 and not reordered
        firsts = [rename[state] for state in grid.firsts] if unclear else [first]
        moving = [state for state in firsts if rows[state].keys() != {state} or len(rows) == 1]
        return moving[0] if len(moving) == 1 else None
    start = grid.rules["start"]
    return start and {rename[state]: chance for state, chance in start.items()}
