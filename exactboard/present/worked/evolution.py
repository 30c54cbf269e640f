"""The working for where play stands after some steps."""

from collections.abc import Iterator, Sequence

from exactboard.exact.numbers.scalars import ZERO, expression
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.pieces import (
    Array,
    Check,
    Equation,
    Step,
    Variable,
    added,
    equal,
    joined,
    multiplied,
    number,
)

_MOST_ROWS = 8


def after(board: Blackboard, steps: int) -> Iterator[Step]:
    """Yield the working for a number of steps, and check it at the states that are asked for."""
    yield board.transitions()
    yield first_rows(board, range(steps + 1) if steps < _MOST_ROWS else [0, 1, 2, steps - 1, steps])
    if steps == 0:
        return
    chain = board.chain
    before, now = chain.powers.at(steps - 1), chain.powers.at(steps)
    held = chain.ordered(frozenset(before))
    lines: list[Equation] = []
    for node in board.shown([j for j in board.asked or chain.order if j in now] or board.asked):
        sources = [i for i in held if node in chain.step_matrix[i]]
        terms = joined("+", (multiplied([before[i], chain.step_matrix[i][node]]) for i in sources))
        result = [number(now[node])] if sources else []
        lines.append(equal([Variable("u", board.name(node), str(steps))], terms, result))
    if board.small:
        lines.append(equal(added(now[node] for node in chain.order if node in now), ["1"]))
    yield Check(
        "Check by substitution in the last step, entry by entry. The chances sum to 1.", lines
    )


def first_rows(board: Blackboard, shown: Sequence[int]) -> Step:
    """Return the step that works out the distributions after these numbers of steps."""
    sentence = (
        "Let the row vector $u$ hold the chance of each state. It begins as the start, and each "
        "step multiplies it by $P$, so after $n$ steps it is $u P^n$."
    )
    return Step(sentence, [_row(board, step) for step in shown] if board.small else [])


def _row(board: Blackboard, step: int) -> Equation:
    vector = board.chain.powers.at(step)
    row = Array([[expression(vector.get(node, ZERO)) for node in board.chain.order]])
    earlier: Equation = [Variable("u", None, str(step - 1)), "*", "P"] if step else []
    return equal([Variable("u", None, str(step))], earlier, [row])
