import random
def play():
    r = random.randint(1, 6)
    return r + play() if r == 6 else r
