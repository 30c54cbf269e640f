"""A worked solution as plain text, with matrices laid out in rows."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from rich.cells import cell_len

from exactboard.errors import printable
from exactboard.notation.numbers import text
from exactboard.present.worked.pieces import Array, Equation, Name, Piece, Step, Value, Variable

Word: TypeAlias = str | Variable | Value | Name

_WIDTH = 80
# Stands for a space where a line mustn't break. No printable name holds it.
_TIE = "\0"


def as_text(title: str, steps: Sequence[Step]) -> str:
    """Return the steps, numbered, with each equation set apart."""
    blocks = [printable(title)]
    for count, step in enumerate(steps, 1):
        sentence = re.sub(r"\$(.*?)\$", lambda found: found[1].replace(" ", _TIE), step.sentence)
        sentence, mark = sentence.format(*map(printable, step.names)), f"{count}. "
        filled = textwrap.fill(mark + sentence, _WIDTH, subsequent_indent=" " * len(mark))
        blocks.append(filled.replace(_TIE, " "))
        equations = [textwrap.indent(_equation(each), " " * 5) for each in step.equations]
        tall = any("\n" in each for each in equations)
        blocks += equations if tall or not equations else ["\n".join(equations)]
    return "\n\n".join(blocks)


def _equation(equation: Equation) -> str:
    """Set the pieces side by side, on the middle row of the tallest."""
    words = [piece for piece in equation if not isinstance(piece, Array)]
    if len(words) == len(equation):
        return _line(words)
    boxes = [_box(piece) for piece in equation]
    above = max(middle for _, middle in boxes)
    height = max(above - middle + len(lines) for lines, middle in boxes)
    columns = []
    for lines, middle in boxes:
        padded = [""] * (above - middle) + lines + [""] * height
        width = max(map(cell_len, lines))
        columns.append([line + " " * (width - cell_len(line)) for line in padded[:height]])
    return "\n".join(" ".join(row).rstrip() for row in zip(*columns, strict=True))


def _line(pieces: Sequence[Word]) -> str:
    line = _word(pieces[0])
    for before, piece in pairwise(pieces):
        gap = "" if before == "(" or piece == ")" else " "
        line += gap + _word(piece)
    return line


def _box(piece: Piece) -> tuple[list[str], int]:
    """Return a piece's lines, and which of them the equation runs along."""
    if not isinstance(piece, Array):
        return [_word(piece)], 0
    heads = [[printable(head) for head in piece.heads]] if piece.heads else []
    table = heads + [[_word(Value(value)) for value in row] for row in piece.rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(_right, row, widths)) for row in table]
    lines = [f"  {x}" for x in lines[: len(heads)]] + [f"[ {x} ]" for x in lines[len(heads) :]]
    if piece.sides:
        sides = [""] * len(heads) + [printable(side) for side in piece.sides]
        width = max(map(cell_len, sides))
        lines = [f"{_right(side, width)} {line}" for side, line in zip(sides, lines, strict=True)]
    return lines, len(heads) + (len(piece.rows) - 1) // 2


def _right(words: str, width: int) -> str:
    return " " * (width - cell_len(words)) + words


def _word(piece: Word) -> str:
    if isinstance(piece, Variable):
        step = "" if piece.step is None else f"({piece.step})"
        return piece.letter + step + ("" if piece.state is None else f"[{printable(piece.state)}]")
    if isinstance(piece, Value):
        words = piece.stand_in or printable(text(piece.value).replace("**", "^"))
        bare = not piece.factor or re.fullmatch(r"[\w.]+", words)
        return words if bare else f"({words})"
    return printable(piece.words) if isinstance(piece, Name) else piece
