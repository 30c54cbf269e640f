"""The canonical form of a chain, and its fundamental matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from exactboard.exact.linear.matrix import SparseMatrix
from exactboard.exact.linear.solve import inverse_rows, solve
from exactboard.exact.linear.vectors import Matrix, Vector, dot
from exactboard.exact.numbers.scalars import ONE, ZERO, expression
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.pieces import Array, Equation, Step
from exactboard.present.worked.system import System


@dataclass(frozen=True)
class Canonical:
    """A chain with its transient states first."""

    board: Blackboard

    @cached_property
    def transient(self) -> list[int]:
        """The states of Q, in order."""
        return self.board.chain.ordered(self.board.chain.transient)

    @cached_property
    def recurrent(self) -> list[int]:
        """The states of the closed classes, in order."""
        chain = self.board.chain
        return chain.ordered(chain.step_boundaries - chain.transient)

    @property
    def is_absorbing(self) -> bool:
        """Whether each closed class is a single state."""
        return all(self.board.chain.step_matrix[node] == {node: 1} for node in self.recurrent)

    @cached_property
    def sparse_q(self) -> SparseMatrix:
        """The transitions among transient states, for the solvers."""
        return self.board.chain.step_matrix.restricted(self.transient)

    @cached_property
    def q(self) -> Matrix:
        """The same, with its rows in order."""
        return {node: self.sparse_q[node] for node in self.transient}

    @cached_property
    def n(self) -> Array:
        """The fundamental matrix."""
        return self._square(inverse_rows(self.sparse_q, self.transient))

    @cached_property
    def i_minus_q(self) -> Array:
        """The inverse of the fundamental matrix."""
        rows = {i: {j: int(i == j) - row.get(j, ZERO) for j in self.q} for i, row in self.q.items()}
        return self._square(rows)

    def opening(self) -> Iterator[Step]:
        """Yield the steps from the transition matrix to N."""
        board, steps = self.board, self.board.chain.step_matrix
        kind = "absorbing states" if self.is_absorbing else "states of closed classes"
        names = board.names(self.transient), board.names(self.recurrent)
        sentence = (
            f"For the canonical form, put the transient states ({{}}) before the {kind} ({{}})."
        )
        blocks = "$Q$ holds the moves among transient states, and $R$ the moves out of them."
        meaning = (
            "The fundamental matrix is $N = (I - Q)^-1$. Its entry in row $i$ and column $j$ is "
            "the expected number of steps begun in $j$, from $i$."
        )
        if not board.small:
            yield Step(f"{sentence} {blocks} They are too large to print.", names=names)
            yield Step(meaning)
            return
        order = self.transient + self.recurrent
        yield Step(sentence, [["P", "=", board.array(steps, order, order)]], names)
        exits = board.array(steps, self.transient, self.recurrent)
        yield Step(blocks, [["Q", "=", self._square(self.q)], ["R", "=", exits]])
        inverse: Equation = ["N", "=", "(I - Q)^-1", "=", self.n]
        yield Step(meaning, [["I - Q", "=", self.i_minus_q], inverse])

    def system(self, letter: str, constants: Vector) -> System:
        """Return the equations x = b + Qx, solved."""
        return System(self.board, letter, self.q, constants, solve(self.sparse_q, constants))

    def entering(self, recurrent: Sequence[int]) -> System:
        """Return the equations for the chance of leaving the transient states for one of these."""
        steps, inside = self.board.chain.step_matrix, dict.fromkeys(recurrent, ONE)
        return self.system("b", {node: dot(steps[node], inside) for node in self.transient})

    def product(self, formula: str, system: System) -> list[Equation]:
        """Return x = N·b worked out, or for a large chain the one entry that matters."""
        if not self.board.small:
            return [*system.equations(), *system.solution()]
        right, result = self._column(system.constants), self._column(system.values)
        return [[system.letter, "=", formula, "=", self.n.unnamed(), "*", right, "=", result]]

    def _square(self, matrix: Matrix) -> Array:
        return self.board.array(matrix, self.transient, self.transient)

    def _column(self, vector: Vector) -> Array:
        return Array([[expression(vector.get(node, ZERO))] for node in self.transient])
