"""Any answer that `ask` gives is judged rightly, or refused."""

import json
import warnings
from decimal import Decimal

import pytest
import sympy

import exactboard as eb
from exactboard.present.study_results import verdict_json
from exactboard.questions.text.interpreter import question_names
from exactboard.studies.claims import explanations
from tests.support import DRUNKARD, OZ, birth_and_death, noted, quietly, refused


def choose(square, roll):
    return eb.Choice({"run": min(square + roll, 2), "creep": square + 1})


MODELS = {
    "discrete": lambda: noted("[1/2 1/2 0; 1/4 1/4 1/2; 0 0 1]"),
    "continuous": lambda: birth_and_death(4),
    "symbolic": lambda: noted("[1-p p 0; 0 1-p p; 0 0 1]"),
    "board": lambda: noted(eb.Track(squares=4, dice="d2", jumps={3: 1}, roll_again=[2])),
    "choices": lambda: noted(eb.Game(0, "d2", choose, lambda x: x == 2, minimize="length.mean")),
    "decimal": lambda: noted("[-1 1 0; 1 -3 2; 0 0 0]").approximate(8),
}
# A question that needs no arguments is also asked as it stands.
QUESTIONS = """
    outcomes[2]; length.mean; length.stdev; length.median; length.longest; length.at_most(n);
    length.at_least(500); length.generating_function; time_to(2).at_most(1e-90); reaches(2);
    return_time.mean; visits[1]; visits_per_return[1]; after(1); after(1)[1]; after(1e-90)[2];
    after(t)[1]; after(2).stdev; after(2).top(2); sum(after(1)); P(X1 = 1 | X2 = 1); Var(X1);
    probability({1: 1}); total({1: 1}); rate({1: 1}); discounted({1: 1}, 1/2); distance(1);
    accumulated({1: 1}).mean; mixing_time(); sequence(1, 1).path; always(1).cycle; advice(0, 2);
    shortest_wins[0]; race(2).wins[1]; jump_effects()[3]; classes[0]; classes[0].period;
    min(eigenvalues); by_start('absorbing')[0]; given().length.mean; starting_at(1).ends;
    approximate(4).ends; (matrix^n)[0, 1]; [ends, 2]; sqrt(-2); -oo
""".split(";")  # noqa: SIM905
FIGURES = "0", "true", "1 - exp(-t)", "{0}, {1, 2}", "1 in"


@pytest.fixture(autouse=True)
def _no_other_rules(monkeypatch):
    monkeypatch.setattr(explanations, "MAX_RULE_SETS", 0)


def verdict(analysis, question, printed, trials=None):
    try:
        found = eb.check(analysis, question, printed, trials=trials)
    except eb.ExactboardError:
        return "refused"
    assert "None" not in str(found)
    assert json.dumps(verdict_json(found, 5))
    return found.verdict


def claims_on(answer):
    """Return a right and a wrong figure for an answer, from sympy's or Python's own printing."""
    if isinstance(answer, bool):
        return str(answer), str(not answer)
    if isinstance(answer, eb.Enclosure):
        answer = answer.lower
    if isinstance(answer, sympy.Expr) and answer.is_number and answer.is_real:
        close = Decimal(str(answer.doit().evalf(30, maxn=2000)))
        return f"{close:.4e}", f"{2 * abs(close) + 1:.4e}"
    if isinstance(answer, list) and all(type(each) is int for each in answer):
        return str(answer), str([*answer, 9])
    return None


@pytest.mark.parametrize("kind", MODELS)
def test_every_question_with_every_kind_of_figure(kind):
    analysis = MODELS[kind]()
    with quietly():
        for question in *question_names(analysis), *QUESTIONS:
            try:
                answer = analysis.ask(question)
            except eb.ExactboardError:
                continue
            if claims := claims_on(answer):
                right, wrong = (verdict(analysis, question, each) for each in claims)
                assert (right in ("exact", "rounded"), wrong) == (True, "wrong"), question
                verdict(analysis, question, "0.37", trials=100)
            for printed in FIGURES:
                verdict(analysis, question, printed)


PAIRS = eb.Game((0, 0), "d2", lambda _, roll: (roll, 3 - roll), any)
TWOS = eb.Track(squares=7, dice="d2", snakes={6: 0})


