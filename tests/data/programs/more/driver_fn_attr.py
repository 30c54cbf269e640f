import random
def play():
    return random.randint(1, play.sides)
play.sides = 6
