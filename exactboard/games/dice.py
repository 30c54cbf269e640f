"""Dice: notation such as `2d6`, lists of faces and tables of chances."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.exact.numbers.dice_sums import sum_of_dice
from exactboard.exact.numbers.scalars import ONE, Scalar
from exactboard.games.distribution import Distribution, chances_of
from exactboard.limits import allowance, in_force, remembered
from exactboard.notation.numbers import shortened, text
from exactboard.notation.words import few

_TERM = r"(?:([0-9]{0,30})d([0-9]{1,30})|([0-9]{1,30}))"
_NOTATION = re.compile(rf"[-+]?{_TERM}(?: *[-+] *{_TERM})*")


class FairDice(Distribution):
    """Fair dice that are added up. A roll is their total, or for doubles the dice themselves.

    `pool` has each die's number of sides, negative for one that is subtracted.
    """

    def __init__(
        self, notation: str, pool: tuple[int, ...], bonus: int, *, doubles: bool = False
    ) -> None:
        self.notation, self.pool, self.bonus = notation, pool, bonus
        chances: dict[Any, Scalar] = dict(sum_of_dice(pool, bonus))
        if doubles and len(pool) > 1:
            for face in range(1, min(map(abs, pool)) + 1):
                throw = (face,) * len(pool)
                chances[throw] = self.chance_of_a_throw
                chances[self.total(throw)] -= self.chance_of_a_throw
        # They sum to 1 as they are made, and checking would take longer than making them.
        self._chances = {roll: chance for roll, chance in chances.items() if chance}

    def __repr__(self) -> str:
        return repr(self.notation)

    @property
    def chance_of_a_throw(self) -> Scalar:
        """The chance that each die, in order, shows a given face."""
        return ONE / abs(math.prod(self.pool))

    def with_doubles(self) -> FairDice:
        """Return the same dice, with doubles told apart from other ways to their total.

        >>> list(as_dice("2d2").with_doubles())
        [3, (1, 1), (2, 2)]
        """
        return FairDice(self.notation, self.pool, self.bonus, doubles=True)

    def can_show(self, throw: tuple[Any, ...]) -> bool:
        """Say whether the dice, in order, have these faces."""
        return len(throw) == len(self.pool) and all(
            face in range(1, abs(sides) + 1) for face, sides in zip(throw, self.pool, strict=True)
        )

    def total(self, throw: tuple[int, ...]) -> int:
        """Return what these faces add up to."""
        signed = zip(throw, self.pool, strict=True)
        return self.bonus + sum(face if sides > 0 else -face for face, sides in signed)


def face_of(dice: Distribution, roll: Any) -> Any:
    """Return what a roll counts as: for doubles, their total."""
    return dice.total(roll) if isinstance(dice, FairDice) and isinstance(roll, tuple) else roll


def dice_in_words(dice: Distribution) -> str:
    """Return the notation of fair dice, or else the faces with their probabilities."""
    if isinstance(dice, FairDice):
        return dice.notation
    return few(f"{text(face)} ({shortened(chance)})" for face, chance in dice.items())


def ways_to_roll(dice: Distribution, roll: Any) -> dict[Hashable, Scalar]:
    """Return the outcomes that a roll, given as a face or by its dice, may be, with its chance."""
    if isinstance(dice, FairDice) and isinstance(roll, tuple):
        if not dice.can_show(roll):
            return {}
        return {roll if roll in dice else dice.total(roll): dice.chance_of_a_throw}
    return {each: x for each, x in chances_of(dice).items() if face_of(dice, each) == roll}


def as_dice(given: object) -> Distribution:
    """Return the dice that notation, a list of equally likely faces or a table stands for.

    >>> as_dice("d4+d8-1")[1], as_dice([1, 1, 2])[1]
    (1/32, 2/3)
    """
    if isinstance(given, Distribution):
        return given
    if isinstance(given, str):
        return _from_notation(given)
    if isinstance(given, Mapping):
        return Distribution(given)
    if isinstance(given, list | tuple | range) and given:
        require_listable(given)
        try:
            counts = Counter(given)
        except TypeError:
            raise ExactboardError("A face can't be a list or a table. Use a tuple.") from None
        return Distribution({face: ONE * count / len(given) for face, count in counts.items()})
    raise ExactboardError(
        f"{quoted(given)} is not dice. Give notation such as 'd6' or '2d6', a list of faces, "
        "or a table of faces and their probabilities."
    )


# A game's function may name the same dice in every state.
@partial(remembered, most=64)
def _from_notation(notation: str) -> FairDice:
    written = notation.strip().lower()
    if not _NOTATION.fullmatch(written) or "d" not in written:
        raise ExactboardError(
            f"{quoted(notation)} is not dice notation. Write it like 'd6', '2d6' or 'd4+d8-1'."
        )
    pool: list[int] = []
    bonus, limits = 0, in_force()
    for mark, count, sides, constant in re.findall(rf"([-+]?) *{_TERM}", written):
        sign = -1 if mark == "-" else 1
        if constant:
            bonus += sign * int(constant)
        elif int(count or 1) == 0 or int(sides) == 0:
            raise ExactboardError(
                f"{quoted(notation)} rolls nothing. Give 1 or more dice, of 1 or more sides."
            )
        elif len(pool) + int(count or 1) > limits.dice:
            raise limits.refusal("dice", f"{quoted(notation)} is too many dice")
        else:
            pool += [sign * int(sides)] * int(count or 1)
    if sum(map(abs, pool)) > limits.sides:
        raise limits.refusal("sides", f"{quoted(notation)} has too many sides in all")
    return FairDice(written, tuple(pool), bonus)


def require_listable(faces: Sequence[object]) -> None:
    """Refuse a range of more faces than a game may have moves, before it is listed."""
    if isinstance(faces, range) and faces[allowance("faces") :]:
        raise in_force().refusal(
            "states", f"{quoted(faces)} has more faces than a game may have moves"
        )
