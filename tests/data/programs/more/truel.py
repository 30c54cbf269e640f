import random
AIM = {'A': 1/3, 'B': 2/3, 'C': 1.0}
def play():
    alive = ['A', 'B', 'C']
    while len(alive) > 1:
        for shooter in 'ABC':
            if shooter not in alive or len(alive) == 1:
                continue
            target = max((p for p in alive if p != shooter), key=AIM.get)
            if random.random() < AIM[shooter]:
                alive.remove(target)
    return alive[0]
