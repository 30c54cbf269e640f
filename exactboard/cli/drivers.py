"""A simulation script without its driver, the part that plays many games and prints them.

That is left out, so that it costs no time, and leaves nothing of its games in the variables. What
it sets up before its first game is kept.
"""

from __future__ import annotations

import ast
import builtins
import copy
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from exactboard.cli.first_game import DRAWS, UntilFirstGame
from exactboard.errors import note
from exactboard.models.programs.reading.trees import Scope, bound_by, mentioned, statements, walk

_IMPORTS, _HELD = ast.Import | ast.ImportFrom, ast.Name | ast.Attribute | ast.Subscript
_LATER = ast.FunctionDef | ast.Lambda
_CHANCE = {"random", "secrets", "default_rng", "choose"}
# A statement with one of these is part of the driver, unless it sets what the function needs.
_FOR_SHOW = {"argv", "exit", "open", "parse_args", "plt", "sleep", "sns", *_CHANCE}
_ONLY_READ = {"copy", "count", "get", "index", "items", "keys", "values"}
_CHANGING_METHODS = {"next", "setattr", "shuffle", *dir(list), *dir(dict), *dir(set)} - _ONLY_READ
_LEFT_OUT = "sets {}, but is left out with the script's driver"
_CHANGED = "changes {} after some games, and that value is used"
_DRAWN = "drew {} once, as the file loaded. To draw it in each game, move it into the function"
_FIRST = "gives {} several values, and the first is used"
UNTIL, _PLOTTING = "_eb_until_first_game", {"matplotlib", "plt", "sns"}
_MODELS = {"Game", "Track", "Loop", "MDP"}


