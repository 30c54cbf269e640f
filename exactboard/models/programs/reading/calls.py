"""What each call in a program's source may be a call of."""

from __future__ import annotations

import ast
import builtins
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from types import FunctionType, MethodType, ModuleType

from exactboard.models.programs.library import Silent, Unknown
from exactboard.models.programs.reading.source import Definition
from exactboard.models.programs.reading.trees import PREFIX, Function, bound_by, parameters
from exactboard.models.programs.running.draws import DRAWS, Generator
from exactboard.models.programs.running.iterators import Counting, Cycling
from exactboard.models.programs.running.runner import Runner
from exactboard.models.programs.world import World

# Functions and methods of Python's and of numpy's that change nothing.
_PURE_FUNCTIONS = """abs all any bool chr dict divmod enumerate filter float format frozenset int
    isinstance len list map max min ord pow range repr reversed round set sorted str sum tuple
    zip"""
_PURE_METHODS = """all any copy count difference endswith format get index intersection isdisjoint
    issubset issuperset items join keys lower max mean min most_common split startswith strip sum
    title tolist union upper values"""
_PURE_NUMPY = "abs all any array count_nonzero max mean min sort sum unique"
_CONSTRUCTORS = "__init__", "__post_init__", "__new__"
_MISSING = object()


class Kind(Enum):
    """What a call does, apart from running functions of the user's."""

    PURE = auto()
    PRINT = auto()
    DRAW = auto()
    EFFECT = auto()
    SHUFFLE = auto()
    CHOOSE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Callee:
    """What a call may run: the user's `functions`, or something else of a `kind`.

    `name` is set only if it surely runs none of the user's. It is that of a built-in function such
    as "len", "Counter" or "np.sum", of a draw, or of a method, as in ".append".
    """

    kind: Kind
    name: str = ""
    functions: Sequence[ast.FunctionDef] = ()


_HELPER = Callee(Kind.PURE)


