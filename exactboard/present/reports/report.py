"""The main job: what a person wants to know about a model."""

import os
from typing import Any

from exactboard.analysis.analysis import as_analysis
from exactboard.present.export import by_suffix, save
from exactboard.present.reports.document import Section
from exactboard.present.reports.ending import ending_sections
from exactboard.present.reports.endless import endless_sections
from exactboard.present.reports.matrices import matrix_sections
from exactboard.present.reports.rules import rules_in_force
from exactboard.present.reports.terminal import render


class Report(str):
    """A report's text, which keeps its sections so that it can be shown in other ways."""

    _title: str
    _sections: tuple[Section, ...]

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from exactboard.present.page.markup import fragment

        return fragment(self._title, self._sections)


def report(model: Any, path: str | os.PathLike[str] | None = None) -> Report:
    """Return the report on an analysis or a model.

    With a `path` that ends in .html, also write it there as a page with pictures.

    >>> str(report("hi-ho-cherry-o")).splitlines()[:3]
    ['Hi Ho! Cherry-O', '', 'Rules']
    """
    if path is not None:
        by_suffix(path, {".html": None, ".htm": None})
    analysis = as_analysis(model)
    chain = analysis._chain
    if chain.model.kind == "matrix":
        sections = matrix_sections(analysis)
    elif chain.model.game.finished is None:
        sections = endless_sections(analysis)
    else:
        sections = ending_sections(analysis)
    title = chain.model.game.name
    with analysis._limits:
        everything = Section("Rules", list(rules_in_force(analysis))), *sections
    result = Report(render(title, everything))
    result._title, result._sections = title, everything
    if path is not None:
        from exactboard.present.page.page import page

        with analysis._limits:
            save(analysis, path, page(analysis, title, everything).encode())
    return result
