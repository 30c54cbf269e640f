"""What the models of tracks and loops share."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from exactboard.games.explore import Exploration, Follow, explore
from exactboard.games.model import Model
from exactboard.games.rules.overrides import overridden
from exactboard.limits import in_force


@dataclass(frozen=True)
class Counter:
    """A count that a rule keeps in the state, up to `size`.

    `is_unbounded` tests a state: if true, play from it can take the count through all its values.
    """

    rule: str
    size: int
    is_unbounded: Callable[[Any], object]


@dataclass(frozen=True, kw_only=True)
class BoardModel(Model):
    """The model of a track or a loop, made from its checked `rules`.

    Its `counters` can show that there are too many states, long before exploring would.
    """

    words_give_start = True

    rules: Any
    counters: Sequence[Counter] = ()

    @staticmethod
    def overridden(rules: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return unchecked rules of this family with the changes made."""
        return overridden(rules, changes)

    def effective_rules(self) -> dict[str, Any]:
        """Return every rule's value, defaults included."""
        return {each.name: getattr(self.rules, each.name) for each in fields(self.rules)}

    def variants(self) -> list[dict[str, Any]]:
        """Return the changes that the rule `variants` lists."""
        return [self.overridden({}, changes) for changes in self.rules.variants.values()]

    def explore(self, roots: Sequence[Hashable], follow: Follow | None = None) -> Exploration:
        """Return the state space that some states lead to."""
        too_long = [each for each in self.counters if each.size > in_force().states]

        def check(state: Hashable) -> None:
            for counter in too_long if isinstance(state, tuple) else ():
                if counter.is_unbounded(state):
                    cause = f"{counter.rule}: It needs a state for each count, which is too many"
                    raise in_force().refusal("states", cause)

        return explore(self.game, roots, self.values, check if too_long else None, follow)
