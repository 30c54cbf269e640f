"""Should a prisoner pay to leave Monopoly's jail, or stay and try for doubles?"""

import exactboard as eb

# The classic US rents with a hotel, by square.
HOTELS = {1: 250, 3: 450, 6: 550, 8: 550, 9: 600, 11: 750, 13: 750, 14: 900, 16: 950, 18: 950}
HOTELS |= {19: 1000, 21: 1050, 23: 1050, 24: 1100, 26: 1150, 27: 1150, 29: 1200}
HOTELS |= {31: 1275, 32: 1275, 34: 1400, 37: 1500, 39: 2000}

for board, rents in {"an empty board": {}, "a board full of hotels": HOTELS}.items():
    money = {"pass go": 200, "fine": -50} | {square: -rent for square, rent in rents.items()}
    rules = {"jail_choice": True, "jail_tries": 3, "maximize": f"rate({money})"}
    game = eb.analyze("monopoly", **rules)
    plan = [each.chosen for each in sorted(game.choices, key=lambda each: each.state.tries)]
    print(f"On {board}: {', '.join(plan)}, for {game.rate(money).evalf(5)} dollars a turn")
