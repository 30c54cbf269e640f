"""Figures as people print them. A question may be a bare number, which is then the true value."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.present.study_results import verdict_json
from tests.support import DRUNKARD, OZ, refused

WAIT = eb.analyze("[1-p p; 0 1]")
SIX = eb.analyze("[5/6 1/6; 0 1]")
# The wait for a 1, where a 6 rolls again: 6 rolls on average, in 5 turns.
AGAIN = eb.analyze(eb.Game(0, "d6", lambda _, x: eb.Move(x == 1, x == 6), lambda done: done))
# Doubly stochastic, so that every square has the share 1/3.
RING = eb.analyze(eb.Loop(squares=["Go", "Cat and Fiddle", "Inn, The"], dice="d2"))


def verdict(value, printed, **options):
    return eb.check(WAIT, value, printed, **options).verdict


@pytest.mark.parametrize(
    ("printed", "low", "high"),
    [
        ("39-40", "39", "40"),
        ("39–40", "39", "40"),
        ("39 - 40", "39", "40"),
        ("39--40", "39", "40"),
        ("39 to 40", "39", "40"),
        ("from 39 turns to 40 turns", "39", "40"),
        ("Between 39 and 40", "39", "40"),
        ("about 39—40 turns", "39", "40"),
        ("40-50%", "0.4", "0.5"),
        ("40%–50%", "0.4", "0.5"),
        ("1-5%", "0.01", "0.05"),
        ("between 40 and 50 per cent", "0.4", "0.5"),
        ("1,000-1,500", "1000", "1500"),
        ("1-2 million", "1e6", "2e6"),
        ("500 to 2 million", "500", "2e6"),
        ("1e-3-2e-3", "0.001", "0.002"),
        ("-5 to -3", "-5", "-3"),
        ("-5--3", "-5", "-3"),
        ("1/3-1/2", "1/3", "1/2"),
        ("1 in 600-700", "1/700", "1/600"),
        ("1 in 5-6 billion", "1/6e9", "1/5e9"),
        ("1 in 500,000 to 1 in 2 million", "1/2e6", "1/5e5"),
        ("2-3 in 1000", "0.002", "0.003"),
        ("39.6 ± 0.2", "39.4", "39.8"),
        ("39.6+/-0.2 turns", "39.4", "39.8"),
        ("39.6 +- 0.2", "39.4", "39.8"),
        ("50.8 ± 0.2%", "0.506", "0.51"),
        ("50.8% ± 0.2", "0.506", "0.51"),
        ("(50.8 ± 0.2)%", "0.506", "0.51"),
    ],
)
def test_a_range_holds_from_end_to_end(printed, low, high):
    values = f"{low} - 1e-15", low, f"({low} + {high})/2", high, f"{high} + 1e-15"
    assert [verdict(x, printed) for x in values] == ["wrong", "exact", "exact", "exact", "wrong"]


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        ("length.at_least(2)", "1-p"),
        ("length.at_least(2)", "1 – p"),
        ("length.exactly(2)", "p (1-p)"),
        ("length.mean", r"$\frac{1}{p}$"),
        ("length.mean", "1/p turns"),
        ("5/6", "1 - 1/6"),
        ("5/6", "1-1/6"),
        ("671/1296", "1-(5/6)^4"),
        ("1/1000", "1e-3"),
        ("1/1000", "10^-3"),
        ("999/1000", "1-1e-3"),
        ("3/4", "1 - 0.25"),
        ("3/4", "1 - 25%"),
        ("3/4", "100% - 25%"),
        ("-1/3", "1/6 - 1/2"),
        ("1/1024", "1 in 2^10"),
    ],
)
def test_a_formula_is_no_range(value, printed):
    assert verdict(value, printed) == "exact"


def test_the_words_on_a_range_that_misses():
    assert "its nearer end is 0.4 too high" in str(eb.check(WAIT, "39.6", "40-41"))
    assert "its centre is 1 too low" in str(eb.check(WAIT, "39.6", "38.6 ± 0.2"))
    assert "read as a subtraction" in str(eb.check(WAIT, "39.6", "40-39"))
    assert [verdict(x, "39-40") for x in ("-1", "oo")] == ["wrong", "wrong"]


@pytest.mark.parametrize(
    ("printed", "expected"),
    # The mean is 6, and its standard error over 3,000 games is 0.1.
    [
        ("6.3-7", "sampling"),
        ("6.31-7", "wrong"),
        ("6.30 ± 0.2", "sampling"),
        ("6.4 ± 0.2", "wrong"),
    ],
)
def test_a_simulated_range(printed, expected):
    assert eb.check(SIX, "length.mean", printed, trials=3000).verdict == expected


def test_a_range_on_proved_bounds():
    race = eb.analyze("[1/2 1/2; 0 1]", limits={"race": 1})  # The first of two wins 2/3.
    found = [eb.check(race, "race(2).wins[1]", x).verdict for x in ("60-70%", "50-60%")]
    assert found == ["exact", "wrong"]


@pytest.mark.parametrize(
    ("value", "printed", "expected"),
    [
        ("1/500", "2 in 1000", "exact"),
        ("0.0016", "2 in 1,000", "rounded"),
        ("0.0014", "2 in 1000", "wrong"),
        ("0.0014", "1 in 1000", "wrong"),
        ("0.0014", "1 per 1000", "rounded"),
        ("0.31", "3 times out of 10", "rounded"),
        ("2e-6", "2 in a million", "exact"),
        ("0", "1 in oo", "exact"),
        ("1/640", "1 chance in 640 games", "exact"),
        ("39.598", "39.6 turns", "rounded"),
        ("39.598", "39.6Turns on average", "rounded"),
        ("39.598", "at least 39 moves", "exact"),
        ("39.598", "$39.60", "rounded"),
        ("1.19", "1.2 rolls per turn", "rounded"),
        ("0.508", "51% of the time", "rounded"),
    ],
)
def test_shares_and_units(value, printed, expected):
    assert verdict(value, printed) == expected


def test_a_symbol_may_be_named_like_a_unit():
    assert eb.check("[1-step step; 0 1]", "2 * ends / length.mean", "2 step").verdict == "exact"


@pytest.mark.parametrize(
    ("value", "printed", "words"),
    [
        ("36", "3 dozen", "'dozen'"),
        ("0", "0 cherries", "'cherries'"),
        ("3100", "3 times 100", "'times'"),
        ("length.mean", "1/p cherries", "'cherries'"),
        ("length.mean", "2 in p", "no share"),
        ("1", "2 in 0", "no share"),
        ("1/6", "5 to 1", "odds"),
        ("1", "< 3-4", "one number"),
        ("1", "1 ± -2", "negative"),
        ("length.mean", "5-7", "values.p"),
        ("is_absorbing", "0-1", "kind"),
    ],
)
def test_a_figure_that_needs_mending(value, printed, words):
    with refused(words):
        verdict(value, printed)


@pytest.mark.parametrize(
    ("question", "printed", "words"),
    [
        ("by_roll.length.exactly(1)", "16.7", "(rounded) with a % sign"),
        ("by_roll.length.exactly(1)", "16-17", "(exact) with a % sign"),
        ("by_roll.length.exactly(1)", "0.167%", "(rounded) without its % sign"),
        ("length.mean", "6 rolls", "(exact) if rolls are counted in place of turns"),
        ("by_roll.length.mean", "5", "(exact) if turns are counted in place of rolls"),
        ("length.exactly(1)", "16.7", "with a % sign after it and if rolls are counted"),
    ],
)
def test_a_slip_is_named_and_stays_wrong(question, printed, words):
    found = eb.check(AGAIN, question, printed)
    assert found.verdict == "wrong"
    assert words in str(found)


def test_no_slip_is_named_where_none_would_help():
    assert "it holds" not in str(eb.check(AGAIN, "length.mean", "7"))


def test_the_most_visited_squares_of_monopoly():
    # Jail, Illinois Avenue and Go, as in Project Euler's problem 84.
    game = eb.analyze("monopoly").by_roll
    for question, printed in [
        ("long_run.top(1)", "Jail"),
        ("long_run.top(1)[0][0]", "jail"),
        ("long_run.top(3)[1]", "24 Illinois Avenue"),
        ("long_run.top(3)", "Jail, Illinois Avenue, and GO"),
        ("long_run.top(3)", "[10, 24, 0]"),
        ("long_run.top(3)", ["Jail", 24, "Go"]),
        ("long_run.by_group.top(1)", "railroad"),
    ]:
        assert eb.check(game, question, printed).verdict == "exact"
    assert "true 10 Jail" in str(eb.check(game, "long_run.top(1)", "10"))
    with refused("'Illinois Avenue'"):
        eb.check(game, "long_run.top(2)", "Jail, Illinois Ave")
    with refused("top(1)"):
        eb.check(game, "long_run.top(3)", "Jail")
    with refused("its own entry"):
        eb.check(game, "long_run.top(1)", "6.2%")


@pytest.mark.parametrize(
    ("model", "question", "printed", "expected"),
    [
        # In Oz, rain and snow have 2/5 each.
        (OZ, "long_run.top(1)", "S", "exact"),
        (OZ, "long_run.top(1)", "N", "wrong"),
        (OZ, "long_run.top(3)", "S > R > N", "exact"),
        (OZ, "long_run.top(3)", "R, N, S", "wrong"),
        (OZ, "long_run.top(2)", "R, R", "wrong"),
        (OZ, "long_run.top(1)", "R, 2/5", "exact"),
        (SIX, "long_run.top(1)[0][0]", "> 0", "exact"),
        (OZ, "long_run.top(1)[0][1]", "40%", "exact"),
        (RING, "long_run.top(1)", "Inn, The", "exact"),
        (RING, "long_run.top(2)", "Cat and Fiddle, Go", "exact"),
        (RING, "sequence(1, 2).path", "Go, Cat and Fiddle, Go", "exact"),
        (DRUNKARD, "absorbing", "0 and 4", "exact"),
        (DRUNKARD, "absorbing", "0 and 3", "wrong"),
    ],
)
def test_a_figure_that_names_squares(model, question, printed, expected):
    assert eb.check(model, question, printed).verdict == expected


NUMBERS = st.sampled_from(
    ["0", "1", "-1", "6", "40", "0.16", ".5", "1,000", "1e-3", "1e400", "1/6", "1/0", "6^7", "oo"]
)
WORDS = st.sampled_from(
    ["-", " – ", " to ", " and ", "between ", " ± ", "+-", " in ", " per ", "a ", "one", "%", "‰"]
) | st.sampled_from([" million", " turns", "< ", "about ", "(", ")", "[", ", ", "p", "R", "true"])
FIGURES = (
    st.lists(NUMBERS | WORDS, max_size=6).map("".join)
    | st.tuples(NUMBERS, WORDS, NUMBERS, WORDS | st.just("")).map("".join)
    | st.text("10.e+-–*/^()%,±²½İſ$\\{' pn", max_size=10)
    | st.text(max_size=5)
)
ASKED = st.sampled_from(
    [
        *((SIX, x) for x in ("length.mean", "length.exactly(1)", "length.median", "length.stdev")),
        *((SIX, x) for x in ("0", "-2/3", "oo", "sqrt(-1)", "is_absorbing", "states", "visits")),
        *((WAIT, x) for x in ("length.mean", "length.exactly(n)")),
        *((eb.analyze(OZ), x) for x in ("rolls_per_turn", "long_run.top(2)", "long_run.top(0)")),
        (AGAIN, "length.mean"),
        (eb.analyze("[1/2 1/2; 0 1]", limits={"race": 1}), "race(2).wins[1]"),
    ]
)


@settings(max_examples=400)
@given(ASKED, FIGURES, st.sampled_from([None, 1, 1000]))
def test_any_figure_gets_a_verdict_or_a_refusal(asked, printed, trials):
    try:
        found = eb.check(*asked, printed, trials=trials)
    except eb.ExactboardError:
        return
    assert found.verdict in ("exact", "rounded", "truncated", "sampling", "wrong")
    assert all([str(found), found._repr_html_(), json.dumps(verdict_json(found, 5))])
