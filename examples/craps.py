"""The pass line at craps."""

import exactboard as eb


def move(point, roll):
    if point == "come out":
        return "win" if roll in (7, 11) else "lose" if roll in (2, 3, 12) else roll
    return "win" if roll == point else "lose" if roll == 7 else point


craps = eb.Game("come out", "2d6", move, finished=lambda point: point in ("win", "lose"))

if __name__ == "__main__":
    game = eb.analyze(craps)
    print("chance of winning:", game.outcomes["win"])
    print("mean rolls:", game.length.mean)
