"""`restore`, which rebuilds a value from the word for its kind and from plain data."""

import dataclasses
import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import sympy

from exactboard.boards.catalogue import function_of
from exactboard.errors import ExactboardError, UnknownKeyError, quoted
from exactboard.formats.spec import ModelSpec
from exactboard.frozen import FrozenMap
from exactboard.lazy import Asked, LazyResult, Recipe
from exactboard.limits import Limits
from exactboard.linalg.arrays import Categorical, Indices
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector
from exactboard.markov.conditioning import HTransform
from exactboard.markov.sparse_chain import SparseChain
from exactboard.markov.state_space import Pause
from exactboard.models.dice.distribution import Weighted
from exactboard.models.dice.exploding import ExplodingDice
from exactboard.models.dice.kinds import as_dice
from exactboard.models.programs.endings import Fields
from exactboard.numbers.balls import Guarded
from exactboard.numbers.enclosure import Enclosure, linear_combination, real_of
from exactboard.numbers.long_numbers import rational
from exactboard.numbers.rational_functions import _unpickled
from exactboard.numbers.real import Bounds, Real
from exactboard.numbers.scalars import Ratio, Scalar
from exactboard.numbers.series import Series
from exactboard.pickles.kinds import CLASSES, FORMAT, class_of
from exactboard.pickles.migrations import as_printed, migrated, transitions_of_cells
from exactboard.questions.analysis import Analysis
from exactboard.questions.lengths.laws import AbsorptionTime, ConditionalLength, Law
from exactboard.questions.lengths.length import Length
from exactboard.questions.lengths.race import Race
from exactboard.questions.lengths.race_sums import RaceLength, RoundSums
from exactboard.questions.view import Equilibrium, ModelView
from exactboard.results.layout import Layout, Places, Totals
from exactboard.results.matrix import NamedMatrix
from exactboard.results.open_table import OpenTable
from exactboard.results.table import Table
from exactboard.transient.polynomials import RootSum

# A question without its result: its name, arguments and keywords.
_Step = tuple[str, Sequence[object], Mapping[str, object]]

# A stored value passed its own limits when it was made.
NO_LIMITS = Limits(**{field.name: 10**18 for field in dataclasses.fields(Limits)})


def restore(kind: str, *parts: Any) -> Any:
    """Rebuild a pickled value. Pickles call this, and later versions will take the same calls.

    Args:
        kind: What the value is, such as ``"analysis"`` or ``"table"``.
        parts: The plain data that it is made from.

    >>> restore("number", 1, 3)
    1/3
    """
    if kind in CLASSES:
        return _from_fields(class_of(kind), *parts)
    if kind not in _MAKERS:
        raise ExactboardError(
            f"The pickle holds a {quoted(kind)}, which this version doesn't know. "
            "Upgrade exactboard."
        )
    return _MAKERS[kind](*parts)


# Pickles call it by its public name.
restore.__module__ = "exactboard"


def _from_fields(cls: Any, fields: Mapping[str, object], *text: str) -> Any:
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        return cls(**fields)
    value = cls.__new__(cls, *text)
    vars(value).update(fields)
    if isinstance(value, LazyResult):
        LazyResult.__init__(value, Recipe(vars(value).pop("_limits", Limits())))
    return value


def _length(law: Law, limits: Limits) -> Length:
    with limits:
        return Length(law)


def _race(players: Sequence[AbsorptionTime], limits: Limits) -> Race:
    with limits:
        return Race(players)


def _analysis(spec: ModelSpec, limits: Limits, view: Mapping[str, Any], form: int = 2) -> Analysis:
    with limits:
        spec = migrated(spec) if form < 3 else spec
        return Analysis(dataclasses.replace(ModelView.of(spec), **view))


def _answer(
    result: object,
    name: str,
    arguments: Sequence[object],
    keywords: Mapping[str, object],
    form: int = 2,
) -> object:
    if form < 3:
        arguments, keywords = as_printed((arguments, keywords))
    member = getattr(result, name)
    return member(*arguments, **keywords) if callable(getattr(type(result), name)) else member


def _last_answer(result: object, steps: Sequence[_Step]) -> object:
    for step in steps:
        result = _answer(result, *step, FORMAT)
    return result


class _LaterAnswer:
    """Some questions, each to be asked of the answer before it when the last one is needed."""

    def __init__(self, first: LazyResult, steps: Sequence[_Step], form: int = 2) -> None:
        steps = as_printed(steps) if form < 3 else steps
        self.value = cache(partial(_last_answer, first, steps))
        self.recipe = first._recipe
        for step in steps:
            self.recipe = Recipe(self.recipe.limits, asked=Asked(self.recipe, *step), is_final=True)


def _with_answers(result: LazyResult, known: Mapping[str, object]) -> LazyResult:
    """Return a result with the answers that it had cached."""
    vars(result).update(known)
    return result


