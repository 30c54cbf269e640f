"""A guess at the best strategy, by policy iteration in floats. Nothing here is trusted."""

from itertools import pairwise

import numpy as np

from exactboard.exact.linear.arrays import Mask, distinct, offsets, owners, select_groups
from exactboard.exact.linear.components import SMALL
from exactboard.markov.decisions.process import DecisionProcess, Floats, Strategy, sum_in_group
from exactboard.progress import tracked

# Components are taken together, up to about this many nodes, so that numpy has work in bulk.
_BATCH = 4000
_MOST_ROUNDS, _ROUNDS_TOGETHER = 200, 12
# A smaller relative gain may be rounding. The leak gives endless play a value too.
_NOISE, _LEAK = 1e-11, 1e-15


def guess(
    process: DecisionProcess, probabilities: Floats, rewards: Floats, strategy: Strategy
) -> Strategy:
    """Return an improved strategy. The components are taken in turn, the last ones first."""
    if len(process) <= SMALL:
        return strategy
    order, bounds = process.graph(np.ones(len(rewards), bool)).component_members
    cuts = distinct(bounds[bounds.searchsorted([*range(0, len(order), _BATCH), len(order)])])
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    strategy, values = strategy.copy(), np.zeros(len(process))
    for first, last in tracked(pairwise(cuts.tolist()), "Guessing the best play", len(cuts) - 1):
        nodes = order[first:last]
        choice_starts, choices = select_groups(process.choice_starts, nodes)
        starts, kept = select_groups(process.transition_starts, choices)
        targets, weights = process.targets[kept], probabilities[kept]
        inside = position[targets] >= first
        shift = process.choice_starts[nodes] - choice_starts[:-1]
        with np.errstate(all="ignore"):
            values[nodes], best = _iterate(
                (choice_starts, offsets(inside)[starts], position[targets[inside]] - first),
                weights[inside] * (1 - _LEAK),
                rewards[choices] + sum_in_group(starts, weights * values[targets]),
                process.maximizes[nodes],
                strategy[nodes] - shift,
            )
        strategy[nodes] = best + shift
    return strategy


def _iterate(
    rows: tuple[Strategy, Strategy, Strategy],
    weights: Floats,
    rewards: Floats,
    maximizes: Mask,
    strategy: Strategy,
) -> tuple[Floats, Strategy]:
    from exactboard.exact.linear.float_lu import solve_roughly

    choice_starts, starts, targets = rows
    nodes, choices = owners(choice_starts), owners(starts)
    signs, numbers = np.where(maximizes, 1, -1)[nodes], np.arange(len(nodes))
    for rounds in range(_MOST_ROUNDS):
        own_starts, own = select_groups(starts, strategy)
        values = solve_roughly(own_starts, targets[own], weights[own], rewards[strategy])
        scores = signs * (rewards + np.bincount(choices, weights * values[targets], len(nodes)))
        best, now = np.maximum.reduceat(scores, choice_starts[:-1]), scores[strategy]
        switches = best - now > _NOISE * abs(now)
        # Switching both players at once is quicker, but may go round in a circle.
        if rounds > _ROUNDS_TOGETHER and (switches & maximizes).any():
            switches &= maximizes
        if not switches.any():
            break
        bests = np.where(scores == best[nodes], numbers, len(nodes))
        strategy = np.where(switches, np.minimum.reduceat(bests, choice_starts[:-1]), strategy)
    return values, strategy
