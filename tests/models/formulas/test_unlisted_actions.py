"""`simulate` and `export` on chains by formula whose states can't be listed."""

import pytest

import exactboard as eb
from tests.support import refused


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("i in 0..oo; i -> i + 1: 1/3; i -> max(i - 1, 0): 2/3; c += i", "stationary.mean"),
        ("k in 0..oo; time = continuous; k -> k + 1: 2; k -> k - 1: k; c += k", 'rate("c")'),
        ("i in 0..oo; start = 3; S ~ {1: 1/4, -1: 3/4}; i -> i + S if i > 0; c += i", 'total("c")'),
        ("i in 0..oo; start = 3; time = continuous; i -> i + 1: i; i -> i - 1: 2i", "length.mean"),
        ("i in 0..oo; start = 1; S ~ {-1, 1}; i -> i + S if i > 0", "length.at_most(20)"),
        ("i in -oo..oo; start = 0; D ~ d3; i -> i + D", "E(X20)"),
        (
            "x, y in -oo..oo; start = (0, 0); S ~ {-1, 1}; x -> x + S: 1/2; y -> y + S: 1/2",
            "after(2)[(0, 0)]",
        ),
    ],
)
def test_a_simulation_agrees_with_the_exact_values(text, question):
    played = {each.question: each for each in eb.simulate(text, trials=3000, seed=1)}
    assert abs(played[question].gap) < 4
    assert all(abs(each.gap) < 5 for each in played.values() if each.gap is not None)


def test_what_can_not_be_played_or_exported(tmp_path):
    with refused("value of N"):
        eb.simulate("i in 0..N; i -> N - i")
    with refused("start"):
        eb.simulate("i in -oo..oo; i -> i + 1")
    with refused("finite range"):
        eb.export("i in 0..oo; i -> i + 1", tmp_path / "chain.csv")
