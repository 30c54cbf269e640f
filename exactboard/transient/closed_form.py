"""Pⁿ and exp(tQ) as formulas in n and t, by partial fractions of their generating functions.

Partial fractions are taken one irreducible factor of the denominator at a time, in the field that
a root of that factor generates. So no root is ever computed, only named.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import TypeAlias

import sympy
from flint import fmpq_poly

from exactboard.limits import in_force
from exactboard.linalg.matrix import SparseMatrix, dense, sympy_matrix
from exactboard.linalg.solve import solve_left
from exactboard.linalg.vectors import Vector, dot, ones
from exactboard.numbers.balls import guarded
from exactboard.numbers.long_numbers import square_root
from exactboard.numbers.rational_functions import (
    RationalFunction,
    from_polynomials,
    require_printable,
    terms_of,
)
from exactboard.numbers.scalars import ONE, ZERO, Scalar, as_ratio, expression, sign, symbols_in
from exactboard.transient.exact_powers import Powers
from exactboard.transient.limit import Limit
from exactboard.transient.polynomials import Polynomial, RootSum

# No symbol that a user types has this name.
_VARIABLE = sympy.Symbol("1/s")


class _Pole:
    """The eigenvalues that one irreducible factor of a generating function's denominator gives."""

    def __init__(self, denominator: Polynomial, factor: Polynomial, multiplicity: int) -> None:
        if factor.degree**3 > in_force().digits:
            cause = f"A closed form over the roots of degree {factor.degree} is too long to hold"
            raise in_force().refusal("digits", cause)
        self.minimal = factor.reversed(factor.degree)
        # The first `multiplicity` Taylor coefficients vanish at a root.
        series = denominator.reversed(denominator.degree).taylor(2 * multiplicity)[multiplicity:]
        self._series = [each % self.minimal for each in series]
        self._reciprocal = self._series[0].inverse(self.minimal)

    def principal_part(self, numerator: Polynomial) -> list[Polynomial]:
        """Return the quotient's coefficients of 1/t, 1/t², ... at λ + t, for a root λ."""
        series: list[Polynomial] = []
        for term in numerator.taylor(len(self._series)):
            for earlier, divisor in zip(reversed(series), self._series[1:], strict=False):
                term -= earlier * divisor
            series.append(term.times_modulo(self._reciprocal, self.minimal))
        return series[::-1]


_PrincipalParts: TypeAlias = list[tuple[Polynomial, list[Polynomial]]]
# The poles of each denominator so far, by its coefficients.
_KnownPoles: TypeAlias = dict[tuple[Scalar, ...], list[_Pole]]


def generating_function(powers: Powers, weights: Vector, variable: sympy.Symbol) -> Scalar:
    """Return the sum over n of a·Pⁿ·w zⁿ, as a rational function of the variable z."""
    return _generating_functions(powers, [weights], variable)[0]


def _generating_functions(
    powers: Powers, columns: Sequence[Vector], variable: sympy.Symbol
) -> list[Scalar]:
    """Return that function for each of some weights w."""
    size = len(powers.matrix)
    # A determinant's work grows faster than its digits do.
    work = size**2 * (powers.growth if powers.matrix.is_acyclic else max(powers.growth, size / 30))
    if work > in_force().digits:
        raise in_force().refusal("digits", f"A formula over {size:,} states is too long to hold")
    if powers.numeric:
        return [from_polynomials(variable, *each) for each in _numeric_series(powers, columns)]
    z = RationalFunction.of(variable)
    scaled = powers.matrix.with_entries(powers.matrix.entries.map(z.__mul__))
    row = solve_left(scaled, powers.start)
    return [dot(row, weights) for weights in columns]


def _numeric_series(
    powers: Powers, columns: Sequence[Vector]
) -> Iterator[tuple[fmpq_poly, fmpq_poly]]:
    """Yield the generating functions of a chain without symbols, as quotients in lowest terms."""
    size, denominator = len(powers.matrix), _determinant(powers.matrix)
    # The denominator is det(I − zP), so the first terms of the series fix the numerator.
    nodes = set().union(*columns)
    rows = (powers.at(n, nodes) for n in range(size))
    for terms in zip(*([as_ratio(dot(row, w)) for w in columns] for row in rows), strict=True):
        numerator = (fmpq_poly([*terms]) * denominator).truncate(size)
        common = numerator.gcd(denominator)
        yield numerator // common, denominator // common


def _determinant(matrix: SparseMatrix) -> fmpq_poly:
    """Return det(I − zP)."""
    if not matrix.is_acyclic:
        return fmpq_poly(dense(matrix).charpoly().coeffs()[::-1])
    diagonal = map(as_ratio, matrix.diagonal())
    return math.prod((fmpq_poly([1, -entry]) for entry in diagonal), start=fmpq_poly([1]))


