"""Programs that one of our shortcuts could misread, against a plain enumeration of their runs."""

import random
import re
import runpy
from fractions import Fraction

import pytest

import exactboard as eb
from tests.models.programs.runs import enumerated
from tests.support import DATA

_, *PARTS = re.split(r"(?m)^## (.*)\n", (DATA / "programs" / "more" / "traps.txt").read_text())
TRAPS = dict(zip(PARTS[::2], (f"import random\n{x}" for x in PARTS[1::2]), strict=True))
MAY_BE_REFUSED = [name for name in TRAPS if name.endswith("?")]


def loaded(source, folder):
    (file := folder / "trap.py").write_text(source)
    return runpy.run_path(file)["play"]


def variables_of(function):
    return repr({name: x for name, x in function.__globals__.items() if name != "__builtins__"})


def expected(source):
    chances = enumerated(source, most=5000).items()
    return {Fraction(str(x)) if type(x) is float else x: chance for x, chance in chances}


@pytest.mark.parametrize("name", [name for name in TRAPS if name not in MAY_BE_REFUSED])
def test_it_is_answered_and_left_as_it_was(name, tmp_path):
    play = loaded(TRAPS[name], tmp_path)
    before = variables_of(play), random.getstate()
    assert dict(eb.analyze(play).result.distribution) == expected(TRAPS[name])
    assert (variables_of(play), random.getstate()) == before


@pytest.mark.parametrize("name", MAY_BE_REFUSED)
def test_it_is_answered_or_refused_at_a_line(name, tmp_path):
    play = loaded(TRAPS[name], tmp_path)
    try:
        found = dict(eb.analyze(play).result.distribution)
    except eb.ExactboardError as error:
        found = str(error)
    assert found == expected(TRAPS[name]) or re.match(r"trap\.py, line \d+: ", str(found))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("box = Box(); box.dice = random.choices([0, 1], k=2); return box", "the list dice"),
        ("return type(eb.choose([1, 1.0])) is int", "can't tell 1 from 1.0"),
        ("return random.randint(1, 6) <= P", "A symbol may only"),
    ],
)
def test_what_would_be_misread_is_refused(body, words, tmp_path):
    top = "import random, sympy, exactboard as eb\nP = sympy.Symbol('p')\nclass Box: pass\n"
    play = loaded(f"{top}def play():\n    {body}\n", tmp_path)
    rules = {"maximize": "result.mean"} if "choose" in body else {}
    with pytest.raises(eb.ExactboardError, match=rf"trap\.py, line 5: .*{words}"):
        eb.analyze(eb.Program(play), **rules).ask("result.mean")
