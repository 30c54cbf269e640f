"""The explicit formats of the model checkers PRISM and Storm: `.tra` with `.lab`, and `.drn`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from exactboard.errors import ExactboardError, located, quoted
from exactboard.files.grid import Grid, require_distinct, state_names
from exactboard.files.structured import read_json
from exactboard.limits import Limits

# A comment of ours in a `.drn` holds what the format can't: names, and a start by chance.
OUR_REMARK = "// exactboard: "
FINISHED = "finished"

_NUMBER = "[0-9]{1,18}"
_OTHER_KINDS = r"(?i)\b(ctmc|mdp|pomdp|markov automaton|ma|smg)\b"


def read_tra(text: str, labels: str | None, limits: Limits) -> Grid:
    """Return the chain of a `.tra` file, with the labels of its `.lab`."""
    lines = list(_lines(text, "#"))
    head = lines.pop(0)[1].split() if lines else []
    if len(head) == 3 or re.search(_OTHER_KINDS, " ".join([*head, text.partition("\n")[0]])):
        raise _not_a_chain()
    counted = len(head) == 2 and all(re.fullmatch(_NUMBER, each) for each in head)
    if not counted and [word.lower() for word in head] != ["dtmc"]:
        raise ExactboardError("It must begin with the counts of states and transitions, or 'dtmc'.")
    cells = []
    for number, line in lines:
        # A last word that begins with a letter is PRISM's name of the action.
        match = re.fullmatch(rf"({_NUMBER})\s+({_NUMBER})\s+(\S+)(?:\s+[^\W\d]\w*)?", line)
        if not match:
            raise _bad_line(number, line, "from, to and a probability, as in '0 1 0.5'")
        cells.append((int(match[1]), int(match[2]), match[3]))
    if counted and int(head[1]) != len(cells):
        raise ExactboardError(
            f"It announces {head[1]} transitions and has {len(cells)}. Export it again."
        )
    size = int(head[0]) if counted else 1 + max((max(i, j) for i, j, _ in cells), default=-1)
    with located("its .lab file"):
        groups = _read_lab(labels or "")
    return _grid(size, cells, groups, {}, limits)


def _read_lab(text: str) -> dict[str, list[int]]:
    if "#DECLARATION" in text:
        declared, _, text = text.partition("#DECLARATION")[2].partition("#END")
        names, lines = {name: name for name in declared.split()}, list(_lines(text, "#"))
    else:
        lines = list(_lines(text, "#"))
        names = dict(re.findall(r'(\d+)="([^"]*)"', lines.pop(0)[1])) if lines else {}
    groups: dict[str, list[int]] = {name: [] for name in names.values()}
    for number, line in lines:
        state, *keys = line.replace(":", " ").split() or [""]
        if not re.fullmatch(_NUMBER, state) or not names.keys() >= set(keys):
            raise _bad_line(number, line, "a state and labels that the file declares")
        for key in keys:
            groups[names[key]].append(int(state))
    return groups


def read_drn(text: str, limits: Limits) -> Grid:
    """Return the chain of a `.drn` file."""
    header, found, body = text.partition("@model")
    kind = re.search(r"^@type:\s*(.*)$", header, re.M)
    size = re.search(rf"^@nr_states\s+({_NUMBER})$", header, re.M)
    if not (found and kind and size):
        raise ExactboardError("It lacks @type, @nr_states or @model. Export it from Storm again.")
    if kind[1].strip().upper() != "DTMC":
        raise _not_a_chain()
    placeholders = dict(re.findall(r"^(\$\d+)\s*:\s*(.*)$", header, re.M))
    cells, groups, states = [], dict[str, list[int]](), list[int]()
    for number, line in _lines("\n" * header.count("\n") + body, "//"):
        if match := re.fullmatch(rf"state ({_NUMBER})\s*(?:\[.*?\])?(.*)", line):
            states.append(int(match[1]))
            for label in re.findall(r'"[^"]*"|\S+', match[2]):
                groups.setdefault(label.strip('"'), []).append(states[-1])
        elif states and (match := re.fullmatch(rf"({_NUMBER})\s*:\s*(.+)", line)):
            cells.append((states[-1], int(match[1]), placeholders.get(match[2]) or match[2]))
        elif not states or not line.startswith("action"):
            raise _bad_line(number, line, "'state 0', 'action 0' or '1 : 1/2'")
    if len(states) != int(size[1]) or set(states) != set(range(len(states))):
        raise ExactboardError(f"It announces {size[1]} states, and lists others. Export it again.")
    remark = re.search(rf"^{OUR_REMARK}(.*)$", header, re.M)
    return _grid(len(states), cells, groups, read_json(remark[1]) if remark else {}, limits)


def _grid(
    size: int,
    cells: Sequence[tuple[int, int, str]],
    groups: Mapping[str, list[int]],
    ours: Any,
    limits: Limits,
) -> Grid:
    if size > limits.states:
        raise limits.refusal("states", f"The chain has {size:,} states")
    used = [*(max(i, j) for i, j, _ in cells), *(i for group in groups.values() for i in group)]
    if max(used, default=0) >= size:
        raise ExactboardError(
            f"State {max(used, default=0)} is past the {size} that there are. Count from 0."
        )
    rules: dict[str, Any] = {}
    if initial := groups.get("init"):
        rules["start"] = {initial[0]: 1} if len(initial) == 1 else None
    names: Sequence[Any] = range(size)
    if ours:
        names, chances = _our_remark(ours, size, len(initial or ()))
        rules["finished"] = [names[state] for state in groups.get(FINISHED, ())]
        rules["start"] = {names[i]: x for i, x in zip(initial or (), chances, strict=False)} or None
    return Grid(
        names,
        [(names[i], names[j], cell) for i, j, cell in cells],
        directed=True,
        rules=rules,
        groups={label: [names[state] for state in group] for label, group in groups.items()},
    )


def _our_remark(ours: Any, size: int, starts: int) -> tuple[list[Any], list[Any]]:
    names, chances = (
        ours.get(key) if isinstance(ours, dict) else None for key in ("states", "start")
    )
    if (
        not (isinstance(names, list) and isinstance(chances, list))
        or not all(isinstance(name, int | str) for name in names)
        or len(names) != size
        or len(chances) not in (0, starts)
    ):
        raise ExactboardError(f"The line {OUR_REMARK!r} doesn't fit the chain. Remove it.")
    states = list(map(state_names(names).__getitem__, names))
    require_distinct(states, "state")
    return states, chances


def _lines(text: str, comment: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith(comment):
            yield number, line


def _bad_line(number: int, line: str, wanted: str) -> ExactboardError:
    return ExactboardError(f"Line {number}: {quoted(line)} can't be read. Give {wanted}.")


def _not_a_chain() -> ExactboardError:
    return ExactboardError("It holds choices or rates. Export a discrete-time chain (a DTMC).")
