"""Formulas, which are compared as functions and not as text.

The values of the symbols are split into the cases that either formula tells apart. In each, the
two are proved equal, or else a point is found at which they are proved to differ.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise, product

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.markov.infinite.cases import cases
from exactboard.markov.infinite.facts import (
    NONNEGATIVE,
    NONPOSITIVE,
    NOUGHT,
    POSITIVE,
    Facts,
    NoAnswerError,
    UndecidedError,
)
from exactboard.markov.infinite.forms import is_rational, signs_of
from exactboard.markov.infinite.rule import SIGNS
from exactboard.numbers.balls import PRECISION_LOCK, always_guarded, ball_of, unguarded
from exactboard.numbers.scalars import as_ratio, expression, from_sympy, simplest_between
from exactboard.results.numbers import shortened, text, with_decimal
from exactboard.studies.claims.identities import cancels, is_nonzero, is_zero
from exactboard.studies.claims.notation import WORDS, read_formula
from exactboard.studies.claims.symbols import Symbols

Point = Mapping[sympy.Symbol, sympy.Expr]

_BY_CASES = sympy.Piecewise, sympy.KroneckerDelta, sympy.Min, sympy.Max, sympy.Abs
_NOT_GIVEN = sympy.Symbol("not given")
# How often a period has gone by, where a claim tells even n from odd.
_PERIODS = sympy.Symbol("whole periods", integer=True)
_MOST_PERIOD, _MOST_EARLY_STEPS = 24, 2000
# The points and the bits with which a difference is sought: before the proofs, and after them.
_QUICK, _THOROUGH = (8, 200), (60, 1000)
_SIMPLE_VALUES = "1/3 1/4 1/5 2/3 3/4 1/7 2 3/5 1/10 3 1/2 9/10 5 1/100 20"
_REALS = [*map(sympy.Rational, _SIMPLE_VALUES.split())]
_DECIMAL = re.compile(r"(?<![\w.])\d*\.(\d+)(?![\d.]|[eE][-+]?\d)")
_MOST_ROUNDINGS, _MOST_EXCEPTIONS = 100, 3


@dataclass(frozen=True)
class Comparison:
    """A verdict on a formula, with the reasons for it."""

    verdict: str
    reasons: tuple[str, ...] = ()


def compare(answer: sympy.Basic, printed: str, symbols: Symbols) -> Comparison:
    """Judge a formula, whose decimals may be the answer's own constants, rounded."""
    read = partial(read_formula, symbols=symbols.names(answer), defined=symbols.defined)
    with PRECISION_LOCK:
        answer = _plain(answer)
        found = compare_formulas(answer, read(printed), symbols, printed)
        if found.verdict != "wrong" or answer.is_Rational:
            return found
        for words, verdict in islice(_unrounded(printed, answer), _MOST_ROUNDINGS):
            with suppress(ExactboardError):
                other = compare_formulas(answer, read(words), symbols, printed)
                if other.verdict == "exact":
                    return Comparison(verdict, other.reasons)
    return found


def compare_formulas(
    answer: sympy.Basic, claim: sympy.Basic, symbols: Symbols, printed: str
) -> Comparison:
    """Prove a claim equal to the answer wherever both speak, or find a point where it fails."""
    if answer == claim:
        return Comparison("exact")
    shown = {x for x in answer.free_symbols | claim.free_symbols if x.name not in WORDS}
    facts = symbols.facts(answer, claim)
    holds, is_partial, doubt, failures = False, False, False, list[tuple[str, Facts]]()
    for true, claimed, case in _cases(answer, claim, facts):
        if _NOT_GIVEN in (true, claimed):
            is_partial |= true != _NOT_GIVEN
            continue
        try:
            point = _counterexample(true, claimed, case, shown)
        except UndecidedError:
            doubt = True
            continue
        holds |= point is None
        if point is not None:
            failures.append((_failure(true, claimed, point, shown), case))
        if len(failures) > _MOST_EXCEPTIONS:
            break
    if failures:
        exceptions = _exceptions([x for _, x in failures], facts) if holds and not doubt else ()
        return Comparison("wrong", (failures[0][0], *exceptions))
    if doubt:
        mend = "Write it in the form that ask prints." if shown else "Give its decimal."
        raise UndecidedError(f"{quoted(printed)} can be proved neither equal nor different. {mend}")
    if not holds:
        raise ExactboardError(
            f"{quoted(printed)} has no case that can occur. Correct its condition."
        )
    return Comparison("exact", ("it leaves out some cases",) if is_partial else ())


