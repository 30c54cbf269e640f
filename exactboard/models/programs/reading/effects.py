"""Which parts of a program draw, which change nothing, and which must be able to pause.

Only purity bears on the answer, so it is claimed only where it is sure. The rest decides where a
program pauses, and a draw is followed wherever it is made.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator

from exactboard.models.programs.reading.calls import Callee, Calls, Kind
from exactboard.models.programs.reading.trees import (
    Comprehension,
    Function,
    Loop,
    inner_parts,
    mentioned,
    own_names,
    walk,
)
from exactboard.models.programs.running.draws import DRAWS

Nodes = ast.AST | Iterable[ast.AST]

# These use up an iterable at once, and the last three may stop early.
TAKE_ALL = {"list", "tuple", "set", "frozenset", "sorted", "sum", "min", "max", "Counter", ".join"}
TAKE_SOME = {"any", "all", "next"}
_DRAWING = Kind.DRAW, Kind.SHUFFLE, Kind.CHOOSE, Kind.UNKNOWN
_TAKE_NOTHING = {"", "abs", "int", "len", "range", "str", *DRAWS}
_HELD = ast.Name | ast.Attribute | ast.Subscript
_MAKE_KEYS = "defaultdict", "__missing__"
_MAKE_ITERATORS = {"enumerate", "filter", "iter", "map", "reversed", "zip", *dir(itertools)}
_CALLED_BY_NAME = "__init__", "__post_init__", "__new__", "__call__"


class Effects:
    """The sets of functions with each effect, found as least fixed points over the calls."""

    def __init__(self, calls: Calls) -> None:
        self.calls = calls
        nodes = [node for each in calls.definitions for node in ast.walk(each.node)]
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        shuffles = (
            x for x in nodes if isinstance(x, ast.Call) and calls.of(x).kind is Kind.SHUFFLE
        )
        # A shuffled card is drawn where it is read, which these names suggest.
        self._of_packs = {_last_name(each) for call in shuffles for each in call.args}
        self._of_packs |= {"pop", "popleft"} if self._of_packs else set()
        self._draws_lazily = self._has_hidden_effects = False
        words = calls.world.names
        self._keys_appear = calls.world.has_defaults or not words.isdisjoint(_MAKE_KEYS)
        self._has_iterators = calls.world.has_iterators or any(map(self._is_kept_iterator, nodes))
        self._drawing, self._impure = set[ast.AST](), set[ast.AST]()
        self._looping, self._pausing = set[ast.AST](), set[ast.AST]()
        self._grow(self._drawing, lambda x: self.draws(x.body))
        self._draws_lazily = any(self._is_lazy(x) and self._draws_within(x) for x in nodes)
        self._grow(self._drawing, lambda x: self.draws(x.body))
        self._grow(self._impure, lambda x: not self._is_pure_function(x))
        # A property or an operator runs with no call to show it.
        self._has_hidden_effects = any(map(_runs_unseen, self._impure))
        self._has_hidden_effects |= calls.world.has_cached_property or "cached_property" in words
        self.recursive = {x for x in self._drawing if x in self._reached_from(x)}
        self._grow(self._looping, lambda x: x in self.recursive or self._loops(x.body))
        self._grow(self._pausing, lambda x: x in self._looping or self._may_pause(x.body))

    def _grow(self, found: set[ast.AST], holds: Callable[[ast.FunctionDef], bool]) -> None:
        while new := [x for x in self.calls.functions if x not in found and holds(x)]:
            found.update(new)

    def _callees(self, nodes: Nodes) -> Iterator[Callee]:
        """Yield what some code may call, also through arguments such as `key`."""
        for node in walk(nodes, ast.FunctionDef):
            if isinstance(node, ast.Call):
                yield (callee := self.calls.of(node))
                given = [x.value for x in node.keywords if x.arg == "key"]
                given += node.args[:1] if callee.name in ("map", "filter") else []
                yield from map(self.calls.of_function, given)

    def _reached_from(self, function: ast.AST) -> set[ast.AST]:
        reached, pending = set[ast.AST](), [function]
        for each in pending:
            new = {x for y in self._callees(getattr(each, "body", ())) for x in y.functions}
            pending += new - reached
            reached |= new
        return reached

    # Draws.

    def draws(self, nodes: Nodes) -> bool:
        """Say whether some code may draw or choose."""
        nodes = [nodes] if isinstance(nodes, ast.AST) else list(nodes)
        for callee in self._callees(nodes):
            if callee.kind in _DRAWING or not self._drawing.isdisjoint(callee.functions):
                return True
            if callee.name == "next" and self._draws_lazily:
                return True
        if self._of_packs and not self._of_packs.isdisjoint(map(_last_name, walk(nodes))):
            return True
        iterables = (x.iter for x in walk(nodes) if isinstance(x, ast.For | ast.comprehension))
        return self._draws_lazily and any(not self._is_range(x) for x in iterables)

    def is_drawing_loop(self, loop: Loop) -> bool:
        """Say whether a pass of a loop may draw."""
        if isinstance(loop, ast.While):
            return self.draws([loop.test, *loop.body])
        is_dealt = not self._of_packs.isdisjoint(map(_last_name, walk(loop.iter)))
        return (
            is_dealt
            or self.draws(loop.body)
            or (self._draws_lazily and not self._is_range(loop.iter))
        )

    def _is_range(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and self.calls.of(node).name == "range"

    def _is_lazy(self, node: ast.AST) -> bool:
        if isinstance(node, ast.GeneratorExp):
            return self.consumer(node) is None
        if isinstance(node, ast.Call):
            return getattr(node.func, "id", "") in ("iter", "map") and len(node.args) > 1
        return isinstance(node, ast.FunctionDef) and is_generator(node)

    def _draws_within(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) or self.draws(ast.iter_child_nodes(node))

    def consumer(self, node: ast.expr) -> str | None:
        """Return the built-in function that uses up an iterable where it stands, if one does."""
        call = self.parents.get(node)
        if isinstance(call, ast.Call) and call.args[:1] == [node]:
            name = self.calls.of(call).name
            return name if name in TAKE_ALL | TAKE_SOME else None
        return None

    # Purity.

    def is_pure(self, nodes: Nodes) -> bool:
        """Say whether some expressions surely change nothing. They may draw."""
        nodes = [nodes] if isinstance(nodes, ast.AST) else list(nodes)
        if self._has_hidden_effects or any(map(self._may_change, walk(nodes))):
            return False
        return all(
            callee.kind in (Kind.PURE, Kind.PRINT, Kind.DRAW)
            and self._impure.isdisjoint(callee.functions)
            for callee in self._callees(nodes)
        )

    def _may_change(self, node: ast.AST) -> bool:
        """Say whether a node may itself set a variable, add a key or use up an iterator."""
        match node:
            case ast.NamedExpr() | ast.Yield() | ast.YieldFrom() | ast.Await():
                return True
            case ast.Subscript():
                return self._keys_appear
            case ast.For(iter=taken) | ast.comprehension(iter=taken) | ast.Starred(taken):
                pass
            case ast.Compare(_, [*_, ast.In() | ast.NotIn()], [*_, taken]):
                pass
            case ast.Call(args=given) if self.calls.of(node).name not in _TAKE_NOTHING:
                return self._has_iterators and any(isinstance(x, _HELD) for x in given)
            case _:
                return False
        return self._has_iterators and isinstance(taken, _HELD)

    def _is_kept_iterator(self, node: ast.AST) -> bool:
        """Say whether a node may make an iterator that isn't used up where it stands."""
        if isinstance(node, ast.FunctionDef):
            return is_generator(node)
        is_made = (
            isinstance(node, ast.Call)
            and _last_name(node.func) in _MAKE_ITERATORS
            and self.calls.of(node).name != ".count"
        )
        if not (is_made or isinstance(node, ast.GeneratorExp)):
            return False
        is_looped = isinstance(self.parents[node], ast.For | ast.comprehension)
        return not is_looped and self.consumer(node) is None  # type: ignore[arg-type]

    def _is_pure_function(self, function: ast.FunctionDef) -> bool:
        for node in walk(function.body):
            match node:
                case ast.Global() | ast.Nonlocal() | ast.With():
                    return False
                case ast.Attribute(ctx=ast.Store() | ast.Del()):
                    return False
                case ast.Subscript(ctx=ast.Store() | ast.Del()):
                    return False
                case ast.AugAssign(ast.Name() as name) if not self.is_own(name):
                    return False  # It may add to a list that the caller holds.
        return self.is_pure(function.body)

    def values_of(self, name: ast.Name) -> list[ast.expr | None]:
        """Return what a local variable is assigned, with None for whatever else binds it."""
        values: list[ast.expr | None] = []
        for binder in self.calls.binders(name):
            if not isinstance(parent := self.parents.get(binder), ast.AugAssign):
                values.append(_assigned(binder, parent, self.parents.get(parent)))  # type: ignore[arg-type]
        return values if values and name.id not in self.calls.shared else [None]

    def is_own(self, name: ast.Name) -> bool:
        """Say whether a local variable only ever holds objects that were made for it."""
        return all(map(self._is_new, self.values_of(name)))

    def _is_new(self, value: ast.expr | None) -> bool:
        if isinstance(value, ast.Call):
            name = self.calls.of(value).name
            return name in {"dict", "int", "randint", "randrange", "choices", "sample"} | (
                TAKE_ALL - {"min", "max"}
            )
        made = ast.Constant | ast.List | ast.Dict | ast.Set | ast.BinOp | Comprehension
        return isinstance(value, made)

    def are_variables_private(self, loop: ast.For) -> bool:
        """Say whether nothing reads what a loop leaves in its variables."""
        own, around = mentioned(loop.target), set(self._around(loop))
        names = (x for x in walk(self.calls.home[loop].node) if isinstance(x, ast.Name))
        for name in (x for x in names if x.id in own and isinstance(x.ctx, ast.Load)):
            binder = next((x for x in self._around(name) if _binds(x, name)), None)
            if binder is None or binder in around:
                return False
        return own.isdisjoint(self.calls.shared)

    def _around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    # Pausing.

    def is_independent(self, node: Comprehension) -> bool:
        """Say whether a comprehension draws, with passes that can be worked out one by one."""
        parts = inner_parts(node)
        if isinstance(node, ast.GeneratorExp) and self.consumer(node) not in TAKE_ALL:
            return False
        # A lambda sees the last value of the comprehension's variable, and not that of its pass.
        has_lambda = any(isinstance(x, ast.Lambda) for x in walk(parts))
        if isinstance(node, ast.DictComp) or self._draws_lazily or has_lambda:
            return False
        return self.draws(parts) and self.is_pure(parts) and not self._loops(parts)

    def is_loop(self, node: Comprehension) -> bool:
        """Say whether a comprehension draws, and so must become a loop that can pause."""
        if isinstance(node, ast.GeneratorExp) and self.consumer(node) is None:
            return False
        is_lazy = self._draws_lazily and not self._is_range(node.generators[0].iter)
        return (is_lazy or self.draws(inner_parts(node))) and not self.is_independent(node)

    def _loops(self, nodes: Nodes) -> bool:
        for node in walk(nodes, Function):
            if isinstance(node, Loop) and self.is_drawing_loop(node):
                return True
            if isinstance(node, Comprehension) and self.is_loop(node):
                return True
            if isinstance(node, ast.Call):
                callee = self.calls.of(node)
                if callee.kind is Kind.CHOOSE or not self._looping.isdisjoint(callee.functions):
                    return True
        return False

    def _may_pause(self, nodes: Nodes) -> bool:
        return any(
            self.may_pause(x) if isinstance(x, ast.Call) else self.is_independent(x)
            for x in walk(nodes, Function)
            if isinstance(x, ast.Call | Comprehension)
        )

    def may_pause(self, call: ast.Call) -> bool:
        """Say whether what a call runs may pause."""
        callee = self.calls.of(call)
        plain = (x for x in callee.functions if not is_generator(x))
        return callee.kind in (Kind.CHOOSE, Kind.UNKNOWN) or not self._pausing.isdisjoint(plain)


