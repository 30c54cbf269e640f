import os
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT

pty = pytest.importorskip("pty")

SLOW = ["ask", "chutes-and-ladders", "--set", "squares=60000", "length.variance"]


def test_long_work_shows_progress_on_a_terminal_and_ctrl_c_stops_it():
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "exactboard", *SLOW]
    with subprocess.Popen(
        arguments,
        cwd=ROOT,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        try:
            shown = b""
            while b"Solving [" not in shown:
                shown += os.read(ours, 1000)
            process.send_signal(signal.SIGINT)
            assert process.wait() == -signal.SIGINT
        finally:
            process.kill()
            os.close(ours)
