"""A normal form for the formulas that sums and products of rates give.

Each power such as 2ⁱ, each factorial and each unevaluated sum becomes an **atom**: a new symbol.
Kindred ones share an atom, as (i + 1)! is (i + 1)·i!. A formula is then a rational function, which
flint cancels and tests for 0 at once. So sympy's `simplify`, which can hang or err, is never used.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import islice, product

import sympy

from exactboard.errors import LimitError
from exactboard.markov.infinite.atoms import (
    Power,
    ends_of,
    primes_of,
    product_of_powers,
    size_of,
    step_of,
    terms_of,
    with_binomials,
    with_ends,
    with_fewest_powers,
)
from exactboard.markov.infinite.facts import (
    ANY_SIGN,
    LEVEL,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    Fact,
    Facts,
    Signs,
    UndecidedError,
)
from exactboard.numbers.algebraic import (
    coefficients,
    factors,
    fraction,
    grouped,
    symbols_of,
)
from exactboard.numbers.balls import accurate_ball
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Scalar,
    expression,
    from_sympy,
    is_held,
    power,
    substituted,
    total,
)
from exactboard.numbers.series import term_ratio
from exactboard.results.numbers import shortened

# Sums and products with numbers for ends are worked out, up to so many terms.
MOST_TERMS = 10_000
# Atoms whose arguments differ by more are taken to be unrelated.
_MOST_SHIFT = 200
# A longer formula is slow to try in other spellings, and can't be read in any.
_MOST_TIDIED = 150
_MOST_ARGUMENTS = {sympy.Pow: 1_000_000, sympy.harmonic: 10_000, sympy.polygamma: 10_000}


class Field:
    """Turns formulas into rational functions of atoms, and back.

    >>> i, field = sympy.Symbol("i"), Field(Facts())
    >>> field.formula(field.scalar(sympy.factorial(i + 1) / sympy.factorial(i) * 4**i / 2**i))
    2**i*(i + 1)
    """

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.atoms: dict[sympy.Symbol, sympy.Expr | Power] = {}
        self._by_kind: dict[Hashable, sympy.Symbol] = {}
        self._known: dict[sympy.Expr, Scalar] = {}

    # From formulas.

    def scalar(self, formula: sympy.Expr) -> Scalar:
        """Return a formula as a rational function. One with no value is a `ZeroDivisionError`."""
        if formula.is_Rational or formula.is_Symbol:
            return from_sympy(formula)
        if formula not in self._known:
            self._known[formula] = self._converted(formula)
        return self._known[formula]

    def _converted(self, formula: sympy.Expr) -> Scalar:
        if formula.is_Add:
            return total(map(self.scalar, formula.args))
        if formula.is_Mul:
            return math.prod(map(self.scalar, formula.args), start=ONE)
        if is_held(formula):
            return from_sympy(formula)
        if formula.is_Pow or isinstance(formula, sympy.exp) or formula is sympy.E:
            return self._power(*formula.as_base_exp())
        if isinstance(formula, sympy.factorial):
            return self.scalar(sympy.gamma(formula.args[0] + 1))
        if isinstance(formula, sympy.binomial):
            n, k = formula.args
            return self.scalar(sympy.gamma(n + 1) / sympy.gamma(k + 1) / sympy.gamma(n - k + 1))
        if formula in (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
            raise ZeroDivisionError(formula)
        if isinstance(formula, sympy.Sum | sympy.Product):
            index, first, last = formula.limits[0]
            if (count := last - first + 1).is_Integer and 0 <= count <= MOST_TERMS:
                values = self._terms(formula.function, index, first, int(count))
                is_sum = isinstance(formula, sympy.Sum)
                return total(values) if is_sum else math.prod(values, start=ONE)
        return self._shifted(formula)

    def _terms(
        self, term: sympy.Expr, index: sympy.Symbol, first: sympy.Expr, count: int
    ) -> Iterator[Scalar]:
        """Yield some terms, each from the last if their ratio is rational, as that is quicker."""
        ratio, value = term_ratio(term, index), ZERO
        sides = fraction(from_sympy(ratio)) if is_rational(ratio) and first.is_Integer else ()
        above, below = ([coefficients(x, index) for x in sides]) or ([], [])
        for k in range(count):
            before = ZERO + (int(first) + k - 1 if sides else 0)
            if value and (divisor := total(c * before**j for j, c in enumerate(below))):
                value *= total(c * before**j for j, c in enumerate(above)) / divisor
            else:
                value = self.scalar(term.xreplace({index: first + k}))
            yield value

    def _atom(self, kind: Hashable, meaning: sympy.Expr | Power) -> sympy.Symbol:
        if kind not in self._by_kind:
            self._by_kind[kind] = atom = sympy.Symbol(f"~{len(self.atoms):03}")
            self.atoms[atom] = meaning
        return self._by_kind[kind]

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> Scalar:
        if exponent.is_Integer and base is not sympy.E:
            return power(self.scalar(base), int(exponent))
        if base.is_Pow and signs_of(base.base, self.facts) == POSITIVE:
            return self._power(base.base, base.exp * exponent)
        result = ONE
        for count, unit in terms_of(exponent):
            if unit == 1 and is_rational(number := base**count) and number.is_number:
                result *= from_sympy(number)
                continue
            if base is sympy.E and unit == 1:
                count, unit = sympy.sign(count), abs(count)
            whole = int(count) if unit == 1 and base is not sympy.E else 0
            result *= power(self.scalar(base), whole) if whole else ONE
            for part, times in self._positive_factors(base) if count != whole else ():
                share = (count - whole) * times
                if unit == 1 and share.is_Integer and base is not sympy.E:
                    result *= power(self.scalar(part), int(share))
                else:
                    meaning = Power(part, unit / share.q)
                    result *= RationalFunction.of(self._atom(meaning, meaning)) ** share.p
        return result

    def _positive_factors(self, base: sympy.Expr) -> list[tuple[sympy.Expr, int]]:
        """Return primes and factors that are positive, with their powers, and then the rest."""
        if not is_rational(base) or base == 0:
            return [(base, 1)]
        rest = from_sympy(base)
        constant, parts = factors(rest)
        found = [*primes_of(abs(expression(constant))).items()]
        rest /= abs(constant)
        for factor, times in parts:
            if (signs := self.facts.signs(factor)) in (POSITIVE, NEGATIVE):
                found.append((expression(min(signs) * factor), times))
                rest /= (min(signs) * factor) ** times
        return found if rest == 1 else [*found, (expression(rest), 1)]

    def _shifted(self, formula: sympy.Expr) -> Scalar:
        """Return a function's value by that of the first one whose ends differ by whole numbers."""
        ends = ends_of(formula)
        kind = with_ends(formula, [sympy.Symbol(f"'{k}") for k in range(len(ends))])
        parts = [x.as_coeff_Add() if x.is_finite is not False else (0, x) for x in ends]
        atom = self._atom((kind, *((number % 1, rest) for number, rest in parts)), formula)
        now = ends_of(first := self.atoms[atom])
        gaps = [0 if x == y else int(x - y) for x, y in zip(ends, now, strict=True)]
        if max(map(abs, gaps), default=0) > (MOST_TERMS if formula.is_number else _MOST_SHIFT):
            return RationalFunction.of(self._atom(formula, formula))
        value: Scalar = RationalFunction.of(atom)
        for place, gap in enumerate(gaps):
            for _ in range(abs(gap)):
                now[place] -= int(gap < 0)
                scale, offset = map(self.scalar, step_of(first, place, now[place]))
                value = value * scale + offset if gap > 0 else (value - offset) / scale
                now[place] += int(gap > 0)
        return value

    # To formulas.

    def formula(self, value: Scalar) -> sympy.Expr:
        """Return a rational function as a formula, in the shortest spelling that is found."""
        if symbols_of(value).isdisjoint(self.atoms):
            return expression(value)
        value, meanings = self._with_best_shifts(value)
        powers = [x for x in meanings if isinstance(meanings[x], Power)]
        others = {x: self._spelled(meanings[x]) for x in meanings if x not in powers}
        constant, parts = factors(value)
        plain, lone = [expression(constant)], dict.fromkeys(powers, 0)
        sums = {1: ONE, -1: ONE}
        for factor, times in parts:
            if (atom := expression(factor)) in powers:
                lone[atom] = times
            elif symbols_of(factor).isdisjoint(powers):
                plain.append(atom.xreplace(others) ** times)
            else:
                # Multiplied out again, as 1 − 4ⁱ reads better than its factors.
                sums[1 if times > 0 else -1] *= factor ** abs(times)
        bases = [x for x in meanings.values() if isinstance(x, Power)]
        sides = {side: grouped(x, powers) for side, x in sums.items()}
        outside, sides = with_fewest_powers(tuple(lone.values()), sides, bases)
        for side, terms in sides.items():
            written = (
                expression(x).xreplace(others) * product_of_powers(k, bases)
                for k, x in terms.items()
            )
            whole = sympy.Add(*written)
            if whole.as_coeff_Add()[0] < 0:
                plain[0], whole = -plain[0], -whole
            plain.append(whole**side)
        return with_binomials(sympy.Mul(*plain, product_of_powers(outside, bases)))

    def _with_best_shifts(
        self, value: Scalar
    ) -> tuple[Scalar, dict[sympy.Symbol, sympy.Expr | Power]]:
        """Let each atom take in the factors and terms beside it: i!·(i + 1) becomes (i + 1)!."""
        meanings = {x: self.atoms[x] for x in sorted(symbols_of(value), key=str) if x in self.atoms}
        changes: list[dict[str, Scalar]] = []

        def scalar(formula: sympy.Expr) -> Scalar:
            # A sum's term may hold an atom whose meaning has already been shifted.
            found = self.scalar(formula)
            for change in changes:
                found = substituted(found, change)
            return found

        for atom, meaning in meanings.items():
            for place in range(0 if isinstance(meaning, Power) else len(ends_of(meaning))):
                while better := self._better_shift(value, atom, meanings[atom], place, scalar):
                    value, change, meanings[atom] = better
                    changes.append(change)
        return value, meanings

    def _better_shift(
        self,
        value: Scalar,
        atom: sympy.Symbol,
        meaning: sympy.Expr,
        place: int,
        scalar: Callable[[sympy.Expr], Scalar],
    ) -> tuple[Scalar, dict[str, Scalar], sympy.Expr] | None:
        """Return a shorter value, the substitution that gives it, and the atom's new meaning."""
        if not isinstance(value, RationalFunction) or ends_of(meaning)[place].is_infinite:
            return None
        # A spelling such as (i − 1)! must go, however short, if i can be 0.
        is_sound = _is_in_domain(meaning, self.facts)
        if is_sound and value.terms > _MOST_TIDIED:
            return None
        for shift in (1, -1) if is_sound else (1, -1, 2, -2):
            ends, new = ends_of(meaning), RationalFunction.of(atom) + ZERO
            ends[place] += shift
            try:
                for k in range(abs(shift)):
                    end = ends[place] - k - 1 if shift > 0 else ends[place] + k
                    scale, offset = map(scalar, step_of(meaning, place, end))
                    new = (new - offset) / scale if shift > 0 else new * scale + offset
            except ZeroDivisionError:
                continue
            added = symbols_of(new) - symbols_of(value)
            if added if is_sound else added & self.atoms.keys():
                continue
            shifted, other = value.substitute({atom.name: new}), with_ends(meaning, ends)
            is_better = other.func == meaning.func and not (
                is_sound and size_of(shifted) >= size_of(value)
            )
            if is_better and _is_in_domain(other, self.facts):
                return shifted, {atom.name: new}, other
        return None

    def _spelled(self, atom: sympy.Expr) -> sympy.Expr:
        if isinstance(atom, sympy.gamma) and is_rational(x := atom.args[0]):
            return sympy.factorial(x - 1) if self.facts.is_whole(x) else atom
        return atom


