from collections import Counter
from fractions import Fraction
from itertools import product

import icepool
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.models.dice.kinds import as_dice
from tests.support import R, refused


@pytest.mark.parametrize(
    ("notation", "sides", "total"),
    [
        ("D6", [6], sum),
        ("3d4 + 2", [4, 4, 4], lambda faces: sum(faces) + 2),
        ("d4+d8-1", [4, 8], lambda faces: sum(faces) - 1),
        ("d6-d3", [6, 3], lambda faces: faces[0] - faces[1]),
    ],
)
def test_notation_agrees_with_counting(notation, sides, total):
    counts = Counter(map(total, product(*(range(1, each + 1) for each in sides))))
    assert dict(as_dice(notation)) == {key: R(n, counts.total()) for key, n in counts.items()}


@pytest.mark.parametrize("notation", ["", "6", "d", "d0", "0d6", "d6+", "1000000d1000000"])
def test_bad_notation(notation):
    with refused(repr(notation)):
        as_dice(notation)


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from(
            [*"0126dD+- %x*(),.٣²", "d6", "2d", "kh", "dl", "r", "ro", "f", "!", "9" * 30]
        ),
        max_size=7,
    )
)
def test_any_notation_is_read_or_refused(pieces):
    try:
        with eb.Limits(sides=999):
            totals = eb.analyze(eb.Game(0, "".join(pieces), lambda *_: 0)).dice
    except eb.ExactboardError:
        return
    assert sum(totals.values()) == 1


def test_dice_in_order_where_one_is_subtracted():
    game = eb.analyze(eb.Loop(squares=20, dice="d6-d4+d2"))
    played = game.sequence((6, 4, 1))
    assert (played.path, played.probability) == ([0, 3], R(1, 48))
    # Only 1, 1, 1 and 2, 2, 2 are doubles.
    dice = as_dice("d6-d4+d2")
    doubles = {x: p for x, p in dice.with_doubles().items() if type(x) is tuple}
    assert doubles == {(1, 1, 1): R(1, 48), (2, 2, 2): R(1, 48)}
    for throw in (6, 5, 1), (6, 4):
        with refused("can't be rolled"):
            game.sequence(throw)


def test_a_die_of_one_side_is_added():
    assert eb.analyze(eb.Loop(squares=9, dice="d1+d2")).sequence((1, 2)).path == [0, 3]


def test_a_face_may_be_a_tuple():
    game = eb.analyze(eb.Game(0, [(1, 2), (3, 4)], lambda _, roll: roll[1]))
    assert (game.sequence((1, 2)).path, game.dice[1, 2]) == ([0, 2], R(1, 2))


def test_the_limits_on_dice_are_met_exactly():
    with eb.Limits(dice=3, sides=12, states=2):
        assert as_dice("2d4+d4")[3] == as_dice("d1+d1-d1")[1] / 64
        assert as_dice(range(32))[0] == as_dice(list(range(64)))[0] * 2 == R(1, 32)
        for dice, words in [
            ("2d2+2d2", "too many dice"),
            ("3d2+d2", "too many dice"),
            ("d6-d7", "too many sides"),
            (range(33), "more faces"),
            ([], "is not dice"),
        ]:
            with refused(words):
                as_dice(dice)


def counted(faces, value):
    counts = Counter(map(value, product(*faces)))
    return {key: R(n, counts.total()) for key, n in counts.items()}


D6 = range(1, 7)


@pytest.mark.parametrize(
    ("notation", "faces", "total"),
    [
        ("4d6kh3", [D6] * 4, lambda x: sum(x) - min(x)),
        ("4d6dl1", [D6] * 4, lambda x: sum(x) - min(x)),
        ("3D6dh - 1", [D6] * 3, lambda x: sum(x) - max(x) - 1),
        ("d6-2d20kl1", [D6, range(1, 21), range(1, 21)], lambda x: x[0] - min(x[1:])),
        ("d%", [range(1, 101)], sum),
        ("4dF", [(-1, 0, 1)] * 4, sum),
        ("2d6r1", [range(2, 7)] * 2, sum),
        ("d6ro1", [D6, D6], lambda x: x[x[0] == 1]),
        ("3d4r2kh2", [(1, 3, 4)] * 3, lambda x: sum(x) - min(x)),
    ],
)
def test_pools_agree_with_counting(notation, faces, total):
    assert dict(eb.dice(notation)) == dict(eb.analyze(notation).dice) == counted(faces, total)


