"""Bars for distributions of whole numbers, which may be negative, very many or endless."""

from collections.abc import Hashable, Mapping
from itertools import count, pairwise

import sympy
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from exactboard.errors import ExactboardError
from exactboard.numbers.enclosure import Enclosure, real_of
from exactboard.numbers.scalars import expression
from exactboard.present.pictures import canvas
from exactboard.present.pictures.bars import draw_bars
from exactboard.questions.analysis import Analysis
from exactboard.questions.lengths.length import Length
from exactboard.questions.precision import Work, affordable
from exactboard.results.numbers import decimal, percent
from exactboard.results.statistics import Statistics

# The tail that is left out on each side, and the most values that get a bar of their own.
_TAIL, _MOST_VALUES = sympy.Rational(1, 2000), 300
# So few values are all drawn, however unlikely.
_FEW_VALUES = 40
_DIGITS = 8


def draw_answers(analyses: Mapping[str, Analysis], question: str, ax: Axes | None) -> Axes:
    """Draw the distribution that answers a question, such as `accumulated("points")`, in each."""
    answers = {}
    for label, analysis in analyses.items():
        is_listed = analysis._view.model.has_matrix
        if is_listed:
            with analysis._view.limits:
                canvas.require_numbers(analysis, "A plot")
        answers[label] = answer = affordable(analysis, Work(solves=2)).ask(question)
        if (
            is_listed
            and isinstance(answer, Statistics)
            and not all(isinstance(k, int) for k in answer)
        ):
            raise ExactboardError("Only whole numbers go beside exploding dice. Plot these apart.")
    title = canvas.shared_title(analyses.values(), question, f"{question} compared")
    return draw_distributions(answers, title, "total", ax)


def draw_distributions(
    distributions: Mapping[str, Length | Statistics], title: str, across: str, ax: Axes | None
) -> Axes:
    """Draw some distributions side by side, and say what lies outside the picture."""
    canvas.require_few(len(distributions), len(canvas.COLOURS), "models")
    ends = [end for each in distributions.values() for end in _span(each)]
    widths = (digit * 10**power for power in count() for digit in (1, 2, 5))
    width = next(x for x in widths if max(ends) - min(ends) <= x * _MOST_VALUES)
    # Each bar stands on a multiple of the width, and holds the values nearest to that.
    first, last = (-((width // 2 - end) // width) * width for end in (min(ends), max(ends)))
    middles = range(first, last + 1, width)
    tables: list[dict[Hashable, sympy.Expr]] = []
    entries: list[canvas.LegendEntry] = []
    ax = canvas.axes(ax, 7.5, 4.4)
    for colour, (label, each) in zip(canvas.COLOURS, distributions.items(), strict=False):
        below = [each.at_most(k + width // 2) for k in [first - width, *middles]]
        # Bars need only floats, and the differences of enclosures are slow to tell from 0.
        steps = zip(middles, pairwise(map(_rough, below)), strict=True)
        tables.append({k: b - a for k, (a, b) in steps if b > a})
        words = [f"mean {decimal(each.mean, 5) or each.mean}", f"median {each.median}"]
        if below[0] != 0 or below[-1] != 1:
            words.append(f"{percent(1 - below[-1] + below[0])} is outside the picture")
        name = f"{canvas.abridged(label, 44)}: " if len(distributions) > 1 else ""
        entries.append((Patch(color=colour), name + ", ".join(words)))
    draw_bars(ax, tables, {k: float(k) for k in middles if any(k in x for x in tables)})
    ax.xaxis.set_major_locator(canvas.whole_ticks(12, fewest=1))
    ax.yaxis.set_major_formatter(canvas.percent_formatter())
    canvas.chart_axes(ax, across if width == 1 else f"{across}, to the nearest {width:,}", "chance")
    canvas.set_title(ax, title)
    canvas.legend_below(ax, entries, 1, gap=0.16)
    return ax


def _span(distribution: Length | Statistics) -> tuple[int, int]:
    """Return the least and the greatest value to draw."""
    if not isinstance(distribution, Length | Statistics):
        raise ExactboardError("That is no distribution. Plot one such as accumulated('points').")
    distribution.quantile(_TAIL)  # It refuses symbols.
    finite = distribution.at_most(sympy.oo)
    if finite == 0:
        raise ExactboardError("It is always infinite, so it has no picture. Ask for its rate.")
    least, greatest = (
        (distribution.shortest, distribution.longest)
        if isinstance(distribution, Length)
        else (distribution.quantile(0), distribution.quantile(1))
    )
    if not greatest - least <= _FEW_VALUES:
        least, greatest = (distribution.quantile(_rough(finite) * x) for x in (_TAIL, 1 - _TAIL))
    if max(-least, greatest) >= 2**50:
        raise ExactboardError("Its values are too large to draw apart. Count them in larger units.")
    return int(least), int(greatest)


def _rough(probability: sympy.Expr) -> sympy.Rational:
    """Return enough digits to draw a probability. A float's 17 are far slower to prove."""
    if isinstance(probability, Enclosure):
        probability = expression(real_of(probability).narrowed(_DIGITS)[0])
    return sympy.Rational(float(probability))