def closed_form(function: Scalar, variable: sympy.Symbol, n: sympy.Expr) -> sympy.Expr:
    """Return the coefficient of variableⁿ, as a formula that is true for every n ≥ 0.

    >>> from exactboard.numbers.reading import scalar
    >>> closed_form(scalar("z + 1/(1 - z/2)^2"), *sympy.symbols("z n"))
    KroneckerDelta(1, n) + (n + 1)/2**n
    """
    return _nth_term(*partial_fractions(function, variable), n)


def _nth_term(polynomial_part: Polynomial, poles: _PrincipalParts, n: sympy.Expr) -> sympy.Expr:
    # The zero eigenvalues show only in the first few terms.
    early = enumerate(polynomial_part.coefficients)
    terms = [expression(x) * sympy.KroneckerDelta(n, k) for k, x in early]
    for minimal, coefficients in poles:
        terms.append(sum_over_roots(minimal, _weights(minimal, coefficients), n, lambda x: x**n))
    return sympy.Add(*terms)


def partial_fractions(
    function: Scalar, variable: sympy.Symbol, known: _KnownPoles | None = None
) -> tuple[Polynomial, _PrincipalParts]:
    """Return a generating function's polynomial part, and its eigenvalues by minimal polynomial.

    With each come the polynomials cₖ such that a root λ adds Σ cₖ(λ) C(n, k) λⁿ⁻ᵏ to the nth term.
    Calls for several functions may share one `known`, which begins empty.
    """
    if not isinstance(function, RationalFunction):
        return Polynomial([function]), []
    numerator, denominator = Polynomial.fraction(function, variable)
    if function.has_roots:
        common = denominator.gcd(numerator)
        numerator, denominator = (divmod(x, common)[0] for x in (numerator, denominator))
    # With the constant term 1, equal denominators have equal coefficients.
    scale = Polynomial([1 / denominator.coefficients[0]])
    numerator, denominator = numerator * scale, denominator * scale
    polynomial_part, numerator = divmod(numerator, denominator)
    known, key = {} if known is None else known, tuple(denominator.coefficients)
    if key not in known:
        factors = Polynomial.factors(function.denominator, function, variable)
        if function.has_roots:
            factors = denominator.split_by(factor for factor, _ in factors)
        known[key] = [_Pole(denominator, *each) for each in factors]
    numerator = numerator.reversed(denominator.degree - 1)
    return polynomial_part, [(x.minimal, x.principal_part(numerator)) for x in known[key]]


def _weights(minimal: Polynomial, coefficients: list[Polynomial]) -> list[Polynomial]:
    """Return the polynomials wⱼ for which Σ cₖ(λ) C(n, k) λⁿ⁻ᵏ = Σ wⱼ(λ) nʲ λⁿ."""
    if len(coefficients) == 1:
        return coefficients
    weights = [Polynomial([])] * len(coefficients)
    falling_factorial, inverse_power = Polynomial([ONE]), Polynomial([ONE])
    reciprocal = Polynomial([ZERO, ONE]).inverse(minimal)
    for k, term in enumerate(coefficients):
        contribution = term * inverse_power % minimal
        for j, coefficient in enumerate(falling_factorial.coefficients):
            weights[j] += contribution * Polynomial([coefficient / math.factorial(k)])
        falling_factorial *= Polynomial([ONE * -k, ONE])
        inverse_power = inverse_power * reciprocal % minimal
    return weights


def sum_over_roots(
    minimal: Polynomial,
    weights: list[Polynomial],
    n: sympy.Expr,
    growth: Callable[[sympy.Expr], sympy.Expr],
) -> sympy.Expr:
    """Return Σ weights[j](λ) nʲ growth(λ), over j and the roots λ of an irreducible polynomial."""
    monic = [each / minimal.coefficients[-1] for each in minimal.coefficients]

    def in_n(values: list[Scalar]) -> sympy.Expr:
        return Polynomial(values).expression(n)

    padded = [each.coefficients + [ZERO] * minimal.degree for each in weights]
    by_power = [[each[power] for each in padded] for power in range(minimal.degree)]
    if minimal.degree == 1:
        return in_n(by_power[0]) * growth(expression(-monic[0]))
    if minimal.degree == 2:
        middle = -monic[1] / 2
        radical = square_root(expression(middle**2 - monic[0]))
        rational_part = in_n([a + b * middle for a, b in zip(*by_power, strict=True)])
        terms = (
            (rational_part + in_n(by_power[1]) * root) * growth(expression(middle) + root)
            for root in (radical, -radical)
        )
        return sympy.Add(*terms)
    taken = {*symbols_in(chain(monic, *by_power)), *map(str, n.free_symbols)}
    x = sympy.Symbol(next(name for k in count() if (name := "x" + "_" * k) not in taken))
    weight = sympy.Add(*(in_n(column) * x**i for i, column in enumerate(by_power)))
    return RootSum(Polynomial(monic).expression(x), sympy.Lambda(x, weight * growth(x)), x)


