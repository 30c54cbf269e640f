import numpy as np
def play():
    return np.random.randint(1, 7, 2, dtype=np.int64).sum()
