"""How many steps play takes."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, ClassVar

import sympy

from exactboard.analysis.arguments import chance_level, whole_number
from exactboard.analysis.formulas import Z, in_closed_form, is_formula, require_unused
from exactboard.analysis.lengths.law import Law
from exactboard.errors import ExactboardError
from exactboard.exact.numbers.rational_functions import RationalFunction
from exactboard.exact.numbers.scalars import expression, require_no_symbols
from exactboard.expressions.answers import answered, root
from exactboard.notation.record import Record


class Length(Record):
    """The distribution of the steps until play finishes, which may be never.

    >>> from exactboard import analyze
    >>> wait = analyze([["5/6", "1/6"], [0, 1]]).length
    >>> wait.mean, wait.variance, wait.median, wait.exactly(2)
    (6, 30, 4, 5/36)
    """

    _kind = "Length"
    _shown: ClassVar[tuple[str, ...]] = ("mean", "variance", "shortest", "longest")

    def __init__(self, law: Law) -> None:
        self._law = law

    @cached_property
    def mean(self) -> sympy.Expr:
        """The expected length."""
        return self.moment(1)

    @cached_property
    def variance(self) -> sympy.Expr:
        """The expected square of the distance from the mean."""
        return self._answered(self._central_moment(2)) if self._law.is_finite else sympy.oo

    @cached_property
    def stdev(self) -> sympy.Expr:
        """The standard deviation."""
        return root(self.variance)

    @cached_property
    def skewness(self) -> sympy.Expr:
        """The third standardised moment."""
        variance = self._nonzero_variance("skewness")
        return self._answered(self._central_moment(3) / variance**2) * self.stdev

    @cached_property
    def kurtosis(self) -> sympy.Expr:
        """The fourth standardised moment, which is 3 for a normal distribution."""
        variance = self._nonzero_variance("kurtosis")
        return self._answered(self._central_moment(4) / variance**2)

    @cached_property
    def shortest(self) -> sympy.Expr:
        """The least length that can happen."""
        return self._law.least

    @cached_property
    def longest(self) -> sympy.Expr:
        """The greatest length that can happen."""
        return self._law.greatest if self._law.is_finite else sympy.oo

    @cached_property
    def mode(self) -> sympy.Expr:
        """The likeliest length of play that finishes; of several, the least."""
        if self.shortest in (self._law.greatest, sympy.oo):
            return self.shortest
        require_no_symbols(self._law.symbols, "The mode")
        return sympy.Integer(self._law.mode())

    @cached_property
    def median(self) -> sympy.Expr:
        """The least n by which half of all play has finished."""
        return self.quantile(sympy.S.Half)

    @cached_property
    def generating_function(self) -> sympy.Expr:
        """The sum over n of `exactly(n)`·zⁿ, as a rational function of the symbol z."""
        require_unused(Z, self._law.symbols)
        return expression((1 - RationalFunction.of(Z)) * self._law.cdf_series(Z))

    def moment(self, k: int) -> sympy.Expr:
        """Return the expected kth power of the length."""
        order = whole_number(k, "moment", 0)
        return (
            self._answered(self._law.moments(order)[order])
            if self._law.is_finite or not order
            else sympy.oo
        )

    def quantile(self, q: Any) -> sympy.Expr:
        """Return the least n with `at_most(n)` ≥ q."""
        level = chance_level(q, "quantile")
        if level == 0:
            return sympy.Integer(0)
        require_no_symbols(self._law.symbols, "A median or other quantile")
        ends = self._law.finite_probability
        if level >= ends:
            return self._law.greatest if level == ends else sympy.oo
        return sympy.Integer(self._law.quantile(level))

    def exactly(self, n: Any) -> sympy.Expr:
        """Return the chance of finishing on step n. With a symbol for n, a closed form."""
        if _is_infinite(n):
            return self._answered(1 - self._law.finite_probability)
        if is_formula(n):
            return in_closed_form(
                n, self._law.symbols, lambda z, x: (1 - x) * self._law.cdf_series(z)
            )
        return self._answered(self._law.pmf(whole_number(n, "exactly")))

    def at_most(self, n: Any) -> sympy.Expr:
        """Return the chance of finishing within n steps; for `oo`, of finishing at all."""
        if _is_infinite(n):
            return self._answered(self._law.finite_probability)
        if is_formula(n):
            return in_closed_form(n, self._law.symbols, lambda z, _: self._law.cdf_series(z))
        return self._answered(self._law.cdf(whole_number(n, "at_most")))

    def at_least(self, n: Any) -> sympy.Expr:
        """Return the chance of taking n steps or more, or of never finishing."""
        if _is_infinite(n):
            return self.exactly(n)
        if is_formula(n):
            return in_closed_form(
                n,
                self._law.symbols,
                lambda z, x: 1 / (1 - x) - x * self._law.cdf_series(z),
            )
        return self._answered(self._law.survival(whole_number(n, "at_least") - 1))

    def _answered(self, value: Any) -> Any:
        return answered(value, self._law.digits)

    def _central_moment(self, order: int) -> Any:
        raw = self._law.moments(order)
        terms = (math.comb(order, k) * raw[k] * (-raw[1]) ** (order - k) for k in range(order))
        return sum(terms, raw[order])

    def _nonzero_variance(self, purpose: str) -> Any:
        if self.variance is sympy.oo or self.variance == 0:
            raise ExactboardError(
                f"There is no {purpose}, as the variance is {self.variance}."
                + (
                    " For the games that end, ask given().length."
                    if self.variance is sympy.oo
                    else ""
                )
            )
        return self._central_moment(2)


def _is_infinite(n: object) -> bool:
    return n is sympy.oo or (isinstance(n, float) and n == math.inf)


def law_of(length: Length) -> Law:
    """Return the distribution behind a length, for the package's own use."""
    return length._law  # noqa: SLF001
