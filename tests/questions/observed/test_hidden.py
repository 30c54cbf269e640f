"""Hidden chains, against a sum over every path."""

from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.support import R, noted, quietly, refused

WEATHER = ",rain,sun\nrain,0.7,0.3\nsun,0.4,0.6"


def rows(count, width):
    row = st.lists(st.integers(0, 2), min_size=width, max_size=width).filter(any)
    exact = row.map(lambda weights: [Fraction(x, sum(weights)) for x in weights])
    return st.lists(exact, min_size=count, max_size=count)


@settings(max_examples=30)
@given(rows(3, 3), rows(3, 2), rows(1, 3), st.lists(st.integers(0, 1), min_size=1, max_size=4))
def test_against_every_path(matrix, emits, starts, seen):
    joint = {
        path: starts[0][path[0]]
        * prod(matrix[i][j] for i, j in pairwise(path))
        * prod(emits[i][y] for i, y in zip(path, seen, strict=True))
        for path in product(range(3), repeat=len(seen))
    }
    whole, last = sum(joint.values()), len(seen) - 1
    chain = noted(matrix, emits=emits, start=starts[0], orientation="rows")
    event = ", ".join(f"Y{t} = {y}" for t, y in enumerate(seen))
    assert chain.evidence(seen) == chain.ask(f"P({event})") == whole
    if not whole:
        with refused("probability 0"):
            chain.filtered(seen)
        return
    for time in 0, last // 2, last:
        expected = sum(x for path, x in joint.items() if path[time] == 1) / whole
        assert chain.smoothed(seen, time)[1] == chain.ask(f"P(X{time} = 1 | {event})") == expected
    decimal = chain.approximate(10).filtered(seen)[1]
    assert abs(decimal - expected) < R(1, 10**9)
    best = [list(path) for path, x in joint.items() if x == max(joint.values())]
    with quietly():
        found = chain.likeliest_path(seen)
        assert (found.states, found.count) == (best[0], len(best))
    assert (found.joint, found.probability) == (max(joint.values()), max(joint.values()) / whole)


def test_paths_that_floats_could_not_tell_apart():
    half, hair = Fraction(1, 2), Fraction(1, 10**40)
    emits = [[half, half], [half + hair, half - hair]]
    chain = eb.analyze("[1 0; 0 1]", emits=emits, start=[half, half]).approximate(5)
    assert chain.likeliest_path([0] * 51 + [1] * 50).states == [1] * 101
    assert chain.likeliest_path([0] * 50 + [1] * 50).states == [0] * 100


def test_a_long_list_has_the_digits_of_its_fraction():
    chain, seen = eb.analyze(WEATHER, emits="[0.9 0.1; 0.2 0.8]"), [0, 1, 1] * 400
    for ask in lambda x: x.evidence(seen), lambda x: x.smoothed(seen, 600)["sun"]:
        exact, decimal = ask(chain), ask(chain.approximate(15))
        assert decimal.lower <= exact <= decimal.upper < exact * (1 + R(1, 10**14))


def test_what_is_seen_in_any_event():
    chain = eb.analyze(WEATHER, emits={"rain": {1: "1/2", 3: "1/2"}, "sun": {0: 1}})
    assert chain.ask("[E(Y1), Var(Y0), P(Y0 = Y1), P(Y2 > 0 | X1 = sun)]") == [
        R(7, 5),
        1,
        R(7, 20),
        R(2, 5),
    ]
    n = sympy.Symbol("n")
    assert sympy.simplify(chain.ask("P(Y[n] = 0)") - R(3, 7) * (1 - R(3, 10) ** n)) == 0
    assert chain.smoothed([1], 1)["sun"] == chain.filtered([1, None])["sun"] == R(3, 10)


def test_symbols_in_what_is_seen():
    chain, q = eb.analyze(WEATHER, emits="[q 1-q; 0 1]"), sympy.Symbol("q")
    assert chain.ask("P(Y1 = 0)") == 7 * q / 10
    assert eb.analyze(chain, values={"q": "1/2"}).filtered([1, 1])["sun"] == R(6, 13)
    assert chain.ask("[solve(P(Y1 = 0) = 1/2, q), solve(P(Y1 = 0) = 9/10, q)]") == [[R(5, 7)], []]
    with refused("value of q"):
        chain.likeliest_path([1])


@pytest.mark.parametrize(
    "emits",
    [
        ",wet,dry\nsun,0.2,0.8\nrain,1,0",
        "wet dry\n1 0\n0.2 0.8",
        "state,seen,probability\nrain,wet,1\nsun,wet,20%\nsun,dry,80%",
        {"rain": "wet", "sun": {"wet": 0.2, "dry": 0.8}},
    ],
)
def test_the_forms_of_emits(emits, tmp_path):
    assert eb.analyze(WEATHER, emits=emits).ask("P(Y1 = dry)") == R(6, 25)
    if isinstance(emits, str):
        (tmp_path / "seen.csv").write_text(emits)
        (tmp_path / "chain.csv").write_text(WEATHER)
        (tmp_path / "rules.toml").write_text('matrix = "chain.csv"\nemits = "seen.csv"')
        assert eb.analyze(tmp_path / "rules.toml").ask("P(Y1 = dry)") == R(6, 25)


@pytest.mark.parametrize("matrix", ["[1 0; 1/5 4/5]", "[1, 0; 0.2, 0.8]", "[[1, 0], [0.2, 0.8]]"])
def test_emits_on_the_command_line(matrix, command):
    assert command("ask", WEATHER, "P(Y1 = 1)", "--set", f"emits={matrix}").out.startswith("6/25")


@pytest.mark.parametrize(
    ("emits", "words"),
    [
        ("[1/2 1/2]", "1 row for 2 states"),
        ("[0.5 0.2; 0.5 0.8]", "sums to 7/10"),
        ("[2 -1; 0 1]", "negative"),
        ([[1], [0, 1]], "differ in length"),
        ({"rain": "wet"}, "'sun'"),
        ({"rian": "wet", "sun": "dry"}, "Did you mean 'rain'"),
        ("nowhere.csv", "no file"),
    ],
)
def test_a_wrong_table_is_refused(emits, words):
    with refused("emits", words):
        eb.analyze(WEATHER, emits=emits)


def test_a_list_that_cannot_be_seen_is_refused_at_its_place():
    with refused("time 2"):
        eb.analyze("[0 1; 1 0]", emits="[1 0; 0 1]").likeliest_path([0, 1, 1, 0])
    with refused("emits"):
        eb.analyze(WEATHER).filtered([0])
