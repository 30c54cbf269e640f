"""The working for stationary distributions and long-run shares."""

from collections.abc import Iterator
from dataclasses import replace

from exactboard.exact.linear.node_set import NodeSet
from exactboard.exact.linear.vectors import Vector
from exactboard.exact.numbers.scalars import Scalar, total
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.canonical import Canonical
from exactboard.present.worked.pieces import (
    Check,
    Equation,
    Step,
    Variable,
    added,
    equal,
    multiplied,
    number,
)
from exactboard.present.worked.system import System


def stationary(board: Blackboard) -> Iterator[Step]:
    """Yield the working for the one stationary distribution."""
    chain = board.chain
    (closed,) = chain.closed_classes
    yield board.transitions()
    if transient := chain.ordered(chain.transient):
        yield Step(
            "Play leaves {} for good, so the share there is 0.", names=[board.names(transient)]
        )
    yield from _class_shares(board, closed, "w")
    yield _check(board, chain.solutions.stationary(closed))


def long_run(board: Blackboard) -> Iterator[Step]:
    """Yield the working for the long-run shares from the start."""
    solutions = board.chain.solutions
    if len(solutions.reachable_classes) > 1:
        yield from _several_classes(board)
        return
    (closed,) = solutions.reachable_classes
    yield board.transitions()
    yield Step(
        "From the start, play is sure to end up in one closed class: {}. The long-run shares "
        "are its stationary distribution, whatever its period, and 0 elsewhere.",
        names=[board.names(board.chain.ordered(closed))],
    )
    yield from _class_shares(board, closed, "w")
    yield _check(board, solutions.stationary(closed))


def _several_classes(board: Blackboard) -> Iterator[Step]:
    """Yield the working where play may end up in any of several closed classes."""
    chain, form = board.chain, Canonical(board)
    if form.transient:
        yield from form.opening()
    else:
        yield board.transitions()
    shown = set(board.shown(chain.ordered(frozenset().union(*chain.solutions.reachable_classes))))
    shares: dict[int, Scalar] = {}
    lines: list[Equation] = []
    for closed in chain.solutions.reachable_classes:
        members, weight = chain.ordered(closed), chain.solutions.absorption_probability(closed)
        own = chain.solutions.stationary(closed)
        shares |= {node: weight * own[node] for node in members}
        if shown.isdisjoint(members):
            continue
        yield _entering(form, members, weight)
        if len(members) > 1:
            yield from _class_shares(board, closed, "y")
        for node in board.shown(members):
            name, product = Variable("w", board.name(node)), multiplied([weight, own[node]])
            lines.append(equal([name], product, [number(shares[node])]))
    others = "" if board.small else " The other classes go the same way."
    yield Step(f"Weigh each class's own shares by the chance of ending up in it.{others}", lines)
    yield _check(board, shares)


def _entering(form: Canonical, members: list[int], weight: Scalar) -> Step:
    names, start = [form.board.names(members)], form.board.chain.start
    chance: Equation = ["chance", "=", number(weight)]
    if start.keys().isdisjoint(form.transient):
        return Step(
            "Take the closed class of {}. Play is there if it starts there.", [chance], names
        )
    return Step(
        "Take the closed class of {}. The sum of its columns of $B = N R$ is the chance $b$ of "
        "ending up there, from each transient state; the start gives the class's chance.",
        [*form.entering(members).solution(), chance],
        names,
    )


def _balance(board: Blackboard, letter: str, shares: Vector) -> System:
    order = board.chain.ordered(frozenset(shares))
    columns = board.columns(order)
    return System(board, letter, {node: columns[node] for node in order}, {}, shares)


def _class_shares(board: Blackboard, closed: NodeSet, letter: str) -> Iterator[Step]:
    shares = board.chain.solutions.stationary(closed)
    balance = _balance(board, letter, shares)
    first, *rest = balance.rows
    if not rest:
        yield Step("The class is one state, which has the whole share.", balance.solution())
        return
    yield Step(
        f"A stationary row vector has ${letter} P = {letter}$: a share is what flows into it.",
        balance.equations(),
    )
    ratios = {node: shares[node] / shares[first] for node in balance.rows}
    rows = {i: {j: x for j, x in balance.rows[i].items() if j != first} for i in rest}
    constants = {i: balance.rows[i][first] for i in rest if first in balance.rows[i]}
    system = System(board, "x", rows, constants, ratios)
    yield Step(
        "These fix only the proportions, and any one follows from the others. So drop the first, "
        "and let $x$ be in proportion to the shares, with 1 for the state {}.",
        [[system.variable(first), "=", "1"], *system.equations()],
        [board.name(first)],
    )
    whole = total(ratios.values())
    if not board.small:
        yield Step("Solve for $x$, and divide by its sum.", balance.solution())
        return
    yield from system.elimination()
    # Where there are several classes, each has a sum of its own.
    name = Variable("X", None if letter == "w" else board.name(first))
    summed = equal([name], added(ratios.values()), [number(whole)])
    divided = [
        equal([balance.variable(i)], [system.variable(i), "/", name], [number(shares[i])])
        for i in ratios
    ]
    yield Step("Divide by the sum $X$, so that the shares add up to 1.", [summed, *divided])


def _check(board: Blackboard, shares: Vector) -> Check:
    balance = _balance(board, "w", shares)
    step = balance.check("$w P = w$")
    if not board.small or len(balance.rows) == 1:
        return step
    whole = equal(added(shares[node] for node in balance.rows), ["1"])
    return replace(step, equations=[*step.equations, whole])
