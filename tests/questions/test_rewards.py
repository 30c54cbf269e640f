import dataclasses
import pickle

import pytest
from sympy import oo

import exactboard as eb
from exactboard.questions.rewards import Rewards
from tests.support import DRUNKARD, R, quietly, refused

RING = eb.Loop(squares=["Go", "A", "B", "C"], dice="d4", groups={"red": ["A", "B"]})


def test_a_square_s_reward():
    # From 1 the walk makes 3/2 visits there, and it ends at 4 once in 4.
    assert eb.analyze(DRUNKARD, start=1).total({1: 10, 4: "0.4"}) == 15 + R(1, 10)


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
    chain = eb.analyze("[1/2 1/2; 0 1]")._view.chain
    assert Rewards.of(chain, {0: 3}).variance() == 18
    # A turn earns 3 for each 1 before the first 0, so its variance is the same.
    chain = (
        eb.analyze(eb.Game(0, [0, 1], lambda _, roll: eb.Move(roll, again=roll == 1)))
    )._view.chain
    assert Rewards.of(chain, {1: 3}).asymptotic_variance() == 18
    chain = eb.analyze(DRUNKARD, start=2)._view.chain
    assert Rewards.of(chain, {0: 1}).asymptotic_variance() is None


def until_a_six(amount):
    def move(_, roll):
        return eb.Move("six" if roll == 6 else "on", events={"pts": amount(roll)})

    return eb.analyze(eb.Game("on", "d6", move, lambda state: state == "six"))


def test_amounts_add_up():
    # Five rolls of mean 3 come before the six, and their number has variance 30.
    game = until_a_six(int)
    assert (game.total("pts"), game.accumulated("pts").variance) == (21, 5 * 2 + 30 * 9)
    assert game.total({"pts": -2, "six": "1/2"}) == R(-83, 2)
    assert until_a_six(lambda roll: -roll / 4).accumulated("pts").mean == R(-21, 4)
    with refused("Did you mean 'pts'"):
        game.total({"ptss": 1})


def test_amounts_may_hold_symbols_and_take_their_values():
    game = until_a_six(lambda roll: f"{roll} c")
    assert game.ask("diff(total('pts'), c)") == 21
    assert eb.analyze(game, values={"c": 2}).total("pts") == 42


def test_a_move_keeps_its_amounts():
    move = eb.Move(0, events={"a": 2, "b": 1})
    assert (move.events, move.amounts) == (("a", "b"), {"a": 2, "b": 1})
    assert move != eb.Move(0, events=["a", "b"]) == eb.Move(0, events={"a": 1, "b": 1})
    assert dataclasses.replace(move, state=1).amounts == move.amounts
    assert dataclasses.replace(move, events=["a"]).amounts == {"a": 1}
    assert pickle.loads(pickle.dumps(move)) == move
    assert eb.Move(0, events=["a", "a"]).amounts == {"a": 2}
    with refused("amount of 'a'"):
        eb.Move(0, events={"a": None})


@pytest.mark.parametrize("unit", [1, 10**9])
def test_the_distribution_of_a_sum(unit):
    # The sum is 6 at once, or 7 after a 1, or 8 after a 2 or two 1s.
    points = until_a_six(lambda roll: unit * roll).accumulated("pts")
    assert [points.exactly(unit * n) for n in (5, 6, 7, 8)] == [0, R(1, 6), R(1, 36), R(7, 216)]
    assert (points.shortest, points.quantile("1/5")) == (6 * unit, 8 * unit)
    assert points.at_least(7 * unit) == points.at_least(6 * unit + 1) == R(5, 6)


def test_a_sum_is_complete_once_nothing_more_can_be_earned():
    game = eb.analyze("[1/2 1/4 1/4; 0 1 0; 0 0 1]", finished=[])
    assert game.accumulated({0: 2}).exactly(4) == R(1, 4)
    assert game.accumulated({0: 2}).generating_function.subs("z", R(1, 2)) == R(1, 7)
    endless = game.accumulated({1: 1})
    assert (endless.mean, endless.at_most(9), endless.quantile("3/4")) == (oo, R(1, 2), oo)
    assert game.accumulated({1: -1}).mean == game.total({1: "-c"}) == -oo
    with refused("whole numbers", "-1"):
        game.accumulated({1: -1}).exactly(0)
    with refused("--limit states"):
        game.accumulated({0: 10**9, 2: 1}).exactly(0)


def test_discounting_is_by_step():
    # A turn is a run of 1s and a 0, with one 1 on average.
    game = eb.analyze(eb.Game(0, [0, 1], lambda _, x: eb.Move(0, x == 1, {"ones": x})))
    assert (game.discounted("ones", 0.9), game.by_roll.discounted("ones", 0.9)) == (10, 5)
    assert [game.discounted("ones", factor) for factor in (0, 1)] == [1, oo]
    assert game.discounted("ones", "g").subs("g", R(1, 2)) == 2
    with refused("from 0 to 1"):
        game.discounted("ones", 2)


def test_a_table_of_numbers_is_a_distribution():
    dice = eb.analyze("monopoly").dice
    assert (dice.mean, dice.variance, dice.stdev**2) == (7, R(35, 6), R(35, 6))
    assert (dice.at_most(3.5), dice.at_least(11), dice.at_most(oo)) == (R(1, 12), R(1, 12), 1)
    assert eb.analyze(DRUNKARD, start=1).ask("outcomes.mean") == 1
    assert eb.analyze("[1/2 1/2; 0 1]").ask("after(n).mean").subs("n", 2) == R(3, 4)
    with refused("sums to 3"):
        _ = eb.analyze(DRUNKARD, start=1).visits.mean
    with refused("'on'", "numbers"):
        until_a_six(int).after(1).at_most(3)


def test_a_simulation_adds_up_amounts():
    (seen,) = [x for x in eb.simulate(until_a_six(int), 2000, seed=1) if "pts" in x.question]
    assert (seen.exact, seen.standard_error**2) == (21, R(280, 2000))
    assert abs(seen.gap) < 3
