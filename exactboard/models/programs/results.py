"""The events of a program's chain: one for each part of its result that is a number."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from exactboard.linalg.arrays import Categorical, Indices
from exactboard.markov.state_space import Events
from exactboard.models.programs.endings import (
    FIRST,
    Counted,
    Counts,
    Path,
    Returned,
    Unlisted,
    leaves,
    number_of,
    spelled,
)
from exactboard.models.programs.running.freezing import Effect
from exactboard.models.programs.running.unread import Slot
from exactboard.models.weights import by_node
from exactboard.numbers.scalars import Scalar

# The parts of the result whose counts must be part of the state.
Held = frozenset[Path | None]


class Results:
    """Each ending's `Returned`, and the `events` on each transition.

    Making it restarts the search if a count turns out to be no sum of rewards. With `has_choices`,
    each part must be one sum for all endings, as best play needs.
    """

    def __init__(
        self,
        endings: Mapping[int, Any],
        edges: tuple[int, Indices, Indices, Categorical[Effect]],
        held: Held,
        *,
        has_choices: bool,
    ) -> None:
        self._edges, self._endings, self._has_choices = edges, endings, has_choices
        self._size, _, self._targets, _ = edges
        self.events: Categorical[Events] = Categorical.constant((), len(self._targets))
        self._names = defaultdict[int, dict[Path, str]](dict)
        self._totals: list[Path] = []
        parts = defaultdict[Path, dict[int, Any]](dict)
        for node, value in endings.items():
            for path, part in leaves(value):
                parts[path][node] = part
        for path, values in parts.items():
            counts = {node: x for node, x in values.items() if type(x) is Counted}
            is_first = not path or path[0] == 0 or isinstance(path[0], str)
            is_held = any(path[: len(x)] == x if x is not FIRST else is_first for x in held)
            for value in values.values() if is_held else ():
                if type(value) is Unlisted:
                    value.detail.hold_whole()
            if counts and is_held:
                next(iter(next(iter(counts.values())).form))[0].hold_whole()  # type: ignore[call-overload]
            if not self._add_total(path, values, counts):
                self._add_by_form(path, counts)

    def of(self, node: int) -> Returned:
        """Return what one ending returns."""
        return Returned(self._endings[node], self._names.get(node, {}), self._totals)

    @cached_property
    def _counts(self) -> Counts:
        return Counts(*self._edges)

    def _add_total(self, path: Path, values: dict[int, Any], counts: dict[int, Counted]) -> bool:
        """Add one event that gives a part at every ending, and say whether there is one."""
        numbers = {node: number_of(x) for node, x in values.items() if node not in counts}
        if len(values) < len(self._endings) or any(x is None for x in numbers.values()):
            return False
        amounts = by_node(self._size, numbers)[self._targets]  # type: ignore[arg-type]
        if counts:
            rewards = self._counts.rewards(dict.fromkeys(numbers) | counts)
            if isinstance(rewards, list):
                return _hold_whole(rewards) if self._has_choices else False
            amounts = amounts.combine(rewards, operator.add)
        self._totals.append(path)
        self._add(spelled(path), amounts, path, counts)
        return True

    def _add_by_form(self, path: Path, counts: dict[int, Counted]) -> None:
        """Add an event for each count that some endings return."""
        groups = defaultdict[Hashable, dict[int, Counted]](dict)
        for node, count in counts.items():
            groups[count.form][node] = count
        for number, group in enumerate(groups.values(), 1):
            if isinstance(rewards := self._counts.rewards(group), list):
                _hold_whole(rewards)
            self._add(f"count {number} of {spelled(path)}", rewards, path, group)

    def _add(
        self, name: str, amounts: Categorical[Scalar], path: Path, counts: Mapping[int, Counted]
    ) -> None:
        for node in counts:
            self._names[node][path] = name
        # The last transition names the event even if it adds 0, so that the event is always known.
        is_last = np.isin(self._targets, list(self._endings)).astype(int)
        named = amounts.combine(
            Categorical(is_last, [False, True]), lambda x, last: ((name, x),) if x or last else ()
        )
        self.events = self.events.combine(named, operator.add)


def _hold_whole(slots: list[Slot]) -> NoReturn:
    for slot in slots:
        slot.detail.is_whole = True
    slots[0].detail.hold_whole()
