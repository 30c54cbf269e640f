"""Pickles of format 1, which hold the package's own objects, solvers and all.

An old object loads as a bag of its attributes. If users could hold it, the bag is then turned into
today's object, by `restore` and by public questions. The solvers' state is dropped.

In the words of format 1, a `Walk` is a chain on numbered nodes, whose `rests` are the step
boundaries. Its `leaning` is its condition, and a `Flow` has its solutions.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sympy

from exactboard.boards.loops.loop import Loop
from exactboard.boards.token_states import square_of
from exactboard.boards.tracks.track import Track
from exactboard.frozen import FrozenMap
from exactboard.limits import Limits
from exactboard.linalg.arrays import Categorical
from exactboard.models.dice.distribution import Distribution
from exactboard.models.game import Game, Move
from exactboard.numbers.enclosure import Enclosure, real_of
from exactboard.numbers.scalars import Scalar, expression
from exactboard.pickles.kinds import FORMAT, class_of
from exactboard.pickles.migrations import as_printed
from exactboard.pickles.restoring import NO_LIMITS, places_of, restore
from exactboard.pickles.storing import sum_of
from exactboard.questions.analysis import Analysis, analyze
from exactboard.questions.lengths.race import Race
from exactboard.results.matrix import NamedMatrix
from exactboard.results.table import Table, sum_over
from exactboard.transient.polynomials import RootSum

# The classes whose attributes are still the fields of a kind.
_KINDS = {
    "TrackState": "track state",
    "LoopState": "loop state",
    "Verdict": "verdict",
    "Verdicts": "verdicts",
    "Explanation": "explanation",
    "Finding": "finding",
    "Printed": "printed figure",
    "Spread": "sampling spread",
    "Observation": "observation",
    "Simulation": "simulation",
    "Row": "row",
    "Sweep": "sweep",
    "Report": "report",
    "Section": "section",
    "Rows": "rows",
    "Figure": "figure",
    "Working": "worked solution",
}
# The question behind each function that measured a table.
_QUESTIONS = {"_outcome": "outcomes", "_share": "long_run", "_visits": "visits"}
# An object can change its class only for one with the same layout in memory.
_BASES = {
    "Distribution": Distribution,
    "FairDice": Distribution,
    "FrozenMap": FrozenMap,
    "NamedMatrix": NamedMatrix,
}


@cache
def stand_in(name: str) -> object:
    """Return what stands for a class or a function of format 1."""
    if name in _KINDS:
        return class_of(_KINDS[name])
    if name in _CALLED:
        return _CALLED[name]
    return type(name, (_BASES[name], _Bag) if name in _BASES else (_Bag,), {})


class _Bag:
    """An old object's attributes. It also stands for a function, of which only the name is read."""

    def __init__(self, *_: object) -> None:
        pass

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def seat_sum(self) -> None:
        """Stand for the method of a race's bounds that an enclosure names as its source."""

    def __setstate__(self, state: Mapping[str, object]) -> None:
        vars(self).update(state)
        convert = _CONVERTED.get(type(self).__name__)
        if convert and (new := convert(self)) is not self:
            # The unpickler has handed the old object out already, so it is changed in place.
            vars(self).clear()
            vars(self).update(vars(new))
            object.__setattr__(self, "__class__", type(new))


class _Edge(NamedTuple):
    target: int
    chance: Scalar
    roll: object
    events: object
    ends_turn: bool


class _Leaning(NamedTuple):
    plain: _Bag
    chances: Mapping[int, Scalar]


# Models


def _board(family: type[Track | Loop], old: _Bag) -> Track | Loop:
    rules = {x.name: vars(old)[x.name] for x in fields(family) if x.name in vars(old)}
    if type(rules["dice"]) is FrozenMap:
        rules["dice"] = as_printed(dict(rules["dice"]))
    with NO_LIMITS:
        board = family(**rules)
    # The pickle of its game names these as methods of the board.
    game = board.game
    vars(board).update(_move=game.move, _finished=game.finished, _dice_at=game.dice)
    return board


def _distribution(old: _Bag) -> Distribution:
    with NO_LIMITS:
        return Distribution({outcome: expression(x) for outcome, x in old._chances.items()})


def _model(
    kind: str, body: object, rules: object, place: str = "", files: object = (), own: object = None
) -> object:
    if isinstance(body, _Bag):
        body = restore("cells", vars(body))
    source = {"place": place, "files": files, "own": own or {}}
    return restore("model", {"kind": kind, "body": body, "rules": rules, **source})


