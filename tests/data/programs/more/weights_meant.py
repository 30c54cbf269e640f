import random
def play():
    return random.random() < 1 - 0.7 and random.random() < 0.006 + 0.06 * 3 and random.choices([1, 0], [18/38, 20/38])[0]
