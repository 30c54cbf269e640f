"""Loading `FILE.py:NAME`, which is the user's own code.

A simulation script usually ends with a driver, which plays many games and prints them. That is left
out, so that it costs no time, and leaves nothing of its games in the variables.
"""

from __future__ import annotations

import ast
import builtins
import io
import sys
import traceback
from collections.abc import Collection, Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from exactboard.errors import ExactboardError, note, quoted, suggestion
from exactboard.models.programs.reading.trees import Scope, bound_by, mentioned, walk

_MODULE = "<run_path>"
_IMPORTS, _HELD = ast.Import | ast.ImportFrom, ast.Name | ast.Attribute | ast.Subscript
_CHANCE = {"random", "secrets", "default_rng", "choose"}
# A statement with one of these is part of the driver, unless it sets what the function needs.
_FOR_SHOW = {"argv", "exit", "open", "parse_args", "plt", "sleep", "sns", *_CHANCE}
_ONLY_READ = {"copy", "count", "get", "index", "items", "keys", "values"}
_CHANGING_METHODS = {"next", "setattr", "shuffle", *dir(list), *dir(dict), *dir(set)} - _ONLY_READ
_DRAWS = "choice choices integers randint random randrange sample shuffle uniform"
_LEFT_OUT = "sets {}, but is left out with the script's driver"
_CHANGED = "changes {} after some games, and that value is used"
_DRAWN = "drew {} once, as the file loaded. To draw it in each game, move it into the function"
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
        if is_program := (script := _Script(tree.body, Path(file))).holds_program(name):
            tree.body = script.without_driver(name)
        # What the file prints mustn't mix with the answer. Dataclasses look their module up.
        printed = io.StringIO() if is_program else sys.stderr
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
            f"{file} makes nothing called {quoted(name)}. "
            f"{suggestion(name, public) if public else 'Define it there.'}"
        )
    return found[name]


class _Script:
    """A file's top-level statements, with the names that each of its definitions leads to."""

    def __init__(self, body: Sequence[ast.stmt], file: Path) -> None:
        self.body, self.file = body, file
        self.defined = {name: x for x in body if (name := _defined_by(x))}
        self.imported = {name for x in body if isinstance(x, _IMPORTS) for name in _bound(x)}

    def holds_program(self, name: str) -> bool:
        """Say whether a name is that of a function, in a file that may draw and makes no model."""
        words = {word for node in walk(self.body) for word in _words_of(node)}
        has_helper = any(self._is_helper(x) for x in walk(self.body) if isinstance(x, _IMPORTS))
        is_function = name in self.defined and not isinstance(self.defined[name], ast.ClassDef)
        builds = not _MODELS.isdisjoint(words - self.defined.keys())
        return is_function and (has_helper or not words.isdisjoint(_CHANCE)) and not builds

    def _is_helper(self, node: ast.AST) -> bool:
        words = (word for x in walk(node) for word in _words_of(x) if word.isidentifier())
        return any(self.file.with_name(f"{word}.py").is_file() for word in words)

    def without_driver(self, name: str) -> list[ast.stmt]:
        """Return the statements to run for a program, with a note on any doubtful variable."""
        needed, kept = self._set_up_from(name), list[ast.stmt]()
        unset, has_played = set[str](), False
        for node in self.body:
            if isinstance(node, _IMPORTS) or _defined_by(node):
                kept.append(node)
                continue
            sets, words = self._sets(node) & needed, self._words(node)
            plays = self._plays(node, name) and name not in _bound(node)
            is_dependent = not unset.isdisjoint(self._reached(_read_by(node)))
            is_for_show = bool(words & _FOR_SHOW) or ast.unparse(node).startswith("print(")
            if plays or is_dependent or "input" in words or (is_for_show and not sets):
                # What an earlier statement has set keeps that value.
                known = needed & {x for each in kept for x in _bound(each)} & _bound(node)
                self._note(node, known, _LEFT_OUT)
                unset |= self._sets(node) - needed | _bound(node) - known
                has_played |= plays
                continue
            kept.append(node)
            unset -= _bound(node)
            self._note(node, sets if self._draws(node) else set(), _DRAWN)
            self._note(node, sets if has_played else set(), _CHANGED)
        run = [x for x in kept if not isinstance(x, _IMPORTS)]
        used = needed.union(
            *map(_names_on_loading, run),
            *(self._reached(_names_in(x)) for x in run if not _defined_by(x)),
        )
        return [x for x in kept if not isinstance(x, _IMPORTS) or self._keeps_import(x, used)]

    def _note(self, node: ast.stmt, names: set[str], words: str) -> None:
        if names:
            note(f"{self.file.name}, line {node.lineno} {words.format(', '.join(sorted(names)))}.")

    def _keeps_import(self, node: ast.Import | ast.ImportFrom, used: set[str]) -> bool:
        """Drop the names that only the driver uses from an import, and say whether any are left."""
        if not (self._is_helper(node) or getattr(node, "module", "") == "__future__"):
            node.names = [x for x in node.names if bound_by(x) in {*used, "*"}]
        return bool(node.names)

    def _plays(self, node: ast.stmt, name: str) -> bool:
        """Say whether a statement may call a function, and doesn't only set an attribute of it."""
        stores = (
            x for x in walk(node) if isinstance(x, ast.Attribute) and type(x.ctx) is ast.Store
        )
        owners = {x.value for x in stores}
        names = (x.id for x in walk(node) if isinstance(x, ast.Name) and x not in owners)
        return name in self._reached(names)

    def _draws(self, node: ast.stmt) -> bool:
        """Say whether a statement calls a draw, itself or through the file's functions."""
        calls = [x.func for x in walk(node, ast.Lambda) if isinstance(x, ast.Call)]
        own = (self.defined.get(x) for x in self._reached(getattr(x, "id", "") for x in calls))
        functions = (x for x in own if x and not isinstance(x, ast.ClassDef))
        calls += [x.func for x in walk(functions) if isinstance(x, ast.Call)]
        return any(ast.unparse(x).rpartition(".")[2] in _DRAWS.split() for x in calls)

    def _reached(self, names: Iterable[str]) -> set[str]:
        """Return some names, with all that calling them may lead to."""
        reached = list(set(names))
        for name in reached:  # It grows.
            if name in self.defined:
                reached += _names_in(self.defined[name]) - {*reached}
        return set(reached)

    def _with_callees(self, node: ast.stmt) -> list[ast.stmt]:
        return [
            node,
            *(self.defined[x] for x in self._reached(_names_in(node)) & self.defined.keys()),
        ]

    def _words(self, node: ast.stmt) -> set[str]:
        return {word for x in walk(self._with_callees(node)) for word in _words_of(x)}

    def _set_up_from(self, name: str) -> set[str]:
        """Return the names that a function uses, and those of what their values are made from."""
        needed, size = self._reached([name]), 0
        while size < (size := len(needed)):
            for node in self.body:
                is_alias = isinstance(node, ast.Assign) and isinstance(node.value, _HELD)
                is_driver = self._plays(node, name) and name not in _bound(node)
                is_driver |= isinstance(node, _IMPORTS)
                holds_needed = is_alias and not needed.isdisjoint(_names_in(node))
                if (holds_needed or needed & _bound(node)) and not is_driver:
                    needed |= self._reached(_names_in(node))
        return needed

    def _sets(self, node: ast.stmt) -> set[str]:
        """Return the variables that a statement may set or change, also by what it calls."""
        changed = _changed_by(self._with_callees(node), self.defined)
        return _bound(node) | changed - self.imported - {*dir(builtins)}


