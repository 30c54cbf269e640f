import random
class GameOver(Exception): pass
def turn():
    if random.randint(1, 6) == 6: raise GameOver
def play():
    n = 0
    try:
        while True:
            n += 1
            turn()
    except GameOver:
        return n
