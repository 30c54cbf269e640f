"""What the models of tracks and loops share."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from exactboard.games.explore import Exploration, explore
from exactboard.games.model import Model
from exactboard.limits import in_force


@dataclass(frozen=True)
class Counter:
    """A count that a rule keeps in the state, up to `size`.

    `runs_on` says of a state that play from it can take the count through all its values.
    """

    rule: str
    size: int
    runs_on: Callable[[Any], object]


@dataclass(frozen=True, kw_only=True)
class BoardModel(Model):
    """A model whose rules can tell, long before exploring would, that it has too many states."""

    counters: Sequence[Counter] = ()

    def explore(self, roots: Sequence[Hashable]) -> Exploration:
        """Return the state space that some states lead to."""
        too_long = [each for each in self.counters if each.size > in_force().states]

        def check(state: Hashable) -> None:
            for counter in too_long if isinstance(state, tuple) else ():
                if counter.runs_on(state):
                    cause = f"{counter.rule}: It needs a state for each count, which is too many"
                    raise in_force().refusal("states", cause)

        return explore(self.game, roots, self.values, check if too_long else None)
