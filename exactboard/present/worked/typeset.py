"""A worked solution as LaTeX, or as Markdown with LaTeX for its mathematics."""

import re
from collections.abc import Callable, Sequence

from exactboard.errors import printable
from exactboard.notation.latex import bordered, escaped, latex, latex_document
from exactboard.notation.layout import WHOLE
from exactboard.present.worked.pieces import Array, Equation, Name, Piece, Step, Value, Variable

_MARKS = {"*": r"\cdot", "≈": r"\approx", "->": r"\to"}


def as_latex(title: str, steps: Sequence[Step]) -> str:
    """Return a whole document."""
    lines = [rf"\section*{{{escaped(title)}}}", r"\begin{enumerate}"]
    for step in steps:
        lines.append(rf"\item {_sentence(step, escaped)}")
        if equations := [rf"\fit{{{_equation(each, _bordered)}}}" for each in step.equations]:
            lines += [r"\begin{gather*}", " \\\\[4pt]\n".join(equations), r"\end{gather*}"]
    body = "\n".join([r"\allowdisplaybreaks", *lines, r"\end{enumerate}"])
    return latex_document(body).rstrip("\n")


def as_markdown(title: str, steps: Sequence[Step]) -> str:
    """Return Markdown whose mathematics MathJax and KaTeX can show."""
    blocks = [f"# {_marked_down(title)}"]
    for count, step in enumerate(steps, 1):
        blocks.append(f"**{count}.** {_sentence(step, _marked_down)}")
        blocks += [f"$$\n{_equation(each, _ruled)}\n$$" for each in step.equations]
    return "\n\n".join(blocks)


def _marked_down(words: str) -> str:
    words = re.sub(r"[\\`*_\[\]$#|~!]", r"\\\g<0>", printable(words))
    return words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _sentence(step: Step, escape: Callable[[str], str]) -> str:
    names = iter(step.names)
    return re.sub(
        r"\$(.*?)\$|\{\}",
        lambda found: f"${_notation(found[1])}$" if found[1] else escape(next(names)),
        step.sentence,
    )


def _notation(ours: str) -> str:
    ours = re.sub(r"\^(-?\w+)", r"^{\1}", ours)
    ours = re.sub(r"\b(answer|mean|variance|chance)\b", r"\\mathrm{\1}", ours)
    ours = re.sub(r"\b(gcd|det|lambda)\b", r"\\\1", ours)
    return " ".join(_MARKS.get(word, word) for word in ours.split(" "))


def _equation(equation: Equation, named: Callable[[Array], str]) -> str:
    return " ".join(_piece(piece, named) for piece in equation)


def _piece(piece: Piece, named: Callable[[Array], str]) -> str:
    if isinstance(piece, Array):
        if piece.sides and piece.heads:
            return named(piece)
        rows = r" \\[3pt] ".join(" & ".join(row) for row in _cells(piece))
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    if isinstance(piece, Variable):
        step = "" if piece.step is None else f"^{{({piece.step})}}"
        state = "" if piece.state is None else f"_{{{_name(piece.state)}}}"
        return _notation(piece.letter) + step + state
    if isinstance(piece, Value):
        return _value(piece)
    return _name(piece.words) if isinstance(piece, Name) else _notation(piece)


def _value(piece: Value) -> str:
    words = latex(piece.stand_in or piece.value)
    bracketed = piece.factor and (piece.value.is_Add or words.startswith("-"))
    return rf"\left({words}\right)" if bracketed else words


def _name(words: str) -> str:
    return words if WHOLE.fullmatch(words) else latex(words)


def _cells(array: Array) -> list[list[str]]:
    return [[_value(Value(value)) for value in row] for row in array.rows]


def _bordered(array: Array) -> str:
    return bordered([*map(_name, array.sides)], [*map(_name, array.heads)], _cells(array))


def _ruled(array: Array) -> str:
    """Browsers' mathematics has no bordered matrix, so this is a table with rules."""
    rows = [" & ".join([_name(x), *row]) for x, row in zip(array.sides, _cells(array), strict=True)]
    top = " & ".join(["", *map(_name, array.heads)])
    body = r" \\[3pt] ".join(rows)
    return rf"\begin{{array}}{{c|{'c' * len(array.heads)}}} {top} \\ \hline {body} \end{{array}}"
