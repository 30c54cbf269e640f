"""From transitions as they were written to checked ones: named, exact, and in order.

Each row of the result, which is a state's or in a decision process an action's, sums to 1 or holds
rates. Transitions that are so already are checked in bulk. Any others are repaired row by row.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactboard.boards.rules import choice, flag, several
from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.formats.matrix import doubts
from exactboard.formats.matrix.rates import checked_rates, seems_generator
from exactboard.formats.matrix.repair import Rows, Written, repaired
from exactboard.formats.overlays import emitted_values
from exactboard.formats.tables.cells import Entry, read_entry
from exactboard.formats.tables.grid import require_distinct, state_names
from exactboard.formats.transitions import Actions, Cell, Transitions, WrittenRewards
from exactboard.limits import in_force
from exactboard.linalg.arrays import Categorical, Indices, run_starts, sum_groups
from exactboard.numbers.reading import require_symbols, symbol_values
from exactboard.numbers.scalars import ONE, Scalar, sign, substituted, symbols_in

# The rules that checking depends on.
CHECKING_RULES = ("states", "values", "normalize", "orientation", "time")
# A decimal of more places may stand for a fraction that it rounds, even where its row sums to 1.
_EXACT_PLACES = 8


class _Settings(NamedTuple):
    """How the entries are to be read. None leaves it to their sums."""

    time: str | None
    orientation: str | None
    normalize: bool
    values: Mapping[str, Scalar]


def checked(written: Transitions, rules: Mapping[str, Any]) -> Transitions:
    """Return the transitions checked and repaired. Their own rules then give `start` and `time`."""
    if written.source:
        original, its_rules = written.source
        return written if its_rules == _checking(rules) else checked(original, rules)
    settings = _settings(written, rules)
    with located("states"):
        chain = _renamed(written, rules.get("states"))
    chain = _with_entries(chain, rules, settings.values)
    if chain.is_typed:
        doubts.require_no_misspelling(chain, rules)
    if chain.actions is not None:
        chain = _with_ordered_actions(chain, chain.actions)
    chain = _as_it_stands(chain, settings) or _with_repairs(chain, settings)
    own = {**chain.rules, "start": _start(chain)}
    own = {name: x for name, x in own.items() if name not in ("values", "orientation")}
    return replace(chain, rules=own, directed=True, firsts=(), is_typed=False, hints={})


def for_storing(written: Transitions, rules: Mapping[str, Any]) -> Transitions:
    """Return what a pickle holds, which no later way of repairing can change.

    Other rules may be laid over it one day, so it keeps what was written if that differs.
    """
    if (chain := checked(written, rules)).source:
        return chain
    original = written.source[0] if written.source else written
    is_same = chain.notes == original.notes and not (
        _checking(rules) or original.rules.get("values")
    )
    if is_same and chain.rules["time"] == "discrete" and not original.rules.get("orientation"):
        return chain
    return replace(chain, source=(original, _checking(rules)))


def _checking(rules: Mapping[str, Any]) -> dict[str, Any]:
    """Return the rules that checking depends on, in a form that compares."""
    found = {name: rules[name] for name in CHECKING_RULES if name in rules}
    return found | {name: list(several(found[name])) for name in found.keys() & {"states"}}


def _settings(chain: Transitions, rules: Mapping[str, Any]) -> _Settings:
    with located("time"):
        time = rules.get("time", chain.rules.get("time"))
        time = None if time is None else choice(time, ("discrete", "continuous", "jumps"))
    with located("orientation"):
        usual = chain.rules.get("orientation", "rows" if chain.directed else None)
        orientation = rules.get("orientation", usual)
        orientation = orientation and choice(orientation, ("rows", "columns"))
    with located("normalize"):
        normalize = flag(rules.get("normalize", False))
    if chain.actions is not None:
        if orientation != "rows":
            raise ExactboardError(
                "orientation: A model with actions has no columns. Drop this rule."
            )
        if time not in (None, "discrete"):
            raise ExactboardError(
                "time: A model with actions takes discrete steps. Drop this rule."
            )
        time = "discrete"
    given = symbol_values(rules.get("values", {}))
    values = symbol_values({**chain.rules.get("values", {}), **given})
    return _Settings(time, orientation, normalize, values)


# Names and entries


def listed_states(given: object, count: int | None = None) -> tuple[Hashable, ...]:
    """Return the states that the rule `states` names, which may have to be so many."""
    if span := re.fullmatch(r" *(-?\d{1,9}) *\.\. *(-?\d{1,9}) *", str(given)):
        written: Sequence[Hashable] = range(int(span[1]), int(span[2]) + 1)
    else:
        written = several(given)
    if count not in (None, len(written)):
        raise ExactboardError(f"It has {len(written)} names for {count} states. Give one each.")
    if len(written) > (limits := in_force()).states:
        raise limits.refusal("states", "It has too many names")
    states = tuple(map(state_names(written).__getitem__, written))
    require_distinct(states, "state")
    return states


def _renamed(chain: Transitions, given: object) -> Transitions:
    """Return the transitions under the rule `states`, which renames the states or reorders them."""
    if given is None:
        return chain
    states = listed_states(given, len(own := chain.states))
    name = dict(zip(own, own if chain.named and set(states) == set(own) else states, strict=True))
    place = {state: k for k, state in enumerate(states)}
    number = np.array([place[name[state]] for state in own])
    rules = dict(chain.rules)
    if isinstance(start := rules.get("start"), Mapping):
        rules["start"] = {name[state]: probability for state, probability in start.items()}
    elif start is not None:
        rules["start"] = name[start]
    if "finished" in rules:
        rules["finished"] = [name[state] for state in rules["finished"]]
    return replace(
        chain,
        states=states,
        sources=number[chain.sources],
        targets=number[chain.targets],
        labels={label: number[each] for label, each in chain.labels.items()},
        rules=rules,
        actions=chain.actions and chain.actions._replace(states=number[chain.actions.states]),
        state_rewards=chain.state_rewards and chain.state_rewards[number.argsort()],
        origin=chain.origin and chain.origin.renamed(name, states),
        firsts=(),
    )


def _with_entries(
    chain: Transitions, rules: Mapping[str, Any], values: Mapping[str, Scalar]
) -> Transitions:
    """Return the transitions with an `Entry` for each cell, exact rewards, and symbols' values."""
    cells, entries, seen = chain.probabilities.compact, [], list(values.values())

    def exact(rewards: WrittenRewards) -> WrittenRewards:
        seen.extend(amounts := [read_entry(cell).value for _, cell in rewards])
        pairs = zip(rewards, amounts, strict=True)
        return tuple((name, substituted(amount, values)) for (name, _), amount in pairs)

    for code, cell in enumerate(cells.values):
        try:
            entry = read_entry(cell)
            seen.append(entry.value)
            entries.append(
                entry._replace(value=substituted(entry.value, values)) if values else entry
            )
        except ExactboardError:
            first = int((cells.codes == code).argmax())
            source, target = (chain.states[ends[first]] for ends in (chain.sources, chain.targets))
            with located(f"Row {quoted(source)}, column {quoted(target)}"):
                raise
    rewards = chain.rewards.map(exact)
    state_rewards = chain.state_rewards and chain.state_rewards.map(exact)
    if given := symbol_values(rules.get("values", {})):
        require_symbols(given, symbols_in([*seen, *emitted_values(rules)]))
    probabilities = Categorical(cells.codes, entries)
    chain = replace(
        chain, probabilities=probabilities, rewards=rewards, state_rewards=state_rewards
    )
    is_kept = probabilities.where(lambda entry: entry.value)
    return chain if is_kept.all() else _taking(chain, is_kept.nonzero()[0])


