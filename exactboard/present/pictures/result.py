"""The picture of what a program returns."""

from collections.abc import Hashable, Mapping

from matplotlib.axes import Axes

from exactboard.errors import ExactboardError
from exactboard.present.pictures import canvas
from exactboard.present.pictures.bars import draw_named
from exactboard.present.pictures.distribution import draw_distributions
from exactboard.questions.analysis import Analysis
from exactboard.questions.precision import Work, affordable
from exactboard.questions.programs.result import Result, first_part_of, law_behind
from exactboard.results.numbers import text

# A result with so few values gets a named bar for each.
_FEW_VALUES = 8


def draw_result(analyses: Mapping[str, Analysis], question: str, ax: Axes | None) -> Axes:
    """Draw `outcomes`, `result` or a part such as `result[1]`, for each of some programs."""
    results = {}
    for label, analysis in analyses.items():
        with analysis._view.limits:
            canvas.require_numbers(analysis, "A plot")
            quick = affordable(analysis, Work(solves=2))
        results[label] = (
            first_part_of(quick._view) if question == "outcomes" else quick.ask(question)
        )
    title = canvas.shared_title(analyses.values(), question, f"{question} compared")
    return draw_results(results, title, question, ax)


def draw_results(results: Mapping[str, Result], title: str, across: str, ax: Axes | None) -> Axes:
    """Draw some results side by side: whole numbers on a line, and anything else by name."""
    if not all(isinstance(each, Result) for each in results.values()):
        raise ExactboardError("That is no distribution. Plot result, or a part such as result[1].")
    laws = list(map(law_behind, results.values()))
    are_few = all(not law.has_counts and len(law.nodes) <= _FEW_VALUES for law in laws)
    if not are_few and all(law.is_whole and law.always_returns for law in laws):
        tables = {label: each.distribution for label, each in results.items()}
        return draw_distributions(tables, title, across, ax)
    if any(law.values() is None for law in laws):
        cause, mend = "its values aren't all whole", "Return whole numbers"
        if not all(law.always_returns for law in laws):
            cause, mend = "play may never end", "Plot it under given()"
        if parts := next(iter(results.values())).parts:
            cause, mend = "it has parts", f"Plot one, such as {across}[{[*parts][-1]!r}]"
        raise ExactboardError(f"{across} has no end of values, and {cause}. {mend}.")
    listed = {label: dict(each.distribution) for label, each in results.items()}
    names: dict[Hashable, str] = {x: text(x) for table in listed.values() for x in table}
    if not names:
        raise ExactboardError("The program never returns, so it has no result to plot. Let it end.")
    return draw_named(listed, names, title, across, ax)
