"""Observed sequences as people hold them. Each is counted rightly, or refused with the cause."""

import datetime
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.formats.observed import bulk
from tests.support import R, noted, quietly, refused


def counted(model):
    states, counts = model.states, model.counts.tolist()
    pairs = ((i, j) for i in range(len(states)) for j in range(len(states)))
    return {f"{states[i]}{states[j]}": counts[i][j] for i, j in pairs if counts[i][j]}


def fitted(given, **rules):
    with quietly():
        return eb.fit(given, **rules)


def dated(*times):
    return "date,weather\n" + "".join(f"{t},{x}\n" for t, x in zip(times, "aabba", strict=True))


AABBA = {"aa": 1, "ab": 1, "bb": 1, "ba": 1}
# The same, with a gap between the two b.
GAPPED = {"aa": 1, "ab": 1, "ba": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\na\nb\nb\na\n", AABBA),
        ("state\na\na\nb\nb\na\n", AABBA),
        ("a,a,b,b,a\n", AABBA),
        ("a a b b a\n", AABBA),
        ("a\na\nb\n\nb\na\n", GAPPED),
        ("a\na\nb\nNA\nb\na\n", GAPPED),
        ('x <- c("a", "a", "b", "b", "a")', AABBA),
        ("[1, 1, 2, 2, 1]", {"11": 1, "12": 1, "22": 1, "21": 1}),
        ("time,state\n4,a\n0,a\n3,b\n1,a\n2,b\n", AABBA),
        ("time,state\n0,a\n1,a\n2,b\n5,b\n6,a\n", GAPPED),
        ("time,state\n0,a\n0.5,a\n1,b\n1.5,b\n2,a\n", AABBA),
        ("wave;status\nw9;a\nw10;a\nw11;b\nw12;b\nw13;a\n", AABBA),
        ("id,time,state\n1,0,a\n2,1,a\n1,1,a\n2,0,b\n1,2,b\n", GAPPED),
        ("patient,state\nx,a\ny,b\nx,a\nx,b\ny,a\n", GAPPED),
        (
            "Our log\n,id,time,state\n0,1,0,a\n1,1,1,a\n2,1,2,b\n3,2,3,b\n4,2,4,a\nSource: us\n",
            GAPPED,
        ),
        ("id,2021,2022,2023\nx,a,a,b\ny,,b,a\n", GAPPED),
        (dated("2024-02-27", "2024-02-28", "2024-02-29", "2024-03-01", "2024-03-02"), AABBA),
        (dated("2024-01-31", "2024-02-29", "2024-03-31", "2024-05-31", "2024-06-30"), GAPPED),
        (dated("30 Jan 2024", "31 Jan 2024", "1-Feb-2024", "2 February 2024", "Feb 3 2024"), AABBA),
        (dated("2023-11", "2023-12", "2024-01", "2024-02", "2024-03"), AABBA),
        (dated(20231230, 20231231, 20240101, 20240102, 20240103), AABBA),
        (dated("2023Q3", "2023Q4", "2024Q1", "2024Q3", "2024Q4"), GAPPED),
        (dated("30/12/2023", "31/12/2023", "01/01/2024", "02/01/2024", "03/01/2024"), AABBA),
        (dated("1/1/2024", "1/2/2024", "1/3/2024", "1/4/2024", "1/5/2024"), AABBA),
        (dated(*(f"2024-01-01 {hour}:00" for hour in (8, 9, 10, 12, 13))), GAPPED),
    ],
)
def test_a_file(text, expected, tmp_path):
    (path := tmp_path / "log.csv").write_text(text)
    assert counted(noted(path)) == counted(fitted(path)) == expected


@pytest.mark.parametrize(
    ("text", "words", "table", "expected"),
    [
        ("weather\na\na\nb\nb\na\n", "heading", {"range": "A2:"}, AABBA),
        (dated(0, 2, 4, 7, 9), "Row 4 and row 5 are 3 apart", {"time": "none"}, None),
        (
            dated("Mon", "Tue", "Wed", "Thu", "Fri"),
            "'Mon' is no time",
            {"time": "none", "state": "B"},
            AABBA,
        ),
        ("t,who,state\n0,x,a\n1,x,a\n2,x,b\n0,y,b\n1,y,a\n", "table.id", {"id": "who"}, GAPPED),
        (
            "day,sky,wind\n1,a,n\n2,a,n\n3,b,s\n4,b,n\n5,a,s\n",
            "table.state",
            {"state": "sky"},
            AABBA,
        ),
        (
            "1,0,a\n1,1,a\n1,2,b\n2,0,b\n2,1,a\n",
            "no header",
            {"id": "A", "time": "B", "state": "C"},
            GAPPED,
        ),
        ("id,time,state\n", "no observations", None, None),
        (dated(0, 1, "", 3, 4), "Row 4 has no time", None, None),
        ("id,time,state\n1,0,a\n,1,a\n", "Row 3 has no subject", None, None),
        ("time,state\n0,wet\n1,dry\n2,Wet\n3,wet\n", "spelt nearly", None, None),
        ("day,price\n1,1.5\n2,1.7\n3,1.5\n4,1.2\n", "should have a state", None, None),
        ("time,state\n0,a\ntime,state\n1,a\n", "should have a state", None, None),
        (dated("1/1/24", "2/1/24", "1/2/24", "3/1/24", "2/2/24"), "day or the month", None, None),
    ],
)
def test_a_refusal_and_its_mend(text, words, table, expected):
    with refused(words):
        fitted(text)
    if table:
        assert counted(
            fitted(text, table={"state": "weather", **table} if expected is None else table)
        ) == (expected or AABBA)


