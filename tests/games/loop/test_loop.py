import pytest

import exactboard as eb
from tests.support import R, refused


def test_three_doubles_go_to_jail_unmoved():
    played = eb.analyze("monopoly").sequence((2, 2), (2, 2), (3, 3))
    assert (played.path, played.turns, played.probability) == ([0, 4, 8, 10], 1, R(1, 36**3))


def test_only_the_move_imprisons():
    board = {"kind": "loop", "squares": ["Go", "Jail", "A", "B"], "dice": [2, 3], "jail": "Jail"}
    first = eb.analyze(board, jumps={"A": "go to jail", "B": "Jail"}).after(1)
    assert (first["Jail"], first["in jail"]) == (1, R(1, 2))


def test_a_prisoner_moves_by_the_last_try():
    game = eb.analyze("monopoly", jail_tries=2).starting_at(27)
    assert game.sequence(3, 5, 5).path == [27, 10, 10, 15]


def test_cards_that_lead_to_one_another_are_summed_exactly():
    # From 1 the token rests there with chance 1/2 + 1/8 + 1/32 + ... = 2/3.
    decks = {
        "a": {"squares": [1], "size": 2, "moves": ["forward 1"]},
        "b": {"squares": [2], "size": 2, "moves": ["back 1"]},
    }
    assert eb.analyze(eb.Loop(squares=4, dice=[1], decks=decks)).after(1)[1] == R(2, 3)


def test_a_name_that_several_squares_bear_stands_for_them_all():
    game = eb.analyze(eb.Loop(squares=["Go", "Chance", "A", "Chance"], dice="d4"))
    assert game.long_run["Chance"] == R(1, 2)
    with refused("'Chance'", "2 squares"):
        game.starting_at("Chance")


def test_a_square_named_like_the_move_is_a_square():
    board = eb.Loop(squares=["Go", "Jail", "Go To Jail"], dice=[1], jail=1, jumps={1: "Go To Jail"})
    assert eb.analyze(board).after(1)[2] == 1


CIRCLE = {"a": {"squares": [0, 4], "size": 1, "moves": ["forward 4"]}}


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"squares": []}, ["squares", "empty"]),
        ({"squares": ["Go", "0"]}, ["'0'", "number"]),
        ({"jail": 8}, ["jail", "0 to 7"]),
        ({"jumps": {3: "go to jail"}}, ["jumps", "no jail"]),
        ({"jumps": {3: "goto jail"}, "jail": 1}, ["Did you mean 'go to jail'"]),
        ({"jumps": {3: "next station"}}, ["no group 'station'"]),
        ({"jumps": {3: 1.5}}, ["1.5"]),
        ({"doubles_limit": 3}, ["doubles_limit", "no jail"]),
        ({"jail": 1, "jail_tries": 3, "jail_ends_turn": False}, ["jail_tries = 0"]),
        (
            {"decks": {"a": {"squares": [1], "size": 1, "moves": [0, 2]}}},
            ["decks: a: size", "2 or"],
        ),
        ({"decks": {"a": {"squares": [1], "moves": [0]}}}, ["'size'"]),
        ({"decks": {"a": {"squares": [1], "sise": 2}}}, ["Did you mean 'size'"]),
        ({"decks": {"a": {"squares": [1], "size": 2}}, "jumps": {1: 2}}, ["Square 1", "a jump"]),
        ({"decks": CIRCLE}, ["0, 4", "one another"]),
        ({"groups": {"red": [9]}}, ["groups: red", "9"]),
        ({"squares": ["Go", "A"], "groups": {"A": [0]}}, ["Rename"]),
    ],
)
def test_bad_rules(rules, words):
    with refused(*words):
        eb.Loop(**{"squares": 8, **rules})
