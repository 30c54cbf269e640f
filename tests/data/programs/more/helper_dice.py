import random
def two_dice():
    return random.randint(1, 6) + random.randint(1, 6)
print("dice loaded")