def _taking(chain: Transitions, places: Indices) -> Transitions:
    """Return some of the transitions, in some order."""
    actions = chain.actions
    return replace(
        chain,
        sources=chain.sources[places],
        targets=chain.targets[places],
        probabilities=chain.probabilities[places],
        rewards=chain.rewards[places],
        actions=actions and actions._replace(of_transitions=actions.of_transitions[places]),
    )


def _with_ordered_actions(chain: Transitions, actions: Actions) -> Transitions:
    """Return a process with its actions in the order of their states. One with none stays put."""
    (idle,) = (np.bincount(actions.states, minlength=len(chain.states)) == 0).nonzero()
    states = np.append(actions.states, idle)
    names = actions.names.concatenate(Categorical.constant(None, len(idle)))
    own = np.append(actions.of_transitions, len(actions.states) + np.arange(len(idle)))
    order = states.argsort(kind="stable")
    chain = _with_loops(chain, idle, Entry(ONE))
    return replace(chain, actions=Actions(order.argsort()[own], states[order], names[order]))


def _with_loops(chain: Transitions, states: Indices, one: Cell) -> Transitions:
    """Return the transitions followed by a self-loop for some states, which earns their rewards."""
    if not len(states):
        return chain
    nothing = Categorical.constant(WrittenRewards(), len(chain.states))
    return replace(
        chain,
        sources=np.append(chain.sources, states),
        targets=np.append(chain.targets, states),
        probabilities=chain.probabilities.concatenate(Categorical.constant(one, len(states))),
        rewards=chain.rewards.concatenate((chain.state_rewards or nothing)[states]),
    )


