"""Uniform numbers, which stay intervals that comparisons narrow."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import sympy
from sympy.core.sympify import CantSympify

from exactboard.errors import ExactboardError
from exactboard.models.programs.running.signals import Refusal
from exactboard.models.programs.running.unread import OPERATIONS, read
from exactboard.models.programs.running.ways import Law, require_few_ways
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ONE, ZERO, Ratio, Scalar, sign, substituted

if TYPE_CHECKING:
    from exactboard.models.programs.running.runner import Runner

_ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
OTHER_USE = (
    "A uniform number may be scaled, shifted, compared with a number and rounded to an int, and "
    "this is another use. Draw a whole number instead, as with random.randint(1, 100)."
)
_UNKNOWN_ORDER = (
    "Which of two thresholds is greater depends on the symbols. Give them values, or write the "
    "second as the first plus a symbol, as in u < p and u < p + q."
)
_read_float = lru_cache(maxsize=4096, typed=True)(scalar)


class Interval:
    """What is known of one draw from 0 to 1: it is uniform from `low` to `high`."""

    __slots__ = ("high", "low", "runner", "ways")

    def __init__(self, runner: Runner, low: Any = ZERO, high: Any = ONE) -> None:
        self.runner, self.ways, self.low, self.high = runner, runner.ways, low, high

    def is_below(self, bound: Any) -> bool:
        """Say whether the number is below a bound, which is a draw unless that is known."""
        if type(bound) is type(self.low) is type(self.high) is Ratio:
            if not self.low < bound < self.high:
                return bool(bound > self.low)
        elif _is_at_most(bound, self.low, is_end=self.low == 0):
            return False
        elif _is_at_most(self.high, bound, is_end=self.high == 1):
            return True
        self.runner.require_ways(self.ways)
        if self.ways.draw(self._split, bound):
            self.high = bound
            return True
        self.low = bound
        return False

    def _split(self, bound: Scalar) -> Law:
        return Law.weighted([(True, bound - self.low), (False, self.high - bound)])


def _is_at_most(first: Scalar, second: Scalar, *, is_end: bool) -> bool:
    """Compare two thresholds for all values of their symbols from 0 to 1.

    Against an end of the whole range, a threshold with symbols is taken to be a probability.
    """
    gap = second - first
    if isinstance(gap, RationalFunction):
        # As x runs over the positive numbers, x/(1 + x) runs from 0 to 1.
        symbols = {each.name: RationalFunction.of(each) for each in gap.degrees}
        gap = substituted(gap, {name: x / (1 + x) for name, x in symbols.items()})
    if (side := sign(gap)) is None and not is_end:
        raise Refusal(_UNKNOWN_ORDER)
    return side is not None and side >= 0


class _Refusing(CantSympify):  # type: ignore[misc]
    """A value of which every use is refused, unless a subclass allows it."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise Refusal(OTHER_USE)


for _name in set(OPERATIONS) - {"__array__", "__len__", "__getitem__", "__iter__"}:
    setattr(_Refusing, _name, _Refusing._refuse)  # noqa: SLF001


