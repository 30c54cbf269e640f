import random
class Deck:
    def __init__(self):
        self.cards = [2,3,4,5,6,7,8,9,10,10,10,10,11] * 4
        random.shuffle(self.cards)
    def deal(self):
        return self.cards.pop(0)
def play():
    d = Deck()
    return d.deal() + d.deal() == 21
