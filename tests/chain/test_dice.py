from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.chain.dice import as_dice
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
