"""Products and sums over a range of levels, in closed form where they have one.

A term whose ratio t(k + 1)/t(k) is rational in k is summed by Gosper's algorithm, as far as that
goes (Petkovšek, Wilf and Zeilberger, "A = B", chapter 5). What is left may be an exponential,
binomial, logarithmic or Gauss series, or harmonic numbers. Anything else stays a `Sum`. Each closed
product and each antidifference is put back into its recurrence before it is used.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, permutations
from typing import NamedTuple

import sympy

from exactboard.errors import LimitError
from exactboard.markov.infinite.atoms import Power, bound
from exactboard.markov.infinite.facts import LEVEL, NEGATIVE, POSITIVE, Facts, UndecidedError
from exactboard.markov.infinite.forms import (
    Field,
    at,
    normal,
    oriented,
    shown,
    sign,
    signs_of,
    vanishes,
)
from exactboard.markov.infinite.growth import expansion, verdict
from exactboard.numbers.algebraic import coefficients, factors, fraction, grouped, symbols_of
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ONE, ZERO, Ratio, Scalar, as_ratio, expression, total
from exactboard.numbers.series import term_ratio

_K = RationalFunction.of(LEVEL)
# So few terms are simply added up.
_FEW_TERMS = 12
# The most terms that are split off a series, or multiplied into a polynomial, to close a sum.
_MOST_SHIFT = 300
_MOST_UNCLOSED = 25_000


def product(ratio: sympy.Expr, first: sympy.Expr, last: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return P with P(k + 1)/P(k) = ratio(k), for a ratio that is positive from first to last.

    >>> one = sympy.S.One
    >>> shown(product(2 / LEVEL, one, sympy.oo, Facts()))
    '2**j/factorial(j - 1)'
    """
    inside = facts.within(first, last)
    constant, varying = normal(ratio, inside).as_independent(LEVEL, as_Add=False)
    closed, unclosed = sympy.S.One, sympy.S.One
    for base, exponent in _powers_in(varying, inside):
        factor = base**exponent
        slope, side = base.diff(LEVEL), signs_of(base, inside)
        if slope == 0 and LEVEL not in (rate := exponent.diff(LEVEL)).free_symbols:
            closed *= base ** (rate * LEVEL * (LEVEL - 1) / 2 + (exponent - rate * LEVEL) * LEVEL)
        elif LEVEL in slope.free_symbols or not exponent.is_Integer or 0 in side or len(side) > 1:
            unclosed *= factor
        elif (rises := signs_of(slope * base, inside)) == POSITIVE:
            constant *= slope**exponent
            closed *= sympy.gamma(LEVEL + _offset(base, inside)) ** exponent
        elif rises == NEGATIVE:
            constant *= (-slope) ** exponent
            closed /= sympy.gamma(1 - LEVEL - _offset(base, inside)) ** exponent
        else:
            unclosed *= factor
    telescoped, unclosed = _telescoped(unclosed, inside)
    if signs_of(constant, inside) == NEGATIVE:
        constant, unclosed = -constant, -unclosed
    closed *= telescoped * constant**LEVEL
    _require_zero(at(closed, LEVEL + 1) * unclosed - closed * ratio, inside, ratio)
    if unclosed != 1 and first.is_infinite:
        closed /= bound(sympy.Product, unclosed, LEVEL, LEVEL, last)
    elif unclosed != 1:
        closed *= bound(sympy.Product, unclosed, LEVEL, first, LEVEL - 1)
    return normal(closed, facts.within(first, last + 1))


