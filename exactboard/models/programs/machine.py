"""Running a copied program from one state to the next, in every way that its draws can fall."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import RLock
from traceback import walk_tb
from typing import Any, NoReturn, TypeAlias

from exactboard.errors import ExactboardError
from exactboard.limits import in_force
from exactboard.models.programs.endings import SYMBOL_READ, Ending, ending_of
from exactboard.models.programs.reading.rewriting import rewrite
from exactboard.models.programs.running.details import Detail
from exactboard.models.programs.running.frames import OUTERMOST, WITHIN_A_PASS, Frame, Raised, Site
from exactboard.models.programs.running.freezing import Effect, Freezer, Key
from exactboard.models.programs.running.runner import Runner, blamed_stand_in
from exactboard.models.programs.running.signals import (
    Place,
    Refusal,
    Rerun,
    Restart,
    Uncaught,
    innermost_place,
)
from exactboard.models.programs.running.thawing import Thawer
from exactboard.models.programs.running.uniform import OTHER_USE
from exactboard.models.programs.running.unread import Slot
from exactboard.models.programs.running.ways import (
    CANNOT_PAUSE_HERE,
    TooManyWays,
    Ways,
    require_few_ways,
)
from exactboard.models.programs.variables import Variables
from exactboard.models.programs.world import World

# Python's own limit on recursion.
_MOST_CALLS = 1000
# The product of a way's branchings estimates the number of ways. Once there are many, and the least
# of some such estimates is far past the limit, the rest aren't tried.
_WAYS_BETWEEN_CHECKS, _MANY_WAYS, _SLACK = 50, 3000, 50
# So many ways with so many draws come of a loop that doesn't pause.
_LONG_RUN = 200
_TOO_DEEP = "The recursion here has no end in sight. Write it as a loop."


# One way from a state: the next key or an `Ending`, the effect on the counts, and the probability
# as a weight and a total.
Way: TypeAlias = tuple[Key, Effect, Any, int]


class Machine:
    """A function with its arguments, copied and rewritten. `work` counts what its runs handle."""

    def __init__(
        self, function: Callable[..., object], given: Mapping[str, object], texts: Mapping[str, str]
    ) -> None:
        self.runner = runner = Runner()
        self.world = world = World(function, given, runner, texts)
        first = next(iter(world.functions), None)
        if first is None or world.functions[first] is None:
            raise ExactboardError(
                f"Python has kept no source for {getattr(function, '__name__', 'the function')}, "
                "and a program is read from its source. Put it in a file, or in a cell with no %%."
            )
        self.place = Place(first.__code__.co_filename, first.__code__.co_firstlineno)
        self.names = rewrite(world, runner)
        self.variables = Variables(world)
        self.freezer = Freezer(runner, world, self.names, holds_all=False)
        self._full_freezer = Freezer(runner, world, self.names, holds_all=True)
        self.thawer = Thawer(runner, self.variables.by_id)
        self._entry = Site(self._call, [], [], self.place)
        self._globals = self._site_of_globals()
        # The runs of all searches share the copy, so they take turns.
        self.work, self.lock = 0, RLock()

    def _call(self, _: object, __: object, mode: int) -> object:
        call: Mapping[str, Any] = self.world.call
        return self.runner.call(mode, call["function"], **call["arguments"])

    def _site_of_globals(self) -> Site:
        """Return what stands for the changing variables in a state. Resuming it sets them."""
        variables = list(self.variables.changing)

        def set_all(values: Sequence[object], _: object, __: int) -> None:
            for variable, value in zip(variables, values, strict=True):
                variable.set(value)

        details = [self.names.of_global(x.owner, x.name) for x in variables]
        return Site(set_all, [x.name for x in variables], details)

    def beginning(self) -> Key:
        """Return the state before the call."""
        with self.refusals(None):
            return self.frozen([(self._entry, ())], self._full_freezer)[0]

    def starts(self) -> list[Way]:
        """Return the ways to the first pause, with keys that hold all that there is to know."""
        self.runner.is_starting = True
        try:
            while True:
                try:
                    return list(self.ways_from(self.beginning(), None, self._full_freezer))
                except Restart:
                    pass
        finally:
            self.runner.is_starting = False

    def as_state(self, start: Key) -> Key:
        """Return a start's key as the search holds it. Only counts that are 0 become slots."""
        runner, face_up = self.runner, self.runner.deals_face_up
        runner.ways = runner.outer_ways = Ways()
        runner.deals_face_up, self.freezer.keeps_nonzero = False, True
        try:
            with self.refusals(place_of(start)):
                return self.frozen(self.thawed(start), self.freezer)[0]
        finally:
            runner.deals_face_up, self.freezer.keeps_nonzero = face_up, False
            self.variables.reset()

    def thawed(self, key: Key) -> list[Frame]:
        """Set the global variables as a state has them, and return its paused calls."""
        (site, values), *frames = self.thawer.state(key)
        if values:
            site.resume(values, None, 0)
        return frames

    def frozen(self, frames: Sequence[Frame], freezer: Freezer) -> tuple[Key, Effect]:
        """Return the key of some paused calls with the global variables, and the counts' effect."""
        changing = self.variables.changing
        return freezer.state([(self._globals, changing and [x.get() for x in changing]), *frames])

    def ways_from(self, key: Key, option: int | None, freezer: Freezer) -> Iterator[Way]:  # noqa: C901
        """Yield each way from a state, or from one option of its choice."""
        runner, variables, details = self.runner, self.variables, self.runner.details
        runner.ways = runner.outer_ways = ways = Ways()
        version, passes, count = details.version, in_force().steps, 0
        least: Any = math.inf
        # Values that can't change needn't be made afresh for each way.
        is_flat = len(key[0]) == 1 and not any(tuple in map(type, frame) for frame in key)
        flat = self.thawed(key) if is_flat else None
        try:
            while True:
                runner.passes_left, found = passes, None
                try:
                    found = self._run(flat.copy() if flat else self.thawed(key), option, freezer)
                except Rerun:
                    pass
                except (Exception, Uncaught) as error:
                    if not ways.has_turned_a_card and details.version == version:
                        self._explain(error.error if isinstance(error, Uncaught) else error, key)
                finally:
                    if variables.may_change:
                        variables.reset()
                        if not variables.are_unchanged():
                            self._promote()
                # Code in C may have swallowed a signal, so what each leaves behind is checked.
                if details.version != version:
                    raise Restart
                if found is None or ways.has_turned_a_card:
                    ways.rewind()
                    continue
                yield *found, ways.weight, ways.total
                if not (count := count + 1) % _WAYS_BETWEEN_CHECKS:
                    least = min(least, ways.branching * ways.cards_branching)
                    if ways.draws > _LONG_RUN and count > _MANY_WAYS:
                        raise Refusal(CANNOT_PAUSE_HERE)
                    require_few_ways(max(count, least // _SLACK if count > _MANY_WAYS else 0))
                if not ways.advance():
                    return
        except Refusal as refusal:
            raise self._error(refusal, place_of(key)) from None

    def _promote(self) -> NoReturn:
        self.variables.promote()
        self._globals = self._site_of_globals()
        self.runner.details.restart()

    def _run(self, frames: list[Frame], value: object, freezer: Freezer) -> tuple[Key, Effect]:
        value = self.go_on(frames, value)
        if value is not self.runner:
            self.work += 10
            return ending_of(value, self.runner, self.place.file)
        found = self.frozen(frames, freezer)
        self.work += 8 + freezer.size
        if frames[-1][0] is self.runner.choice and freezer.has_uniform:
            raise Refusal(_HIDDEN_NUMBER, frames[-1][1][2])
        return found

    def go_on(self, frames: list[Frame], value: object) -> object:
        """Resume some calls, and return the result; or the runner, with `frames` paused again."""
        runner = self.runner
        runner.paused.clear()
        while frames:
            site, saved = frames.pop()
            is_within = frames and any(each.is_in_loop for each, _ in frames)
            try:
                value = site.resume(saved, value, WITHIN_A_PASS if is_within else OUTERMOST)
            except Exception as error:
                # The calls that wait are no longer on Python's stack, so this unwinds them.
                while frames and not frames[-1][0].catches:
                    frames.pop()
                if not frames:
                    raise
                value = Raised(error)
            if value is runner:
                if not frames and len(runner.paused) == 1:
                    frames += runner.paused
                    break
                for frame in reversed(runner.paused):
                    self._push(frames, frame)
                if len(frames) > _MOST_CALLS:
                    raise Refusal(_TOO_DEEP, frames[-1][0].place)
                break
        return value

    def _push(self, frames: list[Frame], frame: Frame) -> None:
        """Add a paused call. Two that only add to a result, or only drop it, make one."""
        site, below = frame[0], frames[-1][0] if frames else None
        if site is below is self.runner.adding:
            frames[-1] = site, (frames[-1][1][0] + frame[1][0],)
        elif not site is below is self.runner.dropping:
            frames.append(frame)

    def _explain(self, error: Exception, key: Key) -> NoReturn:
        """Refuse a run that raised, unless a stand-in was the cause and can be done without."""
        place = innermost_place(reversed(list(walk_tb(error.__traceback__))))
        if isinstance(error, RecursionError):
            raise Refusal(_TOO_DEEP, place) from None
        if isinstance(error, ExactboardError | MemoryError) or place is None:
            raise error
        blamed = blamed_stand_in(error)
        if blamed == "Uniform":
            raise Refusal(OTHER_USE, place) from None
        if blamed == "FaceDown" and not self.runner.deals_face_up:
            self.runner.deal_face_up()
        for detail in _details_in(key) if blamed else ():
            if not detail.is_whole:
                detail.hold_whole()
        if isinstance(error, TypeError) and re.search("Symbol|Relational|expression", str(error)):
            raise Refusal(SYMBOL_READ, place) from None
        if type(error) is NameError:
            raise Refusal(
                f"{error.name} isn't set. If only the script's driver or input() sets it, make it "
                "a parameter, or set it at the top of the file.",
                place,
            ) from None
        raise Refusal(
            f"The program can raise {type(error).__name__}: {error}. Mend it for that case.", place
        ) from None

    @contextmanager
    def refusals(self, place: Place | None) -> Iterator[None]:
        """Turn a run's refusal into the error that users see, at this place if it has none."""
        try:
            yield
        except Refusal as refusal:
            raise self._error(refusal, place) from None

    def _error(self, refusal: Refusal, place: Place | None) -> ExactboardError:
        place = refusal.place or place or self.place
        if isinstance(refusal, TooManyWays):
            return in_force().refusal("program_states", f"{place}: {refusal.message}")
        return place.refusal(refusal.message)


_HIDDEN_NUMBER = (
    "A choice sees every variable, and one is a uniform number. Draw it after the choice, or "
    "compare it before."
)


def place_of(key: Key) -> Place | None:
    """Return the line that a state is on."""
    if type(key) is Ending:
        return None
    return next(filter(None, (frame[0].place for frame in reversed(key))), None)


def _details_in(key: Key) -> Iterator[Detail]:
    """Yield the details of a state's histories, messages and counts."""
    for part in key:
        if type(part) is Detail:
            yield part
        elif type(part) is tuple:
            yield from _details_in(part)
    yield from (part.detail for part in key if type(part) is Slot)
