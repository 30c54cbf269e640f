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
    """The rules of a race along a line of squares to the last, as in Chutes and Ladders.

    A move goes in this order: `enter` and `leave_with`; `opening`; the move and its overshoot;
    `repeat`; jumps; cards; `occupied`; then `miss`, `hold` and `extra_roll`. The events are
    `ladder`, `chute`, `jump N` for the one from N, `repeat` and `card DECK`.

    Args:
        squares: The last square, where play finishes. It is required.
        start: The first square; 0 is off the board. Being placed there triggers nothing.
        dice: Notation such as `"2d6"`, a list of equally likely faces, or a mapping of faces to
            probabilities; `{"choose": [...]}` lets the player pick among dice. A face is a number
            of squares to move, `"to N"`, `"next GROUP"` or `"second GROUP"`.
        jumps: A mapping from a square to where a token that lands there goes, or a list of pairs.
        ladders: Jumps that must go up.
        snakes: Jumps that must go down.
        chutes: Another name for `snakes`.
        chain_jumps: Whether a jump that ends on another takes that too.
        overshoot: What a move past the last square does: `stay` put, `win`, or `bounce` back.
        enter: The only faces that move a token off `start`; by default, any.
        roll_again: The faces, or `"doubles"`, that earn another roll in the turn.
        again_limit: With 3, the third such face in a turn isn't moved, and ends it. 0 is no limit.
        again_penalty: At that limit, `stop` there or `restart` from `start`.
        miss: A mapping from a square to the turns missed by a token that comes to rest there.
        values: Values for the symbols in the probabilities.
        name: The title of reports and pictures.
        variants: Changes to the rules, by label, which `check` tries as explanations.
        extra_roll: Squares where a token that comes to rest earns another roll in the turn.
        repeat: Squares that move the token on by the same face, again and again.
        opening: A mapping from a face, or a throw such as `"3+6"`, to the square that it goes to
            from `start`.
        groups: A mapping from a name to a list of squares.
        leave_with: A mapping from a square to the only faces that move a token off it.
        decks: Decks of cards by name, as on a `Loop` but with no jail.
        chain_cards: Whether a card that ends on a card square or a jump is followed by that.
        replacement: If false, the list of faces is a deck, shuffled when it is used up.
        occupied: When a move ends on another token: `share` the square, `bump` the other to
            `start`, `swap` it to where the mover stood, or `block` the move.
        hold: Squares that a token can't leave while it is alone there. They are always shared.

    >>> from exactboard import analyze
    >>> analyze(Track(squares=3, dice="d2")).length.mean
    3
    >>> analyze(Track(squares=3, dice="d2", ladders={1: 3}, overshoot="win")).length.mean
    3/2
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
        """The game that these rules make.

        >>> Track(squares=3, dice="d2").game.is_finished(3)
        True
        """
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
