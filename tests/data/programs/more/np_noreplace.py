import numpy as np
def play():
    urn = np.array(['r'] * 3 + ['b'] * 2)
    a, b = np.random.choice(urn, 2, replace=False)
    return a == 'r' and b == 'r'
