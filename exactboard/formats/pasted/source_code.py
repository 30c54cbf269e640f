"""Matrices and boards typed as in Python, MATLAB, Mathematica or R."""

import re
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.pasted.literals import QUOTED, enclosed, literal, split
from exactboard.formats.pasted.r import CALL, read_call
from exactboard.formats.tables.delimited import split_at_spaces

_ASSIGNMENT = r"([\w.]+)\s*(?:=|<-|:=)\s*"
_WRAPPER = r"(?:\w+\.)*(?:array|asarray|[mM]atrix|ImmutableMatrix|MatrixForm|sym)\s*(?=[(\[])"
_FRACTION = r"\b(?:\w+\.)?(?:Rational|Fraction)[(\[]\s*(-?\d+)\s*,\s*(\d+)\s*[)\]]"
# In MATLAB % begins a comment; straight after a number, with no word to follow, it is per cent.
_COMMENT = r"\(\*.*?\*\)|(?:\#|%(?= *[^\W\d])|(?<![\d ]) *%)[^\n]*"
_FACTOR = r"[0-9.]+(?:/[0-9.]+)?|\([0-9.]+/[0-9.]+\)"
_BOARD_WORDS = ("ladders", "snakes", "chutes", "jumps", "squares")


def is_code(text: str) -> bool:
    """Say whether text is typed in brackets, as a programming language would have it."""
    before = rf"(?:{_ASSIGNMENT})?(?:[\d./()]+\s*\*\s*)?(?:{_WRAPPER}\(?\s*)?"
    opening = rf"{before}(?:[\[{{]|\(\s*\(.*\)\s*,?\s*\)$)|squares\s*="
    opening += rf"|{before}{CALL}"
    return bool(re.match(opening, _bare(text), re.S))


def read_code(text: str) -> Any:
    """Return the rows of a typed matrix, or typed tables as a dict.

    >>> read_code("P = [1/2 1 - p; 0 1];")
    [['1/2', '1 - p'], ['0', '1']]
    """
    code = re.sub(r"\b(?:\w+\.)?S\((\d+)\)", r"\1", re.sub(_FRACTION, r"(\1/\2)", _bare(text)))
    statements = [each.strip() for each in split(code, r"[;\n]") if each.strip()]
    named, bare = {}, []
    for statement in statements:
        if match := re.match(_ASSIGNMENT, statement):
            named[match[1]] = statement[match.end() :]
        else:
            bare.append(statement)
    if not bare and any(name.lower() in _BOARD_WORDS for name in named):
        return {name.lower(): literal(value) for name, value in named.items()}
    states = named.pop("states", None)
    if len(named) + bool(bare) != 1:
        raise ExactboardError("It holds more than one value, or none. Keep just the matrix.")
    rows = _matrix("[" + "\n".join(bare) + "]" if len(bare) > 1 else [*bare, *named.values()][0])
    return rows if states is None else {"matrix": rows, "states": literal(states)}


def _bare(text: str) -> str:
    """Return code without its comments, imports and line continuations."""
    text = re.sub(f"({QUOTED})|{_COMMENT}", r"\1", text, flags=re.S | re.M)
    text = re.sub(r"^(?:import|from|syms) [\w. ,*]+;?$|//\s*MatrixForm", "", text, flags=re.M)
    return re.sub(r"\.\.\.[ \t]*\n", " ", text).strip()


def _matrix(text: str) -> Any:
    """Return the rows, times any number that stands before or after them."""
    if match := re.match(rf"({_FACTOR})\s*\.?\*\s*", text):
        return _scaled(_rows(text[match.end() :]), f"*({match[1]})")
    if match := re.search(rf"(?<=[\])}}])\s*\.?([*/]\s*(?:{_FACTOR}))$", text):
        return _scaled(_rows(text[: match.start()]), match[1])
    return _rows(text)


def _scaled(rows: Any, operation: str) -> list[list[str]]:
    plain = isinstance(rows, list) and all(isinstance(row, list) and "" not in row for row in rows)
    if not plain:
        raise ExactboardError("Only a matrix of entries can have a factor. Put it in each entry.")
    return [[f"({cell}){operation}" for cell in row] for row in rows]


def _rows(text: str) -> Any:
    if re.match(CALL, text):
        return read_call(text)
    while match := re.match(_WRAPPER, text):
        text = split(_inside(text[match.end() :]), r",\s*dtype\s*=")[0].strip()
    inside = _inside(text).strip()
    if text[0] == "{" and isinstance(value := literal(text), dict):
        return value
    pieces = [piece.strip() for piece in split(inside, r"[,;\s]") if piece.strip()]
    if pieces and all(_is_row(piece) for piece in pieces):
        return [_row(piece) for piece in pieces]
    return [_cells(line) for line in split(inside, r"[;\n]") if line.strip()]


def _inside(text: str) -> str:
    inside = enclosed(text)
    if inside is None:
        raise ExactboardError(
            f"{quoted(text)} has something outside its brackets. Keep just the matrix."
        )
    return inside


def _is_row(piece: str) -> bool:
    inside = enclosed(piece)
    return inside is not None and (piece[0] != "(" or len(split(inside, ",")) > 1)


def _row(piece: str) -> Any:
    value = literal(piece) if piece[0] == "{" else None
    return value if isinstance(value, dict) else _cells(_inside(piece))


def _cells(line: str) -> list[str]:
    cells = split(line.strip().rstrip(","), ",")
    if len(cells) == 1:
        return split_at_spaces(line)
    return [cell[1:-1] if re.fullmatch(QUOTED, cell) else cell for cell in map(str.strip, cells)]
