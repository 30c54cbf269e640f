"""The rows of a formula's matrix, worked out and checked for many states at once.

A *row* is a state with one of its options, and a *case* is a row with a value for each draw. The
lines are evaluated over all cases together. If anything is refused, the states are halved until
the first one at fault is found, so no check needs to know which state it is looking at.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactboard.errors import ExactboardError, LimitError, located, quoted, suggestion
from exactboard.limits import allowance, past_allowance
from exactboard.linalg.arrays import Categorical, Indices, Mask
from exactboard.markov.state_space import Events
from exactboard.models.formulas import columns
from exactboard.models.formulas.columns import (
    Column,
    Ratios,
    UndecidedError,
    arithmetic,
    joined,
    repeated,
    sums_by,
)
from exactboard.models.formulas.draws import MOST_CASES, TooManyCasesError, outcomes
from exactboard.models.formulas.evaluation import Cases, evaluated, holds
from exactboard.models.formulas.formula import Formula, Variable, plain
from exactboard.models.formulas.notation import Draw, Transition, names_in
from exactboard.numbers.grammar import Node
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ONE, Ratio, Scalar, brief, symbols_in


class Rows(NamedTuple):
    """The transitions of some states, in order, each with an item in these arrays.

    `options` number the formula's labels from 1, and are 0 where no label fits. `weights` are
    probabilities or rates. There is a column of `targets` for each variable, and of `amounts` for
    each event. A state that nothing leaves has a loop of weight 1, and `unfitted` lists those that
    no line fits.
    """

    sources: Indices
    options: Indices
    targets: tuple[Column, ...]
    weights: Column
    amounts: tuple[Column, ...]
    unfitted: Indices

    def events(self, names: Sequence[str]) -> Categorical[Events]:
        """Return each transition's events."""
        events = Categorical.constant(Events(), len(self.sources))
        for name, amounts in zip(names, self.amounts, strict=True):

            def added(before: Events, amount: Scalar, name: str = name) -> Events:
                return (*before, (name, amount)) if amount else before

            events = events.combine(columns.scalars(amounts), added)
        return events


class Term(NamedTuple):
    """What one line gives a state, for draws that fall in a way of this `probability`."""

    target: Hashable
    weight: Scalar
    drawn: Mapping[str, Hashable]
    probability: Scalar


def terms_of(formula: Formula, state: Hashable) -> Iterator[Term]:
    """Yield the terms that add up to the row of a state with no choice."""
    parts = zip(formula.variables, formula.coordinates(state), strict=True)
    own = {variable.name: repeated(columns.as_value(x), 1) for variable, x in parts}
    batch = _Batch(formula, Cases(1, own, formula.symbols))
    drawn, _, _, moves = batch.moves()
    for place, case in enumerate(moves.cases.tolist()):
        target = formula.state(tuple(plain(columns.item(x, place)) for x in moves.targets))
        weight, chance = columns.item(moves.weights, place), columns.item(drawn.probabilities, case)
        yield Term(
            target, columns.number(weight), batch.values(drawn, case), columns.number(chance)
        )


def rows_of(formula: Formula, states: Sequence[Column]) -> Rows:
    """Return the rows of some states, which are given as a column for each variable."""
    names = (each.name for each in formula.variables)
    cases = Cases(len(states[0]), dict(zip(names, states, strict=True)), formula.symbols)
    parts, moves, size = [], 0, 0
    for part in _in_parts(formula, cases, 0):
        parts.append(part)
        moves += len(part.sources)
        if moves > allowance("moves"):
            raise past_allowance("moves", "The chain has too many transitions")
        for column in part.weights, *part.amounts:
            if isinstance(column, Categorical):
                size += sum(map(columns.bytes_of, column.compact.values))
        if size > allowance("bytes"):
            raise columns.too_much_memory()
    sources, options, targets, weights, amounts, unfitted = zip(*parts, strict=True)
    return Rows(
        np.concatenate(sources),
        np.concatenate(options),
        tuple(map(joined, zip(*targets, strict=True))),
        joined(weights),
        tuple(map(joined, zip(*amounts, strict=True))),
        np.concatenate(unfitted),
    )


def _mend_for(value: columns.Value, variable: Variable) -> str:
    """Return what to do about a target that a variable can't have."""
    if variable.members:
        return suggestion(str(value), variable.members)
    if isinstance(value, Ratio) and value.q != 1:
        return "Round it with //, floor or ceil."
    ends = symbols_in(x for x in variable.ends if x is not None)
    if not isinstance(value, str) and (unknown := symbols_in([value]).keys() - ends.keys()):
        return f"Give {min(unknown)} a value. What is random needs a draw, such as D ~ d6."
    return "Leave this state out with `if`, or bound the target with min or max."


