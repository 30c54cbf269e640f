"""A ring of squares, as in Monopoly: its checked rules, and its model."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactboard.boards.board_model import BoardModel, StateCount, rule_events
from exactboard.boards.cards import ENDLESS_CARDS, DeckRule, checked_decks, deck_tags
from exactboard.boards.loops.moves import (
    FINE,
    IN_JAIL,
    PASS_GO,
    PRISON,
    LoopMoves,
    Ring,
    checked_loop_jumps,
)
from exactboard.boards.rules import RuleSet, flag, integer, plain, rule, words
from exactboard.boards.squares import checked_groups, dice_rule
from exactboard.boards.token_states import LoopState
from exactboard.errors import ExactboardError, quoted
from exactboard.frozen import FrozenMap
from exactboard.models.dice.distribution import Distribution
from exactboard.models.dice.kinds import NamedDice
from exactboard.models.dice.notation import read_notation
from exactboard.models.game import Game
from exactboard.models.model import Board
from exactboard.results.display import few

# The rules that people differ on, each with its common values.
_DISPUTED: Mapping[str, list[object]] = {
    "doubles_again": [True, False],
    "doubles_limit": [3, 0],
    "jail_ends_turn": [True, False],
    "jail_tries": [0, 1, 3],
    "jail_doubles_again": [False, True],
    "chain_cards": [True, False],
}


def _squares(given: object) -> int | tuple[str, ...]:
    if not isinstance(given, list | tuple):
        return integer(given, 1, noun="list of names, or a number of squares")
    if not given:
        raise ExactboardError("The list is empty. Give the squares' names in order.")
    for square, name in enumerate(given):
        if type(number := plain(name)) is int and number in range(len(given)) and number != square:
            raise ExactboardError(
                f"The name {quoted(name)} is another square's number. Give a name with a letter."
            )
    return tuple(map(words, given))


@dataclass(frozen=True)
class Loop(RuleSet):
    """The rules of a ring of squares, as in Monopoly. Play starts on square 0 and never ends.

    A jump or a card gives a move: a square's number or name, `"go to jail"`, `"back N"`,
    `"forward N"`, `"back to SQUARE"`, `"next GROUP"` or `"second GROUP"`. The events are `jailed`,
    `speeding`, `fine`, `pass go` and `card DECK`.

    Args:
        squares: The squares' names in order, or their number. It is required.
        dice: Notation such as `"2d6"`, a list of equally likely faces, or a mapping of faces to
            probabilities. Doubles are two or more dice that all show one face.
        jail: The jail's square, if there is one. The key `"in jail"` counts its prisoners alone.
        jumps: A mapping from a square to a move. Where a jump ends is final.
        decks: A mapping from a name to a deck's `squares`, its `size`, and its `moves`: one for
            each card that moves the token. Cards are drawn with replacement.
        groups: A mapping from a name to a list of squares.
        chain_cards: Whether a card that ends on a card square or a jump is followed by that.
        doubles_again: Whether doubles earn another roll in the turn.
        doubles_limit: So many doubles running go to jail unmoved: by default 3, if there is a
            jail. 0 is no limit.
        jail_ends_turn: Whether being jailed by a square or a card ends the turn and clears the
            count of doubles.
        jail_tries: The most turns on which a prisoner tries for doubles, to move by them or by the
            last try. With 0, a prisoner pays and takes a usual turn.
        jail_doubles_again: Whether doubles that open the jail earn another roll.
        values: Values for the symbols in the probabilities.
        name: The title of reports and pictures.
        variants: Changes to the rules, by label, which `check` tries as explanations.
        jail_choice: Whether a prisoner chooses each turn to `"pay"` or `"try"`, up to `jail_tries`.

    >>> from exactboard import analyze
    >>> ring = Loop(squares=["Go", "A", "B", "C"], dice="d4", jumps={"C": "A"})
    >>> analyze(ring).long_run["A"]
    1/2
    """

    __module__ = "exactboard"

    # Callers may give rules by position, so a new one goes last.
    squares: Any = rule(None, _squares)
    dice: object = rule("2d6", dice_rule)
    jail: Any = rule(None, lambda given, ring: ring.square(given), needs=["_ring"])
    jumps: Mapping[Any, Any] = rule(
        FrozenMap(),
        checked_loop_jumps,
        needs=["_ring"],
        example="{30 = 'go to jail'}",
        words=lambda loop: few(f"{square}→{move}" for square, move in loop.jumps.items()),
    )
    decks: Mapping[str, DeckRule] = rule(
        FrozenMap(),
        checked_decks,
        needs=["_ring", "jumps"],
        example="[decks.chance]",
        tag=deck_tags,
        legend="draw a card",
    )
    groups: Mapping[str, Any] = rule(
        FrozenMap(), checked_groups, needs=["_ungrouped_ring"], example="{brown = [1, 3]}"
    )
    chain_cards: bool = rule(True, flag)
    doubles_again: bool = rule(True, flag)
    doubles_limit: int | None = rule(None, integer)
    jail_ends_turn: bool = rule(True, flag)
    jail_tries: int = rule(0, integer)
    jail_doubles_again: bool = rule(False, flag)
    values: Mapping[str, Any] = rule(FrozenMap())
    name: str = rule("Loop", words)
    variants: Mapping[str, Mapping[str, object]] = rule(FrozenMap())
    jail_choice: bool = rule(False, flag, event=FINE)

    _checked_first = "squares", "groups"

    def __post_init__(self) -> None:
        if self.squares is None:
            raise ExactboardError("A loop needs the rule 'squares'. Give their names or number.")
        self._check_rules()
        self._require_consistent()
        _ = self._moves.dice, self._moves.cards  # These refuse bad faces and circles of cards.

    def _require_consistent(self) -> None:
        for name in "doubles_limit", "jail_tries":
            if self.jail is None and getattr(self, name):
                raise ExactboardError(f"{name}: There is no jail. Give 'jail', or set this to 0.")
        if self.jail_choice and not self.jail_tries:
            raise ExactboardError(
                "jail_choice: A prisoner has no tries to choose. "
                "Give their number, as with --set jail_tries=3."
            )
        if self.jail_tries and not self.jail_ends_turn:
            raise ExactboardError(
                "jail_ends_turn: With false, nobody stays in jail to try for doubles. "
                "Set jail_tries = 0, or jail_ends_turn = true."
            )

    @property
    def game(self) -> Game:
        """The game that these rules make.

        >>> from exactboard import analyze
        >>> analyze(Loop(squares=4, dice="d4").game).after(1)[2]
        1/4
        """
        return self._moves.game()

    @cached_property
    def _moves(self) -> LoopMoves:
        return LoopMoves(self, self._ring)

    @cached_property
    def _ring(self) -> Ring:
        return Ring.of(self.squares, self.groups, self.jail)

    @property
    def _ungrouped_ring(self) -> Ring:
        return Ring.of(self.squares, {}, self.jail)


@dataclass(frozen=True, kw_only=True)
class LoopModel(BoardModel):
    """The model of a loop."""

    rule_set = Loop

    rules: Loop
    moves: LoopMoves

    @staticmethod
    def of(loop: Loop) -> LoopModel:
        """Return the model that these rules make."""
        moves = loop._moves  # noqa: SLF001
        has_doubles_rule = loop.doubles_again or moves.doubles_limit
        if loop.jail is not None and has_doubles_rule and hides_doubles(loop.dice):
            raise ExactboardError(
                "dice: Only plain dice such as '2d6' have doubles, so the rules on doubles would "
                "never apply. To do without, set doubles_again = false and doubles_limit = 0."
            )
        # A longer run of doubles has met some square twice, free or in jail, and so can repeat.
        cycle = 2 * moves.size
        return LoopModel(
            rules=loop,
            moves=moves,
            game=loop.game,
            name=loop.name,
            start=0,
            layout=moves.ring.layout,
            events=("jailed", "speeding", PASS_GO, *rule_events(loop)),
            averaged_events=dict.fromkeys(moves.cards.averaged, ENDLESS_CARDS),
            parts={} if loop.jail is None else {IN_JAIL: _is_prisoner},
            counts=[
                StateCount("jail_tries", loop.jail_tries, lambda state: state.tries),
                StateCount(
                    "doubles_limit", moves.doubles_limit, lambda state: state.doubles > cycle
                ),
            ],
        )

    @property
    def dice(self) -> Distribution:
        """The dice of every roll."""
        return self.moves.dice

    @property
    def board(self) -> Board:
        loop, moves = self.rules, self.moves
        ends = {square: moves.ring.step(move, square)[0] for square, move in loop.jumps.items()}
        jumps = {square: loop.jail if end == PRISON else end for square, end in ends.items()}
        return Board(moves.size, True, jumps)

    def disputed_rules(self) -> Mapping[str, Sequence[object]]:
        return _DISPUTED

    def effective_rules(self) -> dict[str, object]:
        """Return every rule's value. The default of `doubles_limit` depends on the jail."""
        return super().effective_rules() | {"doubles_limit": self.moves.doubles_limit}


def hides_doubles(dice: object) -> bool:
    """Say whether notation adds up several dice, but not plainly, so that doubles aren't told."""
    notation = dice.notation if isinstance(dice, NamedDice) else dice
    if not isinstance(notation, str):
        return False
    pools = read_notation(notation).pools
    return sum(len(pool.kept) for pool in pools) > 1 and not all(pool.is_plain for pool in pools)


def _is_prisoner(state: Hashable) -> bool:
    return isinstance(state, LoopState) and state.in_jail
