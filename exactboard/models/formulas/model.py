"""The model of a formula whose states can't be listed, and so are found as play reaches them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from numbers import Integral
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np
import sympy

from exactboard.errors import ExactboardError, LimitError, UnknownKeyError, quoted
from exactboard.limits import allowance, in_force, past_allowance
from exactboard.linalg.arrays import Categorical, offsets
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import Events, StateSpace
from exactboard.models.formulas import columns
from exactboard.models.formulas.columns import UndecidedError
from exactboard.models.formulas.formula import Formula, Variable, plain
from exactboard.models.formulas.rows import in_range, rows_of
from exactboard.models.matrix import decisions_of, scaled
from exactboard.models.model import Depth, Exploration, Frontier, Model
from exactboard.models.policy import Follow
from exactboard.numbers.scalars import Ratio, Scalar, from_sympy, symbols_in, total
from exactboard.results.layout import WHOLE

# Evaluating the lines costs about the same for one state as for this many of its neighbours.
_NEIGHBOURS = 128
# The work of a transition and of an evaluation, in the unit of `Depth`.
_WORK_OF_MOVE, _WORK_OF_BATCH = 20, 4000
# A search for the whole chain seldom ends, so it gives up early: after so much work for each state
# of the limit.
_WORK_A_STATE = 2
_BYTES_OF_MOVE = 400
_MOST_REMEMBERED = 300_000
# From a level of so many states, counting the moves ahead costs little beside making them.
_WIDE = 2000


class Step(NamedTuple):
    """One transition from a state, with its probability or its rate."""

    target: Hashable
    weight: Scalar
    events: Events


# A state's options by their labels, where None stands for no label. One that is never left has a
# single loop.
Options = Mapping[str | None, Sequence[Step]]


@dataclass(frozen=True, kw_only=True)
class FormulaModel(Model):
    """A formula with a range that is infinite, has a symbol for an end, or is too long to list.

    `finished` has the states that the rule of that name gives, or None for the absorbing ones.
    """

    has_matrix = False

    formula: Formula
    finished: frozenset[Hashable] | None = None
    counts_visits: bool = True
    _known: dict[Hashable, Options] = field(default_factory=dict, init=False, compare=False)

    def row(self, state: Hashable) -> dict[Hashable, Scalar]:
        """Return the probabilities or rates from a state with no choice: none if it stays put."""
        (steps,) = self.options(state).values()
        row = sum_by_key((x.target, x.weight) for x in steps)
        return {} if list(row) == [state] else row

    def options(self, state: Hashable) -> Options:
        """Return the transitions that the lines give a state."""
        return self._known.get(state) or self._learned([state])[state]

    def is_finished(self, state: Hashable) -> bool:
        """Say whether play ends in a state."""
        if self.finished is not None:
            return state in self.finished
        first, *others = self.options(state).values()
        return all(x.target == state for x in first) and all(x == first for x in others)

    def played(self, state: Hashable) -> Options:
        """Return a state's options with probabilities. Under rates, they are those of its jump."""
        options = self.options(state)
        if self.formula.time == "discrete":
            return options
        steps = [x for x in options[None] if x.target != state] or options[None]
        rate = total(x.weight for x in steps)
        return {None: [Step(x.target, x.weight / rate, scaled(x.events, 1 / rate)) for x in steps]}

    def prepare(self, states: Sequence[Hashable]) -> bool:
        """Work out the options of several states at once, and say whether any were new."""
        if new := [state for state in states if state not in self._known]:
            self._learned(new)
        return bool(new)

    def _learned(self, states: Sequence[Hashable]) -> dict[Hashable, Options]:
        """Work out some states' options, and those of their neighbours where nothing is refused."""
        found = None
        if len(states) < _NEIGHBOURS and self._stride is not None:
            with suppress(ExactboardError):
                found = self._evaluated([*dict.fromkeys([*states, *self._neighbours(states)])])
        found = found or self._evaluated(states)
        if len(self._known) > _MOST_REMEMBERED and len(states) == 1:
            self._known.clear()
        self._known.update(found)
        return found

    @cached_property
    def _stride(self) -> int | None:
        """The place of the variable along which to look ahead, unless draws make that costly."""
        variables = self.formula.variables
        if any(x.law != "table" or len(x.arguments) > 40 for x in self.formula.draws):
            return None
        wide = [k for k, x in enumerate(variables) if x.values is None or x.values[_NEIGHBOURS:]]
        return wide[0] if wide else None

    def _neighbours(self, states: Sequence[Hashable]) -> Iterable[Hashable]:
        place, formula = self._stride or 0, self.formula
        first, last = formula.variables[place].ends
        reach = _NEIGHBOURS // len(states)
        for parts in map(formula.coordinates, states):
            if isinstance(middle := parts[place], int) and abs(middle) < 2**62:
                low = middle - reach if first is None else max(middle - reach, _whole(first))
                high = middle + reach if last is None else min(middle + reach, _whole(last))
                for value in range(low, high + 1):
                    state = formula.state((*parts[:place], value, *parts[place + 1 :]))
                    if state not in self._known:
                        yield state

    def _evaluated(self, states: Sequence[Hashable]) -> dict[Hashable, Options]:
        formula = self.formula
        rows = rows_of(formula, _columns(formula, states))
        targets = _states(formula, rows.targets)
        steps = map(Step, targets, columns.scalars(rows.weights), rows.events(formula.event_names))
        found: dict[Hashable, dict[str | None, Sequence[Step]]] = {state: {} for state in states}
        keys = zip(rows.sources.tolist(), rows.options.tolist(), strict=True)
        for (source, option), own in groupby(zip(keys, steps, strict=True), itemgetter(0)):
            found[states[source]][(None, *formula.labels)[option]] = [step for _, step in own]
        return dict(found)

    # The state space.

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        """Search breadth first. In continuous time, the state space is that of the jumps."""
        ends = [x for each in self.formula.variables for x in each.ends if x is not None]
        parts = (x for root in roots for x in self.formula.coordinates(root))
        ends += [from_sympy(x) for x in parts if isinstance(x, sympy.Expr)]
        if symbols_in(ends):
            raise UndecidedError.of("This question needs a list of the states, which", ends)
        search = resumed.search if resumed else _Search(self, roots)
        assert isinstance(search, _Search)
        return search.run(depth)

    @property
    def own_roots(self) -> tuple[Hashable, ...]:
        if isinstance(self.start, Mapping):
            return tuple(map(self.as_state, self.start))
        return () if self.start is None else (self.as_state(self.start),)

    def as_state(self, key: Hashable) -> Hashable:
        """Return a state of the declared ranges. A part of it may be a formula, such as N."""
        parts = self.formula.coordinates(tuple(key) if isinstance(key, list) else key)
        variables = self.formula.variables
        found = tuple(map(_part_of, variables, parts))
        if len(parts) != len(variables) or None in found:
            ranges = " and ".join(quoted(x.line.text) for x in variables)
            raise UnknownKeyError(f"There is no state {quoted(key)}. Choose one from {ranges}.")
        return self.formula.state(found)

    def declares(self, key: Hashable) -> bool:
        """Say that a key is a state, or refuse it."""
        self.as_state(key)
        return True

    @property
    def other_values(self) -> Iterable[Scalar]:
        return map(from_sympy, self.formula.symbols.values())


