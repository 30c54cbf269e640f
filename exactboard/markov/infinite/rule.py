"""The moves from one state, or from all the states of a stretch at once, checked."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeAlias, TypeVar

import sympy

from exactboard.errors import note
from exactboard.markov.infinite.facts import (
    LEVEL,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NOUGHT,
    POSITIVE,
    Facts,
    NoAnswerError,
    NoChainError,
    OpenSignError,
    Signs,
    UndecidedError,
)
from exactboard.markov.infinite.forms import at, is_rational, normal, shown, signs_of
from exactboard.numbers.algebraic import coefficients, factors, symbols_of
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import expression, from_sympy

Phase: TypeAlias = tuple[sympy.Expr, ...]
Result = TypeVar("Result")

_MOST_DEGREE = 30
SIGNS = {"<": NEGATIVE, "<=": NONPOSITIVE, "==": NOUGHT, "!=": NONZERO}
SIGNS |= {">": POSITIVE, ">=": NONNEGATIVE}


class State(NamedTuple):
    """A level, which may be a formula, and the values of any other variables."""

    level: sympy.Expr
    phase: Phase = ()


# The probability or the rate of each move to another state.
Row: TypeAlias = dict[State, sympy.Expr]
# What is earned in a unit of time in each phase, as a formula in the level.
Reward: TypeAlias = Mapping[Phase, sympy.Expr]


class Move(NamedTuple):
    """A line of the rule, in one phase. Its parts are formulas in `LEVEL`."""

    guard: sympy.Basic
    target: State
    weight: sympy.Expr


class Span(NamedTuple):
    """The levels from first to last, with what is known of the symbols outside and `inside`.

    `level` stands for any of them: it is `LEVEL`, unless there is only one.
    """

    first: sympy.Expr
    last: sympy.Expr
    level: sympy.Expr
    facts: Facts
    inside: Facts

    @staticmethod
    def of(first: sympy.Expr, last: sympy.Expr, facts: Facts) -> Span:
        """Return the span of some levels."""
        if first == last:
            return Span(first, last, first, facts, facts)
        return Span(first, last, LEVEL, facts, facts.within(first, last))

    @property
    def ends(self) -> list[sympy.Expr]:
        """Its finite ends."""
        return [x for x in (self.first, self.last) if not x.is_infinite]

    def value(self, formula: sympy.Expr) -> sympy.Expr:
        """Return a formula with every choice in it made: each case, max, abs and the like."""
        if formula.is_Atom:
            return self.level if formula == LEVEL else self.facts.values.get(formula, formula)
        if isinstance(formula, sympy.Piecewise):
            return self.value(next(x for x, guard in formula.args if self.holds(guard)))
        first, *others = parts = [*map(self.value, formula.args)]
        if (
            formula.is_Pow
            and first.has(LEVEL)
            and others[0].is_Rational
            and abs(others[0]) > _MOST_DEGREE
        ):
            raise UndecidedError(
                f"There is no closed form with a power of the variable over {_MOST_DEGREE}. Give "
                "the variable a finite range."
            )
        if isinstance(formula, sympy.Max | sympy.Min):
            signs = NONNEGATIVE if isinstance(formula, sympy.Max) else NONPOSITIVE
            for other in others:
                # On a tie either will do, so cut the levels only if the order truly changes.
                is_other = is_rational(other - first) and self.inside.signs(other - first) <= signs
                first = other if is_other or not self.has_sign(first - other, signs) else first
            return first
        if isinstance(formula, sympy.Abs):
            return first if self.has_sign(first, NONNEGATIVE) else -first
        if isinstance(formula, sympy.sign):
            return sympy.S(self.has_sign(first, POSITIVE) - self.has_sign(first, NEGATIVE))
        if isinstance(formula, sympy.Mod):
            return sympy.expand(first - others[0] * self._floor(first, others[0]))
        if isinstance(formula, sympy.floor | sympy.ceiling):
            side = 1 if isinstance(formula, sympy.floor) else -1
            return side * self._floor(*(side * first).as_numer_denom())
        return formula.func(*parts)

    def _floor(self, above: sympy.Expr, below: sympy.Expr) -> sympy.Expr:
        """Return the whole part of a quotient, if it is linear, or is −1, 0 or 1 as on a cycle."""
        number, rest = sympy.expand(above / below).as_coeff_Add()
        if is_rational(rest) and self.inside.is_whole(rest):
            return rest + sympy.floor(number)
        if below.free_symbols and self.has_sign(below, POSITIVE):
            for k in 0, 1, -1:
                if self.has_sign(above - k * below, NONNEGATIVE) and self.has_sign(
                    (k + 1) * below - above, POSITIVE
                ):
                    return sympy.S(k)
        raise UndecidedError(
            f"There is no closed form with the whole part of {shown(above / below)}. Give the "
            "variable a finite range that is short enough to list."
        )

    def holds(self, guard: sympy.Basic) -> bool:
        """Say whether a condition holds."""
        if isinstance(guard, sympy.And | sympy.Or):
            return (all if isinstance(guard, sympy.And) else any)(map(self.holds, guard.args))
        if isinstance(guard, sympy.Not):
            return not self.holds(*guard.args)
        if isinstance(guard, sympy.ITE):
            return self.holds(guard.args[1 if self.holds(guard.args[0]) else 2])
        if guard.is_Relational:
            return self.has_sign(self.value(guard.lhs) - self.value(guard.rhs), SIGNS[guard.rel_op])
        return bool(guard)

    def has_sign(self, formula: sympy.Expr, signs: Signs) -> bool:
        """Say whether a formula's sign is among some."""
        if formula.is_Rational or formula.has(sympy.oo, -sympy.oo):
            return int(sympy.sign(formula.as_coeff_Add()[0])) in signs
        if is_rational(formula):
            return self.inside.has_sign(formula, signs)
        possible = signs_of(formula, self.inside)
        if possible <= signs or not possible & signs:
            return possible <= signs
        for end in self.ends if self.level == LEVEL else ():
            if normal(at(formula, end), self.facts) == 0:
                raise OpenSignError(_polynomial(LEVEL - end), [])
        raise UndecidedError(
            f"The sign of {shown(formula)} is in doubt. Give the variable a finite range."
        )

    def assume_positive(self, weight: sympy.Expr) -> None:
        """Take the symbols that aren't whole numbers to be such that a weight is positive."""
        if not is_rational(weight):
            self._assume_parts(weight)
            return
        constant, parts = factors(from_sympy(weight))
        side, unsure = 1 if constant > 0 else -1, []
        for factor, times in parts:
            if symbols_of(factor) <= self.inside.integers or self.inside.signs(factor) in _STRICT:
                side *= self.inside.sign(factor) ** abs(times)
            else:
                unsure.append((factor, times))
        # A symbol alone is positive if it can be, and the longest factor takes what sign is left.
        unsure.sort(key=lambda x: (x[1] % 2, x[0].terms))
        for place, (factor, times) in enumerate(unsure if side else (), 1):
            seen = [self.facts.signs(x) - NOUGHT for x in self._at_ends(factor)]
            usual = next((min(x) for x in seen if len(x) == 1), 1)
            own = side if place == len(unsure) and times % 2 else usual
            side *= own ** abs(times)
            if times % 2 or factor.terms == 2:
                for each in self._at_ends(factor):
                    self.facts.add(own * each, POSITIVE)
                    self.inside.add(own * each, POSITIVE)
            self.inside.add(own * factor, POSITIVE if times % 2 or factor.terms == 2 else NONZERO)

    def _assume_parts(self, weight: sympy.Expr) -> None:
        """Take the bases of a weight's powers to be positive, and its values at the ends."""
        for power in weight.atoms(sympy.Pow):
            if not power.exp.is_Integer and is_rational(power.base):
                self.assume_positive(power.base)
        for end in self.ends if self.level == LEVEL else ():
            if (there := normal(at(weight, end), self.facts)) != 0 and is_rational(there):
                for facts in self.facts, self.inside:
                    Span.of(end, end, facts).assume_positive(there)

    def _at_ends(self, factor: RationalFunction) -> list[sympy.Expr]:
        """Return what has a polynomial's sign at each end, even at an infinite one."""
        parts, whole = coefficients(factor, LEVEL), expression(factor)
        return [
            expression(parts[-1]) * sympy.sign(end) ** (len(parts) - 1)
            if end.is_infinite
            else at(whole, end)
            for end in (self.first, self.last)
        ]


