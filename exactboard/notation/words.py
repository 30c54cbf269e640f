"""Counts and lists in words."""

from collections.abc import Iterable
from typing import Any

import sympy

from exactboard.notation.numbers import shortened


def plural(count: Any, noun: str) -> str:
    """Return a count with its noun.

    >>> plural(1, "turn"), plural(1200, "turn")
    ('1 turn', '1,200 turns')
    """
    shown = f"{int(count):,}" if abs(count) < 10**15 else shortened(sympy.S(count))
    return f"{shown} {noun}{'' if count == 1 else 's'}"


def few(items: Iterable[object], most: int = 12) -> str:
    """Return the first few items, and how many more there are."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more
