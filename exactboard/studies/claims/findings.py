"""Verdicts, and which of them a number gets: exact, rounded, truncated, sampling or wrong."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.numbers import combinatorics
from exactboard.numbers.balls import Guarded, always_guarded, scientific, sign_of, unguarded
from exactboard.numbers.enclosure import Enclosure, narrowed, real_of
from exactboard.numbers.long_numbers import rational
from exactboard.numbers.scalars import Ratio
from exactboard.questions.analysis import Analysis
from exactboard.studies.claims.printed import Interval, Printed
from exactboard.studies.deferred import Deferred
from exactboard.studies.simulation.sampling import Spread, spread_of

# From the best to the worst.
VERDICTS = ("exact", "rounded", "truncated", "sampling", "wrong")
_MOST_ENTRIES_SHOWN = 5
_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A figure of this many digits may carry floating-point rounding error.
_NOISY_DIGITS, _NOISE = 13, sympy.Rational(1, 10**12)
# For its binomial tail, a probability below 10 to this power is as good as any other.
_LEAST_POWER = -1000


@dataclass(frozen=True)
class Claim:
    """A question, what was printed for it, and for a simulated figure the number of trials."""

    question: str
    printed: str
    trials: int | None = None


@dataclass(frozen=True)
class Finding:
    """The true value and the verdict. `figure` is None where the answer isn't a number.

    For a range, `figure` is its centre or its nearer end, and `part` says which. For a ranking,
    `shown` is the true ranking as text. If the value is in proved decimals, `deferred` has the
    answer that was asked for. `entries` has the first few parts that are wrong, each with its
    label and its text, and `reasons` says what else is.
    """

    value: Any
    verdict: str
    figure: Printed | None = None
    spread: Spread | None = None
    part: str = ""
    shown: str = ""
    deferred: Deferred | None = None
    entries: tuple[tuple[str, str, Finding], ...] = ()
    reasons: tuple[str, ...] = ()

    @staticmethod
    def of_forms(findings: Iterable[Finding]) -> Finding:
        """Return the verdict on `1/3 ≈ 0.333`: the best of its forms, unless one is wrong."""
        ranked = sorted(findings, key=lambda each: VERDICTS.index(each.verdict))
        return next((each for each in ranked if each.verdict == "wrong"), ranked[0])


class Entry(NamedTuple):
    """A part of a figure, with the words that say which, and the verdict on it."""

    label: str
    printed: str
    finding: Finding


def together(value: object, entries: Sequence[Entry], *reasons: str) -> Finding:
    """Return the worst verdict on a figure's parts. Any reason that isn't empty makes it wrong."""
    wrong, faults = list[tuple[str, str, Finding]](), [*filter(None, reasons)]
    verdicts = (each.finding.verdict for each in entries)
    verdict = "wrong" if faults else max(verdicts, key=VERDICTS.index, default="exact")
    for label, printed, finding in (x for x in entries if x.finding.verdict == "wrong"):
        wrong += [(f"{label}, {inner}", *rest) for inner, *rest in finding.entries]  # type: ignore[misc]
        if not finding.entries:
            wrong.append((label, printed, finding))
    if more := wrong[_MOST_ENTRIES_SHOWN:]:
        faults.append(f"and {len(more):,} more are wrong")
    notes = (x for each in entries for x in each.finding.reasons if verdict != "wrong")
    shown = tuple(wrong[:_MOST_ENTRIES_SHOWN])
    return Finding(value, verdict, entries=shown, reasons=(*faults, *dict.fromkeys(notes)))


def wrong_because(value: object, reason: str) -> Finding:
    """Return a wrong verdict with its reason, or with no reason an exact one."""
    return together(value, (), reason)


def judge_figure(
    analysis: Analysis, claim: Claim, value: Any, figure: Printed | Interval, always_spread: bool
) -> Finding:
    """Judge a number, a range or an inequality. The spread is left out if it isn't needed."""
    # Sympy's own comparisons of irrational numbers fail where their terms cancel.
    number = always_guarded(value)
    if not (isinstance(number, Enclosure | Guarded | sympy.Rational) or number.is_infinite):
        raise ExactboardError(f"{quoted(claim.question)} is no real number. Check its signs.")
    if isinstance(figure, Interval):
        finding = replace(_judge_interval(number, figure), value=value)
    else:
        verdict = _judge_number(number, figure, simulated=claim.trials is not None)
        finding = Finding(value, verdict, figure)
    wrong = finding.verdict == "wrong"
    if claim.trials is None or not (wrong or always_spread):
        return finding
    observed = finding.figure
    if observed is None or observed.relation or not (number.is_finite and observed.value.is_finite):
        return finding
    spread = spread_of(analysis, claim.question)
    sampling = wrong and _is_within_sampling_error(number, observed, spread, claim.trials)
    return replace(finding, verdict="sampling" if sampling else finding.verdict, spread=spread)


