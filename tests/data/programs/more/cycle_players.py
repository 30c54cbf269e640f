import itertools, random
def play():
    for player in itertools.cycle(['Ann', 'Bo', 'Cy']):
        if random.random() < 1/2:
            return player
