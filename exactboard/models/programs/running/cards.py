"""Shuffled lists. Their cards lie face down, and each is drawn only when the program reads it.

So a state holds which cards are left, and not their order.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from exactboard.models.programs.running.signals import Place, current_place
from exactboard.models.programs.running.unread import Unread
from exactboard.models.programs.running.ways import Law, TooManyWays, likeness, most_ways

if TYPE_CHECKING:
    from exactboard.models.programs.running.runner import Runner

SMALLER_PACK = (
    "Draw from the ranks that matter: for the first ace, say, shuffle ['ace'] * 4 + ['other'] * 48"
)


class Pack:
    """The cards of one shuffle, made at a `place`. Those at the indices `gone` are face up."""

    def __init__(self, runner: Runner, cards: Sequence[object], place: Place | None) -> None:
        self.runner, self.cards, self.place = runner, cards, place
        self.gone: set[int] = set()
        self.is_reshuffled = False
        if runner.deals_face_up:
            self._require_few_orders()

    @property
    def left(self) -> list[object]:
        """The cards that are still face down."""
        return [card for index, card in enumerate(self.cards) if index not in self.gone]

    def deal(self) -> object:
        """Return another card: face down, unless this run is known to read it."""
        ways = self.runner.ways
        serial, ways.cards = ways.cards, ways.cards + 1
        index = ways.draw(self.law) if self.runner.deals_face_up else ways.faces.get(serial)
        if index is None:
            return FaceDown(self, serial)
        self.gone.add(index)
        return self.cards[index]

    def law(self) -> Law:
        """Return the law of a face-down card's index."""
        left = [index for index in range(len(self.cards)) if index not in self.gone]
        law = Law.of_places([self.cards[index] for index in left])
        return law._replace(values=[left[place] for place in law.values])

    def require_current(self) -> None:
        """Give up dealing face down, if a card was kept aside while its list was shuffled again."""
        if self.is_reshuffled:
            self.runner.deal_face_up()

    def _require_few_orders(self) -> None:
        alike = Counter(map(likeness, self.cards)).values()
        if math.factorial(len(self.cards)) > most_ways() * math.prod(map(math.factorial, alike)):
            raise TooManyWays(f"This shuffle has too many orders. {SMALLER_PACK}", self.place)


class FaceDown(Unread):
    """A face-down card."""

    __slots__ = ("_pack", "_serial")

    def __init__(self, pack: Pack, serial: int) -> None:
        self._pack, self._serial = pack, serial

    def _read(self, *_: object, **__: object) -> NoReturn:
        self._pack.require_current()
        self._pack.runner.outer_ways.turn(self._serial, self._pack.law())

    def __setattr__(self, name: str, value: object) -> None:
        if name not in FaceDown.__slots__:
            self._read()
        object.__setattr__(self, name, value)


def pack_of(card: FaceDown) -> Pack:
    """Return the pack that a card is from."""
    card._pack.require_current()  # noqa: SLF001
    return card._pack  # noqa: SLF001


def shuffled(runner: Runner, items: Sequence[object]) -> list[object]:
    """Return the items in a random order."""
    cards = [item for item in items if type(item) is not FaceDown]
    down: dict[Pack, list[FaceDown]] = {}
    for item in items:
        if type(item) is FaceDown:
            down.setdefault(pack_of(item), []).append(item)
    for pack, own in down.items():
        # All that is left of a pack is known as a whole, so packs needn't nest.
        pack.is_reshuffled = len(own) == len(set(map(id, own))) == len(left := pack.left)
        cards += left if pack.is_reshuffled else own
    if len(set(map(likeness, cards))) < 2:
        return cards
    pack = Pack(runner, cards, current_place())
    return [pack.deal() for _ in cards]
