import numpy as np
import matplotlib.pyplot as plt
P = np.array([[.75, .25, 0], [.25, .25, .5], [0, 0, 1]])
def play(start=0):
    state = start
    path = [state]
    while state != 2:
        state = np.random.choice(3, p=P[state])
        path.append(state)
    return len(path) - 1
lengths = [play() for _ in range(100000)]
plt.hist(lengths, bins=50)
plt.savefig('lengths.png')
plt.show()