def matrix_power(matrix: SparseMatrix, steps: int | sympy.Expr) -> sympy.Matrix:
    """Return Pⁿ, where n is an integer, a formula in one symbol, or `oo` for the limit."""
    nodes, limits, terms = list(matrix), in_force(), 0
    if steps is sympy.oo:
        return sympy_matrix(Limit.of(matrix).rows(), nodes)
    rows = {node: Powers(matrix, ones([node])) for node in nodes}
    if isinstance(steps, int):
        if not Powers(matrix, {}).within_limits(steps * len(nodes)):
            raise limits.refusal("digits", "So high a power is too long to hold")
        power = {}
        for node, row in rows.items():
            power[node] = row.at(steps)
            require_printable(terms := terms + terms_of(power[node].values()))
        return sympy_matrix(power, nodes)
    if len(nodes) ** 4 > limits.digits:
        cause = f"Formulas for all pairs of {len(nodes):,} states are too long to hold"
        raise limits.refusal("digits", f"{cause}; after(n) is one row")
    (n,) = steps.free_symbols
    columns, known = [ones([j]) for j in nodes], _KnownPoles()
    expansions = []
    for row in rows.values():
        for function in _generating_functions(row, columns, n):
            expansions.append(found := partial_fractions(function, n, known))
            terms += sum(terms_of(x.coefficients) for _, part in found[1] for x in part)
            require_printable(terms)
    return sympy.Matrix(len(nodes), len(nodes), [_nth_term(*each, steps) for each in expansions])


def power_entry(matrix: SparseMatrix, steps: int | sympy.Expr, i: int, j: int) -> sympy.Expr:
    """Return one entry of `matrix_power`, which needs only its own row."""
    if steps is sympy.oo:
        (limit := Limit.of(matrix)).require(ones([i]), [j])
        return expression(limit.average(ones([i])).get(j, ZERO))
    row = Powers(matrix, ones([i]))
    if isinstance(steps, int):
        return expression(row.at(steps, [j]).get(j, ZERO))
    (n,) = steps.free_symbols
    return closed_form(generating_function(row, ones([j]), n), n, steps)


def exponential_form(powers: Powers, weights: Vector, t: sympy.Expr) -> sympy.Expr:
    """Return a·exp(tQ)·w, given the powers of a generator Q from the start a.

    The numbers a·Qⁿ·w are its derivatives at 0, so their generating function gives it: where the
    nth derivative has a term C(n, k) λⁿ⁻ᵏ, the function has tᵏ exp(λt) / k!.

    >>> from exactboard.linalg.matrix import SparseMatrix
    >>> decay = Powers(SparseMatrix.of({0: {0: -2 * ONE, 1: 2 * ONE}, 1: {}}), {0: ONE})
    >>> exponential_form(decay, {1: ONE}, sympy.Symbol("t"))
    1 - exp(-2*t)
    """
    function = generating_function(powers, weights, _VARIABLE)
    # A generator's eigenvalue 0 is semisimple, so the polynomial part is a constant: the limit.
    limit, poles = partial_fractions(function, _VARIABLE)
    terms = [expression(each) for each in limit.coefficients]
    for minimal, coefficients in poles:
        scaled = [x * Polynomial([ONE / math.factorial(k)]) for k, x in enumerate(coefficients)]
        terms.append(
            _oscillation(minimal, scaled, t)
            or sum_over_roots(minimal, scaled, t, lambda root: sympy.exp(root * t))
        )
    return guarded(sympy.Add(*terms))


def _oscillation(
    minimal: Polynomial, weights: list[Polynomial], t: sympy.Expr
) -> sympy.Expr | None:
    """Return the sum over a pair of complex roots in real form, or None for other roots."""
    if minimal.degree != 2:
        return None
    constant, linear, leading = minimal.coefficients
    real_part = -linear / leading / 2
    if sign(square := constant / leading - real_part**2) != 1:
        return None
    frequency = square_root(expression(square))
    cosine, sine = sympy.cos(frequency * t), sympy.sin(frequency * t)
    waves = (
        t**k * expression(2 * weight.at(real_part)) * cosine
        - t**k * expression(2 * [*weight.coefficients, ZERO, ZERO][1]) * frequency * sine
        for k, weight in enumerate(weights)
    )
    return sympy.Add(*waves) * sympy.exp(expression(real_part) * t)
