"""Transitions as PRISM or Storm lists them in a `.tra`, and PRISM's `.pexp`, which adds labels."""

import re
from collections.abc import Sequence
from dataclasses import replace

from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.numbers.scalars import is_negative
from exactboard.formats.numbered import (
    INITIAL,
    NUMBER,
    Labels,
    Line,
    Transition,
    bad_line,
    distinct_chances,
    not_a_chain,
    numbered_grid,
    numbered_lines,
    require_count,
    require_within,
    uncommented,
)
from exactboard.formats.prism.lab import read_lab
from exactboard.formats.tables.entries import read_entry
from exactboard.formats.tables.grid import Grid

_KINDS = "i?dtmc|ctmc|i?(?:po|ct)?mdp|ma|markov automaton|lts|smg|csg|stpg"
# PRISM names the kind in a comment, and Storm on a line of its own.
_KIND = re.compile(rf"#\s*Transitions \(({_KINDS})\)|#?\s*({_KINDS})", re.I)
_SECTION = re.compile(r"# (States|Labels|Observations|State rewards|Transition rewards)")
_ACTION = r"(?:\s+[^\W\d]\w*)?"
_PLAIN = re.compile(rf"({NUMBER})\s+({NUMBER})\s+(\[.*\]|\S+){_ACTION}")
_ROW = re.compile(rf"({NUMBER})((?:\s+[^\s:]+:{NUMBER})+){_ACTION}")
_START = re.compile(rf"-\s+({NUMBER})\s+-")


def is_tra(text: str) -> bool:
    """Say whether text begins as PRISM's exports do."""
    return bool(re.match(rf"\s*# Transitions \((?i:{_KINDS})\)\s+(?:[1-9][0-9]*\s){{2}}", text))


def read_tra(text: str, lab: str | None, *, normalize: bool = False) -> Grid:
    """Return the chain, with its own labels or else those of its `.lab`.

    `normalize` says that the user wants rows divided by their sums.
    """
    sections = _sections(text)
    declared = _is_declared(sections["Transitions"])
    (number, head), *lines = uncommented(sections["Transitions"], "#") or [(1, "")]
    counts = _counts(number, head)
    transitions, starts = _transitions(lines)
    size = counts[0] if counts else 1 + max((max(x[1:3]) for x in transitions), default=-1)
    if counts:
        require_count(number, counts[1], len(transitions), "transitions")
    if "States" in sections:
        # The first line names the variables.
        listed = uncommented(sections["States"], "#")[1:]
        require_count(number, size, len(listed), "states")
    if "Labels" in sections:
        labels = read_lab(sections["Labels"], size)
    else:
        with located("its .lab file"):
            labels = read_lab(numbered_lines(lab or ""), size)
    grid = numbered_grid(size, transitions, _started(labels, starts, size))
    if not (declared or normalize):
        _require_no_rates(transitions)
    if len(sections) > 1 and "start" not in grid.rules:
        note = f"No state has the label {INITIAL!r}, so the usual start is the first."
        return replace(grid, notes=(note,))
    return grid


def _sections(text: str) -> dict[str, list[Line]]:
    """Return the lines under each heading. The transitions come first, and need none."""
    current: list[Line] = []
    sections = {"Transitions": current}
    for number, line in numbered_lines(text):
        if heading := _SECTION.fullmatch(line):
            current = sections.setdefault(heading[1], [])
        else:
            current.append((number, line))
    return sections


def _is_declared(lines: Sequence[Line]) -> bool:
    """Say whether the file says that it is a DTMC, and refuse one that says otherwise."""
    for number, line in lines:
        if match := _KIND.fullmatch(line):
            if (kind := (match[1] or match[2]).upper()) != "DTMC":
                raise not_a_chain(number, f"The model's kind is {kind}")
            return True
        if not line.startswith("#"):
            break
    return False


def _counts(number: int, head: str) -> list[int]:
    """Return PRISM's counts of states and transitions. Storm gives none."""
    if head.lower() == "dtmc":
        return []
    if not re.fullmatch(rf"(?!0\s){NUMBER}(\s+{NUMBER}){{1,3}}", head):
        raise ExactboardError(
            f"Line {number}: It must begin with the counts of states and transitions, or 'dtmc'."
        )
    counts = list(map(int, head.split()))
    if len(counts) > 2:
        raise not_a_chain(number, f"{quoted(head)} counts choices, as an MDP's first line does")
    return counts


def _transitions(lines: Sequence[Line]) -> tuple[list[Transition], dict[int, int]]:
    """Return the transitions, and each state that is marked as initial with its line."""
    found, starts = [], {}
    for number, line in lines:
        if match := _PLAIN.fullmatch(line):
            found.append(Transition(number, int(match[1]), int(match[2]), match[3]))
        elif match := _ROW.fullmatch(line):
            for chance, target in (pair.split(":") for pair in match[2].split()):
                found.append(Transition(number, int(match[1]), int(target), chance))
        elif match := _START.fullmatch(line):
            starts[int(match[1])] = number
        else:
            raise bad_line(number, line, "from, to and a probability, as in '0 1 0.5'")
    return found, starts


def _started(labels: Labels, starts: dict[int, int], size: int) -> Labels:
    """Return the labels, with the initial states that the transitions mark."""
    for state, line in starts.items():
        require_within(size, state, line)
        if starts.keys() != set(labels.get(INITIAL, starts)):
            raise ExactboardError(
                f"Line {line}: The initial states aren't those labelled {INITIAL!r}. "
                "Export the transitions and the labels together."
            )
    return {INITIAL: list(starts), **labels} if starts else labels


def _require_no_rates(transitions: Sequence[Transition]) -> None:
    """Refuse a CTMC, whose file may differ from a DTMC's in nothing but its values."""
    # Rounding may leave a chance a little over 1.
    most = read_entry("1.001").value
    for chance, line in distinct_chances(transitions).items():
        with located(f"Line {line}"):
            value = read_entry(chance).value
        if is_negative(most - value):
            raise ExactboardError(
                f"Line {line}: {quoted(chance)} is over 1, like a rate in a CTMC. "
                "Export a DTMC, or set normalize=true to divide each row by its sum."
            )
