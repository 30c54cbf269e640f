"""Scripts as people write them, with answers from independent programs."""

import runpy
from functools import cache

import pytest
import sympy

import exactboard as eb
from tests.support import DATA, cases

ENTRIES = cases("programs/answers.json")


@cache
def analysis_of(file, function, rules, states):
    program = runpy.run_path(DATA / "programs" / file)[function]
    return eb.analyze(program, limits={"program_states": states}, **dict(rules))


def asked(entry, states=200_000):
    rules = tuple(entry.get("rules", {}).items())
    return analysis_of(entry["file"], entry["function"], rules, states).ask(entry["ask"])


def name(entry):
    return f"{entry['file']} {entry['ask']}"


@pytest.mark.parametrize("entry", [x for x in ENTRIES if "refused_line" not in x], ids=name)
def test_an_answer(entry):
    if "answer" in entry:
        assert sympy.cancel(asked(entry) - sympy.S(entry["answer"])) == 0
    else:
        assert abs(asked(entry) / sympy.Rational(entry["decimal"]) - 1) < 1e-14


@pytest.mark.parametrize("entry", [x for x in ENTRIES if "refused_line" in x], ids=name)
def test_a_refusal_names_the_line(entry):
    line = r"\d+" if entry["refused_line"] is True else entry["refused_line"]
    with pytest.raises(eb.ExactboardError, match=rf"{entry['file']}, line {line}: "):
        asked(entry, states=2000)


def test_a_large_pack_is_refused_with_a_rewrite_that_works():
    with pytest.raises(eb.LimitError, match="ranks that matter"):
        asked(next(x for x in ENTRIES if x["file"] == "first_ace.py"), states=2000)

    def first_ace():
        import random

        deck = ["ace"] * 4 + ["other"] * 48
        random.shuffle(deck)
        for count, card in enumerate(deck, 1):
            if card == "ace":
                return count
        return None

    assert eb.analyze(first_ace).result.mean == sympy.Rational(53, 5)


def test_the_command_runs_a_script_unchanged(command):
    ran = command("ask", f"{DATA / 'programs' / 'dragon.py'}:fight", "result.at_most(4)")
    assert (ran.status, ran.out.split()[0], ran.err) == (0, "588001/4147200", "")
