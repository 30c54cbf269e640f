"""The whole page: a report's sections, a slider and the pictures that suit the model."""

import base64
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from exactboard.errors import ExactboardError
from exactboard.present.captions import report_type
from exactboard.present.page.markup import rendered
from exactboard.present.page.slider import slider_of
from exactboard.present.pictures import diagram
from exactboard.present.pictures.canvas import encoded, font_note
from exactboard.present.pictures.plot import draw
from exactboard.present.reports.document import Section
from exactboard.questions.analysis import Analysis
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.questions.infinite.analysis import InfiniteAnalysis

_OF_DICE = {"outcomes": "The chance of each roll"}
_WITH_NO_MATRIX: dict[type, dict[str, str]] = {
    BranchingAnalysis: {
        "graph": "The generating function, and its least fixed point",
        "length": "The chance of extinction by each generation",
    },
    InfiniteAnalysis: {
        "graph": "The diagram of the first states",
        "long-run": "The stationary distribution",
    },
}


class Image(NamedTuple):
    """A picture as a data URL, with the words for those who can't see it."""

    address: str
    description: str


def page(analysis: Analysis, title: str, sections: Sequence[Section]) -> str:
    """Return the page. Where a part of it is refused, the reason stands in its place."""
    try:
        slider, no_slider = slider_of(analysis) if analysis._view.model.has_matrix else None, ""
    except ExactboardError as error:
        slider, no_slider = None, str(error)
    figures, notes = {}, []
    for kind, description, options in _suitable(analysis):
        try:
            figures[description] = draw({"": analysis}, kind, None, options).figure.figure
        except ExactboardError as error:
            notes.append(str(error))
    if note := font_note(figures.values()):
        notes.append(note)
    return rendered(
        "page.html",
        title=title,
        sections=sections,
        slider=slider,
        no_slider=no_slider,
        images=[Image(_address(figure), words) for words, figure in figures.items()],
        notes=dict.fromkeys(notes),
    )


def _suitable(analysis: Analysis) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Yield the kind, description and options of each picture that is worth drawing."""
    is_dice = report_type(analysis._view.model) == "dice"
    if fixed := _OF_DICE if is_dice else _WITH_NO_MATRIX.get(type(analysis)):
        yield from ((kind, words, {}) for kind, words in fixed.items())
        return
    chain = analysis._view.chain
    if chain.model.is_program and not chain.all_symbols:
        from exactboard.present.reports.programs import parts_of

        for name in parts_of(analysis):
            yield name, f"The distribution of {name}", {}
    has_numbers = analysis._view.start is not None and not chain.all_symbols
    if chain.model.board:
        yield "board", "The board", {} if has_numbers else {"shade": "none"}
    elif diagram.is_readable(chain):
        yield "graph", "The state diagram", {}
    if analysis._view.settlement() and not chain.all_symbols:
        yield "strategy", "The option that is chosen in each state", {}
    if has_numbers and chain.finished & chain.reachable:
        yield "length", "The distribution of the length, over its cumulative curve", {}
    if has_numbers and not chain.reachable <= chain.can_finish:
        yield "long-run", "Long-run shares, ranked", {}
        if chain.layout.groups:
            yield "long-run", "Long-run shares of the groups, ranked", {"groups": True}


def _address(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(encoded(figure, 'svg')).decode()}"
