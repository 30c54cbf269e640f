"""Running work that calls the user's functions, and refusing it if one of them draws at random.

Usually the generators' states are only compared before and after, which costs the calls nothing.
That can't tell who drew, and the system's entropy has no state. So where it leaves a doubt, the
work is done with every call checked, by a profile function that sees this thread alone.
"""

from __future__ import annotations

import cProfile
import gc
import os
import pickle
import random
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice, takewhile
from traceback import walk_stack
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import NamedTuple, ParamSpec, Protocol, TypeAlias, TypeVar

import numpy as np

from exactboard.errors import ExactboardError, quoted
from exactboard.models.game import is_example

Generator: TypeAlias = random.Random | np.random.RandomState | np.random.BitGenerator
Given = ParamSpec("Given")
Result = TypeVar("Result")

# These draw from the system, or make generators that do.
_ENTROPY = {id(os.urandom), id(uuid.uuid4), id(np.random.default_rng)}
_MAKERS = random.Random, np.random.RandomState, np.random.BitGenerator, np.random.SeedSequence
# Their code isn't searched: much of it names a generator, and uses it for no result.
_LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"exactboard", "sympy", "mpmath"}
_LIBRARIES |= {"numpy", "scipy", "pandas", "networkx"}
_PLAIN = {int, float, str, bytes, bool, type(None), range, CodeType}
# A function may hold large tables, so only their first items are searched, nearest first.
_MOST_ITEMS, _MOST_OBJECTS = 200, 3000
# The generators behind the functions of `random` and `numpy.random`.
_GLOBAL: random.Random = random.random.__self__  # type: ignore[attr-defined]
_GLOBALS: frozenset[Generator] = frozenset({_GLOBAL, np.random.random.__self__})  # type: ignore[attr-defined]
# A seed that may come from one of these is no fixed seed.
_CLOCKS = time.time, time.time_ns, time.perf_counter, time.perf_counter_ns, time.monotonic
# Among threads, a suspect call is repeated so often, and a generator is watched for so long.
_REPEATS, _PAUSE_SECONDS = 20, 0.05


class Watcher(Protocol):
    """Wraps one of the user's functions for the work to call. Messages use its name."""

    def __call__(self, name: str, function: Callable[Given, Result]) -> Callable[Given, Result]: ...


def without_chance(work: Callable[[Watcher], Result], roots: Collection[object]) -> Result:
    """Return the result of some work, or refuse it and put the generators back as they were.

    `roots` has the functions that it calls, and any values that they are given. It may run twice.
    """
    reached, is_alone = sources_of(roots), threading.active_count() == 1
    before = _states(reached.generators | _GLOBALS)
    # A function with a cache draws only once, so a second run might come too late.
    is_doubtful = reached.entropy or (bool(reached.generators) and not is_alone)
    watched = reached.generators if is_doubtful else frozenset()

    def require_no_draw() -> None:
        # The work may have made a generator, or imported a module that has one.
        later, moved = sources_of(roots), _moved(before)
        suspects = (later.generators - before.keys()) | (moved - watched)
        if suspects or (later.entropy and not is_doubtful):
            with suppress(ExactboardError):  # The first run has any other refusal.
                work(_Watch(suspects, later.generators))
        if is_alone and moved & reached.generators:
            raise _Draw("One of the game's functions")

    try:
        try:
            result = work(_Watch(watched, watched) if is_doubtful else _unchecked)
        except ExactboardError:
            require_no_draw()  # A draw may be the cause.
            raise
        require_no_draw()
    except _Draw as draw:
        _restore(before)
        raise ExactboardError(
            f"{draw} draws at random, so no answer would be exact. Leave chance to the dice, or "
            "let move return a Distribution of what may happen."
        ) from None
    return result


class _Draw(BaseException):
    """Stops the work, past any handler for the faults of the user's functions."""


def _unchecked(name: str, function: Callable[Given, Result]) -> Callable[Given, Result]:
    return function


# Checking each call.


