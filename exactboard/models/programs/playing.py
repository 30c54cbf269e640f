"""Playing a copy of a program for real, with Python's and numpy's own generators."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from traceback import walk_tb
from typing import Any

import numpy as np

from exactboard.errors import ExactboardError
from exactboard.limits import in_force
from exactboard.models.programs.endings import plain
from exactboard.models.programs.labels import State, label_of
from exactboard.models.programs.machine import Machine
from exactboard.models.programs.running.frames import CANNOT_PAUSE
from exactboard.models.programs.running.freezing import Key
from exactboard.models.programs.running.runner import Runner
from exactboard.models.programs.running.signals import MakesModel, Refusal, Signal, innermost_place
from exactboard.models.programs.variables import Variables
from exactboard.models.programs.world import World

_UNKNOWN_STATE = (
    "A real game came to this choice in a state that the analysis doesn't hold, so the strategy "
    "can't be followed. Keep text that shows a count out of the program's variables."
)


class OutOfDraws(Signal):
    """A game has used up the draws that it was allowed."""


class Generators:
    """Real generators from one seed. They allow `draws_left` more calls."""

    def __init__(self, seed: int) -> None:
        self.seed, self.draws_left = seed, 0
        self.plain = random.Random(seed)

    @cached_property
    def _numpy(self) -> Mapping[str, object]:
        legacy = np.random.RandomState(np.random.MT19937(self.seed))
        return {"RandomState": legacy, "default_rng": np.random.default_rng(self.seed)}

    def draw(self, kind: str, name: str) -> Callable[..., object]:
        """Return a method of the generator of some kind."""
        self.draws_left -= 1
        if self.draws_left < 0:
            raise OutOfDraws
        method: Callable[..., object] = getattr(
            self.plain if kind == "random" else self._numpy[kind], name
        )
        return method


class _Trial(Generators):
    """The generators of a first call, which ends rather than draw a vast array."""

    def draw(self, kind: str, name: str) -> Callable[..., object]:
        method = super().draw(kind, name)

        def draw_few(*given: object, **named: Any) -> object:
            if np.prod(named.get("k") or named.get("size") or 1) > self.draws_left:
                raise OutOfDraws
            return method(*given, **named)

        return draw_few


class Original:
    """A function's own code, not rewritten, in a copy of its module as that was at first."""

    def __init__(
        self, function: Callable[..., object], given: Mapping[str, object], *, lends: bool = False
    ) -> None:
        self.runner = Runner()
        self.world = World(function, given, self.runner, texts=None, lends=lends)

    @cached_property
    def _variables(self) -> Variables:
        return Variables(self.world)

    def play(self, generators: Generators) -> object:
        """Play one game, and return its result as plain data."""
        variables, call = self._variables, self.world.call
        self.runner.real, self.runner.passes_left = generators, in_force().rolls
        self.runner.picks = lambda options, _: generators.plain.choice(options)
        try:
            variables.renew()
            return plain(call["function"](**call["arguments"]))
        except Refusal as refusal:
            raise ExactboardError(f"{refusal.place or 'The program'}: {refusal.message}") from None
        except Exception as error:
            place = innermost_place(reversed(list(walk_tb(error.__traceback__))))
            raise ExactboardError(
                f"{place}: A game raised {type(error).__name__}: {error}. Mend it for that case."
            ) from None
        finally:
            variables.reset()
            if variables.may_change and not variables.are_unchanged():
                variables.undo()


def play_with_choices(
    machine: Machine,
    generators: Generators,
    states: Mapping[Key, State],
    chosen: Callable[[State], Hashable],
) -> object:
    """Play one game for real, in which each choice is looked up by its state.

    Only rewritten code can show its state, so this runs that, but with no stand-in for any value.
    """
    runner, value = machine.runner, None
    with machine.lock, machine.refusals(None):
        runner.real = generators
        try:
            frames = machine.thawed(machine.beginning())
            while True:
                runner.passes_left = in_force().steps
                if (value := machine.go_on(frames, value)) is not runner:
                    return plain(value)
                if frames[-1][0] is runner.choice:
                    options, _, place = frames[-1][1]
                    state = states.get(machine.frozen(frames, machine.freezer)[0])
                    if state is None:
                        raise Refusal(_UNKNOWN_STATE, place)
                    places = {label_of(x, k): k for k, x in reversed(list(enumerate(options)))}
                    label = chosen(state)
                    value = (
                        generators.plain.choice([*places.values()])
                        if label is None
                        else places[label]
                    )
        finally:
            runner.real = None
            machine.variables.reset()


def first_result(
    function: Callable[..., object], given: Mapping[str, object]
) -> tuple[object, bool]:
    """Return what one call of a copy of a function returns, or None, and whether it has drawn.

    It raises `MakesModel` if the function names a class of models, such as `Game`.
    """
    generators, copy = _Trial(0), Original(function, given)
    if copy.world.names_a_model:
        raise MakesModel
    runner, call = copy.runner, copy.world.call
    # Rewritten code counts the passes of its loops, so that one with no end is stopped.
    with suppress(Exception):
        machine = Machine(function, given, {})
        runner, call = machine.runner, machine.world.call
    try:
        result = _tried(runner, call, generators)
    except MakesModel:
        copy = Original(function, given, lends=True)
        result = _tried(copy.runner, copy.world.call, generators)
    return result, generators.draws_left < in_force().steps


def _tried(runner: Runner, call: Mapping[str, Any], generators: Generators) -> object:
    runner.real, runner.picks = generators, _first
    runner.passes_left = generators.draws_left = in_force().steps
    try:
        return runner.call(CANNOT_PAUSE, call["function"], **call["arguments"])
    except MakesModel:
        raise
    except (Exception, Signal, SystemExit):
        return None


def _first(options: Sequence[Any], _: int) -> object:
    raise OutOfDraws  # Only a program chooses.
