"""What is too large is refused, in a process that has only 2 GB to try it in."""

import gzip
import os
import subprocess
import sys
from contextlib import suppress

import pytest

import exactboard as eb
from exactboard.boards.rules import rule_names
from tests.support import ROOT, refused

resource = pytest.importorskip("resource")

ATTEMPTS = """
import itertools
import sys

import exactboard as eb
from exactboard.boards.rules import rule_names

game = eb.analyze("chutes-and-ladders")
wide = eb.Track(squares=3000)
attempts = [
    lambda: eb.analyze(game, squares=1000000000),
    lambda: eb.analyze(eb.Loop(squares=1000000000)),
    lambda: eb.analyze(game, dice="1000000d1000000"),
    lambda: eb.analyze(game, miss={6: 10**9}).ends,
    lambda: eb.analyze("monopoly", jail_tries=10**9).period,
    lambda: eb.analyze("monopoly", doubles_limit=10**9).period,
    lambda: eb.analyze(game, roll_again=[6], again_limit=10**9).ends,
    lambda: eb.analyze(eb.Game((), [1], lambda history, roll: (*history, roll))).ends,
    lambda: eb.analyze("[1e999999999 0; 0 1]"),
    lambda: game.ask("9^9^9^9"),
    lambda: game.ask("(1 + n + z)^1000"),
    lambda: game.ask("length.exactly(10^12)"),
    lambda: game.ask("after(10^12)"),
    lambda: game.ask("race(10^6)"),
    lambda: game.ask("race(3).wins[1].narrow(10^6)"),
    lambda: eb.analyze(eb.Game(0, "d6", lambda state, roll: state + roll)).ends,
    lambda: eb.analyze(wide, squares=1000, jumps={999: 1}).ask("length.exactly(n)"),
    lambda: eb.analyze(wide).ask("after(n)[9]"),
    lambda: eb.analyze(wide).fundamental,
    lambda: eb.sweep(game, "ends", vary={"start": "0..1000", "squares": "100..1000"}),
    lambda: eb.simulate(game, 10**12),
    lambda: eb.analyze(game, dice=range(10**12)),
    lambda: game.race(itertools.repeat(0)),
    lambda: game.ask("*".join(["9^999999"] * 500)),
    lambda: game.ask("+".join(f"1/{n}^400000" for n in range(101, 200))),
    lambda: eb.sweep(game, "ends", vary={"squares": "100..10000000000000"}),
    lambda: eb.analyze(eb.Track(squares=200000, dice="d10000")).ends,
    lambda: eb.analyze(eb.Track(squares=30000)).after(100000),
    lambda: eb.analyze("100d100kh50").dice.mean,
    lambda: game.ask("P(X[10^12] = 1)"),
    lambda: eb.analyze(game, occupied="bump").race(8).wins[1],
    lambda: eb.analyze(sys.argv[1]),
    lambda: eb.analyze("i in 0..10^12; i -> 2*i % 999999999989 + 1").after(10**9),
    lambda: eb.analyze("i in 0..5; D ~ Binomial(10^9, p); i -> min(D, 5)").ends,
    lambda: eb.analyze("i in 0..oo; i -> i^2 + 2").after(100),
    lambda: eb.analyze(game, horizon=10**9).length.mean,
]
for attempt in attempts:
    try:
        attempt()
    except eb.LimitError:
        print("refused")
print(len(attempts))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps to the cap")
def test_each_is_refused_within_two_gigabytes(tmp_path):
    packed = tmp_path / "three-gigabytes.drn.gz"
    packed.write_bytes(gzip.compress(b"\n" * 10**7) * 300)
    ran = subprocess.run(
        [sys.executable, "-c", ATTEMPTS, packed],
        cwd=ROOT,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
    )
    assert ran.stderr == ""
    *refusals, count = ran.stdout.split()
    assert len(refusals) == int(count)


def test_a_limit_can_be_moved(tmp_path):
    with refused("--limit digits"):
        eb.analyze("hi-ho-cherry-o", limits=eb.Limits(digits=50)).length.exactly(100)
    assert eb.analyze("[1/2 1/2; 0 1]", limits={"players": 101}).race(101).rounds.shortest == 1
    (tmp_path / "a.csv").write_text("0,1\n1,0")
    with refused("--limit bytes"):
        eb.analyze(tmp_path / "a.csv", limits={"bytes": 5})
    with refused("limits.states"):
        eb.Limits(states=0)


@pytest.mark.parametrize(
    ("name", "enough", "question", "rules", "answer"),
    [
        ("terms", 20_001, "1" + "+1" * 10_000, {}, 10_001),
        ("power", 2_000_000, "2^4000000 / 2^3999999", {}, 2),
        ("dice", 201, "length.mean", {"dice": "201d2"}, 1),
        ("sides", 100_001, "length.shortest", {"dice": "d100001"}, 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_one_argument_raises_a_limit_on_what_is_read(name, enough, question, rules, answer):
    board = eb.Track(squares=1, overshoot="win")
    with refused(f"--limit {name}=N"):
        eb.analyze(board, **rules).ask(question)
    assert eb.analyze(board, limits={name: enough}, **rules).ask(question) == answer


def test_a_block_sets_the_limits_of_what_is_made_in_it():
    with eb.Limits(dice=2):
        with refused("limit is 2 dice"):
            eb.Track(squares=9, dice="3d6")
        with eb.Limits(dice=3):
            assert eb.Track(squares=9, dice="3d6").dice == "3d6"
        game = eb.analyze("hi-ho-cherry-o", limits={"players": 7})
    with refused("limit is 2 dice"):
        eb.analyze(game, dice="3d6")
    with refused("with eb.Limits(dice=N)"):
        eb.Track(squares=9, dice="201d6")


def test_a_median_of_a_quintillion_turns_is_found_for_one_player_and_for_two():
    # The least n with (1 - p)^n <= 1/2 is log 2 / p, less (log 2) / 2, rounded up.
    game = eb.analyze("[1-p p; 0 1]", values={"p": "1/10^18"})
    assert game.length.median == 693_147_180_559_945_310
    assert game.race(2).rounds.median == 346_573_590_279_972_655
    assert game.race(2).moves.median == 693_147_180_559_945_310


def test_a_limit_on_the_command_line_may_have_an_exponent(command):
    assert "limit is 20 states" in command("ask", "monopoly", "period", "--limit", "states=2e1").err


@pytest.mark.parametrize("kind", [eb.Track, eb.Loop])
@pytest.mark.parametrize("number", [10**5000, -(10**5000)], ids=["high", "low"])
def test_any_rule_may_be_given_a_number_too_long_for_python_to_print(kind, number):
    for rule in rule_names(kind):
        for value in number, [number], {number: 1}, {1: number}:
            with suppress(eb.ExactboardError):
                board = eb.analyze(kind(squares=9), limits={"states": 99}, **{rule: value})
                assert sum(board.after(1).values()) == 1


def test_a_long_count_is_no_fault_where_play_never_runs_it_up():
    rules = {"squares": 4, "dice": [2], "roll_again": [2], "again_limit": 10**9, "miss": {1: 10**9}}
    assert eb.analyze(rules).length.mean == 1
    assert eb.analyze(eb.Loop(squares=4, jail=1, jail_tries=10**9, doubles_limit=0)).period == 1


def test_chains_of_jumps_are_limited_in_all():
    # The chain from square k has 50 - k jumps, which makes 1,225.
    rules = {"squares": 60, "jumps": {k: k + 1 for k in range(1, 50)}, "chain_jumps": True}
    assert eb.analyze(rules, limits={"states": 613}).after(1)[50] == 1
    with refused("chain_jumps", "--limit states"):
        eb.analyze(rules, limits={"states": 612})
