"""The values of a symbol at which two answers are equal, or at which one is greatest or least.

A formula in the symbol holds wherever no transition vanishes. The values that leave the model a
chain are cut into such intervals, and the points between them. In an interval the formula's zeros
are isolated exactly. At a point, the model is given that value and is asked again.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy

from exactboard.errors import (
    ExactboardError,
    LimitError,
    UnknownKeyError,
    collected_notes,
    note,
    quoted,
    suggestion,
)
from exactboard.models.formulas.model import FormulaModel
from exactboard.numbers.algebraic import coefficients, fraction
from exactboard.numbers.balls import PRECISION_LOCK, unguarded
from exactboard.numbers.enclosure import Enclosure, UserNumber, approximated
from exactboard.numbers.irrationals import IrrationalError
from exactboard.numbers.real_roots import NotAlgebraicError, RealNumber, is_radical
from exactboard.numbers.regions import Region, is_finite, pieces
from exactboard.numbers.scalars import Ratio, expression, from_sympy, require_no_symbols
from exactboard.questions.allowed_values import allowed_regions, weights, with_value
from exactboard.questions.analysis import Analysis
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.text.arithmetic import as_number, derivative
from exactboard.questions.text.calls import Call, Expression, Proposition, parts_of
from exactboard.questions.text.interpreter import Interpreter
from exactboard.questions.view import ModelView
from exactboard.results.numbers import shortened


class Piece(NamedTuple):
    """A region, with what each side of a question is there. At a point, they are numbers."""

    region: Region
    sides: Sequence[sympy.Expr]


class Candidate(NamedTuple):
    """A value that a question takes in a region, or only approaches at a point."""

    region: Region
    value: RealNumber
    is_attained: bool = True


@dataclass(frozen=True)
class Dependence:
    """How the answers to some questions, the `asked`, depend on a model's one symbol."""

    view: ModelView
    asked: Sequence[Expression]
    symbol: sympy.Symbol

    @staticmethod
    def of(view: ModelView, asked: Sequence[Expression], unknown: object = None) -> Dependence:
        """Check that the unknown is the model's one symbol. None stands for that symbol."""
        view = view.replaced(digits=None)
        symbols = _model_symbols(view)
        name = min(symbols, default="") if unknown is None else str(unknown)
        if name not in symbols:
            raise ExactboardError(_no_such_symbol(view, name, list(symbols)))
        if unknown is None and len(symbols) > 1:
            raise ExactboardError(
                f"The model has several symbols. Name the unknown, such as {name}."
            )
        require_no_symbols(symbols.keys() - {name}, f"The answer for {name}")
        return Dependence(view, asked, symbols[name])

    @cached_property
    def formulas(self) -> list[sympy.Expr]:
        """The answers, as formulas in the symbol."""
        found = self._answers(Interpreter(Analysis(self.view)))
        if others := {x for each in found for x in each.free_symbols} - {self.symbol}:
            raise ExactboardError(
                f"It depends on {min(map(str, others))} as well as on {self.symbol}. Put a number "
                "in its place."
            )
        return found

    @cached_property
    def pieces(self) -> list[Piece]:
        """The regions where the model is a chain and the questions have answers, in order."""
        regions = allowed_regions(self.view, self.symbol)
        for formula in self.formulas:
            regions = pieces(regions, formula)
        with collected_notes():
            found = [self._piece(region) for region in regions]
        intervals = [x.region for x in found if x and not x.region.is_point]
        ends = [end for x in intervals for end in (x.lower, x.upper)]
        # A program runs with any p, but outside its intervals p is no probability.
        is_program = self.view.model.is_program
        kept = [x for x in found if x and (not is_program or x.region.lower in ends)]
        if not kept:
            raise ExactboardError(
                f"No value of {self.symbol} leaves the model a chain for which this has an answer. "
                "Check the signs of its entries."
            )
        for region in (x.region for x in kept if x.region.sample.scalar is None):
            if self._is_boundary(region):
                note(
                    f"A transition vanishes at {self.symbol} = {shortened(region.lower.written)}. "
                    "The model can't be given that value, so the formula was taken to hold there."
                )
        return kept

    def agrees(self, region: Region, sides: Sequence[sympy.Expr]) -> bool:
        """Say whether the formulas give these sides at a region's sample."""
        forms = [*map(region.form, self.formulas)]
        return sympy.nan not in forms and not any(
            region.value(a).compared(region.value(b)) for a, b in zip(forms, sides, strict=True)
        )

    def _piece(self, region: Region) -> Piece | None:
        forms = [*map(region.form, self.formulas)]
        by_formula = None if sympy.nan in forms else Piece(region, forms)
        value = region.sample.scalar
        is_needed = by_formula is None or self._is_boundary(region)
        if value is None or not (is_needed or isinstance(value, Ratio)):
            return by_formula
        if (view := with_value(self.view, self.symbol, value)) is None:
            return None
        is_general = not region.is_point and bool(view.model.states)
        if is_general or any(map(_has_derivative, self.asked)):
            return by_formula
        try:
            sides = self._answers(
                Interpreter(Analysis(view), {self.symbol.name: expression(value)})
            )
        except (LimitError, IrrationalError):
            raise
        except UnknownKeyError:
            return by_formula  # At this value, play never meets a state that the question names.
        except ExactboardError:
            return None
        if region.is_point:
            return Piece(region, sides)
        return by_formula if self.agrees(region, sides) else None

    @cached_property
    def weights(self) -> list[sympy.Expr]:
        """The probabilities or rates that have the symbol."""
        return weights(self.view)

    def _is_boundary(self, region: Region) -> bool:
        forms = map(region.form, self.weights)
        return any(not is_finite(x) or not region.sign(x) for x in forms)

    def _answers(self, interpreter: Interpreter) -> list[sympy.Expr]:
        answers = [as_number(interpreter.value(each)) for each in self.asked]
        if any(isinstance(each, Enclosure) for each in answers):
            raise IrrationalError("Roots need an exact formula. Put approximate first, or drop it.")
        return [*map(unguarded, answers)]

    # Equations.

    def solutions(self) -> list[RealNumber]:
        """Return the values at which the two sides are equal."""
        found = []
        for region, (left, right) in self.pieces:
            if region.is_point or not (is_finite(left) and is_finite(right)):
                parts = [] if region.value(left).compared(region.value(right)) else [region]
            else:
                parts = [x for x in region.cut_by(left - right) if not x.sign(left - right)]
            found += parts
        return self._points(found, "it holds")

    # Optima.

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Where the answer may be greatest or least: at a zero of its slope, or towards an end."""
        found = []
        for whole, (function,) in self.pieces:
            is_flat = whole.is_point or not is_finite(function)
            slope = sympy.S.Zero if is_flat else derivative(function, self.symbol, 1)
            for region in whole.cut_by(slope):
                if region.is_point or not (sign := region.sign(slope)):
                    found.append(Candidate(region, region.value(function)))
                    continue
                for end, direction in (region.lower, -sign), (region.upper, sign):
                    if end in (whole.lower, whole.upper):
                        limit = _limit(function, region, end, direction)
                        found.append(Candidate(region.at(end), limit, is_attained=False))
        return found

    def optima(self, direction: int) -> list[RealNumber]:
        """Return the values at which the answer is greatest, or least if the direction is −1."""
        candidates, word = self.candidates, "greatest" if direction > 0 else "least"
        best = sorted(x.value for x in candidates)[-1 if direction > 0 else 0]
        ties = [x for x in candidates if not x.value.compared(best)]
        if attained := [x.region for x in ties if x.is_attained and not best.is_infinite]:
            return self._points(attained, f"it is {word}")
        where = ties[0].region
        if ties[0].is_attained:
            cause = f"is {best.formula} {'at' if where.is_point else 'for'} {in_words(where)}"
        else:
            value = "a limit" if best.formula.has(sympy.CRootOf) else shortened(best.written)
            cause = f"tends to {value} as {self.symbol} tends to {shortened(where.lower.written)}"
        raise ExactboardError(
            f"The optimum isn't attained: the answer {cause}, and no value makes it {word}. "
            "To see it at some values, use a sweep."
        )

    def _points(self, regions: Sequence[Region], what: str) -> list[RealNumber]:
        if intervals := joined_up([x for x in regions if not x.is_point]):
            raise ExactboardError(
                f"There is a whole interval of solutions: {what} for {in_words(intervals[0])}. "
                "Take any value there."
            )
        return [x.lower for x in regions]


def solve(view: ModelView, equation: Expression, unknown: object) -> list[UserNumber]:
    """Return the values of a symbol that solve an equation and leave the model a chain."""
    dependence = Dependence.of(view, sides_of(equation), unknown)
    with _exactly(dependence):
        return [approximated(x.written, view.digits) for x in dependence.solutions()]


def optimize(
    view: ModelView, asked: Expression, unknown: object, direction: int
) -> list[UserNumber]:
    """Return the values of a symbol at which an answer is greatest, or with −1 least."""
    dependence = Dependence.of(view, [asked], unknown)
    with _exactly(dependence):
        return [approximated(x.written, view.digits) for x in dependence.optima(direction)]


def sides_of(equation: Expression) -> Sequence[Expression]:
    """Return the two sides of an equation."""
    if not isinstance(equation, Proposition) or equation.mark != "=":
        raise ExactboardError("solve needs an equation. Write solve(length.mean = 12, p), say.")
    return equation.operands


def joined_up(intervals: Sequence[Region]) -> list[Region]:
    """Return some intervals with those that share an end made one."""
    found: list[Region] = []
    for each in intervals:
        lower = found.pop().lower if found and found[-1].upper is each.lower else each.lower
        found.append(Region(each.symbol, lower, each.upper))
    return found


def in_words(region: Region) -> str:
    """Return a region for a message."""
    lower, upper = (shortened(x.written) for x in (region.lower, region.upper))
    return (
        f"{region.symbol} = {lower}" if region.is_point else f"{lower} < {region.symbol} < {upper}"
    )


@contextmanager
def _exactly(dependence: Dependence) -> Iterator[None]:
    formulas = dependence.formulas
    try:
        # Sympy tests the signs of irrational numbers at a precision that threads share.
        with PRECISION_LOCK:
            yield
    except NotAlgebraicError:
        raise ExactboardError(
            f"{' = '.join(map(shortened, formulas))} isn't algebraic in {dependence.symbol}, so "
            "its roots can't be found exactly. Try some values with a sweep."
        ) from None


def _limit(function: sympy.Expr, region: Region, end: RealNumber, direction: int) -> RealNumber:
    """Return what a function tends to, as it rises (1) or falls (−1) to an end of an interval."""
    if not end.is_infinite and is_finite(there := region.at(end).form(function)):
        return region.at(end).value(there)
    if any(map(is_radical, function.atoms(sympy.Pow))):
        side = "-" if end is region.upper else "+"
        return RealNumber(sympy.limit(function, region.symbol, end.formula, side))
    above, below = (coefficients(x, region.symbol) for x in fraction(from_sympy(function)))
    if not end.is_infinite or len(above) > len(below):
        return RealNumber(direction * sympy.oo)
    return RealNumber(expression(above[-1] / below[-1] if len(above) == len(below) else 0))


def _model_symbols(view: ModelView) -> dict[str, sympy.Symbol]:
    if isinstance(model := view.model, FormulaModel) and not model.has_matrix:
        if Reading.of(model).has_symbolic_levels:
            raise ExactboardError(
                "The states themselves depend on a symbol, which must be a whole number. Give it a "
                "value, or try several with a sweep."
            )
        return dict(model.formula.symbols)
    return dict(Interpreter(Analysis(view)).symbols())


def _no_such_symbol(view: ModelView, name: str, symbols: Sequence[str]) -> str:
    if name in ("n", *view.model.time_symbols):
        return (
            f"{name} is a time, and the unknown must be a symbol of the model. For the time at "
            "which a chance is reached, ask length.quantile(0.9) or time_to(...).quantile(0.9)."
        )
    if name in view.model.values:
        return f"{name} has been given a value, so it is no unknown. Leave the value out."
    if not symbols:
        return "The model has no symbol. Write one, such as p, in place of the unknown number."
    return f"The model has no symbol {quoted(name)}. {suggestion(name, symbols)}"


def _has_derivative(asked: Expression) -> bool:
    is_derivative = isinstance(asked, Call) and asked.name == "diff"
    return is_derivative or any(map(_has_derivative, parts_of(asked)))
