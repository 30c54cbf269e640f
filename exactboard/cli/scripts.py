"""Loading `FILE.py:NAME`, which is the user's own code.

A simulation script usually ends with a driver, which plays many games and prints them. That is left
out, so that it costs no time, unless the function needs something that it sets.
"""

from __future__ import annotations

import ast
import builtins
import io
import sys
import traceback
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from exactboard.errors import ExactboardError, quoted, suggestion
from exactboard.models.programs.reading.trees import Scope, bound_by, mentioned, walk

_MODULE = "<run_path>"
_DEFINITIONS = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
_CHANCE = {"random", "secrets", "default_rng", "choose"}
_LIBRARIES_FOR_SHOW = {"matplotlib", "pandas", "plotly", "scipy", "seaborn", "tqdm"}
_FOR_SHOW = {"argv", "exit", "input", "parse_args", "plt", "print", "sleep", "sns", *_CHANCE}
_MODELS = {"Game", "Track", "Loop", "MDP"}


def from_python_file(file: str, name: str) -> object:
    """Run the user's file, and return the object of that name."""
    if not Path(file).is_file():
        raise ExactboardError(f"There is no file {quoted(file)}. Check the path.")
    sys.path.insert(0, str(Path(file).resolve().parent))
    module = ModuleType(_MODULE)
    module.__file__, found, arguments = file, vars(module), sys.argv
    try:
        tree = ast.parse(Path(file).read_bytes(), file)
        needed = _Script(tree.body, Path(file).parent).without_driver(name)
        tree.body = tree.body if needed is None else needed
        # What the file prints mustn't mix with the answer. Dataclasses look their module up.
        printed = sys.stderr if needed is None else io.StringIO()
        with redirect_stdout(printed):
            sys.modules[_MODULE], sys.argv = module, [file]
            exec(compile(tree, file, "exec", dont_inherit=True), found)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        place = f"{file}, line {lines[-1]}" if lines else file
        if isinstance(error, ExactboardError):
            raise ExactboardError(f"{place}: {error}") from error
        raise ExactboardError(
            f"{place}: {type(error).__name__}: {error}. Mend the file."
        ) from error
    finally:
        sys.modules.pop(_MODULE, None)
        sys.argv = arguments
    if name not in found:
        public = [each for each in found if not each.startswith("_")]
        raise ExactboardError(
            f"{file} makes nothing called {quoted(name)}. {suggestion(name, public)}"
        )
    return found[name]


class _Script:
    """A file's top-level statements, with the names that each of its definitions leads to."""

    def __init__(self, body: Sequence[ast.stmt], folder: Path) -> None:
        self.body, self.folder = body, folder
        self.defined = {x.name: x for x in body if isinstance(x, ast.FunctionDef | ast.ClassDef)}

    def _reached(self, names: Iterable[str]) -> set[str]:
        """Return some names, with all that calling them may lead to."""
        reached = list(set(names))
        for name in reached:  # It grows.
            if name in self.defined:
                reached += set(_names_in(self.defined[name])) - {*reached}
        return set(reached)

    def without_driver(self, name: str) -> list[ast.stmt] | None:
        """Return the statements to run for a program, or None if the whole file must be run."""
        words = {word for node in walk(self.body) for word in _words_of(node)}
        is_function = isinstance(self.defined.get(name), ast.FunctionDef)
        builds = not _MODELS.isdisjoint(words - self.defined.keys())
        imports = (x for x in walk(self.body) if isinstance(x, ast.alias | ast.ImportFrom))
        helpers = (self.folder / f"{word}.py" for x in imports for word in _words_of(x))
        may_draw = not words.isdisjoint(_CHANCE) or any(map(Path.is_file, helpers))
        if not (is_function and may_draw) or builds:
            return None
        needed, kept, unset = self._set_up_from(name), list[ast.stmt](), set[str]()
        for node in self.body:
            used = self._reached(_names_in(node))
            if isinstance(node, _DEFINITIONS):
                kept.append(node)
            elif name in used or (self._is_for_show(node, used) and not self._sets(node) & needed):
                unset |= _bound(node) | self._sets(node) - needed
            elif unset.isdisjoint(self._reached(mentioned(node, only_read=True)) - _bound(node)):
                kept.append(node)
                unset -= _bound(node)
            elif self._sets(node) & needed:
                return None
            else:
                unset |= self._sets(node)
        if not unset.isdisjoint(needed):
            return None
        used = self._reached(
            y for x in kept if not isinstance(x, _DEFINITIONS) for y in _names_in(x)
        )
        return [x for x in kept if _is_wanted(x, needed | used)]

    def _set_up_from(self, name: str) -> set[str]:
        """Return the names that a function uses, and those that their values are made from."""
        needed = self._reached([name])
        for node in reversed(self.body):
            if not needed.isdisjoint(_bound(node)):
                needed |= self._reached(_names_in(node))
        return needed

    def _sets(self, node: ast.stmt) -> set[str]:
        """Return the variables that a statement may set or change, also by what it calls."""
        called = (self.defined[x] for x in self._reached(_names_in(node)) & self.defined.keys())
        imported = {y for x in self.body if isinstance(x, _DEFINITIONS) for y in _bound(x)}
        return _bound(node) | _changed_by([node, *called]) - imported - {*dir(builtins)}

    def _is_for_show(self, node: ast.stmt, used: set[str]) -> bool:
        """Say whether a statement asks, draws, waits or shows something."""
        own = [node, *(self.defined[x] for x in used & self.defined.keys())]
        return any(not _FOR_SHOW.isdisjoint(_words_of(x)) for x in walk(own))


def _bound(node: ast.stmt) -> set[str]:
    return {name for name in map(bound_by, walk(node, Scope)) if name}


def _is_wanted(node: ast.stmt, names: set[str]) -> bool:
    """Say whether a statement is anything but an import of a library that only the driver uses."""
    is_for_show = isinstance(node, ast.Import | ast.ImportFrom) and any(
        not _LIBRARIES_FOR_SHOW.isdisjoint(_words_of(x)) for x in walk(node)
    )
    return not is_for_show or not (names | {"*"}).isdisjoint(_bound(node))


def _names_in(node: ast.AST) -> set[str]:
    return mentioned(node) | {y for x in walk(node) if isinstance(x, ast.Global) for y in x.names}


def _words_of(node: ast.AST) -> list[str]:
    fields = "id", "attr", "module", "name"
    return [word for x in fields for word in str(getattr(node, x, "")).split(".")]


def _changed_by(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variables that some code may change: by `global`, an item, a method or a call."""
    changed = set()
    for node in walk(nodes):
        if isinstance(node, ast.Global):
            changed.update(node.names)
        elif isinstance(node, ast.Subscript | ast.Attribute) and type(node.ctx) is not ast.Load:
            changed |= mentioned(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            is_printing = ast.unparse(node.value.func).startswith(("print", "plt."))
            changed |= set() if is_printing else mentioned(node)
        elif isinstance(node, ast.For):
            changed |= set() if ast.unparse(node.iter).startswith("range") else mentioned(node.iter)
    return changed
