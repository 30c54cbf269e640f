"""What is known of the symbols, and the signs that follow from it.

Work on formulas asks `Facts` for a sign wherever its course depends on one. If the facts leave the
sign open, `OpenSignError` stops the work, and `cases.py` runs it again for each possibility.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse, product
from typing import TypeAlias

import sympy

from exactboard.errors import ExactboardError
from exactboard.numbers.algebraic import (
    Monomial,
    coefficients,
    factors,
    fraction,
    monomials,
    symbols_of,
)
from exactboard.numbers.irrationals import is_irrational
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ONE, Ratio, Scalar, expression, from_sympy, total

Signs: TypeAlias = frozenset[int]
NEGATIVE, NOUGHT, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE, NONZERO = NOUGHT | POSITIVE, NOUGHT | NEGATIVE, NEGATIVE | POSITIVE
ANY_SIGN = NONZERO | NOUGHT
# The level that runs over a stretch. No user can type its name.
LEVEL = sympy.Symbol("'level")

# Eliminating a variable can square the number of inequalities. Past this, nothing is concluded.
_FEW_TERMS = 6
_MOST_INEQUALITIES = 300


class UndecidedError(ExactboardError):
    """No method here settles the question."""


class NoAnswerError(ExactboardError):
    """The question has no answer in this case, though it may have one in others."""


class NoChainError(NoAnswerError):
    """In this case the lines make no chain, so it doesn't matter what a formula gives there."""


class OpenSignError(Exception):
    """The work depends on which of some `branches` holds the sign of an irreducible `factor`."""

    def __init__(self, factor: RationalFunction, branches: Iterable[Signs]) -> None:
        self.factor, self.branches = factor, [each for each in branches if each]


class Fact:
    """A polynomial, and the signs that it can have."""

    def __init__(self, polynomial: Scalar, signs: Signs) -> None:
        self.polynomial, self.signs, self.terms = polynomial, signs, monomials(polynomial)
        self.key = frozenset(self.terms.items())
        self.symbols = {symbol for monomial in self.terms for symbol, _ in monomial}


# A sum of monomials that is 0 or more, and whether it is also known not to be 0.
_Inequality: TypeAlias = tuple[Mapping[Monomial, Ratio], bool]


