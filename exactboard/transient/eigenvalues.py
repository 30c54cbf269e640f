"""The characteristic polynomial of a matrix, and its roots."""

from itertools import count

import sympy

from exactboard.errors import ExactboardError
from exactboard.limits import in_force
from exactboard.linalg.matrix import SparseMatrix, dense, sympy_matrix
from exactboard.numbers.balls import guarded
from exactboard.numbers.long_numbers import square_root
from exactboard.numbers.rational_functions import RationalFunction, from_polynomials
from exactboard.numbers.scalars import expression, from_sympy, symbols_in, total
from exactboard.transient.polynomials import Polynomial

Factors = list[tuple[Polynomial, int]]


class Spectrum(dict[sympy.Expr, sympy.Integer]):
    """Each eigenvalue with its multiplicity. Their sum is the `trace`."""

    trace: sympy.Expr

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (dict(self),)

    def repeated(self) -> list[sympy.Expr]:
        """Return the eigenvalues, each as often as its multiplicity."""
        return [root for root, times in self.items() for _ in range(times)]


def eigenvalues(matrix: SparseMatrix) -> Spectrum:
    """Return each eigenvalue with its multiplicity.

    >>> from exactboard.numbers.scalars import ONE
    >>> eigenvalues(SparseMatrix.of({0: {1: ONE}, 1: {0: ONE}}))
    {1: 1, -1: 1}
    """
    x, factors = characteristic_factors(matrix)
    roots = ((root, k) for factor, k in factors for root in roots_of(factor, x))
    found = Spectrum((guarded(root), sympy.Integer(k)) for root, k in roots)
    found.trace = expression(total(-k * factor.coefficients[-2] for factor, k in factors))
    return found


def characteristic_factors(matrix: SparseMatrix) -> tuple[sympy.Symbol, Factors]:
    """Return a variable x, and the monic irreducible factors of det(xI − P) with their powers."""
    if len(matrix) ** 3 > 100 * in_force().digits:
        cause = f"The characteristic polynomial of {len(matrix):,} states is too long to hold"
        raise in_force().refusal("digits", cause)
    taken = symbols_in(matrix.entries.compact.values)
    x = sympy.Symbol(next(name for k in count() if (name := f"x{k or ''}") not in taken))
    if matrix.is_numeric:
        polynomial = dense(matrix).charpoly()
        function = from_polynomials(x, polynomial, polynomial**0)
    else:
        entries = sympy_matrix(matrix, list(matrix)).to_DM()
        function = from_sympy(sympy.Poly(entries.charpoly(), x, domain=entries.domain).as_expr())
    assert isinstance(function, RationalFunction)
    if function.has_roots and isinstance(inverse := 1 / function, RationalFunction):
        # Its denominator is the norm.
        multiples = Polynomial.factors(inverse.denominator, inverse, x)
        factors = Polynomial.fraction(function, x)[0].split_by(factor for factor, _ in multiples)
    else:
        factors = Polynomial.factors(function.numerator, function, x)
    monic = [(f * Polynomial([1 / f.coefficients[-1]]), power) for f, power in factors]
    return x, sorted(monic, key=lambda pair: (pair[0].degree, *_rank(pair[0])))


def _rank(factor: Polynomial) -> tuple[bool, bool, sympy.Expr]:
    """Return a sort key that puts the root 1 first, then other numbers in decreasing order."""
    constant = expression(factor.coefficients[0])
    return (constant != -1, not constant.is_number, constant if constant.is_number else 0)


def roots_of(factor: Polynomial, x: sympy.Symbol) -> list[sympy.Expr]:
    """Return the roots of a monic irreducible polynomial: past the quadratic, as `CRootOf`."""
    constant, linear, *_ = factor.coefficients
    if factor.degree == 1:
        return [expression(-constant)]
    if factor.degree == 2:
        radical = square_root(expression(linear**2 / 4 - constant))
        return [expression(-linear / 2) + sign * radical for sign in (1, -1)]
    polynomial = sympy.Poly(factor.expression(x), x)
    if symbols := symbols_in(factor.coefficients):
        if len(found := sympy.roots(polynomial, multiple=True)) < factor.degree:
            raise ExactboardError(
                f"Some eigenvalues solve an equation of degree {factor.degree}, which has no "
                f"formula. Give a value, as with --set values.{min(symbols)}=1/2."
            )
        return list(found)
    if factor.in_flint is None:
        raise ExactboardError(
            f"Some eigenvalues solve an equation of degree {factor.degree} with irrational "
            "coefficients, which has no formula here. Write a decimal in place of each exp or sqrt."
        )
    if polynomial.is_cyclotomic:
        return list(sympy.roots(polynomial, multiple=True))
    if factor.degree**3 > in_force().digits:
        cause = f"Roots of degree {factor.degree} are too long to hold"
        raise in_force().refusal("digits", cause)
    return [sympy.CRootOf(polynomial, k) for k in range(factor.degree)]
