"""What must hold, exactly, on every board and chain."""

from fractions import Fraction

import networkx as nx
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import exactboard as eb
from tests import reference
from tests.strategies import absorbing_matrices, loops, matrices, tracks
from tests.support import R, fraction

# A drawn turn may be endless, which is due a note.
pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

boards = tracks().map(lambda x: eb.Track(**x)) | loops().map(lambda x: eb.Loop(**x))


def viewed(model, by_roll):
    return eb.analyze(model).by_roll if by_roll else eb.analyze(model)


@given(boards, st.booleans())
def test_rows_sum_to_one(board, by_roll):
    game = viewed(board, by_roll)
    assert game.matrix * sympy.ones(len(game.states), 1) == sympy.ones(len(game.states), 1)
    assert min(game.matrix) >= 0


@given(tracks())
def test_absorbing_just_when_every_reachable_square_can_finish(rules):
    graph, waiting = nx.DiGraph(), [(rules["start"], 0, 0)]
    for state in waiting:
        for _, later, *_ in (
            reference.roll_track(rules, state) if state[0] < rules["squares"] else []
        ):
            graph.add_edge(state, later)
            waiting += [later] * (later not in waiting)
    goal = rules["squares"], 0, 0
    can_finish = goal in graph and len(nx.ancestors(graph, goal)) == len(graph) - 1
    game = eb.analyze(eb.Track(**rules))
    assert game.is_absorbing == can_finish == (game.ends == 1) == (game.traps == [])
    assert game.length.mean.is_finite == can_finish


@given(tracks(bounded_turns=True), st.booleans(), st.integers(0, 4))
def test_a_short_race_agrees_with_every_roll_sequence(rules, by_roll, steps):
    game, expected = viewed(eb.Track(**rules), by_roll), reference.after(rules, steps, by_roll)
    assert {x: fraction(p) for x, p in game.after(steps).items() if p} == expected
    assert fraction(game.length.at_most(steps)) == expected[rules["squares"]]


@given(loops(), st.booleans(), st.integers(1, 3))
def test_a_loop_s_first_steps_agree_with_every_roll_sequence(rules, by_roll, steps):
    table = viewed(eb.Loop(**rules), by_roll).after(steps)
    assert {x: fraction(p) for x, p in table.items() if p} == reference.after(rules, steps, by_roll)


@given(tracks())
def test_totals_agree_with_the_plain_rules(rules):
    game = eb.analyze(eb.Track(**rules))
    assume(game.is_absorbing)
    turns = reference.expected_total(rules, lambda over, rolled, events: over)
    rolls = reference.expected_total(rules, lambda over, rolled, events: rolled)
    chutes = reference.expected_total(rules, lambda over, rolled, events: events.count("chute"))
    assert (game.length.mean, game.by_roll.length.mean) == (turns, rolls)
    assert (game.total("chute"), game.rolls_per_turn) == (chutes, rolls / turns)


@given(tracks(), st.booleans())
def test_the_generating_function_holds_the_distribution_and_the_moments(rules, by_roll):
    game, z = viewed(eb.Track(**rules), by_roll), sympy.Symbol("z")
    length = game.length
    top, bottom = (
        sympy.Poly(x, z) for x in sympy.fraction(sympy.together(length.generating_function))
    )
    series = sympy.Poly([length.exactly(n) for n in range(8)][::-1], z, domain="QQ")
    assert (series * bottom - top).rem(sympy.Poly(z**8)).is_zero
    assert top(1) / bottom(1) == game.ends
    if game.ends == 1:
        slope = top.diff() * bottom - top * bottom.diff()
        curve = slope.diff() * bottom - 2 * slope * bottom.diff()
        first, second = slope(1) / bottom(1) ** 2, curve(1) / bottom(1) ** 3
        assert (length.mean, length.variance) == (first, second + first - first**2)


@given(absorbing_matrices(), st.sampled_from([R(1, 10), R(1, 3), R(1, 2), R(3, 4)]))
def test_quantiles_and_the_mode_agree_with_a_plain_list(matrix, level):
    last = len(matrix) - 1
    length = eb.analyze(matrix, start=0, finished=[last]).length
    chances = reference.length_chances(matrix, 0, [last], 60)
    reached = [n for n in range(60) if sum(chances[: n + 1]) >= fraction(level)]
    assert length.quantile(level) == reached[0] if reached else length.quantile(level) >= 60
    if any(chances):
        assert length.mode == chances.index(max(chances))
        assert length.shortest == next(n for n, chance in enumerate(chances) if chance)


@given(absorbing_matrices())
def test_given_divides_by_the_chance_of_its_condition(matrix):
    last = len(matrix) - 1
    chain = eb.analyze(matrix, start=0, finished=[last])
    assume(chain.ends > 0)
    for n, chance in enumerate(reference.length_chances(matrix, 0, [last], 5)):
        assert chain.given().length.exactly(n) == R(chance) / chain.ends
    # The conditioned matrix is a second way to the same length.
    given = chain.given()
    plain = eb.analyze(given.matrix, start=0).length
    for name in "mean", "variance", "median", "mode", "longest", "generating_function":
        assert getattr(given.length, name) == getattr(plain, name)


@given(matrices(), st.randoms())
def test_renaming_and_reordering_states_changes_nothing(matrix, random):
    order = random.sample(range(len(matrix)), len(matrix))
    shuffled = [[matrix[i][j] for j in order] for i in order]
    first = eb.analyze(matrix, start=0)
    second = eb.analyze(shuffled, states=[f"s{i}" for i in order], start="s0")
    for question in "length.mean", "length.variance", "length.median", "ends", "return_time.mean":
        assert first.ask(question) == second.ask(question)
    for question in "long_run", "visits", "after(3)":
        assert {f"s{i}": x for i, x in first.ask(question).items()} == dict(second.ask(question))


@given(tracks(), st.sampled_from([Fraction(1, 3), Fraction(9, 10)]))
def test_a_symbolic_answer_at_a_value_is_the_numeric_answer(rules, value):
    rules |= {"dice": {1: "p", 2: "(1-p)/3", 3: "2(1-p)/3"}, "enter": None, "roll_again": [3]}
    symbolic, numeric = eb.analyze(rules), eb.analyze(rules, values={"p": value})
    for question in "ends", "length.mean", "length.exactly(2)", "visits[1]", "long_run[1]":
        assert symbolic.ask(question).subs("p", R(value)) == numeric.ask(question)
