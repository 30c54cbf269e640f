"""A worked solution as LaTeX, or as Markdown with LaTeX for its mathematics."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from exactboard.errors import printable
from exactboard.numbers.balls import unguarded
from exactboard.results.latex import bordered, escaped, latex, latex_document
from exactboard.results.layout import WHOLE
from exactboard.results.numbers import text
from exactboard.worked.pieces import (
    APART,
    GREEK,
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
_MARKS |= {"X_{oo}": r"X_\infty", "~": r"\sim", "...": r"\ldots"}
_MARKS |= {word: rf"\text{{ {word} }}" for word in ("and", "or", "not")}
_COMMANDS = {*GREEK, "sum", "in", "notin", "gcd", "det", "min", "max"}
# About how many characters of a formula fill a line.
_LINE = 90


def as_latex(title: str, steps: Sequence[Step]) -> str:
    """Return a whole document."""
    lines = [rf"\section*{{{escaped(title)}}}", r"\begin{enumerate}"]
    for step in steps:
        lines.append(rf"\item {step.filled(escaped, _inline)}")
        if equations := [rf"\fit{{{_broken(each, _bordered)}}}" for each in step.equations]:
            lines += [r"\begin{gather*}", " \\\\[4pt]\n".join(equations), r"\end{gather*}"]
    body = "\n".join([r"\allowdisplaybreaks", *lines, r"\end{enumerate}"])
    return latex_document(body).rstrip("\n")


def as_markdown(title: str, steps: Sequence[Step]) -> str:
    """Return Markdown whose mathematics MathJax and KaTeX can show."""
    blocks = [f"# {_marked_down(title)}"]
    for count, step in enumerate(steps, 1):
        blocks.append(f"**{count}.** {step.filled(_marked_down, _inline)}")
        blocks += [f"$$\n{_broken(each, _ruled)}\n$$" for each in step.equations]
    return "\n\n".join(blocks)


def _marked_down(words: str) -> str:
    words = re.sub(r"[\\`*_\[\]$#|~!]", r"\\\g<0>", printable(words))
    return words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _inline(equation: Equation) -> str:
    return f"${_equation(equation, _ruled)}$"


def _notation(ours: str) -> str:
    """Return our plain notation, such as `sum_j p_ij`, in LaTeX."""
    if ours == APART:
        return r",\quad"
    if ours == "if" or re.fullmatch(r"[a-z]{2,}( [a-z]{2,})+", ours):
        return rf"\text{{\ \ {ours}\ \ }}"
    ours = re.sub(r"(?<![_a-zA-Z])[a-zA-Z][a-z]+", lambda found: _spelled(found[0]), ours)
    ours = re.sub(r"([_^])(-?[0-9a-z]+|\([^()]*\))", r"\1{\2}", ours)
    return " ".join(_MARKS.get(word, word) for word in ours.split(" "))


def _spelled(word: str) -> str:
    if word in _COMMANDS or word == "oo":
        return r"\infty" if word == "oo" else f"\\{word}"
    return word if word in _MARKS else rf"\operatorname{{{word}}}"


def _broken(equation: Equation, named: Callable[[Array], str]) -> str:
    """Return an equation, on several lines if it is long. They begin at signs outside brackets."""
    lines, room = [list[Piece]()], _LINE
    for side in _split(equation, ("=", "≈", "=>")):
        terms = [side] if sum(map(_width, side)) <= _LINE else _split(side, ("+", "-"))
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


def _split(equation: Equation, signs: Sequence[str]) -> list[list[Piece]]:
    """Cut an equation before each of some signs that stands outside brackets."""
    runs: list[list[Piece]] = [[]]
    for piece, depth in nested(equation):
        if runs[-1] and not depth and piece in signs:
            runs.append([])
        runs[-1].append(piece)
    return runs


def _width(piece: Piece) -> int:
    """Estimate the characters that a piece takes up when it is set."""
    if isinstance(piece, Array):
        columns = zip(*piece.cells, strict=True)
        return 4 + sum(2 + max(map(_width, column)) for column in columns)
    if isinstance(piece, Value):
        words = piece.abbreviation or text(piece.value).replace("*", "")
        return 1 + max(map(len, words.split("/") if piece.value.is_Rational else [words]))
    return 1 + len(piece) if isinstance(piece, str) else 3


def _equation(equation: Equation, named: Callable[[Array], str]) -> str:
    """Return an equation on one line. `named` sets a matrix whose rows and columns have names."""
    words: list[str] = []
    opened: list[tuple[int, str]] = []
    for piece, following in pairwise([*equation, ""]):
        if piece == "*" and not isinstance(following, Value | Name):
            continue
        if piece == "/" and isinstance(following, Value) and not _is_atom(following):
            words.append(r"\div")
        elif isinstance(piece, Value) and isinstance(following, Exponent) and not _is_atom(piece):
            words.append(rf"\left({latex(piece.value)}\right)")
        elif piece == ")" and opened:
            first, name = opened.pop()
            words[first:] = [_applied(name, " ".join(words[first + 1 :]))]
        else:
            if isinstance(piece, str) and re.fullmatch(r"\w*\(", piece):
                opened.append((len(words), piece[:-1]))
            words.append(_piece(piece, named))
    return " ".join(words)


def _applied(name: str, inside: str) -> str:
    """Return a function's brackets, or plain ones, as tall as what is in them."""
    if name in ("abs", "sqrt"):
        return rf"\left| {inside} \right|" if name == "abs" else rf"\sqrt{{{inside}}}"
    is_tall = r"\frac" in inside
    return _notation(name) + (rf"\left( {inside} \right)" if is_tall else f"( {inside} )")


def _is_atom(piece: Value) -> bool:
    return bool(piece.abbreviation or piece.value.is_Symbol or text(piece.value).isdigit())


def _piece(piece: Piece, named: Callable[[Array], str]) -> str:
    if isinstance(piece, Exponent):
        return f"^{{{_equation(piece.pieces, named)}}}"
    if isinstance(piece, Array):
        if piece.row_names and piece.column_names:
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
    words = latex(piece.abbreviation or piece.value).replace(r"\operatorname{acos}", r"\arccos")
    bracketed = piece.factor and (unguarded(piece.value).is_Add or words.startswith("-"))
    return rf"\left({words}\right)" if bracketed else words


def _name(words: str) -> str:
    return words if WHOLE.fullmatch(words) else latex(words)


def _cells(array: Array) -> list[list[str]]:
    return [[*map(_value, row)] for row in array.cells]


def _bordered(array: Array) -> str:
    return bordered(
        [*map(_name, array.row_names)], [*map(_name, array.column_names)], _cells(array)
    )


def _ruled(array: Array) -> str:
    """Browsers' mathematics has no bordered matrix, so this is a table with rules."""
    rows = [
        " & ".join([_name(x), *row]) for x, row in zip(array.row_names, _cells(array), strict=True)
    ]
    top = " & ".join(["", *map(_name, array.column_names)])
    body = r" \\[3pt] ".join(rows)
    columns = "c" * len(array.column_names)
    return rf"\begin{{array}}{{c|{columns}}} {top} \\ \hline {body} \end{{array}}"
