"""A race to the last square, as in Chutes and Ladders."""

from collections.abc import Hashable, Mapping
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any

from exactboard.errors import ExactboardError, located, quoted
from exactboard.frozen import FrozenMap
from exactboard.games.distribution import Distribution
from exactboard.games.game import NO_DICE, Game
from exactboard.games.model import Model
from exactboard.games.move import Move
from exactboard.games.rules.board_model import BoardModel, Counter
from exactboard.games.rules.faces import Face, destination, dice_rule, rolled, some_faces
from exactboard.games.rules.fields import board_square, choice, flag, integer, table, words
from exactboard.games.rules.ruleset import RuleSet
from exactboard.games.rules.states import TrackState, square_of
from exactboard.games.track.jumps import checked_jumps, events, merged_jumps, routes
from exactboard.limits import in_force
from exactboard.notation.layout import Layout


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
        self._check("roll_again", some_faces, self._dice)
        self._check("again_limit", integer, 0)
        self._check("again_penalty", choice, ("stop", "restart"))
        self._check("miss", _missed_turns, self.squares)
        self._check("enter", lambda x: None if x in (None, "any") else some_faces(x, self._dice))
        _ = self._routes

    @property
    def game(self) -> Game:
        """The game that these rules make."""
        dice = self._dice_at if self.miss else self._dice
        return Game(self.start, dice, self._move, self._finished, square_of, self.name)

    def _model(self) -> Model:
        jumps = (events(*jump)[1] for jump in self.jumps.items())
        layout = Layout(range(self.squares + 1))
        named = ("ladder", "chute", *jumps)
        # A run of more extra rolls than there are squares has gone round a cycle.
        counters = [
            Counter("miss", max(self.miss.values(), default=0), _misses_too_many),
            Counter("again_limit", self.again_limit, lambda state: state.again > self.squares + 1),
        ]
        return BoardModel(
            kind="track",
            game=self.game,
            start=self.start,
            layout=layout,
            events=named,
            counters=counters,
        )

    @cached_property
    def _dice(self) -> Distribution:
        return rolled(self.dice, self.values, self.squares)

    @cached_property
    def _routes(self) -> dict[int, tuple[int, tuple[str, ...]]]:
        return routes(self.jumps, chained=self.chain_jumps)

    @cached_property
    def _plain_faces(self) -> frozenset[Hashable]:
        forward = (face for face in self._dice if isinstance(face, int) and face > 0)
        return frozenset(forward).difference(self.roll_again)

    @cached_property
    def _busy(self) -> frozenset[int]:
        return frozenset([*self.jumps, *self.miss])

    def _dice_at(self, state: Hashable) -> Distribution:
        return NO_DICE if isinstance(state, TrackState) and state.missing else self._dice

    def _finished(self, state: Hashable) -> bool:
        return state == self.squares

    def _move(self, state: int | TrackState, face: Face) -> Hashable:
        if type(state) is int and face in self._plain_faces:
            # Most rolls meet no rule at all, and exploring spends its time on them.
            ahead: int = state + face  # type: ignore[operator]
            if ahead < self.squares and state != self.start and ahead not in self._busy:
                return ahead
        square, earned, missing = (state, 0, 0) if isinstance(state, int) else state
        if missing:
            return _state(square, missing=missing - 1)
        again = face in self.roll_again
        if again and earned + 1 == self.again_limit:
            return self.start if self.again_penalty == "restart" else square
        landing = self._landing(square, face)
        happened: tuple[str, ...] = ()
        if landing is not None:
            square, happened = self._routes.get(landing, (landing, ()))
            if square == self.squares:
                again = False
            elif square in self.miss:
                return Move(_state(square, missing=self.miss[square]), events=happened)
        if again:
            return Move(_state(square, earned + 1 if self.again_limit else 0), True, happened)
        return Move(square, events=happened) if happened else square

    def _landing(self, square: int, face: Face) -> int | None:
        """Return where a face takes the token before any jump, or None if it doesn't move."""
        if square == self.start and self.enter is not None and face not in self.enter:
            return None
        landing = destination(face) if isinstance(face, str) else max(square + face, 0)
        if landing <= self.squares:
            return None if landing == square else landing
        if self.overshoot == "bounce":
            return max(2 * self.squares - landing, 0)
        return self.squares if self.overshoot == "win" else None


def _misses_too_many(state: TrackState) -> bool:
    return state.missing > in_force().states


def _state(square: int, again: int = 0, missing: int = 0) -> Hashable:
    return TrackState(square, again, missing) if again or missing else square


def _missed_turns(given: object, last: int) -> FrozenMap[int, int]:
    missed = {}
    for square, turns in table(given, "{6 = 1}").items():
        with located(f"{quoted(square)} = {quoted(turns)}"):
            missed[board_square(square, last)] = integer(turns, 0, noun="number of turns")
    return FrozenMap(sorted((square, turns) for square, turns in missed.items() if turns))
