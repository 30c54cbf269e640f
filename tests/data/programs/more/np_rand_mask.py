import numpy as np
def play():
    return np.count_nonzero(np.random.rand(8) < 0.3)
