"""The number of colours in a hand from 7 colours of 10 cards each, in each way to write it."""

import icepool

import exactboard as eb

CARDS = dict.fromkeys(range(7), 10)
# By linearity, 7·(1 − C(60, 20) / C(70, 20)).
MEAN_OF_20 = "763700091/112000148"


def colours(hand):
    return len(set(hand))


def our_deal(size):
    return eb.Deck(CARDS).deal(size).map(colours)


def icepool_deck(size):
    return eb.Deck(icepool.Deck(CARDS)).deal(size).map(colours)


def icepool_deal(size):
    return eb.dice(icepool.Deck(CARDS).deal(size)).map(colours)


def icepool_deal_in_a_game(size):
    return eb.Game(0, icepool.Deck(CARDS).deal(size), lambda _, hand: colours(hand), bool)


SPELLINGS = [our_deal, icepool_deck, icepool_deal, icepool_deal_in_a_game]
