"""What a game's `move` returns when there is more to say than the next state."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import sympy

from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.linear.vectors import sum_by_key
from exactboard.exact.numbers.scalars import ONE, Scalar, expression
from exactboard.expressions.reading import scalar
from exactboard.frozen import FrozenMap
from exactboard.statespace.state_space import Events

_set = object.__setattr__


@dataclass(frozen=True, slots=True, init=False, repr=False)
class Move:
    """Where a roll leads, whether the same turn goes on with another, and what happened.

    Args:
        state: The next state.
        again: Whether the turn goes on with another roll.
        events: A name or a list of names, which count 1 each; or a mapping of names to exact
            amounts, which may be negative or hold symbols. `total` and `rate` add them up.

    >>> move = Move("home", events={"points": 3, "fine": "-1/2"})
    >>> move.events, move.amounts
    (('points', 'fine'), {'points': 3, 'fine': -1/2})
    """

    state: Any
    again: bool
    events: tuple[str, ...]
    # The events whose amount isn't 1. It is a field so that `dataclasses.replace` keeps it.
    _amounts: tuple[tuple[str, Scalar | int], ...] = field(kw_only=True)

    def __init__(
        self,
        state: Hashable,
        again: bool = False,
        events: Iterable[str] | Mapping[str, Any] = (),
        *,
        _amounts: tuple[tuple[str, Scalar | int], ...] = (),
    ) -> None:
        names = (events,) if isinstance(events, str) else tuple(events)
        if names and not all(map(isinstance, names, repeat(str))):
            raise ExactboardError(
                f"Move: {quoted(names)} can't be events. Give their names as text."
            )
        if hasattr(events, "items"):
            _amounts = _checked_amounts(events.items())
        _set(self, "state", state)
        _set(self, "again", bool(again))
        _set(self, "events", names)
        _set(self, "_amounts", _amounts)

    def __repr__(self) -> str:
        events = self.amounts if self._amounts else self.events
        return f"Move(state={self.state!r}, again={self.again!r}, events={events!r})"

    @property
    def amounts(self) -> Mapping[str, sympy.Expr]:
        """Each event's amount. A name that was listed twice has 2."""
        return amounts_by_name(events_of(self))


def _checked_amounts(given: Iterable[tuple[str, Any]]) -> tuple[tuple[str, Scalar | int], ...]:
    amounts = []
    for name, amount in given:
        if not isinstance(amount, int):
            with located(f"Move: the amount of {quoted(name)}"):
                amount = scalar(amount)
        if amount != 1:
            amounts.append((name, amount))
    return tuple(amounts)


def effect_of(move: Move) -> Hashable:
    """Return what tells a move from others to the same state."""
    return move.again, move.events, move._amounts


def events_of(move: Move) -> Events:
    """Return a move's events with their amounts."""
    amounts = dict(move._amounts)
    return tuple((name, ONE * amounts.get(name, 1)) for name in move.events)


def amounts_by_name(events: Events) -> Mapping[str, sympy.Expr]:
    """Return the sum of each event's amounts, as users see it."""
    return FrozenMap((name, expression(x)) for name, x in sum_by_key(events).items())
