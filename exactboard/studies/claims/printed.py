"""A figure as somebody printed it, with the words around its numbers."""

import re
from collections.abc import Collection
from dataclasses import replace

from exactboard.errors import ExactboardError, quoted
from exactboard.studies.claims.intervals import Interval, read_interval
from exactboard.studies.claims.numerals import Printed, read_numeral

_RELATIONS = {"<=": "<=", "≤": "<=", "at most": "<=", ">=": ">=", "≥": ">=", "at least": ">="}
_RELATIONS |= dict.fromkeys(["<", "less than", "fewer than", "under"], "<")
_RELATIONS |= dict.fromkeys([">", "more than", "over"], ">")
_PREFIX = re.compile(
    rf"(?i:({'|'.join(_RELATIONS)})|≈|~|=|about|around|roughly|approximately)"
    r"(?!(?<=[a-zA-Z])[a-zA-Z_]) ?"
)
# Only these units are ignored, since another word may change the number, as "dozen" does.
_NOUN = (
    r"(?:turn|roll|move|step|round|game|play|trial|spin|throw|flip|square|space|visit|time|chance"
    r"|ladder|chute|snake|card|dollar|minute|hour|day|week|month|year)s?|toss|tosses|try|tries"
)
_UNIT = re.compile(
    rf"(?i)(?:(?<=[0-9%)])| )(?:(?:per|a|of|of the|of all) )?(?:{_NOUN}|on average|long)"
    r"(?=$| ?[-±]| \+/| (?:to|and|in|out of|per) )"
)
# Consecutive units, as in "rolls per turn on average", are removed one at a time, last first.
_MAX_UNITS = 4
_DASHES = str.maketrans("−–—‐‑‒", "------")  # noqa: RUF001 (these are meant to look alike)


def read_printed(text: str, symbols: Collection[str] = ()) -> Printed | Interval:
    """Read a figure such as `0.1597%`, `1 in 5.59 billion`, `39-40 turns`, `< 1e-6` or `true`.

    >>> read_printed("about 1.2 rolls per turn").value
    6/5
    """
    words = bare(text, symbols)
    prefix = _PREFIX.match(words)
    relation = _RELATIONS.get((prefix[1] or "").casefold(), "") if prefix else ""
    words = words[prefix.end() :] if prefix else words
    figure = read_interval(words) or read_numeral(words, symbols)
    if not relation:
        return figure
    if isinstance(figure, Interval) or not figure.is_number:
        raise ExactboardError(f"{quoted(text)} can't be read. Put one number after its words.")
    return replace(figure, relation=relation)


def bare(text: str, symbols: Collection[str] = ()) -> str:
    """Return a figure with plain dashes and spaces, and without its units."""
    words = " ".join(re.sub("[$£€]", " ", text).translate(_DASHES).split())
    for _ in range(_MAX_UNITS):
        words = _UNIT.sub(lambda x: x[0] if set(x[0].split()) & set(symbols) else "", words)
    return words.removesuffix("…").removesuffix("...")


def is_per_cent(text: str) -> bool:
    """Say whether a figure is given in per cent."""
    return bool(re.search(r"(?i)%|per ?cent", text))
