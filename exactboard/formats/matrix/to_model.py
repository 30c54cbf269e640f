"""From a matrix as it was read, and its rules, to a model."""

from collections.abc import Mapping
from dataclasses import replace
from operator import add
from typing import Any

import numpy as np

from exactboard.boards.rules import choice, several, words
from exactboard.errors import located
from exactboard.formats.matrix.check import CHECKING_RULES, checked
from exactboard.formats.transitions import Transitions
from exactboard.linalg.arrays import Categorical, Mask, offsets, owners
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.state_space import Events, StateSpace
from exactboard.models.matrix import (
    ContinuousModel,
    MatrixModel,
    jump_model,
    matrix_space,
    numbering,
    scaled,
)
from exactboard.models.origin import Origin
from exactboard.numbers.reading import symbol_values
from exactboard.results.layout import Layout

MATRIX_RULES = ("start", "finished", *CHECKING_RULES, "name", "earn_on")


def matrix_model(written: Transitions, rules: Mapping[str, Any]) -> MatrixModel:
    """Return the model of a table or of a model checker's chain."""
    return checked_model(checked(written, rules), rules)


def checked_model(chain: Transitions, rules: Mapping[str, Any]) -> MatrixModel:
    """Return the model of transitions that are exact and in order, and need no repair."""
    space, states, origin = _state_space(chain), chain.states, chain.origin
    groups = {k: tuple(map(states.__getitem__, x.tolist())) for k, x in space.labels.items()}
    layout = origin.layout if origin else Layout(states, groups=groups, noun="state")
    finished = _finished(chain, space, layout, rules.get("finished"))
    names = chain.actions and chain.actions.names
    if names is not None:
        names = names[~finished[owners(space.choice_starts)]]
    with located("name"):
        name = words(rules.get("name", "Matrix"))
    with located("earn_on"):
        earn_on = rules.get("earn_on", chain.rules.get("earn_on", "visit"))
        counts_visits = choice(earn_on, ("visit", "arrival")) == "visit"
    # A state that is said to be finished earns nothing. One that merely stays put earns on.
    is_said = rules.get("finished") is not None or ("finished" in chain.rules and not origin)
    lasting = space.taking((finished[space.sources] & (not is_said)).nonzero()[0])
    model = MatrixModel(
        space=space.keeping(~finished[space.sources]),
        actions=names,
        name=name,
        start=rules.get("start", chain.rules["start"]),
        layout=layout,
        events=chain.reward_names,
        averaged_events=chain.averaged,
        lasting_events=_by_target(lasting, lasting.events),
        counts_visits=counts_visits,
        values=symbol_values(rules.get("values", {})),
        notes=chain.notes,
    )
    if origin:
        model = _as_exported(model, origin)
    return model if chain.rules["time"] == "discrete" else _of_rates(model, chain, lasting)


def _state_space(chain: Transitions) -> StateSpace:
    """Return the state space of checked transitions, in which no state is finished yet."""
    arrays = chain.sources, chain.targets.astype(np.int32), chain.probabilities, chain.rewards
    space = matrix_space(chain.states, *arrays, chain.labels)
    if chain.actions is None:
        return space
    return replace(
        space,
        choice_starts=offsets(np.bincount(chain.actions.states, minlength=len(space))),
        transition_starts=offsets(np.bincount(chain.actions.of_transitions)),
    )


def _as_exported(model: MatrixModel, origin: Origin) -> MatrixModel:
    """Return the model with the squares, the goal and the objective that its export records."""
    return replace(
        model,
        origin=origin,
        goal=origin.goal,
        parts={name: states.__contains__ for name, states in origin.parts.items()},
        averaged_events=dict.fromkeys(origin.averaged, "An export has a step's mean amounts"),
    )


def _by_target(loops: StateSpace, events: Categorical[Events]) -> dict[int, Events]:
    """Return the events of some self-loops by state, where there are any."""
    earning = events.where()
    return dict(zip(loops.targets[earning].tolist(), events[earning], strict=True))


def _of_rates(model: MatrixModel, chain: Transitions, lasting: StateSpace) -> MatrixModel:
    """Return the model in continuous time, or its jump chain, with the states' rewards apart."""
    space, rewards = model.space, Categorical.constant(Events(), len(model.states))
    if chain.state_rewards is not None:
        rewards = chain.state_rewards
        own = space.events.combine(rewards[space.sources], _after)
        model = replace(model, space=replace(space, events=own))
    if model.lasting_events:
        for_time = rewards[lasting.targets]
        for_loops = lasting.events.combine(for_time, _after).combine(lasting.probabilities, scaled)
        model = replace(model, lasting_events=_by_target(lasting, for_time.combine(for_loops, add)))
    return (jump_model if chain.rules["time"] == "jumps" else ContinuousModel.of)(model, rewards)


def _after(both: Events, first: Events) -> Events:
    """Return a transition's own events, which follow those of its source."""
    return both[len(first) :]


def _finished(chain: Transitions, space: StateSpace, layout: Layout, given: object) -> Mask:
    """Return which states are finished: by the rule, by the file, or else the absorbing ones."""
    states, origin = chain.rules.get("finished"), chain.origin
    if given is not None:
        with located("finished"):
            is_state = isinstance(given, tuple) and given in layout.squares
            keys = [given] if is_state else several(given)
            states_on = origin.states_on if origin else layout.squares_of
            states = [state for key in keys for state in states_on(key)]
    if states is None:
        in_play = space.sources != space.targets
        if chain.actions is not None:
            # A choice between ways to stay put matters if they earn differently.
            amounts = space.events.map(lambda each: tuple(sorted(sum_by_key(each).items())))
            codes = Categorical.of(amounts.values).codes[amounts.codes]
            in_play |= codes != codes[space.starts[space.sources]]
        return np.asarray(np.bincount(space.sources[in_play], minlength=len(space)) == 0)
    finished = np.zeros(len(space), bool)
    finished[list(map(numbering(space.states), states))] = True
    return finished
