from sympy import oo

import exactboard as eb
from tests.support import DRUNKARD, R, refused

RING = eb.Loop(squares=["Go", "A", "B", "C"], dice="d4", groups={"red": ["A", "B"]})


def test_a_reward_is_paid_for_each_roll_that_ends_on_its_square():
    # From 1 the walk makes 3/2 visits there, of which the first is no roll; it ends at 4 once in 4.
    assert eb.analyze(DRUNKARD, start=1).total({1: 10, 4: "0.4"}) == 5 + R(1, 10)


def test_a_missed_turn_earns_nothing():
    game = eb.analyze(eb.Track(squares=2, dice=[1], miss={1: 3}))
    assert (game.total({1: 1}), game.visits[1], game.rolls_per_turn) == (1, 4, R(2, 5))


def test_rates_take_names_and_groups():
    assert eb.analyze(RING).rate({"red": 8, "A": 4, 3: -2}) == R(9, 2)


def test_endless_totals():
    ring = eb.analyze(RING)
    assert [ring.total(x) for x in ({1: 1}, {1: -1}, {1: 1, 2: -3}, {1: 0})] == [oo, -oo, -oo, 0]
    with refused("no value", "rate"):
        ring.total({1: 1, 2: -1})


def test_a_game_that_ends_has_rate_zero():
    assert eb.analyze("chutes-and-ladders").rate("chute") == 0


def test_bad_rewards():
    game = eb.analyze("chutes-and-ladders")
    with refused("'chutes'", "Did you mean 'chute'"):
        game.total("chutes")
    with refused("no square 101"):
        game.total({101: 1})
    with refused("can't be added"):
        game.rate(5)


def test_a_return_ends_a_step_on_the_start_again():
    ring = eb.analyze(RING)
    assert (ring.return_time.mean, ring.time_to("Go").mean, ring.time_to("red").mean) == (4, 0, 2)
