"""The report on a branching process."""

from collections.abc import Iterator

import sympy

from exactboard.markov.branching import Z
from exactboard.present.reports.document import (
    Passage,
    Rows,
    Section,
    TableCell,
    section,
    short_decimal,
)
from exactboard.present.reports.infinite import answer_lines
from exactboard.questions.branching.analysis import EVENT, BranchingAnalysis, readable
from exactboard.questions.branching.answers import Answers
from exactboard.results.display import few
from exactboard.results.numbers import shortened, text

_GENERATIONS = (1, 2, 3, 5, 10, 20)


def branching_sections(analysis: BranchingAnalysis) -> tuple[Section, ...]:
    """Return its law, its extinction and its generations."""
    model = Answers(analysis._view).model
    start = (analysis._view.start or {}).items()
    rules = [
        ("generating function", shortened(model.offspring.formula(Z))),
        *answer_lines("mean of children", analysis.offspring.mean),
        *answer_lines("variance", analysis.offspring.variance),
        ("ancestors", few(text(x) if p == 1 else f"{text(x)} ({p})" for x, p in start)),
        *([("assume", text(model.assumed))] if model.assumed != sympy.true else []),
    ]
    return (
        Section("Rules", [Rows(rules)]),
        section("Extinction", _extinction(analysis)),
        section("Generations", _generations(analysis)),
    )


def _extinction(analysis: BranchingAnalysis) -> Iterator[Passage]:
    lines = [*answer_lines("chance of extinction", ends := analysis.ends)]
    lines += answer_lines("mean of all individuals", analysis.total(EVENT))
    if ends == 1 and not analysis.after(1).mean.free_symbols:
        lines += answer_lines("mean of generations", analysis.length.mean)
    yield Rows(lines)


def _generations(analysis: BranchingAnalysis) -> Iterator[Passage]:
    symbols = {x.name for x in analysis.after(1).variance.free_symbols}
    n = "n" if "n" not in symbols else "generation"
    general = analysis.after(n)
    yield Rows(
        [
            *answer_lines(f"mean size at {n}", general.mean),
            *answer_lines("variance", general.variance),
        ]
    )
    if not symbols:
        forms = "after({}).mean", "after({}).stdev", "length.at_most({})"
        rows: list[list[TableCell]] = [
            [str(k), *(short_decimal(readable(analysis, form.format(k)), 6) for form in forms)]
            for k in _GENERATIONS
        ]
        yield Rows(rows, ("generation", "mean size", "standard deviation", "extinct by then"))
