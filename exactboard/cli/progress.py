"""A progress bar, for work that has gone on for a while on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from exactboard.progress import listening

_PATIENCE, _REFRESH, _WIDTH = 1.0, 0.1, 24


class _Bar:
    """One line of standard error. It has no thread, which flint's long calls would starve."""

    def __init__(self) -> None:
        self.due, self.shown = time.monotonic() + _PATIENCE, 0

    def __call__(self, work: str, done: int, size: int | None) -> None:
        if (now := time.monotonic()) < self.due:
            return
        self.due = now + _REFRESH
        filled = "#" * (_WIDTH * done // size) if size else ""
        self._draw(f"{work} [{filled:{_WIDTH}}] {done:,}/{size:,}" if size else f"{work}: {done:,}")

    def clear(self) -> None:
        if self.shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        sys.stderr.write(f"\r{line:{self.shown}}\r")
        sys.stderr.flush()
        self.shown = len(line)


_bar = _Bar()


def clear_progress() -> None:
    """Take the bar away, before anything else is printed."""
    _bar.clear()


@contextmanager
def progress_shown() -> Iterator[None]:
    """Show the block's progress, if a terminal is watching."""
    with listening(_bar if sys.stderr and sys.stderr.isatty() else None):
        try:
            yield
        finally:
            clear_progress()
