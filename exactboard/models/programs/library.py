"""What a program gets in place of the libraries that it uses.

Only libraries whose results depend on their arguments alone are passed on as they are. The
generators are replaced, printing does nothing, and any use of the rest is refused at its line.
"""

from __future__ import annotations

import builtins
import io
import itertools
import logging
import operator
import random
import re
import secrets
import sys
import sysconfig
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
import sympy

from exactboard.models.programs.running.draws import DefaultRng, Generator, Random, RandomState
from exactboard.models.programs.running.iterators import Counting, Cycling
from exactboard.models.programs.running.runner import Runner
from exactboard.models.programs.running.signals import MakesModel, Place, Refusal, current_place
from exactboard.models.programs.running.unread import OPERATIONS

_PURE = """abc array bisect builtins cmath collections collections_abc contextlib copy copyreg
    dataclasses decimal enum fractions functools heapq itertools json math numbers numpy operator
    re reprlib statistics string textwrap types typing"""
# Their objects only describe types and patterns.
DESCRIPTIVE = "dataclasses", "re", "typing"
_SILENT_MODULES = "IPython", "logging", "pprint", "warnings"
_NUMPY_IO = "save.*|load.*|.*fromtxt|fromfile|memmap|seterr.*"
# A function that uses one of these may well be making a model.
_FOR_MODELS = "exactboard icepool networkx pandas sympy csv io pathlib open"
_REFUSED_BUILTINS = "breakpoint compile eval exec exit globals id input locals open quit vars"
_SYMPY = sympy.Rational, sympy.Integer, sympy.Symbol, sympy.symbols, sympy.S


class Silent:
    """What prints, sleeps or logs. All that it has does nothing."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __call__(self, *_: object, **__: object) -> Silent | None:
        return self if self._name == "getLogger" else None

    def __getattr__(self, name: str) -> Silent:
        if name.startswith("_"):
            raise AttributeError(name)
        return Silent(name)


class Unknown:
    """What comes from a library that can't be followed. It may be held, and never used."""

    def __init__(self, name: str, runner: Runner, place: Place | None = None) -> None:
        self._name, self._runner, self._place = name, runner, place
        self._readings: dict[Place | None, Unknown] = {}

    def __getattr__(self, name: str) -> Unknown:
        if name.startswith("__"):
            raise AttributeError(name)
        return Unknown(f"{self._name}.{name}", self._runner)

    def _call(self, *_: object, **__: object) -> Unknown:
        """Return the time as another unknown, as scripts often only print it."""
        if not self._name.startswith("time.") or self._place:
            self._refuse()
        place = current_place()
        return self._readings.setdefault(place, Unknown(self._name, self._runner, place))

    def _subtract(self, _: object) -> Unknown:
        return self if self._place else self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        library = self._name.partition(".")[0]
        if self._runner.real and library in _FOR_MODELS.split():
            raise MakesModel
        cause, mend = "can't be followed exactly", "Use plain Python here, and draw with random"
        if library == "input":
            cause, mend = "waits for a person", "Put a rule for the player there, or eb.choose"
        elif library in ("time", "datetime"):
            cause, mend = "reads the clock", "Drop it, or draw with random instead"
        raise Refusal(f"{self._name} {cause}. {mend}.", self._place)


for _name in OPERATIONS:
    _method = {"__call__": "_call", "__sub__": "_subtract"}.get(_name, "_refuse")
    setattr(Unknown, _name, getattr(Unknown, _method))


class _Module(ModuleType):
    """A library's module, whose members are looked at when they are first used."""

    def __init__(self, real: ModuleType, adopt: Callable[[object], object]) -> None:
        super().__init__(real.__name__)
        self.__real, self.__adopt = real, adopt

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, member := self.__adopt(getattr(self.__real, name)))
        return member


