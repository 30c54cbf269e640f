"""Left-Center-Right: which seat is best?

Each player starts with three chips, and on a turn rolls a die for each chip, three at most. One
face passes a chip to the left, one to the right, and one to the center, out of play. The last
player with chips wins. Five players have 58,140 states, whose fractions are too long to wait for:

    exactboard ask left_center_right.py:left_center_right outcomes --set players=5 --decimal
"""

from collections import Counter
from itertools import product

import exactboard as eb

# For each number of dice, the chances of how many chips go left, to the center and right.
THROWS = {
    dice: eb.Distribution.from_weights(
        Counter(tuple(map(faces.count, "LCR")) for faces in product("LCR...", repeat=dice))
    )
    for dice in (1, 2, 3)
}


def left_center_right(players=3):
    """A state is everyone's chips and whose turn it is, or at the end the winner's seat."""

    def dice(state):
        chips, seat = state
        return THROWS[min(chips[seat], 3)]

    def move(state, throw):
        (left, _, right), chips, seat = throw, list(state[0]), state[1]
        chips[seat] -= sum(throw)
        chips[(seat + 1) % players] += left
        chips[seat - 1] += right
        seat = (seat + 1) % players
        while not chips[seat]:
            seat = (seat + 1) % players
        return seat + 1 if chips.count(0) == players - 1 else (tuple(chips), seat)

    start = (3,) * players, 0
    return eb.Game(start, dice, move, lambda state: type(state) is int, name="Left-Center-Right")


if __name__ == "__main__":
    for seat, chance in eb.analyze(left_center_right).approximate(12).outcomes.items():
        print(f"seat {seat} wins with chance {chance:.12f}")
