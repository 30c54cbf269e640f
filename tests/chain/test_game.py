import random

import pytest
import sympy

import exactboard as eb
from tests.support import PIG, R, refused


def test_pig_agrees_with_a_plain_recursion():
    def survives(pot):
        return 1 if pot >= 20 else sum(survives(pot + roll) for roll in range(2, 7)) / R(6)

    pig = eb.analyze(PIG)
    assert pig.outcomes["bust"] == 1 - survives(0)
    assert list(pig.outcomes) == [20, 21, 22, 23, 24, 25, "bust"]
    assert pig.length.longest == 10


def test_craps_with_dice_by_notation():
    def move(point, roll):
        if point == "come out":
            return "win" if roll in (7, 11) else "lose" if roll in (2, 3, 12) else roll
        return "win" if roll == point else "lose" if roll == 7 else point

    craps = eb.analyze(eb.Game("come out", "2d6", move, lambda state: state in ("win", "lose")))
    assert (craps.outcomes["win"], craps.length.mean) == (R(244, 495), R(557, 165))


def test_moves_may_earn_rolls_hold_events_and_be_left_to_chance():
    def move(state, roll):
        if roll == 1:
            return eb.Move(state, again=True, events="retry")
        return eb.Distribution({eb.Move("done", again=True): "1/4", state: "3/4"})

    game = eb.analyze(eb.Game("on", "d2", move, lambda state: state == "done"))
    assert (game.length.mean, game.by_roll.length.mean, game.total("retry")) == (4, 8, 4)


def test_dice_may_depend_on_the_state():
    game = eb.analyze(eb.Game(3, lambda n: f"d{n}", lambda _, roll: roll, lambda n: n == 1))
    assert game.length.mean == R(5, 2)
    with refused("differ"):
        _ = game.dice


def test_square_labels_the_answers():
    def move(state, roll):
        return (state[0] + roll) % 2, roll

    game = eb.analyze(eb.Game((0, 0), [0, 1, 1], move, square=lambda state: "ab"[state[0]]))
    assert dict(game.after(1)) == {"a": R(1, 3), "b": R(2, 3)}
    assert game.starting_at((1, 0)).after(1)["a"] == R(2, 3)
    with refused("'b'", "2 states"):
        game.starting_at("b")


def test_a_start_may_be_left_to_chance():
    game = eb.Game(eb.Distribution({0: "1/2", 2: "1/2"}), [1], int.__add__, lambda n: n == 3)
    assert eb.analyze(game).length.mean == 2


def test_the_graph_has_an_edge_for_each_roll():
    graph = eb.analyze(eb.Track(squares=3, dice="d2", jumps={1: 2}, roll_again=[2])).graph
    assert list(graph[0][2].values()) == [
        {"roll": 1, "probability": R(1, 2), "events": ("ladder", "jump 1"), "ends_turn": True},
        {"roll": 2, "probability": R(1, 2), "events": (), "ends_turn": False},
    ]
    assert isinstance(graph[0][2][0]["probability"], sympy.Rational)


@pytest.mark.parametrize(
    ("move", "words"),
    [
        (lambda state, roll: 1 // (roll - 3), ["move(0, 3)", "ZeroDivisionError"]),
        (lambda state: state, ["move(0, 1)", "TypeError"]),
        (lambda state, roll: None, ["move(0, 1)", "None"]),
        (lambda state, roll: [state], ["move(0, 1)", "hashable"]),
        (lambda state, roll: eb.Distribution({1: "1/2"}), ["move(0, 1)", "1/2"]),
        (lambda state, roll: eb.Move(eb.Distribution({1: 1})), ["move(0, 1)", "of Moves"]),
        (lambda state, roll: eb.Move(1, events=[[1]]), ["move(0, 1)", "events"]),
        (lambda state, roll: state + roll, ["new states", "500"]),
        (lambda state, roll: (state + 1) << 100_000, ["new states"]),
    ],
)
def test_a_faulty_move(move, words):
    with refused(*words):
        _ = eb.analyze(eb.Game(0, "d6", move), limits={"states": 500}).ends


def test_a_move_that_rolls_its_own_dice_is_refused():
    source = random.Random(1)
    game = eb.Game(0, "d6", lambda state, roll: min(state + source.randint(0, roll), 9))
    with refused("different results", "Distribution"):
        eb.analyze(game).after(1)


def test_a_list_stands_for_a_tuple_as_a_start():
    game = eb.Game((0, 0), [1], lambda state, _: (state[0] + 1, 0), lambda state: state[0] == 3)
    assert eb.analyze(game, start=[2, 0]).length.mean == 1
