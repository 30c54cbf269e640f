"""How far a program depends on the order of the items in each of its lists and dicts.

Where every use of a list is blind to its order, states hold it sorted, and its dice are drawn as a
multiset. Each variable starts as blind, and takes the least of its uses until nothing changes.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Iterable

from exactboard.models.programs.reading.calls import Kind
from exactboard.models.programs.reading.effects import TAKE_SOME, Effects
from exactboard.models.programs.reading.trees import Comprehension, inner_parts, mentioned
from exactboard.models.programs.running.details import Order

POPPED, READ, UNKNOWN, KEYED, BLIND = Order

_BLIND_FUNCTIONS = """all any bool choice len max min sample sorted sum np.all np.any
    np.count_nonzero np.max np.mean np.min np.sum np.unique"""
_BLIND_METHODS = """add all any append clear count discard extend isdisjoint issubset issuperset max
    mean min remove sort sum"""
_KEYED_METHODS = "get", "setdefault", "update", "subtract", "total"
_HAVE_AXES = "all", "any", "max", "mean", "min", "sort", "sum"
_ADDITIONS = "__add__", "__radd__", "__iadd__"
_SET_METHODS = ".isdisjoint", ".issubset", ".issuperset"
_SET_OPERATORS = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub
# With any of these, attributes may be read under no name.
_REFLECTION = {
    "getattr",
    "__dict__",
    "attrgetter",
    "astuple",
    "asdict",
    "replace",
    "SimpleNamespace",
}


class Orders:
    """The order of each variable and of each expression.

    With numpy about, or a class that defines it, `+` may do more than join lists. Where there is
    code with no source, or reflection, an attribute or a global may be used anywhere.
    """

    def __init__(self, effects: Effects, entry: ast.AST | None) -> None:
        self.effects, self.calls, self.parents = effects, effects.calls, effects.parents
        world, nodes = self.calls.world, list(self.parents)
        members = {name for each in world.classes for name in vars(each)}
        self.has_other_sums = world.has_numpy or not members.isdisjoint(_ADDITIONS)
        # `any` and `all` stop early, so order may decide whether there is an error to catch.
        self.catches = any(isinstance(x, ast.ExceptHandler | ast.With) for x in nodes)
        self.has_hidden_code = world.has_hidden_code or not world.names.isdisjoint(_REFLECTION)
        self.has_hidden_code |= any(map(_reads_attributes, nodes))
        # Objects that tie may still differ, and `max` then goes by order.
        self.has_ties = not members.isdisjoint(("__lt__", "__gt__"))
        escaping = [entry, *(x.node for x in self.calls.definitions if x.escapes)]
        self._orders: dict[Hashable, Order] = dict.fromkeys(escaping, READ)
        uses = [x for x in nodes if isinstance(x, ast.Name | ast.Attribute | ast.Call)]
        before = None
        while before != self._orders:
            before = dict(self._orders)
            for node in uses:
                self._note(node)

    def key(self, node: ast.Name | ast.Attribute) -> Hashable:
        """Return what identifies a variable. Attributes of one name count as one."""
        if isinstance(node, ast.Attribute):
            return node.attr
        is_local = self.calls.binders(node) and node.id not in self.calls.shared
        return (self.calls.home[node], node.id) if is_local else node.id

    def of_variable(self, key: Hashable) -> Order:
        """Return the least order among a variable's uses."""
        order = self._orders.get(key, BLIND)
        return min(order, UNKNOWN) if isinstance(key, str) and self.has_hidden_code else order

    def _lower(self, keys: Iterable[Hashable], order: Order) -> None:
        for key in keys:
            self._orders[key] = min(self._orders.get(key, BLIND), order)

    def _note(self, node: ast.Name | ast.Attribute | ast.Call) -> None:
        """Lower a variable to one of its uses, or a function to one use of what it returns."""
        if isinstance(node, ast.Call):
            callee = self.calls.of(node)
            is_unknown = callee.kind is Kind.UNKNOWN
            self._lower(self.calls.functions if is_unknown else callee.functions, self.of(node))
            return
        parent = self.parents[node]
        if isinstance(node.ctx, ast.Load):
            self._lower([self.key(node)], self.of(node))
            if getattr(parent, "func", None) is not node:
                self._lower(self.calls.of_function(node).functions, UNKNOWN)
        elif isinstance(parent, ast.AugAssign):
            is_growing = isinstance(parent.op, ast.Add) and not self.has_other_sums
            self._lower([self.key(node)], BLIND if is_growing else UNKNOWN)

    def of(self, node: ast.AST) -> Order:  # noqa: C901
        """Return how the use of an expression's value depends on the order of its items."""
        match parent := self.parents.get(node):
            case ast.Expr() | ast.If() | ast.While() | ast.Assert() | ast.UnaryOp(ast.Not()):
                return BLIND
            case ast.Assign(targets, value) if value is node:
                return min(map(self._of_target, targets))
            case ast.Tuple():
                return self._in_tuple(node, parent)
            case ast.AnnAssign(target, value=value) if value is node:
                return self._of_target(target)
            case ast.AugAssign(target, ast.Add()) if not self.has_other_sums:
                return self._of_added_to(target)
            case ast.IfExp(test):
                return BLIND if test is node else self.of(parent)
            case ast.BoolOp():
                return self.of(parent)
            case ast.BinOp(op=ast.Add()) if not self.has_other_sums:
                return _passed_on(self.of(parent))
            case ast.BinOp(op=op) if isinstance(op, _SET_OPERATORS) and self._is_set(node):
                return self.of(parent)
            case ast.Compare():
                return self._in_comparison(node, parent)
            case ast.Subscript(value) if value is node:
                return KEYED
            case ast.Attribute():
                return self._with_method(parent)
            case ast.Call() | ast.keyword():
                return self._as_argument(node, parent)
            case ast.comprehension(iter=iterable):
                return self._in_comprehension(parent) if iterable is node else BLIND
            case ast.For():
                return BLIND if self._commutes(parent) else READ
            case ast.Return():
                return self._of_returned(parent)
            case ast.Starred():
                return READ
        return UNKNOWN

    def _of_target(self, target: ast.expr) -> Order:
        is_variable = isinstance(target, ast.Name | ast.Attribute)
        if isinstance(target, ast.Tuple | ast.List):
            return READ
        return self.of_variable(self.key(target)) if is_variable else UNKNOWN  # type: ignore[arg-type]

    def _in_tuple(self, node: ast.AST, values: ast.Tuple) -> Order:
        """Return the order of a value in `a, b = 1, value`."""
        match self.parents[values]:
            case ast.Assign([ast.Tuple(targets)]) if len(targets) == len(values.elts):
                if ast.Starred not in map(type, targets + values.elts):
                    pairs = zip(targets, values.elts, strict=True)
                    return next(self._of_target(target) for target, x in pairs if x is node)
        return UNKNOWN

    def _of_added_to(self, target: ast.expr) -> Order:
        """Return the order of what is added to a list in place, which others may hold too."""
        is_own = isinstance(target, ast.Name) and self.effects.is_own(target)
        return _passed_on(self._of_target(target)) if is_own else UNKNOWN

    def _of_returned(self, node: ast.AST) -> Order:
        while not isinstance(node, ast.FunctionDef):
            if node not in self.parents:
                return UNKNOWN
            node = self.parents[node]
        is_implicit = node.name.startswith("__") or any(
            "method" not in ast.unparse(x) for x in node.decorator_list
        )
        return UNKNOWN if is_implicit else max(self._orders.get(node, BLIND), UNKNOWN)

    def _is_set(self, node: ast.AST) -> bool:
        is_made = isinstance(node, ast.Call) and self.calls.of(node).name in ("set", "frozenset")
        return is_made or isinstance(node, ast.SetComp)

    def _in_comparison(self, node: ast.AST, comparison: ast.Compare) -> Order:
        if self._is_set(node):
            return BLIND
        match comparison:
            case ast.Compare(_, [ast.In() | ast.NotIn()], [container]) if container is node:
                return BLIND
            case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.BinOp(ast.List([x]), ast.Mult())]):
                return BLIND if comparison.left is node and type(x) is not ast.Starred else UNKNOWN
            case ast.Compare(_, [_], [ast.Constant()]):
                return _passed_on(self.of(comparison))  # An array is compared item by item.
        return UNKNOWN

    def _with_method(self, method: ast.Attribute) -> Order:
        call = self.parents[method]
        if not isinstance(call, ast.Call) or call.func is not method:
            return {"count": BLIND, "get": KEYED}.get(method.attr, UNKNOWN)
        # An argument of one of these is an array's axis.
        has_axis = bool(call.args) and method.attr in _HAVE_AXES
        if method.attr == "sort" and self.has_ties:
            return READ
        if method.attr in _BLIND_METHODS.split() and not (call.keywords or has_axis):
            return BLIND
        if method.attr == "sort" and [x.arg for x in call.keywords] == ["reverse"]:
            return BLIND
        if method.attr in _KEYED_METHODS or self._is_top_count(call):
            return KEYED
        if method.attr in ("copy", "tolist"):
            return self.of(call)
        if method.attr in ("keys", "values", "items"):
            return KEYED if self.of(call) is BLIND else UNKNOWN
        return POPPED if method.attr == "pop" and not call.args else UNKNOWN

    def _is_top_count(self, call: ast.Call) -> bool:
        """Say whether a call stands in `most_common(...)[i][1]`, which no tie affects."""
        match self.parents.get(self.parents[call]), self.calls.of(call).name:
            case ast.Subscript(
                ast.Subscript(value, ast.Constant()), ast.Constant(1)
            ), ".most_common":
                return value is call
        return False

    def _as_argument(self, node: ast.AST, parent: ast.Call | ast.keyword) -> Order:
        call = parent if isinstance(parent, ast.Call) else self.parents[parent]
        if not isinstance(call, ast.Call) or node is call.func:
            return UNKNOWN
        if (callee := self.calls.of(call)).functions:
            own = (self._of_parameter(x, call, parent, node) for x in callee.functions)
            return min(own) if callee.kind is Kind.PURE else UNKNOWN
        return self._in_builtin(call, callee.name) if call.args[:1] == [node] else UNKNOWN

    def _in_builtin(self, call: ast.Call, name: str) -> Order:
        """Return the order of a built-in function's first argument."""
        keywords = {x.arg for x in call.keywords} - {"reverse", "default", "k"}
        if name in ("min", "max", "sorted") and (keywords or self.has_ties):
            return READ  # Ties go by order.
        if keywords or len(call.args) > (2 if name == "sample" else 1):
            return UNKNOWN
        if name in _BLIND_FUNCTIONS.split() or name in _SET_METHODS:
            return BLIND
        if name in ("list", "tuple"):
            return BLIND if self.of(call) is BLIND else READ
        if name == "Counter":
            return BLIND if self.of(call) >= KEYED else UNKNOWN
        if name in ("set", "frozenset"):
            return BLIND if self.of(call) is BLIND or self.is_checked_set(call) else UNKNOWN
        if name == ".extend" and isinstance(call.func, ast.Attribute):
            return self._of_added_to(call.func.value)
        return UNKNOWN if name.startswith(".") and name != ".join" else READ

    def is_checked_set(self, call: ast.Call) -> bool:
        """Say whether `set(variable)` is read in order, which is then checked as it runs."""
        is_variable = len(call.args) == 1 and isinstance(call.args[0], ast.Name | ast.Attribute)
        return is_variable and self._is_set(call) and self.of(call) <= READ

    def _of_parameter(
        self, function: ast.FunctionDef, call: ast.Call, parent: ast.AST, node: ast.AST
    ) -> Order:
        names = [x.arg for x in (*function.args.posonlyargs, *function.args.args)]
        if isinstance(parent, ast.keyword):
            name = parent.arg if parent.arg in names else None
        elif any(isinstance(x, ast.Starred) for x in call.args):
            name = None
        elif function in self.calls.methods.get(function.name, ()):
            # Whether it is given `self` isn't known, unless the arguments leave no doubt.
            is_full = len(call.args) == len(names) - 1 and not function.args.defaults
            name = names[call.args.index(node) + 1] if is_full and not call.keywords else None  # type: ignore[arg-type]
        else:
            name = dict(zip(call.args, names, strict=False)).get(node)  # type: ignore[call-overload]
        if name is None or name in self.calls.shared:
            return UNKNOWN
        return self.of_variable((self.calls.home[function], name))

    def _in_comprehension(self, clause: ast.comprehension) -> Order:
        whole = self.parents[clause]
        assert isinstance(whole, Comprehension)
        needed = BLIND
        if isinstance(whole, ast.GeneratorExp):
            consumer = self.effects.consumer(whole)
            if not consumer or (self.catches and consumer in TAKE_SOME):
                return READ
        if isinstance(whole, ast.DictComp):
            is_keyed_by_item = ast.unparse(whole.key) == ast.unparse(clause.target)
            if not is_keyed_by_item or len(whole.generators) > 1 or self.effects.draws(whole):
                return READ
            needed = KEYED
        is_blind = self.of(whole) >= needed and self.effects.is_pure(inner_parts(whole))
        return BLIND if is_blind else READ

    def _commutes(self, loop: ast.For) -> bool:
        """Say whether a loop's passes only tally, so that their order doesn't matter."""
        tallies: set[str] = set()
        reads: list[ast.AST] = []
        if loop.orelse or not isinstance(loop.target, ast.Name):
            return False
        if not all(self._tallies(each, tallies, reads) for each in loop.body):
            return False
        is_apart = tallies.isdisjoint(mentioned([loop.iter, *reads]))
        return is_apart and self.effects.are_variables_private(loop) and self.effects.is_pure(reads)

    def _tallies(self, node: ast.stmt, tallies: set[str], reads: list[ast.AST]) -> bool:
        """Note what a statement tallies in and what it reads, and say whether that is all."""
        match node:
            case ast.Pass() | ast.Continue():
                return True
            case ast.If(test, body, others):
                reads.append(test)
                return all(self._tallies(each, tallies, reads) for each in body + others)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name() as name, "append" | "add"), [value])):
                reads.append(value)
                holds = self._of_target(name) is BLIND
            case ast.AugAssign(
                ast.Subscript(ast.Name() as name, key), ast.Add(), ast.Constant(int())
            ):
                reads.append(key)
                holds = self._of_target(name) >= KEYED
            case ast.AugAssign(ast.Name() as name, ast.Add(), ast.Constant(int()) | ast.Name()):
                reads.append(node.value)
                starts = self.effects.values_of(name)
                holds = all(isinstance(x, ast.Constant) and type(x.value) is int for x in starts)
            case _:
                return False
        tallies.add(name.id)
        return holds and self.effects.is_own(name) and self._is_fresh(name)

    def _is_fresh(self, name: ast.Name) -> bool:
        """Say whether a tally is a number, or is made before its loop and not handed on between."""
        if all(isinstance(x, ast.Constant) for x in self.effects.values_of(name)):
            return True
        node: ast.AST = name
        while not isinstance(node, ast.For):
            node = self.parents[node]
        siblings = getattr(self.parents[node], "body", [])
        before = siblings[: siblings.index(node)] if node in siblings else []
        last = next((x for x in reversed(before) if name.id in mentioned(x)), None)
        return isinstance(last, ast.Assign) and name.id not in mentioned(last, only_read=True)


def _reads_attributes(node: ast.AST) -> bool:
    """Say whether a node names attributes in another way than by a dot."""
    is_template = isinstance(node, ast.Constant) and re.search(r"\{\w*\.\w", str(node.value))
    return bool(is_template) or isinstance(node, ast.MatchClass)


def _passed_on(order: Order) -> Order:
    """Return the order of a list whose items go, in their order, into one of this order."""
    return BLIND if order is BLIND else UNKNOWN
