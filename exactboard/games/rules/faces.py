"""Dice whose faces move a token."""

import re
from collections.abc import Mapping
from typing import Any

from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.exact.numbers.scalars import Scalar, symbols_in
from exactboard.expressions.reading import require_symbols, scalar
from exactboard.frozen import FrozenMap
from exactboard.games.dice import FairDice, as_dice, require_listable
from exactboard.games.distribution import Distribution, chances_of, checked_chances
from exactboard.games.rules.fields import board_square, plain, several, table

Face = int | str


def face(value: object) -> Face:
    """Return a face in its one spelling: a whole number, or `to N`.

    >>> face("-2"), face("To  0")
    (-2, 'to 0')
    """
    value = plain(value)
    if type(value) is int:
        return value
    if isinstance(value, str) and (match := re.fullmatch(r"\s*to\s+([0-9]{1,30})\s*", value, re.I)):
        return f"to {int(match[1])}"
    raise ExactboardError(f"{quoted(value)} is no face. Give a whole number to move by, or 'to N'.")


def destination(to_face: str) -> int:
    """Return the square that a face `to N` names."""
    return int(to_face.removeprefix("to "))


def dice_rule(given: Any) -> Any:
    """Return the rule `dice` as a value that never changes."""
    if isinstance(given, str | FairDice):
        return given
    if isinstance(given, Mapping):
        chances = table(given, "{1 = '1/2', 2 = '1/2'}")
        faces = table([(face(key), chance) for key, chance in chances.items()], "")
        return FrozenMap(faces)
    if isinstance(given, list | tuple | range):
        require_listable(given)
        return tuple(map(face, given))
    return given


def rolled(rule: Any, values: Mapping[str, Scalar], last: int) -> Distribution:
    """Return the dice of a board, with values for their symbols."""
    with located("dice"):
        dice = as_dice(checked_chances(rule, values) if isinstance(rule, FrozenMap) else rule)
        for each in dice:
            if isinstance(each, str):
                board_square(destination(each), last)
    written = map(scalar, rule.values()) if isinstance(rule, Mapping) else ()
    require_symbols(values, symbols_in([*written, *values.values()]))
    return dice


def some_faces(given: object, dice: Distribution) -> tuple[Face, ...]:
    """Return a list of faces, all of which the dice have."""
    if isinstance(given, str) and given.lower() == "none":
        return ()
    faces = tuple(dict.fromkeys(map(face, several(given))))
    for each in faces:
        if each not in chances_of(dice):
            raise ExactboardError(f"The dice have no face {each}. Choose from {listed(dice)}.")
    return faces