def test_what_was_assumed_is_noted():
    notes = fitted("id,year,state,age\n1,2004,b,9\n1,2000,a,5\n1,2002,a,7\n1,2008,a,13\n").notes
    for words in "'age'", "2 apart", "1 gap", "order of their times", "absorbing: 'b'":
        assert any(words in note for note in notes)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("aabba", AABBA),
        ("a -> a -> b -> b -> a", AABBA),
        (iter("aabba"), AABBA),
        (np.array(list("aabba")), AABBA),
        (["a", "a", "b", None, "b", "a"], GAPPED),
        (pd.Series(["a", "a", "b", np.nan, "b", "a"]), GAPPED),
        ([["a", "a", "b"], [], ("b", "a")], GAPPED),
        ({"x": "aab", "y": "ba"}, GAPPED),
        ({"time": [4, 3, 2, 1, 0], "state": list("abbaa")}, AABBA),
        ([{"t": t, "state": x} for t, x in enumerate("aabba")], AABBA),
        (pd.DataFrame({"sky": list("aabba")}, pd.date_range("2024-01-01", periods=5)), AABBA),
        (pd.DataFrame({"id": [1, 1, 1, 2, 2], "state": list("aabba")}), GAPPED),
    ],
)
def test_python_s_sequences(given, expected):
    assert counted(fitted(given)) == expected


def test_a_workbook_s_dates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["date", "state"])
    for day, state in zip((1, 2, 3, 5, 6), "aabba", strict=True):
        book.active.append([datetime.date(2024, 5, day), state])
    book.save(tmp_path / "log.xlsx")
    assert counted(noted(tmp_path / "log.xlsx")) == GAPPED


def test_the_start_the_prior_and_unseen_states():
    chain = eb.fit([[10, 9, 10], [9, 9]], prior="1/2", states=[9, 10, 11])
    assert chain.after(0)[10] == 1
    assert chain.matrix.tolist()[0] == [R(3, 7), R(3, 7), R(1, 7)]
    assert eb.text(eb.fit("aaaba", prior="c").matrix["a", "b"]) == "(c + 1)/(2*c + 3)"
    with refused("prior"):
        eb.fit("aab", prior=-1)


CELLS = st.tuples(st.integers(1, 3), st.integers(0, 7))
LOGS = st.dictionaries(CELLS, st.sampled_from(["up", "down", "NA"]), min_size=6)


@pytest.mark.parametrize("length", [0, 10**9], ids=["in bulk", "as a table"])
@settings(max_examples=30)
@given(
    LOGS,
    st.permutations(["id", "time", "state"]),
    st.sampled_from(",;\t"),
    st.sampled_from(["", '"']),
)
def test_any_log_has_the_counts_of_its_neighbouring_times(length, log, order, delimiter, quote):
    rows = [{"id": who, "time": time, "state": state} for (who, time), state in log.items()]
    lines = [order, *([row[name] for name in order] for row in rows)]
    text = "".join(delimiter.join(f"{quote}{x}{quote}" for x in line) + "\n" for line in lines)
    pairs = ((x, log.get((who, time + 1), "NA")) for (who, time), x in log.items())
    expected = Counter(x + y for x, y in pairs if "NA" not in (x, y))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk, "_LONG_TEXT", length)
        if expected:
            assert counted(fitted(text, table={"step": 1})) == expected
        else:
            with refused("no transition"):
                fitted(text, table={"step": 1})


def test_subjects_whose_names_differ_only_in_form():
    log = "id,time,state\n{},0,a\nzoé,1,b\nzoé,2,a\n"
    assert counted(fitted(log.format("zoe\u0301"))) == {"ab": 1, "ba": 1}
    assert "'ZOÉ' and 'zoé' are taken to be two subjects" in fitted(log.format("ZOÉ")).notes[0]


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 3), min_size=2, max_size=6), min_size=1, max_size=4))
def test_any_lists_have_the_counts_of_their_pairs(sequences):
    expected = Counter(f"{i}{j}" for each in sequences for i, j in pairwise(each))
    assert counted(fitted(sequences)) == expected


WORDS = 'id|time|state|date|t1|2020|a|b|aabbab|0|1|2|0.5|NA||2024-01-02|1/2/24|9:00|1e999|->|"|#|é'
JUNK = st.lists(st.lists(st.sampled_from(WORDS.split("|")), max_size=4), max_size=7)


@settings(max_examples=200)
@given(
    JUNK, st.sampled_from(", ;"), st.sampled_from([0, 10**9]), st.sampled_from([{}, {"state": "B"}])
)
def test_any_table_is_fitted_or_refused(rows, delimiter, length, table):
    with pytest.MonkeyPatch.context() as patch, suppress(eb.ExactboardError):
        patch.setattr(bulk, "_LONG_TEXT", length)
        chain = fitted("\n".join(map(delimiter.join, rows)) + "\n", table=table)
        assert all(sum(row) == 1 for row in chain.matrix.tolist())
