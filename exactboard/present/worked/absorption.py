"""The working for the fundamental matrix, and for the visits and outcomes that come from it."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from exactboard.exact.linear.solve import solve_left
from exactboard.exact.numbers.scalars import ONE, ZERO
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.canonical import Canonical
from exactboard.present.worked.pieces import Array, Check, Equation, Step
from exactboard.present.worked.system import System


def fundamental(board: Blackboard) -> Iterator[Step]:
    """Yield the working for N."""
    form = Canonical(board)
    if not form.transient:
        yield Step(
            "No state is transient, so $Q$ and $N$ are empty, and there is nothing to check."
        )
        return
    yield from form.opening()
    if board.small:
        identity = Array(sympy.eye(len(form.transient)).tolist())
        product: Equation = [form.n.unnamed(), "*", form.i_minus_q.unnamed(), "=", identity]
        yield Check("Check by substitution in $N (I - Q) = I$.", [product])
    else:
        first = {form.transient[0]: ONE}
        row = System(
            board, "v", board.columns(form.transient), first, solve_left(form.sparse_q, first)
        )
        yield row.check("$v = e + v Q$, where $v$ is the first row of $N$ and $e$ that of $I$")


def visits(board: Blackboard) -> Iterator[Step]:
    """Yield the working for the expected visits."""
    form, chain = Canonical(board), board.chain
    if endless := chain.ordered(chain.reachable - chain.transient - chain.finished):
        names = [board.names(endless)]
        yield Step("Play may come back to {} for ever, so those visits are infinite.", names=names)
    start = {node: chance for node, chance in chain.start.items() if node in form.q}
    if not start:
        yield Step("Play reaches no transient state, and no step begins in a finished state.")
        return
    yield from form.opening()
    row = System(board, "v", board.columns(form.transient), start, chain.solutions.visits)
    yield Step(
        "With $u$ for the starting distribution, the expected visits are $v = u N$. From one "
        "start, that is its row of $N$. No step begins in a finished state.",
        row.solution(),
    )
    yield row.check("$v = u + v Q$: a visit is the start, or follows another")


def outcomes(board: Blackboard) -> Iterator[Step]:
    """Yield the working for the chances of absorption, and check the one that is asked for."""
    form, chain = Canonical(board), board.chain
    finished = chain.ordered(chain.finished)
    ends = [node for node in board.asked if node in chain.finished] if board.asked else finished[:1]
    if not finished:
        yield Step("No state is a finished one, so play never ends.")
    elif not ends:
        yield Step("Play can't end there, but only in {}.", names=[board.names(finished)])
    elif chain.transient.isdisjoint(chain.start):
        yield Step("Play starts in a closed class, and never leaves it.")
    else:
        yield from form.opening()
        yield _absorbed(form)
        check = form.entering(ends).check("$B = R + Q B$, where $b$ is the chance of ending in {}")
        yield replace(check, names=[board.names(ends)])


def _absorbed(form: Canonical) -> Step:
    """Return the step that works out B, and says where the answer is in it."""
    board, start = form.board, form.board.chain.start
    event = "being absorbed in $j$" if form.is_absorbing else "entering a closed class at $j$"
    sentence = (
        f"The entry of $B = N R$ in row $i$ and column $j$ is the chance of {event}, from $i$."
    )
    if len(start) == 1:
        sentence += " The answer is in the row of the start."
    else:
        sentence += " Weigh each row by the chance of starting there."
    if not start.keys() <= form.q.keys():
        sentence += " Play that starts in a closed class stays in it."
    if not board.small:
        return Step(sentence)
    columns = {j: form.entering([j]).values for j in form.recurrent}
    rows = {i: {j: columns[j].get(i, ZERO) for j in columns} for i in form.transient}
    matrix = board.array(rows, form.transient, form.recurrent)
    return Step(sentence, [["B", "=", "N * R", "=", matrix]])
