"""A worked solution as plain text, with matrices laid out in rows."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby, pairwise

import sympy
from rich.cells import cell_len

from exactboard.errors import printable
from exactboard.results.numbers import text
from exactboard.worked.pieces import (
    GREEK,
    Array,
    Equation,
    Exponent,
    Name,
    Piece,
    Step,
    Value,
    Variable,
)

_WIDTH = 80
# Stands for a space where a line mustn't break. No printable name holds it.
_NO_BREAK = "\0"
_SUBSCRIPTS = str.maketrans("0123456789+-ahijklmnrstuv", "₀₁₂₃₄₅₆₇₈₉₊₋ₐₕᵢⱼₖₗₘₙᵣₛₜᵤᵥ")
_SIGNS = GREEK | {"sum": "Σ", "oo": "∞", "in": "∈"}
_SIGNS |= {">=": "≥", "<=": "≤", "!=": "≠", "=>": "⇒", "notin": "∉"}


def as_text(title: str, steps: Sequence[Step]) -> str:
    """Return the steps, numbered, with each equation set apart."""
    blocks = [printable(title)]
    for count, step in enumerate(steps, 1):
        sentence = step.filled(printable, lambda x: _line(x).replace(" ", _NO_BREAK))
        mark = f"{count}. "
        filled = textwrap.fill(mark + sentence, _WIDTH, subsequent_indent=" " * len(mark))
        blocks.append(filled.replace(_NO_BREAK, " "))
        equations = [textwrap.indent(_equation(each), " " * 5) for each in step.equations]
        tall = any("\n" in each for each in equations)
        blocks += equations if tall or not equations else ["\n".join(equations)]
    return "\n\n".join(blocks)


def _notation(ours: str) -> str:
    """Return our plain notation, such as `sum_j p_ij`, in Unicode."""
    ours = re.sub(r"[a-z]{2,}|[<>!]=|=>", lambda found: _SIGNS.get(found[0], found[0]), ours)
    return re.sub(r"_([0-9a-z]+)", lambda x: x[1].translate(_SUBSCRIPTS), ours).replace("^(", "(")


def _equation(equation: Equation) -> str:
    """Set the pieces side by side, on the middle row of the tallest."""
    boxes: list[tuple[list[str], int]] = []
    for is_array, run in groupby(equation, lambda piece: isinstance(piece, Array)):
        pieces = list(run)
        if is_array:
            boxes += [_box(piece) for piece in pieces if isinstance(piece, Array)]
        else:
            boxes.append(([_line(pieces)], 0))
    above = max(middle for _, middle in boxes)
    height = max(above - middle + len(lines) for lines, middle in boxes)
    columns = []
    for lines, middle in boxes:
        padded = [""] * (above - middle) + lines + [""] * height
        width = max(map(cell_len, lines))
        columns.append([line + " " * (width - cell_len(line)) for line in padded[:height]])
    return "\n".join(" ".join(row).rstrip() for row in zip(*columns, strict=True))


def _line(given: Equation) -> str:
    pieces = [*map(_unbracketed, ["", *given], given, [*given[1:], ""])]
    line = _word(pieces[0])
    for before, piece in pairwise(pieces):
        opens = isinstance(before, str) and before[-1] in "([{"
        closes = isinstance(piece, Exponent) or (isinstance(piece, str) and piece[0] in ")]},")
        applies = isinstance(before, Variable) and piece in ("(", "[")
        line += ("" if opens or closes or applies else " ") + _word(piece)
    return line


def _unbracketed(before: Piece, piece: Piece, after: Piece) -> Piece:
    """Drop the brackets of a positive number that is no factor after all."""
    is_factor = before in ("*", "/") or after in ("*", "/") or isinstance(after, Exponent)
    if isinstance(piece, Value) and piece.value.is_Rational and piece.value > 0 and not is_factor:
        return piece._replace(factor=False)
    return piece


def _box(piece: Array) -> tuple[list[str], int]:
    """Return a matrix's lines, and which of them the equation runs along."""
    heads = [[printable(head) for head in piece.column_names]] if piece.column_names else []
    table = heads + [[*map(_word, row)] for row in piece.cells]
    if piece.bar is not None:
        table = [[*row[: piece.bar], "|", *row[piece.bar :]] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(_right, row, widths)) for row in table]
    lines = [f"  {x}" for x in lines[: len(heads)]] + [f"[ {x} ]" for x in lines[len(heads) :]]
    if piece.row_names:
        sides = [""] * len(heads) + [printable(side) for side in piece.row_names]
        width = max(map(cell_len, sides))
        lines = [f"{_right(side, width)} {line}" for side, line in zip(sides, lines, strict=True)]
    return lines, len(heads) + (len(piece.rows) - 1) // 2


def _right(words: str, width: int) -> str:
    return " " * (width - cell_len(words)) + words


def _subscript(state: str | tuple[str, str] | None, letter: str) -> str:
    """Return a subscript in small digits if they are clear, and otherwise in square brackets."""
    names = [state] if isinstance(state, str) else state or ()
    pattern = "[0-9]" if len(names) > 1 else "[-+0-9n]+" if letter == "X" else "-?[0-9]+"
    if all(re.fullmatch(pattern, name) for name in names):
        return "".join(names).translate(_SUBSCRIPTS)
    return f"[{printable(','.join(names))}]"


def _word(piece: Piece) -> str:
    assert not isinstance(piece, Array)
    if isinstance(piece, Exponent):
        words = _line(piece.pieces)
        return f"^{words}" if words.isalnum() else f"^({words})"
    if isinstance(piece, Variable):
        step = "" if piece.step is None else f"({piece.step})"
        return _notation(piece.letter) + _subscript(piece.state, piece.letter) + step
    if isinstance(piece, Value):
        if piece.value is sympy.oo:
            return "∞"
        words = piece.abbreviation or printable(text(piece.value).replace("**", "^"))
        bare = not piece.factor or re.fullmatch(r"[\w.]+", words)
        return words if bare else f"({words})"
    return printable(piece.words) if isinstance(piece, Name) else _notation(piece)