def _model_of(old: _Bag) -> object:
    """Return a checked model as it might have been read."""
    game = old.game
    rules = {} if old.goal is None else {"goal": list(old.goal)}
    if old.kind == "game":
        return _model("game", game, {"start": old.start, "values": old.values, **rules})
    if old.kind == "matrix":
        grid = _Bag()
        cells = [(i, j, x) for i in old.states for j, x in game.dice(i).items()]
        vars(grid).update(
            states=old.states, cells=cells, directed=True, rules={}, groups=old.layout.groups
        )
        finished = list(filter(game.finished, old.states))
        return _model("matrix", grid, {"finished": finished, "name": game.name, **rules})
    board = next(x for x in vars(game.move.__self__).values() if isinstance(x, Track | Loop))
    return _model(old.kind, None, {x.name: getattr(board, x.name) for x in fields(board)} | rules)


def _analysis_of(chain: _Bag) -> Analysis:
    """Return the analysis that a chain was made for."""
    walk, states = chain.walk, chain.states
    plain = walk.leaning.plain if walk.leaning else walk
    start = plain.initial and {states[node]: x for node, x in plain.initial.items()}
    model = _model_of(chain.model)
    by_turn = restore("analysis", model, walk.limits, {"start": start})
    # The pickle doesn't say what a step was. It was a roll if turns give another chain.
    by_roll = len(by_turn._view.chain.nodes) != len(plain.rows)
    by_roll = by_roll or set(by_turn.states) != {states[node] for node in plain.rests}
    endings = (tuple(chain.squares[node] for node in walk.finished),) if walk.leaning else ()
    view = {"start": start, "by_roll": by_roll, "conditions": endings}
    analysis: Analysis = restore("analysis", model, walk.limits, view)
    return analysis


def _communicating_class(old: _Bag) -> object:
    chain = old._chain
    if "class_of" not in vars(chain):
        chain.class_of = {x: each for each in _analysis_of(chain).classes for x in each.states}
    return chain.class_of[chain.states[min(old._nodes & chain.walk.rests)]]


def _played(kind: str, old: _Bag) -> object:
    renamed = {"_period" if name == "_lap" else name: x for name, x in vars(old).items()}
    return restore(kind, {"_digits": None, **renamed})


# Lengths and races


def _chain(
    rows: Mapping[int, Mapping[int, Scalar]],
    boundaries: Collection[int],
    finished: Collection[int],
    start: object,
) -> object:
    entries = [(i, j, x) for i, row in rows.items() for j, x in row.items()]
    sources, targets, probabilities = zip(*entries, strict=True)
    arrays = np.array(sources), np.array(targets), Categorical.of(probabilities)
    return restore("chain", *arrays, list(rows), list(boundaries), list(finished), start, None)


def _walk_length(old: _Bag) -> object:
    walk = old._walk
    chain = _chain(walk.rows, walk.rests, walk.finished, walk.initial)
    return restore("length", restore("absorption time", chain), old._limits)


def _ended_length(old: _Bag) -> object:
    return restore("length", restore("conditional time", old._plain._law.chain), old._limits)


def _laws(sums: _Bag) -> list[object]:
    """Return the laws of a race's players, whose lengths have been converted by now."""
    return [length._law for length in sums.players]


def _race_length(old: _Bag) -> object:
    return restore("length", restore("race time", _laws(old._sums), old._stride), old._limits)


# Tables


def _table(old: _Bag) -> object:
    """Convert a table, whose measure was a function with its first arguments filled in."""
    function, (first, *others) = old._measure.func.__name__, old._measure.args
    if function == "_chance":
        return restore("race", _laws(first), first.limits).wins
    measure: Callable[[frozenset[int]], sympy.Expr]
    if function == "sum_over":
        limits, measure = Limits(), partial(sum_over, first)
    else:
        walk = first if function == "formula" else first.walk
        by_node = cache(partial(_table_by_node, function, walk, *others))
        limits, measure = walk.limits, lambda nodes: _sum_over_nodes(by_node(), nodes)
    places = places_of(vars(old._places.layout), old._places.nodes, old._places.parts)
    with limits:
        table = Table(places, measure, old._keys)
    table._known.update(old._known)
    return table


def _table_by_node(function: str, walk: _Bag, argument: Any = None) -> Table:
    """Ask a table's question again, of a game whose squares are the walk's nodes."""
    if function == "_class_share":
        return _as_game(walk, {min(argument & walk.rests): 1}).stationary
    if walk.leaning:
        plain, chances = walk.leaning
        game = _as_game(plain, plain.initial)
        game = game.given(*(plain.finished & chances.keys()).intersection(game.absorbing))
    else:
        game = _as_game(walk, walk.initial)
    if function == "formula":
        return game.after(argument)
    table: Table = getattr(game, _QUESTIONS[function])
    return table


