"""Scripts in many styles, through the command, with their drivers left in.

The scripts are model-written. Each answer is a hand derivation, a well-known figure, or from a
plain solver in fractions.
"""

import json
import sys

import pytest
import sympy

from tests.support import DATA, cases

FOLDER = DATA / "programs" / "more"
ENTRIES = cases("programs/more/answers.json")


@pytest.fixture
def ask(command, monkeypatch, tmp_path):
    """Ask in an empty folder, which a driver that ran might write to."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def call(entry):
        rules = [
            f"--set={key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in entry.get("rules", {}).items()
        ]
        return command("ask", f"{FOLDER / entry['file']}:{entry['function']}", entry["ask"], *rules)

    return call


def name(entry):
    return f"{entry['file']} {entry['ask']}"


@pytest.mark.parametrize("entry", [x for x in ENTRIES if "answer" in x], ids=name)
def test_the_answer_is_all_that_comes_out(entry, ask, tmp_path):
    ran = ask(entry)
    assert (ran.status, ran.err, len(ran.out.splitlines())) == (0, "", 1)
    assert ran.out.split()[0] == entry["answer"]
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("entry", [x for x in ENTRIES if "refused_line" in x], ids=name)
def test_a_refusal_names_the_line(entry, ask):
    ran = ask(entry)
    assert ran.status == 2
    assert f"{entry['file']}, line {entry['refused_line']}: " in ran.err


def test_a_symbol_gives_the_formula_for_a_game_of_tennis(command):
    p, q = sympy.Symbol("p"), 1 - sympy.Symbol("p")
    before_deuce = p**4 * (1 + 4 * q + 10 * q**2)
    after_deuce = 20 * p**3 * q**3 * p**2 / (p**2 + q**2)
    ran = command("ask", f"{FOLDER / 'tennis.py'}:play", "result.mean", "--set", "p=p")
    assert sympy.cancel(sympy.S(ran.out) - before_deuce - after_deuce) == 0
