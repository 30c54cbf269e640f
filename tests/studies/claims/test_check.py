import json
import shlex

import pytest

import exactboard as eb
from exactboard.studies.claims import explanations
from exactboard.studies.claims.findings import Claim
from exactboard.studies.claims.marking import judge
from tests.support import ROOT, refused
from tests.test_cases import CASES, analysis_of

EXAMPLES = ROOT / "examples"
PUBLISHED = [
    pytest.param(name, figure, id=f"{name}: {figure['ask']}")
    for name, case in CASES.items()
    for figure in case["figures"]
    if "verdict" in figure
]


@pytest.mark.parametrize(("name", "figure"), PUBLISHED)
def test_the_verdict_on_a_published_figure(name, figure):
    claim = Claim(figure["ask"], figure["printed"], figure.get("trials"))
    assert judge(analysis_of(name), claim).verdict == figure["verdict"]


@pytest.mark.parametrize(
    ("name", "printed", "rules"),
    [
        ("wikipedia-snakes", "47.76", {"overshoot": "win", "jumps": {47: 47, 48: 26}}),
        ("cheteyan-spinner-15", "25.81", {"jumps": {47: 26, 48: 48}}),
        ("project-euler-84", "6.24%", {"jail_ends_turn": False}),
        ("stewart-1996", "5.89%", {"doubles_limit": 0}),
        ("collins-long-jail", "9.4569%", {"jail_doubles_again": True}),
    ],
)
def test_a_published_figure_is_explained(name, printed, rules):
    question = next(x["ask"] for x in CASES[name]["figures"] if x["printed"] == printed)
    verdict = eb.check(analysis_of(name), question, printed)
    assert verdict.verdict == "wrong"
    assert rules in [each.rules for each in verdict.explained_by]


def test_the_post_on_chutes_and_ladders(command):
    ran = command("check", EXAMPLES / "chutes-and-ladders-2009.toml", "--json")
    wrong = [claim for claim in json.loads(ran.out) if claim["verdict"] == "wrong"]
    assert (ran.status, len(wrong)) == (1, 4)
    assert wrong[0]["explained_by"][0] == {
        "rules": {"start": 0, "overshoot": "stay"},
        "verdict": "sampling",
    }
    assert [claim["explained_by"] for claim in wrong[1:]] == [[], [], []]


def test_the_page_on_monopoly(command):
    ran = command("check", EXAMPLES / "monopoly-2007.toml")
    assert ran.status == 0
    assert "standard errors" in ran.out
    assert "fails by chance 3.5%" in ran.out  # 1 − 0.9973¹³


def test_the_flags_of_an_explanation_can_be_pasted(command):
    first = ["check", "chutes-and-ladders", "length.mean", "33.11"]
    ran = command(*first)
    flags = next(line for line in ran.out.splitlines() if "--set" in line)
    assert (ran.status, command(*first, *shlex.split(flags, comments=True)).status) == (1, 0)


@pytest.mark.parametrize(
    ("value", "printed", "verdict"),
    [
        ("1/8", "12.5 %", "exact"),
        ("1/8", "0.12", "rounded"),
        ("1/8", "0.13", "rounded"),
        ("1/8", "1/9", "wrong"),
        ("2/3", "0.666", "truncated"),
        ("-2/3", "-0.666", "truncated"),
        ("2/3", "0.6666666666666670", "rounded"),
        ("2/3", "0.666666666670", "wrong"),
        ("1/1049", "1 in 1,000", "rounded"),
        ("1/1051", "1 in 1,000", "wrong"),
        ("34", "30", "wrong"),
        ("1/5590264072", "one in 5.59 billion", "rounded"),
        ("3.58e-19", "3.6 × 10⁻¹⁹", "rounded"),
        ("1e-7", "< 1e-6", "exact"),
        ("1e-7", "< 1 in 20 million", "wrong"),
        ("sqrt(2)", "≈ 1.414", "rounded"),
        ("oo", "∞", "exact"),
        ("oo", "12", "wrong"),
        ("0", "1 in 5", "wrong"),
        ("states", "0,1", "exact"),
        ("is_absorbing", "False", "wrong"),
        ("length.mean", "p/p^2", "exact"),
    ],
)
def test_a_printed_figure(value, printed, verdict):
    assert eb.check("[1-p p; 0 1]", value, printed).verdict == verdict


