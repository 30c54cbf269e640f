"""Bar charts: of the long-run shares, and of the outcomes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import TypeGuard

import sympy
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from exactboard.errors import ExactboardError
from exactboard.present.captions import long_run_unit, step_name
from exactboard.present.pictures import canvas
from exactboard.present.pictures.canvas import require_numbers
from exactboard.questions.analysis import Analysis
from exactboard.questions.arguments import whole_number
from exactboard.questions.precision import affordable
from exactboard.results.numbers import percent

_USUAL_BARS, _MOST_BARS = 40, 200
# Past these counts, outcomes lose their percentages, can't be named, and are drawn as lines.
_MOST_LABELLED, _MOST_NAMED, _MOST_WIDE = 20, 60, 300


def draw_long_run(
    analysis: Analysis, ax: Axes | None, groups: bool = False, top: int = _USUAL_BARS
) -> Axes:
    """Draw the largest shares, of squares or of groups."""
    analysis = affordable(analysis)
    require_numbers(analysis, "A plot of the long run")
    layout, count = analysis._view.chain.layout, whole_number(top, "top", 1)
    if count > _MOST_BARS:
        raise ExactboardError(f"top: So many bars can't be read. Give {_MOST_BARS} at most.")
    if groups and not layout.groups:
        raise ExactboardError(f"This model has no groups. Plot its long run by {layout.noun}.")
    table = analysis.long_run.by_group if groups else analysis.long_run
    ranked = table.top(count)
    ranked = [pair for pair in ranked if pair[1] != 0] or ranked[:1]
    keys, shares = zip(*ranked, strict=True)

    ax = canvas.axes(ax, 7.5, 1.3 + 0.22 * max(len(ranked), 4))
    size = min(9, 0.8 * ax.bbox.height * 72 / ax.figure.dpi / len(ranked))
    bars = ax.barh(range(len(ranked)), list(map(float, shares)), 0.72, color=canvas.COLOURS[0])
    ax.bar_label(bars, [percent(share, 3) for share in shares], padding=3, fontsize=size)
    names = [canvas.abridged(key if groups else layout.label(key), 40) for key in keys]
    ax.set_yticks(range(len(ranked)), names, fontsize=size, **canvas.LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.set(ylim=(len(ranked) - 0.4, -0.6), xlim=(0, 1.14 * float(shares[0]) or 1))
    ax.xaxis.set_major_formatter(canvas.percent_formatter())
    caption = "share of " + long_run_unit(analysis._view.model, step_name(analysis))
    if len(ranked) < len(table):
        rest = "" if len(ranked) == count else "; the rest have 0"
        caption += f" (the top {len(ranked)} of {len(table):,}{rest})"
    canvas.chart_axes(ax, caption)
    canvas.set_title(ax, f"{analysis._view.model.name}: the long run")
    return ax


def draw_outcomes(analyses: Mapping[str, Analysis], ax: Axes | None) -> Axes:
    """Draw the endings, with each model's bars side by side: on a number line, or else by name."""
    canvas.require_few(len(analyses), len(canvas.COLOURS), "models")
    tables = {label: _outcomes_of(each) for label, each in analyses.items()}
    names = {
        key: analyses[label]._view.chain.layout.label(key)
        for label, table in tables.items()
        for key in table
    }
    title = canvas.shared_title(analyses.values(), "outcomes", "Outcomes compared")
    if len(analyses) > 1:
        labels = (canvas.abridged(x, 44) + _unending_share(each) for x, each in analyses.items())
        tables = dict(zip(_apart(labels), tables.values(), strict=True))
        return draw_named(tables, names, title, "outcome", ax)
    return draw_named(tables, names, title, "outcome" + _unending_share(*analyses.values()), ax)


