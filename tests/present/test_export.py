import shutil
import subprocess

import networkx as nx
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactboard as eb
from tests.strategies import matrices
from tests.support import DRUNKARD, OZ, PIG, R, refused

HOSTILE = ["<b>", r"50%_&\input", "=1+1", '[red] "a";b|c', "#,@model"]
MODELS = {
    "a trap": eb.analyze("chutes-and-ladders", dice="2d6", start=7),
    "named tuples": eb.analyze("monopoly", jail_tries=3),
    "mixed states": eb.analyze(PIG),
    "symbols": eb.analyze("[1-p^2 p^2; q/(1+q) 1/(1+q)]", states=["p", "q"]),
    "hostile names": eb.analyze(DRUNKARD, states=HOSTILE).starting_at({"=1+1": 0.5, "<b>": 0.5}),
    "one state": eb.analyze([[1]]),
}


@pytest.mark.parametrize("suffix", [".csv", ".drn"])
@pytest.mark.parametrize("name", MODELS)
def test_it_reads_back_as_the_same_matrix(tmp_path, name, suffix):
    model, file = MODELS[name], tmp_path / f"chain{suffix}"
    eb.export(model, file)
    back = eb.analyze(file)
    assert back.matrix == model.matrix
    assert list(map(str, back.states)) == list(map(str, model.states))
    if suffix == ".drn":
        assert list(map(str, back.absorbing)) == list(map(str, model.absorbing))
        assert (back.ends, back.length.at_most(9)) == (model.ends, model.length.at_most(9))


names = st.text("ab1 =-#'\";,|&[{/", min_size=1, max_size=3).map(str.strip).filter(bool)


@given(matrices(4), st.lists(names, min_size=4, max_size=4, unique_by=lambda x: x.lstrip("-") or x))
def test_any_chain_with_any_names_reads_back(tmp_path_factory, matrix, states):
    chain = eb.analyze(matrix, states=states[: len(matrix)])
    for suffix in ".csv", ".drn":
        file = tmp_path_factory.getbasetemp() / f"any{suffix}"
        eb.export(chain, file)
        assert (eb.analyze(file).matrix, eb.analyze(file).states) == (chain.matrix, chain.states)


def test_no_cell_is_a_formula(tmp_path):
    eb.export(MODELS["hostile names"], tmp_path / "a.csv")
    assert "'=1+1" in (tmp_path / "a.csv").read_text()


def test_graphml_is_read_by_networkx(tmp_path):
    eb.export(MODELS["hostile names"], tmp_path / "a.graphml")
    graph = nx.read_graphml(tmp_path / "a.graphml")
    assert list(graph) == HOSTILE
    assert sympy.Rational(graph["=1+1"][HOSTILE[1]]["probability"]) == R(1, 2)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_dot_is_drawn_by_graphviz(tmp_path):
    eb.export(MODELS["hostile names"], tmp_path / "a.dot")
    picture = subprocess.check_output(["dot", "-Tsvg", tmp_path / "a.dot"], text=True)
    assert ">&lt;b&gt;</text>" in picture
    assert r">50%_&amp;\input</text>" in picture


def test_the_command_and_its_refusals(command, tmp_path):
    file = tmp_path / "oz.csv"
    assert command("export", OZ, "-o", file).status == 0
    assert file.read_text() == OZ + "\n"
    with refused("read from it"):
        eb.export(file, file)
    with refused("'.graphml'"):
        eb.export(OZ, tmp_path / "oz.pdf")
    with refused("can't be written"):
        eb.export(OZ, tmp_path / "nowhere" / "oz.csv")
    assert list(tmp_path.iterdir()) == [file]
