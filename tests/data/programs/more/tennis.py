import random
def play(p=0.6):
    a = b = 0
    while True:
        if random.random() < p: a += 1
        else: b += 1
        if a == b == 4: a = b = 3
        if max(a, b) >= 4 and abs(a - b) >= 2:
            return a > b