@pytest.mark.parametrize(
    ("question", "printed", "trials", "verdict"),
    [
        # The standard error of a mean wait for a six, over 3,000 games, is 0.1.
        ("length.mean", "6.30", 3000, "sampling"),
        ("length.mean", "6.31", 3000, "wrong"),
        ("2 * length.mean - 1", "11.59", 3000, "sampling"),
        # No sixes in 36 tries has chance 0.00141, and in 37 tries 0.00118.
        ("length.exactly(1)", "0.000", 36, "sampling"),
        ("length.exactly(1)", "0.000", 37, "wrong"),
        ("1 - length.exactly(1)", "1.000", 37, "wrong"),
        ("length.exactly(1)", "0.16", 10**9, "wrong"),
        ("length.moment(1)", "6.30", 3000, "sampling"),
        ("length.at_most(1) - length.at_most(0)", "0.000", 36, "sampling"),
        ("length.at_least(1) - length.at_least(2)", "0.000", 37, "wrong"),
        ("0 * length.exactly(1)", "0.3", 100, "wrong"),
        ("length.median", "5", 100, "sampling"),
        ("length.median", "5", 10**6, "wrong"),
    ],
)
def test_a_simulated_figure(question, printed, trials, verdict):
    assert eb.check("[5/6 1/6; 0 1]", question, printed, trials=trials).verdict == verdict


def test_the_text_says_where_no_error_is_known():
    assert "no standard error" in str(eb.check("[5/6 1/6; 0 1]", "length.mode", "2", trials=9))


CLAIMS = """model = "board.toml"
claim = [
  { ask = "lenght.mean", printed = "3" },
  { ask = "length.mean", printed = "about three" },
  { ask = "length.mean", printed = 2.39 },
  { ask = "length.mean", printed = "153/64" },
  { ask = "length.mean", printed = "15.8", model = "hi-ho-cherry-o" },
  { ask = "length.mean", printed = "1", model = "game.py:pig" },
]
"""


def test_one_bad_claim_hides_no_other_and_the_best_rules_are_named(command, tmp_path):
    (tmp_path / "board.toml").write_text("squares = 8\ndice = [1, 2]\njumps = {2 = 8}")
    (tmp_path / "claims.toml").write_text(CLAIMS)
    verdicts = eb.check(tmp_path / "claims.toml")
    assert [x.verdict for x in verdicts] == [None, None, "wrong", "wrong", "rounded", None]
    assert verdicts.best_rules == {"overshoot": "win"}
    ran = command("check", tmp_path / "claims.toml", tmp_path / "missing.toml")
    assert ran.status == 2
    assert "3 of them, with:\n  --set overshoot=win" in ran.out
    assert all(words in ran.err for words in ("claim 1", "'length'", "missing.toml"))


def test_a_decimal_comma_is_not_taken_for_thousands():
    with refused("no figure"):
        eb.check("[7/8 1/8; 0 1]", "length.exactly(1)", "0,125")


def test_a_group_has_one_error_however_it_is_asked_for(command):
    questions = "long_run.by_group['orange']", "long_run['orange']"
    said = [command("check", "monopoly", x, "0.09", "--trials", 999).out for x in questions]
    assert said[0].splitlines()[1:] == said[1].splitlines()[1:]
    assert command("check", "monopoly", "0 - dice[7]", "-0.167").status == 0


def test_a_file_with_no_claims():
    with refused("no claims"):
        eb.check(ROOT / "pyproject.toml")


def test_rules_that_are_too_costly_are_counted_and_not_tried():
    def walk(squares: int = 3):
        variants = {str(size): {"squares": size} for size in (4, 5, 500)}
        return eb.Game(0, [1], lambda x, _: x + 1, lambda x: x == squares, variants=variants)

    verdict = eb.check(walk, "length.mean", "5", limits={"states": 50})
    assert [each.rules for each in verdict.explained_by] == [{"squares": 5}]
    assert (verdict.tried, verdict.untried) == (2, 1)
    assert "1 set of rules would cost too much" in verdict.remarks[-1]
    assert eb.check(walk, "length.mean", "5").untried == 0


def test_the_sets_of_rules_share_the_limit_on_states(monkeypatch):
    # Two starts, three overshoots and four kinds of extra roll make 23 other sets. Five fit.
    monkeypatch.setattr(explanations, "_STATES", 1)
    verdict = eb.check(eb.Track(9, dice="d2"), "length.mean", "70", limits={"states": 50})
    assert (verdict.tried, verdict.untried) == (5, 18)


def test_rules_that_there_was_no_time_for_are_counted(monkeypatch):
    claim = eb.Track(squares=2, dice="d2"), "length.mean", "1.5"
    tried = eb.check(*claim).tried
    monkeypatch.setattr("exactboard.studies.claims.explanations._SECONDS", 0)
    verdict = eb.check(*claim)
    assert (verdict.verdict, verdict.explained_by, verdict.tried) == ("wrong", [], 0)
    assert verdict.untried >= tried > 0
