"""The main job: what a person wants to know about a model."""

import os
from typing import Any, Self

from exactboard.analysis.analysis import Analysis, as_analysis, view_of
from exactboard.analysis.precision import affordable
from exactboard.expressions.answers import USUAL_DIGITS
from exactboard.present.export import by_suffix, save
from exactboard.present.reports.best_play import choice_sections
from exactboard.present.reports.dice import dice_sections
from exactboard.present.reports.document import Section
from exactboard.present.reports.ending import ending_sections
from exactboard.present.reports.endless import endless_sections
from exactboard.present.reports.generators import generator_sections
from exactboard.present.reports.matrices import matrix_sections
from exactboard.present.reports.rules import rules_in_force
from exactboard.present.reports.terminal import render
from exactboard.storable import storable

_SECTIONS = {
    "ending": ending_sections,
    "endless": endless_sections,
    "matrix": matrix_sections,
    "generator": generator_sections,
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


def report(model: Any, path: str | os.PathLike[str] | None = None) -> Report:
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
    with view_of(analysis).limits:
        analysis = affordable(analysis, digits=USUAL_DIGITS)
        title, sections = contents(analysis)
        if path is not None:
            from exactboard.present.page.page import page

            save(analysis, path, page(analysis, title, sections).encode())
        return Report(render(title, sections), title, sections)


def contents(analysis: Analysis) -> tuple[str, tuple[Section, ...]]:
    """Return the title and the sections of a report."""
    view = view_of(analysis)
    with view.limits:
        analysis, model = affordable(analysis, digits=USUAL_DIGITS), view.model
        sections = *choice_sections(analysis), *_SECTIONS[model.report_type](analysis)
        return model.game.name, (Section("Rules", list(rules_in_force(analysis))), *sections)
