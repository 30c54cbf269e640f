"""Continuous time against hand derivations, sympy's linear algebra and mpmath's exponential."""

from collections.abc import Mapping

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import exp

import exactboard as eb
from exactboard.questions.continuous.analysis import ContinuousAnalysis
from exactboard.questions.text.interpreter import question_names
from tests.support import R, cases, noted, refused

a, b, s, t = sympy.symbols("a b s t")
FLIP = [[-a, a], [b, -b]]
THREE = [[-3, 1, 2], [2, -5, 3], [1, 3, -4]]
FORK = [[-3, 1, 2, 0], [1, -4, 0, 3], [0, 0, 0, 0], [0, 0, 0, 0]]


@st.composite
def generators(draw, most=4):
    size = draw(st.integers(2, most))
    rates = st.sampled_from([0, 0, 1, 1, 2, 7, R(1, 3)])
    q = sympy.Matrix(size, size, lambda i, j: 0 if i == j else draw(rates) + int((i, j) == (0, 1)))
    return q - sympy.diag(*q * sympy.ones(size, 1))


def expm(q, time):
    with mpmath.workdps(60):
        return sympy.Matrix(mpmath.expm(mpmath.matrix((q * time).evalf(60).tolist())).tolist())


def stopped(q, state):
    return sympy.Matrix(*q.shape, lambda i, j: 0 if i == state else q[i, j])


def agrees(answer, expected, digits=25):
    if answer == 0:
        return abs(expected) < 1e-50
    return abs(answer.evalf(digits + 5) / expected.evalf(50) - 1) < sympy.Float(10) ** -digits


@pytest.mark.parametrize(
    "case", [x for x in cases("coursework.json") if "generator" in x["exercise"]]
)
def test_coursework(case):
    with pytest.warns(eb.ExactboardWarning, match="generator"):
        (answer,) = map(eb.analyze(case["matrix"], **case["rules"]).ask, case["ask"])
    found = list(answer.values()) if isinstance(answer, Mapping) else answer
    assert found == sympy.sympify(case["answer"])


@settings(max_examples=12)
@given(generators(), st.sampled_from([R(1, 7), 1, 20]))
def test_the_distribution_at_a_time_is_a_row_of_the_exponential(q, time):
    chain, expected = noted(q), expm(q, time)
    assert chain.matrix == q
    for state in chain.states:
        assert agrees(chain.after(time)[state], expected[0, state])
        assert agrees(chain.approximate().after(time)[state], expected[0, state])
    assert agrees(chain.after(t)[1].subs(t, time), expected[0, 1])


@settings(max_examples=8)
@given(generators())
def test_a_hitting_time_is_phase_type(q):
    last = q.rows - 1
    time, inner = noted(q).time_to(last), stopped(q, last)
    assert agrees(time.at_most(2), expm(inner, 2)[0, last])
    assert agrees(time.at_least(2), 1 - expm(inner, 2)[0, last])
    assert agrees(time.density(2), (expm(inner, 2) * inner)[0, last])
    if (rest := -q[:last, :last]).det():
        for k in 1, 2, 3:
            assert time.moment(k) == sympy.factorial(k) * sum((rest**-k)[0, :])
    if time.at_most(sympy.oo) > R(1, 3):
        third = time.quantile("1/3")
        assert expm(inner, third.lower)[0, last] < R(1, 3) < expm(inner, third.upper)[0, last]
        assert third.upper - third.lower < third.lower / 10**15
    else:
        assert time.quantile("1/3") == sympy.oo


@settings(max_examples=12)
@given(generators())
def test_the_long_run_is_the_limit(q):
    chain, late = noted(q), expm(q, 10**6)
    assert all(agrees(x, late[0, state]) for state, x in chain.long_run.items())
    if chain.is_irreducible:
        pi = sympy.Matrix([list(chain.stationary.values())])
        assert (pi * q).is_zero_matrix
        assert chain.return_time.mean == 1 / (pi[0] * -q[0, 0])
        assert chain.reversed.matrix == sympy.diag(*pi).inv() * q.T * sympy.diag(*pi)
        assert chain.ergodic_fundamental == (sympy.ones(q.rows, 1) * pi - q).inv()
        times = -q[1:, 1:].inv() * sympy.ones(q.rows - 1, 1)
        assert chain.mean_passage_times[1:, 0] == times
        assert list(chain.by_start("time_to(0).mean").values()) == [0, *times]
        assert chain.kemeny == (chain.mean_passage_times * pi.T)[0]
        assert sum(chain.visits_per_return.values()) == chain.return_time.mean


