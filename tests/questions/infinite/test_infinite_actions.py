"""Infinite chains in every action."""

import pickle
import shutil
import subprocess

import pytest
import sympy

import exactboard as eb
from tests.support import R, refused

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

RUIN = "i in 0..N; i -> i + 1: p if 0 < i < N; i -> i - 1: 1 - p if 0 < i < N"
DRIFT = "i in 0..oo; i -> i + 1: p if i > 0; i -> i - 1: 1 - p if i > 0"
FADING = "i in 0..oo; 0 -> 1; i -> i + 1: (i + 2)/(2*i + 2) if i > 0; i -> i - 1: rest if i > 0"
PAIRS = "i in 0..oo; i -> i + 1: 1/2; i -> max(i - 2, 0): 1/2"
CUBIC = "i in 0..oo; time = continuous; i -> i + 1: 1; i -> i - 1: i^3 + 1 if i > 0"

WORKED = [
    (
        RUIN,
        "outcomes[N]",
        ["h[N] = 1", "p * z^2 - z + (1 - p) = 0", "double root 1", "h[i] = A + B * i", "B = 1/N"],
    ),
    (
        DRIFT + "; assume = p < 1/2",
        "starting_at(5).length.mean",
        ["the least", "k[i] = A + B * ((1 - p)/p)^i + i/(1 - 2*p)", "k[5] = 5/(1 - 2*p)"],
    ),
    (
        FADING,
        "starting_at(i).reaches(0)",
        ["2/((i + 1)*(i + 2))", "d[0] = -1/2", "h[i] = 1/(i + 1)"],
    ),
    (FADING, "recurrence", ["Gauss's test", "= 1 - 2/i + O(", "converges", "transient"]),
    (
        "i in 0..N; i -> i + 1: (N - i)/N; i -> i - 1: i/N",
        "return_time.mean",
        ["detailed balance", "π[i + 1] = ((N - i)/(i + 1)) * π[i]", "1/π[0] = 2^N"],
    ),
    (PAIRS, "stationary.mean", ["(1/2) * π[0] = (1/2) * π[1] + (1/2) * π[2]", "z^2 - z - 1"]),
    (PAIRS, "starting_at(3).time_to(0).mean", ["μ = -1/2", "inside the circle or on it"]),
    (RUIN + "; p = 1/2", "starting_at(1).given(N).length.mean", ["k[i] = f[i] + ", "k[1] / f[1]"]),
    (PAIRS, "E(X1 * X2)", ["X₁ ~ {0 : 1/2, 1 : 1/2}", "(1, 2) : 1/4"]),
    ("queue", "rate('waiting')", ["Suppose that a = b.", "a^2/(b*(-a + b)) if a < b"]),
]


@pytest.mark.parametrize(("model", "question", "shown"), WORKED, ids=range(len(WORKED)))
def test_the_working(model, question, shown):
    words = " ".join(eb.derive(model, question).split())
    assert [x for x in shown if x not in words] == []


def test_unknowns_keep_clear_of_the_model_s_symbols():
    working = eb.derive(DRIFT.replace("p", "h") + "; assume = h > 1/2", "starting_at(i).ends")
    assert "u[i] = h * u[i + 1] + (1 - h) * u[i - 1]" in working


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_working_compiles(tmp_path):
    source = eb.derive(FADING, "[recurrence, visits[0], P(X2 = 0)]", "latex")
    (tmp_path / "working.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "working.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0


def test_a_report_gives_recurrence_and_equilibrium_or_the_ending():
    words = " ".join(eb.report(eb.analyze("queue", arrival=1, service=3)).split())
    for part in "positive recurrent", "mean of k 1/2", "rate of busy 1/3", "1 2/9":
        assert part in words
    words = " ".join(eb.report(RUIN + "; p = 1/2").split())
    for part in "absorbing: 0, N.", "at N i/N", "mean length i*(N - i)":
        assert part in words


def test_pictures():
    labels = [x.get_text() for x in eb.plot(RUIN, "graph").axes[0].texts]
    assert labels[-6:] == ["0", "1", "2", "…", "N - 1", "N"]
    bars = eb.plot(eb.analyze("queue", arrival=1, service=3), "long-run", top=3).axes[0].patches
    assert [x.get_height() for x in bars] == pytest.approx([2 / 3, 2 / 9, 2 / 27])
    with refused("graph and long-run"):
        eb.plot(RUIN, "length")


def test_claims_and_sweeps(command):
    queue = eb.analyze("queue", arrival=1, service=3)
    assert eb.check(queue, "stationary.mean", "0.5").verdict == "exact"
    assert eb.check(queue, "stationary.mean", "0.7").verdict == "wrong"
    assert eb.check(CUBIC, "stationary[0]", "0.642").verdict == "rounded"
    swept = eb.sweep(queue, "stationary.mean", vary={"arrival": [1, 2, 3]})
    assert [row.answers.get("stationary.mean") for row in swept] == [R(1, 2), 2, None]
    assert command("ask", "queue", "--set", "assume=a < b", "stationary.mean").out == "a/(-a + b)\n"


def test_pickles():
    chain = eb.analyze(CUBIC)
    values = [chain.starting_at(2), chain.stationary, chain.stationary[0], chain.time_to(2)]
    view, table, share, time = pickle.loads(pickle.dumps(values))
    assert view.time_to(1).mean == chain.starting_at(2).time_to(1).mean
    assert table[0] == share == chain.stationary[0]
    assert share.has(sympy.Sum)
    assert time.mean == 4
    enclosure = pickle.loads(pickle.dumps(chain.approximate(5).stationary[0]))
    assert f"{enclosure:.15f}" == "0.642025533669297"
