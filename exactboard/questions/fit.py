"""`fit`, from observed sequences in any form to their chain."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

from exactboard.boards.rules import merged, nested
from exactboard.errors import ExactboardError, quoted
from exactboard.formats.observed.counting import counts_of_sequences
from exactboard.formats.observed.tables import read_columns
from exactboard.formats.tables.rules import TableRules
from exactboard.limits import Limits, as_limits
from exactboard.questions.analysis import Analysis, analyzed

_FILE_NAME = re.compile(r"[^,\n]*\.[A-Za-z]{1,4}")
_EXAMPLE = "Give a list of states, such as ['dry', 'wet', 'wet'], a list of such lists, or a file."


def fit(
    sequences: object,
    prior: object = 0,
    *,
    limits: Limits | Mapping[str, int] | None = None,
    **rules: object,
) -> Analysis:
    """Return the chain that observed sequences give by maximum likelihood, ready for questions.

    An entry of its matrix is the count of that transition over the count of all from its state.
    States are in sorted order, and the start is the first one observed. None and NaN are missing
    observations, across which nothing is counted.

    Args:
        sequences: A sequence of states, a list of sequences, or a mapping of subjects to them;
            or a file, some text or a data frame, with columns such as `id`, `time` and `state`.
        prior: What is added to every count first, which may be a symbol.
        limits: A `Limits`, or a mapping of some limits' names to values.
        rules: Those of `analyze`, such as `start`. `states` may add states that weren't seen, and
            `table` names the columns, as in `table={"state": "weather"}`.

    >>> days = fit(["dry", "dry", "wet", "dry", "wet", "wet", "dry"])
    >>> days.counts.tolist(), days.matrix["dry", "wet"]
    ([[1, 2], [2, 1]], 2/3)
    >>> fit("SSRSRR", prior=1).matrix.tolist()
    [[1/2, 1/2], [3/5, 2/5]]
    """
    rules = merged({"table": {"layout": "observed"}}, nested(rules))
    with as_limits(limits):
        model = _as_model(sequences, rules)
    analysis = analyzed(model, {**rules, "prior": prior} if prior != 0 else rules, limits)
    if analysis._view.spec.kind != "fit":
        raise ExactboardError(f"That is a model already, and no observed sequence. {_EXAMPLE}")
    return analysis


def _as_model(given: Any, rules: Mapping[str, Any]) -> object:
    """Return the counts of Python's sequences, or a file or some text for `analyze` to read."""
    if isinstance(given, os.PathLike):
        return given
    if isinstance(given, str):
        if os.path.isfile(given) or _FILE_NAME.fullmatch(given):  # noqa: PTH113 (it never raises)
            return given
        return f"{given}\n"
    if isinstance(given, list) and given and all(isinstance(x, Mapping) for x in given):
        names = dict.fromkeys(name for record in given for name in record)
        given = {name: [record.get(name) for record in given] for name in names}
        return read_columns(given, TableRules.of(rules))
    if hasattr(given, "columns") and hasattr(given, "itertuples"):
        if any(given.index.names) or given.index.dtype.kind == "M":
            given = given.reset_index(names=[name or "time" for name in given.index.names])
        if all(type(name) is int for name in given) and [*given][:1] == [0]:
            given = given.to_numpy()  # Its columns are only numbered, so its rows are sequences.
        else:
            given = {name: column.tolist() for name, column in given.items()}
            return read_columns(given, TableRules.of(rules))
    if isinstance(given, Mapping) and rules["table"].get("state", "state") in given:
        return read_columns({k: _items(x) for k, x in given.items()}, TableRules.of(rules))
    return counts_of_sequences(_sequences(given), rules)


def _sequences(given: Any) -> list[list[Any]]:
    if isinstance(given, Mapping):
        return list(map(_items, given.values()))
    items = _items(given)
    first = items[0] if items else None
    if isinstance(first, Iterable) and not isinstance(first, str):
        return list(map(_items, items))
    words = [x for x in items[:1000] if isinstance(x, str) and len(x) > 2]
    if len(set(words)) == len(items) and all(len(set(x)) * 2 <= len(x) for x in words) and items:
        raise ExactboardError(
            f"{quoted(first)} may be a state, or a sequence of letters. Give a list of lists, "
            "as with [list(x) for x in sequences]."
        )
    return [items]


def _items(given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, Iterable) or isinstance(given, Set | Mapping | bytes):
        raise ExactboardError(f"{quoted(given)} is no sequence. {_EXAMPLE}")
    if isinstance(given, str) and re.search(r"[\s,]", given):
        return given.replace(",", " ").split()
    return list(given)