@pytest.mark.parametrize(("mend", "time"), [(3, R(1, 100)), (3, R(1, 5)), (10**7, 5)])
@pytest.mark.parametrize("digits", [None, 5])
def test_a_large_chain_gives_enclosures(mend, time, digits):
    # The number of 23 independent machines that are down is binomial. The last chain is stiff.
    rates = {k: {k + 1: 2 * (23 - k), k - 1: mend * k} for k in range(24)}
    rates = {k: {j: x for j, x in row.items() if x} for k, row in rates.items()}
    machines = eb.analyze(rates, time="continuous")
    table = (machines.approximate(digits) if digits else machines).after(time)
    down = R(2, 2 + mend) * (1 - exp(-(2 + mend) * time).evalf(400))
    for k in 0, 7, 23:
        assert isinstance(table[k], eb.Enclosure)
        assert (
            table[k].lower
            < sympy.binomial(23, k) * down**k * (1 - down) ** (23 - k)
            < table[k].upper
        )
    assert table.at_most(23) == 1


@pytest.mark.parametrize("digits", [5, 20])
def test_a_quantile_of_a_long_chain(digits):
    rates = {**{k: {k + 1: 1} for k in range(60)}, 60: {60: 1}}
    time = eb.analyze(rates, time="continuous").approximate(digits).length.quantile(0.9)
    with mpmath.workdps(40):
        below, above = (
            mpmath.gammainc(60, 0, x, regularized=True) for x in (time.lower, time.upper)
        )
        assert below < mpmath.mpf(9) / 10 < above
    assert time.upper - time.lower < time.lower / 10**digits


def test_too_long_a_time_is_refused():
    rates = {i: {(i + 1) % 700: 1} for i in range(700)}
    with refused("steps"):
        float(eb.analyze(rates, time="continuous").after(10**9)[0])


def test_repeated_and_complex_eigenvalues():
    erlang = eb.analyze({0: {1: a}, 1: {2: a}, 2: {3: a}, 3: {3: 1}}, time="continuous").length
    assert erlang.density(t) == a**3 * t**2 * exp(-a * t) / 2
    assert (erlang.mean, erlang.variance) == (3 / a, 3 / a**2)
    ring = noted("[-1 1 0; 0 -1 1; 1 0 -1]")
    assert ring.after(t)[0] == R(1, 3) + 2 * exp(-3 * t / 2) * sympy.cos(sympy.sqrt(3) * t / 2) / 3


def test_symbols():
    flip = noted(FLIP)
    assert dict(flip.stationary) == {0: b / (a + b), 1: a / (a + b)}
    assert flip.return_time.mean == (a + b) / (a * b)
    assert flip.eigenvalues == {0: 1, -a - b: 1}
    assert flip.ask("rate({0: a})") == a * b / (a + b)
    assert flip.approximate().stationary[0] == b / (a + b)
    assert noted(FLIP, values={"a": 1, "b": 3}).after(2)[0] == R(3, 4) + exp(-8) / 4
    assert flip.starting_at("stationary").after(t)[0] == b / (a + b)
    assert flip.starting_at("stationary").jump_chain.after(1)[0] == a / (a + b)
    with refused("value of a"):
        _ = flip.time_to(1).median


