import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.present.answers import as_json, as_lines
from tests.support import OZ, R, refused

OZ_CHAIN = eb.analyze(OZ)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("1 - 2^2 * 3", -11),
        ("-2**2 + 2^-1 + 2^3^2", R(1017, 2)),
        ("0.1 + 0.2", R(3, 10)),
        ("1e-3 + 25%", R(251, 1000)),
        ("sqrt(8)/2", sympy.sqrt(2)),
        ("sum(stationary)", 1),
        ("sum([stationary['R'], stationary[\"N\"]])", R(3, 5)),
        ("stationary.top(k=1)[0][0]", "R"),
        ("matrix[0, 1]", R(1, 4)),
        ("classes[0].states[-1]", "S"),
        ("starting_at({'R': 0.5, 'N': 1/2}).after(1)['N']", R(1, 8)),
        ("diff(z^3/(1 + 0), z, 2)", 6 * sympy.Symbol("z")),
    ],
)
def test_a_question_as_text(question, expected):
    assert OZ_CHAIN.ask(question) == expected


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("lenght.mean", ["Did you mean 'length'"]),
        ("length.meen", ["Did you mean 'mean'"]),
        ("length.exactly", ["exactly(n)"]),
        ("length.exactly(1, 2)", ["exactly(n)"]),
        ("length.mean()", ["no round brackets"]),
        ("visits('R')", ["[ ]"]),
        ("stationary['r']", ["Did you mean 'R'"]),
        ("stationary[R]", ["quotes"]),
        ("states[3]", ["3 places"]),
        ("length.exactly(7", ["')'"]),
        ("", ["stops early"]),
        ("1/0", ["zero"]),
        ("length.mean - length.mean", ["no value"]),
        ("length + 1", ["not a number"]),
        ("sqrt(-1)", ["negative"]),
        ("9^9^9^9", ["digits"]),
        ("(2^(1/3))^(10^9)", ["exponent"]),
        ("1e999999999", ["digits"]),
        ("(" * 500 + "1" + ")" * 500, ["nested"]),
        ("1" + "+1" * 10_000, ["too long", "--limit terms"]),
    ],
)
def test_a_bad_question(question, words):
    with refused(*words):
        OZ_CHAIN.ask(question)


@pytest.mark.parametrize(
    "question",
    [
        "__import__('os')",
        "_chain",
        "length._walk",
        "length.__class__",
        "ends.p",
        "matrix.rows",
        "graph.nodes",
        "states.append(1)",
        "stationary.items()",
        "ask('ends')",
        "'a'.upper()",
        "sum.__globals__",
        "lambda: 1",
        "[x for x in states]",
    ],
)
def test_nothing_outside_the_interface_is_reached(question):
    with refused():
        OZ_CHAIN.ask(question)


def test_a_symbol_named_like_a_question():
    chain = eb.analyze([["1-ends", "ends"], [0, 1]])
    assert chain.ask("length.mean") == 1 / sympy.Symbol("ends")
    with refused("both a question and a symbol"):
        chain.ask("ends")


VALUES = ["0", "1", "-1", "0.5", "n", "oo", "true", "'R'", "'x'", "[]", "()", "{}", "{'R': 1}"]
VALUES += ["length", "matrix", "states", "visits", "by_roll", "graph", "classes[0]", "[[1]]"]
CALLS = ["after", "time_to", "reaches", "total", "rate", "sequence", "always", "given", "sum"]
CALLS += ["sqrt", "diff", "starting_at", "length.quantile", "length.at_most", "visits.top"]
questions = st.recursive(
    st.sampled_from(VALUES),
    lambda inner: st.one_of(
        st.builds(
            "{}({})".format, st.sampled_from(CALLS), st.lists(inner, max_size=2).map(",".join)
        ),
        st.builds("({}{}{})".format, inner, st.sampled_from("+-*/^,"), inner),
        st.builds("{}[{}]".format, inner, inner),
        st.builds("{{{}: {}}}".format, inner, inner),
        st.builds("{}.{}".format, inner, st.sampled_from(["ends", "mean", "path", "by_group"])),
    ),
    max_leaves=4,
)


@settings(max_examples=1500)
@given(questions | st.text("1.e+-*/^()[]{},:'% nz", max_size=12))
def test_any_question_gets_an_answer_or_a_refusal(question):
    try:
        answer = OZ_CHAIN.ask(question)
        shown = as_lines(answer, 5), as_json(question, answer, 5)
    except eb.ExactboardError as error:
        shown = [str(error)]
    assert all(shown)


@pytest.mark.parametrize(
    ("question", "ours"),
    [
        ("hitting_time('N')", "time_to(square).mean"),
        ("steady_state", "stationary"),
        ("is_ergodic", "is_irreducible and period"),
        ("after(t)", "n is the symbol"),
        ("return_time.density(2)", "Ask for exactly"),
        ("return_time.cdf(2)", "Ask for at_most"),
        ("stationary.expected_value", "Ask for mean"),
        ("absorbing[0]", "is empty"),
        ("choices[0]", "is empty"),
        ("choices['N']", "needs a whole number"),
        ("return_time('N')", "starting_at(square).return_time"),
        ("matrix['R', 'n']", "Did you mean 'N'"),
    ],
)
def test_a_textbook_s_word_leads_to_ours(question, ours):
    with refused(ours):
        OZ_CHAIN.ask(question)


def test_a_matrix_takes_names_as_well_as_places():
    assert OZ_CHAIN.ask("matrix['N', 'S']") == OZ_CHAIN.ask("matrix[1, 2]") == R(1, 2)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        (5, "no question"),
        ("starting_at({'R': 1/2, 'R': 1/2})", "stands twice"),
        ("period.top", "Nothing can follow"),
        ("period(2)", "Drop them"),
        ("matrix[0, 0, 0]", "a row and a column"),
        ("reaches()", "needs a state"),
        ("reaches(['R'], 'N')", "no state ['R']"),
        ("always()", "needs a pattern"),
        ("after.top", "needs brackets"),
        ("starting_at({'R': 1/2, 'N': 1/2}).return_time", "one start"),
        ("starting_at({'R': 1/2, 'N': 1/2}).sequence('R')", "Chance decides"),
    ],
)
def test_a_question_that_misses_by_a_little(question, words):
    with refused(words):
        OZ_CHAIN.ask(question)


def test_lists_tuples_and_states_can_be_looked_into():
    assert OZ_CHAIN.ask("states[-3]") == "R"
    assert eb.analyze(eb.Track(squares=3, dice="d2")).ask("shortest_wins[1]") == (2, 1)
    board = eb.analyze(eb.Track(squares=2, dice=[1], miss={1: 1}))
    missing = next(i for i, state in enumerate(board.states) if isinstance(state, tuple))
    assert board.ask(f"states[{missing}].square") == 1
    pairs = eb.analyze(eb.Game((0, 0), [1], lambda x, _: (min(x[0] + 1, 2), 0)))
    assert type(pairs.ask("starting_at((1, 0)).states[0]")[0]) is int


def test_a_symbol_may_have_a_question_s_name_where_the_place_tells():
    chain = eb.analyze("[1-rate-length rate+length; 0 1]")
    assert chain.ask("1/length.mean - rate") == sympy.Symbol("length")
    assert chain.ask("rate({1: 1})") == 0
    with refused("both a question and a symbol"):
        chain.ask("length")
