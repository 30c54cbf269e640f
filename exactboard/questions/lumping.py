"""Whether groups of states make a Markov chain, and the chain that they make.

A grouping is *lumpable* if the states of each group have the same probability, or in continuous
time the same rate, of moving into each group (Kemeny and Snell's condition). Those are the *block
sums*, and they are the entries of the lumped chain.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy

from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.formats.spec import ModelSpec
from exactboard.formats.transitions import Transitions
from exactboard.linalg.arrays import Categorical, Indices, offsets, sum_groups
from exactboard.linalg.elimination import censored
from exactboard.linalg.lumping import ChoiceRows, find_lumping
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import Events
from exactboard.models.chain import Chain
from exactboard.models.formulas import columns
from exactboard.models.formulas.evaluation import Cases, evaluated
from exactboard.models.formulas.formula import plain
from exactboard.models.formulas.notation import names_in, read_expression
from exactboard.models.matrix import ContinuousModel
from exactboard.models.names import in_order
from exactboard.numbers.scalars import ONE, ZERO, Scalar, brief
from exactboard.questions.view import ModelView
from exactboard.results.display import few
from exactboard.results.layout import WHOLE
from exactboard.results.numbers import text

_EXAMPLE = "Give lists of states, such as [[0, 1], [2]], or an expression, such as abs(X)."
_MOST_DESCRIBED = 12
_SYMPY_NAME = re.compile(r"\b(?:Abs|Min|Max)\(")


class Mismatch(NamedTuple):
    """Two nodes of one group, whose `sums` into the group at the place `target` differ."""

    nodes: tuple[int, int]
    target: int
    sums: tuple[Scalar, Scalar]


@dataclass(frozen=True, eq=False)
class Grouping:
    """Groups of a chain's states. `blocks` has for each node its group's place among `names`."""

    chain: Chain
    names: Sequence[Hashable]
    blocks: Indices
    keeps_endings: bool = False

    @staticmethod
    def of(chain: Chain, by: Any) -> Grouping:
        """Return the groups that a user means, or with None the coarsest lumpable ones."""
        if by is None:
            return _coarsest(chain)
        if isinstance(by, str | sympy.Basic) or callable(by):
            values = _values(chain, by)
            names = in_order(values)
            place = {name: k for k, name in enumerate(names)}
            blocks = np.full(len(chain.space), -1)
            blocks[chain.order] = [place[value] for value in values]
            return Grouping(chain, names, blocks)
        if not isinstance(by, Iterable):
            raise ExactboardError(f"{quoted(by)} groups no states. {_EXAMPLE}")
        return _listed(chain, dict(by) if isinstance(by, Mapping) else dict(enumerate(by)))

    @cached_property
    def members(self) -> list[list[int]]:
        """Each group's nodes, in order."""
        members: list[list[int]] = [[] for _ in self.names]
        for node, block in zip(
            self.chain.order, self.blocks[self.chain.order].tolist(), strict=True
        ):
            members[block].append(node)
        return members

    @cached_property
    def sums(self) -> dict[int, dict[int, Scalar]]:
        """The block sums: from each node, into each group."""
        return self.sums_of(self.chain.model.matrix_of(self.chain))

    def sums_of(self, matrix: SparseMatrix) -> dict[int, dict[int, Scalar]]:
        """Return the block sums of a matrix on the chain's states, where they aren't 0."""
        count = len(self.names)
        places = matrix.sources.astype(np.int64) * count + self.blocks[matrix.targets]
        places, sums = sum_groups(places, matrix.entries)
        rows: dict[int, dict[int, Scalar]] = {node: {} for node in self.chain.order}
        for place, value in zip(places.tolist(), sums, strict=True):
            if value:
                rows[place // count][place % count] = value
        return rows

    @cached_property
    def mismatch(self) -> Mismatch | None:
        """The first two states that show the grouping not to be lumpable, if any do."""
        for block, (first, *others) in enumerate(self.members):
            for other in others:
                if (ours := self.sums[first]) != (theirs := self.sums[other]):
                    # A generator's sum into a state's own group is no rate.
                    targets = sorted(ours | theirs, key=lambda k: (k == block, k))
                    target = next(k for k in targets if ours.get(k) != theirs.get(k))
                    sums = ours.get(target, ZERO), theirs.get(target, ZERO)
                    return Mismatch((first, other), target, sums)
        return None

    def agrees_on(self, value_at: Callable[[int], object]) -> bool:
        """Say whether a function of the nodes is the same throughout each group."""
        return all(value_at(x) == value_at(own[0]) for own in self.members for x in own[1:])

    def in_words(self, block: int) -> str:
        """Return a group's states."""
        return "{" + few(text(self.chain.states[node]) for node in self.members[block]) + "}"


def is_lumpable(view: ModelView, by: object) -> bool:
    """Say whether some groups are a Markov chain with one matrix from every start."""
    with located("is_lumpable"):
        grouping = Grouping.of(view.replaced(digits=None).chain, by)
    return grouping.mismatch is None


def lumped_view(view: ModelView, by: object) -> ModelView:
    """Return the chain of some groups, with the start, labels and rewards that they agree on."""
    chain = view.replaced(digits=None).chain
    with located("lumped"):
        grouping = Grouping.of(chain, by)
        if found := grouping.mismatch:
            first, other = (quoted(chain.states[node]) for node in found.nodes)
            kind = "rate" if chain.model.time == "continuous" else "probability"
            raise ExactboardError(
                f"These groups are no Markov chain: {first} moves into "
                f"{grouping.in_words(found.target)} with the {kind} {brief(found.sums[0])}, and "
                f"{other}, of the same group, with {brief(found.sums[1])}. Part the two, or ask "
                "lumped() for the coarsest groups that are one."
            )
    rules = {"name": f"{view.model.name}, lumped"}
    rules |= {} if chain.model.counts_visits or chain.exit_rates else {"earn_on": "arrival"}
    spec = ModelSpec("matrix", _transitions(grouping), rules)
    return ModelView.of(spec).replaced(digits=view.digits)


# From what a user gives to the groups.


def _listed(chain: Chain, groups: Mapping[Hashable, Any]) -> Grouping:
    """Return groups of squares or whole states. A state that is named leaves its square's group."""
    node_of = {chain.states[node]: node for node in chain.order}

    def is_state(key: object) -> bool:
        return isinstance(key, Hashable) and key not in chain.places and key in node_of

    def keys_of(group: Any) -> list[Any]:
        is_one = isinstance(group, tuple) and (group in chain.places or is_state(group))
        is_several = isinstance(group, list | tuple | Set | range | np.ndarray) and not is_one
        return list(group) if is_several else [group]

    blocks, keys = np.full(len(chain.space), -1), [*map(keys_of, groups.values())]
    named = [{node_of[key] for key in own if is_state(key)} for own in keys]
    taken = set[int]().union(*named)
    for block, name in enumerate(groups):
        on_squares = chain.places.select(*(key for key in keys[block] if not is_state(key)))
        nodes = chain.ordered(on_squares - taken | named[block])
        if not nodes:
            raise ExactboardError(f"The group {quoted(name)} has no state of the chain. Drop it.")
        if twice := [node for node in nodes if blocks[node] >= 0]:
            state = quoted(chain.states[twice[0]])
            raise ExactboardError(f"The state {state} is in two groups. Keep it in one.")
        blocks[nodes] = block
    if left_out := [chain.states[node] for node in chain.order if blocks[node] < 0]:
        raise ExactboardError(
            f"No group has {listed(left_out, 6)}. Put each state in one, if need be of its own."
        )
    return Grouping(chain, list(groups), blocks)


def _values(chain: Chain, by: Any) -> list[Hashable]:
    """Return the value of a function or an expression on each state's square, in order."""
    squares = [chain.squares[node] for node in chain.order]
    if callable(by) and not isinstance(by, sympy.Basic):
        try:
            values = [by(square) for square in squares]
            hash(tuple(values))
        except Exception as error:
            raise ExactboardError(
                f"The function raised {type(error).__name__}: {error}. Let it name each state's "
                "group, by a number or a word."
            ) from error
        return [int(x) if isinstance(x, bool | np.bool_ | np.integer) else x for x in values]
    tree = read_expression(
        by if isinstance(by, str) else _SYMPY_NAME.sub(lambda x: x[0].lower(), str(by))
    )
    known = _variables(chain, squares)
    words = {x for each in known.values() for x in each if isinstance(x, str)}
    used, constants = names_in([tree]), chain.model.values
    if unknown := sorted(used - known.keys() - words - constants.keys()):
        raise ExactboardError(
            f"{quoted(unknown[0])} has no value. Write the expression in {listed(known)}. "
            f"{_EXAMPLE}"
        )
    own = {name: columns.repeated(constants[name], len(squares)) for name in used & {*constants}}
    for name in used & known.keys():
        own[name] = columns.column_of(Categorical.of(known[name]).map(columns.as_value))
    for word in used & words - own.keys():
        own[word] = columns.repeated(word, len(squares))
    found = columns.exact(evaluated(tree, Cases(len(squares), own))).map(plain)
    return list(found.map(lambda x: x if isinstance(x, int | str) else str(x)))


def _variables(chain: Chain, squares: Sequence[Any]) -> dict[str, Sequence[Hashable]]:
    """Return the values of X, and of a formula's variables or a named tuple's fields."""
    formula = getattr(chain.model, "formula", None)
    names = [x.name for x in formula.variables] if formula else getattr(squares[0], "_fields", [])
    if len(names) == 1 and formula:
        return {"X": squares, names[0]: squares}
    if not all(isinstance(x, tuple) and len(x) == len(names) for x in squares):
        return {"X": squares}
    return dict(zip(names, zip(*squares, strict=True), strict=True))


def _coarsest(chain: Chain) -> Grouping:
    """Return the fewest lumpable groups that keep endings, labels and rewards apart.

    Each matrix of rewards is one more choice for the solvers' lumping to respect.
    """
    order, labels, stays = np.array(chain.order), _labels(chain), _state_rewards(chain)
    rank = np.zeros(len(chain.space), int)
    rank[order] = np.arange(len(order))
    held: dict[int, list[str]] = {node: [] for node in chain.order}
    for name, nodes in labels.items():
        for node in nodes:
            held[node].append(name)
    kinds = Categorical.of(
        ((chain.squares[x],) if x in chain.finished else (), tuple(held[x]), stays.get(x, ()))
        for x in chain.order
    )
    matrices = [chain.model.matrix_of(chain), *_reward_matrices(chain).values()]
    count = len(matrices)
    choices = np.concatenate([rank[x.sources] * count + k for k, x in enumerate(matrices)])
    entries = Categorical.of(x for matrix in matrices for x in matrix.entries)
    by_choice = choices.argsort(kind="stable")
    codes = (kinds.codes[:, None].astype(np.int64) * count + np.arange(count)).ravel()
    rows = ChoiceRows(
        np.arange(len(order) + 1) * count,
        offsets(np.bincount(choices, minlength=len(codes))),
        np.concatenate([rank[x.targets] for x in matrices])[by_choice],
        entries[by_choice],
        Categorical(codes, range(codes.max() + 1)),
    )
    if (lumping := find_lumping(rows, len(order) + 4, share=1)) is None:
        raise ExactboardError(f"The coarsest groups could not be proved. {_EXAMPLE}")
    blocks = np.full(len(chain.space), -1)
    blocks[order] = lumping.blocks
    return Grouping(chain, range(len(lumping.representatives)), blocks, keeps_endings=True)


# What the lumped chain keeps.


def _labels(chain: Chain) -> dict[str, list[int]]:
    """Return the nodes of each named set of states."""
    names = [*chain.layout.groups, *chain.places.parts]
    return {name: chain.ordered(chain.places.select(name)) for name in names}


def _state_rewards(chain: Chain) -> Mapping[int, Events]:
    """Return what each state earns for its time there, apart from its transitions."""
    if not isinstance(chain.model, ContinuousModel):
        return chain.model.lasting_events
    rates = {node: events for node, events in enumerate(chain.model.reward_rates) if events}
    return {**rates, **chain.model.lasting_events}


def _reward_matrices(chain: Chain) -> dict[str, SparseMatrix]:
    """Return for each event the matrix of a step's probability, or rate, times its mean amount."""
    space, size, found = chain.space, len(chain.space), {}
    inner = chain.nodes - chain.step_boundaries
    for event in sorted(space.event_names):
        amounts = space.amounts({event: ONE})
        if chain.exit_rates is not None:
            amounts = amounts.combine(chain.exit_rates[space.sources], operator.mul)
        earned = space.reward_matrix(amounts).restricted(chain.nodes)
        if inner:
            # The corner of [[P, R], [0, P]] sums a path's rewards, so censoring it sums a step's.
            doubled = {
                i + size: {j + size: p for j, p in x.items()} for i, x in chain.matrix.items()
            }
            for i, row in chain.matrix.items():
                doubled[i] = {**row, **{j + size: x for j, x in earned[i].items()}}
            rows = censored(doubled, [*inner, *(i + size for i in inner)])
            earned = SparseMatrix.of(
                {i: {j - size: x for j, x in rows[i].items() if j >= size} for i in chain.order}
            )
        found[event] = earned
    return found


def _transitions(grouping: Grouping) -> Transitions:
    """Return the lumped chain. An event's amount is its mean, given the two groups."""
    chain, members, names = grouping.chain, grouping.members, grouping.names
    is_timed = chain.model.time == "continuous"
    earned, stays = _kept_rewards(grouping)
    edges, rewards, for_time, absorbing = [], [], [], []
    for block, (node, *_) in enumerate(members):
        row = {j: x for j, x in grouping.sums[node].items() if not (is_timed and j == block)}
        if row.keys() <= {block}:
            absorbing.append(block)
        own = stays.get(node, ())
        if is_timed:  # A jump within a group is no jump, so what it earns is for the time there.
            own += tuple((k, x[node][block]) for k, x in earned.items() if block in x[node])
        for_time.append(own)
        for j, p in (row or {block: ONE}).items():
            edges.append((block, j, p))
            means = [(k, x[node][j] / p) for k, x in earned.items() if row and j in x[node]]
            rewards.append((*own, *means))
    sources, targets, probabilities = zip(*edges, strict=True)
    start = sum_by_key((names[grouping.blocks[i]], x) for i, x in (chain.initial or {}).items())
    rules: dict[str, object] = {"start": start or None, "time": chain.model.time}
    if (finished := _finished(grouping, absorbing)) != absorbing:
        rules["finished"] = [names[block] for block in finished]
    events = tuple(dict.fromkeys([*earned, *(k for own in stays.values() for k, _ in own)]))
    described = (f"{text(x)} = {grouping.in_words(k)}" for k, x in enumerate(names))
    return Transitions(
        list(names),
        np.array(sources),
        np.array(targets),
        Categorical.of(probabilities),
        Categorical.of(rewards),
        events,
        _kept_labels(grouping),
        rules,
        (f"The groups are {few(described, _MOST_DESCRIBED)}.",),
        state_rewards=Categorical.of(for_time) if is_timed else None,
        averaged=dict.fromkeys(earned, "A lumped chain has a step's mean amounts"),
    )


def _finished(grouping: Grouping, absorbing: list[int]) -> list[int]:
    """Return the groups that end play. Of a user's, so does a closed class that becomes one."""
    chain, members = grouping.chain, grouping.members
    if grouping.keeps_endings:
        return [block for block in absorbing if members[block][0] in chain.finished]
    stuck = {min(x) for x in chain.closed_classes if len(x) == 1} - {*chain.finished}
    return [block for block in absorbing if stuck.isdisjoint(members[block])]


def _kept_rewards(
    grouping: Grouping,
) -> tuple[dict[str, dict[int, dict[int, Scalar]]], dict[int, Events]]:
    """Return the block sums and the states' own rewards, of the events that the groups agree on."""
    earned = {k: grouping.sums_of(x) for k, x in _reward_matrices(grouping.chain).items()}
    stays = {node: sum_by_key(own) for node, own in _state_rewards(grouping.chain).items()}
    kept = {
        event
        for event in {*earned, *(name for own in stays.values() for name in own)}
        if grouping.agrees_on(earned.get(event, {}).get)
        and grouping.agrees_on({node: own.get(event) or None for node, own in stays.items()}.get)
    }
    return (
        {event: rows for event, rows in earned.items() if event in kept},
        {node: tuple(x for x in own.items() if x[0] in kept) for node, own in stays.items()},
    )


def _kept_labels(grouping: Grouping) -> dict[str, Indices]:
    """Return the labels and the states' names that stand for whole groups."""
    chain, found = grouping.chain, {}
    words = [x for x in chain.layout.squares if isinstance(x, str) and not WHOLE.fullmatch(x)]
    labels = {word: chain.ordered(chain.places.select(word)) for word in words} | _labels(chain)
    taken = set(grouping.names)
    for name, nodes in labels.items():
        blocks = np.unique(grouping.blocks[nodes])
        if name not in taken and sum(len(grouping.members[k]) for k in blocks) == len(nodes) > 0:
            found[name] = blocks
    return found
