"""The family of tracks: what questions, reports and pictures need to know about one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from exactboard.games.chain import Chain
from exactboard.games.compiled import Start
from exactboard.games.dice import dice_in_words
from exactboard.games.distribution import Distribution
from exactboard.games.explore import Exploration, Follow
from exactboard.games.model import Board, JointChain, Lines
from exactboard.games.rules.board_model import BoardModel, Counter
from exactboard.games.rules.cards import decks_in_words
from exactboard.games.rules.fields import several
from exactboard.games.rules.overrides import nested, overridden
from exactboard.games.track.drawing import DrawingMoves
from exactboard.games.track.jumps import JUMP_RULES, merged_jumps
from exactboard.games.track.tabulated import tabulated
from exactboard.games.track.track import Track, moves_of
from exactboard.limits import in_force
from exactboard.notation.numbers import shortened
from exactboard.notation.words import few, plural

_OVERSHOOT = {
    "stay": "a roll past the end doesn't move",
    "win": "a roll past the end wins",
    "bounce": "a roll past the end counts back from it",
}
_OCCUPIED = {
    "bump": "a token that is landed on goes back to the start",
    "swap": "a token that is landed on goes where the mover stood",
    "block": "a move that would end on another token isn't made",
}


class TrackModel(BoardModel):
    """The model of a track."""

    rules: Track

    @staticmethod
    def of(track: Track) -> TrackModel:
        """Return the model that these rules make."""
        jump_events = (own[1] for _, own in moves_of(track).routes.values())
        most_missed = max(track.miss.values(), default=0)
        # A run of more extra rolls than there are squares has gone round a cycle.
        counters = [
            Counter("miss", most_missed, lambda state: state.missing > in_force().states),
            Counter("again_limit", track.again_limit, lambda x: x.again > track.squares + 1),
        ]
        return TrackModel(
            rules=track,
            game=track.game,
            start=track.start,
            layout=moves_of(track).line.layout,
            events=("ladder", "chute", *jump_events, *_square_events(track)),
            averaged_events=frozenset(moves_of(track).cards.averaged),
            counters=counters,
        )

    @staticmethod
    def overridden(rules: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return a track's rules with the changes made. Ladders and chutes merge into `jumps`.

        >>> TrackModel.overridden({"jumps": {1: 38, 4: 14}}, {"snakes.4": 2})
        {'jumps': {1: 38, 4: 2}}
        """
        changes = nested(changes)
        if not changes.keys().isdisjoint(JUMP_RULES):
            others = {key: value for key, value in changes.items() if key not in JUMP_RULES}
            changes = others | {"jumps": merged_jumps(changes)}
        return overridden(rules, changes)

    def explore(self, roots: Sequence[Hashable], follow: Follow | None = None) -> Exploration:
        """Return the state space that some states lead to."""
        if isinstance(moves := moves_of(self.rules), DrawingMoves):
            moves.require_few_piles(roots[0])
        space = tabulated(moves, roots)
        return super().explore(roots, follow) if space is None else Exploration(space)

    @property
    def joint_chain(self) -> Callable[[Sequence[Start]], JointChain] | None:
        """What makes the joint chain, if tokens meet, free one another or draw from one deck."""
        track = self.rules
        if track.occupied == "share" and not track.hold and track.replacement:
            return None
        from exactboard.games.track.joint import joint_chain

        return partial(joint_chain, track)

    @property
    def dice(self) -> Distribution | None:
        """The dice of every turn that isn't missed, unless they are chosen or are a deck."""
        return moves_of(self.rules).rolls.options.get(None) if self.rules.replacement else None

    @property
    def board(self) -> Board:
        """The board, tagged with its special squares."""
        track = self.rules
        kinds = {
            "miss turns": {square: f"miss {shortened(n)}" for square, n in track.miss.items()},
            "held while alone": dict.fromkeys(track.hold, "hold"),
            "move again by the roll": dict.fromkeys(track.repeat, "repeat"),
            "roll again": dict.fromkeys(track.extra_roll, "roll"),
            "only some faces leave": dict.fromkeys(track.leave_with, "sticky"),
            "draw a card": {at: name for name, x in track.decks.items() for at in x["squares"]},
            "an opening throw leads here": {at: f"by {key}" for key, at in track.opening.items()},
        }
        tags: dict[Hashable, str] = {}
        for square, tag in (pair for own in kinds.values() for pair in own.items()):
            tags[square] = f"{tags[square]}, {tag}" if square in tags else tag
        rule, *others = [rule for rule, own in kinds.items() if own] or [""]
        return Board(track.squares, False, track.jumps, tags, "special square" if others else rule)

    def rules_in_words(self, chain: Chain) -> Lines:
        """Yield the rules as a report states them."""
        track = self.rules
        start = f"on {track.start}" if track.start else "off the board"
        yield "board", f"{plural(track.squares, 'square')}; play starts {start}"
        yield "dice", " or ".join(map(dice_in_words, moves_of(track).options.values()))
        if not track.replacement:
            yield "replacement", "none: the faces are one deck, shuffled when it is used up"
        yield "overshoot", f"{track.overshoot}: {_OVERSHOOT[track.overshoot]}"
        if ladders := [f"{a}→{b}" for a, b in track.jumps.items() if b > a]:
            yield "ladders", few(ladders)
        if chutes := [f"{a}→{b}" for a, b in track.jumps.items() if b < a]:
            yield "chutes", few(chutes)
        if track.chain_jumps:
            yield "chain_jumps", "a jump that ends on another takes that too"
        if track.enter is not None:
            yield "enter", f"only these faces leave the start: {few(track.enter) or 'none'}"
        if track.roll_again:
            penalty = (
                "ends the turn unmoved" if track.again_penalty == "stop" else "restarts the token"
            )
            limit = f"; number {track.again_limit} in a turn {penalty}" if track.again_limit else ""
            faces = few(several(track.roll_again))
            yield "roll_again", f"another roll after {faces}{limit}"
        yield from (
            (name, words) for name, words in _special_in_words(track) if getattr(track, name)
        )
        yield from decks_in_words(track.decks, chained=track.chain_cards)
        if track.occupied != "share":
            yield "occupied", f"{track.occupied}: {_OCCUPIED[track.occupied]}"

    def event_labels(self, events: Iterable[str]) -> dict[str, str]:
        """Return the events of special squares. A report has a section of its own for jumps."""
        return {name: name for name in _square_events(self.rules)}

    def disputed_rules(self) -> Mapping[str, Sequence[Any]]:
        """Return the rules that people differ on, each with its common values."""
        jumps = self.rules.jumps
        faces = moves_of(self.rules).rolls.faces.values()
        highest = sorted(face for face in faces if isinstance(face, int))[-1:]
        return {
            "start": [0, 1],
            "overshoot": ["stay", "win", "bounce"],
            "roll_again": [[], highest],
            "again_limit": [0, 3],
            "again_penalty": ["stop", "restart"],
            "chain_jumps": [False, True] if {*jumps} & {*jumps.values()} else [],
        }


def _square_events(track: Track) -> list[str]:
    return ["repeat"] * bool(track.repeat) + [f"card {name}" for name in track.decks]


def _special_in_words(track: Track) -> Lines:
    yield "opening", "from the start, " + few(f"{key}→{at}" for key, at in track.opening.items())
    yield "groups", few(f"{name} ({plural(len(x), 'square')})" for name, x in track.groups.items())
    sticky = (f"{at} by {' or '.join(map(str, x)) or 'none'}" for at, x in track.leave_with.items())
    yield "leave_with", f"only these faces leave: {few(sticky)}"
    yield "repeat", f"the same roll moves a token on from {few(track.repeat, most=16)}"
    yield "miss", few(f"{plural(turns, 'turn')} on {at}" for at, turns in track.miss.items())
    yield "hold", f"a token misses its turns while it is alone on {few(track.hold)}"
    yield "extra_roll", f"another roll on {few(track.extra_roll)}"
