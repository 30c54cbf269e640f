import ast
import json
import runpy
from fractions import Fraction
from functools import cache

import pytest

import exactboard as eb
from tests.support import ROOT

EXAMPLES = ROOT / "examples"
# Well-known odds, or ones that a line of arithmetic or an independent program gives.
EXPECTED = {
    "chutes_simulation.py": ["39.5983656402", "73/46656", "has it: True"],
    "monopoly_simulation.py": ["0.0318", "has it: True"],
    "craps.py": ["244/495", "557/165"],
    "penney.py": ["THH beats HHH with chance 7/8", "HHT beats HTT with chance 2/3"],
    "risk.py": ["one army against one: 5/12"],
    "trap.py": ["no way out from: [13, 14, 15, 16, 17, 18, 19, 20]", "on 23: ends 1,"],
    "coursework.py": ["(4*p + 1)/p"],
    "left_center_right.py": ["0.306843014247", "0.328018729743", "0.365138256010"],
    "hotels.py": ["orange"],
    "jail.py": ["empty board: pay, ", "hotels: try, try, try"],
    "yahtzee.py": ["347897/7558272"],
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda name: (
        runpy.run_path(EXAMPLES / name, run_name="__main__"),
        capsys.readouterr().out,
    )


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.name)
def test_a_script(run, file):
    _, said = run(file.name)
    assert [words for words in EXPECTED[file.name] if words not in said] == []


def test_orange_repays_its_hotels_first(run):
    assert run("hotels.py")[1].startswith("orange")


def test_the_battle_agrees_with_a_plain_recursion(run):
    names, _ = run("risk.py")

    @cache
    def taken(ours, theirs):
        if not (ours and theirs):
            return Fraction(theirs == 0)
        throws = names["losses"](min(ours, 3), min(theirs, 2)).items()
        return sum(chance * taken(ours - a, theirs - b) for (a, b), chance in throws)

    assert names["game"].outcomes["taken"] == taken(10, 10)


@pytest.mark.parametrize(
    "name", ["project-euler-84", "collins-long-jail", "stewart-1996", "wikipedia-snakes"]
)
def test_every_wrong_claim_of_a_source_is_explained(name):
    verdicts = eb.check(EXAMPLES / f"{name}.toml")
    wrong = [each for each in verdicts if each.verdict == "wrong"]
    assert wrong
    assert all(each.explained_by for each in wrong)


def test_every_cell_of_the_tour_shows_something():
    notebook, names = json.loads((EXAMPLES / "tour.ipynb").read_text(encoding="utf-8")), {}
    for cell in (each for each in notebook["cells"] if each["cell_type"] == "code"):
        *before, last = ast.parse("".join(cell["source"])).body
        exec(compile(ast.Module(before, []), "tour", "exec"), names)
        value = eval(compile(ast.Expression(last.value), "tour", "eval"), names)
        forms = "_repr_html_", "_repr_latex_", "_repr_markdown_", "_repr_png_"
        assert any(getattr(value, form, lambda: None)() for form in forms)
