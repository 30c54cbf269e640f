import random
def play():
    rolls = [random.randint(1, 6), random.randint(1, 6)]
    while rolls[-1] != rolls[-2]:
        rolls.append(random.randint(1, 6))
    return len(rolls)
