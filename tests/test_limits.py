"""What is too large is refused, in a process that has only 2 GB to try it in."""

import os
import subprocess
import sys

import pytest

import exactboard as eb
from tests.support import ROOT, refused

resource = pytest.importorskip("resource")

ATTEMPTS = """
import exactboard as eb

game = eb.analyze("chutes-and-ladders")
wide = eb.Track(squares=3000)
attempts = [
    lambda: eb.analyze(game, squares=1000000000),
    lambda: eb.analyze(eb.Loop(squares=1000000000)),
    lambda: eb.analyze(game, dice="1000000d1000000"),
    lambda: eb.analyze(game, miss={6: 10**9}).ends,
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
]
for attempt in attempts:
    try:
        attempt()
    except eb.LimitError:
        print("refused")
print(len(attempts))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps to the cap")
def test_each_is_refused_within_two_gigabytes():
    ran = subprocess.run(
        [sys.executable, "-c", ATTEMPTS],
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
