"""The object that rewritten code knows as `_eb`.

It also serves as the mark for "nothing": a call that returns it has paused, and a saved variable
that holds it wasn't set. No value of the program's can be mistaken for it.
"""

from __future__ import annotations

import builtins
import operator
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from time import monotonic
from typing import Any, Protocol

from exactboard.errors import quoted
from exactboard.limits import in_force
from exactboard.models.programs.running import frames, unread
from exactboard.models.programs.running.cards import FaceDown
from exactboard.models.programs.running.details import Detail, Details, Order
from exactboard.models.programs.running.draws import Generator
from exactboard.models.programs.running.frames import CANNOT_PAUSE, OUTERMOST, Frame, Site
from exactboard.models.programs.running.independent import Dependent, Pass, Passes, passes_of
from exactboard.models.programs.running.iterators import Endless, Numbering, Yielding
from exactboard.models.programs.running.signals import Refusal, Signal, Uncaught, current_place
from exactboard.models.programs.running.unread import Count
from exactboard.models.programs.running.ways import Law, Ways

# A `for` loop within a pass pauses once the run has branched so much, and later before its last
# item. Pausing merges equal states, and costs a state for each.
_BRANCHING, _BRANCHING_AT_LAST, _BRANCHING_MIDWAY = 4, 9, 16
# A comprehension with more results than this pauses before it is drawn.
_FEW_WAYS = 40
# A loop whose values grow would fill the time or the memory long before its passes ran out. So the
# sizes of its variables are looked at after a pass of so many seconds, and after so many passes.
_SLOW_PASS, _MANY_PASSES = 0.05, 2**16
_MOST_BITS, _MOST_BYTES = 200_000, 50_000_000
# Python's smallest set has so many places, and an int's is its remainder.
SET_PLACES = 8
_STAND_INS = re.compile(r"\b(Count|ListHistory|StringHistory|Message|FaceDown|Uniform)\b")
ARBITRARY_ORDER = (
    "This takes the items of a set in Python's own order, which depends on how the set was built. "
    "Write sorted(...) round the set."
)


class RealPlay(Protocol):
    """Real generators, for playing a game and not analysing it."""

    def draw(self, kind: str, name: str) -> Callable[..., object]:
        """Return a method of the real generator of some kind."""


