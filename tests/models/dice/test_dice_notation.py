"""Notation as virtual tabletops write it, against counting every way that the dice can fall."""

from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.models.dice.notation import looks_like_dice
from tests.support import R, refused

D4, D6 = range(1, 5), range(1, 7)


def counted(faces, value):
    counts = Counter(map(value, product(*faces)))
    return {key: R(n, counts.total()) for key, n in counts.items()}


def once(again):
    """Return the total of dice that are each given as a first throw and a second."""
    return lambda x: sum(b if a in again else a for a, b in zip(x[::2], x[1::2], strict=True))


@pytest.mark.parametrize(
    ("spellings", "faces", "total"),
    [
        ("4d6d1|4d6k3|4D6 KH 3|4d6pl1|/r 4d6dl", [D6] * 4, lambda x: sum(x) - min(x)),
        ("3d4kl2|3d4ph1|3d4dh", [D4] * 3, lambda x: sum(x) - max(x)),
        ("3d6dl1dh1|3d6k2kl1", [D6] * 3, lambda x: sorted(x)[1]),
        ("d20rr1|d20r|d20r=1|d20rr<=1", [range(2, 21)], sum),
        ("d6r<2|d6r1r2|d6rr<=2", [range(3, 7)], sum),
        ("d6r>5|d6rr>=5", [D4], sum),
        ("2d6ro<2|2d6ro<=2|2d6ro1ro2|2d6 ro <= 2", [D6] * 4, once({1, 2})),
        ("d4ro>3", [D4] * 2, once({3, 4})),
        ("3d4r1k2", [(2, 3, 4)] * 3, lambda x: sum(x) - min(x)),
        ("2d6min2|2d6mi2", [D6] * 2, lambda x: sum(max(y, 2) for y in x)),
        ("2d6max5|2d6ma5", [D6] * 2, lambda x: sum(min(y, 5) for y in x)),
        ("2d6*10|10 * 2d6|2d6×10|2*2d6*5", [D6] * 2, lambda x: 10 * sum(x)),
        ("1+2*d6|(d6+1)*2-1|2*(d6+1)+-1|1 − d6 * -2", [D6], lambda x: 1 + 2 * x[0]),
        ("d6*10+d6", [D6] * 2, lambda x: 10 * x[0] + x[1]),
        ("3-(d6-d4)", [D6, D4], lambda x: 3 - x[0] + x[1]),
        ("/r 2dF|/roll 2 df|[[2DF]]", [(-1, 0, 1)] * 2, sum),
        ("/gmroll d%|!r 1d100", [range(1, 101)], sum),
        (
            "/r d6 + d4 fire damage|[[ d6[fire] + d4 [2nd] ]]|d6+d4 # 2 hits|[[/r d6+d4]]",
            [D6, D4],
            sum,
        ),
    ],
)
def test_each_spelling_agrees_with_counting(spellings, faces, total):
    for notation in spellings.split("|"):
        assert dict(eb.analyze(notation).dice) == counted(faces, total), notation


@pytest.mark.parametrize(
    ("notation", "mean"), [("2d8ro<=2", R(21, 2)), ("4d8d1", R(16239, 1024)), ("2d8rr1", 10)]
)
def test_a_board_takes_the_same_notation(notation, mean):
    assert eb.analyze(eb.Track(30, dice=notation, overshoot="win")).dice.mean == mean


def test_labels_leave_dice_their_doubles():
    assert eb.analyze(eb.Loop(9, dice="/r 2d6 [move]")).sequence((3, 3)).probability == R(1, 36)


@pytest.mark.parametrize(
    ("notation", "words"),
    [
        ("2d6x10", ["two meanings", "*10", "explode"]),
        ("d20rr<3", ["two meanings", "rr<=3", "rr<=2"]),
        ("d20rr>18", ["two meanings", "rr>=18", "rr>=19"]),
        ("4d6kh3r1", ["two meanings", "4d6r1kh3"]),
        ("3d6>4", ["two meanings", "count", "total"]),
        ("2d6/2", ["two meanings", "down or up"]),
        ("4d6 d2", ["two meanings", "to add", "to drop"]),
        ("2d6d8", ["put a +"]),
        ("!r d20 adv", ["2d20kh1"]),
        ("d6*d6", ["dice by dice"]),
        ("d6r<6", ["for ever"]),
        ("d6ro<", ["lacks a number"]),
        ("d6r1ro2", ["both once"]),
        ("d6min7", ["no face 7"]),
        ("2d6 fire", ["label in brackets"]),
        ("d100*10000+d100*100+d100", ["too large", "sides"]),
        ("d6" + "*99999" * 7, ["30 digits"]),
        *(
            (each, ["not dice notation", "4d6kh3"])
            for each in [
                *("2d", "3w6", "roll 2d6", "2xd6", "dd6", "d20+@mod", "{2d6,d8}kh1", "[2d6]"),
                *("/r 4d6 drop lowest", "4d6k>3", "d6[a]0", "(2d6", "floor(2d6/2)", "d6+1.5"),
            ]
        ),
    ],
)
def test_what_is_unclear_or_nearly_notation_is_refused_as_dice(notation, words):
    with refused(*words):
        eb.analyze(notation)


@pytest.mark.parametrize(
    "words",
    [
        *("d6.toml", "boards/d6", "game-d6", "word2", "[1-d1 d1; 0 1]", "[[1-d1,d1],[0,1]]"),
        *("d1 -> d2: 1", '{"squares": 9, "dice": "d6"}', "d1,d2\n1,0\n0,1", "[[d1 d2] [0 1]]"),
    ],
)
def test_files_and_matrices_are_not_taken_for_dice(words):
    assert not looks_like_dice(words)


PIECES = [*"0126d+-*()<>=[]#!x /", "d6", "2d4", "k", "dl", "rr", "ro", "min", "/r ", "f", "9" * 30]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_whatever_follows_some_dice_is_read_or_refused(pieces):
    try:
        with eb.Limits(sides=999):
            totals = eb.dice("3d6" + "".join(pieces))
    except eb.ExactboardError:
        return
    assert totals.at_most(9) + totals.at_least(10) == 1
