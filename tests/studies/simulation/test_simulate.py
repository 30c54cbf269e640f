import json
from itertools import product

import pytest
import sympy

import exactboard as eb
from exactboard.studies.simulation.sampling import spread_of
from tests.support import DRUNKARD, OZ, PIG, R, heads_running, refused


@pytest.mark.parametrize(
    "analysis",
    [
        eb.analyze("chutes-and-ladders", roll_again=[6], miss={6: 1}),
        eb.analyze("chutes-and-ladders", roll_again=[6], miss={6: 1}).by_roll,
        eb.analyze("chutes-and-ladders", dice="2d6"),
        eb.analyze("monopoly", jail_tries=3),
        eb.analyze(PIG),
        eb.analyze(OZ),
    ],
)
def test_play_agrees_with_the_exact_values(analysis):
    gaps = [float(each.gap) for each in eb.simulate(analysis, 4000, seed=1) if each.gap is not None]
    assert len(gaps) >= 3
    assert max(map(abs, gaps)) < 4


def test_a_seed_repeats_its_play(command):
    first, again, other = (command("simulate", OZ, "--seed", x, "--json").out for x in (1, 1, 2))
    assert first == again != other
    assert json.loads(first)["observations"][0]["exact"] == "2/5"


def test_a_game_that_would_take_too_long():
    with refused("--limit rolls"):
        eb.simulate(heads_running(60), trials=1)


def test_the_variance_of_a_long_run_share():
    # For two states it is ab(2 − a − b)/(a + b)³.
    a, b = sympy.symbols("a b")
    variance = spread_of(eb.analyze("[1-a a; b 1-b]"), "long_run[0]").variance
    assert sympy.cancel(variance - a * b * (2 - a - b) / (a + b) ** 3) == 0


def test_the_variance_of_a_rate_by_turn():
    # Turns are independent, and the extra rolls in one are geometric: p/(1 − p)² with p = 1/6.
    game = eb.Game(0, "d6", lambda _, roll: eb.Move(0, roll == 6, ["six"] * (roll == 6)))
    for question in "rate('six')", "rolls_per_turn":
        assert spread_of(eb.analyze(game), question).variance == R(6, 25)


def test_the_variance_of_a_total():
    game = eb.analyze(eb.Track(squares=3, dice="d2", overshoot="win"))
    rewards = []
    for rolls in product([1, 2], repeat=3):
        squares = {sum(rolls[:count]) for count in (1, 2, 3)}
        rewards.append(5 * (1 in squares) - (2 in squares))
    expected = R(sum(x * x for x in rewards), 8) - R(sum(rewards), 8) ** 2
    assert spread_of(game, "total({1: 5, 2: -1})").variance == expected
    # Visits to the middle of the drunkard's walk are geometric, with chance 1/2.
    assert spread_of(eb.analyze(DRUNKARD, start=2), "visits[2]").variance == 2


@pytest.mark.parametrize("count", ["1000", "1,000", "1_000", "1 000", "1e3", "0.1E4"])
def test_trials_as_people_write_them(command, count):
    assert json.loads(command("simulate", OZ, "--trials", count, "--json").out)["trials"] == 1000
    ran = command("check", OZ, "long_run['R']", "0.41", "--trials", count, "--json")
    assert json.loads(ran.out)[0]["trials"] == 1000


@pytest.mark.parametrize("count", ["0", "-5", "1,5", "1.000", "2.5", "1e-3", "many", "", "1e99"])
def test_what_is_no_count_of_trials(command, count):
    for arguments in ("simulate", OZ), ("check", OZ, "period", "1"):
        ran = command(*arguments, "--trials", count)
        assert (ran.status, ran.err[:15]) == (2, "error: --trials")
