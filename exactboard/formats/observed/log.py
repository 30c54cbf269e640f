"""A log: a row for each observation, with its state, and perhaps its time and its subject."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from exactboard.boards.rules import is_none
from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.formats.observed.counting import coded, counted, is_missing
from exactboard.formats.observed.times import clocks_of, one_step_apart
from exactboard.formats.tables import headings
from exactboard.formats.tables.cells import (
    SAMPLE,
    DateCell,
    is_number,
)
from exactboard.formats.tables.columns import ListTable
from exactboard.formats.tables.grid import Grid, folded, is_blank
from exactboard.formats.tables.headings import Words, is_weight, word_set, words_in
from exactboard.formats.transitions import Transitions
from exactboard.linalg.arrays import Categorical, Indices

STATE_WORDS = word_set("state states status zustand etat estado stato")
TIME_WORDS = headings.TIME | word_set("datetime quarter hour minute turn zeit datum fecha")
_SEQUENCE = word_set("sequence observed observation observations x")
_SUBJECT = word_set(
    "id subject patient person individual participant customer user client firm company account "
    "machine unit animal household respondent session run path trajectory replicate station ptnum"
)
# These may stand beside a word for a time or a subject, as in `visit_no`.
_FILLERS = word_set("id no number name of observation point s")
_ENDS = headings.PLAIN_ENDS | word_set("next prev previous")
_ROLES = "state", "time", "id"


def role_of(heading: object) -> str | None:
    """Return whether a heading names the `state`, the `time` or the subject's `id`.

    >>> role_of("Health status"), role_of("visit_no"), role_of("patientId"), role_of("next state")
    ('state', 'time', 'id', None)
    """
    words = words_in(heading) if isinstance(heading, str) else Words()
    if heading in ("t", "T", "n"):
        return "time"
    if not words or words & _ENDS:
        return None
    if words & STATE_WORDS or words <= _SEQUENCE:
        return "state"
    if words & TIME_WORDS and words <= TIME_WORDS | _FILLERS:
        return "time"
    return "id" if "id" in words or (words & _SUBJECT and words <= _SUBJECT | _FILLERS) else None


def _alike(subjects: Sequence[str]) -> list[str]:
    """Return a note if two subjects' names differ only in form, as BOB and bob do."""
    first: dict[str, str] = {}
    for name in subjects:
        if not name.isdigit() and (other := first.setdefault(folded(name), name)) != name:
            pair = f"{quoted(other)} and {quoted(name)}"
            return [f"{pair} are taken to be two subjects. If they are one, spell them alike."]
    return []


