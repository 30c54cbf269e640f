"""Infinite chains against large cuts, on both sides of each threshold and on it."""

from fractions import Fraction

import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.questions.infinite.cuts import Cut, is_close

LEVELS = 100
few = settings(max_examples=4)
small = st.integers(1, 4)
starts = st.integers(1, 6)


def mean_of_level(state):
    return state[0] if isinstance(state, tuple) else state


def check_equilibrium(chain, cut, state, home):
    assert chain.recurrence == "positive recurrent"
    assert is_close(chain.stationary[state], cut.average(lambda x: x == state, home))
    assert is_close(chain.stationary.mean, cut.average(mean_of_level, home))
    assert is_close(
        chain.stationary.at_least(3), cut.average(lambda x: mean_of_level(x) >= 3, home)
    )
    assert is_close(chain.starting_at(state).time_to(home).mean, cut.time_to([home])[state])


def check_escape(chain, cut, state, home):
    assert chain.recurrence == "transient"
    assert is_close(chain.starting_at(state).reaches(home), cut.reaches([home])[state])
    assert is_close(chain.starting_at(home).visits[state], cut.visits(state)[home])
    assert chain.starting_at(state).time_to(home).mean is sympy.oo


def check_balance(chain, state, home):
    assert chain.recurrence == "null recurrent"
    assert chain.starting_at(state).reaches(home) == 1
    assert chain.starting_at(state).time_to(home).mean is sympy.oo
    assert chain.starting_at(home).visits[state] is sympy.oo


@few
@given(
    small, small, small, small, st.sampled_from([(1, 0), (1, 1), (0, 1), (1, 2), (2, 2)]), starts
)
def test_births_and_deaths_at_polynomial_rates(a, b, c, d, powers, state):
    up, down = f"{a}*i^{powers[0]} + {c}", f"{b}*i^{powers[1]} + {d}"
    chain = eb.analyze(
        f"i in 0..oo; time = continuous; i -> i + 1: {up}; i -> i - 1: {down} if i > 0"
    )
    far_up, far_down = (
        (k, x + (y if k == 0 else 0)) for k, x, y in zip(powers, (a, b), (c, d), strict=True)
    )
    assume(far_up != far_down)
    check = check_equilibrium if far_up < far_down else check_escape
    check(chain, Cut(chain, range(LEVELS)), state, 0)


@few
@given(st.fractions(-3, 3, max_denominator=2), starts)
def test_a_drift_that_dies_out_is_judged_by_gauss(c, state):
    """With up/down = 1 + c/i + …, the resistances are of the order i^−c, and the masses i^c."""
    chain = eb.analyze(
        f"i in 0..oo; time = continuous; i -> i + 1: i + 4 + {c}; i -> i - 1: i + 4 if i > 0"
    )
    # The rates grow as i, which takes one more power from the masses.
    kind = "transient" if c > 1 else "positive recurrent" if c < 0 else "null recurrent"
    assert chain.recurrence == kind
    if c > 1:
        # Σ Γ(j + 5)/Γ(j + 5 + c) telescopes.
        tail = sympy.prod(Fraction(j + 5) / (j + 4 + c) for j in range(state))
        assert sympy.nsimplify(chain.starting_at(state).reaches(0)) == tail
    if c < 0:
        # Gauss's sum 2F1(4 + c, 1; 5; 1) is 4/−c.
        assert chain.stationary[0] == -c / 4


steps = st.dictionaries(st.sampled_from([-3, -2, -1, 1, 2, 3]), small, min_size=2, max_size=4)


def walk_of(weights, line):
    total = sum(weights.values())
    return "; ".join(line.format(size=size, chance=f"{x}/{total}") for size, x in weights.items())


def drift_of(weights):
    return Fraction(sum(size * x for size, x in weights.items()), sum(weights.values()))


@settings(max_examples=6)
@given(steps, starts)
def test_bounded_steps_with_a_floor(weights, state):
    weights = {-1: 1, 1: 1} | weights
    chain = eb.analyze("i in 0..oo; " + walk_of(weights, "i -> max(i + {size}, 0): {chance}"))
    if not (drift := drift_of(weights)):
        check_balance(chain, state, 0)
    assume(abs(drift) >= Fraction(1, 2))
    check = check_equilibrium if drift < 0 else check_escape
    check(chain, Cut(chain, range(LEVELS)), state, 0)


@few
@given(steps, starts)
def test_bounded_steps_until_ruin(weights, state):
    assume(min(weights) < 0 and abs(drift_of(weights)) >= Fraction(1, 2))
    lines = walk_of(weights, "i -> i + {size}: {chance} if i > 0")
    chain = eb.analyze(f"i in -oo..oo; start = {state}; {lines}")
    cut = Cut(chain, range(-3, LEVELS))
    ending = min(weights) + 1
    chance = cut.reaches([ending])[state]
    assert is_close(chain.outcomes[ending], chance)
    if chance:
        assert is_close(chain.given(ending).length.mean, cut.time_given([ending])[state])


@few
@given(small, small, small, small, st.integers(-2, 2), starts)
def test_a_queue_in_a_changing_environment(slow, fast, on, off, side, level):
    """The server's rate is a multiple of the mean arrival rate."""
    service = Fraction(slow * off + fast * on, on + off) * Fraction(2) ** side
    chain = eb.analyze(
        "i in 0..oo; w in {calm, busy}; time = continuous;"
        f"(i, w) -> (i - 1, w): {service} if i > 0;"
        f"(i, calm) -> (i + 1, calm): {slow}; (i, busy) -> (i + 1, busy): {fast};"
        f"(i, calm) -> (i, busy): {on}; (i, busy) -> (i, calm): {off}"
    )
    state, home = (level, "busy"), (0, "calm")
    if side:
        cut = Cut(chain, [(i, w) for i in range(LEVELS // 2) for w in ("calm", "busy")])
        (check_equilibrium if side > 0 else check_escape)(chain, cut, state, home)
    else:
        check_balance(chain, state, home)


@few
@given(small, small, small, starts)
def test_catastrophes(up, down, lost, state):
    chain = eb.analyze(
        f"i in 0..oo; time = continuous; i -> i + 1: {up}; i -> i - 1: {down} if i > 0;"
        f"i -> 0: {lost}"
    )
    check_equilibrium(chain, Cut(chain, range(LEVELS)), state, 0)


@few
@given(small, small, st.integers(-5, 5))
def test_a_walk_that_is_drawn_to_the_origin(left, right, state):
    chain = eb.analyze(
        f"i in -oo..oo; start = 0; time = continuous; i -> i + 1: 1 + {left}*max(-i, 0);"
        f"i -> i - 1: 1 + {right} if i > 0; i -> i - 1: 1 if i <= 0"
    )
    check_equilibrium(chain, Cut(chain, range(-LEVELS // 2, LEVELS // 2)), state, 0)


def test_a_formula_allows_for_a_jump_far_out():
    chain = eb.analyze("i in 0..oo; 0 -> 20; i -> i + 2: 1/8 if i > 0; i -> i - 1: rest if i > 0")
    formula, cut = chain.stationary["i"], Cut(chain, range(LEVELS))
    for state in 3, 19, 20, 26:
        assert is_close(formula.subs("i", state), cut.average(lambda x, k=state: x == k, 0))
