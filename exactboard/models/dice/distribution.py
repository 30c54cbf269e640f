"""Outcomes with exact probabilities."""

from __future__ import annotations

import gc
import math
import sys
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from types import FunctionType
from typing import Any, NoReturn, TypeGuard, TypeVar, cast

import sympy

from exactboard.errors import ExactboardError, located, quoted
from exactboard.frozen import FrozenMap
from exactboard.lazy import Recipe
from exactboard.limits import in_force
from exactboard.linalg.vectors import sum_by_key
from exactboard.models.dice.arithmetic import (
    Chances,
    hand_size,
    hands,
    operated,
    possible,
    require_few_hands,
)
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import (
    ONE,
    Ratio,
    Scalar,
    brief,
    expression,
    is_negative,
    require_no_symbols,
    substituted,
    symbols_in,
    total,
)
from exactboard.results.statistics import Statistics
from exactboard.storable import storable

Value = TypeVar("Value")
_Reader = Callable[[Mapping[Hashable, object]], dict[Hashable, Scalar]]

# Short tables of these numbers are cached, as they are quicker to look up than to check.
_MOST_CACHED, _CACHED_TYPES = 100, frozenset({str, int, float, Fraction})
# Values are searched for distributions so many at a time, and so many containers deep.
_BATCH, _DEPTH = 1000, 3


def _operator(mark: str) -> Callable[[Distribution, object], Distribution]:
    return lambda left, right: _operated(left, mark, right)


def _reflected(mark: str) -> Callable[[Distribution, object], Distribution]:
    return lambda right, left: _operated(left, mark, right)


