"""Letters that the font lacks: one note of ours, where matplotlib would warn of each."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text

from exactboard.errors import listed


@contextmanager
def no_glyph_warnings() -> Iterator[None]:
    """Keep matplotlib quiet about missing letters while it measures or draws."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not")
        yield


def font_note(figures: Iterable[Figure]) -> str | None:
    """Return what to tell the user, if some letters of their names will be drawn as boxes."""
    letters = dict.fromkeys(
        letter
        for figure in figures
        for text in figure.findobj(Text)
        if not text.get_text().isascii()
        for letter in _missing(text.get_text().replace("\n", ""), text.get_fontproperties())
    )
    if not letters:
        return None
    return (
        f"The font for pictures lacks {listed(letters, most=5)}, so boxes stand in their place. "
        "Name a font that has them as font.family in your matplotlibrc."
    )


def _missing(words: str, style: FontProperties) -> list[str]:
    """Return the letters that are in none of a style's families, which matplotlib tries in turn."""
    files = []
    for family in style.get_family():
        single = style.copy()
        single.set_family(family)
        with suppress(ValueError):  # The family is not installed.
            files.append(findfont(single, fallback_to_default=False))
    fonts = [get_font(file) for file in files or [findfont(style)]]
    return [x for x in words if not any(font.get_char_index(ord(x)) for font in fonts)]
