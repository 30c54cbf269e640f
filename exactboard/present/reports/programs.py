"""The report on a program: what it returns, and which of its variables make up a state."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import getitem

from exactboard.models.programs.endings import spelled
from exactboard.models.programs.model import ProgramModel
from exactboard.present.captions import Lines
from exactboard.present.reports.document import (
    Passage,
    Rows,
    Section,
    TableCell,
    exact,
    left_out,
    percentage,
    percentiles,
    section,
    spread,
)
from exactboard.questions.analysis import Analysis
from exactboard.questions.programs.part import parts_at_hand
from exactboard.questions.programs.result import Result, law_behind
from exactboard.results.display import few, plural
from exactboard.results.numbers import shortened, text

_MOST_PARTS, _MOST_ROWS = 6, 25


def program_in_words(analysis: Analysis) -> Lines:
    """Yield where a program is, and the arguments that it is called with."""
    model = analysis._view.model
    assert isinstance(model, ProgramModel)
    yield "program", str(model.machine.place)
    if model.arguments:
        yield "arguments", few(f"{name} = {shortened(x)}" for name, x in model.arguments.items())


def program_sections(analysis: Analysis) -> Iterator[Section]:
    """Yield the distribution of each part of the result, and then what a state is."""
    if analysis.ends != 1:
        chance = Rows([("chance to return", exact(analysis.ends))])
        words = "It never does." if analysis.ends == 0 else "The rest is for the games that do."
        yield Section("Does it end?", [chance, words])
        analysis = analysis if analysis.ends == 0 else analysis.given()
    parts = parts_of(analysis) if analysis.ends == 1 else {}
    for name, part in parts.items():
        yield section(f"The distribution of {name}", _distribution(part, name))
    yield section("The state", _state(analysis))


def parts_of(analysis: Analysis) -> dict[str, Result]:
    """Return the first few parts that every result has, or else the whole, by their names."""
    paths = parts_at_hand(analysis._view)[:_MOST_PARTS] or [()]
    return {spelled(path): reduce(getitem, path, analysis.result) for path in paths}


def _distribution(result: Result, name: str) -> Iterator[Passage]:
    law = law_behind(result)
    if law.is_numeric and not all(type(x) is bool for x in law.nodes):
        yield Rows([("mean", exact(result.mean)), ("spread", spread(result.stdev))])
        span = f"{text(result.quantile(0))} to {text(result.quantile(1))}"
        levels = percentiles(lambda level: shortened(result.quantile(level)))
        yield Rows([("range", span), ("percentiles", levels)])
    values = law.values()
    if values is None and law.is_numeric:
        bounds = sorted({result.quantile(f"{k}/10") for k in range(1, 10)})
        rows: list[tuple[TableCell, ...]] = [
            (text(x), percentage(result.exactly(x)), percentage(result.at_most(x))) for x in bounds
        ]
        yield Rows(rows, ("value", "chance", "at most"))
        return
    table = result.distribution
    shown = table.top(_MOST_ROWS) if len(table) > _MOST_ROWS else islice(table.items(), _MOST_ROWS)
    chances = dict(shown)
    yield Rows(
        [(text(x), exact(chances[x], 6)) for x in table if x in chances], ("value", "chance")
    )
    yield from left_out(len(table), _MOST_ROWS, "values", f"{name}.distribution")


def _state(analysis: Analysis) -> Iterator[Passage]:
    view = analysis._view
    model = view.unconditioned.model
    assert isinstance(model, ProgramModel)
    assert model.latest.labels is not None
    labels, space = model.latest.labels, view.unconditioned.space
    size = plural(int((~space.finished).sum()), "state")
    yield f"Before it returns, the program can be in {size}."
    if varying := labels.varying:
        rows = [(name, f"{count:,}") for name, count in islice(varying.items(), _MOST_ROWS)]
        yield Rows(rows, ("variable", "values"))
    if counts := [name for name in labels.counts if name not in varying]:
        yield f"Nothing that happens depends on these, so they are only added up: {few(counts)}."
    if analysis.ends == 1:
        yield Rows([("mean steps", exact(analysis.length.mean))])
