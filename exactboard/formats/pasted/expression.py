"""The table that an expression spells out, read by Python's parser. Nothing is run.

JavaScript, C, R and Mathematica write lists, records and calls much as Python does.
"""

import ast
import re
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.pasted.calls import WRAPPER, function_called
from exactboard.formats.pasted.literals import QUOTED, keyed, literal, split
from exactboard.formats.tables.delimited import split_at_spaces
from exactboard.formats.tables.grid import Table

# Brackets that hold only entries, which may have LaTeX's braces, and no list, tuple or record.
_ROW = r"[\[{](?:[^\[\]{}:=>(]|\((?![^()]*,)|(?<=[\w^}])\{[^{},]*\})*+[\]}]"
# `2p`, `from` and `[1 0; 0 1]` aren't Python, so the parser gets names of the same length.
_MASKED = re.compile(rf"{QUOTED}|{_ROW}|[\w.%]+(?: +[\w.%]+)*|[^\0-\x7f]")
# These only look like a set and a call: TOML's {3 = 11}, and a product such as c(1-p).
_LITERAL = r"(?s)\{[^:=]*=.*|c\([^,]*[-+][^,]*\)"
_BETWEEN_ROWS = r"(?<=[\]})])[\s;]+(?=[\[\]{]|\([^()]*,)"


def evaluate(code: str) -> Any:
    """Return the lists and dicts of an expression, with each entry as it was typed.

    >>> evaluate("np.array([[1, 2p], [0, 4]]) / 4")[0], evaluate("cbind(c(1, 1/4), c(0, 3/4))")
    (['(1)/(4)', '(2p)/(4)'], [[1, 0], ['1/4', '3/4']])
    """
    code = re.sub(r"(?<=[\s\d)\]])\.(?=[*/])", "", re.sub(_BETWEEN_ROWS, ",", code))
    try:
        masked = _MASKED.sub(lambda word: "x" * len(word[0]), code)
        # R's named arguments may come first, so each is parsed as a comparison.
        return _value(
            ast.parse(masked.replace("\n", " ").replace("=", "<"), mode="eval").body, code
        )
    except (SyntaxError, RecursionError, MemoryError):
        return literal(code)  # This reads {3 -> 11}, and names a bracket that has no partner.
    except (TypeError, ValueError):
        raise ExactboardError(
            f"The arguments in {quoted(code)} don't fit. Spell it out, with a name for each row."
        ) from None


def _value(node: Any, code: str, nested: bool = False) -> Any:
    def typed(part: Any) -> str:
        return code[part.col_offset : part.end_col_offset]

    match node:
        case ast.Name() if re.fullmatch(_ROW, typed(node)):
            lines = filter(str.strip, split(typed(node)[1:-1], r"[;\n]"))
            return _cells(typed(node)[1:-1]) if nested else list(map(_cells, lines))
        case ast.Set() | ast.Call() if re.fullmatch(_LITERAL, typed(node)):
            pass
        case ast.List(items) | ast.Set(items) | ast.Tuple(items):
            values = [_value(item, code, True) for item in items]
            return tuple(values) if isinstance(node, ast.Tuple) else values
        case ast.Dict(keys, items) if all(keys):
            return keyed([_value(x, code, True) for x in y] for y in zip(keys, items, strict=True))
        case ast.Call(ast.Name(), items, []) if function := function_called(typed(node)):
            return function([_argument(item, code) for item in items])
        case ast.Subscript(name, item) if re.fullmatch(WRAPPER, typed(name)):
            return _value(item, code)
        case ast.BinOp(left, ast.Mult(), right) if not re.search(r"[\[,]", typed(left)):
            return _scaled(_value(right, code), f"*({typed(left)})") or typed(node)
        case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
            sign = "*" if isinstance(operator, ast.Mult) else "/"
            return _scaled(_value(left, code), f"{sign}({typed(right)})") or typed(node)
    return literal(typed(node))


def _argument(node: Any, code: str) -> tuple[str, Any]:
    """Return an argument's name, which may be empty, and its value."""
    if not isinstance(node, ast.Compare):
        return "", _value(node, code)
    (value,) = node.comparators
    return str(_value(node.left, code)), _value(value, code)


def _cells(line: str) -> list[str]:
    line = line.strip().rstrip(",")
    cells = [cell.strip() for cell in split(line, ",")]
    unquoted = [cell[1:-1] if re.fullmatch(QUOTED, cell) else cell for cell in cells]
    return unquoted if cells[1:] else split_at_spaces(line)


def _scaled(rows: Any, operation: str) -> Table | None:
    if isinstance(rows, list | tuple) and all(isinstance(row, list | tuple) for row in rows):
        return [[f"({cell}){operation}" for cell in row] for row in rows]
    return None