def is_generator(function: ast.FunctionDef) -> bool:
    """Say whether a function yields."""
    return any(isinstance(x, ast.Yield | ast.YieldFrom) for x in walk(function.body, Function))


def _binds(node: ast.AST, name: ast.Name) -> bool:
    """Say whether a loop or a comprehension gives a name within it its value."""
    if isinstance(node, ast.For):
        return name.id in mentioned(node.target) and name in walk(node.body)
    return isinstance(node, Comprehension) and (
        name.id in own_names(node) and name in walk(inner_parts(node))
    )


def _last_name(node: ast.AST) -> object:
    """Return the name of a variable or an attribute, and for any other node the node."""
    return getattr(node, "id", None) or getattr(node, "attr", node)


def _runs_unseen(function: ast.AST) -> bool:
    assert isinstance(function, ast.FunctionDef)
    is_operator = function.name.startswith("__") and function.name.endswith("__")
    is_property = any("property" in ast.unparse(x) for x in function.decorator_list)
    return is_property or (is_operator and function.name not in _CALLED_BY_NAME)


def _assigned(target: ast.AST, parent: ast.AST | None, above: ast.AST | None) -> ast.expr | None:
    """Return the value of `target = value`, or its part in `a, target = 1, value`."""
    match parent, above:
        case (ast.Assign([_], value) | ast.AnnAssign(value=value), _):
            return value
        case (ast.Assign(_, ast.Constant() as value), _):
            return value
        case (ast.Tuple(names), ast.Assign([_], ast.Tuple(values))) if len(names) == len(values):
            return values[names.index(target)]  # type: ignore[arg-type]
    return None
