"""The working for a closed form in n, by eigenvalues and weights that fit the first steps."""

from collections.abc import Iterator, Sequence
from itertools import count

import sympy

from exactboard.analysis.position import formula
from exactboard.exact.linear.dense import sympy_matrix
from exactboard.exact.numbers.scalars import ZERO
from exactboard.present.worked.blackboard import Blackboard
from exactboard.present.worked.evolution import first_rows
from exactboard.present.worked.pieces import (
    Check,
    Equation,
    Step,
    Value,
    Variable,
    equal,
    joined,
    number,
    scaled,
)

# With more states than this, the equations for the weights are described and not shown.
_MOST_FITTED = 5


def in_closed_form(board: Blackboard, steps: sympy.Expr) -> Iterator[Step]:
    """Yield the working for a number of steps that is a symbol, or a formula in one."""
    (n,) = steps.free_symbols
    chain = board.chain
    size, nodes = len(chain.order), board.shown(board.asked or chain.order)
    yield board.transitions()
    yield first_rows(board, range(size))
    lines, roots = _eigenvalues(board, n) if board.small else ([], [])
    unsolved = size - sum(times for _, times in roots)
    sentence = "The eigenvalues of $P$ are the roots of its characteristic polynomial."
    if roots and unsolved:
        sentence += f" {unsolved} of them are left as roots, and the formula sums over those."
    yield Step(sentence, lines)
    yield Step(
        f"After ${n}$ steps, each entry is a sum of the eigenvalues' ${n}$th powers, with constant "
        f"weights. A repeated eigenvalue also comes multiplied by ${n}$, by ${n}^2$ and so on, and "
        "an eigenvalue 0 changes only the first few terms."
    )
    if not unsolved and size <= _MOST_FITTED:
        yield from _fitted(board, nodes[0], n, roots)
    forms = {node: formula(chain, n, frozenset([node])) for node in nodes}
    yield Step(
        f"With its weights fitted to the vectors before step {size}, each entry is as follows.",
        [[Variable("u", board.name(i), n.name), "=", Value(form)] for i, form in forms.items()],
    )
    if steps != n:
        yield Step(f"Put the number of steps that is asked for in place of ${n}$.")
    later = chain.powers.at(size)
    yield Check(
        f"Check by substitution at step {size}, which wasn't used, against one more product.",
        [
            equal(
                [Variable("u", board.name(node), str(size))],
                [Value(_at(form, n, size))],
                [number(later.get(node, ZERO))],
            )
            for node, form in forms.items()
        ],
    )


def _eigenvalues(
    board: Blackboard, n: sympy.Symbol
) -> tuple[list[Equation], list[tuple[sympy.Expr, int]]]:
    """Return the characteristic polynomial and its simpler roots, with their multiplicities."""
    chain = board.chain
    taken = {*chain.all_symbols, n.name}
    x = sympy.Symbol(next(name for k in count() if (name := f"x{k or ''}") not in taken))
    polynomial = sympy.factor(sympy_matrix(chain.step_matrix, chain.order).charpoly(x).as_expr())
    roots = [
        (root, times)
        for factor, times in sympy.factor_list(sympy.numer(polynomial))[1]
        if sympy.degree(factor, x) <= (1 if chain.all_symbols else 2)
        for root in sympy.roots(factor, x)
    ]
    roots.sort(key=lambda pair: pair[0] != 1)
    lines: list[Equation] = [[f"det({x} I - P)", "=", Value(polynomial)]]
    lines += [
        [Variable("lambda", str(k)), "=", Value(root)] for k, (root, _) in enumerate(roots, 1)
    ]
    return lines, roots


def _fitted(
    board: Blackboard, node: int, n: sympy.Symbol, roots: list[tuple[sympy.Expr, int]]
) -> Iterator[Step]:
    terms = [
        n**j * root**n if root != 0 else sympy.KroneckerDelta(n, j)
        for root, times in roots
        for j in range(times)
    ]
    weights = [Variable("a", str(k)) for k, _ in enumerate(terms, 1)]

    def combination(values: Sequence[sympy.Expr]) -> Equation:
        pairs = zip(weights, values, strict=True)
        return joined("+", (scaled(x, weight) for weight, x in pairs if x != 0))

    steps, name = range(len(terms)), board.name(node)
    system = sympy.Matrix([[sympy.expand(term.subs(n, k)) for term in terms] for k in steps])
    known = [number(board.chain.powers.at(k).get(node, ZERO)) for k in steps]
    yield Step(
        f"For the state {{}}, say, put the first values of ${n}$ into that form.",
        [
            equal([Variable("u", name, n.name)], combination(terms)),
            *(equal(combination(list(system[k, :])), [known[k]]) for k in steps),
        ],
        [name],
    )
    left, right = system.to_DM(extension=True), sympy.Matrix([x.value for x in known]).to_DM()
    left, right = left.unify(right)
    solution = left.to_field().lu_solve(right.to_field()).to_Matrix()
    pairs = zip(weights, solution, strict=True)
    yield Step("Solve for the weights.", [[weight, "=", Value(x)] for weight, x in pairs])


def _at(form: sympy.Expr, n: sympy.Symbol, value: int) -> sympy.Expr:
    """Write a number for n, and leave the arithmetic undone."""
    form = form.xreplace({each: each.subs(n, value) for each in form.atoms(sympy.KroneckerDelta)})
    bare = sympy.Symbol(str(value))
    powers = {x: x.xreplace({n: bare}) for x in form.atoms(sympy.Pow) if x.exp.has(n)}
    return form.xreplace({**powers, n: sympy.Symbol(f"({value})")})
