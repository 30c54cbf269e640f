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

_MOST_TRIED = 1000
_LOOP = {
    "doubles_again": [True, False],
    "doubles_limit": [3, 0],
    "jail_ends_turn": [True, False],
    "jail_tries": [0, 1, 3],
    "jail_doubles_again": [False, True],
    "chain_cards": [True, False],
}
# A rule on the left does nothing while one on the right is off.
_NEEDS = {
    "again_limit": ["roll_again"],
    "again_penalty": ["roll_again", "again_limit"],
    "jail_doubles_again": ["jail_tries"],
}


def changes_to_try(source: ModelSpec) -> list[tuple[Change, ...]]:
    """Return the sets of changes, with the smallest first."""
    now = _in_force(source)
    options: dict[str, list[Change]] = {}
    for topic, change in (*_usual(source), *_undoings(source, now), *_variants(source)):
        differs = spelled(merged(now, change)) != spelled(now) and not _is_idle(source, change)
        if differs and spelled(change) not in map(spelled, options.setdefault(topic, [])):
            options[topic].append(change)
    sets = (
        chosen
        for size in range(1, len(options) + 1)
        for topics in combinations(options.values(), size)
        for chosen in product(*topics)
        if _is_telling(now, together(chosen))
    )
    return list(islice(sets, _MOST_TRIED))


def together(changes: tuple[Change, ...]) -> Change:
    """Return several changes as one table of rules."""
    rules: Change = {}
    for change in changes:
        rules = merged(rules, change)
    return rules


def _in_force(source: ModelSpec) -> Change:
    if source.body is not None:
        return dict(source.rules)
    board = source.board
    rules = {each.name: getattr(board, each.name) for each in fields(board)}
    return rules | ({"doubles_limit": board._speed_limit} if isinstance(board, Loop) else {})


def _usual(source: ModelSpec) -> Iterator[tuple[str, Change]]:
    disputes: dict[str, Any] = _LOOP if source.kind == "loop" else {}
    if source.body is None and isinstance(track := source.board, Track):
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


def _variants(source: ModelSpec) -> Iterator[tuple[str, Change]]:
    for rules in source.board.variants.values() if source.body is None else ():
        yield "variant", plain_rules(overridden({}, rules, source.kind))


def _undoings(source: ModelSpec, now: Change) -> Iterator[tuple[str, Change]]:
    """Yield, for each rule that the claim overrides, the change back to the model's own."""
    for key in source.rules:
        others = {name: x for name, x in source.rules.items() if name != key}
        if key in source.own:
            others[key] = source.own[key]
        try:
            before = _in_force(ModelSpec(source.kind, source.body, others))
        except ExactboardError:
            continue
        if key in before and key not in ("name", "variants"):
            value = _restoring(key, before[key], now[key])
            yield key, {key: "any" if key == "enter" and value is None else plain_rules(value)}


def _restoring(key: str, before: Any, now: Any) -> Any:
    """Return the value that takes a rule back, given that some tables merge."""
    if key == "dice" or not (isinstance(before, Mapping) and isinstance(now, Mapping)):
        return before
    changed = {
        name: _restoring("", value, now.get(name))
        for name, value in before.items()
        if value != now.get(name)
    }
    added = [name for name in now if name not in before]
    nothing = {"miss": 0, "decks": {"squares": []}}
    # A table can't lose a key by merging, but a jump to itself is no jump.
    undone = {name: nothing.get(key, name) for name in added}
    return changed | (undone if key in ("jumps", *nothing) else {})


def _is_idle(source: ModelSpec, change: Change) -> bool:
    try:
        return source.body is None and source.changed(change).board == source.board
    except ExactboardError:
        return False


def _is_telling(now: Change, rules: Change) -> bool:
    after = now | rules
    return all(after.get(need) for key in rules for need in _NEEDS.get(key, ()))