def _judge_interval(value: sympy.Expr | Enclosure, interval: Interval) -> Finding:
    if value == interval.difference:
        return Finding(value, "exact", Printed(value))
    below = value < interval.low.meant
    verdict = _exact_or_wrong(not below and value <= interval.high.meant)
    if interval.centre:
        return Finding(value, verdict, interval.centre, part="centre")
    end = interval.low if below else interval.high
    return Finding(value, verdict, replace(end, loose=0), part="nearer end")


def _judge_number(value: sympy.Expr | Enclosure, figure: Printed, *, simulated: bool) -> str:
    """Return the verdict on one number. One that was `simulated` is never called truncated."""
    if figure.relation:
        return _exact_or_wrong(_RELATIONS[figure.relation](value, figure.meant))
    if value == figure.meant:
        return "exact"
    if not (value.is_finite and figure.value.is_finite) or (figure.odds and value == 0):
        return "wrong"
    if isinstance(value, Guarded) and figure.meant.is_finite:
        sign_of(value - figure.meant)  # It refuses what may be equal, but can't be proved so.
    true, shown = 1 / value if figure.odds else value, figure.value
    tolerance = figure.loose * sympy.S.Half
    if figure.digits >= _NOISY_DIGITS and not figure.in_full:
        tolerance = max(tolerance, abs(shown) * _NOISE)
    if tolerance and abs(true - shown) <= tolerance:
        return "rounded"
    if isinstance(true, Enclosure) and not real_of(true).exact_source:
        if not figure.unit:
            # Bounds can refute a fraction but never confirm it: this raises if they can't refute.
            _ = true < shown
        # If the bounds straddle a truncation boundary, take the value to lie on the boundary.
        true = narrowed(true, figure.digits + 20)
        true = max(true.lower, true.upper, key=abs)
    is_truncated = abs(true) >= abs(shown) and abs(true) < abs(shown) + figure.unit
    is_truncated = is_truncated and (shown == 0 or bool(shown < 0) == bool(true < 0))
    return "truncated" if is_truncated and not simulated else "wrong"


def _exact_or_wrong(is_true: object) -> str:
    return "exact" if is_true else "wrong"


def _is_within_sampling_error(
    value: sympy.Expr | Enclosure, figure: Printed, spread: Spread, trials: int
) -> bool:
    """Say whether so many trials might well give a figure, after its rounding.

    The test is at three standard errors, or for a probability or a quantile, at the same level of
    the binomial tail.
    """
    ends = [figure.value + sign * figure.loose * sympy.S.Half for sign in (-1, 1)]
    low, high = sorted(1 / end for end in ends) if figure.odds else ends
    above = bool(value < low)
    nearest = low if above else high
    if spread.length is not None:
        return _is_likely_quantile(spread, figure.meant, trials, above=above)
    if spread.chance is not None:
        probability = _rational(spread.chance)
        count = (probability + (nearest - _rational(value)) / spread.scale) * trials
        if isinstance(value, Enclosure) and abs(count - round(count)) < _NOISE:
            count = round(count)  # The two bounds stand for one number, and would have cancelled.
        if count > probability * trials:
            return _is_likely(combinatorics.at_least, sympy.ceiling(count), trials, probability)
        return _is_likely(combinatorics.at_most, sympy.floor(count), trials, probability)
    known = spread.standard_error(trials) is not None
    return known and bool((value - nearest) ** 2 * trials <= 9 * spread.variance)


def _is_likely_quantile(
    spread: Spread, observed: sympy.Rational, trials: int, *, above: bool
) -> bool:
    """Say whether a sample's quantile might well be as far `above` the true one, or below it.

    It is at most n exactly when enough of the sample's games took at most n steps.
    """
    needed = sympy.ceiling(spread.level * trials)
    steps = sympy.ceiling(observed) - 1 if above else sympy.floor(observed)
    is_time = hasattr(spread.length, "density")
    probability = _rational(spread.length.at_most(observed if is_time else steps))
    if above:
        return _is_likely(combinatorics.at_most, needed - 1, trials, probability)
    return _is_likely(combinatorics.at_least, needed, trials, probability)


def _rational(value: sympy.Expr | Enclosure) -> sympy.Rational:
    """Return a number if it is rational, or else an upper bound of 30 digits."""
    if isinstance(value, Enclosure):
        return narrowed(value, 30).upper
    if value.is_Rational:
        return value
    if (found := scientific(unguarded(value), 30)) is None:
        raise ExactboardError("The answer may be 0, so it has no sampling error. Drop the trials.")
    _, upper, power = found
    return rational(upper) * sympy.Integer(10) ** max(power, _LEAST_POWER)


def _is_likely(
    tail: Callable[[int, int, Ratio], float], count: sympy.Integer, trials: int, p: sympy.Rational
) -> bool:
    """Say whether a tail of Binomial(trials, p) is no smaller than a normal one past 3 sigma."""
    return tail(int(count), trials, Ratio(p.p, p.q)) >= combinatorics.THREE_SIGMA_TAIL
