"""Lumping, held to its definition on processes with planted symmetry."""

import random
from unittest.mock import patch

import numpy as np
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from exactboard.linalg import lumping
from exactboard.linalg.arrays import Categorical, offsets
from exactboard.linalg.lumping import ChoiceRows, find_lumping
from exactboard.linalg.vectors import sum_by_key
from exactboard.numbers.rational_functions import RationalFunction

P = RationalFunction.of(sympy.Symbol("p"))
HAIR = fmpq(1, 10**30)


def planted(seed, most_choices, symbols, blocks=4, copies=5):
    """Return each state's choices, as labels and rows. State s is a copy of s % `blocks`."""
    draw, states = random.Random(seed), []
    shares = [fmpq(1, 2), fmpq(1, 3), fmpq(2, 7), *([P, 1 - P] if symbols else [])]

    def row():
        return [(draw.randrange(blocks), draw.choice(shares) / 2) for _ in range(draw.randrange(3))]

    def spread(block, probability):
        part = draw.choice(shares)
        parts = draw.choice([[probability], [probability * part, probability * (1 - part)]])
        return [(block + blocks * draw.randrange(copies), each) for each in parts]

    models = [
        [(fmpq(draw.randrange(2)), row()) for _ in range(draw.randint(1, most_choices))]
        for _ in range(blocks)
    ]
    for model in models * copies:
        repeated = [*model, *draw.sample(model, draw.randrange(min(most_choices, 2)))]
        draw.shuffle(repeated)
        states.append(
            [(label, [x for entry in row for x in spread(*entry)]) for label, row in repeated]
        )
    return states


def broken(states, seed):
    """Return the states with one label or one probability changed by a hair."""
    draw = random.Random(seed)
    state = draw.choice(states)
    label, row = state.pop()
    if row and draw.randrange(3):
        state.append((label, [(row[0][0], row[0][1] - HAIR), *row[1:]]))
    else:
        state.append((label + HAIR, row))
    return states


def as_arrays(states):
    choices = [choice for state in states for choice in state]
    return ChoiceRows(
        offsets(np.array([len(state) for state in states])),
        offsets(np.array([len(row) for _, row in choices])),
        np.array([target for _, row in choices for target, _ in row], int),
        Categorical.of(x for _, row in choices for _, x in row),
        Categorical.of(label for label, _ in choices),
    )


def behaviour(choice, blocks):
    label, row = choice
    return label, frozenset(sum_by_key((blocks[target], x) for target, x in row).items())


def split(states, blocks):
    """Return the blocks split by what their states' choices do, numbered as they first occur."""
    numbers = {}
    return [
        numbers.setdefault((block, frozenset(behaviour(x, blocks) for x in state)), len(numbers))
        for block, state in zip(blocks, states, strict=True)
    ]


def coarsest(states):
    blocks = [0] * len(states)
    while (finer := split(states, blocks)) != blocks:
        blocks = finer
    return blocks


@st.composite
def processes(draw):
    seed = draw(st.integers(0, 10**6))
    states = planted(seed, draw(st.sampled_from([1, 3])), draw(st.booleans()))
    return broken(states, seed) if draw(st.booleans()) else states


@given(processes())
def test_the_coarsest_lumping_is_found(states):
    found = find_lumping(as_arrays(states), 100, share=1)
    assert found.blocks.tolist() == coarsest(states)
    assert found.blocks[found.representatives].tolist() == list(range(len(found.representatives)))


@given(processes(), st.sampled_from(["_residue", "_mixed", "_of_states"]), st.integers(0, 2))
def test_a_weak_hash_never_gives_a_false_lumping(states, part, bits):
    strong = getattr(lumping, part)
    kept = (1 << bits) - 1 if part == "_residue" else np.uint64((1 << bits) - 1 << 64 - bits)
    with patch.object(lumping, part, lambda *given: strong(*given) & kept):
        found = find_lumping(as_arrays(states), 100)
    if found:
        blocks = found.blocks.tolist()
        assert split(states, blocks) == blocks
        behaviours = [behaviour(choice, blocks) for state in states for choice in state]
        assert len(set(zip(found.classes, behaviours, strict=True))) == len(set(found.classes))


def test_distances_split_a_deep_chain_in_few_rounds():
    paths = [[(fmpq(1), [(i - 3, fmpq(1, 2))] if i > 2 else [])] for i in range(600)]
    assert find_lumping(as_arrays(paths), 8).blocks.tolist() == [i // 3 for i in range(600)]
