"""The text of a vector, a matrix or a table, cut into the text of its entries."""

import re
from collections.abc import Iterable

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.pasted.expression import evaluate
from exactboard.formats.pasted.literals import enclosed, split
from exactboard.formats.pasted.printed import plain_table
from exactboard.formats.tables.delimited import split_at_spaces

EQUALS = r"≈|(?<![<>!=])=(?![=>])"
_BETWEEN_ITEMS = r"[,;\n]|\s(?:and|or)\s"
# Conditions and definitions may hold commas and equals signs of their own.
_QUALIFIER = (
    r"(?:[,;]\s*|\s)(?:if|for|when|where|with)\s|,\s*(?=[a-zA-Z]\s*(?:[<>≤≥]|=[\d, ]+(?:\.\.\.|…)))"
)
_BRACKETED = r"[(\[](?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*[)\]]"
_NAME = r"[^\W\d][\w.']*"
LABEL = re.compile(rf"\s*({_NAME})(?:\^?\*|\^[\w∞]+|\^?{_BRACKETED})*(?:\.\w+)*\s*")
_WRAPPER = re.compile(r"(?:\w+\.)*(?:\w*Matrix|array|c|[A-Z][a-z]{3,}\w*)(?=\()")
_FUNCTION = re.compile(r"(?:Piecewise|Product|RootSum|KroneckerDelta|Lambert|Derivative)")
_FRACTION, _DECIMAL = r"\d+/\d+", r"\d*\.\d+%?|\d+%"
# What only frames a vector or a matrix: bars, angle brackets, R's first index, and a full stop.
_FRAMES = (
    (r"(?m)^[ \t]*\|(.*)\|[ \t]*$", r"\1"),
    (r"(?<=[\w%]) +\| +(?=[\d.])", " "),
    (r"(?s)^[<⟨](.*,.*)[>⟩]$", r"(\1)"),
    (r"^\[1\] (?=[\d.])|(?<=[)\]])\.$", ""),
)
_TRANSPOSED = r"\s*(?:\^T|\^t|ᵀ|\.T|')"


def unwrapped(printed: str) -> str:
    """Return what is inside a list's brackets, or inside a call such as `Matrix(...)`.

    >>> unwrapped("Matrix([[1, 2]])"), unwrapped("(1 - p)/2")
    ('1, 2', '(1 - p)/2')
    """
    words = printed.strip()
    while True:
        wrapper = None if _FUNCTION.match(words) else _WRAPPER.match(words)
        inside = enclosed(words[wrapper.end() :] if wrapper else words)
        if inside is None:
            return words
        words = inside.strip()


def without_label(printed: str, symbols: Iterable[str] = ()) -> str:
    """Return a figure without a name before it, as in `pi = ...` or `P(X = 0) ≈ ...`."""
    head, *rest = cut(printed, EQUALS)
    names = [*map(LABEL.fullmatch, split(enclosed(head.strip()) or head, ","))]
    is_label = rest and all(x and x[1] not in (*symbols, "sqrt", "exp") for x in names)
    return rest[0][1:].strip() if is_label else printed


def equal_forms(printed: str) -> list[str]:
    """Return each form in `1/3 ≈ 0.333` or `1/3 (33%)`, with any condition that follows."""
    head, *tail = cut(printed, _QUALIFIER)
    head = re.sub(
        rf"^({_FRACTION}) \(({_DECIMAL})\)$|^({_DECIMAL}) \(({_FRACTION})\)$", r"\1\3=\2\4", head
    )
    forms = [x.strip() + "".join(tail) for x in split(head, EQUALS) if x.strip()]
    return forms or [printed]


def cut(printed: str, separator: str) -> list[str]:
    """Return the text before a separator that is outside brackets, and any rest, which has it."""
    head = split(printed, separator)[0]
    return [head] if head == printed else [head, printed[len(head) :]]


def items_of(printed: str, *, at_spaces: bool = True) -> list[str]:
    """Return the items of a list. Only if nothing else parts them do spaces."""
    words = unwrapped(printed)
    for separator in "\n", ";", _BETWEEN_ITEMS:
        parts = [x.strip(" \t\r,;") for x in split(words, separator)]
        if len(items := [x for x in parts if x]) > 1 or separator == _BETWEEN_ITEMS:
            break
    if at_spaces and len(items) == 1 and len(split(words, EQUALS)) == 1:
        return [*filter(None, split_at_spaces(items[0].replace("&", " ")))]
    return [re.sub(r"^(?:and|or)\s", "", x) for x in items]


