import random
def play():
    return random.gauss(0, 1) > 1
