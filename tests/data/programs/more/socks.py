import random
def play():
    a, b = random.sample(['black', 'white'], counts=[6, 4], k=2)
    return a == b
