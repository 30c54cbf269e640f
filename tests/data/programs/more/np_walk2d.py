import numpy as np
MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
def play():
    pos = np.zeros(2, dtype=int)
    n = 0
    while np.abs(pos).max() < 2:
        pos += MOVES[np.random.randint(4)]
        n += 1
    return n
