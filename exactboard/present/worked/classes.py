"""The working for communicating classes and their periods."""

import math
from collections.abc import Iterator, Sequence
from itertools import count

import networkx as nx

from exactboard.analysis.structure import CommunicatingClass, nodes_of
from exactboard.exact.linear.vectors import Matrix
from exactboard.present.worked.blackboard import MOST_STATES, Blackboard, digraph
from exactboard.present.worked.pieces import Check, Equation, Step, Variable, arrows


def classes(board: Blackboard, found: Sequence[CommunicatingClass]) -> Iterator[Step]:
    """Yield the working for each class, or for a large chain's first few."""
    shown = found[:MOST_STATES]
    some = f"; the first {len(shown)} follow" if len(shown) < len(found) else ""
    yield board.transitions()
    yield Step(
        "Two states communicate if each leads to the other by steps that have a chance. A class "
        "is closed if no step leaves it. Its period $d$ is the greatest common divisor of the "
        f"times at which a state can return. The number of classes here is {len(found):,}{some}."
    )
    sums: list[Equation] = []
    for each in shown:
        members = board.chain.ordered(nodes_of(each))
        way_out = _way_out(board.chain.step_matrix, members)
        yield _one_class(board, members, way_out, each.period)
        # A large chain shows one row a class: of an open class, a row that leaves it.
        rows = way_out[:1] if way_out and not board.small else board.shown(members)
        sums += [board.row_sum(node, nodes_of(each)) for node in rows]
    yield Check(
        "Check by substitution: add up each row within its own class. The sum $r$ is 1 in every "
        "row just if the class is closed.",
        sums,
    )


def _one_class(
    board: Blackboard, members: Sequence[int], way_out: tuple[int, int] | None, period: int | None
) -> Step:
    inside, first = board.chain.step_matrix.restricted(members), board.name(members[0])
    names = [board.names(members)]
    lines: list[Equation] = []
    if len(members) == 1:
        sentence = "The state {} is a class by itself."
    elif board.small:
        sentence = "The states {} form a class, as the round trip shows."
        lines.append(arrows(map(board.name, _round_trip(inside, members))))
    else:
        sentence = "The states {} form a class."
    if way_out:
        sentence += " It is not closed, as {} leads to {}."
        names += map(board.name, way_out)
    else:
        sentence += " It is closed."
    if period is None:
        return Step(f"{sentence} Play never returns to it, so it has no period.", lines, names)
    times = _return_times(inside, members[0], period)
    listed = ", ".join(map(str, times))
    when = f"time {listed}" if len(times) == 1 else f"times {listed}"
    only = "" if period == 1 else f", and only at multiples of {period}"
    lines.append([Variable("d", first), "=", f"gcd({listed})", "=", str(period)])
    return Step(f"{sentence} Play can return to {{}} at {when}{only}.", lines, [*names, first])


def _way_out(steps: Matrix, members: Sequence[int]) -> tuple[int, int] | None:
    """Return a step that leaves a class, if there is one."""
    inside = set(members)
    return next(((i, j) for i in members for j in steps[i] if j not in inside), None)


def _round_trip(steps: Matrix, members: Sequence[int]) -> list[int]:
    """Return a path from a class's first state, through all the others, and back."""
    graph, trip = digraph(steps), [members[0]]
    for stop in members:
        if stop not in trip:
            trip += nx.shortest_path(graph, trip[-1], stop)[1:]
    return trip + nx.shortest_path(graph, trip[-1], trip[0])[1:]


def _return_times(steps: Matrix, node: int, period: int) -> list[int]:
    """Return enough of the times at which play can return to a state to show its period."""
    times: list[int] = []
    here = {node}
    for time in count(1):
        here = {target for source in here for target in steps[source]}
        if node in here and math.gcd(*times, time) != math.gcd(*times):
            times.append(time)
        if math.gcd(*times) == period:
            break
    return times
