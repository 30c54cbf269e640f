"""A chain written to a file, in the format that the file's name asks for."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from exactboard.analysis.analysis import Analysis, as_analysis, view_of
from exactboard.errors import ExactboardError, listed, quoted
from exactboard.formats.disk import write_whole
from exactboard.formats.writers.drn import write_drn
from exactboard.formats.writers.graphs import write_dot, write_graphml
from exactboard.formats.writers.listing import listing
from exactboard.formats.writers.spreadsheet import write_csv
from exactboard.formats.writers.tex import write_tex

Choice = TypeVar("Choice")

_WRITERS = {
    ".csv": write_csv,
    ".tex": write_tex,
    ".drn": write_drn,
    ".graphml": write_graphml,
    ".dot": write_dot,
}


def export(model: Any, path: str | os.PathLike[str]) -> None:
    """Write the transition matrix of an analysis or a model, with exact entries.

    The suffix chooses the format: `.csv`, `.tex`, `.drn`, `.graphml` or `.dot`.
    """
    writer, analysis = by_suffix(path, _WRITERS), as_analysis(model)
    view = view_of(analysis)
    with view.limits as limits:
        chain = listing(view.chain)
        if writer is write_csv and 2 * len(chain.names) ** 2 > limits.bytes:
            cause = "The full matrix is too large for CSV, though not for .drn"
            raise limits.refusal("bytes", cause)
        save(analysis, path, writer(chain).encode())


def by_suffix(path: str | os.PathLike[str], choices: Mapping[str, Choice]) -> Choice:
    """Return what a file's suffix stands for."""
    suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else ""
    if suffix not in choices:
        raise ExactboardError(
            f"{quoted(str(path))} names no format. End it with one of {listed(choices)}."
        )
    return choices[suffix]


def save(analysis: Analysis, path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file whole, and never over one that the model came from."""
    write_whole(Path(path), data, never=view_of(analysis).spec.files)
