import random, exactboard as eb
def play(n=5):
    for k in range(1, n + 1):
        if random.randint(1, k) == 1 and eb.choose([True, False]):
            return all(random.randint(1, j) != 1 for j in range(k + 1, n + 1))
    return False