def _plain(formula: sympy.Basic) -> sympy.Basic:
    """Return a formula without guards, and with symbols that are no more than their names."""
    formula = unguarded(formula)
    named = {x: sympy.Symbol(x.name) for x in formula.free_symbols}
    return formula.xreplace({old: new for old, new in named.items() if old != new})


# Cases.


def _cases(
    answer: sympy.Basic, claim: sympy.Basic, facts: Facts
) -> Iterator[tuple[sympy.Basic, sympy.Basic, Facts]]:
    """Yield what the two formulas come to in each case, with what is known there."""

    def both(known: Facts) -> sympy.Tuple:
        true = _chosen(answer, known)
        claimed = _NOT_GIVEN if true == _NOT_GIVEN else _chosen(claim, known)
        return sympy.Tuple(true.xreplace(known.values), claimed.xreplace(known.values))

    pair = sympy.Tuple(answer, claim)
    for start in _by_early_steps(pair, facts):
        for residue in _by_residues(pair, start):
            for case in cases(both, residue):
                if isinstance(case.answer, sympy.Tuple):
                    yield case.answer[0], case.answer[1], case.facts


def _by_early_steps(formula: sympy.Basic, facts: Facts) -> Iterator[Facts]:
    """Split off each of the first steps, where a term such as δ(3, n) may count."""
    deltas = formula.atoms(sympy.KroneckerDelta)
    counts = {x for each in deltas for x in each.free_symbols}
    if len(counts) != 1 or not counts <= facts.integers or -1 in facts.signs(min(counts)):
        yield facts
        return
    last = int(max((abs(x) for each in deltas for x in each.atoms(sympy.Integer)), default=0))
    if last > _MOST_EARLY_STEPS:
        raise LimitError(f"A formula may set {_MOST_EARLY_STEPS:,} steps apart. Ask for one step.")
    for k in range(last + 1):
        yield from _narrowed(facts, min(counts) - k, NOUGHT)
    yield from _narrowed(facts, min(counts) - last, POSITIVE)


def _by_residues(formula: sympy.Basic, facts: Facts) -> Iterator[Facts]:
    """Split by the remainder of a count, where a formula has mod(n, 2) or floor(n/2)."""
    periodic = formula.atoms(sympy.Mod, sympy.floor, sympy.ceiling)
    counts = {x for each in periodic for x in each.free_symbols} - facts.values.keys()
    divisors = (x.args[1] if x.args[1:] else sympy.denom(x.args[0].together()) for x in periodic)
    period = math.lcm(*(int(x) for x in divisors if x.is_Integer))
    if len(counts) != 1 or not counts <= facts.integers or not 1 < period <= _MOST_PERIOD:
        yield facts
        return
    facts = facts.copy()
    facts.integers.add(_PERIODS)
    for remainder in range(period):
        yield from _narrowed(facts, min(counts) - period * _PERIODS - remainder, NOUGHT)


def _narrowed(facts: Facts, value: sympy.Expr, signs: frozenset[int]) -> Iterator[Facts]:
    """Yield the facts with one more, unless that contradicts them."""
    with suppress(NoAnswerError):
        (narrower := facts.copy()).add(value.xreplace(facts.values), signs)
        yield narrower


def _chosen(formula: sympy.Basic, facts: Facts) -> sympy.Basic:
    """Return the branch of each `Piecewise`, minimum and the like that the facts call for."""
    if isinstance(formula, sympy.Piecewise):
        pieces = (piece for piece, condition in formula.args if _holds(condition, facts))
        return _chosen(next(pieces, _NOT_GIVEN), facts)
    if isinstance(formula, sympy.Sum | sympy.Product) or not formula.has(*_BY_CASES):
        return formula
    first, *others = parts = [_chosen(each, facts) for each in formula.args]
    if _NOT_GIVEN in parts:
        return _NOT_GIVEN
    if isinstance(formula, sympy.KroneckerDelta):
        return sympy.Integer(_has_sign(first - others[0], NOUGHT, facts))
    if isinstance(formula, sympy.Abs) and not first.has(sympy.I):
        return first if _has_sign(first, NONNEGATIVE, facts) else -first
    if isinstance(formula, sympy.Min | sympy.Max):
        keeps = NONPOSITIVE if isinstance(formula, sympy.Min) else NONNEGATIVE
        for other in others:
            first = first if _has_sign(first - other, keeps, facts) else other
        return first
    return formula.func(*parts)


