"""From values and results to calls of `exactboard.restore` on plain data.

A lazy result is stored as the question that it answers, asked of the stored model. A model's
Python functions may not pickle, so its lengths and races are stored as their chains instead, and
its tables as their values.
"""

import copyreg
import dataclasses
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import singledispatch
from pathlib import Path
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import sympy

from exactboard.boards import catalogue
from exactboard.errors import ExactboardError, UnknownKeyError
from exactboard.formats.matrix.check import for_storing
from exactboard.frozen import FrozenMap
from exactboard.lazy import LazyResult, Recipe
from exactboard.markov.sparse_chain import SparseChain
from exactboard.markov.state_space import Pause
from exactboard.models.dice.distribution import Distribution, Weighted
from exactboard.models.dice.exploding import EndlessTable, ExplodingDice
from exactboard.models.dice.kinds import NamedDice
from exactboard.models.game import Game
from exactboard.models.programs.endings import Fields
from exactboard.models.programs.program import Program
from exactboard.numbers.balls import Guarded
from exactboard.numbers.enclosure import Enclosure, real_of
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import Ratio
from exactboard.pickles.kinds import CLASSES, FORMAT
from exactboard.pickles.restoring import restore
from exactboard.questions.front.base import Questions
from exactboard.questions.lengths.laws import AbsorptionTime, ConditionalLength
from exactboard.questions.lengths.passage import LawOfPlay
from exactboard.questions.lengths.race_sums import RaceLength
from exactboard.questions.sequences import Played
from exactboard.questions.view import Equilibrium, ModelView
from exactboard.results.matrix import NamedMatrix
from exactboard.results.open_table import OpenTable
from exactboard.results.table import Table

_KINDS = {f"exactboard.{place}": kind for kind, place in CLASSES.items()}
_ATOMS = {int, str, bool, float, range, type(None)}
# The extra digits of an enclosure that can't be stored with its question.
_SPARE_DIGITS = 20


class _Call:
    """What pickles as a call of `restore`."""

    def __init__(self, kind: str, *parts: object) -> None:
        self.arguments = kind, *map(_plain, parts)

    def __reduce__(self) -> tuple[object, ...]:
        return restore, self.arguments


# While a pickle is written, the results that share a recipe share its call.
_calls: WeakValueDictionary[Recipe, _Call] = WeakValueDictionary()


def reduced(value: object) -> tuple[object, ...]:
    """Return what `pickle` should store for a value, as `__reduce__` does."""
    if type(value) is Distribution:
        chances = {key: Fraction(x.p, x.q) if x.is_Rational else x for key, x in value.items()}
        return Distribution, (chances,)
    if type(value) is Game:
        fields = {name: _board_function(value, name) or x for name, x in _fields(value).items()}
        return copyreg.__newobj__, (Game,), _plain(fields)  # type: ignore[attr-defined]
    call = _by_fields(value) or _call(value)
    if call is None:
        raise pickle.PicklingError(
            f"This {type(value).__name__} can't be pickled, as the question that it answers is "
            "not known. Ask it with a list in place of an iterator."
        )
    return call.__reduce__()


