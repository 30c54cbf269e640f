import pickle

import pytest

import exactboard as eb
from tests.support import DRUNKARD, PIG, R, refused


def test_a_start_that_play_never_reaches():
    # A token placed on the foot of the ladder from 80 stays there until it rolls.
    game = eb.analyze("chutes-and-ladders")
    assert game.reaches(80) == 0
    assert game.starting_at(80).after(1)[81] == R(1, 6)
    assert eb.analyze(PIG).starting_at(1).after(1)[3] == R(1, 6)


def test_given_combines_with_a_start_in_either_order():
    # Given that a fair walk from k ends at N, it takes (N² − k²)/3 steps.
    walk = eb.analyze(DRUNKARD)
    assert walk.starting_at(1).given(4).length.mean == 5
    assert walk.given(4).starting_at(1).length.mean == 5
    assert walk.given(4).starting_at({1: "1/2", 3: "1/2"}).length.mean == R(1, 4) * 5 + R(7, 4)


def test_given_combines_with_by_roll_in_either_order():
    game = eb.analyze("chutes-and-ladders", dice="2d6", roll_again=[7])
    assert game.given().by_roll.length.exactly(6) == game.by_roll.length.exactly(6) / game.ends
    assert game.by_roll.given().length.exactly(6) == game.by_roll.length.exactly(6) / game.ends


def test_given_leaves_other_squares_as_keys_and_weighs_sequences():
    won = eb.analyze(DRUNKARD, start=1).given(4)
    assert (won.outcomes[0], won.outcomes[4], won.ends) == (0, 1, 1)
    assert (won.sequence(2, 3, 4).probability, won.sequence(0).probability) == (R(1, 2), 0)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("starting_at(9).ends", ["starting_at", "no state 9"]),
        ("starting_at({1: 1/2}).ends", ["starting_at", "1/2"]),
        ("given(2).ends", ["doesn't end on 2", "0, 4"]),
        ("starting_at(0).given(4).ends", ["never ends on 4"]),
        ("length.mean", ["start"]),
    ],
)
def test_bad_views(question, words):
    with refused(*words):
        eb.analyze(DRUNKARD).ask(question)


def test_an_analysis_never_changes():
    game = eb.analyze(DRUNKARD, start=1)
    game.matrix[1, 0] = 7
    game.states.clear()
    assert (game.matrix[1, 0], game.states) == (R(1, 2), [0, 1, 2, 3, 4])
    with pytest.raises(AttributeError):
        game.length = None


@pytest.mark.parametrize("model", ["hi-ho-cherry-o", "monopoly", PIG, "[1-p p; 0 1]"])
def test_models_and_answers_pickle(model):
    game = eb.analyze(model).by_roll
    for question in "after(2)", "long_run", "length.mean", "matrix":
        answer = game.ask(question)
        assert pickle.loads(pickle.dumps(answer)) == answer
        assert pickle.loads(pickle.dumps(game)).ask(question) == answer
    assert pickle.loads(pickle.dumps(game.length)).at_most(3) == game.length.at_most(3)
