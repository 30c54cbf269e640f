"""The checked rules of a race to the last square, as in Chutes and Ladders."""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any

from exactboard.errors import ExactboardError, located, quoted
from exactboard.frozen import FrozenMap
from exactboard.games.game import Game
from exactboard.games.rules.faces import Face, dice_rule, some_faces
from exactboard.games.rules.fields import board_square, choice, flag, integer, table, words
from exactboard.games.rules.ruleset import RuleSet
from exactboard.games.track.jumps import checked_jumps, merged_jumps
from exactboard.games.track.moves import TrackMoves


@dataclass(frozen=True)
class Track(RuleSet):
    """The rules of a race from `start` to the square `squares`.

    >>> from exactboard import analyze
    >>> analyze(Track(squares=8, dice=[1, 2], overshoot="win", ladders={2: 8})).length.mean
    153/64
    """

    squares: int = None  # type: ignore[assignment]  # so that its absence gets our own message
    start: int = 0
    dice: Any = "d6"
    jumps: Mapping[int, int] = FrozenMap()
    ladders: InitVar[Any] = ()
    snakes: InitVar[Any] = ()
    chutes: InitVar[Any] = ()
    chain_jumps: bool = False
    overshoot: str = "stay"
    enter: tuple[Face, ...] | None = None
    roll_again: tuple[Face, ...] = ()
    again_limit: int = 0
    again_penalty: str = "stop"
    miss: Mapping[int, int] = FrozenMap()
    values: Mapping[str, Any] = FrozenMap()
    name: str = "Track"
    variants: Mapping[str, Mapping[str, Any]] = FrozenMap()

    def __post_init__(self, ladders: Any, snakes: Any, chutes: Any) -> None:
        if self.squares is None:
            raise ExactboardError(
                "A track needs the rule 'squares', the number of its last square. "
                "Add it, as with --set squares=100."
            )
        self._check("squares", integer, 1)
        self._check("start", board_square, self.squares)
        self._check("name", words)
        self._check_common()
        self._check("dice", dice_rule)
        lists = {"jumps": self.jumps, "ladders": ladders, "snakes": snakes, "chutes": chutes}
        object.__setattr__(self, "jumps", merged_jumps(lists))
        self._check("jumps", checked_jumps, self.squares)
        self._check("chain_jumps", flag)
        self._check("overshoot", choice, ("stay", "win", "bounce"))
        dice = self._moves.dice
        self._check("roll_again", some_faces, dice)
        self._check("again_limit", integer, 0)
        self._check("again_penalty", choice, ("stop", "restart"))
        self._check("miss", _missed_turns, self.squares)
        self._check("enter", lambda x: None if x in (None, "any") else some_faces(x, dice))
        _ = self._moves.routes  # This refuses a ring of chained jumps.

    @property
    def game(self) -> Game:
        """The game that these rules make."""
        return self._moves.game()

    @cached_property
    def _moves(self) -> TrackMoves:
        return TrackMoves(self)


def moves_of(track: Track) -> TrackMoves:
    """Return what moves a token by a track's rules."""
    return track._moves  # noqa: SLF001


def _missed_turns(given: object, last: int) -> FrozenMap[int, int]:
    missed = {}
    for square, turns in table(given, "{6 = 1}").items():
        with located(f"{quoted(square)} = {quoted(turns)}"):
            missed[board_square(square, last)] = integer(turns, 0, noun="number of turns")
    return FrozenMap(sorted((square, turns) for square, turns in missed.items() if turns))
