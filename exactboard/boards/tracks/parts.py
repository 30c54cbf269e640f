"""The parts that a track's moves are made of: its line of squares, its jumps and its rolls."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from sympy.utilities.iterables import multiset_permutations

from exactboard.boards.rules import board_square, plain
from exactboard.boards.squares import Face, Squares, Step, face
from exactboard.errors import ExactboardError, listed, quoted
from exactboard.limits import in_force
from exactboard.models.dice.distribution import Distribution
from exactboard.models.dice.kinds import FairDice, Throw, dice_in_words, face_of

DOUBLES = "doubles"


@dataclass(frozen=True)
class Line(Squares):
    """The squares from 0 to `last`, with the rule for a move that would pass it."""

    last: int
    overshoot: str

    def advance(self, square: int, face: Face) -> tuple[int, Face] | None:
        """Return where a face leads, and the face that goes on that way. None is no move.

        >>> from exactboard.results.layout import Layout
        >>> Line(Layout(range(64)), 63, "bounce").advance(60, 7)
        (59, -7)
        """
        end = self.step(face, square)[0] if isinstance(face, str) else max(square + face, 0)
        if isinstance(face, str) or end <= self.last:
            return None if end == square else (end, face)
        if self.overshoot == "bounce":
            return max(2 * self.last - end, 0), -face
        return (self.last, face) if self.overshoot == "win" else None

    def square(self, key: object) -> int:
        is_name = isinstance(plain(key), str) and self.layout.groups
        return super().square(key) if is_name else board_square(key, self.last)

    def moved_by(self, square: int, distance: int) -> Step:
        moved = self.advance(square, distance)
        return moved[0] if moved else square, ()

    def moved_to(self, square: int, end: int) -> Step:
        return end, ()

    def moved_ahead(self, square: int, group: list[int], skipped: int) -> Step:
        place = bisect_right(group, square) + skipped
        return group[place] if place < len(group) else self.last, ()


def routes(jumps: Mapping[int, int], *, chained: bool) -> dict[int, tuple[int, tuple[str, ...]]]:
    """Return where landing on each jump leads, and the events on the way."""
    if not chained:
        return {foot: (end, _events(foot, end)) for foot, end in jumps.items()}
    found, followed, limits = {}, 0, in_force()
    for foot in jumps:
        square, taken = foot, dict[int, int]()
        while square in jumps:
            if square in taken:
                ring = " to ".join(map(str, [*list(taken)[list(taken).index(square) :], square]))
                raise ExactboardError(
                    f"chain_jumps: The jumps {ring} form a ring, which a token would never leave. "
                    "Change one of them, or set chain_jumps = false."
                )
            taken[square] = jumps[square]
            square = taken[square]
        if (followed := followed + len(taken)) > 2 * limits.states:
            cause = (
                "chain_jumps: The chains of jumps are too long in all, at over two for each state"
            )
            raise limits.refusal("states", cause)
        found[foot] = square, tuple(event for pair in taken.items() for event in _events(*pair))
    return found


def _events(foot: int, end: int) -> tuple[str, str]:
    """Return the events of one jump."""
    return "ladder" if end > foot else "chute", f"jump {foot}"


class Rolls:
    """The rolls of some dice, with the throws that `opening` and doubles need told apart.

    | attribute | holds |
    |---|---|
    | `options` | each of the dice that a player may roll, by label |
    | `faces` | the face that each roll counts as |
    | `again` | the rolls that earn another |
    | `openings` | the square that a roll goes to from the start |
    """

    def __init__(
        self,
        options: Mapping[Hashable, Distribution],
        roll_again: tuple[Face, ...] | str,
        opening: Mapping[Face, int],
    ) -> None:
        fair = [dice for dice in options.values() if isinstance(dice, FairDice)]
        doubles = [x for dice in fair for x in dice.doubles] if roll_again == DOUBLES else []
        if roll_again == DOUBLES and not doubles:
            raise ExactboardError(
                "roll_again: These dice have no doubles. "
                "Give plain dice such as '2d6', or list the faces that roll again."
            )
        thrown = {x: end for key, end in opening.items() for x in _throws(key, options, fair)}
        apart = [*doubles, *thrown]
        self.options = {label: _telling_apart(dice, apart) for label, dice in options.items()}
        self.faces: dict[Hashable, Face] = {}
        for dice in self.options.values():
            for roll in dice:
                if self.faces.setdefault(roll, own := face(face_of(dice, roll))) != own:
                    raise ExactboardError(
                        f"dice: The throw {roll} has two totals among the dice to choose from. "
                        "Leave one of them out."
                    )
        faces = self.faces.items()
        listed_faces = frozenset(() if roll_again == DOUBLES else roll_again)
        self.again = frozenset(doubles).union(roll for roll, x in faces if x in listed_faces)
        self.openings = {roll: opening[x] for roll, x in faces if x in opening} | thrown


def throw_of(key: object) -> tuple[int, ...]:
    """Return the dice that a key such as `3+6` names, or none if it is a single face."""
    if isinstance(key, str) and re.fullmatch(r"\s*[0-9]{1,30}(\s*\+\s*[0-9]{1,30})+\s*", key):
        return tuple(map(int, key.split("+")))
    return ()


def _telling_apart(dice: Distribution, throws: list[Throw]) -> Distribution:
    if not isinstance(dice, FairDice) or not throws:
        return dice
    return dice.telling_apart(filter(dice.can_show, throws))


def _throws(
    key: Face, options: Mapping[Hashable, Distribution], fair: list[FairDice]
) -> list[Throw]:
    """Return the ordered throws that a key of `opening` stands for; none for a single face."""
    if not (throw := throw_of(key)):
        if not any(key in dice for dice in options.values()):
            known = listed(each for dice in options.values() for each in dice)
            raise ExactboardError(f"opening: The dice have no face {key}. Choose from {known}.")
        return []
    repeats = math.prod(map(math.factorial, Counter(throw).values()))
    if math.factorial(len(throw)) > repeats * in_force().states:
        raise in_force().refusal("states", f"opening: {quoted(key)} can fall in too many orders")
    orders = map(tuple, multiset_permutations(throw))
    if not (shown := [order for order in orders if any(dice.can_show(order) for dice in fair)]):
        raise ExactboardError(
            f"opening: The dice {' or '.join(map(dice_in_words, options.values()))} can't show "
            f"{key}. Give a face for each of some plain dice, as '3+6' is for '2d6'."
        )
    return shown
