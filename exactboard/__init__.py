"""Exact answers about dice games and finite Markov chains.

>>> import exactboard as eb
>>> eb.analyze("chutes-and-ladders", start=1, overshoot="win").length.exactly(7)
7/17496
"""

import lazy_loader

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each is imported at its first use, as sympy is slow to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
