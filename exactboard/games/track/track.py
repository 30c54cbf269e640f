"""The checked rules of a race to the last square, as in Chutes and Ladders."""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any

from exactboard.errors import ExactboardError
from exactboard.frozen import FrozenMap
from exactboard.games.game import Game
from exactboard.games.rules.cards import checked_decks
from exactboard.games.rules.faces import Face, dice_rule, some_faces
from exactboard.games.rules.fields import board_square, choice, flag, integer, words
from exactboard.games.rules.ruleset import RuleSet
from exactboard.games.rules.squares import checked_groups
from exactboard.games.track import special
from exactboard.games.track.drawing import DrawingMoves
from exactboard.games.track.jumps import checked_jumps, merged_jumps
from exactboard.games.track.line import Line
from exactboard.games.track.moves import TrackMoves
from exactboard.games.track.rolls import DOUBLES
from exactboard.notation.layout import Layout
from exactboard.storable import public


@public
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
    roll_again: tuple[Face, ...] | str = ()
    again_limit: int = 0
    again_penalty: str = "stop"
    miss: Mapping[int, int] = FrozenMap()
    values: Mapping[str, Any] = FrozenMap()
    name: str = "Track"
    variants: Mapping[str, Mapping[str, Any]] = FrozenMap()
    extra_roll: tuple[int, ...] = ()
    repeat: tuple[int, ...] = ()
    opening: Mapping[Face, int] = FrozenMap()
    groups: Mapping[str, Any] = FrozenMap()
    leave_with: Mapping[int, tuple[Face, ...]] = FrozenMap()
    decks: Mapping[str, Mapping[str, Any]] = FrozenMap()
    chain_cards: bool = True
    replacement: bool = True
    occupied: str = "share"
    hold: tuple[int, ...] = ()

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
        self._check("replacement", flag)
        self._check("occupied", choice, ("share", "bump", "swap", "block"))
        self._check_squares()
        self._check_rolls()
        _ = self._moves.rolls, self._moves.routes, self._moves.cards  # They refuse rings, too.

    def _check_squares(self) -> None:
        bare = Line(Layout(range(self.squares + 1)), self.squares, self.overshoot)
        self._check("groups", checked_groups, bare)
        line = self._moves.line
        self._check("miss", special.missed_turns, self.squares)
        for name in "extra_roll", "repeat", "hold":
            self._check(name, special.some_squares, line)
        self._check("decks", checked_decks, line, self.jumps)
        self._check("chain_cards", flag)
        special.require_consistent(vars(self))

    def _check_rolls(self) -> None:
        faces = {face: None for dice in self._moves.options.values() for face in dice}
        if not self.replacement and not isinstance(self.dice, tuple):
            raise ExactboardError(
                "replacement: With false, the rule dice must list the cards of the deck, "
                "as in dice = [1, 1, 2, 3]. List them, or set replacement = true."
            )
        self._check("roll_again", _rolling_again, faces)
        self._check("again_limit", integer, 0)
        self._check("again_penalty", choice, ("stop", "restart"))
        self._check("enter", special.leaving_faces, faces)
        self._check("leave_with", special.sticky_squares, self.squares, faces)
        self._check("opening", special.openings, self.squares)

    @property
    def game(self) -> Game:
        """The game that these rules make."""
        return self._moves.game()

    @cached_property
    def _moves(self) -> TrackMoves:
        return TrackMoves(self) if self.replacement else DrawingMoves(self)


def moves_of(track: Track) -> TrackMoves:
    """Return what moves a token by a track's rules."""
    return track._moves  # noqa: SLF001


def _rolling_again(given: object, faces: Mapping[Any, None]) -> tuple[Face, ...] | str:
    word = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
    is_doubles = isinstance(word, str) and word.strip().lower() == DOUBLES
    return DOUBLES if is_doubles else some_faces(given, faces)
