"""Small tools for syntax trees: making them from templates, and the names in their scopes."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

# The names that rewriting adds begin so.
PREFIX = "_eb"
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Scope = Function | ast.ClassDef | Comprehension
Loop = ast.For | ast.While


def statements(
    template: str, like: ast.AST, **holes: ast.AST | Sequence[ast.stmt]
) -> list[ast.stmt]:
    """Return a template's statements, on the line of another node, with names replaced by trees."""
    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, like)
    filled: list[ast.stmt] = _Filler(holes).visit(tree).body
    return filled


def expression(template: str, like: ast.AST, **holes: ast.AST) -> ast.expr:
    """Do what `statements` does, for one expression."""
    (statement,) = statements(f"({template})", like, **holes)
    assert isinstance(statement, ast.Expr)
    return statement.value


class _Filler(ast.NodeTransformer):
    def __init__(self, holes: dict[str, ast.AST | Sequence[ast.stmt]]) -> None:
        self.holes = holes

    def visit_Expr(self, node: ast.Expr) -> object:
        node.value = self.visit(node.value)
        if isinstance(node.value, list):
            return node.value or ast.copy_location(ast.Pass(), node)
        return node

    def visit_Name(self, node: ast.Name) -> object:
        return self.holes.get(node.id, node)


def walk(nodes: ast.AST | Iterable[ast.AST], stop: type | object = ()) -> Iterator[ast.AST]:
    """Yield some nodes and all within them, without entering those of the kinds in `stop`."""
    pending = [nodes] if isinstance(nodes, ast.AST) else list(nodes)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, stop):  # type: ignore[arg-type]
            pending += ast.iter_child_nodes(node)


def parameters(function: Function) -> list[str]:
    """Return the names of a function's parameters."""
    own = function.args
    listed = *own.posonlyargs, *own.args, own.vararg, *own.kwonlyargs, own.kwarg
    return [each.arg for each in listed if each]


def bound_by(node: ast.AST) -> str | None:
    """Return the name that one node binds or deletes, if any."""
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, other):
            return other or name.partition(".")[0]
        case ast.ExceptHandler(name=name) | ast.MatchAs(name=name) | ast.MatchStar(name=name):
            return name
        case ast.MatchMapping(rest=name):
            return name
    return None


def declared(body: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    """Return the names that a function's own statements declare global, or nonlocal."""
    return {name for x in walk(body, Scope) if isinstance(x, kind) for name in x.names}


def own_names(scope: Scope) -> set[str]:
    """Return the variables that belong to a scope."""
    if isinstance(scope, Comprehension):
        targets = walk(each.target for each in scope.generators)
        return {name for name in map(bound_by, targets) if name}
    body = scope.body if isinstance(scope.body, list) else [scope.body]
    names = {name for name in map(bound_by, walk(body, Scope)) if name}
    # An assignment expression in a comprehension binds a variable of the function.
    names |= {x.target.id for x in walk(body, Function) if isinstance(x, ast.NamedExpr)}
    if isinstance(scope, Function):
        names.update(parameters(scope))
    return names - declared(body, ast.Global) - declared(body, ast.Nonlocal)


def mentioned(nodes: ast.AST | Iterable[ast.AST], *, only_read: bool = False) -> set[str]:
    """Return the variables of their own scope, or of one around it, that some nodes use."""
    names = set()
    for node in walk(nodes, Scope):
        if isinstance(node, Scope):
            names |= free_names(node)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
        elif not only_read and (name := bound_by(node)):
            names.add(name)
    return names


def free_names(scope: Scope) -> set[str]:
    """Return the variables around a scope that it uses, as it is made or as it runs."""
    inner = list(ast.iter_child_nodes(scope))
    if isinstance(scope, ast.ClassDef):
        return mentioned(inner)
    if isinstance(scope, Comprehension):
        return mentioned(inner) - own_names(scope) | mentioned(scope.generators[0].iter)
    nonlocals = declared(inner, ast.Nonlocal)
    outside = [scope.args, *getattr(scope, "decorator_list", ())]
    own = own_names(scope) | declared(inner, ast.Global)
    return mentioned(inner) - own | nonlocals | mentioned(outside)


def inner_parts(node: Comprehension) -> list[ast.AST]:
    """Return the parts of a comprehension that run in each pass: all but its first iterable."""
    first, *others = node.generators
    made = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    return [first.target, *first.ifs, *others, *made]


def as_loops(node: Comprehension, body: list[ast.stmt]) -> list[ast.stmt]:
    """Return the loops that run some statements in each pass, from the innermost to the whole."""
    loops = []
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = statements("if TEST: BODY", node, TEST=test, BODY=body)
        body = statements("for X in XS: BODY", node, X=clause.target, XS=clause.iter, BODY=body)
        loops += body
    return loops
