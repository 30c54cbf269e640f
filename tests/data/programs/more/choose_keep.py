import random, exactboard as eb
def play():
    dice = [random.randint(1, 6) for _ in range(2)]
    dice = [d if eb.choose(['keep', 'roll']) == 'keep' else random.randint(1, 6) for d in dice]
    return sum(dice)