@dataclass(frozen=True)
class Log:
    """A row for each observation. `table` has the first rows, and `columns` all of them."""

    table: ListTable
    columns: Grid
    numbers: Sequence[int]

    def counts(self) -> Transitions:
        """Return the counts of its transitions."""
        state, time, subject = self._roles()
        rules, cells = self.table.block.rules, coded(self.columns[state])
        self._require_states(state, cells)
        subjects, notes = np.zeros(len(cells), int), list[str]()
        if subject is not None:
            written = self._complete(subject, "subject")
            names = coded([normalize("NFC", str(x).strip()) for x in written.values])
            subjects = names.codes[written.codes]
            notes += _alike(names.values)
        if others := [self.table.name(j) for j in self._free(state, time, subject)]:
            if time is None and subject is None and "time" not in rules.columns:
                raise ExactboardError(
                    f"The column {quoted(others[0])} may hold the subjects or the times. Set "
                    "table.id or table.time to it; or to take the rows in order, table.time=none."
                )
            notes.append(f"These columns were left out: {listed(others)}.")
        if time is None:
            order = subjects.argsort(kind="stable")
            return counted(cells[order], np.diff(subjects[order]) == 0, rules.model, notes)
        return self._by_time(cells, subjects, time, notes)

    def _by_time(
        self, cells: Categorical[Any], subjects: Indices, time: int, notes: list[str]
    ) -> Transitions:
        """Return the counts, if all the ways to read the times that make sense agree on them."""
        rules, times = self.table.block.rules, self._complete(time, "time")
        with located(f"The column {quoted(self.table.name(time))}"):
            clocks = clocks_of(times.values)
        readings, refusals = [], []
        for clock in clocks:
            try:
                by_row = clock._replace(ticks=clock.ticks[times.codes])
                readings.append(one_step_apart(by_row, subjects, rules.step, self._place))
            except ExactboardError as refusal:
                refusals.append(refusal)
        if not readings:
            raise refusals[0]
        order, follows, remarks = readings[0]
        if any((x != order).any() or (y != follows).any() for x, y, _ in readings):
            raise ExactboardError(
                f"In a date such as {quoted(times.values[-1])}, the day or the month may come "
                "first, and the two give different steps. Write the dates as 2024-03-31; or to "
                "take the rows in order, set table.time=none."
            )
        return counted(cells[order], follows, rules.model, [*notes, *remarks])

    def _roles(self) -> tuple[int, int | None, int | None]:
        """Return the columns of the states, the times and the subjects."""
        table, said = self.table, self.table.block.rules.columns
        found = {x: None if is_none(said[x]) else table.given(x) for x in _ROLES if x in said}
        for role in (x for x in _ROLES if x not in said):
            headed = [j for j in self._free(*found.values()) if role_of(table.heading(j)) == role]
            if len(headed) > 1:
                raise self._unclear(role, headed)
            found[role] = next(iter(headed), None)
        free = self._free(*found.values())
        if (state := found["state"]) is None:
            if len(free) != 1:
                raise self._unclear("state", free or range(len(self.columns)))
            state = free[0]
        if state in (found["time"], found["id"]) or found["time"] == found["id"] is not None:
            raise ExactboardError("One column is named for two parts of the sequence. Name two.")
        if "state" not in said:
            for j in self._free(state, *found.values()):
                if is_weight(table.heading(j), headings.WEIGHT):
                    raise ExactboardError(
                        f"The column {quoted(table.name(j))} may hold counts, but a row of a "
                        "sequence counts once. To leave it out, name the states in table.state."
                    )
        return state, found["time"], found["id"]

    def _free(self, *taken: int | None) -> list[int]:
        """Return the other columns that hold anything but the rows' own numbers."""
        table = self.table
        others = (j for j in range(len(self.columns)) if j not in taken and table.samples[j])
        return [j for j in others if not (table.is_index(j) and is_blank(table.heading(j)))]

    def _unclear(self, role: str, columns: Sequence[int]) -> ExactboardError:
        noun = "subject" if role == "id" else role
        return ExactboardError(
            f"This seems to be an observed sequence, and any of the columns "
            f"{listed(map(self.table.name, columns), 6)} may hold its {noun}s. Set table.{role} "
            "to one; or if it lists edges, set table.from, table.to and table.probability."
        )

    def _complete(self, j: int, noun: str) -> Categorical[Any]:
        """Return a column that must have no empty cell."""
        cells = coded(self.columns[j])
        # Most are digits, which spares a million times the slower test.
        doubtful = (
            k for k, x in enumerate(cells.values) if not (type(x) is str and x[:1].isdigit())
        )
        if (code := next((k for k in doubtful if is_missing(cells.values[k])), None)) is not None:
            row = self._place(int((cells.codes == code).argmax()))
            raise ExactboardError(f"{row} has no {noun}. Fill it in, or remove the row.")
        return cells

    def _require_states(self, j: int, cells: Categorical[Any]) -> None:
        """Refuse measurements, dates and a second header, where states should be."""
        is_said = "state" in self.table.block.rules.columns
        for code, cell in enumerate(cells.values[: 5 * SAMPLE]):
            is_measure = (
                not is_said
                and is_number(cell)
                and not re.fullmatch(r"[-+]?\d+(\.0*)?", str(cell).strip())
            )
            if (
                (is_measure and not is_missing(cell))
                or isinstance(cell, DateCell)
                or (cell and cell == self.table.heading(j))
            ):
                raise ExactboardError(
                    f"{self._place(int((cells.codes == code).argmax()))} has {quoted(cell)} where "
                    "the sequence should have a state. Give each row a name or a whole number; "
                    "or to take the column as it is, name it in table.state."
                )

    def _place(self, row: int) -> str:
        return f"Row {self.numbers[row]}"
