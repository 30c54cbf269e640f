import random
def play():
    flips = ''
    while not flips.endswith('HTH'):
        flips += random.choice('HT')
    return len(flips)
