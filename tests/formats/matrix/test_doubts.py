"""Slips and second meanings are refused, and what only looks like one is read."""

import pickle

import networkx as nx
import pytest

import exactboard as eb
from tests.support import R, noted, refused


def forms(name, other):
    """Return a chain and a decision table in which `other` has no row."""
    return [
        f"from,to,p\n{name},mid,1\nmid,{name},.5\nmid,{other},.5",
        f"from,action,to,p\n{name},x,mid,1\nmid,x,{name},1\nmid,y,{other},1",
        {name: {"mid": 1}, "mid": {name: 0.5, other: 0.5}},
        nx.DiGraph([(name, "mid", {"p": 1}), ("mid", other, {"p": 1})]),
    ]


@pytest.mark.parametrize(
    ("name", "slip"),
    [
        ("Sunny", "Suny"),
        ("Sunny", "Sunnny"),
        ("Sunny", "Snuny"),
        ("Sunny", "Sunnu"),
        ("Working", "orking"),
        ("WORKING", "WORKNG"),
        ("good", "Good"),
        ("Dry", "Dyr"),
        ("Low", "Loe"),
        ("Off", "Of"),
        ("in progress", "in_progress"),
        ("Stage two", "Stge two"),
        ("décédé", "decede"),
    ],
)
def test_a_mistyped_state_is_no_ending(name, slip):
    for model in forms(name, slip):
        with refused(repr(name), repr(slip), "finished"):
            eb.analyze(model)
        with refused(repr(slip)):
            eb.analyze(model, finished="mid")
        assert noted(model, finished=slip, strategy="random").outcomes[slip] == 1


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("S1", "S2"),
        ("Phase 1", "Phase 11"),
        ("Stage A", "Stage B"),
        ("Stage II", "Stage III"),
        ("BB", "BBB"),
        ("HHT", "HTH"),
        ("AA", "AA-"),
        ("hired", "fired"),
        ("on", "won"),
        ("employed", "unemployed"),
    ],
)
def test_names_that_differ_on_purpose(name, other):
    assert noted(forms(name, other)[0]).outcomes[other] == 1


def test_a_mistyped_source_takes_no_action_away():
    text = "from,action,to,p\ngood,run,worn,1\nworn,run,worn,1\nwron,repair,good,1"
    with refused("'wron' is never entered", "'worn'", "start"):
        eb.analyze(text)


@pytest.mark.parametrize(
    "pair", ["yes,no", "Y,N", "high,low", "ja,nein", "stay,leave", "likely,0.5", "TRUE,FALSE"]
)
def test_words_are_no_symbols(pair):
    with refused(pair.partition(",")[0] if "TRUE" in pair else "is a word"):
        eb.analyze(f",a,b\na,{pair}\nb,0,1")


def test_rates_may_have_names():
    chain = noted("from,to,rate\nup,down,fail\ndown,up,repair", time="continuous")
    assert str(chain.stationary["up"]) == "repair/(fail + repair)"
    with refused("'unknown' is a word"):
        eb.analyze("from,to,rate\nup,down,2\ndown,up,unknown", time="continuous")


@pytest.mark.parametrize(
    "text",
    [
        "from,to,rate\na,b,1\nb,a,1/2\nb,c,1/2",
        "from,to,per hour\na,b,1\nb,a,1/2\nb,c,1/2",
        "from,to,lambda\na,b,1\nb,a,1/2\nb,c,1/2",
        "from,to,x\n,,1/day\na,b,1\nb,a,1/2\nb,c,1/2",
        "Transition intensities\n,a,b,c\na,0,1,0\nb,.5,0,.5\nc,0,0,0",
        "rates = [[0, 1, 0], [.5, 0, .5], [0, 0, 0]]",
        "# a CTMC\n0 1 0\n.5 0 .5\n0 0 0",
    ],
)
def test_rates_that_sum_to_1(text):
    with refused("time", "continuous"):
        eb.analyze(text)
    assert [noted(text, time=x).length.variance for x in ("continuous", "discrete")] == [12, 8]


def test_rates_of_staying_are_probabilities():
    assert noted("from,to,retention rate\na,a,3/4\na,b,1/4").length.variance == 12


@pytest.mark.parametrize(
    "text",
    [
        "from,to,p\nb,c,.5\nb,end,.5\na,b,1\nc,b,1",
        "from,action,to,p\nb,x,c,.5\nb,x,end,.5\na,x,b,1\nc,x,b,1",
        "Start:,a\n,b,c,a,end\nb,0,.5,0,.5\nc,1,0,0,0\na,1,0,0,0",
        "initial,0,0,1,0\n,b,c,a,end\nb,0,.5,0,.5\nc,1,0,0,0\na,1,0,0,0",
    ],
)
def test_a_start_that_is_in_doubt(text):
    chain = pickle.loads(pickle.dumps(noted(text)))
    assert chain.starting_at("a").length.mean == noted(text, start="a").length.mean == 4
    with refused("--set start"):
        _ = chain.length.mean


CYCLE = ",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0"


@pytest.mark.parametrize(
    "title",
    [
        "Rows are TO and columns are FROM",
        "# columns: today; rows: tomorrow",
        "Moves from column to row",
        "Column-stochastic",
        "to \\ from",
        "Origin across the top",
        "The transposed matrix",
        "Each row is a destination",
    ],
)
def test_a_title_that_turns_the_matrix_round(title):
    with refused("orientation", title[-4:]):
        eb.analyze(f"{title}\n{CYCLE}")
    assert noted(f"{title}\n{CYCLE}", orientation="columns").after(1)["c"] == 1
    assert noted(f"{title}\n,a,b\na,1/4,1\nb,3/4,0").after(1)["b"] == R(3, 4)


@pytest.mark.parametrize(
    "title", ["Rows are from and columns are to", "From row to column", "Rows sum to 1"]
)
def test_a_title_that_says_the_usual(title):
    assert eb.analyze(f"{title}\n{CYCLE}", normalize=True).after(1)["b"] == 1
