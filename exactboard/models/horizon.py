"""The rule `horizon`: a model with a clock, which ends play after so many steps.

A state is paired with the steps that are left, so a choice may depend on both. Its square is the
plain state's, which is how questions name it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import allowance, in_force, past_allowance
from exactboard.linalg.arrays import (
    Categorical,
    Indices,
    Mask,
    distinct,
    inverse_permutation,
    offsets,
    owners,
    select_groups,
    sizes,
)
from exactboard.linalg.graph import Digraph
from exactboard.markov.state_space import StateSpace
from exactboard.models.choices import Decisions
from exactboard.models.compiled import CompiledModel, Roots, Start
from exactboard.models.model import Depth, Exploration, Frontier, Model
from exactboard.models.policy import Aim, Follow, Function, Policy
from exactboard.numbers.reading import is_number, scalar
from exactboard.numbers.scalars import ONE, Ratio, Scalar
from exactboard.results.numbers import text
from exactboard.storable import reduced, storable

if TYPE_CHECKING:
    from exactboard.models.programs.endings import Path, Returned
    from exactboard.models.programs.model import ProgramModel

# What a program is taken to return if the horizon comes first.
UNFINISHED = "unfinished"
# A horizon past the limit on states is refused as soon as play can last so many steps, or the
# search has passed so many states.
_LONG_PLAY, _MANY_STATES = 20_000, 200_000
_TOO_FAR = "horizon: With the steps left in each, there are too many states"


@storable
class Timed(NamedTuple):
    """A state under a horizon.

    Attributes:
        state: The model's own state.
        steps_left: The steps that may still be taken.

    >>> from exactboard import analyze
    >>> analyze("[0 1; 1 0]", horizon=1).states
    [Timed(state=0, steps_left=1), Timed(state=1, steps_left=0)]
    """

    state: Hashable
    steps_left: int

    def __str__(self) -> str:
        return f"{text(self.state)} ({self.steps_left} left)"


class _TimedProgram(Timed):
    """A program's state, from which questions about the result read what it has returned."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(Timed(*self))

    def __reduce__(self) -> tuple[object, ...]:
        return reduced(Timed(str(self.state), self.steps_left))

    @property
    def returned(self) -> Returned | None:
        from exactboard.models.programs.endings import Returned

        own = getattr(self.state, "returned", None)
        return own if own or self.steps_left else Returned(UNFINISHED, {}, ())


def whole_steps(given: object) -> int:
    """Return a number of steps."""
    is_readable = isinstance(given, str) or (is_number(given) and not isinstance(given, bool))
    steps = scalar(given) if is_readable else None
    if not isinstance(steps, Ratio) or steps.q != 1 or steps < 0:
        raise ExactboardError(
            f"{quoted(given)} is no number of steps. Give a whole number, 0 or more."
        )
    return int(steps)


