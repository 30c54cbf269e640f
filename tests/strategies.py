"""Random boards and chains."""

from fractions import Fraction

from hypothesis import strategies as st

import exactboard as eb


@st.composite
def tracks(draw, bounded_turns=False):
    last = draw(st.integers(2, 10))
    square = st.integers(0, last)
    face = st.integers(-2, 5) | square.map(lambda end: f"to {end}")
    dice = draw(st.lists(face, min_size=1, max_size=4) | st.sampled_from(["d2", "d3", "d6", "2d2"]))
    faces = dice if isinstance(dice, list) else [2] if dice == "d2" else [2, 3]
    jumps = draw(st.dictionaries(st.integers(0, last - 1), square, max_size=4))
    some_faces = st.lists(st.sampled_from(faces), max_size=2, unique=True)
    return {
        "squares": last,
        "start": draw(st.integers(0, min(2, last - 1))),
        "dice": dice,
        "jumps": jumps,
        "chain_jumps": draw(st.booleans()) and not _has_ring(jumps),
        "overshoot": draw(st.sampled_from(["stay", "win", "bounce"])),
        "enter": draw(st.none() | st.none() | some_faces),
        "roll_again": draw(some_faces),
        "again_limit": draw(st.integers(int(bounded_turns), 3)),
        "again_penalty": draw(st.sampled_from(["stop", "restart"])),
        "miss": draw(st.dictionaries(square, st.integers(0, 2), max_size=2)),
    }


@st.composite
def special_tracks(draw):
    """Small tracks with any mix of special squares, cards, decks and rules for meeting."""
    # Hypothesis's own choices favour empty lists and 0, and so would seldom mix rules.
    random = draw(st.randoms(use_true_random=True))
    last = random.randint(4, 8)

    def some(items, most=2):
        return random.sample(items, min(random.choice([0, *range(most + 1)]), len(items)))

    squares = list(range(last + 1))
    odd_faces = [-2, -1, 0, 1, 3, 5, "to 2", "next red", "second red"]
    dice = random.choice(["2d2", "2d3", "d3", [1, 2, *some(odd_faces)], [1, 1, *some(odd_faces)]])
    faces = {"2d2": [2, 3, 4], "2d3": [2, 3, 4, 5, 6], "d3": [1, 2, 3]}.get(str(dice)) or dice
    jumps = {foot: random.choice(squares) for foot in some(squares[:-1], 3)}
    unjumped = [square for square in squares if square not in jumps]
    miss, hold = {square: random.randint(1, 2) for square in some(squares)}, some(squares)
    moves = [0, 3, "back 1", "back 2", "forward 1", "forward 3", "next red", "back to 1"]
    throws = ["1+2", "2+2"] if dice in ("2d2", "2d3") else []
    return {
        "squares": last,
        "start": random.choice([0, 0, 1]),
        "dice": dice,
        "jumps": jumps,
        "chain_jumps": random.random() < 0.5 and not _has_ring(jumps),
        "overshoot": random.choice(["stay", "win", "bounce"]),
        "enter": random.choice([None, None, None, some(faces, 3) or None]),
        "roll_again": "doubles" if throws and random.random() < 0.5 else some(faces, 1),
        "again_limit": random.choice([0, 2, 3]),
        "again_penalty": random.choice(["stop", "restart"]),
        "miss": miss,
        "extra_roll": some([square for square in squares if square not in (*miss, *hold)]),
        "repeat": some([square for square in unjumped if square], 3),
        "opening": {key: random.choice(squares) for key in some([*throws, faces[0]])},
        "groups": {"red": random.sample(squares, 3)},
        "leave_with": {square: random.sample(faces, 2) for square in some(squares, 1)},
        "decks": {"luck": {"squares": some(unjumped), "size": 3, "moves": some(moves, 2)}},
        "chain_cards": random.random() < 0.7,
        "replacement": isinstance(dice, str) or random.random() < 0.5,
        "occupied": random.choice(["share", "bump", "swap", "block"]),
        "hold": hold,
    }


