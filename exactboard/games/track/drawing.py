"""A track whose faces are a deck of cards, drawn without replacement."""

from __future__ import annotations

import math
import random
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from statistics import median
from typing import Any

from exactboard.games.deck import Deck
from exactboard.games.distribution import Distribution, Weighted, chances_of, is_distribution
from exactboard.games.game import NO_DICE, Game
from exactboard.games.move import Move
from exactboard.games.rules.states import DeckState, TrackState
from exactboard.games.track.moves import TrackMoves
from exactboard.limits import in_force

# So many games are played to estimate the piles, and the estimate must pass the limit by so much.
_GAMES, _MARGIN = 15, 10


class DrawingMoves(TrackMoves):
    """The moves of a token and its pile. A state without a pile has the full deck."""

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

    def _piles_met(self, state: Any, source: random.Random) -> int:
        """Play once through the deck, and return the sum of 1 / P(pile), as far as it matters."""
        cards, full = source.sample(self.track.dice, len(self.track.dice)), self.deck.counts
        drawn, estimate, odds = dict.fromkeys(full, 0), 0, 1.0
        for count, card in enumerate(cards):
            token = self._parts(state)[0]
            state = TrackMoves.move(self, token._replace(missing=0), card)
            if is_distribution(state):
                chances: Any = chances_of(state)
                (state,) = source.choices(list(chances), list(map(float, chances.values())))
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

    def _parts(self, state: Any) -> tuple[TrackState, Deck]:
        if isinstance(state, DeckState):
            return TrackState(*state[:3]), state.cards
        return TrackState(state) if isinstance(state, int) else state, self.deck

    def _with(self, pile: Deck, result: Any) -> Hashable:
        """Return a token's state or `Move`, with the pile added."""
        if isinstance(result, Move):
            return replace(result, state=self._with(pile, result.state))
        if pile == self.deck or self.is_finished(result):
            return result  # type: ignore[no-any-return]
        return DeckState(*self._parts(result)[0], pile)
