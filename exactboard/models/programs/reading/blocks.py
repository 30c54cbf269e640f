"""A function's body as numbered blocks that jump to each other, so that it can begin at any one.

Only the statements that hold a pause are taken apart. All the others stay as they were written.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Literal

from exactboard.models.programs.reading.hoisting import Hoister
from exactboard.models.programs.reading.trees import Loop, Scope, expression, statements, walk


class Jump(ast.stmt):
    """Goes on at the start of a block."""

    _fields = ()
    block: int


class Pause(ast.stmt):
    """Where a function may pause. It ends a block, and the function goes on at `block`.

    At the `pass` of a loop it pauses if `value` is true. At a `call`, it pauses if the callee does,
    and `value` is the assignment of the result. At a `yield`, `value` is what it yields.
    """

    _fields = ("value",)
    kind: Literal["pass", "call", "yield"]
    value: ast.AST
    block: int
    is_in_loop: bool
    # For a call within a `try`, the block that raises what the callee has raised.
    on_error: int | None = None


class Blocks:
    """The blocks of one function. In a generator, the only pauses are its yields.

    `tries` has for each block the `try` statements that it lies within, the innermost last.
    """

    def __init__(self, function: ast.FunctionDef, hoister: Hoister, *, yields: bool) -> None:
        self.hoister, self.plan, self.yields = hoister, hoister.plan, yields
        self.blocks: list[list[ast.stmt]] = [[]]
        self._current = self.blocks[0]
        self._loop_depth = 0
        self._tries: tuple[ast.Try, ...] = ()
        self.tries: list[tuple[ast.Try, ...]] = [()]
        if yields:
            self._pause("yield", expression("None", function), function)
        elif function in self.plan.recursive:
            self._pause("pass", expression("_eb_mode", function), function)
        self._add(function.body)
        self._current += statements("return None", function.body[-1])

    @property
    def pauses(self) -> list[Pause]:
        """All the pauses."""
        return [block[-1] for block in self.blocks if block and isinstance(block[-1], Pause)]

    def _new_block(self) -> int:
        self.blocks.append([])
        self.tries.append(self._tries)
        return len(self.blocks) - 1

    def _enter(self, block: int) -> None:
        self._current = self.blocks[block]

    def _pause(self, kind: Literal["pass", "call", "yield"], value: ast.AST, like: ast.AST) -> None:
        pause = ast.copy_location(Pause(), like)
        pause.value = value
        pause.kind, pause.block, pause.is_in_loop = kind, self._new_block(), self._loop_depth > 0
        if kind == "call" and self._tries:
            pause.on_error = self._new_block()
            self.blocks[-1] += statements("raise _eb_value.error", like)
        self._current.append(pause)
        self._enter(pause.block)

    def _add(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            if node in self.plan.later_draws and self._loop_depth and not self.yields:
                self.plan.later_draws.remove(node)
                self._pause("pass", expression("_eb.pauses_midway(_eb_mode)", node), node)
            if not self.yields and (parts := self.hoister.split(node)):
                self._add(parts)
            elif not self._holds_pause(node):
                self._current.append(node)
            elif isinstance(node, ast.If):
                self._add_branches(node)
            elif isinstance(node, Loop):
                self._add_loop(node)
            elif isinstance(node, ast.Match):
                self._add_cases(node)
            elif isinstance(node, ast.Try):
                self._add_try(node)
            elif isinstance(node, ast.Expr):
                self._add_yield(node)
            else:
                self._pause("call", node, node)

    def _holds_pause(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.If | Loop | ast.Match):
            inner = [x for x in ast.iter_child_nodes(node) if isinstance(x, ast.stmt)]
            inner += [x for case in getattr(node, "cases", ()) for x in case.body]
            if any(map(self._holds_pause, inner)):
                return True
        if isinstance(node, ast.Try) and not node.finalbody:
            return any(map(self._holds_pause, node.body + node.orelse))
        if self.yields:
            return isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield | ast.YieldFrom)
        return node in self.plan.loops or self.hoister.starts_with_pause(node)

    def _add_yield(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.YieldFrom):
            item = self.hoister.variable("an item")
            self._add(
                statements(f"for {item} in ITEMS: yield {item}", node, ITEMS=node.value.value)
            )
        else:
            self._pause(
                "yield", getattr(node.value, "value", None) or expression("None", node), node
            )

    def _add_branches(self, node: ast.If) -> None:
        self._add_bodies(node, [(node, "body"), (node, "orelse")])

    def _add_cases(self, node: ast.Match) -> None:
        self._add_bodies(node, [(case, "body") for case in node.cases])

    def _add_bodies(self, node: ast.stmt, places: Sequence[tuple[ast.AST, str]]) -> None:
        """Add a statement that runs one of some bodies, each of which gets a block."""
        first, ends = self._current, []
        for owner, field in places:
            self._enter(block := self._new_block())
            self._add(getattr(owner, field))
            setattr(owner, field, [_jump(block, node)])
            ends.append(self._current)
        first.append(node)
        self._enter(after := self._new_block())
        for block_end in first, *ends:
            block_end.append(_jump(after, node))

    def _add_try(self, node: ast.Try) -> None:
        """Add a `try`. Its handlers stay as they are, and go round each block of its body."""
        after, others = self._new_block(), self._new_block()
        for handler in node.handlers:
            handler.body.append(_jump(after, handler))
        self._tries += (node,)
        self._current.append(_jump(first := self._new_block(), node))
        self._enter(first)
        self._add(node.body)
        self._tries = self._tries[:-1]
        self._current.append(_jump(others, node))
        self._enter(others)
        self._add(node.orelse)
        self._current.append(_jump(after, node))
        self._enter(after)

    def _add_loop(self, node: Loop) -> None:
        is_counted = node in self.plan.loops and not self.yields
        # A pass begins where it may first draw, or before a count is copied into its variable.
        counts = isinstance(node, ast.For) and node.iter in self.plan.counters
        pauses_first = is_counted and (counts or node in self.plan.drawing_tests)
        if isinstance(node, ast.For):
            items = self.hoister.variable(f"the loop on line {node.lineno}")
            item = self.hoister.variable("an item")
            self._current += statements(f"{items} = _eb.iter(ITEMS)", node, ITEMS=node.iter)
        head, leave, finish = self._new_block(), _jump(0, node), _jump(0, node)
        self._current.append(_jump(head, node))
        self._enter(head)
        if pauses_first:
            self._pause("pass", expression("_eb_mode", node), node)
        self._loop_depth += pauses_first
        if isinstance(node, ast.For):
            fetch = f"{item} = _eb.next({items}, _eb)\nif {item} is _eb: END\nTARGET = {item}"
            self._current += statements(fetch, node, END=[finish], TARGET=node.target)
            wanted = f"_eb.pauses_in_for(_eb_mode, {self._loop_depth > 0}, {items})"
        else:
            self._add(statements("if not TEST: END", node, TEST=node.test, END=[finish]))
            wanted = "_eb_mode"
        if is_counted and not pauses_first:
            self._pause("pass", expression(wanted, node), node)
            self._loop_depth += 1
        self._add(_Exits(leave, _jump(head, node)).within(node.body))
        self._loop_depth -= is_counted
        self._current.append(_jump(head, node))
        finish.block = self._new_block()
        self._enter(finish.block)
        self._add(node.orelse)
        self._current.append(leave)
        leave.block = self._new_block()
        self._enter(leave.block)


def _jump(block: int, like: ast.AST) -> Jump:
    jump = ast.copy_location(Jump(), like)
    jump.block = block
    return jump


class _Exits(ast.NodeTransformer):
    """Turns one loop's `break` and `continue` into jumps."""

    def __init__(self, leave: Jump, again: Jump) -> None:
        self.jumps = {ast.Break: leave, ast.Continue: again}

    def within(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        return list(map(self.visit, body))

    def visit(self, node: ast.AST) -> ast.stmt:
        if isinstance(node, Loop):
            node.orelse = self.within(node.orelse)
        elif not isinstance(node, Scope):
            self.generic_visit(node)
        return self.jumps.get(type(node), node)  # type: ignore[arg-type]


def can_cut_generator(function: ast.FunctionDef) -> bool:
    """Say whether each of a generator's yields is a statement, within only loops and `if`s."""
    yields = {x for x in walk(function.body, Scope) if isinstance(x, ast.Yield | ast.YieldFrom)}
    plain = walk(function.body, Scope | ast.Try | ast.With)
    return yields <= {x.value for x in plain if isinstance(x, ast.Expr)}