@storable
class Distribution(Statistics):
    """A mapping from outcomes to probabilities that sum to exactly 1.

    It has a table's statistics, such as `mean` and `at_least(k)`. In arithmetic and with `<`, `<=`,
    `>` and `>=`, two distributions are independent, and any other value is a constant. `a @ b` is
    the sum of a copies of b. `==` says whether two distributions are the same.

    Args:
        probabilities: Each outcome's probability: a number, a sympy expression, or text such as
            `"1/6"` or `"1-p"`. Icepool's dice will do too. An outcome that is itself a
            distribution is replaced by its own outcomes.

    >>> Distribution({"heads": "1/3", "tails": "2/3"})["tails"]
    2/3
    >>> coin = Distribution({0: "1/2", 1: "1/2"})
    >>> coin + coin - 1
    Distribution({-1: '1/4', 0: '1/2', 1: '1/4'})
    >>> (3 @ coin).mean, (coin < coin)[True]
    (3/2, 1/4)
    """

    __module__ = "exactboard"
    # With this, numpy's numbers leave an operator to its other side.
    __array_ufunc__ = None
    _advice_on_keys = "Make numbers of the outcomes with map."

    def __init__(self, probabilities: Mapping[Any, object]) -> None:
        self._chances = checked_chances(probabilities)

    @staticmethod
    def from_weights(weights: Mapping[Any, object]) -> Distribution:
        """Return the distribution whose probabilities are in proportion to some weights.

        Args:
            weights: Each outcome's weight, which isn't negative and may hold symbols.

        >>> Distribution.from_weights({1: 8, 2: 2})[1]
        4/5
        """
        if not isinstance(weights, Mapping):
            raise ExactboardError(
                f"{quoted(weights)} is no table of weights. Give one such as {{1: 8, 2: 2}}."
            )
        return unchecked(_flattened(_read(_shares, weights)))

    def map(self, function: Callable[..., Hashable]) -> Distribution:
        """Return the distribution of a function of the outcome.

        Args:
            function: It is given each outcome; or if it needs several arguments, a tuple's parts.
                Equal results add their probabilities, and a distribution is rolled in turn.

        >>> from exactboard import dice
        >>> dice("d3").map(lambda x: x % 2)
        Distribution({1: '2/3', 0: '1/3'})
        >>> dice("d2").map(lambda sides: dice(f"d{sides}"))
        Distribution({1: '3/4', 2: '1/4'})
        """
        if _needs_several(function) and all(isinstance(x, tuple) for x in self._chances):
            function = partial(_on_parts, function)
        pairs = [(function(outcome), chance) for outcome, chance in self._chances.items()]
        try:
            mapped = unchecked(sum_by_key(_rolled_out(pairs)))
        except TypeError:
            raise ExactboardError(
                "map: An outcome can't be a list, a set or a table. Return a tuple."
            ) from None
        if (outcome := first_with_dice(list(mapped))) is not None:
            raise ExactboardError(
                f"map: The outcome {quoted(outcome)} holds a Distribution, which would never be "
                "rolled. Return one of whole outcomes, as in die.map(lambda y: (x, y))."
            )
        return mapped

    def pool(self, n: int) -> Distribution:
        """Return the distribution of n independent rolls, as tuples in rising order.

        Args:
            n: The number of dice.

        >>> from exactboard import dice
        >>> dice("d6").pool(3)[1, 1, 2], dice("d6").pool(4).map(lambda x: sum(x[1:])).mean
        (1/72, 15869/1296)
        """
        size, chances = hand_size(n, "pool"), possible(self._chances)

        def ways(face: Hashable, copies: int, places: int) -> Scalar:
            return math.comb(places, copies) * chances[face] ** copies

        return unchecked(hands(size, dict.fromkeys(chances, size), ways, ONE))

    __add__, __radd__ = _operator("+"), _reflected("+")
    __sub__, __rsub__ = _operator("-"), _reflected("-")
    __mul__, __rmul__ = _operator("*"), _reflected("*")
    __truediv__, __rtruediv__ = _operator("/"), _reflected("/")
    __floordiv__, __rfloordiv__ = _operator("//"), _reflected("//")
    __mod__, __rmod__ = _operator("%"), _reflected("%")
    __pow__, __rpow__ = _operator("**"), _reflected("**")
    __matmul__, __rmatmul__ = _operator("@"), _reflected("@")
    __and__, __rand__ = _operator("&"), _reflected("&")
    __or__, __ror__ = _operator("|"), _reflected("|")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")

    def __neg__(self) -> Distribution:
        return _operated(-1, "*", self)

    def __abs__(self) -> Distribution:
        return (self * 1).map(abs)  # The product refuses outcomes that are no numbers.

    def __bool__(self) -> bool:
        if self._is_of_truths:
            raise ExactboardError(
                f"{quoted(self)} is true or false by chance, so `if`, `and`, `or`, `max` and `min` "
                "can't use it. For its probability write (a < b)[True]; for the greater of two, "
                "eb.highest(a, b); and to go on from each outcome, use map."
            )
        return True

    def __getitem__(self, outcome: Hashable) -> sympy.Expr:
        if type(outcome) is bool and outcome not in self._chances and self._is_of_truths:
            return sympy.S.Zero
        return expression(self._chances[outcome])

    def __contains__(self, outcome: object) -> bool:
        return outcome in self._chances

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def __eq__(self, other: object) -> bool:
        return Endless not in type(other).__mro__ and super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self._chances))

    def __repr__(self) -> str:
        items = ", ".join(f"{outcome!r}: '{chance}'" for outcome, chance in self._chances.items())
        return f"Distribution({{{items}}})"

    @property
    def _recipe(self) -> Recipe:  # type: ignore[override]
        return Recipe(in_force())

    @property
    def _is_of_truths(self) -> bool:
        return all(type(outcome) is bool for outcome in self._chances)

    def _sum(self, keys: Iterable[Hashable]) -> sympy.Expr:
        return expression(total(map(self._chances.__getitem__, keys)))

    # These two stay in scalars, which for many outcomes is several times quicker than sympy.

    def _moment(self, order: int, purpose: str) -> sympy.Expr:
        values = self._numeric_keys(purpose).items()
        return expression(total(x**order * self._chances[key] for key, x in values))

    def _quantile(self, level: Ratio) -> sympy.Expr:
        values, chances = self._numeric_keys("quantile"), possible(self._chances)
        require_no_symbols(symbols_in(chances.values()), "quantile")
        keys = sorted(chances, key=values.__getitem__)
        sums = accumulate(chances[key] for key in keys)
        return expression(values[keys[bisect_left(list(sums), level)]])


@storable
class Weighted(Distribution):
    """Outcomes with positive whole weights, which need no check. A simulation draws by those."""

    def __init__(self, weights: Mapping[Hashable, int]) -> None:
        self.weights = weights

    @cached_property
    def _chances(self) -> dict[Hashable, Scalar]:  # type: ignore[override]
        size = sum(self.weights.values())
        return {outcome: Ratio(weight, size) for outcome, weight in self.weights.items()}


class Endless(Distribution):
    """A distribution whose outcomes can't be listed, and which so has its own arithmetic."""

    @abstractmethod
    def operated(self, left: object, mark: str, right: object) -> Distribution:
        """Return the result of an operator, on one side of which this stands."""

    @abstractmethod
    def stopped_at(self, bound: int, *, from_above: bool) -> Chances:
        """Return the table in which each outcome above a bound, or else below it, counts as it."""

    @abstractmethod
    def refuse_listing(self) -> NoReturn:
        """Refuse a use that needs every outcome."""


