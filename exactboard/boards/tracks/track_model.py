"""A track as a model. If its states are just its squares, its state space is built in bulk."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactboard.boards.board_model import BoardModel, StateCount, rule_events
from exactboard.boards.cards import ENDLESS_CARDS
from exactboard.boards.rules import changed_rules, is_none, nested, require_clear_meaning
from exactboard.boards.token_states import square_of
from exactboard.boards.tracks.checks import JUMP_RULES, jumps_named, merged_jumps
from exactboard.boards.tracks.moves import TrackMoves
from exactboard.boards.tracks.track import Track, disputed, moves_of
from exactboard.limits import allowance, in_force
from exactboard.linalg.arrays import Categorical
from exactboard.linalg.graph import Digraph
from exactboard.markov.state_space import Events, StateSpace, chain_offsets
from exactboard.models.dice.distribution import Distribution, chances_of, is_distribution
from exactboard.models.game import Move, events_of
from exactboard.models.model import Board, Depth, Exploration, Frontier
from exactboard.models.policy import Follow
from exactboard.numbers.scalars import ONE

# The rules that `tabulated` allows for. If any other is set, the track is explored as any game is.
_KNOWN_RULES = frozenset(
    {"squares", "start", "dice", "values", "name", "variants", "groups", "overshoot", "occupied"}
    | {"jumps", "chain_jumps", "enter", "opening", "leave_with", "hold"}
)


@dataclass(frozen=True, kw_only=True)
class TrackModel(BoardModel):
    """The model of a track."""

    rule_set = Track

    rules: Track
    moves: TrackMoves

    @staticmethod
    def of(track: Track) -> TrackModel:
        """Return the model that these rules make."""
        moves = moves_of(track)
        jump_events = (own[1] for _, own in moves.routes.values())
        most_missed = max(track.miss.values(), default=0)
        # A run of more extra rolls than there are squares has gone round a cycle.
        counts = [
            StateCount("miss", most_missed, lambda state: state.missing > in_force().states),
            StateCount("again_limit", track.again_limit, lambda x: x.again > track.squares + 1),
        ]
        return TrackModel(
            rules=track,
            moves=moves,
            game=track.game,
            name=track.name,
            start=track.start,
            layout=moves.line.layout,
            events=("ladder", "chute", *jump_events, *rule_events(track)),
            averaged_events=dict.fromkeys(moves.cards.averaged, ENDLESS_CARDS),
            counts=counts,
        )

    @classmethod
    def overridden(
        cls, rules: Mapping[str, Any], changes: Mapping[str, object]
    ) -> dict[str, object]:
        """Return a track's rules with the changes made. Ladders and chutes merge into `jumps`.

        >>> TrackModel.overridden({"jumps": {1: 38, 4: 14}}, {"snakes.4": 2})
        {'jumps': {1: 38, 4: 2}}
        """
        changes = nested(changes)
        given = {name: changes.pop(name) for name in JUMP_RULES if name in changes}
        if not given:
            return super().overridden(rules, changes)
        jumps = rules.get("jumps", {})
        for name, change in list(given.items()):
            if is_none(change):
                cleared = jumps_named(name, jumps)
                jumps = {foot: end for foot, end in jumps.items() if foot not in cleared}
                del given[name]
            else:
                require_clear_meaning(name, change, jumps_named(name, jumps))
        return super().overridden({**rules, "jumps": {**jumps, **merged_jumps(given)}}, changes)

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        if not depth:
            self.moves.require_few_piles(roots[0])
        space = tabulated(self.moves, roots)
        return Exploration(space) if space else super().explore(roots, follow, depth, resumed)

    @property
    def players_interact(self) -> bool:
        """Whether tokens meet, free one another or draw from one deck."""
        track = self.rules
        return track.occupied != "share" or bool(track.hold) or not track.replacement

    @property
    def dice(self) -> Distribution | None:
        """The dice of every turn that isn't missed, unless they are chosen or are a deck."""
        return self.moves.rolls.options.get(None) if self.rules.replacement else None

    @property
    def board(self) -> Board:
        return Board(self.rules.squares, False, self.rules.jumps)

    def disputed_rules(self) -> Mapping[str, Sequence[object]]:
        return disputed(self.rules)


def tabulated(moves: TrackMoves, roots: Sequence[Hashable]) -> StateSpace | None:
    """Return what exploring from some squares would, or None if the track isn't plain enough.

    It is built with array operations, as most rolls go forward by their face and take any jump.
    `move` is asked about the others.
    """
    last, has_other_rules = moves.last, changed_rules(moves.track, besides=_KNOWN_RULES)
    if has_other_rules or not is_distribution(moves.dice) or not all(type(x) is int for x in roots):
        return None
    dice = {roll: chance for roll, chance in chances_of(moves.dice).items() if chance}
    fits = last < in_force().states and last * len(dice) <= allowance("moves")
    if not fits or not moves.plain_rolls.issuperset(dice):
        return None
    jumps, routes = list(moves.routes), moves.routes.values()
    events: list[Events] = [(), *(tuple([(name, ONE) for name in own]) for _, own in routes)]
    end, event = np.arange(last + 1, dtype=np.int32), np.zeros(last + 1, np.int32)
    end[jumps], event[jumps] = [square for square, _ in routes], np.arange(1, len(events))
    faces = [face for face in dice if isinstance(face, int)]
    ahead = np.minimum(np.arange(last)[:, None] + [min(face, last) for face in faces], last)
    ahead[[square for square in moves.guarded if square < last]] = last
    targets, codes = end[ahead], event[ahead]
    for cell in (ahead == last).ravel().nonzero()[0].tolist():
        square, place = divmod(cell, len(faces))
        result = moves.move(square, faces[place])
        if isinstance(result, Move):
            events.append(events_of(result))
            codes[square, place], result = len(events) - 1, result.state
        targets[square, place] = square_of(result)
    starts = np.minimum(np.arange(last + 2), last) * len(faces)
    reached = Digraph(starts, targets.ravel()).reachable_from(first := np.array(roots))
    reached[first] = False
    squares = np.concatenate([first, reached.nonzero()[0]])
    number, rolling = np.zeros(last + 1, np.int32), squares[squares < last]
    number[squares] = np.arange(len(squares))
    places = np.arange(len(faces) * len(rolling), dtype=np.int32) % len(faces)
    return StateSpace(
        squares.tolist(),
        *chain_offsets((squares < last) * len(faces)),
        number[targets[rolling].ravel()],
        Categorical.of(dice.values())[places],
        Categorical(places, faces),
        Categorical(codes[rolling].ravel(), events),
        np.ones(len(places), bool),
    )
