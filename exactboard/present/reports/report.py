"""`report`: a model's rules, and then the sections that suit its kind."""

import os
from typing import Self

from exactboard.models.game_model import ExplodingModel
from exactboard.numbers.enclosure import USUAL_DIGITS
from exactboard.present.captions import Lines, report_type, rules_in_words, words_give_start
from exactboard.present.export import by_suffix, save
from exactboard.present.reports.best_play import choice_sections, choices_in_words
from exactboard.present.reports.branching import branching_sections
from exactboard.present.reports.dice import dice_sections, exploding_sections
from exactboard.present.reports.document import (
    Rows,
    Section,
    render,
)
from exactboard.present.reports.ending import ending_sections
from exactboard.present.reports.endless import endless_sections
from exactboard.present.reports.infinite import infinite_sections
from exactboard.present.reports.matrices import matrix_sections
from exactboard.present.reports.observed import observed_in_words, observed_sections
from exactboard.questions.analysis import Analysis, as_analysis
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.precision import affordable
from exactboard.questions.view import ModelView
from exactboard.results.display import few
from exactboard.results.numbers import text
from exactboard.storable import storable

_SECTIONS = {
    "ending": ending_sections,
    "endless": endless_sections,
    "matrix": matrix_sections,
    "generator": matrix_sections,
    "dice": dice_sections,
}


@storable
class Report(str):
    """A report's text, which keeps its sections so that it can be shown in other ways."""

    _title: str
    _sections: tuple[Section, ...]

    def __new__(cls, text: str, title: str = "", sections: tuple[Section, ...] = ()) -> Self:
        self = super().__new__(cls, text)
        self._title, self._sections = title, sections
        return self

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from exactboard.present.page.markup import fragment

        return fragment(self._title, self._sections)


def report(model: object, path: str | os.PathLike[str] | None = None) -> Report:
    """Return a summary of a model as text: its rules, and the main answers that suit it.

    Args:
        model: An analysis, or anything that `analyze` takes.
        path: A file that ends in .html, where it is also written as a page with pictures.

    >>> from exactboard import Track
    >>> report(Track(squares=3, dice="d2", name="Sprint")).splitlines()[:3]
    ['Sprint', '', 'Rules']
    """
    if path is not None:
        by_suffix(path, {".html": None, ".htm": None})
    analysis = as_analysis(model)
    with analysis._view.limits:
        analysis = affordable(analysis, digits=USUAL_DIGITS)
        title, sections = contents(analysis)
        if path is not None:
            from exactboard.present.page.page import page

            save(analysis, path, page(analysis, title, sections).encode())
        return Report(render(title, sections), title, sections)


def contents(analysis: Analysis) -> tuple[str, tuple[Section, ...]]:
    """Return the title and the sections of a report."""
    view = analysis._view
    with view.limits:
        if isinstance(view.model, ExplodingModel):
            return view.model.name, tuple(exploding_sections(analysis))
        if isinstance(analysis, BranchingAnalysis):
            return view.model.name, branching_sections(analysis)
        if isinstance(analysis, InfiniteAnalysis):
            return view.model.name, infinite_sections(analysis)
        analysis, model = affordable(analysis, digits=USUAL_DIGITS), view.model
        own = _SECTIONS[report_type(model)]
        if model.is_program:
            from exactboard.present.reports.programs import program_sections as own
        sections = *observed_sections(analysis), *choice_sections(analysis), *own(analysis)
        return model.name, (Section("Rules", [_rules_in_force(analysis)]), *sections)


def _rules_in_force(analysis: Analysis) -> Rows:
    """Return the rules, the view, and the notes on how the model was read."""
    view = analysis._view
    own = rules_in_words(view.chain)
    if view.model.is_program:
        from exactboard.present.reports.programs import program_in_words

        own = program_in_words(analysis)
    rules = *own, *observed_in_words(analysis), *choices_in_words(view), *_view_in_words(view)
    return Rows([*rules, *(("note", note) for note in view.notes)])


def _view_in_words(view: ModelView) -> Lines:
    model = view.model
    if view.start is None:
        yield "start", "not given"
    elif not words_give_start(model) or view.start != view.compiled.usual_start:
        starts = (text(x) if p == 1 else f"{text(x)} ({p})" for x, p in view.start.items())
        yield "start", few(starts)
    if values := view.spec.rules.get("values"):
        yield "values", few(f"{symbol} = {value}" for symbol, value in values.items())
    if symbols := view.unconditioned.all_symbols:
        yield "symbols", few(symbols)
    if model.goal is not None:
        yield "goal", few(model.goal)
    for condition in view.conditions:
        yield "given", f"that play ends{' on ' + few(condition) if condition else ''}"
    if view.by_roll:
        yield "steps", "each roll is a step"
    if view.spec.rules.get("time") == "jumps":
        yield "steps", "each jump is a step, however long it is waited for"