class Facts:
    """Signs of polynomials in the symbols, of which `integers` are whole numbers.

    `values` replaces each symbol that an equation has been solved for.

    >>> p = sympy.Symbol("p")
    >>> facts = Facts()
    >>> facts.add(1 - 2 * p, POSITIVE)
    >>> facts.sign(1 - p)
    1
    """

    def __init__(self, integers: Iterable[sympy.Symbol] = ()) -> None:
        self.integers = {LEVEL, *integers}
        self.values: dict[sympy.Symbol, sympy.Expr] = {}
        self.known: list[Fact] = []
        self._signs: dict[object, Signs] = {}

    def copy(self) -> Facts:
        """Return the same facts, to add others to."""
        other = Facts(self.integers)
        other.values, other.known = dict(self.values), list(self.known)
        return other

    def within(self, first: sympy.Expr, last: sympy.Expr, level: sympy.Symbol = LEVEL) -> Facts:
        """Return the facts with a level that runs from first to last, which may be infinite."""
        inside = self.copy()
        inside.integers.add(level)
        for gap in level - first, last - level:
            if not gap.has(sympy.oo):
                inside.known.append(Fact(from_sympy(gap), NONNEGATIVE))
        return inside

    def is_whole(self, value: sympy.Expr | Scalar) -> bool:
        """Say whether a rational function is plainly a whole number."""
        value = _scalar(value)
        return fraction(value)[1] in (1, -1) and symbols_of(value) <= self.integers

    # Learning.

    def add(self, value: sympy.Expr | Scalar, signs: Signs) -> None:
        """Take a rational function to have one of some signs. If it can't, refuse."""
        value = _scalar(value)
        possible = self.signs(value)
        if not possible & signs:
            raise NoAnswerError("The assumptions contradict each other, or the model.")
        if possible <= signs:
            return
        sign, unsure = self._split(value)
        if len(unsure) == 1 and unsure[0][1] % 2:
            polynomial: Scalar = unsure[0][0]
            signs = frozenset(sign * x for x in signs) & self.signs(polynomial)
        else:
            polynomial = math.prod(fraction(value), start=ONE)
        self.known.append(Fact(polynomial, signs))
        self._signs.clear()
        if signs == NOUGHT and (solution := self._solution(polynomial)):
            self._replace(*solution)

    def settle(self, factor: RationalFunction, signs: Signs) -> None:
        """Take one branch of an `OpenSignError`."""
        self.add(factor, signs)
        is_unsolved = signs == NOUGHT and symbols_of(factor).isdisjoint(self.values)
        if is_unsolved and (solution := self._solution(factor)):
            self._replace(*solution)
        # Bounds on whole numbers may meet, as 0 < i < 2 does.
        while solution := next(filter(None, map(self._solution, self._forced_zeros())), None):
            self._replace(*solution)

    def _forced_zeros(self) -> Iterator[Scalar]:
        for fact in self.known:
            if fact.symbols <= self.integers:
                near = (fact.polynomial + k for k in (0, 1, -1))
                yield from (x for x in near if self._by_inequalities(x) == NOUGHT)

    def can_solve(self, factor: RationalFunction) -> bool:
        """Say whether a polynomial can be 0, at a value of one symbol that needs no root."""
        return 0 in self.signs(factor) and self._solution(factor) is not None

    def _solution(self, polynomial: Scalar) -> tuple[sympy.Symbol, Scalar] | None:
        """Return a symbol, and the value at which a polynomial is 0, if that needs no root."""
        is_whole = symbols_of(polynomial) <= self.integers
        found = []
        for symbol in filterfalse(is_irrational, symbols_of(polynomial) - {LEVEL, *self.values}):
            constant, slope, *higher = coefficients(polynomial, symbol)
            if higher or 0 in self.signs(slope) or (symbol in self.integers) != is_whole:
                continue
            if not is_whole or self.is_whole(constant / slope):
                found.append((symbol, -constant / slope))
        # The simplest value, for the last symbol in the alphabet.
        return max(found, key=lambda x: (-len(str(fraction(x[1])[1])), x[0].name), default=None)

    def _replace(self, symbol: sympy.Symbol, value: Scalar) -> None:
        new = {symbol: expression(value)}
        self.values = {name: x.xreplace(new) for name, x in self.values.items()} | new
        old, self.known = self.known, []
        self._signs.clear()
        for fact in old:
            self.add(expression(fact.polynomial).xreplace(self.values), fact.signs)

    # Asking. These three stop the work if the facts leave the answer open.

    def sign(self, value: sympy.Expr | Scalar) -> int:
        """Return the sign of a rational function: −1, 0 or 1."""
        constant, parts = factors(_scalar(value))
        sign = _sign(constant)
        for factor, power in parts:
            if len(signs := self._of_factor(factor)) > 1 or self._is_unsolved(factor):
                raise OpenSignError(factor, (signs & x for x in (POSITIVE, NOUGHT, NEGATIVE)))
            sign *= min(signs, default=1) ** abs(power)
        return sign

    def has_sign(self, value: sympy.Expr | Scalar, signs: Signs) -> bool:
        """Say whether the sign of a rational function is among some."""
        possible = self.signs(value := _scalar(value))
        if possible != NOUGHT and (possible <= signs or not possible & signs):
            return possible <= signs
        sign, unsure = self._split(value)
        if len(unsure) == 1 and unsure[0][1] == 1 and possible != NOUGHT:
            factor, wanted = unsure[0][0], frozenset(sign * x for x in signs)
            own = self._of_factor(factor)
            raise OpenSignError(factor, sorted([own & wanted, own - wanted], key=_positive_first))
        return self.sign(value) in signs

    def is_zero(self, value: sympy.Expr | Scalar) -> bool:
        """Say whether a rational function is 0. If it is, it is plainly so, with no symbols."""
        value = _scalar(value)
        for factor, power in factors(value)[1]:
            if power > 0 and self.has_sign(factor, NOUGHT):
                raise UndecidedError(
                    f"The case {expression(factor)} = 0 needs a formula of its own, and can't be "
                    "solved for a symbol. Rule it out with assume, or give the symbols values."
                )
        return not value

    def _is_unsolved(self, factor: RationalFunction) -> bool:
        return self._of_factor(factor) == NOUGHT and self._solution(factor) is not None

    # Proving.

    def signs(self, value: sympy.Expr | Scalar) -> Signs:
        """Return the signs that a rational function isn't proved not to have."""
        if isinstance(value, sympy.Expr):
            if value not in self._signs:
                self._signs[value] = self.signs(from_sympy(value))
            return self._signs[value]
        constant, parts = factors(value)
        signs = frozenset({_sign(constant)})
        for factor, power in parts:
            own = self._of_factor(factor) - (NOUGHT if power < 0 else frozenset())
            signs = frozenset(x * y ** abs(power) for x, y in product(signs, own))
        if len(parts) > 1 and len(signs) > 1:
            signs &= self._by_inequalities(math.prod(fraction(value), start=ONE))
        return signs

    def _split(self, value: Scalar) -> tuple[int, list[tuple[RationalFunction, int]]]:
        """Return the sign of the factors that are known not to be 0, and the other factors."""
        constant, parts = factors(value)
        sign, unsure = _sign(constant), []
        for factor, power in parts:
            if (own := self._of_factor(factor)) in (NEGATIVE, POSITIVE):
                sign *= min(own) ** abs(power)
            else:
                unsure.append((factor, power))
        return sign, unsure

    def _of_factor(self, factor: RationalFunction) -> Signs:
        if factor.is_number:
            return NEGATIVE if factor < 0 else POSITIVE
        terms = monomials(factor)
        key = frozenset(terms.items())
        if key not in self._signs:
            # A proof that leads back to this factor finds nothing there.
            self._signs[key] = signs = self._by_inequalities(factor)
            if len(signs) > 1 and any(sum(k for _, k in x) > 1 for x in terms):
                self._signs[key] = signs & self._by_expansion(factor) & self._by_roots(factor)
                if self._signs[key] >= NONZERO:
                    self._signs[key] &= self._by_discriminant(factor)
        return self._signs[key]

    def _by_inequalities(self, polynomial: Scalar) -> Signs:
        """Return the signs that fit the facts, where each monomial is a variable of its own."""
        terms, signs, symbols = monomials(polynomial), ANY_SIGN, symbols_of(polynomial)
        for fact in self.known:
            if fact.terms.keys() == terms.keys():
                scale, *others = {fact.terms[x] / c for x, c in terms.items()}
                signs &= ANY_SIGN if others else {_sign(scale) * x for x in fact.signs}
        given: list[_Inequality] = []
        waiting = self.known
        while related := [x for x in waiting if x.symbols & symbols]:
            waiting = [x for x in waiting if not x.symbols & symbols]
            symbols = symbols.union(*(x.symbols for x in related))
            given += [each for fact in related for each in self._inequalities(fact)]
        trials = ((sign, Fact(polynomial, frozenset({sign}))) for sign in signs)
        return frozenset(sign for sign, x in trials if _may_hold([*given, *self._inequalities(x)]))

    def _inequalities(self, fact: Fact) -> list[_Inequality]:
        found: list[_Inequality] = []
        for side in 1, -1:
            if -side in fact.signs:
                continue
            terms, is_strict = {x: side * c for x, c in fact.terms.items()}, 0 not in fact.signs
            if fact.symbols and fact.symbols <= self.integers:
                # Whole numbers can't fall between two multiples of their coefficients' divisor.
                constant = terms.pop((), Ratio(0))
                unit = Ratio(math.gcd(*(int(x.p) for x in terms.values())))
                unit /= math.lcm(*(int(x.q) for x in terms.values()))
                steps = (constant / unit).ceil() - 1 if is_strict else (constant / unit).floor()
                terms[()], is_strict = unit * steps, False
            found.append((terms, is_strict))
        return found

    def _by_expansion(self, factor: RationalFunction) -> Signs:
        """Write it in powers of something that isn't negative, and look at the coefficients."""
        signs = ANY_SIGN
        for fact in self.known:
            for terms, is_strict in self._inequalities(fact):
                if any(sum(k for _, k in x) > 1 for x in terms):
                    continue
                gap = total(c * RationalFunction.of(x[0][0]) if x else c for x, c in terms.items())
                for symbol in symbols_of(gap) & symbols_of(factor):
                    constant, slope = coefficients(gap, symbol)
                    if symbols_of(constant) <= symbols_of(factor):
                        moved = (RationalFunction.of(symbol) - constant) / slope
                        parts = coefficients(factor.substitute({symbol.name: moved}), symbol)
                        signs &= _of_power_series([*map(self.signs, parts)], is_strict=is_strict)
                if len(signs) < 2:
                    return signs
        return signs

    def _by_discriminant(self, factor: RationalFunction) -> Signs:
        """A quadratic with no real root has the sign of its leading coefficient."""
        for symbol in symbols_of(factor):
            c, b, *higher = coefficients(factor, symbol)
            is_short = len(higher) == 1 and factor.terms <= _FEW_TERMS
            if is_short and self.signs(b * b - 4 * higher[0] * c) == NEGATIVE:
                return self.signs(higher[0]) - NOUGHT
        return ANY_SIGN

    def _by_roots(self, factor: RationalFunction) -> Signs:
        """In one symbol, it keeps its sign if it has no root between the symbol's bounds."""
        symbol, *others = symbols_of(factor)
        if others:
            return ANY_SIGN
        bounds: dict[int, list[sympy.Expr]] = {1: [], -1: []}
        for fact in self.known:
            for terms, _ in self._inequalities(fact):
                if terms.keys() - {()} == {((symbol, 1),)}:
                    slope = terms[(symbol, 1),]
                    bounds[_sign(slope)].append(expression(-terms.get((), 0) / slope))
        lower, upper = max(bounds[1], default=None), min(bounds[-1], default=None)
        polynomial = sympy.Poly([*map(expression, coefficients(factor, symbol))][::-1], symbol)
        if polynomial.count_roots(lower, upper):
            # It is irreducible, so its roots are irrational.
            return NONZERO if symbol in self.integers else ANY_SIGN
        point = next((x for x in (lower, upper) if x is not None), 0)
        return frozenset({int(sympy.sign(polynomial.eval(point)))})