class Script:
    """A file's top-level statements, with the names that each of its definitions leads to."""

    def __init__(self, body: Sequence[ast.stmt], file: Path) -> None:
        self.body, self.file = body, file
        self.defined = {name: x for x in body if (name := _defined_by(x))}
        self.imported = {name for x in body if isinstance(x, _IMPORTS) for name in _bound(x)}
        self._setup: tuple[ast.stmt, set[str]] | None = None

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

    def without_driver(self, name: str, *, sets_up: bool) -> list[ast.stmt]:
        """Return the statements to run for a program, with a note on any doubtful variable.

        With `sets_up`, a driver that may set a variable is run, in the block that `UNTIL` names.
        """
        needed, kept, dropped = self._set_up_from(name), list[ast.stmt](), list[ast.stmt]()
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
                set_up = self._may_set(node, name, needed) if plays and not has_played else set()
                self._setup = (node, set_up) if set_up else self._setup
                if set_up and sets_up:
                    kept.append(self._until_first_game(node, name, dropped))
                    self._note(node, self._varied(node, name) & set_up, _FIRST)
                self._note(node, known - set_up, _LEFT_OUT)
                unset |= (self._sets(node) - needed | _bound(node) - known) - set_up
                dropped += [] if plays else [node]
                has_played |= plays
                continue
            kept.append(node)
            unset -= _bound(node)
            self._note(node, sets if self._draws(node) else set(), _DRAWN)
            self._note(node, sets if has_played else set(), _CHANGED)
        run = [x for x in kept if not isinstance(x, _IMPORTS) and UNTIL not in _names_in(x)]
        used = needed.union(
            *map(_names_on_loading, run),
            *(self._reached(_names_in(x)) for x in run if not _defined_by(x)),
        )
        return [x for x in kept if not isinstance(x, _IMPORTS) or self._keeps_import(x, used)]

    def _may_set(self, driver: ast.stmt, name: str, needed: set[str]) -> set[str]:
        """Return what a driver may set, other than by playing, of the variables that are needed."""
        own = self._own_code(driver, name)
        calls = (x.func for x in walk(own) if isinstance(x, ast.Call))
        owners = mentioned(
            x.value for x in calls if isinstance(x, ast.Attribute) and x.attr not in _ONLY_READ
        )
        helpers = {
            y
            for x in self.body
            if isinstance(x, _IMPORTS) and self._is_helper(x)
            for y in _bound(x)
        }
        found = _bound(driver) | _changed_by(own, self.defined) | owners | mentioned(own) & helpers
        return found & needed - (self.imported - helpers) - {name, *dir(builtins)}

    def _varied(self, driver: ast.stmt, name: str) -> set[str]:
        """Return what a driver loops over or sets again after a game, and no game changes."""
        games, varied = self._definitions([name]), set[str]()
        for code in (x for x in self._own_code(driver, name) if x not in games):
            names = [x for x in walk(code) if isinstance(x, ast.Name)]
            first = min((x.lineno for x in names if name in self._reached([x.id])), default=None)
            if first is not None:
                own = {x.id for x in names if isinstance(x.ctx, ast.Store) and x.lineno > first}
                own |= mentioned(x.target for x in walk(code) if isinstance(x, ast.For))
                shared = (y for x in walk(code) if isinstance(x, ast.Global) for y in x.names)
                varied |= own if code is driver else own.intersection(shared)
        return varied - _changed_by(games, self.defined)

    def _own_code(self, driver: ast.stmt, name: str) -> list[ast.stmt]:
        """Return a driver with the definitions that it reaches, but not by way of the function."""
        found = [driver]
        for node in found:  # It grows.
            named = (self.defined[x] for x in _names_in(node) & self.defined.keys() - {name})
            found += [x for x in named if x not in found]
        return found

    def _until_first_game(
        self, driver: ast.stmt, name: str, dropped: Sequence[ast.stmt]
    ) -> ast.stmt:
        """Return a driver in the block that stops it, with the imports and values that it uses."""
        own, games = self._own_code(driver, name), self._definitions([name])
        for handler in walk(x for x in own if x not in games):
            if isinstance(handler, ast.ExceptHandler) and handler.type is None:
                handler.type = ast.Name("Exception", ast.Load())  # It would swallow the stop.
        is_guard = isinstance(driver, ast.If) and "__main__" in ast.unparse(driver.test)
        body = [*driver.body] if isinstance(driver, ast.If) and is_guard else [driver]
        used = {x for each in own for x in _names_in(each)}
        for node in reversed(dropped):
            if _bound(node) & used:
                body.insert(0, node)
                used |= self._reached(_names_in(node))
        imports = (copy.copy(x) for x in self.body if isinstance(x, _IMPORTS))
        wanted = used - _PLOTTING
        first = [x for x in imports if _bound(x) & wanted and self._keeps_import(x, wanted)]
        (block,) = statements(f"with {UNTIL}: BODY", driver, BODY=[*first, *body])
        return ast.fix_missing_locations(block)

    def note_on_setup(self, block: UntilFirstGame) -> None:
        """Say so if a driver's setup was left out, or drew at random."""
        if self._setup and (block.draws or not block.has_arrived):
            self._note(*self._setup, _DRAWN if block.has_arrived else _LEFT_OUT)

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
        run: list[ast.AST] = [node]
        for each in run:  # It grows.
            for call in (x.func for x in walk(each, _LATER) if isinstance(x, ast.Call)):
                if ast.unparse(call).rpartition(".")[2] in DRAWS:
                    return True
                called: ast.AST | None = self.defined.get(getattr(call, "id", ""))
                if isinstance(called, ast.ClassDef):
                    called = next((x for x in called.body if _defined_by(x) == "__init__"), None)
                if isinstance(called, ast.Assign):
                    called = called.value
                if isinstance(called, _LATER):
                    body = called.body if isinstance(called.body, list) else [called.body]
                    run += [x for x in body if x not in run]
        return False

    def _reached(self, names: Iterable[str]) -> set[str]:
        """Return some names, with all that calling them may lead to."""
        reached = list(set(names))
        for name in reached:  # It grows.
            if name in self.defined:
                reached += _names_in(self.defined[name]) - {*reached}
        return set(reached)

    def _definitions(self, names: Iterable[str]) -> list[ast.stmt]:
        return [self.defined[x] for x in self._reached(names) & self.defined.keys()]

    def _with_callees(self, node: ast.stmt) -> list[ast.stmt]:
        return [node, *self._definitions(_names_in(node))]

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