def _plain(value: Any) -> object:
    """Return a value with a call in place of each internal object that has no hook of its own."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return value if _ATOMS.issuperset(map(type, value)) else kind(map(_plain, value))
    if kind is dict:
        return {_plain(key): _plain(each) for key, each in value.items()}
    if kind in _ATOMS or kind in copyreg.dispatch_table or isinstance(value, LazyResult):
        return value
    return _by_fields(value) or _call(value) or value


def _fields(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        # A field may be a descriptor, which would work a deferred value out.
        held = getattr(value, "__dict__", {})
        names = (x.name for x in dataclasses.fields(value) if x.init)
        return {name: held[name] if name in held else getattr(value, name) for name in names}
    if isinstance(value, tuple):
        return dict(value._asdict())  # type: ignore[attr-defined]
    fields = dict(vars(value))
    if isinstance(value, LazyResult):
        fields["_limits"] = fields.pop("_recipe").limits
    return fields


def _by_fields(value: object) -> _Call | None:
    """Return the call for a class that `kinds.py` lists."""
    kind = _KINDS.get(f"{type(value).__module__}:{type(value).__name__}")
    if isinstance(value, Played) and value._digits:
        return None  # Its probability may be known only by bounds, so its question is stored.
    if kind is None:
        return None
    if isinstance(value, str):
        return _Call(kind, _fields(value), str(value))
    return _Call(kind, _fields(value))


@singledispatch
def _call(value: object) -> _Call | None:
    """Return the call that rebuilds a value, if it needs one."""
    return None


def _stored_as(cls: type, kind: str, parts: Callable[[Any], tuple[object, ...]]) -> None:
    """Store a class under a word of `restoring.py`, with the parts that its maker takes."""
    _call.register(cls, lambda value: _Call(kind, *parts(value)))


def _chain(chain: SparseChain) -> tuple[object, ...]:
    matrix, sets = chain.matrix, (chain.nodes, chain.step_boundaries, chain.finished)
    initial = chain.initial and dict(chain.initial)
    arrays = matrix.sources, matrix.targets, matrix.entries.compact
    return *arrays, *map(list, sets), initial, chain.digits


def _view(view: ModelView) -> tuple[object, ...]:
    fields = {name: x for name, x in _fields(view).items() if name != "compiled"}
    spec = fields.pop("spec")
    if view.model.is_program and (changed := view.model.original.world.changed_since()):  # type: ignore[attr-defined]
        raise pickle.PicklingError(
            f"{', '.join(changed)} changed after this program was analysed, and a pickle would "
            "hold the new value. Call analyze again."
        )
    if view.model.is_program and spec.kind == "function":
        # A program takes along any source that no file holds.
        spec = dataclasses.replace(spec, kind="program", body=Program(spec.body))
    if spec.kind == "matrix":
        with view.limits:
            spec = dataclasses.replace(spec, body=for_storing(spec.body, spec.rules))
    return spec, fields.pop("limits"), fields, FORMAT


_stored_as(Ratio, "fraction", lambda x: (int(x.p), int(x.q)))
_stored_as(RationalFunction, "rational function", lambda x: (x.symbols, *_terms(x)))
_stored_as(np.ndarray, "array", lambda x: (x.tolist(), x.dtype.name))
_stored_as(np.generic, "array item", lambda x: (x.item(), x.dtype.name))
_stored_as(Guarded, "guarded number", lambda x: x.args)
_stored_as(Path, "path", lambda x: (str(x),))
_stored_as(FrozenMap, "frozen", lambda x: (dict(x), FORMAT))
_stored_as(Fields, "fields", lambda x: (dict(x),))
_stored_as(Weighted, "weights", lambda x: (dict(x.weights),))
_stored_as(Equilibrium, "equilibrium", lambda x: (dict(x),))
_stored_as(Pause, "no roll", lambda _: ())
_stored_as(NamedDice, "dice", lambda x: (x.notation, [y for y in x if isinstance(y, tuple)]))
_stored_as(ExplodingDice, "exploding dice", lambda x: (x.notation, dict(x.rest)))
_stored_as(UnknownKeyError, "unknown key", lambda x: x.args)
_stored_as(NamedMatrix, "matrix", lambda x: (*x.shape, x.todok(), list(x._names)))
_stored_as(SparseChain, "chain", _chain)
_stored_as(ModelView, "analysis", _view)
_stored_as(AbsorptionTime, "absorption time", lambda x: (x.chain,))
_stored_as(ConditionalLength, "conditional time", lambda x: (x._plain.chain,))
_stored_as(RaceLength, "race time", lambda x: (_players(x._players), x._stride))


def _terms(function: RationalFunction) -> list[dict[tuple[int, ...], int]]:
    sides = function.numerator.to_dict(), function.denominator.to_dict()
    return [{tuple(map(int, powers)): int(x) for powers, x in side.items()} for side in sides]


def _players(players: Sequence[AbsorptionTime]) -> list[_Call | None]:
    """Return a call for each player. Those who share a length share its call."""
    calls = {player: _call(player) for player in dict.fromkeys(players)}
    return [calls[player] for player in players]


@_call.register
def _sympy_call(value: sympy.Basic) -> _Call | None:
    if type(value) not in copyreg.dispatch_table:
        return None
    if isinstance(value, sympy.Sum):
        return _Call("sum", *value.args)
    return _Call("number", value.p, value.q) if value.is_Rational else _Call("root sum", value.args)


@_call.register
def _catalogue_call(function: FunctionType) -> _Call | None:
    package, _, module = function.__module__.rpartition(".")
    is_game = package == catalogue.__name__ and function.__qualname__ == module
    return _Call("catalogue game", module.replace("_", "-")) if is_game else None


def _board_function(game: Game, name: str) -> _Call | None:
    """Return the call for a function of `Track.game` or `Loop.game`."""
    moves = getattr(game.move, "__self__", None)
    if not type(moves).__module__.startswith("exactboard."):
        return None
    rules = getattr(moves, "track", None) or getattr(moves, "loop", None)
    function = getattr(game, name)
    is_own = rules and callable(function) and function == getattr(rules.game, name)
    return _Call("board function", rules, name) if is_own else None


# Lazy results


def _has_functions(recipe: Recipe) -> bool | None:
    """Say whether the model behind a result has Python functions; None if it has no model."""
    while not isinstance(recipe.source, ModelView):
        if recipe.asked is None:
            return None
        recipe = recipe.asked.of
    spec = recipe.source.spec
    return isinstance(spec.body, Game | Program) or _holds_function([spec.body, spec.rules])


def _holds_function(value: object) -> bool:
    if isinstance(value, Distribution):
        return False
    if isinstance(value, Mapping | list | tuple):
        return any(map(_holds_function, value.values() if isinstance(value, Mapping) else value))
    return callable(value) and not isinstance(value, sympy.Basic) and not _call(value)


def _is_stored_as_source(recipe: Recipe) -> bool:
    """Say whether a result is rebuilt from its source, and not by asking its question again."""
    if isinstance(recipe.source, ModelView):
        return True
    if isinstance(recipe.source, LawOfPlay):
        return _has_functions(recipe) is not False and recipe.source.whole_if_possible is not None
    # A subclass of a law has more to it than its chain.
    is_plain = type(recipe.source) in (AbsorptionTime, ConditionalLength, RaceLength, list, tuple)
    return is_plain and _has_functions(recipe) is not False


def _from_source(recipe: Recipe) -> _Call | None:
    if isinstance(recipe.source, ModelView):
        return _call(recipe.source)
    if isinstance(recipe.source, list | tuple):
        return _Call("race", _players(recipe.source), recipe.limits)
    law = recipe.source.whole if isinstance(recipe.source, LawOfPlay) else recipe.source
    return _Call("length", law, recipe.limits)


def _rebuilding(recipe: Recipe) -> _Call | None:
    """Return the call that rebuilds a result, if its recipe leads back to a stored source."""
    if call := _calls.get(recipe):
        return call
    if _is_stored_as_source(recipe):
        call = _from_source(recipe)
    elif recipe.asked and (asked := _rebuilding(recipe.asked.of)):
        call = _Call("answer", asked, *recipe.asked[1:], FORMAT)
    if call:
        _calls[recipe] = call
    return call


def _rebuilding_later(recipe: Recipe) -> _Call | None:
    """Return a call like `_rebuilding`'s, whose questions wait until more digits are needed."""
    questions = []
    while not _is_stored_as_source(recipe):
        if recipe.asked is None:
            return None
        questions.append(recipe.asked[1:])
        recipe = recipe.asked.of
    return _Call("later answer", _rebuilding(recipe), questions[::-1], FORMAT)