def _scalar(value: sympy.Expr | Scalar) -> Scalar:
    return from_sympy(value) if isinstance(value, sympy.Expr) else value


def _sign(number: Ratio) -> int:
    return int(number > 0) - int(number < 0)


def _positive_first(signs: Signs) -> int:
    return -sum(signs)


def _of_power_series(parts: list[Signs], *, is_strict: bool) -> Signs:
    """Return the signs of Σ cₖ tᵏ, given those of each cₖ, where t ≥ 0 or strictly t > 0."""
    signs = frozenset[int]().union(*parts)
    if signs >= NONZERO:
        return ANY_SIGN
    never_zero = any(0 not in x for x in (parts if is_strict else parts[:1]))
    return signs - NOUGHT if never_zero else signs | NOUGHT


def _may_hold(inequalities: list[_Inequality]) -> bool:
    """Say whether linear inequalities aren't proved impossible, by Fourier–Motzkin elimination."""
    for variable in dict.fromkeys(x for terms, _ in inequalities for x in terms if x):
        above = [each for each in inequalities if each[0].get(variable, 0) > 0]
        below = [each for each in inequalities if each[0].get(variable, 0) < 0]
        inequalities = [each for each in inequalities if not each[0].get(variable)]
        if len(above) * len(below) > _MOST_INEQUALITIES:
            return True
        for (first, is_strict), (second, is_also_strict) in product(above, below):
            scale = -first[variable] / second[variable]
            terms = {x: first.get(x, 0) + scale * second.get(x, 0) for x in {*first, *second}}
            inequalities.append((terms, is_strict or is_also_strict))
    constants = ((terms.get((), 0), is_strict) for terms, is_strict in inequalities)
    return all(x > 0 if is_strict else x >= 0 for x, is_strict in constants)
