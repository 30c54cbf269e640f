"""The verdict on one printed figure."""

import operator
import re
from dataclasses import dataclass
from typing import Any

import sympy

from exactboard.analysis.analysis import Analysis
from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact import binomial
from exactboard.exact.enclosure import Enclosure
from exactboard.exact.reading import scalar
from exactboard.exact.scalars import require_no_symbols
from exactboard.notation.numbers import text
from exactboard.studies.claims.printed import Printed, read_printed
from exactboard.studies.sampling import Spread, spread_of

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A figure of this many digits may be off by floating point's noise.
_NOISY_DIGITS, _NOISE = 13, sympy.Rational(1, 10**12)


@dataclass(frozen=True)
class Claim:
    """A question, what was printed for it, and for a simulated figure the number of trials."""

    question: str
    printed: str
    trials: int | None = None


@dataclass(frozen=True)
class Finding:
    """The true value and the verdict. `figure` is None where the answer isn't a number."""

    value: Any
    verdict: str
    figure: Printed | None = None
    spread: Spread | None = None


def judge(analysis: Analysis, claim: Claim, *, always_spread: bool = True) -> Finding:
    """Return the first verdict that holds. The spread may be left out where it isn't needed.

    >>> from exactboard import analyze
    >>> judge(analyze("chutes-and-ladders"), Claim("length.mean", "39.5")).verdict
    'truncated'
    """
    value = analysis.ask(claim.question)
    value = sympy.Integer(value) if type(value) is int else value
    if isinstance(value, Enclosure) and value.lower == value.upper:
        value = value.lower
    if isinstance(value, str | list | tuple):
        ours, theirs = (re.sub(r"[\s'\"()\[\]]", "", x) for x in (text(value), claim.printed))
        return Finding(value, "exact" if ours == theirs else "wrong")
    with analysis._compiler.limits, located("printed"):
        figure = read_printed(claim.printed)
    if isinstance(value, bool) and isinstance(figure.value, bool):
        return Finding(value, "exact" if value == figure.value else "wrong")
    if isinstance(figure.value, bool) or not isinstance(value, sympy.Expr | Enclosure):
        raise ExactboardError(
            f"{quoted(claim.question)} gives no answer of the kind of {quoted(claim.printed)}. "
            "Ask for one number, or for one that is true or false."
        )
    if figure.value.free_symbols:
        return Finding(value, _formula_verdict(value, figure.value, claim))
    require_no_symbols(map(str, value.free_symbols), "This figure")
    verdict = _without_sampling(value, figure, simulated=claim.trials is not None)
    plain = figure.relation or not (value.is_finite and figure.value.is_finite)
    if claim.trials is None or plain or not (always_spread or verdict == "wrong"):
        return Finding(value, verdict, figure)
    spread = spread_of(analysis, claim.question)
    if verdict == "wrong" and _is_sampling(value, figure, spread, claim.trials):
        verdict = "sampling"
    return Finding(value, verdict, figure, spread)


def _formula_verdict(value: Any, formula: sympy.Expr, claim: Claim) -> str:
    if not {x.name for x in formula.free_symbols} & {x.name for x in value.free_symbols}:
        raise ExactboardError(
            f"printed: {quoted(claim.printed)} is no figure. Give just the number."
        )
    return "exact" if scalar(value) == scalar(formula) else "wrong"


def _without_sampling(value: Any, figure: Printed, *, simulated: bool) -> str:
    if figure.relation:
        return "exact" if _RELATIONS[figure.relation](value, figure.meant) else "wrong"
    if value == figure.meant:
        return "exact"
    if not (value.is_finite and figure.value.is_finite) or (figure.odds and value == 0):
        return "wrong"
    true, shown = 1 / value if figure.odds else value, figure.value
    slack = figure.loose / 2
    if figure.digits >= _NOISY_DIGITS:
        slack = max(slack, abs(shown) * _NOISE)
    if slack and abs(true - shown) <= slack:
        return "rounded"
    if isinstance(true, Enclosure) and not figure.unit:
        # A fraction can be shown wrong by bounds, but never right; comparing refuses it then.
        _ = true < shown
    if isinstance(true, Enclosure):
        # One that can't be told from the end of the span is taken to be on it.
        true = true._narrowed(figure.digits + 20)[0]
        true = max(true.lower, true.upper, key=abs)
    cut = abs(shown) <= abs(true) < abs(shown) + figure.unit and shown * true >= 0
    return "truncated" if cut and not simulated else "wrong"


def _is_sampling(value: Any, figure: Printed, spread: Spread, trials: int) -> bool:
    ends = [figure.value + side * figure.loose / 2 for side in (-1, 1)]
    ends = sorted(1 / end for end in ends) if figure.odds else ends
    above = bool(value < ends[0])
    nearest = ends[0] if above else ends[1]
    if spread.length is not None:
        return _is_likely_quantile(spread, figure.meant, trials, above=above)
    if spread.chance is not None:
        chance = _rational(spread.chance)
        count = (chance + (nearest - _rational(value)) / spread.scale) * trials
        exact: Any = scalar(chance)
        if count > chance * trials:
            return (
                binomial.at_least(int(sympy.ceiling(count)), trials, exact) >= binomial.THREE_ERRORS
            )
        return binomial.at_most(int(sympy.floor(count)), trials, exact) >= binomial.THREE_ERRORS
    known = spread.standard_error(trials) is not None
    return known and bool((nearest - value) ** 2 * trials <= 9 * spread.variance)


def _is_likely_quantile(spread: Spread, seen: sympy.Rational, trials: int, *, above: bool) -> bool:
    """A sample's quantile is at most n just if enough of its games took at most n steps."""
    needed = int(sympy.ceiling(spread.level * trials))
    steps = sympy.ceiling(seen) - 1 if above else sympy.floor(seen)
    chance: Any = scalar(spread.length.at_most(steps))
    if above:
        return binomial.at_most(needed - 1, trials, chance) >= binomial.THREE_ERRORS
    return binomial.at_least(needed, trials, chance) >= binomial.THREE_ERRORS


def _rational(value: Any) -> sympy.Rational:
    return value.upper if isinstance(value, Enclosure) else value
