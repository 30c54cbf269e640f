"""A game as a function from a state and a roll to the next state, and what that may return."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NoReturn, TypeVar

import sympy

from exactboard.errors import ExactboardError, located, quoted
from exactboard.frozen import FrozenMap
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import Events, Pause, StateSpace
from exactboard.models.dice.distribution import (
    Distribution,
    first_with_dice,
    from_icepool,
    is_chance,
    is_distribution,
    truth,
)
from exactboard.models.dice.kinds import as_dice
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ONE, Scalar, expression
from exactboard.storable import storable

Result = TypeVar("Result")

# The dice of a move that has no roll, such as a missed turn.
NO_DICE = Distribution({Pause.NO_ROLL: 1})
_NO_EVENTS = ()
# So many calls of `move` are repeated, to catch one that rolls dice of its own.
_MOVES_TRIED_AGAIN = 200


@storable
@dataclass(frozen=True)
class Game:
    """Any game of chance, whose states are any hashable values.

    All its chance is in its dice and distributions. A function that draws at random is refused.
    If it has infinitely many states, only questions about its first steps are answered.

    Args:
        start: The first state, or a `Distribution` of states.
        dice: Notation, a `Distribution`, a `Choice` of dice, or a function from the state to one.
        move: A function from a state and a roll to the next state, a `Move`, a `Distribution` of
            either, or a `Choice`.
        finished: A function that says whether play is over in a state.
        square: A function from a state to the label that answers are keyed by.
        name: The title of reports and pictures.
        maximize: The question whose answer player 1 makes large, unless a rule says otherwise.
        minimize: The same, for an answer that player 1 makes small.
        strategies: Functions `(state, roll, labels) -> label`, by the names that the rule
            `strategy` takes.
        variants: Changes to the rules, by label, which `check` tries as explanations.

    >>> from exactboard import analyze
    >>> wait = Game(start=0, dice="d6", move=lambda _, roll: roll, finished=lambda x: x == 6)
    >>> analyze(wait).length.mean
    6
    """

    __module__ = "exactboard"

    start: Any
    dice: Any
    move: Callable[[Any, Any], Any]
    finished: Callable[[Any], object] | None = None
    square: Callable[[Any], Hashable] | None = None
    name: str = "Game"
    maximize: str | None = None
    minimize: str | None = None
    strategies: Mapping[str, Callable[..., Hashable]] = FrozenMap()
    variants: Mapping[str, Mapping[str, object]] = FrozenMap()

    def __post_init__(self) -> None:
        with located("Game: start"):
            object.__setattr__(self, "start", from_icepool(self.start))
            require_state(self.start)
        if not callable(self.dice):
            with located("Game: dice"):
                object.__setattr__(self, "dice", _dice_or_choice(self.dice))
        functions = "{'name': function}, with functions of the state, roll and labels"
        self._freeze("strategies", callable, functions)
        self._freeze("variants", lambda x: isinstance(x, Mapping), "{'label': {'rule': value}}")
        for name in "move", "finished", "square":
            function = getattr(self, name)
            if not callable(function) and (function is not None or name == "move"):
                raise ExactboardError(
                    f"Game: {name} is {quoted(function)}, which is no function. Give a function "
                    f"of the state{' and the roll' if name == 'move' else ''}."
                )

    def _freeze(self, name: str, holds: Callable[[object], bool], example: str) -> None:
        """Make a field a table that never changes, if a test holds for all its entries."""
        table = getattr(self, name)
        if not isinstance(table, Mapping) or not all(map(holds, table.values())):
            raise ExactboardError(f"Game: {name} can't be {quoted(table)}. Give {example}.")
        object.__setattr__(self, name, FrozenMap({str(k): x for k, x in table.items()}))

    def dice_at(self, state: Hashable) -> Distribution | Choice:
        """Return the dice that are rolled in this state, or the choice that comes first.

        Args:
            state: Any state of the game.

        >>> Game(0, lambda state: "d6" if state else "d4", max).dice_at(0)[1]
        1/4
        """
        if not callable(self.dice):
            fixed: Distribution | Choice = self.dice
            return fixed
        return _called("dice", self.dice, _dice_or_choice, state)

    def is_finished(self, state: Hashable) -> bool:
        """Say whether play is over in this state.

        Args:
            state: Any state of the game.

        >>> Game(0, "d6", max, finished=lambda state: state == 6).is_finished(6)
        True
        """
        return bool(self.finished and _called("finished", self.finished, truth, state))

    def square_of(self, state: Hashable) -> Hashable:
        """Return the label that answers give this state.

        Args:
            state: Any state of the game.

        >>> Game(0, "d6", max, square=lambda state: state % 2).square_of(5)
        1
        """
        return _called("square", self.square, require_state, state) if self.square else state

    def result_of(self, state: Hashable, roll: Hashable) -> object:
        """Return what `move` gives: a state, a `Move`, or a `Distribution` of either.

        Args:
            state: The state before the roll.
            roll: An outcome of the dice.

        >>> Game(0, "d6", lambda state, roll: (state + roll) % 10).result_of(8, 3)
        1
        """
        return _called("move", self.move, require_result, state, roll)


def _dice_or_choice(given: object) -> Distribution | Choice:
    return given if isinstance(given, Choice) else as_dice(given)


def _called(
    name: str, function: Callable[..., object], check: Callable[[object], Result], *given: object
) -> Result:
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


# What `move` returns when there is more to say than the next state.


@dataclass(frozen=True, slots=True, init=False, repr=False, eq=False)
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

    __module__ = "exactboard"

    state: Any
    again: bool
    events: tuple[str, ...]

    def __init__(
        self,
        state: Hashable,
        again: bool = False,
        events: Iterable[str] | Mapping[str, object] = _NO_EVENTS,
    ) -> None:
        _set_state(self, state)
        _set_again(self, again if again is False or again is True else truth(again))
        _set_events(self, events if events is _NO_EVENTS else _names_of(events))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Move):
            return False
        return (self.state, effect_of(self)) == (other.state, effect_of(other))

    def __hash__(self) -> int:
        return hash((self.state, self.again, self.events))

    def __reduce__(self) -> tuple[object, ...]:
        return Move, (self.state, self.again, self._written)

    @property
    def _written(self) -> object:
        return dict(self.amounts) if isinstance(self.events, _WithAmounts) else self.events

    def __repr__(self) -> str:
        return f"Move(state={self.state!r}, again={self.again!r}, events={self._written!r})"

    @property
    def amounts(self) -> Mapping[str, sympy.Expr]:
        """Each event's amount. A name that was listed twice has 2."""
        return amounts_by_name(events_of(self))


