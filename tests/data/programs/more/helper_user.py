from helper_dice import two_dice
def play():
    n = 1
    while two_dice() != 7:
        n += 1
    return n
