"""The working for eigenvalues, and for a closed form in n, which is a sum of their powers."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial

import sympy

from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import Vector, dot, ones
from exactboard.numbers.scalars import Scalar, total
from exactboard.questions.arguments import in_closed_form
from exactboard.results.display import plural
from exactboard.transient.closed_form import generating_function
from exactboard.transient.eigenvalues import characteristic_factors, roots_of
from exactboard.transient.exact_powers import Powers
from exactboard.worked.answers import answer_line, answer_step, argument, real_form
from exactboard.worked.pieces import (
    Check,
    Equation,
    Goal,
    Piece,
    Step,
    Unknown,
    Value,
    Variable,
    added,
    equal,
    joined,
    number,
    scaled,
)
from exactboard.worked.problem import Problem, working
from exactboard.worked.writer import MOST_STATES, ChainWriter

# With more weights than this, their equations are described and not shown.
MOST_FITTED = 6

# Eigenvalues with their multiplicities.
Roots = list[tuple[sympy.Expr, int]]
# The name of a sequence's term at a step, which may be a symbol.
TermName = Callable[[sympy.Expr | int], Equation]
# The terms of a general form, each with a function for its value at a step.
_Basis = list[tuple[sympy.Expr, Callable[[int], sympy.Expr]]]


@working("eigenvalues")
def eigenvalues(problem: Problem) -> Iterator[Step]:
    """Yield the working for the eigenvalues of the chain's matrix."""
    writer, answer = problem.writer, problem.analysis.eigenvalues
    matrix, letter = writer.matrix, writer.words.matrix
    yield Goal(f"Find the eigenvalues of ${letter}$, with their multiplicities.")
    roots = yield from spectrum(matrix, letter)
    listed = [root for root, times in answer.items() for _ in range(times)][:MOST_STATES]
    lines = [answer_line([[Variable("lambda", str(k))]], x) for k, x in enumerate(listed, 1)]
    some = "these" if writer.is_small else f"these and {len(matrix) - len(listed):,} more"
    yield answer_step(f"So the eigenvalues are {some}, each as often as its multiplicity.", lines)
    if writer.is_small and sum(times for _, times in roots) == len(matrix):
        diagonal = list(matrix.diagonal())
        roots_sum = joined("+", ([Value(root, factor=True)] for root in listed))
        sums = equal(roots_sum, added(diagonal), [number(total(diagonal))])
        yield Check(f"Check by substitution that they sum to the trace of ${letter}$.", [sums])


def spectrum(
    matrix: SparseMatrix, letter: str, root: str = "lambda"
) -> Generator[Step, None, Roots]:
    """Yield the characteristic polynomial, and return the roots of its factors of degree 1 or 2."""
    sentence = f"The eigenvalues of ${letter}$ are the roots of its characteristic polynomial."
    if len(matrix) > MOST_STATES:
        yield Step(sentence)
        return []
    x, factors = characteristic_factors(matrix)
    product = sympy.Mul(*(factor.expression(x) ** times for factor, times in factors))
    forms = sympy.collect(sympy.expand(product), x, sympy.factor), product
    determinant: Equation = ["det(", f"x I - {letter}", ")"]
    lines = [equal(determinant, *([Value(form.xreplace({x: Unknown("x")}))] for form in forms))]
    roots = [(r, times) for f, times in factors if f.degree <= 2 for r in roots_of(f, x)]
    listed = [r for r, times in roots for _ in range(times)]
    lines += [[Variable(root, str(k)), "=", Value(r)] for k, r in enumerate(listed, 1)]
    if unsolved := len(matrix) - len(listed):
        sentence += f" It has {plural(unsolved, 'root')} in factors of degree 3 or more."
    yield Step(sentence, lines)
    return roots


def entry_in_closed_form(
    writer: ChainWriter,
    start: Vector,
    nodes: Sequence[int],
    name: TermName,
    n: sympy.Symbol,
) -> Iterator[Step]:
    """Yield the working for the probability of being in some states, n steps after a start."""
    powers, weights = Powers(writer.chain.step_matrix, start), ones(nodes)
    form = entry_formula(writer, start, nodes, n)
    return fitted(powers.matrix, "P", name, lambda k: dot(powers.at(k), weights), n, form)


def entry_formula(
    writer: ChainWriter, start: Vector, nodes: Sequence[int], steps: sympy.Expr
) -> sympy.Expr:
    """Return that probability, as a formula in the number of steps."""
    powers, weights = Powers(writer.chain.step_matrix, start), ones(nodes)
    return in_closed_form(steps, (), lambda z, _: generating_function(powers, weights, z))


