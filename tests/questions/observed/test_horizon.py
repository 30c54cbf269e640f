"""The rule `horizon`, against a plain recursion and against answers by hand."""

import random
from fractions import Fraction
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.models import induction
from exactboard.questions import horizon
from tests.support import R, noted, refused

STATES = 4
WAYS = st.lists(st.tuples(st.integers(0, STATES), st.integers(-3, 3)), min_size=1, max_size=3)
ACTIONS = st.lists(WAYS, min_size=1, max_size=2)


def as_game(options):
    """Each option's ways are equally likely. The last state is an ending."""

    def dice(state):
        moves = {f"a{k}": [(k, j) for j in range(len(x))] for k, x in enumerate(options[state])}
        return eb.Choice(
            {label: eb.Distribution(dict.fromkeys(x, R(1, len(x)))) for label, x in moves.items()}
        )

    def move(state, roll):
        target, reward = options[state][roll[0]][roll[1]]
        return eb.Move(target, events={"pay": reward})

    return eb.Game(0, dice, move, finished=lambda state: state == STATES)


# Each objective has its discount, whether it counts rewards, and its value where play stops.
OBJECTIVES = {
    "total('pay')": (1, 1, lambda state, left: 0 if state == STATES or not left else None),
    "discounted('pay', 2/3)": (
        Fraction(2, 3),
        1,
        lambda s, left: 0 if s == STATES or not left else None,
    ),
    "outcomes[0]": (1, 0, lambda s, left: int(s == 0) if s == STATES or not left else None),
}


@pytest.mark.parametrize("few", [0, 10**9], ids=["by induction", "by the timed chain"])
@settings(max_examples=25)
@given(
    st.lists(ACTIONS, min_size=STATES, max_size=STATES),
    st.integers(1, 5),
    st.sampled_from(list(OBJECTIVES)),
    st.sampled_from([max, min]),
)
def test_against_a_plain_recursion(few, options, steps, objective, best):
    factor, counts, stopped = OBJECTIVES[objective]

    def after(ways, left):
        terms = (counts * reward + factor * value(target, left - 1) for target, reward in ways)
        return Fraction(sum(terms)) / len(ways)

    @cache
    def value(state, left):
        known = stopped(state, left)
        return best(after(ways, left) for ways in options[state]) if known is None else known

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(induction, "FEW_STATES", few)
        patch.setattr(horizon, "FEW_STATES", few)
        game = eb.analyze(as_game(options), horizon=steps, **{f"{best.__name__}imize": objective})
        assert game.ask(objective) == value(0, steps)
        assert abs(game.approximate(12).ask(objective) - value(0, steps)) < R(1, 10**10)
        if len(options[0]) > 1:
            left = (steps + 1) // 2
            expected = [after(ways, left) for ways in options[0]]
            assert list(game.advice(0, steps_left=left).values()) == expected


def test_the_bounds_of_a_large_model_hold_its_fraction():
    walk = (
        "i in 0..299; [l] i -> (i + 7) % 300: 1/3; [l] i -> (3*i) % 300: 2/3\n"
        "[r] i -> (i + 1) % 300"
    )
    rules = {"maximize": "reaches(150)", "horizon": 90}
    game = eb.analyze(walk, **rules)
    exact, decimal = game.reaches(150), game.approximate(15).reaches(150)
    assert not game._view.is_built
    assert decimal.lower <= exact <= decimal.upper
    assert game.time_to(150).at_most(90) == exact


def test_a_game_without_choices_sees_its_first_turns_alone():
    whole, ten = eb.analyze("chutes-and-ladders"), eb.analyze("chutes-and-ladders", horizon=10)
    assert ten.outcomes[100] == ten.reaches(100) == whole.length.at_most(10)
    assert ten.length.mean == sum(whole.length.at_least(k) for k in range(1, 11))
    with pytest.warns(eb.ExactboardWarning, match="horizon"):
        assert ten.ends == 1


def test_a_turn_of_several_rolls_is_one_step():
    jailed = eb.analyze("monopoly", horizon=2).outcomes["in jail"]
    assert jailed == eb.analyze("monopoly").after(2)["in jail"]


