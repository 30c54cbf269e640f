"""A small chain's state diagram: circles, arrows, and labels that keep clear of each other.

A point is a complex number, and a state's circle has radius 1.
"""

import cmath
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Polygon
from numpy.typing import NDArray

from exactboard.errors import ExactboardError
from exactboard.models.chain import Chain
from exactboard.numbers.scalars import expression, total
from exactboard.present.pictures import canvas
from exactboard.present.pictures.canvas import COLOURS, INK, Label, xy_pairs
from exactboard.present.pictures.geometry import bezier
from exactboard.questions.analysis import Analysis
from exactboard.questions.structure import CommunicatingClass, nodes_of
from exactboard.results.display import few, fields_of
from exactboard.results.numbers import shortened

Points: TypeAlias = NDArray[np.complex128]
Arrow: TypeAlias = tuple[int, int]
# Where a curve is sampled, from its start to its end.
_TIMES: Any = np.linspace(0, 1, 81)
# How far an arrow may bow to one side, as a share of its length, in the order of trying.
_BENDS = (0.0, 0.16, -0.16, 0.3, -0.3, 0.45, -0.45, 0.7, -0.7)
# How near an arrow may pass to the centre of another state.
_CLEARANCE = 1.4
# The penalties for an overlap, and for each layout that is passed over.
_OVERLAP_COST, _RANK_COST = 1000, 0.6
_MOST_STATES, _MOST_ARROWS = 24, 72
_LABEL_SIZE = 0.5
_LINE, GREY = "#4d5761", "#eef0f2"


@dataclass(frozen=True)
class Diagram:
    """The positions of states, arrows and labels. `penalty` grows with crossings and overlaps."""

    states: Points
    lines: dict[Arrow, Points]
    labels: dict[Arrow, complex]
    penalty: float


def is_readable(chain: Chain) -> bool:
    """Say whether a chain is small enough to draw."""
    arrows = (len(chain.step_matrix[node]) for node in chain.order)
    return len(chain.order) <= _MOST_STATES and sum(arrows) <= _MOST_ARROWS


def draw_graph(analysis: Analysis, ax: Axes | None) -> Axes:
    """Draw each state, coloured by its class, and each step with its exact probability or rate."""
    chain = analysis._view.chain
    _require_few(len(chain.order), _MOST_STATES, "states")
    matrix = chain.model.matrix_of(chain)
    entries = {
        (chain.rank[i], chain.rank[j]): shortened(expression(entry)).replace("**", "^")
        for i in chain.order
        for j, entry in matrix[i].items()
        # In a row of rates, the diagonal only makes the sum 0.
        if j != i or total(matrix[i].values())
    }
    ax, centres, thickness = draw_arrows(ax, chain.model.name, len(chain.order), entries)
    keys: dict[str, Artist] = {}
    for members, fill, words in _classes(analysis):
        for node in nodes_of(members) & chain.step_boundaries:
            centre = centres[chain.rank[node]]
            draw_state(ax, centre, str(chain.states[node]), fill, thickness, members.closed)
        edge = 2.0 if members.closed else 0.8
        keys[words] = Line2D([], [], ls="none", marker="o", ms=10, mfc=fill, mec=INK, mew=edge)
    legend = [(key, words) for words, key in keys.items()]
    canvas.legend_below(ax, legend, columns=2 if ax.get_xlim()[1] > 20.3 else 1)
    return ax


def draw_arrows(
    ax: Axes | None, title: str, count: int, entries: Mapping[Arrow, str], *, in_a_row: bool = False
) -> tuple[Axes, list[complex], float]:
    """Lay out some states and draw their arrows. Return the axes, centres and a line's width."""
    _require_few(len(entries), _MOST_ARROWS, "arrows")
    sizes = {
        arrow: complex(canvas.text_width(words) + 0.6, 1.6) * _LABEL_SIZE
        for arrow, words in entries.items()
    }
    diagram = arranged(count, sizes, in_a_row=in_a_row)

    reach = [diagram.labels[x] + side * sizes[x] / 2 for x in sizes for side in (1, -1)]
    circles = diagram.states + 1 + 1j, diagram.states - 1 - 1j
    everything = np.concatenate([reach, *circles, *diagram.lines.values()])
    corner = complex(everything.real.min(), everything.imag.min())
    width, height = float(np.ptp(everything.real)), float(np.ptp(everything.imag))
    inches = min(0.3, 16 / max(width, height))
    ax = canvas.axes(ax, max(width * inches + 0.4, 3), height * inches + 1.2)
    canvas.set_title(ax, title)
    thickness = canvas.plain_axes(ax, width, height, 0.3) / 18

    patch = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
    for arrow, words in entries.items():
        _draw_arrow(ax, diagram.lines[arrow] - corner, thickness)
        Label(ax, diagram.labels[arrow] - corner, words, _LABEL_SIZE, bbox=patch)
    return ax, [complex(x - corner) for x in diagram.states], thickness


