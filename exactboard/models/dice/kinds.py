"""Dice and decks: notation such as `2d6`, lists of faces, tables of probabilities, and cards."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from typing import cast

from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.limits import allowance, past_allowance, remembered
from exactboard.models.dice.distribution import (
    Distribution,
    Endless,
    Weighted,
    chances_of,
    dealt,
    icepool_dice,
    is_chance,
)
from exactboard.models.dice.notation import read_notation, throw_weights, total_weights
from exactboard.numbers.combinatorics import sum_of_dice
from exactboard.numbers.scalars import ONE, Scalar
from exactboard.results.display import few
from exactboard.results.numbers import shortened, text
from exactboard.storable import storable

Throw = tuple[int, ...]


def dice(notation: str, show: str = "total") -> Distribution:
    """Return the distribution of one roll of some dice.

    Args:
        notation: Such as `"2d6"`, `"d4+d8-1"`, `"4d6kh3"`, `"2d6ro<2"`, `"2d6*10"` or `"d6!"`.
        show: `"total"`; `"sorted"`, for tuples of the faces that count, in ascending order; or
            `"ordered"`, for tuples with a face for each die in turn.

    >>> dice("4d6kh3")[18], dice("2d6", show="sorted")[1, 2], dice("2d6", show="ordered")[2, 1]
    (7/432, 1/18, 1/36)
    """
    if show not in (shows := ("total", "sorted", "ordered")):
        raise ExactboardError(f"show: {quoted(show)} is not a choice. Choose from {listed(shows)}.")
    if show == "total":
        return any_dice(notation)
    if not isinstance(notation, str):
        raise ExactboardError(f"{quoted(notation)} is not dice notation. Give text, such as '2d6'.")
    _, pools, bonus = read_notation(notation)
    if any(pool.explodes for pool in pools):
        raise ExactboardError(
            f"{quoted(notation)} explodes, so it has no fixed number of faces. Leave out show."
        )
    if bonus or any(pool.factor != 1 for pool in pools):
        raise ExactboardError(
            f"{quoted(notation)} does more than add dice, which faces can't show. "
            "Give the dice alone, and do the rest with map."
        )
    if show == "ordered" and any(len(pool.kept) < pool.size for pool in pools):
        raise ExactboardError(
            f"{quoted(notation)} sorts its dice to drop some, so they have no order. "
            "Use show='sorted'."
        )
    return Weighted(throw_weights(pools, ordered=show == "ordered"))


def as_dice(given: object) -> Distribution:
    """Do as `any_dice`, but refuse dice whose totals can't be listed."""
    if Endless in type(found := any_dice(given)).__mro__:
        cast(Endless, found).refuse_listing()
    return found


def any_dice(given: object) -> Distribution:
    """Return the dice that notation, a list of equally likely faces or a table stands for.

    >>> any_dice("d4+d8-1")[1], any_dice([1, 1, 2])[1]
    (1/32, 2/3)
    """
    if isinstance(given := icepool_dice(given), Distribution):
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
        return Distribution.from_weights(counts)
    raise ExactboardError(
        f"{quoted(given)} is not dice. Give notation such as 'd6' or '2d6', a list of faces, "
        "or a table of faces and their probabilities."
    )


# A game's function may name the same dice in every state.
@partial(remembered, most=64)
def _from_notation(notation: str) -> Distribution:
    written, pools, bonus = read_notation(notation)
    if any(pool.explodes and pool.factor for pool in pools):
        from exactboard.models.dice.exploding import ExplodingDice

        return ExplodingDice(notation)
    if all(pool.is_plain for pool in pools):
        sides = (pool.factor * len(pool.faces) for pool in pools for _ in range(pool.size))
        return FairDice(written, tuple(sides), bonus)
    with located(quoted(notation)):
        return NamedDice(written, Weighted(total_weights(pools, bonus)))