def test_a_fork_with_and_without_a_condition():
    fork, visits = noted(FORK), (-sympy.Matrix(FORK)[:2, :2]).inv()
    assert fork.fundamental == visits
    assert fork.ask("fundamental[1, 0]") == visits[1, 0]
    assert list(fork.visits.values()) == [*visits[0, :], 0, 0]
    assert visits[1, 0] in fork.approximate().fundamental[1, 0]
    assert dict(fork.outcomes) == {2: R(8, 11), 3: R(3, 11)}
    assert fork.total({0: 11, 1: 22}) == 6
    assert fork.by_start("total({0: 11})")[1] == 1
    # E[Tᵏ; it ends in 3] = k! N^(k+1) r, where r has the rates into 3.
    moments = [sympy.factorial(k) * (visits ** (k + 1))[0, 1] * 11 for k in (1, 2)]
    won = fork.given(3)
    assert [won.length.mean, won.length.moment(2)] == moments
    assert won.accumulated({0: 1, 1: 1}).moment(2) == moments[1]
    assert agrees(won.length.at_most(1), expm(sympy.Matrix(FORK), 1)[0, 3] * R(11, 3))


def test_the_edges_of_a_duration():
    half = noted([[-1, 1], [0, 0]], start={0: "1/2", 1: "1/2"}).length
    assert (half.at_most(-1), half.at_most(0), half.at_most(sympy.oo)) == (0, R(1, 2), 1)
    assert (half.at_least(0), half.at_least(1), half.density(0)) == (1, exp(-1) / 2, R(1, 2))
    assert (half.median, half.quantile(1), half.shortest, half.longest) == (
        0,
        sympy.oo,
        0,
        sympy.oo,
    )
    assert noted(FORK, start=2).return_time.mean == sympy.oo
    with refused("0 or more"):
        noted(FORK).after(-1)


def test_joint_probabilities():
    chain, q = noted(THREE), sympy.Matrix(THREE)
    first, second = expm(q, R(1, 2)), expm(q, 2)
    joint = first[0, 0] * second[0, 2] + first[0, 1] * second[1, 2]
    for view in chain, chain.approximate():
        assert agrees(view.ask("P(X[0.5] < 2, X[2.5] = 2)"), joint)
        assert agrees(view.probability({0.5: [0, 1]}, {2.5: 2}), joint / (first * second)[0, 2])
        assert agrees(view.ask("E(X2 | X0 = 1)"), second[1, 1] + 2 * second[1, 2])
    assert noted(FLIP).ask("P(X[s + t] = 0 | X[s] = 0)") == noted(FLIP).after(t)[0]
    with refused("may come first"):
        chain.ask("P(X[t] = 0, X1 = 1)")


def test_distance_and_mixing():
    flip = noted(FLIP, values={"a": 1, "b": 3})
    assert flip.distance(2) == exp(-8) / 4
    assert agrees(flip.mixing_time("1/4"), sympy.log(3) / 4)
    assert (flip.mixing_time("3/4"), flip.mixing_time(0)) == (0, sympy.oo)


@pytest.mark.parametrize(
    "question",
    [
        *("period", "classes[0].period", "is_regular", "by_roll.ends", "rolls_per_turn", "dice"),
        *("sequence(1)", "always(1)", "shortest_wins", "race(2)", "discounted({0: 1}, 1/2)"),
        *("length.exactly(1)", "length.mode", "length.generating_function"),
    ],
)
def test_a_question_about_steps_names_one_that_works(question):
    with refused("continuous time", "Ask for"):
        noted(FORK).ask(question)


def test_every_question_is_answered_anew_or_known_to_need_no_times():
    inherited = set(question_names(noted(FORK))) - set(vars(ContinuousAnalysis))
    on_steps = "ends outcomes reaches traps states transient absorbing classes advice choices"
    structure = "is_absorbing is_irreducible is_reversible notes starting_at given approximate"
    by_the_model = "matrix eigenvalues reversed probability by_start"
    by_holding_times = "fundamental visits total rate accumulated long_run stationary"
    equations = "solve argmax argmin forward_equations backward_equations"
    observed = "counts evidence filtered smoothed likeliest_path likelihood is_lumpable lumped"
    known = on_steps, structure, by_the_model, by_holding_times, equations, observed, "result"
    assert inherited == set(" ".join(known).split())
