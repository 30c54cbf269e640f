import random, exactboard as eb
def play():
    t = 0
    for who in (1, 2):
        t += random.randint(0, eb.choose([1, 3], player=who))
    return t
