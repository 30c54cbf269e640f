"""A formula's expressions in sympy, for work on all of its states at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import sympy

from exactboard.errors import ExactboardError, located
from exactboard.frozen import FrozenMap
from exactboard.models.formulas.columns import UndecidedError
from exactboard.models.formulas.evaluation import as_comparisons, constant
from exactboard.models.formulas.formula import Formula
from exactboard.models.formulas.notation import Draw, Line, names_in
from exactboard.numbers.grammar import EVENT_KINDS, Node
from exactboard.numbers.reading import OPERATORS
from exactboard.numbers.scalars import expression, require_terms

Names = Mapping[str, sympy.Basic]

_NONE: Names = FrozenMap()
_FUNCTIONS = {"min": sympy.Min, "max": sympy.Max, "abs": sympy.Abs, "sign": sympy.sign}
_FUNCTIONS |= {"floor": sympy.floor, "ceil": sympy.ceiling, "mod": sympy.Mod}
_FUNCTIONS |= {"binomial": sympy.binomial, "factorial": sympy.factorial}
_FUNCTIONS |= {"exp": sympy.exp, "sqrt": sympy.sqrt}
_CONNECTIVES = {"and": sympy.And, "or": sympy.Or, "not": sympy.Not}
# Each way for the draws to fall repeats every line, and sympy is slow.
_MOST_WAYS = 500


class Branch(NamedTuple):
    """A line for one way that the draws can fall, whose probability is a factor of `weight`."""

    line: Line
    guard: sympy.Basic
    target: tuple[sympy.Expr, ...]
    weight: sympy.Expr


def as_sympy(tree: Node, names: Names = _NONE) -> sympy.Basic:
    """Return an expression or a condition. A name or a word is a `Symbol`, unless `names` has it.

    >>> from exactboard.models.formulas.notation import read_expression
    >>> as_sympy(read_expression("0 < i < 2N")), as_sympy(read_expression("max(i - 1, 0)"))
    ((0 < i) & (i < 2*N), Max(0, i - 1))
    """
    if tree.kind in _CONNECTIVES:
        return _CONNECTIVES[tree.kind](*(as_sympy(x, names) for x in tree.parts))
    if tree.kind != "comparison":
        return _number(tree, names)
    if tree.text == "in":
        return as_sympy(as_comparisons(tree), names)
    left, right = (_number(x, names) for x in tree.parts)
    words = [x for x in tree.parts if x.kind == "string"]
    is_known = not any(x.kind == "name" and x.text not in names for x in tree.parts)
    if words and is_known and not any(names.get(x) == sympy.Symbol(x) for x in names_in([tree])):
        # Two words differ, which sympy can't tell of two symbols.
        return sympy.true if (left == right) == (tree.text == "=") else sympy.false
    return sympy.Rel(left, right, "==" if tree.text == "=" else tree.text)


def _number(tree: Node, names: Names) -> sympy.Expr:
    if tree.kind == "string":
        return sympy.Symbol(tree.text)
    if tree.kind == "name":
        return sympy.oo if tree.text == "oo" else names.get(tree.text, sympy.Symbol(tree.text))
    if tree.kind in EVENT_KINDS:
        return sympy.Piecewise((1, as_sympy(tree, names)), (0, True))
    if not names_in([tree]):
        # Our own arithmetic refuses what is too long to hold, and sympy's would not.
        with suppress(UndecidedError):
            if not isinstance(value := constant(tree), str):
                return expression(value)
    return _combined(tree, [_number(x, names) for x in tree.parts])


def _combined(tree: Node, parts: list[sympy.Expr]) -> sympy.Expr:
    """Return a function or an operator of some parts."""
    first, *others = parts
    marks = "/" if tree.text == "mod" else tree.text
    if any(mark == "/" and x == 0 for mark, x in zip(marks, others, strict=False)):
        raise ExactboardError("A line divides by zero. Change the divisor.")
    if tree.kind == "function":
        return _FUNCTIONS[tree.text](*parts)
    if tree.kind in ("negative", "percent"):
        return -first if tree.kind == "negative" else first / 100
    for mark, operand in zip(tree.text, others, strict=True):
        if mark == "^" and operand.is_Rational:
            require_terms(int(abs(operand)), "This power")
        first = first**operand if mark == "^" else OPERATORS[mark](first, operand)
    return first


def branches(formula: Formula, names: Names = _NONE) -> list[Branch]:
    """Return the transitions of a formula without labels, with no draw and no `rest` in them."""
    found = []
    for drawn, probability in ways_to_draw(formula, names):
        lines = [(x, as_sympy(x.guard, drawn)) for x in formula.transitions]
        lines = [(x, guard) for x, guard in lines if guard != sympy.false]
        weights = [x.weight and _number(x.weight, drawn) for x, _ in lines]
        pairs = zip(weights, lines, strict=True)
        rest = 1 - sympy.Add(
            *(sympy.Piecewise((x, guard), (0, True)) for x, (_, guard) in pairs if x is not None)
        )
        for (each, guard), weight in zip(lines, weights, strict=True):
            target = tuple(_number(x, drawn) for x in each.target)
            own = rest if weight is None else weight
            found.append(Branch(each.line, guard, target, probability * own))
    return found


def ways_to_draw(formula: Formula, names: Names = _NONE) -> list[tuple[Names, sympy.Expr]]:
    """Return `names` with the draws' values added, in each way, and with its probability."""
    ways: list[tuple[Names, sympy.Expr]] = [({**formula.symbols, **names}, sympy.S.One)]
    for draw in formula.draws:
        with located(str(draw.line)):
            before, ways = ways, []
            for drawn, chance in before:
                for value, own in _outcomes(draw, drawn):
                    ways.append(({**drawn, draw.name: value}, chance * own))
                    _require_few(len(ways))
    return [(drawn, chance) for drawn, chance in ways if chance != 0]


def _outcomes(draw: Draw, names: Names) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    arguments = [_number(x, names) for x in draw.arguments]
    if draw.law == "table":
        yield from zip(arguments[::2], arguments[1::2], strict=True)
        return
    first, last = arguments if draw.law == "uniform" else (sympy.S.Zero, arguments[0])
    if not (count := last - first + 1).is_Integer or count < 1:
        raise ExactboardError(
            "The number of its values isn't fixed, so the steps have no bound. Give every variable "
            "a finite range, or ask about the first steps."
        )
    _require_few(int(count))
    for k in range(count):
        if draw.law == "uniform":
            yield first + k, 1 / count
        else:
            p = arguments[1]
            yield sympy.Integer(k), sympy.binomial(last, k) * p**k * (1 - p) ** (last - k)


def _require_few(ways: int) -> None:
    if ways > _MOST_WAYS:
        raise ExactboardError(
            f"The draws can fall in over {_MOST_WAYS} ways, which is too many for a closed form. "
            "Give every variable a finite range, or ask about the first steps."
        )