def _enclosure(
    places: int, known: Mapping[float, Bounds], later: _LaterAnswer | None, has_exact: bool
) -> Enclosure:
    def bounds(digits: float) -> Bounds:
        if later is None:
            raise ExactboardError(
                f"This enclosure was pickled with about {max(known)} digits and without its model. "
                "For more, ask its question again."
            )
        return real_of(later.value()).bounds(digits)

    real = Real(bounds, (lambda: bounds(math.inf)[0]) if later and has_exact else None)
    real.known.update(known)
    number = Enclosure(real, places)
    if later:
        number._recipe = later.recipe
    return number


def _table(
    fields: Mapping[str, Any],
    keys: Sequence[Hashable],
    values: Mapping[Hashable, sympy.Expr | Enclosure],
    sums: Mapping[str, sympy.Expr | Enclosure],
    total: sympy.Expr | Enclosure | None,
    limits: Limits,
) -> Table:
    """Return a table with a node for each square that has a value, and for each group or part."""
    entries = [*values.values(), *sums.values()]

    def measure(nodes: Collection[int]) -> sympy.Expr | Enclosure:
        if total is not None and set(nodes) == set(range(len(values))):
            return total
        found = [entries[node] for node in nodes]
        return found[0] if len(found) == 1 else linear_combination([(1, x) for x in found])

    squares = {square: [node] for node, square in enumerate(values)}
    parts = {name: [node] for node, name in enumerate(sums, len(values))}
    with limits:
        return Table(places_of(fields, squares, parts), measure, keys)


def _open_table(
    values: Mapping[Hashable, sympy.Expr], total: sympy.Expr, noun: str, limits: Limits
) -> Table:
    """Return a table in which any key that has no value has 0."""

    def sum_of(keys: Sequence[Hashable]) -> sympy.Expr:
        found = [values[key] for key in keys if key in values]
        return total if len(found) == len(values) else linear_combination([(1, x) for x in found])

    with limits:
        return OpenTable(sum_of, values.keys, "", noun)


def places_of(
    fields: Mapping[str, Any],
    nodes: Mapping[Hashable, Collection[int]],
    parts: Mapping[str, Collection[int]],
) -> Places:
    """Return the keys of a table, from the fields of its layout."""
    layout = Layout(*(fields[name] for name in ("squares", "names", "groups", "noun")))
    return (Totals if layout.noun == "total" else Places)(layout, nodes, parts)


def _chain(
    sources: Indices,
    targets: Indices,
    entries: Categorical[Scalar],
    nodes: list[int],
    boundaries: list[int],
    finished: list[int],
    initial: Vector | None,
    digits: int | None,
) -> SparseChain:
    matrix = SparseMatrix.from_entries(NodeSet.of(nodes), sources, targets, entries)
    return SparseChain(matrix, NodeSet.of(boundaries), NodeSet.of(finished), initial, digits=digits)


def _dice(notation: str, throws: Sequence[tuple[int, ...]]) -> object:
    with NO_LIMITS:
        dice: Any = as_dice(notation)
    return dice.telling_apart(throws) if throws else dice


def _exploding_dice(notation: str, rest: Mapping[int, Ratio]) -> ExplodingDice:
    with NO_LIMITS:
        return ExplodingDice(notation, rest)


def _matrix(
    rows: int, columns: int, entries: Mapping[tuple[int, int], sympy.Expr], names: Sequence[str]
) -> NamedMatrix:
    return NamedMatrix.of(sympy.Matrix.from_dok(rows, columns, entries), names)


# What rebuilds each kind that isn't stored as its fields. Format 2 passed no `form`.
_MAKERS: dict[str, Callable[..., object]] = {
    "analysis": _analysis,
    "answer": _answer,
    "later answer": _LaterAnswer,
    "with answers": _with_answers,
    "cells": transitions_of_cells,
    "table": _table,
    "open table": _open_table,
    "fields": Fields,
    "enclosure": _enclosure,
    "length": _length,
    "race": _race,
    "chain": _chain,
    "absorption time": AbsorptionTime,
    "conditional time": lambda chain: ConditionalLength(HTransform(chain)),
    "race time": lambda players, stride: RaceLength(RoundSums(players), stride),
    "number": lambda p, q: rational(Ratio(p, q), long_from=0),
    "fraction": Ratio,
    "rational function": _unpickled,
    "guarded number": Guarded,
    "sum": Series,
    "root sum": lambda arguments: RootSum(*arguments),
    "matrix": _matrix,
    "array": np.array,
    "array item": lambda item, dtype: np.array(item, dtype)[()],
    "path": Path,
    "frozen": lambda items, form=2: FrozenMap(as_printed(items) if form < 3 else items),
    "dice": _dice,
    "exploding dice": _exploding_dice,
    "weights": Weighted,
    "equilibrium": Equilibrium,
    "catalogue game": function_of,
    "no roll": partial(Pause, "no roll"),
    "board function": lambda rules, name: getattr(rules.game, name),
    "unknown key": UnknownKeyError,
}
