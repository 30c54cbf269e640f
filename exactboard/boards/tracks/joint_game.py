"""Several tokens on one track, as a game that can be played however many states it has."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from exactboard.boards.token_states import TrackState, token_of
from exactboard.boards.tracks.joint_chain import JointChain, joint_chain
from exactboard.boards.tracks.moves import TrackMoves
from exactboard.boards.tracks.track import Track, moves_of
from exactboard.boards.tracks.track_model import TrackModel
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import Pause
from exactboard.models.compiled import Start
from exactboard.models.dice.distribution import Distribution, chances_of
from exactboard.models.game import NO_DICE, Choice, Game, Move
from exactboard.models.model import Model
from exactboard.numbers.scalars import ONE, Scalar

# The seat that is to move, from 0, and each seat's token.
Position = tuple[int, tuple[TrackState, ...]]
# Where a token goes, and whether its turn goes on.
Landing = tuple[TrackState, bool]


class JointGame:
    """The rules of a race. A finished position's square is the winner's seat, from 1.

    Its dice have no memory. If the faces are a deck, whoever plays deals its `cards`.

    >>> from exactboard import analyze
    >>> rules = JointGame(Track(squares=2, dice="d2", overshoot="win", occupied="bump"))
    >>> analyze(rules.game(0, 0)).outcomes[1]
    2/3
    """

    def __init__(self, track: Track) -> None:
        self.track, self.hold = track, frozenset(track.hold)
        self.cards: Sequence[Hashable] = () if track.replacement else track.dice
        self.outcomes, self.can_end_turn = cache(self._outcomes), cache(self._can_end_turn)

    @cached_property
    def alone(self) -> TrackMoves:
        """One token's moves, without `hold`, which depends on the other tokens."""
        return moves_of(replace(self.track, hold=(), replacement=True))

    def position(self, *states: Hashable) -> Position:
        """Return the position in which the first of these tokens is to move."""
        return 0, tuple(map(token_of, states))

    def game(self, *starts: Hashable) -> Game:
        """Return the game of tokens that start in these states."""
        return Game(self.position(*starts), self._dice, self._move, self._winner, self._winner)

    def solo_game(self) -> Game:
        """Return one token's game, whose states hold no pile of cards."""
        return replace(self.track, replacement=True).game

    def chain(self, starts: Sequence[Start]) -> JointChain:
        """Return the chain of the same game, built with array operations."""
        return joint_chain(self.track, starts)

    def _winner(self, position: Position) -> int:
        for seat, token in enumerate(position[1], 1):
            if token.square == self.track.squares:
                return seat
        return 0

    def _dice(self, position: Position) -> Distribution | Choice:
        seat, tokens = position
        return NO_DICE if tokens[seat].missing or self._is_held(seat, tokens) else self.alone.dice

    def _is_held(self, seat: int, tokens: tuple[TrackState, ...]) -> bool:
        square = tokens[seat].square
        return square in self.hold and sum(each.square == square for each in tokens) == 1

    def _move(self, position: Position, roll: Hashable) -> Move | Distribution:
        token = position[1][position[0]]
        if roll is Pause.NO_ROLL:
            waited = TrackState(token.square, 0, max(token.missing - 1, 0))
            return self._placed(*position, (waited, False))
        unmoved, landings = self.outcomes(token, roll)
        moves = [(self._landed(*position, end, unmoved), chance) for end, chance in landings]
        if len(moves) > 1:
            return Distribution(sum_by_key(moves))
        return moves[0][0] if moves else self._placed(*position, unmoved)

    def _outcomes(
        self, token: TrackState, roll: Hashable
    ) -> tuple[Landing, list[tuple[Landing, Scalar]]]:
        """Return what comes of a roll if it moves nothing, and the landings' probabilities."""
        unmoved = _outcome(self.alone.unmoved(token.square, token.again, roll))
        if (result := self.alone.moved(token.square, token.again, roll)) is None:
            return unmoved, []
        chances = chances_of(result) if isinstance(result, Distribution) else {result: ONE}
        return unmoved, [(_outcome(each), chance) for each, chance in chances.items()]

    def _landed(
        self, seat: int, tokens: tuple[TrackState, ...], end: Landing, unmoved: Landing
    ) -> Move:
        """Apply the rule `occupied` to a landing."""
        square, rule = end[0].square, self.track.occupied
        met = [k for k, each in enumerate(tokens) if each.square == square and k != seat]
        if not met or rule == "share" or square in self.hold:
            return self._placed(seat, tokens, end)
        if rule == "block":
            return self._placed(seat, tokens, unmoved)
        sent = TrackState(tokens[seat].square if rule == "swap" else self.track.start)
        return self._placed(seat, tuple(sent if k in met else x for k, x in enumerate(tokens)), end)

    def _placed(self, seat: int, tokens: tuple[TrackState, ...], end: Landing) -> Move:
        """Put the mover's token down, and pass the turn unless it goes on."""
        before, (token, again), after = tokens[:seat], end, tokens[seat + 1 :]
        again = again and self.can_end_turn(tokens[seat])
        if again and self._is_held(seat, (*before, token, *after)):
            token, again = TrackState(token.square), False
        return Move((seat if again else (seat + 1) % len(tokens), (*before, token, *after)), again)

    def _can_end_turn(self, token: TrackState) -> bool:
        """Say whether a turn can end. Once it can't, each roll counts as one, as it does alone."""
        seen, pending = {token}, [token]
        while pending:
            for reached, again in self._possible(pending.pop()):
                if not again:
                    return True
                if reached not in seen:
                    seen.add(reached)
                    pending.append(reached)
        return False

    def _possible(self, token: TrackState) -> Iterator[Landing]:
        for roll, chance in chances_of(self.alone.rolls.options[None]).items():
            if chance:
                unmoved, landings = self.outcomes(token, roll)
                yield from [end for end, _ in landings] or [unmoved]


def joint_game(model: Model) -> JointGame | None:
    """Return the rules of a race, if they let the players interact."""
    if isinstance(model, TrackModel) and model.players_interact:
        return JointGame(model.rules)
    return None


def _outcome(result: Hashable) -> Landing:
    move = result if isinstance(result, Move) else Move(result)
    return token_of(move.state), move.again
