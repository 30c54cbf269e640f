"""A game with all that questions need to know about it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from exactboard.exact.numbers.scalars import Scalar
from exactboard.games.explore import Exploration, explore, require_repeatable
from exactboard.games.game import Game
from exactboard.notation.layout import Layout


@dataclass(frozen=True, kw_only=True)
class Model:
    """What every family of models is turned into. This base is the family of games in Python.

    | field | holds |
    |---|---|
    | `start` | a square or a table of squares and chances; None if the user must say |
    | `layout` | the squares; None if only playing the game finds them |
    | `states` | a matrix's states, which all count whether play reaches them or not |
    | `events` | events that are known even where they never happen |
    | `parts` | keys for less than a square, with a test of the state for each |
    | `values` | values for symbols, to be put in as the game is explored |
    | `goal` | the endings that win; None if it wasn't said |
    """

    kind: Literal["track", "loop", "game", "matrix"]
    game: Game
    start: Any
    layout: Layout | None = None
    states: Sequence[Hashable] = ()
    events: tuple[str, ...] = ()
    parts: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)
    values: Mapping[str, Scalar] = field(default_factory=dict)
    goal: tuple[Any, ...] | None = None
    notes: tuple[str, ...] = ()

    def explore(self, roots: Sequence[Hashable]) -> Exploration:
        """Return the state space that some states lead to."""
        exploration = explore(self.game, roots, self.values)
        require_repeatable(self.game, exploration.space)
        return exploration

    def numbers(self, roots: Sequence[Hashable]) -> Sequence[int]:
        """Return the roots' numbers in their state space."""
        return range(len(roots))