class _Watch:
    """Checks each call. The profile function can't see into numpy, so its states are compared."""

    def __init__(self, generators: Iterable[Generator], reached: Collection[Generator]) -> None:
        self.states = _states(each for each in generators if not isinstance(each, random.Random))
        self.reached = reached
        # Those that another thread has been seen to draw from.
        self.busy: set[Generator] = set()

    def __call__(self, name: str, function: Callable[Given, Result]) -> Callable[Given, Result]:
        def checked(*given: Given.args, **named: Given.kwargs) -> Result:
            def call() -> Result:
                return function(*given, **named)

            try:
                result = _profiled(call, _Profile(self.reached).event)
                if self.states:
                    for generator in _moved(self.states):
                        self._require_other_cause(generator, call)
                        self.states |= _states([generator])
            except _Draw:
                # A strategy is asked for a player, which isn't among its own three arguments.
                raise _Draw(f"{name}({', '.join(map(quoted, given[-3:]))})") from None
            return result

        return checked

    def _require_other_cause(self, generator: Generator, call: Callable[[], object]) -> None:
        """Blame the call for a generator that moved, unless another thread may have drawn.

        Among threads it takes two signs of three: the function reaches the generator, it moves each
        time that the call is repeated, and it rests during a pause.
        """
        if threading.active_count() == 1:
            raise _Draw
        repeats = all(_moves(generator, call) for _ in range(_REPEATS))
        is_reached = generator in self.reached
        if repeats and is_reached:
            raise _Draw
        if (repeats or is_reached) and generator not in self.busy:
            if not _moves(generator, lambda: time.sleep(_PAUSE_SECONDS)):
                raise _Draw
            self.busy.add(generator)


class _Profile:
    """The profile function for one call, which stops it just before it draws."""

    def __init__(self, reached: Collection[Generator]) -> None:
        self.reached = reached
        # A generator that the call makes from a fixed seed gives the same numbers each time.
        self.seeded: list[random.Random] = []
        self.has_read_clock = False

    def event(self, frame: FrameType, event: str, called: object) -> None:
        """Look at a call of a built-in function."""
        if event != "c_call":
            return
        if called is os.urandom:
            _stop_unless_importing(frame)
        elif called in _CLOCKS:
            self.has_read_clock = True
        elif isinstance(generator := getattr(called, "__self__", None), random.Random):
            name = called.__name__  # type: ignore[attr-defined]
            if name == "seed" and _is_made_from_a_seed(frame) and not self.has_read_clock:
                self.seeded.append(generator)
            elif name in ("random", "getrandbits") and generator not in self.seeded:
                caller = next(each for each in _modules(frame) if each != "random")
                # Sympy, for one, shuffles its own work with a generator of its own.
                if generator is _GLOBAL or generator in self.reached or not is_library(caller):
                    _stop_unless_importing(frame)


def _is_made_from_a_seed(frame: FrameType) -> bool:
    caller = frame.f_back
    is_new = caller is not None and caller.f_code is random.Random.__init__.__code__
    return is_new and frame.f_locals.get("a") is not None


def _modules(frame: FrameType) -> Iterator[object]:
    return (each.f_globals.get("__name__") for each, _ in walk_stack(frame))


def _stop_unless_importing(frame: FrameType) -> None:
    """Stop the call, unless it only imports a module that seeds a generator."""
    within_call = takewhile(lambda module: module != __name__, _modules(frame))
    if not any(str(module).startswith("importlib") for module in within_call):
        raise _Draw


def _profiled(
    call: Callable[[], Result], profile: Callable[[FrameType, str, object], None]
) -> Result:
    previous = sys.getprofile()
    sys.setprofile(profile)
    try:
        return call()
    finally:
        if isinstance(previous, cProfile.Profile):  # It is no function, and sets itself.
            previous.enable()
        else:
            sys.setprofile(previous)


# The states of generators.


def _states(generators: Iterable[Generator]) -> dict[Generator, bytes]:
    return {each: pickle.dumps(_state(each)) for each in generators}


def _state(generator: Generator) -> object:
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return generator.state


@contextmanager
def real_draws_noticed(refusal: ExactboardError) -> Iterator[None]:
    """Refuse a block that moves a global generator, unless another thread may have done that."""
    before = _states(_GLOBALS)
    yield
    if threading.active_count() == 1 and _moved(before):
        _restore(before)
        raise refusal


def _moved(before: Mapping[Generator, bytes]) -> set[Generator]:
    return {each for each, state in _states(before).items() if state != before[each]}


def _moves(generator: Generator, action: Callable[[], object]) -> bool:
    before = _states([generator])
    action()
    return bool(_moved(before))


