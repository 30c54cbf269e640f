"""Playing at random: a game by its own rules, and any other model by its state space."""

import math
import random
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import accumulate, compress
from typing import Any, Generic, NamedTuple, TypeVar

from exactboard.boards.tracks.joint_game import JointGame
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import Pause
from exactboard.models.dice.distribution import Distribution, Weighted, chances_with
from exactboard.models.dice.kinds import as_dice
from exactboard.models.game import Choice, Game, Move, amounts_by_name, refuse_as_random
from exactboard.models.game_model import GameModel, options_taken
from exactboard.models.matrix import numbering
from exactboard.models.policy import RANDOM
from exactboard.numbers.scalars import Scalar, nearby_ratio, require_no_symbols, symbols_in
from exactboard.questions.view import ModelView

# What the game's functions gave is forgotten past so many calls, as states may never repeat.
_MOST_REMEMBERED = 300_000
# So many calls of `move` are made twice, to catch one that rolls dice of its own.
_CALLS_REPEATED = 200
Drawn = TypeVar("Drawn")


class _Urn(Generic[Drawn]):
    """Draws outcomes with exactly their probabilities, by rejection from random bits."""

    def __init__(self, weights: Mapping[Drawn, int]) -> None:
        self.outcomes = [outcome for outcome, weight in weights.items() if weight]
        self.ends = list(accumulate(filter(None, weights.values())))
        self.size = self.ends[-1]
        self.bits = (self.size - 1).bit_length()

    def draw(self, source: random.Random) -> Drawn:
        """Return one outcome."""
        while (ticket := source.getrandbits(self.bits)) >= self.size:
            pass
        return self.outcomes[bisect_right(self.ends, ticket)]


def urn_with(probabilities: Mapping[Drawn, Any]) -> _Urn[Drawn]:
    """Return what draws outcomes with these probabilities."""
    require_no_symbols(symbols_in(probabilities.values()), "A simulation")
    ratios = {outcome: nearby_ratio(x) for outcome, x in probabilities.items()}
    size = math.lcm(*(int(x.q) for x in ratios.values()))
    return _Urn({outcome: int(x * size) for outcome, x in ratios.items()})


class Player(ABC):
    """Plays a view's model from a seed, and takes the options that its rules settle on."""

    is_finished: Callable[[Hashable], bool]
    square_of: Callable[[Hashable], Hashable]

    def __init__(self, view: ModelView, seed: int) -> None:
        self.starts, self.source = urn_with(view.start or {}), random.Random(seed)

    def start(self) -> Hashable:
        """Return a state to start from."""
        return self.starts.draw(self.source)

    @abstractmethod
    def moves(self, state: Hashable) -> Iterator[tuple[Hashable, Move]]:
        """Yield each roll and what came of it, for as long as they are taken."""

    @abstractmethod
    def successors(self, state: Hashable) -> Iterator[Hashable]:
        """Yield the states that one move can lead to."""

    def trap_around(self, state: Hashable, most: int) -> set[Hashable]:
        """Return all that a state leads to, if that is at most so many states and none finishes."""
        seen, pending = {state}, [state]
        while pending:
            state = pending.pop()
            if len(seen) > most or self.is_finished(state):
                return set()
            new = set(self.successors(state)) - seen
            seen |= new
            pending += new
        return seen


def player_of(view: ModelView, seed: int) -> Player:
    """Return the player of a game's own rules, or else of the model's state space."""
    if isinstance(view.model, GameModel):
        return GamePlayer(view, seed, view.model.game)
    return SpacePlayer(view, seed)


class SpacePlayer(Player):
    """Draws the transitions of a state space, once its choices are settled."""

    def __init__(self, view: ModelView, seed: int) -> None:
        super().__init__(view, seed)
        self.space, self.square_of = view.space(), view.model.square_of
        self.is_finished = frozenset(compress(self.space.states, self.space.finished)).__contains__
        self._number = numbering(self.space.states)
        self._urns: dict[Hashable, _Urn[tuple[Hashable, Move]]] = {}

    def moves(self, state: Hashable) -> Iterator[tuple[Hashable, Move]]:
        while True:
            roll, move = (self._urns.get(state) or self._urn(state)).draw(self.source)
            state = move.state
            yield roll, move

    def successors(self, state: Hashable) -> Iterator[Hashable]:
        return (move.state for _, move in self._urn(state).outcomes)

    def _urn(self, state: Hashable) -> _Urn[tuple[Hashable, Move]]:
        if len(self._urns) > _MOST_REMEMBERED:
            self._urns = {}
        moves = []
        for each in self.space.transitions(self._number(state)):
            move = Move(
                self.space.states[each.target], not each.ends_turn, amounts_by_name(each.events)
            )
            moves.append(((each.roll, move), each.probability))
        urn = self._urns[state] = urn_with(sum_by_key(moves))
        return urn


