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

from exactboard.errors import note
from exactboard.models.programs.reading.trees import Scope, bound_by, mentioned, parameters, walk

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


class Script:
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
                setup = (
                    self._setup_in(node, name, needed, unset) if plays and not has_played else []
                )
                kept += setup
                set_up = {x for each in setup for x in _bound(each)}
                self._note(node, known - set_up, _LEFT_OUT)
                unset |= self._sets(node) - needed - set_up | _bound(node) - known - set_up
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

    def _setup_in(
        self, driver: ast.stmt, name: str, needed: set[str], unset: set[str]
    ) -> list[ast.stmt]:
        """Return what a main guard or a main() runs, before its first game, to set variables."""
        match driver:
            case ast.If(test, body) if "__main__" in ast.unparse(test):
                return self._before_games(body, name, needed, unset)
            case ast.Expr(ast.Call(ast.Name(called), [], [])) | ast.Expr(
                ast.Call(_, [ast.Call(ast.Name(called), [], [])])
            ) if called not in needed and isinstance(
                main := self.defined.get(called), ast.FunctionDef
            ):
                declared = [x for x in walk(main.body, Scope) if isinstance(x, ast.Global)]
                own = {*parameters(main)}.union(*map(_bound, main.body))
                own -= {x for each in declared for x in each.names}
                others = (needed | {called}) - own  # It may call itself.
                if not (body := self._before_games(main.body, name, others, unset - own)):
                    return []
                shorter = copy.copy(main)
                shorter.name, shorter.body = f"setup of {called}", [*declared, *body]
                self.defined[shorter.name] = shorter
                call = ast.Expr(ast.Call(ast.Name(shorter.name, ast.Load()), [], []))
                return [shorter, ast.fix_missing_locations(ast.copy_location(call, driver))]
        # As in a loop of reset() and play(). What the function itself changes is no news.
        apart = (self._reached(_names_in(driver)) - self._reached([name])) & self.defined.keys()
        changed = _changed_by([driver, *map(self.defined.__getitem__, apart)], self.defined)
        self._note(driver, (changed & needed) - self.imported - _bound(driver), _LEFT_OUT)
        return []

    def _before_games(
        self, body: Sequence[ast.stmt], name: str, needed: set[str], unset: set[str]
    ) -> list[ast.stmt]:
        first = next((k for k, x in enumerate(body) if self._plays(x, name)), None)
        if first is None:
            return []
        later = self._setup_in(body[first], name, needed, unset)
        kept, wanted = list[ast.stmt](), needed.union(*map(_names_in, later))
        for node in reversed(body[:first]):
            if (
                not isinstance(node, ast.Global)
                and (self._sets(node) | self._adjusts(node)) & wanted
            ):
                kept.insert(0, node)
                wanted |= self._reached(_names_in(node))
        asks = any(self._words(x) & ({"input", *_FOR_SHOW} - _CHANCE) for x in kept)
        is_dependent = not unset.isdisjoint(wanted - needed - {x for y in kept for x in _bound(y)})
        for node in kept:
            words = _LEFT_OUT if asks or is_dependent else _DRAWN if self._draws(node) else ""
            sets = (self._sets(node) | self._adjusts(node)) & needed
            self._note(node, sets if words else set(), words)
        return [] if asks or is_dependent else [*kept, *later]

    def _adjusts(self, node: ast.stmt) -> set[str]:
        """Return the objects on which a statement calls a method that only sets attributes."""
        classes = (x for x in self.defined.values() if isinstance(x, ast.ClassDef))
        methods = [x for each in classes for x in each.body if isinstance(x, ast.FunctionDef)]
        others = {*_CHANCE, *_DRAWS.split(), *(x.name for x in methods)}
        setters = {
            x.name
            for x in methods
            if _changed_by([x], ()) and others.isdisjoint(y for z in x.body for y in self._words(z))
        }
        calls = (x.func for x in walk(self._with_callees(node)) if isinstance(x, ast.Call))
        return mentioned(
            x.value for x in calls if isinstance(x, ast.Attribute) and x.attr in setters
        )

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
