"""Where a chain in continuous time is at one time, and the classes that it moves among."""

from __future__ import annotations

import math
from collections.abc import Callable, Set
from functools import partial

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.lazy import question
from exactboard.linalg.vectors import Vector, dot, ones
from exactboard.markov.continuous import ContinuousChain
from exactboard.models.chain import Chain
from exactboard.numbers.enclosure import Enclosure, answered, approximated
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import Ratio, expression
from exactboard.questions import structure
from exactboard.questions.arguments import require_unused
from exactboard.questions.position import long_run
from exactboard.results.table import Table
from exactboard.transient.closed_form import exponential_form

# With more states, a formula at a numeric time is too long to be of use.
_MOST_EXACT = 12
_NAMES_OF_TIMES = "n", "s", "t"


def after(chain: Chain, process: ContinuousChain, t: object) -> Table:
    """Return the probability of each state at a time."""
    if (time := as_duration(t, "after")) is sympy.oo:
        return long_run(chain)
    return Table(chain.places, partial(_probability, mean_at(process, time)))


def _probability(
    mean: Callable[[Vector], sympy.Expr | Enclosure], nodes: Set[int]
) -> sympy.Expr | Enclosure:
    return mean(ones(nodes))


def mean_at(
    process: ContinuousChain, time: sympy.Expr
) -> Callable[[Vector], sympy.Expr | Enclosure]:
    """Return the function from a weight for each node to the mean weight at a finite time."""
    for symbol in time.free_symbols:
        # Any other symbol of the model's is meant as such, as in at_most(1/a).
        if symbol.name in _NAMES_OF_TIMES:
            require_unused(symbol, process.symbols)
    chain = process.embedded
    if time == 0:
        return partial(_weighted, chain.start, chain.digits)
    if not (process.symbols or process.powers.numeric or time.free_symbols) and chain.digits:
        return lambda weights: approximated(
            exponential_form(process.powers, weights, time), chain.digits
        )
    if (
        time.is_Rational
        and process.powers.numeric
        and (chain.digits or len(chain.reachable) > _MOST_EXACT)
    ):
        return partial(
            _weighted, process.exponential.at(chain.start, Ratio(time.p, time.q)), chain.digits
        )
    return partial(exponential_form, process.powers, t=time)


def _weighted(distribution: Vector, digits: int | None, weights: Vector) -> sympy.Expr | Enclosure:
    return answered(dot(weights, distribution), digits)


def process_of(chain: Chain) -> ContinuousChain:
    """Return a chain of a model in continuous time, with its holding times."""
    return ContinuousChain(chain.solutions)


def as_time(value: object, purpose: str) -> sympy.Expr:
    """Return an argument as a real number, `oo` or a formula in symbols."""
    if isinstance(value, float) and value == math.inf:
        return sympy.oo
    try:
        return expression(scalar(value))
    except ExactboardError:
        if isinstance(value, sympy.Expr) and (value.free_symbols or value.is_extended_real):
            return value
    raise ExactboardError(
        f"{purpose} needs a time, as a number or a symbol such as t, not {quoted(value)}."
    )


def as_duration(value: object, purpose: str) -> sympy.Expr:
    """Return an argument as a time that isn't negative."""
    if (time := as_time(value, purpose)).is_extended_negative:
        raise ExactboardError(f"{purpose} needs a time of 0 or more, not {quoted(value)}.")
    return time


class ContinuousClass(structure.CommunicatingClass):
    """States that can all be reached from one another, in continuous time."""

    _kind = "CommunicatingClass"
    _shown = ("states", "closed")

    @property
    @question
    def period(self) -> sympy.Integer:
        """Refused: a return can take any time."""
        raise ExactboardError(
            "period has no meaning in continuous time. Ask for jump_chain.classes[i].period."
        )