def _has_ring(jumps):
    ends = set(jumps)
    for _ in range(len(jumps) + 1):
        ends = {jumps[end] for end in ends if jumps.get(end, end) != end}
    return bool(ends)


@st.composite
def loops(draw):
    size = draw(st.integers(6, 9))
    # The first deck may lead to the second and to the jump on 5, but none leads back.
    plain = st.sampled_from([0, 1, 3, "go to jail", "next corner", "back to 3"])
    first = st.lists(plain | st.sampled_from([2, 4, 5, "forward 2", "back 1"]), max_size=3)
    ends_turn = draw(st.booleans())
    doubles_again = draw(st.booleans())
    return {
        "squares": size,
        "dice": draw(st.sampled_from(["2d2", "2d3", "3d2", "d4", [0, 1, -2]])),
        "jail": draw(st.sampled_from([1, 3])),
        "jumps": {5: draw(plain | st.just(2))},
        "groups": {"corner": [0, 3]},
        "decks": {
            "first": {"squares": [2], "size": draw(st.integers(3, 4)), "moves": draw(first)},
            "second": {"squares": [4], "size": 3, "moves": draw(st.lists(plain, max_size=3))},
        },
        "chain_cards": draw(st.booleans()),
        "doubles_again": doubles_again,
        "doubles_limit": draw(st.integers(int(doubles_again), 3)),
        "jail_ends_turn": ends_turn,
        "jail_tries": draw(st.integers(0, 3)) if ends_turn else 0,
        "jail_doubles_again": draw(st.booleans()),
    }


@st.composite
def matrices(draw, most=6, weights=st.sampled_from([1, 1, 2, 3, 7])):  # noqa: B008
    """Sparse enough to be often reducible or periodic."""
    size = draw(st.integers(1, most))
    rows = []
    for _ in range(size):
        row = draw(st.dictionaries(st.integers(0, size - 1), weights, min_size=1, max_size=3))
        rows.append([Fraction(row.get(j, 0), sum(row.values())) for j in range(size)])
    return rows


@st.composite
def absorbing_matrices(draw, most=6, weights=st.sampled_from([1, 1, 2, 3, 7])):  # noqa: B008
    """The last state is absorbing, and some rows lead to it."""
    rows = draw(matrices(most, weights))
    exits = [Fraction(draw(st.sampled_from([0, 0, 1, 2])), draw(weights) + 2) for _ in rows]
    rows = [[x * (1 - out) for x in row] + [out] for row, out in zip(rows, exits, strict=True)]
    return [*rows, [Fraction(0)] * len(rows) + [Fraction(1)]]


@st.composite
def games(draw):
    """Games on 0, 1, 2, ..., with amounts, extra rolls, and moves that are left to chance."""
    size, endings = draw(st.integers(1, 5)), draw(st.sampled_from([2, 1, 2, 0]))
    # Hypothesis's own choices favour 0, and so make games that are stuck at the start.
    random = draw(st.randoms(use_true_random=True))
    amounts = draw(st.sampled_from([[1, 2, 3, 0], [2, -1, Fraction(1, 2), Fraction(-7, 3)]]))
    again = random.choice([0.2, 0.5, 0.9])

    def result():
        state = random.randrange(size + endings)
        if random.random() < 0.15:
            return state
        events = {name: random.choice(amounts) for name in "ab" if random.random() < 0.5}
        return eb.Move(state, random.random() < again, random.choice([events, events, [*events]]))

    def by_chance(outcomes):
        weights = {outcome: random.randint(1, 3) for outcome in outcomes}
        return eb.Distribution({k: Fraction(x, sum(weights.values())) for k, x in weights.items()})

    dice = [by_chance(range(random.randint(1, 3))) for _ in range(size)]
    moves = [
        [by_chance([result(), result()]) if random.random() < 0.3 else result() for _ in range(3)]
        for _ in range(size)
    ]
    return eb.Game(
        start=0,
        dice=dice.__getitem__,
        move=lambda state, roll: moves[state][roll],
        finished=lambda state: state >= size,
        square=draw(st.sampled_from([None, lambda state: f"square {state % 3}"])),
    )
