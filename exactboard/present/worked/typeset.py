"""A worked solution as LaTeX, or as Markdown with LaTeX for its mathematics."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from exactboard.errors import printable
from exactboard.notation.latex import bordered, escaped, latex, latex_document
from exactboard.notation.layout import WHOLE
from exactboard.notation.numbers import text
from exactboard.present.worked.pieces import (
    Array,
    Equation,
    Exponent,
    Name,
    Piece,
    Step,
    Value,
    Variable,
    nested,
)

_MARKS = {"*": r"\cdot", "≈": r"\approx", "->": r"\to", "=>": r"\quad\Rightarrow\quad"}
_MARKS |= {">=": r"\ge", "<=": r"\le", "!=": r"\ne", "|": r"\mid", "{": r"\{", "}": r"\}"}
_MARKS |= {word: rf"\text{{ {word} }}" for word in ("and", "or", "not")}
_COMMANDS = {"pi", "lambda", "gamma", "theta", "sum", "in", "notin", "gcd", "det", "min", "max"}
# About how many characters of a formula fill a line.
_LINE = 75


def as_latex(title: str, steps: Sequence[Step]) -> str:
    """Return a whole document."""
    lines = [rf"\section*{{{escaped(title)}}}", r"\begin{enumerate}"]
    for step in steps:
        lines.append(rf"\item {_sentence(step, escaped)}")
        if equations := [rf"\fit{{{_broken(each, _bordered)}}}" for each in step.equations]:
            lines += [r"\begin{gather*}", " \\\\[4pt]\n".join(equations), r"\end{gather*}"]
    body = "\n".join([r"\allowdisplaybreaks", *lines, r"\end{enumerate}"])
    return latex_document(body).rstrip("\n")


def as_markdown(title: str, steps: Sequence[Step]) -> str:
    """Return Markdown whose mathematics MathJax and KaTeX can show."""
    blocks = [f"# {_marked_down(title)}"]
    for count, step in enumerate(steps, 1):
        blocks.append(f"**{count}.** {_sentence(step, _marked_down)}")
        blocks += [f"$$\n{_broken(each, _ruled)}\n$$" for each in step.equations]
    return "\n\n".join(blocks)


def _marked_down(words: str) -> str:
    words = re.sub(r"[\\`*_\[\]$#|~!]", r"\\\g<0>", printable(words))
    return words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _sentence(step: Step, escape: Callable[[str], str]) -> str:
    names = iter(step.names)

    def filled(found: re.Match[str]) -> str:
        name = [found[1]] if found[1] else next(names)
        return escape(name) if isinstance(name, str) else f"${_equation(name, _ruled)}$"

    return re.sub(r"\$(.*?)\$|\{\}", filled, step.sentence)


def _notation(ours: str) -> str:
    ours = re.sub(r"(?<![_a-zA-Z])[a-zA-Z][a-z]+", lambda found: _spelled(found[0]), ours)
    ours = re.sub(r"([_^])(-?[0-9a-z]+|\([^()]*\))", r"\1{\2}", ours)
    return " ".join(_MARKS.get(word, word) for word in ours.split(" "))


def _spelled(word: str) -> str:
    if word in _COMMANDS or word == "oo":
        return r"\infty" if word == "oo" else f"\\{word}"
    return word if word in _MARKS else rf"\operatorname{{{word}}}"


def _broken(equation: Equation, named: Callable[[Array], str]) -> str:
    """Return an equation, on several lines if it is long. They begin at signs outside brackets."""
    terms: list[list[Piece]] = [[]]
    for piece, depth in nested(equation):
        if terms[-1] and not depth and piece in ("=", "≈", "=>", "+", "-"):
            terms.append([])
        terms[-1].append(piece)
    lines, room = [list[Piece]()], _LINE
    for term in terms:
        if (width := sum(map(_width, term))) > room and len(lines[-1]) > 1:
            lines.append([])
            room = _LINE
        lines[-1] += term
        room -= width
    if len(lines) == 1:
        return _equation(equation, named)
    body = r" \\[3pt] &\quad {} ".join(_equation(line, named) for line in lines)
    return rf"\begin{{aligned}} & {body} \end{{aligned}}"


def _width(piece: Piece) -> int:
    if isinstance(piece, Array):
        columns = zip(*piece.cells, strict=True)
        return 4 + sum(2 + max(map(_width, column)) for column in columns)
    if isinstance(piece, Value):
        words = piece.stand_in or text(piece.value).replace("*", "")
        return 1 + max(map(len, words.split("/") if piece.value.is_Rational else [words]))
    return 1 + len(piece) if isinstance(piece, str) else 3


def _equation(equation: Equation, named: Callable[[Array], str]) -> str:
    # A dot is needed only before a number.
    kept = (
        piece
        for piece, following in pairwise([*equation, ""])
        if piece != "*" or isinstance(following, Value | Name)
    )
    words = [
        rf"\left({latex(piece.value)}\right)"
        if isinstance(piece, Value) and isinstance(following, Exponent) and not _is_atom(piece)
        else _piece(piece, named)
        for piece, following in pairwise([*kept, ""])
    ]
    if any(isinstance(piece, Value) and not piece.value.is_Integer for piece in equation):
        sizes = {"(": r"\bigl(", ")": r"\bigr)"}
        words = [sizes.get(word, word) for word in words]
    return " ".join(words)


def _is_atom(piece: Value) -> bool:
    return bool(piece.stand_in or piece.value.is_Symbol or text(piece.value).isdigit())


def _piece(piece: Piece, named: Callable[[Array], str]) -> str:
    if isinstance(piece, Exponent):
        return f"^{{{_equation(piece.pieces, named)}}}"
    if isinstance(piece, Array):
        if piece.sides and piece.heads:
            return named(piece)
        rows = r" \\[3pt] ".join(" & ".join(row) for row in _cells(piece))
        if piece.bar is not None:
            columns = "|".join(["c" * piece.bar] * 2)
            return rf"\left(\begin{{array}}{{{columns}}} {rows} \end{{array}}\right)"
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    if isinstance(piece, Variable):
        step = "" if piece.step is None else f"^{{({piece.step})}}"
        return _notation(piece.letter) + step + _subscript(piece)
    if isinstance(piece, Value):
        return _value(piece)
    return _name(piece.words) if isinstance(piece, Name) else _notation(piece)


def _subscript(variable: Variable) -> str:
    if variable.state is None:
        return ""
    if variable.letter == "X" and re.fullmatch(r"[-+0-9n]+", str(variable.state)):
        return f"_{{{variable.state}}}"
    names = [variable.state] if isinstance(variable.state, str) else variable.state
    comma = "" if all(len(name) == 1 for name in names) else ","
    return f"_{{{comma.join(map(_name, names))}}}"


def _value(piece: Value) -> str:
    words = latex(piece.stand_in or piece.value)
    bracketed = piece.factor and (piece.value.is_Add or words.startswith("-"))
    return rf"\left({words}\right)" if bracketed else words


def _name(words: str) -> str:
    return words if WHOLE.fullmatch(words) else latex(words)


def _cells(array: Array) -> list[list[str]]:
    return [[*map(_value, row)] for row in array.cells]


def _bordered(array: Array) -> str:
    return bordered([*map(_name, array.sides)], [*map(_name, array.heads)], _cells(array))


def _ruled(array: Array) -> str:
    """Browsers' mathematics has no bordered matrix, so this is a table with rules."""
    rows = [" & ".join([_name(x), *row]) for x, row in zip(array.sides, _cells(array), strict=True)]
    top = " & ".join(["", *map(_name, array.heads)])
    body = r" \\[3pt] ".join(rows)
    return rf"\begin{{array}}{{c|{'c' * len(array.heads)}}} {top} \\ \hline {body} \end{{array}}"
