"""Files of the model checkers PRISM and Storm, sent to their readers."""

from pathlib import Path

from exactboard.formats.disk import decoded, read_bytes
from exactboard.formats.prism.tra import is_tra, read_tra
from exactboard.formats.storm.drn import is_drn, read_drn
from exactboard.formats.tables.grid import Grid


def read_checker_file(path: Path, *, normalize: bool) -> Grid | None:
    """Return the chain in a file, or None if its suffix is not a model checker's."""
    suffix = path.suffix.lower()
    if suffix in (".tra", ".pexp"):
        text, lab = (
            decoded(read_bytes(path)),
            path.with_suffix(".LAB" if path.suffix.isupper() else ".lab"),
        )
        labels = decoded(read_bytes(lab)) if lab.exists() else None
        return read_tra(text, labels, normalize=normalize)
    return read_drn(decoded(read_bytes(path))) if suffix == ".drn" else None


def read_checker_text(text: str) -> Grid | None:
    """Return the chain in some text, or None if its header is not a model checker's."""
    if is_drn(text):
        return read_drn(text)
    return read_tra(text, None) if is_tra(text) else None