# Rows


def _rows_of(chain: Transitions) -> tuple[Indices, int]:
    """Return the row of each transition, and how many rows there are."""
    if chain.actions is None:
        return chain.sources, len(chain.states)
    return chain.actions.of_transitions, len(chain.actions.states)


def _as_it_stands(chain: Transitions, settings: _Settings) -> Transitions | None:
    """Return the transitions, if they are positive, and are listed rates or sum to exactly 1."""
    time, entries = settings.time or "discrete", chain.probabilities.compact.values
    if settings.normalize or settings.orientation == "columns" or chain.hints:
        return None
    if any(entry.places > _EXACT_PLACES or sign(entry.value) == -1 for entry in entries):
        return None
    if chain.is_typed and symbols_in(entry.value for entry in entries):
        return None
    chain = _added_up(replace(chain, probabilities=chain.probabilities.map(lambda x: x.value)))
    rows, count = _rows_of(chain)
    if run_starts(rows).sum() < count:
        return None
    if time == "discrete":
        is_chain = all(x == 1 for x in sum_groups(rows, chain.probabilities)[1].compact.values)
    else:
        is_chain = chain.directed
    return replace(chain, rules={**chain.rules, "time": time}) if is_chain else None


def _added_up(chain: Transitions) -> Transitions:
    """Return the transitions row by row, each in its first place, with those to one state added."""
    rows, _ = _rows_of(chain)
    keys: Indices = rows.astype(np.int64) * len(chain.states) + chain.targets
    if (keys[1:] > keys[:-1]).all():
        return chain
    order = keys.argsort(kind="stable")
    first = order[run_starts(keys[order])]
    by_row = np.lexsort((first, rows[first]))
    sums = sum_groups(keys, chain.probabilities)[1]
    return replace(_taking(chain, first[by_row]), probabilities=sums[by_row])


def _with_repairs(chain: Transitions, settings: _Settings) -> Transitions:
    """Return the transitions of the repaired rows, with a note for each repair."""
    states, (own, _), names = chain.states, _rows_of(chain), _names_of_rows(chain)
    written: dict[Hashable, list[tuple[Hashable, Entry]]] = {name: [] for name in names}
    for row, j, entry in zip(
        own.tolist(), chain.targets.tolist(), chain.probabilities, strict=True
    ):
        written[names[row]].append((states[j], entry))
    rows, time, notes = _repaired_rows(written, chain, settings)
    if empty := [name for name, row in rows.items() if not row]:
        if chain.actions is not None:
            raise ExactboardError(
                f"The probabilities of state {empty[0]} are all 0. "
                "Make them sum to 1, or remove that action."
            )
        # In a generator, that is how an absorbing state is written.
        if time == "discrete" or chain.directed:
            notes += [
                f"A state with no row, or only zeros, is taken to be absorbing: {listed(empty)}."
            ]
    if settings.orientation == "columns":
        chain = replace(chain, sources=chain.targets, targets=chain.sources)
    chain = _with_rows(chain, list(rows.values()))
    return replace(chain, rules={**chain.rules, "time": time}, notes=(*chain.notes, *notes))


