"""The rule tables and the chain mathematics a second time, plainly, and sharing no code.

A state is a dict turned into a sorted tuple. A `roll_*` function yields, for one state, each
(chance, next state, turn ends, is a roll, events).
"""

from collections import Counter
from fractions import Fraction
from itertools import product

import sympy


def throws(dice):
    """Yield (chance, face, is doubles) for a list of faces, or for notation such as 2d3."""
    if isinstance(dice, list):
        for face in dice:
            yield Fraction(1, len(dice)), face, False
        return
    count, sides = (int(part or 1) for part in dice.split("d"))
    for shown in product(range(1, sides + 1), repeat=count):
        yield Fraction(1, sides**count), sum(shown), count > 1 and len(set(shown)) == 1


def track_target(rules, square, face):
    last = rules["squares"]
    if square == rules["start"] and rules["enter"] is not None and face not in rules["enter"]:
        return None
    target = int(face[3:]) if isinstance(face, str) else square + face
    if target > last:
        bounced = max(0, last - (target - last))
        return {"stay": None, "win": last, "bounce": bounced}[rules["overshoot"]]
    return None if max(target, 0) == square else max(target, 0)


def roll_track(rules, state):
    square, extra, owed = state
    if owed:
        yield 1, (square, 0, owed - 1), True, False, []
        return
    for chance, face, _ in throws(rules["dice"]):
        again, events, owed = face in rules["roll_again"], [], 0
        if again and rules["again_limit"] and extra == rules["again_limit"] - 1:
            back = rules["start"] if rules["again_penalty"] == "restart" else square
            yield chance, (back, 0, 0), True, True, []
            continue
        at = track_target(rules, square, face)
        if at is None:
            at = square
        else:
            while rules["jumps"].get(at, at) != at and (rules["chain_jumps"] or not events):
                events.append("ladder" if rules["jumps"][at] > at else "chute")
                at = rules["jumps"][at]
            owed = 0 if at == rules["squares"] else rules["miss"].get(at, 0)
        over = not again or bool(owed) or at == rules["squares"]
        count = 0 if over or not rules["again_limit"] else extra + 1
        yield chance, (at, count, owed), over, True, events


def loop_move(rules, move, square):
    if move == "go to jail":
        return "jail"
    if isinstance(move, int):
        return move
    word, rest = move.split()
    if word == "next":
        ahead = [(square + step) % rules["squares"] for step in range(1, rules["squares"] + 1)]
        return next(each for each in ahead if each in rules["groups"][rest])
    return (square + (int(rest) if word == "forward" else -int(rest))) % rules["squares"]


def loop_landing(rules, square):
    """Yield (chance, resting square or "jail"). The cards must not lead round in a circle."""
    if square in rules["jumps"]:
        yield 1, loop_move(rules, rules["jumps"][square], square)
        return
    deck = next((deck for deck in rules["decks"].values() if square in deck["squares"]), None)
    for card in range(deck["size"] if deck else 1):
        chance = Fraction(1, deck["size"] if deck else 1)
        moves = deck["moves"] if deck else []
        end = loop_move(rules, moves[card], square) if card < len(moves) else square
        if end in ("jail", square) or not rules["chain_cards"]:
            yield chance, end
        else:
            yield from ((chance * more, rest) for more, rest in loop_landing(rules, end))


def roll_loop(rules, state):
    square, running, held = state  # `held` is None out of jail, and else the tries so far.
    for chance, face, doubles in throws(rules["dice"]):
        again, count = doubles and rules["doubles_again"], running + 1 if doubles else 0
        if held is not None and rules["jail_tries"]:
            if not doubles and held + 1 < rules["jail_tries"]:
                yield chance, (square, 0, held + 1), True, True, []
                continue
            again = doubles and rules["jail_doubles_again"]
            count = int(again)
        count = count if rules["doubles_limit"] else 0
        if count and count == rules["doubles_limit"]:
            yield chance, (rules["jail"], 0, 0), True, True, ["speeding", "jailed"]
            continue
        ends = loop_landing(rules, (square + face) % rules["squares"]) if face else [(1, square)]
        for more, end in ends:
            if end != "jail":
                yield chance * more, (end, count, None), not again, True, []
            elif rules["jail_ends_turn"]:
                yield chance * more, (rules["jail"], 0, 0), True, True, ["jailed"]
            else:
                yield chance * more, (rules["jail"], count, 0), not again, True, ["jailed"]


def after(rules, steps, by_roll=False):
    """Return the chance of each square after some steps, by following every sequence of rolls.

    Turns must be bounded in length.
    """
    is_loop = "jail" in rules
    roll = roll_loop if is_loop else roll_track
    squares = Counter()
    paths = Counter({((0, 0, None) if is_loop else (rules["start"], 0, 0), 0): Fraction(1)})
    while paths:
        (state, done), mass = paths.popitem()
        if done == steps or (not is_loop and state[0] == rules["squares"]):
            squares[state[0]] += mass
            continue
        for chance, later, over, rolled, _ in roll(rules, state):
            paths[later, done + (rolled if by_roll else over)] += mass * chance
    return squares


def expected_total(rules, worth):
    """Return the expected sum of `worth(turn ends, is a roll, events)` over a track that ends."""
    states, equations = [(rules["start"], 0, 0)], []
    for state in states:
        row, gain = Counter({state: 1}), 0
        for chance, later, *facts in (
            roll_track(rules, state) if state[0] < rules["squares"] else []
        ):
            states += [later] * (later not in states)
            row[later] -= chance
            gain += chance * worth(*facts)
        equations.append((row, gain))
    left = sympy.Matrix([[row[state] for state in states] for row, _ in equations])
    right = sympy.Matrix([gain for _, gain in equations])
    return left.to_DM().to_field().lu_solve(right.to_DM().to_field()).to_Matrix()[0]


def length_chances(matrix, start, finished, count):
    """Return the chance of finishing on each of the first steps, from a matrix of Fractions."""
    chances, mass = [], [Fraction(i == start) for i in range(len(matrix))]
    for _ in range(count):
        chances.append(sum(mass[i] for i in finished))
        mass = [
            sum(mass[i] * row[j] for i, row in enumerate(matrix) if i not in finished)
            for j in range(len(matrix))
        ]
    return chances
