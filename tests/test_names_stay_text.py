"""What a program returns, and the names in formulas and logs, stay text in every output."""

import csv
import random

import pytest

import exactboard as eb

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

MARKUP, FORMULA = r"<b>&$\input{x}", "=1+1]"


def play():
    last = MARKUP
    while random.random() < 0.5:
        last = FORMULA if last == MARKUP else MARKUP
    return last


NAMES = f"w in {{'{MARKUP}', '{FORMULA}'}}"
MODELS = {
    "program": (play, "ends"),
    "formula": (f"{NAMES}; w -> '{MARKUP}': 1/3; w -> '{FORMULA}': 2/3", "stationary"),
    "graph": (f"'{MARKUP}' -- '{FORMULA}'", "stationary"),
    "fitted": (eb.fit([MARKUP, FORMULA, MARKUP, MARKUP]), "stationary"),
    "hidden": (
        eb.analyze("[0 1; 1/2 1/2]", emits={0: {MARKUP: 1}, 1: {MARKUP: "1/2", FORMULA: "1/2"}}),
        f"filtered(['{MARKUP}', '{FORMULA}'])",
    ),
    "infinite": (
        f"i in 0..oo; {NAMES}; (i, w) -> (i + 1, '{MARKUP}'): 1/3; "
        f"(i, w) -> (max(i - 1, 0), '{FORMULA}'): 2/3",
        f"after(1)[(1, '{MARKUP}')]",
    ),
}


@pytest.mark.parametrize("kind", MODELS)
def test_in_html_latex_and_pictures(kind, tmp_path):
    model, question = MODELS[kind]
    analysis = eb.analyze(model)
    report = eb.report(analysis, tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text(encoding="utf-8") + report._repr_html_()
    assert "<b>&" not in html
    assert "&lt;b&gt;&amp;" in html or kind == "hidden"
    latex = eb.derive(analysis, question, "latex")
    assert r"\input" not in latex
    assert r"\textbackslash{}input" in latex
    # Matplotlib would raise on the name, if it took it for mathematics.
    eb.plot(analysis, "graph").figure.savefig(tmp_path / "a.svg")


@pytest.mark.parametrize("kind", ["program", "formula", "graph", "fitted"])
def test_in_exports(kind, tmp_path):
    written = {}
    for suffix in "csv", "tex", "dot":
        eb.export(MODELS[kind][0], path := tmp_path / f"a.{suffix}")
        written[suffix] = path.read_text(encoding="utf-8")
    cells = [cell for row in csv.reader(written["csv"].splitlines()) for cell in row]
    assert any(FORMULA in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)
    assert r"\input" not in written["tex"]
    assert r"$\\input{x}" in written["dot"] or r"$\\\\input{x}" in written["dot"]
