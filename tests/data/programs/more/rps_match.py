import random
from enum import IntEnum
class Hand(IntEnum):
    ROCK = 0
    PAPER = 1
    SCISSORS = 2
def play():
    rounds = 0
    while True:
        rounds += 1
        match (random.choice(list(Hand)) - random.choice(list(Hand))) % 3:
            case 1:
                return 'me', rounds
            case 2:
                return 'you', rounds
            case _:
                continue
