"""Exercises on lumping, horizons, hidden chains and fitting, and each in every action."""

import pickle
import pickletools

import pytest
import sympy

import exactboard as eb
from tests.support import R, cases, noted, quietly, refused

MACHINE = (
    "from,action,to,probability,reward\n"
    "ok,run,ok,2/3,6\nok,run,worn,1/3,6\nok,service,ok,1,3\nworn,run,worn,1,2\nworn,fix,ok,1,-1\n"
)
HEXAGON = "i in 0..5; i -> (i + 1) % 6: 1/2; i -> (i - 1) % 6: 1/2"


def as_text(answer):
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, list):
        return [*map(as_text, answer)]
    return answer if isinstance(answer, bool) else eb.text(answer)


@pytest.mark.parametrize("case", cases("cases/observed.json"), ids=lambda case: case["id"])
def test_case(case, tmp_path):
    model, rules = case.get("model"), case["rules"]
    if model is None:
        model, rules = eb.fit(case["sequences"], **rules), {}
    elif isinstance(model, dict):
        (tmp_path / model["file"]).write_text(model["text"])
        model = tmp_path / model["file"]
    assert as_text(noted(model, **rules).ask(case["ask"])) == case["answer"]


# Each has a model, a question, its answer by hand, and a line of its working.
MODELS = {
    "horizon": (
        lambda: eb.analyze(MACHINE, maximize="total('reward')", horizon=2),
        "total('reward')",
        R(32, 3),
        "V[ok](2) = max(32/3, 9) = 32/3 ⇒ run",
    ),
    "hidden": (
        lambda: eb.analyze("[1/2 1/2; 0 1]", emits="[3/4 1/4; 1/4 3/4]"),
        "filtered([0, 1])[1]",
        R(3, 4),
        "α₁(1) = ((3/4) * (1/2)) * (3/4) = 9/32",
    ),
    "fit": (
        lambda: eb.fit("aabab", prior=1),
        "likelihood(['a', 'b', 'a', 'b'])",
        R(6, 25),
        "pᵢⱼ = (cᵢⱼ + 1) / (cᵢ + 2)",
    ),
    "lumped": (
        lambda: eb.analyze(HEXAGON),
        "lumped(min(X, 6 - X)).stationary[1]",
        R(1, 3),
        "A₁ = {1, 5}",
    ),
}


@pytest.mark.parametrize(("make", "question", "answer", "line"), MODELS.values(), ids=MODELS)
def test_every_action(make, question, answer, line, tmp_path):
    model = make()
    assert model.ask(question) == answer
    assert abs(model.approximate(20).ask(question) - answer) < R(1, 10**18)
    assert line in eb.derive(model, question)
    assert r"\end{document}" in eb.derive(model, question, format="latex")
    assert "wrong" in str(eb.check(model, question, "0.123"))
    assert "wrong" not in str(eb.check(model, question, str(answer)))
    assert all(abs(each.gap or 0) < 4 for each in eb.simulate(model, 500, seed=1))
    with quietly():
        eb.export(model, tmp_path / "chain.drn", what="chain")
        assert "Rules" in eb.report(model)
    assert noted(tmp_path / "chain.drn").after(2).top(1)[0][1] == model.after(2).top(1)[0][1]
    stored = pickle.dumps(model, 2)
    names = [x for op, x, _ in pickletools.genops(stored) if op.name == "GLOBAL"]
    assert [name for name in names if name.startswith("exactboard.")] == []
    assert pickle.loads(stored).ask(question) == answer


def test_a_report_has_what_each_rule_adds():
    report = eb.report(eb.fit("aabab", prior=1, emits="[1 0; 1/2 1/2]", horizon=3))
    for line in "to 4 observed steps, with 1 added", "after 3 steps", "a      1  2", "1/2  1/2":
        assert line in report


def test_an_export_says_that_it_leaves_out_what_is_seen(tmp_path):
    with pytest.warns(eb.ExactboardWarning, match="emits"):
        eb.export(MODELS["hidden"][0](), tmp_path / "chain.csv")


def test_sweeps_over_the_horizon_and_the_prior():
    rows = eb.sweep(MODELS["horizon"][0](), "total('reward')", vary="horizon=0..3")
    assert [row.answers["total('reward')"] for row in rows] == [0, 6, R(32, 3), R(133, 9)]
    rows = eb.sweep(eb.fit("aaaba"), "matrix[0, 1]", vary="prior=0..2")
    assert [row.answers["matrix[0, 1]"] for row in rows] == [R(1, 3), R(2, 5), R(3, 7)]


def test_likelihood_in_a_game_an_infinite_chain_and_symbols():
    # A square has several states here, which remember the roll before.
    game = eb.Game((0, 0), "d2", lambda s, roll: (roll, s[0]), square=lambda state: state[0])
    assert eb.analyze(game).likelihood([0, 2, 2, 1]) == R(1, 8)
    walk = eb.analyze("i in 0..oo; i -> i + 1: 1/3; i -> max(i - 1, 0): 2/3")
    assert walk.likelihood([5, 6, 5, 4]) == R(4, 27)
    assert walk.likelihood([5, 7]) == 0
    p = sympy.Symbol("p")
    assert eb.analyze("[1-p p; 1 0]").likelihood([1, 0, 1, 0, 1]) == p**2
    with refused("jump_chain.likelihood"):
        eb.analyze([[0, 1], [1, 0]], time="continuous").likelihood([0, 1])


def test_a_long_path_has_decimals_where_its_fraction_is_refused():
    coin, path = eb.analyze("[1/3 2/3; 1/3 2/3]", limits={"digits": 100}), [0] * 1001
    with refused("approximate"):
        coin.likelihood(path)
    found = coin.approximate(12).likelihood(path)
    assert found.lower <= R(1, 3**1000) <= found.upper < found.lower * (1 + R(1, 10**12))
