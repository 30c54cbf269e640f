"""A game as a function from a state and a roll to the next state."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from exactboard.errors import ExactboardError, located, quoted
from exactboard.games.dice import as_dice
from exactboard.games.distribution import Distribution, is_distribution
from exactboard.games.move import Move
from exactboard.statespace.state_space import Pause

NO_DICE = Distribution({Pause.NO_ROLL: 1})


@dataclass(frozen=True)
class Game:
    """Any game of chance with finitely many states, which are any hashable values.

    `dice` is notation, a `Distribution`, or a function from the state to either. `move(state,
    roll)` returns the next state, a `Move`, or a `Distribution` of either. `finished(state)` says
    that play is over, and `square(state)` gives the label that answers are keyed by.

    >>> from exactboard import analyze
    >>> wait = Game(start=0, dice="d6", move=lambda _, roll: roll, finished=lambda x: x == 6)
    >>> analyze(wait).length.mean
    6
    """

    start: Any
    dice: Any
    move: Callable[[Any, Any], Any]
    finished: Callable[[Any], object] | None = None
    square: Callable[[Any], Hashable] | None = None
    name: str = "Game"

    def __post_init__(self) -> None:
        with located("Game: start"):
            require_state(self.start)
        if not callable(self.dice):
            with located("Game: dice"):
                object.__setattr__(self, "dice", as_dice(self.dice))
        for name in "move", "finished", "square":
            function = getattr(self, name)
            if not callable(function) and (function is not None or name == "move"):
                raise ExactboardError(
                    f"Game: {name} is {quoted(function)}, which is no function. Give a function "
                    f"of the state{' and the roll' if name == 'move' else ''}."
                )

    def dice_at(self, state: Hashable) -> Distribution:
        """Return the dice that are rolled in this state."""
        if not callable(self.dice):
            return self.dice  # type: ignore[no-any-return]
        return _called("dice", self.dice, as_dice, state)  # type: ignore[no-any-return]

    def is_finished(self, state: Hashable) -> bool:
        """Say whether play is over in this state."""
        return bool(self.finished and _called("finished", self.finished, bool, state))

    def square_of(self, state: Hashable) -> Any:
        """Return the label that answers give this state."""
        return _called("square", self.square, require_state, state) if self.square else state

    def result_of(self, state: Hashable, roll: Hashable) -> Any:
        """Return what `move` gives: a state, a `Move`, or a `Distribution` of either."""
        return _called("move", self.move, require_result, state, roll)


def require_state(state: object) -> object:
    """Return the state, if it can be one."""
    if state is None:
        raise ExactboardError("None can't be a state. Give one on every path.")
    try:
        hash(state)
    except TypeError:
        raise ExactboardError(
            f"{quoted(state)} can't be a state, as it isn't hashable. Use a tuple or a "
            "frozenset for a list or a set, and a Distribution for a table of chances."
        ) from None
    return state


def require_result(result: Any) -> Any:
    """Return what `move` gave, if it is a state, a `Move`, or a `Distribution` of either."""
    for each in result if is_distribution(result) else (result,):
        state = require_state(each.state if isinstance(each, Move) else each)
        if is_distribution(state) or isinstance(state, Move):
            raise ExactboardError(
                "A Distribution or a Move stands where a state should. Return one Distribution, "
                "of states or of Moves."
            )
    return result


def _called(name: str, function: Callable[..., Any], check: Callable[..., Any], *given: Any) -> Any:
    """Call one of the user's functions, and turn any fault into a refusal that names the call."""
    try:
        return check(function(*given))
    except Exception as error:
        call = f"{name}({', '.join(map(quoted, given))})"
        if isinstance(error, ExactboardError):
            raise type(error)(f"{call}: {error}") from error
        raise ExactboardError(
            f"{call} raised {type(error).__name__}: {error}. Mend {name} for that case."
        ) from error