def test_choices_after_the_roll():
    # Keep a roll or try again, with three tries: 14/3, and 17/4 with two.
    def move(state, roll):
        return eb.Choice({"keep": eb.Move("kept", events={"pay": roll}), "again": state})

    game = eb.Game("rolling", "d6", move, finished=lambda state: state == "kept")
    best = eb.analyze(game, maximize="total('pay')", horizon=3)
    assert best.total("pay") == R(14, 3)
    assert dict(best.advice("rolling", 4)) == {"keep": 4, "again": R(17, 4)}
    assert dict(best.advice("rolling", 4, steps_left=2)) == {"keep": 4, "again": R(7, 2)}


def test_an_absorbing_state_earns_to_the_end():
    table = "from,action,to,probability,reward\na,go,b,1,5\na,stay,a,1,1\nb,idle,b,1,-1\n"
    best = eb.analyze(table, maximize="total('reward')", horizon=4)
    assert dict(best.advice("a")) == {"go": 2, "stay": 8}
    assert dict(best.by_start("total('reward')")) == {"a": 8, "b": -4}


def test_an_infinite_formula():
    walk = (
        "x in 0..oo; [b] x -> x + 2: 1/2; [b] x -> max(x - 1, 0): 1/2\n"
        "[s] x -> x + 1: 1/2; [s] x -> x: 1/2"
    )
    best = eb.analyze(walk, maximize="reaches(4)", horizon=2)
    assert best.reaches(4) == R(1, 4)
    assert dict(best.advice(3, steps_left=1)) == {"b": 0, "s": R(1, 2)}


def test_a_formula_may_state_its_horizon():
    assert noted("i in 0..3; horizon = 2; i -> min(i + 1, 3)").length.mean == 2
    assert noted("horizon = 2\ni in 0..3\ni -> min(i + 1, 3)", horizon=1).length.mean == 1
    assert noted("i in 0..horizon; horizon = 4; i -> min(i + 2, 4)", horizon=4).length.mean == 2


def test_a_stated_horizon_is_never_passed_over():
    assert noted("i in 0..9; horizon = 2^2; i -> min(i + 1, 9)").length.mean == 4
    with refused("horizon", "whole number"):
        noted("i in 0..N; N = 3; horizon = N; i -> min(i + 1, N)")


def duel():
    health = 3
    while health > 0:
        if eb.choose(["jab", "swing"]) == "jab":
            health -= random.random() < 0.8
        elif random.random() < 0.35:
            health -= 2
    return "win"


def rolls_until_six():
    rolls = 1
    while random.randint(1, 6) != 6:
        rolls += 1
    return rolls


def test_a_program_that_is_cut_short_is_unfinished():
    best = eb.analyze(duel, maximize="outcomes['win']", horizon=2)
    assert dict(best.outcomes) == {"win": R(7, 25), "unfinished": R(18, 25)}
    two = eb.analyze(rolls_until_six, horizon=2)
    assert dict(two.outcomes) == {1: R(1, 6), 2: R(5, 36), "unfinished": R(25, 36)}
    assert all(abs(each.gap or 0) < 4 for each in eb.simulate(two, 400, seed=1))


def test_a_vast_horizon_is_answered_if_play_ends_and_else_refused():
    assert (
        eb.analyze("shut-the-box", tiles=3, horizon=10**9).outcomes[0]
        == (eb.analyze("shut-the-box", tiles=3).outcomes[0])
    )
    for model in "[1/2 1/2; 1 0]", eb.Game(0, "d6", lambda total, roll: total + roll):
        with pytest.raises(eb.LimitError, match="horizon"):
            _ = eb.analyze(model, horizon=10**9).length.mean


@pytest.mark.parametrize(
    ("rules", "question", "words"),
    [
        ({"horizon": -1}, "ends", "whole number"),
        ({"horizon": "1/2"}, "ends", "whole number"),
        ({"horizon": 2, "strategy": "random"}, "stationary", "past the horizon"),
        ({"horizon": 2, "maximize": "rate('reward')"}, "length.mean", "always ends"),
        ({"horizon": 2, "maximize": "total('reward')"}, "advice(0, steps_left=3)", "longer"),
        ({"maximize": "rate('reward')"}, "advice(0, steps_left=1)", "needs a horizon"),
    ],
)
def test_refusals(rules, question, words):
    table = "from,action,to,probability,reward\n0,go,1,1,5\n0,stay,0,1,1\n1,back,0,1,0\n"
    with refused(words):
        noted(table, **rules).ask(question)