def unchecked(chances: Chances) -> Distribution:
    """Return the distribution of probabilities that are known to sum to 1."""
    distribution = object.__new__(Distribution)
    distribution._chances = dict(chances)
    return distribution


def dealt(cards: Mapping[Hashable, int], n: object) -> Distribution:
    """Return the hands of n cards, in rising order, from a pile with so many copies of each."""
    if (size := hand_size(n, "deal")) > (left := sum(cards.values())):
        raise ExactboardError(f"deal: The deck has {left:,} cards, not {size:,}. Deal fewer.")
    return Weighted(hands(size, cards, lambda card, k, _: math.comb(cards[card], k), 1))


def chances_of(distribution: Distribution) -> Mapping[Hashable, Scalar]:
    """Return a distribution's probabilities as scalars."""
    return distribution._chances  # noqa: SLF001


def chances_with(
    distribution: Distribution, values: Mapping[str, Scalar]
) -> Mapping[Hashable, Scalar]:
    """Return a distribution's probabilities, with values for its symbols."""
    chances = chances_of(distribution)
    return checked_chances(chances, values) if values else chances


def _operated(left: object, mark: str, right: object) -> Distribution:
    """Return the distribution of an operator's result on two independent values."""
    sides = left, right = icepool_dice(left), icepool_dice(right)
    for side in sides:
        if Endless in type(side).__mro__:
            return cast(Endless, side).operated(left, mark, right)
    try:
        first, second = (chances_of(x) if is_distribution(x) else {x: ONE} for x in sides)
        return unchecked(operated(first, mark, second))
    except TypeError:
        raise ExactboardError(
            f"The outcomes of {quoted(left)} and {quoted(right)} can't be combined with {mark}. "
            "Make numbers of them with map, or give dice as eb.dice('d6')."
        ) from None
    except ZeroDivisionError:
        raise ExactboardError(
            f"{quoted(left)} {mark} {quoted(right)} can divide by 0. Say what happens then, with "
            "eb.joint(a, b).map(...)."
        ) from None


def _needs_several(function: Callable[..., object]) -> bool:
    """Say whether a function that is written in Python needs two arguments or more."""
    if not isinstance(function, FunctionType):
        return False
    return function.__code__.co_argcount - len(function.__defaults__ or ()) > 1


def _on_parts(function: Callable[..., Hashable], parts: Iterable[object]) -> Hashable:
    return function(*parts)


# Reading and checking probabilities.


def checked_chances(
    probabilities: object, values: Mapping[str, Scalar] | None = None
) -> dict[Hashable, Scalar]:
    """Return the probabilities as scalars, with `values` for symbols, if they sum to 1."""
    if not isinstance(probabilities := icepool_dice(probabilities), (dict, Mapping)):
        raise ExactboardError(
            f"{quoted(probabilities)} is no table of probabilities. "
            "Give one such as {1: '1/3', 2: '2/3'}."
        )
    chances = _chances(probabilities, values) if values else _read(_chances, probabilities)
    return _flattened(chances)


def _read(reader: _Reader, table: Mapping[Hashable, object]) -> dict[Hashable, Scalar]:
    """Return what a reader makes of a table. A game may give the same numbers in every move."""
    numbers, limits = tuple(table.values()), in_force()
    if len(numbers) <= _MOST_CACHED and _CACHED_TYPES.issuperset(map(type, numbers)):
        try:
            chances = _cached(reader, limits.terms, limits.power, *numbers)
            return dict(zip(table, chances, strict=True))
        except ExactboardError:
            pass  # The refusal must name the outcome.
    return reader(table)


@lru_cache(maxsize=1024, typed=True)
def _cached(reader: _Reader, terms: int, power: int, *numbers: object) -> tuple[Scalar, ...]:
    """Read some numbers. The limits that they must pass are only a part of the cache's key."""
    return tuple(reader(dict(enumerate(numbers))).values())


def _chances(
    probabilities: Mapping[Hashable, object], values: Mapping[str, Scalar] = FrozenMap()
) -> dict[Hashable, Scalar]:
    chances = {}
    for outcome, probability in probabilities.items():
        try:
            chances[outcome] = chance = substituted(scalar(probability), values)
            if is_negative(chance):
                raise ExactboardError(f"{brief(chance)} is negative. A probability is from 0 to 1.")
        except ExactboardError:
            with located(f"The chance of {quoted(outcome)}"):
                raise
    summed = total(chances.values())
    if summed != 1:
        rounded = any(isinstance(each, float) for each in probabilities.values())
        hint = "; in place of a rounded float, write a fraction such as '1/3'" if rounded else ""
        raise ExactboardError(
            f"The probabilities sum to {brief(summed)}, not 1. Make them sum to exactly 1{hint}."
        )
    return chances


