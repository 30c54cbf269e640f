"""A model's decisions: what is chosen at each, and what each of its options is worth."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import compress
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sympy

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.lazy import question
from exactboard.linalg.arrays import Indices, distinct
from exactboard.models.choices import with_nodes
from exactboard.models.compiled import CompiledModel
from exactboard.models.game import require_state
from exactboard.models.horizon import CompiledHorizon, HorizonModel, Timed
from exactboard.models.induction import induction_for
from exactboard.models.model import Exploration
from exactboard.models.policy import Labels
from exactboard.numbers.enclosure import Enclosure
from exactboard.questions.arguments import whole_number
from exactboard.questions.view import ModelView
from exactboard.results.display import Record
from exactboard.results.layout import Layout, Places
from exactboard.results.table import Table
from exactboard.storable import storable

if TYPE_CHECKING:
    import pandas

    from exactboard.models.settlement import Settlement

_BATCH, _MOST_SHOWN = 10_000, 20


@storable
class Decision(NamedTuple):
    """One point where a player chooses.

    Attributes:
        state: The state that play is in.
        roll: The roll that the choice comes after, or None before the roll.
        player: Who chooses, counted from 1.
        best: All the labels that tie for best, or none if the player follows a strategy.
        chosen: The label that is taken, or None if it is drawn at random.

    >>> from exactboard import analyze
    >>> analyze("shut-the-box", tiles=3).choices[1].best
    ((3,), (1, 2))
    """

    state: Hashable
    roll: Hashable
    player: int
    best: tuple[Hashable, ...]
    chosen: Hashable


class Choices(Record):
    """The decisions that play can come to, in the order of the search. It works as a list does.

    >>> from exactboard import analyze
    >>> analyze("shut-the-box", tiles=3).choices[1]
    Decision(state=(1, 2, 3), roll=3, player=1, best=((3,), (1, 2)), chosen=(3,))
    """

    _shown = ("count",)

    def __init__(self, view: ModelView) -> None:
        super().__init__()
        self._settlement = view.settlement()

    def __repr__(self) -> str:
        lines = [repr(each) for each in self[:_MOST_SHOWN]]
        if len(self) > _MOST_SHOWN:
            lines.append(f"… {len(self) - _MOST_SHOWN:,} more")
        return "\n".join(lines) or "(no choices)"

    def __len__(self) -> int:
        return len(self._settlement.decisions) if self._settlement else 0

    def __iter__(self) -> Iterator[Decision]:
        for first in range(0, len(self), _BATCH):
            yield from self[first : first + _BATCH]

    @question
    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self[chosen : chosen + 1][0]
        if not (self._settlement and chosen):
            return []
        return listed_decisions(self._settlement, np.array(chosen))

    @property
    @question
    def count(self) -> int:
        """The number of decisions.

        >>> from exactboard import Track, analyze
        >>> pick = Track(squares=1, dice={"choose": ["d2", "d4"]})
        >>> analyze(pick, minimize="length.mean").choices.count
        1
        """
        return len(self)

    @question
    def to_pandas(self) -> pandas.DataFrame:
        """Return a data frame with a row for each decision.

        >>> from exactboard import analyze
        >>> list(analyze("shut-the-box", tiles=3).choices.to_pandas())
        ['state', 'roll', 'player', 'best', 'chosen']
        """
        import pandas

        return pandas.DataFrame(list(self), columns=Decision._fields, dtype=object).astype(
            {"player": int}
        )


def listed_decisions(settlement: Settlement, which: Indices) -> list[Decision]:
    """Return some of a settlement's decisions."""
    own, policy, found = settlement.decisions, settlement.policy, []
    seen = settlement.compiled.model.as_seen
    play = settlement.play if settlement.is_open else None
    starts = settlement.fixed.choice_starts[own.nodes[which]].tolist()
    columns = own.nodes[which].tolist(), own.rolls[which], own.players[which].tolist()
    for node, roll, player, labels, first in zip(*columns, own.labels[which], starts, strict=True):
        state, options = settlement.undecided.states[node], slice(first, first + len(labels))
        best: tuple[Hashable, ...]
        if policy.strategy_of(player) is not None:
            best, taken = (), policy.followed(player, seen(state), roll, labels)
        elif play is None:
            best, taken = labels, 0
        else:
            best = tuple(compress(labels, play.best[options]))
            taken = int(play.chosen[options].argmax())
        found.append(Decision(state, roll, player, best, None if taken is None else labels[taken]))
    return found


def players_of(settlement: Settlement) -> list[int]:
    """Return the players who have a decision."""
    players: list[int] = distinct(settlement.decisions.players).tolist()
    return players


# What each option of one decision is worth


