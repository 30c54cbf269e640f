"""Polynomials whose coefficients are scalars, and exact arithmetic with one of their roots.

A polynomial is the list of its coefficients, from the constant up.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple, TypeAlias

import sympy
from flint import acb_poly, arb, arb_mat, fmpq, fmpq_poly

from exactboard.errors import LimitError
from exactboard.numbers.balls import SPARE_BITS, ball_of, ends_of, working_precision
from exactboard.numbers.rational_functions import RationalFunction, factored, quotient
from exactboard.numbers.real import Bounds, Real
from exactboard.numbers.scalars import ONE, ZERO, Ratio, Scalar, as_ratio, expression

Ball: TypeAlias = arb
# A scalar, an `Algebraic` or a `Ball`. Each has + − × ÷, and mixes with rationals.
Number: TypeAlias = Any
# The power of each symbol in a product.
Monomial: TypeAlias = tuple[tuple[sympy.Symbol, int], ...]


def factors(value: Scalar) -> tuple[Ratio, list[tuple[RationalFunction, int]]]:
    """Return a scalar's constant, and its irreducible factors with their powers.

    A factor's term of lowest degree is positive, so equal factors are spelled alike.

    >>> p = RationalFunction.of(sympy.Symbol("p"))
    >>> factors((2 * p - 2) / p)
    (-2, [(1 - p, 1), (p, -1)])
    """
    if not isinstance(value, RationalFunction):
        return value, []
    constant, found = fmpq(1), []
    one = value.numerator.context().constant(1)
    for polynomial, direction in (value.numerator, 1), (value.denominator, -1):
        content, parts = factored(polynomial)
        constant *= content**direction
        for part, power in parts:
            sign = -1 if part.coeffs()[-1] < 0 else 1
            constant *= sign**power
            found.append((RationalFunction(value.symbols, sign * part, one), direction * power))
    return constant, found


def fraction(value: Scalar) -> tuple[Scalar, Scalar]:
    """Return a scalar's numerator and denominator."""
    if not isinstance(value, RationalFunction):
        return fmpq(value.p), fmpq(value.q)
    one = value.numerator.context().constant(1)
    return quotient(value.symbols, value.numerator, one), quotient(
        value.symbols, value.denominator, one
    )


def monomials(polynomial: Scalar) -> dict[Monomial, Ratio]:
    """Return the terms of a scalar whose denominator is a number."""
    if not isinstance(polynomial, RationalFunction):
        return {(): polynomial} if polynomial else {}
    divisor, symbols = polynomial.denominator.leading_coefficient(), polynomial.symbols
    return {
        tuple((x, int(k)) for x, k in zip(symbols, powers, strict=True) if k): fmpq(c, divisor)
        for powers, c in polynomial.numerator.terms()
    }


def grouped(value: Scalar, symbols: Sequence[sympy.Symbol]) -> dict[tuple[int, ...], Scalar]:
    """Return the coefficient of each product of some symbols' powers, as none is a divisor."""
    if not isinstance(value, RationalFunction):
        return {(0,) * len(symbols): value} if value else {}
    places = [value.symbols.index(x) if x in value.symbols else None for x in symbols]
    groups: dict[tuple[int, ...], dict[tuple[int, ...], Any]] = defaultdict(dict)
    for powers, coefficient in value.numerator.terms():
        key = tuple(0 if place is None else int(powers[place]) for place in places)
        groups[key][tuple(0 if k in places else x for k, x in enumerate(powers))] = coefficient
    ring = value.numerator.context()
    return {
        key: quotient(value.symbols, ring.from_dict(terms), value.denominator)
        for key, terms in groups.items()
    }


def coefficients(value: Scalar, symbol: sympy.Symbol) -> list[Scalar]:
    """Return a scalar as a polynomial in a symbol that its denominator doesn't have."""
    terms = grouped(value, [symbol])
    return [terms.get((k,), ZERO) for k in range(max(terms, default=(-1,))[0] + 1)]


def symbols_of(value: Scalar) -> set[sympy.Symbol]:
    """Return the symbols that a scalar depends on."""
    return set(value.degrees) if isinstance(value, RationalFunction) else set()


def multiplied(*polynomials: Sequence[Number]) -> list[Number]:
    """Return the product of polynomials."""
    product: list[Number] = [ONE]
    for polynomial in polynomials:
        longer: list[Number] = [ZERO] * (len(product) + len(polynomial) - 1)
        for i, x in enumerate(product):
            for j, y in enumerate(polynomial):
                longer[i + j] += x * y
        product = longer
    return product


def divided(dividend: Sequence[Number], monic: Sequence[Number]) -> tuple[list[Number], ...]:
    """Return the quotient and the remainder on division by a monic polynomial."""
    rest, degree = list(dividend), len(monic) - 1
    for top in range(len(rest) - 1, degree - 1, -1):
        for k in range(degree):
            rest[top - degree + k] -= rest[top] * monic[k]
    return rest[degree:], rest[:degree]


