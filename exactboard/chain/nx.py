"""Networkx, loaded at its first use. A plain mean never needs it, and it is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from networkx import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Tools probe modules for special names, which mustn't load anything.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module("networkx"), name)
