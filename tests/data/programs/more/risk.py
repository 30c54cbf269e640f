import random
def roll(n):
    dice = [random.randint(1, 6) for i in range(n)]
    dice.sort(reverse=True)
    return dice
def play():
    return sum(a > d for a, d in zip(roll(3), roll(2)))