# Vectors and matrices.


def vector_of(printed: str, size: int) -> list[str]:
    """Return the entries of a row or a column, which should have so many.

    >>> vector_of("1/10 (2 3 5)", 3)
    ['(1/10)*(2)', '(1/10)*(3)', '(1/10)*(5)']
    """
    return [cell for row in rows_of(printed, (1, size)) for cell in row]


def rows_of(printed: str, shape: tuple[int, int]) -> list[list[str]]:
    """Return the rows of a matrix, or of a sum of multiples of matrices."""
    for pattern, replacement in _FRAMES:
        printed = re.sub(pattern, replacement, printed)
    words, *qualifier = cut(plain_table(printed).strip(), _QUALIFIER)
    if qualifier and shape[0] == 1 and len(items := items_of(printed)) == shape[1] > 1:
        return [items]  # Each entry has conditions of its own.
    if re.match(r"matrix\(\s*c\(|rbind\(|cbind\(", words):
        return [[str(cell) for cell in row] for row in evaluate(words, {})]
    rows = (shape != (1, 1) and _combination(unwrapped(words), shape)) or _rows(words, shape)
    return [[cell + "".join(qualifier) for cell in row] for row in rows]


def _rows(printed: str, shape: tuple[int, int]) -> list[list[str]]:
    words = re.sub(r"(?<=[\])}])\s+(?=[\[{])|(?<=[\]}])(?=[\[{])", "\n", unwrapped(printed))
    lines = items_of(words, at_spaces=False)
    if shape[0] == 1 and len(lines) == shape[1]:
        return [[*map(_bare_cell, lines)]]
    are_rows = len(split(words, "[;\n]")) > 1 or all(x[0] in "([{" and enclosed(x) for x in lines)
    return [items_of(x) for x in lines] if are_rows else [items_of(words)]


def _bare_cell(cell: str) -> str:
    return unwrapped(cell) if cell[0] in "[{" else cell


def _combination(words: str, shape: tuple[int, int]) -> list[list[str]] | None:
    """Return the entries of a sum such as `[1 1]/2 + (1/6)^n [1 -1]`, if the text is one."""
    if len(split(words, _BETWEEN_ITEMS)) > 1:
        return None
    terms = split(words, r"(?<=[\w)\]}%'ᵀ])\s*(?=[-+])(?<!\d[eE])")
    if None in (multiples := [_multiple(term, shape) for term in terms]):
        return None
    first, *others = (x for x in multiples if x)
    if any([*map(len, x)] != [*map(len, first)] for x in others):
        raise ExactboardError("The terms of the sum have unlike sizes. Give each all its entries.")
    rows = zip(first, *others, strict=True)
    return [[" + ".join(cells) for cells in zip(*row, strict=True)] for row in rows]


def _multiple(term: str, shape: tuple[int, int]) -> list[list[str]] | None:
    """Return the entries of a term that has one vector or matrix among its factors."""
    found = []
    for start, end in _groups(term):
        if not re.search(r"(?:Delta|Sum|Product|Of|wise|min|max|binomial|\^)$", term[:start]):
            group = term[start:end]
            rows = _combination(unwrapped(group), shape) or _rows(group, shape)
            if (size := sum(map(len, rows))) > 1:
                found.append((size, start, end, rows))
    sizes = [each[0] for each in found]
    if not found or sizes.count(max(sizes)) > 1:
        return None
    _, start, end, rows = max(found)
    before, after = term[:start].strip().removeprefix("+").rstrip(" *×·"), term[end:].strip()
    if transposed := re.match(_TRANSPOSED, after):
        rows, after = [[*x] for x in zip(*rows, strict=False)], after[transposed.end() :].strip()
    if after.startswith("^") or before.endswith("/"):
        raise ExactboardError(f"{quoted(term.strip())} isn't worked out. Give its entries.")
    if not before and after in ("", "%"):
        return [[cell + after for cell in row] for row in rows]
    factor = "-" if before == "-" else before and f"({before.strip()})*"
    return [[f"{factor}({cell}){after}" for cell in row] for row in rows]


def _groups(words: str) -> Iterable[tuple[int, int]]:
    """Yield where each outermost pair of brackets begins and ends."""
    depth, start = 0, 0
    for bracket in re.finditer(r"[(\[{)\]}]", words):
        start = start if depth else bracket.start()
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            yield start, bracket.end()