_STRICT = POSITIVE, NEGATIVE


def _polynomial(formula: sympy.Expr) -> RationalFunction:
    return factors(from_sympy(formula))[1][0][0]


def cut(
    work: Callable[[Span], Result], first: sympy.Expr, last: sympy.Expr, facts: Facts
) -> Iterator[tuple[sympy.Expr, sympy.Expr, Result]]:
    """Cut some levels wherever a sign that some work needs changes. Yield each part's result."""
    if not (last - first).has(sympy.oo) and not facts.has_sign(last - first, NONNEGATIVE):
        return
    try:
        result = work(Span.of(first, last, facts))
    except OpenSignError as unsure:
        if LEVEL not in symbols_of(unsure.factor):
            raise
        middle = _crossing(unsure.factor, first, last, facts)
    else:
        yield first, last, result
        return
    for part in (first, middle - 1), (middle, middle), (middle + 1, last):
        yield from cut(work, *part, facts)


def _crossing(
    factor: RationalFunction, first: sympy.Expr, last: sympy.Expr, facts: Facts
) -> sympy.Expr:
    """Return a level from first to last at which a polynomial changes its sign, or just before."""
    parts = coefficients(factor, LEVEL)
    if symbols_of(factor) == {LEVEL}:
        polynomial = sympy.Poly([*map(expression, parts)][::-1], LEVEL)
        intervals = polynomial.intervals(eps=sympy.S.Half)
        roots = [x for (low, high), _ in intervals for x in (low.floor(), high.ceiling())]
    else:
        is_whole = len(parts) == 2 and facts.is_whole(parts[0] / parts[1])
        roots = [expression(-parts[0] / parts[1])] if is_whole else []
    for root in roots:
        if contains(first, last, root, facts):
            return root
    raise UndecidedError(
        f"Where {shown(expression(factor))} changes its sign is in doubt. Give the symbols values, "
        "or write a half of N as m, with N = 2*m."
    )


