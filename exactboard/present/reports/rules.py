"""The rules in force, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from exactboard.analysis.analysis import Analysis, view_of
from exactboard.games.dice import FairDice
from exactboard.games.distribution import Distribution
from exactboard.games.loop.loop import Loop
from exactboard.games.track.track import Track
from exactboard.notation.numbers import shortened, text
from exactboard.present.reports.document import Block, Rows, few, plural

Lines = Iterator[tuple[str, str]]

_OVERSHOOT = {
    "stay": "a roll past the end doesn't move",
    "win": "a roll past the end wins",
    "bounce": "a roll past the end counts back from it",
}


def rules_in_force(analysis: Analysis) -> Iterator[Block]:
    """Yield the rules, the view, and the notes on how the model was read."""
    source = view_of(analysis).spec
    if source.body is not None:
        lines = _other(analysis)
    else:
        board = source.board
        lines = _track(board) if isinstance(board, Track) else _loop(board)
    yield Rows([*lines, *_view(analysis), *(("note", note) for note in analysis.notes)])


def step_name(analysis: Analysis) -> str:
    """Return what this view's steps are called."""
    if view_of(analysis).by_roll:
        return "roll"
    return "step" if view_of(analysis).spec.kind == "matrix" else "turn"


def _track(track: Track) -> Lines:
    start = f"on {track.start}" if track.start else "off the board"
    yield "board", f"{plural(track.squares, 'square')}; play starts {start}"
    yield "dice", _dice(track._dice)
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
        penalty = "ends the turn unmoved" if track.again_penalty == "stop" else "restarts the token"
        limit = f"; number {track.again_limit} in a turn {penalty}" if track.again_limit else ""
        yield "roll_again", f"another roll after {few(track.roll_again)}{limit}"
    if track.miss:
        yield "miss", few(f"{plural(turns, 'turn')} on {at}" for at, turns in track.miss.items())


def _loop(loop: Loop) -> Lines:
    yield "board", f"a ring of {plural(loop._size, 'square')}; play starts on 0"
    yield "dice", _dice(loop._dice)
    if any(isinstance(roll, tuple) for roll in loop._dice):
        again = "earn another roll" if loop.doubles_again else "earn no extra roll"
        limit = f"; {loop._speed_limit} running go to jail" if loop._speed_limit else ""
        yield "doubles", again + limit
    if loop.jail is not None:
        yield "jail", f"on {loop.jail}; {_jail(loop)}"
    if loop.jumps:
        yield "jumps", few(f"{square}→{move}" for square, move in loop.jumps.items())
    for name, deck in loop.decks.items():
        where, moves = few(deck["squares"]) or "no square", few(deck["moves"]) or "none"
        yield name, f"{plural(deck['size'], 'card')}, on {where}; moves: {moves}"
    if loop.decks:
        followed = "is followed by" if loop.chain_cards else "doesn't trigger"
        yield "cards", f"drawn with replacement; a card {followed} a card or jump where it ends"


def _jail(loop: Loop) -> str:
    arrival = "being jailed ends the turn" if loop.jail_ends_turn else "the turn goes on"
    if not loop.jail_tries:
        return f"{arrival}; a prisoner pays to leave at once"
    again = "earn another roll" if loop.jail_doubles_again else "earn no extra roll"
    tries = plural(loop.jail_tries, "turn")
    return f"{arrival}; a prisoner has {tries} to roll doubles, which {again}"


def _other(analysis: Analysis) -> Lines:
    chain = view_of(analysis).unconditioned
    label = chain.layout.label
    yield "states", few(map(label, analysis.states), most=8)
    if isinstance(dice := chain.model.game.dice, Distribution):
        yield "dice", _dice(dice)
    yield "finished", few(map(label, chain.squares_of(chain.finished))) or "never"


def _view(analysis: Analysis) -> Lines:
    view, model = view_of(analysis), view_of(analysis).model
    if view.start is None:
        yield "start", "not given"
    elif (
        view_of(analysis).spec.body is not None
        or view.start != view_of(analysis).compiled.usual_start
    ):
        starts = (text(x) if p == 1 else f"{text(x)} ({p})" for x, p in view.start.items())
        yield "start", few(starts)
    values: Mapping[str, Any] = view_of(analysis).spec.rules.get("values", {})
    if values:
        yield "values", few(f"{symbol} = {value}" for symbol, value in values.items())
    if symbols := view_of(analysis).unconditioned.all_symbols:
        yield "symbols", few(symbols)
    if model.goal is not None:
        yield "goal", few(model.goal)
    for condition in view.conditions:
        yield "given", f"that play ends{' on ' + few(condition) if condition else ''}"
    if view.by_roll:
        yield "steps", "each roll is a step"


def _dice(dice: Distribution) -> str:
    if isinstance(dice, FairDice):
        return dice.notation
    return few(f"{text(face)} ({shortened(chance)})" for face, chance in dice.items())
