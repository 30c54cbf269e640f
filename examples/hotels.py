"""Which Monopoly colour repays its hotels fastest? Prices and rents are the classic US ones."""

import exactboard as eb

# For each colour: what its streets cost in all, the price of a house, and the rents with hotels.
COLOURS = {
    "brown": (120, 50, {1: 250, 3: 450}),
    "light blue": (320, 50, {6: 550, 8: 550, 9: 600}),
    "pink": (440, 100, {11: 750, 13: 750, 14: 900}),
    "orange": (560, 100, {16: 950, 18: 950, 19: 1000}),
    "red": (680, 150, {21: 1050, 23: 1050, 24: 1100}),
    "yellow": (800, 150, {26: 1150, 27: 1150, 29: 1200}),
    "green": (920, 200, {31: 1275, 32: 1275, 34: 1400}),
    "dark blue": (750, 200, {37: 1500, 39: 2000}),
}

game = eb.analyze("monopoly")
turns = {
    colour: (streets + 5 * house * len(rents)) / game.rate(rents)
    for colour, (streets, house, rents) in COLOURS.items()
}
for colour in sorted(turns, key=turns.get):
    print(f"{colour:10}  repaid after {turns[colour].evalf(3)} turns of one opponent")
