"""Sparse vectors and square matrices of scalars, indexed by node."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeAlias, TypeVar

import sympy
from flint import fmpq, fmpq_mat
from sympy.polys.matrices import DomainMatrix

from exactboard.exact.scalars import Scalar, expression, total

Vector: TypeAlias = Mapping[int, Scalar]
Matrix: TypeAlias = Mapping[int, Vector]
Key = TypeVar("Key")


def gathered(pairs: Iterable[tuple[Key, Scalar]]) -> dict[Key, Scalar]:
    """Return the sum of the values for each key."""
    sums: dict[Key, Scalar] = {}
    for key, value in pairs:
        sums[key] = sums[key] + value if key in sums else value
    return sums


def dot(first: Vector, second: Vector) -> Scalar:
    """Return the inner product."""
    return total(value * second[node] for node, value in first.items() if node in second)


def times(vector: Vector, matrix: Matrix) -> dict[int, Scalar]:
    """Return the row vector times the matrix."""
    return gathered(
        (target, mass * chance)
        for node, mass in vector.items()
        for target, chance in matrix[node].items()
    )


def restricted(matrix: Matrix, nodes: Collection[int]) -> Matrix:
    """Return the rows and columns of these nodes."""
    kept = set(nodes)
    return {i: {j: value for j, value in matrix[i].items() if j in kept} for i in sorted(kept)}


def transposed(matrix: Matrix) -> Matrix:
    """Return the transpose."""
    columns: dict[int, dict[int, Scalar]] = {node: {} for node in matrix}
    for i, row in matrix.items():
        for j, value in row.items():
            columns[j][i] = value
    return columns


def entries(matrix: Matrix) -> Iterator[Scalar]:
    """Yield every stored entry."""
    for row in matrix.values():
        yield from row.values()


def is_numeric(values: Iterable[Scalar]) -> bool:
    """Say whether no value has a symbol."""
    return all(isinstance(value, fmpq) for value in values)


def is_acyclic(matrix: Matrix) -> bool:
    """Say whether the only cycles are loops on one node."""
    try:
        TopologicalSorter({i: row.keys() - {i} for i, row in matrix.items()}).prepare()
    except CycleError:
        return False
    return True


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
