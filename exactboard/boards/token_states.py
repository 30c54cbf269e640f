"""The states of a board where the square doesn't say it all."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from exactboard.models.dice.kinds import Deck
from exactboard.storable import storable


@storable
class TrackState(NamedTuple):
    """A square, with the extra rolls earned this turn or the turns still to miss."""

    square: int
    again: int = 0
    missing: int = 0

    def __str__(self) -> str:
        return described(self)


@storable
class DeckState(NamedTuple):
    """A `TrackState`, with the cards that are left to draw."""

    square: int
    again: int
    missing: int
    cards: Deck

    def __str__(self) -> str:
        left = (str(card) for card, count in self.cards.counts.items() for _ in range(count))
        return described(self._replace(cards=" ".join(left)))  # type: ignore[arg-type]


@storable
class LoopState(NamedTuple):
    """A square, with the doubles running, and a prisoner's failed tries."""

    square: int
    doubles: int = 0
    in_jail: bool = False
    tries: int = 0

    def __str__(self) -> str:
        return described(self)


def square_of(state: Any) -> int:
    """Return the square of a board's state, which is that square or a named tuple."""
    return state if isinstance(state, int) else int(state.square)


def token_of(state: Hashable) -> TrackState:
    """Return the token of a track's state, without any pile."""
    if isinstance(state, int):
        return TrackState(state)
    assert isinstance(state, tuple)
    return TrackState(*state[:3])


def described(state: TrackState | DeckState | LoopState) -> str:
    """Return a board's state as its square and whatever else is not as usual.

    >>> described(TrackState(6, missing=2))
    '6 (missing 2)'
    """
    unusual = [
        name.replace("_", " ") if value is True else f"{name} {value}"
        for name, value in state._asdict().items()
        if value and name != "square"
    ]
    return f"{state.square} ({', '.join(unusual)})"
