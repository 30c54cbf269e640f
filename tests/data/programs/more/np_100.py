import numpy as np
def play():
    return (np.random.random(100) < .4).sum()