def _require_few(count: int, most: int, things: str) -> None:
    if count > most:
        raise ExactboardError(
            f"A graph of {count:,} {things} can't be read; the most is {most}. "
            "Export it as .dot or .graphml, for a program that draws large graphs."
        )


def _classes(analysis: Analysis) -> Iterator[tuple[CommunicatingClass, tuple[float, ...], str]]:
    """Yield each class with its colour and its line of the legend. Lone states share theirs."""
    larger = 0
    for members in analysis.classes:
        if len(members.states) > 1:
            tint = tuple(0.62 + 0.38 * part for part in to_rgb(COLOURS[larger % 6]))
            larger += 1
            names = few((canvas.abridged(state, 14) for state in members.states), most=4)
            period = fields_of(members).get("period", 1)
            periodic = "" if period == 1 else f", period {period}"
            kind = "closed" if members.closed else "transient"
            yield members, tint, f"{kind} class {{{names}}}{periodic}"
        elif members.closed:
            yield members, to_rgb(canvas.YELLOW), "absorbing"
        else:
            yield members, to_rgb(GREY), "transient, a class of its own"


def _draw_arrow(ax: Axes, line: Points, thickness: float) -> None:
    tip = complex(line[-1])
    shaft = line[: max(int((abs(line - tip) > 0.3).nonzero()[0].max(initial=0)), 1) + 1]
    back = complex(shaft[-1]) - tip
    back *= 0.42 / (abs(back) or 1)
    ax.add_line(Line2D(shaft.real, shaft.imag, color=_LINE, linewidth=thickness))
    head = [tip, tip + back * (1 + 0.36j), tip + back * (1 - 0.36j)]
    ax.add_patch(Polygon(xy_pairs(head), facecolor=_LINE, linewidth=0, zorder=3))


def draw_state(
    ax: Axes,
    centre: complex,
    name: str,
    fill: str | tuple[float, ...],
    thickness: float,
    closed: bool,
) -> None:
    """Draw a state's circle and its name."""
    edge = thickness * (2 if closed else 0.8)
    circle = Circle((centre.real, centre.imag), 0.97, fc=fill, ec=INK, linewidth=edge, zorder=4)
    ax.add_patch(circle)
    lines, size = canvas.fit_text(canvas.abridged(name, 40), 1.6, 1.15, 0.62)
    Label(ax, centre, lines, size)


def arranged(count: int, sizes: Mapping[Arrow, complex], *, in_a_row: bool = False) -> Diagram:
    """Return the clearest of a few layouts, given the width and height of each arrow's label."""
    gap = 3.6 + max(size.real for size in sizes.values())
    tried = []
    for rank, layout in enumerate(islice(_layouts(count, list(sizes)), 1 if in_a_row else None)):
        for spread in 1, 1.25, 1.6, 2, 2.6:
            states = layout * gap * spread
            lines, hits = _lines(states, list(sizes))
            labels, overlaps = _labels(states, lines, sizes)
            span = max(np.ptp(states.real), np.ptp(states.imag))
            penalty = hits + overlaps + 1.5 * _crossings(lines) + span / 20 + rank * _RANK_COST
            tried.append(Diagram(states, lines, labels, float(penalty)))
            if overlaps + hits < 1:
                break
        # No later layout can win, and the last one imports scipy.optimize, which is slow.
        if min(diagram.penalty for diagram in tried) <= (rank + 1) * _RANK_COST:
            break
    return min(tried, key=lambda diagram: diagram.penalty)


def _layouts(count: int, arrows: list[Arrow]) -> Iterator[Points]:
    """Yield a row, a circle and Kamada and Kawai's layout, with the closest states 1 apart."""
    if count <= 8:
        yield np.arange(count, dtype=np.complex128)
    if count <= 2:
        return
    graph: nx.Graph[int] = nx.empty_graph(count)
    # Clockwise, with the first two states level at the top.
    yield _points(nx.circular_layout(graph)).conj() * 1j * cmath.exp(1j * math.pi / count)
    graph.add_edges_from(arrows)
    # Join the components, which networkx would place very far apart.
    nx.add_path(graph, [min(component) for component in nx.connected_components(graph)])
    points = _points(nx.kamada_kawai_layout(graph))
    # Make the principal axis horizontal, with the first state on the left.
    points *= cmath.exp(-0.5j * cmath.phase((points**2).sum()))
    yield -points if points[0].real > 0 else points


def _points(layout: Mapping[int, Iterable[float]]) -> Points:
    """Return a layout of networkx's, scaled so that the closest states are 1 apart."""
    points = np.array([complex(*position) for position in layout.values()])
    return np.asarray(points / max(min(abs(a - b) for a, b in combinations(points, 2)), 0.03))


