"""Putting calls of the runner into a program, wherever it must see what Python does."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from exactboard.models.programs.reading.effects import TAKE_ALL, TAKE_SOME, Effects, is_generator
from exactboard.models.programs.reading.order import BLIND, Orders
from exactboard.models.programs.reading.trees import (
    PREFIX,
    Comprehension,
    Loop,
    expression,
    inner_parts,
    mentioned,
    parameters,
    statements,
    walk,
)
from exactboard.models.programs.running.details import Order

_SEVERAL = "choices", "sample", "choice", "randint", "integers", "binomial"
_UNIFORMS = "random", "rand", "random_sample", "uniform"
_WHOLE_NUMBERS = "randint", "randrange", "getrandbits", "integers"
_COMPARISONS = ast.Lt | ast.LtE | ast.Gt | ast.GtE | ast.Eq | ast.NotEq


class Plan:
    """What cutting must know about a program's nodes, found before any is rewritten.

    Attributes:
        loops: The loops that draw, and the comprehensions that must become such loops.
        calls: The calls that may pause.
        drawing_tests: The `while` loops whose tests draw.
        counters: The calls of `itertools.count`, and of `enumerate` on a cycle.
        later_draws: The statements of a loop that draw, after others whose draws are done with.
        independent: The comprehensions whose passes can be worked out one by one.
        recursive: The functions that draw and may call themselves.
        consumers: For a generator expression, the built-in function that uses it up.
        brief: The lambdas and generator expressions that don't outlive the call that they are in.
        orders: The order of each expression.
    """

    def __init__(self, orders: Orders) -> None:
        effects, calls = orders.effects, orders.calls
        nodes = list(effects.parents)
        self.shared, self.recursive = calls.shared, effects.recursive
        comprehensions = [x for x in nodes if isinstance(x, Comprehension)]
        self.loops: set[ast.AST] = {x for x in comprehensions if effects.is_loop(x)}
        self.loops |= {x for x in nodes if isinstance(x, Loop) and effects.is_drawing_loop(x)}
        self.drawing_tests = {
            x for x in nodes if isinstance(x, ast.While) and effects.draws(x.test)
        }
        every_call = [x for x in nodes if isinstance(x, ast.Call)]
        self.calls = set(filter(effects.may_pause, every_call))
        named: dict[ast.AST, str | None] = {x: calls.of(x).name for x in every_call}
        self.counters = {
            x
            for x in every_call
            if named[x] == "itertools.count"
            or (named[x] == "enumerate" and "itertools.cycle" in map(named.get, x.args[:1]))
        }
        own = (x for x in self.loops if isinstance(x, Loop))
        self.later_draws = {x for loop in own for x in _later_draws(loop, effects)}
        self.independent = set(filter(effects.is_independent, comprehensions))
        self.consumers: dict[ast.AST, str | None] = {x: effects.consumer(x) for x in comprehensions}
        self.orders: dict[ast.AST, Order] = {
            x: orders.of(x) for x in nodes if isinstance(x, ast.expr)
        }
        self.brief: set[ast.AST] = set()
        for call in every_call:
            if named[call] in {*TAKE_ALL, *TAKE_SOME, ".sort", ".extend"}:
                self.brief.update(call.args[:1], (x.value for x in call.keywords if x.arg == "key"))


def _later_draws(loop: Loop, effects: Effects) -> Iterator[ast.stmt]:
    """Yield the statements before which ways may merge, as no earlier roll is still held."""
    drawing = [k for k, x in enumerate(loop.body) if effects.draws(x)]
    for place in drawing[1:]:
        earlier = (x for x in loop.body[drawing[0] : place] if isinstance(x, ast.Assign))
        rolls = mentioned(y for x in earlier if effects.draws(x) for y in x.targets)
        if rolls.isdisjoint(mentioned(loop.body[place:], only_read=True)):
            yield loop.body[place]


class Hooks(ast.NodeTransformer):
    """Rewrites what a stand-in couldn't see, or could answer sooner if it knew more."""

    def __init__(self, orders: Orders, plan: Plan, entry: ast.AST | None) -> None:
        self.orders, self.plan, self.entry = orders, plan, entry
        self.calls, self.parents = orders.calls, orders.parents
        self.compares_identity = False
        self.checked_sets = set(filter(self._is_checked_set, self.parents))
        self.compared = set(filter(self._is_only_compared, self.parents))
        self.functions: list[ast.FunctionDef] = []

    def _is_checked_set(self, node: ast.AST) -> bool:
        if not (isinstance(node, ast.Call) and self.orders.is_checked_set(node)):
            return False
        return self.orders.of_variable(self.orders.key(node.args[0])) is BLIND  # type: ignore[arg-type]

    def _is_only_compared(self, node: ast.AST) -> bool:
        """Say whether a node is a roll whose only uses are comparisons."""
        if not (isinstance(node, ast.Call) and self.calls.of(node).name in _WHOLE_NUMBERS):
            return False
        uses: list[ast.AST] = [node]
        match self.parents[node]:
            case ast.Assign([ast.Name() as name]) if name.id not in self.calls.shared:
                alike = walk(self.calls.home[name].node)
                uses = [x for x in alike if isinstance(x, ast.Name) and x.id == name.id]
                uses = [x for x in uses if x not in getattr(self.parents[x], "targets", ())]
        parents = [self.parents[x] for x in uses]
        return all(
            isinstance(x, ast.Compare) and all(isinstance(op, _COMPARISONS) for op in x.ops)
            for x in parents
        )

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.functions.append(node)
        self.generic_visit(node)
        return self.functions.pop()

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        self.generic_visit(node)
        if self.functions[-1] is not self.entry or is_generator(self.functions[-1]):
            return [node]
        return [*statements(f"_eb.last_line = {node.lineno}", node), node]

    def visit_While(self, node: Loop) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = statements("_eb.count_pass()", node)
        return node

    visit_For = visit_While  # noqa: N815

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = statements("_eb.check_caught()", node)
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        self.generic_visit(node)
        template = "try: BODY\nexcept: _eb.check_caught(); raise"
        node.body = statements(template, node, BODY=node.body)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        node.subject = expression("_eb.matched(VALUE)", node, VALUE=node.subject)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if any(isinstance(x, ast.Is | ast.IsNot) for x in node.ops):
            sides = node.left, *node.comparators
            # Only a card can be None, True or False while it is unread.
            is_flag = len(sides) == 2 and any(map(_is_flag, sides))
            self.compares_identity |= not is_flag
            template = "_eb.face(X)" if is_flag else "_eb.itself(X)"
            node.left, *node.comparators = (expression(template, x, X=x) for x in sides)
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        holder = self.parents.get(node)
        is_mapped = isinstance(holder, ast.keyword) or (
            isinstance(holder, ast.Call) and self.calls.of(holder).name == "map"
        )
        is_type = node.id == "type" and is_mapped and not self.calls.binders(node)
        return expression("_eb.type", node) if is_type else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name, word = self.calls.of(node).name, getattr(node.func, "id", "")
        if word == "super" and not node.args and (own := parameters(self.functions[-1])):
            return expression(f"super(__class__, {own[0]})", node)
        if word == "type" and len(node.args) == 1:
            node.args = [expression("_eb.itself(VALUE)", node, VALUE=node.args[0])]
        elif node in self.checked_sets:
            return expression("_eb.checked_set(SET)", node, SET=node)
        elif (
            name in _SEVERAL and self.plan.orders[node] is BLIND and _may_draw_several(node, name)
        ) or (name in _UNIFORMS and self._is_compared_blindly(node)):
            node.func = expression("_eb.in_any_order(DRAW)", node, DRAW=node.func)
        elif name in ("set", "max", "min") and self._wants_distinct_items(node, name):
            node.args = [expression("_eb.distinct(LIST)", node, LIST=node.args[0])]
        elif node in self.compared:
            node.func = expression("_eb.only_compared(DRAW)", node, DRAW=node.func)
        elif _only_formats(node, name):
            return self._formatted(node, node.args, lambda x: setattr(node, "args", x))
        elif getattr(node.func, "attr", None) in self.calls.stored_attributes:
            # Its arguments may set the attribute, so it is no method that can be looked up later.
            node.func = expression("(FUNCTION,)[0]", node, FUNCTION=node.func)
        return node

    def _is_compared_blindly(self, call: ast.Call) -> bool:
        match parent := self.parents[call]:
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]) if left is call:
                return self.plan.orders[parent] is BLIND and bool(call.args or call.keywords)
        return False

    def _wants_distinct_items(self, call: ast.Call, name: str) -> bool:
        is_plain = len(call.args) == 1 and isinstance(call.args[0], ast.Name | ast.Attribute)
        return is_plain and not call.keywords and (name != "set" or self.plan.orders[call] is BLIND)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod) and _is_text(node.left):
            return self._formatted(node, [node.right], lambda x: setattr(node, "right", x[0]))
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        fields = [x for x in node.values if isinstance(x, ast.FormattedValue)]
        if any(x.format_spec and mentioned(x.format_spec) for x in fields):
            return node

        def put(names: list[ast.expr]) -> None:
            for field, name in zip(fields, names, strict=True):
                field.value = name

        return self._formatted(node, [self.visit(x.value) for x in fields], put)

    def _formatted(
        self, node: ast.expr, values: list[ast.expr], put: Callable[[list[ast.expr]], None]
    ) -> ast.expr:
        """Return a call that works out some values, and makes their text unless one is unread."""
        names = [f"{PREFIX}_{k}" for k in range(len(values))]
        call = expression(f"_eb.formatted(lambda {', '.join(names)}: TEXT)", node, TEXT=node)
        assert isinstance(call, ast.Call)
        call.args += values
        put([expression(name, node) for name in names])
        return call

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        if node not in self.plan.independent:
            return node
        first = node.generators[0]
        is_used = bool(mentioned(first.target) & mentioned(inner_parts(node), only_read=True))
        items, first.iter = first.iter, expression("[_eb_item]", node)
        use = "unordered" if self.plan.orders[node] is BLIND else "ordered"
        if use == "unordered" and self.plan.consumers[node] == "sum":
            use = "sum"
        one_pass = ast.copy_location(ast.ListComp(node.elt, node.generators), node)
        is_plain_name = isinstance(first.target, ast.Name)
        template = f"_eb.comprehension(lambda _eb_item: PASS, ITEMS, {use!r}, USES)"
        uses = expression(repr(is_used or not is_plain_name), node)
        call = expression(template, node, PASS=one_pass, ITEMS=items, USES=uses)
        assert isinstance(call, ast.Call)
        self.plan.brief.add(call.args[0])
        self.plan.orders[call] = self.plan.orders[node]
        if use != "sum":
            self.plan.calls.add(call)
        return expression("{*LIST}", node, LIST=call) if isinstance(node, ast.SetComp) else call

    visit_SetComp = visit_GeneratorExp = visit_ListComp  # noqa: N815


def _may_draw_several(call: ast.Call, name: str) -> bool:
    if name in ("choices", "sample") or any(x.arg == "size" for x in call.keywords):
        return True
    return len(call.args) > (1 if name == "choice" else 2)


def _only_formats(call: ast.Call, name: str) -> bool:
    is_format = name == "str" or (name == ".format" and _is_text(getattr(call.func, "value", call)))
    return is_format and not call.keywords and ast.Starred not in map(type, call.args)


def _is_flag(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (bool, type(None))


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