class Library:
    """The stand-ins for one copy of a program. `adopt` copies whatever isn't a library's.

    If it `lends`, the libraries that models are made with are passed on, and files can be read.
    """

    def __init__(self, runner: Runner, adopt: Callable[[object], object], *, lends: bool) -> None:
        self.runner, self._adopt, self._lends = runner, adopt, lends
        self.generators: dict[type, Generator] = {
            random.Random: (plain := Random(runner)),
            np.random.RandomState: (legacy := RandomState(runner)),
            np.random.Generator: (modern := DefaultRng(runner)),
        }
        silent = print, time.sleep, sys.setrecursionlimit, np.random.seed, np.set_printoptions
        self._by_id: dict[int, object] = {
            **dict.fromkeys(map(id, silent), Silent()),
            **dict.fromkeys(map(id, (random.Random, random.SystemRandom)), plain),
            **dict.fromkeys(map(id, (np.random.Generator, np.random.default_rng)), modern),
            **dict.fromkeys(map(id, (np.random.PCG64, np.random.MT19937)), Silent()),
            id(np.random.RandomState): legacy,
            id(secrets.randbelow): plain.randrange,
            id(itertools.count): partial(Counting, runner),
            id(itertools.cycle): partial(Cycling, runner),
            id(len): runner.len,
            **{id(x): runner.seeing(x) for x in (callable, operator.is_, operator.is_not)},
            id(sum): runner.sum,
            id(enumerate): runner.enumerate,
        }
        self._by_id |= {id(x): x for x in _SYMPY}
        self.builtins = {
            name: self._by_id.get(id(each), each) for name, each in vars(builtins).items()
        }
        self.builtins |= {name: Unknown(name, runner) for name in _REFUSED_BUILTINS.split()}
        self.builtins |= {"open": open_to_read} if lends else {}
        self.builtins["print"] = self.builtins["display"] = Silent()

    def stand_in(self, value: Any) -> object:
        """Return what stands for a library's object, or None if it is data to be copied."""
        if id(value) in self._by_id:
            return self._by_id[id(value)]
        for kind, generator in self.generators.items():
            if isinstance(value, kind):
                return generator
            if isinstance(getattr(value, "__self__", None), kind):
                return getattr(generator, value.__name__)
        if isinstance(value, logging.Logger) or value is sys.stdout or value is sys.stderr:
            return Silent()
        if isinstance(value, ModuleType):
            is_silent = value.__name__.partition(".")[0] in _SILENT_MODULES
            return Silent() if is_silent else _Module(value, self._adopt)
        return self._by_module(value)

    def _by_module(self, value: Any) -> object:
        is_code = isinstance(value, type | FunctionType | np.ufunc) or _is_builtin(value)
        named = value if is_code else type(value)
        module = str(getattr(named, "__module__", "numpy")).lstrip("_")
        library, name = module.partition(".")[0], str(named.__name__)
        if name == "__repr__":
            return value  # That of a dataclass, in a wrapper that has taken its module's name.
        if (library, name) == ("exactboard", "choose"):
            return self.runner.choose
        if library in _SILENT_MODULES:
            return Silent(name)
        if library == "tqdm" and name in ("tqdm", "trange"):
            return _first if name == "tqdm" else _range
        if self._lends and library in _FOR_MODELS.split():
            return value
        if library == "numpy" and re.fullmatch(_NUMPY_IO, name):
            return Unknown(f"numpy.{name}", self.runner)
        is_error = isinstance(value, type) and issubclass(value, BaseException)
        is_pure = library in _PURE.split() and not module.startswith("numpy.random")
        is_pure |= (library, name) == ("argparse", "Namespace")
        if is_error or (is_pure and name not in _REFUSED_BUILTINS.split()):
            is_plain_callable = library == "numpy" and callable(value)
            return value if is_code or is_plain_callable or library in DESCRIPTIVE else None
        if isinstance(value, io.IOBase):
            library = "io"
        return Unknown(name if library == "builtins" else f"{library}.{name}", self.runner)


def _first(items: object, *_: object, **__: object) -> object:
    return items


def _range(*bounds: int, **_: object) -> range:
    return range(*bounds)


def open_to_read(file: str, mode: str = "r", *given: Any, **named: Any) -> object:
    """Open a file, unless that is for writing: then what is written goes nowhere."""
    return io.StringIO() if set(mode) - set("rbt") else Path(file).open(mode, *given, **named)


def _is_builtin(value: object) -> bool:
    """Say whether a value is a function in C, and no method of some object."""
    owner = getattr(value, "__self__", None)
    is_free = owner is None or isinstance(owner, ModuleType)
    return type(value).__name__.endswith("function_or_method") and is_free


@cache
def is_library_file(file: str) -> bool:
    """Say whether a file is Python's own, an installed package's, or ours."""
    paths = sysconfig.get_paths()
    folders = [Path(paths[name]) for name in ("stdlib", "purelib", "platlib")]
    path = Path(file)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    is_within = any(map(path.is_relative_to, [*folders, Path(__file__).parents[2]]))
    return is_installed or is_within or file.startswith("<frozen")
