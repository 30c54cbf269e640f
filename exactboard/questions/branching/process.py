"""The generations of a branching process, in one case of its symbols."""

from __future__ import annotations

from functools import partial

import sympy

from exactboard.errors import ExactboardError, LimitError
from exactboard.markov.branching import Offspring, line, power, require_work
from exactboard.markov.infinite.facts import NONNEGATIVE, POSITIVE, Facts
from exactboard.markov.infinite.forms import is_rational
from exactboard.numbers.algebraic import enclosed
from exactboard.numbers.balls import unguarded
from exactboard.numbers.enclosure import USUAL_DIGITS, Enclosure, UserNumber, real_of
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.real import Real
from exactboard.numbers.scalars import (
    ZERO,
    Scalar,
    expression,
    from_sympy,
    require_digits,
    require_no_symbols,
)
from exactboard.questions.arguments import whole_number
from exactboard.questions.text.arithmetic import calculate

# Past so many generations, a closed form is quicker than composing; and past so many ancestors, an
# irrational power is plainer as a decimal.
_MOST_COMPOSED = 100


class Process:
    """The law under some `facts`. With `in_balls`, probabilities are enclosures."""

    def __init__(self, offspring: Offspring, facts: Facts, *, in_balls: bool) -> None:
        self.law, self.facts, self.in_balls = offspring.under(facts.values), facts, in_balls

    def value(self, formula: sympy.Expr | int) -> sympy.Expr:
        """Return a formula as it is in this case."""
        return sympy.S(sympy.S(formula).xreplace(self.facts.values))

    def extinction(self, ancestors: sympy.Expr) -> UserNumber:
        """Return the probability that every ancestor's line dies out."""
        root = self.law.extinction(self.facts)
        if isinstance(root, Real):
            root = Enclosure(root, USUAL_DIGITS)
        found = self._raised(root, ancestors)
        # A power of a + b√c is plainer as another such sum.
        is_surd = ancestors.is_Integer and isinstance(root, sympy.Add) and root.is_number
        return (
            sympy.expand(unguarded(found)) if is_surd and isinstance(found, sympy.Expr) else found
        )

    def length_moment(self, ancestors: sympy.Expr, order: int) -> UserNumber:
        """Return the mean number of generations until extinction, or with order 2 its square's."""
        law = self.law
        if not self.facts.sign(ancestors):
            return sympy.S.Zero
        # At a mean of 1, P(Xₙ > 0) falls only as 1/n, by Kolmogorov's estimate.
        if not self.facts.has_sign(1 - law.mean, POSITIVE):
            return sympy.oo
        if not law.mean or (ancestors == 1 and law.variance == law.mean - law.mean**2):
            # Nobody has two children, so the length is geometric.
            return expression((1 + (order - 1) * law.mean) / (1 - law.mean) ** order)
        require_no_symbols([*law.symbols, *map(str, ancestors.free_symbols)], "The length")
        return Enclosure(Real(partial(law.length_moment, int(ancestors), order)), USUAL_DIGITS)

    def _raised(self, chance: UserNumber, ancestors: sympy.Expr) -> UserNumber:
        if chance == 0 and self.facts.sign(ancestors):
            return chance
        is_irrational = not (chance.is_Rational or chance.free_symbols)
        if is_irrational and ancestors.is_Integer and ancestors > _MOST_COMPOSED:
            require_digits(int(ancestors) * USUAL_DIGITS)
            real = real_of(chance) if isinstance(chance, Enclosure) else enclosed(chance)
            return Enclosure(real ** int(ancestors), USUAL_DIGITS)
        return calculate(chance, "^", ancestors)

    def probabilities(
        self, ancestors: sympy.Expr, steps: sympy.Expr, count: int
    ) -> list[UserNumber]:
        """Return the probabilities of the first so many sizes of a generation."""
        law = self.law
        if ancestors == 0:
            return [sympy.S(int(k == 0)) for k in range(min(count, 1))] + [sympy.S.Zero] * (
                count - 1
            )
        if not ancestors.is_Integer and count == 1:
            return [self._raised(self.probabilities(sympy.S.One, steps, 1)[0], ancestors)]
        if not ancestors.is_Integer:
            raise ExactboardError(f"Past size 0, this needs a number for {ancestors}. Give one.")
        is_far = not steps.is_Integer or (steps > _MOST_COMPOSED and not self.in_balls)
        if is_far and law.is_linear_fractional:
            return self._linear_fractional(int(ancestors), steps, count)
        if not steps.is_Integer:
            raise ExactboardError(
                f"The generations have a formula in {steps} only for a geometric law, or another "
                f"whose G is (a + bz)/(1 + cz). Give a number for {steps}."
            )
        arguments = int(ancestors), int(steps), count
        if not (self.in_balls or law.is_unwieldy(int(steps), count)):
            return list(law.expansion(*arguments[:2], line(ZERO, count)))
        require_no_symbols(law.symbols, "A generation so far on")
        return [Enclosure(x, USUAL_DIGITS) for x in law.bounds_on_probabilities(*arguments)]

    def _linear_fractional(self, ancestors: int, steps: sympy.Expr, count: int) -> list[UserNumber]:
        meanings = dict(
            zip(sympy.symbols("'a 'b"), self.law.linear_fractional(steps, self.facts), strict=True)
        )
        exact = (
            from_sympy(x) if is_rational(x) else RationalFunction.of(k) for k, x in meanings.items()
        )
        a, b = exact
        require_work(count * count)
        series = [
            1 - 1 / (a + b),
            *(a / (a + b) ** 2 * (b / (a + b)) ** k for k in range(count - 1)),
        ]
        return [expression(x).xreplace(meanings) for x in power(series, ancestors)]

    def probability(self, ancestors: sympy.Expr, steps: sympy.Expr, size: sympy.Expr) -> UserNumber:
        """Return the probability that a generation has a size."""
        if size.is_Integer or self.facts.sign(size) == 0:
            return self.probabilities(ancestors, steps, int(size) + 1)[-1]
        if self.facts.sign(steps) == 0:
            return sympy.S(int(self.facts.sign(size - ancestors) == 0))
        if self.law.is_poisson and steps == 1:
            mean = ancestors * expression(self.law.mean)
            return sympy.exp(-mean) * mean**size / sympy.factorial(size)
        if not (self.law.is_linear_fractional and ancestors == 1):
            raise ExactboardError(
                f"There is a formula in {size} only from one ancestor, under a geometric law. "
                f"Give a number for {size}."
            )
        a, b = self.law.linear_fractional(steps, self.facts)
        if b == 0 and self.facts.sign(size - 1):
            return sympy.S.Zero
        return a / (a + b) ** 2 * (b / (a + b)) ** (size - 1)

    def generating_function(
        self, ancestors: sympy.Expr, steps: sympy.Expr, z: Scalar
    ) -> UserNumber:
        """Return Gₙ(z), to the power of the ancestors."""
        if self.law.is_linear_fractional and not steps.is_Integer:
            (a, b), rest = self.law.linear_fractional(steps, self.facts), 1 - expression(z)
            if expression(z).is_Symbol:
                self.facts.add(rest, NONNEGATIVE)  # The sum is meant where it converges.
            return self._raised(1 - rest / (a + b * rest), ancestors)
        n = whole_number(steps, "For this law, a generating function's generation")
        if self.law.is_unwieldy(n, 1):
            raise LimitError(f"{n} exponentials in one another can't be read. Ask for fewer.")
        return self._raised(self.law.expansion(1, n, [z])[0], ancestors)
