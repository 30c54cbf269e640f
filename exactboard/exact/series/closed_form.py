"""The nth coefficient of a rational generating function, as a formula in n.

Partial fractions are taken one irreducible factor of the denominator at a time, in the field
that a root of that factor generates. So no root is ever computed, only named.
"""

import math
from itertools import chain, count

import sympy

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.conversion import from_sympy
from exactboard.exact.numbers.long_numbers import square_root
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import ONE, ZERO, Scalar, expression, symbols_in
from exactboard.exact.series.polynomials import Polynomial
from exactboard.limits import in_force


class RootSum(sympy.RootSum):  # type: ignore[misc]
    """Sympy's sum over roots, but quick once n has a value.

    Sympy's own expands symmetric functions of the roots, which is impractical by degree 10.
    """

    @classmethod
    def _rational_case(cls, polynomial: sympy.Poly, function: sympy.Lambda) -> sympy.Expr:
        (x,) = function.variables
        try:
            minimal, summand = (
                from_sympy(polynomial.as_expr().subs(polynomial.gen, x)),
                from_sympy(function.expr),
            )
        except ExactboardError:
            minimal = summand = ZERO
        if not (isinstance(minimal, RationalFunction) and isinstance(summand, RationalFunction)):
            return super()._rational_case(polynomial, function)
        modulus = Polynomial.of(minimal.numerator, minimal, x)
        numerator, denominator = Polynomial.fraction(summand, x)
        # The sum of f over the roots of m is the sum of the residues of f·m'/m.
        remainder = (
            numerator * (denominator % modulus).inverse(modulus) * modulus.derivative() % modulus
        )
        leading = remainder.coefficients[-1] if remainder.degree == modulus.degree - 1 else ZERO
        return expression(leading / modulus.coefficients[-1])


def closed_form(function: Scalar, variable: sympy.Symbol, n: sympy.Expr) -> sympy.Expr:
    """Return the coefficient of variableⁿ, as a formula that is true for every n ≥ 0.

    >>> from exactboard.expressions.reading import scalar
    >>> closed_form(scalar("z + 1/(1 - z/2)^2"), *sympy.symbols("z n"))
    KroneckerDelta(1, n) + (n + 1)/2**n
    """
    if not isinstance(function, RationalFunction):
        return expression(function) * sympy.KroneckerDelta(n, 0)
    numerator, denominator = Polynomial.fraction(function, variable)
    polynomial_part, numerator = divmod(numerator, denominator)
    # The zero eigenvalues show only in the first few terms.
    terms = [
        expression(x) * sympy.KroneckerDelta(n, k)
        for k, x in enumerate(polynomial_part.coefficients)
    ]
    size = denominator.degree
    for factor, multiplicity in Polynomial.factors(function.denominator, function, variable):
        if factor.degree**3 > in_force().digits:
            cause = f"A closed form over the roots of degree {factor.degree} is too long to hold"
            raise in_force().refusal("digits", cause)
        minimal = factor.reversed(factor.degree)
        weights = _weights(
            numerator.reversed(size - 1), denominator.reversed(size), minimal, multiplicity
        )
        terms.append(_sum_over_roots(minimal, weights, n))
    return sympy.Add(*terms)


def _weights(
    numerator: Polynomial, denominator: Polynomial, minimal: Polynomial, multiplicity: int
) -> list[Polynomial]:
    """Return the polynomials cⱼ such that each root λ of `minimal` adds Σ cⱼ(λ) nʲ λⁿ.

    That sum is the residue at λ of xⁿ·numerator/denominator. With x = λ + t, the residue is a
    coefficient of a power series in t.
    """
    numerator_series = [each % minimal for each in numerator.taylor(multiplicity)]
    denominator_series = [
        each % minimal for each in denominator.taylor(2 * multiplicity)[multiplicity:]
    ]
    leading = denominator_series[0].inverse(minimal)
    series: list[Polynomial] = []
    for term in numerator_series:
        for earlier, divisor in zip(reversed(series), denominator_series[1:], strict=False):
            term -= earlier * divisor
        series.append(term * leading % minimal)
    # (λ + t)ⁿ is the sum of C(n, k) λⁿ⁻ᵏ tᵏ.
    weights = [Polynomial([])] * multiplicity
    falling_factorial, inverse_power = Polynomial([ONE]), Polynomial([ONE])
    reciprocal = Polynomial([ZERO, ONE]).inverse(minimal)
    for k, term in enumerate(reversed(series)):
        contribution = term * inverse_power % minimal
        for j, coefficient in enumerate(falling_factorial.coefficients):
            weights[j] += contribution * Polynomial([coefficient / math.factorial(k)])
        falling_factorial *= Polynomial([ONE * -k, ONE])
        inverse_power = inverse_power * reciprocal % minimal
    return weights


def _sum_over_roots(minimal: Polynomial, weights: list[Polynomial], n: sympy.Expr) -> sympy.Expr:
    monic = [each / minimal.coefficients[-1] for each in minimal.coefficients]

    def in_n(values: list[Scalar]) -> sympy.Expr:
        return sympy.Add(*(expression(value) * n**j for j, value in enumerate(values)))

    padded = [each.coefficients + [ZERO] * minimal.degree for each in weights]
    by_power = [[each[power] for each in padded] for power in range(minimal.degree)]
    if minimal.degree == 1:
        return in_n(by_power[0]) * expression(-monic[0]) ** n
    if minimal.degree == 2:
        middle = -monic[1] / 2
        radical = square_root(expression(middle**2 - monic[0]))
        rational_part = in_n([a + b * middle for a, b in zip(*by_power, strict=True)])
        return sympy.Add(
            *(
                (rational_part + in_n(by_power[1]) * root) * (expression(middle) + root) ** n
                for root in (radical, -radical)
            )
        )
    taken = {*symbols_in(chain(monic, *by_power)), *map(str, n.free_symbols)}
    x = sympy.Symbol(next(name for k in count() if (name := "x" + "_" * k) not in taken))
    polynomial = sympy.Add(*(expression(each) * x**i for i, each in enumerate(monic)))
    weight = sympy.Add(*(in_n(column) * x**i for i, column in enumerate(by_power)))
    return RootSum(polynomial, sympy.Lambda(x, weight * x**n), x)