def normal(formula: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return a formula in lowest terms."""
    if formula.is_Atom:
        return formula
    field = Field(facts)
    return field.formula(field.scalar(formula))


def oriented(formula: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return a product with its factors turned positive, so that −i·(i − N) is i·(N − i)."""
    constant, rest = formula.as_coeff_Mul()
    parts = [x.as_base_exp() for x in sympy.Mul.make_args(rest)]
    turnable = [k for k, (base, times) in enumerate(parts) if base.is_Add and times.is_Integer]
    signs = {
        k: facts.signs(parts[k][0]) if is_rational(parts[k][0]) else ANY_SIGN for k in turnable
    }
    turned = [k for k in turnable if 1 not in signs[k]]
    if constant * (-1) ** sum(parts[k][1] for k in turned) < 0:
        odd = sorted((k for k in turnable if parts[k][1] % 2), key=lambda k: len(signs[k]))
        turned = sorted({*turned} ^ {*odd[-1:]})
    for k in turned:
        base, times = parts[k]
        constant, parts[k] = constant * (-1) ** times, (-base, times)
    return sympy.Mul(constant, *(base**times for base, times in parts)) if turned else formula


def at(formula: sympy.Expr, level: sympy.Expr) -> sympy.Expr:
    """Return a formula's value at a level, unless a power or a factorial there is too long."""
    for part in formula.atoms(sympy.Pow, sympy.Function):
        size = (part.exp if part.is_Pow else part.args[0]).xreplace({LEVEL: level})
        if (size := abs(size.as_coeff_Add()[0])) > _MOST_ARGUMENTS.get(type(part), 50_000):
            raise LimitError(
                f"The answer has a power or a factorial of {int(size):,}, which is too long to "
                "hold. Ask for a formula, with a symbol in place of that number."
            )
    return formula.xreplace({LEVEL: level})


def sign(formula: sympy.Expr, facts: Facts) -> int:
    """Return the sign of any formula, as `Facts.sign` does for a rational function."""
    if is_rational(formula := normal(formula, facts)):
        return facts.sign(formula)
    if len(signs := signs_of(formula, facts)) == 1:
        return min(signs)
    if formula.is_Mul:
        return math.prod(sign(x, facts) for x in formula.args)
    one, rest = formula.as_coeff_Add()
    if one in (1, -1) and (part := -one * rest).is_Pow and signs_of(part.base, facts) == POSITIVE:
        return -int(one) * sign(part.base - 1, facts) * sign(part.exp, facts)
    raise UndecidedError(
        f"The sign of {shown(formula)} is in doubt. Give the symbols values, or settle it with "
        "assume."
    )


def shown(formula: sympy.Basic) -> str:
    """Return a formula for a message."""
    return shortened(with_indices(formula.xreplace({LEVEL: sympy.Symbol("'index0")})))


def with_indices(formula: sympy.Basic, taken: Iterable[str] = ()) -> sympy.Basic:
    """Give the indices of sums and products ordinary letters, which nothing else has."""
    symbols = formula.atoms(sympy.Symbol)
    own = sorted((x for x in symbols if x.name.startswith("'index")), key=str)
    used = {*taken, *(x.name for x in symbols)}
    letters = (x for x in (*"jkmlruvw", *(f"j{k}" for k in range(99))) if x not in used)
    return formula.xreplace(
        {x: sympy.Symbol(letter) for x, letter in zip(own, letters, strict=False)}
    )


def vanishes(formula: sympy.Expr, facts: Facts) -> bool:
    """Say whether a formula is proved to be 0 whatever its symbols are."""
    return not Field(facts).scalar(formula)


def is_rational(formula: sympy.Expr) -> bool:
    """Say whether a formula is a rational function of its symbols."""
    if formula.is_Add or formula.is_Mul:
        return all(map(is_rational, formula.args))
    if formula.is_Pow and formula.exp.is_Integer:
        return is_rational(formula.base)
    return bool(formula.is_Rational or formula.is_Symbol or is_held(formula))


def signs_of(formula: sympy.Expr, facts: Facts) -> Signs:
    """Return the signs that any formula isn't proved not to have."""
    if is_rational(formula):
        return facts.signs(formula)
    if formula.is_number and (ball := accurate_ball(formula, 16)) is not None:
        return frozenset({int(ball > 0) - int(ball < 0)})
    value = (field := Field(facts)).scalar(formula)
    wider = facts.copy()
    for atom, meaning in [*field.atoms.items()]:
        symbol = RationalFunction.of(atom)
        if isinstance(meaning, sympy.gamma) and _is_in_domain(meaning, facts):
            is_factorial = facts.is_whole(meaning.args[0])
            wider.known.append(
                Fact(symbol - 1, NONNEGATIVE) if is_factorial else Fact(symbol, POSITIVE)
            )
        if isinstance(meaning, Power) and signs_of(meaning.base, facts) == POSITIVE:
            wider.known += [Fact(symbol, POSITIVE), *_bounds_on_power(symbol, meaning, facts)]
    return wider.signs(value)


def _bounds_on_power(atom: RationalFunction, meaning: Power, facts: Facts) -> Iterator[Fact]:
    """Yield on which side of 1 a power lies, and of its base."""
    base, exponent = meaning
    side = signs_of(base - 1, facts)
    if side in (POSITIVE, NEGATIVE) and is_rational(exponent):
        for k in 0, 1, 2, 3:
            signs = frozenset(min(side) * x for x in facts.signs(exponent - k))
            if signs != ANY_SIGN and is_rational(base**k):
                yield Fact(math.prod(fraction(atom - from_sympy(base**k)), start=ONE), signs)


def divisors(formula: sympy.Expr) -> list[sympy.Expr]:
    """Return what a formula divides by, outside its sums and products."""
    if isinstance(formula, sympy.Sum | sympy.Product):
        return []
    own = [formula.base] if formula.is_Pow and formula.exp.could_extract_minus_sign() else []
    return [*own, *(x for part in formula.args for x in divisors(part))]


def is_defined(
    formula: sympy.Expr, values: Mapping[sympy.Symbol, sympy.Expr], facts: Facts
) -> bool:
    """Say whether no part of a formula is seen to lose its meaning at some values."""
    for divisor in divisors(formula):
        there = Field(facts).scalar(divisor.xreplace(values))
        if not there or (is_rational(divisor) and 0 in facts.signs(there)):
            return False
        if not is_rational(divisor) and _vanishes_early(divisor.xreplace(values), facts):
            return False
    kinds = sympy.gamma, sympy.factorial, sympy.binomial, sympy.harmonic, sympy.Sum, sympy.Product
    return all(_is_in_domain(x, facts, values) for x in formula.atoms(*kinds))


def _vanishes_early(divisor: sympy.Expr, facts: Facts) -> bool:
    """Say whether a sum of powers and factorials is 0 at small whole numbers, as 2ᴺ − 2·N is."""
    counts = sorted(divisor.free_symbols & facts.integers, key=str)
    small = [[k for k in range(-2, 4) if 0 in facts.signs(x - k)] for x in counts]
    points = islice(product(*small), 40) if divisor.is_Add else ()
    return any(
        vanishes(divisor.xreplace(dict(zip(counts, map(sympy.S, x), strict=True))), facts)
        for x in points
    )


def _is_in_domain(
    function: sympy.Expr, facts: Facts, values: Mapping[sympy.Symbol, sympy.Expr] | None = None
) -> bool:
    """Say whether a function's arguments are proved to be where it is finite."""
    if isinstance(function, sympy.Sum | sympy.Product):
        _, first, last = function.limits[0]
        positive = [] if (last - first).has(sympy.oo) else [last - first + 2]
    elif isinstance(function, sympy.binomial):
        positive = [function.args[0] + 1]
    else:
        is_from_zero = int(isinstance(function, sympy.factorial | sympy.harmonic))
        positive = [
            ends_of(function)[0] + is_from_zero if ends_of(function) else function.args[0] + 1
        ]
    bound = {x.limits[0][0] for x in function.atoms(sympy.Sum, sympy.Product)}
    inner = any(x.name.startswith("'index") and x not in bound for x in function.free_symbols)
    return inner or all(signs_of(x.xreplace(values or {}), facts) == POSITIVE for x in positive)
