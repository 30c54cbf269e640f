"""Taking the printing out of a program, so that what it only prints is no part of its states."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from exactboard.models.programs.reading.calls import Kind
from exactboard.models.programs.reading.effects import Effects
from exactboard.models.programs.reading.trees import Scope, mentioned, statements, walk

# These work out all their parts, from left to right, and do nothing else.
_TRANSPARENT = ast.JoinedStr | ast.FormattedValue | ast.BinOp | ast.Tuple | ast.keyword


class WithoutPrinting(ast.NodeTransformer):
    """Drops statements that print, sleep or seed. It keeps the effects of their arguments."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects

    def visit_Expr(self, node: ast.Expr) -> list[ast.stmt]:
        call = node.value
        if not isinstance(call, ast.Call) or self.effects.calls.of(call).kind is not Kind.PRINT:
            return [node]
        kept = [x for part in (*call.args, *call.keywords) for x in self._with_effects(part)]
        return [ast.copy_location(ast.Expr(x), node) for x in kept] or statements("pass", node)

    def _with_effects(self, node: ast.AST) -> Iterator[ast.expr]:
        if self.effects.is_pure(node):
            return
        if isinstance(node, _TRANSPARENT):
            for part in ast.iter_child_nodes(node):
                yield from self._with_effects(part)
        else:
            assert isinstance(node, ast.expr)
            is_starred = isinstance(node, ast.Starred)
            yield ast.copy_location(ast.List([node], ast.Load()), node) if is_starred else node

    def visit_Try(self, node: ast.Try | ast.With) -> ast.AST:
        return node  # What is printed may raise the exception that is waited for.

    visit_With = visit_Try  # noqa: N815

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        outer = (x for x in walk(node.body) if isinstance(x, ast.Global | ast.Nonlocal))
        shared = {name for x in outer for name in x.names}
        shared |= mentioned(x for x in walk(node.body, Scope) if isinstance(x, Scope))
        for place, loop in enumerate(node.body):
            # A loop that only printed a list's items needn't make that list part of the state.
            if isinstance(loop, ast.For) and self._is_idle(loop):
                used = shared | mentioned(node.body[place + 1 :])
                if used.isdisjoint(mentioned(loop.target)):
                    node.body[place] = ast.copy_location(ast.Pass(), loop)
        return node

    def _is_idle(self, loop: ast.For) -> bool:
        return (
            all(isinstance(x, ast.Pass) for x in loop.body + loop.orelse)
            and bool(re.fullmatch(r"\w+|enumerate\(\w+(, (start=)?\d+)?\)", ast.unparse(loop.iter)))
            and bool(re.fullmatch(r"[\w, ()]+", ast.unparse(loop.target)))
            and self.effects.is_pure(loop)
        )

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self.generic_visit(node)
        does_nothing = all(isinstance(x, ast.Pass) for x in node.body + node.orelse)
        is_idle = does_nothing and self.effects.is_pure(node.test)
        return statements("pass", node) if is_idle else [node]
