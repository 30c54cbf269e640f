"""The models whose fractions are too long, which are timed in proved decimals."""

import random

import exactboard as eb

_STEPS = {"east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1)}


def grid(side=100):
    """A walk from the middle of a square grid, until it leaves."""

    def move(place, direction):
        across, up = _STEPS[direction]
        return place[0] + across, place[1] + up

    def finished(place):
        return not (0 <= place[0] < side and 0 <= place[1] < side)

    return eb.Game((side // 2, side // 2), list(_STEPS), move, finished)


def ruin(states=1000, chance="p"):
    """The gambler's ruin from the middle, with this chance of winning a bet."""

    def move(fortune, change):
        return eb.Move(fortune + change, events={1: "won", -1: "lost"}[change])

    bet = {1: chance, -1: f"1 - {chance}"}
    return eb.Game(states // 2, bet, move, lambda fortune: fortune in (0, states))


def urn(balls=1000):
    """Ehrenfest's urn by formula, in which every state has other probabilities."""
    return f"i in 0..N; N = {balls}; i -> i + 1: (N - i)/N; i -> i - 1: i/N"


def decimal_matrix(states, absorbing):
    """Return a list of transitions as CSV: four to a row at random, with 15 decimal places."""
    source, lines, unit = random.Random(1), ["from,to,probability"], 10**15
    for state in range(states - absorbing):
        following = (state + 1) % states
        others = [x for x in source.sample(range(states), 4) if x != following][:3]
        cuts = [0, *sorted(source.sample(range(1, unit), 3)), unit]
        for target, low, high in zip([following, *others], cuts, cuts[1:], strict=False):
            lines.append(f"{state},{target},0.{high - low:015}")
    lines += [f"{state},{state},1" for state in range(states - absorbing, states)]
    return "\n".join([*lines, ""])
