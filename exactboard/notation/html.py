"""Rows of text as an HTML table, for notebooks."""

from collections.abc import Sequence
from html import escape

from exactboard.errors import printable

_MAX_ROWS = 60


def html_table(headings: Sequence[str], rows: Sequence[Sequence[str]], total: int = 0) -> str:
    """Return a table of the first rows, out of `total` if there are more than are given.

    >>> html_table([], [["<b>"]])
    '<table class="tex2jax_ignore mathjax_ignore"><tr><td>&lt;b&gt;</td></tr></table>'
    """

    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(printable(x))}</{tag}>" for x in cells) + "</tr>"

    shown = [line(row, "td") for row in rows[:_MAX_ROWS]]
    if (more := max(total, len(rows)) - len(shown)) > 0:
        shown.append(line([f"… {more:,} more"], "td"))
    head = line(headings, "th") if headings else ""
    # The classes keep a notebook from typesetting a name such as $x$.
    return f'<table class="tex2jax_ignore mathjax_ignore">{head}{"".join(shown)}</table>'
