"""The rule tables and the chain mathematics a second time, plainly, and sharing no code.

A state is a dict turned into a sorted tuple. A `roll_*` function yields, for one state, each
(chance, next state, turn ends, is a roll, events).
"""

from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import scipy.sparse.linalg
import sympy

PLAIN_TRACK = {
    "extra_roll": [],
    "repeat": [],
    "opening": {},
    "groups": {},
    "leave_with": {},
    "decks": {},
    "chain_cards": True,
    "replacement": True,
    "occupied": "share",
    "hold": [],
}


def throws(dice):
    """Yield (chance, face, the dice shown) for a list of faces, or for notation such as 2d3."""
    if not isinstance(dice, str):
        for face in dice:
            yield Fraction(1, len(dice)), face, ()
        return
    count, sides = (int(part or 1) for part in dice.split("d"))
    for shown in product(range(1, sides + 1), repeat=count):
        yield Fraction(1, sides**count), sum(shown), shown


def is_doubles(shown):
    return len(shown) > 1 and len(set(shown)) == 1


def track_target(rules, square, face):
    """Return where a face or a card's move leads, or None if nowhere, and whether it bounced."""
    last = rules["squares"]
    if isinstance(face, str) and face.split()[0] in ("next", "second"):
        ahead = sorted(each for each in rules["groups"][face.split()[1]] if each > square)
        target = [*ahead, last, last][face.startswith("second")]
    else:
        target = int(face.split()[-1]) if isinstance(face, str) else square + face
    if target > last:
        bounced = max(0, last - (target - last))
        way = rules["overshoot"]
        return {"stay": None, "win": last, "bounce": bounced}[way], way == "bounce"
    return None if max(target, 0) == square else max(target, 0), False


def track_jumps(rules, at):
    events = []
    while rules["jumps"].get(at, at) != at and (rules["chain_jumps"] or not events):
        events.append("ladder" if rules["jumps"][at] > at else "chute")
        at = rules["jumps"][at]
    return at, events


def track_cards(rules, at, drawn=()):
    """Yield (chance, square, events). Cards that lead round in a circle raise RecursionError."""
    name = next((name for name, deck in rules["decks"].items() if at in deck["squares"]), None)
    if name is None or at == rules["squares"]:
        yield 1, at, []
        return
    if at in drawn:
        raise RecursionError
    deck = rules["decks"][name]
    for card in [*deck["moves"], *[at] * deck["size"]][: deck["size"]]:
        word, _, rest = f"{'to ' * isinstance(card, int)}{card}".partition(" ")
        sign = {"forward": 1, "back": -1}.get(word) if rest.isdigit() else None
        end, _ = track_target(rules, at, sign * int(rest) if sign else f"{word} {rest}")
        chance = Fraction(1, deck["size"])
        if end in (None, at) or not rules["chain_cards"]:
            yield chance, at if end is None else end, [f"card {name}"]
            continue
        end, jumped = track_jumps(rules, end)
        for more, stop, events in track_cards(rules, end, (*drawn, at)):
            yield chance * more, stop, [f"card {name}", *jumped, *events]


def track_move(rules, square, face, shown):
    """Yield (chance, square or None for no move, events)."""
    allowed = [
        rules["leave_with"].get(square),
        rules["enter"] if square == rules["start"] else None,
    ]
    if any(faces is not None and face not in faces for faces in allowed):
        yield 1, None, []
        return
    at, bounced = track_target(rules, square, face)
    for key in (face, "+".join(map(str, sorted(shown)))) if square == rules["start"] else ():
        if key in rules["opening"]:
            at, bounced = None if rules["opening"][key] == square else rules["opening"][key], False
    if at is None:
        yield 1, None, []
        return
    events = []
    while at in rules["repeat"] and at != rules["squares"]:
        face = -face if bounced else face
        further, bounced = track_target(rules, at, face)
        if further is None:
            break
        at, events = further, [*events, "repeat"]
    at, jumped = track_jumps(rules, at)
    for chance, end, drawn in track_cards(rules, at):
        yield chance, end, events + jumped + drawn


def roll_among(rules, tokens, seat, pile=None):
    """Yield (chance, tokens, pile, turn ends, is a roll, events) for one seat among others.

    A token is (square, extra rolls earned by faces, turns owed).
    """
    rules = PLAIN_TRACK | rules
    square, extra, owed = tokens[seat]
    others = [token[0] for place, token in enumerate(tokens) if place != seat]
    if owed or (square in rules["hold"] and square not in others):
        waited = (*tokens[:seat], (square, 0, max(owed - 1, 0)), *tokens[seat + 1 :])
        yield 1, waited, pile, True, not owed, []
        return
    for chance, face, shown in throws(pile or rules["dice"]):
        rest = list(pile or rules["dice"])
        rest = None if rules["replacement"] else rest.remove(face) or tuple(rest) or None
        by_face = (
            is_doubles(shown) if rules["roll_again"] == "doubles" else face in rules["roll_again"]
        )
        too_many = by_face and rules["again_limit"] and extra == rules["again_limit"] - 1
        restarts = rules["again_penalty"] == "restart" and square != rules["start"]
        penalty = [(1, rules["start"] if restarts else None, [])]
        for share, at, events in penalty if too_many else track_move(rules, square, face, shown):
            later, again, owed = list(tokens), by_face and not too_many, 0
            meets = at in others and at not in rules["hold"] and rules["occupied"] != "share"
            if at is None or (meets and rules["occupied"] == "block"):
                at, events = square, []
            else:
                for place, token in enumerate(tokens):
                    if meets and token[0] == at:
                        later[place] = (
                            square if rules["occupied"] == "swap" else rules["start"],
                            0,
                            0,
                        )
                if not too_many and at != rules["squares"]:
                    owed = rules["miss"].get(at, 0)
                    again = again or at in rules["extra_roll"]
            held = at in rules["hold"] and at not in others
            over = not again or bool(owed) or held or at == rules["squares"]
            later[seat] = at, 0 if over or not rules["again_limit"] else extra + by_face, owed
            yield chance * share, tuple(later), rest, over, True, events