def draw_named(
    tables: Mapping[str, Mapping[Hashable, sympy.Expr]],
    names: Mapping[Hashable, str],
    title: str,
    across: str,
    ax: Axes | None,
) -> Axes:
    """Draw some labelled tables of probabilities, whose keys have names."""
    canvas.require_few(len(tables), len(canvas.COLOURS), "models")
    numbers: dict[Hashable, float] = {key: float(key) for key in names if _is_on_a_line(key)}
    are_numbers = len(numbers) == len(names) > 2
    if not are_numbers and len(names) > _MOST_NAMED:
        raise ExactboardError(
            f"{len(names):,} named endings can't be read in a picture. Ask for outcomes.top(10)."
        )
    places = numbers if are_numbers else {key: float(k) for k, key in enumerate(names)}
    ax = canvas.axes(ax, 7.5, 4.2)
    draw_bars(ax, list(tables.values()), places)
    if not are_numbers:
        ticks = [canvas.abridged(name, 24) for name in names.values()]
        turn = 90 if sum(map(len, ticks)) > 60 else 0
        ax.set_xticks(list(places.values()), ticks, rotation=turn, **canvas.LITERAL)
    elif all(x.is_integer() for x in numbers.values()):
        ax.xaxis.set_major_locator(canvas.whole_ticks(_MOST_LABELLED))
    ax.yaxis.set_major_formatter(canvas.percent_formatter())
    canvas.chart_axes(ax, across, "chance")
    canvas.set_title(ax, title)
    if len(tables) > 1:
        entries = [(Patch(color=x), y) for x, y in zip(canvas.COLOURS, tables, strict=False)]
        are_short = all(len(words) < 20 for _, words in entries)
        canvas.legend_below(ax, entries, columns=4 if are_short else 1, gap=0.16)
    return ax


def _apart(labels: Iterable[str]) -> list[str]:
    """Return some labels, with spaces after any that abridging has made alike."""
    listed = list(labels)
    return [label + " " * listed[:place].count(label) for place, label in enumerate(listed)]


def _outcomes_of(analysis: Analysis) -> dict[Hashable, sympy.Expr]:
    with analysis._view.limits:
        require_numbers(analysis, "A plot of the outcomes")
    if not analysis.outcomes:
        raise ExactboardError("Play never ends, so it has no outcomes. Plot its long-run.")
    return dict(analysis.outcomes)


def _is_on_a_line(key: object) -> TypeGuard[Real]:
    """Say whether an ending is a number that a float can place on an axis."""
    return (
        isinstance(key, Real) and not isinstance(key, bool) and key < 2**50 and not key <= -(2**50)
    )


def _unending_share(analysis: Analysis) -> str:
    return "" if analysis.ends == 1 else f" ({percent(1 - analysis.ends, 1)} of play never ends)"


def draw_bars(
    ax: Axes, tables: Sequence[Mapping[Hashable, sympy.Expr]], places: Mapping[Hashable, float]
) -> None:
    """Draw some tables' bars side by side, at the places of their keys."""
    line, count = sorted(places.values()), len(tables) * len(places)
    gap = min((b - a for a, b in pairwise(line)), default=1)
    width = 0.8 * max(gap, (line[-1] - line[0]) / _MOST_WIDE) / len(tables)
    # Percentages stand upright where bars are side by side, and then more of them fit.
    turn, most_labelled = (90, 2 * _MOST_LABELLED) if len(tables) > 1 else (0, _MOST_LABELLED)
    for index, (colour, table) in enumerate(zip(canvas.COLOURS, tables, strict=False)):
        across = [places[key] + (index - (len(tables) - 1) / 2) * width for key in table]
        heights = list(map(float, table.values()))
        if count > _MOST_WIDE:
            ax.vlines(across, 0, heights, colour, alpha=1 / len(tables))
            continue
        bars = ax.bar(across, heights, width, color=colour)
        if count <= most_labelled:
            labels = [percent(chance, 1) for chance in table.values()]
            ax.bar_label(bars, labels, padding=2, fontsize=8, rotation=turn)
    tallest = max(float(chance) for table in tables for chance in table.values())
    ax.set_ylim(0, (1.18 if turn else 1.1) * tallest or 1)
