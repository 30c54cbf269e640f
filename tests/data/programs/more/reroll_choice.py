import random
from exactboard import choose
def play():
    for left in (2, 1, 0):
        r = random.randint(1, 6)
        if not left or choose([True, False]):
            return r
