"""The ways in which a run's draws can fall, found depth first by replaying a prefix of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import in_force
from exactboard.models.programs.running.signals import Refusal, Rerun
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import Ratio, Scalar, is_negative, total

# Python's own limit on recursion is the same, and a longer run costs its length for each way.
MOST_DRAWS = 1000
# The ways from one state may be so many times the limit on states.
_WAYS_FOR_A_STATE = 2
CANNOT_PAUSE_HERE = (
    "This loop draws on and on where it can't be paused: in a with block, a try with a finally, a "
    "lambda, a property, an operator, or between two yields. Move it out of that."
)
_BY_VALUE = {int, str, float, bool, type(None)}


class Law(NamedTuple):
    """The results of one draw. Each has its weight over `total`, and with no `weights` that is 1.

    A weight is a whole number unless it has symbols.
    """

    values: Sequence[Any]
    weights: Sequence[Any] | None
    total: int

    @staticmethod
    def uniform(values: Sequence[object]) -> Law:
        """Return the law of equally likely values."""
        require_few_ways(len(values[: most_ways() + 1]))  # A range may be too long for `len`.
        size = len(values)
        return Law(values, None, size)

    @staticmethod
    def weighted(pairs: Iterable[tuple[object, Scalar | int]]) -> Law:
        """Return the law of values with weights, which needn't sum to 1. Those of 0 go."""
        values, weights = zip(*(pair for pair in pairs if pair[1]), strict=True)
        if all(type(x) is int for x in weights):
            return Law(values, weights, sum(weights))
        whole = total(weights)
        shares = [x / whole for x in weights]
        if not all(isinstance(x, Ratio) for x in shares):
            return Law(values, shares, 1)
        common = math.lcm(*(int(x.q) for x in shares))
        return Law(values, [int(x * common) for x in shares], common)

    @staticmethod
    def of_places(items: Sequence[object], weights: Iterable[Scalar | int] | None = None) -> Law:
        """Return the law of a place in a sequence. Of items that are alike, the first has all."""
        if weights is None and isinstance(items, range):
            return Law.uniform(range(len(items)))
        firsts: dict[Hashable, int] = {}
        sums: dict[int, Any] = {}
        for place, weight in enumerate([1] * len(items) if weights is None else weights):
            first = firsts.setdefault(likeness(items[place]), place)
            sums[first] = sums.get(first, 0) + weight
        return Law.weighted(sums.items())

    def pairs(self) -> Iterable[tuple[Any, Any]]:
        """Return each value with its weight."""
        return zip(self.values, self.weights or [1] * len(self.values), strict=True)


def likeness(value: object) -> Hashable:
    """Return what two values share only if no program can tell them apart."""
    kind = type(value)
    if kind is tuple:
        return tuple(map(likeness, value))  # type: ignore[call-overload]
    if kind is float and not value:
        return kind, repr(value)  # It has a sign.
    return (kind, value) if kind in _BY_VALUE else id(value)


def weight_of(number: object) -> Scalar:
    """Return a probability or a weight of the program's as the number that its author meant."""
    try:
        weight = scalar(int(number) if isinstance(number, bool) else number)
    except ExactboardError as error:
        raise Refusal(f"A weight can't be read. {error}") from None
    if is_negative(weight):
        raise Refusal(f"The weight {quoted(number)} is negative. Give weights of 0 or more.")
    return weight


def most_ways() -> int:
    """Return how many ways may lead from one state."""
    return _WAYS_FOR_A_STATE * in_force().program_states


def require_few_ways(ways: int) -> None:
    """Refuse a draw that has too many results to follow."""
    if ways > most_ways():
        raise TooManyWays(
            "The draws here can fall in too many ways. Draw from fewer values, or one at a time "
            "in a loop that keeps only what matters. If the function plays many games, give the "
            "one that plays one"
        )


class TooManyWays(Refusal):
    """A refusal that a higher limit on states would lift. Its message has no full stop."""


@dataclass(slots=True)
class _Turned:
    """A face-down card that was read after so many draws, and the index of what it shows."""

    serial: int
    draws: int
    law: Law
    index: int = 0


class Ways:
    """The way that a run is taking, whose probability so far is `weight` over `total`.

    A card is drawn when it is read. That ends the run, and in the replay the card is dealt face up,
    as `faces` says by the card's serial number.
    """

    def __init__(self) -> None:
        self._taken: list[int] = []
        self._laws: list[Law] = []
        self._turned: list[_Turned] = []
        self.faces: dict[int, int] = {}
        self.rewind()

    def rewind(self) -> None:
        """Go back to the beginning of this way."""
        self.draws = self.cards = 0
        self.weight: Any = 1
        self.total = 1
        if self._turned or self.faces:
            self.faces = {x.serial: x.law.values[x.index] for x in self._turned}
            for each in self._turned:
                self.weight *= each.law.weights[each.index]  # type: ignore[index]
                self.total *= each.law.total

    def draw(self, law_of: Callable[..., Law], *given: object) -> Any:
        """Return the next draw's result. Its law is worked out once, and serves every replay."""
        at = self.draws
        if at == len(self._taken):
            self._add(law_of, given)
        self.draws = at + 1
        values, weights, whole = self._laws[at]
        self.total *= whole
        if weights:
            self.weight *= weights[self._taken[at]]
        return values[self._taken[at]]

    def _add(self, law_of: Callable[..., Law], given: Sequence[object]) -> None:
        if self.draws >= MOST_DRAWS:
            raise Refusal(CANNOT_PAUSE_HERE)
        try:
            self._laws.append(law_of(*given))
        except Exception as error:
            # A replay wouldn't raise it again, so the program mustn't catch it.
            raise Refusal(f"The draw raised {type(error).__name__}: {error}. Mend it.") from None
        self._taken.append(0)

    def turn(self, serial: int, law: Law) -> NoReturn:
        """Draw a face-down card."""
        self._turned.append(_Turned(serial, self.draws, law))
        raise Rerun

    @property
    def has_turned_a_card(self) -> bool:
        """Whether this run has read a face-down card, and so must be repeated."""
        return len(self._turned) > len(self.faces)

    @property
    def branching(self) -> int:
        """The product of the numbers of results of this run's draws so far."""
        return math.prod(len(law.values) for law in self._laws[: self.draws])

    @property
    def cards_branching(self) -> int:
        """The same for all the cards that this way reads."""
        return math.prod(len(each.law.values) for each in self._turned)

    def advance(self) -> bool:
        """Go to the beginning of the next way, and say whether there is one."""
        taken, laws, turned = self._taken, self._laws, self._turned
        while taken or turned:
            if turned and turned[-1].draws >= len(taken):
                turned[-1].index += 1
                if turned[-1].index < len(turned[-1].law.values):
                    break
                turned.pop()
            else:
                taken[-1] += 1
                if taken[-1] < len(laws[-1].values):
                    break
                del taken[-1], laws[-1]
        self.rewind()
        return bool(taken or turned)
