"""Walks on undirected graphs."""

import pickle

import networkx as nx
import pytest
import sympy

import exactboard as eb
from tests.support import R, noted, refused


def test_a_commute_takes_twice_the_edges_times_the_resistance():
    # In the complete graph on n vertices, two vertices have the resistance 2/n.
    walk = eb.analyze(nx.complete_graph(6))
    assert 2 * walk.time_to(3).mean == 2 * 15 * R(2, 6)


def test_vertices_may_be_tuples_and_weights_floats():
    graph = nx.grid_2d_graph(2, 2)
    graph.edges[(0, 0), (0, 1)]["weight"] = 0.5
    assert pickle.loads(pickle.dumps(eb.analyze(graph))).stationary[0, 0] == R(3, 14)


def test_parallel_edges_add_up_and_a_loop_counts_once():
    rows = [[R(1, 3), R(2, 3)], [1, 0]]
    assert eb.analyze("a -- b; b -- a; a -- a").matrix.tolist() == rows
    assert eb.analyze(nx.MultiGraph(["ab", "ba", "aa"])).matrix.tolist() == rows


def test_a_file_of_paths_with_comments(tmp_path):
    (file := tmp_path / "kite.txt").write_text("# a kite\n3 -- 1 -- 2 -- 3\n3 -- 4  # its tail\n")
    assert dict(eb.analyze(file).stationary) == {1: R(1, 4), 2: R(1, 4), 3: R(3, 8), 4: R(1, 8)}


@pytest.mark.parametrize("title", ["Weather -- March", "Weather in March..."])
def test_a_title_is_neither_an_edge_nor_a_variable(title):
    assert noted(f"{title}\n,a,b\na,1/2,1/2\nb,1,0").stationary["a"] == R(2, 3)


def test_rules():
    text, w = "a -- b: w, b -- c", sympy.Symbol("w")
    assert eb.analyze(text, start="b", finished=["a", "c"]).outcomes["a"] == w / (w + 1)
    assert eb.analyze(text, values={"w": 3}).stationary["a"] == R(3, 8)
    assert eb.analyze(text, time="continuous").time_to("b").mean == 1 / w
    assert noted(text, values={"w": 0}).absorbing == ["a"]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("a -- b\nb -> c", ["Line 2", "no edge"]),
        ("a -- b: -1", ["'a' -- 'b'", "negative"]),
        ("a - b, b - c", ["a -- b"]),
        (nx.Graph(), ["empty"]),
        (nx.Graph([(0, 1, {"probability": 1})]), ["no direction"]),
    ],
)
def test_refusal(model, words):
    with refused(*words):
        eb.analyze(model)
