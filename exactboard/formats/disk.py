"""Reading text in the encodings that people save it in, and writing files whole or not at all."""

import math
import os
import re
import secrets
from pathlib import Path

from exactboard.errors import ExactboardError
from exactboard.limits import in_force

# In order of preference. Latin-1 takes the five bytes that Windows-1252 leaves undefined.
_ENCODINGS = ["ascii", "utf_8", "cp1252", "latin_1", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]


def read_bytes(path: Path) -> bytes:
    """Return a file's contents."""
    try:
        with path.open("rb") as file:
            data = file.read(in_force().bytes + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ExactboardError(f"The file can't be read ({cause}). Check its name.") from None
    if len(data) > in_force().bytes:
        raise in_force().refusal("bytes", "The file is too large")
    return data


def decoded(data: bytes) -> str:
    """Return text with plain line ends, from Unicode or from Windows' Western encoding."""
    from charset_normalizer import from_bytes  # A catalogue game needn't pay for this import.

    known = _ENCODINGS if b"\0" in data[:2] else _ENCODINGS[:-2]  # Any bytes pass for UTF-16.
    found = from_bytes(data, cp_isolation=known, threshold=math.inf, preemptive_behaviour=False)
    for text in map(str, sorted(found, key=lambda match: min(known.index(match.encoding), 4))):
        if "\0" not in text:
            return tidied(text)
    raise ExactboardError("The file isn't text. Save it as CSV, xlsx, TOML or JSON.")


def tidied(text: str) -> str:
    """Return text without the invisible marks that editors leave, or a Markdown fence."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if not text.isascii():
        text = re.sub("[\u200b\ufeff]", "", re.sub("[\xa0\u202f]", " ", text))
    return re.sub(r"\A\s*?```\w*(\n.*)```\s*\Z", r"\1", text, flags=re.S)  # Line numbers stay.


def write_whole(path: Path, data: bytes, never: tuple[Path, ...] = ()) -> None:
    """Write a file, so that a failure leaves what was there. It is refused over any of `never`."""
    draft = path.resolve().with_name(f".{secrets.token_hex(8)}.part")
    try:
        if path.exists() and any(each.exists() and path.samefile(each) for each in never):
            raise ExactboardError(f"{path}: The model was read from it. Choose another name.")
        if path.exists() and not path.is_file() and not path.is_dir():
            path.write_bytes(data)  # A device or a pipe must stay what it is.
            return
        try:
            with draft.open("xb") as file:
                file.write(data)
                os.fsync(file.fileno())
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ExactboardError(
            f"{path}: It can't be written ({error.strerror}). Choose another place."
        ) from None