def _restore(states: Mapping[Generator, bytes]) -> None:
    for generator in _moved(states):
        state = pickle.loads(states[generator])
        if isinstance(generator, random.Random):
            random.Random.setstate(generator, state)
        elif isinstance(generator, np.random.RandomState):
            generator.set_state(state)
        else:
            generator.state = state


# The sources of chance that functions can reach, found without running any of their code.


class Sources(NamedTuple):
    """Generators, whose states can be watched, and whether there is `entropy`, which has none.

    `names` has the globals and attributes that the code names.
    """

    generators: frozenset[Generator]
    entropy: bool
    names: Collection[str] = ()


def sources_of(roots: Iterable[object]) -> Sources:
    """Return what some values lead to by globals, closures, defaults, attributes and items."""
    generators: set[Generator] = set()
    entropy = False
    for each in islice(search := _Search(roots), _MOST_OBJECTS):
        if _is_entropy(each):
            entropy = True
        elif issubclass(type(each), Generator):
            generators.add(each)  # type: ignore[arg-type]
    return Sources(frozenset(generators), entropy, search.names)


def is_library(module: object) -> bool:
    """Say whether a module's name is that of Python's own code, of ours, or of what we use."""
    return str(module).partition(".")[0] in _LIBRARIES


def _is_entropy(value: object) -> bool:
    if issubclass(type(value), type):
        return issubclass(value, _MAKERS)  # type: ignore[arg-type]
    if type(value) is FunctionType and value.__module__ == "secrets":
        return True
    return id(value) in _ENTROPY or issubclass(type(value), random.SystemRandom)


class _Search:
    """A search for objects. Of a module or a class, it takes only the members that code names."""

    def __init__(self, roots: Iterable[object]) -> None:
        self.pending = deque(roots)
        self.names = {"__call__", "__getitem__", "__next__"}
        self.namespaces: dict[int, Mapping[str, object]] = {}

    def __iter__(self) -> Iterator[object]:
        seen: dict[int, object] = {}
        while self.pending:
            value = self.pending.popleft()
            if type(value) not in _PLAIN and id(value) not in seen:
                seen[id(value)] = value
                yield value
                # What code names goes first, so that large tables can't crowd it out.
                is_code = issubclass(type(value), FunctionType | MethodType | ModuleType | type)
                (self.pending.extendleft if is_code else self.pending.extend)(self._parts(value))

    def _parts(self, value: object) -> Iterable[object]:
        # `isinstance` would ask a proxy for its class, and so run its code.
        kind = type(value)
        if type(value) is FunctionType:
            return self._parts_of_function(value)
        if issubclass(kind, ModuleType):
            return self._members(value)
        if issubclass(kind, type):
            made = vars(value).get("__init__") if not is_library(value.__module__) else None
            return [made, *self._methods(value)]  # type: ignore[arg-type]
        if type(value) is dict:
            return list(islice(value.values(), _MOST_ITEMS))
        if type(value) is list or type(value) is tuple:
            return value[:_MOST_ITEMS]
        if issubclass(kind, random.Random | np.random.RandomState | np.random.BitGenerator):
            return ()
        parts = [each for each in gc.get_referents(value)[:_MOST_ITEMS] if each is not kind]
        return [*parts, *self._methods(kind)]

    def _parts_of_function(self, function: FunctionType) -> list[object]:
        held = [*gc.get_referents(*function.__closure__ or ()), *(function.__defaults__ or ())]
        held += [*(function.__kwdefaults__ or {}).values(), *vars(function).values()]
        if is_library(function.__module__) and not is_example(function):
            return held
        names = set(_names_in(function.__code__))
        new = names - self.names
        self.names |= new
        scopes = function.__globals__, sys.modules
        named = [scope.get(name) for scope in scopes for name in sorted(names)]
        members = [own[name] for own in self.namespaces.values() for name in new & own.keys()]
        return [*held, *named, *members]

    def _methods(self, kind: type) -> list[object]:
        bases = (each for each in kind.__mro__ if not is_library(each.__module__))
        return [member for base in bases for member in self._members(base)]

    def _members(self, owner: object) -> list[object]:
        if id(owner) in self.namespaces:
            return []
        own = self.namespaces[id(owner)] = vars(owner)
        return [own[name] for name in sorted(self.names & own.keys())]


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield the globals, attributes and modules that some code names, also within its functions."""
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names_in(each)