@_call.register
def _result_call(result: LazyResult) -> _Call | None:
    call = _rebuilding(result._recipe)
    known = {name: x for name, x in vars(result).items() if not name.startswith("_")}
    if call is None or isinstance(result, Questions):
        return call
    return _Call("with answers", call, known)


_call.register(EndlessTable, _result_call)


@_call.register
def _open_table_call(table: OpenTable) -> _Call | None:
    if table._listed is None:
        return _result_call(table)
    noun, total = table._places.layout.noun, table._sum(table)
    return _Call("open table", dict(table), total, noun, table._recipe.limits)


@_call.register
def _table_call(table: Table) -> _Call | None:
    is_known = all(table._places.select(key) in table._known for key in table)
    if is_known or _has_functions(table._recipe) is not False:
        with suppress(ExactboardError):  # A square that isn't a key may be refused.
            return _table_of_values(table)
    return (call := _rebuilding(table._recipe)) and _Call("with answers", call, {})


def _table_of_values(table: Table) -> _Call:
    """Return the call for a table as its entries, with the sums of its groups and parts."""
    places, layout = table._places, table._places.layout
    values, sums, keys = {}, {}, set(table)
    others = [square for square in layout.squares if square not in keys]
    with table._recipe.limits:
        is_rest_zero = bool(others) and _sum_of(table, others) is sympy.S.Zero
        for square in layout.squares:
            if square in keys or not is_rest_zero:
                values[square] = table[square]
        for name in [*layout.groups, *places.parts]:
            if name in places.parts or name not in layout.squares:
                with suppress(ExactboardError):
                    sums[name] = table[name]
        # Bounds on the entries can't prove that they sum to 1.
        enclosed = any(isinstance(each, Enclosure) for each in values.values())
        total = _sum_of(table, layout.squares) if enclosed else None
    return _Call("table", _fields(layout), list(table), values, sums, total, table._recipe.limits)


def _sum_of(table: Table, squares: Iterable[object]) -> sympy.Expr | None:
    """Return the sum of some entries, or None where they don't add up, as in `by_start`."""
    with suppress(ExactboardError):
        return sum_of(table, squares)
    return None


def sum_of(table: Table, keys: Iterable[object]) -> sympy.Expr:
    """Return the sum of some entries of a table, measured at once."""
    return table._measure(table._places.select(*keys))


@_call.register
def _enclosure_call(number: Enclosure) -> _Call | None:
    recipe = number._recipe
    real, ask = real_of(number), _rebuilding_later(recipe)
    if ask and _has_functions(recipe):
        try:
            pickle.dumps(ask)
        except Exception:  # A function that can't be pickled may raise anything.
            ask = None
    if ask is None:
        real.narrowed(number._places + _SPARE_DIGITS)
    return _Call("enclosure", number._places, real.known, ask, bool(real.exact_source))
