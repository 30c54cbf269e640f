from random import shuffle, choice, randrange
def monty_hall(switch=True):
    doors = ['goat', 'goat', 'car']
    shuffle(doors)
    pick = randrange(3)
    opened = choice([i for i, d in enumerate(doors) if d == 'goat' and i != pick])
    if switch:
        pick = ({0, 1, 2} - {pick, opened}).pop()
    return doors[pick] == 'car'
print(sum(monty_hall() for _ in range(10**7)) / 10**7)
