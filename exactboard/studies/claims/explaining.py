"""The search for rules under which wrong figures would hold. It is a sweep of verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from exactboard.analysis.analysis import Analysis, view_of
from exactboard.analysis.choices.comparing import players_of, settlement_of
from exactboard.errors import ExactboardError
from exactboard.storable import storable
from exactboard.studies.claims.disputes import Change, changes_to_try, together
from exactboard.studies.claims.judging import Claim, judge
from exactboard.studies.sweeps.running import Job, results

# A verdict needs few digits, so the search takes bounds for races and skips vast answers.
_DIGITS_LIMIT, _RACE_LIMIT = 50_000, 1000
# A set of changes, and the verdicts under it by the claims' indices.
Attempt = tuple[tuple[Change, ...], dict[int, str]]


@storable
@dataclass(frozen=True)
class Explanation:
    """Other rules under which a wrong figure holds.

    Attributes:
        rules: The changes, as `analyze` takes them.
        verdict: The figure's verdict under them.

    >>> from exactboard import Track, check
    >>> check(Track(squares=2, dice="d2"), "length.mean", "1.5").explained_by[0].rules
    {'overshoot': 'win'}
    """

    rules: Mapping[str, Any]
    verdict: str


@dataclass(frozen=True)
class Search:
    """For each wrong claim's index, its explanations and how many sets of rules were tried.

    `best` has the changes under which the most claims hold, and their number. It is None unless
    more hold than under the stated rules.
    """

    explanations: Mapping[int, list[Explanation]]
    tried: Mapping[int, int]
    best: tuple[Change, int] | None


def search(analysis: Analysis, claims: Mapping[int, Claim], wrong: Sequence[int]) -> Search:
    """Try other rules on the claims that are wrong, and on the rest where those help."""
    view = view_of(analysis)
    with view.limits:
        settlement = settlement_of(view) if wrong else None
        players = players_of(settlement) if settlement else []
        sets = changes_to_try(view.spec, view.model, players) if wrong else []
    verdicts = _verdicts_under(
        analysis, {claim_index: claims[claim_index] for claim_index in wrong}, sets
    )
    tried = list(zip(sets, verdicts, strict=True))
    return Search(
        {claim_index: _explanations(tried, claim_index) for claim_index in wrong},
        {
            claim_index: sum(claim_index in by_claim for by_claim in verdicts)
            for claim_index in wrong
        },
        _best(
            analysis,
            tried,
            {claim_index: x for claim_index, x in claims.items() if claim_index not in wrong},
        ),
    )


def _explanations(tried: Sequence[Attempt], claim_index: int) -> list[Explanation]:
    """Return the minimal sets of changes under which a claim holds."""
    holding = [
        (chosen, by_claim[claim_index])
        for chosen, by_claim in tried
        if _holds(by_claim.get(claim_index))
    ]
    return [
        Explanation(together(chosen), verdict)
        for chosen, verdict in holding
        if not any(_is_proper_subset(smaller, chosen) for smaller, _ in holding)
    ]


def _best(
    analysis: Analysis, tried: Sequence[Attempt], right: Mapping[int, Claim]
) -> tuple[Change, int] | None:
    """Return the changes under which the most claims hold, counting those that are right now."""
    helpful = [
        (chosen, by_claim) for chosen, by_claim in tried if any(map(_holds, by_claim.values()))
    ]
    rest = _verdicts_under(analysis, right, [chosen for chosen, _ in helpful])
    scores = [
        (together(chosen), sum(map(_holds, (by_claim | more).values())))
        for (chosen, by_claim), more in zip(helpful, rest, strict=True)
    ]
    best = max(scores, key=lambda pair: pair[1], default=None)
    return best if best and best[1] > len(right) else None


def _holds(verdict: str | None) -> bool:
    return verdict not in (None, "wrong")


def _is_proper_subset(smaller: tuple[Change, ...], larger: tuple[Change, ...]) -> bool:
    return len(smaller) < len(larger) and all(change in larger for change in smaller)


def _verdicts_under(
    analysis: Analysis, claims: Mapping[int, Claim], sets: Sequence[tuple[Change, ...]]
) -> list[dict[int, str]]:
    """Return the claims' verdicts under each set of changes. One that is refused is left out."""
    limits = view_of(analysis).limits
    limits = replace(limits, digits=min(limits.digits, _DIGITS_LIMIT), race=_RACE_LIMIT)
    job = Job(analysis, partial(_verdicts, claims), limits)
    found = dict(results(job, [together(x) for x in sets], "Trying other rules")) if claims else {}
    return [x if isinstance(x := found.get(index), dict) else {} for index in range(len(sets))]


def _verdicts(claims: Mapping[int, Claim], analysis: Analysis) -> dict[int, str]:
    verdicts = {}
    for claim_index, claim in claims.items():
        try:
            verdicts[claim_index] = judge(analysis, claim, always_spread=False).verdict
        except ExactboardError:
            continue
    return verdicts
