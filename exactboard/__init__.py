"""Exact answers about dice games and finite Markov chains.

>>> import exactboard as eb
>>> eb.analyze("chutes-and-ladders", start=1, overshoot="win").length.exactly(7)
7/17496
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Editors read these imports. At run time each waits for its first use, since sympy is slow to load.
if TYPE_CHECKING:
    from exactboard.analysis.analysis import Analysis, analyze
    from exactboard.analysis.length import Length
    from exactboard.boards.loop import Loop
    from exactboard.boards.track import Track
    from exactboard.chain.game import Game, Move
    from exactboard.errors import ExactboardError, ExactboardWarning, LimitError
    from exactboard.exact.distribution import Distribution
    from exactboard.exact.enclosure import Enclosure
    from exactboard.limits import Limits
    from exactboard.notation.numbers import text
    from exactboard.notation.table import Table
    from exactboard.present.export import export
    from exactboard.present.pictures.plot import plot
    from exactboard.present.report import report
    from exactboard.present.worked.derive import derive
    from exactboard.studies.claims.check import check
    from exactboard.studies.simulate import simulate
    from exactboard.studies.sweep import sweep

__all__ = [
    "Analysis",
    "Distribution",
    "Enclosure",
    "ExactboardError",
    "ExactboardWarning",
    "Game",
    "Length",
    "LimitError",
    "Limits",
    "Loop",
    "Move",
    "Table",
    "Track",
    "analyze",
    "check",
    "derive",
    "export",
    "plot",
    "report",
    "simulate",
    "sweep",
    "text",
]

_HOMES = {
    "analysis.analysis": ("Analysis", "analyze"),
    "analysis.length": ("Length",),
    "boards.loop": ("Loop",),
    "boards.track": ("Track",),
    "chain.game": ("Game", "Move"),
    "errors": ("ExactboardError", "ExactboardWarning", "LimitError"),
    "exact.distribution": ("Distribution",),
    "exact.enclosure": ("Enclosure",),
    "limits": ("Limits",),
    "notation.numbers": ("text",),
    "notation.table": ("Table",),
    "present.export": ("export",),
    "present.pictures.plot": ("plot",),
    "present.report": ("report",),
    "present.worked.derive": ("derive",),
    "studies.claims.check": ("check",),
    "studies.simulate": ("simulate",),
    "studies.sweep": ("sweep",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"exactboard.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'exactboard' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
