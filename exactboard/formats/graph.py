"""Random walks on undirected graphs, from text such as `a -- b, b -- c: 2` or from networkx.

A step takes an edge with a probability in proportion to its weight. Parallel edges add up, and a
loop counts once. In continuous time, a weight is the edge's rate in each direction.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from exactboard.errors import ExactboardError, located, quoted
from exactboard.formats.matrix.to_model import matrix_model
from exactboard.formats.pasted.literals import split
from exactboard.formats.tables.grid import state_names
from exactboard.formats.transitions import Edge, Transitions
from exactboard.linalg.arrays import sum_groups
from exactboard.models.matrix import MatrixModel
from exactboard.numbers.reading import require_symbols, scalar, symbol_values
from exactboard.numbers.scalars import Scalar, brief, sign, substituted, symbols_in

if TYPE_CHECKING:
    import networkx as nx

# The vertices, and the edges with their weights as they were written.
Graph: TypeAlias = tuple[tuple[Hashable, ...], tuple[Edge, ...]]

_VERTEX = r"""(?:-?\w+(?: \w+)*+|"[^"]*"|'[^']*'|\(-?\w+(?:, *-?\w+)+\))"""
_PATH = re.compile(rf"({_VERTEX}(?: *-- *{_VERTEX})+) *(?::(.*))?")
_FIRST_EDGE = re.compile(rf"(?:\s*#.*\n)*+\s*{_PATH.pattern} *(?:[,;#\n]|$)")


def is_graph_text(text: str) -> bool:
    """Say whether text begins with an undirected edge, and is no table under a title like one."""
    if not _FIRST_EDGE.match(text):
        return False
    lines = [line for line in re.sub("#.*", "", text).splitlines() if line.strip()]
    return 2 * sum("--" in line for line in lines) >= len(lines)


def read_graph_text(text: str) -> Graph:
    """Return the graph of some edges, or of paths such as `a -- b -- c`.

    >>> read_graph_text("1 -- 2 -- 3, 1 -- 3: w")
    ((1, 2, 3), ((1, 2, '1'), (2, 3, '1'), (1, 3, 'w')))
    """
    edges = []
    for number, line in enumerate(text.splitlines(), 1):
        for piece in filter(None, map(str.strip, split(line.partition("#")[0], "[,;]"))):
            if not (path := _PATH.fullmatch(piece)):
                raise ExactboardError(
                    f"Line {number}: {quoted(piece)} is no edge. Write a -- b, or with a weight "
                    "a -- b: 2."
                )
            names = [each.strip().strip("\"'") for each in re.split(" *-- *", path[1])]
            weight = "1" if path[2] is None else path[2].strip()
            edges += [(*pair, weight) for pair in pairwise(names)]
    states = state_names(list(dict.fromkeys(name for edge in edges for name in edge[:2])))
    vertices: list[Any] = list(dict.fromkeys(states.values()))
    if all(type(each) is int for each in vertices):
        vertices.sort()
    return tuple(vertices), tuple((states[a], states[b], weight) for a, b, weight in edges)


def read_undirected(graph: nx.Graph[Hashable]) -> Graph:
    """Return a networkx graph, whose edges have the weight 1 unless they have a `weight`."""
    if not graph:
        raise ExactboardError("The graph is empty. Give it an edge.")
    edges = []
    for a, b, data in graph.edges(data=True):
        if "weight" not in data and (other := data.keys() & {"probability", "p", "prob", "rate"}):
            raise ExactboardError(
                f"The edge {_named(a, b)} has {quoted(min(other))}, but no direction. Call that "
                "'weight', or give a DiGraph."
            )
        edges.append((a, b, data.get("weight", 1)))
    return tuple(graph), tuple(edges)


def graph_model(graph: Graph, rules: Mapping[str, Any]) -> MatrixModel:
    """Return the model of the walk on a graph."""
    vertices, written = graph
    values = symbol_values(rules.get("values", {}))
    edges, symbols = [], symbols_in(values.values())
    for a, b, cell in written:
        try:
            symbols |= symbols_in([weight := scalar(cell)])
            edges.append((a, b, _checked(substituted(weight, values))))
        except ExactboardError:
            with located(f"The edge {_named(a, b)}"):
                raise
    require_symbols(values, symbols)
    edges = [edge for edge in edges if edge[2]]
    chain = Transitions.of(vertices, [*edges, *((b, a, x) for a, b, x in edges if a != b)])
    joined, totals = sum_groups(chain.sources, chain.probabilities)
    if rules.get("time", "discrete") == "discrete":
        own = totals[np.searchsorted(joined, chain.sources)]
        chain = replace(chain, probabilities=chain.probabilities.combine(own, operator.truediv))
    model = matrix_model(chain, {"name": "Graph", **rules, "values": {}})
    return replace(model, values=values, edges=edges)


def _checked(weight: Scalar) -> Scalar:
    if sign(weight) == -1:
        raise ExactboardError(f"Its weight is {brief(weight)}. Give one that isn't negative.")
    return weight


def _named(a: Hashable, b: Hashable) -> str:
    return f"{quoted(a)} -- {quoted(b)}"
