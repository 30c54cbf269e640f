"""The best chance of a Yahtzee, five of a kind, in one turn of three rolls."""

from functools import cache
from itertools import combinations

import exactboard as eb


def dice(state):
    """Choose which dice to keep. A roll is then all five, as they lie."""
    lying, _ = state
    keeps = {kept for count in range(5) for kept in combinations(lying, count)}
    return eb.Choice({kept: with_the_rest_rolled(kept) for kept in sorted(keeps)})


@cache
def with_the_rest_rolled(kept):
    rolled = eb.dice(f"{5 - len(kept)}d6", show="sorted")
    return rolled.map(lambda faces: tuple(sorted(kept + faces)))


def move(state, five):
    _, rolls_left = state
    if len(set(five)) == 1:
        return "yahtzee"
    return eb.Move((five, rolls_left - 1), again=True) if rolls_left > 1 else "no yahtzee"


turn = eb.Game(
    start=((), 3),
    dice=dice,
    move=move,
    finished=lambda state: isinstance(state, str),
    name="Yahtzee in one turn",
    maximize="outcomes['yahtzee']",
)

if __name__ == "__main__":
    game = eb.analyze(turn)
    print("With best play:", game.outcomes["yahtzee"])
    print("From 2 2 5 5 6, with two rolls left:")
    for kept, chance in game.advice(((2, 2, 5, 5, 6), 2)).top(4):
        print(f"  keep {kept}: {chance.evalf(4)}")
