"""Sparse vectors and square matrices of scalars, indexed by node."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import sympy
from flint import fmpq, fmpq_mat
from sympy.polys.matrices import DomainMatrix

from exactboard.exact.numbers.scalars import ONE, Scalar, expression, total

Vector: TypeAlias = Mapping[int, Scalar]
Matrix: TypeAlias = Mapping[int, Vector]
Key = TypeVar("Key")

# Rows that reach no further than this, on average, stay sparse under elimination.
_NARROW = 8


class SolverNotApplicableError(Exception):
    """A fast solver can't prove its result for this system, and another must take over."""


class LazyVector(Mapping[int, Scalar]):
    """A vector whose entries cost work, and where a weighted sum costs no more than one."""

    @abstractmethod
    def weighted(self, weights: Vector) -> Scalar:
        """Return the sum of the entries times these weights."""

    def __getitem__(self, node: int) -> Scalar:
        if node not in self:
            raise KeyError(node)
        return self.weighted({node: ONE})

    @abstractmethod
    def __contains__(self, node: object) -> bool: ...


def sum_by_key(pairs: Iterable[tuple[Key, Scalar]]) -> dict[Key, Scalar]:
    """Return the sum of the values for each key."""
    sums: dict[Key, Scalar] = {}
    for key, value in pairs:
        sums[key] = sums[key] + value if key in sums else value
    return sums


def dot(first: Vector, second: Vector) -> Scalar:
    """Return the inner product. Of two lazy vectors, the first is worked out in full."""
    if isinstance(second, LazyVector):
        return second.weighted(first)
    if len(second) < len(first):
        first, second = second, first
    return total(value * second[node] for node, value in first.items() if node in second)


def times(vector: Vector, matrix: Matrix) -> dict[int, Scalar]:
    """Return the row vector times the matrix."""
    return sum_by_key(
        (target, mass * chance)
        for node, mass in vector.items()
        for target, chance in matrix[node].items()
    )


def restricted(matrix: Matrix, nodes: Collection[int]) -> Matrix:
    """Return the rows and columns of these nodes."""
    kept = set(nodes)
    rows = ((node, matrix[node]) for node in sorted(kept))
    return {
        node: row if kept.issuperset(row) else {j: x for j, x in row.items() if j in kept}
        for node, row in rows
    }


def transposed(matrix: Matrix) -> Matrix:
    """Return the transpose."""
    columns: dict[int, dict[int, Scalar]] = {node: {} for node in matrix}
    for i, row in matrix.items():
        for j, value in row.items():
            columns[j][i] = value
    return columns


def entries(matrix: Matrix) -> Iterator[Scalar]:
    """Return every stored entry."""
    return chain.from_iterable(row.values() for row in matrix.values())


def is_numeric(values: Iterable[Scalar]) -> bool:
    """Say whether no value has a symbol."""
    return set(map(type, values)) <= {fmpq}


def is_narrow(matrix: Matrix) -> bool:
    """Say whether the rows reach only near their own nodes, so that elimination stays sparse."""
    reaches = (max((abs(node - j) for j in row), default=0) for node, row in matrix.items())
    return sum(reaches) <= _NARROW * len(matrix)


def reverse_topological_order(matrix: Matrix) -> list[int] | None:
    """Return the nodes, each after all that it leads to; None if two lie on one cycle."""
    waiting = dict.fromkeys(matrix, 0) | Counter(chain.from_iterable(matrix.values()))
    for node, row in matrix.items():
        waiting[node] -= node in row
    order = [node for node in matrix if not waiting[node]]
    # The list grows as the loop runs.
    for node in order:
        for target in matrix[node]:
            waiting[target] -= 1
            if not waiting[target]:
                order.append(target)
    return order[::-1] if len(order) == len(matrix) else None


def dense(matrix: Mapping[int, Mapping[int, Any]]) -> fmpq_mat:
    """Return a matrix of numbers as flint's, with nodes in the order of its rows."""
    place = {node: index for index, node in enumerate(matrix)}
    result = fmpq_mat(len(place), len(place))
    for i, row in matrix.items():
        for j, value in row.items():
            result[place[i], place[j]] = value
    return result


def sympy_matrix(matrix: Matrix, order: list[int]) -> sympy.Matrix:
    """Return the rows and columns of the nodes in `order` as the matrix that users hold."""
    place = {node: index for index, node in enumerate(order)}
    rows = {
        place[i]: {place[j]: expression(x) for j, x in matrix[i].items() if x and j in place}
        for i in order
    }
    held = DomainMatrix.from_dod(rows, (len(order), len(order)), sympy.EXRAW)
    # Over QQ sympy's algebra is far quicker, but long entries would forget how to print.
    plain = all(
        type(entry).__module__ == sympy.Rational.__module__
        for row in rows.values()
        for entry in row.values()
    )
    return (held.convert_to(sympy.QQ) if plain else held).to_Matrix()