def contains(first: sympy.Expr, last: sympy.Expr, level: sympy.Expr, facts: Facts) -> bool:
    """Say whether a level is from first to last."""
    span = Span.of(level, level, facts)
    return span.has_sign(last - level, NONNEGATIVE) and span.has_sign(level - first, NONNEGATIVE)


@dataclass(frozen=True)
class Rule:
    """A chain whose level runs from `first` to `last`, with the `moves` of each phase.

    Attributes:
        time: `discrete`, `continuous`, or `jumps` for the jump chain of some rates.
        finished: The states where play ends, or None for all that are never left.
        spelled: A state as users know it.
        check: Raises the model's own message on a faulty state, if it can.
    """

    first: sympy.Expr
    last: sympy.Expr
    moves: Mapping[Phase, Sequence[Move]]
    time: str = "discrete"
    finished: frozenset[State] | None = None
    spelled: Callable[[State], Hashable] = lambda state: state.level
    check: Callable[[State], object] = lambda _: None

    def rows(self, span: Span) -> dict[Phase, Row]:
        """Return the moves of each phase, at the levels of a span."""
        return {phase: self.row(span, phase) for phase in self.moves}

    def row(self, span: Span, phase: Phase) -> Row:
        """Return the moves that leave a state, or that leave each state of a span."""
        here = State(span.level, phase)
        fitting = [x for x in self.moves[phase] if span.holds(x.guard)]
        if not fitting or here in (self.finished or ()):
            return {}
        try:
            weights = [normal(span.value(x.weight), span.inside) for x in fitting]
        except ZeroDivisionError:
            self._refuse(span, phase, "A formula divides by zero")
        if self.time == "discrete":
            self._require_whole(span, phase, normal(sympy.Add(*weights), span.inside))
        row: Row = {}
        for move, weight in zip(fitting, weights, strict=True):
            level = sympy.expand(span.value(move.target.level))
            target = State(level, tuple(map(span.value, move.target.phase)))
            if self._is_positive(span, phase, weight, may_vanish=target == here) and target != here:
                self._require_state(span, phase, target)
                row[target] = row.get(target, 0) + weight
        whole = sympy.Add(*row.values()) if self.time == "jumps" else 1
        return {target: normal(x / whole, span.inside) for target, x in row.items()}

    def _is_positive(
        self, span: Span, phase: Phase, weight: sympy.Expr, *, may_vanish: bool
    ) -> bool:
        has_parameters = not weight.free_symbols <= span.inside.integers
        if has_parameters and may_vanish:
            if is_rational(weight) and LEVEL not in weight.free_symbols:
                span.facts.add(weight, NONNEGATIVE)
            return False
        try:
            if has_parameters:
                span.assume_positive(weight)
            if weight == 0 or not span.has_sign(weight, NONNEGATIVE):
                if weight == 0:
                    return False
                raise NoAnswerError
        except NoAnswerError:
            self._refuse(span, phase, f"{shown(weight)} is negative")
        except UndecidedError:
            if has_parameters:
                return True
            raise
        if not may_vanish and is_rational(weight):
            return span.inside.sign(weight) > 0
        return not may_vanish and span.has_sign(weight, POSITIVE)

    def _require_whole(self, span: Span, phase: Phase, whole: sympy.Expr) -> None:
        """Refuse probabilities that don't add up to 1, unless their symbols can make them."""
        if whole == 1:
            return
        if is_rational(whole) and whole.free_symbols.isdisjoint(span.inside.integers):
            for factor, times in factors(from_sympy(whole - 1))[1]:
                if times > 0 and span.facts.can_solve(factor):
                    note(f"The probabilities add up to {shown(whole)}, which is taken to be 1.")
                    raise OpenSignError(factor, [NOUGHT])
        elif is_rational(whole):
            span.inside.sign(whole - 1)
        self._refuse(span, phase, f"The probabilities add up to {shown(whole)}, not 1")

    def _require_state(self, span: Span, phase: Phase, target: State) -> None:
        first, last = (x.xreplace(span.facts.values) for x in (self.first, self.last))
        if not (is_rational(target.level) and span.inside.is_whole(target.level)):
            self._refuse(span, phase, f"{shown(target.level)} isn't a whole number")
        in_range = span.has_sign(target.level - first, NONNEGATIVE)
        if not (in_range and span.has_sign(last - target.level, NONNEGATIVE)):
            self._refuse(
                span, phase, f"A move leads to {shown(target.level)}, which is out of range"
            )
        if target.phase not in self.moves:
            if LEVEL in sympy.Tuple(*target.phase).free_symbols:
                raise UndecidedError("One variable is set to another, so the steps have no bound.")
            self._refuse(span, phase, f"A move leads to {target.phase}, which is out of range")

    def _refuse(self, span: Span, phase: Phase, cause: str) -> NoReturn:
        state = State(span.ends[0] if span.ends else sympy.S.Zero, phase)
        self.check(state)
        raise NoChainError(f"State {self.spelled(state)}: {cause}. Correct the lines that fit it.")