def _lines(states: Points, arrows: list[Arrow]) -> tuple[dict[Arrow, Points], float]:
    """Bend each arrow as little as keeps it off other states and the reverse arrow.

    The penalty is for the arrows that no bend keeps clear.
    """
    lines, hits = {}, 0
    for i, j in arrows:
        if i != j:
            others = np.delete(states, [i, j])
            bends = [bend for bend in _BENDS if bend > 0 or (j, i) not in arrows]
            tries = (_arc(states[i], states[j], bend) for bend in bends)
            clear = next((x for x in tries if _distance(x, others) > _CLEARANCE), None)
            if clear is None:
                hits += _OVERLAP_COST
            lines[i, j] = _arc(states[i], states[j], 0.16) if clear is None else clear
    for i, j in arrows:
        if i == j:
            lines[i, j] = _self_loop(states, i, list(lines.values()))
    return lines, hits


def _self_loop(states: Points, i: int, lines: list[Points]) -> Points:
    """Return a state's arrow to itself, as near to pointing outwards as there is room for."""
    taken = np.concatenate([np.delete(states, i), *lines])
    outward = states[i] - states.mean()
    first = outward / abs(outward) if np.ptp(states.imag) > 1 and outward else 1j
    directions = [first * cmath.exp(1j * math.pi * k / 8) for k in sorted(range(-7, 9), key=abs)]
    direction = max(directions, key=lambda x: min(_distance(states[[i]] + 2 * x, taken), 1.6))
    turn = np.exp(1j * math.pi * 0.78 * (1 - 2 * _TIMES))
    return np.asarray(states[i] + direction * (1.38 + 0.58 * turn))


def _arc(start: complex, end: complex, bend: float) -> Points:
    """Return the points of an arrow between two states' centres, from rim to rim."""
    line: Points = np.asarray(
        bezier(start, (start + end) / 2 + 1j * bend * (end - start), end, _TIMES)
    )
    outside = (abs(line - start) > 1) & (abs(line - end) > 1)
    if outside.sum() < 2:
        return line
    line = line[outside]
    line[0] = start + (line[0] - start) / abs(line[0] - start)
    line[-1] = end + (line[-1] - end) / abs(line[-1] - end)
    return line


def _labels(
    states: Points, lines: Mapping[Arrow, Points], sizes: Mapping[Arrow, complex]
) -> tuple[dict[Arrow, complex], float]:
    """Put each label on its arrow, as near the middle as is free. Add up their overlaps."""
    labels: dict[Arrow, complex] = {}
    centres, boxes, penalty = list(states), [2 + 2j] * len(states), 0.0
    for arrow in sorted(lines, key=lambda x: (x[0] != x[1], abs(lines[x][0] - lines[x][-1]))):
        line, size = lines[arrow], sizes[arrow]
        if arrow[0] == arrow[1]:
            tip = line[len(line) // 2]
            direction = (tip - states[arrow[0]]) / abs(tip - states[arrow[0]])
            spots = np.array(
                [tip + 0.55 * complex(direction.real * size.real, direction.imag * size.imag)]
            )
        else:
            middle = line[len(line) // 6 : len(line) - len(line) // 5]
            spots = middle[np.argsort(abs(np.arange(len(middle)) - len(middle) / 2))]
        rest = [points for other, points in lines.items() if other != arrow]
        cost = _OVERLAP_COST * _within(spots, np.array(centres), (np.array(boxes) + size) / 2)
        cost += 2 * (_within(spots, np.concatenate([states, *rest]), np.array(size / 2)) > 0)
        labels[arrow] = complex(spots[cost.argmin()])
        penalty += float(cost.min())
        centres.append(labels[arrow])
        boxes.append(size)
    return labels, penalty


def _within(spots: Points, points: Points, reach: Points) -> NDArray[np.int64]:
    """Count, for each spot, the points that are within reach horizontally and vertically."""
    steps = spots[:, None] - points
    return np.asarray(((abs(steps.real) < reach.real) & (abs(steps.imag) < reach.imag)).sum(1))


def _distance(some: Points, others: Points) -> float:
    return float(abs(some[:, None] - others).min(initial=math.inf))


def _crossings(lines: Mapping[Arrow, Points]) -> float:
    """Count about how often arrows cross, by a few chords of each."""
    ends = np.array([x[np.linspace(0, len(x) - 1, 6).astype(int)] for x in lines.values()])
    starts, spans = ends[:, :-1].ravel(), np.diff(ends).ravel()
    sides = [
        ((points - starts[:, None]) * spans[:, None].conj()).imag
        for points in (starts, starts + spans)
    ]
    straddles = sides[0] * sides[1] < -1e-9
    return float((straddles & straddles.T).sum() / 2)