# A large game makes millions of moves, and these are the quickest way past a frozen class's guard.
_set_state, _set_again, _set_events = (vars(Move)[name].__set__ for name in Move.__slots__)


class _WithAmounts(tuple[str, ...]):
    """Names of events that carry the amounts other than 1, so that a copy of a move keeps them."""

    amounts: tuple[tuple[str, Scalar | int], ...]


def _names_of(events: Iterable[str]) -> tuple[str, ...]:
    """Return the names of some events, checked, and carrying any amounts."""
    if isinstance(events, tuple):
        names = events
    else:
        if is_chance(type(events)):
            raise ExactboardError(
                "Move: Its events can't be left to chance. Return a Distribution of Moves."
            )
        names = (events,) if isinstance(events, str) else tuple(events)
    for name in names:
        if not isinstance(name, str):
            raise ExactboardError(
                f"Move: {quoted(names)} can't be events. Give their names as text."
            )
    if hasattr(events, "items") and (amounts := _checked_amounts(events.items())):
        names = _WithAmounts(names)
        names.amounts = amounts
    return names


def _checked_amounts(events: Iterable[tuple[str, object]]) -> tuple[tuple[str, Scalar | int], ...]:
    amounts = []
    for name, amount in events:
        try:
            amount = amount if isinstance(amount, int) else scalar(amount)
        except ExactboardError:
            with located(f"Move: the amount of {quoted(name)}"):
                raise
        if amount != 1:
            amounts.append((name, amount))
    return tuple(amounts)


def effect_of(move: Move) -> Hashable:
    """Return a move's extra roll and events, which tell it from others to the same state."""
    return move.again, move.events, getattr(move.events, "amounts", ())


def events_of(move: Move) -> Events:
    """Return a move's events with their amounts."""
    amounts = dict(getattr(move.events, "amounts", ()))
    return tuple((name, ONE * amounts.get(name, 1)) for name in move.events)


def amounts_by_name(events: Events) -> Mapping[str, sympy.Expr]:
    """Return the sum of each event's amounts, as users see it."""
    return FrozenMap((name, expression(x)) for name, x in sum_by_key(events).items())


# What `dice` or `move` returns when a player must choose.


# The usual types of options, which need no second look.
_PLAIN_KINDS = {Move, str, int, tuple}


