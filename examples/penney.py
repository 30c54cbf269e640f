"""Penney's game: whatever three tosses you choose, another three are likelier to come first."""

from itertools import product

import exactboard as eb

PATTERNS = ["".join(tosses) for tosses in product("HT", repeat=3)]


def beats(mine, yours):
    game = eb.Game("", ["H", "T"], lambda last, toss: last[-2:] + toss, {mine, yours}.__contains__)
    return eb.analyze(game).outcomes[mine]


for yours in PATTERNS:
    chance, mine = max((beats(mine, yours), mine) for mine in PATTERNS if mine != yours)
    print(f"{mine} beats {yours} with chance {chance}")
