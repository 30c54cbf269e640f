"""Reading text in the encodings that people save it in, and writing files whole or not at all."""

import codecs
import os
import secrets
from pathlib import Path

from exactboard.errors import ExactboardError
from exactboard.limits import in_force

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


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
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise ExactboardError("The file isn't text. Save it as CSV, xlsx, TOML or JSON.")
    return tidied(text)


def tidied(text: str) -> str:
    """Return text without the invisible marks that editors leave."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    return text.translate({0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None})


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
