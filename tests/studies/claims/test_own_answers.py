"""Whatever `ask` prints, `check` accepts; and with one entry changed, it doesn't."""

import json
import random
from functools import cache

import pytest
import sympy

import exactboard as eb
from exactboard.present.answers import as_json, as_latex, as_lines, as_named_lines, ranked_table
from exactboard.questions.plain import as_plain_data
from exactboard.questions.text.interpreter import question_names
from exactboard.studies.claims import explanations, marking, values
from tests.support import noted, quietly


def choose(square, roll):
    return eb.Choice({"run on": min(square + roll, 2), "creep": square + 1})


def pairs(state, roll):
    return eb.Move((min(state[0] + roll, 2), state[0]), events={"points": roll})


def play():
    rolls = 0
    while random.randint(1, 3) < 3:
        rolls += 1
    return "A" if rolls % 2 else "B, or C", rolls


WALK = "i in 0..oo; i -> i + 1: p; i -> max(i - 1, 0): 1 - p"
MODELS = {
    "matrix": lambda: noted("[1/2 1/2 0; 1/4 1/4 1/2; 0 0 1]"),
    "named": lambda: noted(
        "[1/2 1/2 0; 0 1/2 1/2; 1/3 1/3 1/3]", states=["sun", "wet, mild", "it's (hot"]
    ),
    "cubic": lambda: noted("[0 1/2 1/2 0; 0 0 1/3 2/3; 1/5 0 0 4/5; 1 0 0 0]"),
    "symbolic": lambda: noted("[1-p p 0; 0 1-p p; 0 0 1]"),
    "continuous": lambda: noted("[-1 1 0; 0 -1 1; 1 0 -1]"),
    "decimal": lambda: noted("[-1 1 0; 1 -3 2; 0 0 0]").approximate(8),
    "track": lambda: noted(eb.Track(squares=4, dice="d2", jumps={3: 1}, roll_again=[2])),
    "loop": lambda: noted(
        eb.Loop(squares=["Go", "Inn, The", "Go"], dice="d2", groups={"red": [1]})
    ),
    "choices": lambda: noted(eb.Game(0, "d2", choose, lambda x: x == 2, minimize="length.mean")),
    "tuples": lambda: noted(eb.Game((0, 0), "d2", pairs, lambda x: x[0] == 2)),
    "program": lambda: noted(play),
    "formula": lambda: noted("i in 0..3; i -> i + 1: 1/(i + 2) if i < 3; i -> 0: rest"),
    "infinite": lambda: noted(WALK),
    "ruin": lambda: noted(
        "i in 0..N; i -> i + 1: 1/2 if 0 < i < N; i -> i - 1: 1/2 if 0 < i < N; start = 1"
    ),
    "sums": lambda: noted(
        "i in 0..oo; i -> i + 1: 1/(i^2 + 2); i -> i - 1: 1/2 if i > 0; i -> i: rest"
    ),
    "irrational": lambda: noted("[exp(-1) 1-exp(-1); 1/sqrt(2) 1-1/sqrt(2)]"),
    "hidden": lambda: noted("[1/2 1/2; 1/3 2/3]", emits={0: {"a": "3/4", "b": "1/4"}, 1: {"b": 1}}),
    "fitted": lambda: noted(eb.fit(["x", "y", "x", "x", "y", "y"])),
    "branching": lambda: noted("branching", offspring="Poisson(2)"),
    "exploding": lambda: noted("d6!"),
}
# A question that needs no arguments is also asked as it stands. Each model answers what it can.
QUESTIONS = """
    outcomes[2]; length.mean; length.stdev; length.median; length.at_most(n); length.exactly(n);
    length.generating_function; time_to(2); reaches(2); visits[1]; after(1); after(n); after(t);
    after(2).top(2); after(2).top(2)[0]; after(2).top(1); long_run.by_group; P(X1 = 1 | X2 = 1);
    probability({1: 1}); total({1: 1}); rate({1: 1}); discounted({1: 1}, 1/2); distance(1);
    accumulated({1: 1}); mixing_time(); sequence(1, 1); always(1); advice(0, 2); choices[0];
    shortest_wins[0]; race(2); jump_effects(); classes[0]; states[1]; by_start('absorbing');
    by_start('after(1)'); by_start('ends'); given().length.mean; starting_at(1).ends; matrix^2;
    matrix^n; approximate(4).stationary; [ends, 2]; result[0]; result[1].mean; stationary[i];
    stationary[0]; stationary.mean; starting_at(i).reaches(0); starting_at(i).length.mean;
    starting_at(i).visits[k]; E(X[n]); dice.mean; dice.stdev; dice.top(3); dice[7]; matrix^oo;
    after(n - 1); solve(length.mean = 6, p); solve(length.mean^2 = 6, p); solve(ends = 2, p);
    is_lumpable([[0, 1], [2]]); argmax(length.exactly(3), p); argmin(-length.exactly(3), p);
    lumped().matrix; likelihood([0, 1, 1]); filtered(['a', 'b']); smoothed(['a', 'b'], 0);
    likeliest_path(['a', 'b', 'a']); P(X[n] = 1 | X1 = 1); likeliest_path(['a', 'b']).states;
    evidence(['a', 'b'])
""".replace("\n", " ").split(";")
QUESTIONS = [each.strip() for each in QUESTIONS]


