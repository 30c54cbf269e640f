"""The real line, cut into points and open intervals on each of which a formula has one form."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import sympy

from exactboard.errors import ExactboardError
from exactboard.numbers.algebraic import factors
from exactboard.numbers.real_roots import (
    NOUGHT,
    RealNumber,
    between,
    is_radical,
    possible_zeros,
    value_at,
)
from exactboard.numbers.scalars import expression, from_sympy

_RELATIONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_RELATIONS |= {">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True, eq=False)
class Region:
    """The values of a symbol strictly between two numbers, or the one value if they are one."""

    symbol: sympy.Symbol
    lower: RealNumber
    upper: RealNumber

    @staticmethod
    def whole_line(symbol: sympy.Symbol) -> Region:
        """Return the region of all real values."""
        return Region(symbol, RealNumber(-sympy.oo), RealNumber(sympy.oo))

    @property
    def is_point(self) -> bool:
        """Whether it is one value."""
        return self.lower is self.upper

    @cached_property
    def sample(self) -> RealNumber:
        """Its one value, or a simple fraction within it."""
        return self.lower if self.is_point else between(self.lower, self.upper)

    def at(self, point: RealNumber) -> Region:
        """Return the region of one value."""
        return Region(self.symbol, point, point)

    def cut_at(self, points: Iterable[RealNumber]) -> list[Region]:
        """Return the parts that some points, in rising order, cut it into."""
        ends = [self.lower, *(x for x in points if self.lower < x < self.upper), self.upper]
        parts = ((self.at(a), Region(self.symbol, a, b)) for a, b in pairwise(ends))
        return [each for pair in parts for each in pair][1:] if len(ends) > 2 else [self]

    def cut_by(self, function: sympy.Expr) -> list[Region]:
        """Return parts in each of which a continuous function keeps its sign."""
        if self.is_point or not function.has(self.symbol) or not is_finite(function):
            return [self]
        if (zeros := possible_zeros(function, self.symbol)) is None and self.sign(function):
            raise ExactboardError(
                "Its roots depend on each other in a way that can't be undone. Ask in a form that "
                "has fewer of them."
            )
        return self.cut_at(zeros or ())

    def value(self, function: sympy.Expr) -> RealNumber:
        """Return the value at the sample of a function that is in its `form` here."""
        return value_at(function, self.symbol, self.sample)

    def sign(self, function: sympy.Expr) -> int:
        """Return the sign of that value."""
        return self.value(function).compared(NOUGHT)

    def form(self, formula: sympy.Expr) -> sympy.Expr:
        """Return a formula as it is at the sample, with no cases, abs, min or max; or nan."""
        if not formula.has(self.symbol) or formula.is_polynomial(self.symbol):
            return formula
        if isinstance(formula, sympy.Piecewise):
            piece = next((x for x, condition in formula.args if self._holds(condition)), sympy.nan)
            return self.form(piece)
        parts = [*map(self.form, formula.args)]
        if sympy.nan in parts:
            return sympy.nan
        if isinstance(formula, sympy.Abs):
            return self.sign(parts[0]) * parts[0]
        if isinstance(formula, sympy.Min | sympy.Max):
            return sorted(parts, key=self.value)[0 if isinstance(formula, sympy.Min) else -1]
        if _may_be_undefined(formula):
            if not (sign := self.sign(parts[0])):
                return sympy.S.Zero if formula.exp > 0 else sympy.nan
            if is_radical(formula):
                return self._root(*parts) if sign > 0 else sympy.nan
        return formula if tuple(parts) == formula.args else formula.func(*parts)

    def _root(self, base: sympy.Expr, exponent: sympy.Rational) -> sympy.Expr:
        """Return a power of a positive base, with whole powers taken out from under the root."""
        try:
            constant, parts = factors(from_sympy(base))
        except ExactboardError:
            return base**exponent
        positive = [(self.sign(x := expression(part)) * x, times) for part, times in parts]
        outside = math.prod(x ** (times // exponent.q * exponent.p) for x, times in positive)
        inside = math.prod(x ** (times % exponent.q) for x, times in positive)
        return outside * (abs(expression(constant)) * inside) ** exponent

    def _holds(self, condition: sympy.Basic) -> bool:
        if condition.is_Relational:
            gap = self.form(condition.lhs - condition.rhs)
            return gap is not sympy.nan and _RELATIONS[condition.rel_op](self.sign(gap), 0)
        return bool(condition.func(*map(self._holds, condition.args)))


def pieces(regions: Iterable[Region], formula: sympy.Basic) -> list[Region]:
    """Cut regions wherever a formula changes its form or has a pole.

    >>> p = sympy.Symbol("p")
    >>> [x.form(abs(1 - 2 * p)) for x in pieces([Region.whole_line(p)], abs(1 - 2 * p))]
    [1 - 2*p, 0, 2*p - 1]
    """
    found = list(regions)
    # Inner parts come first, so each of these is continuous in a region by the time it is met.
    for function in dict.fromkeys(_deciding_functions(formula)):
        found = [part for region in found for part in region.cut_by(region.form(function))]
    return found


def is_finite(function: sympy.Expr) -> bool:
    """Say whether a function, in its form for some region, has a finite value there."""
    return not function.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)


def _deciding_functions(formula: sympy.Basic) -> Iterator[sympy.Expr]:
    """Yield the functions on whose signs a formula's form depends."""
    for part in sympy.postorder_traversal(formula):
        if part.is_Relational or isinstance(part, sympy.Min | sympy.Max):
            yield from (a - b for a, b in combinations(part.args, 2))
        elif isinstance(part, sympy.Abs) or _may_be_undefined(part):
            yield part.args[0]


def _may_be_undefined(formula: sympy.Basic) -> bool:
    return is_radical(formula) or bool(formula.is_Pow and formula.exp.is_negative)
