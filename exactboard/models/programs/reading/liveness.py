"""What a paused function still needs: its live variables, or only something to add to a result."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from exactboard.models.programs.reading.blocks import Jump, Pause
from exactboard.models.programs.reading.trees import Loop, bound_by, mentioned, walk
from exactboard.models.programs.running.frames import Tail

# In a linear form, these keys stand for the callee's result and for the constant term.
_RESULT, _ONE = "the result", "1"
Form = dict[str, int]


class Liveness:
    """The variables that may be read before they are next set, at the start of each block.

    A variable in `cells` is shared with other functions, so setting it is a use too.
    """

    def __init__(
        self,
        blocks: Sequence[Sequence[ast.stmt]],
        tries: Sequence[Sequence[ast.Try]],
        cells: set[str],
    ) -> None:
        self.cells = cells
        self.at_start = [set[str]() for _ in blocks]
        before = None
        while before != self.at_start:
            before = list(self.at_start)
            for number in reversed(range(len(blocks))):
                # A handler may take over anywhere in the block.
                handlers = (x for each in tries[number] for x in each.handlers)
                caught = set[str]().union(*(self._before(x, set()) for x in handlers))
                self.at_start[number] = self._before_all(blocks[number], set()) | caught

    def _before_all(self, body: Sequence[ast.stmt], after: set[str]) -> set[str]:
        for node in reversed(body):
            after = self._before(node, after)
        return after

    def _used(self, node: ast.AST) -> set[str]:
        return mentioned(node, only_read=True) | mentioned(node) & self.cells

    def _before(self, node: ast.AST, after: set[str]) -> set[str]:
        if isinstance(node, Jump):
            return self.at_start[node.block]
        if isinstance(node, Pause):
            raised = set() if node.on_error is None else self.at_start[node.on_error]
            return self._before(node.value, self.at_start[node.block]) | raised
        if isinstance(node, ast.Return | ast.Raise):
            return self._used(node)
        if isinstance(node, ast.If):
            branches = self._before_all(node.body, after) | self._before_all(node.orelse, after)
            return self._used(node.test) | branches
        if isinstance(node, Loop):
            # What a later pass reads before setting it, the first may read too.
            after = after | self._before_all(node.orelse, after)
            inner = self._before_all(node.body, after)
            if isinstance(node, ast.While):
                return after | inner | self._used(node.test)
            return after | self._used(node.iter) | self._used(node.target) | inner - _set_by(node)
        jumps = (self.at_start[x.block] for x in walk(node) if isinstance(x, Jump))
        return (after - _set_by(node)).union(self._used(node), *jumps)


def _set_by(node: ast.AST) -> set[str]:
    """Return the variables that a statement surely sets."""
    match node:
        case ast.Assign(targets):
            pass
        case ast.AnnAssign(target, value=ast.expr()) | ast.For(target):
            targets = [target]
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case _:
            return set()
    parts = walk(targets, ast.Subscript | ast.Attribute)
    return {name for name in map(bound_by, parts) if name}


def tail_of(blocks: Sequence[Sequence[ast.stmt]], pause: Pause, own: set[str]) -> Tail | None:
    """Return what is left to do after a call, if it is only to add to the result and return it.

    Such calls needn't pile up in a state, so `return 1 + rolls_until_six()` has finitely many.
    """
    assert isinstance(pause.value, ast.Assign)
    if (target := ast.unparse(pause.value.targets[0])) not in own:
        return None
    forms: dict[str, Form | None] = {name: {name: 1} for name in own}
    forms[target] = {_RESULT: 1}
    pending, seen = list(blocks[pause.block]), {pause.block}
    while pending:
        match node := pending.pop(0):
            case Jump(block=block) if block not in seen:
                pending = list(blocks[block])
                seen.add(block)
            case ast.Assign([ast.Name(name)], value) if name in own:
                forms[name] = _form(value, forms)
            case ast.AugAssign(ast.Name(name), op, value) if name in own:
                forms[name] = _form(ast.BinOp(ast.Name(name), op, value), forms)
            case ast.Return(None | ast.Constant(None)):
                return Tail({}, 0, drops_result=True)
            case ast.Return(ast.expr() as value):
                form = dict(_form(value, forms) or {})
                return Tail(form, form.pop(_ONE, 0)) if form.pop(_RESULT, 0) == 1 else None
            case ast.Assign([ast.Attribute(attr="last_line")]) | ast.Pass() | ast.Expr(ast.Name()):
                pass
            case _:
                return None
        if isinstance(node, ast.Assign | ast.AugAssign) and None in forms.values():
            return None
    return None


def _form(node: ast.expr, forms: dict[str, Form | None]) -> Form | None:
    """Return an expression as a sum of whole multiples of variables, if it is one."""
    match node:
        case ast.Constant(value) if type(value) is int:
            return {_ONE: value}
        case ast.Name(name):
            return forms.get(name)
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            first, second = _form(left, forms), _form(right, forms)
            if first is not None and second is not None:
                sign = 1 if isinstance(op, ast.Add) else -1
                return {x: first.get(x, 0) + sign * second.get(x, 0) for x in first | second}
    return None
