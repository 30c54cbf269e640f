"""Monopoly as a plain simulation, and the exact share of rolls that end on one square.

A simulation of Monopoly has no end, so this one plays from one stay in jail to the next. Play
begins afresh there, so a square's long-run share is its mean count over the mean count of rolls.
"""

import random

import exactboard as eb

JAIL, GO_TO_JAIL = 10, 30
CHANCE, CHEST = (7, 22, 36), (2, 17, 33)
RAILROADS, UTILITIES = (5, 15, 25, 35), (12, 28)


def next_of(squares, square):
    return next((each for each in squares if each > square), squares[0])


def after_cards(square):
    """Return where a token that lands on a square ends up."""
    if square in CHANCE:
        railroad, utility = next_of(RAILROADS, square), next_of(UTILITIES, square)
        moves = [0, 5, 11, 24, 39, GO_TO_JAIL, square - 3, railroad, railroad, utility]
        square = random.choice(moves + [square] * 6)
    if square in CHEST:
        square = random.choice([0, GO_TO_JAIL] + [square] * 14)
    return square


def between_jails(watched=24):
    square, doubles, landings, rolls = JAIL, 0, 0, 0
    while True:
        first, second = random.randint(1, 6), random.randint(1, 6)
        rolls += 1
        doubles = doubles + 1 if first == second else 0
        square = GO_TO_JAIL if doubles == 3 else after_cards((square + first + second) % 40)
        if square == GO_TO_JAIL:
            return landings + (watched == JAIL), rolls
        if square == watched:
            landings += 1


if __name__ == "__main__":
    result = eb.analyze(between_jails).result
    share = result[0].mean / result[1].mean
    print("share of rolls that end on Illinois Avenue:", share.evalf(12))
    print("as the catalogue has it:", share == eb.analyze("monopoly").by_roll.long_run[24])
