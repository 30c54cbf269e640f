"""The family of tracks: what questions, reports and pictures need to know about one."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from exactboard.games.chain import Chain
from exactboard.games.dice import dice_in_words
from exactboard.games.distribution import Distribution
from exactboard.games.model import Board, Lines
from exactboard.games.rules.board_model import BoardModel, Counter
from exactboard.games.rules.overrides import nested, overridden
from exactboard.games.track.jumps import JUMP_RULES, events, merged_jumps
from exactboard.games.track.track import Track, moves_of
from exactboard.limits import in_force
from exactboard.notation.layout import Layout
from exactboard.notation.numbers import shortened
from exactboard.notation.words import few, plural

_OVERSHOOT = {
    "stay": "a roll past the end doesn't move",
    "win": "a roll past the end wins",
    "bounce": "a roll past the end counts back from it",
}


class TrackModel(BoardModel):
    """The model of a track."""

    event_name = "jump"

    rules: Track

    @staticmethod
    def of(track: Track) -> TrackModel:
        """Return the model that these rules make."""
        jump_events = (events(*jump)[1] for jump in track.jumps.items())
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
            layout=Layout(range(track.squares + 1)),
            events=("ladder", "chute", *jump_events),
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

    @property
    def dice(self) -> Distribution:
        """The dice of every turn that isn't missed."""
        return moves_of(self.rules).dice

    @property
    def board(self) -> Board:
        """The board, tagged with its missed turns."""
        missed = self.rules.miss.items()
        tags: dict[Hashable, str] = {square: f"miss {shortened(n)}" for square, n in missed}
        return Board(self.rules.squares, False, self.rules.jumps, tags, "miss turns")

    def rules_in_words(self, chain: Chain) -> Lines:
        """Yield the rules as a report states them."""
        track = self.rules
        start = f"on {track.start}" if track.start else "off the board"
        yield "board", f"{plural(track.squares, 'square')}; play starts {start}"
        yield "dice", dice_in_words(self.dice)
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
            yield "roll_again", f"another roll after {few(track.roll_again)}{limit}"
        if track.miss:
            yield (
                "miss",
                few(f"{plural(turns, 'turn')} on {at}" for at, turns in track.miss.items()),
            )

    def event_labels(self, events: Iterable[str]) -> dict[str, str]:
        """Return each jump's event, labelled with its ends."""
        jumps = self.rules.jumps.items()
        return {f"jump {a}": f"{'ladder' if b > a else 'chute'} {a}→{b}" for a, b in jumps}

    def disputed_rules(self) -> Mapping[str, Sequence[Any]]:
        """Return the rules that people differ on, each with its common values."""
        jumps = self.rules.jumps
        highest = sorted(face for face in self.dice if isinstance(face, int))[-1:]
        return {
            "start": [0, 1],
            "overshoot": ["stay", "win", "bounce"],
            "roll_again": [[], highest],
            "again_limit": [0, 3],
            "again_penalty": ["stop", "restart"],
            "chain_jumps": [False, True] if {*jumps} & {*jumps.values()} else [],
        }
