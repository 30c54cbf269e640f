"""Running a script's driver until its first game begins, for the variables that it sets up."""

from __future__ import annotations

import inspect
import os
import random
import sys
from functools import cache
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

from exactboard.models.programs.library import open_to_read

DRAWS = {"choice", "choices", "integers", "randint", "random", "randrange", "sample", "shuffle"}
DRAWS |= {"uniform"}
# A driver that makes more calls or draws than these is playing other games.
_MOST_CALLS, _MOST_DRAWS = 300_000, 2000
# Python's audit events for what would outlast the command, or wait for a person.
_OUTSIDE = (
    *("builtins.input", "shutil.", "socket.", "sqlite3.", "subprocess.", "webbrowser."),
    *("os.exec", "os.fork", "os.mkdir", "os.posix_spawn", "os.remove", "os.rename", "os.rmdir"),
    *("os.spawn", "os.startfile", "os.system", "os.truncate", "_thread.start"),
)
_WINDOWS = ("curses", "pygame", "tkinter", "turtle")
_running: list[UntilFirstGame] = []


class _Stop(BaseException):
    """Ends the driver."""


class UntilFirstGame:
    """A block that ends once a script's function is called, or would first change a file.

    Attributes:
        has_arrived: Whether it got as far as that call. It is None until the block has run.
        draws: How many it made on the way.
    """

    def __init__(self, folder: Path, variables: dict[str, Any], name: str) -> None:
        self._variables, self._name = variables, name
        self.has_arrived: bool | None = None
        self.draws = self._calls = 0
        self._is_own = cache(lambda file: Path(file).resolve().parent == folder)

    def __enter__(self) -> None:
        _watch_outside()
        self.has_arrived = False
        self._code = getattr(inspect.unwrap(self._variables[self._name]), "__code__", None)
        self._before = sys.getprofile(), sys.dont_write_bytecode
        sys.dont_write_bytecode = True
        self._variables.setdefault("open", open_to_read)
        _running.append(self)
        sys.setprofile(self._watch)

    def __exit__(self, kind: type | None, _: object, __: TracebackType | None) -> bool:
        sys.setprofile(self._before[0])
        sys.dont_write_bytecode = self._before[1]
        _running.remove(self)
        if self._variables["open"] is open_to_read:
            del self._variables["open"]
        return kind is not KeyboardInterrupt

    def _watch(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "call" and frame.f_code is self._code:
            self.has_arrived = True
            raise _Stop
        caller = frame.f_back if event == "call" else frame
        if event in ("call", "c_call") and caller and self._is_own(caller.f_code.co_filename):
            name = frame.f_code.co_name if event == "call" else getattr(called, "__name__", "")
            is_library = event == "c_call" or frame.f_code.co_filename == random.__file__
            self._calls += 1
            self.draws += is_library and name in DRAWS
            if self._calls > _MOST_CALLS or self.draws > _MOST_DRAWS:
                raise _Stop


@cache
def _watch_outside() -> None:
    """Stop a running driver before it writes, asks or starts anything. A hook stays for good."""

    def hook(event: str, given: tuple[Any, ...]) -> None:
        if _running:
            writes = event == "open" and given[2] & (os.O_WRONLY | os.O_RDWR)
            waits = event == "import" and given[0] in _WINDOWS
            if writes or waits or event.startswith(_OUTSIDE):
                raise _Stop

    sys.addaudithook(hook)
