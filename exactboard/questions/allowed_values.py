"""The values of a symbol that leave a model a chain, and the model at one of them."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from exactboard.errors import ExactboardError, LimitError
from exactboard.formats.matrix.repair import TRANSPOSED
from exactboard.markov.infinite.facts import LEVEL, UndecidedError
from exactboard.markov.infinite.forms import is_rational
from exactboard.models.branching import BranchingModel
from exactboard.models.formulas.model import FormulaModel
from exactboard.models.horizon import without_clock
from exactboard.models.matrix import MatrixModel
from exactboard.models.model import Model
from exactboard.numbers.algebraic import coefficients, fraction
from exactboard.numbers.real_roots import RealNumber
from exactboard.numbers.regions import Region, is_finite, pieces
from exactboard.numbers.scalars import ZERO, Scalar, expression, from_sympy, substituted, symbols_in
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.text.events import emitted
from exactboard.questions.view import Equilibrium, ModelView

# An infinite chain has its weights checked in its first states, and in the limit by the lines that
# fit a state so far out.
_FIRST, _FAR = 50, 10**100


def allowed_regions(view: ModelView, symbol: sympy.Symbol) -> list[Region]:
    """Return the regions where no probability or rate is negative.

    Within each interval none is 0 either, so the chain has the same graph throughout.
    """
    regions = [Region.whole_line(symbol)]
    if not isinstance(view.model, MatrixModel):
        # Its probabilities may be sums and products, which hide that the symbol is one itself.
        regions = regions[0].cut_at([RealNumber(sympy.S.Zero), RealNumber(sympy.S.One)])
    for weight in weights(view):
        parts = pieces(regions, sympy.Ge(weight, 0, evaluate=False))
        regions = [x for x in parts if not is_finite(x.form(weight)) or x.sign(weight) >= 0]
    for comparison in _comparisons(view.model):
        regions = pieces(regions, comparison)
    return regions


def weights(view: ModelView) -> list[sympy.Expr]:
    """Return the distinct probabilities or rates that have a symbol, the simplest first."""
    found = [*_weights(view), *(view.start or {}).values(), *emitted(view.model)]
    formulas = {expression(x) for x in found if symbols_in([x])}
    return sorted(formulas, key=sympy.default_sort_key)


def _weights(view: ModelView) -> list[Scalar]:
    model = view.model
    if isinstance(model, BranchingModel):
        return list(model.offspring.known)
    if isinstance(model, FormulaModel) and not model.has_matrix:
        rows = map(model.row, Reading.of(model).first_keys(_FIRST))
        return [*(x for row in rows for x in row.values()), *_far_weights(Reading.of(model))]
    space = view.unconditioned.space
    entries = space.probabilities
    if model.exit_rates is not None:
        entries = entries.combine(model.exit_rates[space.sources], operator.mul)
    return list(entries.compact.values)


def _far_weights(reading: Reading) -> Iterator[Scalar]:
    """Yield numbers whose signs the weights of an infinite chain have far out."""
    with suppress(UndecidedError):
        rule = reading.rule
        moves = [move for each in rule.moves.values() for move in each]
        for side in (1 if end > 0 else -1 for end in (rule.first, rule.last) if end.is_infinite):
            there = {LEVEL: sympy.Integer(side * _FAR)}
            for move in (x for x in moves if x.guard.xreplace(there) == sympy.true):
                truths = {x: x.xreplace(there) for x in move.weight.atoms(sympy.Rel)}
                if is_rational(weight := move.weight.xreplace(truths).subs(LEVEL, side * LEVEL)):
                    above, below = (coefficients(x, LEVEL) for x in fraction(from_sympy(weight)))
                    yield above[-1] / below[-1] if above else ZERO


def _comparisons(model: Model) -> Sequence[sympy.Basic]:
    """Return what else may decide whether the model takes a value, as `with_value` then tells."""
    if isinstance(model, BranchingModel):
        return [model.assumed]
    if isinstance(model, FormulaModel) and not model.has_matrix:
        return Reading.of(model).assumptions
    return [
        sympy.Ge(expression(x), 0, evaluate=False) for x in model.other_values if symbols_in([x])
    ]


def with_value(view: ModelView, symbol: sympy.Symbol, value: Scalar) -> ModelView | None:
    """Return the view at one value of its symbol, or None if the model is no chain there.

    What was inferred from the entries stays as it was: a state that only this value makes
    absorbing is a trap, and no ending.
    """
    model, rules = view.model, dict[str, object](values={symbol.name: expression(value)})
    if TRANSPOSED in model.notes:
        rules["orientation"] = "columns"
    if model.time == "continuous" and view.spec.kind == "matrix":
        rules["time"] = model.time
    try:
        found = view.with_rules(rules)
        if _finished(found.model) != _finished(model):
            found = view.with_rules({**rules, "finished": _finished(model)})
        if without_clock(model).states and view.start and not isinstance(view.start, Equilibrium):
            start = {key: substituted(x, {symbol.name: value}) for key, x in view.start.items()}
            found = replace(found, start={key: x for key, x in start.items() if x})
        if found.model.has_matrix:
            found.space()
    except LimitError:
        raise
    except ExactboardError:
        return None
    return found


def _finished(model: Model) -> list[object]:
    """Return the finished states of a model that infers them from its entries."""
    model = without_clock(model)
    nodes = model.space.finished.nonzero()[0].tolist() if isinstance(model, MatrixModel) else []
    return [model.states[node] for node in nodes]