class GamePlayer(Player):
    """Plays a game by its own functions. With `cards`, its rolls are dealt from those."""

    def __init__(
        self, view: ModelView, seed: int, game: Game, cards: Sequence[Hashable] = ()
    ) -> None:
        super().__init__(view, seed)
        self.compiled, self.values = view.compiled, view.model.values
        self.game, self.cards = game, cards
        self.is_finished, self.square_of = game.is_finished, game.square_of
        self._is_board = view.model.board is not None
        self._urns: dict[Hashable, _Urn[Hashable]] = {}
        self._results: dict[tuple[Hashable, Hashable], Move | _Urn[Move]] = {}
        # This is keyed by `id`, and holds the dice so that their id stays their own.
        self._urns_of_dice: dict[int, tuple[_Urn[Hashable], object]] = {}

    def moves(self, state: Hashable) -> Iterator[tuple[Hashable, Move]]:
        pile: list[Hashable] = []
        # The game's functions are asked once for each state and roll.
        while True:
            roll = (self._urns.get(state) or self._dice(state)).draw(self.source)
            if self.cards and roll is not Pause.NO_ROLL:
                pile = pile or list(self.cards)
                roll = pile.pop(self.source.randrange(len(pile)))
            result = self._results.get((state, roll)) or self._result(state, roll)
            move = result.draw(self.source) if isinstance(result, _Urn) else result
            state = move.state
            yield Pause.NO_ROLL if type(roll) is _Unrolled else roll, move

    def successors(self, state: Hashable) -> Iterator[Hashable]:
        for roll in self._dice(state).outcomes:
            result = self._results.get((state, roll)) or self._result(state, roll)
            moves = result.outcomes if isinstance(result, _Urn) else [result]
            yield from (move.state for move in moves)

    def _dice(self, state: Hashable) -> _Urn[Hashable]:
        if len(self._results) + len(self._urns) > _MOST_REMEMBERED:
            self._urns, self._results, self._urns_of_dice = {}, {}, {}
        dice = self.game.dice_at(state)
        if id(dice) not in self._urns_of_dice or not isinstance(dice, Distribution):
            self._urns_of_dice[id(dice)] = self._rolls_at(state, dice), dice
        urn = self._urns[state] = self._urns_of_dice[id(dice)][0]
        return urn

    def _rolls_at(self, state: Hashable, dice: object) -> _Urn[Hashable]:
        if type(dice) is Weighted:  # A deck has other weights in every state.
            return _Urn(dice.weights)
        rolls: list[tuple[Hashable, Scalar]] = []
        for option, share in self._taken(state, None, dice):
            if isinstance(option, Move):
                rolls.append((_Unrolled(option), share))
            else:
                own = chances_with(as_dice(option), self.values).items()
                rolls += [(roll, share * x) for roll, x in own]
        return urn_with(sum_by_key(rolls))

    def _taken(
        self, state: Hashable, roll: Hashable, result: object
    ) -> list[tuple[object, Scalar]]:
        """Return the options that play takes. Only best play needs the game's other states."""
        policy = self.compiled.model.policy
        if not isinstance(result, Choice) or policy.objective is not None:
            return options_taken(self.compiled, state, roll, result)
        options = list(result.options.values())
        if len(options) > 1 and policy.strategy_of(result.player) != RANDOM:
            position = policy.followed(result.player, state, roll, tuple(result.options))
            if position is None:
                policy.maximizers([result.player])  # It refuses a choice that nothing settles.
            options = options[position:][:1]
        taken = (pair for option in options for pair in self._taken(state, roll, option))
        return [(option, share / len(options)) for option, share in taken]

    def _result(self, state: Hashable, roll: Hashable) -> Move | _Urn[Move]:
        if type(roll) is _Unrolled:
            return roll.move
        result = self.game.result_of(state, roll)
        if len(self._results) < _CALLS_REPEATED and result != self.game.result_of(state, roll):
            refuse_as_random(state, roll)
        is_certain = not isinstance(result, Choice | Distribution)
        kept = _as_move(result) if is_certain else self._left_to_chance(state, roll, result)
        self._results[state, roll] = kept
        return kept

    def _left_to_chance(self, state: Hashable, roll: Hashable, result: object) -> Move | _Urn[Move]:
        moves: list[tuple[Move, Scalar]] = []
        for option, share in self._taken(state, roll, result):
            if isinstance(option, Distribution):
                own = chances_with(option, self.values).items()
                moves += [(_as_move(each), share * x) for each, x in own]
            else:
                moves.append((_as_move(option), share))
        if self._is_board:
            # Cards to one state go together, so a seed's play doesn't depend on what is counted.
            states = list(dict.fromkeys(move.state for move, _ in moves))
            moves.sort(key=lambda pair: states.index(pair[0].state))
        return urn_with(sum_by_key(moves)) if len(moves) > 1 else moves[0][0]


class RacePlayer(GamePlayer):
    """Plays the joint game of so many tokens, each of which draws its own start."""

    def __init__(self, view: ModelView, seed: int, joint: JointGame, count: int) -> None:
        super().__init__(view, seed, joint.game(0), joint.cards)
        self.joint, self.count = joint, count

    def start(self) -> Hashable:
        return self.joint.position(*(self.starts.draw(self.source) for _ in range(self.count)))


class _Unrolled(NamedTuple):
    """A move that a player chooses in place of rolling."""

    move: Move


def _as_move(result: object) -> Move:
    return result if isinstance(result, Move) else Move(result)