def _shares(weights: Mapping[Hashable, object]) -> dict[Hashable, Scalar]:
    """Return each weight over the sum of all."""
    checked = {}
    for outcome, weight in weights.items():
        try:
            checked[outcome] = scalar(weight)
            if is_negative(checked[outcome]):
                raise ExactboardError(f"{quoted(weight)} is negative. Give 0 or more.")
        except ExactboardError:
            with located(f"The weight of {quoted(outcome)}"):
                raise
    if not (summed := total(checked.values())):
        raise ExactboardError("The weights sum to 0. Give some outcome a weight.")
    return _chances({outcome: weight / summed for outcome, weight in checked.items()})


def _flattened(chances: dict[Hashable, Scalar]) -> dict[Hashable, Scalar]:
    """Return the probabilities, with each outcome that is a distribution replaced by its own."""
    if not any(map(is_chance, set(map(type, chances)))):
        return chances
    return sum_by_key(_rolled_out(chances.items()))


def _rolled_out(pairs: Iterable[tuple[Hashable, Scalar]]) -> Iterator[tuple[Hashable, Scalar]]:
    for outcome, chance in pairs:
        if is_distribution(inner := from_icepool(outcome)):
            yield from ((x, chance * own) for x, own in chances_of(inner).items())
        else:
            yield outcome, chance


# Telling distributions, ours or icepool's, from other values.


def is_distribution(value: object) -> TypeGuard[Distribution]:
    """Say whether a value is a `Distribution`. For a mapping, `isinstance` is too slow."""
    return Distribution in type(value).__mro__


def is_chance(kind: type) -> bool:
    """Say whether a type's values are distributions, ours or icepool's."""
    bases = kind.__mro__
    # Whoever holds a die has imported icepool, so nobody else pays for that.
    icepool = sys.modules.get("icepool")
    return Distribution in bases or (
        icepool is not None and (icepool.Die in bases or icepool.MultisetExpression in bases)
    )


def from_icepool(value: Value) -> Value | Distribution:
    """Return an icepool `Die`, `Pool` or `Deal` as a distribution, and any other value as it is."""
    if "icepool" not in sys.modules or not is_chance(type(value)) or is_distribution(value):
        return value
    icepool, given = sys.modules["icepool"], cast(Any, value)
    if isinstance(given, icepool.Deal) and set(given.keep_tuple()) <= {1}:
        # Icepool takes minutes to list what takes a second here.
        return dealt(dict(given.deck().items()), given.hand_size())
    if isinstance(given, icepool.Pool | icepool.Deal):
        size = sum(count > 0 for count in given.keep_tuple())
        copies = given.deck().values() if isinstance(given, icepool.Deal) else None
        require_few_hands(size, list(copies or [size] * len(given.outcomes())))
    return Distribution.from_weights(
        dict((given if isinstance(given, icepool.Die) else given.expand()).items())
    )


def is_icepool_deck(value: object) -> TypeGuard[Mapping[Hashable, int]]:
    """Say whether a value is an icepool `Deck`."""
    return "icepool" in sys.modules and sys.modules["icepool"].Deck in type(value).__mro__


def icepool_dice(value: Value) -> Value | Distribution:
    """Do as `from_icepool`, where only dice can stand. A `Deck`, no state there, is one card."""
    if is_icepool_deck(value):
        return Distribution.from_weights(dict(value.items()))
    return from_icepool(value)


def truth(value: object) -> bool:
    """Return what `bool` does, except for a distribution, which Python would take for true."""
    if is_chance(type(value)):
        raise ExactboardError(
            f"{quoted(value)} stands for true or false, and can't be left to chance there. Let "
            "move return a Distribution of states or of Moves."
        )
    return bool(value)


def first_with_dice(values: Sequence[Hashable]) -> Hashable | None:
    """Return the first value that is a distribution, or has one among its parts."""
    for start in range(0, len(values), _BATCH):
        if _hold_dice(batch := values[start : start + _BATCH]):
            return next(each for each in batch if _hold_dice([each]))
    return None


def _hold_dice(values: Sequence[object], depth: int = _DEPTH) -> bool:
    kinds = set(map(type, values))
    if any(map(is_chance, kinds)):
        return True
    holders = set(filter(_is_holder, kinds)) if depth else set()
    if holders and holders != kinds:
        values = [each for each in values if type(each) in holders]
    return bool(holders) and _hold_dice(gc.get_referents(*values), depth - 1)


def _is_holder(kind: type) -> bool:
    # A dataclass may keep its fields in a dict.
    return issubclass(kind, tuple | frozenset | dict) or is_dataclass(kind)
