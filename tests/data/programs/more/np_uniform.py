import numpy as np
rs = np.random.RandomState(7)
def play():
    return rs.uniform(-2, 2) > 1 and rs.random() >= .5
