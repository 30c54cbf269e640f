"""Other letters for a solution's unknowns, where the model has the usual ones as its own.

Our notation stands in strings, `Variable`s and `Unknown`s, and the model's symbols only in `Value`s
and `Name`s. So a finished solution can be rewritten, and no topic needs to know of this.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from exactboard.worked.pieces import (
    GREEK,
    Equation,
    Exponent,
    Piece,
    Step,
    Unknown,
    Value,
    Variable,
)

# The e of a decimal such as 1e-7 is no letter.
_WORD = re.compile(r"(?!(?<=[0-9])e[-+]?[0-9])[A-Za-z]+")
# These stand for the chain, for probability and for expectation, and are never unknowns.
_FIXED = {"X", "P", "E"}
# The entries of a matrix may take its own letter.
_ENTRIES = {"p": "P", "q": "Q"}
_PREFERRED = {"x": "yzuv", "n": "ml", "t": "su", "i": "lu", "j": "lv", "N": "FM", "h": "uf"}
_SMALL, _CAPITALS = "muvlrsahyzwfgbcd", "MFGHKLUVYZABCD"
_SPARE_GREEK = ("alpha", "nu", "sigma", "phi", "eta", "rho")


def with_free_letters(steps: Sequence[Step], names: Collection[str]) -> list[Step]:
    """Return the steps with another letter for each of ours that one of the model's names has.

    A name such as `x0` or `λ_2` takes its letter with every subscript.

    >>> with_free_letters([Step("Solve for $x_j$.")], ["x0"])[0].sentence
    'Solve for $y_j$.'
    """
    taken, used = set(map(_letter_of, names)), set[str]()

    def noted(letter: str) -> str:
        used.add(letter)
        return letter

    for step in steps:
        _rewritten(step, noted)
    others: dict[str, str] = {}
    for letter in sorted(used & taken - _FIXED):
        unused = (x for x in _candidates(letter) if x not in {*used, *taken, *others.values()})
        entry = _ENTRIES.get(letter)
        others[letter] = entry if entry and entry not in taken else next(unused, f"{letter}'")
    return [_rewritten(step, lambda x: others.get(x, x)) for step in steps]


def _letter_of(name: str) -> str:
    """Return a name without its subscript, and a Greek letter by its name."""
    stem = re.split(r"[_\d]", name)[0]
    if len(stem) == 1 and (words := unicodedata.name(stem, "")).startswith("GREEK SMALL"):
        stem = words.split()[-1].lower()
    return "lambda" if stem == "lamda" else stem


def _candidates(letter: str) -> Sequence[str]:
    if letter in GREEK:
        return _SPARE_GREEK
    return _PREFERRED.get(letter, "") + (_CAPITALS if letter.isupper() else _SMALL)


def _rewritten(step: Step, letter_for: Callable[[str], str]) -> Step:
    """Return a step with each of our letters passed through a function."""

    def word(found: re.Match[str]) -> str:
        if len(found[0]) == 1 or found[0] in GREEK:
            return letter_for(found[0])
        # A subscript such as `_ij` is a run of letters.
        is_subscript = found.string[: found.start()].endswith("_") and found[0] != "oo"
        return "".join(map(letter_for, found[0])) if is_subscript else found[0]

    def piece(own: Piece) -> Piece:
        if isinstance(own, Variable):
            return own._replace(letter=_WORD.sub(word, own.letter))
        if isinstance(own, Value) and (unknowns := own.value.atoms(Unknown)):
            others = {x: Unknown(letter_for(x.name)) for x in sorted(unknowns, key=str)}
            return own._replace(value=own.value.xreplace(others))
        if isinstance(own, Exponent):
            return Exponent(equation(own.pieces))
        return _WORD.sub(word, own) if isinstance(own, str) else own

    def equation(pieces: Equation) -> Equation:
        return [*map(piece, pieces)]

    return replace(
        step,
        sentence=re.sub(r"\$.*?\$", lambda found: _WORD.sub(word, found[0]), step.sentence),
        equations=[*map(equation, step.equations)],
        names=[x if isinstance(x, str) else equation(x) for x in step.names],
    )
