import random
play = lambda: random.randint(1, 6)
print(sum(play() for _ in range(10**8)))
