"""Pictures of an infinite chain: the diagram of its first states, and its equilibrium."""

from collections.abc import Mapping

import sympy
from matplotlib.axes import Axes

from exactboard.errors import ExactboardError
from exactboard.markov.infinite.forms import normal, oriented
from exactboard.markov.infinite.rule import Row, Span, State
from exactboard.numbers.scalars import require_no_symbols
from exactboard.present.pictures import canvas, diagram
from exactboard.questions.arguments import whole_number
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.infinite.solving import Solving, typical
from exactboard.results.numbers import percent, shortened, text

_STATES = 6
_USUAL_BARS, _MOST_BARS = 40, 200
# The bars stop once they hold so much of the distribution.
_ENOUGH = 0.999


def draw_infinite(
    analysis: InfiniteAnalysis, kind: str, ax: Axes | None, options: Mapping[str, object]
) -> Axes:
    """Draw a `graph` or the `long-run`."""
    if kind not in ("graph", "long-run") or options.get("groups") or analysis._view.conditions:
        raise ExactboardError(
            "A chain with no finite range has the pictures graph and long-run, with no groups and "
            "nothing given. Plot one of those, or give the variable a finite range."
        )
    reading = Reading.of(analysis._view.model)
    if kind == "graph":
        return _draw_first_states(reading, ax)
    return _draw_equilibrium(analysis, reading, ax, options.get("top"))


def _draw_first_states(reading: Reading, ax: Axes | None) -> Axes:
    """Draw the states at each end of the range, with dots for those that are left out."""
    rule = reading.rule
    shown = [*map(reading.state, reading.first_keys(_STATES))]
    if not (rule.first.is_infinite or rule.last.is_infinite):
        near = (rule.first, rule.first + 1, rule.first + 2, rule.last - 1, rule.last)
        shown = [State(level, phase) for level in near for phase in rule.moves]
    levels = [x.level for x in shown]
    beside = {x + k for x in levels for k in (1, -1)} - {*levels, rule.first - 1, rule.last + 1}
    rows = _rows(reading, [*shown, *(State(x, phase) for x in beside for phase in rule.moves)])

    # A two-sided range has dots at both ends.
    has_two = bool(rule.first.is_infinite and rule.last.is_infinite)
    names = ["…"] * has_two + [_name(reading.key(x)) for x in shown]
    gap = 3 * len(rule.moves) if rule.last in levels and rule.first in levels else len(names)
    names.insert(gap, "…")
    places = {x: k + has_two + (k + has_two >= gap) for k, x in enumerate(shown)}

    def place(state: State) -> int:
        return places.get(state, 0 if has_two and state.level < levels[0] else gap)

    weights: dict[diagram.Arrow, sympy.Expr] = {}
    for state, row in rows.items():
        for target, weight in row.items():
            if state in places or target in places:
                arrow = place(state), place(target)
                weights[arrow] = weights.get(arrow, 0) + weight
    labels = {arrow: shortened(x).replace("**", "^") for arrow, x in weights.items()}
    title, is_line = (
        reading.model.name,
        all(abs(a - b) <= 2 for a, b in labels) and len(rule.moves) == 1,
    )
    ax, centres, thickness = diagram.draw_arrows(ax, title, len(names), labels, in_a_row=is_line)
    ends = {places[x] for x in shown if rows[x].keys() <= {x}}
    for k, name in enumerate(names):
        fill = canvas.YELLOW if k in ends else "white" if name == "…" else diagram.GREY
        diagram.draw_state(ax, centres[k], name, fill, thickness, k in ends)
    return ax


def _name(key: object) -> str:
    return text(key).replace("'", "")


def _rows(reading: Reading, states: list[State]) -> dict[State, Row]:
    """Return some states' moves, with the chance of staying, where the symbols are large."""

    def work(case: Solving) -> dict[State, Row]:
        rule, facts = case.rule, case.facts
        rows = {x: rule.row(Span.of(x.level, x.level, facts), x.phase) for x in states}
        for state, row in rows.items() if rule.time != "continuous" else ():
            if (stay := normal(1 - sympy.Add(*row.values()), facts)) != 0:
                row[state] = stay
        return {x: {to: oriented(y, facts) for to, y in row.items()} for x, row in rows.items()}

    return typical(reading, work)


def _draw_equilibrium(
    analysis: InfiniteAnalysis, reading: Reading, ax: Axes | None, top: object
) -> Axes:
    require_no_symbols(reading.formula.symbols, "A plot of the long run")
    most = _USUAL_BARS if top is None else whole_number(top, "top", 1)
    if most > _MOST_BARS:
        raise ExactboardError(f"top: So many bars can't be read. Give {_MOST_BARS} at most.")
    table, (first, last) = analysis.approximate(6).stationary, reading.ends
    # Grow a window around the median, towards the greater neighbour.
    shares: dict[int, list[float]] = {}

    def share(level: int) -> float:
        if level not in shares and first <= level <= last:
            shares[level] = [float(table[key]) for key in reading.keys_at(level)]
        return sum(shares.get(level, [-1]))

    low = high = int(analysis.stationary.median)
    held = share(low)
    while high - low + 1 < most and (top is not None or held < _ENOUGH):
        if max(below := share(low - 1), above := share(high + 1)) < 0:
            break
        low, high = (low - 1, high) if below > above else (low, high + 1)
        held += max(below, above)

    ax, levels = canvas.axes(ax, 7.5, 4), range(low, high + 1)
    bottoms = [0.0] * len(levels)
    for k, key in enumerate(reading.general_keys):
        heights = [shares[level][k] for level in levels]
        colour = canvas.COLOURS[k % len(canvas.COLOURS)]
        ax.bar(levels, heights, 0.8, bottom=bottoms, color=colour, label=_name(key))
        bottoms = [x + y for x, y in zip(bottoms, heights, strict=True)]
    if len(reading.general_keys) > 1:
        ax.legend(frameon=False)
    ax.xaxis.set_major_locator(canvas.whole_ticks())
    ax.yaxis.set_major_formatter(canvas.percent_formatter())
    rest = percent(sympy.Rational(round(max(1 - held, 1e-9) * 10**9), 10**9))
    canvas.chart_axes(ax, f"{reading.level} (the other states hold {rest})", "share of the time")
    canvas.set_title(ax, f"{reading.model.name}: the long run")
    return ax
