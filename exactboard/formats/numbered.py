"""What the formats share: numbered lines, numbered states with labels, and refusals."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.tables.grid import Grid
from exactboard.limits import in_force

NUMBER = "[0-9]{1,18}"
INITIAL = "init"

# A line's number, and its text.
Line = tuple[int, str]
# The states that have each label.
Labels = Mapping[str, Sequence[int]]


class Transition(NamedTuple):
    """A step of the chain, with the line that gives it."""

    line: int
    source: int
    target: int
    chance: str


def numbered_lines(text: str) -> list[Line]:
    """Return the lines that aren't blank."""
    return [each for each in enumerate(map(str.strip, text.split("\n")), 1) if each[1]]


def uncommented(lines: Iterable[Line], mark: str) -> list[Line]:
    """Return the lines that don't begin with a comment's mark."""
    return [each for each in lines if not each[1].startswith(mark)]


def distinct_chances(transitions: Sequence[Transition]) -> dict[str, int]:
    """Return each way that a chance is written, with the first line that has it."""
    first: dict[str, int] = {}
    for each in transitions:
        first.setdefault(each.chance, each.line)
    return first


def numbered_grid(size: int, transitions: Sequence[Transition], labels: Labels) -> Grid:
    """Return the grid of a chain. Where several states are initial, the user must choose."""
    if size > in_force().states:
        raise in_force().refusal("states", f"The chain has {size:,} states")
    if not size:
        raise ExactboardError("It has no states. Export it again.")
    for line, source, target, _ in transitions:
        require_within(size, max(source, target), line)
    for chance, line in distinct_chances(transitions).items():
        if re.match(r"[\[(][^,]*,", chance):
            raise not_a_chain(line, f"{quoted(chance)} is an interval")
    groups = {label: list(dict.fromkeys(states)) for label, states in labels.items()}
    initial = groups.get(INITIAL)
    return Grid(
        range(size),
        [each[1:] for each in transitions],
        directed=True,
        rules={"start": None if len(initial) > 1 else {initial[0]: 1}} if initial else {},
        groups=groups,
    )


def require_within(size: int, state: int, line: int) -> None:
    """Refuse a state that the chain doesn't have."""
    if state >= size:
        raise ExactboardError(
            f"Line {line}: State {state} is past the {size} that there are. Count from 0."
        )


def require_count(line: int, announced: int, found: int, noun: str) -> None:
    """Refuse a count that the rest of the file doesn't bear out."""
    if announced != found:
        raise ExactboardError(
            f"Line {line}: It announces {announced} {noun} and has {found}. "
            "Export it again, or correct the count."
        )


def bad_line(number: int, line: str, wanted: str) -> ExactboardError:
    """Return the refusal of a line that should have been `wanted`."""
    return ExactboardError(f"Line {number}: {quoted(line)} can't be read. Give {wanted}.")


def not_a_chain(line: int, cause: str) -> ExactboardError:
    """Return the refusal of another kind of model."""
    return ExactboardError(
        f"Line {line}: {cause}. Export a discrete-time chain with fixed probabilities (a DTMC)."
    )
