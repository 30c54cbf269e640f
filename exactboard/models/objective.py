"""The objective of best play, as rewards on the transitions of a space with choices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from exactboard.decisions.best_play import Objective
from exactboard.errors import ExactboardError, quoted
from exactboard.linalg.arrays import Categorical, Mask
from exactboard.linalg.graph import NodeSet
from exactboard.markov.state_space import StateSpace
from exactboard.models.names import Names
from exactboard.models.policy import Aim
from exactboard.models.weights import Weights, discount_factor
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import ONE, ZERO, Scalar

if TYPE_CHECKING:
    from exactboard.models.compiled import CompiledModel


def objective_on(compiled: CompiledModel, aim: Aim, space: StateSpace, is_state: Mask) -> Objective:
    """Return an aim as rewards. The nodes that aren't `is_state` are decisions after a roll."""
    if origin := compiled.model.origin:
        if aim.by_roll:
            origin.require("by_roll")
        is_state = is_state & origin.are_states(space.states)
    if (payoffs := compiled.model.payoffs(aim, space)) is not None:
        return Objective("total", payoffs, space.ends_turn)
    if aim.question.startswith("result"):
        raise ExactboardError("Only a program has a result. For a game's, use outcomes.")
    only_endings = aim.question in ("outcomes[]", "outcomes.mean")
    nodes = NodeSet.where(space.finished if only_endings else is_state)
    names = Names(compiled, space, nodes, whole=space)
    ends_step = space.has_roll | space.finished[space.targets] if aim.by_roll else space.ends_turn
    match aim.question:
        case "total()":
            return _sum(names, aim.arguments[0], ONE, ends_step)
        case "discounted()":
            what, factor = aim.arguments
            return _sum(names, what, discount_factor(names.model, factor), ends_step)
        case "rate()":
            return _rate(names, aim.arguments[0], ends_step)
    return _of_squares(names, aim, is_state, ends_step)


def _of_squares(names: Names, aim: Aim, is_state: Mask, ends_step: Mask) -> Objective:
    """Return an objective about where play goes, or how long it takes to get there."""
    space = names.space
    finishes = space.finished[space.targets]
    counts_step = space.has_roll if aim.by_roll else space.ends_turn

    def on_squares(purpose: str) -> Mask:
        return NodeSet.of(names.targets(aim.arguments, purpose)).holds(np.arange(len(space)))

    match aim.question:
        case "outcomes[]":
            wins = finishes & on_squares("outcomes")[space.targets]
            return Objective("payoff", _ones(wins), ends_step)
        case "outcomes.mean":
            return Objective("payoff", _final_numbers(names), ends_step)
        case "ends":
            return Objective("payoff", _ones(finishes), ends_step)
        case "reaches()":
            arrives, done = _arrivals(space, is_state, on_squares("reaches"), ends_step)
            return Objective("payoff", _ones(arrives | done), ends_step, arrives | done)
        case "time_to().mean":
            arrives, done = _arrivals(space, is_state, on_squares("time_to"), ends_step)
            stops = arrives | done
            steps = _ones(counts_step & ~done)
            return Objective("length", steps, ends_step, stops, dead_ends=finishes & ~stops)
        case "length.mean":
            return Objective("length", _ones(counts_step), ends_step)
    assert aim.question == "long_run[]"
    return Objective("share", _ones(ends_step & on_squares("long_run")[space.targets]), ends_step)


def _sum(names: Names, what: object, factor: Scalar, ends_step: Mask) -> Objective:
    weights, finished = Weights.read(names, what), NodeSet.where(names.space.finished)
    amounts, _ = weights.on_transitions(names.space, weights.final(finished, factor), factor)
    return Objective("total" if factor == 1 else "discounted", amounts, ends_step, factor=factor)


def _rate(names: Names, what: object, ends_step: Mask) -> Objective:
    space = names.space
    weights, finished = Weights.read(names, what), NodeSet.where(space.finished)
    amounts, _ = weights.on_transitions(space, weights.final(finished, ONE), ONE)
    if not (lasting := weights.lasting(finished)):
        return Objective("rate", amounts, ends_step)
    # What ends play is earned once and has no bearing on a rate, so the lasting reward replaces it.
    targets = Categorical(space.targets, range(len(space)))
    amounts = targets.combine(amounts, lambda j, x: lasting.get(j, ZERO) if j in finished else x)
    return Objective("share", amounts, ends_step)


def _ones(transitions: Mask) -> Categorical[Scalar]:
    return Categorical(transitions.astype(np.int32), [ZERO, ONE])


def _arrivals(space: StateSpace, is_state: Mask, goal: Mask, ends_step: Mask) -> tuple[Mask, Mask]:
    """Return the transitions that end a step on a goal, and those that only come after one has."""
    passed = np.zeros(len(space), bool)
    passed[space.targets[~ends_step & is_state[space.targets]]] = True
    done = goal & ~passed
    # A decision after the roll is as done as its state.
    while (later := done[space.sources] & ~(is_state | done)[space.targets]).any():
        done[space.targets[later]] = True
    return goal[space.targets] & ends_step, done[space.sources]


def _final_numbers(names: Names) -> Categorical[Scalar]:
    """Return on each transition the square that it finishes on, as a number, or else 0."""
    space = names.space
    codes, numbers = np.zeros(len(space), np.int32), [ZERO]
    for node in NodeSet.where(space.finished) & space.targets:
        if not is_number(square := names.model.square_of(space.states[node])):
            raise ExactboardError(
                f"outcomes.mean needs endings that are numbers, and {quoted(square)} is none. "
                "Name one ending, as in outcomes[x], or give the game a `square` that is a number."
            )
        codes[node] = len(numbers)
        numbers.append(scalar(square))
    return Categorical.of(numbers)[codes[space.targets]]
