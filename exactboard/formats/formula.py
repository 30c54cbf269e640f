"""From a chain by formula, and its rules, to a model: a matrix, if its states can be listed."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import sympy

from exactboard.boards.rules import several, words
from exactboard.errors import ExactboardError, listed, located
from exactboard.formats.matrix.doubts import run_together
from exactboard.formats.matrix.to_model import checked_model
from exactboard.formats.transitions import Actions, Transitions
from exactboard.limits import in_force
from exactboard.linalg.arrays import Categorical, Indices, run_starts
from exactboard.models.branching import BranchingModel, read_offspring
from exactboard.models.formulas import columns
from exactboard.models.formulas.columns import Column, Ratios, UndecidedError
from exactboard.models.formulas.evaluation import constant
from exactboard.models.formulas.formula import Formula, checked_condition, formula_of, plain
from exactboard.models.formulas.model import ContinuousFormulaModel, FormulaModel
from exactboard.models.formulas.notation import read_expression, read_notation
from exactboard.models.formulas.rows import rows_of
from exactboard.models.formulas.symbolic import as_sympy
from exactboard.models.matrix import numbering
from exactboard.models.model import Model
from exactboard.numbers.reading import symbol_values
from exactboard.numbers.scalars import Ratio, expression

_Values = range | tuple[int | str, ...]


def formula_model(text: str, rules: Mapping[str, Any]) -> Model:
    """Return the model of a formula's text. Each of its own names is a rule too."""
    notation = read_notation(text)
    values = {**rules.get("values", {}), **{k: rules[k] for k in notation.parameters if k in rules}}
    rules = {name: x for name, x in rules.items() if name not in notation.parameters}
    settings = {name: _as_text(name, x) for name, x in rules.items() if name in ("time", "assume")}
    if isinstance(start := rules.get("start"), str) and start not in notation.words:
        settings["start"] = rules.pop("start")
    formula = formula_of(notation, values, settings)
    if formula.start is not None and "start" not in rules:
        rules["start"] = _stated_start(formula)
    with located("name"):
        rules["name"] = words(rules.get("name", "Chain"))
    notes = tuple(_doubts(formula))
    if formula.size is None or formula.size > in_force().states:
        return _unlisted(formula, rules, notes)
    chain = _transitions(formula)
    model = checked_model(replace(chain, notes=notes + chain.notes), {**rules, "values": {}})
    return replace(model, formula=formula, values=formula.values)


def branching_model(rules: Mapping[str, Any]) -> BranchingModel:
    """Return the model of a branching process."""
    values = symbol_values(rules.get("values", {}))
    given, assumed = rules.get("offspring"), sympy.true
    law = None if given is None else read_offspring(given, values)
    if "assume" in rules:
        text = _as_text("assume", rules["assume"])
        with located("assume"):
            names = {name: expression(x) for name, x in values.items()}
            assumed = as_sympy(
                checked_condition(read_expression(text)), names | (law.symbols if law else {})
            )
    with located("name"):
        name = words(rules.get("name", "Branching process"))
    start = rules.get("start", 1)
    return BranchingModel(name=name, start=start, values=values, law=law, assumed=assumed)


def _doubts(formula: Formula) -> Iterator[str]:
    """Yield a note on each symbol that may be meant as a product, or as a value for each state."""
    variables = formula.notation.variables
    notes = run_together([*formula.symbols, *variables, *formula.notation.definitions])
    yield from (note for note in notes if note.split()[0] in formula.symbols)
    for name in formula.symbols:
        if "_" in name and name.rpartition("_")[2] in variables:
            yield f"{name} is one symbol in all states. To let it vary, define it by a line."


def _as_text(name: str, given: object) -> str:
    with located(name):
        return ", ".join(map(str, several(given)))


def _stated_start(formula: Formula) -> object:
    assert formula.start is not None
    start = {}
    with located("start"):
        for state, probability in (pair.parts for pair in formula.start.parts):
            parts = tuple(plain(constant(x)) for x in state.parts)
            start[parts if len(parts) > 1 else parts[0]] = constant(probability)
    return next(iter(start)) if list(start.values()) == [1] else start


def _unlisted(formula: Formula, rules: Mapping[str, Any], notes: tuple[str, ...]) -> FormulaModel:
    kind = ContinuousFormulaModel if formula.time == "continuous" else FormulaModel
    model = kind(
        formula=formula,
        name=rules["name"],
        start=None,
        events=formula.event_names,
        values=formula.values,
        notes=notes,
    )
    if (given := rules.get("finished")) is not None:
        with located("finished"):
            is_state = len(formula.variables) > 1 and isinstance(given, tuple)
            keys: Sequence[Any] = [given] if is_state else several(given)
            model = replace(model, finished=frozenset(map(model.as_state, keys)))
    return replace(model, start=rules["start"] if "start" in rules else _first_state(model))


def _first_state(model: FormulaModel) -> Hashable:
    """Return the first state, unless there is none or it is absorbing."""
    parts: list[Hashable] = []
    for variable in model.formula.variables:
        first = columns.as_value(variable.members[0]) if variable.members else variable.ends[0]
        if first is None:
            return None
        parts.append(plain(first))
    state = model.formula.state(tuple(parts))
    if all(isinstance(x, int | str) for x in parts):
        # Probabilities such as p and q may yet be taken to make 1.
        with suppress(ExactboardError if len(model.formula.symbols) > 1 else UndecidedError):
            return None if model.is_finished(state) else state
    return state


def _transitions(formula: Formula) -> Transitions:
    """Return the checked transitions of every declared state."""
    ranges = [each.values or () for each in formula.variables]
    shape = tuple(map(len, ranges))
    places = np.unravel_index(np.arange(formula.size or 0), shape)
    rows = rows_of(formula, list(map(_column_at, ranges, places)))
    targets = np.ravel_multi_index(list(map(_places_of, ranges, rows.targets)), shape)
    states: Sequence[Hashable] = ranges[0] if len(ranges) == 1 else list(product(*ranges))
    events, actions = rows.events(formula.event_names), None
    if formula.labels:
        is_first = run_starts(rows.sources) | run_starts(rows.options)
        labels = Categorical[Hashable](rows.options[is_first], [None, *formula.labels])
        actions = Actions(is_first.cumsum() - 1, rows.sources[is_first], labels)
    unfitted = list(map(states.__getitem__, rows.unfitted.tolist()))
    note = f"A state that no line fits is absorbing: {listed(unfitted)}."
    is_moving = len(states) == 1 or targets[rows.sources == 0].any()
    return Transitions(
        states,
        rows.sources,
        targets,
        columns.scalars(rows.weights),
        events,
        reward_names=formula.event_names,
        rules={"start": states[0] if is_moving else None, "time": formula.time},
        notes=(note,) if unfitted else (),
        actions=actions,
        state_rewards=None if formula.time == "discrete" else events[run_starts(rows.sources)],
    )


def _column_at(values: _Values, places: Indices) -> Column:
    """Return the values that a variable has at some places of its range."""
    if isinstance(values, range):
        first = columns.repeated(Ratio(values.start), len(places))
        return columns.arithmetic(first, "+", Ratios.whole(places))
    return columns.column_of(Categorical(places, list(map(columns.as_value, values))))


def _places_of(values: _Values, column: Column) -> Indices:
    """Return where some values are in a variable's range."""
    if isinstance(values, range) and isinstance(column, Ratios) and abs(values.start) < 2**62:
        return column.numerators - values.start
    index = numbering(values)
    return columns.exact(column).array(lambda x: index(plain(x)), np.int64)
