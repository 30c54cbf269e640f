"""Several independent dice at once: the highest, the lowest, and all of them together."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product

from exactboard.errors import ExactboardError, located, quoted
from exactboard.models.dice.arithmetic import (
    Chances,
    hand_size,
    possible,
    require_few,
    without_floats,
)
from exactboard.models.dice.distribution import (
    Distribution,
    Endless,
    chances_of,
    from_icepool,
    unchecked,
)
from exactboard.models.dice.kinds import any_dice
from exactboard.models.dice.notation import require_sortable
from exactboard.numbers.reading import is_number
from exactboard.numbers.scalars import ONE, ZERO, Scalar, as_ratio, require_no_symbols, symbols_in


def highest(*dice: object, keep: int = 1) -> Distribution:
    """Return the distribution of the highest of some independent dice.

    Args:
        dice: Distributions, notation or numbers; or one list of those.
        keep: How many of the highest are added up.

    >>> highest("d20", "d20").mean, highest("d4", "d6", "d8", keep=2)[14]
    (553/40, 1/48)
    """
    with located("highest"):
        return _best(dice, keep, highest_first=True)


def lowest(*dice: object, keep: int = 1) -> Distribution:
    """Return the distribution of the lowest of some independent dice.

    Args:
        dice: Distributions, notation or numbers; or one list of those.
        keep: How many of the lowest are added up.

    >>> lowest("d20", "d20").mean, lowest("d6", 4)[4]
    (287/40, 1/2)
    """
    with located("lowest"):
        return _best(dice, keep, highest_first=False)


def joint(*dice: object) -> Distribution:
    """Return the distribution of some independent dice, as tuples with an outcome for each in turn.

    Args:
        dice: Distributions, notation or numbers; or one list of those.

    >>> joint("d6", "d4")[6, 1], joint("d6", "d6").map(lambda a, b: a == b)[True]
    (1/24, 1/6)
    """
    with located("joint"):
        tables = [possible(chances_of(die)) for die in _distributions(dice)]
        require_few(math.prod(map(len, tables)), "These dice can fall in too many ways")
    chances: Chances = {(): ONE}
    for table in tables:
        chances = {(*a, b): x * y for (a, x), (b, y) in product(chances.items(), table.items())}
    return unchecked(chances)


def _distributions(dice: Sequence[object]) -> list[Distribution]:
    if len(dice) == 1 and isinstance(dice[0], list | tuple | Iterator):
        dice = list(dice[0])
    if not dice:
        raise ExactboardError("There are no dice. Give one or more, such as 'd6', 'd8'.")
    return [unchecked({x: ONE}) if is_number(x) else any_dice(x) for x in dice]


def _best(given: Sequence[object], keep: object, *, highest_first: bool) -> Distribution:
    dice = _distributions(given)
    if not 1 <= (count := hand_size(keep, "keep")) <= len(dice):
        raise ExactboardError(
            f"It would keep {count} of {len(dice)} dice. Keep from 1 to {len(dice)}."
        )
    tables = [possible(chances_of(die)) for die in dice if not isinstance(die, Endless)]
    # Past the worst outcome of a finite die, an endless one can't be the best.
    ends = [k for table in tables for k in table] if count == 1 else []
    for die in dice:
        if isinstance(die, Endless):
            if not ends or not all(isinstance(k, int) for k in ends):
                die.refuse_listing()
            bound = min(ends) if highest_first else max(ends)
            tables.append(die.stopped_at(bound, from_above=not highest_first))
    outcomes = {outcome for table in tables for outcome in table}
    try:
        if count == 1:
            chances = _best_one(tables, sorted(outcomes, reverse=not highest_first))
        else:
            chances = _best_few(tables, count, highest_first=highest_first)
        return unchecked(dict(sorted(chances.items())))
    except TypeError:
        raise ExactboardError(
            f"Outcomes such as {quoted(min(outcomes, key=is_number))} can't be ranked with the "
            "others. Make numbers of them with map."
        ) from None


def _best_one(tables: Sequence[Chances], worst_first: Iterable[Hashable]) -> Chances:
    """Return the best outcome's table. It is no better than k just if no die is."""
    sums, before, chances = [ZERO] * len(tables), ZERO, dict[Hashable, Scalar]()
    for outcome in worst_first:
        sums = [x + table.get(outcome, ZERO) for x, table in zip(sums, tables, strict=True)]
        so_far = math.prod(sums, start=ONE)
        chances[outcome], before = so_far - before, so_far
    return possible(chances)


def _best_few(tables: Sequence[Chances], count: int, *, highest_first: bool) -> Chances:
    """Return the table of the sum of the best so many outcomes, which icepool works out."""
    import icepool

    require_no_symbols(symbols_in(x for table in tables for x in table.values()), "keep")
    dice = Counter(icepool.Die(_weights(without_floats(table))) for table in tables)
    faces = len(set().union(*tables))
    require_sortable(faces)
    # For each face, icepool passes a table of sums between two sets of the dice that are left.
    pairs = math.prod(math.comb(copies + 2, 2) for copies in dice.values())
    require_few(pairs * count * faces**2 // 10, "These dice are too many to sort")
    pool = icepool.Pool(dice)
    kept = pool.highest(count) if highest_first else pool.lowest(count)
    return chances_of(from_icepool(kept.sum()))


def _weights(table: Chances) -> dict[Hashable, int]:
    size = math.lcm(*(int(as_ratio(x).q) for x in table.values()))
    return {outcome: int(as_ratio(x * size).p) for outcome, x in table.items()}