def advice(view: ModelView, where: object, roll: Hashable, steps_left: object = None) -> Table:
    """Return the objective's value after each option of a decision."""
    compiled = view.compiled
    if view.model.policy.objective is None:
        if view.settlement() is None:
            raise ExactboardError(
                "This model has no choices. For a value from each state, ask by_start('ends')."
            )
        raise ExactboardError(
            "It needs an objective to judge by. Set maximize or minimize to a question, as in "
            "--set minimize=length.mean."
        )
    state = state_to_advise(view, where, steps_left)
    if isinstance(compiled, CompiledHorizon) and roll is None:
        induction = induction_for(compiled, (state,), compiled.aim)
        if induction and (own := induction.labels) is not None:
            return _option_table(own, induction.options(view.digits))
    settlement = compiled.settlement((state,))
    found = settlement.decisions_at(state) if settlement else {}
    roll = tuple(roll) if isinstance(roll, list) else roll
    if settlement is None or roll not in list(found):
        raise _no_choice(state, roll, list(found))
    (labels,) = settlement.decisions.labels[np.array([found[roll]])]
    if settlement.free[found[roll]]:
        choices = settlement.options(found[roll])
    else:
        settlement, choices = _with_every_option(compiled, state, roll)
    values = settlement.play.values(choices, view.digits)
    return _option_table(labels, values)


def _option_table(labels: Labels, values: list[sympy.Expr | Enclosure]) -> Table:
    """Return the table of some options' values."""
    places = Places(Layout(labels, noun="option"), {x: [k] for k, x in enumerate(labels)}, {})
    return Table(places, lambda chosen: reduce(add, (values[k] for k in chosen)))


def state_to_advise(view: ModelView, where: object, steps_left: object) -> Hashable:
    """Return the state that `advice` is asked about: under a horizon, with its clock."""
    if not isinstance(view.model, HorizonModel):
        if steps_left is not None:
            raise ExactboardError("steps_left needs a horizon. Set one, as with --set horizon=10.")
        return _state_at(view, where)
    if isinstance(where, Timed):
        steps_left = where.steps_left if steps_left is None else steps_left
        where = where.state
    steps = view.model.steps if steps_left is None else whole_number(steps_left, "steps_left", 1)
    if steps > view.model.steps:
        raise ExactboardError(
            f"steps_left is {steps:,}, past the horizon of {view.model.steps:,}. Give fewer, or "
            "set a longer horizon."
        )
    key, plain = require_state(tuple(where) if isinstance(where, list) else where), view.model.plain
    if not plain.model.states:
        met = plain.glance(plain.model.own_roots).space.states
        is_part = plain.model.parts.get(key) if isinstance(key, str) else None
        for state in filter(is_part or (lambda each: each == key), met):
            return Timed(state, steps)
    (state,) = plain.start_at(key)
    return Timed(state, steps)


def _state_at(view: ModelView, where: object) -> Hashable:
    """Return a state that is given whole, as a square, or as a part of one such as "in jail"."""
    key = require_state(tuple(where) if isinstance(where, list) else where)
    settlement = view.settlement()
    if settlement and (node := settlement.node_of(key)) >= 0:
        return settlement.undecided.states[node]
    if settlement and isinstance(key, str) and key in view.model.parts:
        return next(filter(view.model.parts[key], settlement.undecided.states), key)
    (state,) = view.compiled.start_at(key)
    return state


def _no_choice(state: Hashable, roll: Hashable, rolls: list[Hashable]) -> ExactboardError:
    when = "before the roll" if roll is None else f"after the roll {quoted(roll)}"
    mend = "Ask `choices` for the states that have one."
    if later := [each for each in rolls if each is not None]:
        mend = f"Give one of the rolls {listed(later)}."
    elif rolls:
        mend = "Its choice comes before the roll, so give none."
    return ExactboardError(f"There is no choice in state {quoted(state)} {when}. {mend}")


def _with_every_option(
    compiled: CompiledModel, state: Hashable, roll: Hashable
) -> tuple[Settlement, Indices]:
    """Return a settlement with a new node for each option of a decision that a strategy fixes.

    The strategy still decides there if play comes back.
    """

    def follow(player: int, here: Hashable, rolled: Hashable, labels: Labels) -> int | None:
        is_asked = (here, rolled) == (state, roll)
        return None if is_asked else compiled.model.policy.followed(player, here, rolled, labels)

    settlement = compiled.settle(compiled.model.explore((state,), follow))
    space, decisions = settlement.undecided, settlement.decisions
    node = decisions.nodes[settlement.decisions_at(state)[roll]]
    wider = with_nodes(space, np.append(np.arange(len(space)), node))
    added = np.arange(*wider.choice_starts[-2:])
    wider = replace(
        wider,
        states=[*space.states, *[state] * len(added)],
        choice_starts=np.append(space.choice_starts, added + 1),
    )
    is_state = np.append(decisions.is_state, np.zeros(len(added), bool))
    settlement = compiled.settle(
        Exploration(wider, decisions=replace(decisions, is_state=is_state))
    )
    return settlement, settlement.fixed.choice_starts[len(space) : -1]