def roll_track(rules, state):
    for chance, (token,), _, *facts in roll_among(rules, (state,), 0):
        yield chance, token, *facts


def race(rules, starts, event=None, most_states=5000):
    """Return in floats each seat's chance to win, then the expected turns, rounds and events.

    The expectations mean nothing unless somebody is sure to win. A turn that can't end, and
    more states than `most_states`, give None.
    """
    players = len(starts)
    states, edges = [(tuple((at, 0, 0) for at in starts), 0, None)], []
    number, gains = {states[0]: 0}, []
    for source, (tokens, seat, pile) in enumerate(states):
        gains.append(gain := [0] * (players + 3))
        for chance, later, rest, over, _, events in roll_among(rules, tokens, seat, pile):
            wins = later[seat][0] == rules["squares"]
            gain[seat] += chance * wins
            gain[-3] += chance * over
            gain[-2] += chance * over * (seat == 0)
            gain[-1] += chance * events.count(event)
            state = later, (seat + over) % players, rest
            if not wins and number.setdefault(state, len(states)) == len(states):
                states.append(state)
            edges += [] if wins else [(float(chance), source, number[state])]
        if len(states) > most_states:
            return None
    gains, size = np.array(gains, float), len(states)
    chances, sources, targets = zip(*edges, (0.0, 0, 0), strict=True)
    steps = scipy.sparse.csr_array((chances, (sources, targets)), shape=(size, size))

    def leading_to(goals):
        while (more := goals | (steps @ goals > 0)).sum() > goals.sum():
            goals = more
        return goals

    if not leading_to(gains[:, -3] > 0).all():
        return None
    if not (live := leading_to(gains[:, :players].any(axis=1)))[0]:
        return [0.0] * (players + 3)
    system = scipy.sparse.identity(live.sum()) - steps[live][:, live]
    return scipy.sparse.linalg.splu(system.tocsc()).solve(gains[live])[0].tolist()


def loop_move(rules, move, square):
    """Return the square or "jail", and how often the move passes go."""
    size = rules["squares"]
    if move == "go to jail":
        return "jail", 0
    if isinstance(move, int):
        return move, int(move < square)
    word, rest = move.split(maxsplit=1)
    if word == "next":
        ahead = range(square + 1, square + size + 1)
        end = next(each for each in ahead if each % size in rules["groups"][rest])
    elif rest.startswith("to "):
        end = int(rest[3:])
    else:
        end = square + (int(rest) if word == "forward" else -int(rest))
    return end % size, max(end // size, 0)


def loop_landing(rules, square):
    """Yield (chance, resting square or "jail", events). The cards must not lead round a circle."""
    if square in rules["jumps"]:
        end, laps = loop_move(rules, rules["jumps"][square], square)
        yield 1, end, ["pass go"] * laps
        return
    name = next((name for name, deck in rules["decks"].items() if square in deck["squares"]), None)
    if name is None:
        yield 1, square, []
        return
    deck = rules["decks"][name]
    for card in range(deck["size"]):
        chance, moves = Fraction(1, deck["size"]), deck["moves"]
        end, laps = loop_move(rules, moves[card], square) if card < len(moves) else (square, 0)
        events = [f"card {name}", *["pass go"] * laps]
        if end in ("jail", square) or not rules["chain_cards"]:
            yield chance, end, events
        else:
            yield from ((chance * x, at, events + more) for x, at, more in loop_landing(rules, end))


def roll_loop(rules, state):
    square, running, held = state  # `held` is None out of jail, and else the tries so far.
    for chance, face, shown in throws(rules["dice"]):
        doubles = is_doubles(shown)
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
        laps, landing = divmod(square + face, rules["squares"])
        for more, end, events in loop_landing(rules, landing) if face else [(1, square, [])]:
            events = ["pass go"] * laps + events
            if end != "jail":
                yield chance * more, (end, count, None), not again, True, events
            elif rules["jail_ends_turn"]:
                yield chance * more, (rules["jail"], 0, 0), True, True, [*events, "jailed"]
            else:
                yield chance * more, (rules["jail"], count, 0), not again, True, [*events, "jailed"]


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
