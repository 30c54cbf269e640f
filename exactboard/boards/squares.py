"""A board's squares, which give moves such as `back 3` their meaning, and its dice."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from exactboard.boards.rules import is_none, plain, several, table
from exactboard.errors import ExactboardError, listed, located, quoted, suggestion
from exactboard.frozen import FrozenMap
from exactboard.models.dice.distribution import (
    Distribution,
    checked_chances,
    from_icepool,
    is_distribution,
    is_icepool_deck,
)
from exactboard.models.dice.kinds import Deck, NamedDice, as_dice, dice_in_words, require_listable
from exactboard.models.dice.notation import looks_like_dice
from exactboard.numbers.reading import require_symbols, scalar
from exactboard.numbers.scalars import Scalar, symbols_in
from exactboard.results.layout import Layout

# Events with their amounts; and where a move ends, with the events on the way.
Tally = tuple[tuple[str, Any], ...]
Step = tuple[int, Tally]
# A number of squares to move, or a move in words.
Face = int | str

# The verbs that move to a group, each with the number of its squares that they skip.
TO_GROUP = {"next": 0, "second": 1}
# The key in the rule `dice` under which a player's options stand.
CHOOSE = "choose"


@dataclass(frozen=True)
class Squares(ABC):
    """The squares of a track or a loop, with their names and groups."""

    # Moves that are whole phrases, beyond those of every board.
    phrases: ClassVar[tuple[str, ...]] = ()
    # Keys of answers that no group may be named after.
    reserved: ClassVar[tuple[str, ...]] = ()

    layout: Layout

    @abstractmethod
    def moved_by(self, square: int, distance: int) -> Step:
        """Return the move forward by a distance, or back by a negative one."""

    @abstractmethod
    def moved_to(self, square: int, end: int) -> Step:
        """Return the move that goes straight to a square."""

    @abstractmethod
    def moved_ahead(self, square: int, group: list[int], skipped: int) -> Step:
        """Return the move to the first square ahead of a sorted group, after skipping some."""

    def square(self, key: object) -> int:
        """Return the number of the square with this number or name."""
        key = plain(key)
        if not isinstance(key, int | str) or isinstance(key, bool):
            raise ExactboardError(f"{quoted(key)} is no square. Give its number or its name.")
        return _numbers([self.layout.square_of(key)])[0]

    def squares(self, keys: object) -> tuple[int, ...]:
        """Return the squares in a list, where a name stands for all that bear it."""
        found: list[Hashable] = []
        for key in several(keys):
            found += self.layout.squares_of(key) if isinstance(key, str) else [self.square(key)]
        return tuple(_numbers(dict.fromkeys(found)))

    def step(self, move: object, square: int) -> Step:
        """Return what a card, a jump or a face in words does to a token on this square."""
        if not isinstance(plain(move), str) or move in self._names:
            return self.moved_to(square, self.square(move))
        verb, _, argument = " ".join(str(move).split()).partition(" ")
        verb = verb.lower()
        if verb in TO_GROUP:
            return self.moved_ahead(square, self._group(argument), TO_GROUP[verb])
        if verb == "to":
            return self.moved_to(square, self.square(argument))
        if verb == "back" and argument.lower().startswith("to "):
            return self.square(argument[3:]), ()
        if verb in ("back", "forward") and re.fullmatch("[0-9]{1,30}", argument):
            return self.moved_by(square, int(argument) * (-1 if verb == "back" else 1))
        forms = ", ".join(map(repr, [*self.phrases, "back N", "forward N", "back to SQUARE"]))
        known = [*self.layout.names.values(), *self.phrases]
        advice = suggestion(move, known, f"Give a square, {forms} or 'next GROUP'.")
        raise ExactboardError(f"{quoted(move)} is no move. {advice}")

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.layout.names.values())

    @cached_property
    def _groups(self) -> dict[str, list[int]]:
        groups = self.layout.groups.items()
        return {name: sorted(_numbers(group)) for name, group in groups if group}

    def _group(self, name: str) -> list[int]:
        if name not in self._groups:
            advice = suggestion(name, self._groups, "" if self._groups else "Add it to groups.")
            raise ExactboardError(f"There is no group {quoted(name)} to move to. {advice}")
        return self._groups[name]


def _numbers(squares: Iterable[Hashable]) -> list[int]:
    """Return the squares of a board's layout, which are all numbers."""
    return [square for square in squares if isinstance(square, int)]


