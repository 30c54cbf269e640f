import random
class Cfg:
    sides = 4
def configure():
    Cfg.sides = 6
    print("configured")
configure()
def play():
    return random.randint(1, Cfg.sides)
