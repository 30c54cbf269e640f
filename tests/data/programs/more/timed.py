import random, time
def play():
    t0 = time.time()
    n = 1
    while random.randint(1, 6) != 6: n += 1
    print("took", time.time() - t0)
    return n