def solved(rows: Sequence[Sequence[Number]], unknowns: int) -> list[list[Number]]:
    """Return the one solution of consistent equations, which may be more than the unknowns.

    Each row has the unknowns' coefficients, and then one or more right-hand sides. An
    `ArithmeticError` says that there is no such solution, or that balls are too wide to find it.
    """
    if unknowns and any(isinstance(x, arb) for row in rows for x in row):
        # Balls can't tell which equations are spare, so solve the normal equations.
        left = arb_mat([[*row[:unknowns]] for row in rows])
        right = arb_mat([[*row[unknowns:]] for row in rows])
        return list((left.transpose() * left).solve(left.transpose() * right).tolist())
    rest, done = [list(row) for row in rows], list[list[Number]]()
    for column in range(unknowns):
        place = next((k for k, row in enumerate(rest) if row[column]), None)
        if place is None:
            raise ArithmeticError("The equations have many solutions.")
        scale = 1 / (pivot := rest.pop(place))[column]
        pivot = [x * scale if x else x for x in pivot]
        for row in (*rest, *done):
            if weight := row[column]:
                row[:] = [x - weight * y if y else x for x, y in zip(row, pivot, strict=True)]
        done.append(pivot)
    if any(x and not isinstance(x, arb) for row in rest for x in row):
        raise ArithmeticError("The equations have no solution.")
    return [row[unknowns:] for row in done]


class Root(NamedTuple):
    """A root of a monic irreducible `polynomial`, with the `formula` that says which."""

    polynomial: tuple[Scalar, ...]
    formula: sympy.Expr


class Algebraic:
    """A polynomial in a root, of lower degree than the root's own.

    >>> two = Algebraic(Root((-2 * ONE, ZERO, ONE), sympy.sqrt(2)), [ZERO, ONE])
    >>> (1 / (1 + two)).formula
    -1 + sqrt(2)
    """

    __slots__ = ("parts", "root")

    def __init__(self, root: Root, parts: Sequence[Scalar]) -> None:
        self.root, self.parts = root, parts

    @property
    def formula(self) -> sympy.Expr:
        """The number as sympy's expression."""
        return sympy.Add(*(expression(x) * self.root.formula**k for k, x in enumerate(self.parts)))

    def __bool__(self) -> bool:
        return any(self.parts)

    def __add__(self, other: Number) -> Algebraic:
        pairs = zip_longest(self.parts, _parts(other), fillvalue=ZERO)
        return Algebraic(self.root, [x + y for x, y in pairs])

    def __mul__(self, other: Number) -> Algebraic:
        product = multiplied(self.parts, _parts(other))
        return Algebraic(self.root, divided(product, self.root.polynomial)[1])

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Algebraic:
        return Algebraic(self.root, [-x for x in self.parts])

    def __sub__(self, other: Number) -> Algebraic:
        return self.__add__(-other)

    def __rsub__(self, other: Number) -> Algebraic:
        return (-self).__add__(other)

    def __truediv__(self, other: Number) -> Algebraic:
        return self.__mul__(ONE / other)

    def __rtruediv__(self, other: Number) -> Algebraic:
        degree = len(self.root.polynomial) - 1
        multiples = [self * Algebraic(self.root, [ZERO] * k + [ONE]) for k in range(degree)]
        columns = [[*_parts(x), *[ZERO] * degree][:degree] for x in (*multiples, other)]
        return Algebraic(self.root, [x for (x,) in solved([*zip(*columns, strict=True)], degree)])


def _parts(number: Number) -> Sequence[Scalar]:
    return number.parts if isinstance(number, Algebraic) else [ZERO + number]


def _over_rationals(polynomial: Sequence[Scalar]) -> fmpq_poly:
    return fmpq_poly([*map(as_ratio, polynomial)])


def is_cyclotomic(polynomial: Sequence[Scalar]) -> bool:
    """Say whether the roots of a monic irreducible polynomial are roots of 1."""
    if not all(isinstance(x, Ratio) and x.q == 1 for x in polynomial):
        return False
    return bool(_over_rationals(polynomial).numer().is_cyclotomic())


def roots_inside(polynomial: Sequence[Scalar]) -> list[bool]:
    """Say of each root whether it is inside the unit circle, as none is on it.

    Real roots come first, in rising order.
    """
    for bits in SPARE_BITS:
        with working_precision(bits):
            sizes = [abs(root) for root, _ in _complex_roots(polynomial)]
            if all(size < 1 or size > 1 for size in sizes):
                return [bool(size < 1) for size in sizes]
    raise ArithmeticError("A root can't be told from the unit circle.")


def factor_inside(polynomial: Sequence[Scalar]) -> list[Number]:
    """Return in balls the monic factor whose roots are those inside the unit circle."""
    roots = [root for root, _ in _complex_roots(polynomial)]
    if not all(abs(root) < 1 or abs(root) > 1 for root in roots):
        raise ArithmeticError("The balls are too wide.")
    return [x.real for x in acb_poly.from_roots([x for x in roots if abs(x) < 1]).coeffs()]


def enclosed(work: Callable[[], Number] | sympy.Expr) -> Real | Any:
    """Return the real that is a formula's value, or that some work gives in balls.

    If the work gives anything but a ball, it is exact, and is returned as it is.
    """

    def attempts(bits: int) -> Iterator[Number]:
        for spare in SPARE_BITS:
            found = None
            with working_precision(bits + spare), suppress(ArithmeticError):
                found = ball_of(work, bits + spare) if isinstance(work, sympy.Expr) else work()
            if found is not None and (not isinstance(found, arb) or found.is_finite()):
                yield found

    def bounds(digits: int) -> Bounds:
        best, bits = None, 4 * digits + 10
        for ball in islice(attempts(bits), 3):
            with working_precision(bits):
                best = ends_of(ball)
            if ball.rel_accuracy_bits() >= bits:
                break
        if best is None:
            raise LimitError("No digit of this can be proved, as its terms cancel too far.")
        return best

    first = None if isinstance(work, sympy.Expr) else [*islice(attempts(0), 1)]
    return first[0] if first and not isinstance(first[0], arb) else Real(bounds)


def _complex_roots(polynomial: Sequence[Scalar]) -> Any:
    return _over_rationals(polynomial).numer().complex_roots()