@dataclass(frozen=True, kw_only=True)
class ContinuousFormulaModel(FormulaModel):
    """Such a formula in continuous time."""

    time = "continuous"
    time_symbols = ("s", "t")


def _whole(end: Scalar) -> int:
    if not isinstance(whole := plain(end), int):
        raise UndecidedError.of("The range", [end])
    return whole


def _column(parts: Sequence[Hashable]) -> columns.Column:
    return columns.column_of(Categorical.of(parts).map(columns.as_value))


def _columns(formula: Formula, states: Sequence[Hashable]) -> list[columns.Column]:
    return [_column(x) for x in zip(*map(formula.coordinates, states), strict=True)]


def _states(formula: Formula, targets: Sequence[columns.Column]) -> Iterable[Hashable]:
    parts = (
        x.numerators.tolist() if isinstance(x, columns.Ratios) else x.map(plain) for x in targets
    )
    return map(formula.state, zip(*parts, strict=True))


def _part_of(variable: Variable, part: Hashable) -> Hashable:
    """Return a variable's value as a state holds it, or None if it can't have it."""
    if isinstance(part, sympy.Expr) and part.free_symbols and not variable.members:
        return cast(Hashable, part)
    is_number = isinstance(part, Integral) and not isinstance(part, bool)
    if is_number or (
        isinstance(part, str) and WHOLE.fullmatch(part) and part not in variable.members
    ):
        part = int(part)  # type: ignore[call-overload]
    elif not isinstance(part, str):
        return None
    with suppress(UndecidedError):
        return part if in_range(variable, _column([part]))[0] else None
    return part


def _require_bytes(size: int) -> None:
    if size > allowance("bytes"):
        raise past_allowance("bytes", "The moves that play can make take too much memory")


