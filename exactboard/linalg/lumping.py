"""Lumping: merge the states that no question can tell apart (probabilistic bisimulation).

States have choices, and each choice has a label, such as its reward, and a row of probabilities.
Given a partition of the states into blocks, two choices are *equivalent* if they have the same
label and the same probability of entering each block. The partition is a *lumping* if the states
of each block have the same set of choices, up to equivalence. In a chain each has just one.

Signature refinement on hashes proposes the blocks, and exact arithmetic then proves them.
"""

import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactboard.linalg.arrays import (
    Categorical,
    Indices,
    distinct,
    numbered,
    offsets,
    owners,
    run_starts,
    select_groups,
    sizes,
    sum_groups,
)
from exactboard.linalg.graph import Digraph
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import Scalar, as_ratio

Hashes: TypeAlias = NDArray[np.uint64]

# Probabilities are hashed modulo a prime, so that the hash of a sum is the sum of the hashes.
_PRIME = 2**31 - 19
# With more than this share of the states as blocks, lumping saves less than its proof costs.
_MOST_BLOCKS = 1 / 2
# While the blocks are fewer than this share of the states, a lumping is likely and would save
# nearly all the work, so the search gets so many more rounds.
_FEW_BLOCKS, _EXTRA_ROUNDS = 1 / 64, 64
# Distances cost four rounds, and by this round most chains have either settled or fallen apart.
_DISTANCE_ROUND = 5
# A table of up to so many values is read whole, sooner than those in use could be picked out.
_FEW_VALUES = 30


@dataclass(frozen=True)
class ChoiceRows:
    """States, each with one or more choices, each with transitions, in compressed rows.

    A row may sum to less than 1. `labels` has all else that a choice must share with its equals,
    such as its reward and whose turn it is. A label is a scalar, a plain value or a tuple of them.
    """

    choice_starts: Indices
    transition_starts: Indices
    targets: Indices
    probabilities: Categorical[Scalar]
    labels: Categorical[Any]

    def __len__(self) -> int:
        return len(self.choice_starts) - 1


class Lumping(NamedTuple):
    """A proved lumping. Blocks are numbered in the order of their first states.

    Attributes:
        blocks: Each state's block.
        representatives: Each block's first state.
        classes: A number for each choice. Choices that share one are equivalent.
    """

    blocks: Indices
    representatives: Indices
    classes: Indices


def find_lumping(choices: ChoiceRows, rounds: int, share: float = _MOST_BLOCKS) -> Lumping | None:
    """Return the coarsest lumping, or None if it merges little or takes more `rounds` to find.

    A round takes about 5 ns for each transition, and the proof about as long as ten rounds. A
    search whose blocks stay very few goes on a little longer. To merge little is to leave more
    blocks than a `share` of the states.

    >>> starts, half = np.arange(5), Categorical.constant(fmpq(1, 2), 4)
    >>> ring = ChoiceRows(starts, starts, np.array([1, 2, 3, 0]), half, Categorical.of("abab"))
    >>> find_lumping(ring, 10).blocks
    array([0, 1, 0, 1])
    """
    labels = _canonical(choices.labels)
    hashes = _refined(choices, labels, rounds, share)
    if hashes is None:
        return None
    (blocks, representatives), (classes, models) = map(numbered, hashes)
    lumping = Lumping(blocks, representatives, classes)
    is_proved = (
        np.array_equal(labels, labels[models][classes])
        and _has_equal_rows(choices, blocks, models[classes])
        and _has_equal_choices(choices, lumping)
    )
    return lumping if is_proved else None


# The proposal. Nothing here is trusted.


def _refined(
    choices: ChoiceRows, labels: Indices, rounds: int, share: float
) -> tuple[Hashes, Hashes] | None:
    """Return the signatures of the states and of the choices, once no block splits any more."""
    weights = choices.probabilities.array(_residue, np.uint64)
    starts, targets = choices.transition_starts, choices.targets.astype(np.intp)
    # A row's sum must not overflow, so the longer the rows, the fewer bits of a signature count.
    dropped = np.uint64(31 + int(sizes(starts).max()).bit_length())
    totals = np.zeros(len(targets) + 1, np.uint64)
    own = _mixed(labels.astype(np.uint64))
    signatures, count = _of_states(choices, own), 0
    for done in range(1, rounds + _EXTRA_ROUNDS):
        terms = (signatures >> dropped).take(targets)
        terms *= weights
        terms.cumsum(out=totals[1:])
        sums = sizes(totals.take(starts))
        sums -= sums // _PRIME * _PRIME
        if done == _DISTANCE_ROUND:
            sums += _distances(choices, signatures).repeat(sizes(choices.choice_starts)) << 32
        own = _mixed(own + sums)
        signatures = _of_states(choices, own)
        # Counting costs as much as a round does.
        if done % 2 == 0:
            before, count = count, len(distinct(signatures))
            if count > share * len(choices):
                return None
            if count <= before:
                return signatures, own
            if done >= rounds and count > _FEW_BLOCKS * len(choices):
                return None
    return None


