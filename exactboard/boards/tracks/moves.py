"""How one roll, or one card, moves a token on a track."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import cached_property
from statistics import median
from typing import TYPE_CHECKING, Any

from exactboard.boards.cards import Cards
from exactboard.boards.rules import changed_rules
from exactboard.boards.squares import Face, Tally, rolled
from exactboard.boards.token_states import DeckState, TrackState, square_of, token_of
from exactboard.boards.tracks.parts import Line, Rolls, routes
from exactboard.limits import in_force
from exactboard.linalg.vectors import sum_by_key
from exactboard.models.dice.distribution import Distribution, Weighted, is_distribution
from exactboard.models.dice.kinds import Deck
from exactboard.models.game import NO_DICE, Choice, Game, Move
from exactboard.results.layout import Layout

if TYPE_CHECKING:
    from exactboard.boards.tracks.track import Track

# The rules that the shortcuts here allow for. If any other is set, every roll goes through `moved`.
_KNOWN_RULES = frozenset(
    {"squares", "start", "dice", "values", "name", "variants", "groups", "overshoot", "occupied"}
    | {"jumps", "chain_jumps", "enter", "opening", "leave_with", "hold", "miss", "extra_roll"}
    | {"roll_again", "again_limit", "again_penalty", "decks", "chain_cards", "replacement"}
)
# So many games are played to estimate a deck's piles, which must pass the limit by so much.
_GAMES, _MARGIN = 15, 10


class TrackMoves:
    """The functions of a track's game. A state is a square, or a `TrackState` if it has counts.

    They move a token that is alone on the board, and every rule takes effect in `moved`. A `Track`
    makes this while it checks its rules, so each table is made only when it is needed.
    """

    def __init__(self, track: Track) -> None:
        self.track, self.start, self.last = track, track.start, track.squares

    @cached_property
    def line(self) -> Line:
        """The squares."""
        track = self.track
        return Line(Layout(range(self.last + 1), {}, track.groups), self.last, track.overshoot)

    @cached_property
    def options(self) -> dict[Hashable, Distribution]:
        """The dice that may be rolled, by label, with values for their symbols."""
        return rolled(self.track.dice, self.track.values, self.line)

    @cached_property
    def rolls(self) -> Rolls:
        """What each roll counts as."""
        return Rolls(self.options, self.track.roll_again, self.track.opening)

    @cached_property
    def dice(self) -> Distribution | Choice:
        """The dice of a turn that isn't missed."""
        options = self.rolls.options
        return options[None] if None in options else Choice(options)

    @cached_property
    def routes(self) -> dict[int, tuple[int, tuple[str, ...]]]:
        """For each square with a jump, where landing there leads and the events on the way."""
        return routes(self.track.jumps, chained=self.track.chain_jumps)

    @cached_property
    def cards(self) -> Cards:
        """Where the cards lead."""
        return Cards(self.line, self.track.decks, self._follow if self.track.chain_cards else None)

    def game(self) -> Game:
        """Return the game."""
        may_miss = self.track.miss or changed_rules(self.track, _KNOWN_RULES | {"repeat"})
        dice = self.dice_at if may_miss else self.dice
        return Game(self.start, dice, self.move, self.is_finished, square_of, self.track.name)

    def dice_at(self, state: Hashable) -> Distribution | Choice:
        """Return the dice of a state. A missed turn has none."""
        return NO_DICE if isinstance(state, TrackState) and state.missing else self.dice

    def is_finished(self, state: Hashable) -> bool:
        """Say whether the token is on the last square."""
        return state == self.last

    def require_few_piles(self, start: Hashable) -> None:
        """Refuse a deck that play leaves in too many ways. Dice have no piles."""

    def move(self, state: Any, roll: Any) -> Hashable:
        """Return the next state, a `Move`, or a `Distribution` of either if a card is drawn."""
        # Most rolls only go forward and perhaps jump, and exploring spends its time on them.
        if type(state) is int and roll in self.plain_rolls and state not in self.guarded:
            ahead: int = state + roll
            if ahead < self.last:
                return self._arrivals.get(ahead, ahead)
        square, earned, missing = (state, 0, 0) if isinstance(state, int) else state
        if missing:
            return _state(square, missing=missing - 1)
        if square in self._hold:
            return square
        result = self.moved(square, earned, roll)
        return self.unmoved(square, earned, roll) if result is None else result

    def moved(self, square: int, earned: int, roll: Hashable) -> Hashable | None:
        """Take a roll through the rules in their order. Return None if the token doesn't move.

        `earned` counts the faces that have earned another roll in this turn.
        """
        if (turn := self._turn(earned, roll)) is None:
            restarts = self.track.again_penalty == "restart" and square != self.start
            return self.start if restarts else None
        face = self.rolls.faces[roll]
        if not self._may_leave(square, face):
            return None
        if square == self.start and roll in self.rolls.openings:
            end = self.rolls.openings[roll]
            going = None if end == square else (end, face)
        else:
            going = self.line.advance(square, face)
        if going is None:
            return None
        repeats = 0
        while going[0] in self._repeat and (further := self.line.advance(*going)):
            going, repeats = further, repeats + 1
        return self._landed(going[0], ("repeat",) * repeats, *turn)

    def unmoved(self, square: int, earned: int, roll: Hashable) -> Hashable:
        """Return what comes of a roll that moves nothing. Its face may still earn another."""
        again, earned = self._turn(earned, roll) or (False, 0)
        return Move(_state(square, earned), again=True) if again else square

    def _turn(self, earned: int, roll: Hashable) -> tuple[bool, int] | None:
        """Return whether a roll earns another, and the new count. At the limit, return None."""
        if roll not in self.rolls.again:
            return False, earned
        limit = self.track.again_limit
        return None if earned + 1 == limit else (True, earned + 1 if limit else 0)

    def _may_leave(self, square: int, face: Face) -> bool:
        enter = self.track.enter if square == self.start else None
        leave = self.track.leave_with.get(square)
        return (enter is None or face in enter) and (leave is None or face in leave)

    def _landed(self, square: int, events: tuple[str, ...], again: bool, earned: int) -> Hashable:
        """Return what comes of a landing: its jumps, then its cards, then coming to rest."""
        square, jumped = self.routes.get(square, (square, ()))
        events += jumped
        if square not in self.cards.outcomes or square == self.last:
            return self._at_rest(square, events, again, earned)
        before: Tally = tuple((name, 1) for name in events)
        ends = (
            (self._at_rest(end, sum_by_key(before + drawn), again, earned), chance)
            for (end, drawn), chance in self.cards.outcomes[square].items()
        )
        return Distribution(sum_by_key(ends))

    def _follow(self, square: int) -> tuple[int, Tally, bool]:
        """Take the jump on which a card ends."""
        end, events = self.routes.get(square, (square, ()))
        return end, tuple((name, 1) for name in events), end != self.last

    def _at_rest(self, square: int, events: Collection[str], again: bool, earned: int) -> Hashable:
        state: Hashable = square
        if square == self.last:
            again = False
        elif square in self.track.miss or square in self._hold:
            state, again = _state(square, missing=self.track.miss.get(square, 0)), False
        elif again or square in self._extra_roll:
            state, again = _state(square, earned), True
        return Move(state, again, events) if again or events else state

    @cached_property
    def _repeat(self) -> frozenset[int]:
        return frozenset(self.track.repeat) - {self.last}

    @cached_property
    def _hold(self) -> frozenset[int]:
        return frozenset(self.track.hold)

    @cached_property
    def _extra_roll(self) -> frozenset[int]:
        return frozenset(self.track.extra_roll)

    @cached_property
    def plain_rolls(self) -> frozenset[Hashable]:
        """The rolls that go forward by their face, and whose result is in `_arrivals`."""
        if changed_rules(self.track, besides=_KNOWN_RULES):
            return frozenset()
        forward = (roll for roll in self.rolls.faces if type(roll) is int and roll > 0)
        return frozenset(forward) - self.rolls.again

    @cached_property
    def guarded(self) -> frozenset[int]:
        """The squares with a rule for leaving them."""
        return self._hold.union([self.start], self.track.leave_with)

    @cached_property
    def _arrivals(self) -> dict[int, Hashable]:
        """What comes of a plain roll to each square with a rule for landing on it."""
        special = {*self.routes, *self.cards.outcomes, *self.track.miss, *self._extra_roll}
        return {square: self._landed(square, (), False, 0) for square in special}


