"""The models that are timed."""

import random

import exactboard as eb


def board(squares, reach, seed=1):
    """Return a track's jumps: 19% of its squares, never six in a row, each to a plain square."""
    source, feet = random.Random(seed), set()
    while len(feet) < squares * 19 // 100:
        foot = source.randrange(1, squares)
        runs = (range(first, first + 6) for first in range(foot - 5, foot + 1))
        if not any(all(x == foot or x in feet for x in run) for run in runs):
            feet.add(foot)
    jumps = {}
    for foot in sorted(feet):
        while jumps.get(foot, foot) in feet:
            jumps[foot] = source.randint(max(1, foot - reach), min(squares - 1, foot + reach))
    return jumps


def rules_file(squares, reach):
    lines = [f"{foot} = {end}" for foot, end in board(squares, reach).items()]
    return "\n".join([f"squares = {squares}", "[jumps]", *lines, ""])


def acyclic_game(states):
    """Twenty rounds, in each of which a roll moves a token among very many places."""
    width = states // 20

    def move(state, roll):
        return state[0] + 1, (state[1] * 6 + roll) % width

    def finished(state):
        return state[0] == 25 or state[1] == width - 1

    return eb.Game((0, 0), "d6", move, finished)


def wide_game(kind, states):
    """A game that reaches so many states, with six edges from each. `kind` is what `move` gives."""

    def ints(state, roll):
        return (state * 6 + roll) % states

    def tuples(state, roll):
        return divmod((state[0] * 600 + state[1] * 6 + roll) % states, 100)

    def moves(state, roll):
        return eb.Move((state * 6 + roll) % states, again=roll == 6, events={"points": roll})

    start, move = {"ints": (0, ints), "tuples": ((0, 0), tuples), "Moves": (0, moves)}[kind]
    return eb.Game(start, "d6", move)