class Runner:
    """What one copy of a program shares as it runs.

    Attributes:
        ways: The way that draws are taken from: the run's `outer_ways`, or a comprehension's.
        real: If set, draws come from there.
        paused: The calls that have paused in this run, the innermost first.
        order_of: How the program depends on the order of the items in an attribute.
        pausable: The ids of the code of the functions that take a mode.
    """

    WITHIN_A_PASS, NameError = frames.WITHIN_A_PASS, builtins.NameError
    # The program may have variables of these names.
    iter, next, locals = builtins.iter, builtins.next, builtins.locals
    formatted, distinct = staticmethod(unread.formatted), staticmethod(unread.distinct)

    def __init__(self) -> None:
        self.details, self.sites = Details(), list[Site]()
        self.pausable = {id(Runner.choose.__code__), id(Runner.comprehension.__code__)}
        self.ways = self.outer_ways = Ways()
        self.real: RealPlay | None = None
        self.paused: list[Frame] = []
        self.mode, self.passes_left, self.last_line = CANNOT_PAUSE, 0, 0
        self._clock = monotonic()
        self.yielded: object = None
        self.ignores_order = self.is_only_compared = self.deals_face_up = False
        self.compares_identity = self.is_starting = self.has_shuffled = self.has_chosen = False
        self.order_of: Callable[[str], Order] = lambda _: Order.UNKNOWN
        self.picks: Callable[[Sequence[object], int], object] | None = None
        whole = Detail(self.details, "", is_whole=True)
        whole.part = lambda _: whole  # type: ignore[method-assign, assignment]
        self.whole = whole
        self.choice = Site(lambda saved, k, _: saved[0][k], ["options", "player", ""], [whole] * 3)
        self.drawing = Site(lambda saved, *_: saved[0].drawn(self.ways), [""], [whole])
        self.constructing = Site(lambda saved, *_: saved[0], ["self"], [whole])
        self.dropping = Site(lambda *_: None, [], [])
        owed = self.details.of("owed", "what recursion will add")
        self.adding = Site(lambda saved, value, _: saved[0] + value, [owed.name], [owed])

    def __deepcopy__(self, _: object) -> Runner:
        return self

    # Pausing.

    def call(self, mode: int, function: Any, /, *given: object, **named: object) -> object:
        """Call a function from a site that can pause with it."""
        kind = type(function)
        if kind is partial:
            return self.call(
                mode, function.func, *function.args, *given, **function.keywords | named
            )
        if (
            kind is type
            and self._is_pausable(function.__init__)
            and function.__new__ is object.__new__
        ):
            made = object.__new__(function)
            if self.call(mode, made.__init__, *given, **named) is not self:
                return made
            self.paused.append((self.constructing, (made,)))
            return self
        if self._is_pausable(vars(kind).get("__call__")):
            return self.call(mode, function.__call__, *given, **named)
        if self._is_pausable(function):
            self.mode = mode
        return function(*given, **named)

    def _is_pausable(self, function: object) -> bool:
        return id(getattr(function, "__code__", None)) in self.pausable

    def take_mode(self) -> int:
        """Return the mode of the call that has just begun. It can pause only if `call` made it."""
        mode, self.mode = self.mode, CANNOT_PAUSE
        return mode

    def pause(self, number: int, saved: Sequence[Any]) -> Runner:
        """Add a call to those that have paused."""
        site = self.sites[number]
        if (tail := site.tail) is None:
            self.paused.append((site, saved))
        elif tail.drops_result:
            self.paused.append((self.dropping, ()))
        elif tail.factors or tail.constant:
            terms = [(saved[site.variables.index(x)], k) for x, k in tail.factors.items()]
            if all(type(value) in (int, Count) for value, _ in terms):
                site, saved = self.adding, (sum((x * k for x, k in terms), tail.constant),)
            self.paused.append((site, saved))
        return self

    def is_raised(self, value: object) -> bool:
        """Say whether a call is resumed with an error."""
        return type(value) is frames.Raised

    def bound(self, variables: Mapping[str, object], names: Iterable[str]) -> tuple[object, ...]:
        """Return the values of some variables, of which one or more aren't set."""
        return tuple(variables.get(name, self) for name in names)

    def pauses_in_for(self, mode: int, is_in_loop: bool, items: Iterator[object]) -> bool:
        """Say whether a `for` loop should pause before this pass."""
        if mode == CANNOT_PAUSE or (mode == OUTERMOST and not is_in_loop):
            return bool(mode)
        if self.real:
            return False
        enough = _BRANCHING if operator.length_hint(items, 1) else _BRANCHING_AT_LAST
        # A replay must decide the same, so this can't go by the cards that have been read.
        return bool(self.ways.cards) or self.ways.branching >= enough or self.ways.draws > 100

    def pauses_midway(self, mode: int) -> bool:
        """Say whether a pass should pause before it draws again, as between two players' turns."""
        return mode != CANNOT_PAUSE and not self.real and self.ways.branching >= _BRANCHING_MIDWAY

    def generator(self, begin: Callable[[], object]) -> Yielding:
        """Return a generator, given what runs it up to its first statement."""
        made = Yielding(self, None)
        made.run(begin)
        return made

    def choose(self, options: Iterable[object], player: int = 1) -> object:
        """Stand in for `exactboard.choose`."""
        mode, listed = self.take_mode(), tuple(options)
        self.itself(player)
        if not listed:
            raise Refusal("choose has no options. Give one or more.")
        if type(player) is not int or player < 1:
            raise Refusal(f"choose: {quoted(player)} is no player. Number them from 1.")
        if self.picks:
            return self.picks(listed, player)
        if mode == CANNOT_PAUSE:
            raise Refusal(
                "A choice can't be made within a with block, a handler, a lambda or a generator. "
                "Call choose before it."
            )
        self.has_chosen = True
        self.paused.append((self.choice, (listed, player, current_place())))
        return self

    # Draws.

    def comprehension(
        self, one_pass: Pass, iterable: Iterable[object], use: str, uses_items: bool
    ) -> object:
        """Return the list of a comprehension whose passes change nothing."""
        mode = self.take_mode()
        some = islice(iterable, self.passes_left + 1)
        items = list(some) if uses_items else [None for _ in some]
        if len(items) > self.passes_left:
            cause = "This has too many items. If the function plays many games, give one of them"
            raise Refusal(str(in_force().refusal("steps", cause)))
        passes: Passes | None = (
            None if self.real else self.once(passes_of, self, one_pass, items, use)
        )
        if passes is None:
            return [made for item in items for made in one_pass(item)]
        if mode != CANNOT_PAUSE and passes.ways > _FEW_WAYS and not self.is_starting:
            self.paused.append((self.drawing, (passes,)))
            return self
        return passes.drawn(self.ways)

    def once(self, work: Callable[..., object], *given: object) -> Any:
        """Return the result of some work, which replays of this run needn't do again."""
        return self.ways.draw(_certain, work, given)

    def require_ways(self, ways: Ways) -> None:
        """Stop a comprehension's pass that narrows a number from outside it."""
        if ways is not self.ways:
            raise Dependent

    def in_any_order(self, draw: Callable[..., object]) -> Callable[..., object]:
        """Return a draw of several values whose order the program never sees."""
        return partial(self._with_flag, "ignores_order", draw)

    def only_compared(self, draw: Callable[..., object]) -> Callable[..., object]:
        """Return a draw of a whole number that the program only compares."""
        return partial(self._with_flag, "is_only_compared", draw)

    def _with_flag(self, flag: str, draw: Any, /, *given: object, **named: object) -> object:
        setattr(self, flag, isinstance(getattr(draw, "__self__", None), Generator))
        try:
            return draw(*given, **named)
        finally:
            setattr(self, flag, False)

    def deal_face_up(self) -> None:
        """Draw every card as it is shuffled, from now on."""
        self.deals_face_up = True
        self.details.restart()

    # What a stand-in can't see for itself.

    def count_pass(self) -> None:
        """Refuse a run that goes round a loop too often without pausing."""
        self.passes_left -= 1
        if self.passes_left < 0:
            cause = "This loop goes on and on without drawing. Check that it can end"
            raise Refusal(str(in_force().refusal("steps", cause)))
        before, self._clock = self._clock, monotonic()
        if self._clock > before + _SLOW_PASS or not self.passes_left % _MANY_PASSES:
            _require_small(sys._getframe(1).f_locals)  # noqa: SLF001

    def check_caught(self) -> None:
        """Let an exception pass the program's handler, if a stand-in may have caused it."""
        self.mode, error = CANNOT_PAUSE, sys.exception()
        if isinstance(error, Signal):
            raise error
        if isinstance(error, Exception) and (
            type(error) is RecursionError or blamed_stand_in(error)
        ):
            raise Uncaught(error)

    def itself(self, value: Any) -> Any:
        """Return a value that is no stand-in."""
        unread.read(value)
        return value

    def face(self, value: object) -> object:
        """Return a value that is no face-down card."""
        return self.itself(value) if type(value) is FaceDown else value

    def matched(self, subject: Any) -> Any:
        """Return the subject of a `match`, whose patterns see types without asking."""
        pending, seen = [subject], set[int]()
        for value in pending:
            if id(self.itself(value)) not in seen and not callable(value):
                seen.add(id(value))
                if isinstance(value, tuple | list | dict):
                    pending += value.values() if isinstance(value, dict) else value
                # A count is asked for its class and compared, so it can stay unread.
                fields = getattr(value, "__dict__", {}).values()
                pending += [x for x in fields if type(x) is not Count and x is not self]
        return subject

    def type(self, value: object) -> object:
        """Stand in for `type`."""
        return type(self.itself(value))

    def seeing(self, function: Callable[..., object]) -> Callable[..., object]:
        """Return a function that looks at what its arguments are, once they are no stand-ins."""
        return lambda *given: function(*map(self.itself, given))

    def checked_set(self, made: set[Hashable]) -> set[Hashable]:
        """Return a set, if its order can't depend on that of the list that it was made from."""
        numbers = [hash(x) % SET_PLACES for x in made if not isinstance(x, str)]
        if len(set(numbers)) < len(numbers) and not self.real:
            raise Refusal(ARBITRARY_ORDER)
        return made

    def added(self, terms: tuple[Any, ...], term: object) -> tuple[Any, ...]:
        """Return the terms of a sum with one more. Whole numbers are added up at once."""
        if len(terms) == 1 and {type(terms[0]), type(term)} <= {int, bool, Count}:
            return (terms[0] + term,)
        return (*terms, term)

    def len(self, value: object) -> Any:
        """Stand in for `len`."""
        return unread.length_of(value)

    def sum(self, items: object, /, start: object = 0) -> Any:
        """Stand in for `sum`."""
        return unread.sum_of(items, start)

    def enumerate(self, iterable: Iterable[object], start: int = 0) -> Iterator[object]:
        """Stand in for `enumerate`, whose numbers are a running count if they may never end."""
        if issubclass(type(iterable), Endless):
            return Numbering(self, iter(iterable), start)
        return builtins.enumerate(iterable, start)


def _require_small(variables: Mapping[str, object]) -> None:
    for name, value in variables.items():
        if type(value) is int:
            is_huge = value.bit_length() > _MOST_BITS
        else:
            is_huge = type(value) in (str, list, tuple) and sys.getsizeof(value) > _MOST_BYTES
        if is_huge:
            raise Refusal(f"{name} grows too large in this loop. Check that the loop can end.")


def _certain(work: Callable[..., object], given: Sequence[object]) -> Law:
    return Law([work(*given)], None, 1)


def blamed_stand_in(error: BaseException | None) -> str | None:
    """Return the type of a stand-in that an error names, as an error of code in C may."""
    found = isinstance(error, TypeError) and _STAND_INS.search(str(error))
    return found[1] if found else None
