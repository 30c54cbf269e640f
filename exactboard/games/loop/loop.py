"""Round and round, as in Monopoly."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.numbers.scalars import Scalar
from exactboard.frozen import FrozenMap
from exactboard.games.dice import FairDice, face_of
from exactboard.games.distribution import Distribution
from exactboard.games.game import Game
from exactboard.games.loop.cards import (
    PRISON,
    Ring,
    checked_decks,
    checked_loop_jumps,
    resting_chances,
)
from exactboard.games.model import Model
from exactboard.games.move import Move
from exactboard.games.rules.board_model import BoardModel, Counter
from exactboard.games.rules.faces import destination, dice_rule, rolled
from exactboard.games.rules.fields import flag, integer, plain, table, words
from exactboard.games.rules.ruleset import RuleSet
from exactboard.games.rules.states import LoopState, square_of
from exactboard.notation.layout import Layout

IN_JAIL = "in jail"


@dataclass(frozen=True)
class Loop(RuleSet):
    """The rules of a ring of squares, where play starts on 0 and never ends.

    >>> from exactboard import analyze
    >>> analyze(Loop(squares=["Go", "A", "B", "C"], dice="d6")).after(1)["A"]
    1/3
    """

    squares: Any = None
    dice: Any = "2d6"
    jail: Any = None
    jumps: Mapping[Any, Any] = FrozenMap()
    decks: Mapping[str, Mapping[str, Any]] = FrozenMap()
    groups: Mapping[str, Any] = FrozenMap()
    chain_cards: bool = True
    doubles_again: bool = True
    doubles_limit: int | None = None
    jail_ends_turn: bool = True
    jail_tries: int = 0
    jail_doubles_again: bool = False
    values: Mapping[str, Any] = FrozenMap()
    name: str = "Loop"
    variants: Mapping[str, Mapping[str, Any]] = FrozenMap()

    def __post_init__(self) -> None:
        if self.squares is None:
            raise ExactboardError("A loop needs the rule 'squares'. Give their names or number.")
        self._check("squares", _squares)
        self._check("name", words)
        self._check_common()
        self._check("dice", dice_rule)
        self._check("groups", _groups, self._ring({}))
        ring = self._ring(self.groups)
        if self.jail is not None:
            self._check("jail", ring.square)
        self._check("jumps", checked_loop_jumps, ring)
        self._check("decks", checked_decks, ring, self.jumps)
        for name in "chain_cards", "doubles_again", "jail_ends_turn", "jail_doubles_again":
            self._check(name, flag)
        self._check_jail()
        _ = self._dice, self._resting

    def _check_jail(self) -> None:
        self._check("jail_tries", integer, 0)
        if self.doubles_limit is not None:
            self._check("doubles_limit", integer, 0)
        for name in "doubles_limit", "jail_tries":
            if self.jail is None and getattr(self, name):
                raise ExactboardError(f"{name}: There is no jail. Give 'jail', or set this to 0.")
        if self.jail_tries and not self.jail_ends_turn:
            raise ExactboardError(
                "jail_ends_turn: With false, nobody stays in jail to try for doubles. "
                "Set jail_tries = 0, or jail_ends_turn = true."
            )

    @property
    def game(self) -> Game:
        """The game that these rules make."""
        return Game(0, self._dice, self._move, square=square_of, name=self.name)

    def _model(self) -> Model:
        # A longer run of doubles has met some square twice, free or in jail, and so can repeat.
        cycle = 2 * self._size
        return BoardModel(
            counters=[
                Counter("jail_tries", self.jail_tries, lambda state: state.tries),
                Counter("doubles_limit", self._speed_limit, lambda state: state.doubles > cycle),
            ],
            kind="loop",
            game=self.game,
            start=0,
            layout=self._ring(self.groups).layout,
            events=("jailed", "speeding"),
            parts={} if self.jail is None else {IN_JAIL: _is_prisoner},
        )

    @property
    def _size(self) -> int:
        return self.squares if isinstance(self.squares, int) else len(self.squares)

    @property
    def _speed_limit(self) -> int:
        usual = 0 if self.jail is None else 3
        return usual if self.doubles_limit is None else self.doubles_limit

    def _ring(self, groups: Mapping[str, Any]) -> Ring:
        names: dict[Any, str] = (
            {} if isinstance(self.squares, int) else dict(enumerate(self.squares))
        )
        return Ring(Layout(range(self._size), names, groups), self.jail is not None)

    @cached_property
    def _dice(self) -> Distribution:
        dice = rolled(self.dice, self.values, self._size - 1)
        return dice.with_doubles() if isinstance(dice, FairDice) else dice

    @cached_property
    def _resting(self) -> dict[int, Mapping[int, Scalar]]:
        ring = self._ring(self.groups)
        return resting_chances(ring, self.jumps, self.decks, chained=self.chain_cards)

    @cached_property
    def _arrivals(self) -> dict[tuple[int, int, bool], Hashable]:
        """The results of landings so far, since many rolls share each."""
        return {}

    def _move(self, state: int | LoopState, roll: Hashable) -> Hashable:
        square, running, in_jail, tries = state if isinstance(state, tuple) else LoopState(state)
        doubles = isinstance(roll, tuple)
        again = doubles and self.doubles_again
        if in_jail and self.jail_tries:
            if not doubles and tries + 1 < self.jail_tries:
                return LoopState(square, in_jail=True, tries=tries + 1)
            doubles = again = doubles and self.jail_doubles_again
        running = running + 1 if doubles and self._speed_limit else 0
        if running and running == self._speed_limit:
            return Move(LoopState(self.jail, in_jail=True), events=("speeding", "jailed"))
        face = face_of(self._dice, roll)
        if face in (0, f"to {square}"):
            return self._rest(square, running, again)
        landing = destination(face) if isinstance(face, str) else (square + face) % self._size
        key = landing, running, again
        if key not in self._arrivals:
            self._arrivals[key] = self._arrive(*key)
        return self._arrivals[key]

    def _arrive(self, square: int, running: int, again: bool) -> Hashable:
        if square not in self._resting:
            return self._rest(square, running, again)
        chances = self._resting[square].items()
        return Distribution({self._rest(end, running, again): chance for end, chance in chances})

    def _rest(self, square: int, running: int, again: bool) -> Move:
        if square != PRISON:
            return Move(LoopState(square, running) if running else square, again)
        if self.jail_ends_turn:
            running, again = 0, False
        return Move(LoopState(self.jail, running, in_jail=True), again, ("jailed",))


def _is_prisoner(state: Hashable) -> bool:
    return isinstance(state, LoopState) and state.in_jail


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


def _groups(given: object, ring: Ring) -> FrozenMap[str, tuple[int, ...]]:
    groups = {}
    for name, members in table(given, "{brown = [1, 3]}").items():
        with located(str(name)):
            groups[name] = squares = ring.squares(members)
            namesakes = tuple(key for key, each in ring.layout.names.items() if each == name)
            if not isinstance(name, str) or name == IN_JAIL or namesakes not in ((), squares):
                raise ExactboardError("That is a key of the board already. Rename the group.")
    return FrozenMap(groups)
