"""The blackboard: a chain's matrices and linear equations, with its own numbers and names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from exactboard.chain.chain import Chain
from exactboard.errors import ExactboardError
from exactboard.exact.scalars import ZERO, Scalar, expression
from exactboard.exact.sparse import Matrix, Vector, dot, gathered, restricted
from exactboard.notation.numbers import text
from exactboard.present.worked.pieces import (
    LONGEST,
    Array,
    Equation,
    Piece,
    Step,
    Variable,
    equal,
    joined,
    number,
    scaled,
)

# With more states than this, matrices are left out.
MOST_STATES = 12
_SHORT = 30


@dataclass(frozen=True)
class Board:
    """Writes down the parts of one chain."""

    chain: Chain

    @property
    def small(self) -> bool:
        """Whether the matrices fit on a page."""
        return len(self.chain.order) <= MOST_STATES

    def name(self, node: int) -> str:
        """Return a node's state as text."""
        return text(self.chain.states[node])

    def names(self, nodes: Sequence[int]) -> str:
        """Return some states as a list in words."""
        names = [self.name(node) for node in nodes[:MOST_STATES]]
        if nodes[MOST_STATES:]:
            names.append(f"{len(nodes) - MOST_STATES:,} more")
        return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "none"

    def array(self, matrix: Matrix, rows: Sequence[int], columns: Sequence[int]) -> Array:
        """Return part of a matrix, with its states' names."""
        cells = [[expression(matrix[i].get(j, ZERO)) for j in columns] for i in rows]
        return Array(cells, [*map(self.name, rows)], [*map(self.name, columns)])

    def transitions(self) -> Step:
        """Return the step that sets out the transition matrix."""
        order = self.chain.order
        if not self.small:
            return Step(f"Let $P$ be the transition matrix. Its {len(order):,} rows are left out.")
        matrix = self.array(self.chain.walk.steps, order, order)
        return Step(
            "Write down the transition matrix. Rows are from, and columns are to.",
            [["P", "=", matrix]],
        )

    def within_reach(self) -> "Board":
        """Return the board of just the states that play can reach."""
        walk = self.chain.walk
        kept = walk.reachable
        rows, rests, finished = restricted(walk.rows, kept), walk.rests & kept, walk.finished & kept
        return Board(
            replace(self.chain, walk=replace(walk, rows=rows, rests=rests, finished=finished))
        )


@dataclass(frozen=True)
class System:
    """The equations xᵢ = bᵢ + Σ aᵢⱼ xⱼ for each row i, with the values that solve them."""

    board: Board
    letter: str
    rows: Matrix
    constants: Vector
    values: Vector

    def variable(self, node: int) -> Variable:
        """Return a state's unknown."""
        return Variable(self.letter, self.board.name(node))

    def equations(self) -> list[Equation]:
        """Return the equations in their unknowns. A large chain shows only the first."""
        return [self._unknown(i, self.constants.get(i, ZERO), self.rows[i]) for i in self._shown]

    def solution(self) -> list[Equation]:
        """Return each unknown's value."""
        return [[self.variable(i), "=", number(self._value(i))] for i in self._shown]

    def elimination(self) -> Iterator[Step]:
        """Yield the steps that solve the equations by hand."""
        solved: dict[int, tuple[Scalar, Vector]] = {}
        for node, row in self.rows.items():
            constant, terms = self.constants.get(node, ZERO), dict(row)
            for earlier, (their_constant, theirs) in solved.items():
                if weight := terms.pop(earlier, ZERO):
                    constant += weight * their_constant
                    terms = gathered(
                        [*terms.items(), *((j, weight * x) for j, x in theirs.items())]
                    )
            scale = 1 / (1 - terms.pop(node, ZERO))
            solved[node] = constant * scale, {j: x * scale for j, x in terms.items()}
        yield Step(
            "Solve each equation in turn for its own unknown, putting in the results before it.",
            [self._unknown(node, *result) for node, result in solved.items()],
        )
        if back := [
            self._known(node, *solved[node]) for node in reversed(solved) if solved[node][1]
        ]:
            yield Step("Substitute back, from the last equation to the first.", back)

    def check(self, what: str) -> Step:
        """Return the step that puts the values back into the equations."""
        for node, row in self.rows.items():
            if self.constants.get(node, ZERO) + dot(row, self.values) != self._value(node):
                raise ExactboardError("The working fails its own check. Please report this.")
        rest = f" All {len(self.rows):,} equations hold exactly; here is one." * (
            not self.board.small
        )
        lines = [self._known(i, self.constants.get(i, ZERO), self.rows[i]) for i in self._shown]
        return Step(f"Check by substitution in {what}.{rest}", lines)

    @property
    def _shown(self) -> list[int]:
        start = self.board.chain.walk.initial or {}
        first = [node for node in self.rows if node in start and self.rows[node]]
        return list(self.rows) if self.board.small else [*first, *self.rows][:1]

    def _value(self, node: int) -> Scalar:
        return self.values.get(node, ZERO)

    def _unknown(self, node: int, constant: Scalar, row: Vector) -> Equation:
        terms = self._terms(constant, row, {j: self.variable(j) for j in row}, LONGEST)
        return [self.variable(node), "=", *terms]

    def _known(self, node: int, constant: Scalar, row: Vector) -> Equation:
        longest = LONGEST if self.board.small else _SHORT
        values = {j: number(self._value(j), factor=True, longest=longest) for j in row}
        terms, result = (
            self._terms(constant, row, values, longest),
            number(self._value(node), longest=longest),
        )
        return equal([self.variable(node)], terms, [result] if row else [])

    def _terms(
        self, constant: Scalar, row: Vector, others: Mapping[int, Piece], longest: int
    ) -> list[Piece]:
        terms: list[Sequence[Piece]] = [[number(constant, longest=longest)]] if constant else []
        for j in sorted(row, key=self.board.chain.rank.__getitem__):
            terms.append(scaled(row[j], others[j], longest))
        return joined("+", terms)