def checked_groups(given: Mapping[str, object], board: Squares) -> FrozenMap[str, tuple[int, ...]]:
    """Return the groups by name, if no name is another key of the board."""
    groups = {}
    for name, members in given.items():
        with located(str(name)):
            groups[name] = squares = board.squares(members)
            namesakes = tuple(key for key, each in board.layout.names.items() if each == name)
            if (
                not isinstance(name, str)
                or name in board.reserved
                or namesakes not in ((), squares)
            ):
                raise ExactboardError("That is a key of the board already. Rename the group.")
    return FrozenMap(groups)


# Dice whose faces move a token.


def face(value: object) -> Face:
    """Return a face in its one spelling: a whole number, `to N`, `next GROUP` or `second GROUP`.

    >>> face("-2"), face("To  0"), face("Next  light blue")
    (-2, 'to 0', 'next light blue')
    """
    value = plain(value)
    if type(value) is int:
        return value
    if isinstance(value, str):
        verb, _, argument = " ".join(value.split()).partition(" ")
        if verb.lower() == "to" and re.fullmatch("[0-9]{1,30}", argument):
            return f"to {int(argument)}"
        if verb.lower() in TO_GROUP and argument:
            return f"{verb.lower()} {argument}"
    if is_distribution(from_icepool(value)) or looks_like_dice(quoted(value).strip("[']")):
        raise ExactboardError(
            f"{quoted(value)} is dice, where one face should be. Give dice alone, as in 'd4+d6', "
            "or let the player choose, as in {choose = ['d4', 'd6']}."
        )
    raise ExactboardError(
        f"{quoted(value)} is no face. "
        "Give a whole number to move by, 'to N', 'next GROUP' or 'second GROUP'."
    )


def dice_rule(given: object) -> object:
    """Return the rule `dice` as a value that never changes."""
    if isinstance(given := from_icepool(given), str | NamedDice):
        return given
    if is_icepool_deck(given) or isinstance(given, Deck):
        counts = given.counts if isinstance(given, Deck) else dict(given.items())
        require_listable(range(sum(counts.values())))
        given = list(Counter(counts).elements())
    if isinstance(given, Mapping) and CHOOSE in given:
        return FrozenMap({CHOOSE: _options(given)})
    if isinstance(given, Mapping):
        chances = table(given, "{1 = '1/2', 2 = '1/2'}")
        faces = table([(face(key), chance) for key, chance in chances.items()], "")
        return FrozenMap(faces)
    if isinstance(given, list | tuple | range):
        require_listable(given)
        return tuple(map(face, given))
    return given


def _options(given: Mapping[str, object]) -> object:
    """Return the dice to choose from: a list, or a table by label."""
    options = given[CHOOSE]
    if len(given) > 1 or not isinstance(options, list | tuple | Mapping) or not options:
        raise ExactboardError(
            f"{quoted(given)} is no choice of dice. Write it as {{choose = ['d4', [1, 1, 5]]}}."
        )
    for each in options.values() if isinstance(options, Mapping) else options:
        if isinstance(each, Mapping) and CHOOSE in each:
            raise ExactboardError("choose: One choice stands in another. Make one list of them.")
    with located(CHOOSE):
        if isinstance(options, Mapping):
            return FrozenMap({label: dice_rule(each) for label, each in options.items()})
        return tuple(map(dice_rule, options))


def rolled(
    rule: object, values: Mapping[str, Scalar], board: Squares
) -> dict[Hashable, Distribution]:
    """Return a board's dice with values for their symbols, by label: None if there is no choice."""
    given = rule[CHOOSE] if isinstance(rule, FrozenMap) and CHOOSE in rule else {None: rule}
    pairs = list(given.items() if isinstance(given, Mapping) else zip(given, given, strict=True))
    options = {}
    for label, own in pairs:
        with located("dice"):
            dice = as_dice(checked_chances(own, values) if isinstance(own, FrozenMap) else own)
            for each in dice:
                if isinstance(each, str):
                    board.step(each, 0)
        options[dice_in_words(dice) if isinstance(label, Mapping) else label] = dice
    written = (scalar(x) for _, own in pairs if isinstance(own, FrozenMap) for x in own.values())
    require_symbols(values, symbols_in([*written, *values.values()]))
    return options


def some_faces(given: object, known: Collection[Hashable]) -> tuple[Face, ...]:
    """Return a list of faces, all of which the dice have."""
    if is_none(given):
        return ()
    faces = tuple(dict.fromkeys(map(face, several(given))))
    for each in faces:
        if each not in known:
            raise ExactboardError(f"The dice have no face {each}. Choose from {listed(known)}.")
    return faces
