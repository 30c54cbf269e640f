import random
class Die:
    def __init__(self, sides=6, seed=42):
        self.sides = sides
        self._rng = random.Random(seed)
    def __call__(self):
        return self._rng.randrange(1, self.sides + 1)
DICE = [Die(), Die(seed=1)]
def play():
    return sum(die() for die in DICE)
