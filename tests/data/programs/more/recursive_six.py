import random
def wait():
    if random.randint(1, 6) == 6:
        return 1
    return 1 + wait()
