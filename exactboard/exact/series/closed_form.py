"""The nth coefficient of a rational generating function, as a formula in n.

Partial fractions are taken one irreducible factor of the denominator at a time, in the field
that a root of that factor generates. So no root is ever computed, only named.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, count
from typing import Any

import sympy
from flint import acb, ctx, fmpq, fmpz_poly

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.conversion import from_sympy
from exactboard.exact.numbers.long_numbers import square_root
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import ONE, ZERO, Scalar, expression, symbols_in
from exactboard.exact.series.polynomials import Polynomial
from exactboard.limits import in_force


class RootSum(sympy.RootSum):  # type: ignore[misc]
    """Sympy's sum over roots, but quick once n has a value.

    Sympy's own expands symmetric functions of the roots, which is impractical by degree 10, and
    its decimals ignore cancellation. The polynomial and the summand have real coefficients.
    """

    @property
    def is_number(self) -> bool:
        """Whether it has no symbol but the root's."""
        return not self.free_symbols

    def _eval_is_real(self) -> bool | None:
        return self.is_number or None

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        if not self.is_number:
            return None
        try:
            # Sympy asks again and again, each time for a few more bits.
            value = _sum_of(self, 1 << (prec + 20).bit_length())
        except KeyError:
            return super()._eval_evalf(prec)
        return None if value is None else sympy.Float(value, precision=prec)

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


@lru_cache(256)
def _sum_of(roots: RootSum, bits: int) -> sympy.Float | None:
    """Return a sum over roots to so many bits, or None if it seems to be 0."""
    coefficients = roots.poly.clear_denoms()[1].all_coeffs()[::-1]
    polynomial: Any = fmpz_poly([int(each) for each in coefficients])
    for doublings in range(1, 9):
        with ctx.workprec(bits << doublings):
            terms = (_ball(roots.fun.expr, root) for root, _ in polynomial.complex_roots())
            value = sum(terms, acb(0)).real
        if value.rel_accuracy_bits() > bits:
            mantissa, exponent = map(int, value.mid().man_exp())
            return sympy.Float(mantissa, precision=bits) * sympy.Float(2) ** exponent
    return None


def _ball(summand: sympy.Expr, root: acb) -> acb:
    """Return a summand's value at a root. A function that it doesn't know is a `KeyError`."""
    if summand.is_Symbol or summand.is_Rational:
        return root if summand.is_Symbol else acb(fmpq(summand.p, summand.q))
    operands = [_ball(each, root) for each in summand.args]
    value: acb = _OPERATIONS[summand.func](operands)
    return value


_OPERATIONS: dict[type, Callable[[list[acb]], Any]] = {
    sympy.Add: sum,
    sympy.Mul: math.prod,
    sympy.Pow: lambda operands: operands[0] ** operands[1],
    sympy.exp: lambda operands: operands[0].exp(),
}


def closed_form(function: Scalar, variable: sympy.Symbol, n: sympy.Expr) -> sympy.Expr:
    """Return the coefficient of variableⁿ, as a formula that is true for every n ≥ 0.

    >>> from exactboard.expressions.reading import scalar
    >>> closed_form(scalar("z + 1/(1 - z/2)^2"), *sympy.symbols("z n"))
    KroneckerDelta(1, n) + (n + 1)/2**n
    """
    polynomial_part, poles = partial_fractions(function, variable)
    # The zero eigenvalues show only in the first few terms.
    terms = [
        expression(x) * sympy.KroneckerDelta(n, k)
        for k, x in enumerate(polynomial_part.coefficients)
    ]
    for minimal, coefficients in poles:
        terms.append(sum_over_roots(minimal, _weights(minimal, coefficients), n, lambda x: x**n))
    return sympy.Add(*terms)


def partial_fractions(
    function: Scalar, variable: sympy.Symbol
) -> tuple[Polynomial, list[tuple[Polynomial, list[Polynomial]]]]:
    """Return a generating function's polynomial part, and its eigenvalues by minimal polynomial.

    With each come the polynomials cₖ such that a root λ adds Σ cₖ(λ) C(n, k) λⁿ⁻ᵏ to the nth term.
    """
    if not isinstance(function, RationalFunction):
        return Polynomial([function]), []
    numerator, denominator = Polynomial.fraction(function, variable)
    polynomial_part, numerator = divmod(numerator, denominator)
    size, poles = denominator.degree, []
    quotient = numerator.reversed(size - 1), denominator.reversed(size)
    for factor, multiplicity in Polynomial.factors(function.denominator, function, variable):
        if factor.degree**3 > in_force().digits:
            cause = f"A closed form over the roots of degree {factor.degree} is too long to hold"
            raise in_force().refusal("digits", cause)
        minimal = factor.reversed(factor.degree)
        poles.append((minimal, _principal_part(*quotient, minimal, multiplicity)))
    return polynomial_part, poles


def _principal_part(
    numerator: Polynomial, denominator: Polynomial, minimal: Polynomial, multiplicity: int
) -> list[Polynomial]:
    """Return a quotient's coefficients of 1/t, 1/t², ... at λ + t, for a root λ of `minimal`."""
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
    return series[::-1]


def _weights(minimal: Polynomial, coefficients: list[Polynomial]) -> list[Polynomial]:
    """Return the polynomials wⱼ for which Σ cₖ(λ) C(n, k) λⁿ⁻ᵏ = Σ wⱼ(λ) nʲ λⁿ."""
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
        return sympy.Add(*(expression(value) * n**j for j, value in enumerate(values)))

    padded = [each.coefficients + [ZERO] * minimal.degree for each in weights]
    by_power = [[each[power] for each in padded] for power in range(minimal.degree)]
    if minimal.degree == 1:
        return in_n(by_power[0]) * growth(expression(-monic[0]))
    if minimal.degree == 2:
        middle = -monic[1] / 2
        radical = square_root(expression(middle**2 - monic[0]))
        rational_part = in_n([a + b * middle for a, b in zip(*by_power, strict=True)])
        return sympy.Add(
            *(
                (rational_part + in_n(by_power[1]) * root) * growth(expression(middle) + root)
                for root in (radical, -radical)
            )
        )
    taken = {*symbols_in(chain(monic, *by_power)), *map(str, n.free_symbols)}
    x = sympy.Symbol(next(name for k in count() if (name := "x" + "_" * k) not in taken))
    polynomial = sympy.Add(*(expression(each) * x**i for i, each in enumerate(monic)))
    weight = sympy.Add(*(in_n(column) * x**i for i, column in enumerate(by_power)))
    return RootSum(polynomial, sympy.Lambda(x, weight * growth(x)), x)
