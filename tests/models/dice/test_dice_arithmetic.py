"""Arithmetic, statistics, pools and hands, against icepool and against counting."""

import math
import operator
import pickle
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import icepool
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.support import R, refused

D6, P = eb.dice("d6"), sympy.Symbol("p")
FACES = st.lists(st.integers(-20, 20), min_size=1, max_size=30)


def shares(outcomes):
    counts = Counter(outcomes)
    return {key: R(n, counts.total()) for key, n in counts.items()}


def of_icepool(die):
    return {key: R(n, die.denominator()) for key, n in die.items()}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(FACES, FACES)
def test_operators_agree_with_counting(first, second):
    a, b = eb.dice(first), eb.dice(second)
    for name in "add sub mul lt le gt ge and_ or_".split():  # noqa: SIM905
        apply = getattr(operator, name)
        assert dict(apply(a, b)) == shares(apply(*pair) for pair in product(first, second))
        assert dict(apply(3, b)) == shares(apply(3, y) for y in second)
    odd = [2 * y + 1 for y in second]
    for ours, theirs in [
        (operator.floordiv,) * 2,
        (operator.mod,) * 2,
        (operator.truediv, Fraction),
    ]:
        assert dict(ours(a, 2 * b + 1)) == shares(theirs(*pair) for pair in product(first, odd))
    assert (dict(-a), dict(abs(a))) == (shares(-x for x in first), shares(map(abs, first)))
    assert dict(a**2) == shares(x * x for x in first)
    assert dict(eb.joint(a, b)) == shares(product(first, second))
    assert dict(eb.highest(a, b, 0)) == shares(max(*x, 0) for x in product(first, second))
    assert dict(eb.lowest([a, b])) == shares(map(min, product(first, second)))


def test_copies_and_keeping_agree_with_icepool():
    d = icepool.d
    for ours, theirs in [
        (3 @ D6, 3 @ d(6)),
        ((D6 - 3) @ eb.dice("d4"), (d(6) - 3) @ d(4)),
        (D6 @ 2, d(6) @ 2),
        (40 @ (D6 >= 5), 40 @ (d(6) >= 5)),
        (1 @ (D6 >= 5), 1 @ (d(6) >= 5)),
        ((D6 > 2) @ (D6 * 1000), (d(6) > 2) @ (d(6) * 1000)),
        (10 @ eb.dice("d20") < 30 @ D6, 30 @ d(6) > 10 @ d(20)),
        (eb.highest("d4", "d6", "d8", keep=2), icepool.highest(d(4), d(6), d(8), keep=2)),
        (eb.lowest("d4", "d6", "d8", keep=2), icepool.lowest(d(4), d(6), d(8), keep=2)),
        (eb.dice("2d3").pool(4), (2 @ d(3)).pool(4).expand()),
    ]:
        assert dict(ours) == of_icepool(theirs)


def test_statistics():
    two = D6 + D6
    assert (two.mean, two.variance, two.stdev**2, two.median) == (7, R(35, 6), R(35, 6), 7)
    assert (two.at_least(11), two.at_most(3.5), two.quantile(5 / 6)) == (R(1, 12), R(1, 12), 9)
    assert (two.top(1), two.get(1, 0), two.at_most(sympy.oo)) == ([(7, R(1, 6))], 0, 1)
    assert ((D6 > 4).mean, (D6 > 6)[True], (D6 / 2).mean) == (R(1, 3), 0, R(7, 4))
    assert (D6.mean < D6).mean == D6.map(lambda x: x > D6.mean).mean == R(1, 2)
    assert (np.int64(2) * D6).mean == (R(7, 2) + D6).mean == 7


def test_floats_are_not_rounded():
    assert (D6 * 0.1 + 0.2 <= 0.5).mean == R(1, 2)
    assert (D6 / 3 + 0.1234567).mean == R(7, 6) + R(1234567, 10**7)


def test_symbols():
    coin = eb.Distribution({0: "1-p", 1: "p"})
    found = (3 @ coin).mean, eb.highest(coin, coin)[0], coin.pool(3)[0, 1, 1], (coin < coin).mean
    expected = 3 * P, (1 - P) ** 2, 3 * P**2 * (1 - P), P * (1 - P)
    assert [sympy.expand(x - y) for x, y in zip(found, expected, strict=True)] == [0] * 4


