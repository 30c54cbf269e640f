"""Libraries that are slow to import, and that a small chain's mean doesn't need."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    import networkx as nx
else:
    nx = lazy_loader.load("networkx")

__all__ = ["nx"]
