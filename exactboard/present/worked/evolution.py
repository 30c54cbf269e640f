"""The working for where play stands after some steps, and for given rolls."""

from collections.abc import Iterator, Sequence
from typing import Any

from exactboard.analysis.analysis import Analysis
from exactboard.exact.reading import scalar
from exactboard.exact.scalars import ONE, ZERO, Scalar, expression
from exactboard.present.worked.board import Board
from exactboard.present.worked.pieces import (
    Array,
    Equation,
    Name,
    Step,
    Variable,
    added,
    equal,
    joined,
    multiplied,
    number,
)

_MOST_ROWS = 8
_MOST_ROLLS = 40


def after(board: Board, steps: int, wanted: Sequence[int]) -> Iterator[Step]:
    """Yield the working for a number of steps, and check it at the wanted states."""
    walk = board.chain.walk
    yield board.transitions()
    shown = range(steps + 1) if steps < _MOST_ROWS else [0, 1, 2, steps - 1, steps]
    yield first_rows(board, shown)
    before, now = walk.powers.at(max(steps - 1, 0)), walk.powers.at(steps)
    lines: list[Equation] = []
    for node in [j for j in wanted if j in now][: None if board.small else 1] if steps else ():
        terms = (
            multiplied([before[i], walk.steps[i][node]])
            for i in board.chain.ordered(frozenset(before))
            if node in walk.steps[i]
        )
        name = Variable("u", board.name(node), str(steps))
        lines.append([name, "=", *joined("+", terms), "=", number(now[node])])
    if board.small:
        lines.append(equal(added(now.values()), ["1"]))
    yield Step(
        "Check by substitution in the last step, entry by entry. The chances sum to 1.", lines
    )


def first_rows(board: Board, shown: Sequence[int]) -> Step:
    """Return the step that works out the distributions after these numbers of steps."""
    order, powers = board.chain.order, board.chain.walk.powers
    lines: list[Equation] = []
    for step in shown if board.small else ():
        vector = powers.at(step)
        row = Array([[expression(vector.get(node, ZERO)) for node in order]])
        earlier: Equation = [Variable("u", None, str(step - 1)), "*", "P"] if step else []
        lines.append(equal([Variable("u", None, str(step))], earlier, [row]))
    return Step(
        "Let the row vector $u$ hold the chance of each state. It begins as the start, and each "
        "step multiplies it by $P$, so after $n$ steps it is $u P^n$.",
        lines,
    )


def sequence(view: Analysis, rolls: Sequence[Any]) -> Iterator[Step]:
    """Yield the working for the chance of some rolls."""
    played, chain = view.sequence(*rolls), view._chain
    rolls = rolls[0] if len(rolls) == 1 and isinstance(rolls[0], list) else rolls
    path = [Name(chain.layout.label(square)) for square in played.path]
    chances: list[Scalar] = [ONE]
    while len(chances) <= len(rolls) and chances[-1]:
        chances.append(scalar(view.sequence(list(rolls[: len(chances)])).probability))
    factors = [chances[k] / chances[k - 1] for k in range(1, len(chances))]
    yield Step("Follow the play from the start.", [joined("->", ([x] for x in path[:_MOST_ROLLS]))])
    if not factors:
        return
    yield Step(
        "Each move has its own chance, given all before it."
        + " One is impossible." * (not chances[-1]),
        [[Variable("p", str(k)), "=", number(x)] for k, x in enumerate(factors[:_MOST_ROLLS], 1)],
    )
    product = multiplied(factors) if 1 < len(factors) <= _MOST_ROLLS else []
    yield Step(
        "By the Markov property, the chance of them all is the product.",
        [equal(["chance"], product, [number(chances[-1])])],
    )
    before, row = (
        number(chances[-2], factor=True),
        chain.walk.rows[played._sources[len(factors) - 1]],
    )
    ways = added(row.values())
    yield Step(
        "Check by substitution: all the ways that the last move could go add up to the chance of "
        "the moves before it.",
        [[before, "*", "(", *ways, ")", "=", number(chances[-2])]],
    )
