"""A loop that rolls some dice of a list again, as the comprehension that does the same.

    for i in range(len(dice)):
        if dice[i] != 6:            becomes     dice = [roll() if d != 6 else d for d in dice]
            dice[i] = roll()

Only the comprehension shows that the order of the dice doesn't matter.
"""

from __future__ import annotations

import ast
import copy

from exactboard.models.programs.reading.effects import TAKE_ALL, Effects
from exactboard.models.programs.reading.trees import (
    Comprehension,
    Function,
    expression,
    mentioned,
    statements,
    walk,
)

_DIE = "_eb_die"
_KEEP_NOTHING = {*TAKE_ALL, "all", "any", "len"}


class Rerolls(ast.NodeTransformer):
    """Rewrites such a loop within another, if it covers its list and nothing else holds that."""

    def __init__(self, effects: Effects) -> None:
        self.effects, self.calls, self.parents = effects, effects.calls, effects.parents

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.For(body=[ast.If(test, [change], [])], orelse=[]):
                pass
            case ast.For(body=[change], orelse=[]):
                test = expression("True", node)
            case _:
                return node
        match change:
            case ast.Assign([ast.Subscript(ast.Name() as dice, ast.Name(place))], value):
                spellings = self._spellings(node, dice, place)
            case _:
                return node
        if not (spellings and self._is_private(node, dice) and self.effects.is_pure([test, value])):
            return node
        test, value = (_AsDie(spellings).visit(copy.deepcopy(x)) for x in (test, value))
        if not mentioned([test, value]).isdisjoint([dice.id, *mentioned(node.target)]):
            return node
        template = f"{dice.id} = [VALUE if TEST else {_DIE} for {_DIE} in {dice.id}]"
        return statements(template, node, TEST=test, VALUE=value)[0]

    def _spellings(self, loop: ast.For, dice: ast.Name, place: str) -> set[str]:
        """Return how a loop spells its die, or nothing unless it goes through the whole list."""
        lengths = {self._length(x, dice.id) for x in self.effects.values_of(dice)} - {"the same"}
        if None in lengths or not isinstance(loop.iter, ast.Call):
            return set()
        die, given = f"{dice.id}[{place}]", ", ".join(map(ast.unparse, loop.iter.args))
        match self.calls.of(loop.iter).name, loop.target, loop.iter.keywords:
            case "range", ast.Name(name), [] if name == place:
                return {die} if given == f"len({dice.id})" or {given} == lengths else set()
            case "enumerate", ast.Tuple([ast.Name(name), ast.Name(item)]), [] if name == place:
                return {die, item} if given == dice.id else set()
        return set()

    def _length(self, value: ast.expr | None, name: str) -> str | None:
        """Return the text of a new list's length, "unknown", or None if it may be no new list."""
        match value:
            case ast.ListComp(_, [ast.comprehension(iter=ast.Name(source), ifs=[])]):
                return "the same" if source == name else "unknown"
            case ast.ListComp(_, [ast.comprehension(iter=ast.Call(args=[size]) as call, ifs=[])]):
                is_range = self.calls.of(call).name == "range"
                return ast.unparse(size) if is_range and self._is_fixed(size) else "unknown"
            case ast.BinOp(ast.List([ast.Constant()]), ast.Mult(), size) if self._is_fixed(size):
                return ast.unparse(size)
            case ast.List(items) if ast.Starred not in map(type, items):
                return str(len(items))
        return "unknown" if isinstance(value, ast.ListComp) else None

    def _is_fixed(self, size: ast.expr) -> bool:
        if isinstance(size, ast.Name):
            is_set = any(not isinstance(x, ast.arguments) for x in self.calls.binders(size))
            return not is_set and size.id not in self.calls.shared
        return isinstance(size, ast.Constant)

    def _is_private(self, loop: ast.For, dice: ast.Name) -> bool:
        """Say whether only the variable holds the list, and only loops use the loop's variables."""
        home = self.calls.home[dice].node
        names = [x for x in walk(home) if isinstance(x, ast.Name) and x in self.parents]
        inner = (x for x in walk(home.body) if isinstance(x, ast.FunctionDef))
        return (
            self._is_within_loop(loop)
            and all(dice.id not in mentioned(x) for x in inner)
            and all(self._keeps_nothing(x) for x in names if x.id == dice.id)
            and self.effects.are_variables_private(loop)
        )

    def _is_within_loop(self, node: ast.AST) -> bool:
        while not isinstance(node := self.parents[node], Function):
            if isinstance(node, ast.For | ast.While):
                return True
        return False

    def _keeps_nothing(self, name: ast.Name) -> bool:
        """Say whether a use of a list neither changes its length nor lets anything else hold it."""
        match parent := self.parents[name]:
            case ast.Assign() | ast.Tuple():
                return isinstance(name.ctx, ast.Store)
            case ast.Subscript(_, index, context):
                return not isinstance(index, ast.Slice) and not isinstance(context, ast.Del)
            case ast.Attribute(_, "count" | "index") | ast.Compare() | ast.Return():
                return True
            case ast.comprehension():
                whole = self.parents[parent]
                assert isinstance(whole, Comprehension)
                return not isinstance(whole, ast.GeneratorExp) or bool(self.effects.consumer(whole))
            case ast.Call():
                is_loop = isinstance(self.parents[parent], ast.For)
                own = self.calls.of(parent).name
                return own in _KEEP_NOTHING or (
                    own == "enumerate" and is_loop and self._is_innermost(parent)
                )
        return False

    def _is_innermost(self, iterable: ast.AST) -> bool:
        return not any(
            isinstance(x, ast.For) for x in walk(getattr(self.parents[iterable], "body", ()))
        )


class _AsDie(ast.NodeTransformer):
    def __init__(self, spellings: set[str]) -> None:
        self.spellings = spellings

    def visit(self, node: ast.AST) -> ast.expr:
        if isinstance(node, ast.Name | ast.Subscript) and ast.unparse(node) in self.spellings:
            return expression(_DIE, node) if isinstance(node.ctx, ast.Load) else node
        # An inner scope may have a variable of the same name, which then stops the rewriting.
        is_scope = isinstance(node, Comprehension | ast.Lambda)
        return node if is_scope else self.generic_visit(node)  # type: ignore[return-value]
