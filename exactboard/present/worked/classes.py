"""The working for communicating classes and their periods."""

import math
from collections.abc import Iterator
from itertools import count

import networkx as nx

from exactboard.analysis.structure import CommunicatingClass
from exactboard.chain.walk import digraph
from exactboard.exact.sparse import restricted
from exactboard.present.worked.absorption import closure
from exactboard.present.worked.board import MOST_STATES, Board
from exactboard.present.worked.pieces import Equation, Name, Step, Variable, joined


def classes(board: Board, found: list[CommunicatingClass]) -> Iterator[Step]:
    """Yield the working for each class, or for a large chain's first few."""
    yield board.transitions()
    yield Step(
        "Two states communicate if each leads to the other by steps that have a chance. A class "
        "is closed if no step leaves it. Its period $d$ is the greatest common divisor of the "
        f"times at which a state can return. The number of classes here is {len(found):,}."
    )
    shown = found[:MOST_STATES]
    for each in shown:
        yield _one_class(board, each)
    sums = [closure(board, board.chain.ordered(each._nodes), "").equations for each in shown]
    yield Step(
        "Check by substitution: add up each row within its own class. The sum $r$ is 1 in every "
        "row just if the class is closed.",
        [line for lines in sums for line in lines],
    )


def _one_class(board: Board, found: CommunicatingClass) -> Step:
    steps, members = board.chain.walk.steps, board.chain.ordered(found._nodes)
    graph, first = digraph(restricted(steps, members)), members[0]
    names, lines = [board.names(members)], list[Equation]()
    sentence = "The state {} is a class by itself."
    if members[1:]:
        sentence = "The states {} form a class" + (
            ", as the round trip shows." if board.small else "."
        )
    if members[1:] and board.small:
        tour = [first]
        for stop in [*members[1:], first]:
            if stop == first or stop not in tour:
                tour += nx.shortest_path(graph, tour[-1], stop)[1:]
        lines.append(joined("->", ([Name(board.name(node))] for node in tour)))
    if found.closed:
        sentence += " It is closed."
    else:
        node, target = next((i, j) for i in members for j in steps[i] if j not in found._nodes)
        sentence += " It is not closed, as {} leads to {}."
        names += [board.name(node), board.name(target)]
    if found.period is None:
        return Step(f"{sentence} Play never returns to it, so it has no period.", lines, names)
    times, here = list[int](), {first}
    for time in count(1):
        here = {target for node in here for target in graph[node]}
        if first in here and math.gcd(*times, time) != math.gcd(*times):
            times.append(time)
        if math.gcd(*times) == found.period:
            break
    listed = ", ".join(map(str, times))
    lines.append([Variable("d", board.name(first)), "=", f"gcd({listed})", "=", str(found.period)])
    others = "" if found.period == 1 else f", and only at multiples of {found.period}"
    sentence += f" Play can return to {{}} at time{'s' * bool(times[1:])} {listed}{others}."
    return Step(sentence, lines, [*names, board.name(first)])
