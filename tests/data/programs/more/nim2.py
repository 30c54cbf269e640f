import random, exactboard as eb
def play():
    heap, who = random.randint(1, 6), 1
    while True:
        heap -= eb.choose([t for t in (1, 2) if t <= heap], player=who)
        if heap == 0:
            return who
        who = 2 if who == 1 else 1
