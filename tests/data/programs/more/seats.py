import random
def play():
    turn = 0
    while True:
        seat = turn % 4
        turn += 1
        if random.randint(1, 6) == 1:
            return seat, turn