def _as_game(walk: _Bag, start: Mapping[int, Scalar | int]) -> Analysis:
    game = Game(
        start=min(start),
        dice=lambda node: Distribution({j: expression(x) for j, x in walk.rows[node].items()}),
        move=lambda _, target: Move(target, again=target not in walk.rests),
        finished=lambda node: node in walk.finished,
    )
    return analyze(game, limits=walk.limits).starting_at(start)


def _sum_over_nodes(by_node: Table, nodes: Collection[int]) -> sympy.Expr:
    return sum_of(by_node, [node for node in nodes if node in by_node])


# Enclosures


class _PartOfMoment(NamedTuple):
    """Some terms of a race's moment, which format 1 added up seat by seat.

    A term is E[Nᵏ; the seat wins] for the number of rounds N, and is listed as (seat, k). No
    question gives one, so the whole moment is asked for once each seat has a term of its order.
    A moment of `rounds` has only those; one of `moves` has lower terms too, down to `wins`.
    """

    race: Race
    terms: frozenset[tuple[int, int]]
    has_wins: bool = False


def _enclosure(old: _Bag) -> object:
    function, arguments = old._source.func, old._source.args
    if function.__name__ == "seat_sum":
        race, (seat, power) = _race_of(function.__self__), arguments
        value = _PartOfMoment(race, frozenset([(seat, power)])) if power else race.wins[seat + 1]
    elif function.__name__ == "_combined":
        value = _combined(*arguments)
    elif function.__name__ == "_absolute":
        value = abs(arguments[0])
    else:
        value = arguments[0] ** sympy.Rational(*arguments[1:])
    if isinstance(value, _PartOfMoment):
        order = max(power for _, power in value.terms)
        if not value.terms >= {(seat, order) for seat in range(len(value.race.wins))}:
            vars(old)["part"] = value
            return old
        value = (value.race.moves if value.has_wins else value.race.rounds).moment(order)
    return Enclosure(real_of(value), old._places)


def _combined(operation: Callable[..., object], *operands: object) -> object:
    parts = [x.part for x in operands if isinstance(x, _Bag)]
    if not parts:
        return operation(*operands)
    has_wins = any(x.has_wins for x in parts) or any(isinstance(x, Enclosure) for x in operands)
    return _PartOfMoment(parts[0].race, frozenset().union(*(x.terms for x in parts)), has_wins)


def _race_of(old: _Bag) -> Race:
    """Return the race behind some bounds. Each player waits for the node `done`."""
    if "race" not in vars(old):
        laws = {
            x: restore("absorption time", _chain(x.matrix, x.matrix, [x.done], x.start))
            for x in old.players
        }
        vars(old)["race"] = restore("race", [laws[x] for x in old.players], old.limits)
    race: Race = old.race
    return race


# What each old name has become

# What a pickle calls with arguments, and the public classes that kept their attributes.
_CALLED: dict[str, Callable[..., object]] = {
    "Game": Game,
    "Move": Move,
    "RootSum": RootSum,
    "Edge": _Edge,
    "Leaning": _Leaning,
    "Source": _model,
    "Pause": lambda _: restore("no roll"),
    "square_of": square_of,
    "rational": lambda x: restore("number", int(x.p), int(x.q)),
    "_unpickled": partial(restore, "rational function"),
    "_restored": lambda model, limits, view: restore("analysis", model, limits, vars(view)),
    "_to_roll": lambda _, roll: roll,
}
# What a bag turns into, once it has its attributes.
_CONVERTED: dict[str, Callable[[_Bag], object]] = {
    "Track": partial(_board, Track),
    "Loop": partial(_board, Loop),
    "Distribution": _distribution,
    "FairDice": lambda x: restore("dice", x.notation, [y for y in x._chances if type(y) is tuple]),
    "FrozenMap": lambda x: restore("frozen", x._items, FORMAT),
    "NamedMatrix": lambda x: restore("matrix", *x.shape, x.todok(), vars(x).get("_names", ())),
    "CommunicatingClass": _communicating_class,
    "ShortestWins": lambda x: _analysis_of(x._chain).shortest_wins,
    "Played": partial(_played, "rolls"),
    "Repeated": partial(_played, "repeated rolls"),
    "WalkLength": _walk_length,
    "EndedLength": _ended_length,
    "Race": lambda x: restore("race", _laws(x._sums), x._sums.limits),
    "RaceLength": _race_length,
    "Table": _table,
    "Enclosure": _enclosure,
}