class Choice:
    """A player's options, each under a label.

    From `move` it is a choice after the roll, and an option is anything that `move` may return.
    From `dice` it is a choice before the roll, and an option is dice, or a `Move` that is made with
    no roll. Choosing is neither a roll nor a step. The rules `maximize`, `minimize` and `strategy`
    settle a game's choices.

    Args:
        options: A mapping from labels to what follows. The same player's `Choice` directly inside
            is flattened into this one, with tuples as labels.
        player: Who chooses, counted from 1.

    >>> from exactboard import Game, analyze
    >>> def move(state, roll):
    ...     return Choice({"keep": roll, "again": "second"}) if state == "first" else roll
    >>> game = Game("first", "d6", move, finished=lambda state: state in range(7))
    >>> analyze(game, maximize="outcomes.mean").outcomes.mean
    17/4
    """

    __module__ = "exactboard"

    __slots__ = ("_paths", "options", "player")

    def __init__(self, options: Mapping[Any, object], player: int = 1) -> None:
        if type(options) is not dict and (
            not isinstance(options, Mapping) or is_chance(type(options))
        ):
            raise ExactboardError(
                f"Choice: {quoted(options)} is no table of options. Give each a label, as in "
                "{'roll': ..., 'hold': ...}."
            )
        if not options:
            raise ExactboardError(
                "A Choice has no options. Give one or more, or return what happens without any."
            )
        if type(player) is not int or player < 1:
            raise ExactboardError(f"Choice: {quoted(player)} is no player. Number them from 1.")
        self.options: Mapping[Hashable, object] = dict(options)
        self.player = player
        # The labels that flattening made, which are spliced if this is flattened in turn.
        self._paths: Collection[Hashable] = ()
        kinds = set(map(type, options.values())) - _PLAIN_KINDS
        if kinds and any(map(is_chance, kinds)):
            self.options = {label: from_icepool(each) for label, each in options.items()}
        if Choice in kinds:
            self._flatten()

    def _flatten(self) -> None:
        pairs, paths = list[tuple[Hashable, object]](), set[Hashable]()
        for label, option in self.options.items():
            if not isinstance(option, Choice) or option.player != self.player:
                pairs.append((label, option))
                continue
            for inner, each in option.options.items():
                is_path = inner in option._paths  # noqa: SLF001
                path = (label, *inner) if is_path and isinstance(inner, tuple) else (label, inner)
                paths.add(path)
                pairs.append((path, each))
        self._paths = paths
        self.options = dict(pairs)
        if len(self.options) < len(pairs):
            raise ExactboardError(
                "Choice: Two options have one label once it is flattened. Rename one."
            )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Choice):
            return False
        return (other.player, other.options) == (self.player, self.options)

    def __hash__(self) -> int:
        return hash((Choice, self.player))

    def __repr__(self) -> str:
        player = "" if self.player == 1 else f", player={self.player}"
        return f"Choice({self.options!r}{player})"


# Checks on what the user's functions give.


def require_state(state: object) -> Hashable:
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


def require_result(result: object) -> object:
    """Return what `move` gave, if it is a state, a `Move`, a `Distribution` or a `Choice`."""
    if type(result) is Choice:
        return result
    for each in result if is_distribution(result := from_icepool(result)) else (result,):
        state = from_icepool(require_state(each.state if isinstance(each, Move) else each))
        if isinstance(state, Choice):
            raise ExactboardError(
                "A Choice stands where a state should. Return it from `move` as it is, or lead to "
                "a state whose `dice` return it."
            )
        if is_distribution(state) or isinstance(state, Move):
            raise ExactboardError(
                "A Distribution or a Move stands where a state should. Return one Distribution, "
                "of states or of Moves."
            )
    return result


def require_no_dice_in(game: Game, states: Sequence[Hashable]) -> None:
    """Refuse a state with a part that is left to chance, unless states carry the dice to roll."""
    if callable(game.dice) and first_with_dice(states[:1]) is not None:
        return
    if (state := first_with_dice(states)) is not None:
        raise ExactboardError(
            f"The state {quoted(state)} holds a Distribution, which would never be rolled. Make "
            "one of whole states, as in eb.dice('d6').map(lambda roll: (roll, turn))."
        )


def is_users_function(value: object) -> bool:
    """Say whether a value is a function, and not one of a board, a matrix or the catalogue."""
    is_ours = str(getattr(value, "__module__", "")).startswith("exactboard.")
    return callable(value) and (not is_ours or is_example(value))


def is_example(function: object) -> bool:
    """Say whether a function is from a docstring's example, and so only seems to be a module's."""
    return getattr(getattr(function, "__code__", None), "co_filename", "").startswith("<doctest")


def refuse_as_random(state: Hashable, roll: Hashable) -> NoReturn:
    """Refuse a `move` that gave two results for one state and roll."""
    raise ExactboardError(
        f"move({quoted(state)}, {quoted(roll)}) gives different results when it is called "
        "again. Leave chance to the dice, or return a Distribution."
    )


def require_repeatable(game: Game, space: StateSpace) -> None:
    """Refuse a `move` that rolls dice of its own, as far as trying some moves again can tell."""
    moves = ((state, x.roll) for i, state in enumerate(space.states) for x in space.transitions(i))
    for state, roll in islice(moves, _MOVES_TRIED_AGAIN):
        if roll is not Pause.NO_ROLL and game.result_of(state, roll) != game.result_of(state, roll):
            refuse_as_random(state, roll)
