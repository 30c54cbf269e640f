"""Rewriting a function so that it can pause, and go on later from the values that it saved.

    def play(goal):
        def _eb_run(_eb_at, _eb_saved, _eb_value, _eb_mode):
            if _eb_at == -1: (goal,) = _eb_saved; _eb_at = 0
            ...                                  # the same for each pause
            while True:
                if _eb_at == 0: ...              # a block
        return _eb_run(-1, (goal,), None, _eb.take_mode())

A variable that a lasting inner function uses stays a cell of the outer function. A paused call
holds the cell itself, and so goes on sharing it with that inner function.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exactboard.models.programs.reading.blocks import Blocks, Jump, Pause, can_cut_generator
from exactboard.models.programs.reading.effects import is_generator
from exactboard.models.programs.reading.hoisting import Hoister, Temporary
from exactboard.models.programs.reading.hooks import Plan
from exactboard.models.programs.reading.liveness import Liveness, tail_of
from exactboard.models.programs.reading.trees import (
    Function,
    Scope,
    declared,
    expression,
    free_names,
    own_names,
    parameters,
    statements,
    walk,
)
from exactboard.models.programs.running.frames import Tail

RUN = "_eb_run"


@dataclass(frozen=True)
class Cut:
    """A place where a function pauses, which the inner function `run` goes on from at `entry`.

    A paused call holds the values of its `variables`, and then its `cells`.
    """

    run: str
    entry: int
    line: int
    variables: Sequence[str]
    cells: Sequence[str]
    temporaries: dict[str, Temporary]
    is_pass: bool
    is_in_loop: bool
    tail: Tail | None
    catches: bool


def cut(function: ast.FunctionDef, around: set[str], plan: Plan, cuts: list[Cut]) -> None:
    """Rewrite a function and those within it, and add to the list of cuts.

    `around` has the variables of the functions that it stands in.
    """
    inner = [x for x in walk(function.body, Function) if isinstance(x, ast.FunctionDef)]
    globals_ = declared(function.body, ast.Global)
    for each in inner:
        cut(each, (around | own_names(function)) - globals_, plan, cuts)
    if not (yields := is_generator(function)) or can_cut_generator(function):
        _Cutter(function, around - globals_, plan, cuts, yields=yields).rewrite()


class _Cutter:
    def __init__(
        self, function: ast.FunctionDef, around: set[str], plan: Plan, cuts: list[Cut], yields: bool
    ) -> None:
        self.function, self.plan, self.cuts, self.yields = function, plan, cuts, yields
        self.globals = declared(function.body, ast.Global)
        self.own = own_names(function)
        self.around = around - self.own
        set_in_passing = {x.target.id for x in walk(function.body) if isinstance(x, ast.NamedExpr)}
        self.hoister = Hoister(plan, plan.shared | set_in_passing)
        self.run = f"{RUN}{len(cuts)}"

    def rewrite(self) -> None:
        function = self.function
        blocks = Blocks(function, self.hoister, yields=self.yields)
        if not blocks.pauses:
            return
        self.blocks = [_Plain().within(block) for block in blocks.blocks]
        self.tries = blocks.tries
        handlers = list({x for own in self.tries for each in own for x in each.handlers})
        for handler in handlers:
            handler.body = _Plain().within(handler.body)
        self.own |= self.hoister.temporaries.keys()
        nodes = list(walk([*handlers, *(node for block in self.blocks for node in block)]))
        lasting = (x for x in nodes if isinstance(x, Function | ast.ClassDef | ast.GeneratorExp))
        captured = self.own & {
            y for x in lasting if x not in self.plan.brief for y in free_names(x)
        }
        self.cells = captured | self.around & {getattr(x, "id", "") for x in nodes}
        self.cells |= self.around & {
            y for x in nodes if isinstance(x, Scope) for y in free_names(x)
        }
        self.live = Liveness(self.blocks, self.tries, self.cells).at_start
        given = [name for name in parameters(function) if name not in captured]
        self.entries = statements(
            f"if _eb_at == -1: {_tuple(given)} = _eb_saved; _eb_at = 0", function
        )
        body = [self._block(number, block) for number, block in enumerate(self.blocks)]
        start = f"{self.run}(-1, {_tuple(given)}, None, _eb.take_mode())"
        lines = [
            *(f"{name}: 0" for name in sorted(captured - {*parameters(function)})),
            f"def {self.run}(_eb_at, _eb_saved, _eb_value, _eb_mode):",
            *(f"    nonlocal {name}" for name in sorted(self.cells - {"__class__"})),
            *(f"    global {name}" for name in sorted(self.globals)),
            "    ENTRIES",
            "    while True: BLOCKS",
            f"return _eb.generator(lambda: {start})" if self.yields else f"return {start}",
        ]
        function.body = statements("\n".join(lines), function, ENTRIES=self.entries, BLOCKS=body)

    def _block(self, number: int, block: Sequence[ast.stmt]) -> ast.stmt:
        *body, last = block
        if isinstance(last, Pause):
            body += self._pause(last)
        if isinstance(last, Pause | Jump) and last.block > number:
            body += statements(f"_eb_at = {last.block}", last)  # The tests below will find it.
        else:
            body.append(last)
        for own in reversed(self.tries[number]):
            body = [ast.copy_location(ast.Try(body, own.handlers, [], []), own)]
        (whole,) = statements(f"if _eb_at == {number}: BODY", last, BODY=body)
        jumping: ast.stmt = _Jumps().visit(whole)
        return jumping

    def _pause(self, pause: Pause) -> list[ast.stmt]:
        """Return the statements that pause, and add the entry that goes on from there."""
        result = ast.unparse(pause.value.targets[0]) if isinstance(pause.value, ast.Assign) else ""
        live = self.live[pause.block]
        raised = set() if pause.on_error is None else self.live[pause.on_error]
        variables = sorted((live - {result} | raised) & self.own - self.cells, key=self._rank)
        cells = sorted((live | raised | {result}) & self.cells)
        entry, tail = -2 - len(self.entries), None
        if result and self.function in self.plan.recursive and pause.on_error is None:
            tail = tail_of(self.blocks, pause, self.own - self.cells)
        lines = [
            f"{_tuple(variables)} = _eb_saved",
            *(f"if {name} is _eb: del {name}" for name in variables),
        ]
        going_on = "; ".join([*[f"{result} = _eb_value"] * bool(result), f"_eb_at = {pause.block}"])
        if pause.on_error is not None:
            lines.append(f"if _eb.is_raised(_eb_value): _eb_at = {pause.on_error}")
            going_on = f"else: {going_on}"
        lines.append(going_on)
        self.entries += statements("\n    ".join([f"if _eb_at == {entry}:", *lines]), pause)
        number, own = len(self.cuts), self.hoister.temporaries
        catches = pause.on_error is not None
        flags = pause.kind == "pass", pause.is_in_loop
        self.cuts.append(
            Cut(self.run, entry, pause.lineno, variables, cells, own, *flags, tail, catches)
        )
        shared = f" + (lambda: {_tuple(cells)}).__closure__" if cells else ""
        leave = statements(
            f"try: _eb_saved = {_tuple(variables)}\n"
            f"except _eb.NameError: _eb_saved = _eb.bound(_eb.locals(), {variables!r})\n"
            f"return _eb.pause({number}, _eb_saved{shared})",
            pause,
        )
        if pause.kind == "yield":
            return [*statements("_eb.yielded = VALUE", pause, VALUE=pause.value), *leave]
        if pause.kind == "pass":
            return statements("if WANTED: LEAVE", pause, WANTED=pause.value, LEAVE=leave)
        return self._call(pause, result, leave)

    def _call(self, pause: Pause, result: str, leave: list[ast.stmt]) -> list[ast.stmt]:
        call = getattr(pause.value, "value")  # noqa: B009
        mode = "_eb_mode and _eb.WITHIN_A_PASS" if pause.is_in_loop else "_eb_mode"
        call.args[:0] = [expression(mode, call), call.func]
        call.func = expression("_eb.call", call)
        template = f"_eb_value = CALL\nif _eb_value is _eb: LEAVE\n{result} = _eb_value"
        return statements(template, pause, CALL=call, LEAVE=leave)

    def _rank(self, name: str) -> tuple[bool, str]:
        """Put the user's own variables first, so that a shared list is known by their names."""
        return name in self.hoister.temporaries, name


def _tuple(names: Iterable[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"


class _Plain(ast.NodeTransformer):
    """Drops declarations, which move to the top, and annotations, which a nonlocal can't have."""

    def within(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        return list(map(self.visit, body))

    def visit(self, node: ast.AST) -> ast.stmt:
        match node:
            case ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
                return statements("pass", node)[0]
            case ast.AnnAssign(target, value=ast.expr() as value):
                return statements("TARGET = VALUE", node, TARGET=target, VALUE=value)[0]
        return node if isinstance(node, Scope) else self.generic_visit(node)  # type: ignore[return-value]


class _Jumps(ast.NodeTransformer):
    def visit_Jump(self, node: Jump) -> list[ast.stmt]:
        return statements(f"_eb_at = {node.block}; continue", node)
