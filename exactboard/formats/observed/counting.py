"""From observed states to the counts of their transitions."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np

from exactboard.boards.rules import several
from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.matrix.doubts import near_pairs
from exactboard.formats.tables.grid import folded, is_blank, state_names
from exactboard.formats.transitions import Transitions
from exactboard.linalg.arrays import Categorical, Indices, Mask
from exactboard.models.names import in_order
from exactboard.numbers.scalars import Ratio
from exactboard.results.display import plural

_MISSING = re.compile(r"NA|<NA>|#N/A|(?i:n/a|nan|nat|null|missing)|[-–—?.]")
# A name that is nearly another's is taken for a slip if the other is so many times as common.
_RARE = 5


def is_missing(cell: object) -> bool:
    """Say whether a cell stands for an observation that wasn't made."""
    if isinstance(cell, str):
        return is_blank(cell) or bool(_MISSING.fullmatch(cell.strip()))
    return cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>")


def coded(cells: Sequence[Any]) -> Categorical[Any]:
    """Return a column by its distinct cells, in the order of their first rows."""
    try:
        codes = dict.fromkeys(cells, 0)
    except TypeError:
        odd = next(x for x in cells if isinstance(x, list | dict | set | tuple | np.ndarray))
        raise ExactboardError(
            f"{quoted(odd)} is no state. Give one sequence of states, or a list of sequences."
        ) from None
    codes = dict(zip(codes, range(len(codes)), strict=True))
    return Categorical(np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)), [*codes])


def counts_of_sequences(
    sequences: Iterable[Sequence[Any]], rules: Mapping[str, Any]
) -> Transitions:
    """Return the counts of some sequences, each of which begins afresh."""
    sequences = list(sequences)
    cells = list(chain.from_iterable(sequences))
    which = np.arange(len(sequences)).repeat([*map(len, sequences)])
    return counted(coded(cells), which[1:] == which[:-1], rules)


def counted(
    cells: Categorical[Any], follows: Mask, rules: Mapping[str, Any], notes: Sequence[str] = ()
) -> Transitions:
    """Return the counts of some observations. `follows` says which are a step after the last.

    The rule `states` vouches for names that look like slips, or like missing values.
    """
    vouched = {str(state) for state in several(rules.get("states", ()))}
    absent = [x for x in cells.values if is_missing(x) and str(x) not in vouched]
    names = state_names(x for x in cells.values if not is_missing(x) or str(x) in vouched)
    states = in_order(names.values())
    number = {state: k for k, state in enumerate(states)}
    codes = np.array([number[names[x]] if x in names else -1 for x in cells.values], int)
    seen = codes[cells.codes]
    if missing := int((seen < 0).sum()):
        spelled = listed(dict.fromkeys("" if x is None else str(x) for x in absent), 4)
        notes = (
            *notes,
            f"No transition was counted into or out of {plural(missing, 'missing observation')} "
            f"({spelled}).",
        )
    _require_no_slips(states, seen[seen >= 0], vouched)
    steps = follows & (seen[:-1] >= 0) & (seen[1:] >= 0)
    if not steps.any():
        raise ExactboardError(
            "No two observations are one step apart, so there is no transition to count. "
            "Give a sequence of two states or more."
        )
    pairs, counts = np.unique(seen[:-1][steps] * len(states) + seen[1:][steps], return_counts=True)
    sources, targets = np.divmod(pairs, len(states))
    return Transitions(
        states,
        sources,
        targets,
        coded(counts.tolist()).map(Ratio),
        Categorical.constant((), len(pairs)),
        rules={"start": states[seen[seen >= 0][0]]},
        notes=tuple(notes),
        is_observed=True,
    )


def _require_no_slips(states: Sequence[Hashable], seen: Indices, vouched: Set[str]) -> None:
    """Refuse two names that differ only in form, or of which one is a rare near miss.

    Short names, such as AA and Aa, differ on purpose.
    """
    counts = dict(zip(states, np.bincount(seen, minlength=len(states)).tolist(), strict=True))
    words = {x for x in states if isinstance(x, str) and len(x) > 2 and not _is_code(x)} - vouched
    for one, other in sorted(near_pairs(words, words)):
        is_rare = counts[one] * _RARE <= counts[other]
        if is_rare or (folded(one) == folded(other) and counts[one] <= counts[other]):
            raise ExactboardError(
                f"The state {quoted(one)} is spelt nearly like {quoted(other)}. Spell them alike; "
                "or if they are two states, list all the states in the rule states."
            )


def _is_code(name: str) -> bool:
    """Say whether a name has a capital or a sign after its first letter, as AaBb and BB+ do."""
    return bool(re.search(r"[a-z][A-Z]|[A-Z][A-Z][a-z]|[-+]$", name))
