"""Sections as text for a terminal."""

import io
import re
from collections.abc import Iterable

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from exactboard.errors import printable
from exactboard.present.reports.document import Block, Rows, Section


def render(title: str, sections: Iterable[Section], width: int = 80, *, bold: bool = False) -> str:
    """Return the text of a document. `bold` marks its headings with the terminal's own codes."""
    page = io.StringIO()
    console = Console(
        file=page,
        width=width,
        force_terminal=bold,
        force_jupyter=False,
        color_system="standard" if bold else None,
    )
    console.print(_text(title, "bold underline"))
    for section in sections:
        if section.blocks:
            console.print(Text(), _text(section.heading, "bold"), sep="\n")
        for block in section.blocks:
            console.print(Padding(_block(block), (0, 0, 0, 2), expand=False))
    return re.sub(r" +$", "", page.getvalue(), flags=re.M).rstrip("\n")


def _text(words: object, style: str = "") -> Text:
    # Text objects are never read as markup.
    return Text(printable(str(words)), style=style)


def _block(block: Block) -> RenderableType:
    if not isinstance(block, Rows):
        return _text(block)
    table = Table(box=None, pad_edge=False, show_header=bool(block.headings), header_style="dim")
    for index, numbers in enumerate(block.numeric):
        table.add_column(
            _text(block.headings[index] if block.headings else ""),
            justify="right" if numbers else "left",
            overflow="fold",
        )
    for row in block.rows:
        table.add_row(*map(_text, row))
    return table