@pytest.mark.parametrize(
    ("model", "question", "printed", "expected"),
    [
        *((DRUNKARD, "absorbing", x, "exact") for x in ("4, 0", "{4, 0}", "4 0", [4, 0], {0, 4})),
        *((DRUNKARD, "absorbing", x, "wrong") for x in ("4", "0, 4, 4", "0, 4, 7", "none")),
        *((DRUNKARD, "transient", x, "refused") for x in ("1-3", "1 to 3", "0.5", "true")),
        (DRUNKARD, "transient", "123", "wrong"),
        (DRUNKARD, "traps", "none", "exact"),
        (DRUNKARD, "classes", "{4},{3,1,2},{0}", "exact"),
        (DRUNKARD, "classes", "0; 4; 1, 2, 3", "exact"),
        (DRUNKARD, "classes", [{4}, {0}, {1, 2, 3}], "exact"),
        (DRUNKARD, "classes", [[4], [0], [1, 2, 3]], "exact"),
        (DRUNKARD, "classes", "{0, 1}, {2, 3}, {4}", "wrong"),
        (DRUNKARD, "classes", "{0}, {1, 2, 3}", "wrong"),
        (DRUNKARD, "classes", "0, 1, 2, 3, 4", "refused"),
        (DRUNKARD, "classes[1]", "{3, 2, 1}", "exact"),
        (DRUNKARD, "classes[1].states", "3, 2 and 1", "exact"),
        (DRUNKARD, "by_start('absorbing')[1]", "4, 0", "exact"),
        (OZ, "classes", "{s, n, r}", "exact"),
        (OZ, "states[1]", "R", "wrong"),
        (PAIRS, "absorbing", "(2, 1), (1, 2)", "exact"),
        (PAIRS, "absorbing", "(2, 2), (1, 1)", "wrong"),
        (TWOS, "always(2).cycle", "4, 0, 2", "exact"),
        (TWOS, "always(2).cycle", "4, 2, 0", "wrong"),
        (TWOS, "sequence(1, 2).path", "3, 1, 0", "wrong"),
        (TWOS, "[1/3, 2/3]", "2/6, 4/6", "exact"),
        (TWOS, "classes[-1].period", "1", "exact"),
        ("[0 1; 0 1]", "classes[0].period", "none", "exact"),
        # 2⁵⁰ is 1125899906842624.
        (OZ, "2^50", "1125899906843624", "wrong"),
        (OZ, "2^50", "1,125,899,906,842,625", "wrong"),
        (OZ, "2^-50", "1 in 1125899906843624", "wrong"),
        (OZ, "2^50", "1125899906840000", "rounded"),
        (OZ, "2^50", "1.125899906842625e15", "rounded"),
        ("[-1 1; 0 0]", "length.at_least(1e6)", "0", "rounded"),
        ("[-1 1; 0 0]", "length.at_least(1e12)", "> 0", "exact"),
        ("[-1 1; 0 0]", "length.at_most(1e6)", "< 1", "exact"),
        ("[-1 1; 0 0]", "length.at_most(1e-200)", "1.0e-200", "rounded"),
        ("[-1 1; 0 0]", "length.at_most(1e-200)", "2.0e-200", "wrong"),
        ("[-1 1; 0 0]", "length.at_most(1e6)", "1 - exp(-1000001)", "wrong"),
        ("[-1 1; 0 0]", "length.at_most(t)", "1 - exp(-x)", "refused"),
        ("[1-e e; 0 1]", "length.exactly(2)", "e - e^2", "exact"),
    ],
)
def test_a_verdict(model, question, printed, expected):
    assert verdict(noted(model), question, printed) == expected


@pytest.mark.parametrize("size", [5, 6])
@pytest.mark.parametrize("question", ["sum(after(1))", "after(1)[0] + P(X[1] != 0)"])
def test_chances_that_add_up_to_one(size, question):
    chain = birth_and_death(size)
    assert [verdict(chain, question, x) for x in ("1", "0.9")] == ["exact", "wrong"]


def test_a_wrong_claim_on_a_race_says_nothing_of_rolls():
    with warnings.catch_warnings(action="error"):
        found = eb.check(eb.Track(4, dice="d2", roll_again=[2]), "race(2).wins[1]", "10%")
    assert (found.verdict, "by_roll" in str(found)) == ("wrong", False)


def test_a_figure_in_the_other_unit():
    # The wait for a 1, where a 6 rolls again: 6 rolls on average, in 5 turns.
    again = eb.Game(0, "d6", lambda _, x: eb.Move(x == 1, x == 6), lambda done: done)
    with refused("counts rolls", "by_roll"):
        eb.check(again, "length.mean", "5 rolls")
    with refused("counts turns"):
        eb.check(again, "by_roll.length.mean", "6 turns")
    assert eb.check(again, "rolls_per_turn", "1.2 rolls").verdict == "exact"
    assert eb.check(eb.Track(2, dice="d2"), "length.mean", "2 rolls").verdict == "exact"
