"""Vectors made of others, which stay as lazy as their parts."""

from collections.abc import Iterator
from itertools import chain

from exactboard.exact.linear.sparse import LazyVector, Vector, dot
from exactboard.exact.numbers.scalars import ONE, Scalar, total


class Joined(LazyVector):
    """Two vectors on different nodes as one, times a factor."""

    def __init__(self, first: Vector, second: Vector, factor: Scalar = ONE) -> None:
        self.parts, self.factor = (first, second), factor
        self._known: dict[int, Scalar] = {}

    def weighted(self, weights: Vector) -> Scalar:
        """Return the sum of the entries times these weights."""
        return self.factor * total(dot(weights, part) for part in self.parts)

    def __getitem__(self, node: int) -> Scalar:
        if node not in self._known:
            self._known[node] = super().__getitem__(node)
        return self._known[node]

    def __contains__(self, node: object) -> bool:
        return node in self.parts[0] or node in self.parts[1]

    def __iter__(self) -> Iterator[int]:
        return chain(*self.parts)

    def __len__(self) -> int:
        return sum(map(len, self.parts))


class Scaled(LazyVector):
    """A vector with a factor on each entry, and one on them all."""

    def __init__(self, vector: Vector, factors: Vector, factor: Scalar) -> None:
        self.vector, self.factors, self.factor = vector, factors, factor

    def weighted(self, weights: Vector) -> Scalar:
        """Return the sum of the entries times these weights."""
        scaled = {node: x * self.factors[node] for node, x in weights.items() if node in self}
        return self.factor * dot(scaled, self.vector)

    def __contains__(self, node: object) -> bool:
        return node in self.vector

    def __iter__(self) -> Iterator[int]:
        return iter(self.vector)

    def __len__(self) -> int:
        return len(self.vector)
