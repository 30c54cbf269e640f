"""Arithmetic on independent dice, each of which is a table of outcomes and their probabilities."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from numbers import Integral, Rational
from typing import Any, TypeAlias, TypeGuard, TypeVar

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import allowance, past_allowance
from exactboard.linalg.vectors import sum_by_key
from exactboard.numbers.generating import GeneratingFunction, require_listable_digits
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import ONE, Ratio, Scalar, float_value, require_power

# Outcomes are the user's own values, and the operators find out what they allow.
Outcome: TypeAlias = Any
Chances: TypeAlias = Mapping[Outcome, Scalar]
Weight = TypeVar("Weight", int, Scalar)

COMPARISONS: dict[str, Callable[[Outcome, Outcome], Hashable]] = {
    # Numbers of sympy and numpy, such as a mean, would give truth values of their own.
    "<": lambda a, b: bool(a < b),
    "<=": lambda a, b: bool(a <= b),
    ">": lambda a, b: bool(a > b),
    ">=": lambda a, b: bool(a >= b),
}
# Up to so many pairs of outcomes, adding each pair is quicker than multiplying polynomials.
_FEW_PAIRS = 200
# A hand counts as one outcome for each so many of its values, as it takes that much memory.
_SHORT_HAND = 20


def _quotient(a: Outcome, b: Outcome) -> Outcome:
    return _tidy(Fraction(a) / b) if isinstance(a, Rational) else a / b


def _power(a: Outcome, b: Outcome) -> Outcome:
    if not isinstance(b, Integral):
        raise ExactboardError(f"The power {b} isn't whole, so it has no exact value. Use map.")
    require_power(scalar(Fraction(a)), int(b))
    return _tidy(Fraction(a) ** int(b))


def _tidy(number: Outcome) -> Outcome:
    is_whole = isinstance(number, Rational) and number.denominator == 1
    return int(number) if is_whole else number


_ON_NUMBERS: dict[str, Callable[[Outcome, Outcome], Hashable]] = {
    "*": operator.mul,
    "/": _quotient,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": _power,
    "&": operator.and_,
    "|": operator.or_,
}
_OPERATORS = {"+": operator.add, "-": operator.sub, **COMPARISONS, **_ON_NUMBERS}


def operated(first: Chances, mark: str, second: Chances) -> Chances:
    """Return the table of an operator's result. It raises a `TypeError` where Python does.

    >>> coin = {0: Ratio(1, 2), 1: Ratio(1, 2)}
    >>> operated(coin, "<", coin), operated({2: ONE}, "@", coin)
    ({False: 3/4, True: 1/4}, {0: 1/4, 1: 1/2, 2: 1/4})
    """
    first, second = without_floats(first), without_floats(second)
    if mark == "@":
        return _sum_of_copies(first, second)
    if mark in _ON_NUMBERS:
        # Python would repeat text and tuples.
        if not all(is_number(x) or isinstance(x, bool) for x in (*first, *second)):
            raise TypeError
        first, second = possible(first), possible(second)
    elif len(first) * len(second) > _FEW_PAIRS and is_dense(first) and is_dense(second):
        if mark in COMPARISONS:
            return _by_pairs(operated(first, "-", second), _OPERATORS[mark], {0: ONE})
        added = GeneratingFunction.of(second).scaled(1 if mark == "+" else -1)
        return (GeneratingFunction.of(first) * added).terms()
    return _by_pairs(first, _OPERATORS[mark], second)


def without_floats(chances: Chances) -> Chances:
    """Return the table with the fraction that each float stands for, so that nothing is rounded."""
    if not any(isinstance(outcome, float) for outcome in chances):
        return chances
    return sum_by_key((_exact(outcome), chance) for outcome, chance in chances.items())


def _exact(outcome: Outcome) -> Outcome:
    if not isinstance(outcome, float) or not math.isfinite(outcome):
        return outcome
    value = float_value(outcome)
    return _tidy(Fraction(int(value.p), int(value.q)))


def possible(chances: Chances) -> Chances:
    """Return the table without the outcomes whose probability is 0."""
    return {outcome: chance for outcome, chance in chances.items() if chance}


def are_whole(chances: Chances) -> TypeGuard[Mapping[int, Ratio]]:
    """Say whether the outcomes are whole numbers, and the probabilities have no symbol."""
    return all(isinstance(k, int) and isinstance(x, Ratio) for k, x in chances.items())


def is_dense(chances: Chances) -> TypeGuard[Mapping[int, Ratio]]:
    """Say whether a polynomial holds the table with few zeros."""
    return are_whole(chances) and max(chances) - min(chances) < 20 * len(chances)


def _by_pairs(
    first: Chances, apply: Callable[[Outcome, Outcome], Hashable], second: Chances
) -> Chances:
    require_few(len(first) * len(second), "These distributions have too many pairs of outcomes")
    found = sum_by_key((apply(a, b), x * y) for a, x in first.items() for b, y in second.items())
    return dict(sorted(found.items())) if all(isinstance(k, Rational) for k in found) else found


def require_few(outcomes: int, cause: str) -> None:
    """Refuse more outcomes than dice may have."""
    if outcomes > allowance("faces"):
        raise past_allowance("faces", cause)


def _sum_of_copies(counts: Chances, die: Chances) -> Chances:
    """Return the sum of a random number of copies. As in icepool, a negative count negates it."""
    counts, die = possible(counts), possible(die)
    for count in counts:
        if not isinstance(count, Integral):
            raise ExactboardError(
                f"There can't be {quoted(count)} copies of a die. Put whole numbers before the @."
            )
    # At the least, each copy adds so many totals, and so many digits to each probability.
    growth = (len(die) - 1) * math.log10(len(die))
    require_listable_digits(
        growth * sum(min(abs(int(count)), 10**18) ** 2 for count in counts),
        "The sum of so many dice has probabilities that are too long to list",
    )
    summed: Chances = {0: ONE}
    copies, terms = 0, []
    for count in sorted(counts, key=abs):
        if more := abs(int(count)) - copies:
            summed, copies = operated(summed, "+", _copies(more, die)), copies + more
        terms += [(k if count >= 0 else -k, counts[count] * x) for k, x in summed.items()]
    return _by_pairs(sum_by_key(terms), operator.add, {0: ONE})


def _copies(count: int, die: Chances) -> Chances:
    if len(die) == 1 or count == 1:
        return operated({count: ONE}, "*", die)
    if is_dense(die):
        return (GeneratingFunction.of(die) ** count).terms()
    summed = die
    for _ in range(count - 1):
        summed = operated(summed, "+", die)
    return summed


# Hands: some dice or cards, with no order but that of their values.


def hand_size(n: object, purpose: str) -> int:
    """Return an argument that counts dice or cards."""
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 0:
        raise ExactboardError(f"{purpose} needs a whole number, 0 or more, not {quoted(n)}.")
    return int(n)


def rising(values: Iterable[Outcome]) -> list[Outcome]:
    """Return distinct values sorted. If they can't all be compared, numbers come first."""
    try:
        return sorted(values := list(values))
    except TypeError:
        from exactboard.models.names import in_order

        return in_order(values)