class Uniform(_Refusing):
    """The number `shift` + `scale`·U, where U is uniform on an interval."""

    __hash__ = _Refusing.__hash__

    def __init__(self, interval: Interval, shift: Any = ZERO, scale: Any = ONE) -> None:
        self.interval, self.shift, self.scale = interval, shift, scale

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return float

    def __add__(self, other: object) -> Uniform:
        return Uniform(self.interval, self.shift + _exact(other), self.scale)

    def __mul__(self, other: object) -> Uniform | float:
        if not (factor := _exact(other)):
            return 0.0
        return Uniform(self.interval, self.shift * factor, self.scale * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: object) -> Uniform:
        return self + -_exact(other)

    def __rsub__(self, other: object) -> Uniform:
        return -self + other

    def __neg__(self) -> Uniform:
        return Uniform(self.interval, -self.shift, -self.scale)

    def __abs__(self) -> Uniform:
        return -self if self < 0 else self

    def __truediv__(self, other: object) -> Uniform | float:
        return self * (1 / _exact(other))

    def __lt__(self, other: Any) -> Any:
        if type(other) is np.ndarray:
            return np.array([self < each for each in other.flat]).reshape(other.shape)
        if type(other) is float and math.isinf(other):
            return other > 0
        if self.scale is ONE and self.shift is ZERO:
            return self.interval.is_below(_exact(other))
        if (side := sign(self.scale)) is None:
            raise Refusal(_UNKNOWN_ORDER)
        return self.interval.is_below((_exact(other) - self.shift) / self.scale) == (side > 0)

    def __gt__(self, other: object) -> Any:
        return (self < other) ^ True

    # It equals any given number with probability 0.
    __le__, __ge__ = __lt__, __gt__

    def __eq__(self, other: object) -> bool:
        _exact(other)
        return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __bool__(self) -> bool:
        return True

    def __floor__(self) -> int:
        own = self.interval
        ends = [self.shift + self.scale * end for end in (own.low, own.high)]
        if not all(isinstance(end, Ratio) for end in ends):
            raise Refusal("A number with symbols can't be rounded. Give the symbols values.")
        own.runner.require_ways(own.ways)
        whole, own.low, own.high = own.ways.draw(self._floors, *sorted(ends))
        return int(whole)

    def _floors(self, low: Ratio, high: Ratio) -> Law:
        """Return the law of the floor, with the interval of U that gives each."""
        wholes = range(int(low.floor()), int(high.ceil()))
        require_few_ways(len(wholes))
        parts = [(k, max(low, Ratio(k)), min(high, Ratio(k + 1))) for k in wholes]
        return Law.weighted(
            ((k, *sorted((x - self.shift) / self.scale for x in (a, b))), b - a)
            for k, a, b in parts
        )

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        whole = math.floor(self)
        return whole + 1 if whole < 0 else whole

    __trunc__ = __int__

    def __round__(self, digits: int | None = None) -> float:
        if digits is not None:
            return round(round(self * Ratio(10) ** digits) / 10.0**digits, digits)
        return math.floor(self + Ratio(1, 2))

    def __floordiv__(self, other: object) -> float:
        return float(math.floor(self / other))


def _exact(number: Any) -> Scalar:
    """Return a number that a uniform one meets as the number that its author meant."""
    kind = type(number)
    if kind is Uniform:
        raise Refusal(OTHER_USE)
    read(number)
    try:
        if kind is float or kind is int or issubclass(kind, sympy.Expr):
            return _read_float(number)
        return scalar(int(number) if kind in (bool, np.bool_, WideRoll) else number)
    except ExactboardError:
        raise Refusal(OTHER_USE) from None


class WideRoll:
    """A whole number from `low` to `high` that the program only compares.

    `randint(1, 1000) <= 6` then falls in two ways, and not in a thousand.
    """

    __slots__ = ("high", "low", "runner", "ways")
    __hash__ = None  # type: ignore[assignment]
    __array_ufunc__ = None

    def __init__(self, runner: Runner, low: int, high: int) -> None:
        self.runner, self.ways, self.low, self.high = runner, runner.ways, low, high

    def __int__(self) -> int:
        if self.low < self.high:
            self.runner.require_ways(self.ways)
            self.low = self.high = self.ways.draw(Law.uniform, range(self.low, self.high + 1))
        return self.low

    def compared(self, holds: Callable[[Any, Any], Any], other: Any) -> Any:
        """Return a comparison, once the range lies on one side of the other number."""
        if type(other) is not int:
            return holds(int(self), other)
        firsts = (other,) if holds in (operator.lt, operator.ge) else (other + 1,)
        for first in firsts if holds in _ORDERS.values() else (other, other + 1):
            if self.low < first <= self.high:
                self.runner.require_ways(self.ways)
                sizes = (True, first - self.low), (False, self.high + 1 - first)
                if self.ways.draw(Law.weighted, sizes):
                    self.high = first - 1
                else:
                    self.low = first
        return holds(self.low, other)


def _comparison(holds: Callable[[Any, Any], Any]) -> Callable[[WideRoll, object], object]:
    return lambda roll, other: roll.compared(holds, other)


for _name in *_ORDERS, "eq", "ne":
    setattr(WideRoll, f"__{_name}__", _comparison(getattr(operator, _name)))
