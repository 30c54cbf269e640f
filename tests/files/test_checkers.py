import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.support import noted, refused

STORM_TRA = "dtmc\n0 0 1\n1 0 0.5\n1 2 0.5\n2 2 1\n"
STORM_LAB = "#DECLARATION\ninit end\n#END\n0 end\n1 init\n2 end\n"
DRN = """// A comment
@type: DTMC
@parameters
p
@placeholders
$0 : (-1*p+1)/(1)
@reward_models
steps
@nr_states
2
@nr_choices
2
@model
state 0 [0] "the end"
\taction 0 [0]
\t\t0 : 1
state 1 [1] init
//[x=1]
\taction 0 [0]
\t\t0 : (p)/(1)
\t\t1 : $0
"""


def test_storm_s_labels_give_the_start_and_groups(tmp_path):
    (tmp_path / "a.tra").write_text(STORM_TRA)
    (tmp_path / "a.lab").write_text(STORM_LAB)
    assert dict(eb.analyze(tmp_path / "a.tra").after(1).by_group) == {"init": 0, "end": 1}
    (tmp_path / "a.drn").write_text(DRN)
    assert eb.analyze(tmp_path / "a.drn").time_to("the end").mean == 1 / sympy.Symbol("p")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.tra", "2 2 3\n0 0 1 1", ["DTMC"]),
        ("a.tra", "ctmc\n0 1 3", ["DTMC"]),
        ("a.tra", "2 3\n0 1 1\n1 1 1", ["3 transitions", "has 2"]),
        ("a.tra", "2 1\n0 2 1", ["State 2"]),
        ("a.tra", "2 1\n0 one 1", ["Line 2"]),
        ("a.tra", "99999999999 0", ["--limit states"]),
        ("a.drn", DRN.replace("DTMC", "MDP"), ["DTMC"]),
        ("a.drn", DRN.partition("state 1")[0], ["announces 2"]),
    ],
)
def test_a_bad_file(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with refused(name, *words):
        eb.analyze(tmp_path / name)


@settings(max_examples=300)
@given(st.sampled_from([("a.tra", STORM_TRA), ("a.drn", DRN)]), st.data())
def test_a_changed_file_is_read_or_refused(tmp_path_factory, sample, data):
    name, text = sample
    place, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
    file = tmp_path_factory.getbasetemp() / name
    file.write_text(
        text[:place] + data.draw(st.text('01a-.:$@#"[]\n ', max_size=3)) + text[place + cut :]
    )
    try:
        matrix = noted(file).matrix
    except eb.ExactboardError:
        return
    assert all(sympy.cancel(sum(row)) == 1 for row in matrix.tolist())
