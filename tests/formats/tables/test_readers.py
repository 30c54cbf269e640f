import datetime
from fractions import Fraction

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import exactboard as eb
from tests.support import R, noted, quietly, refused

ROWS = [[0.25, 0.75], [0.1, 0.9]]
MATRIX = sympy.Matrix([[R(1, 4), R(3, 4)], [R(1, 10), R(9, 10)]])
EDGES = [("a", "a", 0.25), ("a", "b", 0.75), ("b", "a", 0.1), ("b", "b", 0.9)]
GRAPH = nx.MultiDiGraph()
GRAPH.add_weighted_edges_from([*EDGES[:3], ("b", "b", "1/2"), ("b", "b", Fraction(2, 5))])

UNNAMED = [
    ROWS,
    MATRIX,
    sympy.Matrix(ROWS),
    np.array(ROWS),
    np.array(ROWS, dtype=np.float32),
    pd.DataFrame(ROWS),
    "P = np.array([[0.25, 0.75],  # first row\n              [0.1, 0.9]], dtype=float)",
    "from sympy import *\nMatrix([[Rational(1, 4), S(3)/4], ['1/10', '9/10']])",
    "[[0.25 0.75]\n [0.1  0.9 ]]",
    "P = [ ... \n 1/4, 1 - 1/4  % first row\n 10% 90% ];",
    "P = {{1/4, 3/4}, (* first *) {1/10, 9/10}} // MatrixForm",
    "((1/4, 3/4), (1/10, 9/10))",
    r"$$P = \left(\begin{array}{c|c} \tfrac14 & \dfrac{3}{4} \\[2pt]"
    r" \hline 10\% & 0.9 \end{array}\right)$$",
    "0,25;0,75\n0,1;0,9",
    "1/4 3/4; 1/10 9/10",
    "P = [1//4 3//4; 1//10 9//10]",
    "2×2 Matrix{Float64}:\n 0.25  0.75\n 0.1   0.9",
    '"""A chain."""\nnp.random.seed(0)\nP = np.matrix("1/4 3/4; .1 .9")\nassert P.ndim == 2',
    "Moves by month, Table 2 2024\n1/4 3/4\n1/10 9/10",
    "# From a sheet\nThe weather in one city\n0.25 0.75\n0.1 0.9\n",
    ",0,1\n0,0.25,0.75\n1,0.1,0.9",
    "1/4*[[1, 3], [2/5, 18/5]]",
    "P = np.array([[5, 15], [2, 18]]) / 20",
    "[5 15; 2 18]./20;",
    "1/4*[[5, 15], [2, 18]]/5",
    "P <- matrix(c(0.25, 0.75,  # first row\n  0.1, 0.9), nrow = 2, byrow = TRUE)",
    "matrix(c(1/4, 0.1, 3/4, 0.9), 2, 2)",
    "rbind(c(1/4, 3/4), c(0.1, 0.9))",
    "cbind(c(1/4, 0.1), c(3/4, 0.9))",
    sympy.pretty(MATRIX, use_unicode=True),
    "0 0 1/4\n0 1 3/4\n1 0 1/10\n1 1 9/10",
]
NAMED = [
    {"a": {"a": 0.25, "b": 0.75}, "b": {"b": 0.9, "a": 0.1}},
    {"states": ["a", "b"], "transition_matrix": ROWS},
    {"transitions": {"a": {"a": 0.25, "b": 0.75}, "b": {"b": 0.9, "a": 0.1}}},
    {(a, b): x for a, b, x in EDGES},
    pd.DataFrame(EDGES, columns=["from", "to", "p"]).to_dict(),
    pd.DataFrame(ROWS, index=["a", "b"], columns=["a", "b"]).to_dict("split"),
    EDGES,
    GRAPH,
    pd.DataFrame(ROWS, index=["a", "b"], columns=["a", "b"]),
    pd.DataFrame(ROWS, columns=["a", "b"]),
    pd.DataFrame(EDGES, columns=["from", "to", "probability"]),
    [{"source": a, "target": b, "p": x} for a, b, x in EDGES],
    "{'a': {'a': 1/4, 'b': 3/4}, 'b': {'a': 0.1, 'b': 0.9}}",
    "states = ['a', 'b']\nP = [[0.25, 0.75], [0.1, 0.9]]",
    'matrix(c(1/4, 3/4, .1, .9), ncol=2, byrow=T, dimnames=list(c("a", "b"), c("a", "b")))',
    "pd.DataFrame([[0.25, 0.75], [0.1, 0.9]], index=['a', 'b'], columns=['a', 'b'])",
    "s = ['a', 'b']\nP = np.array([[.25, .75], [.1, .9]])\ndf = pd.DataFrame(P, s, columns=s)\ndf",
    "DataFrame({'a': [0.25, 0.1], 'b': [0.75, 0.9]}, index=['a', 'b'])",
    "pd.DataFrame({'a': {'a': 0.25, 'b': 0.1}, 'b': {'b': 0.9, 'a': 0.75}})",
    "a -> a: 1/4\na -> b: 3/4\nb -> a: 0.1\nb -> b: 0.9",
    "rbind(a = c(1/4, 3/4), b = c(0.1, 0.9))",
    "Two \n A  2 - dimensional discrete Markov Chain defined by the following states: \n a, b \n"
    " The transition matrix  (by rows)  is defined as follows: \n"
    "     a    b\na 0.25 0.75\nb 0.10 0.90",
    "a,b\n0.25,0.75\n0.1,0.9",
    "a,0.25,0.75\nb,0.1,0.9",
    "     a     b\na  0.25  0.75\nb  0.10  0.90",
    "| | **a** | **b** |\n|:-|:-:|-:|\n| a | $\\frac{1}{4}$ | 3/4 |\n| b | 0.1 | 0.9 |",
    r"\bordermatrix{ & \text{a} & \text{b} \cr a & 1/4 & 3/4 \cr b & 0.1 & 0.9 \cr}",
    r"\bordermatrix{ & a & b \cr a & \frac{1}{2^{\frac{4}{2}}} & 3/4 \cr b & 0.1 & 0.9}",
    "Probability;To;From\n25%;a;a\n75%;b;a\n0,1;a;b\n0,9;b;b",
]


