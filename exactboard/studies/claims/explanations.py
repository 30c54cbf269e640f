"""The search for other rules under which wrong figures would hold. It is a sweep of verdicts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations, islice, product
from time import process_time
from typing import Any, NamedTuple

from exactboard.boards.rules import merged
from exactboard.errors import ExactboardError, LimitError
from exactboard.formats.settings import plain_rules, spelled
from exactboard.formats.spec import ModelSpec
from exactboard.limits import Limits
from exactboard.models.model import Model
from exactboard.models.policy import RANDOM
from exactboard.progress import tracked
from exactboard.questions.analysis import Analysis
from exactboard.questions.choices import players_of
from exactboard.storable import storable
from exactboard.studies.claims.findings import Claim
from exactboard.studies.claims.marking import judge
from exactboard.studies.sweeps.running import Job

# A change of rules, as `analyze` takes it, and a set of changes that are tried together.
Change = dict[str, Any]
Changes = tuple[Change, ...]
# Some claims' verdicts, by their indices. A claim that the rules make no sense for has none.
Judged = dict[int, str]
# Each rule has an effect only while all the rules listed for it are on.
_PREREQUISITES = {
    "again_limit": ["roll_again"],
    "again_penalty": ["roll_again", "again_limit"],
    "jail_doubles_again": ["jail_tries"],
}
# A verdict needs few digits, so the search takes bounds for races and skips vast answers.
_DIGITS_LIMIT, _RACE_LIMIT = 50_000, 1000
# The most sets of rules that are tried, and their states in all, unless that limit is raised.
MAX_RULE_SETS, _STATES = 1000, Limits().states
# A set may have so many times the stated rules' states, or else this many.
_GROWTH, _LEAST_SHARE = 20, 50_000
# No set is begun after so many processor seconds for each wrong claim. Only leads depend on this.
_SECONDS = 7
_TOO_COSTLY = "too costly"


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


class Attempts(NamedTuple):
    """What came of trying other rules on one wrong claim. These are fields of its `Verdict`."""

    explained_by: list[Explanation]
    tried: int
    untried: int


class Search(NamedTuple):
    """What came of trying other rules.

    `found` is by each wrong claim's index. `best` has the changes under which the most claims hold,
    and `gain` says how many more hold under those.
    """

    found: Mapping[int, Attempts]
    best: Change | None = None
    gain: int = 0


def search(analysis: Analysis, claims: Mapping[int, Claim], wrong: Sequence[int]) -> Search:
    """Try other rules on the claims that are wrong, and on the rest where those help."""
    if not wrong or not analysis._view.model.has_matrix:
        return Search({})
    sets, left_out, limits = _plan(analysis)
    verdicts_under = partial(_verdicts_under, analysis, limits)
    seconds = _SECONDS * len(wrong) * max(analysis._view.limits.states / _STATES, 1)
    tried = verdicts_under({index: claims[index] for index in wrong}, sets, seconds)
    found = {}
    for index in wrong:
        verdicts = [(changes, each[index]) for changes, each in tried if index in each]
        too_costly = sum(verdict == _TOO_COSTLY for _, verdict in verdicts)
        found[index] = Attempts(
            _explanations(verdicts), len(verdicts) - too_costly, left_out + too_costly
        )
    helpful = [(changes, each) for changes, each in tried if _count_holding(each)]
    right = {index: claim for index, claim in claims.items() if index not in wrong}
    rest = verdicts_under(right, [changes for changes, _ in helpful], math.inf)
    gains = [
        (_count_holding(each | others) - len(right), changes)
        for (changes, each), (_, others) in zip(helpful, rest, strict=True)
    ]
    gain, best = max(gains, key=lambda pair: pair[0], default=(0, ()))
    return Search(found, _together(best), gain) if gain > 0 else Search(found)


def _plan(analysis: Analysis) -> tuple[list[Changes], int, Limits]:
    """Return the sets of changes to try, how many are left out, and the limits for each.

    The sets share the states that one model may have. Each gets as many as the stated rules need.
    """
    view = analysis._view
    with view.limits as limits:
        settlement = view.settlement()
        size = len(view.space())
        budget = max(limits.states, _STATES)
        every = _changes_to_try(view.spec, view.model, players_of(settlement) if settlement else [])
        sets = list(islice(every, min(max(budget // size, 1), MAX_RULE_SETS)))
        left_out = len(list(islice(every, MAX_RULE_SETS)))
    share = max(_GROWTH * size, _LEAST_SHARE) * budget // _STATES
    states = min(limits.states, budget // max(len(sets), 1), share)
    digits = min(limits.digits, _DIGITS_LIMIT)
    return sets, left_out, replace(limits, states=states, digits=digits, race=_RACE_LIMIT)


def _verdicts_under(
    analysis: Analysis,
    limits: Limits,
    claims: Mapping[int, Claim],
    sets: Sequence[Changes],
    seconds: float,
) -> list[tuple[Changes, Judged]]:
    """Return each set of changes with the claims' verdicts under it, as far as the time goes."""
    job, deadline = Job(analysis, partial(_verdicts, claims), limits), process_time() + seconds
    found: list[tuple[Changes, Judged]] = []
    for changes in tracked(sets, "Trying other rules", len(sets)):
        result = job(_together(changes)) if claims and process_time() < deadline else None
        if result is None or isinstance(result, LimitError):
            result = dict.fromkeys(claims, _TOO_COSTLY)
        found.append((changes, {} if isinstance(result, ExactboardError) else result))
    return found