def test_faces_in_order_and_sorted():
    assert dict(eb.dice("d6+2d2", "ordered")) == counted([D6, (1, 2), (1, 2)], tuple)
    assert dict(eb.dice("d6+d2", "sorted")) == counted([D6, (1, 2)], lambda x: tuple(sorted(x)))
    assert dict(eb.dice("3d6kh2", "sorted")) == counted([D6] * 3, lambda x: tuple(sorted(x)[1:]))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (["2d6kh3"], "keep 3 of 2"),
        (["2d6dl2"], "keep 0 of 2"),
        (["d6r7"], "no face 7"),
        (["d1r1"], "for ever"),
        (["200d100kh100"], "sides"),
        (["2d999kh1"], "300 sides"),
        (["20d6", "ordered"], "more ways"),
        (["2d6+1", "sorted"], "map"),
        (["3d6kh2", "ordered"], "no order"),
        (["2d6", "faces"], "'sorted'"),
    ],
)
def test_bad_pools(given, words):
    with refused(words):
        eb.dice(*given)


def test_an_icepool_die_is_dice():
    die, weights = icepool.Die([1, 1, 2]), {1: R(2, 3), 2: R(1, 3)}
    for game in [
        eb.analyze(die),
        eb.analyze(eb.Track(9, dice=die)),
        eb.analyze("chutes-and-ladders", dice=die),
        eb.analyze(eb.Loop(9, dice=die)),
        eb.analyze(eb.Game(0, die, lambda *_: 0)),
        eb.analyze(eb.Game(0, lambda _: die, lambda *_: 0)),
    ]:
        assert dict(game.dice) == weights


def test_arithmetic_on_distributions():
    d6, loaded = eb.dice("d6"), eb.Distribution.from_weights({1: "p", 2: 1})
    assert dict(sum([d6, d6]) - d6 + 1) == counted([D6] * 3, lambda x: x[0] + x[1] - x[2] + 1)
    assert dict(7 - d6) == dict(d6)
    assert dict(d6.map(lambda x: x > 4)) == {False: R(2, 3), True: R(1, 3)}
    assert loaded[2].subs("p", 3) == R(1, 4)
    for fault, words in [
        (lambda: d6 + "d6", "eb.dice"),
        (lambda: d6.map(lambda x: [x]), "tuple"),
        (lambda: eb.Distribution.from_weights({1: 0}), "sum to 0"),
        (lambda: eb.Distribution.from_weights({1: 2, 2: -1}), "negative"),
    ]:
        with refused(words):
            fault()


def test_a_deck_in_a_state():
    # The first of 2 blue cards among 6 comes on draw 7/3, on average.
    deck = eb.Deck({"red": 4, "blue": 2})
    assert deck == eb.Deck(["blue", *["red"] * 4, "blue"]) != deck.without("red")

    def move(_, drawn):
        return "done" if drawn[0] == "blue" else drawn[1]

    game = eb.Game(deck, lambda pile: pile.draw(), move, lambda state: state == "done")
    assert eb.analyze(game).length.mean == R(7, 3)
    for cards in {}, {"a": -1}, {"a": 1.5}, 3:
        with refused("Deck"):
            eb.Deck(cards)


def test_numbers_that_are_equal_in_python_are_each_read_as_written():
    assert eb.Distribution.from_weights({1: 0.1, 2: 1})[1] == R(1, 11)
    binary = R(*(0.1).as_integer_ratio())
    assert eb.Distribution.from_weights({1: Fraction(0.1), 2: 1})[1] == binary / (binary + 1)
    assert eb.Distribution({"a": 1})["a"] == 1
    with refused("The chance of 'b'", "not a number"):
        eb.Distribution({"b": True})
