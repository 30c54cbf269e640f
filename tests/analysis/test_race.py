import pickle
from functools import cache

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.notation.numbers import decimal
from tests.strategies import absorbing_matrices
from tests.support import DRUNKARD, R, refused

LENGTH = "mean", "variance", "shortest", "longest", "median", "mode"


def product_game(matrix, starts):
    """All the players in one chain. A state is whose turn it is, then everyone's place."""
    goal = len(matrix) - 1

    def dice(state):
        return eb.Distribution(dict(enumerate(matrix[state[1 + state[0]]])))

    def move(state, place):
        seat, *places = state
        places[seat] = place
        following = (seat + 1) % len(starts)
        return f"seat {seat + 1}" if place == goal else eb.Move((following, *places), following > 0)

    return eb.analyze(eb.Game((0, *starts), dice, move, lambda state: isinstance(state, str)))


@st.composite
def races(draw):
    matrix = draw(absorbing_matrices(3))
    return matrix, draw(st.lists(st.integers(0, len(matrix) - 2), min_size=1, max_size=3))


@given(races())
def test_a_race_agrees_with_the_product_chain(drawn):
    matrix, starts = drawn
    race = eb.analyze(matrix, finished=[len(matrix) - 1]).race(starts)
    plain = product_game(matrix, starts)
    assert dict(race.wins) == {seat: plain.outcomes.get(f"seat {seat}", 0) for seat in race.wins}
    for ours, theirs in (race.rounds, plain.length), (race.moves, plain.by_roll.length):
        assert [getattr(ours, x) for x in LENGTH] == [getattr(theirs, x) for x in LENGTH]
        assert [ours.exactly(n) for n in range(7)] == [theirs.exactly(n) for n in range(7)]
        assert sympy.cancel(ours.generating_function - theirs.generating_function) == 0


@settings(max_examples=30)
@given(races())
def test_every_enclosure_holds_the_exact_value(drawn):
    matrix, starts = drawn
    exact, loose = (
        eb.analyze(matrix, finished=[len(matrix) - 1], limits={"race": digits})
        for digits in (10**6, 1)
    )
    for question in "wins[1]", "rounds.mean", "moves.variance", "moves.moment(3)":
        value, bounds = (each.ask(f"race({starts}).{question}") for each in (exact, loose))
        if isinstance(bounds, eb.Enclosure):
            assert bounds.lower <= value <= bounds.upper < bounds.lower + R(1, 10**20)
            assert R(*map(int, (bounds._source(4)[0].p, bounds._source(4)[0].q))) <= value
            assert value <= R(*map(int, (bounds._source(4)[1].p, bounds._source(4)[1].q)))
        else:
            assert bounds == value


def test_two_players_at_chutes_and_ladders():
    first = eb.analyze("chutes-and-ladders", jumps={47: 26, 48: 48}).race(2).wins[1]
    assert len(str(first).partition("/")[2]) == 4335
    assert decimal(first, 20).startswith("0.5079115938699343")


def test_a_player_who_starts_at_the_end_wins_at_once():
    race = eb.analyze("hi-ho-cherry-o").race([0, 10, 10])
    assert (list(race.wins.values()), race.moves.mean, race.rounds.longest) == ([0, 1, 0], 0, 0)


def test_a_player_who_ends_elsewhere_is_out():
    # From 3, a win takes 1 step with chance 1/2; in all, the chance is 3/4.
    wins = eb.analyze(DRUNKARD, start=3, goal=[4]).race(2).wins
    assert wins[1] + wins[2] == 1 - R(1, 4) ** 2
    with refused("goal"):
        eb.analyze(DRUNKARD, start=3).race(2)


def test_a_race_in_a_symbol():
    p = sympy.Symbol("p")
    assert eb.analyze("[1-p p; 0 1]").race(2).wins[1] == 1 / (2 - p)


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("race(0)", "1 or more"),
        ("race(10^6)", "players"),
        ("race([0, 11])", "no square 11"),
        ("race(2).wins[0]", "no seat 0"),
        ("given().race(2)", "given"),
    ],
)
def test_a_bad_race(question, word):
    with refused(word):
        eb.analyze("hi-ho-cherry-o").ask(question)


@cache
def two_thirds():
    return eb.analyze("[1/2 1/2; 0 1]", limits={"race": 1}).race(2).wins[1]


def test_an_enclosure_prints_only_certain_digits_and_narrows():
    assert str(two_thirds()) == "0." + "6" * 30 + "…"
    assert str(two_thirds().narrow(100)).startswith("0." + "6" * 100)
    assert decimal(two_thirds(), 50) == "0." + "6" * 49 + "7"
    assert pickle.loads(pickle.dumps(two_thirds())).lower == two_thirds().lower


def test_arithmetic_on_an_enclosure_never_gives_a_float():
    x = two_thirds()
    for bounds, value in [
        (R(1) - x, R(1, 3)),
        (R(2) / x + x * x, R(31, 9)),
        ((x - 1) ** 2, R(1, 9)),
        (abs(-x) ** -2, R(9, 4)),
        ((6 * x) ** R(1, 2), 2),
    ]:
        assert isinstance(bounds, eb.Enclosure)
        assert value in bounds
        assert bounds.upper - bounds.lower < R(1, 10**25)
    assert R(1, 2) < x < R(2, 3) + R(1, 10**60)
    with refused("too close"):
        _ = x < R(2, 3)
    with refused("zero"):
        _ = (1 / (x - x)).lower


def test_a_small_enclosure_converts_with_all_its_digits():
    game = eb.Track(squares=25, dice=[0, 1])
    exact, loose = (
        eb.analyze(game, limits={"race": digits}).race([0, 24]).wins[1] ** 3
        for digits in (10**6, 1)
    )
    assert exact < R(1, 10**30)
    assert abs(float(loose) / exact - 1) < 1e-15
    assert abs(loose.evalf(20) / exact - 1) < 1e-19


def test_an_enclosure_on_a_round_number():
    six = eb.analyze("[5/6 1/6; 0 1]", limits={"race": 1})
    assert str(six.race(2).moves.mean).startswith("6 ± 1e-")
    verdicts = [eb.check(six, "race(2).moves.mean", x).verdict for x in ("6.0", "5.9", "5")]
    assert verdicts == ["rounded", "wrong", "wrong"]
    assert eb.check(six, "race([0, 1]).wins[1]", "0").verdict == "exact"
    with refused("may be 0"):
        (six.race(2).moves.mean - 6).narrow(5)


def test_an_enclosure_on_the_command_line(command):
    arguments = "ask", "[1/2 1/2; 0 1]", "1 - race(2).wins[1]", "--limit", "race=1", "--digits", 40
    assert command(*arguments).out == "≈ 0." + "3" * 40 + "\n"
    assert '"exact": null' in command(*arguments, "--json").out
    assert '"lower"' in command(*arguments, "--json").out
