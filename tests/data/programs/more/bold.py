import random, exactboard as eb
def play(cash=2):
    while 0 < cash < 8:
        stake = eb.choose(range(1, min(cash, 8 - cash) + 1))
        cash += stake if random.random() < 0.4 else -stake
    return 'win' if cash else 'lose'
