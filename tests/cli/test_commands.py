import io
import json
import os
import subprocess
import sys

import pytest

import exactboard as eb
from exactboard.questions.text.interpreter import question_names
from tests.support import DRUNKARD, OZ, ROOT

WIN_FROM_ONE = ["chutes-and-ladders", "--set", "start=1", "--set", "overshoot=win"]


def process(*arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **options.pop("env", {})}
    return subprocess.run([sys.executable, *arguments], text=True, env=environment, **options)


def test_ask_prints_the_fraction_and_its_decimal(command):
    ran = command("ask", *WIN_FROM_ONE, "length.exactly(7)", "--digits", 4)
    assert (ran.status, ran.out, ran.err) == (0, "7/17496 ≈ 0.0004001\n", "")


def test_several_answers_are_named(command):
    assert command("ask", OZ, "period", "is_reversible", "stationary").out.splitlines() == [
        "period = 1",
        "is_reversible = true",
        "stationary =",
        "  R  2/5 = 0.4",
        "  N  1/5 = 0.2",
        "  S  2/5 = 0.4",
    ]


def test_json_has_the_shape_of_the_answer(command):
    questions = ["outcomes", "transient", "is_absorbing", "time_to(0).mean", "classes[1]", "matrix"]
    found = json.loads(command("ask", DRUNKARD, "--set", "start=1", "--json", *questions).out)
    assert found[0] == {
        "question": "outcomes",
        "exact": {"0": "3/4", "4": "1/4"},
        "decimal": {"0": "0.75", "4": "0.25"},
    }
    assert [each["exact"] for each in found[1:4]] == [["1", "2", "3"], True, "oo"]
    assert found[4]["exact"] == {"states": ["1", "2", "3"], "closed": False, "period": "2"}
    assert found[5]["decimal"][1] == ["0.5", "0", "0.5", "0", "0"]


def test_latex(command):
    assert command("ask", *WIN_FROM_ONE, "length.exactly(7)", "--latex").out == "\\frac{7}{17496}\n"


@pytest.mark.parametrize("form", [[], ["--json"], ["--latex"]])
def test_a_long_answer_is_printed_whole(command, form):
    ran = command("ask", "[0.9 0.1; 0 1]", "1 - length.at_most(6000)", *form)
    assert "1" + "0" * 6000 in ran.out


@pytest.mark.parametrize("form", [[], ["--json"], ["--latex"]])
@pytest.mark.parametrize(
    "question",
    ["graph", "length", "always(1)", "shortest_wins", "visits.top(2)", "classes", "notes"],
)
def test_every_kind_of_answer_prints(command, question, form):
    ran = command("ask", "hi-ho-cherry-o", question, *form)
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.strip()


def test_help_names_every_question(command):
    words = command("ask", "--help").out
    game = eb.analyze("hi-ho-cherry-o")
    assert [x for x in question_names(game) + question_names(game.length) if x not in words] == []


def test_a_printed_game_is_a_rules_file(command, tmp_path):
    assert [line.split()[0] for line in command("games").out.splitlines()] == [
        "branching",
        "candy-land",
        "chutes-and-ladders",
        "goose",
        "hi-ho-cherry-o",
        "monopoly",
        "monopoly-uk",
        "orchard",
        "pig",
        "queue",
        "shut-the-box",
    ]
    (tmp_path / "mine.toml").write_text(command("games", "hi-ho-cherry-o").out)
    assert "15.8019792994" in command("ask", tmp_path / "mine.toml", "length.mean").out


def test_standard_input(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(OZ.encode())))
    assert command("ask", "-", "stationary['N']").out == "1/5 = 0.2\n"


def test_a_game_in_a_python_file(command, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    file = tmp_path / "mine.py"
    file.write_text(
        "import exactboard as eb\nprint('noise')\n"
        "wait = eb.Game(0, 'd6', lambda _, roll: roll, lambda roll: roll == 6)\n"
        "broken = eb.Game(0, 'd6', lambda _, roll: 1 // (roll - 2))\n"
    )
    assert command("ask", f"{file}:wait", "length.mean").out == "6\n"
    assert "Did you mean 'wait'" in command("ask", f"{file}:wiat", "ends").err
    ran = command("report", f"{file}:broken")
    assert ran.status == 2
    assert "move(0, 2) raised ZeroDivisionError" in ran.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["report", "chutes-and-ladders", "--set", "jumps.99=101"], "101 is off the board"),
        (["report", "chutes-and-ladders", "--set", "overshot=win"], "'overshoot'"),
        (["report", "chutes-and-ladders", "--set", "dice={1=1/2, 2=1/3}"], "5/6"),
        (["report", "chutes-and-ladders", "--set", "overshoot"], "overshoot=win"),
        (["report", "chutes-and-ladders", "--set", "dice=[1,2"], "never closed"),
        (["report", "chutes-and-ladders", "--limit", "state=5"], "'states'"),
        (["report", "chutes-and-ladders", "--limit", "states=5"], "--limit states"),
        (["report", "chutes"], "exactboard games"),
        (["report", "."], "can't be read"),
        (["ask", "monopoly", "ends", "long_run[40]"], "no square 40"),
        (["ask", "monopoly", "by_roll"], "view"),
        (["ask", "monopoly", "ends", "--json", "--latex"], "Choose one"),
        (["games", "monopol"], "'monopoly'"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, words):
    ran = command(*arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert words in ran.err


def test_the_module_runs_from_any_folder_and_a_terminal_without_unicode(tmp_path):
    arguments = "-m", "exactboard", "report", "chutes-and-ladders"
    ran = process(*arguments, cwd=tmp_path, capture_output=True, env={"PYTHONIOENCODING": "ascii"})
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "39.59836564 ~ 47019...77547" in ran.stdout


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ran = process("-m", "exactboard", "games", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_help_and_version_load_no_mathematics():
    code = (
        "import sys; from exactboard.cli.main import run; run(['--version']); run(['ask', '-h']);"
        "sys.exit(bool({'sympy', 'networkx', 'flint', 'numpy'} & set(sys.modules)))"
    )
    ran = process("-c", code, capture_output=True)
    assert (ran.returncode, ran.stdout.splitlines()[0]) == (0, f"exactboard {eb.__version__}")


@pytest.mark.skipif(not hasattr(os, "seteuid"), reason="needs Unix's permissions")
def test_a_read_only_folder_ends_cleanly(command, tmp_path):
    name = "a.csv"
    # This loads every module, while they can all be read.
    assert command("export", "[1/2 1/2; 0 1]", "-o", tmp_path / name).status == 0
    before, user = (tmp_path / name).read_bytes(), os.geteuid()
    tmp_path.chmod(0o555)
    # Root may write anywhere, so it stands down for a moment.
    os.seteuid(user or 65534)
    try:
        ran = command("export", "[1/3 2/3; 0 1]", "-o", tmp_path / name)
    finally:
        os.seteuid(user)
        tmp_path.chmod(0o700)
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    assert name in ran.err
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


def test_ask_counts_rolls(command):
    board = ["chutes-and-ladders", "--set", "roll_again=6"]
    by_flag = command("ask", *board, "--by-roll", "length.mean").out
    assert by_flag == command("ask", "chutes-and-ladders", "length.mean").out
    assert by_flag != command("ask", *board, "length.mean").out
