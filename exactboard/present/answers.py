"""Answers in full: as lines of text, in LaTeX, and in JSON's shapes."""

from collections.abc import Callable
from functools import partial

import sympy

from exactboard.errors import collected_notes, printable
from exactboard.numbers.enclosure import Enclosure, narrowed
from exactboard.questions.analysis import Analysis
from exactboard.questions.plain import as_plain_data
from exactboard.questions.text.calls import Call, parsed
from exactboard.questions.text.interpreter import Interpreter
from exactboard.results.latex import latex, self_contained
from exactboard.results.numbers import MatrixRows, Numeral, decimal, text, with_decimal
from exactboard.results.table import Table, layout_of

_Number = sympy.Expr | Enclosure | Numeral


def as_lines(
    answer: object, digits: int, *, in_decimals: bool = False, ranked: Table | None = None
) -> list[str]:
    """Return an answer whole with its decimals, or `in_decimals` alone.

    If it is the top of a table, `ranked` is that table, which knows the names of its keys.

    >>> as_lines({"a": sympy.Rational(1, 3), "b": True}, digits=3)
    ['a  1/3 ≈ 0.333', 'b  true']
    """
    table = answer if ranked is None else ranked
    label = layout_of(table).label if isinstance(table, Table) else text
    value = as_plain_data(answer)
    if in_decimals:
        value, digits = _rounded(value, digits), 0
    if isinstance(value, sympy.MatrixBase | MatrixRows):
        rows = value if isinstance(value, MatrixRows) else value.tolist()
        return [printable(text(row)) for row in rows] or ["[]"]
    if isinstance(value, dict) and value:
        return _aligned([(label(key), each) for key, each in value.items()], digits)
    if isinstance(value, list) and value:
        if all(map(_is_labelled_number, value)):
            return _aligned([(label(key), each) for key, each in value], digits)
        if all(isinstance(each, dict) for each in value):
            return ["  ".join(f"{key}={_line(x, 0)}" for key, x in each.items()) for each in value]
        if all(isinstance(each, sympy.Eq) for each in value):
            return [printable(text(each)) for each in value]
        if digits and all(isinstance(x, sympy.Expr) and x.is_number for x in value):
            return [f"[{', '.join(_line(x, 0 if x.is_Rational else digits) for x in value)}]"]
    return [_line(value, digits)]


def as_named_lines(
    question: str, answer: object, digits: int, *, in_decimals: bool, ranked: Table | None
) -> list[str]:
    """Return `as_lines` after the question, for one answer among several."""
    # An enclosure keeps its ≈, which then stands in place of the =.
    in_decimals = in_decimals and not isinstance(answer, Enclosure)
    lines = as_lines(answer, digits, in_decimals=in_decimals, ranked=ranked)
    name = printable(question)
    if len(lines) > 1:
        return [f"{name} =", *(f"  {line}" for line in lines)]
    return [f"{name} {'' if lines[0].startswith('≈') else '= '}{lines[0]}"]


def as_latex(answer: object, digits: int | None, ranked: Table | None) -> str:
    """Return an answer in LaTeX, exactly or to so many digits. `ranked` is as for `as_lines`."""
    value = as_plain_data(answer)
    if digits:
        value = _rounded(value, digits)
    if ranked is not None and isinstance(value, list):
        layout = layout_of(ranked)
        value = [(layout.label(key) if key in layout.names else key, x) for key, x in value]
    return self_contained(latex(value))


def as_json(question: str, answer: object, digits: int) -> dict[str, object]:
    """Return the object that `ask --json` prints for a question."""
    answer = as_plain_data(answer)
    enclosed: list[Enclosure] = []

    def exact(value: object) -> str | None:
        if isinstance(value, Enclosure):
            enclosed.append(value)
            return None
        return text(value)

    def in_digits(value: object) -> str | None:
        return decimal(value, digits) if isinstance(value, sympy.Expr | Enclosure) else text(value)

    def bound(side: str, value: object) -> str:
        if isinstance(value, Enclosure):
            value = getattr(narrowed(value, digits), side)
        return text(value)

    found = {
        "question": question,
        "exact": _map_leaves(answer, exact),
        "decimal": _map_leaves(answer, in_digits),
    }
    if enclosed:
        found |= {side: _map_leaves(answer, partial(bound, side)) for side in ("lower", "upper")}
    return found


def ranked_table(analysis: Analysis, question: str) -> Table | None:
    """Return the table that a question such as `long_run.top(3)` ranks, or else None."""
    with analysis._view.limits, parsed(question) as asked, collected_notes():
        if isinstance(asked, Call) and asked.name == "top" and asked.of is not None:
            table = Interpreter(analysis).owner(asked)
            return table if isinstance(table, Table) else None
    return None


def _rounded(value: object, digits: int) -> object:
    """Return plain data with decimals for all its numbers but whole ones."""
    if isinstance(value, sympy.MatrixBase):
        value = MatrixRows(value.tolist())
    if isinstance(value, dict):
        return {key: _rounded(each, digits) for key, each in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return type(value)(_rounded(each, digits) for each in value)
    if isinstance(value, Enclosure) or (isinstance(value, sympy.Expr) and not value.is_Integer):
        return Numeral(shown) if value.is_finite and (shown := decimal(value, digits)) else value
    return value


def _map_leaves(value: object, leaf: Callable[[object], str | None]) -> object:
    """Return plain data in JSON's shapes, with the text that `leaf` gives for each value."""
    if isinstance(value, sympy.MatrixBase):
        value = value.tolist()
    if isinstance(value, dict):
        return {text(key): _map_leaves(each, leaf) for key, each in value.items()}
    if isinstance(value, list | tuple) and type(value) in (list, tuple, MatrixRows):
        return [_map_leaves(each, leaf) for each in value]
    return value if value is None or isinstance(value, bool) else leaf(value)


def _is_labelled_number(item: object) -> bool:
    return type(item) is tuple and len(item) == 2 and isinstance(item[1], _Number)


def _aligned(pairs: list[tuple[str, object]], digits: int) -> list[str]:
    width = max(len(printable(key)) for key, _ in pairs)
    return [f"{printable(key):{width}}  {_line(value, digits)}" for key, value in pairs]


def _line(value: object, digits: int) -> str:
    """Return a value on one line, with its decimal unless `digits` is 0."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Enclosure) and digits:
        return f"≈ {shown}" if (shown := decimal(value, digits)) else text(value)
    whole = printable(text(value))
    return with_decimal(whole, value, digits) if digits else whole