@pytest.mark.parametrize("model", UNNAMED + NAMED, ids=lambda model: repr(model)[:40])
def test_one_matrix_in_every_form(model):
    chain = eb.analyze(model)
    assert chain.matrix == MATRIX
    assert chain.states == (["a", "b"] if any(model is each for each in NAMED) else [0, 1])


@pytest.mark.parametrize(
    "text",
    [
        "1-p,p\nq,1-q",
        "r,p,q\np,q,r\nq,r,p",
        "p,q\n0,1",
        "a,b,c\nb,0,e\nc,e,f",
        ",1\n,1",
        "p(1-q),1-p(1-q)\nq,1-q",
    ],
)
def test_symbols_and_blanks_on_the_edge_are_not_taken_for_names(text):
    assert noted(text).states == list(range(text.count("\n") + 1))


def test_blank_cells_of_a_frame_are_zero():
    frame = pd.DataFrame({"a": {"b": 1.0}, "b": {"a": 1.0}}).sort_index()
    assert eb.analyze(frame).period == 2


def test_a_compiled_graph_reads_back():
    with quietly():
        assert eb.analyze(eb.analyze("hi-ho-cherry-o").graph).length.median == 12


def saved(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_workbook_s_one_table_is_found(tmp_path):
    file = saved(tmp_path, Notes=[["Read me"]], Chain=[["Title"], [], *([None, *x] for x in ROWS)])
    assert eb.analyze(file).matrix == MATRIX


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    file = saved(tmp_path, First=[[0, 1], [1, 0]], Second=ROWS)
    assert eb.analyze(file, sheet="Second").matrix == MATRIX
    with refused("'First', 'Second'", "sheet="):
        eb.analyze(file)


@pytest.mark.parametrize(
    ("cell", "word"), [(datetime.date(2026, 1, 4), "date"), ("=1/4", "formula")]
)
def test_a_cell_that_holds_no_number(tmp_path, cell, word):
    with refused("Cell A1", word):
        eb.analyze(saved(tmp_path, Chain=[[cell, 0.75], ROWS[1]]))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.xlsx", "not a workbook", ["workbook"]),
        ("a.lab", '0="init" 1="won"\n1: 0\n2: 1\n', ["labels", ".tra"]),
        ("a.srew", "3 1\n1 2\n", ["rewards", ".tra"]),
        ("a.csv", "\n\n", ["no table"]),
        ("a.csv", "1,0\0\0\0", ["isn't text"]),
    ],
)
def test_a_bad_file(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with refused(name, *words):
        eb.analyze(tmp_path / name)


SAMPLES = [("a.txt", x) for x in UNNAMED + NAMED if isinstance(x, str)]
SAMPLES += [("a.toml", 'squares = 9\ndice = "d2"\njumps = {1 = 4}')]
SAMPLES += [("a.json", '{"squares": 9, "dice": {"1": 0.5, "2": 0.5}, "jumps": [[1, 4]]}')]
edits = st.tuples(
    st.integers(0, 200), st.integers(0, 9), st.text("01a-.,;:=|&%#\"'\\()[]{}\n ", max_size=3)
)


@settings(max_examples=800)
@given(st.sampled_from(SAMPLES), st.lists(edits, min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, sample, changes):
    name, text = sample
    for place, cut, added in changes:
        place %= len(text) + 1
        text = text[:place] + added + text[place + cut :]
    file = tmp_path_factory.getbasetemp() / name
    file.write_text(text, encoding="utf-8")
    try:
        matrix = noted(file).matrix
    except eb.ExactboardError:
        return
    assert all(sympy.cancel(sum(row)) == 1 for row in matrix.tolist())


@pytest.mark.parametrize(
    ("text", "states", "first_row"),
    [
        ("from,to,p\n0,00,1/2\n0,1,1/2\n1,0,1\n00,00,1", ["0", "1", "00"], [0, R(1, 2), R(1, 2)]),
        ("from,to,p\n1,2.0,1\n2,1.0,1", [1, 2], [0, 1]),
        ("A,B,1\nB,#C,1\n#C,A,1", ["A", "B", "#C"], [0, 1, 0]),
        ("from,to,count,probability\n0,1,3,1\n1,0,7,1", [0, 1], [0, 1]),
        ("from,to,Transition prob.\n0,1,1\n1,0,1", [0, 1], [0, 1]),
        ("von;nach;Chance in %\nA;B;1\nB;A;1", ["A", "B"], [0, 1]),
        (
            ",Start,Mid,End\nStart,0,.5,.5\nMid,0,.5,.5",
            ["Start", "Mid", "End"],
            [0, R(1, 2), R(1, 2)],
        ),
        ("P =\n\n 0.5000 0.5000\n 0.2000 0.8000", [0, 1], [R(1, 2), R(1, 2)]),
        ("to\\from,A,B,C\nA,0,0,1\nB,1,0,0\nC,0,1,0", ["A", "B", "C"], [0, 1, 0]),
        ("     [,1] [,2]\n[1,] 0.25 0.75\n[2,] 1.00 0.00", [1, 2], [R(1, 4), R(3, 4)]),
        ("## \t[,1] [,2]\n## [1,] 0.25 0.75\n## [2,] 1.00 0.00", [1, 2], [R(1, 4), R(3, 4)]),
        (
            " The transition matrix  (by cols)  is defined as follows: \n"
            "  a b c\na 0 0 1\nb 1 0 0\nc 0 1 0",
            ["a", "b", "c"],
            [0, 1, 0],
        ),
        (",[a b],[c]\n[a b],0,1\n[c],1,0", ["[a b]", "[c]"], [0, 1]),
        ("        a    b\n[1,] 0.25 0.75\n[2,] 1.00 0.00", ["a", "b"], [R(1, 4), R(3, 4)]),
        (",a,b,all\na,0,.5,.5\nb,.5,0,.5\nall,.5,0,.5", ["a", "b", "all"], [0, R(1, 2), R(1, 2)]),
        ("a,,b\n1/4,a,3/4\n1,b,0", ["a", "b"], [R(1, 4), R(3, 4)]),
        (",a,b,status\na,0,1,checked\nb,1,0,", ["a", "b"], [0, 1]),
        (r"\frac{1}{4}\begin{pmatrix}1&3\\2&2\end{pmatrix}", [0, 1], [R(1, 4), R(3, 4)]),
        ("[q q 0; p 0 q; 0 p p]", [0, 1, 2], [1 - sympy.Symbol("p"), sympy.Symbol("p"), 0]),
    ],
)
def test_forms_that_are_easy_to_misread(text, states, first_row):
    chain = noted(text)
    assert (chain.states, list(chain.matrix[0, :])) == (states, first_row)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("from,to,probability\nA,B,0,5\nA,A,0,5\nB,A,1", "more cells"),
        (",start,home\nstrat,1/2,1/2\nhome,0,1", "'strat'"),
        (r"\begin{pmatrix}0&1\\1&0\end{pmatrix}^T", "^T"),
        (r"\begin{pmatrix}1\end{pmatrix} \begin{pmatrix}1\end{pmatrix}", "just the matrix"),
        (r"\begin{pmatrix}0.1\overline{6}&0.8\overline{3}\\0&1\end{pmatrix}", "overline"),
        ("[[1,3],[2,2]]^2", "outside its brackets"),
        ("matrix(c(1, 0, 0, 1), nrow = 4)", "no square"),
        ("matrix(c(1, 0, 0, 1), 2, TRUE)", "no square"),
        ("matrix(c(1, 0, 0, 1), 2, byrow = yes)", "TRUE or FALSE"),
        ("matrix(c(1, 0, 0, 1), 2, dimnames = list(s, s))", "Spell it out"),
        ("matrix(c(1) ncol = nrow = 1)", "can't be read"),
        ("matrix(nrow = c(1))", "don't fit"),
        ("rbind(c(1, 0), c(1))", "differ in length"),
        ("[log(2) 0 1; 0 1 0; 1 0 1]", "Row 0, column 0"),
        ("[p^99999 0; 0 1]", "Row 0, column 0"),
        ("[1-p(1) p(1); p(2) 1-p(2)]", "index"),
        ("[0.(3) 0.(6); 0 1]", "repeating"),
        ("[1/0 0; 0 1]", "Row 0, column 0"),
        ("[None 1/2; 0 1]", "None"),
        ("[n/a 1/2; 0 1]", "n/a"),
    ],
)
def test_forms_that_are_refused_and_not_guessed_at(text, word):
    with refused(word):
        eb.analyze(text)


