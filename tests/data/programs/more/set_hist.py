import random
def play():
    got = []
    while len(set(got)) < 6: got.append(random.randint(1, 6))
    return len(got)