class Calls:
    """The callees in a program. A method is known by its name alone."""

    def __init__(self, world: World) -> None:
        self.world, self._load = world, world.imported
        self.definitions = definitions = world.definitions
        self._by_function = {x.function: x.node for x in definitions}
        self.home = {node: x for x in definitions for node in ast.walk(x.node)}
        self.functions = [node for node in self.home if isinstance(node, ast.FunctionDef)]
        self.methods = defaultdict[str, list[ast.FunctionDef]](list)
        for each in definitions:
            if each.owner and "<locals>" not in each.function.__qualname__.split(".")[-2:]:
                self.methods[each.node.name].append(each.node)
        self._binders = defaultdict[tuple[Definition, str], list[ast.AST]](list)
        self.shared: set[str] = set()
        self.stored_attributes = set(world.callable_attributes)
        for node, home in self.home.items():
            self._note(node, home)
        self._known = {x: self.of_function(x.func) for x in self.home if isinstance(x, ast.Call)}

    def _note(self, node: ast.AST, home: Definition) -> None:
        if isinstance(node, ast.Global | ast.Nonlocal):
            self.shared.update(node.names)
        elif name := _attribute_set_by(node):
            self.stored_attributes.add(name)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                self._binders[home, str(bound_by(alias))].append(node)
        elif node is not home.node and not isinstance(node, ast.alias) and (name := bound_by(node)):
            self._binders[home, name].append(node)
        if isinstance(node, Function):
            for name in parameters(node):
                self._binders[home, name].append(node.args)
        elif isinstance(node, ast.ClassDef):
            for method in (x for x in node.body if isinstance(x, ast.FunctionDef)):
                self.methods[method.name].append(method)

    def of(self, call: ast.Call) -> Callee:
        """Return what a call may run. One that rewriting has added runs a helper of ours."""
        return self._known.get(call, _HELPER)

    def binders(self, name: ast.Name) -> list[ast.AST]:
        """Return what binds a name within its definition. For a parameter, that is `arguments`."""
        return self._binders.get((self.home[name], name.id), []) if name in self.home else []

    def of_function(self, node: ast.expr) -> Callee:
        """Return what calling an expression may run."""
        if isinstance(node, ast.Lambda) or getattr(getattr(node, "value", 0), "id", 0) == PREFIX:
            return _HELPER
        if (value := self._value(node)) is not _MISSING:
            return self._of_value(value)
        if isinstance(node, ast.Attribute):
            return self._of_method(node.attr)
        binders = self.binders(node) if isinstance(node, ast.Name) else []
        defined = [x for x in binders if isinstance(x, ast.FunctionDef) and not x.decorator_list]
        is_known = binders and len(defined) == len(binders)
        return Callee(Kind.PURE, functions=defined) if is_known else Callee(Kind.UNKNOWN)

    def _value(self, node: ast.expr) -> object:
        """Return the object that an expression always stands for, if there is one."""
        if isinstance(node, ast.Attribute):
            owner = self._value(node.value)
            if isinstance(owner, ModuleType | Generator | Silent | Unknown):
                return getattr(owner, node.attr, _MISSING)
        if not isinstance(node, ast.Name) or node.id in self.shared or node not in self.home:
            return _MISSING
        if binders := self.binders(node):
            return self._imported(binders, node.id)
        function = self.home[node].function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        with suppress(KeyError, ValueError):
            if node.id in cells:
                return cells[node.id].cell_contents
            return (function.__globals__["__builtins__"] | function.__globals__)[node.id]
        return _MISSING

    def _imported(self, binders: Iterable[ast.AST], name: str) -> object:
        match list(binders):
            case [ast.Import(aliases)]:
                (alias,) = (x for x in aliases if bound_by(x) == name)
                return self._load(alias.name if alias.asname else name)
            case [ast.ImportFrom(str(module), aliases)]:
                (alias,) = (x for x in aliases if bound_by(x) == name)
                return getattr(self._load(module), alias.name, _MISSING)
        return _MISSING

    def _of_value(self, value: object) -> Callee:
        name = getattr(value, "__name__", "") if not isinstance(value, Silent | Unknown) else ""
        if isinstance(value, Silent):
            return Callee(Kind.PRINT)
        if isinstance(value, MethodType):
            if isinstance(value.__self__, Generator | Runner):
                return _of_stand_in(name)
            value = value.__func__
        if isinstance(value, FunctionType) and value in self._by_function:
            return Callee(Kind.PURE, functions=[self._by_function[value]])
        if name := _pure_name(value, name):
            return Callee(Kind.PURE, name)
        if (endless := getattr(value, "func", None)) is Counting or endless is Cycling:
            return Callee(Kind.EFFECT, f"itertools.{'count' if endless is Counting else 'cycle'}")
        if value is builtins.next:
            return Callee(Kind.EFFECT, "next")
        if isinstance(value, type):
            own = (getattr(value, name, None) for name in _CONSTRUCTORS)
            made = [self._by_function[x] for x in own if x in self._by_function]
            return Callee(Kind.EFFECT, functions=made)
        module = str(getattr(value, "__module__", ""))
        is_library = module.partition(".")[0] in ("numpy", "copy", "_heapq", "_bisect", "builtins")
        is_quiet = is_library or isinstance(value, Generator | Unknown) or ".programs." in module
        return Callee(Kind.EFFECT if is_quiet else Kind.UNKNOWN)

    def _of_method(self, name: str) -> Callee:
        own = self.methods.get(name, [])
        if name in self.stored_attributes or any(map(_is_wrapped, own)):
            return Callee(Kind.UNKNOWN)
        if name in DRAWS:
            plain = _of_stand_in(name)
        elif name in _PURE_METHODS.split():
            plain = Callee(Kind.PURE, f".{name}")
        elif own and not any(hasattr(kind, name) for kind in (list, dict, set)):
            plain = Callee(Kind.PURE)
        else:
            plain = Callee(Kind.EFFECT, f".{name}")
        return Callee(plain.kind, functions=own) if own else plain


def _attribute_set_by(node: ast.AST) -> str | None:
    """Return the attribute that a node may give a function, as `SimpleNamespace(f=g)` does."""
    if isinstance(node, ast.keyword) and isinstance(node.value, ast.Lambda | ast.Name):
        return node.arg
    return node.attr if isinstance(node, ast.Attribute) and type(node.ctx) is not ast.Load else None


def _of_stand_in(name: str) -> Callee:
    kinds = {"shuffle": Kind.SHUFFLE, "choose": Kind.CHOOSE, "seed": Kind.PRINT}
    if name in ("len", "sum", "enumerate"):
        return Callee(Kind.PURE, name)
    return Callee(kinds.get(name, Kind.DRAW), name)


def _pure_name(value: object, name: str) -> str:
    if name in _PURE_FUNCTIONS.split() and value is getattr(builtins, name):
        return name
    if value is Counter or value is Fraction:
        return name
    if any(value is getattr(module, name, _MISSING) for module in (math, statistics)):
        return f"math.{name}"
    is_numpy = str(getattr(value, "__module__", "")).startswith("numpy")
    return f"np.{name}" if is_numpy and name in _PURE_NUMPY.split() else ""


def _is_wrapped(method: ast.FunctionDef) -> bool:
    plain = "staticmethod", "classmethod", "abstractmethod"
    return any(ast.unparse(x).rpartition(".")[2] not in plain for x in method.decorator_list)
