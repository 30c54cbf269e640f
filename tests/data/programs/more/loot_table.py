import random
TABLE = [('common', 0.7), ('rare', 0.2), ('epic', 0.1)]
def play():
    r = random.random()
    cumulative = 0.0
    for name, p in TABLE:
        cumulative += p
        if r < cumulative:
            return name
