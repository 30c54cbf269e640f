import random
bank = 2
stats = {'bets': 0}
def bet():
    global bank
    bank += 1 if random.random() > .5 else -1
    stats['bets'] += 1
def play():
    while 0 < bank < 5:
        bet()
    return stats['bets']
