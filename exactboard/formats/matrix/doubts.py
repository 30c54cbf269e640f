"""Slips and second meanings in a chain that a person wrote. Each is refused with its cause."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from itertools import combinations
from typing import Any

import numpy as np

from exactboard.boards.rules import several
from exactboard.errors import ExactboardError, quoted
from exactboard.formats.matrix.repair import Rows, Written, are_about_one, summed, transposed
from exactboard.formats.tables.cells import GREEK, value_of
from exactboard.formats.tables.grid import folded
from exactboard.formats.transitions import Transitions
from exactboard.numbers.scalars import symbols_in, total

# These are no amounts, whatever the rest of the matrix is.
_ANSWERS = re.compile(
    r"(?i)yes|no|ja|nein|oui|non|s[ií]|ok|na|none|nil|tbd|unknown|missing|high|medium|low"
    r"|(?:un)?likely|always|often|sometimes|rarely|never"
)
_ALPHABETS = "ht", "abc", "wl", "sf", "ivx"
_SYMBOL = re.compile(rf"(?i:{GREEK}|[pq]..)")


def require_no_misspelling(chain: Transitions, rules: Mapping[str, Any]) -> None:
    """Refuse a state that is named nearly like another, and has no row or is never entered.

    The rules `finished` and `start` vouch for the states that they name.
    """
    names = {state: k for k, state in enumerate(chain.states) if isinstance(state, str)}
    with_row = set(chain.sources.tolist())
    entered = set(chain.targets[chain.sources != chain.targets].tolist())
    suspects = {name for name, k in names.items() if k not in with_row or k not in entered}
    vouched = [state for rule in ("finished", "start") for state in _named_by(rules.get(rule))]
    cleared = {name for name in suspects if name in vouched}
    pairs = near_pairs(suspects - cleared, names.keys() - cleared)
    if pairs:
        twin, state = min(pairs, key=lambda pair: (names[pair[0]] in with_row, pair))
        has_row = names[twin] in with_row
        cause, rule = ("is never entered", "start") if has_row else ("has no row", "finished")
        raise ExactboardError(
            f"The state {quoted(twin)} {cause}, and is spelt nearly like {quoted(state)}. Spell "
            f"them alike; or if they are two states, name {quoted(twin)} in the rule {rule}."
        )


def near_pairs(suspects: Set[str], others: Set[str]) -> list[tuple[str, str]]:
    """Return each suspect with each other name that it is near, without comparing all pairs."""
    # Two names are one slip apart only if they are alike once a letter is taken from each.
    by_key: dict[str, list[str]] = {}
    for name in suspects:
        for key in _less_a_letter(name):
            by_key.setdefault(key, []).append(name)
    if not by_key:
        return []
    pairs = {
        (x, name) for name in others for key in _less_a_letter(name) for x in by_key.get(key, ())
    }
    return [(one, other) for one, other in pairs if one != other and _are_near(one, other)]


def require_distinct_actions(options: Iterable[tuple[Hashable, Hashable]]) -> None:
    """Refuse two of a state's actions that are named nearly alike. Counts can't show the slip."""
    by_state: dict[Hashable, list[str]] = {}
    for state, action in options:
        by_state.setdefault(state, []).extend([action] if isinstance(action, str) else [])
    for actions in {tuple(each[:50]) for each in by_state.values()}:
        if near := [pair for pair in combinations(actions, 2) if _are_near(*pair)]:
            one, other = near[0]
            raise ExactboardError(
                f"The actions {quoted(one)} and {quoted(other)} are spelt nearly alike. Spell "
                "them the same; or if they are two actions, rename one."
            )


def _named_by(rule: object) -> Iterable[object]:
    return rule if isinstance(rule, Mapping) else several(rule)


def _letters(name: str) -> str:
    """Return a name without its case, its accents, or the marks between its words."""
    if re.fullmatch(r"\d[\dOol]*", name):
        return name.translate(str.maketrans("Ool", "001"))
    return re.sub(r"(?<=[^\W\d])[-_.'’]+(?=[^\W\d])|[?!]+$", "", folded(name))


def _less_a_letter(name: str) -> set[str]:
    letters = _letters(name)[:100]
    return {
        letters,
        *(letters[:k] + letters[k + 1 :] for k in range(len(letters)) if letters[k].isalpha()),
    }


def _are_near(one: str, other: str) -> bool:
    """Say whether names differ only in form, or by one slip of the hand within a word.

    >>> _are_near("Sunny", "Suny"), _are_near("Stage A", "Stage B"), _are_near("HHT", "HTH")
    (True, False, False)
    """
    if _letters(one) == _letters(other):
        return True
    words = [re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFC", x)) for x in (one, other)]
    unlike = [pair for pair in zip(*words, strict=False) if folded(pair[0]) != folded(pair[1])]
    if len(words[0]) != len(words[1]) or len(unlike) != 1:
        return False
    short, long = sorted(map(folded, unlike[0]), key=len)
    # Codes, numerals and runs of tosses differ by one letter on purpose.
    letters, is_code = set(short + long), "".join(unlike[0]).isupper()
    if len(long) < 3 or any(map(letters.issubset, _ALPHABETS)) or (is_code and len(letters) < 5):
        return False
    at = next((k for k, letter in enumerate(short) if letter != long[k]), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :] and (at > 0 or len(short) > 4)
    is_swap = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    # Hired and fired are two words.
    return is_swap or (short[at + 1 :] == long[at + 1 :] and at > 0)


def rival_starts(chain: Transitions) -> tuple[Hashable, ...]:
    """Return a list's first state and one that is never entered, if the first is entered."""
    moves = (chain.sources != chain.targets) & chain.probabilities.where(lambda x: value_of(x) != 0)
    sources, targets = chain.sources[moves], chain.targets[moves]
    rivals = sources[~np.isin(sources, targets)]
    if len(rivals) and 0 in targets and 0 in sources:
        return chain.states[0], chain.states[rivals[0]]
    return ()


