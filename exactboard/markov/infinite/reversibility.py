"""Whether detailed balance has a positive solution, by Kolmogorov's test on cycles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import sympy

from exactboard.markov.infinite.forms import at, sign
from exactboard.markov.infinite.rule import Span, State
from exactboard.markov.infinite.stretches import BirthDeath, OneWay
from exactboard.markov.infinite.tails import Tail
from exactboard.markov.infinite.walk import Walk
from exactboard.numbers.scalars import ONE, Scalar


def is_reversible(walk: Walk) -> bool:
    """Say whether some positive measure has πᵢ·pᵢⱼ = πⱼ·pⱼᵢ. Its sum may be infinite."""
    stretches = walk.layout.stretches.values()
    has_jumps = any(x.targets and not x.steps for x in walk.layout.parts if not x.is_corner)
    if has_jumps or any(isinstance(x, OneWay) for x in stretches):
        return False
    # In a tail, a cycle that breaks the balance has a copy within so many levels of the corners.
    tails = [x for x in stretches if isinstance(x, Tail)]
    walk = walk.pinned(x.state(6 * len(x.phases) * (x.down + x.up), 0) for x in tails)
    links: dict[State, list[tuple[State, Scalar]]] = defaultdict(list)
    for state, other, forth, back in _links(walk):
        if 0 in (forth, back):
            return False
        links[state].append((other, walk.field.scalar(forth / back)))
        links[other].append((state, walk.field.scalar(back / forth)))
    weights: dict[State, Scalar] = {}
    for root in links:
        waiting = [] if root in weights else [root]
        weights.setdefault(root, ONE)
        for state in waiting:
            for other, ratio in links[state]:
                if other not in weights:
                    waiting.append(other)
                gap = weights.setdefault(other, weights[state] * ratio) - weights[state] * ratio
                if gap and sign(walk.field.formula(gap), walk.facts):
                    return False
    return True


def _links(walk: Walk) -> Iterator[tuple[State, State, sympy.Expr, sympy.Expr]]:
    """Yield pairs of states with their rates each way. A whole stretch is one link."""

    def rate(state: State, target: State) -> sympy.Expr:
        row = walk.layout.corners.get(state)
        if row is None:
            row = walk.rule.row(Span.of(state.level, state.level, walk.facts), state.phase)
        return row.get(target, sympy.S.Zero)

    for corner, row in walk.layout.corners.items():
        yield from ((corner, target, x, rate(target, corner)) for target, x in row.items())
    for stretch in walk.layout.stretches.values():
        if isinstance(stretch, BirthDeath):
            ends = [(stretch.first, -1), (stretch.last, 1)]
            for inner, outer in ((State(x), State(x + k)) for x, k in ends if not x.is_infinite):
                yield inner, outer, rate(inner, outer), rate(outer, inner)
            if not stretch.is_infinite:
                first, last = (at(stretch.mass, x) for x, _ in ends)
                yield State(stretch.first), State(stretch.last), last, first