@pytest.fixture(autouse=True)
def _no_other_rules(monkeypatch):
    monkeypatch.setattr(explanations, "MAX_RULE_SETS", 0)
    # Each question is checked many times.
    monkeypatch.setattr(marking, "affordable_answer", cache(marking.affordable_answer))


def answers(analysis):
    """Yield each question that the command would answer, with its answer and that as plain data."""
    for question in *question_names(analysis), *QUESTIONS:
        try:
            answer = analysis.ask(question)
            plain = as_plain_data(answer)
        except eb.ExactboardError:
            continue
        yield question, answer, plain


def has_bounds(plain):
    if isinstance(plain, dict | list | tuple):
        return any(map(has_bounds, plain.values() if isinstance(plain, dict) else plain))
    return isinstance(plain, eb.Enclosure)


def printings(analysis, question, answer, plain):
    """Yield each way in which an answer is given, with the verdicts that it may get."""
    ranked = ranked_table(analysis, question)
    # Bounds print the digits that are certain, which are cut and not rounded.
    exact = ("exact", "rounded", "truncated") if has_bounds(plain) else ("exact",)
    near = (*exact, "rounded")
    yield answer, ("exact",)
    yield "\n".join(as_lines(answer, 6, ranked=ranked)), exact
    yield "\n".join(as_lines(answer, 4, in_decimals=True, ranked=ranked)), near
    yield "\n".join(as_named_lines(question, answer, 6, in_decimals=False, ranked=ranked)), exact
    yield as_latex(answer, None, ranked), exact
    if not has_bounds(plain):
        yield json.loads(json.dumps(as_json(question, answer, 6)))["exact"], exact


def spoiled(plain):
    """Return an answer with its last part slightly changed, or a list of states with one more."""
    plain = plain.tolist() if isinstance(plain, sympy.MatrixBase) else plain
    plain = plain._asdict() if hasattr(plain, "_asdict") else plain
    if isinstance(plain, dict) and plain:
        last = [*plain][-1]
        return {**plain, last: spoiled(plain[last])}
    if not isinstance(plain, dict | list | tuple):
        return spoiled_value(plain)
    last = plain[-1] if plain else None
    last = last[-1] if isinstance(last, tuple) and last else last
    if isinstance(last, sympy.Basic | eb.Enclosure | dict | list):
        return type(plain)([*plain[:-1], spoiled(plain[-1])])
    return [*plain, 7]


def spoiled_value(plain):
    if isinstance(plain, sympy.Piecewise):
        *others, (piece, condition) = plain.args
        return sympy.Piecewise(*others, (spoiled(piece), condition), evaluate=False)
    if isinstance(plain, sympy.Eq):
        return sympy.Eq(plain.lhs, plain.rhs + sympy.Rational(1, 997))
    if isinstance(plain, bool | sympy.logic.boolalg.BooleanAtom):
        return not plain
    if isinstance(plain, eb.Enclosure):
        return plain.upper + sympy.Rational(1, 997)
    if plain == sympy.Symbol("transient"):
        return sympy.Symbol("null recurrent")
    if isinstance(plain, sympy.Expr) and plain not in (sympy.oo, -sympy.oo):
        return plain + sympy.Rational(1, 99991)
    return plain + 1 if isinstance(plain, int) else 77


def near_miss(question, plain):
    if question == "eigenvalues":
        return spoiled([value for value, times in plain.items() for _ in range(times)])
    return spoiled(plain)


def verdict(analysis, question, printed):
    try:
        found = eb.check(analysis, question, printed)
    except eb.ExactboardError as error:
        return str(error)
    return found.verdict


@pytest.mark.parametrize("kind", MODELS)
def test_every_answer_is_accepted_and_a_near_miss_is_not(kind):
    analysis, faults, count = MODELS[kind](), [], 0
    with quietly():
        for question, answer, plain in answers(analysis):
            count += 1
            claims = [
                *printings(analysis, question, answer, plain),
                (near_miss(question, plain), ("wrong",)),
            ]
            for printed, expected in claims:
                if (found := verdict(analysis, question, printed)) not in expected:
                    faults.append(f"{question}: {str(printed)[:200]!r} is {found}")
    assert count >= 4
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("kind", ["named", "cubic", "continuous", "infinite", "sums"])
def test_formulas_are_read_back_and_not_just_recognised(kind, monkeypatch):
    monkeypatch.setattr(values, "_is_own_text", lambda *_: False)
    monkeypatch.setattr(marking, "_plain_text", lambda _: None)
    analysis = MODELS[kind]()
    with quietly():
        for question, answer, _ in answers(analysis):
            if isinstance(answer, sympy.Basic) or question in (
                "after(n)",
                "after(t)",
                "eigenvalues",
            ):
                printed = "\n".join(as_lines(answer, 6))
                assert verdict(analysis, question, printed) == "exact", question


def test_a_long_table_whose_lines_could_be_read_as_numbers():
    game = noted("chutes-and-ladders")
    printed = "\n".join(as_lines(game.after(3), 6))
    assert "\n1    0\n" in printed
    assert verdict(game, "after(3)", printed) == "exact"


def test_the_decimal_of_a_long_root():
    assert eb.check("chutes-and-ladders", "length.stdev", "25.60").remarks[0].endswith("too low")


@pytest.mark.parametrize("kind", MODELS)
def test_no_question_is_left_out(kind):
    analysis = MODELS[kind]()
    methods = (x for x in question_names(analysis) if callable(getattr(type(analysis), x)))
    assert [x for x in methods if f"{x}(" not in "".join(QUESTIONS)] == []
