import random, dataclasses
@dataclasses.dataclass
class Out:
    won: bool
    turns: int
def play():
    n = 1
    while random.randint(1, 6) != 6: n += 1
    return Out(True, n)
