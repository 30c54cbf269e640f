"""The questions, a file for each topic, and the `Analysis` that asks them."""

from exactboard.exact.numbers.long_numbers import LongInteger, LongRational
from exactboard.exact.series.closed_form import RootSum
from exactboard.expressions.enclosure import Enclosure
from exactboard.games.choices.choice import Choice
from exactboard.games.deck import Deck
from exactboard.games.dice import FairDice, NamedDice
from exactboard.games.distribution import Distribution, Weighted
from exactboard.games.game import Game
from exactboard.games.loop.loop import Loop
from exactboard.games.move import Move
from exactboard.games.rules.states import DeckState, LoopState, TrackState
from exactboard.games.track.track import Track
from exactboard.statespace.state_space import Pause
from exactboard.storable import public, storable, with_origins

for _each in Choice, Deck, Distribution, Game, Loop, Move, Track:
    if _each.__module__ != "exactboard":
        public(_each)
for _value in (
    Distribution,
    FairDice,
    NamedDice,
    Weighted,
    Game,
    Pause,
    DeckState,
    LoopState,
    TrackState,
):
    storable(_value)
for _number in LongInteger, LongRational, RootSum, with_origins(Enclosure):
    storable(_number)
