"""A program that follows the manual keeps working, and what users stored keeps its meaning.

`interface.txt` records the public names, signatures, flags and JSON, so none changes unnoticed.
"""

import inspect
import json
import subprocess
import sys

import exactboard as eb
from exactboard.boards import catalogue
from exactboard.cli.main import app
from tests import reference
from tests.support import DATA, OZ, ROOT, fraction

PROMISES = DATA / "promises"


def parameters(name, function):
    """Yield a line for each parameter, so that one can be added without touching the others."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if not each.name.startswith("_") and each.name != "self":
            where = (
                "keyword" if each.kind is each.KEYWORD_ONLY else f"{each.kind.description} {place}"
            )
            default = "" if each.default is each.empty else f" = {each.default!r}"
            yield f"{name}: {where} {each.name}{default}"


def members(name, result):
    for member in (
        x for x in {*dir(type(result)), *getattr(result, "__dict__", ())} if x[0] != "_"
    ):
        found = inspect.getattr_static(result, member)
        if inspect.isfunction(found) and found.__module__.startswith("exactboard"):
            yield from parameters(f"{name}.{member}", found)
        yield f"{name}.{member}"


def json_paths(name, value):
    if isinstance(value, dict):
        return [path for key, each in value.items() for path in json_paths(f"{name}.{key}", each)]
    if isinstance(value, list):
        return [path for each in value for path in json_paths(f"{name}[]", each)]
    return [f"{name}: {type(value).__name__}"]


def always_one():
    return 1


def interface(command):
    game, wrong = eb.analyze("hi-ho-cherry-o"), ("chutes-and-ladders", "length.mean", "36.2")
    table, played = eb.sweep(game, "ends", vary="start=0"), eb.simulate(game, 1, 1)
    box = eb.analyze("shut-the-box", tiles=2)
    results = {
        "Analysis": game,
        "Length": game.length,
        "accumulated()": game.accumulated("chute"),
        "length, in continuous time": eb.analyze([[0, 1], [0, 0]], time="continuous").length,
        "approximate().fundamental": game.approximate().fundamental,
        "choices": box.choices,
        "choices[]": box.choices[0],
        "Move()": eb.Move(0),
        "Choice()": eb.Choice({"stay": 0}),
        "Deck()": eb.Deck({"red": 1}),
        "Distribution()": eb.Distribution({1: 1}),
        "Table": game.visits,
        "result": eb.analyze(eb.Program(always_one)).result,
        "Enclosure": eb.analyze(game, limits={"race": 1}).race(2).wins[1],
        "classes[]": game.classes[0],
        "always()": game.always(1),
        "shortest_wins": game.shortest_wins,
        "race()": game.race(2),
        "check(file)": eb.check(PROMISES / "claims.toml"),
        "check()": eb.check(*wrong),
        "sweep()": table,
        "sweep()[]": table[0],
        "simulate()": played,
        "simulate()[]": played[0],
    }
    for name, result in results.items():
        yield from members(name, result)
    for name in eb.__all__:
        yield name
        if name not in results and not name.endswith(("Error", "Warning")):
            found = getattr(eb, name)
            yield from parameters(name, found.__init__ if inspect.isclass(found) else found)
    for name in catalogue.game_names():
        yield f"catalogue {name}"
        if function := catalogue.function_of(name):
            yield from parameters(f"catalogue {name}", function)
    for name, each in app.commands.items():
        yield from (
            f"exactboard {name} {x}" for each in each.params for x in each.opts if x[0] == "-"
        )
    for arguments in [
        ("ask", "hi-ho-cherry-o", "ends", "race(2).wins[1]", "--limit", "race=1"),
        ("check", *wrong),
        ("sweep", OZ, "period", "--vary", "start=R,X"),
        ("simulate", OZ, "--trials", 9, "--seed", 1),
    ]:
        yield from json_paths(
            f"{arguments[0]} --json", json.loads(command(*arguments, "--json").out)
        )


def test_the_interface_is_as_recorded(command):
    recorded = set((PROMISES / "interface.txt").read_text(encoding="utf-8").splitlines())
    present = set(interface(command))
    assert sorted(recorded - present) == [], "Keep these, unless the manual never showed them."
    assert sorted(present - recorded) == [], "Add these to interface.txt, or make them private."


def test_a_track_s_file_keeps_its_meaning():
    rules = {
        "squares": 12,
        "start": 1,
        "dice": [1, 1, 1, 1, 2, 2, -1, "to 3"],
        "jumps": {2: 5, 5: 7, 9: 4, 6: 3},
        "chain_jumps": True,
        "overshoot": "bounce",
        "enter": [1, 2],
        "roll_again": [2],
        "again_limit": 2,
        "again_penalty": "restart",
        "miss": {8: 1},
    }
    expected = reference.expected_total(rules, lambda over, rolled, events: over)
    assert eb.analyze(PROMISES / "track.toml").length.mean == expected


def test_a_loop_s_file_keeps_its_meaning():
    rules = json.loads((PROMISES / "loop.json").read_text())
    rules |= {"squares": 6, "jail": 1, "jumps": {5: "go to jail"}, "groups": {"corner": [0, 3]}}
    rules["decks"]["luck"]["moves"][0] = 4
    table = eb.analyze(PROMISES / "loop.json").after(3)
    assert {x: fraction(chance) for x, chance in table.items() if chance} == reference.after(
        rules, 3
    )


def test_a_claims_file_keeps_its_meaning():
    verdicts = [each.verdict for each in eb.check(PROMISES / "claims.toml")]
    assert verdicts == ["exact", "sampling", "rounded"]


SETTINGS = """
import gc, random, signal, sys, warnings
import flint, matplotlib.figure, mpmath, numpy, rich.console, sympy
import scipy.sparse.linalg, scipy.special

def settings():
    return [
        sys.get_int_max_str_digits(), sys.getrecursionlimit(), gc.get_threshold(),
        random.getstate(), signal.getsignal(signal.SIGINT), list(warnings.filters),
        mpmath.mp.prec, mpmath.iv.prec, repr(flint.ctx), numpy.geterr(),
        dict.copy(matplotlib.rcParams), dict(sympy.printing.printer.Printer._global_settings),
    ]

before = settings()
import exactboard as eb
game = eb.analyze("chutes-and-ladders", squares=230)
str(game.length.variance), eb.report("hi-ho-cherry-o", "page.html")
eb.check("hi-ho-cherry-o", "after(1)[0]", "0.9", trials=9), eb.simulate("hi-ho-cherry-o", 9)
wait = eb.analyze("[1-1e-18 1e-18; 0 1]").length
wait.median, str(wait.exactly(300))
print([(old, new) for old, new in zip(before, settings()) if old != new])
"""


def test_using_the_package_changes_no_global_setting(tmp_path):
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{SETTINGS}"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "[]\n"
