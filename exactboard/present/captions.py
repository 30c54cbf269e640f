"""What reports and pictures say of each kind of model: its rules, its steps and its events."""

from collections.abc import Hashable, Iterator
from typing import Literal

from exactboard.boards.board_model import BoardModel, rule_events
from exactboard.boards.cards import decks_in_words
from exactboard.boards.loops.loop import Loop, LoopModel
from exactboard.boards.rules import changed_rules
from exactboard.boards.tracks.track import OVERSHOOT
from exactboard.boards.tracks.track_model import TrackModel
from exactboard.models.chain import Chain
from exactboard.models.dice.kinds import dice_in_words
from exactboard.models.game_model import DiceModel, ExplodingModel
from exactboard.models.matrix import MatrixModel
from exactboard.models.model import Model
from exactboard.models.replay import ReplayedModel
from exactboard.questions.analysis import Analysis
from exactboard.questions.rewards import visits_played
from exactboard.results.display import few, plural
from exactboard.results.table import Table

# Rules in words, each after its label.
Lines = Iterator[tuple[str, str]]


def report_type(model: Model) -> Literal["ending", "endless", "matrix", "generator", "dice"]:
    """Return which report suits a model."""
    match model:
        case DiceModel() | ExplodingModel():
            return "dice"
        case MatrixModel():
            return "generator" if model.time == "continuous" else "matrix"
        case ReplayedModel() if not model.matrix.space.finished.any():
            return "endless"
    return "ending" if model.can_end else "endless"


def step_name(analysis: Analysis) -> str:
    """Return what a view's steps are called."""
    view = analysis._view
    if view.by_roll or isinstance(view.model, DiceModel):
        return "roll"
    return "turn" if view.model.has_dice else "step"


def captioned_visits(analysis: Analysis) -> tuple[str, Table]:
    """Return a caption, and the expected visits to each square without any missed turns."""
    view, step = analysis._view, step_name(analysis)
    with view.limits:
        played = visits_played(view.chain)
    if played is None:
        return f"{step}s begun there", analysis.visits
    return f"{step}s played from there", played


def long_run_unit(model: Model, step: str) -> str:
    """Return what a state has a share of in the long run."""
    return "time" if model.time == "continuous" else f"{step}s that end there"


def shown_events(chain: Chain) -> list[str]:
    """Return the events that a report lists, in order."""
    match model := chain.model:
        case TrackModel():
            return list(dict.fromkeys(rule_events(model.rules)))  # Jumps have their own section.
        case LoopModel() if model.rules.jail is None:
            return sorted(chain.events - {"jailed", "speeding"}, key=str)
    return sorted(chain.events, key=str)


def square_tags(model: Model) -> tuple[dict[Hashable, str], str]:
    """Return what a picture writes on a board's special squares, and what its legend calls them."""
    assert isinstance(model, BoardModel)
    tags: dict[Hashable, str] = {}
    legend = ""
    for name, own in changed_rules(model.rules).items():
        if not own.tag:
            continue
        value = getattr(model.rules, name)
        by_square = own.tag(value) if callable(own.tag) else dict.fromkeys(value, own.tag)
        if by_square:
            legend = "special square" if legend else own.legend
        for square, tag in by_square.items():
            tags[square] = f"{tags[square]}, {tag}" if square in tags else tag
    return tags, legend


def words_give_start(model: Model) -> bool:
    """Say whether `rules_in_words` tells where play usually starts."""
    return isinstance(model, BoardModel | DiceModel) or model.is_program


def rules_in_words(chain: Chain) -> Lines:
    """Yield a model's rules as a report states them."""
    match model := chain.model:
        case TrackModel():
            yield from _track_in_words(model)
            yield from _special_rules_in_words(model)
        case LoopModel():
            yield from _loop_in_words(model)
            yield from _special_rules_in_words(model)
        case DiceModel():
            yield "dice", dice_in_words(model.game.dice)
        case _:
            yield from _chain_in_words(chain)


def _chain_in_words(chain: Chain) -> Lines:
    """Yield what can be read off the chain of a model that has no rules to state."""
    model, whole = chain.model, chain.unconditioned or chain
    label = whole.layout.label
    yield "states", few(map(label, chain.states_of(chain.step_boundaries)), most=8)
    if model.dice is not None:
        yield "dice", dice_in_words(model.dice)
    yield "finished", few(map(label, whole.squares_of(whole.finished))) or "never"
    if model.time == "continuous":
        yield "time", "continuous"
    elif isinstance(model, MatrixModel | ReplayedModel) and not model.counts_visits:
        yield "rewards", "a state earns on arrival"


def _track_in_words(model: TrackModel) -> Lines:
    track = model.rules
    start = f"on {track.start}" if track.start else "off the board"
    yield "board", f"{plural(track.squares, 'square')}; play starts {start}"
    yield "dice", " or ".join(map(dice_in_words, model.moves.options.values()))
    yield "overshoot", f"{track.overshoot}: {OVERSHOOT[track.overshoot]}"
    if ladders := [f"{a}→{b}" for a, b in track.jumps.items() if b > a]:
        yield "ladders", few(ladders)
    if chutes := [f"{a}→{b}" for a, b in track.jumps.items() if b < a]:
        yield "chutes", few(chutes)


def _loop_in_words(model: LoopModel) -> Lines:
    loop, moves = model.rules, model.moves
    yield "board", f"a ring of {plural(moves.size, 'square')}; play starts on 0"
    yield "dice", dice_in_words(moves.dice)
    if any(isinstance(roll, tuple) for roll in moves.dice):
        again = "earn another roll" if loop.doubles_again else "earn no extra roll"
        limit = f"; {moves.doubles_limit} running go to jail" if moves.doubles_limit else ""
        yield "doubles", again + limit
    if loop.jail is not None:
        yield "jail", f"on {loop.jail}; {_jail_in_words(loop)}"


def _jail_in_words(loop: Loop) -> str:
    arrival = "being jailed ends the turn" if loop.jail_ends_turn else "the turn goes on"
    if not loop.jail_tries:
        return f"{arrival}; a prisoner pays to leave at once"
    again = "earn another roll" if loop.jail_doubles_again else "earn no extra roll"
    tries = plural(loop.jail_tries, "turn")
    choice = ", and may pay a fine in place of any try" if loop.jail_choice else ""
    return f"{arrival}; a prisoner has {tries} to roll doubles, which {again}{choice}"


def _special_rules_in_words(model: BoardModel) -> Lines:
    """Yield the rules that are set and have words of their own, and then the decks."""
    rules = model.rules
    for name, own in changed_rules(rules).items():
        if own.words:
            yield name, own.words(rules)
    yield from decks_in_words(rules.decks, chained=rules.chain_cards)
