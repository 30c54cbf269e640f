import numpy as np
np.random.seed(0)
def stat():
    r = np.random.randint(1, 7, size=4)
    return r.sum() - r.min()
