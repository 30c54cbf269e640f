"""Paused calls. A state is a stack of them, with the values of the program's global variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from exactboard.models.programs.running.details import Detail
from exactboard.models.programs.running.signals import Place

# A call's mode: whether it can pause, and if so whether a loop that draws is running around it.
CANNOT_PAUSE, WITHIN_A_PASS, OUTERMOST = 0, 1, 2


class Tail(NamedTuple):
    """All that follows a call: to add a constant and multiples of variables, or to return None."""

    factors: Mapping[str, int]
    constant: int
    drops_result: bool = False


@dataclass(frozen=True)
class Raised:
    """What a call is resumed with, in place of a result, if its callee has raised."""

    error: Exception


@dataclass(frozen=True, eq=False)
class Site:
    """Where a call pauses.

    Attributes:
        resume: Goes on, given the saved values, the result of the callee, and the mode.
        variables: The names of the saved values.
        details: What states hold of each.
        place: The line of the user's code, unless the call is one of ours.
        is_pass: Whether a pass of a loop begins here, or a call of a recursive function.
        is_in_loop: Whether it lies within a pass of a loop that draws.
        tail: What follows, if it needs no frame of its own.
        catches: Whether it is a call within a `try`, which can be resumed with `Raised`.
    """

    resume: Callable[[Sequence[Any], Any, int], object]
    variables: Sequence[str]
    details: Sequence[Detail]
    place: Place | None = None
    is_pass: bool = False
    is_in_loop: bool = False
    tail: Tail | None = None
    catches: bool = False


Frame: TypeAlias = tuple[Site, Sequence[Any]]
