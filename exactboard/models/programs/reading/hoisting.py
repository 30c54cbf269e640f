"""Taking what may pause out of expressions, so that it stands in statements of its own.

`x += roll() + low_roll()` becomes `a = roll()`, `b = low_roll()` and `x += a + b`. A short circuit
becomes an `if`, and a comprehension a loop. Everything is worked out in Python's own order.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from exactboard.models.programs.reading.effects import TAKE_SOME
from exactboard.models.programs.reading.hooks import Plan
from exactboard.models.programs.reading.trees import (
    PREFIX,
    Comprehension,
    as_loops,
    expression,
    inner_parts,
    own_names,
    statements,
    walk,
)
from exactboard.models.programs.running.details import Order

# The field of each kind of statement that is worked out first.
_FIRST = {
    **dict.fromkeys([ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return], "value"),
    ast.If: "test",
    ast.For: "iter",
    ast.Match: "subject",
}


class Temporary(NamedTuple):
    """A variable that hoisting has added, with the name that users know it by."""

    name: str
    order: Order


class Hoister:
    """Hoists within one function. The variables `changing` may be set while a value waits."""

    def __init__(self, plan: Plan, changing: set[str]) -> None:
        self.plan, self.changing = plan, changing
        self.temporaries: dict[str, Temporary] = {}
        self._before: list[ast.stmt] = []

    def variable(self, name: str, order: Order = Order.UNKNOWN) -> str:
        """Return a new variable."""
        variable = f"{PREFIX}_t{len(self.temporaries)}"
        self.temporaries[variable] = Temporary(name, order)
        return variable

    def is_pausing_call(self, node: ast.stmt) -> bool:
        """Say whether a statement is `variable = call()`, where only that call may pause."""
        match node:
            case ast.Assign([ast.Name()], ast.Call() as call) if call in self.plan.calls:
                return not any(self.may_pause(getattr(*x)) for x in _parts(call))
        return False

    def may_pause(self, node: ast.AST | None) -> bool:
        """Say whether something in an expression may pause, and can be hoisted."""
        if node is None:
            return False
        if node in self.plan.calls or node in self.plan.loops:
            return True
        if isinstance(node, Comprehension):
            return self.may_pause(node.generators[0].iter)
        return any(self.may_pause(getattr(*x)) for x in _parts(node))

    def starts_with_pause(self, node: ast.stmt) -> bool:
        """Say whether what a statement works out first may pause."""
        return self.may_pause(getattr(node, _FIRST.get(type(node), ""), None))

    def split(self, node: ast.stmt) -> list[ast.stmt] | None:
        """Return simpler statements that do what one does, or None if it needs no splitting."""
        if self.is_pausing_call(node) or not self.starts_with_pause(node):
            return None
        field = _FIRST[type(node)]
        if isinstance(node, ast.AugAssign) and not self._is_steady(node.target):
            return self._spelled_out(node)
        before, value = self.hoisted(getattr(node, field))
        setattr(node, field, value)
        return [*before, node]

    def hoisted(self, node: ast.expr) -> tuple[list[ast.stmt], ast.expr]:
        """Return statements to run first, and an expression that then doesn't pause."""
        outer, self._before = self._before, []
        value = self._lowered(node)
        before, self._before = self._before, outer
        return before, value

    def _spelled_out(self, node: ast.AugAssign) -> list[ast.stmt]:
        """Return `a.b += f()` as Python runs it, which reads `a.b` before it calls `f`."""
        self._before = []
        target = node.target
        for owner, field in _parts(target):
            setattr(owner, field, self._kept(self._lowered(getattr(owner, field))))
        old = self.variable(ast.unparse(target))
        steps = statements(f"{old} = {ast.unparse(target)}; {old} += 0; A = {old}", node, A=target)
        assert isinstance(steps[1], ast.AugAssign)
        steps[1].op, steps[1].value = node.op, node.value
        return [*self._before, *steps]

    def _is_steady(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return node.id not in self.changing
        return isinstance(node, ast.Constant)

    def _kept(self, node: ast.expr, like: ast.expr | None = None) -> ast.expr:
        """Return an expression that has the value which this one has now."""
        if isinstance(node, ast.Starred):
            node.value = self._kept(expression("[*ITEMS]", node, ITEMS=node.value))
        elif isinstance(node, ast.Slice):
            for owner, field in _parts(node):
                setattr(owner, field, self._kept(getattr(owner, field)))
        elif not self._is_steady(node):
            return self._stored(node, like or node)
        return node

    def _stored(self, value: ast.expr, like: ast.expr) -> ast.expr:
        variable = self._variable_for(like)
        self._before += statements(f"{variable} = VALUE", like, VALUE=value)
        return expression(variable, like)

    def _variable_for(self, node: ast.expr) -> str:
        order = self.plan.orders.get(node, Order.UNKNOWN)
        return self.variable(f"a value on line {node.lineno}", order)

    def _lowered(self, node: ast.expr) -> ast.expr:
        if not self.may_pause(node):
            return node
        if isinstance(node, ast.IfExp):
            return self._branches(node, node.test, node.body, node.orelse)
        if isinstance(node, ast.BoolOp):
            return self._short_circuit(node)
        if isinstance(node, Comprehension):
            return self._comprehension(node)
        if isinstance(node, ast.Call) and node.args and self._stops_early(node.args[0]):
            return self._search(node)
        parts = list(_parts(node))
        last = max((k for k, x in enumerate(parts) if self.may_pause(getattr(*x))), default=-1)
        for place, (owner, field) in enumerate(parts[: last + 1]):
            value = self._lowered(part := getattr(owner, field))
            setattr(owner, field, self._kept(value, part) if place < last else value)
        return self._stored(node, node) if node in self.plan.calls else node

    def _assigned(self, variable: str, value: ast.expr) -> list[ast.stmt]:
        return statements(f"{variable} = VALUE", value, VALUE=value)

    def _branches(self, node: ast.expr, test: ast.expr, yes: ast.expr, no: ast.expr) -> ast.expr:
        variable = self._variable_for(node)
        holes = {"YES": self._assigned(variable, yes), "NO": self._assigned(variable, no)}
        self._before += statements("if TEST:\n YES\nelse:\n NO", node, TEST=test, **holes)
        return expression(variable, node)

    def _short_circuit(self, node: ast.BoolOp) -> ast.expr:
        variable, (first, *others) = self._variable_for(node), node.values
        rest = ast.copy_location(ast.BoolOp(node.op, others), node) if others[1:] else others[0]
        test = variable if isinstance(node.op, ast.And) else f"not {variable}"
        self._before += self._assigned(variable, first)
        self._before += statements(f"if {test}: REST", node, REST=self._assigned(variable, rest))
        return expression(variable, node)

    def _stops_early(self, node: ast.expr) -> bool:
        is_loop = isinstance(node, ast.GeneratorExp) and node in self.plan.loops
        return is_loop and str(self.plan.consumers.get(node)) in TAKE_SOME

    def _comprehension(self, node: Comprehension) -> ast.expr:
        if node not in self.plan.loops:
            node.generators[0].iter = self._lowered(node.generators[0].iter)
            return node
        self._rename(node)
        made = self._variable_for(node)
        if isinstance(node, ast.DictComp):
            pair = ast.copy_location(ast.Tuple([node.key, node.value], ast.Load()), node)
            empty, add = "{}", statements(f"{made}.update([PAIR])", node, PAIR=pair)
        elif self.plan.consumers[node] == "sum":
            empty, add = "()", statements(f"{made} = _eb.added({made}, X)", node, X=node.elt)
        else:
            empty, add = "[]", statements(f"{made}.append(ITEM)", node, ITEM=node.elt)
        self._before += [*statements(f"{made} = {empty}", node), self._loops(node, add)]
        return expression(f"{{*{made}}}" if isinstance(node, ast.SetComp) else made, node)

    def _search(self, call: ast.Call) -> ast.expr:
        """Return `any`, `all` or `next` of a generator, as loops that stop at the first find."""
        node = call.args[0]
        assert isinstance(node, ast.GeneratorExp)
        if len(node.generators) > 1:
            self.plan.loops.discard(node)
            return self._lowered(call)
        self._rename(node)
        call.args[1:] = [self._kept(self._lowered(x)) for x in call.args[1:]]
        found, consumer = self._variable_for(call), self.plan.consumers[node]
        stop = {
            "any": f"if ITEM: {found} = (True,); break",
            "all": f"if not ITEM: {found} = (False,); break",
            "next": f"{found} = (ITEM,); break",
        }[str(consumer)]
        loop = self._loops(node, statements(stop, node, ITEM=node.elt))
        self._before += [*statements(f"{found} = ()", node), loop]
        call.args[0] = expression(f"{found}.__iter__()", node)
        return call

    def _rename(self, node: Comprehension) -> None:
        """Give a comprehension's variables names that no variable of the function has."""
        names = {name: self.variable(name) for name in sorted(own_names(node))}
        for part in walk(inner_parts(node)):
            if isinstance(part, ast.Name):
                part.id = names.get(part.id, part.id)
            elif isinstance(part, ast.arg):
                part.arg = names.get(part.arg, part.arg)

    def _loops(self, node: Comprehension, body: list[ast.stmt]) -> ast.stmt:
        loops = as_loops(node, body)
        for loop in loops:
            assert isinstance(loop, ast.For)
            loop.body[:0] = statements("_eb.count_pass()", node)
        self.plan.loops.update(loops)
        return loops[-1]


class _Item:
    """An item of a list of nodes, which can be got and set as a field is."""

    def __init__(self, items: list[ast.expr], place: int) -> None:
        self.items, self.place = items, place

    @property
    def value(self) -> ast.expr:
        return self.items[self.place]

    @value.setter
    def value(self, node: ast.expr) -> None:
        self.items[self.place] = node


def _parts(node: ast.AST) -> Iterator[tuple[object, str]]:
    """Yield where a node holds each expression that it works out, in the order that it does so."""

    def items(nodes: list[ast.expr]) -> list[tuple[object, str]]:
        return [(_Item(nodes, place), "value") for place in range(len(nodes))]

    match node:
        case ast.Call(function, arguments, keywords):
            is_method = isinstance(function, ast.Attribute)
            yield (function, "value") if is_method else (node, "func")
            yield from [*items(arguments), *((each, "value") for each in keywords)]
        case ast.Dict(keys, values) if None not in keys:
            pairs = zip(items(keys), items(values), strict=True)  # type: ignore[arg-type]
            yield from (part for pair in pairs for part in pair)
        case ast.Compare(_, _, others):
            # A later operand is worked out only if the comparisons before it hold.
            yield from [(node, "left"), *items(others)[:1]]
        case ast.NamedExpr():
            yield node, "value"
        case ast.Lambda() | ast.Dict() | ast.JoinedStr():
            return
        case _:
            for field, value in ast.iter_fields(node):
                if isinstance(value, ast.expr):
                    yield node, field
                elif isinstance(value, list):
                    yield from items(value)
