"""The stationary distribution of a reversible chain, by ratios or by a graph's degrees."""

from collections.abc import Iterator
from itertools import pairwise

from exactboard.linalg.vectors import Vector, sum_by_key
from exactboard.models.matrix import MatrixModel
from exactboard.numbers.scalars import ZERO, total
from exactboard.worked.pieces import (
    Equation,
    Step,
    Variable,
    added,
    equal,
    multiplied,
    number,
    scaled,
)
from exactboard.worked.writer import ChainWriter


def is_balanced(writer: ChainWriter, pi: Vector) -> bool:
    """Say whether the stationary distribution of a closed class is in detailed balance."""
    rows = {i: writer.matrix[i] for i in pi}
    return all(
        pi[i] * x == pi[j] * rows[j].get(i, ZERO) for i, row in rows.items() for j, x in row.items()
    )


def detailed_balance(writer: ChainWriter, pi: Vector) -> Iterator[Step]:
    """Yield the steps to a stationary distribution that is in detailed balance."""
    entry = writer.words.matrix.lower()
    yield Step(
        f"Try detailed balance, $pi_i {entry}_ij = pi_j {entry}_ji$ for all $i$ and $j$. A "
        "distribution that satisfies it is stationary, as summing over $i$ gives "
        f"${writer.words.balance.format('pi')}$."
    )
    degrees = _degrees(writer, pi)
    yield from _by_degrees(writer, pi, degrees) if degrees else _by_ratios(writer, pi)


def flows(writer: ChainWriter, pi: Vector, i: int, j: int) -> Equation:
    """Return detailed balance for two states, with each side worked out."""

    def flow(i: int, j: int) -> list[Equation]:
        names: Equation = [Variable("pi", writer.name(i)), "*", _entry(writer, i, j)]
        return [names, multiplied([pi[i], writer.matrix[i][j]])]

    return equal(*flow(i, j), [number(pi[i] * writer.matrix[i][j])], *flow(j, i)[::-1])


def _entry(writer: ChainWriter, i: int, j: int) -> Variable:
    return writer.entry(i, j, letter=writer.words.matrix.lower())


def _by_ratios(writer: ChainWriter, pi: Vector) -> Iterator[Step]:
    """Yield the ratios along a spanning tree, their sum, and the test of any other pairs."""
    first, matrix, rank = next(iter(pi)), writer.matrix, writer.chain.rank
    parents, reached = {first: first}, [first]
    for i in reached:
        for j in sorted(matrix[i], key=rank.__getitem__):
            if j not in parents:
                parents[j] = i
                reached.append(j)
    pairs = ((i, j) for i in pi for j in matrix[i] if rank[i] < rank[j])
    others = [(i, j) for i, j in pairs if parents[j] != i and parents[i] != j]
    if len(pi) > 2 and not others and all(parents[j] == i for i, j in pairwise(pi)):
        sentence = "This is a birth-and-death chain: it moves only between neighbouring states. "
        sentence += "So each $pi_j$ follows from the one before, as a multiple of {}."
    else:
        sentence = (
            "Each $pi_j$ follows from that of a state that leads to $j$, as a multiple of {}."
        )
    base, lines = Variable("pi", writer.name(first)), list[Equation]()
    for j in reached[1 : None if writer.is_small else 4]:
        i = parents[j]
        before = Variable("pi", writer.name(i))
        named: Equation = ["(", _entry(writer, i, j), "/", _entry(writer, j, i), ")", "*", before]
        ratio = scaled(matrix[i][j] / matrix[j][i], before)
        lines.append(
            equal([Variable("pi", writer.name(j))], named, ratio, scaled(pi[j] / pi[first], base))
        )
    yield Step(sentence + ("" if writer.is_small else " The first are these."), lines, [[base]])
    terms: Equation = ["(", *added(x / pi[first] for x in pi.values()), ")", "*", base]
    summed = equal(["1"], terms if writer.is_small else [], scaled(1 / pi[first], base))
    yield Step(
        "The probabilities sum to 1, which fixes {}.", [summed, *_values(writer, pi)], [[base]]
    )
    if others:
        sentence = "Detailed balance holds for each other pair that is joined, too"
        shown = sorted(others, key=lambda x: (rank[x[0]], rank[x[1]]))[
            : None if writer.is_small else 1
        ]
        lines = [flows(writer, pi, i, j) for i, j in shown]
        yield Step(
            sentence + ("." if shown == others or writer.is_small else ". Here is one."), lines
        )


def _values(writer: ChainWriter, pi: Vector) -> list[Equation]:
    return [[Variable("pi", writer.name(i)), "=", number(pi[i])] for i in writer.shown(pi)]


def _degrees(writer: ChainWriter, pi: Vector) -> Vector | None:
    """Return the degrees of a class's states, if its steps are those of a walk on a graph."""
    model = writer.chain.model
    if not (isinstance(model, MatrixModel) and model.edges) or writer.words.matrix != "P":
        return None
    ends = ((model.number(end), x) for a, b, x in model.edges for end in {a, b})
    degrees = {i: x for i, x in sum_by_key(ends).items() if i in pi}
    whole = total(degrees.values())
    return {i: degrees[i] for i in pi} if all(degrees[i] == pi[i] * whole for i in pi) else None


def _by_degrees(writer: ChainWriter, pi: Vector, degrees: Vector) -> Iterator[Step]:
    shown, whole = writer.shown(pi), total(degrees.values())
    yield Step(
        "On a graph, $d_i p_ij$ is the weight of the edge between $i$ and $j$, which is the same "
        "from both ends. So the degrees are in detailed balance, and $pi_i = d_i / D$, where $D$ "
        "is their sum.",
        [
            equal(["D"], added(degrees.values()) if writer.is_small else [], [number(whole)]),
            *(
                equal(
                    [Variable("pi", writer.name(i))],
                    [Variable("d", writer.name(i)), "/", "D"],
                    [number(pi[i])],
                )
                for i in shown
            ),
        ],
    )
