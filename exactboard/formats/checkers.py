"""Files of the model checkers PRISM and Storm, sent to their readers.

The readers are imported when a file needs them, so that a game's start-up doesn't wait for them.
"""

import re
from glob import escape
from importlib import import_module
from io import BytesIO
from pathlib import Path

from exactboard.errors import ExactboardError
from exactboard.formats.disk import decoded, read_bytes
from exactboard.formats.explicit import ExplicitChain
from exactboard.limits import in_force

_COMPRESSORS = {".xz": "lzma", ".gz": "gzip"}


def read_checker_file(path: Path, *, normalize: bool) -> ExplicitChain | None:
    """Return the chain in a file, or None if its suffix is not a model checker's."""
    suffix = path.suffix.lower()
    if suffix in (".tra", ".pexp"):
        from exactboard.formats.prism.tra import read_tra

        beside = {file.name: decoded(read_bytes(file)) for file in _companions(path)}
        return read_tra(decoded(read_bytes(path)), beside, normalize=normalize)
    if suffix == ".drn" or (suffix in _COMPRESSORS and path.stem.lower().endswith(".drn")):
        from exactboard.formats.storm.drn import read_drn

        data = read_bytes(path)
        return read_drn(decoded(data if suffix == ".drn" else _unpacked(data, suffix)))
    return None


def read_checker_text(text: str) -> ExplicitChain | None:
    """Return the chain in some text, or None if its header is not a model checker's."""
    from exactboard.formats.prism.tra import is_tra, read_tra
    from exactboard.formats.storm.drn import read_drn

    if re.search(r"^@model\s*$", text, re.M):
        return read_drn(text)
    return read_tra(text, {}) if is_tra(text) else None


def _companions(path: Path) -> list[Path]:
    """Return a `.tra`'s labels and rewards. PRISM numbers the files of several structures."""
    name = re.compile(rf"{re.escape(path.stem)}(?i:\.lab|[0-9]*\.[st]rew)")
    found = (
        file for file in path.parent.glob(f"{escape(path.stem)}*") if name.fullmatch(file.name)
    )
    return sorted(
        x for x in found if x.stem == path.stem or not x.with_suffix(path.suffix).exists()
    )


def _unpacked(data: bytes, suffix: str) -> bytes:
    limits = in_force()
    try:
        with import_module(_COMPRESSORS[suffix]).open(BytesIO(data)) as file:
            unpacked: bytes = file.read(limits.bytes + 1)
    except Exception as error:  # Each format has errors of its own.
        raise ExactboardError(
            f"It can't be unpacked ({error}). Compress it again, or give the plain .drn."
        ) from None
    if len(unpacked) > limits.bytes:
        raise limits.refusal("bytes", "The file is too large once it is unpacked")
    return unpacked
