"""Storm's `.drn`, which PRISM writes too."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.numbers.scalars import symbols_in
from exactboard.formats.numbered import (
    INITIAL,
    NUMBER,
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
from exactboard.formats.structured import read_json
from exactboard.formats.tables.entries import read_entry
from exactboard.formats.tables.grid import Grid, require_distinct, state_names

# A comment of ours holds what the format can't: names, and a start by chance.
OUR_REMARK = "// exactboard: "
FINISHED = "finished"

_LABEL = r'"[^"]*"|[^\s"]+'
_STATE = re.compile(rf"state\s+({NUMBER})\b(?:\s*\[[^\]]*\])?((?:\s*(?!\[)(?>{_LABEL}))*)")
_TRANSITION = re.compile(rf"({NUMBER})\s*:\s*(.+)")


def is_drn(text: str) -> bool:
    """Say whether text has the line that ends this format's header."""
    return bool(re.search(r"^@model\s*$", text, re.M))


def read_drn(text: str) -> Grid:
    """Return the chain, with its labels. Rewards and the names of actions are passed over."""
    lines = numbered_lines(text)
    end = next((place for place, each in enumerate(lines) if each[1] == "@model"), 0)
    header = _header(uncommented(lines[:end], "//"))
    _require_a_chain(header)
    body = _Body(dict(re.findall(r"^(\$\S+?)\s*:\s*(.*)$", _text(header, "placeholders"), re.M)))
    for number, line in uncommented(lines[end + 1 :], "//"):
        body.read(number, line)
    _require_whole(header, body)
    grid = numbered_grid(len(body.states), body.transitions, body.labels)
    if "parameters" in header:
        _require_declared(body.transitions, _text(header, "parameters").split())
    remarks = (line for _, line in lines[:end] if line.startswith(OUR_REMARK))
    remark = next(remarks, None)
    return _with_our_names(grid, remark.removeprefix(OUR_REMARK)) if remark else grid


def _header(lines: Sequence[Line]) -> dict[str, list[Line]]:
    """Return what follows each `@key`, on its own line and on later ones."""
    header: dict[str, list[Line]] = {}
    current: list[Line] = []
    for number, line in lines:
        match = re.fullmatch(r"@(\w+):?\s*(.*)", line)
        if match:
            current = header.setdefault(match[1], [])
        if rest := match[2] if match else line:
            current.append((number, rest))
    return header


def _text(header: Mapping[str, Sequence[Line]], key: str) -> str:
    return "\n".join(line for _, line in header.get(key, ()))


def _require_a_chain(header: Mapping[str, Sequence[Line]]) -> None:
    if not (header.get("type") and header.get("nr_states")):
        raise ExactboardError("It lacks @type, @nr_states or @model. Export it from Storm again.")
    number, kind = header["type"][0]
    if kind.upper() != "DTMC":
        raise not_a_chain(number, f"The model's kind is {quoted(kind)}")
    for number, values in header.get("value_type", ()):
        if values.endswith("interval"):
            raise not_a_chain(number, "Its probabilities are intervals")


@dataclass
class _Body:
    """What the lines after `@model` have given so far. `states` has the line of each."""

    placeholders: Mapping[str, str]
    states: dict[int, int] = field(default_factory=dict)
    transitions: list[Transition] = field(default_factory=list)
    labels: dict[str, list[int]] = field(default_factory=dict)
    state: int = 0
    has_action: bool = False

    def read(self, number: int, line: str) -> None:
        if self.states and (match := _TRANSITION.fullmatch(line)):
            chance = self.placeholders.get(match[2]) or match[2]
            if "$" in chance:
                raise bad_line(number, line, "a value, or one of the @placeholders")
            self.transitions.append(Transition(number, self.state, int(match[1]), chance))
        elif match := _STATE.fullmatch(line):
            self.state, self.has_action = int(match[1]), False
            if self.states.setdefault(self.state, number) != number:
                raise ExactboardError(
                    f"Line {number}: State {self.state} is listed twice. Renumber or remove one."
                )
            for label in re.findall(_LABEL, match[2]):
                self.labels.setdefault(label.strip('"'), []).append(self.state)
        elif self.states and line.startswith("action"):
            if self.has_action:
                raise not_a_chain(number, f"State {self.state} has a choice of actions")
            self.has_action = True
        else:
            raise bad_line(number, line, "'state 0', 'action 0' or '1 : 1/2'")


def _require_whole(header: Mapping[str, Sequence[Line]], body: _Body) -> None:
    """Refuse a file that has lost lines, or gained some."""
    for noun in "states", "choices":
        for number, count in header.get(f"nr_{noun}", ()):
            if not re.fullmatch(NUMBER, count):
                raise bad_line(number, count, f"the number of {noun}")
            require_count(number, int(count), len(body.states), noun)
    sources = {each.source for each in body.transitions}
    for state, number in body.states.items():
        require_within(len(body.states), state, number)
        if state not in sources:
            raise ExactboardError(
                f"Line {number}: State {state} has no transitions. "
                f"Export it again, or if the state is absorbing, add '{state} : 1'."
            )


def _require_declared(transitions: Sequence[Transition], parameters: Sequence[str]) -> None:
    """Refuse a stray letter, which would pass for a symbol."""
    for chance, line in distinct_chances(transitions).items():
        with located(f"Line {line}"):
            if stray := symbols_in([read_entry(chance).value]).keys() - set(parameters):
                raise ExactboardError(
                    f"{quoted(min(stray))} is not among the @parameters. Correct it, or add it."
                )


def _with_our_names(grid: Grid, remark: str) -> Grid:
    """Return the grid with the names, the start and the finish that we exported."""
    with located(f"The line {OUR_REMARK!r}"):
        ours = read_json(remark)
    names, chances = (
        ours.get(key) if isinstance(ours, dict) else None for key in ("states", "start")
    )
    initial = grid.groups.get(INITIAL, ())
    if (
        not (isinstance(names, list) and isinstance(chances, list))
        or not all(isinstance(name, int | str) for name in names)
        or len(names) != len(grid.states)
        or len(chances) not in (0, len(initial))
    ):
        raise ExactboardError(f"The line {OUR_REMARK!r} doesn't fit the chain. Remove it.")
    states = list(map(state_names(names).__getitem__, names))
    require_distinct(states, "state")
    named = dict(zip(grid.states, states, strict=True))
    groups = {label: [named[state] for state in group] for label, group in grid.groups.items()}
    start = dict(zip(groups.get(INITIAL, ()), chances, strict=False))
    return replace(
        grid,
        states=states,
        cells=[(named[source], named[target], cell) for source, target, cell in grid.cells],
        rules={"start": start or None, "finished": groups.get(FINISHED, [])},
        groups=groups,
    )