def _in_parts(formula: Formula, states: Cases, first: int) -> Iterator[Rows]:
    """Yield the rows of some states, which are numbered from `first`."""
    if states.count == 1:
        state = formula.state(tuple(plain(columns.item(x, 0)) for x in states.columns.values()))
    if states.count <= MOST_CASES // 4:
        try:
            with located(f"State {quoted(state)}") if states.count == 1 else nullcontext():
                rows = _Batch(formula, states).rows()
        except (ExactboardError, TooManyCasesError) as error:
            if states.count == 1 or isinstance(error, LimitError):
                raise
        else:
            yield rows._replace(sources=rows.sources + first, unfitted=rows.unfitted + first)
            return
    half = states.count // 2
    yield from _in_parts(formula, states[np.arange(half)], first)
    yield from _in_parts(formula, states[np.arange(half, states.count)], first + half)


@dataclass(frozen=True, eq=False)
class _Drawn:
    """Some cases, each with its state, its option, and the probability of its draws."""

    cases: Cases
    states: Indices
    options: Indices
    probabilities: Column

    def __getitem__(self, places: Indices) -> _Drawn:
        own = self.states[places], self.options[places], self.probabilities[places]
        return _Drawn(self.cases[places], *own)


class _Moves(NamedTuple):
    """What a line gives in the cases where it fits with a weight that isn't 0."""

    cases: Indices
    targets: tuple[Column, ...]
    weights: Column


