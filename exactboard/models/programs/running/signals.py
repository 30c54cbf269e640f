"""The exceptions that stop a run, and the place in the user's code where they arise."""

from __future__ import annotations

from collections.abc import Iterable
from inspect import currentframe
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import NamedTuple

from exactboard.errors import ExactboardError

# The global through which rewritten code reaches its `Runner`. Only copied modules have it.
RUNNER = "_eb"


class Place(NamedTuple):
    """A line of the user's code."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{Path(self.file).name}, line {self.line}"

    def refusal(self, message: str) -> ExactboardError:
        """Return the error that names this place."""
        return ExactboardError(f"{self}: {message}")


class Signal(BaseException):
    """Stops a run. It is no `Exception`, so that the program's own handlers let it pass."""


class Rerun(Signal):
    """A face-down card was read, so the run is repeated with that card drawn."""


class Restart(Signal):
    """States need more detail than they had, so the search begins again."""


class Uncaught(Signal):
    """Carries an error past the program's handlers, as a stand-in may have caused it."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class MakesModel(Signal):
    """The function uses what models are made with."""


class Refusal(Signal):
    """The program can't be followed. By default the place is the line that it is on."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        self.message, self.place = message, place or current_place()


def current_place() -> Place | None:
    """Return the line that the program is on, if it is running."""
    return innermost_place(walk_stack(currentframe()))


def innermost_place(frames: Iterable[tuple[FrameType, int]]) -> Place | None:
    """Return the first of some frames that runs the user's own source."""
    for frame, line in frames:
        if RUNNER in frame.f_globals and frame.f_code.co_filename != "<string>":
            return Place(frame.f_code.co_filename, line)
    return None
