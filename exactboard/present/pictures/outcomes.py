"""The chance of each ending, or of each total of some dice, as bars."""

from itertools import pairwise
from numbers import Real

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from exactboard.analysis.analysis import Analysis, view_of
from exactboard.errors import ExactboardError
from exactboard.notation.numbers import percent
from exactboard.present.pictures import canvas
from exactboard.present.pictures.shading import require_numbers

_MOST_LABELLED, _MOST_NAMED, _MOST_BARS = 20, 60, 300


def draw_outcomes(analysis: Analysis, ax: Axes | None) -> Axes:
    """Draw the endings: along a number line if they are numbers, and else by name."""
    require_numbers(analysis, "A plot of the outcomes")
    view, table = view_of(analysis), analysis.outcomes
    if not table:
        raise ExactboardError("Play never ends, so it has no outcomes. Plot its long-run.")
    keys, chances = list(table), list(table.values())
    are_numbers = len(keys) > 2 and all(
        isinstance(key, Real) and not isinstance(key, bool) and abs(key) < 2**50 for key in keys
    )
    if not are_numbers and len(keys) > _MOST_NAMED:
        raise ExactboardError(
            f"{len(keys):,} named endings can't be read in a picture. Ask for outcomes.top(10)."
        )
    places = [float(key) for key in keys] if are_numbers else list(range(len(keys)))  # type: ignore[arg-type]
    ax, heights = canvas.axes(ax, 7.5, 4.2), list(map(float, chances))
    if len(keys) > _MOST_BARS:
        ax.vlines(places, 0, heights, canvas.COLOURS[0])
    else:
        gaps = (b - a for a, b in pairwise(sorted(places)))
        width = max(min(gaps, default=1), (max(places) - min(places)) / _MOST_BARS)
        bars = ax.bar(places, heights, 0.8 * width, color=canvas.COLOURS[0])
        if len(keys) <= _MOST_LABELLED:
            ax.bar_label(bars, [percent(chance, 1) for chance in chances], padding=2, fontsize=8)
    if are_numbers:
        ax.xaxis.set_major_locator(MaxNLocator(_MOST_LABELLED, integer=True, steps=[1, 2, 5, 10]))
    else:
        names = [canvas.cut(view.chain.layout.label(key), 24) for key in keys]
        turn = 90 if sum(map(len, names)) > 60 else 0
        ax.set_xticks(places, names, rotation=turn, **canvas.LITERAL)
    ax.set_ylim(0, 1.1 * max(heights) or 1)
    ax.yaxis.set_major_formatter(canvas.in_per_cent())
    never = "" if analysis.ends == 1 else f" ({percent(1 - analysis.ends, 1)} of play never ends)"
    canvas.chart_axes(ax, f"outcome{never}", "chance")
    canvas.entitle(ax, f"{view.model.game.name}: outcomes")
    return ax
