"""What every reader of a chain gives: its states, and its transitions in arrays."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from exactboard.linalg.arrays import Categorical, Indices
from exactboard.models.origin import Origin

# A probability, a count, a rate or a reward: its text or a Python number, or once checked a scalar.
Cell = Any
# From, to, and a cell.
Edge = tuple[Hashable, Hashable, Cell]
# The rewards of one transition: each event's name, and an amount.
WrittenRewards = tuple[tuple[str, Cell], ...]
# What a reward is called if its file gives it no name.
UNNAMED = "reward"


class Actions(NamedTuple):
    """An MDP's actions: the one that each transition belongs to, and each one's state and name.

    A state with none is absorbing. An action with no name has None.
    """

    of_transitions: Indices
    states: Indices
    names: Categorical[Hashable]


@dataclass(frozen=True, eq=False)
class Transitions:
    """A chain or a decision process. Transitions between the same two states add up.

    A reader gives them as they were written. `matrix.check.checked` gives them again with exact
    entries, in order, and with nothing left to repair.

    | field | holds |
    |---|---|
    | `rewards` | each transition's, after those of its source, which `state_rewards` has apart |
    | `rules` | those that the file itself gives, such as `start`, `finished` and `time` |
    | `averaged` | the events whose amounts are only means, each with the cause |
    | `origin` | what an export of ours records of its model |
    | `named` | whether the states are more than the places of rows |
    | `directed` | whether the file's form leaves no doubt which end is from, as a list's does |
    | `firsts` | the states that could be called the first, if there are several |
    | `is_typed` | whether a person may have written it, so that it is checked for slips |
    | `is_observed` | whether the entries count the steps of observed sequences |
    | `hints` | for the rules `time` and `orientation`, words that put the default in doubt |
    | `source` | in a pickle, what was written and the rules of its check, if that changed it |
    """

    states: Sequence[Hashable]
    sources: Indices
    targets: Indices
    probabilities: Categorical[Cell]
    rewards: Categorical[WrittenRewards]
    reward_names: tuple[str, ...] = ()
    labels: Mapping[str, Indices] = field(default_factory=dict)
    rules: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    actions: Actions | None = None
    state_rewards: Categorical[WrittenRewards] | None = None
    averaged: Mapping[str, str] = field(default_factory=dict)
    origin: Origin | None = None
    named: bool = True
    directed: bool = True
    firsts: tuple[Hashable, ...] = ()
    is_typed: bool = False
    hints: Mapping[str, str] = field(default_factory=dict)
    is_observed: bool = False
    source: tuple[Transitions, Mapping[str, Any]] | None = None

    @staticmethod
    def of(states: Sequence[Hashable], edges: Sequence[Edge]) -> Transitions:
        """Return the transitions of some edges, which earn nothing."""
        number = {state: k for k, state in enumerate(states)}
        sources, targets = (np.array([number[edge[k]] for edge in edges], int) for k in (0, 1))
        # A list is no number, and is refused as such once its place is known.
        cells = Categorical.of(x if isinstance(x, Hashable) else str(x) for _, _, x in edges)
        return Transitions(states, sources, targets, cells, Categorical.constant((), len(edges)))

    @property
    def edges(self) -> list[Edge]:
        """Each transition, by the names of its two states."""
        ends = (map(self.states.__getitem__, x.tolist()) for x in (self.sources, self.targets))
        return list(zip(*ends, self.probabilities, strict=True))
