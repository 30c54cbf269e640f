"""Pictures of a branching process: its generating function, and its extinction by generation."""

import sympy
from matplotlib.axes import Axes

from exactboard.errors import ExactboardError
from exactboard.numbers.scalars import require_no_symbols
from exactboard.present.pictures import canvas
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.results.numbers import percent

_POINTS, _GENERATIONS = 64, 30


def draw_branching(analysis: BranchingAnalysis, kind: str, ax: Axes | None) -> Axes:
    """Draw the `graph` of G, or the `length`."""
    if kind not in ("graph", "length"):
        raise ExactboardError(
            "A branching process is drawn alone, and has two pictures: graph, of its generating "
            "function, and length. Choose one."
        )
    require_no_symbols(analysis._symbols, "A plot")  # noqa: SLF001
    ax = canvas.axes(ax, 5 if kind == "graph" else 7.5, 4.6)
    (_draw_function if kind == "graph" else _draw_length)(analysis.approximate(6), ax)
    return ax


def _extinct_by(analysis: BranchingAnalysis) -> list[float]:
    return [float(analysis.length.at_most(n)) for n in range(_GENERATIONS + 1)]


def _draw_function(analysis: BranchingAnalysis, ax: Axes) -> None:
    """Draw G and the diagonal, with the staircase from 0 to the least root."""
    one = analysis.starting_at(1)
    points = [sympy.Rational(k, _POINTS) for k in range(_POINTS + 1)]
    values = [float(one.offspring.generating_function(x)) for x in points]
    (curve,) = ax.plot([*map(float, points)], values, color=canvas.COLOURS[0])
    ax.plot([0, 1], [0, 1], color=canvas.INK, linewidth=0.8)
    corners = [x for each in _extinct_by(one) for x in (each, each)]
    (stairs,) = ax.plot(corners[:-1], corners[1:], color=canvas.COLOURS[1], linewidth=0.8)
    (root,) = ax.plot(
        [float(one.ends)], [float(one.ends)], "o", color=canvas.COLOURS[1], clip_on=False
    )
    ax.set(xlim=(0, 1), ylim=(0, 1))
    canvas.chart_axes(ax, "s")
    entries = [(curve, "G(s)"), (stairs, "extinct by each generation")]
    canvas.legend(ax, [*entries, (root, f"ever extinct: {percent(one.ends)}")], loc="lower right")
    canvas.set_title(ax, f"{analysis._view.model.name}: one ancestor")


def _draw_length(analysis: BranchingAnalysis, ax: Axes) -> None:
    (steps,) = ax.plot(_extinct_by(analysis), "o-", color=canvas.COLOURS[0], markersize=3)
    limit = ax.axhline(float(analysis.ends), color=canvas.COLOURS[1], linestyle="--", linewidth=1)
    ax.set(xlim=(0, _GENERATIONS), ylim=(0, 1.1 * float(analysis.ends) or 1))
    ax.xaxis.set_major_locator(canvas.whole_ticks())
    ax.yaxis.set_major_formatter(canvas.percent_formatter())
    canvas.chart_axes(ax, "generation", "chance")
    entries = [(steps, "extinct by then"), (limit, f"ever extinct: {percent(analysis.ends)}")]
    canvas.legend(ax, entries, loc="lower right")
    canvas.set_title(ax, f"{analysis._view.model.name}: extinction")
