"""The least roots of a characteristic polynomial, and formulas in their powers.

An irreducible factor whose roots are all inside the unit circle, or all outside, needs no
irrational number. One with a single root on either side needs that root, which is then real, and
the work is done exactly in its field. Anything more is unwieldy, and is done in balls.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

import sympy

from exactboard.markov.infinite.facts import Facts, UndecidedError
from exactboard.numbers.algebraic import (
    Algebraic,
    Number,
    Root,
    coefficients,
    divided,
    factor_inside,
    factors,
    is_cyclotomic,
    multiplied,
    roots_inside,
    solved,
    symbols_of,
)
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import ONE, ZERO, Scalar, expression, from_sympy, total
from exactboard.transient.closed_form import closed_form

_Z = sympy.Symbol("'z")
# A root of higher degree makes answers that nobody would read.
_MOST_DEGREE = 6
_MOST_EARLY = 12


class UnwieldyError(UndecidedError):
    """The roots can't be held exactly."""

    def __init__(self) -> None:
        super().__init__(
            "The characteristic roots have no closed form that is worth reading. Give each symbol "
            "a value, and ask about one state."
        )


class Roots:
    """Finds roots, which are all in one field, or else are all `in_balls`.

    A question about the classes alone doesn't need them, and then `are_needed` is false.
    """

    def __init__(self, facts: Facts, *, in_balls: bool = False, are_needed: bool = True) -> None:
        self.facts, self.in_balls, self.are_needed = facts, in_balls, are_needed
        self._field: Root | None = None
        self._singled: list[Algebraic] = []

    def least(self, polynomial: Sequence[Scalar], count: int, drift: int) -> list[Number]:
        """Return the monic factor with so many least roots, given the sign of the drift."""
        found: list[list[Number]] = []
        symbolic = []
        for factor, times in _monic_factors(polynomial):
            if is_cyclotomic(factor):
                # With no drift, each root on the circle is double, and half of it belongs here.
                found += [factor] * (times * (1 - drift) // 2)
            elif any(map(symbols_of, factor)):
                symbolic += [factor] * times
            else:
                found += [self._inside(factor)] * times
        small = multiplied(*found)
        small = multiplied(small, self._least_of(symbolic, count + 1 - len(small)))
        if len(small) != count + 1:
            raise UndecidedError("The characteristic roots on the unit circle can't be told apart.")
        return small

    def _inside(self, factor: list[Scalar]) -> list[Number]:
        inside = roots_inside(factor)
        if all(inside) or not any(inside):
            return factor if all(inside) else [ONE]
        if self.in_balls:
            return factor_inside(factor)
        is_alone = inside.count(True) == 1
        if len(inside) > _MOST_DEGREE or inside.count(is_alone) > 1:
            raise UnwieldyError
        place = inside.index(is_alone)
        if len(factor) == 3:
            root = self._quadratic(factor, 2 * place - 1)
        else:
            written = sympy.Poly([*map(expression, factor)][::-1], sympy.Symbol("x"))
            root = self._in_field(Root(tuple(factor), sympy.CRootOf(written, place)), [ZERO, ONE])
        return [-root, ONE] if is_alone else divided(factor, [-root, ONE])[0]

    def _least_of(self, symbolic: list[list[Scalar]], count: int) -> list[Number]:
        """Return the factor with so many least roots of some factors that have symbols."""
        whole = multiplied(*symbolic)
        if count in (0, len(whole) - 1):
            return whole if count else [ONE]
        if len(whole) == 3 and len(symbolic) == 1:
            # Their sizes differ, so they are real, and the greater has the sign of their sum.
            return [-self._quadratic(whole, self.facts.sign(whole[1])), ONE]
        if all(len(x) == 2 for x in symbolic):
            return multiplied(*(x for x in symbolic if self.facts.sign(1 - x[0] ** 2) > 0))
        raise UnwieldyError

    def _quadratic(self, factor: Sequence[Scalar], side: int) -> Algebraic:
        """Return the greater root of a quadratic if side is 1, and the lesser if it is −1."""
        middle, square = -factor[1] / 2, factor[1] ** 2 / 4 - factor[0]
        constant, parts = factors(square)
        scale = from_sympy(sympy.sqrt(expression(abs(constant))).as_coeff_Mul()[0])
        for part, times in parts:
            if half := times // 2:
                scale *= (self.facts.sign(part) * part) ** half
        square /= scale**2
        field = Root((-square, ZERO, ONE), sympy.sqrt(expression(square)))
        return self._in_field(field, [middle, side * scale])

    def _in_field(self, field: Root, parts: list[Scalar]) -> Algebraic:
        if self._field not in (None, field):
            raise UnwieldyError
        self._field = field
        self._singled.append(Algebraic(field, parts))
        return self._singled[-1]

    def reciprocals(self, whole: Sequence[Scalar], small: list[Number], count: int) -> list[Number]:
        """Return the monic polynomial of the other roots' reciprocals, of which some may be 0."""
        large = divided(whole, small)[0]
        return [x / large[0] for x in [*large, *[ZERO] * count][count::-1]]

    def formula(self, polynomial: list[Number], terms: list[Number], k: sympy.Expr) -> sympy.Expr:
        """Return the kth term of a sequence that obeys a recurrence with no root 0.

        The terms are more than its order, and all of them are checked.
        """
        order = len(polynomial) - 1
        product = multiplied(terms, polynomial[::-1])
        if any(product[order : len(terms)]):
            raise UndecidedError("A formula doesn't fit its recurrence. Ask about one state.")
        if not any(terms):
            return sympy.S.Zero
        # Run the recurrence backwards, so that the exponent is i, and not i − 2.
        for _ in range(early if 0 < (early := -k.as_coeff_Add()[0]) <= _MOST_EARLY else 0):
            later = sum(x * y for x, y in zip(polynomial[1:], terms, strict=False))
            terms, k = [-later / polynomial[0], *terms], k + 1
        product = multiplied(terms, polynomial[::-1])
        if not any(isinstance(x, Algebraic) for x in (*polynomial, *terms)):
            z = RationalFunction.of(_Z)
            above, below = (_in_z(x, z) for x in (product[:order], polynomial[::-1]))
            return closed_form(above / below, _Z, k)
        basis, others = self._powers(polynomial)
        if len(others) == 3 and not any(degree for _, degree in basis):
            return _by_residues(polynomial, product[:order], [x for x, _ in basis], others, k)
        if len(others) > 1:
            raise UnwieldyError
        rows = [[*(j**d * _power(x, j) for x, d in basis), y] for j, y in enumerate(terms)]
        weights = (written(x) for (x,) in solved([[ZERO + x for x in r] for r in rows], order))
        return sympy.Add(
            *(c * k**d * written(x) ** k for c, (x, d) in zip(weights, basis, strict=True))
        )

    def _powers(self, polynomial: list[Number]) -> tuple[list[tuple[Number, int]], list[Number]]:
        """Return the roots in the field, each with 0, 1, … below its multiplicity; and the rest."""
        found: list[tuple[Number, int]] = []
        for root in [ONE, -ONE, *self._singled, *(1 / x for x in self._singled), None]:
            if root is None and len(polynomial) > 1:
                # What is left may be a power of one linear factor.
                root = -polynomial[-2] / (len(polynomial) - 1)
            times = 0
            while root is not None and len(polynomial) > 1:
                smaller, rest = divided(polynomial, [-root, ONE])
                if any(rest):
                    break
                found.append((root, times))
                polynomial, times = smaller, times + 1
        return found, polynomial


def _by_residues(
    polynomial: list[Number],
    above: list[Number],
    roots: list[Number],
    quadratic: list[Number],
    k: sympy.Expr,
) -> sympy.Expr:
    """Return the kth term by partial fractions, where the roots are simple and two need a surd."""
    middle, square = -quadratic[1] / 2, quadratic[1] * quadratic[1] / 4 - quadratic[0]
    surd, slope = sympy.sqrt(written(square)), [j * x for j, x in enumerate(polynomial)][1:]

    def value(coefficients: Sequence[Number], root: sympy.Expr) -> sympy.Expr:
        return sympy.Add(*(written(x) * root**j for j, x in enumerate(coefficients)))

    every = [*map(written, roots), written(middle) + surd, written(middle) - surd]
    return sympy.Add(*(value(above[::-1], x) / value(slope, x) * x**k for x in every))


def without_zeros(polynomial: list[Number]) -> tuple[int, list[Number]]:
    """Return the multiplicity of the root 0, and the polynomial of the other roots."""
    zeros = len([*takewhile(lambda x: not x, polynomial)])
    return zeros, polynomial[zeros:]


def written(number: Number) -> sympy.Expr:
    """Return a scalar or an algebraic number as sympy's expression."""
    return number.formula if isinstance(number, Algebraic) else expression(number)


def _power(number: Number, exponent: int) -> Number:
    return multiplied(*[[number]] * exponent)[0]


def _in_z(polynomial: Sequence[Scalar], z: RationalFunction) -> Scalar:
    return total(x * z**k for k, x in enumerate(polynomial))


def _monic_factors(polynomial: Sequence[Scalar]) -> list[tuple[list[Scalar], int]]:
    parts = factors(_in_z(polynomial, RationalFunction.of(_Z)))[1]
    found = ((coefficients(x, _Z), times) for x, times in parts if _Z in symbols_of(x))
    return [([x / each[-1] for x in each], times) for each, times in found]
