"""The report on an infinite chain, or on one for a general N."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from exactboard.errors import ExactboardError, collected_notes
from exactboard.markov.infinite.cases import in_words
from exactboard.numbers.enclosure import Enclosure
from exactboard.present.reports.document import (
    Number,
    Passage,
    Rows,
    Section,
    TableCell,
    exact,
    section,
    short_decimal,
)
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.infinite.reading import Reading
from exactboard.questions.infinite.solving import Solving, typical
from exactboard.results.display import few
from exactboard.results.numbers import text

_Lines = Iterator[tuple[str, TableCell]]
_MOST_ENDINGS = 12


def infinite_sections(analysis: InfiniteAnalysis) -> tuple[Section, ...]:
    """Return its rules, its recurrence, and then its ending or its equilibrium."""
    reading = Reading.of(analysis._view.model)
    rules = Section("Rules", [Rows([*_rules(analysis, reading)])])
    # A formula's conditions show where it has no answer, so the notes on that aren't needed.
    with collected_notes():
        try:
            can_end = typical(reading, _can_end)
        except ExactboardError as error:
            return rules, Section("Answers", [str(error)])
        if analysis._view.start is None and len(reading.phases) == 1 and can_end:
            analysis = analysis.starting_at(reading.level)
        sections = [rules, section("Recurrence", _recurrence(analysis))]
        if can_end:
            return *sections, section("Ending", _ending(analysis))
        return *sections, section("Equilibrium", _equilibrium(analysis, reading))


def _can_end(case: Solving) -> bool:
    is_still = any(not part.targets for part in case.walk.layout.parts)
    return bool(case.walk.finished) or (is_still and case.rule.finished is None)


def _rules(analysis: InfiniteAnalysis, reading: Reading) -> _Lines:
    view, formula = analysis._view, reading.formula
    written = formula.notation
    yield from (("variable", x.line.text) for x in formula.variables)
    yield from (("draw", x.line.text) for x in written.draws.values())
    yield from (
        ("rate" if formula.time != "discrete" else "move", x.line.text) for x in written.transitions
    )
    yield from (("event", x.line.text) for x in written.events)
    others = (x for name, x in written.definitions.items() if name not in formula.values)
    yield from (("where", x.line.text) for x in others)
    if formula.values:
        yield "values", few(f"{name} = {x}" for name, x in formula.values.items())
    if reading.assumptions:
        yield "assume", in_words(sympy.And(*reading.assumptions))
    starts = (text(x) if p == 1 else f"{text(x)} ({p})" for x, p in (view.start or {}).items())
    yield "start", few(starts) or "not given"
    for condition in view.conditions:
        yield "given", f"that play ends{' on ' + few(condition) if condition else ''}"
    if formula.time == "jumps":
        yield "steps", "each jump is a step, however long it is waited for"
    yield from (("note", note) for note in analysis.notes)


def answer_lines(label: str, answer: object) -> _Lines:
    """Yield an answer in full, with a line for each of its cases."""
    if not isinstance(answer, sympy.Piecewise):
        yield label, _cell(answer)
        return
    for place, (value, when) in enumerate(answer.args):
        where = "otherwise" if when == sympy.true else f"if {in_words(when)}"
        yield "" if place else label, f"{_cell(value)}, {where}"


def _cell(value: object) -> TableCell:
    is_number = isinstance(value, sympy.Expr | Enclosure) and not value.free_symbols
    return exact(value) if is_number else text(value)


def _recurrence(analysis: InfiniteAnalysis) -> Iterator[Passage]:
    yield Rows([*answer_lines("the start's class", analysis.recurrence)])


def _ending(analysis: InfiniteAnalysis) -> Iterator[Passage]:
    lines = [*answer_lines("chance of ending", ends := analysis.ends)]
    with suppress(ExactboardError):
        if 1 < len(keys := list(analysis.outcomes)) <= _MOST_ENDINGS:
            lines += [
                x for key in keys for x in answer_lines(f"at {text(key)}", analysis.outcomes[key])
            ]
    yield Rows([("from", few(map(text, analysis._view.start or ()))), *lines])
    means = [*answer_lines("mean length", analysis.length.mean)]
    if ends not in (0, 1):
        with suppress(ExactboardError):
            means += answer_lines("of play that ends", analysis.given().length.mean)
    yield Rows(means)


def _equilibrium(analysis: InfiniteAnalysis, reading: Reading) -> Iterator[Passage]:
    table, lines = analysis.stationary, list[tuple[str, TableCell]]()
    mean = table.mean
    with suppress(ExactboardError):
        for key in reading.general_keys:
            lines += answer_lines(f"share of {text(key)}", table[key])
    lines += [
        *answer_lines(f"mean of {reading.level}", mean),
        *answer_lines("variance", table.variance),
    ]
    for event in reading.formula.event_names:
        with suppress(ExactboardError):
            lines += answer_lines(f"rate of {event}", analysis.rate(event))
    with suppress(ExactboardError):
        lines += answer_lines("mean return time", analysis.return_time.mean)
    yield Rows(lines)
    if not reading.formula.symbols:
        shares = ((text(key), _brief(x)) for key, x in table.first.items())
        yield Rows([*shares], ("state", "share"))


def _brief(value: sympy.Expr) -> Number:
    return exact(value, 6, brief=True) if value.is_Rational else short_decimal(value, 6)
