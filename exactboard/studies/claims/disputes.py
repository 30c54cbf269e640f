"""The rules that people usually differ on, and the changes that are worth trying."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from itertools import combinations, islice, product
from typing import Any

from exactboard.errors import ExactboardError
from exactboard.formats.settings import plain_rules, spelled
from exactboard.formats.spec import ModelSpec
from exactboard.games.loop.loop import Loop
from exactboard.games.rules.overrides import merged, overridden
from exactboard.games.track.track import Track

Change = dict[str, Any]

_MAX_RULE_SETS = 1000
_LOOP_DISPUTES = {
    "doubles_again": [True, False],
    "doubles_limit": [3, 0],
    "jail_ends_turn": [True, False],
    "jail_tries": [0, 1, 3],
    "jail_doubles_again": [False, True],
    "chain_cards": [True, False],
}
# Each rule has an effect only while all the rules listed for it are on.
_PREREQUISITES = {
    "again_limit": ["roll_again"],
    "again_penalty": ["roll_again", "again_limit"],
    "jail_doubles_again": ["jail_tries"],
}


def changes_to_try(spec: ModelSpec) -> list[tuple[Change, ...]]:
    """Return the sets of changes, with the smallest first."""
    current = _effective_rules(spec)
    options: dict[str, list[Change]] = {}
    for topic, change in (*_common_disputes(spec), *_reversions(spec, current), *_variants(spec)):
        differs = spelled(merged(current, change)) != spelled(current) and not _has_no_effect(
            spec, change
        )
        if differs and spelled(change) not in map(spelled, options.setdefault(topic, [])):
            options[topic].append(change)
    sets = (
        chosen
        for size in range(1, len(options) + 1)
        for topics in combinations(options.values(), size)
        for chosen in product(*topics)
        if _meets_prerequisites(current, together(chosen))
    )
    return list(islice(sets, _MAX_RULE_SETS))


def together(changes: tuple[Change, ...]) -> Change:
    """Return several changes as one table of rules."""
    rules: Change = {}
    for change in changes:
        rules = merged(rules, change)
    return rules


def _effective_rules(spec: ModelSpec) -> Change:
    if spec.body is not None:
        return dict(spec.rules)
    board = spec.board
    rules = {each.name: getattr(board, each.name) for each in fields(board)}
    return rules | ({"doubles_limit": board._speed_limit} if isinstance(board, Loop) else {})


def _common_disputes(spec: ModelSpec) -> Iterator[tuple[str, Change]]:
    disputes: dict[str, Any] = _LOOP_DISPUTES if spec.kind == "loop" else {}
    if spec.body is None and isinstance(track := spec.board, Track):
        highest = sorted(face for face in track._dice if isinstance(face, int))[-1:]
        disputes = {
            "start": [0, 1],
            "overshoot": ["stay", "win", "bounce"],
            "roll_again": [[], highest],
            "again_limit": [0, 3],
            "again_penalty": ["stop", "restart"],
            "chain_jumps": [False, True] if {*track.jumps} & {*track.jumps.values()} else [],
        }
    return ((key, {key: value}) for key, values in disputes.items() for value in values)


def _variants(spec: ModelSpec) -> Iterator[tuple[str, Change]]:
    for rules in spec.board.variants.values() if spec.body is None else ():
        yield "variant", plain_rules(overridden({}, rules, spec.kind))


def _reversions(spec: ModelSpec, current: Change) -> Iterator[tuple[str, Change]]:
    """Yield, for each rule that the claim overrides, the change back to the model's own."""
    for key in spec.rules:
        others = {name: x for name, x in spec.rules.items() if name != key}
        if key in spec.own:
            others[key] = spec.own[key]
        try:
            before = _effective_rules(ModelSpec(spec.kind, spec.body, others))
        except ExactboardError:
            continue
        if key in before and key not in ("name", "variants"):
            value = _restoring(key, before[key], current[key])
            yield key, {key: "any" if key == "enter" and value is None else plain_rules(value)}


def _restoring(key: str, before: Any, current: Any) -> Any:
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


def _has_no_effect(spec: ModelSpec, change: Change) -> bool:
    try:
        return spec.body is None and spec.changed(change).board == spec.board
    except ExactboardError:
        return False


def _meets_prerequisites(current: Change, rules: Change) -> bool:
    after = current | rules
    return all(after.get(need) for key in rules for need in _PREREQUISITES.get(key, ()))
