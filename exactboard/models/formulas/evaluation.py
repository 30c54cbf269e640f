"""The value of an expression, or the truth of a condition, in many cases at once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import sympy

from exactboard.linalg.arrays import Indices, Mask
from exactboard.models.formulas import columns
from exactboard.models.formulas.columns import Column, Ratios, Value, arithmetic, repeated
from exactboard.models.formulas.notation import INFINITY
from exactboard.numbers.grammar import EVENT_KINDS, Node
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ZERO, Ratio, decimal_value


@dataclass(frozen=True, eq=False)
class Cases:
    """So many states, perhaps with their draws: a column for each name. Others are `symbols`."""

    count: int
    columns: Mapping[str, Column] = field(default_factory=dict)
    symbols: Mapping[str, sympy.Symbol] = field(default_factory=dict)

    def __getitem__(self, places: Indices) -> Cases:
        return Cases(len(places), {k: x[places] for k, x in self.columns.items()}, self.symbols)

    def where(self, kept: Mask) -> Cases:
        """Return the cases that are marked."""
        return self if kept.all() else self[kept.nonzero()[0]]


NOWHERE = Cases(1)


def constant(tree: Node) -> Value:
    """Return the value of an expression that needs no state."""
    return columns.item(evaluated(tree, NOWHERE), 0)


def evaluated(tree: Node, cases: Cases) -> Column:
    """Return an expression's value in each case. A condition counts as 1 or 0."""
    kind, count = tree.kind, cases.count
    if not count:
        return repeated(ZERO, 0)
    if kind == "number":
        return repeated(decimal_value(tree.text), count)
    if kind == "string":
        return repeated(tree.text, count)
    if kind == "name":
        if tree.text in cases.columns:
            return cases.columns[tree.text]
        symbol = cases.symbols.get(tree.text, sympy.Symbol(tree.text))
        return repeated(RationalFunction.of(symbol), count)
    if kind in EVENT_KINDS:
        return Ratios.whole(holds(tree, cases))
    if kind == "function":
        return columns.applied(tree.text, [evaluated(x, cases) for x in tree.parts])
    value = evaluated(tree.parts[0], cases)
    if kind in ("negative", "percent"):
        return arithmetic(value, "/", repeated(Ratio(-1 if kind == "negative" else 100), count))
    for mark, operand in zip(tree.text, tree.parts[1:], strict=True):
        value = arithmetic(value, mark, evaluated(operand, cases))
    return value


def holds(tree: Node, cases: Cases) -> Mask:
    """Return in which cases a condition holds.

    A later part of `and` or `or` is tried only where it matters, as in `i > 0 and 1/i < p`.
    """
    if tree.kind == "not":
        return ~holds(tree.parts[0], cases)
    if tree.kind == "comparison" and tree.text == "in":
        return holds(as_comparisons(tree), cases)
    if tree.kind == "comparison":
        if any(map(_infinite_sign, tree.parts)):
            left, right = (repeated(Ratio(_infinite_sign(x)), cases.count) for x in tree.parts)
        else:
            left, right = (evaluated(x, cases) for x in tree.parts)
        return columns.compared(left, tree.text, right)
    is_open = np.ones(cases.count, bool)
    for part in tree.parts:
        if is_open.any():
            is_open[is_open] = holds(part, cases.where(is_open)) == (tree.kind == "and")
    return is_open if tree.kind == "and" else ~is_open


def as_comparisons(tree: Node) -> Node:
    """Return `i in {1, 3}` or `i in 1..3` as plain comparisons."""
    value, domain = tree.parts
    if domain.kind == "list":
        return Node("or", "", tuple(Node("comparison", "=", (value, x)) for x in domain.parts))
    pairs = zip((">=", "<="), domain.parts, strict=True)
    return Node("and", "", tuple(Node("comparison", mark, (value, x)) for mark, x in pairs))


def _infinite_sign(tree: Node) -> int:
    """Return 1 for infinity, −1 for minus infinity, and else 0. `i < N` may have N = oo."""
    return -_infinite_sign(tree.parts[0]) if tree.kind == "negative" else int(tree == INFINITY)
