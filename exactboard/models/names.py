"""What the squares and events that users name stand for in a state space."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from exactboard.errors import ExactboardError
from exactboard.linalg.graph import NodeSet
from exactboard.markov.state_space import StateSpace
from exactboard.models.model import Model
from exactboard.results.layout import Layout, Places

if TYPE_CHECKING:
    from exactboard.models.compiled import CompiledModel


@dataclass(frozen=True, eq=False)
class Names:
    """The names of some `nodes` of a space, which may be a chain or still have choices.

    Where a condition has taken transitions out of `space`, `whole` still has them.
    """

    compiled: CompiledModel
    space: StateSpace
    nodes: NodeSet
    whole: StateSpace

    @property
    def model(self) -> Model:
        """The model that gave the space."""
        return self.compiled.model

    @cached_property
    def squares(self) -> Sequence[Hashable]:
        """Each node's square."""
        return self.model.squares_of(self.space.states)

    @cached_property
    def layout(self) -> Layout:
        """The model's squares. A game's are those met from this start or from its own."""
        if self.model.layout:
            return self.model.layout
        compiled, usual = self.compiled, self.compiled.usual.space.states
        if usual is self.space.states:
            compiled.usual_layout = compiled.usual_layout or Layout(in_order(self.squares))
            return compiled.usual_layout
        return Layout(in_order([*self.squares, *map(self.model.square_of, usual)]))

    @cached_property
    def events(self) -> frozenset[str]:
        """The names of the model's events. A game's are found in the same way."""
        spaces = [self.whole] if self.model.layout else [self.whole, self.compiled.usual.space]
        return frozenset(self.model.events).union(*(space.event_names for space in spaces))

    @cached_property
    def places(self) -> Places:
        """The nodes that each square, group or part stands for."""
        if (
            isinstance(self.squares, range)
            and self.squares == range(len(self.nodes))
            and not self.model.parts
        ):
            return Places(self.layout, _OwnNumbers(self.squares), {})
        members = list(self.nodes)
        squares = list(map(self.squares.__getitem__, members))
        nodes: Mapping[Hashable, Sequence[int]] = dict(zip(squares, zip(members), strict=True))
        if len(nodes) < len(members):
            shared: dict[Hashable, list[int]] = {square: [] for square in nodes}
            for square, node in zip(squares, members, strict=True):
                shared[square].append(node)
            nodes = shared
        parts = {
            name: [node for node in members if holds(self.space.states[node])]
            for name, holds in self.model.parts.items()
        }
        return self.compiled.places(self.layout, nodes, parts)

    def targets(self, keys: Sequence[object], purpose: str) -> frozenset[int]:
        """Return the nodes of a question's squares, which may come as one list."""
        if not (keys := unpacked(keys)):
            raise ExactboardError(f"{purpose} needs a {self.layout.noun}. Give one or more.")
        return self.places.select(*map(self.model.as_square, keys))


def unpacked(keys: Sequence[object]) -> Sequence[object]:
    """Return a question's squares, which may come as one list."""
    return list(keys[0]) if len(keys) == 1 and isinstance(keys[0], list | set | range) else keys


@dataclass(frozen=True)
class _OwnNumbers(Mapping[Hashable, tuple[int]]):
    """The nodes of squares that are the nodes' own numbers, as a model checker's states are."""

    squares: range

    def __getitem__(self, square: Hashable) -> tuple[int]:
        if not isinstance(square, int) or square not in self.squares:
            raise KeyError(square)
        return (square,)

    def __iter__(self) -> Iterator[int]:
        return iter(self.squares)

    def __len__(self) -> int:
        return len(self.squares)


def in_order(values: Iterable[Hashable]) -> list[Hashable]:
    """Return the values without repeats: numbers first, and each type sorted if it can be.

    >>> in_order(["bust", 3, 0, 3])
    [0, 3, 'bust']
    """
    distinct, ordered = dict.fromkeys(values), list[Hashable]()
    for kind in dict.fromkeys([int, *map(type, distinct)]):
        alike = [value for value in distinct if type(value) is kind]
        try:
            ordered += sorted(alike)  # type: ignore[type-var]
        except TypeError:
            ordered += alike
    return ordered
