import numpy as np
def play():
    return np.random.binomial(np.random.binomial(20, 0.4), 0.4)