def hands(
    size: int,
    most: Mapping[Hashable, int],
    ways: Callable[[Hashable, int, int], Weight],
    one: Weight,
) -> dict[Hashable, Weight]:
    """Return the weight of each rising tuple of so many values, with no more of each than `most`.

    The weight is the product, over its values, of `ways(value, copies, places not yet filled)`.

    >>> hands(2, {"a": 2, "b": 1}, lambda value, copies, places: math.comb(places, copies), 1)
    {('a', 'a'): 1, ('a', 'b'): 2}
    """
    require_few_hands(size, list(most.values()))
    # The hands so far, by the number of places that they leave. A full hand isn't copied again.
    begun: dict[int, list[tuple[tuple[Hashable, ...], Weight]]] = {size: [((), one)]}
    later = sum(most.values())
    for value in rising(most):
        later -= most[value]
        for places in sorted(begun):
            for copies in range(max(1, places - later), min(most[value], places) + 1):
                added, factor = (value,) * copies, ways(value, copies, places)
                longer = [(hand + added, weight * factor) for hand, weight in begun[places]]
                begun.setdefault(places - copies, []).extend(longer)
            if places > later:
                del begun[places]
    found: dict[Hashable, Weight] = dict(begun[0])
    return found


def require_few_hands(size: int, most: Sequence[int]) -> None:
    """Refuse more hands, or longer ones, than can be listed."""
    cause = "There are too many ways for so many dice or cards to fall"
    require_few(size, cause)
    # A hand is known by what it leaves out as well, and the count peaks at half of all.
    taken, counts = min(size, sum(most) - size), [1]
    for limit in most:
        sums = [0, *accumulate(counts)]
        counts = [
            sums[min(n + 1, len(counts))] - sums[max(n - limit, 0)]
            for n in range(min(taken, len(counts) - 1 + limit) + 1)
        ]
        require_few(max(counts) * max(1, size // _SHORT_HAND), cause)
