"""How long a chain in continuous time takes to finish, to reach some states, or to come back."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, partial
from typing import NoReturn

import numpy as np
import sympy

from exactboard.errors import ExactboardError
from exactboard.lazy import question
from exactboard.linalg.vectors import Vector, dot, ones
from exactboard.markov.conditioning import HTransform
from exactboard.markov.continuous import ContinuousChain
from exactboard.markov.solutions import ChainSolutions, conditional_moments, moments
from exactboard.markov.sparse_chain import SparseChain
from exactboard.models.chain import Chain
from exactboard.numbers.enclosure import Enclosure
from exactboard.numbers.scalars import Scalar, as_ratio, require_no_symbols
from exactboard.questions.arguments import chance_level
from exactboard.questions.continuous.position import as_duration, as_time, mean_at, process_of
from exactboard.questions.lengths.laws import AbsorptionTime
from exactboard.questions.lengths.length import Length
from exactboard.questions.lengths.passage import from_copy_of_start
from exactboard.questions.outcomes import start_nodes


def duration(chain: SparseChain, condition: HTransform | None = None) -> Duration:
    """Return the time until a chain finishes."""
    return Duration(ContinuousAbsorptionTime(chain, condition))


def return_time(chain: Chain) -> Duration:
    """Return the time until the chain is in its first state again, having left it."""
    start, copy = min(start_nodes(chain, "return_time")), len(chain.space)
    # A self-loop of the start is no departure, so it stays in the copy.
    row = {copy if node == start else node: x for node, x in chain.matrix[start].items()}
    rates = process_of(chain).exit_rates[np.append(np.arange(copy), start)]
    return duration(replace(from_copy_of_start(chain, [start], row), exit_rates=rates))


def refusal(name: str, nearest: str) -> Callable[..., NoReturn]:
    """Return a method that refuses a question about steps, and names the nearest one that works."""
    message = f"{name} has no meaning in continuous time. Ask for {nearest}."

    def refuse(*_: object, **__: object) -> NoReturn:
        raise ExactboardError(message)

    refuse.__doc__ = message
    return refuse


class Duration(Length):
    """The distribution of a time, which may be infinite.

    >>> from exactboard import analyze
    >>> wait = analyze([[0, 2], [0, 0]], time="continuous").length
    >>> wait.mean, wait.variance, wait.at_most(1), wait.median
    (1/2, 1/4, 1 - exp(-2), 0.346573590279972…)
    """

    _law: ContinuousAbsorptionTime

    exactly = refusal("exactly", "density(t) or at_most(t)")
    generating_function = property(refusal("generating_function", "moment(k) or density(t)"))

    @property
    @question
    def mode(self) -> sympy.Expr:
        """Refused: the peak of a density isn't searched for."""
        raise ExactboardError("There is no mode in continuous time. Ask for median or density(t).")

    @question
    def quantile(self, q: object) -> sympy.Expr | Enclosure:
        """Return the least time t with `at_most(t)` ≥ q: an `Enclosure`, 0 or `oo`.

        Args:
            q: A probability, such as ``"9/10"`` or ``0.9``.

        >>> from exactboard import analyze
        >>> analyze([[0, 1], [0, 0]], time="continuous").length.quantile(0.9)
        2.30258509299404…
        """
        level, law = chance_level(q, "quantile"), self._law
        if level == 0:
            return sympy.S.Zero
        require_no_symbols(law.symbols, "A median or other quantile")
        if level <= as_ratio(dot(law.start, ones(law.chain.finished))):
            return sympy.S.Zero
        if level >= law.finite_probability:
            return sympy.oo
        return self._answered(
            law.process.exponential.quantile(law.start, law.chain.finished, level)
        )

    @question
    def at_most(self, t: object) -> sympy.Expr | Enclosure:
        """Return the probability of finishing within a time.

        Args:
            t: A number, a symbol or `oo`.

        >>> from exactboard import analyze
        >>> analyze([[0, "a"], [0, 0]], time="continuous").length.at_most("t")
        1 - exp(-a*t)
        """
        time, law = as_time(t, "at_most"), self._law
        if time is sympy.oo:
            return self._answered(law.finite_probability)
        if time.is_extended_negative:
            return sympy.S.Zero
        return mean_at(law.process, time)(ones(law.chain.finished))

    @question
    def at_least(self, t: object) -> sympy.Expr | Enclosure:
        """Return the probability of taking a time or longer, or of never finishing.

        Args:
            t: A number, `oo`, or a symbol, which stands for a positive time.

        >>> from exactboard import analyze
        >>> analyze([[0, 2], [0, 0]], time="continuous").length.at_least(3)
        exp(-6)
        """
        time, law = as_time(t, "at_least"), self._law
        if time is sympy.oo:
            return self._answered(1 - law.finite_probability)
        if time.is_extended_nonpositive:
            return sympy.S.One
        return mean_at(law.process, time)(ones(law.chain.nodes - law.chain.finished))

    @question
    def density(self, t: object) -> sympy.Expr | Enclosure:
        """Return the derivative of `at_most` at a time; at 0, from the right.

        Args:
            t: A number that isn't negative, or a symbol.

        >>> from exactboard import analyze
        >>> analyze([[0, 2], [0, 0]], time="continuous").length.density("t")
        2*exp(-2*t)
        """
        if (time := as_duration(t, "density")) is sympy.oo:
            return sympy.S.Zero
        return mean_at(self._law.process, time)(self._law.finishing_rates)


class ContinuousAbsorptionTime(AbsorptionTime):
    """The time until a chain finishes. Whether it does is a matter of its steps alone."""

    def __init__(self, chain: SparseChain, condition: HTransform | None = None) -> None:
        super().__init__(chain, condition)
        self._condition = condition
        # What happens once it can't finish doesn't matter, and would only lengthen the formulas.
        stopped = chain.stopped_at(chain.nodes - (chain.can_finish - chain.finished))
        self.process = ContinuousChain(ChainSolutions(stopped))

    @cached_property
    def symbols(self) -> Collection[str]:
        return self.process.symbols

    @cached_property
    def least(self) -> sympy.Expr:
        return sympy.S.Zero if self.chain.finished & self.chain.reachable else sympy.oo

    @cached_property
    def greatest(self) -> sympy.Expr:
        return sympy.oo if self.chain.under_way else sympy.S.Zero

    @cached_property
    def finishing_rates(self) -> Vector:
        """Each node's rate into the finished ones."""
        return self.process.generator.inflow(self.chain.finished)

    def _higher_moments(self, order: int) -> list[Scalar]:
        chain, condition, powers = self.chain, self._condition, self.process.time_powers
        if condition and (unconditioned := condition.unconditioned).finished == chain.finished:
            return conditional_moments(condition, partial(powers, unconditioned.matrix), order)
        return moments(chain, chain.under_way, partial(powers, chain.matrix), order)