def require_listable(faces: Sequence[object]) -> None:
    """Refuse a range of more faces than a game may have moves, before it is listed."""
    if isinstance(faces, range) and faces[allowance("faces") :]:
        raise past_allowance("faces", f"{quoted(faces)} has more faces than a game may have moves")


# Dice that remember their notation.


@storable
class NamedDice(Distribution):
    """The totals of some notation."""

    def __init__(self, notation: str, totals: Distribution) -> None:
        self.notation, self._chances = notation, dict(chances_of(totals))

    def __repr__(self) -> str:
        return repr(self.notation)


@storable
class FairDice(NamedDice):
    """Fair dice that are added up. A roll is their total, or for a throw in `apart` the dice.

    `sides` has each die's number of sides, negative for one that is subtracted.
    """

    def __init__(
        self, notation: str, sides: tuple[int, ...], bonus: int, apart: Iterable[Throw] = ()
    ) -> None:
        self.notation, self.sides, self.bonus = notation, sides, bonus
        chances = dict[Hashable, Scalar](sum_of_dice(sides, bonus).items())
        for throw in dict.fromkeys(apart):
            chances[throw] = self.chance_of_a_throw
            chances[self.total(throw)] -= self.chance_of_a_throw
        # They sum to 1 as they are made, and checking would take longer than making them.
        self._chances = {roll: chance for roll, chance in chances.items() if chance}

    @property
    def chance_of_a_throw(self) -> Scalar:
        """The probability that each die, in order, shows a given face."""
        return ONE / abs(math.prod(self.sides))

    @property
    def doubles(self) -> list[Throw]:
        """The throws in which two or more dice all show one face."""
        faces = range(1, min(map(abs, self.sides)) + 1) if len(self.sides) > 1 else ()
        return [(face,) * len(self.sides) for face in faces]

    def telling_apart(self, throws: Iterable[Throw]) -> FairDice:
        """Return the same dice, with some throws told apart from other ways to their total.

        >>> list(as_dice("2d2").telling_apart([(1, 1), (2, 2)]))
        [3, (1, 1), (2, 2)]
        """
        return FairDice(self.notation, self.sides, self.bonus, throws)

    def with_doubles(self) -> FairDice:
        """Return the same dice, with doubles told apart."""
        return self.telling_apart(self.doubles)

    def can_show(self, throw: tuple[object, ...]) -> bool:
        """Say whether the dice, in order, have these faces."""
        return len(throw) == len(self.sides) and all(
            face in range(1, abs(sides) + 1) for face, sides in zip(throw, self.sides, strict=True)
        )

    def total(self, throw: tuple[int, ...]) -> int:
        """Return what these faces add up to."""
        signed = zip(throw, self.sides, strict=True)
        return self.bonus + sum(face if sides > 0 else -face for face, sides in signed)


def face_of(dice: Distribution, roll: Hashable) -> Hashable:
    """Return what a roll counts as: for a throw, its total."""
    return dice.total(roll) if isinstance(dice, FairDice) and isinstance(roll, tuple) else roll


def ways_to_roll(dice: Distribution, roll: object) -> dict[Hashable, Scalar]:
    """Return the outcomes that a face or a throw may stand for, each with its probability."""
    if isinstance(dice, FairDice) and isinstance(roll, tuple):
        if not dice.can_show(roll):
            return {}
        return {roll if roll in dice else dice.total(roll): dice.chance_of_a_throw}
    return {each: x for each, x in chances_of(dice).items() if face_of(dice, each) == roll}


def dice_in_words(dice: Distribution) -> str:
    """Return the dice's notation, or else the faces with their probabilities."""
    if isinstance(dice, NamedDice):
        return dice.notation
    if isinstance(dice, Endless):
        return str(dice)
    return few(f"{text(face)} ({shortened(chance)})" for face, chance in dice.items())


# Cards that are drawn without replacement.


