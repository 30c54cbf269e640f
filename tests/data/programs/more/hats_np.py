import numpy as np
rng = np.random.default_rng(2024)
def play(n=5):
    return int(np.sum(rng.permutation(n) == np.arange(n)))
