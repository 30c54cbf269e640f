"""The labels of states, in PRISM's form or in Storm's."""

import re
from collections.abc import Sequence

from exactboard.errors import ExactboardError
from exactboard.formats.numbered import (
    INITIAL,
    NUMBER,
    Labels,
    Line,
    bad_line,
    require_within,
    uncommented,
)

_DECLARED = r'([0-9]+)="([^"]*)"'


def read_lab(lines: Sequence[Line], size: int) -> Labels:
    """Return the states that have each label.

    >>> read_lab([(1, '0="init" 1="won"'), (2, "0: 0"), (3, "2: 1")], size=3)
    {'init': [0], 'won': [2]}
    """
    from_storm = any(line.startswith("#DECLARATION") for _, line in lines)
    names, rest = _storm_names(lines) if from_storm else _prism_names(lines)
    labels: dict[str, list[int]] = {name: [] for name in names.values()}
    for number, line in uncommented(rest, "#"):
        state, *keys = re.sub(rf"^({NUMBER})\s*:", r"\1 ", line).split()
        if not re.fullmatch(NUMBER, state) or not names.keys() >= set(keys):
            raise bad_line(number, line, "a state and labels that the file declares")
        require_within(size, int(state), number)
        for key in keys:
            labels[names[key]].append(int(state))
    if labels.get(INITIAL) == []:
        raise ExactboardError(
            f"The label {INITIAL!r} is declared, but no state has it. Give it to the start."
        )
    return labels


def _prism_names(lines: Sequence[Line]) -> tuple[dict[str, str], Sequence[Line]]:
    """Return the label that each number stands for, and the remaining lines."""
    if not (lines := uncommented(lines, "#")):
        return {}, []
    number, line = lines[0]
    if re.sub(_DECLARED, "", line).strip():
        raise bad_line(number, line, """the labels first, as in '0="init" 1="won"'""")
    return dict(re.findall(_DECLARED, line)), lines[1:]


def _storm_names(lines: Sequence[Line]) -> tuple[dict[str, str], Sequence[Line]]:
    """Return the labels, which stand for themselves, and the remaining lines."""
    for place, (_, line) in enumerate(lines, 1):
        if "#END" in line:
            head = " ".join(text for _, text in lines[:place])
            names = head.partition("#DECLARATION")[2].partition("#END")[0].split()
            return {name: name for name in names}, lines[place:]
    raise ExactboardError("#DECLARATION has no #END. Put that after the names of the labels.")
