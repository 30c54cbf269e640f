"""From a chain by formula to the `Rule` that the mathematics works on, and from keys to states."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any

import sympy

from exactboard.errors import ExactboardError, collected_notes, located, note, quoted, suggestion
from exactboard.markov.infinite.cases import cases
from exactboard.markov.infinite.facts import (
    LEVEL,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    Facts,
    NoAnswerError,
    UndecidedError,
)
from exactboard.markov.infinite.forms import is_rational, shown
from exactboard.markov.infinite.rule import SIGNS, Move, Phase, Reward, Rule, Span, State, cut
from exactboard.models.formulas import columns
from exactboard.models.formulas.formula import Variable, plain
from exactboard.models.formulas.model import FormulaModel
from exactboard.models.formulas.notation import names_in
from exactboard.models.formulas.symbolic import Branch, Names, as_sympy, branches, ways_to_draw
from exactboard.models.model import Model
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import expression, substituted

_MOST_PHASES = 16
_FAR = 20


class Reading:
    """A formula with one wide variable, the level, and perhaps others that make up the phase."""

    def __init__(self, model: FormulaModel) -> None:
        self.model, self.formula = model, model.formula

    @staticmethod
    def of(model: Model) -> Reading:
        """Return the reading that all the views of a model share."""
        assert isinstance(model, FormulaModel)
        if "_reading" not in vars(model):
            vars(model)["_reading"] = Reading(model)
        reading: Reading = vars(model)["_reading"]
        return reading

    @cached_property
    def has_symbolic_levels(self) -> bool:
        """Whether a range, a guard or a target has a symbol, or one is implied. Then no state can
        be explored.
        """
        formula = self.formula
        trees = [x for each in formula.variables for x in (each.first, each.last) if x]
        trees += [x for each in formula.transitions for x in (each.guard, *each.target)]
        if not formula.symbols.keys().isdisjoint(names_in(trees)):
            return True
        with suppress(UndecidedError):
            return bool(formula.symbols and (self._counts or self.implied))
        return False

    @cached_property
    def implied(self) -> dict[sympy.Symbol, sympy.Expr]:
        """What some symbols must be for the probabilities to make 1, such as q = 1 − p."""
        if len(self.formula.symbols) < 2:
            return {}

        def every_row(facts: Facts) -> sympy.Basic:
            return sympy.S(len([*cut(self.rule.rows, self.rule.first, self.rule.last, facts)]))

        with collected_notes():
            found = cases(every_row, self.far_apart(self.facts((), ())))
        known = (x.facts for x in found if not isinstance(x.answer, NoAnswerError))
        facts = min(known, key=lambda x: len(x.values), default=Facts())
        return {x: value for x, value in facts.values.items() if x not in facts.integers}

    @cached_property
    def place(self) -> int:
        """The place of the level among the variables."""
        variables = self.formula.variables
        wide = [k for k, x in enumerate(variables) if x.values is None]
        if len(wide) > 1:
            names = " and ".join(variables[k].name for k in wide)
            raise UndecidedError(
                f"There are formulas for one variable with no finite range, and {names} have none. "
                "Give the others one, or ask about the first steps, as with after(5)."
            )
        return wide[0] if wide else max(range(len(variables)), key=lambda k: _width(variables[k]))

    @property
    def level(self) -> sympy.Symbol:
        """The level's own name, which asks for a formula."""
        return sympy.Symbol(self.formula.variables[self.place].name)

    @property
    def ends(self) -> tuple[sympy.Expr, sympy.Expr]:
        """The variable's first and last values, which may be infinite."""
        ends = self.formula.variables[self.place].ends
        first, last = (None if x is None else by_names(expression(x)) for x in ends)
        return -sympy.oo if first is None else first, sympy.oo if last is None else last

    @cached_property
    def period(self) -> int:
        """The least m for which the lines read the variable only modulo m, or else 1.

        The level is then the variable's quotient by m, and its remainder is the last of the phase.
        """
        if not any(x.is_infinite for x in self.ends):
            return 1
        moves = (x for names in self._others().values() for x in self._branches(names))
        parts = (x for move in moves for x in (move.guard, move.weight, *move.target))
        remainders = (x for part in parts for x in part.atoms(sympy.Mod) if x.has(LEVEL))
        return math.lcm(*(int(x.args[1]) for x in remainders if x.args[1].is_Integer))

    @cached_property
    def _origin(self) -> sympy.Expr:
        """The variable's value at level 0 and remainder 0, such that no level is cut short."""
        finite = [x for x in (self.ends[0], self.ends[1] + 1) if not x.is_infinite]
        return finite[0] if finite and self.period > 1 else sympy.S.Zero

    @property
    def _names(self) -> Names:
        return {name: sympy.Symbol(name) for name in self.formula.symbols} | {
            self.level.name: LEVEL
        }

    def _others(self) -> dict[Phase, Names]:
        others = [x for k, x in enumerate(self.formula.variables) if k != self.place]
        self._require_few(sympy.prod(map(_width, others)))
        phases = product(*([*map(_as_sympy, x.values or ())] for x in others))
        names = [x.name for x in others]
        return {x: {**self._names, **dict(zip(names, x, strict=True))} for x in phases}

    def _require_few(self, phases: int) -> None:
        if phases > _MOST_PHASES:
            raise UndecidedError(
                f"The other variables and remainders have over {_MOST_PHASES} values in all. Make "
                f"them fewer, or give {self.level} a finite range."
            )

    def _branches(self, names: Names) -> list[Branch]:
        try:
            return branches(self.formula, names)
        except ExactboardError as error:
            raise UndecidedError(*error.args) from None

    @cached_property
    def phases(self) -> dict[Phase, Names]:
        """Each phase, with what the variables' names stand for in it."""
        if self.period == 1:
            return self._others()
        self._require_few(self.period * len(self._others()))
        return {
            (*phase, rest): {**names, self.level.name: self._origin + self.period * LEVEL + rest}
            for phase, names in self._others().items()
            for rest in map(sympy.Integer, range(self.period))
        }

    def in_each_phase(self, amount: sympy.Basic) -> Reward:
        """Return a reward that is a formula in the variable, which `LEVEL` stands for."""
        return {
            x: amount.xreplace({LEVEL: names[self.level.name]}) for x, names in self.phases.items()
        }

    @cached_property
    def rule(self) -> Rule:
        """The moves of each phase."""
        if self.formula.labels:
            raise UndecidedError(
                f"Choices are settled only on a finite chain. Give {self.level} a finite range."
            )
        first, last = self.ends
        moves = {
            phase: [Move(x.guard, self._state(x.target), x.weight) for x in self._branches(names)]
            for phase, names in self.phases.items()
        }
        finished = self.model.finished
        return Rule(
            first - self._origin,
            last - self._origin,
            moves,
            self.formula.time,
            None if finished is None else frozenset(map(self.state, finished)),
            self.key,
            self._check,
        )

    def _check(self, state: State) -> None:
        if state.level.is_Integer and not self.formula.symbols:
            with suppress(columns.UndecidedError):
                self.model.row(self.key(state))

    # States.

    def _state(self, parts: Iterable[sympy.Expr]) -> State:
        others = list(parts)
        level = sympy.expand(others.pop(self.place) - self._origin)
        if self.period == 1:
            return State(level, tuple(others))
        return State(sympy.floor(level / self.period), (*others, sympy.Mod(level, self.period)))

    def as_key(self, key: object) -> Any:
        """Return a key in which text for the level, such as "N - 1", is a formula."""
        if isinstance(key, Mapping):
            return {self.as_key(each): x for each, x in key.items()}
        parts = self.formula.coordinates(tuple(key) if isinstance(key, list) else key)
        if len(parts) != len(self.formula.variables):
            return key
        return self.formula.state(tuple(map(self._as_formula, self.formula.variables, parts)))

    def _as_formula(self, variable: Variable, part: Hashable) -> Hashable:
        if variable.members or not isinstance(part, str | sympy.Expr):
            return part
        return plain(substituted(scalar(part), self.formula.values))

    @property
    def general_keys(self) -> list[Hashable]:
        """The states whose level is the variable's own name."""
        return self.keys_at(self.level)

    def keys_at(self, value: Hashable) -> list[Hashable]:
        """Return the states in which the variable with no finite range has some value."""
        phases, place = ([*map(_as_part, x)] for x in self._others()), self.place
        return [self.formula.state((*x[:place], value, *x[place:])) for x in phases]

    def first_keys(self, count: int) -> list[Hashable]:
        """Return whole levels of about so many states: the first, or else those around 0."""
        first, last = self.rule.first, self.rule.last
        levels = max(count // len(self.phases), 2)
        if first.is_infinite:
            first = sympy.S(-(levels // 2)) if last.is_infinite else last - levels + 1
        near = (first + k for k in range(levels))
        near = (x for x in near if not ((last - x).is_Integer and x > last))
        return [self.key(State(level, phase)) for level in near for phase in self.phases]

    def state(self, key: object) -> State:
        """Return the state that a user names."""
        parts = self.formula.coordinates(self.model.as_state(self.as_key(key)))
        state = self._state(map(_as_sympy, parts))
        if self.period > 1 and state.level.free_symbols:
            raise UndecidedError(
                "Where the lines take remainders, a state can't be a formula. Give a number."
            )
        if state.phase not in self.phases or not is_rational(state.level):
            raise ExactboardError(
                f"{quoted(key)} is no state. Only {self.level} may be a formula, such as "
                f"{self.level} + 1."
            )
        return state

    def states(self, keys: Iterable[object]) -> list[State]:
        """Return some states, which may come as one list."""
        return list(dict.fromkeys(map(self.state, flattened(keys))))

    def key(self, state: State) -> Hashable:
        """Return a state as users know it."""
        if self.period > 1:
            state = State(
                self._origin + self.period * state.level + state.phase[-1], state.phase[:-1]
            )
        parts: list[Hashable] = [*map(_as_part, state.phase)]
        parts.insert(self.place, int(state.level) if state.level.is_Integer else state.level)
        return self.formula.state(tuple(parts))

    # Rewards.

    def reward(self, what: object) -> Reward:
        """Return what a unit of time earns: by an event, or by weights on events and states."""
        weights = {what: 1} if isinstance(what, str) else what
        if not isinstance(weights, Mapping):
            raise ExactboardError(
                f"{quoted(what)} is no reward. Give an event's name, or a table of events and "
                "states with their weights."
            )
        reward = dict.fromkeys(self.phases, sympy.S.Zero)
        for key, weight in weights.items():
            for phase, amount in self._amounts(key):
                reward[phase] += by_names(expression(scalar(weight))) * amount
        return reward

    def _amounts(self, key: object) -> Iterator[tuple[Phase, sympy.Expr]]:
        if not isinstance(key, str):
            level, phase = self.state(key)
            yield phase, indicator(sympy.Eq(LEVEL, level))
            return
        if key not in (known := self.formula.event_names):
            advice = suggestion(key, known, f"Add a line such as 'cost += {self.level}'.")
            raise ExactboardError(f"There is no event {quoted(key)}. {advice}")
        if self.formula.time == "jumps":
            raise UndecidedError("Rewards for each jump need a finite range. Drop jump_chain.")
        for phase, names in self.phases.items():
            for drawn, chance in ways_to_draw(self.formula, names):
                for event in (x for x in self.formula.events if x.name == key):
                    amount, guard = as_sympy(event.amount, drawn), as_sympy(event.guard, drawn)
                    amount = indicator(amount) if not isinstance(amount, sympy.Expr) else amount
                    yield phase, chance * sympy.Piecewise((amount, guard), (0, True))

    # What is known of the symbols.

    def facts(self, states: Iterable[State], rewards: Iterable[Reward]) -> Facts:
        """Return what is known at first, for a question about some states and rewards."""
        rule, levels = self.rule, [x.level for x in states]
        asked = [_thresholds(x) for reward in rewards for x in reward.values()]
        facts = self._of_model(self._counts.union(*asked, *(x.free_symbols for x in levels)))
        own = sorted(facts.integers - self._counts - {LEVEL, self.level}, key=str)
        if len(own) > 1 and rule.first.is_infinite and rule.last.is_infinite:
            # As in time_to(-a, b). To tell every order of them apart would help nobody.
            note(f"{' and '.join(map(str, own))} are taken to be 1 or more.")
            for symbol in own:
                facts.add(symbol, POSITIVE)
        for level in [*levels, *(x for x in (rule.first, rule.last) if not x.is_infinite)]:
            if not facts.is_whole(level):
                raise ExactboardError(
                    f"{shown(level)} may not be a whole number, so it is no state."
                )
            for gap in (x for x in (level - rule.first, rule.last - level) if not x.has(sympy.oo)):
                gap = gap.xreplace(facts.values)
                if level.is_Integer and facts.signs(gap) > NEGATIVE:
                    note(f"The range is taken to be wide enough for {level} to be a state.")
                try:
                    facts.add(gap, NONNEGATIVE)
                except NoAnswerError:
                    raise ExactboardError(
                        f"There is no state {level}, as it is out of range."
                    ) from None
        return facts

    def far_apart(self, facts: Facts) -> Facts:
        """Return the facts with the ends of a general range far from each other, if they can be."""
        wide, width = facts.copy(), (self.rule.last - self.rule.first).xreplace(facts.values)
        if width.free_symbols and not width.has(sympy.oo) and 1 in wide.signs(width - _FAR):
            wide.add(width - _FAR, POSITIVE)
        return wide

    def _of_model(self, integers: set[sympy.Symbol]) -> Facts:
        facts = Facts(integers)
        with located("assume"):
            for each in self.assumptions:
                facts.add((each.lhs - each.rhs).xreplace(facts.values), SIGNS[each.rel_op])
        for count in sorted(self._counts - facts.values.keys(), key=str):
            if 1 in facts.signs(count):
                facts.add(count, POSITIVE)
        # Even where N is too small for a line to fit any state, p and 1 − p are positive.
        for phase, moves in self.rule.moves.items():
            for move in (x for x in moves if x.target != (LEVEL, phase)):
                weight = move.weight.xreplace(facts.values)
                if not weight.free_symbols.isdisjoint(facts.integers):
                    alone = set(sympy.Mul.make_args(weight)) & weight.free_symbols
                    weight = sympy.Mul(*alone - facts.integers)
                with suppress(NoAnswerError):
                    if is_rational(weight):
                        Span.of(sympy.S.Zero, sympy.S.Zero, facts).assume_positive(weight)
        return facts

    @cached_property
    def _counts(self) -> set[sympy.Symbol]:
        """The model's symbols that stand for levels, and so are whole numbers, 1 or more."""
        moves = [move for own in self.rule.moves.values() for move in own]
        levels = sympy.Tuple(self.rule.first, self.rule.last, *(x.target.level for x in moves))
        compared = (_thresholds(x) for move in moves for x in (move.guard, move.weight))
        return set(levels.free_symbols).union(*compared) - {LEVEL}

    @cached_property
    def assumptions(self) -> list[sympy.Basic]:
        """The comparisons of the rule `assume`."""
        assumed = sympy.true if self.formula.assume is None else as_sympy(self.formula.assume)
        parts = [x for x in sympy.And.make_args(assumed) if x != sympy.true]
        for each in parts:
            if not (each.is_Relational and is_rational(each.lhs - each.rhs)):
                raise ExactboardError(
                    f"{each} can't be assumed. Give comparisons such as p < 1/2, joined by `and`."
                )
        return sorted(parts, key=str)


def flattened(keys: Iterable[object]) -> list[object]:
    """Return some states, of which any may be a list of them."""
    return [x for key in keys for x in (key if isinstance(key, list | set | range) else [key])]


def by_names(formula: sympy.Expr) -> sympy.Expr:
    """Return a formula in plain symbols, so that each is one whatever sympy assumes of it."""
    return formula.xreplace({x: sympy.Symbol(x.name) for x in formula.free_symbols})


def indicator(condition: sympy.Basic) -> sympy.Expr:
    """Return what is 1 where a condition holds, and 0 elsewhere."""
    return sympy.Piecewise((1, condition), (0, True))


def _thresholds(formula: sympy.Basic) -> set[sympy.Symbol]:
    """Return the symbols that the level is compared with, which are taken to be whole numbers."""
    gaps = [x.lhs - x.rhs for x in formula.atoms(sympy.Rel)]
    gaps += [x.args[0] - y for x in formula.atoms(sympy.Min, sympy.Max) for y in x.args[1:]]
    gaps += [x.args[0] for x in formula.atoms(sympy.Abs, sympy.sign)]
    own = (x for x in gaps if is_rational(x) and x.diff(LEVEL) in (1, -1) and x.is_polynomial())
    return {symbol for x in own for symbol in x.free_symbols} - {LEVEL}


def _width(variable: Variable) -> int:
    values = variable.values or ()
    return values.stop - values.start if isinstance(values, range) else len(values)


def _as_part(part: sympy.Expr) -> int | str:
    return int(part) if part.is_Integer else str(part)


def _as_sympy(part: object) -> sympy.Expr:
    if isinstance(part, sympy.Expr):
        return by_names(part)
    return sympy.Symbol(part) if isinstance(part, str) else sympy.Integer(part)
