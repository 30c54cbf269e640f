from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.games.dice import as_dice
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


@pytest.mark.parametrize("notation", ["", "6", "d", "d0", "0d6", "2d6*2", "d6+", "1000000d1000000"])
def test_bad_notation(notation):
    with refused(repr(notation)):
        as_dice(notation)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*"0126dD+- %x*(),.٣²", "d6", "2d", "9" * 30]), max_size=7))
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
    doubles = {x: p for x, p in dice.telling_apart(dice.doubles).items() if type(x) is tuple}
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
