"""The main job: what a person wants to know about a model."""

from typing import Any

from exactboard.analysis.analysis import as_analysis
from exactboard.present.document import Section
from exactboard.present.ending import ending_sections
from exactboard.present.endless import endless_sections
from exactboard.present.matrices import matrix_sections
from exactboard.present.rules import rules_in_force
from exactboard.present.terminal import render


class Report(str):
    """A report's text, which keeps its sections so that it can be shown in other ways."""

    _title: str
    _sections: tuple[Section, ...]

    def __repr__(self) -> str:
        return str(self)


def report(model: Any) -> Report:
    """Return the report on an analysis or a model.

    >>> str(report("hi-ho-cherry-o")).splitlines()[:3]
    ['Hi Ho! Cherry-O', '', 'Rules']
    """
    analysis = as_analysis(model)
    chain = analysis._chain
    if chain.model.kind == "matrix":
        sections = matrix_sections(analysis)
    elif chain.model.game.finished is None:
        sections = endless_sections(analysis)
    else:
        sections = ending_sections(analysis)
    title = chain.model.game.name
    everything = Section("Rules", list(rules_in_force(analysis))), *sections
    result = Report(render(title, everything))
    result._title, result._sections = title, everything
    return result