class _Batch:
    """Works out the rows of some states."""

    def __init__(self, formula: Formula, states: Cases) -> None:
        self.formula, self.states = formula, states
        self.is_discrete = formula.time == "discrete"

    def moves(self) -> tuple[_Drawn, Indices, Mask, _Moves]:
        """Return the cases, each one's row, whether a line fits that row, and all lines' moves."""
        drawn = self._with_options(self._drawn())
        # Each row has a number, though not every number has a row.
        rows = drawn.states * (len(self.formula.labels) + 1) + drawn.options
        fits = [self._fits(x.guard, x.label, str(x.line), drawn) for x in self.formula.transitions]
        is_fitted = np.bincount(rows, np.any(fits, axis=0))[rows] > 0
        return drawn, rows, is_fitted, _together(list(self._moves(drawn, fits, is_fitted)))

    def rows(self) -> Rows:
        """Return the rows, with the transitions that agree in all but their weights added up."""
        drawn, rows, is_fitted, (cases, targets, weights) = self.moves()
        leaves = np.zeros(len(cases), bool)
        for target, name in zip(targets, self.states.columns, strict=True):
            leaves |= columns.compared(target, "!=", drawn.cases.columns[name][cases])
        is_left = np.bincount(rows[cases], leaves, rows.max() + 1)[rows] > 0
        # A row that is never left is a loop of weight 1, whatever its lines say.
        (idle,) = (~is_left).nonzero()
        own = tuple(drawn.cases.columns[name][idle] for name in self.states.columns)
        (kept,) = is_left[cases].nonzero()
        moving = _Moves(cases[kept], tuple(x[kept] for x in targets), weights[kept])
        cases, targets, weights = _together([moving, _Moves(idle, own, repeated(ONE, len(idle)))])
        if self.formula.draws:
            weights = arithmetic(weights, "*", drawn.probabilities[cases])
        # What is earned for time, or for ever in one state, is held as its mean over the draws.
        is_averaged = (np.bincount(drawn.states, is_left)[drawn.states] == 0) | (
            not self.is_discrete
        )
        amounts = [
            self._amounts(name, drawn, rows, is_averaged)[cases]
            for name in self.formula.event_names
        ]
        keys = [rows[cases], *(key for x in (*targets, *amounts) for key in columns.keys_of(x))]
        order, is_first = columns.grouped(keys)
        first = order[is_first]
        return Rows(
            drawn.states[cases[first]],
            drawn.options[cases[first]],
            tuple(x[first] for x in targets),
            columns.sums(weights[order], is_first),
            tuple(x[first] for x in amounts),
            np.unique(drawn.states[~is_fitted]),
        )

    # Cases.

    def _drawn(self) -> _Drawn:
        """Return each state with each way that its draws can fall."""
        count = self.states.count
        drawn = _Drawn(self.states, np.arange(count), np.zeros(count, int), repeated(ONE, count))
        for draw in self.formula.draws:
            is_needed = self._needs[draw.name][drawn.states]
            (needing,), (others,) = is_needed.nonzero(), (~is_needed).nonzero()
            used = names_in(draw.arguments) & drawn.cases.columns.keys()
            cases = replace(drawn.cases, columns={name: drawn.cases.columns[name] for name in used})
            with located(str(draw.line)):
                found = outcomes(draw, cases[needing], may_split=count > 1)
            drawn = drawn[np.concatenate([needing[found.cases], others])]
            # Where no line reads the draw, any one value serves.
            values, chances = (joined([x, repeated(ONE, len(others))]) for x in found[1:])
            drawn = replace(
                drawn,
                cases=replace(drawn.cases, columns={**drawn.cases.columns, draw.name: values}),
                probabilities=arithmetic(drawn.probabilities, "*", chances),
            )
        return drawn

    @cached_property
    def _needs(self) -> dict[str, Mask]:
        """By draw, the states in which a line may read it. Elsewhere it needn't make sense."""
        formula = self.formula
        needs = {draw.name: np.zeros(self.states.count, bool) for draw in formula.draws}
        lines = [(x.line, x.guard, (*x.target, x.weight or x.guard)) for x in formula.transitions]
        for line, guard, trees in [
            *lines,
            *((x.line, x.guard, (x.amount,)) for x in formula.events),
        ]:
            if used := names_in([guard, *trees]) & needs.keys():
                with located(str(line)):
                    may_fit = holds(_before_draws(guard, formula.draws), self.states)
                for name in used:
                    needs[name] |= may_fit
        for draw in reversed(formula.draws):
            for name in names_in(draw.arguments) & needs.keys():
                needs[name] |= needs[draw.name]
        return needs

    def _with_options(self, drawn: _Drawn) -> _Drawn:
        """Return the cases once for each label that fits their state, or with none if none does."""
        if not (labels := self.formula.labels):
            return drawn
        offered = np.zeros((self.states.count, len(labels) + 1), bool)
        for each in self.formula.transitions:
            if each.label:
                fits = self._fits(each.guard, None, str(each.line), drawn)
                offered[drawn.states[fits], labels.index(each.label) + 1] = True
        offered[:, 0] = ~offered.any(axis=1)
        places, options = offered[drawn.states].nonzero()
        return replace(drawn[places], options=options)

    def _fits(self, guard: Node, label: str | None, place: str, drawn: _Drawn) -> Mask:
        fits = np.ones(drawn.cases.count, bool)
        if label:
            fits = drawn.options == self.formula.labels.index(label) + 1
        with located(place):
            fits[fits] = holds(guard, drawn.cases.where(fits))
        return fits

    # Transitions and events.

    def _moves(self, drawn: _Drawn, fits: list[Mask], is_fitted: Mask) -> Iterator[_Moves]:
        """Yield the moves of each line, once it is known that the probabilities sum to 1."""
        lines = [
            (x, own.nonzero()[0]) for x, own in zip(self.formula.transitions, fits, strict=True)
        ]
        stated = []
        for each, cases in lines:
            if each.weight and len(cases):
                with located(str(each.line)):
                    stated.append((each, cases, self._weights(each.weight, drawn.cases[cases])))
        if self.is_discrete:
            places = np.concatenate([np.zeros(0, int), *(cases for _, cases, _ in stated)])
            totals = sums_by(joined([x for _, _, x in stated]), places, drawn.cases.count)
            left = arithmetic(repeated(ONE, len(totals)), "-", totals)
            rests = [(each, cases) for each, cases in lines if each.weight is None]
            self._require_sums(drawn, left, [cases for _, cases in rests], is_fitted)
            stated += [(each, cases, left[cases]) for each, cases in rests]
        yield _Moves(
            np.zeros(0, int), (Ratios.whole(np.zeros(0)),) * len(self.states.columns), joined([])
        )
        for each, cases, weights in stated:
            (possible,) = columns.signs(weights).nonzero()
            with located(str(each.line)):
                targets = self._targets(each, drawn.cases[cases[possible]])
            yield _Moves(cases[possible], targets, weights[possible])

    def _weights(self, tree: Node, cases: Cases) -> Column:
        weights = evaluated(tree, cases)
        if (negative := columns.signs(weights) < 0).any():
            noun = "probability" if self.is_discrete else "rate"
            raise ExactboardError(
                f"The {noun} is {columns.item(weights, int(negative.argmax()))}, which is "
                "negative. Mend it, or leave this state out with `if`."
            )
        return weights

    def _require_sums(
        self, drawn: _Drawn, left: Column, rests: list[Indices], is_fitted: Mask
    ) -> None:
        counts = np.bincount(np.concatenate([np.zeros(0, int), *rests]), minlength=len(left))
        signs = columns.signs(left)
        faults = (counts > 1) | (signs < 0) | (is_fitted & (counts == 0) & (signs != 0))
        if not faults.any():
            return
        case = int(faults.argmax())
        where = self._draws_in_words(drawn, case)
        if counts[case] > 1:
            raise ExactboardError(f"Two lines take the rest{where}. Give one its probability.")
        total = 1 - columns.number(columns.item(left, case))
        mend = "Mend a line, or give what is left to one with the probability `rest`"
        if signs[case] < 0:
            mend = "All the lines that fit a state add up, so mend one, or narrow its `if`"
        elif len(names := list(symbols_in([total]))) > 1:
            mend = (
                f"Give one line the probability `rest`, or define {names[-1]} by a line of its own"
            )
        raise ExactboardError(
            f"Its probabilities sum to {brief(total)}{where}, and not to 1. {mend}."
        )

    def values(self, drawn: _Drawn, case: int) -> dict[str, Hashable]:
        """Return the values of the draws that matter in a case."""
        names = [name for name, needs in self._needs.items() if needs[drawn.states[case]]]
        return {name: plain(columns.item(drawn.cases.columns[name], case)) for name in names}

    def _draws_in_words(self, drawn: _Drawn, case: int) -> str:
        values = [f"{name} = {value}" for name, value in self.values(drawn, case).items()]
        words = f" when {' and '.join(values)}" if values else ""
        if option := drawn.options[case]:
            words += f" under [{self.formula.labels[option - 1]}]"
        return words

    def _targets(self, transition: Transition, cases: Cases) -> tuple[Column, ...]:
        targets = tuple(evaluated(x, cases) for x in transition.target)
        for variable, tree, values in zip(
            self.formula.variables, transition.target, targets, strict=True
        ):
            if (
                tree != Node("name", variable.name)
                and not (inside := in_range(variable, values)).all()
            ):
                target = tuple(plain(columns.item(x, int(inside.argmin()))) for x in targets)
                mend = _mend_for(columns.item(values, int(inside.argmin())), variable)
                raise ExactboardError(
                    f"It leads to {quoted(self.formula.state(target))}, which is outside "
                    f"{quoted(variable.line.text)}. {mend}"
                )
        return targets

    def _amounts(self, name: str, drawn: _Drawn, rows: Indices, is_averaged: Mask) -> Column:
        """Return an event's amount in each case, or in some its mean over the row's draws."""
        places, amounts, count = [], [], drawn.cases.count
        for event in self.formula.events:
            if event.name == name:
                places.append(
                    self._fits(event.guard, event.label, str(event.line), drawn).nonzero()[0]
                )
                with located(str(event.line)):
                    amounts.append(evaluated(event.amount, drawn.cases[places[-1]]))
                    columns.signs(amounts[-1])  # It refuses a word.
        own = sums_by(joined(amounts), np.concatenate(places), count)
        if not (self.formula.draws and is_averaged.any()):
            return own
        (some,) = is_averaged.nonzero()
        parts = arithmetic(own[some], "*", drawn.probabilities[some])
        means = sums_by(parts, rows[some], int(rows.max()) + 1)
        return joined([own, means])[np.where(is_averaged, count + rows, np.arange(count))]