class _Search:
    """A breadth-first search, which can pause after any level. The first states have `options`."""

    def __init__(self, model: FormulaModel, roots: Sequence[Hashable]) -> None:
        self.model, self.states = model, list(roots)
        self.numbers = {state: number for number, state in enumerate(roots)}
        self.options: list[Options] = []
        self.levels = self.work = self.bytes = 0

    def run(self, depth: Depth | None) -> Exploration:
        """Go on to a depth, or to the end."""
        is_counted = False
        while level := self.states[len(self.options) :]:
            if depth and self.levels >= depth.levels and self.work >= depth.work:
                break
            if depth and len(level) >= _WIDE and not is_counted:
                self._count_ahead(level, depth.levels - self.levels)
                is_counted = True
            self._visit(level)
            self._require_room(depth)
        space, labels = self._space()
        waiting = np.arange(len(self.options), len(self.states))
        frontier = Frontier(waiting, self.levels, self.work, self) if len(waiting) else None
        return Exploration(space, decisions=decisions_of(space, labels), frontier=frontier)

    def _count_ahead(self, level: list[Hashable], levels: int) -> None:
        """Refuse at once where so many more levels have too many moves, by counting them."""
        formula, size = self.model.formula, self.bytes
        seen = {*self.numbers, *(ended := self.model.finished or ())}
        if not (level := [x for x in level if x not in ended]):
            return
        own = _columns(formula, level)
        for _ in range(levels):
            targets = rows_of(formula, own).targets
            _require_bytes(size := size + _BYTES_OF_MOVE * len(targets[0]))
            if any(isinstance(x, Categorical) and len(x.values) > _WIDE for x in targets):
                return  # Long numbers are as slow to count as to keep.
            new = {x: k for k, x in enumerate(_states(formula, targets)) if x not in seen}
            if len(new) < _WIDE // 2:
                return
            seen.update(new)
            own = [x[np.fromiter(new.values(), int)] for x in targets]

    def _visit(self, level: list[Hashable]) -> None:
        model, ended = self.model, self.model.finished or ()
        self.work += _WORK_OF_BATCH * model.prepare([x for x in level if x not in ended])
        for state in level:
            self.options.append({} if model.is_finished(state) else model.played(state))
            for steps in self.options[-1].values():
                for step in steps:
                    long = self._long_bytes(step)
                    self.work += _WORK_OF_MOVE + long
                    self.bytes += _BYTES_OF_MOVE + long
                    if step.target not in self.numbers:
                        self.numbers[step.target] = len(self.states)
                        self.states.append(step.target)
        self.levels += 1

    def _long_bytes(self, step: Step) -> int:
        """Return the memory of a step's long numbers, which take work in proportion."""
        parts = self.model.formula.coordinates(step.target)
        size = sum(x.bit_length() // 64 * 8 for x in parts if isinstance(x, int))
        return size + (columns.bytes_of(step.weight) if isinstance(step.weight, Ratio) else 0)

    def _require_room(self, depth: Depth | None) -> None:
        limits = in_force()
        most = limits.states * _WORK_A_STATE
        # So many levels can be reached in good time only by a search that comes to its end.
        if depth and depth.levels * _WORK_OF_MOVE > most and self.work > most:
            raise limits.refusal("states", "Play can reach too many states in these steps")
        if depth is None and self.work > most:
            raise LimitError(
                f"This question needs all the states that play can reach, and they go on past "
                f"{quoted(self.states[-1])}. Give every variable a finite range, with at most "
                f"{limits.states:,} states in all, or ask about the first steps, as with after(5)."
            )
        if len(self.states) > limits.states:
            raise limits.refusal("states", "Play can reach too many states in these steps")
        _require_bytes(self.bytes)

    def _space(self) -> tuple[StateSpace, Categorical[Hashable]]:
        """Return the state space so far, and each choice's label."""
        waiting = [0] * (len(self.states) - len(self.options))
        choices = [steps for options in self.options for steps in options.values()]
        steps = [step for own in choices for step in own]
        states = list(self.states)
        targets = np.array([self.numbers[x.target] for x in steps], np.int32)
        space = StateSpace(
            states,
            offsets(np.array([*map(len, self.options), *waiting], int)),
            offsets(np.array([*map(len, choices)], int)),
            targets,
            Categorical.of(x.weight for x in steps),
            Categorical(targets, states),
            Categorical.of(x.events for x in steps),
            np.ones(len(steps), bool),
        )
        return space, Categorical.of(label for options in self.options for label in options)
