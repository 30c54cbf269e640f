"""A hidden chain as an ordinary one, on pairs of a state and what is seen there."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
import sympy

from exactboard.errors import ExactboardError, located
from exactboard.limits import allowance, past_allowance
from exactboard.linalg.arrays import Categorical, offsets, owners, select_groups
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector
from exactboard.markov.random_variables import (
    Named,
    Observed,
    RandomVariable,
    conjuncts,
    observations,
    operation,
)
from exactboard.markov.sparse_chain import SparseChain
from exactboard.models.chain import Chain
from exactboard.models.emissions import Emissions, no_row
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import ONE, ZERO, Scalar
from exactboard.questions.text.probabilities import Conditional


def emissions_of(chain: Chain, purpose: str) -> Emissions:
    """Return what can be seen of a chain, for a question that needs it to be hidden."""
    if chain.model.emissions is None:
        raise ExactboardError(
            f"{purpose} needs a hidden chain. Set the rule emits to a matrix from states to what "
            "is seen, as with --set 'emits=[0.9 0.1; 0.2 0.8]'."
        )
    return chain.model.emissions


def emission_rows(chain: Chain) -> dict[int, Sequence[Scalar]]:
    """Return for each step boundary the probability of each emission."""
    with located("emits"):
        rows = emissions_of(chain, "This").by_square(chain.layout)
        if missing := [x for x in chain.squares_of(chain.step_boundaries) if x not in rows]:
            raise no_row(missing[0])
    return {node: rows[chain.squares[node]] for node in chain.order}


class HiddenConditional(Conditional):
    """A random variable that may be about what is seen. Its chain's nodes are the pairs."""

    @cached_property
    def unseen(self) -> Conditional:
        """What the condition says of the states alone, which may fix the first of them."""
        own = [x for x in conjuncts(self.condition) if all(map(_is_state, observations(x)))]
        return Conditional(self.view, Observed(self.times[0]), operation("and", own))

    @cached_property
    def pairs(self) -> list[tuple[int, Hashable, Scalar]]:
        """Each node with each emission that it can show, and the probability of that."""
        chain = self.unseen.chain
        alphabet, rows = emissions_of(chain, "Y").alphabet.squares, emission_rows(chain)
        return [
            (i, y, p) for i in sorted(rows) for y, p in zip(alphabet, rows[i], strict=True) if p
        ]

    @cached_property
    def chain(self) -> SparseChain:  # type: ignore[override]
        """The chain that goes from (i, x) to (j, y) with the probability pᵢⱼ·eⱼ(y)."""
        plain = self.unseen.chain
        steps, nodes = plain.step_matrix, NodeSet(np.arange(len(self.pairs)))
        states = steps.nodes.positions(np.array([node for node, _, _ in self.pairs]))
        counts = np.bincount(states, minlength=len(steps))
        if (counts[steps.graph.sources] * counts[steps.graph.targets]).sum() > allowance("moves"):
            raise past_allowance("moves", "The pairs of a state and an observation are too many")
        rows, edges = select_groups(steps.graph.starts, states)
        columns, targets = select_groups(offsets(counts), steps.graph.targets[edges])
        shown = Categorical.of(p for _, _, p in self.pairs)[targets]
        entries = steps.entries[edges[owners(columns)]].combine(shown, operator.mul)
        matrix = SparseMatrix.from_entries(nodes, owners(rows)[owners(columns)], targets, entries)
        return SparseChain(matrix, nodes, NodeSet.of([]), self.origin[1], digits=plain.digits)

    @cached_property
    def fixed_node(self) -> int | None:
        """The state that the condition fixes at the earliest time, if it does."""
        return self.unseen.fixed_node

    @property
    def origin(self) -> tuple[sympy.Expr | int, Vector]:
        """The time at which the chain is taken to start, and the pairs' distribution then."""
        time, start = self.unseen.origin
        return time, {k: start[i] * p for k, (i, _, p) in enumerate(self.pairs) if i in start}

    def observe(self, observation: Observed, node: int) -> RandomVariable:
        """Return an observation's value on a pair."""
        state, emission, _ = self.pairs[node]
        if observation.keys is not None:
            asked = state if _is_state(observation) else emission
            return ONE if asked in self._nodes[observation] else ZERO
        value = self.unseen.chain.squares[state] if _is_state(observation) else emission
        return scalar(value) if is_number(value) else Named(value)

    @cached_property
    def _nodes(self) -> dict[Observed, frozenset[Hashable]]:  # type: ignore[override]
        """The nodes or the emissions that each event names."""
        chain = self.unseen.chain
        alphabet = emissions_of(chain, "Y").alphabet
        return {
            x: chain.places.select(*x.keys)
            if _is_state(x)
            else frozenset(map(alphabet.square_of, x.keys))
            for x in self._observations
            if x.keys is not None
        }

    def _on_fewest_states(self) -> Conditional:
        return self


def _is_state(observation: Observed) -> bool:
    return observation.letter == "X"