def run_together(symbols: Collection[str]) -> list[str]:
    """Return a note on each symbol such as `pq` beside `p`, which may be meant as a product."""
    return [
        f"{name} is read as one symbol. For a product, write {first}*{name[len(first) :]}."
        for name in symbols
        for first in symbols
        if name.startswith(first) and re.fullmatch(r"[^\W\d_](_?\d+)?", name[len(first) :])
    ]


def require_no_words(written: Written, symbols: Collection[str], *, are_rates: bool) -> None:
    """Refuse a word such as `yes` that would become a symbol only to make up a row's sum."""
    words = {x for x in symbols if _ANSWERS.fullmatch(x)}
    if {x.lower() for x in symbols} in ({"y", "n"}, {"t", "f"}) and not are_rates:
        words = set(symbols)
    if not are_rates:
        words |= {x for x in symbols if _is_word(x)}
    for source, row in written.items() if words else ():
        for word in words & symbols_in([total(entry.value for _, entry in row)]).keys():
            target = next(j for j, entry in row if word in symbols_in([entry.value]))
            raise ExactboardError(
                f"Row {quoted(source)}, column {quoted(target)}: {quoted(word)} is a word. Give a "
                f"number, or set values.{word}; or if it is a symbol, give it one letter, or write "
                "the row's last entry as 1 minus the rest."
            )


def _is_word(symbol: str) -> bool:
    is_plain = symbol.islower() or symbol.istitle() or symbol.isupper()
    return len(symbol) > 2 and symbol.isalpha() and is_plain and not _SYMBOL.fullmatch(symbol)


def require_one_orientation(written: Written, hint: str | None, *, normalize: bool) -> None:
    """Refuse a matrix whose columns may be from, if its sums can't settle that."""
    rows, columns = summed(written), summed(transposed(written))
    by_row, by_column = _has_sums_of_a_chain(rows), _has_sums_of_a_chain(columns)
    if rows == columns:
        return
    if hint and (normalize or by_row == by_column):
        cause = f"By {quoted(hint)} the columns may be from, and the sums don't settle it"
    elif normalize and by_column and not by_row and all(columns.values()):
        cause = "The columns sum to about 1, and the rows don't"
    else:
        return
    raise ExactboardError(f"orientation: {cause}. Set this to rows or columns, whichever are from.")


def _has_sums_of_a_chain(rows: Rows) -> bool:
    sums = [total(row.values()) for row in rows.values() if row]
    return are_about_one(sums) or not any(sums)


def require_no_rates(rows: Rows, hint: str) -> None:
    """Refuse rows that sum to 1 and are called rates, unless a state may stay where it is."""
    if not any(state in row and len(row) > 1 for state, row in rows.items()):
        raise ExactboardError(
            f"time: By {quoted(hint)} the entries may be rates, though each state's sum to 1. "
            "Set this to continuous if they are rates, or to discrete if they are probabilities."
        )
