"""A chain as every writer needs it: states numbered in order, with names."""

from dataclasses import dataclass

from exactboard.errors import located, printable
from exactboard.exact.linear.vectors import Vector
from exactboard.exact.numbers.scalars import Scalar, expression
from exactboard.formats.tables.grid import require_distinct
from exactboard.games.chain import Chain
from exactboard.notation.numbers import text


@dataclass(frozen=True)
class Listing:
    """A chain whose states are numbered from 0. `start` is empty if none was given."""

    title: str
    names: list[str]
    rows: list[Vector]
    start: Vector
    finished: frozenset[int]


def listing(chain: Chain) -> Listing:
    """Return the chain of whole steps, in the order of its states."""
    rank, rows = chain.rank, dict(chain.step_matrix.items())

    def renumbered(vector: Vector) -> Vector:
        return {rank[node]: vector[node] for node in sorted(vector, key=rank.__getitem__)}

    names = [printable(text(chain.states[node])) for node in chain.order]
    with located("The states can't be told apart in a file"):
        require_distinct(names, "state")
    return Listing(
        title=printable(chain.model.game.name),
        names=names,
        rows=[renumbered(rows[node]) for node in chain.order],
        start=renumbered(chain.initial or {}),
        finished=frozenset(rank[node] for node in chain.finished),
    )


def written(value: Scalar) -> str:
    """Return a probability as text that reads back as itself."""
    return text(expression(value)).replace("**", "^")
