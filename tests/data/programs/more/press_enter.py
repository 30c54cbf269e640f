import random
def play():
    input("Press enter")
    return random.randint(1, 6)