def _offset(linear: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return c in a multiple of k + c."""
    return sympy.expand(normal(at(linear, sympy.S.Zero) / linear.diff(LEVEL), facts))


def _powers_in(formula: sympy.Expr, facts: Facts) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """Yield a product's bases with their exponents, and (a/b)ᶜ as two if a and b are positive."""
    for base, exponent in (x.as_base_exp() for x in sympy.Mul.make_args(formula)):
        parts = sympy.Mul.make_args(base)
        if base.is_Mul and all(signs_of(x, facts) == POSITIVE for x in parts):
            yield from ((x, k * exponent) for x, k in _powers_in(base, facts))
        else:
            yield base, exponent


def _telescoped(ratio: sympy.Expr, facts: Facts) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the product of a ratio's factors f(k + 1)/f(k), and the other factors."""
    closed = sympy.S.One
    for above, below in permutations(sympy.Mul.make_args(ratio), 2):
        present = sympy.Mul.make_args(ratio)
        if above in present and below in present and LEVEL in above.free_symbols:
            scale = normal(above * at(below, LEVEL + 1), facts)
            if LEVEL not in scale.free_symbols:
                closed, ratio = closed * scale**LEVEL / below, ratio / above / below
    return closed, ratio


def _require_zero(difference: sympy.Expr, facts: Facts, term: sympy.Expr) -> None:
    if not vanishes(difference, facts):
        raise UndecidedError(
            f"A closed form for the terms {shown(term)} can't be proved. Give the variable a "
            "finite range."
        )


def summed(term: sympy.Expr, first: sympy.Expr, last: sympy.Expr, facts: Facts) -> sympy.Expr:
    """Return a term's sum from first to last, of which one may be infinite. If it diverges, `oo`.

    The range may be empty, with first = last + 1.

    >>> summed(LEVEL * 3**LEVEL / sympy.factorial(LEVEL), sympy.S.Zero, sympy.oo, Facts())
    3*exp(3)
    """
    if first.is_infinite:
        return summed(at(term, -LEVEL), -last, sympy.oo, facts)
    if (count := last - first + 1).is_Integer and count <= _FEW_TERMS:
        return normal(sympy.Add(*(at(term, first + k) for k in range(count))), facts)
    for end in (
        x for x in (first, last) if x.is_Integer and term.has(sympy.factorial, sympy.gamma)
    ):
        at(sympy.Tuple(*term.atoms(sympy.factorial, sympy.gamma)), end)  # It refuses a huge one.
    field = Field(facts.within(first, last))
    parts = [_Sum(field, facts, *x, first, last) for x in _similar_terms(term, field)]
    if last.is_infinite:
        diverging = [x.term for x in parts if not verdict(x.term, facts).converges]
        for one, other in combinations(diverging, 2):
            if verdict(one / other, facts)[2:] == (1, 0):
                raise UndecidedError(f"Whether the sum of {shown(term)} converges is in doubt.")
        if diverging:
            return sympy.oo
    return normal(sympy.Add(*(x.value() for x in parts)), facts)


def _similar_terms(term: sympy.Expr, field: Field) -> Iterator[tuple[Scalar, sympy.Expr]]:
    """Yield a term's parts, each a rational function of the level times a product of atoms."""
    value = field.scalar(term)
    running = _running_atoms(field)
    kernels = [
        x.base**x.exponent if isinstance(x, Power) else x
        for x in map(field.atoms.__getitem__, running)
    ]
    common = sympy.S.One
    for factor, times in factors(fraction(value)[1])[1]:
        if not symbols_of(factor).isdisjoint(running):
            value *= factor**times
            meanings = dict(zip(running, kernels, strict=True))
            is_atom = (atom := expression(factor)) in meanings
            common /= (meanings[atom] if is_atom else field.formula(factor)) ** times
    for powers, rational in grouped(value, running).items():
        yield rational, sympy.Mul(common, *(x**k for x, k in zip(kernels, powers, strict=True)))


def _running_atoms(field: Field) -> list[sympy.Symbol]:
    atoms = ((x, y if isinstance(y, Power) else [y]) for x, y in field.atoms.items())
    return [atom for atom, parts in atoms if any(LEVEL in x.free_symbols for x in parts)]


class _Gosper(NamedTuple):
    """t = c·h, where h(k + 1)/h(k) = z·Πa/Πb for monic a and b, and no b(k + n) is an a(k)."""

    c: Scalar
    z: Scalar
    a: list[Scalar]
    b: list[Scalar]


class _Sum:
    """The sum of rational(k)·kernel(k) over a range, where it converges."""

    def __init__(
        self,
        field: Field,
        facts: Facts,
        rational: Scalar,
        kernel: sympy.Expr,
        first: sympy.Expr,
        last: sympy.Expr,
    ) -> None:
        self.field, self.facts, self.rational, self.kernel = field, facts, rational, kernel
        self.first, self.last, self.term = first, last, self.times_kernel(rational)

    def times_kernel(self, rational: Scalar) -> sympy.Expr:
        return self.field.formula(rational * self.field.scalar(self.kernel))

    def value(self) -> sympy.Expr:
        ratio = self.field.scalar(term_ratio(self.kernel, LEVEL))
        if symbols_of(ratio).isdisjoint(_running_atoms(self.field)):
            # A closed form may have a pole at an end of the range, or no known limit.
            with suppress(ZeroDivisionError):
                return normal(self._hypergeometric(ratio), self.facts)
        return self._zeta() or self._unevaluated(self.term)

    def _zeta(self) -> sympy.Expr | None:
        """Sum a multiple of (k + n)⁻ˢ to infinity, for a whole n."""
        constant, varying = self.term.as_independent(LEVEL, as_Add=False)
        base, exponent = varying.as_base_exp()
        if base.is_Pow:
            base, exponent = base.base, base.exp * exponent
        low = base - LEVEL + self.first
        if LEVEL in exponent.free_symbols or not (
            self.last.is_infinite and low.is_Integer and 0 < low <= _FEW_TERMS
        ):
            return None
        return constant * (sympy.zeta(-exponent) - sum(k**exponent for k in range(1, low)))

    def _unevaluated(self, term: sympy.Expr) -> sympy.Expr:
        constant, varying = term.as_independent(LEVEL, as_Add=False)
        if (count := self.last - self.first).is_Integer and count > _MOST_UNCLOSED:
            raise LimitError(
                f"A sum of over {_MOST_UNCLOSED:,} terms has no closed form, and is too long to "
                "add up. Ask for a formula, with a symbol in place of that number."
            )
        return constant * bound(sympy.Sum, varying, LEVEL, self.first, self.last)

    def _hypergeometric(self, ratio: Scalar) -> sympy.Expr:
        form = _gosper_form(self.rational, ratio)
        above, below = math.prod(form.a, start=form.z), _shifted(math.prod(form.b, start=ONE), -1)
        x, rest = self._reduced(form.c, above, below)
        h, weight = self.rational / form.c, self.field.formula(rest)
        antidifference = self.times_kernel(x * below * h)
        following = normal(at(antidifference, LEVEL + 1), self.field.facts)
        left = self.times_kernel(h)
        _require_zero(
            following - antidifference + weight * left - self.term, self.field.facts, self.term
        )
        top = self._limit(following) if self.last.is_infinite else at(following, self.last)
        closed = top - at(antidifference, self.first)
        if not rest:
            return closed
        if (
            LEVEL not in symbols_of(ratio)
            and (found := self._by_poles(rest * h, ratio)) is not None
        ):
            return closed + found
        if LEVEL in symbols_of(rest):
            return self._unevaluated(self.term)
        found = self._classical(left, form)
        if found is None and LEVEL in symbols_of(fraction(h)[1]):
            return self._unevaluated(self.term)
        return closed + weight * (self._unevaluated(left) if found is None else found)

    def _reduced(self, c: Scalar, above: Scalar, below: Scalar) -> tuple[Scalar, Scalar]:
        """Return x, and the r of least degree, with c = above·x(k + 1) − below·x + r."""
        tops, bottoms = coefficients(above, LEVEL), coefficients(below, LEVEL)
        most = len(coefficients(c, LEVEL))
        if len(tops) == len(bottoms) > 1 and tops[-1] == bottoms[-1]:
            # At this degree the two leading terms of the right side cancel.
            most = max(most, _small_whole((bottoms[-2] - tops[-2]) / tops[-1]) or 0)
        images: dict[int, tuple[Scalar, Scalar]] = {}

        def reduce(x: Scalar, image: Scalar) -> tuple[Scalar, Scalar]:
            for degree in sorted(images, reverse=True):
                own, (other_x, other) = coefficients(image, LEVEL), images[degree]
                if degree < len(own) and own[degree]:
                    scale = own[degree] / self._nonzero(coefficients(other, LEVEL)[-1])
                    x, image = x - scale * other_x, image - scale * other
            return x, image

        for j in range(most + 1):
            x, image = _K**j, above * (_K + 1) ** j - below * _K**j
            if len(coefficients(image, LEVEL)) - 1 in images:
                x, image = reduce(x, image)
            if image:
                images[len(coefficients(image, LEVEL)) - 1] = x, image
        x, rest = reduce(ZERO, c)
        return -x, rest

    def _nonzero(self, divisor: Scalar) -> Scalar:
        """Return a divisor, once the case in which it is 0 has been split off."""
        if symbols_of(divisor).isdisjoint(self.field.atoms):
            is_zero = self.facts.is_zero(divisor)
        else:
            is_zero = not sign(self.field.formula(divisor), self.facts)
        if is_zero:
            raise ZeroDivisionError
        return divisor

    def _limit(self, antidifference: sympy.Expr) -> sympy.Expr:
        if antidifference == 0 or verdict(antidifference, self.facts)[2:] != (1, 0):
            return sympy.S.Zero
        if antidifference.has(sympy.Product):
            raise ZeroDivisionError("Its limit is an infinite product.")
        # Γ(k + a)/Γ(k) ~ kᵃ, and the Γ(k) cancel.
        powers = {
            x: LEVEL ** at(x.args[0] + int(isinstance(x, sympy.factorial)), sympy.S.Zero)
            for x in antidifference.atoms(sympy.gamma, sympy.factorial)
            if x.args[0].diff(LEVEL) == 1
        }
        return expansion(antidifference.xreplace(powers), self.facts).lead

    def _by_poles(self, rational: Scalar, z: Scalar) -> sympy.Expr | None:
        """Sum a proper fraction times zᵏ by partial fractions, if its poles are rational."""
        poles = [(x, -k) for x, k in factors(rational)[1] if k < 0 and LEVEL in symbols_of(x)]
        if any(len(coefficients(x, LEVEL)) > 2 for x, _ in poles):
            return None
        found, formula = sympy.S.Zero, self.field.formula
        shifts = [
            constant / slope for constant, slope in (coefficients(x, LEVEL) for x, _ in poles)
        ]
        is_whole = all(map(self.facts.is_whole, shifts))
        for shift, (_, order) in zip(shifts, poles, strict=True):
            for m in range(order, 0, -1):
                weight = _shifted(rational * (_K + shift) ** m, -shift - _K)
                rational -= weight / (_K + shift) ** m
                part = self._of_pole(formula(shift), m, formula(z), is_whole=is_whole)
                if part is None:
                    return None
                found += formula(weight) * part
        return None if rational else found * at(self.kernel, self.first)

    def _of_pole(
        self, shift: sympy.Expr, m: int, z: sympy.Expr, *, is_whole: bool
    ) -> sympy.Expr | None:
        """Return the sum of z^(k − first)/(k + shift)ᵐ, less any infinity that others cancel."""
        low, high = sympy.expand(self.first + shift), sympy.expand(self.last + shift)
        if z != 1:
            if m > 1 or not self.last.is_infinite or not (low.is_Integer and 0 < low < _MOST_SHIFT):
                return None
            early = sympy.Add(*(z**k / k for k in range(1, low)))
            return (-sympy.log(oriented(normal(1 - z, self.facts), self.facts)) - early) / z**low
        side = signs_of(LEVEL + shift, self.field.facts)
        if side not in (POSITIVE, NEGATIVE):
            return None
        low, high = (low, high) if side == POSITIVE else (-high, -low)
        if is_whole:
            up_to = sympy.harmonic(LEVEL, m) if m > 1 else sympy.harmonic(LEVEL)
            whole = sympy.zeta(m) if m > 1 else 0
        else:
            up_to, whole = sympy.polygamma(m - 1, LEVEL + 1) * (-1) ** (m - 1) / sympy.gamma(m), 0
        top = whole if self.last.is_infinite else at(up_to, high)
        return min(side) ** m * (top - at(up_to, low - 1))

    def _classical(self, h: sympy.Expr, form: _Gosper) -> sympy.Expr | None:
        """Sum h if it is a classical series, but for a few terms at either end."""
        if any(len(coefficients(x, LEVEL)) != 2 for x in (*form.a, *form.b)):
            return None
        ratio = math.prod(form.a, start=form.z) / math.prod(form.b, start=ONE)
        first, formula = self.field.scalar(self.first), self.field.formula
        # The series begins where a factor below the line is the n + 1 of its n!.
        starts = {_small_whole(_shifted(x, first - _K) - 1): x for x in form.b}
        if (missing := min((x for x in starts if x is not None), default=None)) is None:
            return None
        origin, lowers = first - missing, list(form.b)
        lowers.remove(starts[missing])
        uppers, lowers = ([_shifted(x, origin - _K) for x in side] for side in (form.a, lowers))
        late = sympy.S.Zero
        if not self.last.is_infinite:
            last = self.field.scalar(self.last)
            ends = [(k, x) for x in uppers if (k := _small_whole(origin - x - last)) is not None]
            if not ends:
                return None
            count, upper = min(ends, key=lambda x: x[0])
            late = at(h, self.last) * formula(total(_terms(ratio, last, count)[1:]))
            uppers.sort(key=lambda x: x != upper)
        tops, bottoms = [*map(formula, uppers)], [*map(formula, lowers)]
        whole = _series(tops, bottoms, formula(form.z), not self.last.is_infinite, self.facts)
        if whole is None:
            return None
        *early, own = _terms(ratio, origin, missing)
        return (
            at(h, self.first) * (whole - formula(total(early))) / formula(self._nonzero(own)) - late
        )


def _series(
    uppers: list[sympy.Expr],
    lowers: list[sympy.Expr],
    z: sympy.Expr,
    ends: bool,
    facts: Facts,
) -> sympy.Expr | None:
    """Return a hypergeometric series in closed form. If it `ends`, its first upper is −M."""
    match uppers, lowers:
        case [], []:
            return sympy.exp(z)
        case [a], [] if z != 1:
            return oriented(normal(1 - z, facts), facts) ** -a
        case [a, b], [c] if z == 1 and ends:
            above, below = _rising(c - b, -a, facts), _rising(c, -a, facts)
            return None if above is None or below is None else above / below
        case [a, b], [c] if z == 1:
            parts = [sympy.expand(x) for x in (c, c - a - b, c - a, c - b)]
            if all(signs_of(x, facts) == POSITIVE for x in parts):
                gammas = [*map(sympy.gamma, parts)]
                return gammas[0] * gammas[1] / gammas[2] / gammas[3]
    return None


def _rising(x: sympy.Expr, count: sympy.Expr, facts: Facts) -> sympy.Expr | None:
    """Return x(x + 1)…(x + count − 1), if all those factors have one sign."""
    for low, side in (x, 1), (1 - x - count, -1):
        if signs_of(low, facts) == POSITIVE:
            return (
                side**count
                * sympy.gamma(sympy.expand(low + count))
                / sympy.gamma(sympy.expand(low))
            )
    return None


def _terms(ratio: Scalar, start: Scalar, count: int) -> list[Scalar]:
    """Return the term at a level and so many after it, as multiples of the first."""
    terms = [ONE]
    for k in range(count):
        terms.append(terms[-1] * _shifted(ratio, start + k - _K))
    return terms


def _gosper_form(rational: Scalar, ratio: Scalar) -> _Gosper:
    c, divisor = fraction(rational)
    z, a, b = ratio * divisor / _shifted(divisor, 1), list[Scalar](), list[Scalar]()
    for factor, times in factors(z)[1]:
        if LEVEL in symbols_of(factor):
            monic = factor / coefficients(factor, LEVEL)[-1]
            z /= monic**times
            (a if times > 0 else b).extend([monic] * abs(times))
    for above in list(a):
        for below in b:
            tops, bottoms = coefficients(above, LEVEL), coefficients(below, LEVEL)
            gap = _small_whole((tops[-2] - bottoms[-2]) / (len(tops) - 1))
            if gap and above == _shifted(below, gap):
                c *= math.prod((_shifted(below, k) for k in range(gap)), start=ONE)
                a.remove(above)
                b.remove(below)
                break
    return _Gosper(c, z, a, b)


def _shifted(value: Scalar, by: Scalar | int) -> Scalar:
    return value.substitute({LEVEL.name: _K + by}) if isinstance(value, RationalFunction) else value


def _small_whole(value: Scalar) -> int | None:
    is_small = isinstance(value, Ratio) and value.q == 1 and 0 <= value <= _MOST_SHIFT
    return int(as_ratio(value).p) if is_small else None