def _defined_by(node: ast.stmt) -> str | None:
    match node:
        case (
            ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)], ast.Lambda())
        ):
            return name
    return None


def _bound(node: ast.stmt) -> set[str]:
    return {name for name in map(bound_by, walk(node, Scope)) if name}


def _read_by(node: ast.stmt) -> set[str]:
    """Return the variables that a statement reads, but for those that it sets on the way."""
    is_simple = isinstance(node, ast.Assign | ast.AugAssign | ast.Expr)
    return mentioned(node, only_read=True) - (set() if is_simple else _bound(node))


def _names_on_loading(node: ast.stmt) -> set[str]:
    """Return the names that a definition uses as it is made, as in decorators and annotations."""
    bodies = {y for x in walk(node) if isinstance(x, ast.FunctionDef) for y in walk(x.body)}
    return {x.id for x in walk(node) if isinstance(x, ast.Name) and x not in bodies}


def _names_in(node: ast.AST) -> set[str]:
    return mentioned(node) | {y for x in walk(node) if isinstance(x, ast.Global) for y in x.names}


def _words_of(node: ast.AST) -> list[str]:
    fields = "id", "attr", "module", "name"
    return [word for x in fields for word in str(getattr(node, x, "")).split(".")]


def _changed_by(nodes: Iterable[ast.AST], defined: Collection[str]) -> set[str]:
    """Return the variables that some code may change: by `global`, an item, a method or a call."""
    changed = set()
    for node in walk(nodes):
        match node:
            case ast.Global(names):
                changed.update(names)
            case ast.Subscript(value, ctx=ast.Store()) | ast.Attribute(value, ctx=ast.Store()):
                changed |= mentioned(value)
            case ast.Call(ast.Attribute(value, method)) if method in _CHANGING_METHODS:
                changed |= mentioned([value, *node.args]) - {*defined}
            case ast.Call(ast.Name(name)) if name in {*defined, *_CHANGING_METHODS}:
                changed |= {x.id for x in node.args if isinstance(x, ast.Name)} - {*defined}
            case ast.Call(ast.Attribute(ast.Name(name))) if name in defined:
                changed.add(name)
    return changed