@dataclass(frozen=True, kw_only=True)
class HorizonModel(Model):
    """The `plain` model, played for at most so many `steps`. In a game these are turns."""

    plain: CompiledModel
    steps: int

    @staticmethod
    def of(model: Model, steps: int) -> HorizonModel:
        """Return a model with a clock."""
        if model.time == "continuous":
            raise ExactboardError(
                "A horizon counts steps, and this chain is in continuous time. Ask for after(t) "
                "or length.at_most(t); or to count jumps, set time=jumps."
            )
        shared = "name", "start", "layout", "events", "averaged_events", "counts_visits", "values"
        return HorizonModel(
            **{name: getattr(model, name) for name in (*shared, "goal", "notes", "policy")},
            emissions=model.emissions,
            parts={name: partial(_is_in_part, test) for name, test in model.parts.items()},
            plain=CompiledModel(replace(model, policy=Policy())),
            steps=steps,
        )

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        """Return a copy of the plain model for each step."""
        return self.layers_from(roots).unrolled()

    def layers_from(self, roots: Sequence[Hashable]) -> Layers:
        """Explore the plain model as far as the clock allows, from states with one time left."""
        timed = [root for root in roots if isinstance(root, Timed)]
        if not timed:
            raise ExactboardError(
                "A horizon counts from the start, and the model doesn't say where that is. Name a "
                "state with --set start=STATE or start=..., or ask advice or by_start."
            )
        model, own, steps = self.plain.model, tuple(x.state for x in timed), timed[0].steps_left
        firsts, found = np.array(model.numbers(own), int), self.plain.glance(own)
        while True:
            space = _earning_on(found.space, model)
            limits, is_vast = in_force(), found.frontier is not None and len(space) > _MANY_STATES
            if steps > limits.states and (is_vast or _can_go_round(space, firsts)):
                raise limits.refusal("states", _TOO_FAR)
            waiting = np.zeros(len(space), bool)
            waiting[found.frontier.nodes if found.frontier else []] = True
            if (nodes := _layers(space, firsts, steps, waiting)) is not None:
                kind = _TimedProgram if model.is_program else Timed
                return Layers(found._replace(space=space), nodes, firsts, steps, kind)
            assert found.frontier is not None
            # Growing by a half each time bounds the cost of many rounds, and of going too far.
            depth = Depth(found.frontier.levels + 1, found.frontier.work * 3 // 2)
            found = self.plain.explored(own, depth)

    @property
    def own_roots(self) -> tuple[Hashable, ...]:
        return tuple(Timed(root, self.steps) for root in self.plain.model.own_roots)

    @property
    def has_squares(self) -> bool:
        return True

    def square_of(self, state: Hashable) -> Hashable:
        return self.squares_of([state])[0]

    def squares_of(self, states: Sequence[Hashable]) -> Sequence[Hashable]:
        model = self.plain.model
        squares = model.squares_of([x[0] if isinstance(x, Timed) else x for x in states])
        if not model.is_program:
            return squares
        results = (getattr(state, "returned", None) for state in states)
        is_cut = (x is not None and x.value is UNFINISHED for x in results)
        return [UNFINISHED if cut else x for x, cut in zip(squares, is_cut, strict=True)]

    def as_square(self, key: object) -> object:
        return self.plain.model.as_square(key)

    def as_seen(self, state: Hashable) -> Hashable:
        return self.plain.model.as_seen(state.state if isinstance(state, Timed) else state)

    def for_conditions(self) -> Model:
        finer = self.plain.for_conditions
        return self if finer is None else replace(self, plain=finer)

    def holding(self, parts: Iterable[Path | None]) -> HorizonModel:
        """Return the same program, with states that hold the counts in some parts of its result."""
        finer = cast("ProgramModel", self.plain.model).holding(parts)
        return replace(self, plain=CompiledModel(finer))

    @property
    def other_values(self) -> Iterable[Scalar]:
        return self.plain.model.other_values

    def payoffs(self, aim: Aim, space: StateSpace) -> Categorical[Scalar] | None:
        if aim.question in ("ends", "rate()", "long_run[]"):
            raise ExactboardError(
                f"Under a horizon play always ends, so {aim.question.strip('()[]')} tells no "
                "choices apart. Use total(what), outcomes[x] or reaches(x)."
            )
        if aim.question in ("result.at_least", "result.at_most"):
            # A game that is cut short returns nothing, and so meets no bound.
            states = [x.state if isinstance(x, Timed) else x for x in space.states]
            space = replace(space, states=states)
        return self.plain.model.payoffs(aim, space)

    @property
    def strategies(self) -> Mapping[str, Function]:
        return self.plain.model.strategies

    def variants(self) -> list[dict[str, object]]:
        return self.plain.model.variants()

    def disputed_rules(self) -> Mapping[str, Sequence[object]]:
        return self.plain.model.disputed_rules()

    @property
    def has_dice(self) -> bool:
        return self.plain.model.has_dice

    def require(self, question: str) -> None:
        self.plain.model.require(question)


class CompiledHorizon(CompiledModel):
    """A model with a clock, whose starts, squares and events are those of the plain one."""

    model: HorizonModel

    def start_at(self, where: object) -> Start:
        """Return the start with the whole horizon ahead."""
        if isinstance(where, Mapping):
            where = {key.state if isinstance(key, Timed) else key: x for key, x in where.items()}
        start = self.model.plain.start_at(where.state if isinstance(where, Timed) else where)
        return {Timed(state, self.model.steps): x for state, x in start.items()}

    @cached_property
    def usual(self) -> Exploration:
        """The plain model, or a beginning of it, for the squares that lie beyond the horizon."""
        plain = self.model.plain
        return plain.glance(plain.model.own_roots)

    def has_squares_at_hand(self, roots: Roots) -> bool:
        """Say that it has, as it is never explored in part."""
        return True

    def with_model(self, model: Model) -> CompiledModel:
        """Return another form of the same model, with the same objective."""
        compiled = CompiledHorizon(model)
        compiled.aim = self.aim
        return compiled


def without_clock(model: Model) -> Model:
    """Return the model that a horizon was laid over, or else the model itself."""
    return model.plain.model if isinstance(model, HorizonModel) else model


class Layers(NamedTuple):
    """The `nodes` of a `plain` space that play can be on in each step from some `roots`.

    The last layer has those where play is cut off. `kind` is the class of a timed state.
    """

    plain: Exploration
    nodes: list[Indices]
    roots: Indices
    steps: int
    kind: type[Timed]

    @property
    def size(self) -> int:
        """The number of timed states."""
        return sum(map(len, self.nodes))

    def unrolled(self) -> Exploration:
        """Return a copy of each node in each of its layers, with the roots first."""
        found, layers, roots, steps, kind = self
        space, size = found.space, len(found.space)
        elapsed = np.arange(len(layers)).repeat([*map(len, layers)])
        keys = elapsed * size + np.concatenate(layers)
        firsts = layers[0].searchsorted(roots)
        order = np.append(firsts, np.delete(np.arange(len(keys)), firsts))
        elapsed, nodes = np.divmod(keys[order], size)
        goes_on = elapsed < len(layers) - 1
        counts = np.where(goes_on, sizes(space.choice_starts)[nodes], 0)
        choices = select_groups(space.choice_starts, nodes[goes_on])[1]
        transition_starts, transitions = select_groups(space.transition_starts, choices)
        copied = replace(
            space.taking(transitions),
            choice_starts=offsets(counts),
            transition_starts=transition_starts,
        )
        later = (elapsed[copied.sources] + copied.ends_turn) * size + copied.targets
        left = [steps - each for each in range(len(layers))]
        states = map(kind, Categorical(nodes, space.states), Categorical(elapsed, left))
        unrolled = replace(
            copied,
            states=list(states),
            targets=inverse_permutation(order).astype(np.int32)[keys.searchsorted(later)],
            labels={},
        )
        return Exploration(unrolled, found.valued, _copies_of(found.decisions, nodes, goes_on))


def _is_in_part(test: Callable[[Hashable], bool], state: Hashable) -> bool:
    return isinstance(state, Timed) and test(state.state)


def _earning_on(space: StateSpace, model: Model) -> StateSpace:
    """Return the space with a loop on each absorbing state that earns, as it does to the end."""
    if not (lasting := model.lasting_events):
        return space
    nodes, count = np.array(list(lasting)), len(lasting)
    looped = replace(
        space,
        targets=np.append(space.targets, nodes),
        probabilities=space.probabilities.concatenate(Categorical.constant(ONE, count)),
        rolls=space.rolls.concatenate(Categorical(nodes, space.states)),
        events=space.events.concatenate(Categorical.of(lasting.values())),
        ends_turn=np.append(space.ends_turn, np.ones(count, bool)),
    )
    sources = np.append(owners(space.choice_starts), nodes)
    starts = offsets(np.append(sizes(space.transition_starts), np.ones(count, int)))
    starts, transitions = select_groups(starts, sources.argsort(kind="stable"))
    choice_starts = offsets(np.bincount(sources, minlength=len(space)))
    return replace(
        looped.taking(transitions), choice_starts=choice_starts, transition_starts=starts
    )


def _can_go_round(space: StateSpace, roots: Indices) -> bool:
    """Say whether play can come back to a state in a later step, and so last to any horizon."""
    graph = Digraph(space.starts, space.targets)
    is_met = graph.reachable_from(roots)[space.sources]
    return bool((is_met & space.ends_turn & ~graph.between_components()).any())


def _layers(space: StateSpace, roots: Indices, steps: int, waiting: Mask) -> list[Indices] | None:
    """Return the nodes that play can be on in each step, and last those where it is cut off.

    If a step needs a node that is still `waiting` to be explored, return None.
    """
    limits, layers, arrivals = in_force(), list[Indices](), distinct(roots)
    known: dict[bytes, tuple[Indices, Indices, int]] = {}
    states = moves = 0
    while len(layers) < steps and len(arrivals):
        # The sets soon repeat, in all but the largest models.
        if (key := arrivals.tobytes()) not in known:
            known[key] = _one_step(space, arrivals)
            if waiting[known[key][0]].any():
                return None
        layer, arrivals, count = known[key]
        layers.append(layer)
        states, moves = states + len(layer), moves + count
        if states > limits.states or (steps > limits.states and len(layers) > _LONG_PLAY):
            raise limits.refusal("states", _TOO_FAR)
        if moves > allowance("moves"):
            raise past_allowance("moves", _TOO_FAR)
    return [*layers, arrivals]


def _one_step(space: StateSpace, begun: Indices) -> tuple[Indices, Indices, int]:
    """Return the nodes that a step from some passes, those that it ends on, and its transitions."""
    passed, new, ends, count = begun, begun, [], 0
    while len(new):
        transitions = select_groups(space.starts, new)[1]
        targets, is_last = space.targets[transitions], space.ends_turn[transitions]
        ends.append(targets[is_last])
        count += len(transitions)
        if is_last.all():
            break
        new = np.setdiff1d(targets[~is_last], passed)
        passed = np.union1d(passed, new)
    return passed, distinct(np.concatenate(ends)), count


def _copies_of(own: Decisions | None, nodes: Indices, goes_on: Mask) -> Decisions | None:
    """Return the decisions at the copies of some nodes, where steps are left."""
    if own is None:
        return None
    index = np.full(len(own.is_state), -1)
    index[own.nodes] = np.arange(len(own))
    (deciding,) = ((index[nodes] >= 0) & goes_on).nonzero()
    kept = index[nodes[deciding]]
    if not len(kept):
        return None
    columns = own.rolls[kept], own.players[kept], own.labels[kept]
    return Decisions(deciding, *columns, own.is_state[nodes])
