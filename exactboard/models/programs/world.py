"""A private copy of all that a function can reach: its module's variables, functions and classes.

The copy is what runs, so analysing a program changes nothing of the user's.
"""

from __future__ import annotations

import builtins
import dis
import importlib
import io
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout, suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache
from types import (
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
import sympy

from exactboard.models.programs.library import (
    DESCRIPTIVE,
    Library,
    Silent,
    Unknown,
    is_library_file,
)
from exactboard.models.programs.reading.source import Definition, codes_in, definition_of
from exactboard.models.programs.running.draws import Generator
from exactboard.models.programs.running.runner import Runner
from exactboard.models.programs.running.signals import RUNNER, Refusal
from exactboard.models.programs.running.thawing import offset_in_base

_ATOMS = {int, float, str, bool, bytes, complex, range, type(None), type(...), Fraction, Decimal}
_IMMUTABLE = np.generic, np.dtype, sympy.Basic, Enum, ModuleType, Runner, Generator, Silent, Unknown
# Dataclasses and named tuples have these with no source, and they read nothing in order.
_GENERATED = "__init__", "__new__", "__repr__", "__setattr__", "__delattr__"
# What `__init_subclass__` did is copied, so it mustn't run again.
_NOT_COPIED = "__dict__", "__weakref__", "_abc_impl", "__annotations__", "__init_subclass__"
_WRAP_REPR = "dataclasses", "reprlib"
_MODELS = "Game", "Track", "Loop", "MDP"
_Cached = type(lru_cache(lambda: None))


class World:
    """The copy of a function with its arguments, both in `call`.

    `texts` has sources by file name, for a process that can't read them. If it is None, no
    source is read. `lends` is for its `Library`.

    Attributes:
        definitions: The functions that have source. The one that is called is the first.
        namespaces: The copies of the user's modules, with only the names that code uses.
        shared: By id, the objects that no run has changed, so that states needn't copy them.
        names: The globals and attributes that its code names.
        members: Those of its enums.
        changing: The names of the variables that runs change.
        callable_attributes: The attributes in which some object holds a function.
        has_defaults: Whether it holds a `defaultdict`, as the others say of their own names.
    """

    def __init__(
        self,
        function: Callable[..., object],
        arguments: Mapping[str, object],
        runner: Runner,
        texts: Mapping[str, str] | None,
        *,
        lends: bool = False,
    ) -> None:
        self.runner, self._texts = runner, texts
        self.library = Library(runner, self.adopt, lends=lends)
        self.library.builtins["__import__"] = self._import
        self.definitions: list[Definition] = []
        self.functions: dict[FunctionType, Definition | None] = {}
        self.classes: set[type] = set()
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.shared: dict[int, object] = {}
        self.members: list[Enum] = []
        self.changing, self.callable_attributes = set[str](), set[str]()
        self.has_defaults = self.has_iterators = self.has_cached_property = False
        self.has_numpy = self.has_hidden_code = self.names_a_model = False
        self.sets_variables = False
        self._copies: dict[int, tuple[object, Any]] = {}
        self.names: set[str] = set()
        self._taken: list[tuple[dict[str, Any], str, object]] = []
        self._home = str(getattr(getattr(function, "func", function), "__module__", ""))
        self.call = {"function": self.adopt(function), "arguments": self.adopt(dict(arguments))}
        while self._fill_modules():
            pass

    def changed_since(self) -> list[str]:
        """Return the globals that have been set since, or are plain data that has changed."""
        names = []
        for real, name, value in self._taken:
            is_same = real.get(name) is value
            if is_same and type(value) in (list, dict, set) and _is_plain(value):
                is_same = value == self._copy(value)
            names += [] if is_same else [name]
        return names

    def is_own_class(self, kind: type) -> bool:
        """Say whether a class is the copy of one of the user's."""
        return kind in self.classes

    def is_own_function(self, function: FunctionType) -> bool:
        """Say whether a function runs in a copied module."""
        return RUNNER in function.__globals__

    def is_immutable(self, kind: type) -> bool:
        """Say whether the values of a type never change."""
        return kind in _ATOMS or issubclass(kind, _IMMUTABLE) or kind.__module__ in DESCRIPTIVE

    def require_library_class(self, kind: type) -> None:
        """Refuse a class that the program has made as it ran, as each run would make another."""
        if not self.is_own_class(kind) and self._is_users(kind):
            raise Refusal(
                f"The class {kind.__name__} is made inside a function. Move it out of that."
            )

    def imported(self, name: str) -> object:
        """Return the copy of a module, or None if there is no such module."""
        with suppress(ImportError), redirect_stdout(io.StringIO()):
            return self.adopt(importlib.import_module(name))
        return None

    def _import(self, name: str, _: object = None, __: object = None, *rest: Any) -> object:
        return self.adopt(builtins.__import__(name, {"__package__": self._package}, None, *rest))

    @cached_property
    def _package(self) -> str:
        return self._home.rpartition(".")[0]

    def _is_users(self, value: Any) -> bool:
        """Say whether a function, a class or a module is the user's own."""
        name = str(value.__name__ if isinstance(value, ModuleType) else value.__module__)
        library = name.partition(".")[0]
        if isinstance(value, FunctionType):
            file = value.__code__.co_filename
            if value.__name__ == "__repr__" and value.__globals__["__name__"] in _WRAP_REPR:
                return False
        elif (module := sys.modules.get(name)) is None or name == "__main__":
            return library not in sys.modules or name == "__main__"
        elif not (file := getattr(module, "__file__", None) or ""):
            return library not in sys.stdlib_module_names and name == self._home
        is_home = library == self._home.partition(".")[0] and library != "exactboard"
        return not is_library_file(file) or (is_home and library not in sys.stdlib_module_names)

    # Copying.

    def adopt(self, value: Any) -> Any:
        """Return the copy of any value. A function that is found so may be called from anywhere."""
        made = self._copy(value)
        if type(made) is FunctionType and (definition := self.functions.get(made)):
            definition.escapes = True
        return made

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        self.has_numpy |= kind is np.ndarray or value is np
        self.has_defaults |= kind is defaultdict
        self.has_hidden_code |= SimpleNamespace in (kind, value if kind is type else None)
        self.has_iterators |= hasattr(kind, "__next__")
        if kind in _ATOMS or issubclass(kind, np.generic | np.dtype | sympy.Basic):
            return value
        if issubclass(kind, Enum):
            return self._member(value) if self._is_users(kind) else value
        if id(value) not in self._copies:
            made = self._made(value)
            self._copies.setdefault(id(value), (value, made))
        return self._copies[id(value)][1]

    def _begun(self, value: object, made: Any) -> Any:
        """Note a copy before its parts are made, as they may refer to it."""
        self._copies[id(value)] = value, made
        return made

    def _made(self, value: Any) -> object:  # noqa: C901
        kind = type(value)
        if kind in (tuple, set, frozenset):
            return kind(map(self.adopt, value))
        if kind is list:
            self._begun(value, made := list[object]()).extend(map(self.adopt, value))
            return made
        if kind is dict:
            pairs = ((self.adopt(key), self.adopt(each)) for key, each in value.items())
            self._begun(value, table := dict[object, object]()).update(pairs)
            return table
        if kind is CellType:
            cell = self._begun(value, CellType())
            with suppress(ValueError):
                cell.cell_contents = self._copy(value.cell_contents)
            return cell
        if kind is np.ndarray and (offset := offset_in_base(value)) is not None:
            return np.ndarray(
                value.shape, value.dtype, self.adopt(value.base), offset, value.strides
            )
        if kind is np.ndarray and not value.dtype.hasobject:
            return value.copy("A")
        if kind is cached_property:
            self.has_cached_property = True
            (remembered := cached_property(self.adopt(value.func))).attrname = value.attrname
            return remembered
        if kind in (staticmethod, classmethod):
            return kind(self._copy(value.__func__))
        if kind is property:
            return property(*map(self.adopt, (value.fget, value.fset, value.fdel)))
        if kind is _Cached:
            return self._cached(value)
        if kind is FunctionType and value.__code__.co_name == "__annotate__":
            return value  # From 3.14, Python makes these of annotations. They have no source.
        if isinstance(value, FunctionType | type | ModuleType) and self._is_users(value):
            return self._code(value)
        if kind is MethodType and self._is_users(value.__func__):
            return MethodType(self.adopt(value.__func__), self.adopt(value.__self__))
        is_generator = isinstance(value, tuple(self.library.generators))
        if is_generator or not self._is_users(kind):
            self.has_numpy |= "numpy" in str(getattr(value, "__module__", kind.__module__))
            self.names_a_model |= _is_model_class(value)
            if (stand_in := self.library.stand_in(value)) is not None:
                return stand_in
        return self._rebuilt(value)

    def _code(self, value: FunctionType | type | ModuleType) -> object:
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return self._enum(value) if issubclass(value, Enum) else self._class(value)
        return self._module_for(vars(value))

    def _module_for(self, real: dict[str, Any]) -> ModuleType:
        if id(real) not in self._copies:
            module = self._begun(real, ModuleType(str(real.get("__name__"))))
            vars(module).update({RUNNER: self.runner, "__builtins__": self.library.builtins})
            self.namespaces[id(real)] = vars(module)
        own: ModuleType = self._copies[id(real)][1]
        return own

    def _fill_modules(self) -> bool:
        """Copy what code may take from a module by a dot, and say whether there was any."""
        count = len(self._copies)
        for real, made in list(self._copies.values()):
            if type(made) is ModuleType and isinstance(real, ModuleType):
                for name in sorted(self.names & vars(real).keys() - vars(made).keys()):
                    setattr(made, name, self._copy(getattr(real, name)))
            elif isinstance(real, ModuleType) and real.__name__ == "exactboard":
                self.names_a_model |= not self.names.isdisjoint(_MODELS)
        return len(self._copies) > count

    def _function(self, function: FunctionType) -> FunctionType:
        code, real = function.__code__, function.__globals__
        own, closure = vars(self._module_for(real)), function.__closure__ or ()
        # A function may be in its own cell, so new cells are filled after it is made.
        new = [cell for cell in closure if id(cell) not in self._copies]
        for cell in new:
            self._begun(cell, CellType())
        cells = tuple(map(self._copy, closure)) or None
        made: FunctionType = self._begun(function, FunctionType(code, own, None, None, cells))
        made.__name__, made.__qualname__ = function.__name__, function.__qualname__
        definition = None if self._texts is None else definition_of(function, made, self._texts)
        self.functions[made] = definition
        self.definitions += [definition] if definition else []
        self.has_hidden_code |= definition is None and code.co_name not in _GENERATED
        for cell in new:
            with suppress(ValueError):
                self._copy(cell).cell_contents = self._copy(cell.cell_contents)
        made.__defaults__ = self.adopt(function.__defaults__)
        made.__kwdefaults__ = self.adopt(function.__kwdefaults__)
        vars(made).update({name: self.adopt(each) for name, each in vars(function).items()})
        for each in codes_in(code):
            self.names.update(each.co_names)
            for step in dis.get_instructions(each):
                name = step.argval
                self.sets_variables |= _sets_variable(step, code)
                if step.opname.endswith(("_GLOBAL", "LOAD_NAME")) and name in real.keys() - own:
                    own[name] = self._copy(real[name])
                    self._taken.append((real, name, real[name]))
                elif step.opname == "IMPORT_NAME" and name:
                    self.imported(name)
        return made

    def _class(self, kind: type) -> type:
        bases = tuple(map(self.adopt, kind.__bases__))
        if id(kind) in self._copies:  # A method of a base has named it.
            return self._copies[id(kind)][1]  # type: ignore[no-any-return]
        if not all(isinstance(base, type) for base in bases):
            return Unknown(kind.__name__, self.runner)  # type: ignore[return-value]
        own = vars(kind)
        first = {name: own[name] for name in ("__module__", "__slots__") if name in own}
        made: type = self._begun(kind, self.adopt(type(kind))(kind.__name__, bases, first))
        self.classes.add(made)
        for name, member in own.items():
            if name not in (*first, *_NOT_COPIED) and type(member) is not MemberDescriptorType:
                setattr(made, name, self._copy(member))
        return made

    def _member(self, member: Enum) -> object:
        kind = self._copy(type(member))
        # A union of flags has no name of its own.
        return kind[member.name] if member.name in kind.__members__ else kind(member.value)

    def _enum(self, kind: Any) -> type:
        bases = tuple(map(self.adopt, kind.__bases__))
        body = type(kind).__prepare__(kind.__name__, bases)
        for name, member in kind.__members__.items():
            body[name] = self._copy(member.value)
        made: Any = self._begun(kind, type(kind)(kind.__name__, bases, body))
        self.classes.add(made)
        for name, each in vars(kind).items():
            function = getattr(each, "__func__", None) or getattr(each, "fget", each)
            is_own = isinstance(function, FunctionType) and self._is_users(function)
            if is_own and name not in ("__new__", "_new_member_", "__new_member__"):
                setattr(made, name, self._copy(each))
        for name, member in kind.__members__.items():
            self.members.append(made[name])
            own = {x: y for x, y in vars(member).items() if not x.endswith("_")}
            vars(made[name]).update({x: self.adopt(y) for x, y in own.items()})
        return made  # type: ignore[no-any-return]

    def _cached(self, cached: Any) -> object:
        """Return a function with a cache of its own, which mustn't draw."""
        function, runner = self.adopt(cached.__wrapped__), self.runner

        def checked(*given: object, **named: object) -> object:
            before = runner.ways.draws, runner.ways.cards
            result = function(*given, **named)
            if (runner.ways.draws, runner.ways.cards) != before or type(
                result
            ).__name__ == "Uniform":
                raise Refusal(f"{function.__name__} both draws and has a cache. Drop the cache.")
            return result

        remembering = lru_cache(**cached.cache_parameters())(checked)

        def remembered(*given: object, **named: object) -> object:
            if self.changing and not self.changing.isdisjoint(self._names_within(function)):
                raise Refusal(f"{function.__name__} has a cache, and reads what changes. Drop it.")
            return remembering(*given, **named)

        return remembered

    def _names_within(self, function: FunctionType) -> set[str]:
        """Return the outer variables that a function names, or one that it calls."""
        names, functions = set[str](), [function]
        for each in functions:
            own = {x for code in codes_in(each.__code__) for x in code.co_names + code.co_freevars}
            called = map(each.__globals__.get, own - names)
            functions += [x for x in called if type(x) is FunctionType and x in self.functions]
            names |= own
        return names

    def _rebuilt(self, value: Any) -> object:
        """Return the copy of an object that pickle's protocol takes apart."""
        try:
            parts = value.__reduce_ex__(4)
        except TypeError:
            # A descriptor has no state of its own.
            is_descriptor = (
                hasattr(type(value), "__get__") or type(value).__name__ == "mappingproxy"
            )
            return value if is_descriptor else Unknown(type(value).__name__, self.runner)
        if isinstance(parts, str):
            return value
        make, given, state, items, pairs = (*parts, None, None, None)[:5]
        make, given = self.adopt(make), self.adopt(given)
        if id(value) in self._copies:  # Its class holds it.
            return self._copies[id(value)][1]
        if any(type(x) is Unknown for x in (make, *given[:1])):
            return Unknown(type(value).__name__, self.runner)
        made = self._begun(value, make(*given))
        self._fill(made, state, items or (), pairs or ())
        return made

    def _fill(self, made: Any, state: Any, items: Iterable[object], pairs: Iterable[Any]) -> None:
        if state is not None and hasattr(made, "__setstate__"):
            made.__setstate__(self.adopt(state))
        elif state is not None:
            for fields in state if type(state) is tuple else [state]:
                for name, each in (fields or {}).items():
                    object.__setattr__(made, name, self.adopt(each))
                    self.callable_attributes.update([name] if callable(each) else [])
        for item in items:
            made.append(self.adopt(item))
        for key, item in pairs:
            made[self.adopt(key)] = self.adopt(item)


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, set, dict):
        return all(map(_is_plain, value.items() if type(value) is dict else value))
    return type(value) in _ATOMS


def _sets_variable(step: dis.Instruction, outermost: CodeType) -> bool:
    """Say whether an instruction may set a variable that outlives the call."""
    action, _, kind = step.opname.partition("_")
    if action not in ("STORE", "DELETE"):
        return step.argval in ("setattr", "delattr", "__dict__", "__setattr__")
    return kind in ("GLOBAL", "ATTR") or (kind == "DEREF" and step.argval in outermost.co_freevars)


def _is_model_class(value: object) -> bool:
    return (
        isinstance(value, type) and value.__module__ == "exactboard" and value.__name__ in _MODELS
    )
