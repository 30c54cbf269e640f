import random
def play():
    m, history = 2, [2]
    while 0 < m < 5:
        m += random.choice([-1, 1]); history.append(m)
    return m == 5, history
