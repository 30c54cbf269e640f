"""A Risk battle, fought to the end with as many dice as the rules allow."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import exactboard as eb


@cache
def losses(attacking, defending):
    """The distribution of the armies that each side loses in one throw."""
    counts = Counter()
    for dice in product(range(6), repeat=attacking + defending):
        sides = (sorted(side, reverse=True) for side in (dice[:attacking], dice[attacking:]))
        won = [ours > theirs for ours, theirs in zip(*sides, strict=False)]
        counts[won.count(False), won.count(True)] += 1
    return eb.Distribution({lost: Fraction(n, counts.total()) for lost, n in counts.items()})


battle = eb.Game(
    start=(10, 10),
    dice=lambda armies: losses(min(armies[0], 3), min(armies[1], 2)),
    move=lambda armies, lost: (armies[0] - lost[0], armies[1] - lost[1]),
    finished=lambda armies: 0 in armies,
    square=lambda armies: "held" if armies[0] == 0 else "taken" if armies[1] == 0 else armies,
)

game = eb.analyze(battle)
print("one army against one:", game.starting_at((1, 1)).outcomes["taken"])
print("ten against ten:", game.outcomes["taken"].evalf(6))