def test_symbols_run_together_are_noted():
    assert "p*q" in noted("[1-pq pq 0; 0 1-p p; 0 0 1]").notes[0]
    assert "p*q" in noted("[p^2 2pq q^2; 0 1 0; 0 0 1]").notes[0]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,Total\na,1,3,4\nb,2,2,4\nTotal,3,5,8",
        ",a,b,All\na,1,3,4\nb,2,2,4\nAll,3,5,8",
        ",a,b\na,1,3\nb,2,2\nSum,3,5",
        ",a,b,All\na,1,3,4\nb,2,2,4",
    ],
)
def test_the_margins_of_counts_are_no_state(text):
    with refused("sums", "Remove it"):
        eb.analyze(text, normalize=True)


def test_a_matrix_starts_from_a_vector():
    assert list(eb.analyze(ROWS, start=["1/2", 0.5]).after(1).values()) == [R(7, 40), R(33, 40)]
    assert eb.analyze(ROWS).ask("starting_at([0, 1]).after(1)[0]") == R(1, 10)
    with refused("3 chances for 2 states"):
        eb.analyze(ROWS, start=[1, 0, 0])


def test_a_value_may_leave_its_partner_at_zero():
    assert noted("[p q; q p]", values={"p": 1}).absorbing == [0, 1]


def test_our_own_latex_reads_back(tmp_path):
    chain = eb.analyze("[1-p p; 1/(1+q) q/(1+q)]", states=["dry", "wet"])
    eb.export(chain, tmp_path / "a.tex")
    assert eb.analyze(tmp_path / "a.tex").stationary == chain.stationary


def test_rows_and_columns_that_begin_with_different_states():
    assert eb.analyze(",end,a\na,1/2,1/2\nend,1,0").length.mean == 2
    assert eb.analyze(",a,end\nend,0,1\na,1/2,1/2").length.mean == 2
    either = eb.analyze(",b,a\na,1,0\nb,1/2,1/2")
    assert either.stationary["a"] == R(1, 3)
    with refused("begin with different states", "--set start"):
        either.after(1)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_a_larger_array_is_read_by_its_entries_that_are_not_zero(form):
    rows = [[0, 0.25, 0, 0.75], [0, 0, 1, 0], [0.1, 0, 0.9, 0], [0, 0, 0, 1]]
    assert eb.analyze(form(np.array(rows))).matrix == sympy.Matrix(rows).applyfunc(sympy.nsimplify)
