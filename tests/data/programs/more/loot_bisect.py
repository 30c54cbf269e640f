import random, bisect
def play():
    return bisect.bisect([0.2, 0.5], random.random())
