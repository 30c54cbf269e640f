"""Loading `FILE.py:NAME`, which is the user's own code."""

from __future__ import annotations

import ast
import io
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from exactboard.cli.drivers import UNTIL, Script
from exactboard.cli.first_game import UntilFirstGame
from exactboard.errors import ExactboardError, collected_notes, note, quoted, suggestion

_MODULE = "<run_path>"


def from_python_file(file: str, name: str) -> object:
    """Run the user's file, and return the object of that name."""
    if not Path(file).is_file():
        raise ExactboardError(f"There is no file {quoted(file)}. Check the path.")
    sys.path.insert(0, str(Path(file).resolve().parent))
    with collected_notes() as notes:
        found, is_set_up = _loaded(file, name, sets_up=True)
    if not is_set_up:
        # The driver was stopped on its way, so what it had changed by then mustn't count.
        with collected_notes() as notes:
            found, _ = _loaded(file, name, sets_up=False)
    for each in notes:
        note(each)
    if name not in found:
        public = [each for each in found if not each.startswith("_")]
        raise ExactboardError(
            f"{file} makes nothing called {quoted(name)}. "
            f"{suggestion(name, public) if public else 'Define it there.'}"
        )
    return found[name]


def _loaded(file: str, name: str, *, sets_up: bool) -> tuple[dict[str, Any], bool]:
    """Return a file's variables, and False if its driver was run but reached no game."""
    module, arguments, modules = ModuleType(_MODULE), sys.argv, {*sys.modules}
    module.__file__, found, folder = file, vars(module), Path(file).resolve().parent
    found[UNTIL] = block = UntilFirstGame(folder, found, name)
    try:
        tree = ast.parse(Path(file).read_bytes(), file)
        if is_program := (script := Script(tree.body, Path(file))).holds_program(name):
            tree.body = script.without_driver(name, sets_up=sets_up)
        # What the file prints mustn't mix with the answer. Dataclasses look their module up.
        printed = io.StringIO() if is_program else sys.stderr
        with redirect_stdout(printed):
            sys.modules[_MODULE], sys.argv = module, [file]
            exec(compile(tree, file, "exec", dont_inherit=True), found)
    except (Exception, SystemExit) as error:
        if block.has_arrived is not False:
            raise _refusal(file, error) from error
    finally:
        sys.modules.pop(_MODULE, None)
        sys.argv = arguments
    del found[UNTIL]
    script.note_on_setup(block)
    if block.has_arrived is False:
        for helper in sys.modules.keys() - modules:
            if (folder / f"{helper}.py").is_file():
                del sys.modules[helper]
    return found, block.has_arrived is not False


def _refusal(file: str, error: BaseException) -> ExactboardError:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    place = f"{file}, line {lines[-1]}" if lines else file
    if isinstance(error, ExactboardError):
        return ExactboardError(f"{place}: {error}")
    return ExactboardError(f"{place}: {type(error).__name__}: {error}. Mend the file.")
