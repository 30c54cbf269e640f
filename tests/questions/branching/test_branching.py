"""Branching processes against sums over their paths, mpmath and hand derivations."""

import pickle
import shutil
import subprocess

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.results.numbers import decimal
from tests.support import R, cases, refused

n, k, p = sympy.symbols("n k p")
TABLE = {0: "1/4", 1: "1/4", 2: "1/2"}


def family(offspring, **rules):
    return eb.analyze("branching", offspring=offspring, **rules)


@pytest.mark.parametrize("case", cases("cases/branching.json"), ids=lambda case: case["id"])
def test_case(case):
    answer = eb.analyze(case["model"], **case["rules"]).ask(case["ask"])
    if "decimal" in case:
        assert decimal(answer, 15) == case["decimal"]
    else:
        assert answer == sympy.sympify(case["answer"])


LAWS = st.lists(st.integers(0, 4), min_size=2, max_size=4).filter(any)
QUESTIONS = (
    *("after(2)[0]", "after(2)[3]", "length.exactly(2)", "length.at_least(2)", "P(X2 > 2)"),
    *("Var(X2)", "E(X2^3)", "E(X1*X2)", "P(X1 <= 2, X2 != 1)", "E(X2 | X1 = 2)"),
    *("E(X2*(X2 >= 2))", "P(X1 = 1 or X2 in {0, 2})", "Var(X2 - X1)", "E(X1*(X1 < 3)*(X2 = 0))"),
)


@settings(max_examples=12)
@given(LAWS, st.integers(1, 2))
def test_the_first_generations_are_sums_over_all_paths(weights, start):
    chances = [R(x, sum(weights)) for x in weights]
    ours = family(chances, start=start)
    paths = {(a, b): x * y for a, x in step(chances, start) for b, y in step(chances, a)}
    assert [ours.ask(x) for x in QUESTIONS] == by_paths(paths, chances)


def step(chances, size):
    z = sympy.Symbol("z")
    return [(j, x) for (j,), x in (sympy.Poly(chances[::-1], z) ** size).terms()]


def by_paths(paths, chances):
    def mean(function):
        return sum(x * int(function(a, b)) for (a, b), x in paths.items())

    def variance(function):
        return mean(lambda a, b: function(a, b) ** 2) - mean(function) ** 2

    return [
        mean(lambda a, b: b == 0),
        mean(lambda a, b: b == 3),
        mean(lambda a, b: a > b == 0),
        mean(lambda a, b: a > 0),
        mean(lambda a, b: b > 2),
        variance(lambda a, b: b),
        mean(lambda a, b: b**3),
        mean(lambda a, b: a * b),
        mean(lambda a, b: a <= 2 and b != 1),
        sum(j * x for j, x in step(chances, 2)),
        mean(lambda a, b: b * (b >= 2)),
        mean(lambda a, b: a == 1 or b in (0, 2)),
        variance(lambda a, b: b - a),
        mean(lambda a, b: a * (a < 3) * (b == 0)),
    ]


@pytest.mark.parametrize(
    ("offspring", "function"),
    [
        ("Binomial(3, 1/2)", lambda s: ((1 + s) / 2) ** 3),
        ("Binomial(5, 1/2)", lambda s: ((1 + s) / 2) ** 5),
        ("Binomial(40, 1/20)", lambda s: ((19 + s) / 20) ** 40),
        ("Binomial(30, 0.9)", lambda s: ((1 + 9 * s) / 10) ** 30),
        ({0: "1/4", 30: "1/2", 1: "1/4"}, lambda s: (1 + s + 2 * s**30) / 4),
        ("(1/(2 - z) + 1/(4 - 3z))/2", lambda s: (1 / (2 - s) + 1 / (4 - 3 * s)) / 2),
        ("G(s) = 1/(3 - 2s)^2", lambda s: 1 / (3 - 2 * s) ** 2),
        ("Poisson(1.5)", lambda s: mpmath.exp(3 * (s - 1) / 2)),
        ("exp(3(z - 1))", lambda s: mpmath.exp(3 * (s - 1))),
    ],
)
def test_extinction_is_the_limit_of_the_iterates(offspring, function):
    with mpmath.workdps(50):
        iterates = [mpmath.mpf(0)]
        for _ in range(400):
            iterates.append(function(iterates[-1]))
        process = family(offspring, start=2).approximate(25)
        for answer, root in (process.ends, iterates[-1]), (process.after(9)[0], iterates[9]):
            assert abs(mpmath.mpf(decimal(answer, 25)) / root**2 - 1) < 1e-23


@pytest.mark.parametrize("offspring", ["Geometric(p)", "Binomial(3, p)", {0: "1-p", 2: "p"}])
@pytest.mark.parametrize("value", [R(1, 4), R(1, 3), R(1, 2), R(4, 5)])
def test_each_case_of_a_formula_is_true(offspring, value):
    general, particular = family(offspring), family(offspring, values={"p": value})
    assert sympy.expand(general.ends.subs(p, value) - particular.ends) == 0
    assert general.total("individuals").subs(p, value) == particular.total("individuals")
    variance = general.after(n).variance.subs(p, value)
    assert [variance.subs(n, j) for j in range(4)] == [
        particular.after(j).variance for j in range(4)
    ]


@pytest.mark.parametrize(
    "offspring", ["Geometric(1/3)", "Geometric(1/2)", "(1 + z)/(3 - z)", "Bernoulli(1/3)"]
)
def test_a_geometric_law_has_formulas_in_the_generation(offspring):
    process = family(offspring)
    entry, first = process.after(n)[k], process.length.exactly(n)
    for j in range(4):
        assert first.subs(n, j) == process.length.exactly(j)
        assert [entry.subs({n: j, k: i}) for i in range(3)] == [
            process.after(j)[i] for i in range(3)
        ]