def _verdicts(claims: Mapping[int, Claim], analysis: Analysis) -> Judged:
    # A model that is too large is refused once here, and not once for each claim.
    view = analysis._view
    view.space()
    verdicts = {}
    for index, claim in claims.items():
        try:
            verdicts[index] = judge(analysis, claim, always_spread=False).verdict
        except LimitError:
            verdicts[index] = _TOO_COSTLY
        except ExactboardError:
            continue
    return verdicts


def _explanations(verdicts: Sequence[tuple[Changes, str]]) -> list[Explanation]:
    """Return the minimal sets of changes under which a claim holds."""
    holding = [(changes, verdict) for changes, verdict in verdicts if _holds(verdict)]
    return [
        Explanation(_together(changes), verdict)
        for changes, verdict in holding
        if not any(_is_proper_subset(smaller, changes) for smaller, _ in holding)
    ]


def _holds(verdict: str) -> bool:
    return verdict not in ("wrong", _TOO_COSTLY)


def _count_holding(verdicts: Judged) -> int:
    return sum(map(_holds, verdicts.values()))


def _is_proper_subset(smaller: Changes, larger: Changes) -> bool:
    return len(smaller) < len(larger) and all(change in larger for change in smaller)


def _changes_to_try(spec: ModelSpec, model: Model, players: Sequence[int]) -> Iterator[Changes]:
    """Return the sets of changes, with the smallest first. `players` are those who choose.

    A set has at most one change on each topic: a disputed rule, the strategy, a rule that the claim
    overrides, or the model's own variants.
    """
    current = spec.effective_rules()
    variants = (("variant", plain_rules(changes)) for changes in model.variants())
    options: dict[str, list[Change]] = {}
    disputed = ((rule, {rule: x}) for rule, xs in model.disputed_rules().items() for x in xs)
    strategies = _other_strategies(model, players)
    for topic, change in (*disputed, *strategies, *_reversions(spec, current), *variants):
        differs = _has_effect(spec, current, change)
        if differs and spelled(change) not in map(spelled, options.setdefault(topic, [])):
            options[topic].append(change)
    return (
        chosen
        for size in range(1, len(options) + 1)
        for topics in combinations(options.values(), size)
        for chosen in product(*topics)
        if _meets_prerequisites(current, _together(chosen))
    )


def _together(changes: Changes) -> Change:
    """Return several changes as one table of rules."""
    return reduce(merged, changes, {})


def _other_strategies(model: Model, players: Sequence[int]) -> Iterator[tuple[str, Change]]:
    """Yield each named strategy, for all the players and for each against best play."""
    if any(model.policy.strategies.values()) and model.policy.objective is not None:
        yield "strategy", {"strategy": "best"}
    names = list(model.strategies)
    if len(players) == 1:
        names.append(RANDOM)
    # These come first, as they leave no best play to solve for.
    yield from (("strategy", {"strategy": name}) for name in names)
    if len(players) > 1:
        for name, player in product(names, players):
            yield "strategy", {"strategy": {player: name}}


def _reversions(spec: ModelSpec, current: Change) -> Iterator[tuple[str, Change]]:
    """Yield, for each rule that the claim overrides, the change back to the model's own."""
    for key in spec.rules:
        others = {name: x for name, x in spec.rules.items() if name != key}
        if key in spec.own:
            others[key] = spec.own[key]
        try:
            before = replace(spec, rules=others).effective_rules()
        except ExactboardError:
            continue
        if key in before and key not in ("name", "variants"):
            value = _restoring(key, before[key], current[key])
            yield key, {key: "any" if key == "enter" and value is None else plain_rules(value)}


def _restoring(key: str, before: object, current: object) -> object:
    """Return the override that restores a rule's earlier value, given that tables merge."""
    if key == "dice" or not (isinstance(before, Mapping) and isinstance(current, Mapping)):
        return before
    changed = {
        name: _restoring("", value, current.get(name))
        for name, value in before.items()
        if value != current.get(name)
    }
    added = [name for name in current if name not in before]
    neutral_values = {"miss": 0, "decks": {"squares": []}}
    # A table can't lose a key by merging, but a jump to itself is no jump.
    undone = {name: neutral_values.get(key, name) for name in added}
    return changed | (undone if key in ("jumps", *neutral_values) else {})


def _has_effect(spec: ModelSpec, current: Change, change: Change) -> bool:
    """Say whether a change alters the rules, both as it is written and once it is checked."""
    before = spelled(current)
    if spelled(merged(current, change)) == before:
        return False
    try:
        return spelled(spec.changed(change).effective_rules()) != before
    except ExactboardError:
        return True


def _meets_prerequisites(current: Change, rules: Change) -> bool:
    after = current | rules
    return all(after.get(need) for key in rules for need in _PREREQUISITES.get(key, ()))
