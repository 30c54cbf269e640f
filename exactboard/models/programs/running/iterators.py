"""Iterators that a state can hold, in place of generators and of `count` and `cycle`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from exactboard.models.programs.running.frames import CANNOT_PAUSE, Frame

if TYPE_CHECKING:
    from exactboard.models.programs.running.runner import Runner


class Endless:
    """An iterator that may never end. Its attributes but `runner` are its state."""

    runner: Runner

    def __iter__(self) -> Self:
        return self


class Counting(Endless):
    """What `itertools.count` is."""

    def __init__(self, runner: Runner, start: Any = 0, step: Any = 1) -> None:
        self.runner, self.count, self.step = runner, start, step

    def __next__(self) -> Any:
        self.runner.count_pass()
        # Adding a count to a count would grow without bound, so the step is read.
        self.runner.itself(self.step)
        value, self.count = self.count, self.count + self.step
        return value


class Numbering(Endless):
    """What `enumerate` is, of an iterator that may never end."""

    def __init__(self, runner: Runner, items: Iterator[object], start: Any) -> None:
        self.runner, self.items, self.count = runner, items, start

    def __next__(self) -> tuple[Any, object]:
        pair = self.count, next(self.items)
        self.count += 1
        return pair


class Cycling(Endless):
    """What `itertools.cycle` is. Its first round sees changes to a list, and takes the `rest`."""

    def __init__(self, runner: Runner, items: Iterable[object]) -> None:
        is_fixed = type(items) in (tuple, str, range)
        self.runner, self.turn = runner, 0
        self.items: tuple[object, ...] = tuple(items) if is_fixed else ()
        self.rest: Iterator[object] | None = None if is_fixed else iter(items)

    def __next__(self) -> object:
        self.runner.count_pass()
        for item in self.rest or ():
            self.items += (item,)
            return item
        self.rest = None
        if not self.items:
            raise StopIteration
        place = self.turn % len(self.items)
        self.turn = place + 1
        return self.items[place]


class Yielding(Endless):
    """A generator, whose `frame` is paused at a yield, or is None once it has returned."""

    def __init__(self, runner: Runner, frame: Frame | None) -> None:
        self.runner, self.frame = runner, frame

    def run(self, go_on: Callable[[], object]) -> None:
        """Run to the next yield."""
        self.frame = None
        if go_on() is self.runner:
            self.frame = self.runner.paused.pop()

    def __next__(self) -> object:
        if frame := self.frame:
            self.run(lambda: frame[0].resume(frame[1], None, CANNOT_PAUSE))
        if self.frame is None:
            raise StopIteration
        return self.runner.yielded
