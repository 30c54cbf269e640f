"""An answer that is typeset in LaTeX, rewritten as it would be typed on a keyboard."""

import re

from exactboard.errors import ExactboardError, LimitError
from exactboard.numbers.grammar import MOST_NESTING

_IS_LATEX = re.compile(r"\\(?:[a-zA-Z]{2}|[{(\[%,\\])|[\^_]\{")
_TOKEN = re.compile(r"(?s)\\(?:begin|end)\{[^{}]*\}|\\[a-zA-Z]+|\\\\(?:\[\w+\])?|\\.|\s+|.")
# These stand between the rows and the cells of an environment until it ends.
_ROW, _CELL = "\x1e", "\x1f"
_WORDS = {"cdot": "*", "times": "*", "div": "/", "infty": " oo ", "approx": "≈", "pm": "±"}
_WORDS |= {"le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "ne": "!=", "neq": "!="}
_WORDS |= {"lt": "<", "gt": ">", "wedge": " and ", "land": " and ", "vee": " or ", "lor": " or "}
_WORDS |= {"mapsto": "->", "to": "->", "rightarrow": "->", "prime": "'", "top": "T", "cr": _ROW}
_WORDS |= {"ldots": "…", "dots": "…", "emptyset": "∅", "varnothing": "∅", "Gamma": " gamma"}
_WORDS |= {"textbackslash": "\\", "textless": "<", "textgreater": ">", "textbar": "|"}
_WORDS |= {"textasciicircum": "^", "textasciitilde": "~"}
_SPACING = re.compile(
    r"[bB]igg?[lr]?|displaystyle|q?quad|hline|smallskip|noalign|limits|[ ,;:!()\[\]]"
)
_FONTS = re.compile(r"(?:text|math)(?:rm|bf|it|sf|tt)?|mbox|operatorname|boxed|ensuremath|vec")


def as_typed(printed: str) -> str:
    r"""Return text without its LaTeX. A matrix becomes a list of rows.

    >>> as_typed(r"\frac{1}{5} \begin{pmatrix} 2 & \sqrt{p} \end{pmatrix}")
    '(1/5) [[2, sqrt(p)]]'
    """
    if not _IS_LATEX.search(printed):
        return re.sub(r"(?s)^\$(.*)\$$", r"\1", printed.strip())
    printed = re.sub(r"(?<=\d)\{,\}(?=\d)", ",", printed).replace(r"^\prime", "'")
    words = _Reader(printed).until("").replace(_CELL, " ").replace(_ROW, "\n")
    # A line that ends or begins with an operator runs on.
    words = re.sub(r"(?<=[-+=*)])\s*\n\s*(?=\[\[)|(?<=[-+=*])\s*\n|\n\s*(?=[+=])", " ", words)
    return re.sub(" +", " ", words).strip()


class _Reader:
    """Reads LaTeX from left to right, each command with its arguments."""

    def __init__(self, latex: str) -> None:
        self.remaining: list[str] = _TOKEN.findall(latex)[::-1]
        self.depth = 0

    def until(self, closer: str) -> str:
        """Return all up to a closing token, or to the end if that is empty."""
        parts: list[str] = []
        while self.remaining:
            if (token := self.remaining.pop()) == closer:
                return "".join(parts)
            parts.append(self.item(token))
        if closer:
            raise ExactboardError(f"The LaTeX stops early. Add {closer}.")
        return "".join(parts)

    def item(self, token: str) -> str:
        self.depth += 1
        if self.depth > MOST_NESTING:
            raise LimitError(f"The LaTeX is nested over {MOST_NESTING} deep. Simplify it.")
        words = self.command(token[1:]) if token[0] == "\\" else self.character(token)
        self.depth -= 1
        return words

    def character(self, token: str) -> str:
        if token == "{":
            return f"({self.until('}')})"
        if token == "^" and self.take("{"):
            power = self.until("}").strip()
            return f"^{power}" if re.fullmatch(r"-?\d+|T", power) else f"^({power})"
        if token == "_":
            return "_" + "_".join(re.split(r"[\s,]+", self.argument()))
        if token.isspace() or token in "$~":
            # Within a group or an environment, only \\ ends a line.
            return "\n" if "\n" in token and self.depth == 1 else " "
        return _CELL if token == "&" else token

    def take(self, token: str) -> bool:
        while self.remaining and self.remaining[-1].isspace():
            self.remaining.pop()
        return self.remaining[-1:] == [token] and bool(self.remaining.pop())

    def argument(self) -> str:
        if self.take("{"):
            return self.until("}").strip()
        if not self.remaining:
            raise ExactboardError("The LaTeX stops early. Add the last command's argument.")
        return self.item(self.remaining.pop()).strip()

    def command(self, name: str) -> str:  # noqa: C901 (one line for each command)
        if name.startswith("begin{"):
            return self.environment(name[6:-1])
        if name.startswith("\\"):
            return _ROW
        if name in ("left", "right"):
            return (
                "" if self.take(".") or not self.take("|") else " abs(" if name == "left" else ")"
            )
        if re.fullmatch("(?:[dts]|nice)?frac", name):
            return f"({_operand(self.argument())}/{_operand(self.argument())})"
        if re.fullmatch("[dt]?binom", name):
            return f" binomial({self.argument()}, {self.argument()})"
        if name == "sqrt":
            order = self.until("]") if self.take("[") else ""
            return f"(({self.argument()})^(1/({order})))" if order else f" sqrt({self.argument()})"
        if name == "delta" and self.take("_"):
            return f" KroneckerDelta({', '.join(re.split('[ ,]+', self.argument(), maxsplit=1))})"
        if name in ("sum", "prod") and self.take("_"):
            index, _, first = self.argument().partition("=")
            return f" {name}_over({index}, {first}, {self.argument() if self.take('^') else 'oo'})"
        if name.endswith("bordermatrix"):
            return _matrix(_rows(self.argument_with_cells()))
        if _FONTS.fullmatch(name):
            return self.text()
        if _SPACING.fullmatch(name):
            return " "
        return _WORDS.get(name, f" {name}" if name.isalpha() else name)

    def argument_with_cells(self) -> str:
        # `strip` would take the mark of an empty first cell for a space.
        return self.until("}") if self.take("{") else self.argument()

    def text(self) -> str:
        """Return a font's argument, in quotes if it could be taken for more than one name."""
        words = self.argument_with_cells()
        is_name = re.search(r"[,;()\[\]]", words) and words == words.strip() and '"' not in words
        return f'"{words}"' if is_name and not re.match(r"[,;(\[]|if |for ", words) else words

    def environment(self, name: str) -> str:
        if name in ("array", "tabular"):
            self.argument()
        rows = _rows(self.until(rf"\end{{{name}}}"))
        if name.endswith("cases"):
            pieces = (" ".join([row[0].rstrip(" ,"), *map(_condition, row[1:])]) for row in rows)
            return f"({'; '.join(pieces)})"
        if re.search("matrix|array|tabular", name) and "eqn" not in name:
            return _matrix(rows)
        return _ROW.join(" ".join(row) for row in rows)


def _rows(body: str) -> list[list[str]]:
    rows = [[cell.strip() for cell in row.split(_CELL)] for row in body.split(_ROW)]
    return [row for row in rows if any(cell.strip("( )") for cell in row)]


def _matrix(rows: list[list[str]]) -> str:
    return "[" + ", ".join(f"[{', '.join(row)}]" for row in rows) + "]"


def _operand(words: str) -> str:
    return words if re.fullmatch(r"\d+|[^\W\d]\w*", words) else f"({words})"


def _condition(words: str) -> str:
    words = words.rstrip(" ,.;")
    return words if re.match(r"(if|for|when|otherwise|else)\b", words) else f"if {words}"
