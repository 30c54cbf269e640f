import random
def bet(money=3, goal=10):
    if money in (0, goal):
        return money == goal
    return bet(money + random.choice((-1, 1)), goal)
