from sympy import oo

import exactboard as eb
from exactboard.analysis.rewards import gain_of
from exactboard.analysis.variances import variance_of_total, variance_per_step
from tests.support import DRUNKARD, R, quietly, refused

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


def test_the_sign_of_an_endless_total():
    ring = eb.analyze("[0 1; 1 0]")
    assert ring.total({0: "p"}) == ring.total({0: 3, 1: -1}) == oo
    assert ring.total({0: -1}) == ring.total({0: -3, 1: 1}) == -oo
    with refused("sign"):
        ring.total({0: "p", 1: -1})
    # One closed class gains for ever, and the other breaks even.
    rows = {0: {1: "1/2", 2: "1/2"}, 1: {1: 1}, 2: {3: 1}, 3: {2: 1}}
    with refused("no value"):
        eb.analyze(rows, finished=[]).total({1: 1, 2: 1, 3: -1})
    assert eb.analyze(eb.Game(0, [1], lambda *_: eb.Move(0, events="lap"))).total("lap") == oo


def test_rolls_per_turn_where_play_never_ends():
    def move(state, roll):
        return eb.Move(roll, again=roll == 1)

    game = eb.analyze(eb.Game(0, [0, 1, 2], move))
    assert game.rolls_per_turn == R(3, 2)
    # No turn ends on a 1.
    assert game.long_run[1] == game.stationary[1] == 0
    # Half of all games finish at once, so only half take part in the long run.
    split = eb.Game(7, [0, 1], lambda x, r: [9, 0][r] if x == 7 else move(x, r), lambda x: x == 9)
    assert eb.analyze(split).rolls_per_turn == 2
    with refused("over at the start"):
        _ = eb.analyze("[1]").rolls_per_turn


def test_a_turn_that_never_ends_has_no_rate():
    game = eb.analyze(eb.Game(0, [1], lambda *_: eb.Move(0, again=True, events="lap")))
    with quietly(), refused("by_roll"):
        game.rate("lap")


def test_the_variances_behind_standard_errors():
    # Each of 2 visits on average, with variance 2, but for the last earns 3.
    chain = eb.analyze("[1/2 1/2; 0 1]")._chain
    assert variance_of_total(chain, gain_of(chain, {0: 3})) == 18
    # A turn earns 3 for each 1 before the first 0, so its variance is the same.
    chain = eb.analyze(eb.Game(0, [0, 1], lambda _, roll: eb.Move(roll, again=roll == 1)))._chain
    assert variance_per_step(chain, gain_of(chain, {1: 3})) == 18
    chain = eb.analyze(DRUNKARD, start=2)._chain
    assert variance_per_step(chain, gain_of(chain, {0: 1})) is None
