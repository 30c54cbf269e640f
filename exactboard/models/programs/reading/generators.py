"""A generator expression that is kept, as a generator function, whose state can be held."""

from __future__ import annotations

import ast

from exactboard.models.programs.reading.effects import Effects
from exactboard.models.programs.reading.trees import as_loops, expression, statements, walk


class KeptGenerators(ast.NodeTransformer):
    """Rewrites a generator expression that is assigned, or that a `for` statement goes through."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects

    def visit_Assign(self, node: ast.Assign | ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        field = "value" if isinstance(node, ast.Assign) else "iter"
        made = getattr(node, field)
        if not isinstance(made, ast.GeneratorExp) or ast.NamedExpr in map(type, walk(made)):
            return [node]
        name = f"_eb_generator_{made.lineno}_{made.col_offset}"
        # Python takes the first iterator at once, and all else as the items are wanted.
        first = made.generators[0]
        setattr(node, field, expression(f"{name}(_eb.iter(ITEMS))", made, ITEMS=first.iter))
        first.iter = expression("_eb_items", made)
        body = as_loops(made, statements("yield ITEM", made, ITEM=made.elt))[-1:]
        return [*statements(f"def {name}(_eb_items): BODY", made, BODY=body), node]

    visit_For = visit_Assign  # noqa: N815

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node