def fitted(
    matrix: SparseMatrix,
    letter: str,
    name: TermName,
    term: Callable[[int], Scalar],
    n: sympy.Symbol,
    form: sympy.Expr,
    *,
    delay: int = 0,
) -> Iterator[Step]:
    """Yield the working for a sequence that is linear in a matrix's powers, `delay` steps late.

    `name` and `term` give its name and its value at a step, and `form` is its closed form.
    """
    # The eigenvalues are called mu, since lambda is the distribution.
    roots = yield from spectrum(matrix, letter, "mu")
    size, form = len(matrix) + delay, real_form(form)
    is_solved = sum(times for _, times in roots) == len(matrix)
    zeros = delay + sum(times for root, times in roots if root == 0)
    sentence = "So the probability is a sum of their {}th powers, with constant weights."
    if any(times > 1 for root, times in roots if root != 0):
        sentence += " For a repeated eigenvalue, the weight is a polynomial of lower degree."
    if zeros:
        sentence += " An eigenvalue 0 affects only the first terms, which a Kronecker delta marks."
    if any(_is_complex(root) for root, _ in roots):
        sentence += (
            " A complex pair with modulus $r$ and argument $theta$ gives the real terms "
            "$r^n cos(n theta)$ and $r^n sin(n theta)$."
        )
    has_root_of_symbol = any(
        not x.exp.is_Integer and x.free_symbols for root, _ in roots for x in root.atoms(sympy.Pow)
    )
    if is_solved and size <= MOST_FITTED and not has_root_of_symbol:
        yield from _weights(sentence, _basis(roots, zeros, n), name, term, n)
    else:
        yield Step(sentence, names=[[Value(n)]])
    yield Step(
        f"With the weights that fit the first {plural(size, 'term')}, the formula is as follows.",
        [equal(name(n), [Value(form)])],
    )
    line = equal(name(size), [Value(_at(form, n, size))], [number(term(size))])
    yield Check(f"Check by substitution at step {size}, against one more product.", [line])


def _is_complex(root: sympy.Expr) -> bool:
    return bool(root.is_number and root.has(sympy.I))


def _basis(roots: Roots, zeros: int, n: sympy.Symbol) -> _Basis:
    """Return the terms of the general form, where `zeros` first terms are exceptions."""
    basis: _Basis = []
    for root, times in roots:
        shown, part = root**n, sympy.expand
        if _is_complex(root):
            # The upper root of a pair gives the cosine, and the lower one the sine.
            is_upper = sympy.im(root) > 0
            root = root if is_upper else sympy.conjugate(root)
            wave, part = (sympy.cos, sympy.re) if is_upper else (sympy.sin, sympy.im)
            shown = abs(root) ** n * wave(n * argument(root))
        if root != 0:
            basis += [(n**j * shown, partial(_power_at, root, j, part)) for j in range(times)]
    deltas = (sympy.KroneckerDelta(n, j) for j in range(zeros))
    return basis + [(delta, partial(delta.subs, n)) for delta in deltas]


def _power_at(
    root: sympy.Expr, degree: int, part: Callable[[sympy.Expr], sympy.Expr], k: int
) -> sympy.Expr:
    return k**degree * part(sympy.expand(root**k))


def _weights(
    sentence: str,
    basis: _Basis,
    name: TermName,
    term: Callable[[int], Scalar],
    n: sympy.Symbol,
) -> Iterator[Step]:
    """Yield the general form, and the steps that fit its weights to the first terms."""
    weights = [Variable("c", str(k)) for k, _ in enumerate(basis, 1)]
    general: list[Equation] = [
        [c, "*", Value(x, x.is_Add)] if x != 1 else [c]
        for c, (x, _) in zip(weights, basis, strict=True)
    ]
    yield Step(sentence, [equal(name(n), joined("+", general))], [[Value(n)]])
    system = sympy.Matrix([[value(k) for _, value in basis] for k in range(len(basis))])
    known = [number(term(k)) for k in range(len(basis))]
    lines = []
    for k, row in enumerate(system.tolist()):
        pieces: list[Piece] = []
        for weight, x in zip(weights, row, strict=True):
            if x.is_negative:
                pieces += ["-", *scaled(-x, weight)]
            elif x != 0:
                pieces += ["+", *scaled(x, weight)] if pieces else scaled(x, weight)
        lines.append(equal(name(k), pieces, [known[k]]))
    yield Step("The first terms give one equation each.", lines)
    right = sympy.Matrix([x.value for x in known])
    both = system.row_join(right).to_DM(extension=True).to_field()
    solution = both[:, :-1].lu_solve(both[:, -1:]).to_Matrix()
    pairs = zip(weights, (x if x.is_number else sympy.factor(x) for x in solution), strict=True)
    yield Step("Solve for the weights.", [[weight, "=", Value(x)] for weight, x in pairs])


def _at(form: sympy.Expr, n: sympy.Symbol, value: int) -> sympy.Expr:
    """Write a number for n, and leave the arithmetic undone."""
    form = form.xreplace({each: each.subs(n, value) for each in form.atoms(sympy.KroneckerDelta)})
    bare = sympy.Symbol(str(value))
    powers = {x: x.xreplace({n: bare}) for x in form.atoms(sympy.Pow) if x.exp.has(n)}
    return form.xreplace({**powers, n: sympy.Symbol(f"({value})")})