def in_range(variable: Variable, values: Column) -> Mask:
    """Return which values a variable can take."""
    if variable.members:
        members = {*variable.members}
        return columns.exact(values).where(lambda x: _as_member(x) in members)
    if isinstance(values, Categorical) and variable.values is None:
        formulas = [x for x in values.compact.values if isinstance(x, RationalFunction)]
        if formulas:
            raise UndecidedError.of("The next state", formulas)
    inside = columns.is_whole(values)
    for mark, end in zip((">=", "<="), variable.ends, strict=True):
        if end is not None:
            (places,) = inside.nonzero()
            inside[places] = columns.compared(values[places], mark, repeated(end, len(places)))
    return inside


def _as_member(value: columns.Value) -> Hashable:
    return plain(value) if isinstance(value, str | Ratio) else None


def _together(moves: Sequence[_Moves]) -> _Moves:
    cases, targets, weights = zip(*moves, strict=True)
    return _Moves(
        np.concatenate(cases), tuple(map(joined, zip(*targets, strict=True))), joined(weights)
    )


def _before_draws(guard: Node, draws: Sequence[Draw]) -> Node:
    """Return a condition on the state alone, which holds wherever a guard may."""
    if guard.kind in ("and", "or"):
        return guard._replace(parts=tuple(_before_draws(x, draws) for x in guard.parts))
    return Node("and") if names_in([guard]) & {draw.name for draw in draws} else guard
