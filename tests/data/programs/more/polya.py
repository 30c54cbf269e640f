import random
def play(draws=10):
    urn = ['R', 'B']
    for _ in range(draws):
        urn.append(random.choice(urn))
    return urn.count('R')