@dataclass(frozen=True, order=True, slots=True, init=False, repr=False)
class Deck:
    """A shuffled pile of cards, which never changes and so can be part of a state.

    Args:
        cards: Each card with its number of copies, a list of the cards, or an icepool `Deck`.

    >>> deck = Deck({"red": 2, "blue": 1})
    >>> deck.draw()["red", deck.without("red")]
    2/3
    >>> deck.without("red").without("red").without("blue") == deck
    True
    """

    __module__ = "exactboard"

    _left: tuple[int, ...]
    _cards: tuple[Hashable, ...] = field(hash=False)
    _full: tuple[int, ...] = field(hash=False)

    def __init__(self, cards: Mapping[Hashable, int] | Iterable[Hashable]) -> None:
        counts = _counts(cards)
        # One order makes equal decks of the same cards, however they were listed.
        kinds = tuple(sorted((card for card in counts if counts[card]), key=repr))
        full = tuple(int(counts[card]) for card in kinds)
        self._fill(full, kinds, full)

    def __len__(self) -> int:
        return sum(self._left)

    def __repr__(self) -> str:
        whole = dict(zip(self._cards, self._full, strict=True))
        return f"Deck({whole})" if self._left == self._full else f"<{self.counts} of Deck({whole})>"

    @property
    def counts(self) -> dict[Hashable, int]:
        """Each card that is left, with its number of copies.

        >>> Deck(["red", "red"]).counts
        {'red': 2}
        """
        return {card: count for card, count in zip(self._cards, self._left, strict=True) if count}

    def draw(self) -> Distribution:
        """Return the distribution of the top card and the rest, as pairs.

        The rest of the last card is the full deck, as the cards are then shuffled again.
        """
        return Weighted({(card, self.without(card)): n for card, n in self.counts.items()})

    def deal(self, n: int) -> Distribution:
        """Return the distribution of a hand of the cards that are left, as tuples in rising order.

        Args:
            n: The number of cards.

        >>> Deck({"red": 2, "blue": 1}).deal(2)["blue", "red"]
        2/3
        """
        return dealt(self.counts, n)

    def without(self, card: Hashable) -> Deck:
        """Return the rest of the deck once a card is drawn. After the last, it is full again.

        Args:
            card: One of the cards that are left.

        >>> Deck("aab").without("a").counts
        {'a': 1, 'b': 1}
        """
        left = list(self._left)
        if card not in self._cards or not left[place := self._cards.index(card)]:
            raise ExactboardError(f"The deck has no card {quoted(card)} left. Draw another.")
        left[place] -= 1
        rest = object.__new__(Deck)
        rest._fill(tuple(left) if any(left) else self._full, self._cards, self._full)
        return rest

    def _fill(self, left: object, cards: object, full: object) -> None:
        object.__setattr__(self, "_left", left)
        object.__setattr__(self, "_cards", cards)
        object.__setattr__(self, "_full", full)


def _counts(cards: Mapping[Hashable, int] | Iterable[Hashable]) -> Mapping[Hashable, int]:
    advice = "Give cards with their numbers, such as {'red': 4, 'blue': 2}."
    if is_chance(type(cards)):
        raise ExactboardError(f"Deck: {quoted(cards)} has chances, and no cards. {advice}")
    try:
        counts = cards if isinstance(cards, Mapping) else Counter(cards)
    except TypeError:
        raise ExactboardError(f"Deck: {quoted(cards)} are no cards. {advice}") from None
    for card, count in counts.items():
        if is_chance(type(card)):
            raise ExactboardError(
                f"Deck: The card {quoted(card)} is left to chance. Give it a name, and let move "
                "return the Distribution when it is drawn."
            )
        if not isinstance(count, Integral) or isinstance(count, bool) or count < 0:
            raise ExactboardError(
                f"Deck: There can't be {quoted(count)} of {quoted(card)}. "
                "Give a whole number, 0 or more."
            )
    if not any(counts.values()):
        raise ExactboardError(f"Deck: It is empty. {advice}")
    return counts
