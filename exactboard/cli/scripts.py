"""Loading `FILE.py:NAME`, which is the user's own code."""

from __future__ import annotations

import ast
import io
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from exactboard.cli.drivers import Script
from exactboard.errors import ExactboardError, quoted, suggestion

_MODULE = "<run_path>"


def from_python_file(file: str, name: str) -> object:
    """Run the user's file, and return the object of that name."""
    if not Path(file).is_file():
        raise ExactboardError(f"There is no file {quoted(file)}. Check the path.")
    sys.path.insert(0, str(Path(file).resolve().parent))
    module = ModuleType(_MODULE)
    module.__file__, found, arguments = file, vars(module), sys.argv
    try:
        tree = ast.parse(Path(file).read_bytes(), file)
        if is_program := (script := Script(tree.body, Path(file))).holds_program(name):
            tree.body = script.without_driver(name)
        # What the file prints mustn't mix with the answer. Dataclasses look their module up.
        printed = io.StringIO() if is_program else sys.stderr
        with redirect_stdout(printed):
            sys.modules[_MODULE], sys.argv = module, [file]
            exec(compile(tree, file, "exec", dont_inherit=True), found)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        place = f"{file}, line {lines[-1]}" if lines else file
        if isinstance(error, ExactboardError):
            raise ExactboardError(f"{place}: {error}") from error
        raise ExactboardError(
            f"{place}: {type(error).__name__}: {error}. Mend the file."
        ) from error
    finally:
        sys.modules.pop(_MODULE, None)
        sys.argv = arguments
    if name not in found:
        public = [each for each in found if not each.startswith("_")]
        raise ExactboardError(
            f"{file} makes nothing called {quoted(name)}. "
            f"{suggestion(name, public) if public else 'Define it there.'}"
        )
    return found[name]
