"""What users write programs with: `Program` and `choose`."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from exactboard.errors import ExactboardError, quoted
from exactboard.frozen import FrozenMap

Option = TypeVar("Option")


@dataclass(frozen=True)
class Program:
    """A Python function that plays one game with the `random` module and returns its result.

    `analyze` takes such a function as it stands, and this says outright that it is one. The
    function's parameters are rules. `result` is the distribution of what it returns.

    Args:
        function: The function. Its source must be in a file or a notebook cell.
        sources: The text of its files by name, where Python can't read them. A pickle has these.

    >>> import random
    >>> from exactboard import analyze
    >>> def rolls_until(face=6):
    ...     rolls = 1
    ...     while random.randint(1, 6) != face:
    ...         rolls += 1
    ...     return rolls
    >>> analyze(Program(rolls_until)).result.variance
    30
    """

    __module__ = "exactboard"

    function: Callable[..., object]
    sources: Mapping[str, str] = field(default=FrozenMap(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ExactboardError(
                f"Program: {quoted(self.function)} is no function. Give the function itself, "
                "with no brackets after it."
            )

    def __reduce__(self) -> tuple[object, ...]:
        from exactboard.models.programs.reading.source import cells_of

        return Program, (self.function, cells_of(self.function) | dict(self.sources))


def choose(options: Iterable[Option], player: int = 1) -> Option:
    """Return one of some options, as a player's decision within a program.

    The rules `maximize`, `minimize` and `strategy` settle it. The choice sees every variable.
    Outside an analysis, it picks at random.

    Args:
        options: What the player may take.
        player: Who chooses, counted from 1.

    >>> from exactboard import analyze
    >>> def keep_or_roll_again():
    ...     first = random.randint(1, 6)
    ...     return first if choose(["keep", "again"]) == "keep" else random.randint(1, 6)
    >>> analyze(keep_or_roll_again, maximize="result.mean").result.mean
    17/4
    """
    return random.choice(list(options))
