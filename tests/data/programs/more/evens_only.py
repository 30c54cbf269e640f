import random
def play():
    n, even = 0, True
    while True:
        r = random.randint(1, 6); n += 1
        even &= r % 2 == 0
        if r == 6: return even, n
