import random
def rolls():
    while True:
        yield random.randint(1, 6)
def play():
    for n, r in enumerate(rolls(), start=1):
        if r == 6:
            return n
