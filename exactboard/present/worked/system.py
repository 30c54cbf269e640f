"""Linear equations with an unknown for each state: set out, solved by hand, and checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from exactboard.errors import ExactboardError
from exactboard.exact.linear.vectors import Matrix, Vector, dot, sum_by_key
from exactboard.exact.numbers.scalars import ZERO, Scalar
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.pieces import (
    LONGEST,
    Check,
    Equation,
    Piece,
    Step,
    Variable,
    cut_short,
    equal,
    joined,
    number,
    scaled,
)

# The longest that a value stands whole in a large chain's check, which has many terms.
_SHORT = 30


@dataclass(frozen=True)
class System:
    """The equations xᵢ = bᵢ + Σ aᵢⱼ xⱼ for each row i, with the values that solve them."""

    board: Blackboard
    letter: str
    rows: Matrix
    constants: Vector
    values: Vector

    def variable(self, node: int) -> Variable:
        """Return a state's unknown."""
        return Variable(self.letter, self.board.name(node))

    def equations(self) -> list[Equation]:
        """Return the equations in their unknowns."""
        return [self._unknown(i, self._constant(i), self.rows[i]) for i in self._shown]

    def solution(self) -> list[Equation]:
        """Return each unknown's value."""
        return [[self.variable(i), "=", number(self._value(i))] for i in self._shown]

    def from_start(self, name: Piece) -> Equation:
        """Return the average of the values over the start."""
        start = self.board.chain.start
        terms = (scaled(x, self.variable(i)) for i, x in start.items() if i in self.rows)
        return [name, "=", *joined("+", terms), "=", number(dot(start, self.values))]

    def elimination(self) -> Iterator[Step]:
        """Yield the steps that solve the equations by hand."""
        solved: dict[int, tuple[Scalar, Vector]] = {}
        for node, row in self.rows.items():
            constant, terms = self._constant(node), dict(row)
            for earlier, (their_constant, theirs) in solved.items():
                if weight := terms.pop(earlier, ZERO):
                    constant += weight * their_constant
                    put_in = ((j, weight * x) for j, x in theirs.items())
                    terms = sum_by_key([*terms.items(), *put_in])
            scale = 1 / (1 - terms.pop(node, ZERO))
            solved[node] = constant * scale, {j: x * scale for j, x in terms.items()}
        yield Step(
            "Solve each equation in turn for its own unknown, putting in the results before it.",
            [self._unknown(node, *result) for node, result in solved.items()],
        )
        back = [self._known(i, b, row) for i, (b, row) in reversed(solved.items()) if row]
        if back:
            yield Step("Substitute back, from the last equation to the first.", back)

    def check(self, what: str) -> Check:
        """Return the step that puts the values back into the equations."""
        for node, row in self.rows.items():
            if self._constant(node) + dot(row, self.values) != self._value(node):
                raise ExactboardError("The working fails its own check. Please report this.")
        lines = [self._known(i, self._constant(i), self.rows[i]) for i in self._shown]
        # A decimal may stand for a long fraction, but nothing readable stands for a long formula.
        lines = [line for line in lines if all(x.value.is_number for x in cut_short(line))]
        sentence = f"Check by substitution in {what}."
        if len(lines) < len(self.rows):
            sentence += " Every equation holds exactly"
            sentence += "; not all are shown." if lines else ", but is too long to show."
        return Check(sentence, lines)

    @property
    def _shown(self) -> list[int]:
        return self.board.shown(self.rows)

    def _constant(self, node: int) -> Scalar:
        return self.constants.get(node, ZERO)

    def _value(self, node: int) -> Scalar:
        return self.values.get(node, ZERO)

    def _unknown(self, node: int, constant: Scalar, row: Vector) -> Equation:
        terms = self._terms(constant, row, {j: self.variable(j) for j in row}, LONGEST)
        return [self.variable(node), "=", *terms]

    def _known(self, node: int, constant: Scalar, row: Vector) -> Equation:
        longest = LONGEST if self.board.small else _SHORT
        values = {j: number(self._value(j), factor=True, longest=longest) for j in row}
        terms = self._terms(constant, row, values, longest)
        result = [number(self._value(node), longest=longest)] if row else []
        return equal([self.variable(node)], terms, result)

    def _terms(
        self, constant: Scalar, row: Vector, others: Mapping[int, Piece], longest: int
    ) -> list[Piece]:
        terms: list[Equation] = [[number(constant, longest=longest)]] if constant else []
        for j in sorted(row, key=self.board.chain.rank.__getitem__):
            terms.append(scaled(row[j], others[j], longest))
        return joined("+", terms)
