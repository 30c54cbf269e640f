"""The distribution of a sum of fair dice."""

import math
from collections import Counter
from collections.abc import Sequence

from flint import fmpq, fmpz_poly


def sum_of_dice(pool: Sequence[int], bonus: int) -> dict[int, fmpq]:
    """Return each total's probability. A die with a negative number of sides is subtracted.

    >>> sum_of_dice([2, 2], bonus=0)
    {2: 1/4, 3: 1/2, 4: 1/4}
    """
    multiplicities = Counter(map(abs, pool)).items()
    ways = math.prod(
        (fmpz_poly([1] * sides) ** n for sides, n in multiplicities), start=fmpz_poly([1])
    )
    minimum = bonus + sum(min(1, sides) for sides in pool)
    outcomes = abs(math.prod(pool))
    return {minimum + extra: fmpq(count, outcomes) for extra, count in enumerate(ways.coeffs())}
