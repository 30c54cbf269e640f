"""`FILE.py:NAME`: a model in the user's own program, which naming it asks us to run."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from exactboard.errors import ExactboardError, quoted, suggestion


def from_python_file(file: str, name: str) -> Any:
    """Run a file, and return one of the objects that it makes."""
    if not Path(file).is_file():
        raise ExactboardError(f"There is no file {quoted(file)}. Check the path.")
    sys.path.insert(0, str(Path(file).resolve().parent))
    try:
        # What the file prints mustn't mix with the answer.
        with redirect_stdout(sys.stderr):
            found = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        place = f"{file}, line {lines[-1]}" if lines else file
        if isinstance(error, ExactboardError):
            raise ExactboardError(f"{place}: {error}") from error
        raise ExactboardError(
            f"{place}: {type(error).__name__}: {error}. Mend the file."
        ) from error
    if name not in found:
        public = [each for each in found if not each.startswith("_")]
        raise ExactboardError(
            f"{file} makes nothing called {quoted(name)}. {suggestion(name, public)}"
        )
    return found[name]