def test_hand_derivations():
    # Under Geometric(1/2), P(Xₙ > 0) = 1/(n + 1), and the mean stays 1.
    assert family("Geometric(1/2)").ask("E(X[n] | X[n] > 0)") == n + 1
    assert family("Geometric(1/2)").length.mean is sympy.oo
    # Under Geometric(2/3), P(Xₙ > 0) = 1/(2ⁿ⁺¹ − 1), whose sum is the Erdős–Borwein constant.
    assert decimal(family("Geometric(2/3)").length.mean, 12) == "1.60669515242"
    assert family("Poisson(2)", start=3).after(1)[2] == 18 * sympy.exp(-6)
    assert family("Geometric(p)", assume="p < 1/2").ask("starting_at(k).ends") == (p / (1 - p)) ** k
    assert family(TABLE, start={1: "1/2", 2: "1/2"}).ends == R(3, 8)
    assert (family([0, 1]).ends, family([1]).ends, family([0, 1], start=0).ends) == (0, 1, 1)


@pytest.mark.parametrize(
    ("offspring", "question", "words"),
    [
        (None, "ends", ["no default"]),
        ({0: "1/2", 1: "1/3"}, "ends", ["5/6"]),
        ({-1: 1}, "ends", ["no number of children"]),
        ("2z - 1", "ends", ["probability -1"]),
        ("z/2", "ends", ["is 1 at z = 1"]),
        # It is 1 at 1 and has no negative coefficient, but its series diverges there.
        ("2 + 1/(1 - 2z)", "ends", ["can't be shown"]),
        ("Geometric(3/2)", "ends", ["from 0 to 1"]),
        ("Binomial(10^9, p)", "ends", ["too many"]),
        ("Binomial(5, p)", "ends", ["degree 4", "values.p"]),
        (TABLE, "after(40)[0]", ["approximate()"]),
        (TABLE, "after(2)[10^9]", ["too much work"]),
        (TABLE, "after(n)[0]", ["geometric"]),
        (TABLE, "P(X2 > X1)", ["with a number"]),
        (TABLE, "P(X1 = 1 | X2 = 7, X1 < 2)", ["probability 0"]),
    ],
)
def test_refusal(offspring, question, words):
    with refused(*words):
        family(offspring).ask(question)


def test_a_sweep_gives_the_law():
    rows = eb.sweep("branching", "ends", vary={"offspring": ["Geometric(1/3)", "Geometric(1/4)"]})
    assert str(rows).split()[3:] == ["0.5", "Geometric(1/4)", "0.3333333333"]


def test_every_action(tmp_path):
    process = family(TABLE, start=2)
    assert pickle.loads(pickle.dumps(process.after(2)))[0] == R(11, 32) ** 2
    assert "1/4 = 0.25" in eb.report(process, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<img") == 2
    assert eb.plot(process, "length").axes[0].lines[0].get_ydata()[1] == 1 / 16
    with refused("finite range"):
        eb.export(process, tmp_path / "chain.csv")
    solution = " ".join(eb.derive(process, "[ends, Var(X2)]").split())
    assert "G(s) - s = (s - 1) * (s/2 - 1/4) = 0" in solution
    assert "σ^2 = G''(1) + m - m^2 = 11/16" in solution  # noqa: RUF001


def test_the_working_leaves_the_laws_symbols_alone():
    assert "G'(1) = m" in (solution := eb.derive(family("Poisson(m)"), "ends"))
    assert "m = G'(1)" not in solution


@pytest.mark.parametrize("offspring", [TABLE, "Poisson(1.2)", "Geometric(2/5)"])
def test_a_simulation_agrees(offspring):
    played = eb.simulate(family(offspring, start=2), trials=4000, seed=1)
    assert len(played) == 12
    assert all(abs(each.gap) < 4 for each in played)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs pdflatex.")
def test_the_working_compiles(tmp_path):
    questions = "[ends, Var(X[n]), after(n)[0], after(2)[1], total('individuals')]"
    (tmp_path / "a.tex").write_text(eb.derive(family("Geometric(p)"), questions, "latex"))
    assert not subprocess.run(
        ["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True
    ).returncode


def test_given_extinction_each_size_is_weighted_by_its_chance_of_dying_out():
    # Under TABLE a line dies out with probability 1/2, so k lines do with 1/2**k.
    whole = family(TABLE, start={1: "1/2", 2: "1/2"})
    for size in range(4):
        expected = whole.after(2)[size] * R(1, 2) ** size / whole.ends
        assert whole.given().after(2)[size] == expected
    # Its mean number of children is G'(1/2) = 3/4.
    assert family(TABLE).ask("given(0).total('individuals')") == 4
    with refused("irrational"):
        family("Poisson(2)").given()


def test_the_variance_of_the_length():
    assert family({0: "2/3", 1: "1/3"}).length.variance == R(3, 4)
    # For Geometric(2/3), the mean is 1/2 and P(Xₙ > 0) is 1/(2ⁿ⁺¹ − 1).
    alive = [R(1, 2 ** (n + 1) - 1) for n in range(120)]
    expected = sum((2 * n + 1) * x for n, x in enumerate(alive)) - sum(alive) ** 2
    assert decimal(family("Geometric(2/3)").length.variance, 15) == decimal(expected, 15)
    assert family(TABLE).length.variance == sympy.oo