def _state(square: int, again: int = 0, missing: int = 0) -> Hashable:
    return TrackState(square, again, missing) if again or missing else square


class DrawingMoves(TrackMoves):
    """The moves on a track whose faces are a deck, drawn without replacement.

    A state holds the pile that is left, or else has the full deck.
    """

    @cached_property
    def deck(self) -> Deck:
        """The full deck."""
        return Deck(self.track.dice)

    def game(self) -> Game:
        return replace(super().game(), dice=self.dice_at)

    def dice_at(self, state: Hashable) -> Distribution:
        token, pile = self._parts(state)
        return NO_DICE if token.missing else Weighted(pile.counts)

    def move(self, state: Any, roll: Any) -> Hashable:
        token, pile = self._parts(state)
        rest = pile if token.missing else pile.without(roll)
        result = super().move(token if token.again or token.missing else token.square, roll)
        if is_distribution(result):
            return result.map(lambda each: self._with(rest, each))
        return self._with(rest, result)

    def require_few_piles(self, start: Hashable) -> None:
        """Refuse at once a deck that play leaves in far more ways than there may be states.

        A game's sum of 1 / P(pile), over the piles of one pass through the deck, has a mean of at
        most the number of piles that play reaches. So by Markov's inequality, the median of several
        games' sums is most unlikely to be many times that number.
        """
        limits = in_force()
        piles = math.prod(count + 1 for count in self.deck.counts.values())
        if piles <= limits.states:
            return
        source = random.Random(0)
        if median(self._piles_met(start, source) for _ in range(_GAMES)) > _MARGIN * limits.states:
            raise limits.refusal(
                "states",
                f"replacement: A state must hold the cards that are left, and they can be left in "
                f"some 10^{round(math.log10(piles))} ways. "
                "Use `simulate`, or set replacement = true",
            )

    def _piles_met(self, state: Hashable, source: random.Random) -> int:
        """Play once through the deck, and return the sum of 1 / P(pile), as far as it matters."""
        cards, full = source.sample(self.track.dice, len(self.track.dice)), self.deck.counts
        drawn, estimate, odds = dict.fromkeys(full, 0), 0, 1.0
        for count, card in enumerate(cards):
            token = self._parts(state)[0]
            state = TrackMoves.move(self, token._replace(missing=0), card)
            if is_distribution(state):
                (state,) = source.choices(list(state), list(map(float, state.values())))
            state = state.state if isinstance(state, Move) else state
            if self.is_finished(state) or estimate > _MARGIN * in_force().states:
                break
            # The pile's probability is hypergeometric, and this is its ratio to the last one's.
            odds *= (
                (len(cards) - count) / (count + 1) * (drawn[card] + 1) / (full[card] - drawn[card])
            )
            drawn[card] += 1
            estimate += int(odds)
        return estimate

    def _parts(self, state: Hashable) -> tuple[TrackState, Deck]:
        return token_of(state), state.cards if isinstance(state, DeckState) else self.deck

    def _with(self, pile: Deck, result: Hashable) -> Hashable:
        """Return a token's state or `Move`, with the pile added."""
        if isinstance(result, Move):
            return replace(result, state=self._with(pile, result.state))
        if pile == self.deck or self.is_finished(result):
            return result
        return DeckState(*self._parts(result)[0], pile)