def _holds(condition: sympy.Basic, facts: Facts) -> bool:
    if isinstance(condition, sympy.And | sympy.Or):
        combine = all if isinstance(condition, sympy.And) else any
        return combine(_holds(each, facts) for each in condition.args)
    if isinstance(condition, sympy.Not):
        return not _holds(condition.args[0], facts)
    if condition.is_Relational:
        return _has_sign(condition.lhs - condition.rhs, SIGNS[condition.rel_op], facts)
    if condition not in (sympy.true, sympy.false):
        raise ExactboardError(f"{quoted(condition)} is no condition. Write one such as n >= 1.")
    return bool(condition)


def _has_sign(value: sympy.Expr, signs: frozenset[int], facts: Facts) -> bool:
    """Say whether a formula has one of some signs. If that depends, the case is split."""
    value = value.xreplace(facts.values)
    if not _has_value(value):
        return False
    if value in (sympy.oo, -sympy.oo):
        return int(sympy.sign(value)) in signs
    if is_rational(value):
        return facts.has_sign(value, signs)
    for side in 1, -1:
        # With b > 0, the sign of bᵏ − 1 is that of (b − 1)·k.
        base, exponent = (side * value + 1).as_base_exp()
        if exponent != 1 and is_rational(base * exponent) and facts.sign(base) > 0:
            return side * facts.sign(base - 1) * facts.sign(exponent) in signs
    with suppress(ZeroDivisionError):
        if (possible := signs_of(value, facts)) <= signs or not possible & signs:
            return possible <= signs
    raise UndecidedError(
        f"The sign of {shortened(value)} is in doubt. Write the cases more simply."
    )


# Counterexamples.


def _counterexample(
    true: sympy.Basic, claimed: sympy.Basic, facts: Facts, shown: set[sympy.Symbol]
) -> Point | None:
    """Return a point of a case at which two formulas differ, or None if they are proved equal."""
    are_finite = _is_finite(true) and _is_finite(claimed)
    if true == claimed or (are_finite and cancels(true - claimed, facts)):
        return None
    for count, bits in _QUICK, _THOROUGH:
        for point in _points(facts, shown, count):
            there = true.xreplace(point), claimed.xreplace(point)
            if all(map(_is_finite, there)):
                if is_nonzero(there[0] - there[1], bits):
                    return point
            elif not are_finite and there[0] != there[1] and _has_value(there[0]):
                return point
        if count == _QUICK[0] and are_finite and is_zero(true - claimed, facts):
            return None
    raise UndecidedError


def _has_value(value: sympy.Basic) -> bool:
    return not value.has(sympy.nan, sympy.zoo)


def _is_finite(value: sympy.Basic) -> bool:
    """Say whether a formula is no word, truth value or infinity."""
    if not isinstance(value, sympy.Expr) or any(x.name in WORDS for x in value.free_symbols):
        return False
    is_endless = any(x in (sympy.oo, -sympy.oo) for x in (*value.args, value))
    return _has_value(value) and not is_endless