def _names_of_rows(chain: Transitions) -> Sequence[Hashable]:
    """Return what a message calls each row."""
    if chain.actions is None:
        return chain.states
    owners, names = chain.actions.states, []
    places = np.arange(len(owners)) - owners.searchsorted(owners)
    for state, place, action in zip(
        owners.tolist(), places.tolist(), chain.actions.names, strict=True
    ):
        row = f"{chain.states[state]}, action {place}"
        names.append(f"{row} ({action})" if isinstance(action, str) else row)
    return names


def _repaired_rows(
    written: Written, chain: Transitions, settings: _Settings
) -> tuple[Rows, str, list[str]]:
    """Return the rows, the kind of time that they are in, and the notes on them."""
    stated, orientation, normalize, values = settings
    symbols = symbols_in(entry.value for entry in chain.probabilities.compact.values)
    time = stated or ("continuous" if seems_generator(written) else "discrete")
    if chain.is_typed:
        doubts.require_no_words(written, symbols, are_rates=time != "discrete")
        if orientation is None and (normalize or "orientation" in chain.hints):
            hint = chain.hints.get("orientation")
            doubts.require_one_orientation(written, hint, normalize=normalize)
    if time == "discrete":
        rows, notes = repaired(written, normalize, orientation, valued=bool(values))
        if "time" in chain.hints and not (normalize or stated):
            doubts.require_no_rates(rows, chain.hints["time"])
    elif normalize:
        raise ExactboardError("normalize: These are rates. Drop this rule, and ask for jump_chain.")
    else:
        rows, notes = checked_rates(written, orientation, stated=bool(stated), loops=chain.directed)
    return rows, time, doubts.run_together(symbols) + notes


def _with_rows(chain: Transitions, rows: Sequence[Mapping[Hashable, Scalar]]) -> Transitions:
    """Return the transitions of some rows, with their rewards. An empty row stays put."""
    number = {state: k for k, state in enumerate(chain.states)}
    entries = [(i, number[j], x) for i, row in enumerate(rows) for j, x in row.items() if x]
    own, targets = (np.array([entry[k] for entry in entries], int) for k in (0, 1))
    rewards = Categorical.constant(WrittenRewards(), len(entries))
    if any(chain.rewards.compact.values):
        ends = zip(_rows_of(chain)[0].tolist(), chain.targets.tolist(), strict=True)
        earned = {pair: each for pair, each in zip(ends, chain.rewards, strict=True) if each}
        rewards = Categorical.of(earned.get(entry[:2], ()) for entry in entries)
    probabilities = Categorical.of(entry[2] for entry in entries)
    chain = replace(chain, targets=targets, probabilities=probabilities, rewards=rewards)
    if (actions := chain.actions) is not None:
        return replace(
            chain, sources=actions.states[own], actions=actions._replace(of_transitions=own)
        )
    (empty,) = (np.bincount(own, minlength=len(rows)) == 0).nonzero()
    chain = _with_loops(replace(chain, sources=own), empty, ONE)
    return _taking(chain, chain.sources.argsort(kind="stable"))


def _start(chain: Transitions) -> object:
    """Return the start that the file gives, or else the one first state that isn't absorbing."""
    if "start" in chain.rules:
        return chain.rules["start"]
    moving = [
        chain.states[first]
        for first in map(chain.states.index, chain.firsts or chain.states[:1])
        if len(chain.states) == 1 or (chain.targets[chain.sources == first] != first).any()
    ]
    return moving[0] if len(moving) == 1 else None
