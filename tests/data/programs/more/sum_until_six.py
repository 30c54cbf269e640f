import random
def play():
    rolls = []
    while 6 not in rolls:
        rolls.append(random.randint(1, 6))
    return sum(rolls)
