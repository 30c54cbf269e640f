"""Rewards on a matrix's states, which count time 0, and names that could mean two things."""

import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactboard as eb
from tests.strategies import absorbing_matrices, matrices
from tests.support import R, refused

CHAIN = "[.6 .3 .1; 0 .5 .5; 0 0 1]"
# State 0 is visited 5/2 times, and state 1 twice in the 3/4 of play that gets there.
VISITS = R(5, 2), R(3, 2)


def textbook(rows, rewards, factor):
    """Solve v = r + factor·Pv, where an absorbing state earns once."""
    moving = sympy.Matrix([[0] * len(row) if row[i] == 1 else row for i, row in enumerate(rows)])
    return (sympy.eye(len(rows)) - factor * moving).solve(sympy.Matrix(rewards))


def test_time_0_counts_and_a_finished_state_earns_once():
    chain = eb.analyze(CHAIN, start=0)
    assert chain.total({0: 1, 1: 1}) == sum(VISITS) == chain.length.mean
    assert chain.total({2: 7}) == chain.starting_at(2).total({2: 7}) == 7
    assert dict(chain.by_start("total({1: 1, 2: 7})")) == {0: VISITS[1] + 7, 1: 9, 2: 7}
    assert chain.rate({2: 7}) == 0
    assert chain.accumulated({0: 1, 1: 1}).exactly(2) == chain.length.exactly(2)
    assert eb.analyze(CHAIN, earn_on="arrival").total({0: 1, 1: 1}) == 3


def test_a_jump_chain_counts_its_start():
    assert eb.analyze([[0, 2], [0, 0]], time="continuous").jump_chain.total({0: 5, 1: 1}) == 6


@given(matrices(4), st.lists(st.integers(-3, 3), min_size=4, max_size=4), st.booleans())
def test_discounted_sums_solve_the_textbook_s_equations(rows, rewards, in_decimals):
    size = len(rows)
    chain = eb.analyze(rows).starting_at(dict.fromkeys(range(size), Fraction(1, size)))
    chain = chain.approximate(12) if in_decimals else chain
    expected = sum(textbook(rows, rewards[:size], R(2, 3))) / size
    found = chain.discounted(dict(enumerate(rewards[:size])), "2/3")
    assert float(found) == pytest.approx(float(expected)) if in_decimals else found == expected


@given(absorbing_matrices(3), st.lists(st.integers(0, 3), min_size=4, max_size=4))
def test_totals_given_an_end_from_any_start(rows, rewards):
    size = len(rows)
    chain = eb.analyze(rows).starting_at(dict.fromkeys(range(size), Fraction(1, size))).given()
    what = dict(enumerate(rewards[:size]))
    expected = sum(x * (chain.visits[i] + chain.outcomes[i]) for i, x in what.items())
    points, z = chain.accumulated(what), sympy.Symbol("z")
    assert chain.total(what) == points.mean == expected
    series = points.generating_function
    assert series.diff(z).subs(z, 1) == expected
    assert series.diff(z, 2).subs(z, 1) + expected == points.moment(2)


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        ("total({0: 1, 2: 7})", ["r₀ = 1", "v₂ = 7", "19/2"]),
        # v₁ = 8/3, and v₀ = 1 + (3/10)v₀ + (3/20)v₁ + 8/20.
        ("discounted({0: 1, 2: 8}, 1/2)", ["v₂ = 8", "v₁ = 8/3", "18/7"]),
    ],
)
def test_the_working_has_the_textbook_s_equations(question, lines):
    working = str(eb.derive(CHAIN, question))
    assert [line for line in lines if line not in working] == []


def test_best_play_discounts_a_state_by_its_own_time():
    table = "from,action,to,probability\na,stop,end,1\na,stay,a,1\n"
    game = eb.analyze(table, maximize="discounted({'a': 1, 'end': 3}, 1/2)")
    assert dict(game.advice("a")) == {"stop": R(5, 2), "stay": R(9, 4)}
    assert game.discounted({"a": 1, "end": 3}, "1/2") == R(5, 2)


def test_a_pickle_keeps_the_rule_that_it_was_made_under():
    chain = eb.analyze(CHAIN)
    assert pickle.loads(pickle.dumps(chain)).total({0: 1, 1: 1}) == 4
    restore, (*parts, _) = chain.__reduce__()
    unnumbered = restore(*pickle.loads(pickle.dumps(parts)))
    assert unnumbered.total({0: 1, 1: 1}) == 3


def test_a_name_that_is_an_event_and_a_state():
    def move(_, roll):
        return eb.Move("win" if roll == 2 else "play", events={"win": 5})

    game = eb.analyze(eb.Game("play", "d2", move, lambda state: state == "win"))
    for what in "win", {"win": 1}:
        for question in game.total, game.rate, game.accumulated:
            with refused("ambiguous", "'event:win'", "{'square:win': 1}"):
                question(what)
    assert (game.total("event:win"), game.ask("total({'event:win': 2, 'state:win': 1})")) == (
        10,
        21,
    )
    assert game.total({"square:win": 1}) == 1
    assert "win" in str(eb.report(game))
    (seen,) = (x for x in eb.simulate(game, 50, seed=1) if x.question == 'total("event:win")')
    assert seen.exact == 10
    with refused("no event 'play'", "{'play': 1}"):
        game.total("play")


@pytest.mark.parametrize(("amount", "mend"), [("1/2", "Scale"), ("p", "symbols values")])
def test_an_amount_that_can_t_be_counted_gets_its_own_advice(amount, mend):
    with refused(mend):
        eb.analyze(CHAIN).accumulated({0: amount}).at_most(1)