def test_equality_compares_and_a_comparison_is_no_truth():
    assert 2 @ D6 == eb.dice("2d6") != 2 * D6
    for use in bool, lambda x: x and 1, lambda _: max(D6, D6):
        with refused("by chance", "eb.highest"):
            use(D6 < 3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text("abcd", min_size=1, max_size=9), st.data())
def test_a_deal_agrees_with_counting(cards, data):
    n = data.draw(st.integers(0, len(cards)))
    expected = shares(combinations(sorted(cards), n))
    assert dict(eb.Deck(cards).deal(n)) == expected
    assert dict(eb.dice(icepool.Deck(list(cards)).deal(n))) == expected


def test_hands_rise_by_value():
    assert list(eb.Deck([10, 9, 2]).deal(3)) == [(2, 9, 10)]
    assert list(eb.Deck(["joker", 10, 9]).without(10).deal(2)) == [(9, "joker")]
    assert dict(D6.pool(0)) == {(): 1}
    assert pickle.loads(pickle.dumps(hands := eb.Deck("aab").deal(2))) == hands


def test_the_mean_number_of_colours():
    colours = eb.Deck(dict.fromkeys(range(7), 10)).deal(10).map(lambda hand: len(set(hand)))
    assert colours.mean == 7 * (1 - R(math.comb(60, 10), math.comb(70, 10)))


def test_icepool_s_pools_and_decks():
    deck, pool = icepool.Deck({1: 2, 2: 1}), icepool.Pool([icepool.d4, icepool.d6])
    assert dict(eb.analyze(pool).dice) == shares(
        tuple(sorted(x)) for x in product(range(1, 5), range(1, 7))
    )
    assert eb.dice(deck.deal(2)[1:]) == eb.Distribution({(1,): "1/3", (2,): "2/3"})
    assert eb.Deck(deck) == eb.Deck([1, 1, 2])
    assert eb.analyze(deck).dice.mean == (D6 * 0 + deck).mean == R(4, 3)
    pairs = eb.Game(0, icepool.d6.pool(2), lambda _, roll: roll[0] == roll[1], bool)
    assert eb.analyze(pairs).length.mean == 6
    for cards in deck, eb.Deck(deck):
        pile = eb.Track(4, dice=cards, overshoot="win", replacement=False)
        assert eb.analyze(pile).length.exactly(3) == 1


def test_map_unpacks_and_flattens():
    duel = eb.joint("d2", "d2").map(lambda a, b: D6 if a > b else 0)
    assert (duel[0], duel[6]) == (R(3, 4), R(1, 24))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: D6 * "d6", "eb.dice"),
        (lambda: D6 < "d6", "eb.dice"),
        (lambda: D6 - [1], "eb.dice"),
        (lambda: -D6.pool(2), "map"),
        (lambda: D6 // (D6 - 1), "divide by 0"),
        (lambda: D6 ** (10**9), "too long"),
        (lambda: D6**0.5, "no exact value"),
        (lambda: eb.dice(icepool.d20.pool(30)), "too many ways"),
        (lambda: 1.5 @ D6, "whole numbers"),
        (lambda: 10**9 @ D6, "too long"),
        (lambda: D6.pool(2).mean, "with map"),
        (lambda: D6.pool(-1), "0 or more"),
        (lambda: D6.pool(1000), "too many ways"),
        (lambda: D6.pool(10**12), "too many ways"),
        (lambda: eb.Deck(range(52)).deal(13), "too many ways"),
        (lambda: eb.Deck("ab").deal(3), "has 2 cards"),
        (lambda: eb.joint(*[D6] * 20), "too many ways"),
        (lambda: eb.highest(), "no dice"),
        (lambda: eb.highest(D6, keep=2), "keep 2 of 1"),
        (lambda: eb.highest(D6, ["a", "b"]), "can't be ranked"),
    ],
)
def test_refusals(fault, words):
    with refused(words):
        fault()
