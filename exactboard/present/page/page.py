"""The whole page: a report's sections, a slider and the pictures that suit the model."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from exactboard.analysis.analysis import Analysis
from exactboard.errors import ExactboardError
from exactboard.present.document import Section
from exactboard.present.page.markup import filled
from exactboard.present.page.slider import slider_of
from exactboard.present.pictures import graph
from exactboard.present.pictures.canvas import encoded
from exactboard.present.pictures.geometry import has_board
from exactboard.present.pictures.plot import plot
from exactboard.present.pictures.shading import require_numbers


class Image(NamedTuple):
    """A picture as a data address, with the words for those who can't see it."""

    address: str
    description: str


def page(analysis: Analysis, title: str, sections: Sequence[Section]) -> str:
    """Return the page. Where a part of it is refused, the reason stands in its place."""
    slider, images, reasons = None, [], []
    try:
        require_numbers(analysis, "The slider, like most pictures,")
        _ = analysis._chain.walk.start
        slider = slider_of(analysis)
    except ExactboardError as error:
        reasons.append(str(error))
    for kind, description, options in _suitable(analysis, has_numbers=not reasons):
        try:
            images.append(_image(analysis, kind, description, options))
        except ExactboardError as error:
            reasons.append(str(error))
    parts = {"slider": slider, "images": images, "reasons": dict.fromkeys(reasons)}
    return filled("page.html", title=title, sections=sections, **parts)


def _suitable(
    analysis: Analysis, *, has_numbers: bool
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield the kind, description and options of each picture that is worth drawing."""
    chain = analysis._chain
    if has_board(analysis):
        yield "board", "The board", {} if has_numbers else {"shade": "none"}
    elif graph.is_readable(chain):
        yield "graph", "The state diagram", {}
    if has_numbers and chain.walk.finished & chain.walk.reachable:
        yield "length", "The distribution of the length, over its cumulative curve", {}
    if has_numbers and not chain.walk.reachable <= chain.walk.finishing:
        yield "long-run", "Long-run shares, ranked", {}
        if chain.layout.groups:
            yield "long-run", "Long-run shares of the groups, ranked", {"groups": True}


def _image(analysis: Analysis, kind: str, description: str, options: dict[str, Any]) -> Image:
    figure = plot(analysis, kind, **options)
    data = base64.b64encode(encoded(figure, "svg")).decode()
    return Image(f"data:image/svg+xml;base64,{data}", description)
