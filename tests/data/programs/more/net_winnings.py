import random
def play():
    net = 0
    while random.randint(1, 6) != 6:
        net += random.choice([-1, 1])
    return net
