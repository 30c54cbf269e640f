import random
class Bust(Exception):
    pass
def roll():
    if (r := random.randint(1, 6)) == 1:
        raise Bust
    return r
def play(hold=20):
    points = 0
    try:
        while points < hold:
            points += roll()
    except Bust:
        return 0
    return points