def _distances(choices: ChoiceRows, signatures: Hashes) -> Hashes:
    """Return each state's distance to the nearest whose signature is rarer than the mean.

    The states of a block agree on it, and it splits a deep chain at once, where each round would
    split off only one more layer.
    """
    graph = Digraph(choices.transition_starts[choices.choice_starts], choices.targets)
    ranks = distinct(signatures).searchsorted(signatures)
    counts = np.bincount(ranks)
    (roots,) = (counts < counts.mean()).take(ranks).nonzero()
    return graph.reversed.distances_from(roots).astype(np.uint64)


def _of_states(choices: ChoiceRows, hashes: Hashes) -> Hashes:
    """Return a hash of each state's set of choices, given a hash of each choice."""
    if len(hashes) == len(choices):
        return hashes
    bits = np.uint64(len(choices).bit_length())
    states = owners(choices.choice_starts).astype(np.uint64)
    pairs = np.sort(states << (np.uint64(64) - bits) | hashes >> bits)
    sums: Hashes = np.add.reduceat(
        _mixed(pairs << bits) * run_starts(pairs), choices.choice_starts[:-1]
    )
    return sums


def _mixed(hashes: Hashes) -> Hashes:
    """Scramble each number in place, by a bijection after Vigna's SplitMix64."""
    hashes += np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> np.uint64(30)
    hashes *= np.uint64(0xBF58476D1CE4E5B9)
    return hashes


def _residue(value: Scalar) -> int:
    """Return a value modulo the prime, with an arbitrary number for each symbol."""
    try:
        if isinstance(value, RationalFunction):
            point = {x.name: fmpq(zlib.crc32(x.name.encode())) for x in value.symbols}
            value = value.substitute(point)
        ratio = as_ratio(value)
        return int(ratio.p % _PRIME) * pow(int(ratio.q % _PRIME), -1, _PRIME) % _PRIME
    except (ZeroDivisionError, ValueError):
        return 1  # It has no residue. At worst, a lumping is missed.


# The proof.


def _canonical(values: Categorical[Any]) -> Indices:
    """Return codes that are equal where the values are, though a table may repeat a value."""
    values = values.compact if len(values.values) > _FEW_VALUES else values
    return Categorical.of(values.values).codes.take(values.codes)


def _has_equal_rows(choices: ChoiceRows, blocks: Indices, models: Indices) -> bool:
    """Say whether each choice enters each block with the same probability as its model does."""
    places = owners(choices.transition_starts).astype(np.int64) * len(choices)
    places, sums = sum_groups(places + blocks[choices.targets], choices.probabilities)
    rows, columns = np.divmod(places, len(choices))
    starts = offsets(np.bincount(rows, minlength=len(models)))
    return _has_equal_groups(starts, models, columns, _canonical(sums))


def _has_equal_choices(choices: ChoiceRows, lumping: Lumping) -> bool:
    """Say whether each state has the same classes of choices as its block's representative."""
    blocks, representatives, classes = lumping
    if len(classes) == len(blocks):
        return np.array_equal(classes, classes[representatives][blocks])
    pairs = distinct(owners(choices.choice_starts).astype(np.int64) * len(classes) + classes)
    states, held = np.divmod(pairs, len(classes))
    starts = offsets(np.bincount(states, minlength=len(blocks)))
    return _has_equal_groups(starts, representatives[blocks], held)


def _has_equal_groups(starts: Indices, models: Indices, *arrays: Indices) -> bool:
    """Say whether each group has the same items as its model, in each of some arrays."""
    model_starts, items = select_groups(starts, models)
    return np.array_equal(starts, model_starts) and all(
        np.array_equal(each, each[items]) for each in arrays
    )