def _points(facts: Facts, shown: set[sympy.Symbol], count: int) -> Iterator[Point]:
    """Yield simple values of the symbols at which the facts hold. Whole numbers rise from 0."""
    solved = {x for value in facts.values.values() for x in value.free_symbols}
    symbols = sorted((shown | solved).union(*(x.symbols for x in facts.known)), key=str)
    symbols = [x for x in symbols if x not in facts.values]
    conditions = [(expression(x.polynomial), x.signs) for x in facts.known if x.symbols]

    def completions(point: Point, turn: int) -> Iterator[Point]:
        if len(point) == len(symbols):
            yield {**point, **{x: value.xreplace(point) for x, value in facts.values.items()}}
            return
        symbol = symbols[len(point)]
        # The conditions that this symbol is the last to enter.
        left = ((x.xreplace(point), signs) for x, signs in conditions)
        own = [(x, signs) for x, signs in left if x.free_symbols == {symbol}]
        fitting = [
            value
            for value in _candidates(symbol, [x for x, _ in own], symbol in facts.integers, count)
            if all(sympy.sign(x.xreplace({symbol: value})) in signs for x, signs in own)
        ]
        first = (turn + len(point) * (turn // 2 + 1)) % (len(fitting) or 1)
        first = turn % (len(fitting) or 1) if symbol.name == "n" else first
        for value in (fitting[first:] + fitting[:first])[:6]:
            yield from completions({**point, symbol: value}, turn)

    def is_inside(point: Point) -> bool:
        return all(sympy.sign(x.xreplace(point)) in signs for x, signs in conditions)

    for turn in range(count if symbols else 1):
        yield from islice(filter(is_inside, islice(completions({}, turn), 50)), 1)


def _candidates(
    symbol: sympy.Symbol, conditions: Sequence[sympy.Expr], is_whole: bool, count: int
) -> list[sympy.Expr]:
    """Return values to try: the usual ones, and those beside and between the conditions' ends."""
    slopes = ((x, x.diff(symbol)) for x in conditions)
    ends = sorted({-x.xreplace({symbol: 0}) / slope for x, slope in slopes if slope.is_Rational})
    if is_whole:
        near = {int(x) + k for x in (0, *ends) for k in range(-count, count + 1)}
        return [*map(sympy.Integer, sorted(near, key=lambda x: (x < 0, abs(x))))]
    between = [(a + b) / 2 for a, b in pairwise(ends)]
    further = [sympy.Rational(1, k) for k in range(11, count)]
    return [*_REALS, *between, *(x + side for x in ends for side in (1, -1)), *further]


def _failure(
    true: sympy.Basic, claimed: sympy.Basic, point: Point, shown: set[sympy.Symbol]
) -> str:
    def at(formula: sympy.Basic) -> str:
        value = formula.xreplace(point)
        if not _has_value(value):
            return "no value"
        if not isinstance(value, sympy.Expr):
            return str(value).lower()
        value = always_guarded(sympy.expand(value) if _is_finite(value) else value)
        return with_decimal(shortened(value), value, 6)

    where = ", ".join(f"{x} = {text(point[x])}" for x in sorted(shown, key=str))
    gives = f"it gives {at(claimed)}, and the answer is {at(true)}"
    return f"at {where} {gives}" if where else gives


def _exceptions(failing: Sequence[Facts], facts: Facts) -> tuple[str, ...]:
    """Say so if a formula fails only where some equation holds, as at n = 0."""
    equations = [
        " and ".join(
            f"{x} = {text(value)}" for x, value in case.values.items() if x not in facts.values
        )
        for case in failing
    ]
    if (
        not all(equations)
        or any(_PERIODS in x.integers for x in failing)
        or len(equations) > _MOST_EXCEPTIONS
    ):
        return ()
    where = " or ".join(dict.fromkeys(equations))
    return (f"it holds except where {where}; add that case, or rule it out with `if`",)


# Rounded constants.


def _unrounded(printed: str, answer: sympy.Basic) -> Iterator[tuple[str, str]]:
    """Yield a formula with numbers in place of its decimals that round to them, and the verdict."""
    decimals = [*_DECIMAL.finditer(printed)]
    constants = _constants(answer) if decimals else []
    options = [_originals(each, constants) for each in decimals]
    for chosen in islice(product(*options), 1, None):
        values = iter(chosen[::-1])
        words = printed
        for match in reversed(decimals):
            words = f"{words[: match.start()]}(({text(next(values)[0])})){words[match.end() :]}"
        yield words, max(verdict for _, verdict in chosen)


def _originals(
    match: re.Match[str], constants: Sequence[sympy.Expr]
) -> list[tuple[sympy.Expr, str]]:
    """Return a decimal itself, and then the numbers that it may have been rounded or cut from."""
    value, unit = sympy.Rational(match[0]), sympy.Rational(1, 10 ** len(match[1]))
    lower, upper = (as_ratio(from_sympy(value + side * unit / 2)) for side in (-1, 1))
    simplest = expression(simplest_between(lower, upper))
    found = {value: "exact"}
    for number in *constants, simplest:
        with suppress(ExactboardError):
            if -unit / 2 <= (gap := always_guarded(number - value)) and gap < unit:
                found.setdefault(number, "rounded" if gap <= unit / 2 else "truncated")
    return [*found.items()]


def _constants(formula: sympy.Basic) -> list[sympy.Expr]:
    """Return the sizes of a formula's real coefficients and bases, and their reciprocals."""
    found = []
    for part in sympy.preorder_traversal(formula):
        if isinstance(part, sympy.Expr) and (part.is_Mul or part.is_number):
            number = part.as_independent(*part.free_symbols)[0] if part.free_symbols else part
            # As in (a + b)*c*x, or 2*exp(-1)/3.
            for each in number, number.as_coeff_Mul()[0]:
                if (ball := ball_of(each, 100)) is not None and (ball > 0 or ball < 0):
                    found += [size := each if ball > 0 else -each, 1 / size]
    return [*dict.fromkeys(found)]
